#include "measure/scaling/fitting.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "measure/profile/figures.h"

namespace mpils::scaling {
namespace {

constexpr double badError = 0.03;
constexpr double bitsForLoneRank = 3;
constexpr int approximateDigits = 5;

template <class Keep>
Table rowsOf(const Table& table, std::vector<Axis> axes, Keep keep) {
  Table part{.axes = std::move(axes)};
  for (size_t row = 0; row < table.points.size(); ++row) {
    if (!keep(table.points[row])) continue;
    part.points.push_back(table.points[row]);
    part.values.push_back(table.values[row]);
  }
  return part;
}

bool agreeBesides(const Table& table, const std::string& axis, const Point& left, const Point& right) {
  return std::ranges::all_of(
      table.axes, [&](const Axis& other) { return other.name == axis || left.at(other.name) == right.at(other.name); });
}

/// Splits the table into a factor along one axis and a factor of the others, if it is their product.
std::optional<std::pair<Table, Table>> separate(const Table& table, size_t index) {
  const Axis& axis = table.axes[index];
  const size_t peakRow = std::ranges::max_element(table.values) - table.values.begin();
  const Point& peak = table.points[peakRow];
  std::vector<Axis> otherAxes = table.axes;
  otherAxes.erase(otherAxes.begin() + static_cast<ptrdiff_t>(index));
  Table along = rowsOf(table, {axis}, [&](const Point& point) { return agreeBesides(table, axis.name, point, peak); });
  Table rest = rowsOf(table, otherAxes, [&](const Point& point) { return point.at(axis.name) == peak.at(axis.name); });

  const double unit = along.unit();
  for (double& value : along.values) value /= unit;
  for (double& value : rest.values) value /= table.values[peakRow] / unit;
  for (size_t row = 0; row < table.points.size(); ++row) {
    const Point& point = table.points[row];
    const auto level = std::ranges::find(axis.values, point.at(axis.name));
    const auto other =
        std::ranges::find_if(rest.points, [&](const Point& at) { return agreeBesides(table, axis.name, at, point); });
    const double product = along.values[level - axis.values.begin()] * rest.values[other - rest.points.begin()];
    if (std::abs(product - table.values[row]) > 1e-13 * table.values[row]) return std::nullopt;
  }
  return std::pair(std::move(along), std::move(rest));
}

/// Writes a scale such as 8/3 as a fraction.
std::string scaled(Product product, double scale) {
  for (const int denominator : {1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 25, 50, 100}) {
    const double numerator = std::round(scale * denominator);
    if (std::abs(scale * denominator - numerator) > 1e-12 * numerator) continue;
    if (denominator > 1) product.divisors.push_back(std::to_string(denominator));
    return product.text(numerator);
  }
  return product.text(scale);
}

double rounded(double value) {
  const double unit = std::pow(10.0, std::floor(std::log10(std::abs(value))) + 1 - approximateDigits);
  return value == 0 ? 0 : std::round(value / unit) * unit;
}

std::string adviceFor(const Formula& left, const Formula& right, const Table& table, int gridDimensions) {
  constexpr unsigned mostRanks = 64;
  const auto differ = [&](const Point& point) { return std::abs(left.at(point) - right.at(point)) > 0.5; };
  // The program may accept no other kind of rank count than those that it was given.
  const auto suits = [&](bool (*isOfKind)(unsigned), unsigned ranks) {
    return isOfKind(ranks) || !std::ranges::all_of(table.axes.front().values, isOfKind);
  };
  const auto isPowerOfTwo = [](unsigned ranks) { return std::has_single_bit(ranks); };
  const auto isSquare = [](unsigned ranks) { return std::sqrt(ranks) == std::floor(std::sqrt(ranks)); };
  for (unsigned ranks = 2; ranks <= mostRanks; ++ranks) {
    if (table.axes.front().values.size() > 2 && !(suits(isPowerOfTwo, ranks) && suits(isSquare, ranks))) continue;
    const auto differOnThese = [&](const Point& point) { return differ(pointAt(point, ranks, gridDimensions)); };
    if (std::ranges::any_of(table.points, differOnThese)) return "add " + std::to_string(ranks) + " to --ranks";
  }
  return "add values to --param";
}

}  // namespace

/// A count as a product of sums, each in axes of its own.
struct Fitter::Factors {
  double scale = 1;
  std::vector<Finding> findings;

  bool isExact() const { return std::ranges::all_of(findings, &Finding::isExact); }

  double total(double Finding::* member) const {
    double sum = 0;
    for (const Finding& finding : findings) sum += finding.*member;
    return sum;
  }

  Formula formula(bool takeRivals = false) const {
    if (scale == 0) return {};
    Product product;
    double coefficient = scale;
    std::optional<Sum> onlySum;
    for (const Finding& finding : findings) {
      Sum sum = takeRivals && finding.rival ? *finding.rival : finding.sum;
      const double lead = sum.terms.front().first;
      if (sum.terms.size() == 1 || !finding.isExact) {
        sum.scale *= lead;
        for (auto& term : sum.terms) term.first = rounded(term.first / lead);
      }
      coefficient *= sum.scale;
      product *= sum.terms.size() == 1 ? sum.terms.front().second : Product{{"(" + sum.text() + ")"}};
      if (sum.terms.size() > 1) onlySum = sum;
    }
    if (onlySum && coefficient == 1 && product.factors.size() == 1 && product.divisors.empty()) {
      return Formula(onlySum->text());
    }
    return Formula(isExact() ? scaled(product, coefficient) : product.text(rounded(coefficient)));
  }

