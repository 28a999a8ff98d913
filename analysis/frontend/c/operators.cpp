// Built-in operators and conversions.
#include "analysis/frontend/c/body_lowering.h"
#include "analysis/ir/walk.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

ir::Op opOf(BinaryOperatorKind kind) {
  using enum ir::Op;
  if (BinaryOperator::isCompoundAssignmentOp(kind)) kind = BinaryOperator::getOpForCompoundAssignment(kind);
  switch (kind) {
    case BO_Add: return Add;
    case BO_Sub: return Subtract;
    case BO_Mul: return Multiply;
    case BO_Div: return Divide;
    case BO_Rem: return Remainder;
    case BO_Shl: return ShiftLeft;
    case BO_Shr: return ShiftRight;
    case BO_And: return BitAnd;
    case BO_Or: return BitOr;
    case BO_Xor: return BitXor;
    case BO_LAnd: return And;
    case BO_LOr: return Or;
    case BO_EQ: return Equal;
    case BO_NE: return NotEqual;
    case BO_LT: return Less;
    case BO_LE: return LessEqual;
    case BO_GT: return Greater;
    case BO_GE: return GreaterEqual;
    default: return None;
  }
}

ir::Expr BodyLowering::lowerUnary(const UnaryOperator& unary) {
  const Expr& operand = *unary.getSubExpr();
  const ir::Type type = lower(unary.getType());
  if (unary.isIncrementDecrementOp()) {
    const ir::Op op = unary.isIncrementOp() ? ir::Op::Add : ir::Op::Subtract;
    return lowerAssignment(operand, integer(1, unit_.intType), op, unary.isPostfix());
  }
  if (unary.getOpcode() == UO_AddrOf) {
    if (!unary.getType()->isMemberPointerType()) return address(operand);
    const auto* name = dyn_cast<DeclRefExpr>(operand.IgnoreParens());
    const auto* method = name ? dyn_cast<CXXMethodDecl>(name->getDecl()) : nullptr;
    return method && !method->isVirtual() ? lowerFunctionReference(*method) : lowerUnmodelled(unary);
  }
  if (unary.getOpcode() == UO_Real || unary.getOpcode() == UO_Imag) return lowerUnmodelled(unary);
  ir::Expr value = lower(operand);
  if (unary.getOpcode() == UO_Deref) {
    if (unary.getType()->isFunctionType()) return value;
    ir::Expr target = deref(value.type->kind == ir::TypeKind::Array ? decay(std::move(value)) : std::move(value));
    target.isImplicit = false;
    return target;
  }
  if (unary.getOpcode() == UO_Plus || unary.getOpcode() == UO_Extension) return value;
  const bool isLiteral = isa<IntegerLiteral, FloatingLiteral>(operand) && !operand.getExprLoc().isMacroID();
  if (unary.getOpcode() == UO_Minus && isLiteral && type->kind != ir::TypeKind::Unsigned) {
    value.integer = -value.integer;
    if (value.kind == Kind::Real) value.real = -value.real;
    return value;
  }
  ir::Expr result = node(Kind::Unary, type, listOf(std::move(value)));
  result.op = unary.getOpcode() == UO_Minus ? ir::Op::Negate
              : unary.getOpcode() == UO_Not ? ir::Op::BitNot
                                            : ir::Op::Not;
  return result;
}

