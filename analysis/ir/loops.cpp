#include "analysis/ir/loops.h"

#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"

namespace mpils::ir {
namespace {

bool isPlainAssignment(const Expr& expr) { return expr.kind == ExprKind::Assign && expr.op == Op::None; }

const Expr* initialValue(const Stmt& stmt, const Expr& variable) {
  if (stmt.kind == StmtKind::Declare) {
    return stmt.exprs.size() > 1 && isSameExpr(stmt.exprs[0], variable) ? &stmt.exprs[1] : nullptr;
  }
  if (stmt.kind != StmtKind::Expression) return nullptr;
  // Also `count = i = 0`.
  bool sets = false;
  const Expr* value = &stmt.exprs.front();
  for (; isPlainAssignment(*value); value = &value->operands[1]) sets |= isSameExpr(value->operands[0], variable);
  return sets ? value : nullptr;
}

std::optional<CountedLoop> counterOfFor(const Stmt& loop) {
  const Expr& test = withoutCasts(loop.exprs[0]);
  const Expr& step = withoutCasts(loop.exprs[1]);
  if (!isAssignment(step)) return std::nullopt;
  const Expr& variable = step.operands[0];
  // `i += 1`, or `i = i + 1`.
  const Expr& change = step.op == Op::None ? withoutCasts(step.operands[1]) : step;
  const bool steps = (change.op == Op::Add || change.op == Op::Subtract) && isSameExpr(change.operands[0], variable);
  if (!steps || test.kind != ExprKind::Binary || !isSameExpr(test.operands[0], variable)) return std::nullopt;
  const std::optional<int64_t> amount = literalOf(change.operands[1]);
  const bool rises = (change.op == Op::Add) != (amount && *amount < 0);
  const bool isStrict = test.op == (rises ? Op::Less : Op::Greater);
  if (!isStrict && test.op != (rises ? Op::LessEqual : Op::GreaterEqual)) return std::nullopt;
  return CountedLoop{.loop = &loop,
                     .written = &loop,
                     .variable = &variable,
                     .limit = &test.operands[1],
                     .limitOffset = !isStrict ? 0
                                    : rises   ? -1
                                              : 1,
                     .stride = amount.value_or(0) != 0 ? fold(change.op, 0, *amount) : std::nullopt};
}

}  // namespace

std::optional<CountedLoop> counterOf(const Stmt& loop) {
  const std::vector<Expr>& exprs = loop.exprs;
  if (loop.kind == StmtKind::While && exprs.size() == 2) return counterOfFor(loop);
  if (loop.kind != StmtKind::Do || exprs.size() < 3) return std::nullopt;
  const bool hasStride = exprs.size() > 3 && exprs[3].kind != ExprKind::Absent;
  return CountedLoop{&loop, &loop, &exprs[0], &exprs[1], &exprs[2], 0, hasStride ? literalOf(exprs[3]) : 1};
}

std::optional<CountedLoop> countedLoop(const std::vector<Stmt>& siblings, const Stmt& loop) {
  std::optional<CountedLoop> counted = counterOf(loop);
  if (counted && !counted->first && &loop != siblings.data())
    counted->first = initialValue(*(&loop - 1), *counted->variable);
  return counted && counted->first ? counted : std::nullopt;
}

std::optional<CountedLoop> plainLoop(const Stmt& written) {
  const std::vector<Stmt>& parts = written.body;
  const bool isFor = written.kind == StmtKind::Block && parts.size() == 2 && parts[1].kind == StmtKind::While &&
                     parts[1].span == written.span;
  if (!isFor && written.kind != StmtKind::Do) return std::nullopt;
  std::optional<CountedLoop> counted = isFor ? countedLoop(parts, parts[1]) : counterOf(written);
  if (!counted || counted->stride != 1 || assignsTo(counted->loop->body, *counted->variable)) return std::nullopt;
  // In `count = i = 0` the heading does more than count.
  const bool startsAlone =
      !isFor || parts[0].kind == StmtKind::Declare || &parts[0].exprs[0].operands[1] == counted->first;
  counted->written = &written;
  return startsAlone ? counted : std::nullopt;
}

bool assignsTo(const std::vector<Stmt>& body, const Expr& place) {
  bool isAssigned = false;
  forEachExpr(body, [&](const Expr& expr) { isAssigned |= isAssignment(expr) && isSameExpr(expr.operands[0], place); });
  return isAssigned;
}

}  // namespace mpils::ir
