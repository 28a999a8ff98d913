#include <algorithm>

#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {

using ir::Stmt;

Process::Weakness Process::weaken(Taints taints) {
  const Weakness earlier{memory_.weakBefore, weakTaints_};
  if (earlier.before == 0) {
    budget_.beginSpeculation();
    if (!summarisedCalls_.empty()) summarisedCalls_.clear();
  }
  memory_.weakBefore = memory_.nextSerial();
  weakTaints_ |= taints & (taint::control | taint::foreign);
  return earlier;
}

void Process::restore(const Weakness& weakness) {
  // Outside quiet code, a jump that speculation met is an error path, and is taken not to happen.
  if (quiet_ == 0) frame_->escapes = {};
  if (frame_->escapes.any()) return;
  memory_.weakBefore = weakness.before;
  weakTaints_ = weakness.taints;
}

void Process::noteEscape(Flow flow) {
  Escapes& escapes = frame_->escapes;
  escapes.breaks |= flow == Flow::Break;
  escapes.continues |= flow == Flow::Continue;
  escapes.returns |= flow == Flow::Return;
  if (flow == Flow::Goto) escapes.labels.push_back(std::exchange(frame_->target, {}));
}

Process::Flow Process::executeArm(const std::vector<Stmt>& arm, Taints taints) {
  const Taints outer = control_;
  control_ |= taints & taint::control;
  ++frame_->conditions;
  const Flow flow = execute(arm);
  --frame_->conditions;
  control_ = outer;
  return flow;
}

Process::Flow Process::executeIf(const Stmt& stmt) {
  if (!frame_->target.empty()) return executeArm(findLabel(stmt.body) ? stmt.body : stmt.otherwise, 0);
  const Value condition = evaluate(stmt.exprs[0]);
  if (const auto truth = condition.truth()) {
    const bool followsInput = condition.isInteger() && condition.detail != 0 && !isSpeculating();
    if (followsInput || (condition.taints & taint::guessed)) {
      const StmtOutline& outline = outlineOf(stmt);
      if (followsInput) {
        // A check that only some ranks make may leave the others waiting, so it is worth failing.
        const bool isGuard =
            (outline.body.endsProgram || outline.otherwise.endsProgram) && (condition.taints & taint::ranked) == 0;
        host_.inputs().recordBranch(condition, stmt, isGuard);
      }
      if ((condition.taints & taint::guessed) && outline.whole.communicates) {
        host_.doubt(siteOf(stmt.exprs[0]), "communication depends on {}, which is not known", false);
      }
    }
    const ir::Site outerTest = std::exchange(enclosingTest_, siteOf(stmt.exprs[0]));
    const Flow flow = executeArm(*truth ? stmt.body : stmt.otherwise, condition.taints);
    if (flow != Flow::Return || frames_.size() > 1) enclosingTest_ = outerTest;
    return flow;
  }
  const StmtOutline& outline = outlineOf(stmt);
  if (madeUp_ && !isSpeculating() && (madeUp_->holdsTarget(stmt.body) || madeUp_->holdsTarget(stmt.otherwise)))
    return guessIf(stmt, outline, condition);
  // A time loop that can only be left by finalizing has to take that way some time.
  const bool endsLoop = frame_->loop && !frame_->loop->isCounted && frame_->loop->iteration > 0 && quiet_ == 0 &&
                        outline.body.traits.breaks && outline.body.traits.communicates;
  const bool bothEndQuietly = outline.body.endsProgram && outline.otherwise.endsProgram && !outline.whole.communicates;
  if (bothEndQuietly || (outline.body.endsProgram != outline.otherwise.endsProgram && !endsLoop)) {
    return executeArm(outline.body.endsProgram ? stmt.otherwise : stmt.body, 0);
  }
  Traits arms = outline.body.traits;
  arms.add(outline.otherwise.traits);
  const bool isQuiet = !arms.communicates && (!arms.escapes() || quiet_ > 0);
  return isQuiet || isSpeculating() ? speculateIf(stmt, condition) : guessIf(stmt, outline, condition);
}

Process::Flow Process::speculateIf(const Stmt& stmt, const Value& condition) {
  const Weakness earlier = weaken(taintsOf(condition));
  ++quiet_;
  const Flow first = executeArm(stmt.body, 0);
  if (first == Flow::Goto) noteEscape(first);
  const Flow second = executeArm(stmt.otherwise, 0);
  --quiet_;
  const bool agree = first == second && first != Flow::Goto;
  if (!agree) {
    if (first != Flow::Goto) noteEscape(first);
    noteEscape(second);
  }
  restore(earlier);
  return agree ? first : Flow::Next;
}

Surroundings Process::surroundings() const {
  const Loop* loop = frame_->loop;
  return {program_.traitsOf(*frame_->function),
          loop ? &loop->outline : nullptr,
          loop && loop->isCounted,
          loop ? loop->iteration : 0,
          frame_->backJumps,
          control_};
}