ir::Expr BodyLowering::lowerBinary(const BinaryOperator& source) {
  const Expr& left = *source.getLHS();
  const Expr& right = *source.getRHS();
  const ir::Op op = opOf(source.getOpcode());
  const auto value = [&](const Expr& operand) {
    ir::Expr lowered = lower(operand);
    return operand.getType()->isArrayType() ? decay(std::move(lowered)) : std::move(lowered);
  };
  if (source.isAssignmentOp()) return lowerAssignment(left, value(right), op, false);
  if (source.isCommaOp()) return sequence(listOf(lower(left), lower(right)));
  if (op == ir::Op::None) return lowerUnmodelled(source);
  ir::Expr first = value(left);
  ir::Expr second = value(right);
  const bool isCondition = source.isComparisonOp() || source.isLogicalOp();
  ir::Type type = source.isTypeDependent() && isCondition ? unit_.intType : lower(source.getType());
  if (op == ir::Op::Add && second.type->kind == ir::TypeKind::Pointer) std::swap(first, second);
  if (source.isAdditiveOp() && first.type->kind == ir::TypeKind::Pointer &&
      second.type->kind != ir::TypeKind::Pointer) {
    type = first.type;
    const QualType pointee = source.getType()->getPointeeType();
    if (!pointee.isNull() && pointee->isVariableArrayType() && op == ir::Op::Add) {
      ir::Expr row = index(std::move(first), std::move(second));
      row.operands.push_back(sizeOf(pointee));
      return addressOf(std::move(row));
    }
    if (type->element == unit_.voidType) {  // GCC counts bytes.
      const ir::Type bytes = ir::pointerTo(unit_.charType);
      return convert(binary(op, bytes, convert(std::move(first), bytes), std::move(second)), type);
    }
  }
  return binary(op, type, std::move(first), std::move(second));
}

ir::Expr BodyLowering::lowerAssignment(const Expr& target, ir::Expr value, ir::Op op, bool yieldsOld) {
  ir::Expr destination = lower(target);
  if (destination.kind != Kind::Unknown) destination = asPlace(std::move(destination));
  return yieldsOld ? postAssign(std::move(destination), std::move(value), op)
                   : assign(std::move(destination), std::move(value), op);
}

ir::Expr BodyLowering::lowerConditional(const AbstractConditionalOperator& conditional) {
  const ir::Type type = lower(conditional.getType());
  const auto* shortForm = dyn_cast<BinaryConditionalOperator>(&conditional);
  if (!shortForm) {
    return node(
        Kind::Conditional, type,
        listOf(lower(*conditional.getCond()), lower(*conditional.getTrueExpr()), lower(*conditional.getFalseExpr())));
  }
  return once(lower(*shortForm->getCommon()), [&](const ir::Expr& common) {
    return node(Kind::Conditional, type, listOf(common, convert(common, type), lower(*conditional.getFalseExpr())));
  });
}

ir::Expr BodyLowering::decay(ir::Expr array) const {
  const ir::Type element = array.type->element;
  ir::Expr pointer = addressOfLvalue(std::move(array));
  pointer.type = ir::pointerTo(element);
  return pointer;
}

ir::Expr BodyLowering::lowerCast(const CastExpr& cast) {
  const Expr& operand = *cast.getSubExpr();
  const ir::Type type = lower(cast.getType());
  switch (cast.getCastKind()) {
    case CK_LValueToRValue: return lowerRead(operand);
    case CK_ArrayToPointerDecay: return decay(lower(operand));
    case CK_FunctionToPointerDecay:
    case CK_BuiltinFnToFnPtr:
    case CK_UserDefinedConversion:
    case CK_ConstructorConversion:
    case CK_AtomicToNonAtomic:
    case CK_NonAtomicToAtomic:
    case CK_ToVoid: return lower(operand);
    case CK_NoOp:
      // Keeps the typedefs that tell handles from integers.
      if (cast.isGLValue() || isa<ImplicitCastExpr>(cast) || !cast.getType()->isScalarType()) return lower(operand);
      break;
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase:
    case CK_BaseToDerived: return lowerBaseCast(cast);
    case CK_LValueBitCast:
    case CK_LValueToRValueBitCast: return deref(convert(address(operand), ir::pointerTo(type)));
    case CK_Dynamic: {
      ir::Expr source = cast.isGLValue() ? address(operand) : lower(operand);
      source.isConstAddress = true;
      if (cast.isGLValue()) return deref(convert(std::move(source), ir::pointerTo(type)));
      return once(std::move(source), [&](const ir::Expr& pointer) {
        ir::Expr succeeds = builtin(ir::Builtin::Pure, "dynamic_cast", unit_.boolType, listOf(pointer));
        return node(Kind::Conditional, type, listOf(std::move(succeeds), convert(pointer, type), integer(0, type)));
      });
    }
    case CK_ToUnion: return lowerUnmodelled(cast);
    default: break;
  }
  ir::Expr value = lower(operand);
  if (value.kind == Kind::MpiConstant && isa<ExplicitCastExpr>(cast) &&
      unit_.sources.isSpelledInMpiHeader(cast.getBeginLoc())) {
    return value;
  }
  if (value.type->kind == ir::TypeKind::Array) value = decay(std::move(value));
  return convert(std::move(value), type);
}

