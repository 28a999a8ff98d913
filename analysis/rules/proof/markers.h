// Puts unknown calls into a copy of a function where its passages are, so that flow facts allow for them as they do for
// any code that is not at hand.
#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>

#include "analysis/rules/proof/passages.h"

namespace mpils::rules {

class Markers {
 public:
  explicit Markers(const ir::Program& program);

  /// Moves statements, but no expression.
  void mark(ir::Function& function, const Location& whole, std::span<const UnreadPassage> passages) const;
  /// Whether the passage may call any of the project's functions, or MPI.
  bool mayCall(const ir::PlacedFunction& function, const UnreadPassage& passage) const;
  /// The functions that a word may name, in any language.
  std::span<const ir::Function* const> functionsNamed(std::string_view word) const;

 private:
  class Marker;

  std::vector<ir::Expr> placesNamed(const ir::Function& function, const Mention& mention) const;

  std::unordered_map<std::string, std::vector<const ir::Function*>> functions_;
  std::unordered_map<Name, std::vector<ir::Expr>> globals_;  ///< Also the members of COMMON blocks.
};

}  // namespace mpils::rules
