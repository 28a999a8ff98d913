#include <algorithm>

#include "analysis/fields/tracer/tracer.h"

namespace mpils::fields {

Value Tracer::open(const Axis& axis) {
  trace_.axes.push_back(axis);
  trace_.axes.back().isShare |= blockLengths_.contains(axis.count);
  Value counter = Value::integer(0);
  if (axis.count > 1) counter.steps = ir::Poly::of(trace_.axes.size() - 1);
  return counter;
}

Tracer::Flow Tracer::executeLoop(const ir::Stmt& stmt) {
  const Outline& outline = outlineOf(stmt.body);
  const int64_t fewPasses = repetition_ == 0 ? 4 : 2;
  std::optional<ir::CountedLoop> loop = ir::counterOf(stmt);
  if (!loop) {
    constexpr int64_t longestSearch = 64;
    const bool isRepetition = outline.communicates || outline.touchesReals || outline.hasLoops;
    return iterate(stmt, isRepetition ? fewPasses : longestSearch, isRepetition, {}, {});
  }
  const bool isDo = stmt.kind == ir::StmtKind::Do;
  const Value first = evaluate(isDo ? *loop->first : *loop->variable);
  const Value limit = evaluate(*loop->limit);
  const Value stride = loop->stride ? Value::integer(*loop->stride) : isDo ? evaluate(stmt.exprs[3]) : Value();
  std::optional<Axis> axis;
  const std::optional<int64_t> length = combine(ir::Op::Subtract, limit, first).constant();
  if (length && stride.constant().value_or(0) != 0) {
    const auto written = facts_.cfg(*frame_->function).countedLoop(stmt);
    axis = {.count = std::max<int64_t>((*length + loop->limitOffset + stride.number) / stride.number, 0),
            .isShare = first.isShare() || limit.isShare(),
            .function = frame_->function,
            .first = written ? written->first : nullptr,
            .limit = loop->limit,
            .limitOffset = loop->limitOffset,
            .counter = stride.number == 1 ? loop->variable : nullptr};
  }
  const CounterUse use = useOf(*loop->variable, stmt.body);
  constexpr int64_t sides = 8, neighbours = 27;
  const bool isOverTable = use.indexesTable && (outline.communicates || !outline.touchesReals);
  const bool isOverBlock =
      axis && axis->isShare && !outline.communicates && (!use.indexesTable || axis->count > trace_.rankCount);
  const bool isOverOffsets =
      !sweeps_.empty() && first.constant() && first.number < 0 && limit.number + loop->limitOffset == -first.number;
  const int64_t mostUnrolled = isOverBlock                                                 ? 1
                               : isOverTable                                               ? neighbours
                               : outline.communicates || use.indexesTable || isOverOffsets ? sides
                                                                                           : 3;
  if (axis && (axis->count == 0 || (use.mayIndex && axis->count <= mostUnrolled)))
    return iterate(stmt, axis->count, false, first, stride);
  if (use.mayIndex && !outline.communicates) return sweep(stmt, *loop, first, stride, axis);
  if (!outline.communicates && !outline.touchesReals && !outline.hasLoops && axis && axis->count <= neighbours)
    return iterate(stmt, axis->count, false, first, stride);
  return iterate(stmt, std::min(axis ? axis->count : fewPasses, fewPasses), true, first, stride);
}

Tracer::Flow Tracer::iterate(const ir::Stmt& stmt, int64_t passes, bool isRepetition, Value counter,
                             const Value& stride) {
  const bool isDo = stmt.kind == ir::StmtKind::Do;
  const uint32_t outer = repetition_, outerPass = pass_;
  if (isRepetition) {
    repetition_ = trace_.repetitions.size();
    trace_.repetitions.push_back({siteOf(stmt.exprs[0]), &stmt, outer});
  }
  Flow flow = Flow::Next;
  int64_t pass = 0;
  for (;; ++pass) {
    if (isDo) store(address(stmt.exprs[0]), stmt.exprs[0].type, counter, stmt.exprs[0]);
    if (pass == passes) break;
    const bool tests =
        !isDo && (stmt.kind == ir::StmtKind::While || pass > 0) && stmt.exprs[0].kind != ir::ExprKind::Absent;
    const std::optional<bool> goesOn = tests ? evaluate(stmt.exprs[0]).truth() : true;
    if (goesOn == false || (!goesOn && !isRepetition && pass > 0)) break;
    const int repeats = isRepetition && pass > 0 ? 1 : 0;
    repeats_ += repeats;
    if (isRepetition) pass_ = ++passCount_;
    flow = execute(stmt.body);
    repeats_ -= repeats;
    if (flow != Flow::Next && flow != Flow::Continue) break;
    flow = Flow::Next;
    if (isDo) counter = combine(ir::Op::Add, counter, stride);
    if (!isDo && stmt.exprs.size() > 1) evaluate(stmt.exprs[1]);
  }
  const bool isCutShort = pass == passes && !stride.isInteger();
  const Outline& outline = outlineOf(stmt.body);
  if (!outline.communicates && !outline.touchesReals && (isCutShort || isRepetition)) forgetAssigned(stmt, false);
  repetition_ = outer;
  pass_ = outerPass;
  return flow == Flow::Break ? Flow::Next : flow;
}

/// One pass can't tell what an integer holds that each pass changes.
void Tracer::forgetAssigned(const ir::Stmt& loop, bool pointersToo) {
  ir::forEachExpr(loop, [&](const ir::Expr& expr) {
    if (!ir::isAssignment(expr) || ir::isFloating(expr.operands[0].type) || isAggregate(expr.operands[0].type)) return;
    const ir::Expr* root = expr.operands.data();
    while (root->kind == ir::ExprKind::Member || root->kind == ir::ExprKind::Deref) root = root->operands.data();
    const bool exists = root->kind == ir::ExprKind::Local && frame_->locals[root->integer].isPointer();
    if (!exists && root->kind != ir::ExprKind::Global) return;
    const Value place = address(expr.operands[0]);
    std::optional<Value> old = place.isPointer() && place.isFixed() ? lookUp(place) : std::nullopt;
    if (!old || (old->isPointer() && !pointersToo)) return;
    old->isVague = true;
    setCell(place, expr.operands[0].type->size, old->isPointer() ? *old : Value::unknown());
  });
}

Tracer::Flow Tracer::sweep(const ir::Stmt& stmt, const ir::CountedLoop& loop, const Value& first, const Value& stride,
                           std::optional<Axis> axis) {
  const bool wasUncertain = isUncertain_;
  forgetAssigned(stmt, true);
  const Value counter = address(*loop.variable);
  const auto after = [&](const Value& passes) {
    return axis ? combine(ir::Op::Add, first, combine(ir::Op::Multiply, passes, stride)) : Value::unknown();
  };
  const Value passes = open(axis.value_or(Axis{.count = 1}));
  sweeps_.push_back(trace_.axes.size() - 1);
  Value position = after(passes);
  position.varies = true;
  store(counter, loop.variable->type, position, *loop.variable);
  const Flow flow = execute(stmt.body);
  trace_.axes[sweeps_.back()].isOpen = false;
  sweeps_.pop_back();
  isUncertain_ = wasUncertain;
  store(counter, loop.variable->type, after(Value::integer(axis ? axis->count : 0)), *loop.variable);
  return flow == Flow::Break || flow == Flow::Continue ? Flow::Next : flow;
}

}  // namespace mpils::fields
