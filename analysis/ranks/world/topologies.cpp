#include <numeric>

#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"

namespace mpils::ranks {
namespace {

using mpi::Role;
using Op = mpi::Operation;

constexpr Taints byRank = taint::computed | taint::ranked;

Value memberValue(int member) {
  return (member == noRank ? specialValue(mpi::Meaning::ProcNull) : Value::integer(member)).with(byRank);
}

template <class Numbers>
void setResults(World& world, const Call& call, std::string_view name, const Numbers& numbers, Taints taints) {
  for (int64_t element = 0; element < std::ssize(numbers); ++element)
    setResult(world, call, name, Value::integer(numbers[element], taints), element);
}

int shifted(const Topology& grid, int member, size_t axis, int64_t distance) {
  auto coordinates = grid.coordinatesOf(member);
  coordinates[axis] += distance;
  return grid.memberAt(coordinates);
}

Communicator& newGrid(World& world, std::vector<int> members, Topology grid) {
  grid.isCartesian = true;
  grid.sources.assign(members.size(), {});
  for (int member = 0; member < std::ssize(members); ++member) {
    for (size_t axis = 0; axis < grid.dimensions.size(); ++axis) {
      grid.sources[member].insert(grid.sources[member].end(),
                                  {shifted(grid, member, axis, -1), shifted(grid, member, axis, 1)});
    }
  }
  grid.destinations = grid.sources;
  Communicator& comm = world.newCommunicator(std::move(members));
  comm.topology = std::move(grid);
  return comm;
}

void giveToMembers(World& world, const Gathering& gathering, Communicator& comm) {
  for (size_t member = 0; member < gathering.arrivals.size(); ++member) {
    giveCommunicator(world, gathering.call(member), member < comm.members.size() ? &comm : nullptr);
  }
}

bool createGrid(World& world, const Gathering& gathering) {
  const Call& call = gathering.call(0);
  const auto dimensions = integersAt(world, call, "dims", call.integer("ndims"));
  const auto periods = integersAt(world, call, "periods", call.integer("ndims"));
  if (!dimensions || !periods) return false;
  std::vector<int> members = gathering.channel->members;
  int64_t size = 1;
  for (const int64_t length : *dimensions) {
    if (length < 1 || length > std::ssize(members) / size) return false;
    size *= length;
  }
  members.resize(size);
  giveToMembers(world, gathering, newGrid(world, members, {*dimensions, {periods->begin(), periods->end()}}));
  return true;
}

bool createSubgrids(World& world, const Gathering& gathering) {
  const auto& parent = gathering.channel->topology;
  const auto keeps = parent && parent->isCartesian
                         ? integersAt(world, gathering.call(0), "remain_dims", std::ssize(parent->dimensions))
                         : std::nullopt;
  if (!keeps) return false;
  Topology grid;
  for (size_t axis = 0; axis < keeps->size(); ++axis) {
    if ((*keeps)[axis] == 0) continue;
    grid.dimensions.push_back(parent->dimensions[axis]);
    grid.periodic.push_back(parent->periodic[axis]);
  }
  std::map<std::vector<int64_t>, std::vector<int>> slices;
  for (int member = 0; member < std::ssize(gathering.arrivals); ++member) {
    auto coordinates = parent->coordinatesOf(member);
    for (size_t axis = 0; axis < keeps->size(); ++axis) coordinates[axis] *= (*keeps)[axis] == 0 ? 1 : 0;
    slices[coordinates].push_back(gathering.channel->members[member]);
  }
  for (const auto& [position, ranks] : slices) {
    Communicator& comm = newGrid(world, ranks, grid);
    for (const int rank : ranks) giveCommunicator(world, gathering.call(gathering.channel->memberOf(rank)), &comm);
  }
  return true;
}

std::optional<std::vector<int>> membersAt(World& world, const Call& call, std::string_view name,
                                          std::optional<int64_t> count, int64_t size) {
  const auto numbers = integersAt(world, call, name, count);
  if (!numbers || std::ranges::any_of(*numbers, [&](int64_t member) { return member < 0 || member >= size; }))
    return std::nullopt;
  return std::vector<int>(numbers->begin(), numbers->end());
}

std::optional<Topology> readGraph(World& world, const Call& call, int64_t size) {
  const auto ends = integersAt(world, call, "index", call.integer("nnodes"));
  if (!ends || ends->empty() || std::ssize(*ends) > size || !std::ranges::is_sorted(*ends) || ends->front() < 0)
    return std::nullopt;
  const auto edges = membersAt(world, call, "edges", ends->back(), std::ssize(*ends));
  if (!edges) return std::nullopt;
  Topology graph;
  int64_t begin = 0;
  for (const int64_t end : *ends)
    graph.sources.emplace_back(edges->begin() + std::exchange(begin, end), edges->begin() + end);
  graph.destinations = graph.sources;
  return graph;
}

std::optional<Topology> readAdjacency(World& world, const Gathering& gathering) {
  Topology graph;
  for (const Operation* arrival : gathering.arrivals) {
    const Call& call = *arrival->call;
    const auto sources = membersAt(world, call, "sources", call.integer("indegree"), std::ssize(gathering.arrivals));
    const auto destinations =
        membersAt(world, call, "destinations", call.integer("outdegree"), std::ssize(gathering.arrivals));
    if (!sources || !destinations) return std::nullopt;
    graph.sources.push_back(*sources);
    graph.destinations.push_back(*destinations);
  }
  return graph;
}

/// A grid whose dimensions are inputs is meant to have a place for each rank, whether or not that is checked nearby.
void requireFittingInputs(World& world, const Call& call) {
  constexpr int64_t mostDimensions = 8;
  Inputs& inputs = world.inputs();
  const auto combine = [&](ir::Op op, const Value& left, const Value& right) {
    Value result = binaryOperation(op, left, right);
    if (result.isInteger() && (left.detail || right.detail)) result.detail = inputs.combine(op, left, right);
    return result;
  };
  Value places = Value::integer(1);
  for (int64_t axis = 0; axis < std::min(call.integer("ndims").value_or(0), mostDimensions); ++axis) {
    places = combine(ir::Op::Multiply, places, valueAt(world, call, "dims", axis));
  }
  const Value fits = combine(ir::Op::Equal, places, Value::integer(std::ssize(call.comm->members)));
  if (!fits.isInteger() || fits.detail == 0) return;
  static const ir::Stmt impliedGuard;
  inputs.recordBranch(fits, impliedGuard, true);
  if (fits.is(0)) world.reject(call.site);
}

/// Spreads the prime factors, largest first, over the free dimensions.
void chooseDimensions(World& world, const Call& call) {
  auto nodes = call.integer("nnodes");
  auto dimensions = integersAt(world, call, "dims", call.integer("ndims"));
  constexpr int64_t mostNodes = 1 << 20;
  if (!nodes || *nodes < 1 || *nodes > mostNodes || !dimensions) {
    forgetResults(world, call);
    return;
  }
  std::vector<int64_t> free;
  for (const int64_t length : *dimensions) {
    if (length <= 0) free.push_back(1);
    if (length > 0) *nodes = std::max<int64_t>(*nodes / length, 1);
  }
  std::vector<int64_t> factors;
  for (int64_t factor = 2; *nodes > 1; ++factor) {
    for (; *nodes % factor == 0; *nodes /= factor) factors.insert(factors.begin(), factor);
  }
  for (const int64_t factor : factors) {
    if (!free.empty()) *std::ranges::min_element(free) *= factor;
  }
  std::ranges::sort(free);
  for (int64_t& length : *dimensions) {
    if (length > 0) continue;
    length = free.back();
    free.pop_back();
  }
  setResults(world, call, "dims", *dimensions, call.argument("nnodes").taints);
}

bool answerGridQuery(World& world, const Call& call, const Topology& grid, int member) {
  switch (call.operation()) {
    case Op::CartCoords: {
      const auto number = call.integer(Role::Rank);
      if (!number || *number < 0 || *number >= std::ssize(grid.sources)) return false;
      setResults(world, call, "coords", grid.coordinatesOf(*number), byRank);
      return true;
    }
    case Op::CartRank: {
      const auto coordinates = integersAt(world, call, "coords", std::ssize(grid.dimensions));
      if (!coordinates || grid.memberAt(*coordinates) == noRank) return false;
      setResult(world, call, Role::Rank, memberValue(grid.memberAt(*coordinates)));
      return true;
    }
    case Op::CartShift: {
      const auto axis = call.integer("direction"), distance = call.integer("disp");
      if (!axis || *axis < 0 || *axis >= std::ssize(grid.dimensions) || !distance) return false;
      setResult(world, call, "rank_source", memberValue(shifted(grid, member, *axis, -*distance)));
      setResult(world, call, "rank_dest", memberValue(shifted(grid, member, *axis, *distance)));
      return true;
    }
    case Op::CartGet:
      setResults(world, call, "dims", grid.dimensions, taint::computed);
      setResults(world, call, "periods", grid.periodic, 0);
      setResults(world, call, "coords", grid.coordinatesOf(member), byRank);
      return true;
    case Op::CartdimGet: setResult(world, call, "ndims", Value::integer(std::ssize(grid.dimensions))); return true;
    default: return false;
  }
}

bool answerGraphQuery(World& world, const Call& call, const Topology& graph, int member) {
  const auto node = call.integer(Role::Rank).value_or(-1);
  const bool isNode = node >= 0 && node < std::ssize(graph.sources);
  switch (call.operation()) {
    case Op::GraphNeighbors:
      if (isNode) setResults(world, call, "neighbors", graph.sources[node], byRank);
      return isNode;
    case Op::GraphNeighborsCount:
      if (isNode) setResult(world, call, "nneighbors", Value::integer(std::ssize(graph.sources[node]), byRank));
      return isNode;
    case Op::DistGraphNeighbors:
      forgetResults(world, call);
      setResults(world, call, "sources", graph.sources[member], byRank);
      setResults(world, call, "destinations", graph.destinations[member], byRank);
      return true;
    case Op::DistGraphNeighborsCount:
      forgetResults(world, call);
      setResult(world, call, "indegree", Value::integer(std::ssize(graph.sources[member]), byRank));
      setResult(world, call, "outdegree", Value::integer(std::ssize(graph.destinations[member]), byRank));
      return true;
    default: return false;
  }
}

}  // namespace

void createTopology(World& world, const Gathering& gathering) {
  const Op operation = gathering.call(0).operation();
  if (operation == Op::CartCreate || operation == Op::CartSub) {
    if (operation == Op::CartCreate ? createGrid(world, gathering) : createSubgrids(world, gathering)) return;
    for (const Operation* arrival : gathering.arrivals) forgetResults(world, *arrival->call);
    return;
  }
  std::vector<int> members = gathering.channel->members;
  std::optional<Topology> graph;
  if (operation == Op::GraphCreate) graph = readGraph(world, gathering.call(0), std::ssize(members));
  if (operation == Op::DistGraphCreateAdjacent) graph = readAdjacency(world, gathering);
  if (graph) members.resize(graph->sources.size());
  Communicator& comm = world.newCommunicator(members);
  comm.topology = std::move(graph);
  giveToMembers(world, gathering, comm);
}

void performTopologyCall(World& world, const Call& call) {
  if (call.operation() == Op::DimsCreate) {
    chooseDimensions(world, call);
    return;
  }
  if (call.operation() == Op::CartCreate && call.comm) requireFittingInputs(world, call);
  if (call.routine.isCollective) {
    performCollective(world, call, call.comm);
    return;
  }
  const Topology* topology = call.comm && call.comm->topology ? &*call.comm->topology : nullptr;
  const auto answer = topology && topology->isCartesian ? answerGridQuery : answerGraphQuery;
  if (!topology || !answer(world, call, *topology, call.comm->memberOf(call.rank))) forgetResults(world, call);
}

}  // namespace mpils::ranks
