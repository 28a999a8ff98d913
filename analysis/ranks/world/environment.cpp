// Starting and ending MPI, addresses and memory, and handing every other call to its chapter.
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/plans.h"

namespace mpils::ranks {
namespace {

using mpi::Role;
using Op = mpi::Operation;

constexpr int threadsVersion = 20;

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
  const Value position = valueAt(world, call, "position");
  const Buffer& data = packs ? call.sends[0] : call.receives[0];
  const Value storage = call.argument(packs ? "outbuf" : "inbuf");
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
  setResult(world, call, "position",
            bytes ? Value::integer(position.bits + *bytes, position.taints) : derive(position, 1));
}

void releaseMemory(World& world, const Call& call, const Value& base) {
  Process& process = world.rank(call.rank).process;
  if (!isLive(base) || !base.isExactAddress() || base.object->storage != Storage::Heap || process.isSpeculating())
    return;
  world.released(process, call.site, *base.object);
  process.memory().release(*base.object);
}

Value addressSum(const Value& base, const Value& offset) {
  if (!base.isAddress()) return binaryOperation(ir::Op::Add, base, offset);
  return offset.isInteger() ? base.plus(offset.bits) : base.vague(1);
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
  switch (call.operation()) {
    case Op::Init:
      rank.init = &call;
      if (call.routine.sinceVersion >= threadsVersion) setResult(world, call, "provided", call.argument("required"));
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
      setResult(world, call, "baseptr",
                rank.process.memory().allocate(Storage::Heap, call.integer("size").value_or(unknownSize)));
      break;
    case Op::FreeMem: releaseMemory(world, call, call.argument("base")); break;
    case Op::GetAddress: {
      const Value& location = call.argument("location");
      if (isLive(location)) location.object->isExposed = true;
      setResult(world, call, "address", location.is(0) ? location : location.plus(0));
      break;
    }
    case Op::AintAdd: return addressSum(call.argument("base"), call.argument("disp"));
    case Op::AintDiff: return addressDifference(call.argument("addr1"), call.argument("addr2"));
    case Op::ConvertHandle: return call.arguments.front();
    case Op::Pack:
    case Op::Unpack: performPacking(world, call); break;
    case Op::FileAccess: performFileAccess(world, call); break;
    case Op::FileOpen: performCollective(world, call, call.comm); break;
    case Op::OpCreate: setResult(world, call, Role::NewOp, world.newHandle({mpi::HandleKind::Op, &call})); break;
    case Op::OpFree: freeHandle(world, call, Role::Op); break;
    default: performByChapter(world, call); break;
  }
  return call.routine.returnsErrorCode ? Value::integer(0) : unknownResult(world, call);
}

}  // namespace mpils::ranks
