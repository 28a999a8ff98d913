#include "inference/train/damage.h"

#include <utility>

namespace mpils::inference {
namespace {

using mpi::Role;

/// Longer arrays are mostly sized by a macro, which a fragment lacks.
constexpr int64_t longestLiteralExtent = 16;

template <class Predicate>
std::vector<int> callsWhere(const Sketch& sketch, Predicate&& holds) {
  std::vector<int> steps = removableCalls(sketch);
  std::erase_if(steps, [&](int step) { return !holds(mpi::routine(sketch.steps[step].call->routine)); });
  return steps;
}

/// One past the last step of the statement that starts at `first`.
int endOfStatement(const std::vector<Step>& steps, int first) {
  int depth = 0, step = first;
  do {
    depth += opensBody(steps[step].kind) - closesBody(steps[step].kind);
    ++step;
  } while (depth > 0 && step < std::ssize(steps));
  return step;
}

void swallowNextStatement(std::vector<Step>& steps, int close, const std::vector<bool>& isRemoved) {
  int next = close + 1;
  while (isRemoved[next]) ++next;
  if (closesBody(steps[next].kind) || steps[next].kind == StepKind::End || !steps[next].followsGap) return;
  const int end = endOfStatement(steps, next);
  steps.insert(steps.begin() + end, steps[close]);
  steps.erase(steps.begin() + close);
}

bool isDeletedWithAll(const Step& step, bool keepsCheckedCalls) {
  const auto checks = [](const Mention& mention) { return mention.use == Use::ErrorCode; };
  return step.isRemovable && !(keepsCheckedCalls && std::ranges::any_of(step.mentions, checks));
}

void replaceCall(Sketch& sketch, int index, Call call) {
  Step step = stepFor(sketch, std::move(call));
  const Step& old = sketch.steps[index];
  std::ranges::copy_if(old.mentions, std::back_inserter(step.mentions),
                       [](const Mention& each) { return each.use == Use::ErrorCode; });
  step.height = old.height;
  step.followsGap = old.followsGap;
  sketch.steps[index] = std::move(step);
}

/// The mistakes that people make: something that this function does pass to MPI, only elsewhere.
std::vector<OperandId> confusions(const Sketch& sketch, int step, size_t index) {
  const Lineage lineage(sketch);
  const Call& call = *sketch.steps[step].call;
  const mpi::Parameter& parameter = mpi::routine(call.routine).parameters[index];
  std::vector<OperandId> found;
  for (OperandId id = 0; id < std::ssize(sketch.operands); ++id) {
    const Operand& operand = sketch.operands[id];
    const bool isPlausible =
        lineage.operand(id).roles && operand.source < Source::TypeOfBuffer && operand.source != Source::MpiConstant;
    const bool keepsType = parameter.type != mpi::ValueType::Choice ||
                           operand.shape.element == sketch.operands[call.arguments[index]].shape.element;
    if (isPlausible && keepsType && baseOf(sketch, id) != baseOf(sketch, call.arguments[index]) &&
        fits(sketch, id, parameter, bufferBefore(call, index)) && lineage.isVisible(id, step)) {
      found.push_back(id);
    }
  }
  return found;
}

}  // namespace

std::vector<int> removableCalls(const Sketch& sketch) {
  std::vector<int> steps;
  for (int index = 1; index < std::ssize(sketch.steps); ++index) {
    const Step& step = sketch.steps[index];
    if (step.isRemovable && step.followsGap && !step.isBare) steps.push_back(index);
  }
  return steps;
}

Damage removeCalls(Sketch sketch, const std::vector<int>& steps) {
  Damage damage;
  std::vector<Step> kept;
  bool followsGap = false;
  auto next = steps.begin();
  for (int index = 0; index < std::ssize(sketch.steps); ++index) {
    Step& step = sketch.steps[index];
    if (next != steps.end() && *next == index) {
      damage.missing.push_back({static_cast<int>(kept.size()), std::move(*step.call)});
      followsGap = true;
      ++next;
    } else {
      step.followsGap |= std::exchange(followsGap, false);
      kept.push_back(std::move(step));
    }
  }
  sketch.steps = std::move(kept);
  damage.sketch = std::move(sketch);
  return damage;
}

Damage removeAllCalls(Sketch sketch, bool keepsCheckedCalls) {
  keepsCheckedCalls &= !sketch.isFortran;
  std::vector<bool> isRemoved(sketch.steps.size());
  const auto mark = [&] {
    for (size_t index = 0; index < isRemoved.size(); ++index)
      isRemoved[index] = isDeletedWithAll(sketch.steps[index], keepsCheckedCalls);
  };
  mark();
  for (int index = static_cast<int>(isRemoved.size()) - 2; index > 0 && !sketch.isFortran; --index) {
    if (!isRemoved[index] || !sketch.steps[index].isBare || sketch.steps[index + 1].kind != StepKind::Close) continue;
    swallowNextStatement(sketch.steps, index + 1, isRemoved);
    mark();
  }
  std::vector<int> steps;
  for (int index = 0; index < std::ssize(isRemoved); ++index) {
    if (isRemoved[index]) steps.push_back(index);
  }
  return removeCalls(std::move(sketch), steps);
}

Damage corruptArgument(Sketch sketch, Random& random) {
  const std::vector<int> steps = callsWhere(sketch, communicates);
  if (steps.empty()) return {std::move(sketch)};
  const int step = random.oneOf(steps);
  Call call = *sketch.steps[step].call;
  const auto& parameters = mpi::routine(call.routine).parameters;
  std::vector<size_t> blamable;
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (verdictBlaming(parameters[index].role) != Verdict::Fine && call.arguments[index] != noOperand)
      blamable.push_back(index);
  }
  if (blamable.empty()) return {std::move(sketch)};
  const size_t index = random.oneOf(blamable);
  const std::vector<OperandId> others = confusions(sketch, step, index);
  if (others.empty()) return {std::move(sketch)};
  call.arguments[index] = random.oneOf(others);
  replaceCall(sketch, step, std::move(call));
  return {std::move(sketch), {}, step, verdictBlaming(parameters[index].role)};
}

