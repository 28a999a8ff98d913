// Edits as a careless typist makes them.
#pragma once

#include <random>
#include "analysis/base/text.h"

namespace mpils::test {

/// Replaces, removes, doubles or cuts a line, or changes a digit.
inline std::string edited(const SourceText& text, std::mt19937& random) {
  const auto anyLine = [&] {
    const uint32_t line = 1 + random() % text.lineCount();
    return std::pair(text.lineStart(line), std::string(text.slice(text.lineStart(line), text.lineStart(line + 1))));
  };
  const auto [begin, line] = anyLine();
  std::string changed = line;
  switch (random() % 6) {
    case 0: changed = anyLine().second; break;
    case 1: changed.clear(); break;
    case 2: changed += line; break;
    case 3: changed.erase(line.size() / 2, random() % 4); break;
    default: changed.insert(std::min(line.find_first_of("0123456789"), line.size()), "1");
  }
  return std::string(text.bytes()).replace(begin, line.size(), changed);
}

}  // namespace mpils::test
