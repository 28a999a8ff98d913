#include "analysis/rules/support/values.h"

#include <algorithm>

#include "analysis/edit/cursor.h"
#include "analysis/flow/origins.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;
using ir::Op;

constexpr size_t maxValues = 64;
constexpr int maxDepth = 64;
constexpr int64_t maxSteps = 400'000;

ValueSet just(int64_t value) { return std::set{value}; }

void include(ValueSet& values, const ValueSet& more) {
  if (values && more) values->insert(more->begin(), more->end());
  if (!more || (values && values->size() > maxValues)) values.reset();
}

/// Beyond an `int`, the result would depend on types.
std::optional<int64_t> apply(Op op, int64_t a, int64_t b) {
  if (a < INT32_MIN || a > INT32_MAX || b < INT32_MIN || b > INT32_MAX) return std::nullopt;
  return ir::fold(op, a, b);
}

ValueSet combine(Op op, ValueSet left, ValueSet right) {
  if (op == Op::And || op == Op::Or) {
    for (ValueSet* side : {&left, &right}) *side = side->value_or(std::set<int64_t>{0, 1});
  }
  if (!left || !right) return std::nullopt;
  ValueSet result = std::set<int64_t>();
  for (const int64_t a : *left) {
    for (const int64_t b : *right) {
      const auto value = apply(op, a, b);
      include(result, value ? just(*value) : std::nullopt);
    }
  }
  return result;
}

bool mayBe(const ValueSet& values, bool truth) {
  return !values || values->empty() ||
         std::ranges::any_of(*values, [&](int64_t value) { return (value != 0) == truth; });
}

}  // namespace

std::optional<int64_t> onlyValue(const ValueSet& values) {
  return values && values->size() == 1 ? std::optional(*values->begin()) : std::nullopt;
}

std::vector<ir::CountedLoop> countedLoopsAround(const flow::Cfg& cfg, const ir::Stmt& stmt) {
  std::vector<ir::CountedLoop> loops;
  for (const ir::Stmt* loop = cfg.loopAround(stmt); loop; loop = cfg.loopAround(*loop)) {
    const ir::Stmt* written = loop->kind == ir::StmtKind::While ? cfg.parentOf(*loop) : loop;
    const auto counted = written ? ir::plainLoop(*written) : std::nullopt;
    if (counted && counted->loop == loop) loops.push_back(*counted);
  }
  return loops;
}

ValueSet Values::of(const ir::Function& function, const ir::Expr& expr) {
  return evaluate(function, expr, facts_.cfg(function).nodeOf(expr));
}

ValueSet Values::before(const ir::Function& function, const ir::Stmt& stmt, const ir::Expr& expr) {
  return evaluate(function, expr, facts_.cfg(function).nodeOf(stmt));
}

const mpi::Constant* Values::constantOf(const ir::Function& function, const ir::Expr& expr) {
  if (const mpi::Constant* named = ir::constantOf(expr)) return named;
  const auto value = onlyValue(of(function, expr));
  return value ? mpi::constantWithValue(*value) : nullptr;
}

void Values::assume(const ir::CountedLoop& loop, int64_t value) {
  assumed_[loop.loop] = value;
  known_.clear();
}

bool Values::mayRun(const ir::Function& function, const ir::Stmt& stmt) {
  const flow::Cfg& cfg = facts_.cfg(function);
  for (const ir::Stmt *inner = &stmt, *outer = cfg.parentOf(stmt); outer; inner = outer, outer = cfg.parentOf(*outer)) {
    if (outer->kind == ir::StmtKind::If &&
        !mayBe(of(function, outer->exprs[0]), &cfg.siblingsOf(*inner) == &outer->body))
      return false;
  }
  return true;
}

ValueSet Values::iterationsOf(const ir::Function& function, const ir::CountedLoop& loop) {
  if (const auto found = assumed_.find(loop.loop); found != assumed_.end()) return just(found->second);
  const ValueSet first = before(function, *loop.written, *loop.first);
  const ValueSet limit = before(function, *loop.written, *loop.limit);
  if (!first || !limit || first->empty() || limit->empty()) return std::nullopt;
  ValueSet values = std::set<int64_t>();
  for (int64_t value = *first->begin(); values && value < *limit->rbegin(); ++value) include(values, just(value));
  if (loop.includesLimit() && *first->begin() <= *limit->rbegin()) include(values, just(*limit->rbegin()));
  return values;
}

