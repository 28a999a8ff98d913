#include "measure/scaling/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mpils::scaling {
namespace {

/// The common terms are searched to a greater depth than all.
constexpr size_t commonTerms = 80;
constexpr size_t maxCommonSize = 6;
constexpr size_t maxRareSize = 3;
constexpr size_t maxApproximateSize = 3;
constexpr size_t commonWidth = 1500;
constexpr size_t rareWidth = 700;
constexpr size_t approximateWidth = 120;

constexpr double bitsPerTerm = 2;
constexpr double bitsForBeingInexact = 2;
constexpr double rivalBits = 2.25;
/// An exact formula that is this much shorter than an approximation is no coincidence.
constexpr double convincingBits = 10;
constexpr double negligibleError = 0.001;

using Terms = std::vector<const Term*>;

struct Candidate {
  Terms terms;
  std::vector<double> coefficients;
  double scale = 1;
  double bits = 0;
};

bool isWhole(double value) { return std::abs(value - std::round(value)) <= 1e-7 + 1e-9 * std::abs(value); }

std::vector<const Column*> columnsOf(const Terms& terms) {
  std::vector<const Column*> columns;
  for (const Term* term : terms) columns.push_back(&term->values);
  return columns;
}

double valueAt(const Candidate& candidate, size_t row) {
  double sum = 0;
  for (size_t i = 0; i < candidate.terms.size(); ++i)
    sum += candidate.coefficients[i] * candidate.terms[i]->values[row];
  return candidate.scale * sum;
}

double costOf(const Terms& terms) {
  double bits = -bitsPerTerm;
  for (const Term* term : terms) bits += term->cost + bitsPerTerm;
  return bits;
}

/// Turns the coefficients into small whole numbers and a common scale. False if they are no such multiples.
bool makeWhole(Candidate& candidate) {
  constexpr int maxDenominator = 1000;
  const double least = std::abs(std::ranges::min(candidate.coefficients, {}, [](double c) { return std::abs(c); }));
  for (int denominator = 1; least > 0 && denominator <= maxDenominator; ++denominator) {
    const double unit = least / denominator;
    if (!std::ranges::all_of(candidate.coefficients, [&](double c) { return isWhole(c / unit); })) continue;
    for (double& coefficient : candidate.coefficients) coefficient = std::round(coefficient / unit);
    return true;
  }
  return false;
}

/// The largest term first, of those that add.
Sum sumOf(const Candidate& candidate) {
  std::vector<size_t> order(candidate.terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return std::pair(candidate.coefficients[i] > 0,
                     std::abs(candidate.coefficients[i] * candidate.terms[i]->values.back()));
  });
  Sum sum{.scale = candidate.scale};
  for (const size_t i : order) sum.terms.emplace_back(candidate.coefficients[i], candidate.terms[i]->product);
  return sum;
}

class Search {
 public:
  Search(const Table& table, const SearchOptions& options)
      : table_(table), options_(options), terms_(termsFor(table.axes, table.points, options)) {
    // Errors are relative, and a zero counts like the smallest value that isn't.
    double least = std::ranges::max(table.values);
    for (const double value : table.values) least = value > 0 ? std::min(least, value) : least;
    for (const double value : table.values) weights_.push_back(1 / std::max(value, least));
    for (const double ranks : {256.0, 1000.0}) {
      Point point = table.points.back();
      for (const Axis& axis : table.axes) point[axis.name] = 16 * axis.values.back();
      farPoints_.push_back(pointAt(point, ranks, options.gridDimensions));
    }
  }

  Finding run() const {
    Finding approximate = bestApproximation();
    if (options_.isNoisy) return approximate;
    const std::vector<Candidate> exact = exactCandidates();
    if (exact.empty()) return approximate;
    const Candidate& best = exact.front();
    Finding finding{.sum = sumOf(best), .isExact = true, .bits = best.bits, .rival = rivalOf(exact)};
    validate(best.terms, finding);
    const bool isValidated = finding.untestedAxis.empty();
    // What an approximation gives exactly, it gives only by the shortest formula.
    if (best.bits > approximate.bits && !(approximate.error < 1e-9 && isValidated)) return approximate;
    // Whole coefficients are no evidence along the ranks: a polynomial through 1, 2, 3, 4 always has them.
    if (finding.untestedAxis != "p" && best.bits + convincingBits < approximate.bits) finding.untestedAxis.clear();
    finding.error = 0;
    return finding;
  }

