#include "analysis/rules/upgrade/steering.h"

#include <algorithm>

#include "analysis/edit/cursor.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

/// Runs have too few ranks to tell a larger number from no limit at all.
constexpr int64_t largestTriedRank = 4;

/// The loop around `use` that counts with it.
std::optional<ir::CountedLoop> loopCounting(const flow::Cfg& cfg, const ir::Expr& use) {
  for (const ir::Stmt* outer = cfg.stmtOf(use); outer; outer = cfg.parentOf(*outer)) {
    const auto loop = ir::plainLoop(*outer);
    if (loop && ir::isSameExpr(*loop->variable, use)) return loop;
  }
  return std::nullopt;
}

bool followsFromRanks(const flow::Facts& facts, const ir::Site& value, const ir::Expr* root, int depth = 0) {
  constexpr int deepestCounter = 4;
  const ir::Expr& bare = ir::withoutCasts(*value.expr);
  if (root && ir::isSameExpr(bare, ir::withoutCasts(*root))) return true;
  if (bare.kind == ir::ExprKind::Integer) return bare.integer <= largestTriedRank;
  if (bare.kind == ir::ExprKind::Unary || bare.kind == ir::ExprKind::Binary || bare.kind == ir::ExprKind::Conditional)
    return std::ranges::all_of(
        bare.operands, [&](auto& operand) { return followsFromRanks(facts, {value.function, &operand}, root, depth); });
  // A counter that only one rank uses has no spread.
  if (const auto loop = depth < deepestCounter ? loopCounting(facts.cfg(*value.function), bare) : std::nullopt)
    return followsFromRanks(facts, {value.function, loop->first}, root, depth + 1) &&
           followsFromRanks(facts, {value.function, loop->limit}, root, depth + 1);
  const flow::Spread spread = facts.spreadOf(*value.function, bare);
  return spread.kind != flow::SpreadKind::Unknown && !spread.fromArguments && !spread.fromInput &&
         !spread.fromSetting && !spread.fromData;
}

}  // namespace

bool isSteeredByRanksAlone(const flow::Facts& facts, const Replaceable& replaceable) {
  const ir::Function& function = *replaceable.send.function;
  const flow::Cfg& cfg = facts.cfg(function);
  const auto holds = [&](const ir::Expr& expr) {
    return followsFromRanks(facts, {&function, &expr}, replaceable.root);
  };
  // What encloses all of the new code decides only whether it runs, as it did for the old.
  const auto staysAround = [&](const ir::Stmt& stmt) {
    const Location place = facts.program().locate(function, stmt.span);
    const auto encloses = [&](const ir::Expr* call) { return cfg.encloses(stmt, *cfg.stmtOf(*call)); };
    const auto replaces = [&](const Edit& edit) { return edit.where.contains(place.begin); };
    return std::ranges::all_of(replaceable.calls, encloses) &&
           std::ranges::none_of(replaceable.fixes[0].edits, replaces);
  };
  for (const ir::Expr* call : replaceable.calls) {
    for (const mpi::Role role : {mpi::Role::Source, mpi::Role::Destination}) {
      if (const ir::Expr* peer = ir::argumentOf(*call, role); peer && !holds(*peer)) return false;
    }
    for (const ir::Stmt* outer = cfg.parentOf(*cfg.stmtOf(*call)); outer; outer = cfg.parentOf(*outer)) {
      const bool isLast = staysAround(*outer);
      // The branch that parts the root from the others stays, and is still what makes the pattern.
      if (isLast && (outer->kind != ir::StmtKind::If || outer->otherwise.empty())) break;
      const size_t tests = outer->kind == ir::StmtKind::While ? 1 : outer->exprs.size();
      if (!std::all_of(outer->exprs.begin(), outer->exprs.begin() + std::ptrdiff_t(tests), holds)) return false;
      if (isLast) break;
    }
  }
  return true;
}

}  // namespace mpils::rules
