// What a front-end worker is asked to parse: plain data, the same for Clang and Flang.
#pragma once

#include <string>
#include <vector>

#include "analysis/base/location.h"

namespace mpils::frontend {

/// Text that stands in for what is on disk.
struct Buffer {
  Name path;
  std::string text;

  friend bool operator==(const Buffer&, const Buffer&) = default;
};

struct ParseRequest {
  Name path;  ///< Absolute and normalised, as are all paths here.
  Language language = Language::C;
  std::string text;
  /// As project::usableFlags leaves them: one word each, such as "-I/absolute/folder", "-DN=4" or "-std=c99".
  std::vector<std::string> flags;
  /// The flags are those of the project's own build, so macros that guard MPI code are not guessed.
  bool flagsAreComplete = false;
  /// A makefile or its like names a flag that makes default REALs 8 bytes, though maybe not for every build.
  bool buildMayPromoteReals = false;
  /// The file is being edited, so what speeds up its next parse is worth building and keeping.
  bool isOpen = false;
  std::vector<Buffer> unsaved;  ///< Other files that it may include.
  /// The workspace's includable files and their templates, for project::findHeader when the flags don't find one.
  std::vector<Name> headers;

  friend bool operator==(const ParseRequest&, const ParseRequest&) = default;
};

}  // namespace mpils::frontend