ValueSet Values::evaluate(const ir::Function& function, const ir::Expr& expr, flow::NodeId node) {
  if (expr.kind == ExprKind::Integer) return just(expr.integer);
  if (expr.kind == ExprKind::MpiConstant) return just(mpi::constant(expr.integer).value);
  if (node == flow::noNode || depth_ > maxDepth || steps_ > maxSteps) return std::nullopt;
  // A value that depends on itself finds this entry, and so is unknown.
  const auto [entry, isNew] = known_.try_emplace({&expr, node});
  if (isNew) {
    ++depth_;
    entry->second = compute(function, expr, node);
    --depth_;
  }
  return entry->second;
}

ValueSet Values::compute(const ir::Function& function, const ir::Expr& expr, flow::NodeId node) {
  const auto operand = [&](size_t index) { return evaluate(function, expr.operands[index], node); };
  switch (expr.kind) {
    case ExprKind::Cast: return expr.type->kind == ir::TypeKind::Real ? std::nullopt : operand(0);
    case ExprKind::Unary: return combine(expr.op, operand(0), just(0));
    case ExprKind::Binary: return combine(expr.op, operand(0), operand(1));
    case ExprKind::Conditional: {
      ValueSet values = std::set<int64_t>();
      if (mayBe(operand(0), true)) include(values, operand(1));
      if (mayBe(operand(0), false)) include(values, operand(2));
      return values;
    }
    default: return ir::isPlace(expr) ? ofPlace(function, expr, node) : std::nullopt;
  }
}

ValueSet Values::ofPlace(const ir::Function& function, const ir::Expr& place, flow::NodeId node) {
  const ir::TypeKind kind = place.type->kind;
  if (place.kind == ExprKind::Index ||
      !(ir::isInteger(place.type) || kind == ir::TypeKind::Handle || kind == ir::TypeKind::Bool))
    return std::nullopt;
  const flow::Cfg& cfg = facts_.cfg(function);
  if (const ir::Stmt* stmt = cfg[node].stmt) {
    for (const ir::CountedLoop& loop : countedLoopsAround(cfg, *stmt)) {
      if (ir::isSameExpr(*loop.variable, place)) return iterationsOf(function, loop);
    }
  }
  const bool isLocal = place.kind == ExprKind::Local || parameterOf(function, place);
  ValueSet values = isLocal ? ofLocal(function, place, node) : ofShared(function, place, node);
  // Set-up code gives a global or a field its value once, and may be nowhere on the way here.
  if (!values && !isLocal) values = flow::OriginIndex::of(facts_).originsOf({&function, &place}).constants();
  if (values || !process_) return values;
  const flow::Meaning meaning = facts_.spreadOf(function, place).meaning;
  if (meaning == flow::Meaning::Rank) return just(process_->rank);
  return meaning == flow::Meaning::Size ? just(process_->size) : std::nullopt;
}

bool Values::mayTake(const ir::Function& function, flow::NodeId from, flow::NodeId to) {
  const flow::Node& branch = facts_.cfg(function)[from];
  if (!process_ || branch.kind != flow::NodeKind::Branch || branch.stmt->kind != ir::StmtKind::If ||
      branch.successors.size() != 2 || branch.successors[0] == branch.successors[1])
    return true;
  return mayBe(evaluate(function, branch.exprs.front(), from), branch.successors[0] == to);
}

ValueSet Values::ofLocal(const ir::Function& function, const ir::Expr& place, flow::NodeId node) {
  const flow::Cfg& cfg = facts_.cfg(function);
  const flow::Access memory{.region = facts_.regionOf(function, place)};
  if (!memory.region || facts_.isExposed(memory.region)) return std::nullopt;
  ValueSet values = std::set<int64_t>();
  std::vector<bool> isSeen(cfg.nodes().size());
  for (std::vector<flow::NodeId> open{node}; !open.empty() && values;) {
    const flow::NodeId current = open.back();
    open.pop_back();
    if (++steps_ > maxSteps) return std::nullopt;
    if (current == flow::Cfg::entry && parameterOf(function, place)) include(values, ofParameter(function, place));
    for (const flow::NodeId earlier : cfg[current].predecessors) {
      if (isSeen[earlier] || !mayTake(function, earlier, current)) continue;
      isSeen[earlier] = true;
      const ir::Stmt* stmt = cfg[earlier].stmt;
      if (process_ && stmt && !mayRun(function, *stmt)) continue;
      if (stmt && facts_.mayWrite(facts_.effectsOf(function, earlier), memory))
        include(values, written(function, place, earlier));
      else
        open.push_back(earlier);
    }
  }
  return values && values->empty() ? std::nullopt : values;
}

