#include "analysis/fields/section.h"

#include <algorithm>

namespace mpils::fields {

int64_t valueAt(const ir::Poly& steps, const Point& point) {
  int64_t sum = 0;
  for (const auto& [axis, value] : point) sum += steps.coefficientOf(axis) * value;
  return sum;
}

std::pair<int64_t, int64_t> Section::bounds(std::span<const Axis> axes) const {
  std::pair range(start, start + width);
  for (const ir::Poly::Term& term : steps.terms())
    (term.coefficient < 0 ? range.first : range.second) += term.coefficient * (axes[term.factors[0]].count - 1);
  return range;
}

std::optional<Point> Section::find(int64_t offset, std::span<const Axis> axes) const {
  if (isVague) return Point();
  const auto [low, high] = bounds(axes);
  if (offset < low || offset >= high) return std::nullopt;
  Point point;
  for (const ir::Poly::Term& term : steps.terms()) point.emplace_back(term.factors[0], term.coefficient);
  std::ranges::sort(point, std::greater(), [](const auto& each) { return std::abs(each.second); });
  int64_t rest = offset - low;
  for (auto& [axis, value] : point) {
    const int64_t last = axes[axis].count - 1, taken = std::min(rest / std::abs(value), last);
    rest -= taken * std::abs(value);
    value = value < 0 ? last - taken : taken;
  }
  return rest < width ? std::optional(point) : std::nullopt;
}

}  // namespace mpils::fields
