// What each test means for the ranks that are not the root.
#pragma once

#include "analysis/rules/support/evidence.h"

namespace mpils::rules {

struct Fork {
  std::optional<size_t> rootSide;   ///< At most one rank takes it.
  std::optional<size_t> aloneSide;  ///< Only a run with one rank takes it.
  bool mayPickRoot = false;         ///< Nothing shows that the other ranks take either side.
};

/// For one thread.
class Forks {
 public:
  explicit Forks(const flow::Facts& facts) : facts_(facts), evidence_(facts) {}

  const Fork& at(const ir::Function& function, flow::NodeId branch);
  /// Whether ranks other than the root may come to the node, by some chain of calls. Without `needsProof`, the node
  /// itself shows that several ranks of this function do, unless a test of the rank says otherwise.
  bool isRunByOthers(const ir::Function& function, flow::NodeId node, bool needsProof = false);
  /// As opposed to the owner of some item, who may be any rank.
  bool picksFixedRank(ir::Site test);
  /// As in `rank == 0 && total > 0`.
  bool mentionsRank(ir::Site choice);
  /// Whether each rank that makes the call may be its root: in its turn, of its own group, or alone.
  bool mayAllBeRoots(ir::Site collective);

 private:
  Fork judge(const ir::Function& function, flow::NodeId branch);
  bool isOpaque(ir::Site test);

  const flow::Facts& facts_;
  EvidenceFinder evidence_;
  boost::unordered_node_map<std::pair<const ir::Function*, flow::NodeId>, Fork> forks_;
  boost::unordered_flat_map<const ir::Function*, bool> entered_;
};

}  // namespace mpils::rules