ValueSet Values::written(const ir::Function& function, const ir::Expr& place, flow::NodeId node) {
  const flow::Node& writer = facts_.cfg(function)[node];
  if (writer.exprs.empty() || writer.kind != flow::NodeKind::Plain) return std::nullopt;
  const flow::Region* region = facts_.regionOf(function, place);
  const auto isPlace = [&](const ir::Expr* other) {
    return other && ir::isPlace(*other) && facts_.regionOf(function, *other) == region;
  };
  const ir::Expr& expr = writer.exprs.front();
  if (writer.stmt->kind == ir::StmtKind::Declare && isPlace(&expr)) {
    const bool isSet = writer.exprs.size() > 1 && writer.exprs[1].kind != ExprKind::Absent;
    return isSet ? evaluate(function, writer.exprs[1], node) : std::set<int64_t>();
  }
  if ((expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign) && isPlace(&expr.operands[0])) {
    const ValueSet value = evaluate(function, expr.operands[1], node);
    return expr.op == Op::None ? value : combine(expr.op, evaluate(function, expr.operands[0], node), value);
  }
  const ir::Expr* call = edit::soleMpiCall(*writer.stmt);
  if (!call || !process_) return std::nullopt;
  const mpi::Operation operation = ir::routineOf(*call)->operation;
  const bool asksRank = operation == mpi::Operation::CommRank;
  const ir::Expr* result = ir::argumentOf(*call, asksRank ? mpi::Role::Rank : mpi::Role::Size);
  if ((!asksRank && operation != mpi::Operation::CommSize) || !result || !isPlace(ir::placeAt(*result)))
    return std::nullopt;
  return just(asksRank ? process_->rank : process_->size);
}

ValueSet Values::ofParameter(const ir::Function& function, const ir::Expr& place) {
  if (facts_.hasUnknownCallers(function) || facts_.callersOf(function).empty()) return std::nullopt;
  const size_t index = *parameterOf(function, place);
  ValueSet values = std::set<int64_t>();
  for (const ir::Site& caller : facts_.callersOf(function)) {
    if (caller.expr->kind != ExprKind::Call || index >= caller.expr->operands.size()) return std::nullopt;
    const ir::Stmt* stmt = facts_.cfg(*caller.function).stmtOf(*caller.expr);
    if (process_ && stmt && !mayRun(*caller.function, *stmt)) continue;
    const ir::Expr* argument = &caller.expr->operands[index];
    if (ir::withoutCasts(place).kind == ExprKind::Deref) argument = ir::placeAt(*argument);
    include(values, argument ? of(*caller.function, *argument) : std::nullopt);
  }
  return values;
}

ValueSet Values::ofShared(const ir::Function& function, const ir::Expr& place, flow::NodeId node) {
  const flow::Region* region = facts_.regionOf(function, place);
  bool isInElement = false;
  ir::forEachExpr(place, [&](const ir::Expr& part) { isInElement |= part.kind == ExprKind::Index; });
  if (!region || isInElement || facts_.isExposed(region) || place.kind == ExprKind::Deref) return std::nullopt;
  const ir::Global* global = place.kind == ExprKind::Global ? facts_.program().global(place.name) : nullptr;
  const bool isInitialised = global && global->initialiser.kind != ExprKind::Absent;
  ValueSet values = std::set<int64_t>();
  if (isInitialised) values = evaluate(function, ir::withoutCasts(global->initialiser), flow::noNode);
  if (global && global->isConstant) return isInitialised ? values : std::nullopt;
  constexpr int64_t stepsPerTrace = 2000;
  steps_ += stepsPerTrace;
  const flow::Trace writes = facts_.writesBefore(function, node, region);
  if (!writes.isComplete) return std::nullopt;
  for (const ir::Site& write : writes.sites) {
    const flow::NodeId writer = facts_.cfg(*write.function).nodeOf(*write.expr);
    const ir::Expr* target = ir::isPlace(*write.expr) ? write.expr : ir::placeAt(*write.expr);
    if (writer == flow::noNode || !target || target->kind != place.kind || target->name != place.name)
      return std::nullopt;
    include(values, written(*write.function, *target, writer));
  }
  return values && values->empty() ? std::nullopt : values;
}

}  // namespace mpils::rules
