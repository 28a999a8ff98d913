#include "analysis/ranks/world/arguments.h"

#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/cells.h"

namespace mpils::ranks {
namespace {

using mpi::HandleKind;
using mpi::Role;

constexpr int64_t longestArray = 4096;
constexpr int64_t statusBytes = int64_t{4} * mpi::statusIntegers;

}  // namespace

// Old Fortran passes default integers where the standard now has addresses, so the argument's own type comes first.
int64_t widthAt(const Call& call, size_t index) {
  using enum mpi::ValueType;
  const mpi::ValueType type = call.routine.parameters[index].type;
  const auto& operands = call.site.expr->operands;
  const ir::Type pointee = index < operands.size() ? ir::innermostElement(operands[index].type->element) : ir::Type();
  if (type == Status) return statusBytes;
  if (type != Choice && ir::isInteger(pointee) && pointee->size > 0) return pointee->size;
  return type == Int || type == Logical || type == Handle ? 4 : 8;
}

Value valueAt(World& world, const Call& call, size_t index, int64_t element) {
  const Value& argument = call.arguments[index];
  if (!call.routine.parameters[index].isAddress()) return argument;
  const int64_t width = widthAt(call, index);
  const Value value = world.memory(call.rank).load(argument.plus(element * width), width);
  const bool isTrusted =
      !world.memory(call.rank).hasStrayStores || (argument.isAddress() && argument.object->storage == Storage::Stack);
  return value.isUndefined() && !isTrusted ? derive(value, element) : value;
}

Value valueAt(World& world, const Call& call, Role role, int64_t element) {
  const auto index = call.routine.indexOf(role);
  return index ? valueAt(world, call, *index, element) : Value();
}

Value valueAt(World& world, const Call& call, std::string_view name, int64_t element) {
  return valueAt(world, call, call.routine.positionOf(name), element);
}

std::optional<std::vector<int64_t>> integersAt(World& world, const Call& call, std::string_view name,
                                               std::optional<int64_t> count) {
  if (!count || *count < 0 || *count > longestArray) return std::nullopt;
  std::vector<int64_t> numbers;
  for (int64_t element = 0; element < *count; ++element) {
    const Value value = valueAt(world, call, name, element);
    if (!value.isInteger()) return std::nullopt;
    numbers.push_back(value.bits);
  }
  return numbers;
}

void setResult(World& world, const Call& call, size_t index, const Value& value, int64_t element) {
  const Value& place = call.arguments[index];
  if (!place.isAddress() && !place.isUnknown()) return;
  const int64_t width = widthAt(call, index);
  world.memory(call.rank).store(place.plus(element * width), width, value);
}

void setResult(World& world, const Call& call, Role role, const Value& value, int64_t element) {
  if (const auto index = call.routine.indexOf(role)) setResult(world, call, *index, value, element);
}

void setResult(World& world, const Call& call, std::string_view name, const Value& value, int64_t element) {
  setResult(world, call, call.routine.positionOf(name), value, element);
}

Value unknownResult(World& world, const Call& call) {
  return world.rank(call.rank).process.fresh(*call.site.expr, taint::ranked);
}

void forgetResults(World& world, const Call& call) {
  Memory& memory = world.memory(call.rank);
  for (size_t index = 0; index < call.routine.parameters.size(); ++index) {
    const mpi::Parameter& parameter = call.routine.parameters[index];
    const Value& place = call.arguments[index];
    if (parameter.direction == mpi::Direction::In || parameter.onlyInC || !place.isAddress()) continue;
    const Value unknown = unknownResult(world, call);
    const ir::Expr& operand = ir::withoutCasts(call.site.expr->operands[index]);
    const bool isVariable = operand.kind == ir::ExprKind::AddressOf && operand.operands[0].kind != ir::ExprKind::Index;
    const int64_t variableSize =
        isVariable && operand.operands[0].type->size > 0 ? operand.operands[0].type->size : unknownSize;
    const bool isOneValue =
        !parameter.isArray && parameter.type != mpi::ValueType::Choice && parameter.type != mpi::ValueType::String;
    if (isOneValue || (isVariable && operand.operands[0].type->kind == ir::TypeKind::Pointer)) {
      memory.escapeHandle(valueAt(world, call, index));
      setResult(world, call, index, unknown);
    } else {
      memory.forget(place, variableSize, unknown);
    }
  }
}

const Datatype& datatypeOf(World& world, int rank, const Value& handle) {
  if (const Handle* created = world.find(rank, handle, HandleKind::Datatype))
    return created->type ? *created->type : unknownType();
  const mpi::Constant* constant = specialOf(handle);
  return constant ? predefinedType(*constant) : unknownType();
}

Communicator* communicatorOf(World& world, int rank, const Value& handle) {
  if (means(handle, mpi::Meaning::CommWorld)) return &world.everyone();
  if (means(handle, mpi::Meaning::CommSelf)) return world.rank(rank).self;
  const Handle* created = world.find(rank, handle, HandleKind::Comm);
  return created ? created->comm : nullptr;
}

std::optional<std::vector<int>> groupOf(World& world, int rank, const Value& handle) {
  if (means(handle, mpi::Meaning::GroupEmpty)) return std::vector<int>();
  const Handle* created = world.find(rank, handle, HandleKind::Group);
  return created ? created->group : std::nullopt;
}

void freeHandle(World& world, const Call& call, Role role) {
  const size_t index = *call.routine.indexOf(role);
  const HandleKind kind = call.routine.parameters[index].handle;
  if (Handle* handle = world.find(call.rank, valueAt(world, call, index), kind)) handle->freer = &call;
  setResult(world, call, index, specialValue(mpi::Meaning::NullHandle, kind));
}

NamedRequests requestsOf(World& world, const Call& call) {
  const bool isArray = call.routine.has(Role::Requests);
  const auto count = isArray ? call.integer(Role::RequestCount) : 1;
  NamedRequests named;
  const Role role = isArray ? Role::Requests : Role::Request;
  if (!count || *count > longestArray) {
    named.isComplete = false;
    const Value array = call.argument(role);
    if (!isLive(array)) return named;
    for (const Cell& cell : cellsWithin(*array.object, array.stride ? 0 : array.bits, endless))
      world.memory(call.rank).escapeHandle(cell.value);
    return named;
  }
  for (int64_t element = 0; element < *count; ++element) {
    const Value value = valueAt(world, call, role, element);
    const Handle* handle = world.find(call.rank, value, HandleKind::Request);
    named.handles.push_back(value);
    named.requests.push_back(handle && !handle->freer ? handle->request : nullptr);
    named.isComplete &= !value.isOpaque();
  }
  return named;
}

}  // namespace mpils::ranks
