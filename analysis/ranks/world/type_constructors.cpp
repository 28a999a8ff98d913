#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"

namespace mpils::ranks {
namespace {

using mpi::Role;
using Op = mpi::Operation;

Datatype contiguous(const Datatype& type, std::optional<int64_t> count) { return repeated(type, count, type.extent()); }

/// The indexed constructors and the struct: blocks, each with its own displacement.
Datatype fromBlocks(World& world, const Call& call, const Datatype& old) {
  constexpr int64_t mostBlocks = 2048;
  const Op operation = call.operation();
  const auto count = call.integer(Role::Count);
  if (!count || *count > mostBlocks) return {};
  const bool countsElements = operation == Op::TypeIndexed || operation == Op::TypeIndexedBlock;
  Datatype whole = emptyType();
  for (int64_t block = 0; block < *count; ++block) {
    const Datatype& type =
        operation == Op::TypeStruct ? datatypeOf(world, call.rank, valueAt(world, call, "array_of_types", block)) : old;
    const Value length = blockLength(world, call, block);
    const Value displacement = valueAt(world, call, "array_of_displacements", block);
    whole.taints |= length.taints | displacement.taints;
    append(whole, contiguous(type, length.asInteger()),
           product(displacement.asInteger(), countsElements ? old.extent() : 1));
  }
  if (operation == Op::TypeStruct) align(whole);
  return whole;
}

Datatype subarray(World& world, const Call& call, const Datatype& old) {
  const auto rank = call.integer("ndims");
  const auto sizes = integersAt(world, call, "array_of_sizes", rank);
  const auto lengths = integersAt(world, call, "array_of_subsizes", rank);
  const auto starts = integersAt(world, call, "array_of_starts", rank);
  if (!sizes || !lengths || !starts || !call.integer("order")) return {};
  const bool isRowMajor = call.integer("order") == mpi::findConstant("MPI_ORDER_C")->value;
  Datatype part = old;
  std::optional<int64_t> stride = old.extent();
  for (int64_t step = 0; step < *rank; ++step) {
    const int64_t axis = isRowMajor ? *rank - 1 - step : step;
    Datatype placed = emptyType();
    append(placed, repeated(part, (*lengths)[axis], stride), product((*starts)[axis], stride));
    part = std::move(placed);
    part.taints |=
        valueAt(world, call, "array_of_sizes", axis).taints | valueAt(world, call, "array_of_subsizes", axis).taints;
    stride = product(stride, (*sizes)[axis]);
  }
  if (part.bounds && stride) part.bounds->nominal = {0, *stride};
  part.isResized = true;
  return part;
}

Datatype resized(const Call& call, Datatype type) {
  const auto lower = product(call.integer("lb"), 1);
  const auto extent = product(call.integer("extent"), 1);
  type.isResized = true;
  if (type.bounds && lower && extent) {
    type.bounds->nominal = {*lower, *lower + *extent};
  } else {
    type.bounds.reset();
    type.layout.reset();
  }
  return type;
}

Datatype construct(World& world, const Call& call, const Datatype& old) {
  switch (call.operation()) {
    case Op::TypeContiguous: return contiguous(old, call.integer(Role::Count));
    case Op::TypeVector:
    case Op::TypeHvector: {
      const auto stride = product(call.integer("stride"), call.operation() == Op::TypeVector ? old.extent() : 1);
      return repeated(contiguous(old, call.integer("blocklength")), call.integer(Role::Count), stride);
    }
    case Op::TypeSubarray: return subarray(world, call, old);
    case Op::TypeResized: return resized(call, old);
    case Op::TypeDup: return old;
    default: return fromBlocks(world, call, old);
  }
}

}  // namespace

Value blockLength(World& world, const Call& call, int64_t block) {
  const bool isList =
      call.operation() == Op::TypeIndexed || call.operation() == Op::TypeHindexed || call.operation() == Op::TypeStruct;
  return valueAt(world, call, isList ? "array_of_blocklengths" : "blocklength", block);
}

void performDatatypeCall(World& world, const Call& call) {
  const Value handle = valueAt(world, call, Role::Datatype);
  const Datatype& type = datatypeOf(world, call.rank, handle);
  Handle* created = world.find(call.rank, handle, mpi::HandleKind::Datatype);
  const auto known = [&](std::optional<int64_t> number) {
    return number ? Value::integer(*number, type.taints) : derive(handle, call.routine.id);
  };
  switch (call.operation()) {
    case Op::TypeCommit:
      if (created) created->isCommitted = true;
      return;
    case Op::TypeFree: freeHandle(world, call, Role::Datatype); return;
    case Op::TypeSize: setResult(world, call, "size", known(type.size)); return;
    case Op::TypeGetExtent:
      if (!call.routine.isRemoved)
        setResult(world, call, "lb", known(type.bounds ? std::optional(type.bounds->nominal.begin) : std::nullopt));
      setResult(world, call, "extent", known(type.extent()));
      return;
    default: break;
  }
  Datatype built = construct(world, call, type);
  built.predefined = nullptr;
  for (const Value& argument : call.arguments) built.taints |= argument.isAddress() ? 0 : argument.taints;
  const bool isCommitted = call.operation() == Op::TypeDup && (!created || created->isCommitted);
  setResult(world, call, Role::NewType,
            world.newHandle({.kind = mpi::HandleKind::Datatype,
                             .creator = &call,
                             .isCommitted = isCommitted,
                             .type = &world.keep(std::move(built))}));
}

}  // namespace mpils::ranks
