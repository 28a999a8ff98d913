// Compiler flags come from other compilers and untrusted projects. Only those that change what a text means are kept.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/base/location.h"

namespace mpils::workspace {

/// Keeps macros, include paths, the language standard, and Fortran's source form and default kinds. Each flag becomes
/// one word in GCC's spelling ("-I/a", "-isystem/b", "-include/c.h", "-DN=4", "-xc++", "-ffree-form",
/// "-ffixed-line-length-132", "-fdefault-real-8", "-cpp"), with paths made absolute from `folder`.
/// Response files are read, and flags that are passed on to the preprocessor count.
std::vector<std::string> usableFlags(std::span<const std::string> given, const std::filesystem::path& folder);

/// Whether every response file (`@file`) that `words` name can be read. Those of a build that has not run can't.
bool hasAllResponseFiles(std::span<const std::string> words, const std::filesystem::path& folder);

/// The include paths that compilers take from CPATH, C_INCLUDE_PATH and CPLUS_INCLUDE_PATH.
std::vector<std::string> environmentFlags(Language language);

/// Splits as a POSIX shell would, without expanding anything.
std::vector<std::string> splitCommand(std::string_view command);

}  // namespace mpils::workspace
