// Expressions that Clang could not make sense of. As much of their shape is kept as their text shows.
#include <clang/Basic/CharInfo.h>

#include "analysis/frontend/c/body_lowering.h"
#include "analysis/frontend/c/mpi_header.h"
#include "analysis/ir/walk.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

/// The function that a call with a faulty argument must mean, if only one fits.
const FunctionDecl* soleCandidate(const Expr& callee) {
  const Expr* bare = callee.IgnoreParenImpCasts();
  if (const auto* name = dyn_cast<DeclRefExpr>(bare)) return dyn_cast<FunctionDecl>(name->getDecl());
  if (const auto* access = dyn_cast<MemberExpr>(bare)) return dyn_cast<FunctionDecl>(access->getMemberDecl());
  const auto* lookup = dyn_cast<UnresolvedLookupExpr>(bare);
  if (!lookup || lookup->getNumDecls() != 1) return nullptr;
  return dyn_cast<FunctionDecl>((*lookup->decls_begin())->getUnderlyingDecl());
}

}  // namespace

ir::Expr BodyLowering::lowerUndeclaredName() {
  const StringRef text = text_.substr(place_.begin + here_.span.begin, here_.span.end - here_.span.begin);
  if (!isValidAsciiIdentifier(text)) return unknown({});
  if (text == "true" || text == "false") return integer(text == "true", unit_.intType);
  if (text == "NULL" || text == "nullptr") return integer(0, ir::pointerTo(unit_.voidType));
  if (const mpi::Constant* constant = constantNamed(text)) return mpiConstant(*constant);
  return node(Kind::Global, {}, {}, Name("?::" + text.str()));
}

MaybeExpr BodyLowering::lowerUnknownMember(const Expr& base, bool isArrow, StringRef name) {
  const ir::Type type = lower(base.getType());
  if (name.empty() || (type != ir::Type() && !(isArrow && type == ir::pointerTo({})))) return std::nullopt;
  return member(isArrow ? deref(lower(base)) : lower(base), Name(name), 0, {});
}

/// Clang keeps the operands of a faulty operation but not its operator, which is the text after the first of them.
MaybeExpr BodyLowering::lowerFaultyOperation(ArrayRef<const Expr*> parts) {
  const Expr& first = *parts.front();
  const ir::Span span = positionOf(first.getSourceRange(), {}).span;
  if (here_.fromMacro || parts.size() > 2 || span.begin != here_.span.begin) return std::nullopt;
  const int32_t end = parts.size() == 2 ? positionOf(parts[1]->getSourceRange(), {}).span.begin : here_.span.end;
  StringRef between = text_.slice(place_.begin + span.end, place_.begin + end).trim();
  if (parts.size() == 1) {
    const bool isArrow = between.consume_front("->");
    const bool isAccess = (isArrow || between.consume_front(".")) && isValidAsciiIdentifier(between);
    return isAccess ? lowerUnknownMember(first, isArrow, between) : std::nullopt;
  }
  if (between == "[") return lowerElement(first, *parts[1]);
  for (int each = BO_Mul; each < BO_Comma; ++each) {
    const auto kind = static_cast<BinaryOperatorKind>(each);
    if (between != BinaryOperator::getOpcodeStr(kind)) continue;
    if (BinaryOperator::isAssignmentOp(kind))
      return lowerAssignment(first, convert(lower(*parts[1]), {}), opOf(kind), false);
    if (first.getType()->isRecordType() || parts[1]->getType()->isRecordType()) break;
    return unknown({}, listOf(lower(first), lower(*parts[1])));
  }
  return std::nullopt;
}