 private:
  Terms termsWithout(bool Term::* flag, size_t limit) const {
    Terms chosen;
    for (const Term& term : terms_) {
      if (!(term.*flag) && chosen.size() < limit) chosen.push_back(&term);
    }
    return chosen;
  }

  std::vector<Terms> subsetsOf(const Terms& terms, size_t maxSize, size_t width, bool onlyExact) const {
    std::vector<Terms> subsets;
    for (const std::vector<Subset>& ofSize : bestSubsets(columnsOf(terms), table_.values, weights_, maxSize, width)) {
      for (const Subset& subset : ofSize) {
        if (onlyExact && !subset.isExact()) break;
        subsets.emplace_back();
        for (const size_t column : subset.columns) subsets.back().push_back(terms[column]);
      }
    }
    return subsets;
  }

  double farValue(const Sum& sum, const Point& point) const { return sum.scale * Formula(sum.text()).at(point); }

  bool staysPositive(const Candidate& candidate) const {
    if (std::ranges::min(candidate.coefficients) > 0) return true;
    const Sum sum = sumOf(candidate);
    return std::ranges::none_of(farPoints_, [&](const Point& point) { return farValue(sum, point) < 0; });
  }

  std::optional<Candidate> exactFrom(const Terms& terms) const {
    const auto coefficients = solve(columnsOf(terms), table_.values, weights_);
    if (!coefficients) return std::nullopt;
    Candidate candidate{.terms = terms, .coefficients = *coefficients, .bits = costOf(terms)};
    if (!makeWhole(candidate)) return std::nullopt;
    const size_t largest = std::ranges::max_element(table_.values) - table_.values.begin();
    candidate.scale = table_.values[largest] / valueAt(candidate, largest);
    for (size_t row = 0; row < table_.values.size(); ++row) {
      const double miss = std::abs(valueAt(candidate, row) - table_.values[row]);
      if (!(miss <= 1e-9 + 1e-13 * table_.values[largest])) return std::nullopt;
    }
    if (terms.size() > 1) {
      for (const double c : candidate.coefficients) candidate.bits += std::log2(1 + std::abs(c));
    }
    // A scale such as 1/3 hints at a term that merely happens to be proportional.
    if (!isWhole(candidate.scale / table_.unit())) candidate.bits += 0.25;
    return staysPositive(candidate) ? std::optional(candidate) : std::nullopt;
  }

  /// The shortest first.
  std::vector<Candidate> exactCandidates() const {
    const bool onlyRanks = table_.axes.size() == 1 && table_.axes[0].name == "p";
    const size_t rows = std::max<size_t>(1, table_.values.size() - (onlyRanks ? 1 : 0));
    std::vector<Candidate> candidates;
    const auto collect = [&](size_t limit, size_t maxSize, size_t width) {
      const Terms terms = termsWithout(&Term::onlyApproximate, limit);
      for (const Terms& subset : subsetsOf(terms, std::min(maxSize, rows), width, true)) {
        if (auto candidate = exactFrom(subset)) candidates.push_back(std::move(*candidate));
      }
    };
    // A few plain terms come first, so that a rare term that fits by chance doesn't end the search before them.
    collect(commonTerms / 8, maxCommonSize, commonWidth);
    collect(commonTerms, candidates.empty() ? maxCommonSize : candidates.front().terms.size(), commonWidth);
    if (terms_.size() > commonTerms) {
      const size_t shortest = candidates.empty() ? maxRareSize : candidates.back().terms.size();
      collect(terms_.size(), std::min(shortest, candidates.empty() ? maxRareSize : 2), rareWidth);
    }
    std::ranges::stable_sort(candidates, {}, &Candidate::bits);
    return candidates;
  }

