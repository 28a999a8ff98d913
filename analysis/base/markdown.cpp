#include "analysis/base/markdown.h"

#include <algorithm>

namespace mpils::markdown {
namespace {

constexpr size_t maxCodeBytes = 60;

bool isBlank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

}  // namespace

std::string escape(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (std::string_view("\\`*_[]<>|&~!#$").find(letter) != std::string_view::npos) result += '\\';
    result += isBlank(letter) ? ' ' : letter;
  }
  return result;
}

std::string code(std::string_view text, bool inTable) {
  std::string body;
  size_t run = 0;
  size_t longestRun = 0;
  for (const char letter : text) {
    const bool continuesCharacter = (static_cast<unsigned char>(letter) & 0xC0U) == 0x80U;
    if (body.size() >= maxCodeBytes && !continuesCharacter) {
      body += "...";
      break;
    }
    if (isBlank(letter) && (body.empty() || body.back() == ' ')) continue;
    if (letter == '|' && inTable) body += '\\';
    body += isBlank(letter) ? ' ' : letter;
    run = letter == '`' ? run + 1 : 0;
    longestRun = std::max(longestRun, run);
  }
  if (body.empty()) return body;
  const std::string fence(longestRun + 1, '`');
  const std::string padding(longestRun > 0, ' ');
  return fence + padding + body + padding + fence;
}

}  // namespace mpils::markdown
