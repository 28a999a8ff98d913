#include "measure/scaling/network.h"

#include <algorithm>
#include <cmath>

namespace mpils::scaling {
namespace {

using mpi::Operation;

/// Along the longest chain of messages.
struct Path {
  double messages = 0;
  double bytes = 0;

  Path operator+(const Path& other) const { return {messages + other.messages, bytes + other.bytes}; }
  Path operator*(double times) const { return {messages * times, bytes * times}; }
};

struct Algorithms {
  Path tree;
  Path doubling;
  Path ring;
  /// Recursive doubling after recursive halving, which moves less of a long vector.
  Path halvingAndDoubling = doubling;
};

Algorithms algorithmsFor(Operation operation, double members, double bytes) {
  const double depth = std::ceil(std::log2(members));
  const double rounds = std::floor(std::log2(members));
  const double others = members - 1;
  // Ranks beyond a power of two join recursive doubling through a partner.
  const auto joining = [&](double size) { return Path{1, size} * (depth - rounds); };
  const auto whole = [](double steps, double size) { return Path{steps, steps * size}; };
  const auto inPieces = [&](double steps, double size) { return Path{steps, size * others / members}; };
  const auto rooted = [&](double size) -> Algorithms {
    return {whole(depth, size), inPieces(rounds, size) * 2 + joining(size),
            inPieces(depth, size) + inPieces(others, size)};
  };
  const double all = bytes * members;
  switch (operation) {
    case Operation::Bcast: return rooted(all);
    case Operation::Reduce: return rooted(bytes);
    case Operation::Allreduce:
      return {whole(2 * depth, bytes), whole(rounds, bytes) + joining(bytes) * 2, inPieces(others, bytes) * 2,
              (inPieces(rounds, bytes) + joining(bytes)) * 2};
    case Operation::Gather:
    case Operation::Gatherv:
    case Operation::Scatter:
    case Operation::Scatterv:
      return {inPieces(depth, all), inPieces(rounds, all) + joining(all), inPieces(others, all)};
    case Operation::Allgather:
    case Operation::Allgatherv:
      return {inPieces(depth, all) + whole(depth, all), inPieces(rounds, all) + joining(all), inPieces(others, all)};
    case Operation::Alltoall:
    case Operation::Alltoallv:
    case Operation::Alltoallw: return {inPieces(depth, all) * 2, whole(depth, bytes / 2), inPieces(others, bytes)};
    case Operation::ReduceScatter:
    case Operation::ReduceScatterBlock:
      return {whole(depth, bytes) + inPieces(depth, bytes), inPieces(rounds, bytes) + joining(bytes),
              inPieces(others, bytes)};
    case Operation::Scan:
    case Operation::Exscan: return {whole(2 * depth, bytes), whole(depth, bytes), whole(others, bytes)};
    default: return {whole(2 * depth, 0), whole(depth, 0), whole(others, 0)};
  }
}

}  // namespace

double messageSeconds(const Machine& machine, double messages, double bytes) {
  return messages * machine.latency + bytes / machine.bandwidth;
}

Price collectivePrice(const Machine& machine, Operation operation, double members, double bytes) {
  if (members < 2) return {};
  const Algorithms paths = algorithmsFor(operation, members, bytes);
  const auto price = [&](const Path& path, std::string_view name) {
    return Price{messageSeconds(machine, path.messages, path.bytes), name};
  };
  return std::ranges::min({price(paths.tree, "tree"), price(paths.doubling, "recursive doubling"),
                           price(paths.halvingAndDoubling, "recursive doubling"), price(paths.ring, "ring")},
                          {}, &Price::seconds);
}

}  // namespace mpils::scaling
