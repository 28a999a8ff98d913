// Integer expressions as polynomials over variables, so that two can be compared without knowing any value.
#pragma once

#include <functional>

#include "analysis/flow/origins.h"
#include "analysis/ir/polynomial.h"

namespace mpils::rules {

/// For one thread.
class Symbols {
 public:
  struct Symbol {
    ir::Site site;  ///< One of its uses.
    flow::Holder holder;
  };
  /// Gives some expressions a meaning of the caller's.
  using Override = std::function<std::optional<ir::Poly>(ir::Site)>;

  explicit Symbols(const flow::Facts& facts) : facts_(facts), origins_(flow::OriginIndex::of(facts)) {}

  /// A local that one assignment reaches stands for what was assigned. Empty if it is not a polynomial.
  std::optional<ir::Poly> of(ir::Site value, const Override& override = {}, int depth = 0);
  /// An atom that stands for no variable.
  ir::Poly fresh();
  const Symbol& operator[](ir::Atom atom) const { return symbols_.at(atom); }
  /// Whether each of its variables has one value wherever the function uses it.
  bool isSteady(const ir::Function& function, const ir::Poly& value) const;

 private:
  std::optional<ir::Poly> ofVariable(ir::Site place, const Override& override, int depth);

  const flow::Facts& facts_;
  const flow::OriginIndex& origins_;
  std::vector<Symbol> symbols_;
  boost::unordered_flat_map<flow::Holder, std::vector<ir::Atom>> atoms_;
};

}  // namespace mpils::rules