Process::Flow Process::guessIf(const Stmt& stmt, const StmtOutline& outline, const Value& condition) {
  Guess guess = guessBranch(outline, condition, surroundings());
  const ir::Site site = siteOf(stmt.exprs[0]);
  const bool isDirected = madeUp_ && (madeUp_->holdsTarget(stmt.body) || madeUp_->holdsTarget(stmt.otherwise));
  if (isDirected) guess.holds = madeUp_->holdsTarget(stmt.body);
  if (guess.isDoubtful) host_.doubt(site, "communication depends on {}, which is not known", false);
  const bool chosen = guess.isShared ? host_.choose(site, condition, guess.holds, guess.isWorthFlipping) : guess.holds;
  const bool takesBody = isDirected ? guess.holds : chosen;
  const bool matters = outline.whole.communicates || (takesBody ? outline.body : outline.otherwise).traits.escapes();
  // A made-up flag may be one that tells the ranks apart.
  if (madeUp_ && matters) host_.doubt(site, "{} is made up", false);
  const ir::Site outerGuess = frame_->guess;
  if (guess.isOwn) frame_->guess = site;
  const Flow flow = executeArm(takesBody ? stmt.body : stmt.otherwise, guess.isDoubtful ? taint::guessed : 0);
  if (!outline.body.traits.escapes() && !outline.otherwise.traits.escapes()) frame_->guess = outerGuess;
  pastGuesses_ += matters ? 1 : 0;
  return flow;
}

std::optional<size_t> Process::findCase(const Stmt& stmt, const Value& value) {
  std::optional<size_t> fallback;
  for (size_t index = 0; index < stmt.body.size(); ++index) {
    const Stmt& each = stmt.body[index];
    if (each.exprs.empty()) {
      fallback = index;
      continue;
    }
    const ir::Expr& label = each.exprs[0];
    const bool isRange = label.kind == ir::ExprKind::Section;
    const Value lowest = evaluate(isRange ? label.operands[0] : label);
    const Value matches = combine(isRange ? ir::Op::GreaterEqual : ir::Op::Equal, value, lowest, {});
    if (matches.isInteger() && matches.detail != 0) host_.inputs().recordBranch(matches, each, false);
    if (matches.is(1) && (!isRange || value.bits <= evaluate(label.operands[1]).bits)) return index;
  }
  return fallback;
}

Process::Flow Process::speculateSwitch(const Stmt& stmt, const Value& value) {
  const Weakness earlier = weaken(taintsOf(value));
  const bool outerBreaks = frame_->escapes.breaks;
  ++quiet_;
  for (const Stmt& each : stmt.body) {
    if (!outlineOf(each).body.endsProgram) noteEscape(execute(each));
  }
  --quiet_;
  frame_->escapes.breaks = outerBreaks;
  restore(earlier);
  return Flow::Next;
}

Process::Flow Process::executeSwitch(const Stmt& stmt) {
  std::optional<size_t> first;
  Taints taints = 0;
  if (!frame_->target.empty()) {
    first = findLabel(stmt.body);
  } else if (const Value value = evaluate(stmt.exprs[0]); value.isInteger()) {
    first = findCase(stmt, value);
    taints = value.taints;
  } else if (!outlineOf(stmt).whole.communicates || isSpeculating()) {
    return speculateSwitch(stmt, value);
  } else {
    const auto isWorthRunning = [&](const Stmt& each) {
      return outlineOf(each).whole.communicates && !outlineOf(each).body.endsProgram;
    };
    const auto leadsToTarget = [&](const Stmt& each) { return madeUp_ && madeUp_->holdsTarget(each.body); };
    const auto directed = std::ranges::find_if(stmt.body, leadsToTarget);
    first =
        (directed != stmt.body.end() ? directed : std::ranges::find_if(stmt.body, isWorthRunning)) - stmt.body.begin();
    taints = taint::guessed;
    host_.doubt(siteOf(stmt.exprs[0]), "communication depends on {}, which is not known", false);
  }

  const Weakness earlier{memory_.weakBefore, weakTaints_};
  const bool outerBreaks = std::exchange(frame_->escapes.breaks, false);
  Flow flow = Flow::Next;
  for (size_t index = first.value_or(stmt.body.size()); index < stmt.body.size() && flow == Flow::Next;) {
    flow = executeArm(stmt.body[index++].body, taints);
    if (const auto label = flow == Flow::Goto ? findLabel(stmt.body) : std::nullopt; label && *label >= index) {
      index = *label;
      flow = Flow::Next;
    }
  }
  if (std::exchange(frame_->escapes.breaks, outerBreaks) && flow != Flow::Break) {
    noteEscape(std::exchange(flow, Flow::Next));
  }
  restore(earlier);
  pastGuesses_ += (taints & taint::guessed) != 0 ? 1 : 0;
  return flow == Flow::Break ? Flow::Next : flow;
}

}  // namespace mpils::ranks
