// Which rank runs next, and what happens when none can.
#include <boost/context/protected_fixedsize_stack.hpp>
#include <ranges>

#include "analysis/base/worker/stack.h"
#include "analysis/ir/walk.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/reasons.h"
#include "analysis/ranks/world/world.h"

namespace mpils::ranks {
namespace {

using Ending = Outcome::Ending;

/// Enough for the deepest calls with the deepest expressions. Only the pages in use cost memory.
constexpr size_t stackBytes = size_t{96} << 20U;
constexpr int pollsBeforeBuffering = 3;
constexpr int pollsBeforeGivingUp = 1000;
constexpr size_t mostStalls = 6;
constexpr uint64_t stepsPerRank = 2'500'000;
/// A lone rank has no partner to be matched with, so there is less to gain.
constexpr uint64_t stepsOfLoneRank = 600'000;
constexpr uint64_t stepsOfFunction = 12'000;
constexpr size_t mostCalls = 60000;

bool isWaiting(const Rank& rank) { return !rank.hasExited && rank.blockedIn && rank.blockedIn != rank.finalize; }

bool waitsForMessage(const Rank& rank) {
  return isWaiting(rank) && std::ranges::any_of(rank.awaited, [](const Operation* operation) {
           return !operation->isDone && operation->kind <= Operation::Kind::Probe;
         });
}

/// Whether the innermost loop around the call counts its passes, and so ends by itself.
bool isRepeatedByCount(const Call& call) {
  std::vector<ir::Site> sites = call.callers;
  sites.push_back(call.site);
  for (const ir::Site& site : std::views::reverse(sites)) {
    const ir::Stmt* innermost = nullptr;
    ir::forEachStmt(site.function->body, [&](const ir::Stmt& stmt) {
      if (ir::isLoop(stmt))
        ir::forEachExpr(stmt, [&](const ir::Expr& expr) { innermost = &expr == site.expr ? &stmt : innermost; });
    });
    if (!innermost) continue;
    bool hasLimit = false;
    ir::forEachExpr(innermost->exprs[0], [&](const ir::Expr& expr) {
      hasLimit |= expr.op >= ir::Op::Less && expr.op <= ir::Op::GreaterEqual;
    });
    return innermost->kind == ir::StmtKind::Do || (hasLimit && innermost->exprs.size() > 1);
  }
  return false;
}

}  // namespace

Outcome World::run() {
  for (Rank& each : ranks_) start(each);
  while (!isOver()) {
    if (!runReadyRanks() && !isOver() && !unblock()) end(hasFinalized_ ? Ending::Finished : Ending::GaveUp);
  }
  boost::unordered_flat_set<const ir::Function*> entered;
  for (const Rank& each : ranks_) {
    outcome_.steps += each.process.steps();
    entered.insert(each.process.entered().begin(), each.process.entered().end());
  }
  outcome_.entered.assign(entered.begin(), entered.end());
  if (outcome_.ending == Ending::Finished && !isInDoubt()) traffic_.confirm();
  if (outcome_.whyCutShort.empty() && isInDoubt()) outcome_.whyCutShort = doubt_;
  return std::move(outcome_);
}

void World::start(Rank& rank) {
  namespace context = boost::context;
  rank.mayResume = [] { return true; };
  rank.fiber = context::fiber(std::allocator_arg,
                              context::protected_fixedsize_stack(worker::stackBytesWithinLimit(stackBytes, size())),
                              [this, &rank](context::fiber&& scheduler) {
                                rank.scheduler = std::move(scheduler);
                                try {
                                  finish(rank, rank.process.run());
                                } catch (const std::exception& error) {
                                  // Nothing can catch it further up a fiber.
                                  note({}, std::string("the run failed: ") + error.what());
                                  end(Ending::GaveUp);
                                }
                                return std::move(rank.scheduler);
                              });
}

void World::finish(Rank& rank, const Process::Ending& ending) {
  rank.hasExited = true;
  constexpr uint64_t fewCalls = 12;
  const bool callsExit = ending.site && ending.site.expr->builtin == ir::Builtin::Exit;
  const bool exitsEarly = callsExit && ending.isConditional && rank.callCount < fewCalls;
  if ((rank.finalize && !exitsEarly) || rank.hasSession || (madeUp_ && !callsExit)) return;
  // The launcher kills the job when a rank leaves like this, which is how many programs refuse to run.
  if (ending.isConditional || (ending.status.isInteger() && ending.status.bits != 0)) {
    stopItself(rank, ending.site);
  } else if (rank.init) {
    tell(&Monitor::onUnfinalizedExit, rank.process.rank(), ending.site);
  }
}

void World::suspend(Rank& rank) { rank.scheduler = std::move(rank.scheduler).resume(); }

void World::stopItself(Rank& rank, ir::Site site) {
  outcome_.wasInDoubt = true;
  if (rank.failure && !isOver()) {
    outcome_.faults.push_back(std::move(*rank.failure));
    outcome_.ending = Ending::Faulted;
    enter(Phase::Over);
    return;
  }
  note(site, "the program stops itself");
  if (!isOver()) outcome_.decidingTest = rank.process.enclosingTest();
  end(Ending::Rejected);
}

void World::reject(ir::Site site) {
  stopItself(*running_, site);
  for (;;) suspend(*running_);
}

void World::spend(Process& process) {
  const uint64_t steps = madeUp_                                      ? stepsOfFunction
                         : size() == 1 && !scenario_.isRankCountGiven ? stepsOfLoneRank
                                                                      : stepsPerRank;
  if (process.steps() > steps || calls_.size() > mostCalls || stop_.stop_requested()) {
    outcome_.wasInDoubt = true;
    if (outcome_.notes.size() > 1) outcome_.notes.resize(1);
    const std::vector<ir::Site> callers = process.callers();
    const ir::Site site = callers.empty() ? ir::Site() : callers.back();
    constexpr std::string_view reason = "the run is longer than its budget";
    note(site, reason);
    outcome_.whyCutShort =
        reasonAt(program_, site, reason) + "; smaller default sizes or fewer steps let it get further";
    end(Ending::GaveUp);
  }
  if (isOver()) suspend(*running_);
}

bool World::await(const Call& call, std::vector<Operation*> operations, std::function<bool()> isReady) {
  Rank& waiter = rank(call.rank);
  if (isReady()) return true;
  waiter.blockedIn = &call;
  waiter.awaited = std::move(operations);
  waiter.mayResume = std::move(isReady);
  suspend(waiter);
  waiter.blockedIn = nullptr;
  waiter.isForced = false;
  return waiter.mayResume();
}

bool World::await(const Call& call, std::vector<Operation*> operations) {
  const auto areDone = [operations] { return std::ranges::all_of(operations, &Operation::isDone); };
  return await(call, std::move(operations), areDone);
}

bool World::poll(const Call& call, std::vector<Operation*> operations, std::function<bool()> isReady) {
  rank(call.rank).isPolling = true;
  const bool succeeded = await(call, std::move(operations), std::move(isReady));
  rank(call.rank).isPolling = false;
  return succeeded;
}

bool World::runReadyRanks() {
  bool hasRun = false;
  for (Rank& each : ranks_) {
    if (isOver() || each.hasExited || each.checkpoint || !(each.isForced || each.mayResume())) continue;
    running_ = &each;
    each.fiber = std::move(each.fiber).resume();
    hasRun = true;
  }
  return hasRun;
}

bool World::unblock() {
  if (settleCheckpoints() || matchWildcard(*this)) return true;
  if (std::ranges::none_of(ranks_, isWaiting)) {
    if (hasFinalized_) return false;
    finalizeTogether();
    return true;
  }
  if (fruitlessPolls_ < pollsBeforeBuffering && releasePollers()) return true;
  if (bufferBlockedSends()) return true;
  if (fruitlessPolls_ < pollsBeforeGivingUp && releasePollers()) return true;
  for (const Rank& each : ranks_) {
    if (!isDraining() && isWaiting(each) && each.isPolling && isRepeatedByCount(*each.blockedIn))
      doubt(each.blockedIn->site, "the loop around {} polls more often than a run follows", true, Lack::Model);
  }
  if (isInDoubt() && !isDraining()) {
    if (std::ranges::none_of(ranks_, waitsForMessage)) return false;
    loseMessages();
    return true;
  }
  if (!isDraining()) history_.stalls.push_back(observe(*this, true));
  enter(Phase::Draining);
  return forceBlockedRanks();
}

bool World::releasePollers() {
  bool hasReleased = false;
  for (Rank& each : ranks_) {
    if (isWaiting(each) && each.isPolling) hasReleased = each.isForced = true;
  }
  fruitlessPolls_ += hasReleased ? 1 : 0;
  return hasReleased;
}

bool World::bufferBlockedSends() {
  std::vector<Operation*> sends;
  for (Rank& each : ranks_) {
    if (!isWaiting(each)) continue;
    for (Operation* operation : each.awaited) {
      const bool mayBeBuffered =
          operation->kind == Operation::Kind::Send && operation->call->routine.sendMode != mpi::SendMode::Synchronous;
      if (mayBeBuffered && !operation->isDone) sends.push_back(operation);
    }
  }
  if (sends.empty()) return false;
  const bool isAnyonePolling = std::ranges::any_of(ranks_, &Rank::isPolling);
  const bool isNew = std::ranges::none_of(history_.stalls, [&](const Stall& stall) {
    return !stall.isFinal && stall.buffered.front()->call->site == sends.front()->call->site;
  });
  if (!isInDoubt() && !isDraining() && !isAnyonePolling && isNew && history_.stalls.size() < mostStalls) {
    history_.stalls.push_back(observe(*this, false));
    history_.stalls.back().buffered.assign(sends.begin(), sends.end());
  }
  for (Operation* send : sends) send->isDone = true;
  return true;
}

bool World::forceBlockedRanks() {
  constexpr int mostForcings = 200;
  if (++history_.forcings > mostForcings) return false;
  const bool forcesMessagesOnly = std::ranges::any_of(ranks_, waitsForMessage);
  for (Rank& each : ranks_) each.isForced = forcesMessagesOnly ? waitsForMessage(each) : isWaiting(each);
  return true;
}

void World::finalizeTogether() {
  // Once a fault is certain, what a doubtful run leaves behind is good enough to name it by.
  history_.hasRunToEnd = !isInDoubt() || suspectedFault_;
  if (!isInDoubt() && !isDraining()) history_.finalPositions = observe(*this, false).positions;
  explainStalls();
  for (Rank& each : ranks_) {
    if (each.finalize) tell(&Monitor::onFinalize, *each.finalize);
    each.isForced = true;
  }
  hasFinalized_ = true;
}

bool World::agreesToShorten(Process& process, const Checkpoint& checkpoint) {
  Rank& parked = rank(process.rank());
  parked.checkpoint = checkpoint;
  parked.mayResume = [] { return true; };
  suspend(parked);
  return parked.mayShorten;
}

bool World::settleCheckpoints() {
  const Checkpoint* innermost = nullptr;
  for (const Rank& each : ranks_) {
    if (!each.checkpoint) continue;
    const auto order = [](const Checkpoint& point) { return std::pair(-point.depth, point.iteration); };
    if (!innermost || order(*each.checkpoint) < order(*innermost)) innermost = &*each.checkpoint;
  }
  if (!innermost) return false;
  const Checkpoint first = *innermost;
  const auto isAligned = [&](const Rank& each) {
    return each.checkpoint && each.checkpoint->iteration == first.iteration && each.checkpoint->depth == first.depth &&
           each.checkpoint->remaining == first.remaining && (first.remaining || each.checkpoint->loop == first.loop);
  };
  // Leaving iterations out is harmless when they leave nothing behind, and no rank outside the loop takes part in them.
  bool isAgreed = openGatherings == 0 || std::ranges::none_of(ranks_, [&](const Rank& each) {
                    return isAligned(each) && !each.activeRequests.empty();
                  });
  size_t pending = 0;
  for (Rank& each : ranks_) {
    if (!isAligned(each)) continue;
    isAgreed &= each.unmatchedSends.empty();
    for (const Rank& other : ranks_)
      isAgreed &= isAligned(other) || each.latestContact[other.process.rank()] <= each.checkpoint->startedAt;
    pending += each.activeRequests.size() + each.holds.size();
  }
  isAgreed &= pending <= std::exchange(pendingAtCheckpoint_, pending);
  for (Rank& each : ranks_) {
    if (!isAligned(each)) continue;
    each.mayShorten = isAgreed;
    each.checkpoint.reset();
  }
  return true;
}

}  // namespace mpils::ranks
