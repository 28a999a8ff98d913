// `mpils scaling`: fits a performance model on small runs, measures a machine, and predicts from the two.
#pragma once

#include <string>
#include <vector>

#include "server/cli/commands.h"

namespace mpils::cli {

constexpr int maxScalingRanks = 1 << 20;

struct ScalingArguments {
  std::vector<std::string> programArguments;
  std::vector<std::string> sources;
  std::vector<int> rankCounts{1, 2, 3, 4, 5};
  int ranks = 0;                        ///< To predict for, or to calibrate on.
  std::vector<std::string> parameters;  ///< Each as NAME=VALUE,…
  std::string output;
  std::string model;
  std::string machine;
  std::string flags;
  std::string build;
  std::string program;
  std::string prepare;
  std::string input;
  std::string launcher;
  std::string library;
  int gridDimensions = 2;
  std::string format = "text";
  std::string plot;
};

/// `action` is fit, predict, show or calibrate.
ExitStatus scalingRun(const std::string& action, const ScalingArguments& arguments);

}  // namespace mpils::cli
