// Whether two differently named regions may be the same memory. An inclusion-based points-to analysis of the whole
// program, in which all objects share one set for each pointer field.
#pragma once

#include <map>
#include <unordered_map>

#include "analysis/flow/names.h"

namespace mpils::flow {

class Aliases {
 public:
  /// `functions` come callers first, which is the way that most pointers travel.
  Aliases(const ir::Program& program, const std::vector<const Names*>& functions);

  const Objects& objectsOf(const Region* region) const;
  bool mayOverlap(const Region* left, const Region* right) const;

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
  Objects find(const Region* region) const;
  Objects holdersOf(const Region* pointer) const;
  bool mayShareObject(const Region* left, const Region* right) const;

  std::vector<Constraint> constraints_;
  std::map<std::pair<size_t, int64_t>, uint32_t> fieldIds_;
  std::unordered_map<uint32_t, Objects> targets_;
  std::unordered_map<const ir::Function*, const Names*> names_;
  bool gaveUp_ = false;
};

}  // namespace mpils::flow
