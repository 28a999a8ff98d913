#include "analysis/frontend/fortran/intrinsics.h"

#include <algorithm>
#include <limits>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/calls.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/intrinsic_table.h"
#include "analysis/frontend/fortran/storage.h"
#include "analysis/frontend/fortran/types.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;
using ir::Op;
using ir::Type;
using ir::TypeKind;

namespace {

std::optional<int64_t> selectedIntegerKind(int64_t range) {
  for (const auto& [digits, kind] : {std::pair(2, 1), {4, 2}, {9, 4}, {18, 8}, {38, 16}}) {
    if (range <= digits) return kind;
  }
  return -1;
}

int64_t selectedRealKind(int64_t precision, int64_t range) {
  if (precision <= 6 && range <= 37) return 4;
  if (precision <= 15 && range <= 307) return 8;
  if (precision > 33 || range > 4931) return -1;
  return precision <= 18 ? 10 : 16;
}

/// One reference to an intrinsic, with its arguments in order.
class Reference {
 public:
  Reference(Environment& environment, const IntrinsicRow& row, std::vector<Expr> arguments)
      : environment_(environment),
        row_(row),
        name_(row.generic),
        arguments_(inOrder(std::move(arguments), row.keywords)) {
    const Expr& dimension = argument("dim");
    // sum(a, mask) leaves `dim` out without saying so.
    if (ir::innermostElement(dimension.type)->kind == TypeKind::Bool && position("dim") + 1 < arguments_.size()) {
      std::swap(arguments_[position("dim")], arguments_[position("dim") + 1]);
    }
    type_ = resultType();
    if (position("kind") < row.keywords.size()) arguments_[position("kind")] = absent();
  }

  Expr lower() && {
    if (!arguments_.empty() && (row_.builtin == ir::Builtin::Pure || row_.builtin == ir::Builtin::None)) {
      if (isAbsent(arguments_[0]) && name_ != "null" && name_ != "selected_real_kind") return {.type = type_};
      if (const auto value = inquire()) return integer(*value, type_);
      if (auto expr = asPointerOperation()) return std::move(*expr);
      if (auto expr = asOperators()) return folded(std::move(*expr));
      if (auto expr = asList()) return std::move(*expr);
    }
    return asBuiltin();
  }

 private:
  size_t position(std::string_view keyword) const {
    return std::ranges::find(row_.keywords, keyword) - row_.keywords.begin();
  }

  const Expr& argument(std::string_view keyword) const {
    static const Expr none = absent();
    return position(keyword) < row_.keywords.size() ? arguments_[position(keyword)] : none;
  }

  Type withKind(TypeKind base) const {
    const Expr& kind = argument("kind");
    return isAbsent(kind) ? defaultType(environment_, base)
                          : writtenType(environment_, base, integerValue(kind).value_or(0));
  }

  Type elementType(Type first) const {
    const Type realPart = first->kind == TypeKind::Complex ? typeOfKind(TypeKind::Real, *kindOf(first)) : first;
    switch (row_.yield) {
      case Yield::Promoted:
        for (const Expr& one : arguments_) first = promoted(first, ir::innermostElement(one.type));
        return first;
      case Yield::RealPart: return realPart;
      case Yield::Integer: return withKind(TypeKind::Signed);
      case Yield::Integer8: return integerType(8);
      case Yield::Real: return realPart != first && isAbsent(argument("kind")) ? realPart : withKind(TypeKind::Real);
      case Yield::Double: return doubleType(environment_, TypeKind::Real);
      case Yield::Complex: return withKind(TypeKind::Complex);
      case Yield::DoubleComplex: return doubleType(environment_, TypeKind::Complex);
      case Yield::Logical: return withKind(TypeKind::Bool);
      case Yield::Letter: return characterType(1);
      default: return first;
    }
  }

