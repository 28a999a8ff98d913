#include "analysis/frontend/fortran/expressions.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/calls.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/intrinsics.h"
#include "analysis/frontend/fortran/kinds.h"
#include "analysis/frontend/fortran/project.h"
#include "analysis/frontend/fortran/storage.h"
#include "analysis/mpi/constant.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;
using ir::Op;
using ir::Type;
using ir::TypeKind;

namespace {

Expr lowerLiteral(Environment& environment, const Expr& expr, TypeKind base) {
  Expr result{.kind = expr.kind, .integer = expr.integer, .real = expr.real};
  if (expr.type->kind == TypeKind::Bool) base = TypeKind::Bool;
  if (!expr.operands.empty()) {
    result.type = writtenType(environment, base, integerValue(lower(environment, expr.operands[0])).value_or(0));
  } else {
    result.type = expr.integer == static_cast<int32_t>(expr.integer) ? defaultType(environment, base) : integerType(8);
  }
  // Programs find out their precision by the digits that a literal loses.
  if (result.kind == ExprKind::Real && result.type->size == 4 && std::abs(result.real) <= FLT_MAX)
    result.real = static_cast<float>(result.real);
  return result;
}

Expr lowerName(Environment& environment, const Expr& expr) {
  for (auto entry = environment.substitutions.rbegin(); entry != environment.substitutions.rend(); ++entry) {
    if (entry->first == expr.name) return entry->second;
  }
  Symbol& symbol = environment.variable(expr.name);
  if (symbol.has(Associated) && symbol.value) return *symbol.value;
  if (symbol.has(Parameter) && typeOf(symbol)->rank == 0 && isLiteral(valueOf(symbol))) {
    Expr constant = valueOf(symbol);
    if (constant.kind != ExprKind::String && symbol.owner) constant.name = expr.name;
    return withOpenSize(std::move(constant), environment.file().kinds);
  }
  if (symbol.isProcedure()) return procedureValue(environment, symbol, expr.span);
  return symbol.isData() ? placeOf(environment, symbol, expr.span) : Expr{};
}

Expr subscripted(Expr array, std::vector<Expr> subscripts) {
  const Type type = array.type;
  const auto sections = std::ranges::count_if(
      subscripts, [](const Expr& one) { return one.kind == ExprKind::Section || one.type->rank > 0; });
  Expr result{.kind = ExprKind::Index};
  if (type->kind == TypeKind::Character) {
    const std::vector<Expr>& range = subscripts[0].operands;
    const auto first = range.empty() || isAbsent(range[0]) ? 1 : integerValue(range[0]);
    const auto last = range.empty() || isAbsent(range[1]) ? type->size : integerValue(range[1]);
    result.type = characterType(first && last && 0 < *first && *first <= *last ? *last - *first + 1 : 0);
  } else if (type->kind == TypeKind::Array && subscripts.size() == type->rank) {
    result.type = arrayOf(type->element, sections);
  }
  result.operands = std::move(subscripts);
  result.operands.insert(result.operands.begin(), std::move(array));
  return result;
}

/// `a(:)%b(i)` subscripts `b` and `a(:)(1:2)` takes substrings, neither of which an Index of the whole can say.
bool spreadsOverArray(const Expr& base) {
  if (base.kind == ExprKind::Member) return base.operands[0].type->rank > 0;
  return base.kind == ExprKind::Index && base.type->rank > 0;
}

Expr lowerElement(Environment& environment, Expr base, std::span<const Expr> arguments) {
  if (arguments.empty() || isAddressConstant(base)) return base;
  std::vector<Expr> subscripts = lowerAll(environment, arguments);
  for (Expr& subscript : subscripts) {
    if (subscript.kind == ExprKind::Keyword) subscript = Expr(std::move(subscript.operands[0]));
  }
  if (!spreadsOverArray(base)) return subscripted(std::move(base), std::move(subscripts));
  const Type type = base.type;
  Expr result = deref(node(ExprKind::Unknown, addressOf(std::move(base))));
  result.operands[0].type = ir::pointerTo(type);
  result.type = type;
  return result;
}

Expr constantElement(Symbol& array, Expr element) {
  const Expr& values = valueOf(array);
  if (element.kind != ExprKind::Index || values.kind != ExprKind::List) return element;
  const auto index = flatIndex(typeOf(array), std::span(element.operands).subspan(1));
  const bool isListed = index && *index < std::ssize(values.operands) && isLiteral(values.operands[*index]);
  return isListed ? values.operands[*index] : element;
}

Expr expandStatementFunction(Environment& environment, Symbol& symbol, std::span<const Expr> arguments, ir::Span span) {
  const Expr& definition = *symbol.statementFunction;
  const std::vector<Expr>& head = definition.operands[0].operands;
  Expr unknown{.type = typeOf(symbol), .operands = lowerAll(environment, arguments)};
  // Nested ones can grow exponentially, or recurse in faulty code.
  constexpr size_t maxSubstitutions = 12;
  if (head.size() != arguments.size() + 1 || environment.substitutions.size() > maxSubstitutions) return unknown;
  const size_t outer = environment.substitutions.size();
  environment.substitutions.emplace_back(Name(), Expr{});
  for (size_t i = 0; i < arguments.size(); ++i) {
    environment.substitutions.emplace_back(head[i + 1].name, std::move(unknown.operands[i]));
  }
  Expr value = converted(lower(environment, definition.operands[1]), unknown.type);
  environment.substitutions.resize(outer);
  relocate(value, span);
  return value;
}

bool hasSection(std::span<const Expr> arguments) {
  return std::ranges::find(arguments, ExprKind::Section, &Expr::kind) != arguments.end();
}

Expr lowerApply(Environment& environment, const Expr& expr, bool isTarget) {
  const Expr& head = expr.operands[0];
  const auto arguments = std::span(expr.operands).subspan(1);
  const bool isStatement = expr.integer == callStatement;
  if (head.kind == ExprKind::Member) {
    Expr object = lowerTarget(environment, head.operands[0]);
    if (auto call = callBound(environment, object, head, arguments, isStatement)) return std::move(*call);
    return lowerElement(environment, selectComponent(environment, std::move(object), head.name, head.span), arguments);
  }
  if (head.kind != ExprKind::Identifier) return lowerElement(environment, lowerTarget(environment, head), arguments);

  Symbol* symbol = environment.find(head.name);
  if (symbol && symbol->statementFunction) return expandStatementFunction(environment, *symbol, arguments, expr.span);
  const bool isData = symbol && symbol->isData() && !symbol->isUnresolved;
  const bool isArray =
      isData && (!symbol->declaration.dimensions.empty() || symbol->has(Associated | Parameter | AssumedRank));
  if (isStatement || !(isArray || isTarget || hasSection(arguments))) {
    return callNamed(environment, head, arguments, isStatement);
  }
  Expr element = lowerElement(environment, lower(environment, head), arguments);
  return symbol && symbol->owner && symbol->has(Parameter) ? constantElement(*symbol, std::move(element)) : element;
}

std::string_view operatorSymbol(Op op) {
  switch (op) {
    case Op::Add: return "+";
    case Op::Negate:
    case Op::Subtract: return "-";
    case Op::Multiply: return "*";
    case Op::Divide: return "/";
    case Op::Power: return "**";
    case Op::Concatenate: return "//";
    case Op::Equal: return "==";
    case Op::NotEqual: return "/=";
    case Op::Less: return "<";
    case Op::LessEqual: return "<=";
    case Op::Greater: return ">";
    case Op::GreaterEqual: return ">=";
    case Op::And: return ".and.";
    case Op::Or: return ".or.";
    default: return ".not.";
  }
}

Expr lowerOperation(Environment& environment, const Expr& expr) {
  Expr result{.kind = expr.kind,
              .op = expr.op,
              .isImplicit = expr.isImplicit,
              .operands = lowerAll(environment, expr.operands)};
  const Type left = ir::innermostElement(result.operands.front().type);
  const Type right = ir::innermostElement(result.operands.back().type);
  if (expr.op == Op::None || left->kind == TypeKind::Record || right->kind == TypeKind::Record) {
    const Name name = expr.op == Op::None ? expr.name : Name("operator(" + std::string(operatorSymbol(expr.op)) + ')');
    auto call = callOperator(environment, name, result.operands);
    return call ? std::move(*call) : Expr{.operands = std::move(result.operands)};
  }
  Type element = promoted(left, right);
  if (expr.op >= Op::And && expr.op <= Op::GreaterEqual) element = defaultType(environment, TypeKind::Bool);
  if (expr.op == Op::Concatenate) element = characterType(left->size && right->size ? left->size + right->size : 0);
  result.type = elementalType(element, result.operands);
  return folded(std::move(result));
}

bool appendItem(Environment& environment, const Expr& item, std::vector<Expr>& elements) {
  if (item.kind == ExprKind::Sequence) {
    return unroll(environment, item, [&](const Expr& inner) { return appendItem(environment, inner, elements); });
  }
  Expr value = lower(environment, item);
  Symbol* named = item.kind == ExprKind::Identifier ? environment.find(item.name) : nullptr;
  if (named && named->has(Parameter) && valueOf(*named).kind == ExprKind::List && value.type->rank > 0) {
    value = valueOf(*named);
    relocate(value, item.span);
  }
  if (value.type->rank == 0) {
    elements.push_back(std::move(value));
  } else if (value.kind == ExprKind::List && elementCount(value.type) == std::ssize(value.operands)) {
    std::ranges::move(value.operands, std::back_inserter(elements));
  } else {
    return false;
  }
  return std::ssize(elements) <= maxListLength;
}

/// The values that a constructor of unknown length draws on. The first is one of its items.
void collectSources(Environment& environment, const Expr& item, std::vector<Expr>& sources) {
  if (item.kind != ExprKind::Sequence) return sources.push_back(lower(environment, item));
  Expr first = lower(environment, item.operands[1]);
  Expr last = lower(environment, item.operands[2]);
  environment.substitutions.emplace_back(item.operands[0].name, Expr{.type = first.type});
  for (size_t i = impliedDoItems; i < item.operands.size(); ++i) collectSources(environment, item.operands[i], sources);
  environment.substitutions.pop_back();
  sources.push_back(std::move(first));
  sources.push_back(std::move(last));
}

Expr lowerConstructor(Environment& environment, const Expr& expr) {
  Expr result{.kind = ExprKind::List};
  const auto append = [&](const Expr& item) { return appendItem(environment, item, result.operands); };
  if (std::ranges::all_of(expr.operands, append)) {
    const Type element = result.operands.empty() ? Type() : result.operands[0].type;
    result.type = arrayOf(element, {{1, std::ssize(result.operands)}});
    return result;
  }
  result = {};
  for (const Expr& item : expr.operands) collectSources(environment, item, result.operands);
  result.type = arrayOf(ir::innermostElement(result.operands[0].type), 1);
  return result;
}

Expr lowerUnplaced(Environment& environment, const Expr& expr, bool isTarget) {
  switch (expr.kind) {
    case ExprKind::Integer: return lowerLiteral(environment, expr, TypeKind::Signed);
    case ExprKind::Real: return lowerLiteral(environment, expr, TypeKind::Real);
    case ExprKind::String: return {.kind = expr.kind, .type = characterType(expr.name.str().size()), .name = expr.name};
    case ExprKind::Identifier: return lowerName(environment, expr);
    case ExprKind::Apply: return lowerApply(environment, expr, isTarget);
    case ExprKind::Member:
      return selectComponent(environment, lowerTarget(environment, expr.operands[0]), expr.name, expr.span);
    case ExprKind::Unary:
    case ExprKind::Binary: return lowerOperation(environment, expr);
    case ExprKind::List: return lowerConstructor(environment, expr);
    case ExprKind::Builtin: {
      std::vector<Expr> operands = lowerAll(environment, expr.operands);
      auto call = callIntrinsic(environment, expr.name, operands, false);
      return call ? std::move(*call) : builtin(expr.builtin, expr.name.str(), std::move(operands));
    }
    default: return {.kind = expr.kind, .name = expr.name, .operands = lowerAll(environment, expr.operands)};
  }
}

Expr inPlaceOf(const Expr& source, Expr result) {
  for (Expr* part = &result;; part = part->operands.data()) {
    part->span = source.span;
    part->fromMacro = source.fromMacro;
    if (part->kind != ExprKind::Deref || !part->isImplicit) return result;
  }
}

std::optional<int64_t> statusOffset(Name field) {
  if (field == "mpi_source") return 4 * mpi::statusSourceIndex;
  if (field == "mpi_tag") return 4 * mpi::statusTagIndex;
  return field == "mpi_error" ? std::optional(4 * mpi::statusErrorIndex) : std::nullopt;
}

}  // namespace

