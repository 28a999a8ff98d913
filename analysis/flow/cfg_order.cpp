// The graph algorithms of Cfg: order, cycles and post-dominators.
#include <algorithm>

#include "analysis/flow/cfg.h"
#include "analysis/flow/postorder.h"

namespace mpils::flow {

void Cfg::findOrder() {
  std::vector<bool> seen(nodes_.size());
  // Visiting a loop's exit first puts it after the loop's body.
  appendPostorder(entry, seen, order_,
                  [&](NodeId id) { return std::vector(nodes_[id].successors.rbegin(), nodes_[id].successors.rend()); });
  std::ranges::reverse(order_);
  positions_.assign(nodes_.size(), noNode);
  for (uint32_t position = 0; position < order_.size(); ++position) {
    const NodeId id = order_[position];
    positions_[id] = position;
    for (const NodeId successor : nodes_[id].successors) nodes_[successor].predecessors.push_back(id);
  }
}

// Kosaraju's algorithm, whose first pass is findOrder.
void Cfg::findCycles() {
  isInCycle_.assign(nodes_.size(), false);
  std::vector<bool> seen(nodes_.size());
  std::vector<NodeId> component;
  for (const NodeId first : order_) {
    component.clear();
    appendPostorder(first, seen, component, [&](NodeId id) { return nodes_[id].predecessors; });
    if (component.size() < 2) continue;
    for (const NodeId id : component) isInCycle_[id] = true;
  }
}

// Cooper, Harvey and Kennedy's algorithm on the reversed graph.
void Cfg::findPostDominators() {
  const auto predecessors = [&](NodeId id) { return nodes_[id].predecessors; };
  std::vector<NodeId> postorder;
  reachesExit_.assign(nodes_.size(), false);
  appendPostorder(exit, reachesExit_, postorder, predecessors);
  postorder.pop_back();

  // Each way of ending the program claims the nodes that lead nowhere better, the last in the text first.
  std::vector<bool> seen = reachesExit_;
  std::vector<uint32_t> ending(nodes_.size(), 0);
  for (NodeId id = nodes_.size() - 1; id > exit; --id) {
    if (seen[id] || !nodes_[id].successors.empty() || positions_[id] == noNode) continue;
    const size_t first = postorder.size();
    appendPostorder(id, seen, postorder, predecessors);
    for (size_t index = first; index < postorder.size(); ++index) ending[postorder[index]] = id;
    nodes_[id].postDominator = exit;
  }
  postorder.push_back(exit);

  std::vector<uint32_t> number(nodes_.size());
  for (uint32_t index = 0; index < postorder.size(); ++index) number[postorder[index]] = index;
  const auto meet = [&](NodeId left, NodeId right) {
    while (left != right) {
      NodeId& lower = number[left] < number[right] ? left : right;
      lower = nodes_[lower].postDominator;
    }
    return left;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto id = postorder.rbegin() + 1; id != postorder.rend(); ++id) {
      Node& node = nodes_[*id];
      NodeId found = node.successors.empty() ? exit : noNode;
      for (const NodeId next : node.successors) {
        if (ending[next] != ending[*id] || (next != exit && nodes_[next].postDominator == noNode)) continue;
        found = found == noNode ? next : meet(found, next);
      }
      changed |= std::exchange(node.postDominator, found) != found;
    }
  }
}

}  // namespace mpils::flow
