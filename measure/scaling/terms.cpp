#include "measure/scaling/terms.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace mpils::scaling {
namespace {

constexpr size_t maxTerms = 700;

constexpr double familiarBits = 2;

/// The sides of a grid are ragged on few ranks, and show a trend only on more.
enum class Use : uint8_t { Any, Exact, Approximate, AnyOnLargeGrids };

/// '#' stands for a parameter, and '@' for a side of the process grid.
struct Shape {
  std::string_view factor;
  std::string_view divisor;
  double cost;
  Use use = Use::Exact;
  double costOnOneRank = 0;  ///< Where it differs.
};

constexpr Shape rankShapes[] = {
    {"", "", 0, Use::Any},
    {"p", "", 1.5, Use::Any, 2.5},
    {"(p-1)", "", 2, Use::Any},
    {"", "p", 2.5, Use::Any, 1.5},
    {"p*(p-1)", "", 4, Use::Any, 6},
    {"p^2", "", 4.5, Use::Any, 6.5},
    {"(p-1)", "p", 4.5, Use::Any},
    {"log2(p)", "", 4, Use::Any},
    {"p*log2(p)", "", 4.5, Use::Any, 7},
    {"sqrt(p)", "", 5, Use::Any},
    {"", "sqrt(p)", 5, Use::Any, 4},
    {"p^1.5", "", 6.5, Use::Any},
    {"", "p^2", 7, Use::Any, 5},
    {"(sqrt(p)-1)", "", 5.5},
    {"(p-sqrt(p))", "", 5.5},
    {"(p+1)", "", 5.5},
    {"(p-1)^2", "", 6.5},
    // Trees, and the hypercube within a rank count that is no power of two.
    {"ceil(log2(p))", "", 4.5},
    {"floor(log2(p))", "", 7.5, Use::Exact, 5},
    {"p*ceil(log2(p))", "", 5, Use::Exact, 8},
    {"p*floor(log2(p))", "", 7.5},
    {"2^floor(log2(p))", "", 7},
    {"(p-2^floor(log2(p)))", "", 7},
    {"2^floor(log2(p))*floor(log2(p))", "", 6.5},
    {"floor(sqrt(p))", "", 8.5},
    // Even and odd ranks, the inner ranks of a chain, and one rank's neighbours.
    {"floor(p/2)", "", 4.5, Use::Exact, 8},
    {"ceil(p/2)", "", 5, Use::Exact, 8},
    {"floor((p-1)/2)", "", 5, Use::Exact, 8},
    {"mod(p,2)", "", 7.5},
    {"max(p-2,0)", "", 5},
    {"min(p-1,1)", "", 5},
    {"min(p-1,2)", "", 8, Use::Exact, 4},
    // The process grid.
    {"@", "", 6.5, Use::AnyOnLargeGrids},
    {"", "@", 6.5, Use::AnyOnLargeGrids, 5.5},
    {"(@-1)", "", 6},
    {"(p-p/@)", "", 6},
    {"min(@-1,1)", "", 10, Use::Exact, 6},
    {"min(@-1,2)", "", 10, Use::Exact, 6.5},
    {"min(@-1,1)*@", "p", 11, Use::Exact, 6.5},
    {"log2(@)", "", 8, Use::Exact, 6.5},
    {"p*log2(@)", "", 7},
    {"@*log2(@)", "", 8},
    {"p*log2(@)", "@", 8},
    {"log2(@)", "@", 9, Use::Exact, 8},
};

constexpr Shape planeShapes[] = {{"(px+py-2)", "", 5.5}, {"(2*p-px-py)", "", 5.5}, {"(px+py)", "", 7}};
constexpr Shape spaceShapes[] = {
    {"(px+py+pz-3)", "", 5.5}, {"(3*p-p/px-p/py-p/pz)", "", 5.5}, {"(px+py+pz)", "", 7}, {"p", "@", 7}, {"@", "p", 7}};

constexpr Shape parameterShapes[] = {
    {"", "", 0, Use::Any},
    {"#", "", 1, Use::Any},
    {"#^2", "", 2, Use::Any},
    {"#^3", "", 3.5, Use::Any},
    {"#^4", "", 6, Use::Any},
    {"", "#", 6, Use::Any},
    {"log2(#)", "", 5.5, Use::Any},
    {"#*log2(#)", "", 5, Use::Any},
    {"#^2*log2(#)", "", 6.5, Use::Any},
    {"#^3*log2(#)", "", 7, Use::Any},
    {"sqrt(#)", "", 5.5, Use::Any},
    {"#^1.5", "", 6, Use::Any},
    {"#^2.5", "", 7, Use::Approximate},
    {"#^3.5", "", 7, Use::Approximate},
    {"#^0.25", "", 7, Use::Approximate},
    {"#^0.75", "", 7, Use::Approximate},
    {"#^1.25", "", 7, Use::Approximate},
    {"#^1.75", "", 7, Use::Approximate},
    {"#^2.25", "", 7, Use::Approximate},
    {"#^2.75", "", 7, Use::Approximate},
    {"#^3.25", "", 7, Use::Approximate},
    {"#^3.75", "", 7, Use::Approximate},
    // Boundaries and ghost cells.
    {"(#-1)", "", 4},
    {"(#-2)", "", 4},
    {"(#+1)", "", 4},
    {"(#+2)", "", 4},
    {"(#-1)^2", "", 5},
    {"(#-2)^2", "", 5},
    {"(#+1)^2", "", 5},
    {"(#+2)^2", "", 5},
    {"(#-1)^3", "", 6},
    {"(#-2)^3", "", 6},
    {"(#+1)^3", "", 6},
    {"(#+2)^3", "", 6},
    {"#*(#-1)", "", 5},
    {"#*(#-2)", "", 5},
    {"#*(#+1)", "", 5},
    {"#*(#+2)", "", 5},
    {"ceil(log2(#))", "", 7},
    {"floor(log2(#))", "", 7},
    // A parameter that is a level of refinement.
    {"2^#", "", 6, Use::Any},
    {"4^#", "", 6.5, Use::Any},
    {"8^#", "", 6.5, Use::Any},
};

/// A parameter divided among the ranks in whole numbers.
constexpr Shape shareShapes[] = {
    {"floor(#/p)", "", 4},
    {"ceil(#/p)", "", 5, Use::Exact, 3.5},
    {"p*floor(#/p)", "", 4.5},
    {"p*ceil(#/p)", "", 5},
    {"(p-1)*floor(#/p)", "", 5},
    {"(p-1)*ceil(#/p)", "", 6},
    {"p*(p-1)*floor(#/p)", "", 7},
    {"p*(p-1)*ceil(#/p)", "", 7.5},
    {"mod(#,p)", "", 6},
    {"(floor(#/p)+mod(#,p))", "", 7, Use::Exact, 4.5},
    {"ceil((#-2)/p)", "", 8, Use::Exact, 5},
    {"floor((#-2)/p)", "", 7},
    {"p*floor((#-2)/p)", "", 7},
    {"ceil(#^2/p)", "", 9, Use::Exact, 6},
    {"floor(#^2/p)", "", 7},
    {"p*floor(#^2/p)", "", 7},
    {"floor(#/p)^2", "", 7},
    {"p*floor(#/p)^2", "", 7.5},
    {"p*(p-1)*floor(#/p)^2", "", 8},
    {"p^2*floor(#/p)^2", "", 7.5},
    {"p^2*floor(#/p^2)", "", 8},
    {"ceil(#/@)", "", 10, Use::Exact, 7.5},
    {"floor(#/@)", "", 9, Use::Exact, 7.5},
    {"p*floor(#/@)", "", 8},
    {"(p-p/@)*floor(#*@/p)", "", 8},
    {"ceil(#/px)*ceil(#/py)", "", 11, Use::Exact, 7},
    {"floor(#/px)*floor(#/py)", "", 9, Use::Exact, 7},
    {"p*floor(#/px)*floor(#/py)", "", 8},
};

/// What happens every so many steps.
constexpr int periods[] = {2, 3, 4, 5, 8, 10, 16, 20, 25, 50, 100};
constexpr double periodCost = 8;

std::string replaced(std::string_view pattern, char mark, std::string_view name) {
  std::string text;
  for (const char& c : pattern) text += c == mark ? name : std::string_view(&c, 1);
  return text;
}

class Builder {
 public:
  Builder(const std::vector<Point>& points, const SearchOptions& options) : points_(points), options_(options) {}

