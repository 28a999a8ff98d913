#include <algorithm>

#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {
namespace {

using ir::Op;
using ir::StmtKind;

constexpr int mostSummaryPasses = 3;

bool isPresent(const ir::Stmt& stmt, size_t index) {
  return index < stmt.exprs.size() && stmt.exprs[index].kind != ir::ExprKind::Absent;
}

const ir::Expr& boundOf(const ir::Stmt& loop) { return loop.exprs[loop.kind == StmtKind::Do ? 2 : 0]; }

}  // namespace

Process::Flow Process::executeLoop(const ir::Stmt& stmt) {
  Loop loop{stmt, outlineOf(stmt), budget_.steps(), mpiCalls_};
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
  const bool outerBreaks = std::exchange(frame_->escapes.breaks, false);
  const bool outerContinues = std::exchange(frame_->escapes.continues, false);
  loop.conditions = frame_->conditions;
  loop.repeats = repeatsOfLoopIn(frame_->loop);
  Loop* const outer = std::exchange(frame_->loop, &loop);
  const Budget::Allowance outerAllowance =
      isQuiet ? budget_.beginQuietLoop(loop.outline.whole.storesIntegers, host_.overrunLoops().contains(&stmt))
              : Budget::Allowance();
  int& depth = isQuiet ? quiet_ : communicatingLoops_;

  ++depth;
  Flow flow = Flow::Next;
  if (isSweep(loop)) {
    sweep(loop);
  } else {
    flow = iterate(loop);
  }
  --depth;

  frame_->loop = outer;
  pastGuesses_ += loop.isGuessed ? 1 : 0;
  if (!loop.outline.whole.escapes()) frame_->guess = outerGuess;
  frame_->escapes.breaks = outerBreaks;
  frame_->escapes.continues = outerContinues;
  if (isQuiet && budget_.endQuietLoop(outerAllowance, loop.firstStep) && loop.isSummarised)
    host_.overrunLoops().insert(&stmt);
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

bool Process::guessesAnotherIteration(Loop& loop, const Value& condition) {
  loop.isGuessed = true;
  guessedPasses_ += loop.iteration > 0 ? 1 : 0;
  const Guess guess = guessIteration(condition, surroundings());
  const ir::Site bound = siteOf(boundOf(loop.stmt));
  if (madeUp_ ? guess.isOwn : guess.isDoubtful)
    host_.doubt(bound, "how often a communicating loop runs depends on {}, which is not known", false);
  if (guess.isOwn) frame_->guess = bound;
  return guess.holds;
}

std::optional<int64_t> Process::remainingIterations(const Loop& loop) {
  if (!loop.isCounted) return std::nullopt;
  const auto& counter = loop.outline.counter;
  const auto current = (counter ? evaluate(*counter->variable) : loop.current).asInteger();
  auto last = (counter ? evaluate(*counter->limit) : loop.last).asInteger();
  const auto stride = counter ? counter->stride : loop.step.asInteger();
  if (!product(current, 1) || !product(last, 1) || !stride || *stride == 0) return std::nullopt;
  if (counter) *last += counter->limitOffset;
  return std::max<int64_t>((*last - *current + *stride) / *stride, 0);
}

LoopProgress Process::progressOf(const Loop& loop) {
  return {loop.firstStep, loop.iteration, remainingIterations(loop), loop.repeats};
}

int64_t Process::repeatsOfLoopIn(const Loop* outer) {
  const bool isNest = outer && outer->iteration == 0 && outer->conditions == frame_->conditions && !isSweeping_ &&
                      !outer->outline.whole.communicates && !outer->outline.body.traits.escapes();
  return isNest
             ? product(outer->repeats, std::max<int64_t>(remainingIterations(*outer).value_or(1), 1)).value_or(endless)
             : 1;
}

bool Process::isTooCostly(const Loop& loop) {
  return isSpeculationOverdue() || (budget_.doubtsQuietLoop(loop.iteration) && budget_.isTooCostly(progressOf(loop)));
}

bool Process::isSweep(const Loop& loop) {
  const Traits& whole = loop.outline.whole;
  if (!frame_->target.empty()) return false;
  if (isSweeping_) return true;
  if (whole.communicates || whole.storesIntegers || whole.escapes() || loop.outline.countsIntegers) return false;
  return budget_.sweepsNumerics() && !host_.watchesMemoryOf(*this) &&
         remainingIterations(loop).value_or(endless) > (whole.loopsLong ? Budget::fewIterations : shortLoop);
}

void Process::sweep(Loop& loop) {
  loop.beginsSweep = !isSweeping_;
  const Value condition = test(loop);
  if (loop.stmt.kind != StmtKind::DoWhile && condition.truth() == false) return;
  isSweeping_ = true;
  ++sweepCount_;
  summarise(loop, taintsOf(condition));
  isSweeping_ = !loop.beginsSweep;
}

void Process::summarise(Loop& loop, Taints taints) {
  const ir::Stmt& stmt = loop.stmt;
  const auto remaining = remainingIterations(loop);
  const bool mayLeaveEarly = loop.outline.body.traits.breaks || loop.outline.whole.escapes();
  const ir::Expr* variable = stmt.kind == StmtKind::Do ? &stmt.exprs[0] : nullptr;
  if (loop.outline.counter) variable = loop.outline.counter->variable;
  const Value counter = variable ? evaluate(*variable) : Value();

  loop.isSummarised = true;
  const Weakness earlier = weaken(taints);
  ++quiet_;
  if (variable) {
    loop.current = derive(counter, identityOfNode(&stmt));
    store(address(*variable), variable->type, loop.current, *variable);
  }
  const bool isInnerSweep = isSweeping_ && !loop.beginsSweep;
  for (int pass = 0; pass < mostSummaryPasses; ++pass) {
    const uint64_t losses = memory_.losses();
    if (stmt.kind != StmtKind::Do) weakTaints_ |= taintsOf(test(loop)) & taint::control;
    noteEscape(execute(stmt.body));
    advance(loop);
    if (memory_.losses() == losses || isInnerSweep || isSpeculationOverdue()) break;
  }
  --quiet_;
  frame_->escapes.breaks = frame_->escapes.continues = false;
  restore(earlier);
  if (variable && remaining && !mayLeaveEarly) {
    const int64_t stride = loop.outline.counter ? *loop.outline.counter->stride : loop.step.bits;
    if (*remaining > 0 && !isSpeculating() && !isSweeping_) {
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
  const Value distance = Value::integer(count * (counter ? *counter->stride : loop.step.bits));
  loop.current = binaryOperation(Op::Add, evaluate(variable), distance);
  store(address(variable), variable.type, loop.current, variable);
}

void Process::shortenIfAgreed(Loop& loop) {
  if (!budget_.doubtsCommunicatingLoop(loop.firstStep, loop.iteration)) return;
  const LoopProgress progress = progressOf(loop);
  if (!Budget::isWorthShortening(progress)) return;
  const std::optional<int64_t> remaining = progress.remaining;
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
