#include "analysis/rules/request/branch_facts.h"

#include <algorithm>

#include "analysis/edit/cursor.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;
using ir::Op;

Op oppositeOf(Op op) {
  switch (op) {
    case Op::Equal: return Op::NotEqual;
    case Op::NotEqual: return Op::Equal;
    case Op::Less: return Op::GreaterEqual;
    case Op::GreaterEqual: return Op::Less;
    case Op::Greater: return Op::LessEqual;
    case Op::LessEqual: return Op::Greater;
    default: return Op::None;
  }
}

bool areOpposite(const ir::Expr& left, const ir::Expr& right) {
  return left.kind == ExprKind::Binary && right.kind == ExprKind::Binary && oppositeOf(left.op) == right.op &&
         std::ranges::equal(left.operands, right.operands, ir::isSameExpr);
}

bool isConnective(const ir::Expr& expr) {
  return (expr.kind == ExprKind::Unary || expr.kind == ExprKind::Binary) &&
         (expr.op == Op::Not || expr.op == Op::And || expr.op == Op::Or);
}

void collectTests(const ir::Expr& expr, std::vector<const ir::Expr*>& tests) {
  const ir::Expr& bare = ir::withoutCasts(expr);
  if (bare.op != Op::Not) tests.push_back(&bare);
  if (!isConnective(bare)) return;
  for (const ir::Expr& operand : bare.operands) collectTests(operand, tests);
}

/// Whether it is, or holds, a call that may start or complete a request.
bool concernsRequests(const flow::Facts& facts, const ir::Stmt& branch) {
  bool found = false;
  ir::forEachExpr(branch, [&](const ir::Expr& expr) {
    const mpi::Routine* routine = ir::routineOf(expr);
    const ir::Function* callee = expr.kind == ExprKind::Call ? facts.calleeOf(expr) : nullptr;
    found |= (routine && (routine->has(mpi::Role::Request) || routine->has(mpi::Role::Requests))) ||
             (callee && facts.summaryOf(*callee).does.communicates);
  });
  return found;
}

}  // namespace

uint64_t BranchFacts::maskOf(const ir::Function& function) {
  const auto [mask, isNew] = masks_.try_emplace(&function);
  if (!isNew) return mask->second;
  std::vector<const ir::Expr*> tests;
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::StmtKind::If && concernsRequests(facts_, stmt)) collectTests(stmt.exprs.front(), tests);
  });
  constexpr size_t mostConditions = 64;
  for (auto test = tests.begin(); test != tests.end() && conditions_.size() < mostConditions; ++test) {
    const auto isAlike = [&](const ir::Expr* other) {
      return ir::isSameExpr(**test, *other) || areOpposite(**test, *other);
    };
    if (std::any_of(tests.begin(), test, isAlike) || std::none_of(test + 1, tests.end(), isAlike)) continue;
    flow::Effects effects = facts_.effectsOf(function, **test);
    if (!effects.writes.empty() || effects.does != flow::Behaviour()) continue;
    mask->second |= uint64_t{1} << conditions_.size();
    conditions_.push_back({&function, *test, std::move(effects)});
  }
  return mask->second;
}

KnownConditions BranchFacts::learn(const ir::Function& function, const ir::Expr& test, bool truth) {
  KnownConditions known;
  if (maskOf(function) == 0) return known;
  const ir::Expr& bare = ir::withoutCasts(test);
  if (isConnective(bare) && (bare.op == Op::Not || (bare.op == Op::And) == truth)) {
    for (const ir::Expr& operand : bare.operands)
      known.include(learn(function, operand, bare.op == Op::Not ? !truth : truth));
  }
  for (size_t index = 0; index < conditions_.size(); ++index) {
    if (conditions_[index].function != &function) continue;
    const bool isSame = ir::isSameExpr(*conditions_[index].test, bare);
    if (isSame || areOpposite(*conditions_[index].test, bare))
      (isSame == truth ? known.holding : known.failing) |= uint64_t{1} << index;
  }
  return known;
}

uint64_t BranchFacts::writtenBy(const ir::Function& function, flow::NodeId node) {
  if (maskOf(function) == 0) return 0;
  const auto [written, isNew] = written_.try_emplace({&function, node});
  for (size_t index = 0; isNew && index < conditions_.size(); ++index) {
    if (conditions_[index].function == &function &&
        facts_.conflict(facts_.effectsOf(function, node), conditions_[index].effects))
      written->second |= uint64_t{1} << index;
  }
  return written->second;
}

}  // namespace mpils::rules
