#include "server/reports/formats.h"

#include "analysis/driver/repository.h"
#include "analysis/project/paths.h"
#include "protocol/encoding.h"

namespace mpils::reports {

Range rangeOf(const driver::Files& files, const Location& location) {
  const driver::Text text = files.read(location.path).text;
  return text ? Range{text->position(location.begin), text->position(location.end)} : Range{};
}

std::string displayPath(Name path) {
  static const std::string current = project::normalisedPath(".").str();
  return driver::isWithin(path.str(), current) ? std::filesystem::path(path.str()).lexically_relative(current).string()
                                               : path.str();
}

CheckoutPath checkoutPathOf(Name path) {
  const std::filesystem::path given = path.str();
  const std::filesystem::path real = project::withoutLinks(given.parent_path()) / given.filename();
  const std::filesystem::path root = driver::checkoutAround(real.parent_path());
  if (root.empty()) return {project::normalisedPath(".").str(), displayPath(path)};
  return {root, real.lexically_relative(root)};
}

std::string printable(std::string_view text) {
  std::string result = protocol::toUtf8(text);
  for (size_t at = 0; at < result.size(); ++at) {
    const auto byte = static_cast<unsigned char>(result[at]);
    const bool isUpperControl = byte == 0xC2 && static_cast<unsigned char>(result[at + 1]) < 0xA0;
    if (isUpperControl || byte == 0x7F || (byte < ' ' && byte != '\t')) result.replace(at, isUpperControl ? 2 : 1, " ");
  }
  return result;
}

std::string counted(size_t count, std::string_view singular, std::string_view plural) {
  std::string text = std::to_string(count) + " ";
  if (count == 1) return text.append(singular);
  return plural.empty() ? text.append(singular).append("s") : text.append(plural);
}

}  // namespace mpils::reports