  void add(std::vector<Term>& terms, std::span<const Shape> shapes, std::string_view parameter = "") const {
    constexpr std::string_view sides[] = {"px", "py", "pz"};
    for (const Shape& shape : shapes) {
      const bool hasSide = shape.factor.find('@') != std::string_view::npos || shape.divisor == "@";
      for (const std::string_view side : std::span(sides, hasSide ? options_.gridDimensions : 1)) {
        const auto filled = [&](std::string_view pattern) {
          return pattern.empty() ? std::vector<std::string>()
                                 : std::vector{replaced(replaced(pattern, '@', side), '#', parameter)};
        };
        add(terms, shape, {filled(shape.factor), filled(shape.divisor)});
      }
    }
  }

  std::vector<Term> ofRanks() const {
    std::vector<Term> terms;
    add(terms, rankShapes);
    add(terms, options_.gridDimensions == 3 ? std::span<const Shape>(spaceShapes) : planeShapes);
    return terms;
  }

  std::vector<Term> ofParameter(const std::string& name) const {
    std::vector<Term> terms;
    add(terms, parameterShapes, name);
    for (const int period : periods) {
      for (const char* rounding : {"floor(", "ceil("}) {
        add(terms, Shape{.cost = periodCost}, {{rounding + name + "/" + std::to_string(period) + ")"}});
      }
    }
    return terms;
  }

