#include "analysis/ranks/machine/shape.h"

#include "analysis/ranks/machine/arithmetic.h"

namespace mpils::ranks {

std::optional<int64_t> Shape::elementCount() const {
  std::optional<int64_t> count = 1;
  for (const Dimension& dimension : dimensions) count = product(count, dimension.extent);
  return count;
}

void Shape::pack(int64_t elementSize) {
  std::optional<int64_t> stride = elementSize > 0 ? std::optional(elementSize) : std::nullopt;
  for (Dimension& dimension : dimensions) {
    dimension.stride = stride;
    stride = product(stride, dimension.extent);
  }
  isContiguous = true;
}

std::optional<std::vector<int64_t>> Shape::offsets(int64_t most) const {
  const auto count = elementCount();
  if (!count || *count > most) return std::nullopt;
  std::vector<int64_t> result;
  if (*count == 0) return result;
  result.push_back(0);
  for (const Dimension& dimension : dimensions) {
    if (!dimension.stride) return std::nullopt;
    const size_t block = result.size();
    for (int64_t index = 1; index < *dimension.extent; ++index) {
      for (size_t at = 0; at < block; ++at) result.push_back(result[at] + index * *dimension.stride);
    }
  }
  return result;
}

uint32_t Shapes::add(const Shape& shape) {
  uint64_t hash = shape.taints;
  for (const Dimension& each : shape.dimensions) {
    hash = mix(mix(mix(hash, each.lower.value_or(0)), each.extent.value_or(-1)), each.stride.value_or(0));
  }
  for (auto [at, end] = byHash_.equal_range(hash); at != end; ++at) {
    if (shapes_[at->second] == shape) return at->second;
  }
  shapes_.push_back(shape);
  return byHash_.emplace(hash, shapes_.size() - 1)->second;
}

uint32_t Shapes::of(ir::Type array) {
  if (const auto known = byType_.find(&*array); known != byType_.end()) return known->second;
  Shape shape;
  shape.dimensions.resize(array->rank);
  for (size_t index = 0; index < array->bounds.size() && index < array->rank; ++index) {
    shape.dimensions[index] = {array->bounds[index].lower, array->bounds[index].extent};
  }
  if (array->bounds.empty()) {
    shape.taints = taint::foreign;
    for (Dimension& dimension : shape.dimensions) dimension.lower.reset();
  }
  shape.pack(array->element->size);
  return byType_[&*array] = add(shape);
}

}  // namespace mpils::ranks
