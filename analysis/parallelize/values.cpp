// Arithmetic on polynomials, and what conditions say about them.
#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/edit/scan.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/interpreter.h"

namespace mpils::parallelize {

using ir::Expr;
using ir::ExprKind;
using ir::Op;
using ir::TypeKind;

namespace {

bool isComparison(Op op) { return op >= Op::Equal && op <= Op::GreaterEqual; }

bool isIdentifier(std::string_view text) {
  return !text.empty() && !(text[0] >= '0' && text[0] <= '9') && std::ranges::all_of(text, isWordCharacter);
}

bool isConstantExpr(const Expr& root) {
  bool isConstant = true;
  ir::forEachExpr(root, [&](const Expr& expr) { isConstant &= !ir::isPlace(expr) && expr.kind != ExprKind::Call; });
  return isConstant;
}

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace

Value Interpreter::value(const Expr& expr) {
  const bool isMacro = expr.fromMacro && expr.span != macroUse_;
  const ir::Span outer = std::exchange(macroUse_, isMacro ? expr.span : macroUse_);
  Value result = compute(expr);
  macroUse_ = outer;
  if (!result.number || !ir::isInteger(expr.type)) return result;
  const bool isNamed = isMacro || (expr.kind == ExprKind::Integer && !expr.name.empty() && !expr.fromMacro);
  if (isNamed && isConstantExpr(expr)) {
    const std::string_view text = ir::textOf(program_, function(), expr.span);
    const auto number = symbols().number(*result.number);
    if (number && isIdentifier(text))
      result.number =
          symbols().named(Name(inFortran() ? lowerCase(text) : std::string(text)), *number, open_.contains(text));
  }
  if (!result.number->isTame()) result.number = symbols().unknown(depth_);
  return result;
}

Poly Interpreter::integer(const Expr& expr) {
  const Value result = value(expr);
  return result.number && expr.type->kind != TypeKind::Real ? *result.number : symbols().unknown(depth_);
}

Value Interpreter::anyValue(ir::Type type) {
  return ir::isInteger(type) || type->kind == TypeKind::Bool ? Value(symbols().unknown(depth_)) : Value();
}

Value Interpreter::compute(const Expr& expr) {
  using enum ExprKind;
  if (ir::isPlace(expr)) {
    // In C, the name of an array stands for its address.
    return expr.type->kind == TypeKind::Array && !inFortran() ? Value(addressOf(expr)) : load(placeOf(expr), expr);
  }
  switch (expr.kind) {
    case Integer: return Poly(expr.integer);
    case Real: return expr.real == 0 ? Value(Poly(0)) : Value();
    case String: return inFortran() ? Value() : Value(pointerTo(Memory::outside));
    case FunctionRef: {
      Value result;
      result.function = program_.function(expr.name);
      return result;
    }
    case AddressOf: return expr.operands[0].kind == FunctionRef ? value(expr.operands[0]) : addressOf(expr.operands[0]);
    case Cast: return convert(value(expr.operands[0]), expr);
    case Unary: {
      Value operand = value(expr.operands[0]);
      if (expr.op == Op::Negate) return arithmetic(Op::Subtract, Poly(0), operand, expr);
      if (expr.op == Op::Not && operand.number && operand.number->constant() && ir::isInteger(expr.operands[0].type))
        return Poly(*operand.number == 0);
      Value result = anyValue(expr.type);
      result.shape = operand.shape;
      result.compared = operand.compared;
      if (expr.op == Op::Not)
        std::tie(result.whenTrue, result.whenFalse) = std::tie(operand.whenFalse, operand.whenTrue);
      return result;
    }
    case Binary: {
      if (expr.op == Op::And || expr.op == Op::Or) return logical(expr);
      if ((expr.op == Op::Remainder || expr.op == Op::Modulo) && ir::isInteger(expr.type)) return modulo(expr);
      const Value left = value(expr.operands[0]), right = value(expr.operands[1]);
      return isComparison(expr.op) ? compare(expr, left, right) : arithmetic(expr.op, left, right, expr);
    }
    case Conditional: return conditional(expr);
    case Assign:
    case PostAssign: return assign(expr);
    case Sequence: {
      Value last;
      for (const Expr& operand : expr.operands) last = value(operand);
      return last;
    }
    case List: return list(expr);
    case Call:
    case IndirectCall: return call(expr);
    case Builtin: return builtin(expr);
    case Unknown: return unknownBuiltin(expr);
    case Absent: return {};
    case Section: return opaque(expr, false);
    default: refuse(words_.line(siteOf(expr)) + " could not be understood"); return {};
  }
}

Value Interpreter::convert(Value operand, const Expr& cast) {
  const ir::Type from = cast.operands[0].type, to = cast.type;
  if (operand.pointer && to->kind == TypeKind::Pointer) {
    Object& object = memory()[operand.pointer->objects.front()];
    const bool isNew = operand.pointer->isExact() && object.isHeap && object.type->kind == TypeKind::Unknown;
    const bool holdsOne = object.bytes == Poly(to->element->size);
    if (isNew && holdsOne && to->element->kind == TypeKind::Record) {
      object.isArray = false;
      object.type = to->element;
    }
    return operand;
  }
  if (operand.pointer && to->kind != TypeKind::Bool && to->kind != TypeKind::Void)
    refuse(words_.says(siteOf(cast), "makes a number of the address") + ", which differs between ranks");
  const bool keepsNumber = ir::isInteger(from) && ir::isInteger(to) && to->size >= std::min<int64_t>(from->size, 4);
  if (keepsNumber || operand.function || operand.number == Poly(0) ||
      (to->kind == TypeKind::Pointer && !operand.number))
    return operand;
  Value result = anyValue(to);
  result.shape = operand.shape;
  result.compared = operand.compared;
  if (to->kind == TypeKind::Bool || from->kind == TypeKind::Bool)
    std::tie(result.whenTrue, result.whenFalse) = std::tie(operand.whenTrue, operand.whenFalse);
  return result;
}

Value Interpreter::arithmetic(Op op, const Value& left, const Value& right, const Expr& expr) {
  const ir::Type type =
      expr.kind == ExprKind::Binary || expr.kind == ExprKind::Unary ? expr.type : expr.operands[0].type;
  if (type->kind == TypeKind::Pointer) {
    const bool isLeft = expr.operands[0].type->kind == TypeKind::Pointer;
    const Value &base = isLeft ? left : right, &count = isLeft ? right : left;
    if (!base.pointer) return base;
    Pointer pointer = *base.pointer;
    if (!memory()[pointer.objects.front()].separateRowBytes) pointer.window.reset();
    pointer.field = {};
    const int64_t unit = op == Op::Subtract ? -type->element->size : type->element->size;
    pointer.offset = pointer.offset && count.number && unit != 0 ? std::optional(*pointer.offset + *count.number * unit)
                                                                 : std::nullopt;
    return pointer;
  }
  const bool isWhole = ir::isInteger(type) &&
                       std::ranges::all_of(expr.operands, [](const Expr& each) { return ir::isInteger(each.type); });
  if (isWhole && left.number && right.number && type->size >= 4) {
    const Poly &a = *left.number, &b = *right.number;
    const auto constant = symbols().number(b);
    const auto other = a.constant();
    if (other && b.constant() && op == Op::BitXor) return Poly(*other ^ *constant);
    if (other && b.constant() && op == Op::BitAnd) return Poly(*other & *constant);
    if (op == Op::Add) return a + b;
    if (op == Op::Subtract) return a - b;
    if (op == Op::Multiply) return a * b;
    if (op == Op::Power && constant == 2) return a * a;
    if (op == Op::Power && constant == 3 && (a * a).isTame()) return a * a * a;
    if (op == Op::ShiftLeft && constant >= 0 && constant < 31) return a * (int64_t{1} << *constant);
    if (op == Op::Divide && constant > 0) {
      const auto [quotient, rest] = a.dividedBy(*constant);
      return rest == 0 ? quotient : a.constant() ? Poly(*a.constant() / *constant) : symbols().quotient(a, *constant);
    }
    if (op == Op::Min || op == Op::Max) {
      const Poly order = op == Op::Max ? a - b : b - a;
      if (const auto sign = symbols().number(order)) return *sign >= 0 ? a : b;
      if (!attempt_) return anyValue(type);
      Symbol symbol{.depth = std::max(symbols().depthOf(a), symbols().depthOf(b)),
                    .alternatives = {{a, {order}}, {b, {0 - order - 1}}}};
      (op == Op::Max ? symbol.lower : symbol.upper) = {a, b};
      return symbols().add(std::move(symbol));
    }
  }
  Value result = anyValue(type);
  result.shape = left.shape.empty() ? right.shape : left.shape;
  for (const Value* side : {&left, &right}) {
    if (side->number && isWhole) result.compared.push_back(*side->number);
  }
  return result;
}

Value Interpreter::compare(const Expr& expr, const Value& left, const Value& right) {
  Value result = anyValue(expr.type);
  result.shape = left.shape.empty() ? right.shape : left.shape;
  if (!left.number || !right.number || !ir::isInteger(expr.operands[0].type) || !ir::isInteger(expr.operands[1].type))
    return result;
  const Poly excess = *left.number - *right.number, lack = 0 - excess;
  result.compared = {excess};
  append(result.compared, left.compared);
  const bool mayWrap = expr.operands[0].type->kind == TypeKind::Unsigned;
  const bool isEquality = expr.op == Op::Equal || expr.op == Op::NotEqual;
  if (!attempt_ || (mayWrap && !isEquality && !(proves(*left.number) && proves(*right.number)))) return result;
  Known yes, no;
  if (isEquality) {
    yes = {excess, lack};
    if (proves(excess)) no = {excess - 1};
    if (proves(lack)) no = {lack - 1};
  } else if (expr.op == Op::Less || expr.op == Op::GreaterEqual) {
    yes = {lack - 1};
    no = {excess};
  } else {
    yes = {excess - 1};
    no = {lack};
  }
  const bool isNegated = expr.op == Op::NotEqual || expr.op == Op::GreaterEqual || expr.op == Op::LessEqual;
  result.whenTrue = isNegated ? no : yes;
  result.whenFalse = isNegated ? yes : no;
  return result;
}

Value Interpreter::modulo(const Expr& expr) {
  const Poly divisor = integer(expr.operands[1]);
  // C's idiom for a remainder that is never negative: `(x % n + n) % n`.
  const Expr& sum = ir::withoutCasts(expr.operands[0]);
  const Expr* inner = sum.kind == ExprKind::Binary && sum.op == Op::Add ? &ir::withoutCasts(sum.operands[0]) : nullptr;
  const bool isIdiom = inner && inner->kind == ExprKind::Binary && inner->op == Op::Remainder &&
                       inner->type->kind == TypeKind::Signed && ir::isSameExpr(inner->operands[1], expr.operands[1]) &&
                       ir::isSameExpr(sum.operands[1], expr.operands[1]) && !hasEffects(sum);
  const Poly dividend = integer(isIdiom ? inner->operands[0] : expr.operands[0]);
  if (dividend.constant() >= 0 && divisor.constant() > 0) return Poly(*dividend.constant() % *divisor.constant());
  Value result = attempt_ && proves(divisor) ? Value(remainder(dividend, divisor, isIdiom || expr.op == Op::Modulo))
                                             : anyValue(expr.type);
  result.compared = {dividend};
  return result;
}

/// A subscript that wraps around is itself, or else lies near one end.
Poly Interpreter::remainder(const Poly& dividend, const Poly& divisor, bool isNeverNegative) {
  const auto a = symbols().number(dividend), b = symbols().number(divisor);
  if (a >= 0 && b > 0) return *a % *b;
  const Poly offset = symbols().guessExtreme(dividend, false);
  const double periods = symbols().magnitude(offset) / symbols().magnitude(divisor);
  const int64_t wraps = periods > 0.5 && periods < 3 ? std::lround(periods) : 0;
  Poly inner = dividend - divisor * wraps;
  const bool staysNatural = isNeverNegative || wraps > 0 || proves(dividend);
  const bool isSubscript = std::ranges::all_of(inner.terms(), [](const Poly::Term& term) {
    return term.factors.empty() || (term.factors.size() == 1 && std::abs(term.coefficient) == 1);
  });
  const auto isBounded = [&](Atom atom) {
    return symbols()[atom].depth < attempt_->kernel.depth || !symbols()[atom].lower.empty();
  };
  if (!isSubscript || !staysNatural || !std::ranges::all_of(inner.atoms(), isBounded))
    return isNeverNegative || proves(dividend) ? symbols().between(0, divisor - 1, depth_) : symbols().unknown(depth_);
  std::vector<Alternative> alternatives{{inner, {inner, divisor - 1 - inner}}};
  if (!proves(divisor - 1 - inner))
    alternatives.push_back(
        {symbols().add({.depth = depth_, .lower = {0}, .upper = {inner - divisor, divisor - 1}}), {inner - divisor}});
  if (!proves(inner))
    alternatives.push_back(
        {symbols().add({.depth = depth_, .lower = {inner + divisor, 0}, .upper = {divisor - 1}}), {0 - inner - 1}});
  if (alternatives.size() == 1) return inner;
  return symbols().add(
      {.depth = depth_, .lower = {0}, .upper = {divisor - 1}, .alternatives = std::move(alternatives)});
}

Poly Interpreter::choice(std::vector<Alternative> alternatives) {
  if (symbols().equal(alternatives[0].value, alternatives[1].value)) return alternatives[0].value;
  return symbols().add(
      {.depth = depth_, .alternatives = attempt_ ? std::move(alternatives) : std::vector<Alternative>()});
}

/// Evaluates what runs only if `known` holds.
Value Interpreter::under(const Known& known, const std::vector<Poly>& guards, const Expr& expr) {
  State& state = *now_;
  const std::optional<State> skipped = hasEffects(expr) ? std::optional(state) : std::nullopt;
  const size_t knownCount = state.known.size(), guardCount = state.guards.size();
  append(state.known, known);
  append(state.guards, guards);
  Value result = value(expr);
  state.known.resize(std::min(knownCount, state.known.size()));
  state.guards.resize(std::min(guardCount, state.guards.size()));
  if (skipped && state.hasEnded)
    state = *skipped;
  else if (skipped)
    join(state, *skipped);
  return result;
}

Value Interpreter::logical(const Expr& expr) {
  const bool isAnd = expr.op == Op::And;
  const Value left = value(expr.operands[0]);
  // Fortran may evaluate both sides.
  const Value right = under(inFortran() ? Known()
                            : isAnd     ? left.whenTrue
                                        : left.whenFalse,
                            left.compared, expr.operands[1]);
  Value result = anyValue(expr.type);
  result.shape = left.shape.empty() ? right.shape : left.shape;
  for (const Value* side : {&left, &right}) {
    append(isAnd ? result.whenTrue : result.whenFalse, isAnd ? side->whenTrue : side->whenFalse);
    append(result.compared, side->compared);
  }
  return result;
}

Value Interpreter::conditional(const Expr& expr) {
  const Value test = value(expr.operands[0]);
  const Value yes = under(test.whenTrue, test.compared, expr.operands[1]);
  const Value no = under(test.whenFalse, test.compared, expr.operands[2]);
  Value result = join(yes, test.whenTrue, no, test.whenFalse);
  if (result.number != Poly(0) && !ir::isInteger(expr.type)) result.number.reset();
  return result;
}

Value Interpreter::assign(const Expr& expr) {
  const Expr &target = expr.operands[0], &source = expr.operands[1];
  const uint32_t start = ++steps_;
  const bool isSliced = attempt_ && attempt_->kernel.form == Kernel::Form::ArrayStatement && target.type->rank > 0 &&
                        &expr == attempt_->kernel.stmt->exprs.data();
  if (isSliced) {
    attempt_->isSlicing = true;
    const Pointer place = slicedPlace(target);
    const Value result = sliced(source);
    attempt_->isSlicing = false;
    const auto isAlike = [&](const Dimension& left, const Dimension& right) {
      return left.extent && right.extent && symbols().equal(*left.extent, *right.extent);
    };
    const bool mayAllocate = target.kind == ExprKind::Deref && source.type->rank > 0;
    attempt_->hasFailed |=
        !memory()[place.objects.front()].isArray || place.objects.front() == Memory::outside ||
        (mayAllocate && (place.mayBeNull || !std::ranges::equal(place.shape, result.shape, isAlike)));
    store(place, target, {});
    return {};
  }
  Value result = value(source);
  // Only a whole array passes on its lower bounds.
  for (Dimension& dimension : result.shape) {
    if (!ir::isPlace(source) || ir::textOf(program_, function(), source.span).ends_with(')')) dimension.lower = 1;
  }
  if (target.kind == ExprKind::Deref && source.type->rank > 0) reshape(target, result.shape);
  const Pointer place = placeOf(target);
  Value before;
  if (expr.op != Op::None) {
    before = load(place, target);
    result = arithmetic(expr.op, before, result, expr);
  }
  statementStart_ = start;
  store(place, target, result, expr.op == Op::None ? &source : nullptr);
  return expr.kind == ExprKind::PostAssign ? before : result;
}

/// Assigning to an allocatable array gives it the shape of the value.
void Interpreter::reshape(const Expr& place, const Shape& shape) {
  const Expr& holder = place.operands[0];
  if (holder.kind == ExprKind::Local && holder.integer < function().parameterCount) return;
  const Value current = value(holder);
  const auto isAlike = [&](const Dimension& left, const Dimension& right) {
    return left.extent && right.extent && symbols().equal(*left.extent, *right.extent);
  };
  if (current.pointer && !current.pointer->mayBeNull && std::ranges::equal(current.pointer->shape, shape, isAlike))
    return;
  Shape fresh(place.type->rank);
  for (size_t index = 0; index < fresh.size(); ++index) {
    const Poly offered = index < shape.size() ? shape[index].lower : Poly(1);
    const bool keeps =
        !current.pointer || (index < current.pointer->shape.size() && current.pointer->shape[index].lower == offered);
    fresh[index].lower = keeps ? offered : symbols().unknown(depth_);
    fresh[index].extent =
        index < shape.size() && shape[index].extent ? *shape[index].extent : symbols().unknown(depth_);
  }
  hinder(Obstacle::Kind::Dependence, words_.says(siteOf(place), "may allocate"));
  const auto isShared = [&](ObjectId object) {
    return !memory()[object].isHeap ||
           std::ranges::count_if(now_->cells, [&](const auto& entry) {
             return entry.second->pointer && std::ranges::binary_search(entry.second->pointer->objects, object);
           }) > 1;
  };
  if (current.pointer && std::ranges::any_of(current.pointer->objects, isShared)) {
    // It may be a POINTER, whose target stays, or an allocatable that gets a new one.
    for (const ObjectId object : current.pointer->objects) memory()[object].isIrregular = true;
    return store(placeOf(holder), holder, Pointer{.objects = current.pointer->objects, .shape = fresh});
  }
  store(placeOf(holder), holder, allocate(place, *elementCount(fresh) * ir::innermostElement(place.type)->size, fresh));
}

Value Interpreter::list(const Expr& expr) {
  Value result;
  const ir::Record* record = expr.type->kind == TypeKind::Record ? program_.record(expr.type->name) : nullptr;
  for (size_t index = 0; index < expr.operands.size(); ++index) {
    Value part = value(expr.operands[index]);
    const int64_t offset =
        record && index < record->fields.size() ? record->fields[index].offset : index * expr.type->element->size;
    for (const auto& [at, member] : part.members) result.members[offset + at] = member;
    if (part.members.empty() && (part.pointer || expr.operands.size() <= 64))
      result.members[offset] = std::make_shared<Value>(std::move(part));
  }
  result.shape = declaredShape(expr.type);
  return result;
}

}  // namespace mpils::parallelize
