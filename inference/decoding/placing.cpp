#include "inference/decoding/placing.h"

#include <tuple>

#include "inference/encoding/placement.h"

namespace mpils::inference {
namespace {

/// A gap that is surer than this has a call of its own, and lends nothing to its neighbours.
constexpr float ownCall = 0.6F;
constexpr float mostConfident = 0.999F;
/// Within how many steps calls with one purpose are alternatives.
constexpr int purposeReach = 12;

/// The belief in one routine along a function, from which calls are taken one by one.
class Belief {
 public:
  Belief(const std::vector<int>& lines, std::vector<Odds> odds) : lines_(lines), odds_(std::move(odds)) {}

  std::optional<Proposal> take(float least) {
    int best = -1;
    float bestScore = 0;
    for (int gap = 1; gap < std::ssize(odds_); ++gap) {
      if (first(gap) < least / 8) continue;
      const float score = pooledAt(gap) + first(gap) / 2;
      if (score > bestScore) std::tie(best, bestScore) = std::pair(gap, score);
    }
    if (best < 0 || pooledAt(best) < least) return std::nullopt;
    Proposal proposal{.gap = best, .confidence = std::min(pooledAt(best), mostConfident), .order = odds_[best].order};
    forEachLender(best, [&](int gap) { consume(gap); });
    consume(best);
    return proposal;
  }

 private:
  float first(int gap) const { return odds_[gap].atLeast[0]; }

  template <class Visit>
  void forEachLender(int centre, Visit&& visit) const {
    for (const int direction : {-1, 1}) {
      for (int gap = centre + direction; gap > 0 && gap < std::ssize(odds_); gap += direction) {
        if (std::abs(lines_[gap] - lines_[centre]) > nearLines) break;
        if (first(gap) < ownCall) visit(gap);
      }
    }
  }

  float pooledAt(int centre) const {
    float sum = first(centre);
    forEachLender(centre, [&](int gap) { sum += first(gap); });
    return std::min(sum, 1.F);
  }

  void consume(int gap) {
    auto& atLeast = odds_[gap].atLeast;
    for (int repeat = 0; repeat < maxRepeats; ++repeat) {
      atLeast[repeat] = repeat + 1 < maxRepeats ? std::min(atLeast[repeat], atLeast[repeat + 1]) : 0;
    }
  }

  const std::vector<int>& lines_;
  std::vector<Odds> odds_;
};

/// A call goes next to the statement after it, or at the end of a body next to the one before.
size_t usualPlace(const Step& step) {
  return closesBody(step.kind) || step.kind == StepKind::End ? 0 : step.asides.size();
}

Purpose purposeOfCall(const Proposal& proposal) { return purposeOf(mpi::routine(proposal.call.routine)); }

/// A program asks a communicator for its rank and size once, so several places for that are alternatives.
void mergeAlternatives(std::vector<Proposal>& proposals) {
  const auto creates = [](const Proposal& proposal) {
    return proposal.confidence >= threshold::likely && mpi::routine(proposal.call.routine).has(mpi::Role::NewComm);
  };
  if (std::ranges::any_of(proposals, creates)) return;
  for (const Purpose purpose : {Purpose::Rank, Purpose::Size}) {
    const auto asks = [&](const Proposal& proposal) { return purposeOfCall(proposal) == purpose; };
    const auto best = std::ranges::find_if(proposals, asks);
    if (best != proposals.end()) proposals.erase(std::remove_if(best + 1, proposals.end(), asks), proposals.end());
  }
}

/// The standard allows one Init, and nothing before it.
void respectInit(const Sketch& sketch, std::vector<Proposal>& proposals) {
  const auto isInit = [](const Proposal& proposal) { return purposeOfCall(proposal) == Purpose::Init; };
  const auto written = std::ranges::find_if(sketch.steps, [](const Step& step) {
    return step.call && purposeOf(mpi::routine(step.call->routine)) == Purpose::Init;
  });
  const auto proposed = std::ranges::find_if(proposals, isInit);
  if (written != sketch.steps.end()) {
    std::erase_if(proposals, isInit);
  } else if (proposed != proposals.end()) {
    const int gap = proposed->gap;
    proposals.erase(std::remove_if(proposed + 1, proposals.end(), isInit), proposals.end());
    for (Proposal& proposal : proposals) proposal.gap = std::max(proposal.gap, gap);
  }
}

}  // namespace

std::vector<int> linesOf(const Sketch& sketch) {
  std::vector<int> lines;
  int line = 0;
  for (const Step& step : sketch.steps) {
    lines.push_back(line + static_cast<int>(placeAmong(step.asides).value_or(usualPlace(step))));
    line += static_cast<int>(step.asides.size()) + step.height;
  }
  return lines;
}

std::vector<Proposal> placeCalls(const Sketch& sketch, std::span<const Odds> odds,
                                 std::span<const mpi::RoutineId> routines, float least) {
  const std::vector<int> lines = linesOf(sketch);
  std::vector<Proposal> proposals;
  for (size_t routine = 0; routine < routines.size(); ++routine) {
    std::vector<Odds> along(sketch.steps.size());
    for (size_t gap = 1; gap < along.size(); ++gap) {
      if (sketch.steps[gap].followsGap) along[gap] = odds[gap * routines.size() + routine];
    }
    Belief belief(lines, std::move(along));
    while (std::optional<Proposal> proposal = belief.take(least)) {
      proposal->call.routine = routines[routine];
      proposals.push_back(std::move(*proposal));
    }
  }
  std::ranges::stable_sort(proposals, std::greater(), &Proposal::confidence);
  mergeAlternatives(proposals);
  respectInit(sketch, proposals);
  std::ranges::stable_sort(proposals, {}, [](const Proposal& proposal) {
    const Purpose purpose = purposeOfCall(proposal);
    return std::tuple(proposal.gap, purpose != Purpose::Init, purpose == Purpose::Finalize, proposal.order);
  });
  return proposals;
}

std::vector<Proposal> poolByPurpose(std::vector<Proposal> proposals) {
  std::ranges::stable_sort(proposals, std::greater(), &Proposal::confidence);
  std::vector<Proposal> pooled;
  for (const Proposal& proposal : proposals) {
    const auto best = std::ranges::find_if(pooled, [&](const Proposal& other) {
      return purposeOfCall(other) == purposeOfCall(proposal) && std::abs(other.gap - proposal.gap) <= purposeReach;
    });
    if (best == pooled.end() || proposal.confidence > ownCall) {
      pooled.push_back(proposal);
    } else {
      best->confidence += (1 - best->confidence) * proposal.confidence;
    }
  }
  return pooled;
}

}  // namespace mpils::inference
