// Whether two differently named regions may be the same memory. An inclusion-based points-to analysis of the whole
// program, in which all objects share one set for each pointer field.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "analysis/flow/names.h"

namespace mpils::flow {

class Aliases {
 public:
  struct Unseen {
    std::vector<const Region*> escaped;
    std::vector<const ir::Function*> called;  ///< With any pointers.
  };

  /// `functions` come callers first, which is the way that most pointers travel.
  Aliases(const ir::Program& program, const std::vector<const Names*>& functions, std::optional<Unseen> unseen);

  const Objects& objectsOf(const Region* region) const;
  bool mayOverlap(const Region* left, const Region* right) const;
  /// Whether an escaped address may lead to it, or it came from unknown code. Never without `unseen`.
  bool hasEscaped(const Region* region) const;

 private:
  struct Constraint {
    const Region* pointer;
    const Region* target;
  };

  void collect(const Names& names);
  void collectCall(const Names& names, const ir::Expr& call);
  void add(const Names& names, const Region* pointer, const ir::Expr& value);
  void add(const Region* pointer, const Region* target);
  void solve();
  bool escape(const Objects& objects);
  bool includesEscaped(const Objects& objects) const;
  Objects find(const Region* region) const;
  Objects holdersOf(const Region* pointer) const;
  bool mayShareObject(const Region* left, const Region* right) const;

  std::vector<Constraint> constraints_;
  std::map<std::pair<size_t, int64_t>, uint32_t> fieldIds_;
  std::unordered_map<uint32_t, Objects> targets_;
  std::unordered_map<const ir::Function*, const Names*> names_;
  std::optional<Unseen> unseen_;
  std::unordered_set<uint32_t> escaped_;
  bool gaveUp_ = false;
};

}  // namespace mpils::flow
