// Calls: to the project's functions and to MPI.
#include "analysis/frontend/c/body_lowering.h"
#include "analysis/frontend/c/mpi_header.h"
#include "analysis/ir/walk.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

ArrayRef<const Expr*> argumentsOf(const CallExpr& call) { return {call.getArgs(), call.getNumArgs()}; }

/// The address of a variable, field or element, whose dynamic type is the declared one.
bool isWholeObject(const ir::Expr& address) {
  if (address.kind != Kind::AddressOf) return false;
  const ir::Expr& object = address.operands.front();
  if (object.kind == Kind::Index)
    return object.operands.front().builtin == ir::Builtin::VectorData ||
           object.operands.front().type->kind == ir::TypeKind::Array;
  return object.kind == Kind::Local || object.kind == Kind::Global ||
         (object.kind == Kind::Member && !object.name.empty());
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

size_t CallParts::written() const {
  return llvm::count_if(arguments, [](const Expr* argument) { return !isa<CXXDefaultArgExpr>(argument); });
}

/// Those outside brackets, where the text begins at that depth of them.
static size_t commasIn(std::string_view text, int depth) {
  return std::ranges::count_if(text, [&](char letter) {
    depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
    return letter == ',' && depth == 0;
  });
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
    if (const auto* bound = dyn_cast<BinaryOperator>(callee.IgnoreParens()); bound && bound->isPtrMemOp()) {
      Exprs operands = lowerArguments(argumentsOf(call), prototypeOf(bound->getRHS()->getType()));
      const Expr& object = *bound->getLHS();
      operands.insert(operands.begin(), bound->getOpcode() == BO_PtrMemI ? lower(object) : address(object));
      operands.insert(operands.begin(), lower(*bound->getRHS()));
      return resultOf(node(Kind::IndirectCall, {}, std::move(operands)), call);
    }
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
  lowered.isVirtual = call.object && method->isVirtual() && !(access && access->hasQualifier()) &&
                      !isWholeObject(lowered.operands.front());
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
  // A library function may take a temporary over, by a move that the IR doesn't show.
  const bool isOwn = unit_.isInProject(*call.callee);
  Exprs operands = lowerArguments(call.arguments, call.callee->getType()->getAs<FunctionProtoType>(), isOwn);
  if (!call.object) return operands;
  const bool isBound = isOwn && !call.object->getType()->isPointerType();
  operands.insert(operands.begin(), isBound ? boundAddress(*call.object) : objectAddress(call));
  operands.front().isConstAddress = cast<CXXMethodDecl>(call.callee)->isConst();
  return operands;
}

Exprs BodyLowering::lowerArguments(ArrayRef<const Expr*> arguments, const FunctionProtoType* prototype,
                                   bool endsTemporaries) {
  Exprs operands;
  for (const auto [position, argument] : llvm::enumerate(arguments)) {
    const bool isDeclared = prototype && position < prototype->getNumParams();
    const QualType parameter = isDeclared ? prototype->getParamType(position) : argument->getType();
    ir::Expr operand =
        endsTemporaries && parameter->isReferenceType() ? boundAddress(*argument) : initialiser(*argument, parameter);
    if (!parameter->isReferenceType() && argument->getType()->isArrayType()) operand = decay(std::move(operand));
    operand.isConstAddress = pointsToConst(parameter);
    operands.push_back(std::move(operand));
  }
  return operands;
}

ir::Expr BodyLowering::lowerMpiCall(const mpi::Routine& routine, const Expr& callee, ArrayRef<const Expr*> arguments) {
  unit_.result.mpiCallees.insert(unit_.sources.locate(callee.IgnoreParenImpCasts()->getEndLoc()));
  Exprs operands;
  uint32_t previousEnd = unit_.sources.locate(callee.getSourceRange()).end;
  for (const Expr* written : arguments) {
    // Clang drops an argument that it can't make sense of, and the others must keep their places.
    const Location place = unit_.sources.locate(written->getSourceRange());
    if (arguments.size() < routine.parameters.size() && previousEnd < place.begin && place.begin <= text_.size()) {
      const size_t commas = commasIn(text_.substr(previousEnd, place.begin - previousEnd), operands.empty() ? -1 : 0);
      if (commas > 0) operands.resize(operands.size() + commas - (operands.empty() ? 0 : 1), unknown({}));
    }
    previousEnd = place.end;
    const size_t position = operands.size();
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

}  // namespace mpils::frontend
