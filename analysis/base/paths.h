// What a path says about a file, and which of several files is meant when nothing else tells.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "analysis/base/location.h"

namespace mpils {

/// Absolute, without `.` and `..`. Links are kept, so that editors recognise their own paths.
Name normalisedPath(const std::filesystem::path& path);

/// By extension. A C or C++ header has a language too, since it can be opened; `.h` counts as C.
std::optional<Language> languageOf(std::string_view path);
/// Whether it is compiled by itself.
bool isSourceFile(std::string_view path);
/// Whether it looks made to be included, or like the template (`config.h.in`) of such a file.
bool isHeaderFile(std::string_view path);

/// For a source that mpils can't read, such as CUDA or a template, what kind it is and what the user can do.
struct UnreadKind {
  std::string_view reason;
  bool isFortran = false;
};
std::optional<UnreadKind> unreadKindOf(std::string_view path);

/// Whether `path` is `folder` or lies below it. Both are normalised.
bool isWithin(std::string_view path, std::string_view folder);
/// With the links in it followed, as far as it exists.
std::filesystem::path withoutLinks(const std::filesystem::path& path);

/// Smaller is nearer: first the folders to climb from `from`, then those to descend to `to`.
int folderDistance(Name from, Name to);

/// The file of `headers` nearest to `includer` whose path ends in `spelling`, else the nearest template of one.
/// Empty if there is none.
Name findHeader(std::span<const Name> headers, std::string_view spelling, Name includer);
/// Whether a result of findHeader still holds the placeholders of a build system.
bool isHeaderTemplate(std::string_view path);

/// The path of `name` in the folder of the running executable. An absolute name stays as it is.
std::string siblingPath(const std::string& name);

}  // namespace mpils