  std::optional<Sum> rivalOf(const std::vector<Candidate>& exact) const {
    const double expected = farValue(sumOf(exact.front()), farPoints_.front());
    for (const Candidate& candidate : exact) {
      if (candidate.bits > exact.front().bits + rivalBits) break;
      Sum sum = sumOf(candidate);
      if (std::abs(farValue(sum, farPoints_.front()) - expected) > 0.01 * expected) return sum;
    }
    return std::nullopt;
  }

  /// Leaves out all the runs at one value of an axis, for each such value, and predicts them from the others.
  void validate(const Terms& terms, Finding& finding) const {
    for (const Axis& axis : table_.axes) {
      for (const double value : axis.values) {
        Column weights = weights_;
        for (size_t row = 0; row < weights.size(); ++row) {
          if (table_.points[row].at(axis.name) == value) weights[row] = 0;
        }
        const auto coefficients = solve(columnsOf(terms), table_.values, weights);
        if (!coefficients) {
          if (finding.untestedAxis.empty()) finding.untestedAxis = axis.name;
          continue;
        }
        const Candidate others{.terms = terms, .coefficients = *coefficients};
        for (size_t row = 0; row < weights.size(); ++row) {
          finding.error = std::max(finding.error, std::abs(valueAt(others, row) - table_.values[row]) * weights_[row]);
        }
      }
    }
  }

  double bitsOfApproximation(const Candidate& candidate) const {
    const double unit = table_.unit();
    double bits = costOf(candidate.terms) + bitsForBeingInexact;
    for (const double c : candidate.coefficients) bits += std::max(4.0, std::log2(1 + std::abs(c) / unit));
    for (size_t row = 0; row < table_.values.size(); ++row) {
      bits += 1 + std::log2(1 + std::abs(valueAt(candidate, row) - table_.values[row]) / unit);
    }
    return bits;
  }

  /// A longer or rarer formula must predict the runs left out that much better.
  Finding bestApproximation() const {
    const size_t maxSize = std::clamp<size_t>((table_.values.size() + 1) / 2, 1, maxApproximateSize);
    std::vector<Terms> subsets = subsetsOf(termsWithout(&Term::onlyExact, terms_.size()), 1, approximateWidth, false);
    for (Terms& subset :
         subsetsOf(termsWithout(&Term::onlyExact, commonTerms * 3 / 4), maxSize, approximateWidth, false)) {
      subsets.push_back(std::move(subset));
    }
    Finding best;
    double bestScore = INFINITY;
    for (const Terms& terms : subsets) {
      const auto coefficients = solve(columnsOf(terms), table_.values, weights_);
      if (!coefficients) continue;
      const Candidate candidate{.terms = terms, .coefficients = *coefficients};
      Finding finding;
      validate(terms, finding);
      const double penalty = (std::ranges::min(*coefficients) < 0 ? 1 : 0) + (finding.untestedAxis.empty() ? 0 : 20);
      const double score = std::log(finding.error + negligibleError) + 0.25 * costOf(terms) + penalty;
      if (score >= bestScore || !staysPositive(candidate)) continue;
      bestScore = score;
      best = std::move(finding);
      best.sum = sumOf(candidate);
      best.bits = bitsOfApproximation(candidate);
    }
    return best;
  }

  const Table& table_;
  SearchOptions options_;
  std::vector<Term> terms_;
  Column weights_;
  std::vector<Point> farPoints_;
};

}  // namespace

double Table::unit() const {
  int64_t divisor = 0;
  for (const double value : values) {
    if (value != std::round(value) || value > 0x1p62) return 1;
    divisor = std::gcd(divisor, static_cast<int64_t>(value));
  }
  return divisor == 0 ? 1 : static_cast<double>(divisor);
}

std::string Sum::text() const {
  std::string result;
  for (const auto& [coefficient, product] : terms) {
    if (!result.empty() || coefficient < 0) result += coefficient < 0 ? " - " : " + ";
    result += product.text(std::abs(coefficient));
  }
  return result;
}

Finding search(const Table& table, const SearchOptions& options) { return Search(table, options).run(); }

}  // namespace mpils::scaling
