// What a build file hands to the compilers when it is run without arguments.
#pragma once

#include <string>

namespace mpils::workspace {

/// Each is text for a shell.
struct CompilerOptions {
  std::string c;
  std::string cxx;
  std::string fortran;

  friend bool operator==(const CompilerOptions&, const CompilerOptions&) = default;
};

}  // namespace mpils::workspace
