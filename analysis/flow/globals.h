// The regions of one program's global variables, on which all of its functions must agree.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <tuple>
#include "analysis/flow/region.h"
#include "analysis/ir/program.h"

namespace mpils::flow {

class Globals {
 public:
  explicit Globals(const ir::Program& program);

  /// Of a Global, or of a variable in a COMMON block.
  const Region* regionOf(const ir::Expr& place) const;
  /// Null if the program neither defines nor mentions it.
  const Region* find(Name global) const;

 private:
  /// A block, an offset and a size. Each routine may give the variables of a COMMON block its own names.
  using Member = std::tuple<Name, int64_t, int64_t>;

  static Member memberAt(const ir::Expr& place) { return {place.operands[0].name, place.integer, place.type->size}; }

  boost::unordered_flat_map<Name, const Region*> variables_;
  boost::unordered_flat_map<Member, const Region*> members_;
};

}  // namespace mpils::flow
