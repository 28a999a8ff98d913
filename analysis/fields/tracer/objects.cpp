// Ranks, grids and datatypes. Every communicator is taken to hold all ranks.
#include <algorithm>
#include <numeric>

#include "analysis/fields/tracer/tracer.h"

namespace mpils::fields {
namespace {

constexpr int64_t firstDatatype = int64_t{1} << 40;
constexpr int64_t mostDimensions = 4;

Value ofRank(int64_t number) { return {.kind = Value::Kind::Integer, .fromRank = true, .number = number}; }

}  // namespace

std::optional<int64_t> Tracer::integerAt(const Value& array, int64_t index) {
  if (!array.isPointer()) return std::nullopt;
  const Value place = offsetBy(array, index * int64_t(sizeof(int)));
  const bool isZero = array.object->isZeroed && !array.object->isBlurred;
  return lookUp(place).value_or(isZero ? Value::integer(0) : Value()).constant();
}

void Tracer::setInteger(const Value& array, int64_t index, const Value& value) {
  setCell(offsetBy(array, index * int64_t(sizeof(int))), sizeof(int), value);
}

bool Tracer::askTopology(const ir::Expr& call, const Values& arguments) {
  using enum mpi::Operation;
  const mpi::Routine& routine = *ir::routineOf(call);
  const auto named = [&](std::string_view name) -> const Value& { return arguments[routine.positionOf(name)]; };
  const auto dimensions = [&] {
    const int64_t count = named("ndims").constant().value_or(0);
    if (count < 1 || count > mostDimensions) throw Ending::GaveUp;
    return count;
  };
  // The last dimension varies fastest.
  const auto strideOf = [&](size_t dimension) {
    return std::accumulate(grid_.begin() + dimension + 1, grid_.end(), int64_t{1}, std::multiplies());
  };
  const auto setCoordinates = [&](int64_t rank) {
    for (size_t index = 0; index < grid_.size(); ++index) {
      Value coordinate = ofRank(rank / strideOf(index) % grid_[index]);
      coordinate.fromRank = grid_[index] > 1;
      setInteger(named("coords"), index, coordinate);
    }
  };
  const auto extentOf = [](int64_t extent) {
    return Value{.kind = Value::Kind::Integer, .fromSize = extent > 1, .number = extent};
  };
  switch (routine.operation) {
    case CommRank: setInteger(named("rank"), 0, ofRank(trace_.rank)); return true;
    case CommSize: {
      Value size = extentOf(trace_.rankCount);
      size.isSize = true;
      setInteger(named("size"), 0, size);
      return true;
    }
    case DimsCreate: {
      int64_t ranks = 1;
      for (int64_t index = 0; index < dimensions(); ++index) {
        if (integerAt(named("dims"), index).value_or(0) == 0) setInteger(named("dims"), index, extentOf(3));
        ranks *= std::clamp<int64_t>(integerAt(named("dims"), index).value_or(0), 0, trace_.rankCount + 1);
      }
      if (ranks != trace_.rankCount) noteEdge();
      return true;
    }
    case CartCreate:
      grid_.clear();
      for (int64_t index = 0; index < dimensions(); ++index)
        grid_.push_back(std::clamp<int64_t>(integerAt(named("dims"), index).value_or(1), 1, trace_.rankCount));
      return false;
    case CartGet:
      for (size_t index = 0; index < grid_.size(); ++index) setInteger(named("dims"), index, extentOf(grid_[index]));
      setCoordinates(trace_.rank);
      return true;
    case CartCoords:
      if (!named("rank").constant()) return false;
      setCoordinates(named("rank").number);
      return true;
    case CartRank: {
      int64_t rank = 0;
      for (size_t index = 0; index < grid_.size(); ++index) {
        const std::optional<int64_t> coordinate = integerAt(named("coords"), index);
        if (!coordinate) return false;
        rank += *coordinate * strideOf(index);
      }
      setInteger(named("rank"), 0, ofRank(rank));
      return true;
    }
    case CartShift: {
      const int64_t direction = named("direction").constant().value_or(-1);
      if (direction < 0 || direction >= std::ssize(grid_) || !named("disp").constant()) return false;
      const int64_t distance = named("disp").number * strideOf(direction);
      setInteger(named("rank_source"), 0, ofRank(trace_.rank - distance));
      setInteger(named("rank_dest"), 0, ofRank(trace_.rank + distance));
      return true;
    }
    default: return false;
  }
}

std::optional<Tracer::Layout> Tracer::layoutOf(const Value& datatype) const {
  if (!datatype.constant()) return std::nullopt;
  const int64_t index = datatype.number - firstDatatype;
  if (index >= 0 && index < std::ssize(datatypes_)) return datatypes_[index];
  const mpi::Constant* predefined = mpi::constantWithValue(datatype.number);
  if (!predefined || predefined->bytes == 0) return std::nullopt;
  return Layout{.width = predefined->bytes, .extent = predefined->bytes};
}

bool Tracer::makeDatatype(const ir::Expr& call, const Values& arguments) {
  using enum mpi::Operation;
  const mpi::Routine& routine = *ir::routineOf(call);
  const mpi::Operation operation = routine.operation;
  if (operation == TypeCommit) return true;
  if (operation != TypeContiguous && operation != TypeVector && operation != TypeHvector && operation != TypeSubarray &&
      operation != TypeResized && operation != TypeDup)
    return false;
  const auto named = [&](std::string_view name) -> const Value& { return arguments[routine.positionOf(name)]; };
  std::optional<Layout> layout = layoutOf(named("oldtype"));
  if (!layout) return false;
  bool isKnown = true;
  const auto known = [&](std::optional<int64_t> number) {
    isKnown &= number && ir::Poly(*number).isTame() && ir::Poly(layout->extent).isTame();
    return isKnown ? *number : 0;
  };
  const auto repeat = [&](int64_t count, int64_t stride) {
    layout->repeats.emplace_back(count, stride);
    layout->extent += (count - 1) * stride;
  };
  const int64_t unit = layout->extent;
  if (operation == TypeContiguous) repeat(known(named("count").constant()), unit);
  if (operation == TypeResized) layout->extent = known(named("extent").constant());
  if (operation == TypeVector || operation == TypeHvector) {
    repeat(known(named("blocklength").constant()), unit);
    repeat(known(named("count").constant()), known(named("stride").constant()) * (operation == TypeVector ? unit : 1));
  }
  if (operation == TypeSubarray) {
    const int64_t count = std::min(known(named("ndims").constant()), mostDimensions);
    const bool isRowMajor = known(named("order").constant()) == mpi::findConstant("MPI_ORDER_C")->value;
    for (int64_t level = 0; level < count; ++level) {
      const int64_t index = isRowMajor ? count - 1 - level : level, stride = layout->extent;
      layout->start += known(integerAt(named("array_of_starts"), index)) * stride;
      layout->repeats.emplace_back(known(integerAt(named("array_of_subsizes"), index)), stride);
      layout->extent = stride * known(integerAt(named("array_of_sizes"), index));
    }
  }
  if (!isKnown) return false;
  datatypes_.push_back(*layout);
  setInteger(named("newtype"), 0, Value::integer(firstDatatype + std::ssize(datatypes_) - 1));
  return true;
}

}  // namespace mpils::fields