Expr selectComponent(Environment& environment, Expr base, Name name, ir::Span span) {
  const Type record = ir::innermostElement(base.type);
  const size_t rank = base.type->rank;
  if (record->kind == TypeKind::Handle) {
    const Type whole = integerType();
    base.type = base.type->bounds.empty() ? arrayOf(whole, rank) : arrayOf(whole, base.type->bounds);
    return base;
  }
  Expr member = node(ExprKind::Member, std::move(base));
  member.name = name;
  member.span = span;
  uint32_t attributes = 0;
  if (record->kind == TypeKind::Status && statusOffset(name)) {
    member.type = integerType();
    member.integer = *statusOffset(name);
  } else if (record->kind == TypeKind::Complex) {
    member.type = typeOfKind(TypeKind::Real, *kindOf(record));
    member.integer = name == "im" ? record->size / 2 : 0;
  } else if (const RecordLayout* layout = layoutOf(environment.project(), record)) {
    for (const Component& component : layout->components) {
      if (component.declaration->name != name) continue;
      member.type = componentType(component);
      member.integer = component.offset;
      attributes = component.declaration->attributes;
    }
    for (layout = layout->parent; layout; layout = layout->parent) {
      if (layout->symbol->name() == name) member.type = typeOf(*layout->symbol);
    }
  }
  if (rank == 0) return throughPointer(std::move(member), attributes);
  member.type = arrayOf(ir::innermostElement(member.type), rank);
  return member;
}

