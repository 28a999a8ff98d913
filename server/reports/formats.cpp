#include "server/reports/formats.h"

#include "analysis/base/paths.h"
#include "analysis/workspace/repository.h"

namespace mpils::reports {

Range rangeOf(const Files& files, const Location& location) {
  const Text text = files.read(location.path).text;
  return text ? Range{text->position(location.begin), text->position(location.end)} : Range{};
}

std::string displayPath(Name path) {
  static const std::string current = normalisedPath(".").str();
  return isWithin(path.str(), current) ? std::filesystem::path(path.str()).lexically_relative(current).string()
                                       : path.str();
}

CheckoutPath checkoutPathOf(Name path) {
  const std::filesystem::path given = path.str();
  const std::filesystem::path real = withoutLinks(given.parent_path()) / given.filename();
  const std::filesystem::path root = workspace::checkoutAround(real.parent_path());
  if (root.empty()) return {normalisedPath(".").str(), displayPath(path)};
  return {root, real.lexically_relative(root)};
}

std::string counted(size_t count, std::string_view singular, std::string_view plural) {
  std::string text = std::to_string(count) + " ";
  if (count == 1) return text.append(singular);
  return plural.empty() ? text.append(singular).append("s") : text.append(plural);
}

}  // namespace mpils::reports
