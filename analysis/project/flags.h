// Compiler flags come from other compilers and untrusted projects. Only those that change what a text means are kept.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mpils::project {

/// Keeps macros, include paths, the language standard, and Fortran's source form and default kinds. Each flag becomes
/// one word in GCC's spelling ("-I/a", "-isystem/b", "-include/c.h", "-DN=4", "-xc++", "-ffree-form",
/// "-ffixed-line-length-132", "-fdefault-real-8", "-cpp"), with paths made absolute from `folder`.
std::vector<std::string> usableFlags(std::span<const std::string> words, const std::filesystem::path& folder);

/// Splits as a POSIX shell would, without expanding anything.
std::vector<std::string> splitCommand(std::string_view command);

}  // namespace mpils::project
