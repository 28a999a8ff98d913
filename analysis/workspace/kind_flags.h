// Every Fortran compiler has its own flags for changing the size of REAL and INTEGER.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mpils::workspace {

struct KindFlags {
  std::vector<std::string> flags;  ///< As "-fdefault-real-8", "-fdefault-integer-8" or "-freal-4-real-8".
  size_t wordCount = 0;            ///< 0 if the words don't begin with such a flag.
};

KindFlags kindFlagsAt(std::span<const std::string> words);

/// Whether a build file's text, comments aside, names a flag that makes a default REAL 8 bytes.
bool mentionsPromotedReals(std::string_view buildFile);

}  // namespace mpils::workspace
