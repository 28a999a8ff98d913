// Starting and ending MPI, addresses and memory, and handing every other call to its chapter.
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/plans.h"

namespace mpils::ranks {
namespace {

using mpi::Role;
using Op = mpi::Operation;

void performFileAccess(World& world, const Call& call) {
  accessBuffers(world, call);
  for (const Buffer& buffer : call.receives) forget(world.memory(call.rank), buffer, unknownResult(world, call));
  if (call.receives.empty() && call.sends.empty()) forgetResults(world, call);
  setResult(world, call, Role::Status, unknownResult(world, call));
  if (call.routine.has(Role::Request)) issueRequest(world, call, {});
}

void performPacking(World& world, const Call& call) {
  accessBuffers(world, call);
  Memory& memory = world.memory(call.rank);
  const bool packs = call.operation() == Op::Pack;
  const size_t positionIndex = packs ? 5 : 2;
  const Value position = valueAt(world, call, positionIndex);
  const Buffer& data = packs ? call.sends[0] : call.receives[0];
  const Value storage = call.arguments[packs ? 3 : 0];
  const auto bytes = position.isInteger() ? data.bytes() : std::nullopt;
  if (packs && bytes) {
    memory.write(storage.plus(position.bits), *bytes, pack(memory, data));
  } else if (packs) {
    memory.forget(storage, unknownSize, memory.digest(data.address));
  } else if (bytes) {
    unpack(memory, data, memory.read(storage.plus(position.bits), *bytes), bytes, 0);
  } else {
    forget(memory, data, derive(memory.digest(storage), position, 0));
  }
  setResult(world, call, positionIndex,
            bytes ? Value::integer(position.bits + *bytes, position.taints) : derive(position, 1));
}

Value addressDifference(const Value& left, const Value& right) {
  if (!left.isAddress()) return binaryOperation(ir::Op::Subtract, left, right);
  const bool areRelated = left.isExactAddress() && right.isExactAddress() && left.object == right.object;
  return areRelated ? Value::integer(left.bits - right.bits) : derive(left, right, 0);
}

void performByChapter(World& world, const Call& call) {
  using enum mpi::Category;
  if (mpi::planStepOf(call.routine) != mpi::PlanStep::None) return performPlanCall(world, call);
  switch (call.operation() == Op::Other ? Other : call.routine.category) {
    case PointToPoint: performPointToPoint(world, call); break;
    case Request: performRequestCall(world, call); break;
    case Collective: performCollective(world, call, call.comm); break;
    case Communicator: performCommunicatorCall(world, call); break;
    case Group: performGroupCall(world, call); break;
    case Topology: performTopologyCall(world, call); break;
    case Datatype: performDatatypeCall(world, call); break;
    case OneSided: performWindowCall(world, call); break;
    default: forgetResults(world, call); break;
  }
}

}  // namespace

Value perform(World& world, const Call& call) {
  Rank& rank = world.rank(call.rank);
  const std::vector<Value>& arguments = call.arguments;
  switch (call.operation()) {
    case Op::Init:
      rank.init = &call;
      if (arguments.size() > 3) setResult(world, call, 3, arguments[2]);
      break;
    case Op::SessionInit:
      rank.hasSession = true;
      forgetResults(world, call);
      break;
    case Op::Finalize:
      if (rank.finalize) break;
      rank.finalize = &call;
      world.await(call, {}, [] { return false; });
      break;
    case Op::Initialized: setResult(world, call, Role::Flag, Value::integer(rank.init != nullptr)); break;
    case Op::Finalized: setResult(world, call, Role::Flag, Value::integer(rank.finalize != nullptr)); break;
    case Op::Abort:
      if (!rank.process.isSpeculating()) world.reject(call.site);
      break;
    case Op::SetErrhandler: break;
    case Op::AllocMem:
      setResult(world, call, 2,
                rank.process.memory().allocate(Storage::Heap, arguments[0].asInteger().value_or(unknownSize)));
      break;
    case Op::FreeMem:
      if (isLive(arguments[0]) && arguments[0].isExactAddress() && arguments[0].object->storage == Storage::Heap &&
          !rank.process.isSpeculating()) {
        world.released(rank.process, call.site, *arguments[0].object);
        rank.process.memory().release(*arguments[0].object);
      }
      break;
    case Op::GetAddress:
      if (isLive(arguments[0])) arguments[0].object->isExposed = true;
      setResult(world, call, 1, arguments[0].is(0) ? arguments[0] : arguments[0].plus(0));
      break;
    case Op::AintAdd:
      if (!arguments[0].isAddress()) return binaryOperation(ir::Op::Add, arguments[0], arguments[1]);
      return arguments[1].isInteger() ? arguments[0].plus(arguments[1].bits) : arguments[0].vague(1);
    case Op::AintDiff: return addressDifference(arguments[0], arguments[1]);
    case Op::ConvertHandle: return arguments[0];
    case Op::Pack:
    case Op::Unpack: performPacking(world, call); break;
    case Op::FileAccess: performFileAccess(world, call); break;
    case Op::FileOpen: performCollective(world, call, call.comm); break;
    case Op::OpCreate: setResult(world, call, Role::NewOp, world.newHandle({mpi::HandleKind::Op, &call})); break;
    case Op::OpFree: freeHandle(world, call, 0); break;
    default: performByChapter(world, call); break;
  }
  return call.routine.returnsErrorCode ? Value::integer(0) : unknownResult(world, call);
}

}  // namespace mpils::ranks
