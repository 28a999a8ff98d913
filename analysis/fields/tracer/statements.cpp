#include <algorithm>

#include "analysis/fields/tracer/tracer.h"
#include "analysis/ir/accumulation.h"

namespace mpils::fields {

using ir::Stmt;
using ir::StmtKind;

Tracer::Tracer(const flow::Facts& facts, int rank, int rankCount, const ir::Expr* watched)
    : facts_(facts),
      program_(facts.program()),
      watched_(watched),
      trace_{.rank = rank, .rankCount = rankCount},
      outlines_(facts) {}

Tracer::Ending Tracer::run() {
  Ending ending = Ending::Finished;
  try {
    invoke(*program_.entry, nullptr, {});
  } catch (const Ending early) {
    ending = early;
  }
  trace_.isWhole = ending == Ending::Finished;
  return ending;
}

void Tracer::step(size_t count) {
  constexpr size_t mostSteps = 60'000, mostEvents = 3'000;
  steps_ += count;
  if (steps_ > mostSteps || trace_.events.size() > mostEvents) throw Ending::GaveUp;
}

void Tracer::noteEdge() const {
  if (trace_.rank != 0 && !isForced_) throw Ending::AtEdge;
}

Tracer::Flow Tracer::execute(const Stmt& stmt) {
  step();
  switch (stmt.kind) {
    case StmtKind::Expression: evaluate(stmt.exprs[0]); return Flow::Next;
    case StmtKind::Declare:
      frame_->locals[stmt.exprs[0].integer] = {};
      if (stmt.exprs.size() > 1) initialise(localAddress(stmt.exprs[0].integer), stmt.exprs[0].type, stmt.exprs[1]);
      return Flow::Next;
    case StmtKind::Block:
    case StmtKind::Case: return execute(stmt.body);
    case StmtKind::If: return executeIf(stmt);
    case StmtKind::While:
    case StmtKind::DoWhile:
    case StmtKind::Do: return executeLoop(stmt);
    case StmtKind::Switch: return executeSwitch(stmt);
    case StmtKind::Break: return Flow::Break;
    case StmtKind::Continue: return Flow::Continue;
    case StmtKind::Return:
      if (!stmt.exprs.empty())
        frame_->result = isFortranArray(stmt.exprs[0].type) ? address(stmt.exprs[0]) : evaluate(stmt.exprs[0]);
      return Flow::Return;
    case StmtKind::Goto: frame_->target = stmt.label; return Flow::Goto;
    case StmtKind::Label: ++frame_->passes[stmt.label.stableHash()]; return Flow::Next;
    default: throw Ending::GaveUp;
  }
}

Tracer::Flow Tracer::execute(const std::vector<Stmt>& body) {
  for (auto next = body.begin(); next != body.end();) {
    const Flow flow = execute(*next++);
    if (flow == Flow::Next) continue;
    if (flow != Flow::Goto) return flow;
    const auto label = std::ranges::find_if(
        body, [&](const Stmt& stmt) { return stmt.kind == StmtKind::Label && stmt.label == frame_->target; });
    if (label == body.end()) return flow;
    const bool isBack = label < next;
    if (isBack && frame_->passes[label->label.stableHash()] >= 4) {
      repeats_ -= std::exchange(frame_->repeats, false) ? 1 : 0;
      continue;
    }
    if (isBack && !std::exchange(frame_->repeats, true)) ++repeats_;
    next = label;
  }
  return Flow::Next;
}

/// `if (x > m) m = x`.
bool Tracer::foldsExtreme(const Stmt& branch) {
  const Stmt* only = &branch;
  while (only->body.size() == 1 && only->otherwise.empty()) only = only->body.data();
  if (sweeps_.empty() || only->kind != StmtKind::Expression || !ir::isAssignment(only->exprs[0])) return false;
  const ir::Expr& assignment = only->exprs[0];
  const auto extreme = ir::extremeChosenBy(branch.exprs[0], assignment.operands[1], assignment.operands[0]);
  if (!extreme || assignment.operands[0].kind == ir::ExprKind::Index) return false;
  accumulate(address(assignment.operands[0]), extreme->op, evaluate(assignment.operands[1]), assignment);
  return true;
}

void Tracer::force(const std::vector<Stmt>& body) {
  const bool wasForced = std::exchange(isForced_, true);
  execute(body);
  isForced_ = wasForced;
}

Tracer::Flow Tracer::executeIf(const Stmt& stmt) {
  if (foldsExtreme(stmt)) return Flow::Next;
  const Value condition = evaluate(stmt.exprs[0]);
  const Outline &body = outlineOf(stmt.body), &otherwise = outlineOf(stmt.otherwise);
  const std::optional<bool> truth = condition.truth();
  if (body.ends != otherwise.ends) {
    bool testsRemainder = false;
    ir::forEachExpr(stmt.exprs[0], [&](const ir::Expr& part) { testsRemainder |= part.op == ir::Op::Remainder; });
    const bool wantsOtherCount = truth == body.ends && condition.fromSize && !testsRemainder;
    if (wantsOtherCount) noteEdge();
    return execute(body.ends ? stmt.otherwise : stmt.body);
  }
  if (!truth) return executeBoth(stmt, body, otherwise);
  const Outline &taken = *truth ? body : otherwise, &other = *truth ? otherwise : body;
  const bool skipsArm = other.hasMessages && !taken.hasMessages;
  const bool skipsRest = taken.jumps && !taken.hasMessages && outlineOf(frame_->function->body).hasMessages &&
                         (*truth ? stmt.body : stmt.otherwise).back().kind != StmtKind::Break;
  if ((skipsArm || skipsRest) && condition.isShare() && repetition_ != 0) noteEdge();
  if (skipsArm && !condition.isShare()) force(*truth ? stmt.otherwise : stmt.body);
  if (skipsRest && !condition.isShare() && repetition_ != 0) throw Ending::GaveUp;
  // Only a failure makes `main` return early.
  const Flow flow = execute(*truth ? stmt.body : stmt.otherwise);
  return flow == Flow::Return && depth_ == 1 ? Flow::Next : flow;
}

Tracer::Flow Tracer::executeBoth(const Stmt& stmt, const Outline& body, const Outline& otherwise) {
  const bool wasUncertain = isUncertain_;
  isUncertain_ |= !sweeps_.empty();
  std::array<Flow, 2> flows{};
  for (const size_t side : {0, 1}) {
    const std::vector<Stmt>& arm = side == 0 ? stmt.body : stmt.otherwise;
    const bool wasForced = std::exchange(isForced_, isForced_ || (body.hasMessages && otherwise.hasMessages));
    flows[side] = execute(arm);
    isForced_ = wasForced;
    // A loop that is written with a goto goes on.
    if (flows[side] == Flow::Goto && frame_->passes.contains(frame_->target.stableHash())) return Flow::Goto;
  }
  // After a jump that may have been taken, the rest of the sweep stays uncertain.
  if (flows[0] == Flow::Next && flows[1] == Flow::Next) isUncertain_ = wasUncertain;
  if (flows[0] == Flow::Return && !sweeps_.empty()) frame_->result = Value::unknown();
  return flows[0] == flows[1] ? flows[0] : Flow::Next;
}

Tracer::Flow Tracer::executeSwitch(const Stmt& stmt) {
  const std::optional<int64_t> value = evaluate(stmt.exprs[0]).constant();
  auto chosen = std::ranges::find_if(stmt.body, [&](const Stmt& each) {
    return value && !each.exprs.empty() && evaluate(each.exprs[0]).constant() == value;
  });
  if (chosen == stmt.body.end() && value)
    chosen = std::ranges::find_if(stmt.body, [](auto& each) { return each.exprs.empty(); });
  if (chosen == stmt.body.end() || outlineOf(chosen->body).ends) {
    for (const Stmt& each : stmt.body) {
      if (!outlineOf(each.body).ends) force(each.body);
    }
    return Flow::Next;
  }
  Flow flow = Flow::Next;
  for (; chosen != stmt.body.end() && flow == Flow::Next; ++chosen) flow = execute(*chosen);
  return flow == Flow::Break ? Flow::Next : flow;
}

}  // namespace mpils::fields