  Type irregularType(Type first) const {
    const auto rankOf = [&](size_t i) { return static_cast<size_t>(arguments_[i].type->rank); };
    if (name_ == "reshape") {
      const int64_t rank = elementCount(arguments_[1].type).value_or(0);
      return 0 < rank && rank < 16 ? arrayOf(first, rank) : Type();
    }
    if (name_ == "spread") return arrayOf(first, rankOf(0) + 1);
    if (name_ == "unpack") return arrayOf(first, rankOf(1));
    if (name_ == "matmul") return arrayOf(first, std::min(rankOf(0), rankOf(1)));
    if (name_ == "transfer") {
      return arrayOf(ir::innermostElement(arguments_[1].type), rankOf(1) > 0 || !isAbsent(arguments_[2]));
    }
    return name_ == "%val" ? first : name_ == "loc" ? integerType(8) : untypedPointer();
  }

  Type resultType() const {
    const Type whole = arguments_.empty() ? Type() : arguments_[0].type;
    const Type first = ir::innermostElement(whole);
    const bool hasDimension = !isAbsent(argument("dim"));
    const size_t reducedRank = hasDimension && whole->rank > 0 ? whole->rank - 1 : 0;
    switch (row_.yield) {
      case Yield::OneInteger: return withKind(TypeKind::Signed);
      case Yield::OneSize: return integerType(8);
      case Yield::OneReal: return withKind(TypeKind::Real);
      case Yield::OneDouble: return typeOfKind(TypeKind::Real, 8);
      case Yield::OneLogical: return withKind(TypeKind::Bool);
      case Yield::OneElement: return first;
      case Yield::Text: return characterType(0);
      case Yield::Reduced: return arrayOf(first, reducedRank);
      case Yield::Counted: return arrayOf(withKind(TypeKind::Signed), reducedRank);
      case Yield::Positions:
        if (hasDimension) return arrayOf(withKind(TypeKind::Signed), name_.ends_with("bound") ? 0 : reducedRank);
        if (whole->rank == 0) return arrayOf(withKind(TypeKind::Signed), 1);
        return arrayOf(withKind(TypeKind::Signed), {{1, whole->rank}});
      case Yield::Vector: return arrayOf(first, 1);
      case Yield::Other: return irregularType(first);
      case Yield::Subroutine: return ir::scalarType(TypeKind::Void, 0);
      default: return elementalType(elementType(first), arguments_);
    }
  }

  std::optional<int64_t> inquireShape(Type type) const {
    const bool isBound = name_ == "lbound" || name_ == "ubound";
    if ((name_ != "size" && !isBound) || type->bounds.empty()) return {};
    if (isAbsent(arguments_[1])) return isBound ? std::nullopt : elementCount(type);
    const int64_t dimension = integerValue(arguments_[1]).value_or(0);
    if (dimension < 1 || dimension > type->rank) return {};
    const ir::Bound& bound = type->bounds[dimension - 1];
    return !isBound ? bound.extent : name_ == "lbound" ? bound.lower : bound.lower + bound.extent - 1;
  }

  /// What follows from types alone.
  std::optional<int64_t> inquire() const {
    const Type whole = arguments_[0].type;
    const Type first = ir::innermostElement(whole);
    const auto valueOrZero = [&](size_t i) { return isAbsent(arguments_[i]) ? 0 : integerValue(arguments_[i]); };
    if (name_ == "kind") return kindOf(first);
    if (name_ == "selected_char_kind") return 1;
    if (name_ == "selected_int_kind" && valueOrZero(0)) return selectedIntegerKind(*valueOrZero(0));
    if (name_ == "selected_real_kind" && valueOrZero(0) && valueOrZero(1)) {
      return selectedRealKind(*valueOrZero(0), *valueOrZero(1));
    }
    if (name_ == "ichar" && arguments_[0].kind == ExprKind::String) return arguments_[0].name.str()[0];
    if (first->size == 0) return inquireShape(whole);
    if (name_ == "len") return first->size;
    if (name_ == "rank") return whole->rank;
    if (name_ == "bit_size" || name_ == "storage_size") return 8 * first->size;
    if (name_ == "sizeof" && whole->size > 0) return whole->size;
    if (name_ == "huge" && first->kind == TypeKind::Signed && first->size <= 8)
      return INT64_MAX >> (64 - 8 * first->size);
    if (first->kind == TypeKind::Real && first->size <= 8) {
      if (name_ == "precision") return first->size == 4 ? 6 : 15;
      if (name_ == "range") return first->size == 4 ? 37 : 307;
    }
    return inquireShape(whole);
  }

