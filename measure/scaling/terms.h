// The terms that formulas are built from. With three to five values on an axis many formulas fit, so each term has a
// cost: how rarely real programs count like that, in bits.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "measure/scaling/least_squares.h"
#include "measure/scaling/model.h"

namespace mpils::scaling {

/// A sum over ranks and the share of one rank tend to different shapes.
enum class Scope : uint8_t { AllRanks, OneRank };

struct SearchOptions {
  Scope scope = Scope::AllRanks;
  int gridDimensions = 2;
  bool isNoisy = false;               ///< Measured rather than counted: nothing is exact.
  std::vector<std::string> familiar;  ///< From hallmarksOf. Terms that share them cost less.
};

/// What is unusual in a formula, and so likely to recur in related ones, as in a site's calls and its bytes.
std::vector<std::string> hallmarksOf(const Formula& formula);

/// A product, without a coefficient.
struct Product {
  std::vector<std::string> factors;
  std::vector<std::string> divisors;

  Product& operator*=(const Product& other);
  /// "8*n^2/p"
  std::string text(double coefficient) const;
};

struct Term {
  Product product;
  double cost = 0;
  bool onlyExact = false;        ///< It steps or swings, so it would soak up noise.
  bool onlyApproximate = false;  ///< A fractional power, which describes a trend.
  Column values;
};

/// The cheapest terms in the variables of `axes`, by rising cost, with their values at `points`.
std::vector<Term> termsFor(const std::vector<Axis>& axes, const std::vector<Point>& points,
                           const SearchOptions& options);

}  // namespace mpils::scaling
