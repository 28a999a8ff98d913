#include "inference/decoding/disputing.h"

namespace mpils::inference {
namespace {

// Chosen on the validation repositories.
constexpr float worthAsking = 0.15F;
constexpr float leastBelief = 0.003F;
constexpr float evenOdds = 25;

/// MPI_IN_PLACE makes MPI ignore the count beside it, unless that count also describes the other buffer.
bool isIgnored(const Sketch& sketch, const Call& call, size_t index) {
  const mpi::Role role = mpi::routine(call.routine).parameters[index].role;
  if (role != mpi::Role::SendCount && role != mpi::Role::RecvCount) return false;
  const OperandId buffer = bufferBefore(call, index);
  return buffer != noOperand && sketch.operands[buffer].source == Source::MpiConstant &&
         mpi::constants()[sketch.operands[buffer].value].meaning == mpi::Meaning::InPlace;
}

/// Names the blamed argument and a better one, and multiplies the verdict's odds by those against what is written.
void findReplacement(Ensemble& ensemble, Sketch sketch, Dispute& dispute) {
  const Call written = *sketch.steps[dispute.step].call;
  sketch.steps.erase(sketch.steps.begin() + dispute.step);
  const Lineage lineage(sketch);
  const Window window = encodeWindow(lineage, dispute.step - windowSteps / 2, true);
  ensemble.read(window);
  const auto& parameters = mpi::routine(written.routine).parameters;
  float leastPlausible = 1;
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (verdictBlaming(parameters[index].role) != dispute.verdict || written.arguments[index] == noOperand ||
        isIgnored(sketch, written, index))
      continue;
    const Question question = askArgument(lineage, window, dispute.step, written, index);
    const std::vector<float> odds = ensemble.answer(question);
    const auto operandOf = [&](size_t candidate) { return window.operandIds[question.candidates[candidate]]; };
    std::optional<float> plausible;
    for (size_t candidate = 0; candidate < odds.size(); ++candidate) {
      if (operandOf(candidate) == written.arguments[index]) plausible = odds[candidate];
    }
    // What only this call mentions is no candidate, so nothing can be said against it.
    if (!plausible || *plausible >= leastPlausible) continue;
    const OperandId best = operandOf(std::ranges::max_element(odds) - odds.begin());
    if (best == written.arguments[index]) continue;
    leastPlausible = *plausible;
    dispute.parameter = static_cast<int32_t>(index);
    dispute.replacement = best;
  }
  const float odds = dispute.confidence / std::max(1 - dispute.confidence, leastBelief) * (1 - leastPlausible) /
                     (leastPlausible + leastBelief);
  dispute.confidence = odds / (odds + evenOdds);
}

}  // namespace

std::vector<Dispute> disputeCalls(Ensemble& ensemble, const Sketch& sketch, const Reading& survey, float least) {
  std::vector<Dispute> disputes;
  for (int step = 1; step < std::ssize(sketch.steps); ++step) {
    if (!sketch.steps[step].call) continue;
    const auto& odds = survey.verdicts[step];
    const auto* worst = std::max_element(odds.begin() + 1, odds.end());
    Dispute dispute{step, static_cast<Verdict>(worst - odds.begin()), *worst};
    if (dispute.confidence < worthAsking) continue;
    if (dispute.verdict >= Verdict::WrongBuffer) findReplacement(ensemble, sketch, dispute);
    if (dispute.confidence >= least) disputes.push_back(dispute);
  }
  return disputes;
}

}  // namespace mpils::inference
