#include "analysis/ranks/world/plans.h"

#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/shared_entries.h"

namespace mpils::ranks {
namespace {

using mpi::PlanStep;

void createPlans(World& world, const Gathering& gathering) {
  Communicator& channel = world.newCommunicator(gathering.channel->members);
  std::vector<std::vector<int>> shared = findSharedEntries(world, gathering);
  for (size_t member = 0; member < shared.size(); ++member) {
    const Call& call = gathering.call(member);
    setResult(world, call, "plan",
              world.newHandle({.creator = &call, .comm = &channel, .group = std::move(shared[member])}));
  }
}

/// The bytes of `values` that the exchange is known to read and write.
std::vector<ByteRange> sharedRanges(const Call& call, const Handle* plan) {
  std::vector<ByteRange> ranges;
  const Buffer& values = call.receives.front();
  const Value components = call.argument("components");
  const auto width = product(components.asInteger(), values.type->size);
  if (!plan || !isLive(values.address) || !values.address.isExactAddress() || width <= 0 ||
      (components.taints & taint::guessed) != 0) {
    return ranges;
  }
  for (const int entry : *plan->group) {
    const int64_t begin = values.address.bits + entry * *width;
    if (ranges.empty() || ranges.back().end != begin) ranges.push_back({begin, begin});
    ranges.back().end += *width;
  }
  return ranges;
}

void touchSharedEntries(World& world, const Call& call, const Handle* plan) {
  const Value& address = call.receives.front().address;
  if (!isLive(address) || address.object->watchers == 0) return;
  for (const ByteRange& range : sharedRanges(call, plan)) {
    const Access access{call.site, address.plus(range.begin - address.bits), range.end - range.begin, true};
    world.tell(&Monitor::onAccess, call.rank, access, &call);
  }
}

void forgetValues(World& world, const Call& exchange) {
  forget(world.memory(exchange.rank), exchange.receives.front(), unknownResult(world, exchange));
}

void begin(World& world, const Call& call, Handle* plan) {
  Operation& operation = join(world, call, call.comm);
  forgetValues(world, call);
  if (!plan) return;
  Request& request = world.newRequest();
  request.creator = request.starter = &call;
  request.handle = planValueOf(world, call).bits;
  request.isActive = true;
  request.parts = {&operation};
  plan->request = &request;
  Rank& rank = world.rank(call.rank);
  rank.activeRequests.push_back(&request);
  const Buffer& values = call.receives.front();
  if (!isLive(values.address)) return;
  ++values.address.object->watchers;
  rank.holds.push_back({&call, &values, sharedRanges(call, plan), &request});
}

void land(World& world, int rank, Handle& plan) {
  Request* request = std::exchange(plan.request, nullptr);
  request->isActive = false;
  std::erase(world.rank(rank).activeRequests, request);
  releaseHolds(world, rank, [&](const Hold& hold) { return hold.request == request; });
  forgetValues(world, *request->creator);
  world.noteProgress();
}

void end(World& world, const Call& call, Handle* plan) {
  if (plan && plan->request) {
    world.await(call, plan->request->parts);
    land(world, call.rank, *plan);
  }
  if (plan) return;
  // It may be any of them, so from now on nothing is known of what they have in flight.
  for (Handle& each : world.rank(call.rank).handles) {
    if (each.kind != mpi::HandleKind::None) continue;
    if (each.request) land(world, call.rank, each);
  }
}

/// A call on a plan that is not known may have been meant for any, which puts the ranks' counts of calls out of step.
void noteUnknownPlan(World& world, const Call& call) {
  auto& handles = world.rank(call.rank).handles;
  if (std::ranges::find(handles, mpi::HandleKind::None, &Handle::kind) != handles.end()) {
    world.doubt(call.site, "the plan of {} is not known", true);
  }
}

}  // namespace

Value planValueOf(World& world, const Call& call) { return valueAt(world, call, "plan"); }

Handle* planOf(World& world, const Call& call) {
  if (mpi::createsPlan(mpi::planStepOf(call.routine))) return nullptr;
  return world.find(call.rank, planValueOf(world, call), mpi::HandleKind::None);
}

Value valueCountOf(World& world, const Call& call) {
  const Handle* plan = planOf(world, call);
  if (!plan) return unknownResult(world, call);
  return binaryOperation(ir::Op::Multiply, plan->creator->argument("n"), call.argument("components"));
}

void concludePlanGathering(World& world, const Gathering& gathering) {
  if (mpi::createsPlan(mpi::planStepOf(gathering.call(0).routine))) createPlans(world, gathering);
}

void performPlanCall(World& world, const Call& call) {
  const PlanStep step = mpi::planStepOf(call.routine);
  if (!call.routine.isCollective) return forgetResults(world, call);
  if (step == PlanStep::Free && planValueOf(world, call).is(0)) return world.traffic().judge(call.site);
  Handle* plan = planOf(world, call);
  if (!plan && !mpi::createsPlan(step)) noteUnknownPlan(world, call);
  if (step == PlanStep::End && plan && world.canJudge(call)) world.traffic().judge(call.site);
  if (step == PlanStep::End) return end(world, call, plan);
  if (mpi::movesValues(step)) touchSharedEntries(world, call, plan);
  if (step == PlanStep::Begin) return begin(world, call, plan);

  const bool hasMet = world.await(call, {&join(world, call, call.comm)});
  if (mpi::movesValues(step)) forgetValues(world, call);
  if (mpi::createsPlan(step) && !hasMet) forgetResults(world, call);
  if (step != PlanStep::Free) return;
  if (plan) plan->freer = &call;
  setResult(world, call, "plan", Value::integer(0));
}

}  // namespace mpils::ranks
