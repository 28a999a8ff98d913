#include "analysis/rules/data/lacking/branches.h"

#include <algorithm>

#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {

using flow::GuardKind;

const Fork& Forks::at(const ir::Function& function, flow::NodeId branch) {
  const auto [entry, isNew] = forks_.try_emplace({&function, branch});
  if (isNew) entry->second = judge(function, branch);
  return entry->second;
}

bool Forks::isOpaque(ir::Site test) {
  bool isOpaque = false;
  // An element is data, whatever its subscripts.
  if (ir::withoutCasts(*test.expr).kind == ir::ExprKind::Index && ir::isInteger(ir::withoutCasts(*test.expr).type))
    return false;
  ir::forEachExpr(*test.expr, [&](const ir::Expr& part) {
    if (isOpaque) return;
    const bool isComparison = part.op >= ir::Op::Equal && part.op <= ir::Op::GreaterEqual;
    const ir::Expr& subject = ir::withoutCasts(isComparison                       ? part.operands[0]
                                               : part.kind == ir::ExprKind::Unary ? part.operands[0]
                                                                                  : part);
    const bool isTested = &part == test.expr || isComparison || part.op == ir::Op::Not;
    isOpaque = ir::isCall(part) || ir::constantOf(part) || (isTested && subject.type->kind == ir::TypeKind::Pointer) ||
               part.name == "allocated" || part.name == "associated";
    if (isOpaque || !ir::isPlace(part) || !(ir::isInteger(part.type) || part.type->kind == ir::TypeKind::Bool)) return;
    isOpaque = !flow::OriginIndex::of(facts_).originsOf({test.function, &part}).outside.empty();
  });
  return isOpaque;
}

Fork Forks::judge(const ir::Function& function, flow::NodeId branch) {
  const flow::Node& node = facts_.cfg(function)[branch];
  if (ir::isLoop(*node.stmt) || node.stmt->exprs.empty()) return {};
  const ir::Site test{&function, &node.stmt->exprs.front()};
  const flow::Spread spread = facts_.spreadOf(function, *test.expr);
  Fork fork;
  if (node.stmt->kind == ir::StmtKind::If) {
    using enum flow::Meaning;
    const Division& division = evidence_.divisionAt(function, branch);
    if (division.isOneRank[0] || spread.meaning == IsRank || spread.meaning == OnlyIfRank) fork.rootSide = 0;
    if (division.isOneRank[1] || spread.meaning == IsNotRank || spread.meaning == UnlessRank) fork.rootSide = 1;
    if (division.isAlone[0] || spread.meaning == IsAlone) fork.aloneSide = 0;
    if (division.isAlone[1] || spread.meaning == IsNotAlone) fork.aloneSide = 1;
  }
  bool comparesReals = false;
  ir::forEachExpr(*test.expr, [&](const ir::Expr& part) { comparesReals |= ir::isFloating(part.type); });
  const bool isPlainData = comparesReals && ir::isOrdering(ir::withoutCasts(*test.expr).op);
  fork.mayPickRoot = !fork.rootSide && !fork.aloneSide && !isPlainData && spread.kind != flow::SpreadKind::Same &&
                     (evidence_.divisionAt(function, branch).mayDiffer || isOpaque(test));
  return fork;
}

bool Forks::picksFixedRank(ir::Site test) {
  bool isFixed = true;
  ir::forEachExpr(*test.expr, [&](const ir::Expr& part) {
    for (size_t side = 0; side < 2 && (part.op == ir::Op::Equal || part.op == ir::Op::NotEqual); ++side) {
      if (!evidence_.isRank({test.function, &part.operands[side]})) continue;
      const flow::Origins other = flow::OriginIndex::of(facts_).originsOf({test.function, &part.operands[1 - side]});
      isFixed &=
          std::ranges::all_of(other.known, [](const flow::Origin& origin) { return origin.constant().has_value(); });
    }
  });
  return isFixed;
}

