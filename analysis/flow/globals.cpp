#include "analysis/flow/globals.h"

#include "analysis/flow/regions.h"

namespace mpils::flow {

Globals::Globals(const ir::Program& program) {
  for (const auto& [name, global] : program.globals) variables_.emplace(name, regions::global(*global));
  for (const ir::Function* function : program.functions) {
    for (const ir::Expr* place : function->contents.globals) {
      const ir::Expr& variable = ir::isInCommon(*place) ? place->operands[0] : *place;
      if (!variables_.contains(variable.name)) variables_.emplace(variable.name, regionOf(variable));
      if (&variable != place) members_.emplace(memberAt(*place), regionOf(*place));
    }
  }
}

const Region* Globals::find(Name global) const {
  const auto found = variables_.find(global);
  return found == variables_.end() ? nullptr : found->second;
}

const Region* Globals::regionOf(const ir::Expr& place) const {
  if (place.kind == ir::ExprKind::Global) {
    const Region* known = find(place.name);
    return known ? known : regions::global({.name = place.name, .type = place.type});
  }
  const auto found = members_.find(memberAt(place));
  if (found != members_.end()) return found->second;
  return regions::field(regionOf(place.operands[0]), place.name, place.integer, place.type);
}

}  // namespace mpils::flow
