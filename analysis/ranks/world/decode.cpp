#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/plans.h"

namespace mpils::ranks {
namespace {

using mpi::Meaning;
using mpi::Role;
using Op = mpi::Operation;

struct Side {
  Role buffer;
  Role count;
  Role type;
  Role counts;
  Role displacements;
  Role types;
};

constexpr Side sending{Role::SendBuffer, Role::SendCount,         Role::SendType,
                       Role::SendCounts, Role::SendDisplacements, Role::SendTypes};
constexpr Side receiving{Role::RecvBuffer, Role::RecvCount,         Role::RecvType,
                         Role::RecvCounts, Role::RecvDisplacements, Role::RecvTypes};

Value advanced(const Value& address, const Value& elements, std::optional<int64_t> extent) {
  if (!address.isAddress() || elements.is(0)) return address;
  const auto bytes = product(elements.asInteger(), extent);
  return (bytes ? address.plus(*bytes) : address.vague(extent.value_or(1))).with(elements.taints);
}

Buffer plainBuffer(World& world, const Call& call, Role role, const Side& side) {
  const mpi::Routine& routine = call.routine;
  Buffer buffer{role, call.argument(role)};
  buffer.count = routine.has(side.count)    ? call.argument(side.count)
                 : routine.has(Role::Count) ? call.argument(Role::Count)
                                            : Value::integer(1);
  if (routine.has(Role::Partitions))
    buffer.count = binaryOperation(ir::Op::Multiply, buffer.count, call.argument(Role::Partitions));
  buffer.type = &datatypeOf(world, call.rank, call.argument(routine.has(side.type) ? side.type : Role::Datatype));
  buffer.isWritten = &side == &receiving;
  if (buffer.address.isAddress()) {
    const bool isInOnePiece = world.shapes()[buffer.address.detail].isContiguous;
    buffer.address = isInOnePiece ? buffer.address.plus(0) : buffer.address.vague(1);
  }
  if (const ir::Expr* argument = ir::argumentOf(*call.site.expr, role)) {
    const ir::Expr& bare = ir::withoutCasts(*argument);
    const bool isVariable = bare.kind == ir::ExprKind::AddressOf && bare.operands[0].kind != ir::ExprKind::Index;
    if (isVariable && bare.operands[0].type->size > 0) buffer.variableSize = bare.operands[0].type->size;
  }
  return buffer;
}

/// One buffer for each of `peers`, laid end to end unless the call gives displacements.
std::vector<Buffer> buffersByPeer(World& world, const Call& call, const Buffer& whole, const Side& side, size_t peers) {
  std::vector<Buffer> buffers;
  Value next = Value::integer(0);
  for (int64_t peer = 0; peer < static_cast<int64_t>(peers); ++peer) {
    Buffer buffer = whole;
    const bool hasOwnType = call.routine.has(side.types);
    if (call.routine.has(side.counts)) buffer.count = valueAt(world, call, side.counts, peer);
    if (hasOwnType) buffer.type = &datatypeOf(world, call.rank, valueAt(world, call, side.types, peer));
    if (call.routine.has(side.displacements)) next = valueAt(world, call, side.displacements, peer);
    buffer.address = advanced(whole.address, next, hasOwnType ? 1 : buffer.type->extent());
    next = binaryOperation(ir::Op::Add, next, buffer.count);
    buffers.push_back(buffer);
  }
  return buffers;
}

std::vector<Buffer> inPlace(std::vector<Buffer> buffers) {
  for (Buffer& buffer : buffers) {
    buffer.isInPlace = true;
    buffer.isWritten = false;
  }
  return buffers;
}

void decodeReduceScatter(World& world, Call& call, size_t peers, size_t member) {
  const bool isInPlace = call.is(Role::SendBuffer, Meaning::InPlace);
  Buffer source = plainBuffer(world, call, isInPlace ? Role::RecvBuffer : Role::SendBuffer, receiving);
  source.isWritten = false;
  source.isInPlace = isInPlace;
  call.sends = buffersByPeer(world, call, source, receiving, peers);
  call.receives = {plainBuffer(world, call, Role::RecvBuffer, receiving)};
  call.receives[0].count = call.sends[member].count;
}

void decodeCollective(World& world, Call& call) {
  const Op operation = call.operation();
  const size_t member = call.comm->rankOf(call.rank);
  size_t sources = call.comm->peerGroup(call.rank).size();
  size_t destinations = sources;
  if (operation >= Op::NeighborAllgather) {
    if (!call.comm->topology) return;
    sources = call.comm->topology->sources[member].size();
    destinations = call.comm->topology->destinations[member].size();
  }
  if (operation == Op::Bcast) {
    if (call.is(Role::Root, Meaning::ProcNull)) return;
    (call.isRoot() ? call.sends : call.receives)
        .push_back(plainBuffer(world, call, Role::Buffer, call.isRoot() ? sending : receiving));
    // Without knowing the root, it is not known that the buffer is written.
    if (!call.integer(Role::Root)) call.receives[0].isWritten = false;
    return;
  }
  if (operation == Op::ReduceScatter || operation == Op::ReduceScatterBlock) {
    decodeReduceScatter(world, call, call.comm->localGroup(call.rank).size(), member);
    return;
  }
  const bool scatters = operation == Op::Scatter || operation == Op::Scatterv;
  const bool isAllToAll =
      (operation >= Op::Alltoall && operation <= Op::Alltoallw) || operation >= Op::NeighborAlltoall;
  const auto counts = [&](Role role) {
    return call.routine.has(role) && call.isSignificant(*call.routine.indexOf(role));
  };
  if (counts(Role::SendBuffer)) {
    const Buffer whole = plainBuffer(world, call, Role::SendBuffer, sending);
    call.sends = scatters || isAllToAll ? buffersByPeer(world, call, whole, sending, destinations) : std::vector{whole};
  }
  if (counts(Role::RecvBuffer)) {
    const Buffer whole = plainBuffer(world, call, Role::RecvBuffer, receiving);
    call.receives = scatters || call.routine.has(Role::Op) ? std::vector{whole}
                                                           : buffersByPeer(world, call, whole, receiving, sources);
  }
  if (call.is(Role::SendBuffer, Meaning::InPlace) && !call.receives.empty()) {
    const bool isOwnPart = !isAllToAll && member < call.receives.size();
    call.sends = inPlace(isOwnPart ? std::vector{call.receives[member]} : call.receives);
  }
  if (operation == Op::Exscan && member == 0) call.receives.clear();
}

void decodePlanCall(World& world, Call& call) {
  if (const Handle* plan = planOf(world, call)) call.comm = plan->comm;
  if (!call.routine.has(Role::Buffer)) return;
  call.receives = {plainBuffer(world, call, Role::Buffer, receiving)};
  call.receives[0].count = valueCountOf(world, call);
}

}  // namespace

void decode(World& world, Call& call) {
  const mpi::Routine& routine = call.routine;
  if (routine.has(Role::Window)) {
    const Handle* handle = world.find(call.rank, valueAt(world, call, Role::Window), mpi::HandleKind::Window);
    call.window = handle ? handle->window : nullptr;
    call.comm = call.window ? call.window->channel : nullptr;
  } else if (routine.has(Role::Comm)) {
    call.comm = communicatorOf(world, call.rank, valueAt(world, call, Role::Comm));
  }
  if (mpi::planStepOf(routine) != mpi::PlanStep::None) return decodePlanCall(world, call);
  if (routine.category == mpi::Category::Collective && routine.isCollective) {
    if (call.comm) decodeCollective(world, call);
    return;
  }
  const bool hasType = routine.has(Role::SendType) || routine.has(Role::RecvType) || routine.has(Role::Datatype);
  if (!hasType || call.operation() == Op::Other) return;
  const bool packs = call.operation() == Op::Pack;
  const bool unpacks = call.operation() == Op::Unpack;
  if (routine.has(Role::SendBuffer) && !unpacks && call.isSignificant(*routine.indexOf(Role::SendBuffer))) {
    call.sends.push_back(plainBuffer(world, call, Role::SendBuffer, sending));
  }
  if (routine.has(Role::CompareBuffer)) call.sends.push_back(plainBuffer(world, call, Role::CompareBuffer, sending));
  if (routine.has(Role::RecvBuffer) && !packs)
    call.receives.push_back(plainBuffer(world, call, Role::RecvBuffer, receiving));
  if (routine.has(Role::Buffer)) {
    call.receives.push_back(plainBuffer(world, call, Role::Buffer, receiving));
    call.sends = inPlace(call.receives);
  }
  if (call.is(Role::Destination, Meaning::ProcNull) || call.is(Role::TargetRank, Meaning::ProcNull)) call.sends.clear();
  if (call.is(Role::Source, Meaning::ProcNull) || call.is(Role::TargetRank, Meaning::ProcNull)) call.receives.clear();
}

std::optional<int> peerOf(const Call& call, Role role) {
  const Value peer = call.argument(role);
  if (means(peer, Meaning::ProcNull)) return noRank;
  if (!peer.isInteger() || !call.comm) return std::nullopt;
  if (role == Role::Source && means(peer, Meaning::AnySource)) return anyRank;
  const auto group = call.comm->peerGroup(call.rank);
  return peer.bits >= 0 && peer.bits < std::ssize(group) ? group[peer.bits] : noRank;
}

Buffer targetOf(World& world, const Call& call) {
  const bool hasOwnType = call.routine.has(Role::TargetType);
  Buffer target{Role::WindowBase, Value::opaque(0, 0),
                hasOwnType ? call.argument(Role::TargetCount) : Value::integer(1),
                &datatypeOf(world, call.rank, call.argument(hasOwnType ? Role::TargetType : Role::Datatype))};
  const mpi::Constant* op = specialOf(call.argument(Role::Op));
  target.isWritten = call.operation() != Op::Get && !(op && op->reduction == mpi::Reduction::NoOp);
  const auto rank = peerOf(call, Role::TargetRank);
  if (!call.window || !rank || *rank == noRank) return target;
  const Window::Member& member = call.window->of(*rank);
  if (member.base.isAddress()) {
    target.address =
        advanced(member.base, call.argument(Role::TargetDisplacement), member.creator->integer(Role::DisplacementUnit));
  }
  return target;
}

}  // namespace mpils::ranks
