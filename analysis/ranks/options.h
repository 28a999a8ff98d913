// What the user may choose about rank runs.
#pragma once

#include <stop_token>
#include <vector>

namespace mpils::ranks {

struct Options {
  std::vector<int> rankCounts;  ///< Empty: 1, 2, 3, 4, 5, 8 and those that the program's constants single out.
  std::vector<int> dueCounts;   ///< Tried even where more ranks seem to show nothing new.
  std::stop_token stop;         ///< Once requested, runs end early and their report is to be discarded.
  bool hasSpareThread = false;
  bool hasOwnMonitors = false;  ///< Not those of the rules. Every run is then made for them, and none remembered.
};

}  // namespace mpils::ranks
