// The laws on which the spread analysis relies to settle, over seeded values.
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "analysis/flow/spread_algebra.h"

namespace mpils::flow {
namespace {

constexpr int trials = 20000;

/// Made by the operations themselves, so that each could arise.
class Samples {
 public:
  Samples() {
    for (const Identity comm : {Identity::world(), symbolFor(this)}) {
      values_.insert(values_.end(), {rankOrSize(true, comm, {}), rankOrSize(false, comm, {})});
      values_.push_back({.kind = SpreadKind::Differs, .fromData = true, .comm = comm});
      values_.push_back({.kind = SpreadKind::Partial, .reduction = ir::Op::Add, .comm = comm});
    }
    while (values_.size() < 400) {
      const Spread left = any(), right = any();
      const Guard root{GuardKind::OneRank, Identity::world(), sameNumber(int(random_() % 2)).value};
      const std::array made{join(left, right), combine(left, right), apply(ir::Op::Equal, left, right),
                            setOnOneRank(left, right, root, true)};
      values_.push_back(made.at(random_() % made.size()));
    }
  }

  Spread any() { return values_[random_() % values_.size()]; }

 private:
  std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed)
  std::vector<Spread> values_{{}, {.kind = SpreadKind::Undefined}, sameEverywhere(), sameNumber(0), sameNumber(1)};
};

TEST_CASE("Joining is idempotent, has the undefined value for its unit, and gives one kind either way round") {
  Samples samples;
  for (int trial = 0; trial < trials; ++trial) {
    const Spread left = samples.any(), right = samples.any();
    REQUIRE(join(left, left) == left);
    REQUIRE(join(left, {.kind = SpreadKind::Undefined}).kind == left.kind);
    REQUIRE(join(left, right).kind == join(right, left).kind);
  }
}

TEST_CASE("A result is the same on all ranks only if both operands are") {
  Samples samples;
  for (int trial = 0; trial < trials; ++trial) {
    const Spread left = samples.any(), right = samples.any();
    const bool areSame = left.kind == SpreadKind::Same && right.kind == SpreadKind::Same;
    REQUIRE((combine(left, right).kind == SpreadKind::Same) == areSame);
    REQUIRE(combine(left, right).kind == combine(right, left).kind);
    REQUIRE(combine(left, right) == combine(derived(left), derived(right)));
  }
}

TEST_CASE("A store that may not have happened is no evidence that ranks differ or lack a value") {
  Samples samples;
  for (int trial = 0; trial < trials; ++trial) {
    const Spread old = samples.any(), result = weakUpdate(old, samples.any());
    REQUIRE_FALSE(result.isLacking);
    REQUIRE((old.differs() || !result.differs()));
  }
}

TEST_CASE("Joining guards is idempotent, and never claims all ranks for fewer") {
  Samples samples;
  const Guard all{GuardKind::AllRanks};
  for (int trial = 0; trial < trials; ++trial) {
    const Guard left = narrow(all, samples.any(), true, {}), right = narrow(all, samples.any(), false, {});
    REQUIRE(join(left, left) == left);
    REQUIRE(join(left, right).kind == join(right, left).kind);
    REQUIRE((join(left, right) == all) == (left == all && right == all));
  }
}

}  // namespace
}  // namespace mpils::flow