ir::Expr BodyLowering::lowerUnresolvedCall(const Expr& whole, const Expr& callee, ArrayRef<const Expr*> arguments) {
  const StringRef name = calleeName(callee);
  const FunctionDecl* function = soleCandidate(callee);
  const auto* access = dyn_cast<MemberExpr>(callee.IgnoreParenImpCasts());
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(function);
  const bool needsObject = method && method->isInstance();
  if (function && function->getNumParams() <= arguments.size() && (access || !needsObject)) {
    const QualType result = function->getReturnType();
    const CallParts call{whole,
                         function,
                         identifierOf(*function),
                         needsObject ? access->getBase() : nullptr,
                         arguments,
                         lower(result.getNonReferenceType())};
    if (unit_.isInProject(*function) && function->getBuiltinID() == 0) {
      ir::Expr lowered = node(Kind::Call, lower(result), operandsOf(call), unit_.use(*function));
      lowered.isVirtual = needsObject && method->isVirtual();
      return result->isReferenceType() ? deref(std::move(lowered)) : std::move(lowered);
    }
    if (MaybeExpr modelled = needsObject ? std::nullopt : lowerCLibraryCall(call)) return std::move(*modelled);
  }
  const auto* lookup = dyn_cast<UnresolvedLookupExpr>(callee.IgnoreParenImpCasts());
  const bool isUndeclared = lookup && lookup->getNumDecls() == 0 && !name.empty();
  if (isUndeclared) {
    if (MaybeExpr modelled = lowerCLibraryCall({whole, nullptr, name, nullptr, arguments, {}}))
      return std::move(*modelled);
  }
  Exprs operands;
  for (const Expr* argument : arguments) operands.push_back(looseOperand(*argument));
  if (isUndeclared) return node(Kind::Call, {}, std::move(operands), Name(name));
  const auto* overloads = dyn_cast<OverloadExpr>(callee.IgnoreParenImpCasts());
  if (!overloads || isa<UnresolvedMemberExpr>(overloads)) operands.insert(operands.begin(), looseOperand(callee));
  if (overloads) {
    for (const NamedDecl* candidate : overloads->decls()) {
      const FunctionDecl* each = candidate->getUnderlyingDecl()->getAsFunction();
      if (each && unit_.isInProject(*each)) operands.push_back(lowerFunctionReference(*each));
    }
  } else if (function && unit_.isInProject(*function)) {
    operands.push_back(lowerFunctionReference(*function));
  }
  return unknown({}, std::move(operands), Name(name));
}

ir::Expr BodyLowering::lowerRecovery(const RecoveryExpr& recovery) {
  const ArrayRef<const Expr*> parts = recovery.subExpressions();
  if (parts.empty()) return lowerUndeclaredName();
  const Expr& first = *parts.front()->IgnoreParenImpCasts();
  const bool isCall = first.getBeginLoc() == recovery.getBeginLoc() && first.getEndLoc() != recovery.getEndLoc() &&
                      (isa<OverloadExpr>(first) || soleCandidate(first));
  if (!isCall) {
    MaybeExpr operation = lowerFaultyOperation(parts);
    if (operation) return std::move(*operation);
    // Clang wraps a faulty condition or initialiser once more.
    const bool isWrapper =
        parts.size() == 1 && parts[0]->getSourceRange() == recovery.getSourceRange() && parts[0]->isTypeDependent();
    return isWrapper ? lower(*parts[0]) : lowerUnmodelled(recovery);
  }
  if (const mpi::Routine* routine = routineNamed(calleeName(first))) {
    ir::Expr call = lowerMpiCall(*routine, first, parts.drop_front());
    // An argument that didn't parse is dropped, and the others no longer line up with the parameters.
    const Location whole = ir::locate(place_, here_.span);
    const bool hasFaultyArgument = llvm::any_of(unit_.result.errors, [&](const ParseError& error) {
      return error.location.path == whole.path && whole.begin < error.location.begin &&
             error.location.begin + 1 < whole.end;
    });
    const size_t given = parts.size() - 1, wanted = routine->parameters.size();
    if (given == wanted || (!function_.hasErrors && (given > wanted || !hasFaultyArgument))) return call;
    unit_.result.hiddenCalls.push_back({.routine = routine->id, .location = whole});
    std::erase_if(call.operands, [](const ir::Expr& operand) { return operand.kind == Kind::Absent; });
    for (ir::Expr& operand : call.operands) operand.isConstAddress = false;
    return unknown(call.type, std::move(call.operands));
  }
  return lowerUnresolvedCall(recovery, first, parts.drop_front());
}

ir::Expr BodyLowering::looseOperand(const Expr& operand) {
  if (const auto* access = dyn_cast<MemberExpr>(operand.IgnoreParens());
      access && isa<FunctionDecl>(access->getMemberDecl())) {
    return looseOperand(*access->getBase());
  }
  ir::Expr value = lower(operand);
  // It may be a method, which may write all of its object.
  if (value.kind == Kind::Member && value.type == ir::Type() && unit_.isCxx)
    return addressOf(std::move(value.operands.front()));
  if (value.type->kind == ir::TypeKind::Array) return decay(std::move(value));
  if (value.kind == Kind::Global && value.type == ir::Type()) return value;
  if (!operand.isGLValue() || !ir::isPlace(value) || operand.getType().isConstQualified()) return value;
  if (value.type->kind == ir::TypeKind::Pointer && !unit_.isCxx) return value;
  return unit_.isCxx || !operand.getType()->isScalarType() ? addressOf(std::move(value)) : std::move(value);
}

ir::Expr BodyLowering::lowerUnmodelled(const Expr& expr) {
  Exprs operands;
  for (const Stmt* child : expr.children()) {
    if (const auto* operand = dyn_cast_or_null<Expr>(child)) operands.push_back(looseOperand(*operand));
  }
  std::erase_if(operands, [](const ir::Expr& each) { return each.kind == Kind::Unknown && each.operands.empty(); });
  return unknown(lower(expr.getType()), std::move(operands));
}

}  // namespace mpils::frontend
