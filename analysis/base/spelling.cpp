#include "analysis/base/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace mpils {
namespace {

size_t editDistance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (letter == right[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string describeUnknown(std::string_view kind, std::string_view word, std::span<const std::string_view> known) {
  std::string message = "unknown " + std::string(kind) + " '" + std::string(word) + "'";
  const auto nearest = std::ranges::min_element(known, {}, [&](auto other) { return editDistance(word, other); });
  if (nearest != known.end() && editDistance(word, *nearest) <= std::max<size_t>(2, word.size() / 3)) {
    message += "; did you mean '" + std::string(*nearest) + "'?";
  }
  return message;
}

}  // namespace mpils
