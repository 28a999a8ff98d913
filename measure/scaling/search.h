// Finds the sum of terms behind a table of counts. Counts carry no noise, so the shortest formula that gives them to
// the last digit wins, unless it is longer than the counts themselves. Then cross-validation picks an approximation.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/scaling/terms.h"

namespace mpils::scaling {

/// A value at every combination of the axes' values.
struct Table {
  std::vector<Axis> axes;
  std::vector<Point> points;
  Column values;

  /// The greatest common divisor of the values, or 1 if some aren't whole.
  double unit() const;
};

struct Sum {
  double scale = 1;
  std::vector<std::pair<double, Product>> terms;

  /// Without the scale.
  std::string text() const;
};

struct Finding {
  Sum sum;
  bool isExact = false;
  double bits = 0;           ///< To write the formula and what it misses.
  double error = 0;          ///< The worst relative miss when the runs at one value of an axis are left out.
  std::string untestedAxis;  ///< One with too few values to leave any out.
  std::optional<Sum> rival;  ///< As exact and nearly as short, yet different on many ranks.
};

Finding search(const Table& table, const SearchOptions& options);

}  // namespace mpils::scaling
