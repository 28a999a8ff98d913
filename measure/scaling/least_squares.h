// The linear algebra of fitting: which few of many columns reproduce the data. Its source is the only user of Eigen.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace mpils::scaling {

using Column = std::vector<double>;

/// The coefficients that minimise the squared residual, with each row multiplied by its weight. A weight of 0 leaves a
/// row out. Empty if the rows that remain don't determine the coefficients.
std::optional<std::vector<double>> solve(const std::vector<const Column*>& columns, const Column& data,
                                         const Column& weights);

struct Subset {
  std::vector<size_t> columns;  ///< Rising.
  double residual = 0;          ///< As a part of the weighted data.

  bool isExact() const { return residual < 1e-10; }
};

/// A beam search. Returns the `width` best subsets of one column, of two, and so on, each size by rising residual. It
/// ends with `maxSize`, or with the first size that has an exact subset.
std::vector<std::vector<Subset>> bestSubsets(const std::vector<const Column*>& columns, const Column& data,
                                             const Column& weights, size_t maxSize, size_t width);

}  // namespace mpils::scaling
