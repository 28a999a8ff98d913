#include "analysis/parallelize/words.h"

#include <cctype>

namespace mpils::parallelize {

std::string Words::line(const ir::Function& function, ir::Span span) const {
  return ir::describeLine(program, program.locate(function, span), path);
}

std::string Words::quote(ir::Site site) const {
  constexpr size_t longest = 60;
  std::string text;
  for (const char letter : ir::textOf(program, *site.function, site.expr->span)) {
    const bool isBlank = std::isspace(static_cast<unsigned char>(letter)) != 0;
    const bool startsCharacter = (letter & 0xC0) != 0x80;
    if (text.size() >= longest && startsCharacter) return quoted(text + "...");
    if (!isBlank || !text.ends_with(' ')) text += isBlank ? ' ' : letter;
  }
  return quoted(text);
}

std::string Words::says(ir::Site site, std::string_view verb) const {
  return line(site) + " " + std::string(verb) + " " + quote(site);
}

std::string quoted(std::string_view name) {
  std::string text(name);
  std::erase(text, '`');
  return "`" + text + "`";
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string listed(const std::vector<std::string>& parts) {
  if (parts.size() < 2) return joined(parts);
  return joined({parts.begin(), parts.end() - 1}) + " and " + parts.back();
}

std::string counted(int64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

}  // namespace mpils::parallelize
