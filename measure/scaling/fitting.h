// Turns what was counted in each run into a formula, and says how far to trust it.
#pragma once

#include <map>
#include <vector>

#include "measure/scaling/search.h"

namespace mpils::scaling {

/// Every combination of the axes' values. The first axis must be the ranks, and changes fastest.
std::vector<Point> pointsOf(const std::vector<Axis>& axes, int gridDimensions);

class Fitter {
 public:
  /// As for pointsOf.
  Fitter(std::vector<Axis> axes, int gridDimensions);

  const std::vector<Point>& points() const { return points_; }
  /// `values` has one for each point. Among formulas that fit, one that resembles `related` is preferred.
  Count fit(const Column& values, Scope scope, const Formula& related = {});
  /// For a figure of one rank that is measured, with noise.
  Count fitTrend(const Column& values);

 private:
  struct Factors;

  Count fit(const Column& values, const SearchOptions& options);
  Factors factorize(Table table, const SearchOptions& options);
  Finding remembered(Table table, const SearchOptions& options);

  std::vector<Axis> axes_;
  int gridDimensions_;
  std::vector<Point> points_;
  /// Most of a program's counts are multiples of a few.
  std::map<std::string, Finding> findings_;
};

}  // namespace mpils::scaling
