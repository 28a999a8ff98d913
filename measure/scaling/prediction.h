// A model's counts at a rank count and problem size, priced for a machine.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "measure/scaling/model.h"

namespace mpils::scaling {

constexpr double mostRanks = 1 << 20;

struct SiteCost {
  Place place;
  double calls = 0;  ///< Summed over ranks, like `bytes` and `rankSeconds`.
  double bytes = 0;
  double rankSeconds = 0;
  double seconds = 0;  ///< On the busiest rank, which is what it adds to the run.
  std::string_view algorithm;
  std::string growth;
};

/// The blocks of one loop or line.
struct LoopCost {
  Place place;
  double flops = 0;  ///< Summed over ranks, like `accesses`.
  double accesses = 0;
  double seconds = 0;
};

struct Cost {
  double ranks = 0;
  double computation = 0;
  double communication = 0;
  std::vector<SiteCost> sites;  ///< The costliest first, like `loops`.
  std::vector<LoopCost> loops;

  double seconds() const { return computation + communication; }
  /// The MPI call that costs most, or null if none costs anything.
  const SiteCost* dominantSite() const { return sites.empty() || sites[0].seconds == 0 ? nullptr : sites.data(); }
};

struct Prediction {
  Point parameters;
  std::string machine;
  Cost cost;
  std::vector<Cost> curve;  ///< At the powers of two, as far as they are of interest.
  /// In `curve`: the fewest ranks that come within 10% of the shortest time. Empty if that still falls at mostRanks.
  std::optional<size_t> stop;
  std::vector<std::string> warnings;
};

/// A parameter that was fitted at one value may be left out. Throws profile::Error for others, and for unknown ones.
Prediction predict(const Model& model, const Machine& machine, double ranks, Point parameters);

}  // namespace mpils::scaling
