#include <algorithm>
#include <bit>

#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {
namespace {

using ir::Op;
using ir::StmtKind;

/// Steps that a quiet loop may take before the rest of it is summarised.
constexpr uint64_t tableAllowance = 60000;
constexpr uint64_t numericAllowance = 3000;
/// Steps that a communicating loop takes before the ranks try to shorten it.
constexpr uint64_t communicatingAllowance = 20000;
/// A rank that has taken this many steps gets a tenth of each allowance.
constexpr uint64_t thriftyFrom = 300000;
/// So few more iterations cost no more than a summary, and keep what they compute.
constexpr int64_t fewIterations = 3;
constexpr int mostSummaryPasses = 3;
constexpr int64_t guessedIterations = 2;

bool isPresent(const ir::Stmt& stmt, size_t index) {
  return index < stmt.exprs.size() && stmt.exprs[index].kind != ir::ExprKind::Absent;
}

const ir::Expr& boundOf(const ir::Stmt& loop) { return loop.exprs[loop.kind == StmtKind::Do ? 2 : 0]; }

}  // namespace

Process::Flow Process::executeLoop(const ir::Stmt& stmt) {
  Loop loop{stmt, outlineOf(stmt), steps_, mpiCalls_};
  if (stmt.kind == StmtKind::Do) {
    const bool isJumpedInto = !frame_->target.empty();
    loop.current = convert(evaluate(stmt.exprs[isJumpedInto ? 0 : 1]), stmt.exprs[0].type);
    loop.last = evaluate(stmt.exprs[2]);
    loop.step = isPresent(stmt, 3) ? evaluate(stmt.exprs[3]) : Value::integer(1);
    store(address(stmt.exprs[0]), stmt.exprs[0].type, loop.current, stmt.exprs[0]);
  }
  loop.isCounted = stmt.kind == StmtKind::Do || loop.outline.counter;

  const bool isQuiet = !loop.outline.whole.communicates;
  const Weakness earlier{memory_.weakBefore, weakTaints_};
  const Taints outerControl = control_;
  const ir::Site outerGuess = frame_->guess;
  const uint64_t outerDeadline = quietDeadline_;
  const bool outerBreaks = std::exchange(frame_->escapes.breaks, false);
  const bool outerContinues = std::exchange(frame_->escapes.continues, false);
  Loop* const outer = std::exchange(frame_->loop, &loop);
  if (isQuiet) {
    const uint64_t allowance = loop.outline.whole.storesIntegers ? tableAllowance : numericAllowance;
    const uint64_t deadline = steps_ + (steps_ > thriftyFrom ? allowance / 10 : allowance);
    quietDeadline_ = outerDeadline == 0 ? deadline : std::min(deadline, outerDeadline);
    loop.isCoarse = isSurelyTooCostly(loop);
  }
  int& depth = isQuiet ? quiet_ : communicatingLoops_;

  ++depth;
  const Flow flow = iterate(loop);
  --depth;

  frame_->loop = outer;
  if (!loop.outline.whole.escapes()) frame_->guess = outerGuess;
  frame_->escapes.breaks = outerBreaks;
  frame_->escapes.continues = outerContinues;
  quietDeadline_ = outerDeadline;
  control_ = outerControl;
  restore(earlier);
  return flow;
}

Process::Flow Process::iterate(Loop& loop) {
  const bool isQuiet = !loop.outline.whole.communicates || isSpeculating();
  const Weakness atEntry{memory_.weakBefore, weakTaints_};
  const size_t pendingLabels = frame_->escapes.labels.size();
  const bool mayHaveReturned = frame_->escapes.returns;
  bool skipsTest = loop.stmt.kind == StmtKind::DoWhile || !frame_->target.empty();
  for (;; skipsTest = false) {
    const size_t firstTemporary = temporaries_.size();
    const Value condition = skipsTest ? Value::integer(1) : test(loop);
    releaseTemporaries(firstTemporary);
    const auto truth = condition.truth();
    if (!truth && isQuiet) {
      summarise(loop, taintsOf(condition));
      return Flow::Next;
    }
    if (truth && (condition.taints & taint::guessed) && !isQuiet) {
      host_.doubt(siteOf(boundOf(loop.stmt)), "communication depends on {}, which is not known", false);
    }
    if (!(truth ? *truth : guessesAnotherIteration(loop, condition))) return Flow::Next;
    control_ |= condition.taints & taint::control;

    const Flow flow = execute(loop.stmt.body);
    Escapes& escapes = frame_->escapes;
    const bool mayHaveLeft =
        escapes.breaks || escapes.returns != mayHaveReturned || escapes.labels.size() > pendingLabels;
    const bool mayGoOn = std::exchange(escapes.continues, false) || memory_.weakBefore != atEntry.before;
    if (flow != Flow::Next && flow != Flow::Continue) {
      if (!mayGoOn) return flow == Flow::Break ? Flow::Next : flow;
      noteEscape(flow);
    } else if (!mayHaveLeft) {
      memory_.weakBefore = atEntry.before;
      weakTaints_ = atEntry.taints;
    }
    advance(loop);
    ++loop.iteration;
    if (!isQuiet) {
      shortenIfAgreed(loop);
    } else if (mayHaveLeft || memory_.weakBefore != atEntry.before || isTooCostly(loop)) {
      summarise(loop, 0);
      return Flow::Next;
    }
  }
}

