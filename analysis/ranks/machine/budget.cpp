#include "analysis/ranks/machine/budget.h"

#include <algorithm>
#include <bit>
#include "analysis/ranks/slice/traits.h"

namespace mpils::ranks {
namespace {

constexpr uint64_t tableAllowance = 60000;
constexpr uint64_t numericAllowance = 3000;
constexpr uint64_t speculationAllowance = 30000;
/// Steps that a communicating loop takes before the ranks try to shorten it.
constexpr uint64_t communicatingAllowance = 20000;
constexpr uint64_t reduction = 10;
constexpr uint64_t stepsOfExactNumerics = 5000;
constexpr uint64_t stepsOfSmallProgram = 150000;

}  // namespace

uint64_t Budget::allowance(uint64_t generous) const {
  return steps_ > stepsOfSmallProgram || quiet_.isReduced ? generous / reduction : generous;
}

bool Budget::sweepsNumerics() const { return steps_ > stepsOfExactNumerics; }

void Budget::beginSpeculation() { speculationDeadline_ = steps_ + allowance(speculationAllowance); }

Budget::Allowance Budget::beginQuietLoop(bool storesIntegers, bool hasOverrun) {
  const Allowance outer = quiet_;
  quiet_.isReduced |= hasOverrun;
  const uint64_t deadline = steps_ + allowance(storesIntegers ? tableAllowance : numericAllowance);
  quiet_.deadline = outer.deadline == 0 ? deadline : std::min(deadline, outer.deadline);
  return outer;
}

bool Budget::endQuietLoop(const Allowance& outer, uint64_t firstStep) {
  quiet_ = outer;
  return steps_ - firstStep > tableAllowance / reduction;
}

bool Budget::isTooCostly(const LoopProgress& loop) const {
  const bool isOverdue = steps_ > quiet_.deadline;
  if (!loop.remaining) return isOverdue;
  const uint64_t eachCosts = std::max<uint64_t>((steps_ - loop.firstStep) / loop.iteration, 1);
  if (*loop.remaining == 0 || (*loop.remaining <= fewIterations && eachCosts < numericAllowance)) return false;
  const double later = static_cast<double>(loop.repeats - 1) * static_cast<double>(loop.iteration + *loop.remaining);
  return isOverdue || (static_cast<double>(*loop.remaining) + later) * static_cast<double>(eachCosts) >
                          static_cast<double>(quiet_.deadline - steps_);
}

bool Budget::doubtsCommunicatingLoop(uint64_t firstStep, int64_t iteration) const {
  return std::has_single_bit(static_cast<uint64_t>(iteration)) &&
         steps_ - firstStep >= allowance(communicatingAllowance);
}

bool Budget::isWorthShortening(const LoopProgress& loop) {
  constexpr int64_t iterationsOfOpenLoop = 4;
  if (!loop.remaining) return loop.iteration >= iterationsOfOpenLoop;
  return *loop.remaining >= fewIterations && loop.iteration + *loop.remaining > shortLoop;
}

}  // namespace mpils::ranks
