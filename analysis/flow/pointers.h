// What one function says about where pointers point: its part of the input of aliases.h.
#pragma once

#include "analysis/flow/bindings.h"

namespace mpils::flow {

struct PointerFacts {
  struct Constraint {
    const Region* pointer = nullptr;
    const Region* target = nullptr;  ///< Null for unknown memory.

    friend bool operator==(const Constraint&, const Constraint&) = default;
  };

  std::vector<Constraint> constraints;
  std::vector<const Region*> freshLocals;  ///< See Binding::isFresh.

  void add(const Region* pointer, const Region* target);
  void add(const PointerFacts& more);
  friend bool operator==(const PointerFacts&, const PointerFacts&) = default;
};

PointerFacts pointerFactsOf(const Bindings& bindings, const Globals& globals);

}  // namespace mpils::flow
