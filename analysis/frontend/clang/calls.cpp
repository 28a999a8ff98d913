// Calls: to the project's functions, to MPI, and those that Clang could not make sense of.
#include <clang/Basic/CharInfo.h>

#include "analysis/frontend/clang/body_lowering.h"
#include "analysis/frontend/clang/mpi_header.h"
#include "analysis/ir/walk.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

ArrayRef<const Expr*> argumentsOf(const CallExpr& call) { return {call.getArgs(), call.getNumArgs()}; }

/// The name of a free function, whether or not Clang found it.
StringRef calleeName(const Expr& callee) {
  const Expr* bare = callee.IgnoreParenImpCasts();
  if (const auto* name = dyn_cast<DeclRefExpr>(bare)) {
    const auto* function = dyn_cast<FunctionDecl>(name->getDecl());
    return function && !isa<CXXMethodDecl>(function) ? identifierOf(*function) : StringRef();
  }
  const auto* lookup = dyn_cast<UnresolvedLookupExpr>(bare);
  const IdentifierInfo* identifier = lookup ? lookup->getName().getAsIdentifierInfo() : nullptr;
  return identifier ? identifier->getName() : StringRef();
}

/// The function that a call with a faulty argument must mean, if only one fits.
const FunctionDecl* soleCandidate(const Expr& callee) {
  const Expr* bare = callee.IgnoreParenImpCasts();
  if (const auto* name = dyn_cast<DeclRefExpr>(bare)) return dyn_cast<FunctionDecl>(name->getDecl());
  if (const auto* access = dyn_cast<MemberExpr>(bare)) return dyn_cast<FunctionDecl>(access->getMemberDecl());
  const auto* lookup = dyn_cast<UnresolvedLookupExpr>(bare);
  if (!lookup || lookup->getNumDecls() != 1) return nullptr;
  return dyn_cast<FunctionDecl>((*lookup->decls_begin())->getUnderlyingDecl());
}

const FunctionProtoType* prototypeOf(QualType callee) {
  if (!callee->getPointeeType().isNull()) callee = callee->getPointeeType();
  return callee->getAs<FunctionProtoType>();
}

/// Looks through the conversion to a parameter of mpi.h that takes anything.
const Expr& withoutAnyConversion(const Expr& argument) {
  const CXXRecordDecl* record = argument.getType()->getAsCXXRecordDecl();
  if (!record || identifierOf(*record) != StringRef(anyArgumentType)) return argument;
  const auto* construct = dyn_cast<CXXConstructExpr>(argument.IgnoreImplicit());
  return construct && construct->getNumArgs() == 1 ? withoutAnyConversion(*construct->getArg(0)) : argument;
}

}  // namespace

size_t CallParts::written() const {
  return llvm::count_if(arguments, [](const Expr* argument) { return !isa<CXXDefaultArgExpr>(argument); });
}

bool pointsToConst(QualType type) {
  const QualType target = type->getPointeeType();
  return !target.isNull() && target.isConstQualified() && !target->isPointerType();
}

ir::Expr BodyLowering::lowerCall(const CallExpr& call) {
  const Expr& callee = *call.getCallee();
  if (const mpi::Routine* routine = routineNamed(calleeName(callee)))
    return lowerMpiCall(*routine, callee, argumentsOf(call));
  if (call.isTypeDependent()) return lowerUnresolvedCall(call, callee, argumentsOf(call));
  if (isa<CXXPseudoDestructorExpr>(callee.IgnoreParens())) return integer(0, unit_.intType);
  const FunctionDecl* function = call.getDirectCallee();
  if (!function) {
    if (isa<CXXMemberCallExpr>(call)) return lowerUnresolvedCall(call, callee, argumentsOf(call));
    Exprs operands = lowerArguments(argumentsOf(call), prototypeOf(callee.getType()));
    operands.insert(operands.begin(), lower(callee));
    return resultOf(node(Kind::IndirectCall, {}, std::move(operands)), call);
  }
  CallParts parts{call, function, identifierOf(*function), nullptr, argumentsOf(call), lower(call.getType())};
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  const auto* access = dyn_cast<MemberExpr>(callee.IgnoreParens());
  if (method && isa<CXXOperatorCallExpr>(call) && !method->isExplicitObjectMemberFunction()) {
    if (!method->isStatic()) parts.object = parts.arguments.front();
    parts.arguments = parts.arguments.drop_front();
  } else if (method && access && method->isImplicitObjectMemberFunction()) {
    parts.object = access->getBase();
  }
  return lowerDirectCall(parts, access);
}

ir::Expr BodyLowering::lowerDirectCall(const CallParts& call, const MemberExpr* access) {
  const FunctionDecl& function = *call.callee;
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  const auto isInToolchain = [&](const FunctionDecl* each) { return unit_.originOf(*each) == Origin::Toolchain; };
  const bool isStandard = llvm::any_of(function.redecls(), isInToolchain) || function.getBuiltinID() != 0;
  const bool isOwn = function.isDefined() && unit_.isInProject(*function.getDefinition());
  if (!isOwn && (isStandard || (function.isImplicit() && !unit_.isCxx))) {
    MaybeExpr modelled = call.object ? lowerLibraryMethod(call) : lowerStdFunction(call);
    if (!modelled && !call.object) modelled = lowerCLibraryCall(call);
    if (modelled) return std::move(*modelled);
    if (isStandard) return lowerOpaqueCall(call);
  }
  if (call.object && method->isTrivial()) {
    return call.op() == OO_Equal ? assign(objectOf(call), lower(call[0])) : objectAddress(call);
  }
  if (call.object && isa<CXXConversionDecl>(method) && method->getParent()->isLambda()) {
    const CXXRecordDecl& closure = *method->getParent();
    if (!closure.isGenericLambda()) return lowerFunctionReference(*closure.getLambdaStaticInvoker());
  }
  ir::Expr lowered = node(Kind::Call, {}, operandsOf(call), unit_.use(function));
  lowered.isVirtual = call.object && method->isVirtual() && !(access && access->hasQualifier());
  return resultOf(std::move(lowered), call.whole);
}

