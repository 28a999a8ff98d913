// A count as arithmetic on the rank count and the problem's parameters. Models store formulas as text, so that people
// can read them and later releases can search other terms without changing the format.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace mpils::scaling {

/// The value of each variable: `p`, the sides `px`, `py` and `pz` of its process grid, and the parameters.
using Point = std::map<std::string, double, std::less<>>;

/// `parameters` with the variables that follow from the rank count. The grid is the one that MPI_Dims_create gives.
Point pointAt(Point parameters, double ranks, int gridDimensions);

class Formula {
 public:
  Formula() : Formula("0") {}
  /// Numbers, names, + - * / ^, and floor, ceil, sqrt, log2, min, max and mod. Throws profile::Error.
  explicit Formula(std::string text);

  /// Throws profile::Error if `point` lacks a variable.
  double at(const Point& point) const;
  bool uses(std::string_view variable) const;
  const std::string& text() const { return text_; }
  /// "8·n²/√p"
  std::string pretty() const;

  struct Step;

 private:
  std::string text_;
  std::shared_ptr<const std::vector<Step>> steps_;
};

/// The order of growth where all is large, and the problem far larger than the rank count: "n/√p". Empty if constant.
std::string orderOfGrowth(const Formula& formula, const std::vector<std::string>& parameters, int gridDimensions);

/// At most `digits` significant digits, whatever the locale.
std::string numberText(double value, int digits = 15);

}  // namespace mpils::scaling