Expr lower(Environment& environment, const Expr& expr) {
  return inPlaceOf(expr, lowerUnplaced(environment, expr, false));
}

Expr lowerTarget(Environment& environment, const Expr& expr) {
  return inPlaceOf(expr, lowerUnplaced(environment, expr, true));
}

std::vector<Expr> lowerAll(Environment& environment, std::span<const Expr> exprs) {
  std::vector<Expr> result;
  result.reserve(exprs.size());
  for (const Expr& expr : exprs) result.push_back(lower(environment, expr));
  return result;
}

const Expr& valueOf(Symbol& constant) {
  if (constant.value) return *constant.value;
  constant.value = Expr{};  // Ends a definition that depends on itself.
  auto substitutions = std::exchange(constant.owner->substitutions, {});
  const Type type = typeOf(constant);
  Expr value = converted(lower(*constant.owner, constant.declaration.initialiser), type);
  constant.owner->substitutions = std::move(substitutions);
  if (const auto number = integerValue(value); number && value.kind != ExprKind::MpiConstant) {
    value = integer(*number, value.type);
  }
  if (value.kind == ExprKind::MpiConstant && type->kind != TypeKind::Unknown) value.type = type;
  // A number of unknown kind must not pass for one of the default kind.
  if (type->kind == TypeKind::Unknown && value.kind != ExprKind::MpiConstant) value.type = {};
  return *(constant.value = std::move(value));
}