  static Expr cast(Expr value, Type type) {
    Expr result = node(ExprKind::Cast, std::move(value));
    result.type = type;
    return result;
  }

  Expr isSet(Expr pointer) const {
    Expr null = integer(0, pointer.type);
    null.span = pointer.span;
    null.isImplicit = true;
    return binary(Op::NotEqual, std::move(pointer), std::move(null), type_);
  }

  Expr associate() {
    Expr pointer = pointerOf(std::move(arguments_[1]));
    Type target = pointer.type->element;
    std::vector<ir::Bound> bounds;
    for (const Expr& extent : arguments_[2].operands) {
      if (const auto value = integerValue(extent); value > 0) bounds.push_back({1, *value});
    }
    if (target->rank > 0 && (arguments_[2].kind != ExprKind::List || bounds.size() != target->rank)) {
      Expr unknown = node(ExprKind::Unknown, std::move(arguments_[0]));
      unknown.type = pointer.type;
      return assign(std::move(pointer), std::move(unknown));
    }
    if (target->rank > 0) target = arrayOf(target->element, std::move(bounds));
    return assign(std::move(pointer), cast(std::move(arguments_[0]), ir::pointerTo(target)));
  }

  std::optional<Expr> asPointerOperation() {
    Expr& first = arguments_[0];
    if (name_ == "null") return integer(0, type_);
    if (name_ == "loc" || name_ == "c_loc") return cast(byReference(std::move(first)), type_);
    if (name_ == "c_f_pointer") return associate();
    if (name_ == "present") {
      Expr dummy = pointerOf(std::move(first));
      return isSet(dummy.kind == ExprKind::Deref ? std::move(dummy.operands[0]) : std::move(dummy));
    }
    if (name_ == "allocated" || (name_ == "associated" && isAbsent(arguments_[1])))
      return isSet(pointerOf(std::move(first)));
    if (name_ == "associated") {
      Expr& target = arguments_[1];
      Expr address = target.type->kind == TypeKind::Pointer ? std::move(target) : addressOf(std::move(target));
      return binary(Op::And, isSet(pointerOf(first)), binary(Op::Equal, pointerOf(first), std::move(address), type_),
                    type_);
    }
    if (name_ != "move_alloc") return {};
    const Expr from = pointerOf(std::move(first));
    return node(ExprKind::Sequence, assign(pointerOf(std::move(arguments_[1])), from),
                assign(from, integer(0, from.type)));
  }

  Expr operation(Op op, Expr left, Expr right) const {
    const Type type =
        elementalType(promoted(ir::innermostElement(left.type), ir::innermostElement(right.type)), arguments_);
    return folded(binary(op, std::move(left), std::move(right), type));
  }

  Expr number(int64_t value) const {
    Expr result = integer(value, ir::innermostElement(arguments_[0].type));
    result.span = arguments_[0].span;
    result.isImplicit = true;
    return result;
  }

  Expr shift() const {
    const Expr& value = arguments_[0];
    const Expr& count = arguments_[1];
    Expr left = operation(Op::ShiftLeft, value, count);
    Expr right = operation(Op::ShiftRight, value, folded(unary(Op::Negate, count, count.type)));
    if (const auto places = integerValue(count)) return *places >= 0 ? left : right;
    Expr isLeft = binary(Op::GreaterEqual, count, number(0), withKind(TypeKind::Bool));
    Expr result = node(ExprKind::Conditional, std::move(isLeft), std::move(left), std::move(right));
    result.type = type_;
    return result;
  }