 private:
  void add(std::vector<Term>& terms, const Shape& shape, Product product) const {
    const Formula formula(product.text(1));
    Term term{
        .product = std::move(product),
        .cost = options_.scope == Scope::OneRank && shape.costOnOneRank > 0 ? shape.costOnOneRank : shape.cost,
        .onlyExact = shape.use == Use::Exact || (shape.use == Use::AnyOnLargeGrids && points_.back().at("py") < 3),
        .onlyApproximate = shape.use == Use::Approximate};
    for (const std::string& hallmark : hallmarksOf(formula)) {
      if (std::ranges::count(options_.familiar, hallmark) > 0) term.cost -= familiarBits;
    }
    // A program that is run on square rank counts alone most likely lays them out in a square.
    const auto isSquare = [](const Point& point) { return point.at("px") == point.at("py"); };
    if (formula.text().find("sqrt(p)") != std::string::npos && std::ranges::all_of(points_, isSquare)) term.cost /= 2;
    for (const Point& point : points_) term.values.push_back(formula.at(point));
    // No program that finishes counts further.
    if (std::ranges::all_of(term.values, [](double value) { return std::abs(value) < 1e40; })) terms.push_back(term);
  }

  const std::vector<Point>& points_;
  const SearchOptions& options_;
};

std::vector<Term> cheapestProducts(const std::vector<Term>& left, const std::vector<Term>& right) {
  std::vector<std::tuple<double, size_t, size_t>> pairs;
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t j = 0; j < right.size(); ++j) pairs.emplace_back(left[i].cost + right[j].cost, i, j);
  }
  std::ranges::sort(pairs);
  pairs.resize(std::min(pairs.size(), maxTerms));
  std::vector<Term> products;
  for (const auto& [cost, i, j] : pairs) {
    Term& term = products.emplace_back(left[i]);
    term.product *= right[j].product;
    term.cost = cost;
    term.onlyExact |= right[j].onlyExact;
    term.onlyApproximate |= right[j].onlyApproximate;
    for (size_t row = 0; row < term.values.size(); ++row) term.values[row] *= right[j].values[row];
  }
  return products;
}

}  // namespace

std::vector<std::string> hallmarksOf(const Formula& formula) {
  std::vector<std::string> hallmarks;
  if (formula.uses("px") || formula.uses("py") || formula.uses("pz")) hallmarks.emplace_back("grid");
  for (const char* part : {"log2(px)", "log2(py)", "log2(p)", "sqrt(p)"}) {
    if (formula.text().find(part) != std::string::npos) hallmarks.emplace_back(part);
  }
  return hallmarks;
}

Product& Product::operator*=(const Product& other) {
  factors.insert(factors.end(), other.factors.begin(), other.factors.end());
  divisors.insert(divisors.end(), other.divisors.begin(), other.divisors.end());
  return *this;
}

std::string Product::text(double coefficient) const {
  std::string result = coefficient == 1 && !factors.empty() ? "" : numberText(coefficient);
  for (const std::string& factor : factors) result += (result.empty() ? "" : "*") + factor;
  for (const std::string& divisor : divisors) result += "/" + divisor;
  return result;
}

std::vector<Term> termsFor(const std::vector<Axis>& axes, const std::vector<Point>& points,
                           const SearchOptions& options) {
  const Builder builder(points, options);
  std::vector<Term> terms{{.values = Column(points.size(), 1)}};
  std::vector<Term> shares;
  for (const Axis& axis : axes) {
    if (axis.name == "p") continue;
    terms = cheapestProducts(terms, builder.ofParameter(axis.name));
    builder.add(shares, shareShapes, axis.name);
  }
  if (std::ranges::find(axes, "p", &Axis::name) == axes.end()) return terms;
  std::vector<Term> ofRanks = builder.ofRanks();
  ofRanks.insert(ofRanks.end(), shares.begin(), shares.end());
  return cheapestProducts(terms, ofRanks);
}

}  // namespace mpils::scaling
