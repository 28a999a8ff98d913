// How the members of a communicator meet in a collective call.
#include "analysis/ir/walk.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/plans.h"

namespace mpils::ranks {
namespace {

using mpi::Category;

void giveUp(World& world, const Call& call) {
  const Value unknown = unknownResult(world, call);
  if (call.receives.empty() && (!call.comm || call.routine.category != Category::Collective)) {
    if (call.operation() != mpi::Operation::WinFree) forgetResults(world, call);
  }
  for (const Buffer& buffer : call.receives) forget(world.memory(call.rank), buffer, unknown);
}

void synchroniseClocks(World& world, const Gathering& gathering) {
  for (const Operation* arrival : gathering.arrivals) {
    for (const Operation* other : gathering.arrivals) merge(world.rank(arrival->rank()).clock, other->clock);
  }
}

/// False while it still waits for ranks outside.
bool conclude(World& world, Gathering& gathering) {
  const Call& first = gathering.call(0);
  const bool setsUpPersistent = first.routine.form == mpi::Form::Persistent && gathering.channel == first.comm;
  if (gathering.isBroken) {
    for (const Operation* arrival : gathering.arrivals) giveUp(world, *arrival->call);
  } else if (setsUpPersistent) {
    world.rendezvous[identityOfNode(&gathering)] = &world.newCommunicator(gathering.channel->members);
  } else if (mpi::planStepOf(first.routine) != mpi::PlanStep::None) {
    concludePlanGathering(world, gathering);
  } else if (first.routine.category == Category::Collective) {
    moveData(world, gathering);
  } else if (first.routine.category == Category::Communicator) {
    return createCommunicators(world, gathering);
  } else if (first.routine.category == Category::Topology) {
    createTopology(world, gathering);
  } else if (first.routine.category == Category::OneSided) {
    concludeWindowGathering(world, gathering);
  } else {
    for (const Operation* arrival : gathering.arrivals) forgetResults(world, *arrival->call);
  }
  return true;
}

}  // namespace

void finishGathering(World& world, Gathering& gathering) {
  for (Operation* arrival : gathering.arrivals) arrival->isDone = true;
  --world.openGatherings;
  world.noteProgress();
  synchroniseClocks(world, gathering);
  if (!gathering.isBroken) world.traffic().add(gathering);
  const auto isSure = [&](const Operation* arrival) { return world.canJudge(*arrival->call); };
  const mpi::Constant* written = ir::constantOf(*gathering.call(0).siteOf(mpi::Role::Comm).expr);
  const bool hasCounterparts = gathering.arrivals.size() > 1 || (written && written->meaning == mpi::Meaning::CommSelf);
  if (!gathering.isBroken && hasCounterparts && std::ranges::all_of(gathering.arrivals, isSure))
    world.traffic().judge(gathering);
  const bool isBlocking = gathering.call(0).routine.form == mpi::Form::Blocking;
  if (isBlocking && !gathering.isBroken && std::ssize(gathering.arrivals) == world.size()) world.everyoneMet();
}

Operation& join(World& world, const Call& call, Communicator* channel) {
  Operation& operation = world.newOperation(Operation::Kind::Collective, call);
  world.outcome().hasCommunicated = true;
  if (!channel) {
    world.doubt(call.siteOf(mpi::Role::Comm), "the communicator {} is not known", false);
    giveUp(world, call);
    operation.isDone = operation.isUnknown = true;
    return operation;
  }
  for (const int other : channel->members) world.noteContact(call.rank, other);
  const int member = channel->memberOf(call.rank);
  const size_t index = channel->nextGathering[member]++;
  if (index == channel->gatherings.size()) {
    channel->gatherings.push_back({channel, std::vector<Operation*>(channel->members.size())});
    ++world.openGatherings;
  }
  Gathering& gathering = channel->gatherings[index];
  const auto earlier = std::ranges::find_if(gathering.arrivals, [](const Operation* arrival) { return arrival; });
  if (earlier != gathering.arrivals.end()) {
    const Call& other = *(*earlier)->call;
    gathering.isBroken |= !mpi::makeOneCollective(other.routine, call.routine);
    world.tell(&Monitor::onJoin, other, call);
  }
  operation.gathering = &gathering;
  gathering.arrivals[member] = &operation;
  if (++gathering.arrived == gathering.arrivals.size() && conclude(world, gathering)) finishGathering(world, gathering);
  return operation;
}

void performCollective(World& world, const Call& call, Communicator* channel) {
  if (call.routine.form != mpi::Form::Persistent) accessBuffers(world, call);
  Operation& operation = join(world, call, channel);
  if (call.routine.form == mpi::Form::Nonblocking) {
    issueRequest(world, call, {&operation});
    return;
  }
  if (!world.await(call, {&operation})) giveUp(world, call);
  if (call.routine.form == mpi::Form::Persistent) {
    issueRequest(world, call, {}).channel = world.rendezvous[identityOfNode(operation.gathering)];
  }
}

}  // namespace mpils::ranks