Value Process::test(Loop& loop) {
  step();
  if (loop.stmt.kind != StmtKind::Do) return isPresent(loop.stmt, 0) ? evaluate(loop.stmt.exprs[0]) : Value::integer(1);
  if (!loop.step.isNumber()) return derive(loop.current, loop.step, 0);
  return binaryOperation(loop.step.asReal() < 0 ? Op::GreaterEqual : Op::LessEqual, loop.current, loop.last);
}

void Process::advance(Loop& loop) {
  const ir::Stmt& stmt = loop.stmt;
  if (stmt.kind == StmtKind::Do) {
    loop.current = binaryOperation(Op::Add, loop.current, loop.step);
    store(address(stmt.exprs[0]), stmt.exprs[0].type, loop.current, stmt.exprs[0]);
  } else if (stmt.kind == StmtKind::While && isPresent(stmt, 1)) {
    evaluate(stmt.exprs[1]);
  }
}

bool Process::guessesAnotherIteration(const Loop& loop, const Value& condition) {
  // That a loop with the same bounds everywhere runs at all is no bold guess. How often it runs is, if it counts:
  // other code may rely on that count, while nothing can foresee the end of a loop that runs until convergence.
  const bool mayDiffer = (taintsOf(condition) | control_) & taint::control;
  const bool isBold =
      loop.outline.whole.pointToPoint ? mayDiffer || (loop.iteration > 0 && loop.isCounted) : control_ & taint::ranked;
  const ir::Site bound = siteOf(boundOf(loop.stmt));
  if (isBold) host_.doubt(bound, "how often a communicating loop runs depends on {}, which is not known", false);
  if (taintsOf(condition) & taint::control) frame_->guess = bound;
  return loop.iteration < guessedIterations;
}

std::optional<int64_t> Process::remainingIterations(const Loop& loop) {
  if (!loop.isCounted) return std::nullopt;
  const auto& counter = loop.outline.counter;
  const auto current = (counter ? evaluate(*counter->variable) : loop.current).asInteger();
  auto last = (counter ? evaluate(*counter->bound) : loop.last).asInteger();
  const auto stride = counter ? counter->step : loop.step.asInteger();
  if (!product(current, 1) || !product(last, 1) || !stride || *stride == 0) return std::nullopt;
  if (counter && counter->comparison == Op::Less) --*last;
  if (counter && counter->comparison == Op::Greater) ++*last;
  return std::max<int64_t>((*last - *current + *stride) / *stride, 0);
}

/// Whether its arithmetic alone would use up the allowance.
bool Process::isSurelyTooCostly(const Loop& loop) {
  uint64_t eachCosts = 0;
  for (const ArithmeticRun& run : loop.outline.arithmetic) eachCosts += run.steps;
  const auto remaining = eachCosts > 0 && frame_->target.empty() ? remainingIterations(loop) : std::nullopt;
  const uint64_t allowance = quietDeadline_ - std::min(quietDeadline_, steps_);
  return remaining > 2 * fewIterations && static_cast<uint64_t>(*remaining) > allowance / eachCosts;
}

