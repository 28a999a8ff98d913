// Creating windows, and the three ways of opening and closing epochs on them.
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"

namespace mpils::ranks {
namespace {

using mpi::Role;
using Op = mpi::Operation;

bool isExclusive(const Call& lock) {
  return lock.argument(Role::LockType).is(mpi::findConstant("MPI_LOCK_EXCLUSIVE")->value);
}

void create(World& world, const Gathering& gathering) {
  Window& window = world.newWindow();
  window.channel = &world.newCommunicator(gathering.channel->members);
  for (const Operation* arrival : gathering.arrivals) {
    const Call& call = *arrival->call;
    Window::Member& member = window.members.emplace_back(&call, call.argument(Role::WindowBase));
    member.unlocked.resize(world.size());
    member.unlockedExclusive.resize(world.size());
    if (call.operation() == Op::WinAllocate) {
      member.base =
          world.memory(call.rank).allocate(Storage::Heap, call.integer(Role::WindowSize).value_or(unknownSize));
      member.base.object->sizeTaints = call.argument(Role::WindowSize).taints;
      // Other ranks may store into shared memory directly.
      member.base.object->isWild = mpi::findRoutine("MPI_Win_allocate_shared") == &call.routine;
      setResult(world, call, Role::WindowBase, member.base);
    }
    member.base = isLive(member.base) ? member.base.plus(0) : Value();
    if (member.base.isAddress()) ++member.base.object->watchers;
    world.rank(call.rank).windows.push_back(&window);
    setResult(world, call, Role::NewWindow,
              world.newHandle({.kind = mpi::HandleKind::Window, .creator = &call, .window = &window}));
  }
}

/// Completes this rank's operations on `target`, or on all targets. Locally, only reads are thereby complete there.
void flush(World& world, const Call& call, std::optional<int> target, bool isLocal) {
  releaseHolds(world, call.rank, [&](const Hold& hold) {
    return hold.call->window == call.window &&
           (!target || peerOf(*hold.call, Role::TargetRank).value_or(*target) == *target);
  });
  for (const int rank : call.window->channel->members) {
    if (target && rank != *target) continue;
    completeAccesses(world, call.window->of(rank), call.rank, [&](const WindowAccess& access) {
      return access.party.rank == call.rank && !(isLocal && access.isWrite);
    });
  }
}

bool isLockFree(const Window& window, const Call& call, int target) {
  const int member = window.channel->memberOf(target);
  return std::ranges::none_of(window.members, [&](const Window::Member& other) {
    if (&other == &window.of(call.rank)) return false;
    const auto lock = other.locks.find(member);
    return lock != other.locks.end() ? isExclusive(*lock->second) || isExclusive(call)
                                     : other.lockAll && isExclusive(call);
  });
}

void lock(World& world, const Call& call, const std::vector<int>& targets) {
  Window& window = *call.window;
  // An implementation may put off taking the lock, so waiting for one is never a deadlock.
  world.poll(call, {}, [&] {
    return std::ranges::all_of(targets, [&](int target) { return isLockFree(window, call, target); });
  });
  for (const int target : targets) {
    merge(world.rank(call.rank).clock,
          isExclusive(call) ? window.of(target).unlocked : window.of(target).unlockedExclusive);
  }
  Window::Member& self = window.of(call.rank);
  self.passiveSinceFence = &call;
  if (call.operation() == Op::WinLockAll) self.lockAll = &call;
  if (call.operation() == Op::WinLock && !targets.empty()) self.locks[window.channel->memberOf(targets[0])] = &call;
}

void unlock(World& world, const Call& call, const std::vector<int>& targets) {
  Window& window = *call.window;
  Window::Member& self = window.of(call.rank);
  const Clock now = world.publishClock(call.rank);
  for (const int target : targets) {
    const auto held = self.locks.extract(window.channel->memberOf(target));
    merge(window.of(target).unlocked, now);
    if (held && isExclusive(*held.mapped())) merge(window.of(target).unlockedExclusive, now);
  }
  if (call.operation() == Op::WinUnlockAll) self.lockAll = nullptr;
}

void synchronisePassively(World& world, const Call& call) {
  const bool namesTarget = call.routine.has(Role::TargetRank);
  const auto target = namesTarget ? peerOf(call, Role::TargetRank) : std::nullopt;
  if (target == noRank) return;
  if (namesTarget && !target) call.window->of(call.rank).isUncertain = true;
  const std::vector<int> targets = !namesTarget ? call.window->channel->members
                                   : target     ? std::vector{*target}
                                                : std::vector<int>();
  if (call.operation() == Op::WinLock || call.operation() == Op::WinLockAll) {
    lock(world, call, targets);
    return;
  }
  if (call.operation() != Op::WinSync) flush(world, call, target, call.operation() == Op::WinFlushLocal);
  if (call.operation() == Op::WinUnlock || call.operation() == Op::WinUnlockAll) unlock(world, call, targets);
  // The program may be spinning on a value, so the others get their turn.
  bool hasYielded = false;
  world.await(call, {}, [&] { return std::exchange(hasYielded, true) || world.rank(call.rank).isForced; });
}

std::vector<int> groupIn(World& world, const Call& call) {
  auto group = groupOf(world, call.rank, call.argument(Role::Group));
  const auto isMember = [&](int rank) { return call.comm->memberOf(rank) < std::ssize(call.comm->members); };
  if (group && std::ranges::all_of(*group, isMember)) return *group;
  world.doubt(call.siteOf(Role::Group), "the group {} is not known", true);
  call.window->of(call.rank).isUncertain = true;
  return {};
}

/// Takes one signal from each of the ranks, once all are there.
bool takeSignals(World& world, const Call& call, std::map<int, std::deque<Clock>>& signals,
                 const std::vector<int>& ranks) {
  const auto isMissing = [&](int rank) { return signals[rank].empty(); };
  const auto areThere = [&] { return std::ranges::none_of(ranks, isMissing); };
  Operation& waiting = world.newOperation(Operation::Kind::Epoch, call);
  if (!areThere()) waiting.peer = *std::ranges::find_if(ranks, isMissing);
  waiting.isDone = call.operation() == Op::WinTest ? world.poll(call, {&waiting}, areThere)
                                                   : world.await(call, {&waiting}, areThere);
  if (!waiting.isDone) return false;
  for (const int rank : ranks) {
    merge(world.rank(call.rank).clock, signals[rank].front());
    signals[rank].pop_front();
  }
  world.noteProgress();
  return true;
}

void synchroniseWithGroup(World& world, const Call& call) {
  Window& window = *call.window;
  Window::Member& self = window.of(call.rank);
  if (call.operation() == Op::WinPost) {
    self.post = &call;
    self.exposureGroup = groupIn(world, call);
    for (const int origin : self.exposureGroup)
      window.of(origin).posts[call.rank].push_back(world.publishClock(call.rank));
  } else if (call.operation() == Op::WinStart) {
    self.start = self.passiveSinceFence = &call;
    self.accessGroup = groupIn(world, call);
    takeSignals(world, call, self.posts, self.accessGroup);
  } else if (call.operation() == Op::WinComplete) {
    flush(world, call, std::nullopt, true);
    for (const int target : std::exchange(self.accessGroup, {}))
      window.of(target).completes[call.rank].push_back(world.publishClock(call.rank));
    self.start = nullptr;
  } else {
    const bool isOver = takeSignals(world, call, self.completes, self.exposureGroup);
    setResult(world, call, Role::Flag, Value::integer(isOver, taint::ranked));
    if (!isOver) return;
    const std::vector<int> origins = std::exchange(self.exposureGroup, {});
    completeAccesses(world, self, call.rank, [&](const WindowAccess& access) {
      return std::ranges::find(origins, access.party.rank) != origins.end();
    });
    self.post = nullptr;
  }
}

}  // namespace

void concludeWindowGathering(World& world, const Gathering& gathering) {
  Window* window = gathering.call(0).window;
  if (!window) {
    create(world, gathering);
    return;
  }
  const int64_t closesEpochs = mpi::findConstant("MPI_MODE_NOSUCCEED")->value;
  for (const Operation* arrival : gathering.arrivals) {
    const Call& call = *arrival->call;
    Window::Member& member = window->of(call.rank);
    releaseHolds(world, call.rank, [&](const Hold& hold) { return hold.call->window == window; });
    member.accesses.clear();
    member.fencedOperation = member.passiveSinceFence = nullptr;
    member.fence = (call.integer(Role::Assertion).value_or(0) & closesEpochs) == 0 ? &call : nullptr;
    if (call.operation() != Op::WinFree) continue;
    std::erase(world.rank(call.rank).windows, window);
    if (member.base.isAddress()) --member.base.object->watchers;
  }
}

void performWindowCall(World& world, const Call& call) {
  const Op operation = call.operation();
  if (call.routine.isCollective) {
    performCollective(world, call, call.comm);
    if (operation == Op::WinFree) freeHandle(world, call, Role::Window);
  } else if (operation >= Op::Put) {
    performRemoteAccess(world, call);
  } else if (operation == Op::WinAttach) {
    // Nothing says where remote accesses to attached memory land.
    if (isLive(call.argument(Role::WindowBase))) call.argument(Role::WindowBase).object->isWild = true;
  } else if (!call.window) {
    world.doubt(call.siteOf(Role::Window), "the window {} is not known", true);
    forgetResults(world, call);
  } else if (operation == Op::WinGetGroup) {
    giveGroup(world, call, call.comm->members);
  } else if (operation >= Op::WinLock) {
    synchronisePassively(world, call);
  } else if (operation >= Op::WinPost) {
    synchroniseWithGroup(world, call);
  }
  const bool hasKnownTarget = !call.routine.has(Role::TargetRank) || peerOf(call, Role::TargetRank);
  if (!call.routine.isCollective && call.window && !call.window->of(call.rank).isUncertain && hasKnownTarget &&
      world.canJudge(call))
    world.traffic().judge(call.site);
}

}  // namespace mpils::ranks