Expr initialValue(Environment& environment, const Declaration& declaration, Type stored) {
  if (isAbsent(declaration.initialiser)) return declaration.attributes & Allocatable ? integer(0, stored) : absent();
  Expr value = lower(environment, declaration.initialiser);
  if (!(declaration.attributes & Pointer)) return converted(std::move(value), stored);
  return value.type->kind == TypeKind::Pointer ? value : addressOf(std::move(value));
}

bool unroll(Environment& environment, const Expr& loop, const std::function<bool(const Expr&)>& visit) {
  const auto first = integerValue(lower(environment, loop.operands[1]));
  const auto last = integerValue(lower(environment, loop.operands[2]));
  const auto step = isAbsent(loop.operands[3]) ? 1 : integerValue(lower(environment, loop.operands[3]));
  const auto isSmall = [](std::optional<int64_t> bound) { return bound && *bound == static_cast<int32_t>(*bound); };
  if (!isSmall(first) || !isSmall(last) || !isSmall(step) || *step == 0) return false;
  if ((*last - *first) / *step > 16 * maxListLength) return false;
  for (int64_t value = *first; *step > 0 ? value <= *last : value >= *last; value += *step) {
    environment.substitutions.emplace_back(loop.operands[0].name, integer(value, integerType()));
    const bool goesOn = std::all_of(loop.operands.begin() + impliedDoItems, loop.operands.end(), visit);
    environment.substitutions.pop_back();
    if (!goesOn) return false;
  }
  return true;
}

}  // namespace mpils::fortran