Damage injectCall(Sketch sketch, Random& random) {
  const std::vector<int> steps = callsWhere(sketch, [](const mpi::Routine& routine) {
    return routine.form == mpi::Form::Blocking &&
           (routine.operation == mpi::Operation::Bcast || routine.operation == mpi::Operation::Allreduce);
  });
  if (steps.empty()) return {std::move(sketch)};
  // The call is repeated further down, before anything could have changed what it sends.
  const int original = random.oneOf(steps);
  const Call call = *sketch.steps[original].call;
  const OperandId buffer = baseOf(sketch, call.arguments.front());
  if (buffer == noOperand || !sketch.operands[buffer].isVariable()) return {std::move(sketch)};
  const auto changes = [&](const Mention& mention) {
    return writes(mention.use) && (mention.operand == buffer ||
                                   std::ranges::count(sketch.operands[call.arguments.front()].parts, mention.operand));
  };
  int step = original + 1;
  for (int left = random.below(8); left > 0; --left, ++step) {
    const Step& next = sketch.steps[step];
    if (next.kind > StepKind::Mpi || next.kind == StepKind::Jump || !sketch.steps[step + 1].followsGap ||
        std::ranges::any_of(next.mentions, changes))
      break;
  }
  Step copy = sketch.steps[original];
  sketch.steps.insert(sketch.steps.begin() + step, std::move(copy));
  return {std::move(sketch), {}, step, Verdict::Unnecessary};
}

Damage foldNonblocking(Sketch sketch, Random& random) {
  const std::vector<int> posts = callsWhere(sketch, [](const mpi::Routine& routine) {
    return communicates(routine) && routine.form == mpi::Form::Nonblocking && routine.sibling(mpi::Form::Blocking);
  });
  if (posts.empty()) return {std::move(sketch)};
  const int post = random.oneOf(posts);
  const Call call = *sketch.steps[post].call;
  const Lineage lineage(sketch);
  const std::vector<int> waits =
      callsWhere(sketch, [](const mpi::Routine& routine) { return routine.operation == mpi::Operation::Wait; });
  const auto wait = std::ranges::find_if(waits, [&](int step) {
    return step > post && sketch.steps[step].call->argument(Role::Request) == call.argument(Role::Request);
  });
  const auto isWork = [](const Step& step) {
    return step.kind == StepKind::Loop || (step.kind == StepKind::Plain && !step.calleeTokens.empty());
  };
  if (wait == waits.end() || lineage.step(*wait).parent != lineage.step(post).parent ||
      std::none_of(sketch.steps.begin() + post, sketch.steps.begin() + *wait, isWork)) {
    return {std::move(sketch)};
  }
  const mpi::Routine& blocking = *mpi::routine(call.routine).sibling(mpi::Form::Blocking);
  Call folded{blocking.id, {call.arguments.begin(), call.arguments.end() - 1}};
  if (blocking.has(Role::Status)) folded.arguments.push_back(sketch.steps[*wait].call->argument(Role::Status));
  replaceCall(sketch, post, std::move(folded));
  sketch.steps.erase(sketch.steps.begin() + *wait);
  return {std::move(sketch), {}, post, Verdict::CouldOverlap};
}

void isolate(Sketch& sketch) {
  for (Step& step : sketch.steps) step.calleeTokens.clear();
  for (Operand& operand : sketch.operands) operand.rolesElsewhere = 0;
}

void makeFragment(Sketch& sketch) {
  isolate(sketch);
  const auto isConstant = [&](const Mention& each) {
    return sketch.operands[each.operand].source == Source::NamedConstant;
  };
  for (Step& step : sketch.steps) {
    if (std::ranges::none_of(step.mentions, isConstant)) continue;
    if (step.comparison == Comparison::IsZero) step.comparison = Comparison::IsEqual;
    if (step.comparison == Comparison::IsNotZero) step.comparison = Comparison::IsNotEqual;
  }
  for (Operand& operand : sketch.operands) {
    if (operand.shape.length > longestLiteralExtent) operand.shape.length = 0;
    const bool isOutside = operand.source == Source::Global && operand.parts.empty();
    if (!isOutside && operand.source != Source::NamedConstant) continue;
    operand.source = Source::Undeclared;
    operand.shape = {};
  }
}

}  // namespace mpils::inference