  std::string doubt(const Table& table, int gridDimensions) const {
    if (const double error = total(&Finding::error); error > badError) {
      return "fits badly: it misses runs that are left out by up to " + profile::formatShare(error);
    }
    for (const Finding& finding : findings) {
      if (finding.rival) {
        return "is uncertain: " + formula(true).pretty() + " fits as well; " +
               adviceFor(formula(), formula(true), table, gridDimensions);
      }
      if (!finding.untestedAxis.empty()) return "rests on too few points: add values of " + finding.untestedAxis;
    }
    return "";
  }
};

std::vector<Point> pointsOf(const std::vector<Axis>& axes, int gridDimensions) {
  std::vector<Point> points(1);
  for (const Axis& axis : axes) {
    std::vector<Point> more;
    for (const double value : axis.values) {
      for (const Point& point : points) more.emplace_back(point)[axis.name] = value;
    }
    points = std::move(more);
  }
  for (Point& point : points) point = pointAt(point, point.at("p"), gridDimensions);
  return points;
}

Fitter::Fitter(std::vector<Axis> axes, int gridDimensions)
    : axes_(std::move(axes)), gridDimensions_(gridDimensions), points_(pointsOf(axes_, gridDimensions)) {}

Count Fitter::fit(const Column& values, Scope scope, const Formula& related) {
  return fit(values, {scope, gridDimensions_, false, hallmarksOf(related)});
}

Count Fitter::fitTrend(const Column& values) { return fit(values, {Scope::OneRank, gridDimensions_, true}); }

Count Fitter::fit(const Column& values, const SearchOptions& options) {
  const Table table{axes_, points_, values};
  Factors factors = factorize(table, options);
  Count count;
  const std::vector<double>& ranks = axes_.front().values;
  const bool isPlain = factors.isExact() && factors.doubt(table, gridDimensions_).empty() &&
                       std::ranges::all_of(factors.findings, [](const Finding& f) { return f.sum.terms.size() == 1; });
  if (ranks.front() == 1 && ranks.size() > 1 && !isPlain) {
    // Many programs take another path on one rank.
    std::vector<Axis> axes = axes_;
    axes.front().values.erase(axes.front().values.begin());
    const Factors several = factorize(rowsOf(table, axes, [](const Point& at) { return at.at("p") > 1; }), options);
    axes.erase(axes.begin());
    const Factors lone = factorize(rowsOf(table, axes, [](const Point& at) { return at.at("p") == 1; }), options);
    const double bits = several.total(&Finding::bits) + bitsForLoneRank + (lone.scale == 0 ? 0 : bitsForLoneRank);
    const bool isBetter = several.isExact() ? !factors.isExact() || bits < factors.total(&Finding::bits)
                                            : several.total(&Finding::error) * 3 < factors.total(&Finding::error);
    // Two rank counts fit too much to overrule a formula for three.
    if (isBetter && (ranks.size() > 3 || lone.scale == 0)) {
      factors = several;
      count.onOneRank = lone.formula();
    }
  }
  count.formula = factors.formula();
  count.isExact = factors.isExact();
  count.error = factors.total(&Finding::error);
  count.doubt = factors.doubt(table, gridDimensions_);
  return count;
}

Fitter::Factors Fitter::factorize(Table table, const SearchOptions& options) {
  if (std::ranges::max(table.values) <= 0) return {.scale = 0};
  std::erase_if(table.axes, [](const Axis& axis) { return axis.values.size() < 2; });
  Factors factors;
  // From the last axis, so that the ranks come last in the formula.
  for (size_t index = table.axes.size(); index-- > 0;) {
    auto parts = separate(table, index);
    if (!parts) continue;
    factors.findings.push_back(remembered(std::move(parts->first), options));
    table = std::move(parts->second);
  }
  if (table.axes.empty()) {
    factors.scale = table.values.front();
  } else {
    factors.findings.push_back(remembered(std::move(table), options));
  }
  return factors;
}

Finding Fitter::remembered(Table table, const SearchOptions& options) {
  const double unit = table.unit();
  std::string key{static_cast<char>(options.scope), static_cast<char>(options.isNoisy)};
  for (const std::string& hallmark : options.familiar) key += hallmark + ";";
  for (const Axis& axis : table.axes) key += axis.name + ":";
  for (double& value : table.values) key += numberText(value /= unit, 17) + ",";
  if (!findings_.contains(key)) findings_[key] = search(table, options);
  Finding finding = findings_[key];
  finding.sum.scale *= unit;
  if (finding.rival) finding.rival->scale *= unit;
  return finding;
}

}  // namespace mpils::scaling
