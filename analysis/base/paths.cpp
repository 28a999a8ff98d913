#include "analysis/base/paths.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <climits>

namespace mpils {
namespace {

using Extensions = std::initializer_list<std::string_view>;

constexpr std::array<std::string_view, 4> templateSuffixes{".in", ".cmake", ".cmakein", ".cmake.in"};

std::string_view extensionOf(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot == std::string_view::npos || path[dot] == '/' ? std::string_view() : path.substr(dot + 1);
}

bool hasExtension(std::string_view path, Extensions extensions) {
  const std::string extension = boost::to_lower_copy(std::string(extensionOf(path)), std::locale::classic());
  return std::ranges::find(extensions, extension) != extensions.end();
}

bool isCxxHeader(std::string_view path) {
  return extensionOf(path) == "H" || hasExtension(path, {"hh", "hpp", "hxx", "h++", "inl", "ipp", "tpp", "tcc", "txx"});
}

bool isPlainHeader(std::string_view path) {
  return isCxxHeader(path) || hasExtension(path, {"h", "inc", "incl", "icc", "def", "fh", "fi", "h90", "cmn", "com",
                                                  "blk", "par", "ins", "i", "cuh"});
}

std::string_view withoutTemplateSuffix(std::string_view path) {
  for (const std::string_view suffix : templateSuffixes) {
    const std::string_view stem = path.substr(0, path.size() - std::min(path.size(), suffix.size()));
    if (path.ends_with(suffix) && isPlainHeader(stem)) return stem;
  }
  return path;
}

bool endsWithComponents(std::string_view path, std::string_view tail) {
  return path.size() > tail.size() && path.ends_with(tail) && path[path.size() - tail.size() - 1] == '/';
}

}  // namespace

Name normalisedPath(const std::filesystem::path& path) {
  std::error_code error;
  std::string text = std::filesystem::absolute(path.empty() ? "." : path, error).lexically_normal().string();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return Name(text);
}

std::optional<Language> languageOf(std::string_view path) {
  if (extensionOf(path) == "C" || isCxxHeader(path)) return Language::Cxx;
  if (hasExtension(path, {"c", "h"})) return Language::C;
  if (hasExtension(path, {"cc", "cpp", "cxx", "c++", "cp"})) return Language::Cxx;
  if (hasExtension(path, {"f", "for", "ftn", "f77", "fpp"})) return Language::FortranFixed;
  if (hasExtension(path, {"f90", "f95", "f03", "f08", "f18"})) return Language::FortranFree;
  return std::nullopt;
}

bool isSourceFile(std::string_view path) { return languageOf(path) && !isPlainHeader(path); }

bool isHeaderFile(std::string_view path) { return isPlainHeader(withoutTemplateSuffix(path)); }

bool isHeaderTemplate(std::string_view path) { return withoutTemplateSuffix(path).size() != path.size(); }

std::optional<UnreadKind> unreadKindOf(std::string_view path) {
  constexpr std::string_view generate =
      "is a template, which mpils doesn't expand: check the source that the build makes of it";
  if (hasExtension(path, {"cu", "cuh"}))
    return UnreadKind{"is CUDA, which mpils doesn't read: MPI calls are checked only in C, C++ and Fortran files"};
  if (hasExtension(path, {"hip"}))
    return UnreadKind{"is HIP, which mpils doesn't read: MPI calls are checked only in C, C++ and Fortran files"};
  if (hasExtension(path, {"cuf"}))
    return UnreadKind{"is CUDA Fortran, which mpils reads only in a file with a Fortran extension", true};
  if (hasExtension(path, {"upc", "mm", "sycl", "cppm", "ixx", "pyx"}))
    return UnreadKind{
        "is in a language that mpils doesn't read: MPI calls are checked only in C, C++ and Fortran files"};
  if (hasExtension(path, {"fypp", "fy90", "fyp", "pf"})) return UnreadKind{generate, true};
  if (!hasExtension(path, {"in", "cmake", "cmakein", "m4", "j2", "jinja", "jinja2", "template", "tmpl", "tpl", "src"}))
    return std::nullopt;
  const std::string_view stem = path.substr(0, path.rfind('.'));
  return isSourceFile(stem) ? UnreadKind{generate, isFortran(*languageOf(stem))} : unreadKindOf(stem);
}

bool isWithin(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

std::filesystem::path withoutLinks(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
  return normalisedPath(error ? path : real).str();
}

int folderDistance(Name from, Name to) {
  constexpr int costOfClimbing = 1000;
  const auto [fromRest, toRest] = std::ranges::mismatch(from.str(), to.str());
  return costOfClimbing * std::count(fromRest, from.str().end(), '/') + std::count(toRest, to.str().end(), '/');
}

Name findHeader(std::span<const Name> headers, std::string_view spelling, Name includer) {
  const std::string normal = std::filesystem::path(spelling).lexically_normal().string();
  std::string_view tail = normal;
  while (tail.starts_with("../")) tail.remove_prefix(3);
  Name best;
  std::pair bestCost{true, INT_MAX};
  for (const Name header : headers) {
    if (header == includer || header.str().find(tail) == std::string::npos) continue;
    if (!endsWithComponents(withoutTemplateSuffix(header.str()), tail)) continue;
    const std::pair cost{isHeaderTemplate(header.str()), folderDistance(includer, header)};
    if (cost >= bestCost) continue;
    best = header;
    bestCost = cost;
  }
  return best;
}

std::string siblingPath(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / name;
}

}  // namespace mpils
