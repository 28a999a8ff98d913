// Puts, gets and accumulations, and the log of accesses to window memory that races are found in.
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"

namespace mpils::ranks {
namespace {

using mpi::Role;
using Op = mpi::Operation;

void logAccess(World& world, Window::Member& target, WindowAccess access) {
  constexpr size_t mostAccesses = 256;
  world.tell(&Monitor::onWindowAccess, target, access);
  if (target.accesses.size() == mostAccesses) target.accesses.pop_front();
  target.accesses.push_back(std::move(access));
}

/// The value that the target holds after a call that writes it.
Contents updated(World& world, const Call& call, const Buffer& target, const Contents& old) {
  const Memory& memory = world.memory(call.rank);
  Contents operand = pack(memory, call.sends[0]);
  const mpi::Constant* op = specialOf(call.argument(Role::Op));
  if (call.operation() == Op::Put || (op && op->reduction == mpi::Reduction::Replace)) return operand;
  if (call.operation() != Op::CompareAndSwap) return reduce(old, operand, target, call.argument(Role::Op));
  const Contents expected = pack(memory, call.sends[1]);
  const auto isNumber = [](const Contents& contents) { return contents.size() == 1 && contents[0].value.isInteger(); };
  if (!isNumber(old) || !isNumber(expected)) return reduce(old, operand, target, {});
  return old[0].value.bits == expected[0].value.bits ? operand : old;
}

void transfer(World& world, const Call& call, const Buffer& target, int owner) {
  Memory& remote = world.memory(owner);
  const Contents old = pack(remote, target);
  if (target.isWritten && !call.sends.empty())
    unpack(remote, target, updated(world, call, target, old), call.sends[0].bytes(), taint::ranked);
  for (const Buffer& result : call.receives)
    unpack(world.memory(call.rank), result, old, target.bytes(), taint::ranked);
}

void forgetAllTargets(World& world, const Call& call, const Buffer& target) {
  for (const Buffer& result : call.receives) forget(world.memory(call.rank), result, unknownResult(world, call));
  if (!call.window || !target.isWritten) return;
  for (const Window::Member& member : call.window->members) {
    if (member.base.isAddress()) member.base.object->isWild = true;
  }
}

}  // namespace

void performRemoteAccess(World& world, const Call& call) {
  world.outcome().hasCommunicated = true;
  accessBuffers(world, call);
  const Request* request = call.routine.has(Role::Request) ? &issueRequest(world, call, {}) : nullptr;
  const Buffer target = targetOf(world, call);
  const auto owner = peerOf(call, Role::TargetRank);
  if (owner == noRank) return;
  if (call.window) {
    Window::Member& self = call.window->of(call.rank);
    const bool isInOtherEpoch = self.lockAll || self.start || !self.locks.empty() || self.isUncertain;
    if (self.fence && !isInOtherEpoch && !self.fencedOperation) self.fencedOperation = &call;
    if (!request) holdBuffers(world, call, nullptr);
  }
  if (!owner || !target.address.isAddress()) {
    forgetAllTargets(world, call, target);
    return;
  }
  if (const auto ranges = target.ranges()) {
    const bool isAtomic = call.operation() >= Op::Accumulate;
    const mpi::Constant* element = isAtomic ? target.type->soleElement() : nullptr;
    if (!isAtomic || element)
      logAccess(world, call.window->of(*owner), {call.party(), &call, *ranges, target.isWritten, element, request});
  }
  transfer(world, call, target, *owner);
}

void accessOwnWindows(World& world, int rank, const Access& access) {
  for (Window* window : world.rank(rank).windows) {
    Window::Member& self = window->of(rank);
    if (self.base.object != access.address.object) continue;
    const ByteRange range{access.address.bits, access.address.bits + access.bytes};
    logAccess(world, self,
              {.party = {.rank = rank, .site = access.site},
               .ranges = {range},
               .isWrite = access.isWrite,
               .completedBy = rank,
               .completedAt = world.rank(rank).clock[rank]});
  }
}

void completeAccesses(World& world, Window::Member& target, int rank,
                      const std::function<bool(const WindowAccess&)>& isCompleted) {
  for (WindowAccess& access : target.accesses) {
    if (access.completedBy != noRank || !isCompleted(access)) continue;
    access.completedBy = rank;
    access.completedAt = world.rank(rank).clock[rank];
  }
}

}  // namespace mpils::ranks
