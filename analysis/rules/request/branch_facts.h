// Codes post a request under `if (north /= -1)` and wait for it under the same test. Remembering the outcome of tests
// that a function repeats rules out the paths on which they would disagree.
#pragma once

#include <map>
#include <vector>

#include "analysis/flow/facts.h"

namespace mpils::rules {

/// One bit for each condition.
struct KnownConditions {
  uint64_t holding = 0;
  uint64_t failing = 0;

  bool contradicts(KnownConditions other) const { return ((holding & other.failing) | (failing & other.holding)) != 0; }
  void include(KnownConditions other) {
    holding |= other.holding;
    failing |= other.failing;
  }
  void forget(uint64_t conditions) {
    holding &= ~conditions;
    failing &= ~conditions;
  }
  /// Keeps what both know, and tells whether that is less.
  bool meet(KnownConditions other) {
    const KnownConditions before = *this;
    holding &= other.holding;
    failing &= other.failing;
    return *this != before;
  }
  friend auto operator<=>(const KnownConditions&, const KnownConditions&) = default;
};

class BranchFacts {
 public:
  explicit BranchFacts(const flow::Facts& facts) : facts_(facts) {}

  /// What follows from the test of an If coming out as `truth`.
  KnownConditions learn(const ir::Function& function, const ir::Expr& test, bool truth);
  void forgetAll(const ir::Function& function, KnownConditions& known) { known.forget(maskOf(function)); }

  /// `state` maps anything to KnownConditions.
  template <class State>
  void forgetWritten(const ir::Function& function, flow::NodeId node, State& state) {
    const uint64_t written = writtenBy(function, node);
    for (auto& entry : state) entry.second.forget(written);
  }

 private:
  struct Condition {
    const ir::Function* function = nullptr;
    const ir::Expr* test = nullptr;
    flow::Effects effects;
  };

  /// Numbers the function's conditions on first use.
  uint64_t maskOf(const ir::Function& function);
  uint64_t writtenBy(const ir::Function& function, flow::NodeId node);

  const flow::Facts& facts_;
  std::vector<Condition> conditions_;
  std::map<const ir::Function*, uint64_t> masks_;
  std::map<std::pair<const ir::Function*, flow::NodeId>, uint64_t> written_;
};

}  // namespace mpils::rules