ir::Expr BodyLowering::resultOf(ir::Expr call, const Expr& source) {
  const ir::Type type = lower(source.getType());
  call.type = source.isGLValue() ? ir::pointerTo(type) : type;
  return source.isGLValue() ? deref(std::move(call)) : std::move(call);
}

ir::Expr BodyLowering::objectOf(const CallParts& call) {
  return call.object->getType()->isPointerType() ? deref(lower(*call.object)) : place(*call.object);
}

ir::Expr BodyLowering::objectAddress(const CallParts& call) {
  return call.object->getType()->isPointerType() ? lower(*call.object) : address(*call.object);
}

Exprs BodyLowering::operandsOf(const CallParts& call) {
  Exprs operands = lowerArguments(call.arguments, call.callee->getType()->getAs<FunctionProtoType>());
  if (!call.object) return operands;
  operands.insert(operands.begin(), objectAddress(call));
  operands.front().isConstAddress = cast<CXXMethodDecl>(call.callee)->isConst();
  return operands;
}

Exprs BodyLowering::lowerArguments(ArrayRef<const Expr*> arguments, const FunctionProtoType* prototype) {
  Exprs operands;
  for (const auto [position, argument] : llvm::enumerate(arguments)) {
    const bool isDeclared = prototype && position < prototype->getNumParams();
    const QualType parameter = isDeclared ? prototype->getParamType(position) : argument->getType();
    ir::Expr operand = initialiser(*argument, parameter);
    if (!parameter->isReferenceType() && argument->getType()->isArrayType()) operand = decay(std::move(operand));
    operand.isConstAddress = pointsToConst(parameter);
    operands.push_back(std::move(operand));
  }
  return operands;
}

ir::Expr BodyLowering::lowerMpiCall(const mpi::Routine& routine, const Expr& callee, ArrayRef<const Expr*> arguments) {
  unit_.result.mpiCallees.insert(unit_.sources.locate(callee.IgnoreParenImpCasts()->getEndLoc()));
  Exprs operands;
  for (const auto [position, written] : llvm::enumerate(arguments)) {
    const mpi::Parameter* parameter = position < routine.parameters.size() ? &routine.parameters[position] : nullptr;
    const Expr* argument = &withoutAnyConversion(*written);
    // Rules want a buffer's own type rather than void*.
    while (const auto* cast = dyn_cast<ImplicitCastExpr>(argument)) {
      if (cast->getCastKind() != CK_BitCast && cast->getCastKind() != CK_NoOp) break;
      argument = cast->getSubExpr();
    }
    ir::Expr operand = lower(*argument);
    if (argument->getType()->isArrayType()) operand = decay(std::move(operand));
    operand.isConstAddress = parameter && parameter->isAddress() && parameter->direction == mpi::Direction::In;
    operands.push_back(std::move(operand));
  }
  if (operands.size() < routine.parameters.size()) operands.resize(routine.parameters.size(), absent());
  const auto* name = dyn_cast<DeclRefExpr>(callee.IgnoreParenImpCasts());
  const ir::Type declared = name ? lower(name->getDecl()->getAsFunction()->getReturnType()) : ir::Type();
  ir::Expr call = node(Kind::MpiCall, routine.returnsErrorCode ? unit_.intType : declared, std::move(operands));
  call.integer = routine.id;
  return call;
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
  const size_t begin = function_.location.begin + here_.span.begin;
  if (parts.empty()) {
    const StringRef text = text_.substr(begin, here_.span.end - here_.span.begin);
    if (!isValidAsciiIdentifier(text)) return unknown({});
    if (text == "true" || text == "false") return integer(text == "true", unit_.intType);
    if (text == "NULL" || text == "nullptr") return integer(0, ir::pointerTo(unit_.voidType));
    const mpi::Constant* constant = constantNamed(text);
    if (!constant) return unknown({}, {}, Name(text));
    return mpiConstant(*constant);
  }
  const Expr& first = *parts.front()->IgnoreParenImpCasts();
  const bool isCall = first.getBeginLoc() == recovery.getBeginLoc() && first.getEndLoc() != recovery.getEndLoc() &&
                      (isa<OverloadExpr>(first) || soleCandidate(first));
  if (!isCall) return lowerUnmodelled(recovery);
  if (const mpi::Routine* routine = routineNamed(calleeName(first))) {
    ir::Expr call = lowerMpiCall(*routine, first, parts.drop_front());
    // An argument that didn't parse is dropped, and the others no longer line up with the parameters.
    if (!function_.hasErrors || parts.size() - 1 == routine->parameters.size()) return call;
    unit_.result.hiddenCalls.push_back({.routine = routine->id, .location = function_.locate(here_.span)});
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
  if (value.type->kind == ir::TypeKind::Array) return decay(std::move(value));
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