/// Reading a global constant folds, so that `const int n = 8` is as good as `#define`.
ir::Expr BodyLowering::lowerRead(const Expr& operand) {
  ir::Expr value = lower(operand);
  const auto* name = dyn_cast<DeclRefExpr>(operand.IgnoreParens());
  const auto* variable = name && value.kind == Kind::Global ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  // What getopt leaves behind comes from the command line too.
  if (variable && llvm::is_contained({"optarg", "optind", "optopt"}, identifierOf(*variable)) &&
      !variable->getDefinition()) {
    ir::Expr option = builtin(ir::Builtin::Argument, variable->getName(), value.type, {});
    option.span = value.span;
    return option;
  }
  if (!variable || variable == &owner_ || !variable->getType().isConstant(context_) ||
      variable->getType().isVolatileQualified() || !variable->getAnyInitializer()) {
    return value;
  }
  MaybeExpr constant = fold(*variable->getAnyInitializer());
  if (!constant || constant->type->kind == ir::TypeKind::Handle) return value;
  if (constant->kind == Kind::Integer && mpi::constantWithValue(constant->integer)) return value;
  constant->name = Name(identifierOf(*variable));
  constant->span = value.span;
  constant->fromMacro = value.fromMacro;
  constant->isImplicit = false;
  return std::move(*constant);
}

ir::Expr BodyLowering::lowerBaseCast(const CastExpr& cast) {
  const bool isDowncast = cast.getCastKind() == CK_BaseToDerived;
  const bool isPointer = cast.getType()->isPointerType();
  const QualType derived = isDowncast ? cast.getType() : cast.getSubExpr()->getType();
  const CXXRecordDecl* record = isPointer ? derived->getPointeeCXXRecordDecl() : derived->getAsCXXRecordDecl();
  ir::Expr value = lower(*cast.getSubExpr());
  // The bases of library classes are details that their IR form doesn't have.
  if (!record || unit_.classify(context_.getCanonicalTagType(record)) != LibraryClass::None) return value;
  int64_t offset = 0;
  for (const CXXBaseSpecifier* base : cast.path()) {
    if (record) offset += unit_.offsetOfBase(*record, *base);
    record = base->getType()->getAsCXXRecordDecl();
  }
  const ir::Type type = lower(cast.getType());
  if (isDowncast) {
    if (!isPointer) value = addressOfLvalue(std::move(value));
    const ir::Type bytes = ir::pointerTo(unit_.charType);
    if (offset)
      value = binary(ir::Op::Subtract, bytes, convert(std::move(value), bytes), integer(offset, unit_.intType));
    return isPointer ? convert(std::move(value), type) : deref(convert(std::move(value), ir::pointerTo(type)));
  }
  if (isPointer && offset == 0) return convert(std::move(value), type);
  const ir::Span span = value.span;
  ir::Expr base =
      member(isPointer ? deref(std::move(value)) : std::move(value), {}, offset, isPointer ? type->element : type);
  base.span = span;
  return isPointer ? addressOf(std::move(base)) : std::move(base);
}

}  // namespace mpils::frontend
