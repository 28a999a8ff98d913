// Functions without side effects: mathematics, questions about arrays, reductions and strings.
#include <charconv>

#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {
namespace {

using ir::Expr;
using ir::Op;

std::optional<int64_t> boundOf(std::string_view question, const Dimension& dimension) {
  if (question == "lbound") return dimension.lower;
  if (question != "ubound") return dimension.extent;
  return dimension.lower && dimension.extent ? std::optional(*dimension.lower + *dimension.extent - 1) : std::nullopt;
}

bool isInquiry(std::string_view name) {
  return name == "size" || name == "lbound" || name == "ubound" || name == "shape";
}

struct Fold {
  std::string_view name;
  Op op;
  std::optional<int64_t> start;
};

constexpr Fold folds[] = {{"sum", Op::Add, 0},    {"count", Op::Add, 0}, {"product", Op::Multiply, 1},
                          {"all", Op::And, 1},    {"any", Op::Or, 0},    {"maxval", Op::Max, {}},
                          {"minval", Op::Min, {}}};

}  // namespace

Value Process::evaluatePure(const Expr& expr) {
  Values arguments;
  // Asking for an array's bounds doesn't read it.
  const bool inquires = isInquiry(expr.name.str()) && !expr.operands.empty() && isFortranArray(expr.operands[0].type);
  for (const Expr& operand : expr.operands)
    arguments.push_back(inquires && arguments.empty() ? address(operand) : evaluate(operand));
  while (!arguments.empty() && expr.operands[arguments.size() - 1].kind == ir::ExprKind::Absent) arguments.pop_back();
  const std::span<const Value> all(arguments.data(), arguments.size());
  if (arguments.empty()) return summaryOf(expr, all);
  if (const auto number = mathFunction(expr.name.str(), all)) return convert(*number, expr.type);
  for (const auto answer : {&Process::inquire, &Process::reduceArray, &Process::evaluateTextFunction}) {
    if (const auto result = (this->*answer)(expr, arguments)) return *result;
  }
  if (expr.name == "merge" && arguments.size() == 3 && arguments[2].isInteger()) {
    return arguments[arguments[2].bits != 0 ? 0 : 1].with(arguments[2].taints);
  }
  const Value one = Value::integer(1);
  const bool isElemental = isFortranArray(expr.type) && mathFunction(expr.name.str(), std::span(&one, 1));
  return isElemental ? elementwise(expr, all) : summaryOf(expr, all);
}

std::optional<Value> Process::inquire(const Expr& expr, const Values& arguments) {
  const std::string& name = expr.name.str();
  const Value& subject = arguments[0];
  if (!isInquiry(name)) return std::nullopt;
  if (!subject.isAddress() || subject.detail == 0 || subject.isOneOfMany) return std::nullopt;
  const Shape& shape = shapes_[subject.detail];
  const auto known = [&](std::optional<int64_t> number, uint64_t which) {
    return number ? Value::integer(*number, shape.taints)
                  : Value::opaque(mix(subject.object->serial, which), shape.taints);
  };
  if (arguments.size() > 1 && name != "shape") {
    const int64_t axis = arguments[1].asInteger().value_or(0);
    if (axis < 1 || axis > std::ssize(shape.dimensions)) return std::nullopt;
    return known(boundOf(name, shape.dimensions[axis - 1]), mix(axis, name[0]));
  }
  if (name == "size") return known(shape.elementCount(), 0);
  if (!isFortranArray(expr.type)) return std::nullopt;
  std::vector<Value> bounds;
  for (const Dimension& dimension : shape.dimensions)
    bounds.push_back(known(boundOf(name, dimension), mix(bounds.size() + 1, name[0])));
  return makeArray(bounds, expr.type, {});
}

std::optional<Value> Process::reduceArray(const Expr& expr, const Values& arguments) {
  const ir::Type type = expr.operands[0].type;
  if (!isFortranArray(type)) return std::nullopt;
  const auto* fold = std::ranges::find(folds, std::string_view(expr.name.str()), &Fold::name);
  const bool isReshape = expr.name == "reshape" && arguments.size() == 2 && isFortranArray(expr.type);
  if (!isReshape && (fold == std::end(folds) || arguments.size() > 1)) return std::nullopt;
  const auto elements = elementsOf(arguments[0], type);
  if (!elements) return std::nullopt;
  if (isReshape) return makeArray(*elements, expr.type, {});
  if (!fold->start && elements->empty()) return std::nullopt;
  Value result = fold->start ? Value::integer(*fold->start) : elements->front();
  for (const Value& element : *elements) result = combine(fold->op, result, element, {});
  return convert(result, expr.type);
}

std::optional<Value> Process::evaluateTextFunction(const Expr& expr, const Values& arguments) {
  const std::string& name = expr.name.str();
  const auto text = textAt(arguments[0]);
  if (name == "atoi" || name == "strtol" || name == "atol") {
    int64_t number = 0;
    if (text && std::from_chars(text->data(), text->data() + text->size(), number).ec == std::errc()) {
      return Value::integer(number);
    }
    const Value source = memory_.digest(arguments[0]);
    if ((source.taints & (taint::foreign | taint::computed)) != 0) return std::nullopt;
    Value input = host_.inputs().read(mix(identityOfNode(&expr), source.bits), Inputs::Kind::Number,
                                      isSpeculating() ? ir::Site() : siteOf(expr), {});
    input.isOption = isSpeculating();
    return input.with(source.taints);
  }
  if (!text) return std::nullopt;
  const Taints taints = arguments[0].taints;
  const std::string trimmed = text->substr(0, text->find_last_not_of(' ') + 1);
  if (name == "atof" && realIn(*text)) return Value::real(*realIn(*text), taints);
  if (name == "strlen") return Value::integer(std::ssize(*text), taints);
  if (name == "len_trim") return Value::integer(std::ssize(trimmed), taints);
  if (name == "trim") return Value::named(ValueKind::Text, Name(trimmed)).with(taints);
  const auto other = name == "strcmp" && arguments.size() == 2 ? textAt(arguments[1]) : std::nullopt;
  if (other) return Value::integer(text->compare(*other), taints | arguments[1].taints);
  return std::nullopt;
}

}  // namespace mpils::ranks
