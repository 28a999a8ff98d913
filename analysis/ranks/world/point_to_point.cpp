#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/reasons.h"

namespace mpils::ranks {
namespace {

using mpi::Meaning;
using mpi::Role;
using Kind = Operation::Kind;
using Op = mpi::Operation;

/// A status keeps the message's length in bytes in its first private integer.
constexpr int64_t statusLengthIndex = 3;

/// Two ends that have matched are judged if their sizes and types could be compared as well.
void judge(World& world, const Operation& send, const Operation& receive) {
  if (!world.canJudge(*send.call) || !world.canJudge(*receive.call)) return;
  for (const Operation* end : {&send, &receive}) {
    const Buffer* buffer = end->buffer;
    if (!buffer || buffer->bytes()) continue;
    const bool isSend = end == &send;
    const Role own =
        buffer->type->size ? (isSend ? Role::SendCount : Role::RecvCount) : (isSend ? Role::SendType : Role::RecvType);
    const Role role = end->call->routine.has(own) ? own : buffer->type->size ? Role::Count : Role::Datatype;
    const auto reason = [&] {
      return reasonAt(world.program(), end->call->siteOf(role),
                      "the message's size depends on {}, which is not known") +
             remedyFor(world.program(), Lack::Value);
    };
    world.traffic().leaveOpen(send.call->site, reason);
    return world.traffic().leaveOpen(receive.call->site, reason);
  }
  // An empty message has no types to compare, which matters unless it is always empty.
  if (send.buffer->count.is(0) && send.call->siteOf(Role::SendCount).expr->kind != ir::ExprKind::Integer) {
    const auto reason = [&] {
      return reasonAt(world.program(), send.call->siteOf(Role::SendCount), "{} is 0 in every run") +
             "; give the inputs defaults for which there is something to send";
    };
    world.traffic().leaveOpen(send.call->site, reason);
    return world.traffic().leaveOpen(receive.call->site, reason);
  }
  world.traffic().judge(send);
  world.traffic().judge(receive);
}

void deliver(World& world, Operation& send, Operation& receive) {
  world.traffic().add(send, receive);
  world.noteContact(send.rank(), receive.rank());
  world.noteContact(receive.rank(), send.rank());
  send.partner = &receive;
  receive.partner = &send;
  world.tell(&Monitor::onMatch, send, receive);
  judge(world, send, receive);
  // A receive that was forced on has handed its buffer back long ago.
  if (!receive.isUnknown)
    unpack(world.memory(receive.rank()), *receive.buffer, send.payload, send.buffer->bytes(), taint::ranked);
  send.payload = {};
  send.isDone = receive.isDone = true;
}

void match(World& world, Operation& send, Operation& receive) {
  Rank& receiver = world.rank(receive.rank());
  world.noteProgress();
  std::erase(receiver.unmatchedReceives, &receive);
  if (receive.call->operation() != Op::Probe) std::erase(receiver.unmatchedSends, &send);
  if (receive.kind == Kind::Receive) {
    deliver(world, send, receive);
  } else {
    receive.partner = &send;
    receive.isDone = true;
    if (world.canJudge(*send.call) && world.canJudge(*receive.call)) world.traffic().judge(receive);
  }
}

/// The messages that `receive` could take now: the oldest from each sender, unless an earlier receive has a claim on
/// it.
std::vector<Operation*> candidatesFor(Rank& receiver, const Operation& receive) {
  std::vector<Operation*> candidates;
  std::vector<int> senders;
  for (Operation* send : receiver.unmatchedSends) {
    if (!canMatch(*send, receive) || std::ranges::find(senders, send->rank()) != senders.end()) continue;
    senders.push_back(send->rank());
    const auto first = std::ranges::find_if(receiver.unmatchedReceives,
                                            [&](const Operation* other) { return canMatch(*send, *other); });
    if (*first == &receive) candidates.push_back(send);
    if (receive.peer != anyRank) break;
  }
  return candidates;
}

/// Wildcards wait until no rank can move, when all the messages that they could take are there.
void matchNamedSources(World& world, Rank& receiver) {
  for (size_t index = 0; index < receiver.unmatchedReceives.size() && !receiver.unmatchedSends.empty();) {
    Operation& receive = *receiver.unmatchedReceives[index];
    const auto candidates = receive.peer == anyRank ? std::vector<Operation*>() : candidatesFor(receiver, receive);
    if (candidates.empty()) {
      ++index;
    } else {
      match(world, *candidates.front(), receive);
    }
  }
}

/// Leaves the operation done if it has no peer or can't be followed.
Operation& address(World& world, const Call& call, Kind kind) {
  const bool isSend = kind == Kind::Send;
  const Role peerRole = isSend ? Role::Destination : Role::Source;
  Operation& operation = world.newOperation(kind, call);
  const auto& buffers = isSend ? call.sends : call.receives;
  operation.buffer = buffers.empty() ? nullptr : buffers.data();
  operation.tag = call.argument(isSend ? Role::SendTag : Role::RecvTag);
  const auto peer = peerOf(call, peerRole);
  operation.peer = peer.value_or(noRank);
  world.outcome().hasCommunicated = true;
  world.outcome().hasComputedPeers |= (call.argument(peerRole).taints & taint::computed) != 0;
  if (operation.peer >= 0) world.noteContact(call.rank, operation.peer);
  if (!peer || (!operation.tag.isInteger() && !world.madeUp()) ||
      ((call.argument(peerRole).taints | operation.tag.taints) & taint::guessed)) {
    if (!call.comm) {
      world.doubt(call.siteOf(Role::Comm), "the communicator {} is not known", false);
    } else if (!peer || (call.argument(peerRole).taints & taint::guessed)) {
      world.doubt(call.siteOf(peerRole), "the peer {} is not known", false);
    } else {
      world.doubt(call.siteOf(isSend ? Role::SendTag : Role::RecvTag), "the tag {} is not known", false);
    }
  }
  if (!peer && !world.areMessagesLost()) world.loseMessages();
  if (peer == noRank) {
    operation.isDone = true;
  } else if (world.areMessagesLost() || !peer) {
    abandon(world, operation);
  }
  return operation;
}

Operation& startSend(World& world, const Call& call) {
  Operation& send = address(world, call, Kind::Send);
  if (send.isDone) return send;
  world.tell(&Monitor::onSend, send);
  world.noteProgress();
  send.payload = pack(world.memory(call.rank), *send.buffer);
  const mpi::SendMode mode = call.routine.sendMode;
  send.isDone =
      mode == mpi::SendMode::Buffered || (world.scenario().buffersSends && mode != mpi::SendMode::Synchronous);
  world.rank(send.peer).unmatchedSends.push_back(&send);
  matchNamedSources(world, world.rank(send.peer));
  return send;
}

Operation& startReceive(World& world, const Call& call, Kind kind) {
  Operation& receive = address(world, call, kind);
  if (receive.isDone) return receive;
  // If its wait can't be followed, the program may read the buffer before the message is there.
  if (receive.buffer && call.routine.form != mpi::Form::Blocking)
    forget(world.memory(call.rank), *receive.buffer, unknownResult(world, call));
  world.outcome().hasWildcards |= receive.peer == anyRank;
  world.rank(call.rank).unmatchedReceives.push_back(&receive);
  matchNamedSources(world, world.rank(call.rank));
  return receive;
}

void probe(World& world, const Call& call) {
  Operation& operation = startReceive(world, call, Kind::Probe);
  if (call.routine.form == mpi::Form::Blocking) {
    world.await(call, {&operation});
  } else {
    const bool isFound = world.poll(call, {&operation}, [&] { return operation.isDone; });
    std::erase(world.rank(call.rank).unmatchedReceives, &operation);
    setResult(world, call, Role::Flag,
              operation.isUnknown ? unknownResult(world, call) : Value::integer(isFound, taint::ranked));
    if (!isFound) return;
  }
  writeStatus(world, call, &operation, 0);
  if (call.routine.has(Role::Message)) {
    setResult(world, call, Role::Message,
              world.newHandle({.kind = mpi::HandleKind::Message, .creator = &call, .message = operation.partner}));
  }
}

Operation& receiveProbed(World& world, const Call& call) {
  Operation& receive = world.newOperation(Kind::Receive, call);
  receive.buffer = call.receives.data();
  const Handle* handle = world.find(call.rank, valueAt(world, call, Role::Message), mpi::HandleKind::Message);
  if (handle && handle->message && !handle->freer) {
    deliver(world, *handle->message, receive);
  } else {
    abandon(world, receive);
  }
  freeHandle(world, call, Role::Message);
  return receive;
}

void countReceived(World& world, const Call& call) {
  const Value length = world.memory(call.rank).load(call.argument(Role::Status).plus(4 * statusLengthIndex), 4);
  const auto size = datatypeOf(world, call.rank, call.argument(Role::Datatype)).size;
  const bool divides = length.isInteger() && size > 0 && length.bits % *size == 0;
  setResult(world, call, Role::Count,
            divides ? Value::integer(length.bits / *size, length.taints) : unknownResult(world, call));
}

}  // namespace

bool tagsAgree(const Value& left, const Value& right) {
  return !left.isInteger() || !right.isInteger() || left.bits == right.bits || means(left, Meaning::AnyTag) ||
         means(right, Meaning::AnyTag);
}

bool canMatch(const Operation& send, const Operation& receive) {
  return send.call->comm == receive.call->comm && (receive.peer == anyRank || receive.peer == send.rank()) &&
         tagsAgree(send.tag, receive.tag) &&
         send.call->routine.has(Role::Partitions) == receive.call->routine.has(Role::Partitions);
}

bool matchWildcard(World& world) {
  for (int number = 0; number < world.size(); ++number) {
    Rank& receiver = world.rank(number);
    for (Operation* receive : receiver.unmatchedReceives) {
      const auto candidates = candidatesFor(receiver, *receive);
      if (candidates.empty()) continue;
      size_t choice = 0;
      if (candidates.size() > 1) {
        const Scenario& scenario = world.scenario();
        auto& choicePoints = world.outcome().choicePoints;
        const size_t otherwise = scenario.prefersLatestSender ? candidates.size() - 1 : 0;
        choice = choicePoints.size() < scenario.wildcardChoices.size()
                     ? scenario.wildcardChoices[choicePoints.size()] % candidates.size()
                     : otherwise;
        choicePoints.push_back({receive->party(), candidates.size(), choice});
        choicePoints.back().receive.peer = candidates[choice]->rank();
      }
      match(world, *candidates[choice], *receive);
      matchNamedSources(world, receiver);
      return true;
    }
  }
  return false;
}

void abandon(World& world, Operation& operation) {
  operation.isDone = operation.isUnknown = true;
  if (operation.kind == Kind::Receive && operation.buffer) {
    forget(world.memory(operation.rank()), *operation.buffer, unknownResult(world, *operation.call));
  }
}

void cancel(World& world, Operation& operation) {
  if (operation.kind > Kind::Receive || operation.partner || operation.peer == noRank) return;
  Rank& receiver = world.rank(operation.receiver());
  std::erase(operation.kind == Kind::Send ? receiver.unmatchedSends : receiver.unmatchedReceives, &operation);
  operation.isDone = operation.isCancelled = true;
}

void writeStatus(World& world, const Call& call, const Operation* operation, int64_t element) {
  if (operation && operation->partner)
    merge(world.rank(call.rank).clock,
          operation->kind == Kind::Send && operation->call->routine.sendMode != mpi::SendMode::Synchronous
              ? Clock()
              : operation->partner->clock);
  const Value statuses = call.argument(call.routine.has(Role::Status) ? Role::Status : Role::Statuses);
  if (!statuses.isAddress()) return;
  Memory& memory = world.memory(call.rank);
  const Value status = statuses.plus(element * 4 * mpi::statusIntegers);
  memory.fill(status, int64_t{4} * mpi::statusIntegers, 4, unknownResult(world, call));
  memory.store(status.plus(int64_t{4} * mpi::statusErrorIndex), 4, Value::integer(0));
  if (!operation || operation->kind == Kind::Send || operation->isUnknown) return;
  const auto set = [&](int64_t index, const Value& value) {
    memory.store(status.plus(4 * index), 4, value.with(taint::ranked | taint::computed));
  };
  if (const Operation* send = operation->partner) {
    set(mpi::statusSourceIndex, Value::integer(send->call->comm->rankOf(send->rank())));
    set(mpi::statusTagIndex, send->tag);
    if (const auto bytes = send->buffer->bytes())
      set(statusLengthIndex, Value::integer(*bytes, send->buffer->count.taints));
  } else if (operation->isDone && operation->kind <= Kind::Probe && operation->peer == noRank) {
    set(mpi::statusSourceIndex, specialValue(Meaning::ProcNull));
    set(statusLengthIndex, Value::integer(0));
  }
}

std::vector<Operation*> startMessages(World& world, const Call& call) {
  accessBuffers(world, call);
  if (call.operation() == Op::MatchedRecv) return {&receiveProbed(world, call)};
  std::vector<Operation*> parts;
  if (call.routine.has(Role::Destination)) parts.push_back(&startSend(world, call));
  if (call.routine.has(Role::Source)) parts.push_back(&startReceive(world, call, Kind::Receive));
  return parts;
}

void performPointToPoint(World& world, const Call& call) {
  if (call.operation() == Op::Probe || call.operation() == Op::MatchedProbe) {
    probe(world, call);
  } else if (call.operation() == Op::GetCount) {
    countReceived(world, call);
  } else if (call.operation() == Op::PackSize) {
    const auto bytes =
        product(call.integer(Role::SendCount), datatypeOf(world, call.rank, call.argument(Role::SendType)).size);
    const Value& count = call.argument(Role::SendCount);
    setResult(world, call, "size", bytes ? Value::integer(*bytes, count.taints) : derive(count, 0));
  } else if (call.routine.form == mpi::Form::Persistent) {
    issueRequest(world, call, {});
  } else if (auto parts = startMessages(world, call); call.routine.form == mpi::Form::Nonblocking) {
    issueRequest(world, call, std::move(parts));
  } else {
    if (!world.await(call, parts) && !parts.back()->isDone) {
      abandon(world, *parts.back());
      parts.back()->isDone = false;
    }
    writeStatus(world, call, parts.back(), 0);
  }
}

}  // namespace mpils::ranks
