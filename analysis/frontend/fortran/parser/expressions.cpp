#include <algorithm>
#include <charconv>

#include "analysis/base/lexer.h"
#include "analysis/frontend/fortran/parser/reader.h"
#include "analysis/ir/walk.h"

namespace mpils::flang {
namespace {

/// Resolving a name adds levels of its own.
constexpr int maxExprDepth = ir::maxNesting / 3;

template <class T>
constexpr ir::Op operatorOf() {
  using E = fp::Expr;
  using enum ir::Op;
  if (OneOf<T, E::Power>) return Power;
  if (OneOf<T, E::Multiply>) return Multiply;
  if (OneOf<T, E::Divide>) return Divide;
  if (OneOf<T, E::Add>) return Add;
  if (OneOf<T, E::Subtract>) return Subtract;
  if (OneOf<T, E::Concat>) return Concatenate;
  if (OneOf<T, E::LT>) return Less;
  if (OneOf<T, E::LE>) return LessEqual;
  if (OneOf<T, E::EQ, E::EQV>) return Equal;
  if (OneOf<T, E::NE, E::NEQV>) return NotEqual;
  if (OneOf<T, E::GE>) return GreaterEqual;
  if (OneOf<T, E::GT>) return Greater;
  if (OneOf<T, E::AND>) return And;
  if (OneOf<T, E::OR>) return Or;
  if (OneOf<T, E::Negate>) return Negate;
  if (OneOf<T, E::NOT>) return Not;
  return None;
}

Expr definedOperation(Expr operation, const fp::DefinedOpName& name) {
  operation.name = Name("operator(" + name.v.ToString() + ")");
  return operation;
}

Expr complexValue(Expr real, Expr imaginary) {
  return fortran::builtin(ir::Builtin::Pure, "cmplx", {std::move(real), std::move(imaginary)});
}

Expr applied(Expr designator, std::vector<Expr> arguments) {
  arguments.insert(arguments.begin(), std::move(designator));
  return {.kind = ExprKind::Apply, .operands = std::move(arguments)};
}

}  // namespace

Expr Reader::placed(Expr expr, std::string_view text) const {
  bool isForeign = false;
  expr.span = span(text, &isForeign);
  expr.fromMacro = isForeign;
  return expr;
}

std::string_view Reader::withBrackets(std::string_view text) const {
  std::string_view line = origins_.cooked().substr(text.data() - origins_.cooked().data());
  line = line.substr(0, line.find('\n'));
  const size_t open = line.find_first_not_of(' ', text.size());
  if (open == std::string_view::npos || (line[open] != '(' && line[open] != '[')) return text;
  return line.substr(0, groupEnd(line, open, true));
}

std::string_view Reader::textOf(const fp::StructureComponent& node) const {
  const char* begin = textOf(node.base).data();
  return {begin, node.component.source.end()};
}

std::string_view Reader::textOf(const fp::DataRef& node) const {
  return std::visit(
      [this]<class T>(const T& part) {
        if constexpr (OneOf<T, fp::Name>) {
          return view(part.source);
        } else if constexpr (requires { part.value().component; }) {
          return textOf(part.value());
        } else {
          return withBrackets(textOf(part.value().base));
        }
      },
      node.u);
}

template <class T>
Expr Reader::operation(const T& node) {
  if constexpr (OneOf<T, fp::Expr::ComplexConstructor>) {
    return complexValue(expr(std::get<0>(node.t)), expr(std::get<1>(node.t)));
  } else if constexpr (std::is_base_of_v<fp::Expr::IntrinsicBinary, T>) {
    return fortran::binary(operatorOf<T>(), expr(std::get<0>(node.t)), expr(std::get<1>(node.t)));
  } else if constexpr (OneOf<T, fp::Expr::Negate, fp::Expr::NOT>) {
    return fortran::unary(operatorOf<T>(), expr(node.v));
  } else if constexpr (OneOf<T, fp::Expr::DefinedUnary>) {
    return definedOperation(fortran::unary(ir::Op::None, expr(std::get<1>(node.t))), std::get<0>(node.t));
  } else if constexpr (OneOf<T, fp::Expr::DefinedBinary>) {
    const auto& [name, left, right] = node.t;
    return definedOperation(fortran::binary(ir::Op::None, expr(left), expr(right)), name);
  } else if constexpr (OneOf<T, fp::Expr::PercentLoc>) {
    return applied(fortran::identifier("loc", {}), {expr(node.v)});
  } else {
    return expr(node);
  }
}

Expr Reader::expr(const fp::Expr& node) {
  Expr result;
  if (++exprDepth_ <= maxExprDepth) result = std::visit([this](const auto& part) { return operation(part); }, node.u);
  --exprDepth_;
  return placed(std::move(result), view(node.source));
}

Expr Reader::expr(const fp::Name& node) {
  return placed(fortran::identifier(view(node.source), {}), view(node.source));
}

Expr Reader::expr(const fp::Designator& node) {
  return std::visit([this](const auto& part) { return expr(part); }, node.u);
}

Expr Reader::expr(const fp::StructureComponent& node) {
  Expr member = fortran::node(ExprKind::Member, expr(node.base));
  member.name = nameOf(node.component);
  return placed(std::move(member), textOf(node));
}

Expr Reader::expr(const fp::ArrayElement& node) {
  const std::string_view base = textOf(node.base);
  findings.appliedNames.insert(base.data() + base.size());
  return placed(applied(expr(node.base), exprs(node.subscripts)), withBrackets(base));
}

Expr Reader::expr(const fp::Substring& node) {
  const auto& [base, range] = node.t;
  Expr bounds = fortran::section(expr(std::get<0>(range.t)), expr(std::get<1>(range.t)));
  return placed(applied(expr(base), {std::move(bounds)}), withBrackets(textOf(base)));
}

Expr Reader::expr(const fp::SubscriptTriplet& node) {
  const auto& [lower, upper, stride] = node.t;
  Expr result = fortran::node(ExprKind::Section, expr(lower), expr(upper), expr(stride));
  for (const Expr& bound : result.operands) {
    if (fortran::isAbsent(bound)) continue;
    if (result.span == ir::Span{}) result.span = bound.span;
    result.span.end = bound.span.end;
  }
  return result;
}

Expr Reader::expr(const fp::Call& node) {
  const auto& [procedure, arguments] = node.t;
  const auto* name = std::get_if<fp::Name>(&procedure.u);
  const std::string_view text = name ? view(name->source) : textOf(std::get<1>(procedure.u).v.thing);
  findings.appliedNames.insert(text.data() + text.size());
  Expr result = applied(expr(procedure), {});
  for (const fp::ActualArgSpec& argument : arguments) {
    const bool isLabel = std::holds_alternative<fp::AltReturnSpec>(std::get<fp::ActualArg>(argument.t).u);
    if (!isLabel) result.operands.push_back(expr(argument));
  }
  return placed(std::move(result), withBrackets(text));
}

Expr Reader::expr(const fp::ActualArgSpec& node) {
  const auto& [name, value] = node.t;
  Expr result = expr(value);
  if (std::holds_alternative<fp::ActualArg::PercentVal>(value.u)) {
    result = fortran::builtin(ir::Builtin::Pure, "%val", {std::move(result)});
    result.span = result.operands[0].span;
  }
  return name ? fortran::keyword(view(name->v.source), std::move(result)) : result;
}

Expr Reader::expr(const fp::StructureConstructor& node) {
  const auto& [type, components] = node.t;
  Expr result = applied(expr(std::get<fp::Name>(type.t)), {});
  for (const fp::ComponentSpec& component : components) {
    const auto& [name, value] = component.t;
    result.operands.push_back(name ? fortran::keyword(view(name->v.source), expr(value)) : expr(value));
  }
  return result;
}

Expr Reader::expr(const fp::AcSpec& node) { return {.kind = ExprKind::List, .operands = exprs(std::get<1>(node.t))}; }

Expr Reader::expr(const fp::AcImpliedDo& node) {
  return impliedDo(std::get<1>(std::get<1>(node.t).t), std::get<0>(node.t));
}

Expr Reader::expr(const fp::DataImpliedDo& node) { return impliedDo(std::get<2>(node.t), std::get<0>(node.t)); }
Expr Reader::expr(const fp::InputImpliedDo& node) { return impliedDo(std::get<1>(node.t), std::get<0>(node.t)); }
Expr Reader::expr(const fp::OutputImpliedDo& node) { return impliedDo(std::get<1>(node.t), std::get<0>(node.t)); }

Expr Reader::expr(const fp::DataStmtValue& node) {
  const auto& [repeat, constant] = node.t;
  Expr value = placed(expr(constant), view(constant.source));
  return repeat ? fortran::node(ExprKind::Keyword, std::move(value), expr(*repeat)) : value;
}

Expr Reader::integerLiteral(fp::CharBlock digits, const std::optional<fp::KindParam>& kind) {
  std::string text = digits.ToString();
  std::erase_if(text, [](char c) { return c == ' ' || c == '+'; });
  Expr result{.kind = ExprKind::Integer};
  if (std::from_chars(text.data(), text.data() + text.size(), result.integer).ec != std::errc()) return {};
  if (kind) result.operands.push_back(expr(*kind));
  return result;
}

Expr Reader::expr(const fp::IntLiteralConstant& node) {
  return integerLiteral(std::get<0>(node.t), std::get<1>(node.t));
}

Expr Reader::expr(const fp::SignedIntLiteralConstant& node) {
  return integerLiteral(std::get<0>(node.t), std::get<1>(node.t));
}

Expr Reader::expr(const fp::RealLiteralConstant& node) {
  std::string text = node.real.source.ToString();
  std::erase(text, ' ');
  Expr result{.kind = ExprKind::Real};
  if (const size_t letter = text.find_first_of("dq"); letter != std::string::npos) {
    result.operands.push_back(fortran::integer(text[letter] == 'd' ? 8 : 16));
    text[letter] = 'e';
  } else if (node.kind) {
    result.operands.push_back(expr(*node.kind));
  }
  result.real = std::strtod(text.c_str(), nullptr);
  return result;
}

Expr Reader::expr(const fp::SignedRealLiteralConstant& node) {
  Expr result = expr(std::get<1>(node.t));
  if (std::get<0>(node.t) == fp::Sign::Negative) result.real = -result.real;
  return result;
}

Expr Reader::expr(const fp::ComplexLiteralConstant& node) {
  return complexValue(expr(std::get<0>(node.t)), expr(std::get<1>(node.t)));
}

Expr Reader::expr(const fp::CharLiteralConstant& node) {
  return {.kind = ExprKind::String, .name = Name(std::get<std::string>(node.t))};
}

Expr Reader::expr(const fp::HollerithLiteralConstant& node) { return {.kind = ExprKind::String, .name = Name(node.v)}; }

Expr Reader::expr(const fp::LogicalLiteralConstant& node) {
  return fortran::integer(std::get<bool>(node.t), ir::scalarType(ir::TypeKind::Bool, 4));
}

Expr Reader::expr(const fp::BOZLiteralConstant& node) {
  const std::string& text = node.v;  // Flang normalises it to z"1f".
  if (text.size() < 3) return {};
  uint64_t value = 0;
  std::from_chars(&text[2], &text.back(), value, text[0] == 'b' ? 2 : text[0] == 'o' ? 8 : 16);
  return fortran::integer(static_cast<int64_t>(value));
}

}  // namespace mpils::flang
