#include "analysis/rules/data/fixes/allocations.h"

#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {

const ir::Expr* allocationOnAllRanks(const Context& context, const ir::Function& function, const ir::Expr& address) {
  const flow::Facts& facts = context.facts;
  const flow::Region* region = facts.targetOf(function, address);
  if (!region || region->kind != flow::RegionKind::Target) return nullptr;
  const flow::Cfg& cfg = facts.cfg(function);
  const flow::Trace writes = facts.writesBefore(function, cfg.nodeOf(address), region->parent);
  if (writes.sites.size() != 1 || writes.sites.front().function != &function) return nullptr;
  const ir::Expr* found = nullptr;
  ir::forEachExpr(*cfg.stmtOf(*writes.sites.front().expr), [&](const ir::Expr& expr) {
    const ir::Builtin builtin = expr.builtin;
    if (builtin != ir::Builtin::Allocate && builtin != ir::Builtin::AllocateZeroed &&
        builtin != ir::Builtin::AllocateArray)
      return;
    const bool isAlike = std::ranges::all_of(
        std::span(expr.operands).subspan(builtin == ir::Builtin::AllocateArray),
        [&](const ir::Expr& size) { return facts.spreadOf(function, size).kind == flow::SpreadKind::Same; });
    if (isAlike && flow::isOnAllRanks(facts, {&function, &expr})) found = &expr;
  });
  return found;
}

}  // namespace mpils::rules
