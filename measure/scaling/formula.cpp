#include "measure/scaling/formula.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "analysis/base/lexer.h"
#include "measure/profile/profile.h"

namespace mpils::scaling {

/// One step of a stack machine: an operation if `apply` is set, else a variable if it has a name, else a number.
struct Formula::Step {
  double number = 0;
  std::string variable;
  double (*apply)(double, double) = nullptr;
  int operands = 0;
};

namespace {

struct Operation {
  std::string_view name;
  int operands;
  double (*apply)(double, double);
};

/// Keeps a quotient that is whole on paper from being rounded the wrong way.
constexpr double slack = 1e-9;

constexpr std::array operations{
    Operation{"+", 2, [](double a, double b) { return a + b; }},
    Operation{"-", 2, [](double a, double b) { return a - b; }},
    Operation{"*", 2, [](double a, double b) { return a * b; }},
    Operation{"/", 2, [](double a, double b) { return a / b; }},
    Operation{"^", 2, [](double a, double b) { return std::pow(a, b); }},
    Operation{"min", 2, [](double a, double b) { return std::min(a, b); }},
    Operation{"max", 2, [](double a, double b) { return std::max(a, b); }},
    Operation{"mod", 2, [](double a, double b) { return std::fmod(a, b); }},
    Operation{"floor", 1, [](double a, double) { return std::floor(a + slack); }},
    Operation{"ceil", 1, [](double a, double) { return std::ceil(a - slack); }},
    Operation{"sqrt", 1, [](double a, double) { return std::sqrt(a); }},
    Operation{"log2", 1, [](double a, double) { return std::log2(a); }},
};

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  std::vector<Formula::Step> parse() {
    // Nesting is limited by length, and the stack by nesting.
    if (text_.size() > 2000) throw profile::Error("a formula is too long");
    sum();
    if (!rest_.empty()) fail();
    return std::move(steps_);
  }

 private:
  [[noreturn]] void fail() const { throw profile::Error("'" + std::string(text_) + "' is not a formula"); }

  bool take(char expected) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void emit(std::string_view name, int operands) {
    const auto* found = std::ranges::find(operations, name, &Operation::name);
    if (found == operations.end() || found->operands != operands) fail();
    steps_.push_back({.apply = found->apply, .operands = operands});
  }

  void sum() {
    product();
    for (bool adds = false; (adds = take('+')) || take('-');) {
      product();
      emit(adds ? "+" : "-", 2);
    }
  }

  void product() {
    power();
    for (bool multiplies = false; (multiplies = take('*')) || take('/');) {
      power();
      emit(multiplies ? "*" : "/", 2);
    }
  }

  void power() {
    const bool isNegated = take('-');
    if (isNegated) steps_.emplace_back();
    operand();
    if (take('^')) {
      power();
      emit("^", 2);
    }
    if (isNegated) emit("-", 2);
  }

  void operand() {
    if (take('(')) {
      sum();
      if (!take(')')) fail();
    } else if (!rest_.empty() && std::isdigit(static_cast<unsigned char>(rest_[0])) != 0) {
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), steps_.emplace_back().number);
      if (error != std::errc()) fail();
      rest_ = {end, rest_.end()};
    } else {
      variableOrCall();
    }
  }

  void variableOrCall() {
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, isWordCharacter));
    if (name.empty()) fail();
    rest_.remove_prefix(name.size());
    if (!take('(')) {
      steps_.push_back({.variable = std::string(name)});
      return;
    }
    int operands = 0;
    do {
      sum();
      ++operands;
    } while (take(','));
    if (!take(')')) fail();
    emit(name, operands);
  }

  std::string_view text_;
  std::string_view rest_;
  std::vector<Formula::Step> steps_;
};

/// The factors of `ranks` that lie closest together, the largest first.
std::vector<int64_t> gridOf(int64_t ranks, int dimensions) {
  if (dimensions == 1) return {ranks};
  std::vector<int64_t> best;
  for (int64_t side = 1; std::pow(side, dimensions) <= static_cast<double>(ranks); ++side) {
    if (ranks % side != 0) continue;
    std::vector<int64_t> sides = gridOf(ranks / side, dimensions - 1);
    if (sides.back() < side) continue;
    sides.push_back(side);
    if (best.empty() || sides.front() - side <= best.front() - best.back()) best = std::move(sides);
  }
  return best;
}

std::string powerText(const std::string& base, int twelfths) {
  if (twelfths == 12) return base;
  if (twelfths == 6) return "sqrt(" + base + ")";
  if (twelfths % 4 == 0 && twelfths % 12 != 0) return base + "^(" + std::to_string(twelfths / 4) + "/3)";
  return base + "^" + numberText(twelfths / 12.0);
}

