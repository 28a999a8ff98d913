// The two string chores that the routine and constant tables share. Only analysis/mpi includes it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <unordered_map>

namespace mpils::mpi {

template <class Visit>
void forEachWord(std::string_view text, Visit&& visit) {
  while (!text.empty()) {
    const size_t end = std::min(text.find(' '), text.size());
    if (end > 0) visit(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

/// Both the hash and the equality of a table whose keys ignore letter case.
struct IgnoringCase {
  static char fold(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter + 32) : letter; }

  size_t operator()(std::string_view text) const {
    size_t hash = 0;
    for (const char letter : text) hash = hash * 131 + fold(letter);
    return hash;
  }
  bool operator()(std::string_view left, std::string_view right) const {
    return std::ranges::equal(left, right, {}, fold, fold);
  }
};

using NameIndex = std::unordered_map<std::string_view, size_t, IgnoringCase, IgnoringCase>;

}  // namespace mpils::mpi
