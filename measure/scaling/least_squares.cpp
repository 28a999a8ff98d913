#include "measure/scaling/least_squares.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace mpils::scaling {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A unit column of which less remains, once others are projected out, depends on them.
constexpr double dependent = 1e-8;

VectorXd weighted(const Column& column, const Column& weights) {
  const auto rows = static_cast<Index>(column.size());
  return VectorXd::Map(column.data(), rows).cwiseProduct(VectorXd::Map(weights.data(), rows));
}

/// The weighted columns and then the data, each of length 1, as the subject of modified Gram-Schmidt steps.
struct System {
  MatrixXd matrix;
  VectorXd lengths;

  System(const std::vector<const Column*>& columns, const Column& data, const Column& weights)
      : matrix(data.size(), columns.size() + 1), lengths(columns.size() + 1) {
    for (Index j = 0; j < matrix.cols(); ++j) {
      matrix.col(j) = weighted(j == last() ? data : *columns[j], weights);
      lengths[j] = matrix.col(j).norm();
      if (lengths[j] > 0) matrix.col(j) /= lengths[j];
    }
  }

  Index last() const { return matrix.cols() - 1; }

  /// Returns what each column held of the pivot's direction.
  VectorXd projectOut(Index pivot) {
    const VectorXd direction = matrix.col(pivot) / matrix.col(pivot).norm();
    VectorXd parts(matrix.cols());
    for (Index j = 0; j < matrix.cols(); ++j) {
      parts[j] = direction.dot(matrix.col(j));
      matrix.col(j) -= parts[j] * direction;
    }
    return parts;
  }
};

struct Extension {
  double residual;
  size_t parent;
  size_t column;
};

void extend(System system, const Subset& subset, size_t parent, std::vector<Extension>& extensions) {
  for (const size_t column : subset.columns) system.projectOut(static_cast<Index>(column));
  const auto rest = system.matrix.col(system.last());
  for (Index j = 0; j < system.last(); ++j) {
    const auto column = system.matrix.col(j);
    const double square = column.squaredNorm();
    if (square < dependent * dependent) continue;
    extensions.push_back({(rest - column.dot(rest) / square * column).norm(), parent, static_cast<size_t>(j)});
  }
}

std::vector<Subset> bestOf(std::vector<Extension> extensions, const std::vector<Subset>& parents, size_t width) {
  // A subset of k columns can be reached from k parents.
  const size_t kept = std::min(extensions.size(), width * (parents.front().columns.size() + 1));
  std::ranges::nth_element(extensions, extensions.begin() + static_cast<Index>(kept), {}, &Extension::residual);
  extensions.resize(kept);
  std::vector<Subset> subsets;
  for (const Extension& extension : extensions) {
    Subset& subset = subsets.emplace_back(parents[extension.parent].columns, extension.residual);
    subset.columns.insert(std::ranges::upper_bound(subset.columns, extension.column), extension.column);
  }
  std::ranges::sort(subsets, {}, &Subset::columns);
  subsets.erase(std::ranges::unique(subsets, {}, &Subset::columns).begin(), subsets.end());
  // Among exact subsets, the earlier columns come first.
  std::ranges::stable_sort(subsets, {}, [](const Subset& subset) { return subset.isExact() ? 0 : subset.residual; });
  if (subsets.size() > width) subsets.resize(width);
  return subsets;
}

}  // namespace

std::optional<std::vector<double>> solve(const std::vector<const Column*>& columns, const Column& data,
                                         const Column& weights) {
  System system(columns, data, weights);
  const Index size = system.last();
  MatrixXd triangle(size, size + 1);
  for (Index j = 0; j < size; ++j) {
    if (system.matrix.col(j).norm() < dependent) return std::nullopt;
    triangle.row(j) = system.projectOut(j);
  }
  std::vector<double> coefficients(size);
  for (Index j = size - 1; j >= 0; --j) {
    const double unitCoefficient = triangle(j, size) / triangle(j, j);
    triangle.col(size) -= unitCoefficient * triangle.col(j);
    coefficients[j] = unitCoefficient * system.lengths[size] / system.lengths[j];
  }
  return coefficients;
}

std::vector<std::vector<Subset>> bestSubsets(const std::vector<const Column*>& columns, const Column& data,
                                             const Column& weights, size_t maxSize, size_t width) {
  const System system(columns, data, weights);
  std::vector<std::vector<Subset>> bySize;
  std::vector<Subset> parents(1);
  while (bySize.size() < maxSize) {
    std::vector<Extension> extensions;
    for (size_t i = 0; i < parents.size(); ++i) extend(system, parents[i], i, extensions);
    parents = bestOf(std::move(extensions), parents, width);
    if (parents.empty()) break;
    bySize.push_back(parents);
    if (parents.front().isExact()) break;
  }
  return bySize;
}

}  // namespace mpils::scaling
