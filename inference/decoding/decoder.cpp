#include "inference/decoding/decoder.h"

#include <xxhash.h>

#include <numeric>

#include "inference/decoding/disputing.h"
#include "inference/decoding/placing.h"

namespace mpils::inference {
namespace {

using mpi::Role;

constexpr int windowMargin = 20;
constexpr size_t maxRemembered = 256;
constexpr size_t maxCompletions = 5;

uint64_t hashOf(const Window& window) {
  uint64_t hash = 0;
  const auto add = [&](const auto& array) {
    hash = XXH3_64bits_withSeed(array.data(), array.size() * sizeof array[0], hash);
  };
  for (const Bags* bags : {&window.steps, &window.operands, &window.mentions}) {
    add(bags->tokens);
    add(bags->starts);
  }
  add(window.mentionPositions);
  add(window.mentionOperands);
  add(window.relations);
  return hash;
}

/// The one tag that the function sends more often than it receives, or the other way round.
OperandId unmatchedTag(const Lineage& lineage, int gap, Role role) {
  const int direction = role == Role::RecvTag ? 1 : -1;
  if (lineage.operand(anyTag).sentMinusReceived) return noOperand;
  OperandId found = noOperand;
  for (OperandId id = 0; id < std::ssize(lineage.sketch().operands); ++id) {
    if (lineage.operand(id).sentMinusReceived * direction <= 0) continue;
    if (found != noOperand) return noOperand;
    found = id;
  }
  if (found == noOperand || !lineage.isVisible(found, gap)) return noOperand;
  // A tag that is computed may have another value here.
  const auto isWrite = [](const Occurrence& each) { return writes(each.use) && each.use != Use::Declare; };
  const bool isFixed = lineage.sketch().operands[found].source != Source::Expression &&
                       std::ranges::count_if(lineage.operand(found).occurrences, isWrite) <= 1;
  return isFixed ? found : noOperand;
}

/// An argument that follows from the program, or noOperand.
OperandId derive(const Lineage& lineage, int gap, const Call& call, size_t index) {
  const Sketch& sketch = lineage.sketch();
  const mpi::Parameter& parameter = mpi::routine(call.routine).parameters[index];
  if (parameter.role == Role::SendTag || parameter.role == Role::RecvTag)
    return unmatchedTag(lineage, gap, parameter.role);
  const OperandId buffer = bufferBefore(call, index);
  if (buffer == noOperand) return noOperand;
  const Operand& operand = sketch.operands[buffer];
  const bool isScalar = operand.isVariable() && !operand.shape.dimensions &&
                        operand.shape.element != Element::Character && operand.shape.element != Element::Unknown &&
                        operand.shape.element != Element::Record;
  if (isCount(parameter.role) && !parameter.isAddress() && isScalar) return smallNumber(1);
  // An array may well travel as a derived datatype, which only the model can tell.
  return isScalar && fits(sketch, typeOfBuffer, parameter, buffer) ? typeOfBuffer : noOperand;
}

bool isLikely(const Proposal& proposal) { return proposal.confidence >= threshold::likely; }

}  // namespace

Reply Decoder::answer(const Request& request) {
  const Sketch& sketch = request.sketch;
  if (request.task == Task::Restore) return {restore(sketch), {}};
  if (request.task != Task::Review && (request.gap < 1 || request.gap >= std::ssize(sketch.steps))) return {};
  if (request.task == Task::Fill) return {{{request.gap, complete(sketch, request.gap, request.routine)}}, {}};
  const Reading reading = survey(sketch);
  if (request.task == Task::Complete) return {completionsAt(sketch, reading, request.gap), {}};
  Reply reply{suspect(sketch, reading, threshold::suspicion),
              disputeCalls(ensemble_, sketch, reading, threshold::dispute)};
  for (Proposal& proposal : reply.proposals) proposal.call = complete(sketch, proposal.gap, proposal.call.routine);
  return reply;
}

const Reading& Decoder::read(const Window& window) {
  const uint64_t hash = hashOf(window);
  if (const auto known = readings_.find(hash); known != readings_.end()) return known->second;
  if (readings_.size() == maxRemembered) readings_.clear();
  ++windowsInferred_;
  return readings_[hash] = ensemble_.read(window);
}

Reading Decoder::survey(const Sketch& sketch) {
  const Lineage lineage(sketch);
  const int steps = std::ssize(sketch.steps);
  const auto routines = std::ssize(ensemble_.routines());
  Reading all{std::vector<Odds>(routines), {{}}};
  for (int next = 1; next < steps;) {
    const Window window = encodeWindow(lineage, next - windowMargin, false);
    const Reading& reading = read(window);
    const int from = window.positionOf(next);
    const int to = window.holds(steps - 1) ? window.size() : window.size() - windowMargin;
    all.odds.insert(all.odds.end(), reading.odds.begin() + from * routines, reading.odds.begin() + to * routines);
    all.verdicts.insert(all.verdicts.end(), reading.verdicts.begin() + from, reading.verdicts.begin() + to);
    next = window.stepAt(to);
  }
  return all;
}

std::vector<Proposal> Decoder::place(const Sketch& sketch, const Reading& survey, float least) const {
  const Calibration calibrate = ensemble_.model().calibrations[hasCalls(sketch)];
  std::vector<Proposal> proposals = placeCalls(sketch, survey.odds, ensemble_.routines(), threshold::guess);
  for (Proposal& proposal : proposals) proposal.confidence = calibrate(proposal.confidence);
  std::erase_if(proposals, [&](const Proposal& proposal) { return proposal.confidence < least; });
  return proposals;
}

std::vector<Proposal> Decoder::suspect(const Sketch& sketch, const Reading& survey, float least) const {
  std::vector<Proposal> suspects = poolByPurpose(place(sketch, survey, threshold::guess));
  std::erase_if(suspects, [&](const Proposal& proposal) { return proposal.confidence < least; });
  return suspects;
}

std::vector<Proposal> Decoder::restore(const Sketch& sketch) {
  std::vector<Proposal> proposals = place(sketch, survey(sketch), 0);
  if (std::ranges::none_of(proposals, isLikely)) return proposals;
  Sketch filled = sketch;
  const std::vector<int> gaps = completeInTurn(filled, proposals);
  if (hasCalls(sketch)) return proposals;
  for (Proposal& next : place(filled, survey(filled), threshold::sequel)) {
    if (isBoilerplate(mpi::routine(next.call.routine))) continue;
    next.call = complete(filled, next.gap, next.call.routine);
    // Calls that were put into the same gap keep their side of this one.
    const auto inserted = std::count(gaps.begin(), gaps.begin() + next.gap, gaps[next.gap]);
    next.gap = gaps[next.gap];
    std::erase_if(proposals, [&](const Proposal& guess) {
      return !isLikely(guess) && guess.call.routine == next.call.routine && std::abs(guess.gap - next.gap) <= nearLines;
    });
    auto place = std::ranges::lower_bound(proposals, next.gap, {}, &Proposal::gap);
    for (auto left = inserted; left > 0 && place != proposals.end(); ++place) left -= isLikely(*place);
    proposals.insert(place, std::move(next));
  }
  return proposals;
}

Call Decoder::complete(const Sketch& sketch, int gap, mpi::RoutineId routine) {
  Call call{routine, {}};
  const auto& parameters = mpi::routine(routine).parameters;
  if (std::ranges::all_of(parameters, &mpi::Parameter::onlyInC))
    return {routine, std::vector(parameters.size(), noOperand)};
  const Lineage lineage(sketch);
  const Window window = encodeWindow(lineage, gap - windowSteps / 2, true);
  ensemble_.read(window);
  for (size_t index = 0; index < parameters.size(); ++index) {
    OperandId argument = derive(lineage, gap, call, index);
    if (argument == noOperand && !parameters[index].onlyInC) {
      const Question question = askArgument(lineage, window, gap, call, index);
      const std::vector<float> odds = ensemble_.answer(question);
      if (!odds.empty())
        argument = window.operandIds[question.candidates[std::ranges::max_element(odds) - odds.begin()]];
    }
    call.arguments.push_back(argument);
  }
  return call;
}

/// Each likely call is put into the sketch before the next one is completed, so that their arguments agree. Returns,
/// for each gap that the sketch then has, the original one in which it lies.
std::vector<int> Decoder::completeInTurn(Sketch& sketch, std::vector<Proposal>& proposals) {
  std::vector<int> gaps(sketch.steps.size());
  std::iota(gaps.begin(), gaps.end(), 0);
  int inserted = 0;
  for (Proposal& proposal : proposals) {
    if (!isLikely(proposal)) continue;
    const int gap = proposal.gap + inserted++;
    proposal.call = complete(sketch, gap, proposal.call.routine);
    sketch.steps.insert(sketch.steps.begin() + gap, stepFor(sketch, proposal.call));
    gaps.insert(gaps.begin() + gap, proposal.gap);
  }
  return gaps;
}

std::vector<Proposal> Decoder::completionsAt(const Sketch& sketch, const Reading& survey, int gap) {
  const auto& routines = ensemble_.routines();
  std::vector<Proposal> proposals;
  float total = 0;
  for (size_t index = 0; index < routines.size(); ++index) {
    const Odds& odds = survey.odds[gap * routines.size() + index];
    // Of several calls that belong here, the user is typing the first.
    proposals.push_back(
        {.gap = gap, .call = {routines[index], {}}, .confidence = odds.atLeast[0] * (1.5F - odds.order)});
    total += proposals.back().confidence;
  }
  std::ranges::stable_sort(proposals, std::greater(), &Proposal::confidence);
  proposals.resize(std::min(proposals.size(), maxCompletions));
  for (Proposal& proposal : proposals) {
    proposal.confidence = total > 0 ? proposal.confidence / total : 0;
    proposal.call = complete(sketch, gap, proposal.call.routine);
  }
  return proposals;
}

}  // namespace mpils::inference