  std::optional<Expr> asOperators() {
    Expr& first = arguments_[0];
    if (row_.builtin == ir::Builtin::None) return cast(std::move(first), type_);
    if (row_.op == Op::BitNot) return unary(row_.op, std::move(first), type_);
    if (arguments_.size() < 2 || arguments_.size() > 32 || isAbsent(arguments_[1])) return {};
    if (row_.op != Op::None) {
      Expr result = first;
      for (size_t i = 1; i < arguments_.size(); ++i) result = operation(row_.op, std::move(result), arguments_[i]);
      return result;
    }
    const auto bit = [&] { return operation(Op::ShiftLeft, number(1), arguments_[1]); };
    if (type_->rank > 0) return {};
    if (name_ == "ishft" && first.operands.size() + arguments_[1].operands.size() <= 4) return shift();
    if (name_ == "dim" && type_->kind == TypeKind::Signed) {
      return operation(Op::Max, operation(Op::Subtract, first, arguments_[1]), number(0));
    }
    if (name_ == "ibset") return operation(Op::BitOr, first, bit());
    if (name_ == "ibclr") return operation(Op::BitAnd, first, folded(unary(Op::BitNot, bit(), type_)));
    if (name_ == "btest") return binary(Op::NotEqual, operation(Op::BitAnd, first, bit()), number(0), type_);
    if (name_ != "merge" || isAbsent(arguments_[2])) return {};
    Expr result = node(ExprKind::Conditional, std::move(arguments_[2]), std::move(first), std::move(arguments_[1]));
    result.type = type_;
    return result;
  }

  /// RESHAPE of a constructor is how arrays of higher rank are initialised.
  std::optional<Expr> asList() {
    if (name_ != "reshape" || arguments_[0].kind != ExprKind::List || !isAbsent(arguments_[3])) return {};
    std::vector<ir::Bound> bounds;
    for (const Expr& extent : arguments_[1].operands) bounds.push_back({1, integerValue(extent).value_or(0)});
    const Type type = arrayOf(ir::innermostElement(type_), bounds);
    if (arguments_[1].kind != ExprKind::List || bounds.empty() ||
        elementCount(type) != std::ssize(arguments_[0].operands))
      return {};
    arguments_[0].type = type;
    return std::move(arguments_[0]);
  }

  Expr asBuiltin() {
    for (size_t i = 0; i < row_.keywords.size(); ++i) {
      if ((row_.outputs >> i & 1) && !isAbsent(arguments_[i])) arguments_[i] = addressOf(std::move(arguments_[i]));
    }
    if (row_.builtin == ir::Builtin::FileControl) arguments_.insert(arguments_.begin(), absent());
    while (!arguments_.empty() && isAbsent(arguments_.back())) arguments_.pop_back();
    if (row_.builtin == ir::Builtin::Pure && row_.outputs != 0)
      return {.name = Name(name_), .operands = std::move(arguments_)};
    return builtin(row_.builtin, name_, std::move(arguments_), type_);
  }

  Environment& environment_;
  const IntrinsicRow& row_;
  std::string_view name_;
  std::vector<Expr> arguments_;
  Type type_;
};

}  // namespace

Type elementalType(Type element, std::span<const Expr> operands) {
  size_t rank = 0;
  for (const Expr& operand : operands) rank = std::max<size_t>(rank, operand.type->rank);
  return arrayOf(element, rank);
}

std::optional<Expr> callIntrinsic(Environment& environment, Name name, std::vector<Expr>& arguments, bool isStatement) {
  const IntrinsicRow* row = findIntrinsic(name.str());
  if (!row || isStatement != (row->yield == Yield::Subroutine)) return {};
  return Reference(environment, *row, std::move(arguments)).lower();
}

}  // namespace mpils::fortran
