// Depth-first search without recursion, for graphs as deep as users' functions are long.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace mpils::flow {

/// Appends what `start` reaches and `seen` doesn't hold yet, each after what it reaches. `next` returns a vector.
template <class Next>
void appendPostorder(uint32_t start, std::vector<bool>& seen, std::vector<uint32_t>& order, const Next& next) {
  struct Frame {
    uint32_t id;
    std::vector<uint32_t> children;
    size_t done = 0;
  };
  std::vector<Frame> stack;
  const auto enter = [&](uint32_t id) {
    if (seen[id]) return;
    seen[id] = true;
    stack.push_back({id, next(id)});
  };
  enter(start);
  while (!stack.empty()) {
    Frame& top = stack.back();
    if (top.done < top.children.size()) {
      enter(top.children[top.done++]);
    } else {
      order.push_back(top.id);
      stack.pop_back();
    }
  }
}

}  // namespace mpils::flow
