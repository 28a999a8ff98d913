// A program's performance model: what it counts, as formulas. docs/scaling.md defines each figure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/profile/sources.h"
#include "measure/scaling/formula.h"
#include "measure/scaling/machine.h"
#include "measure/scaling/work.h"

namespace mpils::scaling {

struct Count {
  Formula formula;
  std::optional<Formula> onOneRank;  ///< Where a lone rank takes another path.
  bool isExact = true;               ///< It gives every run's count to the last digit.
  double error = 0;                  ///< The worst relative miss of runs that were left out of the fit.
  std::string doubt;                 ///< Why it should not be trusted. Usually empty.

  /// Never negative.
  double at(const Point& point) const;
  /// "8·n (0 on one rank)"
  std::string pretty() const;
};

/// `busiest`, kept between the mean of `total` and all of it.
double busiestShare(const Count& busiest, const Count& total, const Point& point);

struct Place {
  std::string path;
  uint32_t line = 0;
  std::string function;  ///< The MPI routine of a site; the procedure of a block.

  /// "cg.f90:812"
  std::string text() const;
  auto operator<=>(const Place&) const = default;
};

struct Block {
  Place place;
  Work work;
  Count passes;  ///< Summed over ranks.
  Count busiestPasses;
};

/// Time depends on the rank that does the most, so that rank's counts stand beside the sums.
struct Site {
  Place place;
  std::string starts;  ///< At MPI_Start: the routine that made the requests.
  Count calls;
  Count bytes;
  Count busiestCalls;
  Count busiestMessages;
  Count busiestBytes;  ///< Sent or fetched.
  Count members;       ///< Of a collective's communicator.

  /// The first doubt about `calls` or `bytes`.
  std::string doubt() const;
};

struct Axis {
  std::string name;
  std::vector<double> values;  ///< Rising.
};

/// How much longer than the machine's rates say the compiled program takes. It stands for what the counts can't show,
/// such as vector instructions and missed branches.
struct Slowdown {
  double core = 1;
  double memory = 1;
  double crowded = 1;  ///< On top of both, on the most ranks that were timed and beyond.
};

/// One run of the program as its user builds it.
struct Timing {
  Point point;
  double computeSeconds = 0;
};

struct Model {
  Axis ranks{"p"};
  std::vector<Axis> parameters;
  int gridDimensions = 2;
  std::string counter;  ///< What counted the blocks: "clang's LLVM IR".
  std::vector<Site> sites;
  std::vector<Block> blocks;
  Count workingSet;  ///< Bytes on a typical rank.
  Machine machine;   ///< Where it was fitted.
  Slowdown slowdown;
  std::vector<Timing> timings;
  std::vector<std::string> warnings;  ///< About the model as a whole.
  profile::Sources sources;

  /// Of a site's bytes on the busiest rank, or of its calls if it sends none.
  std::string growthOf(const Site& site) const;
};

std::string toJson(const Model& model);
/// Throws profile::Error, which names the file.
Model readModel(const std::string& path);

}  // namespace mpils::scaling
