#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/reasons.h"

namespace mpils::ranks {
namespace {

using mpi::HandleKind;
using mpi::Meaning;
using mpi::Role;
using Op = mpi::Operation;

void activate(World& world, Request& request, const Call& starter, std::vector<Operation*> parts) {
  request.parts = std::move(parts);
  request.starter = &starter;
  request.isActive = true;
  request.isUntracked = false;
  world.rank(starter.rank).activeRequests.push_back(&request);
  // The program may fill the partitions of a started request until it declares them ready.
  const Call& creator = *request.creator;
  if (!creator.routine.has(Role::Partitions) || creator.sends.empty()) holdBuffers(world, creator, &request);
}

void deactivate(World& world, int rank, Request& request) {
  request.isActive = false;
  std::erase(world.rank(rank).activeRequests, &request);
  releaseHolds(world, rank, [&](const Hold& hold) { return hold.request == &request; });
}

void complete(World& world, const Call& call, Request& request, int64_t slot, int64_t statusSlot) {
  deactivate(world, call.rank, request);
  world.noteProgress();
  for (Operation* part : request.parts) {
    if (part->isDone) continue;
    abandon(world, *part);
    part->isDone = false;
  }
  writeStatus(world, call, request.parts.empty() ? nullptr : request.parts.back(), statusSlot);
  if (Window* window = request.creator->window) {
    for (Window::Member& target : window->members) {
      completeAccesses(
          world, target, call.rank,
          [&](const WindowAccess& access) {  // An operation that has fetched its result has happened at the target.
            return access.request == &request && !request.creator->receives.empty();
          });
    }
  }
  if (request.isPersistent()) return;
  world.find(call.rank, Value::integer(request.handle), HandleKind::Request)->freer = &call;
  setResult(world, call, call.routine.has(Role::Requests) ? Role::Requests : Role::Request,
            specialValue(Meaning::NullHandle, HandleKind::Request), slot);
}

/// A call on requests that aren't known may have completed any of those that can't be followed.
void loseRequests(World& world, const Call& call) {
  Rank& rank = world.rank(call.rank);
  const auto hasEscaped = [&](const Request* request) { return rank.process.memory().hasEscaped(request->handle); };
  const bool hasAnyEscaped = std::ranges::any_of(rank.activeRequests, hasEscaped);
  for (Request* request : std::vector(rank.activeRequests)) {
    if (hasAnyEscaped && !hasEscaped(request)) continue;
    deactivate(world, call.rank, *request);
    request->isUntracked = true;
    rank.process.memory().escapeHandle(Value::integer(request->handle));
  }
}

void completeSome(World& world, const Call& call, const std::vector<Request*>& requests, bool isAnyActive) {
  const bool takesOne = call.routine.has(Role::Index);
  const int64_t origin = isFortran(call.site.function->language) ? 1 : 0;
  int64_t completed = 0;
  for (int64_t slot = 0; slot < std::ssize(requests) && !(takesOne && completed > 0); ++slot) {
    if (!requests[slot] || !requests[slot]->isActive || !requests[slot]->isDone()) continue;
    complete(world, call, *requests[slot], slot, completed);
    setResult(world, call, takesOne ? "index" : "array_of_indices",
              Value::integer(slot + origin, taint::ranked | taint::computed), completed);
    ++completed;
  }
  if (!takesOne)
    setResult(world, call, "outcount",
              isAnyActive ? Value::integer(completed, taint::ranked) : specialValue(Meaning::Undefined));
  if (takesOne && completed == 0) setResult(world, call, Role::Index, specialValue(Meaning::Undefined));
}

/// A wait or a start is judged once it has had a request that is known.
void judge(World& world, const Call& call, const NamedRequests& named) {
  if (!world.canJudge(call)) return;
  if (!named.isComplete) {
    const bool lacksCount = call.routine.has(Role::RequestCount) && !call.integer(Role::RequestCount);
    const Role role = lacksCount                         ? Role::RequestCount
                      : call.routine.has(Role::Requests) ? Role::Requests
                                                         : Role::Request;
    return world.traffic().leaveOpen(call.site, [&] {
      return reasonAt(world.program(), call.siteOf(role), "it is not known which requests {} stands for") +
             remedyFor(world.program(), Lack::Value);
    });
  }
  if (std::ranges::any_of(named.requests, std::identity())) world.traffic().judge(call.site);
}

void waitOrTest(World& world, const Call& call) {
  const Op operation = call.operation();
  const bool needsAll =
      operation == Op::Wait || operation == Op::WaitAll || operation == Op::Test || operation == Op::TestAll;
  const NamedRequests named = requestsOf(world, call);
  if (!named.isComplete && !needsAll) {
    judge(world, call, named);
    for (const Value& handle : named.handles) world.memory(call.rank).escapeHandle(handle);
    loseRequests(world, call);
    forgetResults(world, call);
    return;
  }
  std::vector<Request*> active;
  std::vector<Operation*> parts;
  for (Request* request : named.requests) {
    if (!request || !request->isActive) continue;
    active.push_back(request);
    parts.insert(parts.end(), request->parts.begin(), request->parts.end());
  }
  const auto isReady = [&] {
    return needsAll ? std::ranges::all_of(active, &Request::isDone)
                    : active.empty() || std::ranges::any_of(active, &Request::isDone);
  };
  const bool isTest = operation >= Op::Test;
  const bool hasSucceeded = isTest ? world.poll(call, parts, isReady) : world.await(call, parts, isReady);
  judge(world, call, named);
  setResult(world, call, Role::Flag,
            named.isComplete ? Value::integer(hasSucceeded, taint::ranked) : unknownResult(world, call));
  if (!needsAll) {
    completeSome(world, call, named.requests, !active.empty());
    return;
  }
  for (int64_t slot = 0; slot < std::ssize(named.requests) && (hasSucceeded || !isTest); ++slot) {
    if (named.requests[slot] && named.requests[slot]->isActive) {
      complete(world, call, *named.requests[slot], slot, slot);
    } else {
      writeStatus(world, call, nullptr, slot);
    }
  }
  if (named.isComplete) return;
  loseRequests(world, call);
  if (named.handles.empty()) forgetResults(world, call);
}

void start(World& world, const Call& call) {
  const NamedRequests named = requestsOf(world, call);
  if (!named.isComplete) {
    world.doubt(call.site, "it is not known which requests {} starts", true);
    world.loseMessages();
  }
  judge(world, call, named);
  for (Request* request : named.requests) {
    if (!request || request->isActive || !request->isPersistent()) continue;
    const Call& creator = *request->creator;
    request->readyPartitions.clear();
    if (creator.routine.isCollective) accessBuffers(world, creator);
    activate(world, *request, call,
             creator.routine.isCollective ? std::vector{&join(world, creator, request->channel)}
                                          : startMessages(world, creator));
    if (!creator.routine.has(Role::Partitions)) continue;
    // Its data is written only after the start.
    for (Operation* part : request->parts) {
      part->payload = {{0, endless, 1, unknownResult(world, call)}};
      if (part->partner && part->kind == Operation::Kind::Send)
        forget(world.memory(part->peer), *part->partner->buffer, unknownResult(world, call));
    }
  }
}

void holdPartition(World& world, const Request& request, int64_t partition, int64_t partitions) {
  const Call& creator = *request.creator;
  const Buffer* buffer = creator.sends.empty() ? nullptr : creator.sends.data();
  const auto whole = buffer && buffer->type->predefined && isLive(buffer->address) ? buffer->hull() : std::nullopt;
  if (!whole) return;
  const int64_t length = (whole->end - whole->begin) / partitions;
  const ByteRange range{whole->begin + partition * length, whole->begin + (partition + 1) * length};
  ++buffer->address.object->watchers;
  world.rank(creator.rank).holds.push_back({&creator, buffer, {range}, &request});
}

void markReady(World& world, const Call& call, Request& request) {
  const auto count = request.creator->integer(Role::Partitions);
  constexpr int64_t mostPartitions = 4096;
  if (!count || *count < 0 || *count > mostPartitions) return;
  request.readyPartitions.resize(*count);
  const auto partition = call.integer(Role::Partition);
  if (!partition) {
    request.isUntracked = true;
  } else if (*partition >= 0 && *partition < *count) {
    request.readyPartitions[*partition] = true;
    if (request.isActive) holdPartition(world, request, *partition, *count);
  }
  world.noteProgress();
}

}  // namespace

void accessBuffers(World& world, const Call& call) {
  call.forEachBuffer([&](const Buffer& buffer) {
    if (!isLive(buffer.address) || buffer.address.object->watchers == 0) return;
    for (const ByteRange& range : buffer.ranges().value_or(std::vector<ByteRange>())) {
      const Access access{call.site, buffer.address.plus(range.begin - buffer.address.bits), range.end - range.begin,
                          buffer.isWritten};
      if (access.bytes == 0) continue;
      world.tell(&Monitor::onAccess, call.rank, access, &call);
      accessOwnWindows(world, call.rank, access);
    }
  });
}

void holdBuffers(World& world, const Call& call, const Request* request) {
  constexpr size_t mostHolds = 256;
  auto& holds = world.rank(call.rank).holds;
  call.forEachBuffer([&](const Buffer& buffer) {
    if (!isLive(buffer.address) || buffer.bytes() == 0 || holds.size() >= mostHolds) return;
    ++buffer.address.object->watchers;
    holds.push_back({&call, &buffer, buffer.ranges().value_or(std::vector<ByteRange>()), request});
  });
}

void releaseHolds(World& world, int rank, const std::function<bool(const Hold&)>& isReleased) {
  std::erase_if(world.rank(rank).holds, [&](const Hold& hold) {
    if (!isReleased(hold)) return false;
    --hold.buffer->address.object->watchers;
    return true;
  });
}

Request& issueRequest(World& world, const Call& call, std::vector<Operation*> parts) {
  Request& request = world.newRequest();
  request.creator = &call;
  const Value handle = world.newHandle({.kind = HandleKind::Request, .creator = &call, .request = &request});
  request.handle = handle.bits;
  const Handle* earlier = world.find(call.rank, valueAt(world, call, Role::Request), HandleKind::Request);
  if (earlier && earlier->request->isActive) earlier->request->overwriter = &call;
  if (!request.isPersistent()) activate(world, request, call, std::move(parts));
  setResult(world, call, Role::Request, handle);
  return request;
}

void performRequestCall(World& world, const Call& call) {
  if (call.operation() <= Op::TestSome) {
    waitOrTest(world, call);
    return;
  }
  if (call.operation() == Op::Start) {
    start(world, call);
    return;
  }
  const NamedRequests named = requestsOf(world, call);
  Request* request = named.requests.size() == 1 ? named.requests[0] : nullptr;
  if (call.operation() == Op::Cancel && !named.isComplete) {
    world.doubt(call.siteOf(Role::Request), "it is not known which request {} is", true);
  } else if (call.operation() == Op::RequestFree) {
    if (request) deactivate(world, call.rank, *request);
    if (!named.isComplete) loseRequests(world, call);
    freeHandle(world, call, Role::Request);
  } else if (!request) {
    forgetResults(world, call);
  } else if (call.operation() == Op::Cancel) {
    for (Operation* part : request->parts) cancel(world, *part);
  } else if (call.operation() == Op::Pready) {
    markReady(world, call, *request);
  } else {
    const bool isDone = world.poll(call, request->parts, [&] { return request->isDone(); });
    forgetResults(world, call);
    setResult(world, call, Role::Flag, Value::integer(isDone, taint::ranked));
    if (isDone) releaseHolds(world, call.rank, [&](const Hold& hold) { return hold.request == request; });
  }
}

}  // namespace mpils::ranks
