// Which ranks a communicator, window or file may span, judged by the calls that may have made it.
#pragma once

#include "analysis/flow/origins.h"

namespace mpils::rules {

struct Membership {
  bool mayBeWorld = false;    ///< Also a duplicate of it, or a grid over it.
  bool mayBeLone = false;     ///< MPI_COMM_SELF, an inter-communicator, or a split that singles out a rank.
  std::set<uint64_t> others;  ///< A key for each split, and for each variable that is set elsewhere.

  bool isWorld() const { return mayBeWorld && !mayBeLone && others.empty(); }
  /// Whether both are one and the same group of ranks.
  bool isSameAs(const Membership& other) const;
  void add(const Membership& other);
  friend bool operator==(const Membership&, const Membership&) = default;
};

Membership membershipOf(const flow::Facts& facts, ir::Site handle);
/// Whether `test` reads the colour of a split that may have made the communicator, so that its members may agree.
bool testsColour(const flow::Facts& facts, ir::Site test, ir::Site handle);
/// The communicator, window or file that an MPI call acts on. Empty if it has none.
ir::Site scopeOf(ir::Site call);

}  // namespace mpils::rules
