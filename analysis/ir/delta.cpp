#include "analysis/ir/delta.h"

#include <utility>

#include "analysis/base/codec.h"

namespace mpils::ir {
namespace {

bool isSameField(const Location& /*left*/, const Location& /*right*/) { return true; }

template <class Field>
bool isSameField(const Field& left, const Field& right) {
  return left == right;
}

bool differsOnlyInPlace(const Function& left, const Function& right) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return (isSameField(boost::pfr::get<Index>(left), boost::pfr::get<Index>(right)) && ...);
  }(std::make_index_sequence<boost::pfr::tuple_size_v<Function>>());
}

std::shared_ptr<const Function> placedAt(const std::shared_ptr<const Function>& function, const Location& location) {
  if (function->location == location) return function;
  auto copy = std::make_shared<Function>(*function);
  copy->location = location;
  return copy;
}

}  // namespace

UnitDelta deltaBetween(const Unit& earlier, Unit unit) {
  std::unordered_map<Name, uint32_t> positions;
  for (uint32_t position = 0; position < earlier.functions.size(); ++position)
    positions.emplace(earlier.functions[position]->name, position);
  const auto functions = std::exchange(unit.functions, {});
  UnitDelta delta{std::move(unit)};
  for (uint32_t position = 0; position < functions.size(); ++position) {
    const Function& function = *functions[position];
    const auto known = positions.find(function.name);
    const Function* old = known == positions.end() ? nullptr : earlier.functions[known->second].get();
    if (old && (old == &function || differsOnlyInPlace(*old, function))) {
      delta.kept.push_back({position, known->second, function.location});
    } else {
      delta.unit.functions.push_back(functions[position]);
    }
  }
  return delta;
}

Unit applyDelta(const Unit& earlier, UnitDelta delta) {
  auto& functions = delta.unit.functions;
  for (const UnitDelta::Kept& kept : delta.kept) {
    if (kept.position > functions.size() || kept.earlierPosition >= earlier.functions.size())
      throw DecodeError("the message refers to a function that was never sent");
    functions.insert(functions.begin() + kept.position,
                     placedAt(earlier.functions[kept.earlierPosition], kept.location));
  }
  return std::move(delta.unit);
}

}  // namespace mpils::ir
