// What each MPI call leaves in its outputs.
#include <algorithm>

#include "analysis/flow/interpreter.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using enum SpreadKind;
using ir::Expr;
using mpi::Operation;
using mpi::Role;

namespace {

Spread argumentIn(const Expr& call, const std::vector<Spread>& arguments, Role role) {
  const Expr* argument = ir::argumentOf(call, role);
  return argument ? arguments[argument - call.operands.data()] : Spread{};
}

Spread errorCode() {
  Spread value = sameEverywhere();
  value.isPresumed = true;
  return value;
}

bool givesAllTheSame(Operation operation) {
  return operation == Operation::Bcast || operation == Operation::Allreduce || operation == Operation::Allgather ||
         operation == Operation::Allgatherv;
}

bool givesRootOnly(Operation operation) {
  return operation == Operation::Reduce || operation == Operation::Gather || operation == Operation::Gatherv;
}

bool isHandle(const Expr& call, size_t index) {
  return ir::routineOf(call)->parameters[index].type == mpi::ValueType::Handle;
}

}  // namespace

Spread Interpreter::callMpi(const Expr& call) {
  const mpi::Routine& routine = *ir::routineOf(call);
  std::vector<Spread> arguments;
  for (const Expr& operand : call.operands) arguments.push_back(contentOf(operand));
  for (size_t index = 0; index < call.operands.size(); ++index) {
    const Expr& operand = call.operands[index];
    const mpi::Parameter* parameter = index < routine.parameters.size() ? &routine.parameters[index] : nullptr;
    if (parameter ? parameter->direction == mpi::Direction::In || parameter->onlyInC : !isAddress(operand)) continue;
    const Region* region = regionOfArgument(names_, call, index);
    if (!parameter) {
      put(region, errorCode());
    } else if (parameter->type == mpi::ValueType::Choice) {
      receive(call, index, arguments);
    } else {
      const Spread value = resultOf(call, index, arguments);
      put(region, coversRegion(names_, call, index) || value.kind == Unknown ? value : overlay(load(region), value));
    }
    observe(operand, Moment::After, load(region));
  }
  if (routine.operation == Operation::Timer) {
    return {.kind = Differs, .fromClock = true, .fromData = true, .since = siteOf(call)};
  }
  if (routine.operation == Operation::ConvertHandle && !arguments.empty()) return arguments.front();
  return routine.returnsErrorCode ? errorCode() : Spread{};
}

/// Of an output that is no buffer.
Spread Interpreter::resultOf(const Expr& call, size_t index, const std::vector<Spread>& arguments) {
  const Spread comm = argumentIn(call, arguments, Role::Comm);
  switch (ir::routineOf(call)->operation) {
    case Operation::CommRank: return rankOrSize(true, comm.value, siteOf(call));
    case Operation::CommSize: return rankOrSize(false, comm.value, siteOf(call));
    case Operation::CommDup: return ir::routineOf(call)->parameters[index].role == Role::NewComm ? comm : Spread{};
    case Operation::CartShift: {
      const mpi::Routine& shift = *ir::routineOf(call);
      const Spread way = combine(arguments[shift.positionOf("direction")], arguments[shift.positionOf("disp")]);
      return {.kind = RankFunction,
              .fromArguments = way.fromArguments,
              .fromInput = way.fromInput,
              .fromSetting = way.fromSetting,
              .fromSize = true,
              .comm = comm.value};
    }
    case Operation::CartGet: return {.kind = RankFunction, .fromSize = true, .comm = comm.value};
    case Operation::CartCoords:
    case Operation::CartRank:
    case Operation::DimsCreate: {
      Spread value = sameEverywhere();
      value.fromSize = true;
      for (size_t other = 0; other < std::min(index, arguments.size()); ++other) {
        if (!isHandle(call, other)) value = combine(value, arguments[other]);
      }
      return value;
    }
    default: break;
  }
  if (isHandle(call, index)) return {.value = symbolFor(&call)};
  return {.since = siteOf(call)};
}

void Interpreter::receive(const Expr& call, size_t index, const std::vector<Spread>& arguments) {
  const mpi::Routine& routine = *ir::routineOf(call);
  const Region* region = regionOfArgument(names_, call, index);
  if (isNothing(region)) return;
  // The address of a pointer is a fault of its own, and what it was meant to fill is not to be missed as well.
  if (region && region->type->kind == ir::TypeKind::Pointer) return forget(region);
  const Spread old = load(region);
  const bool covers = coversRegion(names_, call, index);
  const Identity comm = argumentIn(call, arguments, Role::Comm).value;
  const ir::Site site = siteOf(call);
  Spread value{.since = site};

  if (givesAllTheSame(routine.operation)) {
    const bool fillsMost = covers || names_.isStart(call.operands[index]) || !old.differs();
    if (fillsMost) value = {.kind = Same, .isPresumed = !covers || !comm.isKnown(), .comm = comm, .since = site};
    value.fromInput = analysis_.calls_.isCautious();
  } else if (givesRootOnly(routine.operation)) {
    const Guard root{GuardKind::OneRank, comm, argumentIn(call, arguments, Role::Root).value};
    // Inside a routine whose callers are not known, the result still arrives on the root alone.
    const bool isUntouched = old.kind == Unknown && !old.since && old.value == symbolFor(region);
    const bool wasShared = old.kind == Same && old.since;
    value = setOnOneRank(isUntouched || wasShared ? sameEverywhere() : old, {}, root, !mayBeInPlace(names_, call));
    if (value.kind != OneRank) value = {};
    value.since = site;
    if (value.isLacking) value.lacking = site;
  } else if (routine.category == mpi::Category::Collective) {
    value = {.kind = Differs, .fromSize = true, .fromData = true, .comm = comm, .since = site};
  } else if (!covers && (old.differs() || !names_.isStart(call.operands[index])) && old.kind != Undefined &&
             !old.isLacking) {
    // Some elements from a neighbour, as in a halo exchange.
    const Spread source = argumentIn(call, arguments, Role::Source);
    if (source.differs() && guard_.kind != GuardKind::OneRank) {
      value = combine(old.kind == Unknown ? sameEverywhere() : old, {.kind = Differs, .fromData = true, .comm = comm});
      value.since = {};
    }
  }
  put(region, value);
}

}  // namespace mpils::flow
