#include "analysis/ir/delta.h"

#include <unordered_map>
#include <utility>

#include "analysis/base/codec.h"

namespace mpils::ir {

UnitDelta deltaBetween(const Unit& earlier, Unit unit) {
  std::unordered_map<const Function*, uint32_t> positions;
  for (uint32_t position = 0; position < earlier.functions.size(); ++position)
    positions.emplace(earlier.functions[position].get(), position);
  const auto functions = std::exchange(unit.functions, {});
  UnitDelta delta{std::move(unit)};
  for (uint32_t position = 0; position < functions.size(); ++position) {
    if (const auto known = positions.find(functions[position].get()); known != positions.end()) {
      delta.kept.push_back({position, known->second, functions[position].location});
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
                     {earlier.functions[kept.earlierPosition].function, kept.location});
  }
  return std::move(delta.unit);
}

}  // namespace mpils::ir
