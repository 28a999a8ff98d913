#include "inference/encoding/critique.h"

#include "inference/encoding/example.h"

namespace mpils::inference {
namespace {

/// Of the calls on either side, how many are compared with one.
constexpr std::ptrdiff_t reach = 16;
constexpr int siblingReach = 4;

bool isSet(const Occurrence& occurrence) { return writes(occurrence.use) && occurrence.use < Use::ErrorCode; }

/// How often an argument recurs in the other calls.
struct Recurrence {
  int asSame = 0;         ///< For the same kind of parameter.
  int asOther = 0;        ///< For another kind.
  int inSameRoutine = 0;  ///< At the same place.
  int inSameBody = 0;     ///< For the same kind of parameter.
  int rivals = 0;         ///< Parameters of that kind that have another argument.
  int withBuffer = 0;     ///< Beside the same buffer.
  int rivalWithBuffer = 0;
};

bool sizes(const Lineage& lineage, OperandId id, OperandId buffer) {
  const Sketch& sketch = lineage.sketch();
  const Operand& array = sketch.operands[buffer];
  if (id == lengthOfBuffer || std::ranges::count(array.extents, id)) return true;
  if (array.shape.length > 1 && sketch.operands[id].value == array.shape.length) return true;
  return std::ranges::any_of(lineage.operand(buffer).occurrences, [&](const Occurrence& occurrence) {
    return mentions(sketch.steps[occurrence.step], id, Use::Extent) ||
           mentions(sketch.steps[lineage.step(occurrence.step).parent], id, Use::Bound);
  });
}

}  // namespace

Critique::Critique(const Lineage& lineage) : lineage_(lineage), sketch_(lineage.sketch()) {
  for (int step = 1; step < std::ssize(sketch_.steps); ++step) {
    const auto& call = sketch_.steps[step].call;
    if (call && communicates(mpi::routine(call->routine))) calls_.push_back(step);
  }
}

void Critique::describeCall(Bags& bags, int step) const {
  if (!std::ranges::binary_search(calls_, step)) return;
  const Call& call = *sketch_.steps[step].call;
  for (size_t index = 0; index < call.arguments.size(); ++index) {
    if (call.arguments[index] != noOperand) describeArgument(bags, step, index);
  }
  describeRepetition(bags, step);
}

void Critique::describeArgument(Bags& bags, int step, size_t index) const {
  const Call& call = *sketch_.steps[step].call;
  const mpi::Parameter& parameter = mpi::routine(call.routine).parameters[index];
  const Verdict kind = verdictBlaming(parameter.role);
  if (kind == Verdict::Fine) return;
  const OperandId id = call.arguments[index], buffer = baseOf(sketch_, bufferBefore(call, index));

  Recurrence seen;
  const std::ptrdiff_t own = std::ranges::lower_bound(calls_, step) - calls_.begin();
  for (auto at = std::max<std::ptrdiff_t>(own - reach, 0); at < std::min(own + reach, std::ssize(calls_)); ++at) {
    if (at == own) continue;
    const Call& other = *sketch_.steps[calls_[at]].call;
    for (size_t place = 0; place < other.arguments.size(); ++place) {
      const Verdict otherKind = verdictBlaming(mpi::routine(other.routine).parameters[place].role);
      const bool isEqual = other.arguments[place] == id;
      seen.asOther += isEqual && otherKind != kind;
      if (otherKind != kind) continue;
      ++(isEqual ? seen.asSame : seen.rivals);
      seen.inSameRoutine += isEqual && other.routine == call.routine;
      seen.inSameBody += isEqual && lineage_.step(calls_[at]).parent == lineage_.step(step).parent;
      if (buffer != noOperand && baseOf(sketch_, bufferBefore(other, place)) == buffer)
        ++(isEqual ? seen.withBuffer : seen.rivalWithBuffer);
    }
  }
  const Operand& operand = sketch_.operands[id];
  const Value value = lineage_.valueAt(baseOf(sketch_, id), step);
  bags.add(token("passed again", kind, magnitude(seen.asSame, 2), magnitude(seen.rivals, 2)));
  bags.add(token("passed alike", kind, seen.inSameRoutine > 0, seen.inSameBody > 0, parameter.direction));
  bags.add(
      token("passed as", kind, operand.source, operand.source == Source::Number ? magnitude(operand.value, 3) : 0));
  if (seen.asOther && operand.source != Source::Number) bags.add(token("passed otherwise", kind, seen.asSame > 0));
  if (kind == Verdict::WrongTag) {
    bags.add(token("tag balance", parameter.role, std::clamp<int>(lineage_.operand(id).sentMinusReceived, -1, 1),
                   lineage_.countOf(Purpose::Send) == lineage_.countOf(Purpose::Receive)));
  }
  if (kind == Verdict::WrongBuffer) {
    const Occurrence* next = lineage_.from(baseOf(sketch_, id), step + 1);
    bags.add(token("buffer was", parameter.direction, value.lastWrite));
    bags.add(token("buffer will be", parameter.direction, next ? next->use : Use::None));
  } else {
    bags.add(token("argument from", kind, value.origins & (FromRank | FromSize)));
  }
  if (kind != Verdict::WrongCount || buffer == noOperand) return;
  const bool isOne = id == smallNumber(1);
  bags.add(token("counts", sketch_.operands[buffer].shape.dimensions > 0, isOne, sizes(lineage_, id, buffer)));
  bags.add(token("counts as before", seen.withBuffer > 0, seen.rivalWithBuffer > 0));
}

void Critique::describeRepetition(Bags& bags, int step) const {
  const Call& call = *sketch_.steps[step].call;
  const auto own = std::ranges::lower_bound(calls_, step);
  for (auto earlier = own; earlier != calls_.begin() && own - earlier < reach;) {
    if (sketch_.steps[*--earlier].likeness.exact != sketch_.steps[step].likeness.exact) continue;
    const auto isChanged = [&](const Mention& mention) {
      return std::ranges::any_of(lineage_.operand(mention.operand).occurrences, [&](const Occurrence& each) {
        return each.step > *earlier && each.step < step && isSet(each);
      });
    };
    return bags.add(token("repeats", mpi::routine(call.routine).isCollective,
                          std::ranges::any_of(sketch_.steps[step].mentions, isChanged),
                          lineage_.step(*earlier).parent == lineage_.step(step).parent));
  }
}

void Critique::describeGap(Bags& bags, int gap) const {
  if (std::ranges::binary_search(calls_, gap - 1)) describeSibling(bags, gap - 1, 1);
  if (std::ranges::binary_search(calls_, gap)) describeSibling(bags, gap, -1);
}

void Critique::describeSibling(Bags& bags, int step, int direction) const {
  const Call& call = *sketch_.steps[step].call;
  const OperandId buffer = baseOf(sketch_, call.arguments.empty() ? noOperand : call.arguments.front());
  if (buffer == noOperand) return;
  int setAt = 0;
  for (const Occurrence& each : lineage_.operand(buffer).occurrences) {
    if (each.step < step && isSet(each) && each.use != Use::Pass && !sketch_.steps[each.step].call) setAt = each.step;
  }
  if (setAt == 0) return;
  std::vector<OperandId> row;
  for (int near = std::max(1, setAt - siblingReach); near < std::min(step, setAt + siblingReach + 1); ++near) {
    for (const Mention& mention : sketch_.steps[near].mentions) {
      const bool isFilled = writes(mention.use) && mention.use < Use::MpiWrite && mention.use != Use::Count;
      if (isFilled && !sketch_.steps[near].call && !std::ranges::count(row, mention.operand))
        row.push_back(mention.operand);
    }
  }
  const std::ptrdiff_t next = std::ranges::find(row, buffer) - row.begin() + direction;
  if (next < 0 || next >= std::ssize(row)) return;
  const bool isPassed = std::ranges::any_of(lineage_.operand(row[next]).occurrences, [&](const Occurrence& each) {
    return each.step > setAt && sketch_.steps[each.step].call;
  });
  bags.add(token("sibling", direction, isPassed, purposeOf(mpi::routine(call.routine))));
  if (!isPassed) bags.add(token("sibling left", lineage_.isLacking(lineage_.valueAt(row[next], step), step)));
}

}  // namespace mpils::inference