struct Order {
  int twelfths = 0;
  int logarithms = 0;
};

constexpr double growthStep = 64;

/// What multiplies a count by `ratio` when a variable goes from `from` to growthStep times that.
Order orderOf(double ratio, double from) {
  const double perLogarithm = std::log(std::log(from * growthStep) / std::log(from)) / std::log(growthStep);
  Order best;
  double leastMiss = INFINITY;
  for (const int logarithms : {0, 1}) {
    const double twelfths = 12 * (std::log(ratio) / std::log(growthStep) - logarithms * perLogarithm);
    const double miss = std::abs(twelfths - std::round(twelfths));
    if (miss < leastMiss) best = {static_cast<int>(std::lround(twelfths)), logarithms};
    leastMiss = std::min(leastMiss, miss);
  }
  return best;
}

}  // namespace

Point pointAt(Point parameters, double ranks, int gridDimensions) {
  std::vector<int64_t> sides = gridOf(std::llround(ranks), gridDimensions);
  sides.resize(3, 1);
  parameters["p"] = ranks;
  parameters["px"] = static_cast<double>(sides[0]);
  parameters["py"] = static_cast<double>(sides[1]);
  parameters["pz"] = static_cast<double>(sides[2]);
  return parameters;
}

Formula::Formula(std::string text)
    : text_(std::move(text)), steps_(std::make_shared<std::vector<Step>>(Parser(text_).parse())) {}

double Formula::at(const Point& point) const {
  std::vector<double> stack;
  for (const Step& step : *steps_) {
    if (step.apply != nullptr) {
      const double last = stack.back();
      if (step.operands == 2) stack.pop_back();
      stack.back() = step.apply(stack.back(), last);
    } else if (step.variable.empty()) {
      stack.push_back(step.number);
    } else if (const auto found = point.find(step.variable); found != point.end()) {
      stack.push_back(found->second);
    } else {
      throw profile::Error("the formula " + text_ + " needs a value for " + step.variable);
    }
  }
  return stack.back();
}

bool Formula::uses(std::string_view variable) const {
  return std::ranges::find(*steps_, variable, &Step::variable) != steps_->end();
}

std::string Formula::pretty() const {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> spellings{
      {{"*", "·"}, {"^2", "²"}, {"^3", "³"}, {"^4", "⁴"}, {"sqrt(p)", "√p"}, {"log2(", "log₂("}, {" - ", " − "}}};
  std::string result;
  for (std::string_view rest = text_; !rest.empty();) {
    const auto* found = std::ranges::find_if(spellings, [&](const auto& spelling) {
      if (!rest.starts_with(spelling.first)) return false;
      const std::string_view after = rest.substr(spelling.first.size());
      return rest[0] != '^' || after.empty() || (after[0] != '.' && !isWordCharacter(after[0]));
    });
    result += found == spellings.end() ? rest.substr(0, 1) : found->second;
    rest.remove_prefix(found == spellings.end() ? 1 : found->first.size());
  }
  return result;
}

std::string orderOfGrowth(const Formula& formula, const std::vector<std::string>& parameters, int gridDimensions) {
  constexpr double manyRanks = 0x1p18;
  Point large;
  for (const std::string& name : parameters) large[name] = 0x1p48;
  large = pointAt(large, manyRanks, gridDimensions);
  const double base = formula.at(large);
  if (!std::isfinite(base)) return formula.pretty();
  if (base <= 0) return "";

  std::vector<std::string> variables = parameters;
  variables.emplace_back("p");
  std::string above;
  std::string below;
  for (const std::string& name : variables) {
    Point larger = large;
    larger[name] *= growthStep;
    const double ratio = formula.at(pointAt(larger, larger["p"], gridDimensions)) / base;
    if (!std::isfinite(ratio) || ratio <= 0) return formula.pretty();
    const Order order = orderOf(ratio, large[name]);
    if (order.twelfths > 0) above += "*" + powerText(name, order.twelfths);
    if (order.twelfths < 0) below += "/" + powerText(name, -order.twelfths);
    if (order.logarithms > 0) above += "*log2(" + name + ")";
  }
  if (above.empty() && below.empty()) return "";
  return Formula((above.empty() ? "1" : above.substr(1)) + below).pretty();
}

std::string numberText(double value, int digits) {
  std::array<char, 40> buffer{};
  char* const begin = buffer.data();
  char* end = std::to_chars(begin, begin + buffer.size(), value, std::chars_format::general, digits).ptr;
  // Rounding to few digits must not turn 12,345 into an exponent.
  std::from_chars(begin, end, value);
  end = std::to_chars(begin, begin + buffer.size(), value, std::chars_format::general, 15).ptr;
  return {begin, end};
}

}  // namespace mpils::scaling
