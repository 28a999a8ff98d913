// The small runs that a model is fitted on: builds the program, and runs it at every rank count and problem size.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "measure/profile/profile.h"
#include "measure/scaling/counts.h"

namespace mpils::scaling {

/// {p} and each parameter's {name} are replaced in all the texts but the sources.
struct Experiment {
  Words sources;
  std::string flags;
  std::string buildCommand;  ///< Instead of sources.
  std::string program;       ///< What the build command makes. May be empty.
  std::string prepareCommand;
  std::string inputFile;  ///< For standard input.
  Words arguments;
  std::string launcher;
  std::string profilerLibrary;
  Axis ranks{"p"};
  std::vector<Axis> parameters;
  int gridDimensions = 2;

  /// The ranks, then the parameters.
  std::vector<Axis> axes() const;
};

struct Observation {
  profile::Profile profile;
  std::vector<RankCounts> ranks;
};

struct Observations {
  std::vector<Observation> runs;  ///< In the order of pointsOf.
  std::vector<Timing> timings;
  std::string counter;
  std::vector<std::string> warnings;
};

/// Throws profile::Error for what would make every run pointless.
void checkExperiment(const Experiment& experiment);

/// `announce` hears of each step. Throws profile::Error.
Observations observe(const Experiment& experiment, const std::function<void(const std::string&)>& announce);

}  // namespace mpils::scaling
