// What the user may choose about rank runs.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace mpils::ranks {

/// A run as the user starts it.
struct GivenRun {
  std::optional<int> rankCount;
  std::vector<std::string> arguments;
  /// The text of a file that the program opens by that name, or of standard input for an empty name.
  std::function<std::optional<std::string_view>(const std::string&)> read;
};

struct Options {
  std::vector<int> rankCounts;      ///< Empty: 1, 2, 3, 4, 5, 8 and those that the program's constants single out.
  std::vector<int> dueCounts;       ///< Tried even where more ranks seem to show nothing new.
  std::vector<GivenRun> givenRuns;  ///< They replace the runs with stand-in inputs.
  std::stop_token stop;             ///< Once requested, runs end early and their report is to be discarded.
  bool hasSpareThread = false;
  bool hasOwnMonitors = false;  ///< Not those of the rules. Every run is then made for them, and none remembered.
};

}  // namespace mpils::ranks