bool Forks::mentionsRank(ir::Site choice) {
  const auto operands = std::span(choice.expr->operands).first(choice.expr->kind == ir::ExprKind::Conditional ? 1 : 2);
  return std::ranges::any_of(operands, [&](const ir::Expr& operand) {
    const ir::Site test{choice.function, &operand};
    return evidence_.divisionOf(test).evidence.kind == Evidence::Kind::Rank || isOpaque(test);
  });
}

bool Forks::mayAllBeRoots(ir::Site collective) {
  // A call with a twin on the other side of a test is the root's half.
  const flow::Cfg& cfg = facts_.cfg(*collective.function);
  const ir::Stmt* own = cfg.stmtOf(*collective.expr);
  const ir::Stmt* arm = cfg.parentOf(*own);
  while (arm && arm->kind == ir::StmtKind::Block) arm = cfg.parentOf(*(own = arm));
  const bool hasTwin = arm && std::ranges::any_of(collective.function->contents.mpiCalls, [&](const ir::Expr* other) {
                         const ir::Stmt& stmt = *cfg.stmtOf(*other);
                         if (ir::routineOf(*other) != ir::routineOf(*collective.expr)) return false;
                         if (arm->kind == ir::StmtKind::Case)
                           return !cfg.encloses(*arm, stmt) && cfg.encloses(*cfg.parentOf(*arm), stmt);
                         const auto isIn = [&](const ir::Stmt& sibling) { return cfg.encloses(sibling, stmt); };
                         return arm->kind == ir::StmtKind::If && cfg.encloses(*arm, stmt) &&
                                std::ranges::none_of(cfg.siblingsOf(*own), isIn);
                       });
  const ir::Expr* root = ir::argumentOf(*collective.expr, mpi::Role::Root);
  if (!root || hasTwin) return true;
  const flow::Origins origins = flow::OriginIndex::of(facts_).originsOf({collective.function, root});
  const Membership members = membershipOf(facts_, scopeOf(collective));
  return !std::ranges::all_of(origins.known, [](const flow::Origin& origin) { return origin.constant() >= 0; }) ||
         (members.mayBeLone && members.others.empty() && !members.mayBeWorld);
}

bool Forks::isRunByOthers(const ir::Function& function, flow::NodeId node, bool needsProof) {
  const GuardKind guard = facts_.guardOf(function, node).kind;
  if (guard == GuardKind::OneRank || guard == GuardKind::AllButOne) return guard != GuardKind::OneRank;
  const flow::Cfg& cfg = facts_.cfg(function);
  for (const flow::NodeId branch : cfg.order()) {
    if (cfg.positionOf(branch) >= cfg.positionOf(node)) break;
    if (cfg[branch].kind != flow::NodeKind::Branch) continue;
    const flow::NodeId join = cfg[branch].postDominator;
    const bool hasJoined =
        join != flow::noNode && join != flow::Cfg::exit && cfg.positionOf(join) <= cfg.positionOf(node);
    if (hasJoined && !cfg.encloses(*cfg[branch].stmt, *cfg[node].stmt)) continue;
    const Fork& fork = at(function, branch);
    for (size_t side = 0; side < cfg[branch].successors.size(); ++side) {
      const bool isClosed = (fork.mayPickRoot && needsProof) || fork.rootSide == side || fork.aloneSide == side;
      if (isClosed && std::ranges::count(cfg.controlledBy(branch, side), node) > 0) return false;
    }
  }
  if (guard == GuardKind::AllRanks) return true;
  if (const auto [known, isNew] = entered_.try_emplace(&function, false); !isNew) return known->second;
  const std::span<const ir::Site> callers = facts_.callersOf(function);
  const bool isEntered = callers.empty() || std::ranges::any_of(callers, [&](ir::Site call) {
                           const flow::NodeId from = facts_.cfg(*call.function).nodeOf(*call.expr);
                           return from != flow::noNode && isRunByOthers(*call.function, from, true);
                         });
  return entered_[&function] = isEntered;
}

}  // namespace mpils::rules
