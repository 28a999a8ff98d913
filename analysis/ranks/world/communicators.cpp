#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"

namespace mpils::ranks {
namespace {

using mpi::HandleKind;
using mpi::Meaning;
using mpi::Role;
using Op = mpi::Operation;

void giveNull(World& world, const Call& call) {
  setResult(world, call, Role::NewComm, specialValue(Meaning::NullHandle, HandleKind::Comm).with(taint::ranked));
}

void giveAll(World& world, const Gathering& gathering, Communicator* comm) {
  for (const Operation* arrival : gathering.arrivals) giveCommunicator(world, *arrival->call, comm);
}

void forgetAll(World& world, const Gathering& gathering) {
  for (const Operation* arrival : gathering.arrivals)
    setResult(world, *arrival->call, Role::NewComm, unknownResult(world, *arrival->call));
}

void split(World& world, const Gathering& gathering) {
  std::map<int64_t, std::vector<const Call*>> teams;
  for (const Operation* arrival : gathering.arrivals) {
    const Call& call = *arrival->call;
    // All ranks are taken to share one node.
    const Value colour = call.routine.has(Role::Color) ? call.argument(Role::Color) : call.argument("split_type");
    if (!colour.isInteger() || !call.integer(Role::Key)) {
      forgetAll(world, gathering);
      return;
    }
    teams[colour.bits].push_back(&call);
  }
  for (auto& [colour, calls] : teams) {
    std::ranges::stable_sort(calls, {}, [](const Call* call) { return *call->integer(Role::Key); });
    std::vector<int> members;
    for (const Call* call : calls) members.push_back(call->rank);
    Communicator& comm = world.newCommunicator(members);
    for (const Call* call : calls) {
      if (means(Value::integer(colour), Meaning::Undefined)) {
        giveNull(world, *call);
      } else {
        giveCommunicator(world, *call, &comm);
      }
    }
  }
}

void createFromGroups(World& world, const Gathering& gathering) {
  std::map<std::vector<int>, Communicator*> created;
  for (const Operation* arrival : gathering.arrivals) {
    const Call& call = *arrival->call;
    const auto group = groupOf(world, call.rank, call.argument(Role::Group));
    if (!group) {
      setResult(world, call, Role::NewComm, unknownResult(world, call));
    } else if (std::ranges::find(*group, call.rank) == group->end()) {
      giveNull(world, call);
    } else {
      Communicator*& comm = created[*group];
      if (!comm) comm = &world.newCommunicator(*group);
      giveCommunicator(world, call, comm);
    }
  }
}

bool connectGroups(World& world, Gathering& gathering) {
  const auto leader = gathering.call(0).integer("local_leader");
  const Call* call =
      leader && *leader >= 0 && *leader < std::ssize(gathering.arrivals) ? &gathering.call(*leader) : nullptr;
  const Communicator* bridge = call ? communicatorOf(world, call->rank, call->argument("peer_comm")) : nullptr;
  const auto remote = bridge ? call->integer("remote_leader") : std::nullopt;
  if (!remote || *remote < 0 || *remote >= std::ssize(bridge->peerGroup(call->rank))) {
    world.doubt(gathering.call(0).site, "the leaders in {} are not known", true);
    forgetAll(world, gathering);
    return true;
  }
  const int remoteLeader = bridge->peerGroup(call->rank)[*remote];
  const auto waiting = world.intercommHalves.extract(mix(mix(1, remoteLeader), call->rank));
  if (!waiting) {
    world.intercommHalves[mix(mix(1, call->rank), remoteLeader)] = &gathering;
    return false;
  }
  Gathering& other = *waiting.mapped();
  std::vector<int> members = other.channel->members;
  members.insert(members.end(), gathering.channel->members.begin(), gathering.channel->members.end());
  Communicator& comm = world.newCommunicator(members);
  comm.firstGroupSize = other.arrivals.size();
  giveAll(world, other, &comm);
  giveAll(world, gathering, &comm);
  finishGathering(world, other);
  return true;
}

void mergeGroups(World& world, const Gathering& gathering) {
  std::vector<int> members = gathering.channel->members;
  const auto isFirstHigh = gathering.call(0).argument("high").truth();
  const auto isSecondHigh = gathering.call(members.size() - 1).argument("high").truth();
  if (!isFirstHigh || !isSecondHigh) {
    forgetAll(world, gathering);
    return;
  }
  const bool swaps =
      *isFirstHigh != *isSecondHigh ? *isFirstHigh : members.front() > members[gathering.channel->firstGroupSize];
  if (swaps) std::ranges::rotate(members, members.begin() + static_cast<ptrdiff_t>(gathering.channel->firstGroupSize));
  giveAll(world, gathering, &world.newCommunicator(members));
}

void createAmongGroup(World& world, const Call& call) {
  const auto group = groupOf(world, call.rank, call.argument(Role::Group));
  if (group && std::ranges::find(*group, call.rank) == group->end()) {
    giveNull(world, call);
    return;
  }
  uint64_t key = identityOfNode(call.comm);
  for (const int member : group.value_or(std::vector<int>())) key = mix(key, member);
  Communicator*& channel = world.rendezvous[key];
  if (!channel && group && call.comm) channel = &world.newCommunicator(*group);
  performCollective(world, call, group ? channel : nullptr);
}

void answerQuery(World& world, const Call& call) {
  const Communicator& comm = *call.comm;
  const bool isEveryone = std::ssize(comm.members) == world.size() && !comm.isInter();
  const auto local = comm.localGroup(call.rank);
  const auto remote = comm.peerGroup(call.rank);
  const Taints sizeTaints = taint::computed | (isEveryone ? 0 : taint::ranked);
  switch (call.operation()) {
    case Op::CommRank: {
      Value rank = Value::integer(comm.rankOf(call.rank), taint::computed | taint::ranked);
      rank.isOwnRank = isEveryone;
      setResult(world, call, Role::Rank, rank);
      break;
    }
    case Op::CommSize: setResult(world, call, Role::Size, Value::integer(std::ssize(local), sizeTaints)); break;
    case Op::CommRemoteSize: setResult(world, call, Role::Size, Value::integer(std::ssize(remote), sizeTaints)); break;
    case Op::CommTestInter: setResult(world, call, Role::Flag, Value::integer(comm.isInter())); break;
    case Op::CommGroup: giveGroup(world, call, std::vector(local.begin(), local.end())); break;
    case Op::CommRemoteGroup: giveGroup(world, call, std::vector(remote.begin(), remote.end())); break;
    default: forgetResults(world, call); break;
  }
}

}  // namespace

void giveCommunicator(World& world, const Call& call, Communicator* comm) {
  if (!comm) {
    giveNull(world, call);
    return;
  }
  setResult(world, call, Role::NewComm, world.newHandle({.kind = HandleKind::Comm, .creator = &call, .comm = comm}));
}

bool createCommunicators(World& world, Gathering& gathering) {
  const Op operation = gathering.call(0).operation();
  const Communicator& parent = *gathering.channel;
  if (operation == Op::IntercommCreate) return connectGroups(world, gathering);
  if (operation == Op::CommDup || operation == Op::CommCreateGroup) {
    Communicator& twin = world.newCommunicator(parent.members);
    twin.firstGroupSize = parent.firstGroupSize;
    twin.topology = parent.topology;
    giveAll(world, gathering, &twin);
  } else if (operation == Op::IntercommMerge) {
    mergeGroups(world, gathering);
  } else if (parent.isInter()) {
    forgetAll(world, gathering);
  } else if (operation == Op::CommCreate) {
    createFromGroups(world, gathering);
  } else {
    split(world, gathering);
  }
  return true;
}

void performCommunicatorCall(World& world, const Call& call) {
  if (call.operation() == Op::CommFree) {
    freeHandle(world, call, Role::Comm);
  } else if (call.operation() == Op::CommCreateGroup) {
    createAmongGroup(world, call);
  } else if (call.operation() == Op::Spawn) {
    world.doubt(call.site, "processes outside the world are not followed", true, Lack::Model);
    forgetResults(world, call);
  } else if (call.routine.isCollective) {
    performCollective(world, call, call.comm);
  } else if (call.comm) {
    answerQuery(world, call);
  } else {
    forgetResults(world, call);
  }
}

}  // namespace mpils::ranks
