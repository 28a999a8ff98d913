// The data that collectives move and combine.
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"

namespace mpils::ranks {
namespace {

using mpi::Role;
using Op = mpi::Operation;

struct Flow {
  size_t from = 0;
  const Buffer* sent = nullptr;
  size_t to = 0;
  const Buffer* received = nullptr;
  Contents data;
};

ir::Op operatorOf(mpi::Reduction reduction) {
  using enum mpi::Reduction;
  switch (reduction) {
    case Max: return ir::Op::Max;
    case Min: return ir::Op::Min;
    case Sum: return ir::Op::Add;
    case Prod: return ir::Op::Multiply;
    case LogicalAnd: return ir::Op::And;
    case LogicalOr: return ir::Op::Or;
    case BitAnd: return ir::Op::BitAnd;
    case BitOr: return ir::Op::BitOr;
    case BitXor: return ir::Op::BitXor;
    default: return ir::Op::None;
  }
}

const Buffer* partFor(const std::vector<Buffer>& buffers, size_t peer) {
  if (buffers.size() == 1) return buffers.data();
  return peer < buffers.size() ? &buffers[peer] : nullptr;
}

void addNeighbourFlows(const Gathering& gathering, const Topology& topology, std::vector<Flow>& flows) {
  for (size_t to = 0; to < gathering.arrivals.size(); ++to) {
    const std::vector<int>& sources = topology.sources[to];
    for (size_t slot = 0; slot < sources.size(); ++slot) {
      if (sources[slot] == noRank) continue;
      const auto from = static_cast<size_t>(sources[slot]);
      // On a grid, what arrives from below was sent upwards. In a graph, repeated edges pair up in order.
      size_t sentSlot = slot ^ 1U;
      if (!topology.isCartesian) {
        auto earlier = std::count(sources.begin(), sources.begin() + static_cast<ptrdiff_t>(slot), sources[slot]);
        const auto& destinations = topology.destinations[from];
        sentSlot = std::ranges::find_if(destinations,
                                        [&](int each) { return each == static_cast<int>(to) && earlier-- == 0; }) -
                   destinations.begin();
      }
      flows.push_back(
          {from, partFor(gathering.call(from).sends, sentSlot), to, partFor(gathering.call(to).receives, slot)});
    }
  }
}

std::vector<Flow> flowsOf(const Gathering& gathering) {
  const Call& first = gathering.call(0);
  const Op operation = first.operation();
  std::vector<Flow> flows;
  if (operation >= Op::NeighborAllgather) addNeighbourFlows(gathering, *first.comm->topology, flows);
  for (size_t to = 0; to < gathering.arrivals.size() && operation < Op::NeighborAllgather; ++to) {
    const size_t end = operation == Op::Scan ? to + 1 : operation == Op::Exscan ? to : gathering.arrivals.size();
    for (size_t from = 0; from < end; ++from) {
      flows.push_back({from, partFor(gathering.call(from).sends, to), to, partFor(gathering.call(to).receives, from)});
    }
  }
  std::erase_if(flows, [](const Flow& flow) { return !flow.sent || !flow.received; });
  return flows;
}

bool canBeFollowed(const Gathering& gathering) {
  const Call& first = gathering.call(0);
  if (first.comm->isInter() || (first.operation() >= Op::NeighborAllgather && !first.comm->topology)) return false;
  return !first.routine.has(Role::Root) || std::ranges::all_of(gathering.arrivals, [&](const Operation* arrival) {
    return arrival->call->integer(Role::Root) && arrival->call->integer(Role::Root) == first.integer(Role::Root);
  });
}

/// Whether every rank of the world ends up with the same data.
bool isUniform(World& world, const Gathering& gathering) {
  const Op operation = gathering.call(0).operation();
  return std::ssize(gathering.arrivals) == world.size() && (operation == Op::Bcast || operation == Op::Allreduce ||
                                                            operation == Op::Allgather || operation == Op::Allgatherv);
}

}  // namespace

Contents reduce(const Contents& into, const Contents& from, const Buffer& buffer, const Value& op) {
  constexpr int64_t mostElements = 512;
  const mpi::Constant* constant = specialOf(op);
  const ir::Op operation = constant ? operatorOf(constant->reduction) : ir::Op::None;
  const mpi::Constant* element = buffer.type->soleElement();
  const int64_t bytes = buffer.bytes().value_or(endless);
  if (operation == ir::Op::None || !element || bytes > mostElements * element->bytes) {
    Value summary = Value::opaque(into.size(), 0);
    for (const Contents* side : {&into, &from}) {
      for (const Cell& cell : *side) summary = derive(summary, cell.value, 0);
    }
    return {{0, bytes, 1, summary}};
  }
  Memory scratch;
  const Value left = scratch.allocate(Storage::Heap, bytes);
  const Value right = scratch.allocate(Storage::Heap, bytes);
  scratch.write(left, bytes, into);
  scratch.write(right, bytes, from);
  const ir::TypeKind kind =
      element->elementClass == mpi::ElementClass::Real ? ir::TypeKind::Real : ir::TypeKind::Signed;
  Contents result;
  for (int64_t offset = 0; offset < bytes; offset += element->bytes) {
    const Value value = binaryOperation(operation, scratch.load(left.plus(offset), element->bytes, kind),
                                        scratch.load(right.plus(offset), element->bytes, kind));
    result.push_back({offset, offset + element->bytes, element->bytes, value});
  }
  return result;
}

void moveData(World& world, const Gathering& gathering) {
  const Call& first = gathering.call(0);
  const bool isSameEverywhere = isUniform(world, gathering);
  if (!canBeFollowed(gathering)) {
    const Value shared =
        Value::opaque(unknownResult(world, first).bits, isSameEverywhere && !first.comm->isInter() ? 0 : taint::ranked);
    for (const Operation* arrival : gathering.arrivals) {
      for (const Buffer& buffer : arrival->call->receives) forget(world.memory(arrival->rank()), buffer, shared);
      if (first.operation() >= Op::NeighborAllgather && !first.comm->topology) forgetResults(world, *arrival->call);
    }
    return;
  }
  std::vector<Flow> flows = flowsOf(gathering);
  for (Flow& flow : flows) {
    world.tell(&Monitor::onFlow, gathering.call(flow.from), *flow.sent, gathering.call(flow.to), *flow.received);
    flow.data = pack(world.memory(gathering.call(flow.from).rank), *flow.sent);
  }
  if (first.operation() == Op::Bcast && isSameEverywhere && !flows.empty()) {
    // The root's own copy is now known to be everyone's.
    flows.push_back({flows[0].from, flows[0].sent, flows[0].from, flows[0].sent, flows[0].data});
  }
  for (size_t index = 0; index < flows.size(); ++index) {
    Flow& flow = flows[index];
    if (first.routine.has(Role::Op) && index + 1 < flows.size() && flows[index + 1].to == flow.to) {
      flows[index + 1].data = reduce(flow.data, flows[index + 1].data, *flow.sent, first.argument(Role::Op));
      continue;
    }
    for (Cell& cell : flow.data) cell.value.taints &= isSameEverywhere ? ~(taint::control | taint::foreign) : ~0;
    for (Cell& cell : flow.data) cell.value.isOwnRank = false;
    unpack(world.memory(gathering.call(flow.to).rank), *flow.received, flow.data, flow.sent->bytes(),
           isSameEverywhere ? 0 : taint::ranked);
  }
}

}  // namespace mpils::ranks