bool Process::isTooCostly(const Loop& loop) {
  if (isSpeculationOverdue() || (loop.isCoarse && loop.iteration == 2)) return true;
  const bool isOverdue = steps_ > quietDeadline_;
  if (!isOverdue && loop.iteration != 2) return false;
  const auto remaining = remainingIterations(loop);
  if (!remaining) return isOverdue;
  const uint64_t eachCosts = (steps_ - loop.firstStep) / loop.iteration;
  if (*remaining == 0 || (*remaining <= fewIterations && eachCosts < numericAllowance)) return false;
  return isOverdue || static_cast<uint64_t>(*remaining) > (quietDeadline_ - steps_) / std::max<uint64_t>(eachCosts, 1);
}

void Process::summarise(Loop& loop, Taints taints) {
  const ir::Stmt& stmt = loop.stmt;
  const auto remaining = remainingIterations(loop);
  const bool mayLeaveEarly = loop.outline.body.traits.breaks || loop.outline.whole.escapes();
  const ir::Expr* variable = stmt.kind == StmtKind::Do ? &stmt.exprs[0] : nullptr;
  if (loop.outline.counter) variable = loop.outline.counter->variable;
  const Value counter = variable ? evaluate(*variable) : Value();

  loop.isCoarse = true;
  const Weakness earlier = weaken(taints);
  ++quiet_;
  if (variable) {
    loop.current = derive(counter, identityOfNode(&stmt));
    store(address(*variable), variable->type, loop.current, *variable);
  }
  for (int pass = 0; pass < mostSummaryPasses; ++pass) {
    const uint64_t losses = memory_.losses();

    if (stmt.kind != StmtKind::Do) weakTaints_ |= taintsOf(test(loop)) & taint::control;
    noteEscape(execute(stmt.body));
    advance(loop);
    if (memory_.losses() == losses || isSpeculationOverdue()) break;
  }
  --quiet_;
  frame_->escapes.breaks = frame_->escapes.continues = false;
  restore(earlier);
  if (variable && remaining && !mayLeaveEarly) {
    const int64_t stride = loop.outline.counter ? loop.outline.counter->step : loop.step.bits;
    if (*remaining > 0 && !isSpeculating()) {
      // The last iteration is the other one that reaches an array's ends, where pending buffers usually are.
      loop.current = binaryOperation(Op::Add, counter, Value::integer((*remaining - 1) * stride));
      store(address(*variable), variable->type, loop.current, *variable);
      execute(stmt.body);
      frame_->escapes.continues = false;
      restore(earlier);
    }
    const Value final = binaryOperation(Op::Add, counter, Value::integer(*remaining * stride));
    store(address(*variable), variable->type, final, *variable);
  }
}

void Process::skipIterations(Loop& loop, int64_t count) {
  const auto& counter = loop.outline.counter;
  const ir::Expr& variable = counter ? *counter->variable : loop.stmt.exprs[0];
  const Value distance = Value::integer(count * (counter ? counter->step : loop.step.bits));
  loop.current = binaryOperation(Op::Add, evaluate(variable), distance);
  store(address(variable), variable.type, loop.current, variable);
}

void Process::shortenIfAgreed(Loop& loop) {
  const uint64_t allowance = steps_ > thriftyFrom ? communicatingAllowance / 10 : communicatingAllowance;
  if (!std::has_single_bit(static_cast<uint64_t>(loop.iteration)) || steps_ - loop.firstStep < allowance) return;
  const auto remaining = remainingIterations(loop);
  // Short loops usually run over neighbours, directions or levels, each of which matters.
  constexpr int64_t longestShortLoop = 12;
  if (remaining ? *remaining < 3 || loop.iteration + *remaining <= longestShortLoop : loop.iteration < 4) return;
  if (!host_.agreesToShorten(*this, {loop.iteration, remaining, &loop.stmt, loop.firstCall, communicatingLoops_}))
    return;
  // An even number is left out, because double buffers alternate.
  if (remaining) skipIterations(loop, (*remaining - 1) / 2 * 2);
  for (const ir::Expr* accumulator : loop.outline.accumulators) {
    const ir::Expr* root = accumulator;
    while (!root->operands.empty()) root = root->operands.data();
    if (root->kind == ir::ExprKind::Local && frame_->locals[root->integer].isUndefined()) continue;
    const Value place = address(*accumulator);
    const Value value = memory_.load(place, accumulator->type->size, accumulator->type->kind);
    if (!value.isUndefined()) memory_.store(place, accumulator->type->size, derive(value, loop.iteration));
  }
}

}  // namespace mpils::ranks
