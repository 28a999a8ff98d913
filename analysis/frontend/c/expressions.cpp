// Names, literals, members, elements and initialisers. An lvalue lowers to a place, and reading it takes no node.
#include <clang/Basic/CharInfo.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/frontend/c/body_lowering.h"
#include "analysis/frontend/c/mpi_header.h"
#include "analysis/ir/walk.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

/// Longer lists are tables of data, which no peer or tag comes from.
constexpr size_t maxListLength = 8192;

bool isPlainArithmetic(const ir::Expr& expr) {
  const bool isOperator = llvm::is_contained({Kind::Unary, Kind::Binary, Kind::Cast, Kind::Conditional}, expr.kind);
  return expr.kind == Kind::Integer || (isOperator && llvm::all_of(expr.operands, isPlainArithmetic));
}

bool mentionsUnknownType(const Stmt& stmt, UnitLowering& unit) {
  const auto* query = dyn_cast<UnaryExprOrTypeTraitExpr>(&stmt);
  if (query && ir::innermostElement(unit.lower(query->getTypeOfArgument())) == ir::Type()) return true;
  return llvm::any_of(stmt.children(), [&](const Stmt* child) { return child && mentionsUnknownType(*child, unit); });
}

}  // namespace

ir::Expr BodyLowering::lower(const Expr& expr) {
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  deepest_ = std::max(deepest_, depth_);
  if (depth_ > maxSourceNesting) {
    function_.hasErrors = true;
    return unknown(lower(expr.getType()));
  }
  if (MaybeExpr inner = lowerTransparent(expr)) return std::move(*inner);
  const auto* call = dyn_cast<CallExpr>(&expr);
  const bool isPlainCall = call && !isa<CXXOperatorCallExpr>(call);
  const SourceLocation anchor = isPlainCall ? call->getRParenLoc() : expr.getExprLoc();
  const llvm::SaveAndRestore moved(here_, positionOf(expr.getSourceRange(), anchor));
  ir::Expr lowered = dispatch(expr);
  markWritten(lowered, expr);
  return lowered;
}

void BodyLowering::markWritten(ir::Expr& lowered, const Expr& source) {
  const bool isMacroConstant = here_.fromMacro && source.getExprLoc().isMacroID() &&
                               (lowered.kind == Kind::MpiConstant || isPlainArithmetic(lowered)) &&
                               unit_.sources.isWholeExpansion(source.getSourceRange());
  if (isMacroConstant) {
    const StringRef spelling = text_.substr(place_.begin + here_.span.begin, here_.span.end - here_.span.begin);
    if (lowered.kind != Kind::MpiConstant && lowered.kind != Kind::Integer) {
      if (MaybeExpr folded = fold(source)) lowered = std::move(*folded);
    }
    if (isValidAsciiIdentifier(spelling) && (lowered.kind == Kind::Integer || lowered.kind == Kind::MpiConstant)) {
      // A project's serial stubs may have redefined one of MPI's names.
      const mpi::Constant* redefined = lowered.kind == Kind::Integer ? constantNamed(spelling) : nullptr;
      if (redefined) lowered = mpiConstant(*redefined);
      if (lowered.kind == Kind::Integer) lowered.name = Name(spelling);
      here_.fromMacro = false;
    }
  }
  const bool isWrapper = isa<ParenExpr, CXXConstructExpr, CXXStdInitializerListExpr>(source);
  const bool keepsOwnText = lowered.kind == Kind::MpiCall || (here_.fromMacro && !lowered.fromMacro);
  if (isWrapper && keepsOwnText) return;
  const auto* self = dyn_cast<CXXThisExpr>(&source);
  const bool isTextless = (self && self->isImplicit()) || source.getBeginLoc().isInvalid();
  // The Deref that follows a reference has no text; the name under it has.
  for (ir::Expr* level = &lowered;; level = &level->operands.front()) {
    const bool isReferenceUse = level->kind == Kind::Deref && level->isImplicit;
    level->span = here_.span;
    level->fromMacro = here_.fromMacro;
    if (!isReferenceUse) {
      level->isImplicit = isTextless;
      return;
    }
    if (level->operands.front().kind == Kind::MpiCall) return;
  }
}

ir::Expr BodyLowering::place(const Expr& expr) { return asPlace(lower(expr)); }

ir::Expr BodyLowering::address(const Expr& expr) {
  const Expr* bare = expr.IgnoreParenNoopCasts(context_);
  if (const auto* full = dyn_cast<FullExpr>(bare)) bare = full->getSubExpr();
  ir::Expr value = lower(expr);
  if (value.kind == Kind::FunctionRef) return value;
  const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(bare);
  if (!temporary && expr.isGLValue()) return addressOfLvalue(std::move(value));
  // A temporary copy of a place must not alias it.
  if (ir::isPlace(value) && temporary && temporary->getExtendingDecl() && expr.getType()->isScalarType()) {
    const ir::Type type = value.type;
    value = node(Kind::Cast, type, listOf(std::move(value)));
  }
  return addressOf(std::move(value));
}

MaybeExpr BodyLowering::lowerTransparent(const Expr& expr) {
  if (const auto* cast = dyn_cast<ImplicitCastExpr>(&expr)) return lowerCast(*cast);
  if (const auto* full = dyn_cast<FullExpr>(&expr)) {
    const auto* constant = dyn_cast<ConstantExpr>(full);
    if (constant && constant->isImmediateInvocation()) return fold(expr).value_or(unknown(lower(expr.getType())));
    return lower(*full->getSubExpr());
  }
  if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(&expr)) return lower(*temporary->getSubExpr());
  if (const auto* bound = dyn_cast<CXXBindTemporaryExpr>(&expr)) return lower(*bound->getSubExpr());
  if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(&expr)) return lower(*argument->getExpr());
  if (const auto* initial = dyn_cast<CXXDefaultInitExpr>(&expr)) return lower(*initial->getExpr());
  if (const auto* parameter = dyn_cast<SubstNonTypeTemplateParmExpr>(&expr)) return lower(*parameter->getReplacement());
  if (const auto* rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&expr)) return lower(*rewritten->getSemanticForm());
  if (const auto* opaque = dyn_cast<OpaqueValueExpr>(&expr); opaque && opaque->getSourceExpr()) {
    return lower(*opaque->getSourceExpr());
  }
  if (const auto* copy = dyn_cast<ArrayInitLoopExpr>(&expr)) return lower(*copy->getCommonExpr());
  if (const auto* choice = dyn_cast<ChooseExpr>(&expr); choice && !choice->isConditionDependent()) {
    return lower(*choice->getChosenSubExpr());
  }
  if (const auto* generic = dyn_cast<GenericSelectionExpr>(&expr); generic && !generic->isResultDependent()) {
    return lower(*generic->getResultExpr());
  }
  if (const auto* text = dyn_cast<PredefinedExpr>(&expr); text && text->getFunctionName()) {
    return lower(*text->getFunctionName());
  }
  return std::nullopt;
}

ir::Expr BodyLowering::dispatch(const Expr& expr) {
  if (MaybeExpr literal = lowerLiteral(expr)) return std::move(*literal);
  if (const auto* name = dyn_cast<DeclRefExpr>(&expr)) return lowerReference(*name->getDecl(), expr);
  if (const auto* parentheses = dyn_cast<ParenExpr>(&expr)) return lower(*parentheses->getSubExpr());
  if (const auto* binary = dyn_cast<BinaryOperator>(&expr)) return lowerBinary(*binary);
  if (const auto* unary = dyn_cast<UnaryOperator>(&expr)) return lowerUnary(*unary);
  if (const auto* cast = dyn_cast<CastExpr>(&expr)) return lowerCast(*cast);
  if (const auto* call = dyn_cast<CallExpr>(&expr)) return lowerCall(*call);
  if (const auto* access = dyn_cast<MemberExpr>(&expr)) return lowerMember(*access);
  if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(&expr)) return lowerSubscript(*subscript);
  if (const auto* conditional = dyn_cast<AbstractConditionalOperator>(&expr)) return lowerConditional(*conditional);
  if (const auto* query = dyn_cast<UnaryExprOrTypeTraitExpr>(&expr)) return lowerSizeof(*query);
  if (const auto* list = dyn_cast<InitListExpr>(&expr)) {
    if (list->isSemanticForm() && !list->containsErrors() && list->isTransparent()) return lower(*list->getInit(0));
    return lowerList(*list, list->inits(), list->getArrayFiller());
  }
  if (const auto* list = dyn_cast<CXXParenListInitExpr>(&expr)) return lowerList(*list, list->getInitExprs(), nullptr);
  if (const auto* list = dyn_cast<CXXStdInitializerListExpr>(&expr)) {
    ir::Expr elements = lower(*list->getSubExpr());
    elements.type = lower(expr.getType());
    return elements;
  }
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(&expr)) return lower(*literal->getInitializer());
  if (const auto* construct = dyn_cast<CXXConstructExpr>(&expr)) return lowerConstruct(*construct);
  if (const auto* creation = dyn_cast<CXXNewExpr>(&expr)) return lowerNew(*creation);
  if (const auto* deletion = dyn_cast<CXXDeleteExpr>(&expr)) return lowerDelete(*deletion);
  if (const auto* lambda = dyn_cast<LambdaExpr>(&expr)) return lowerLambda(*lambda);
  if (const auto* block = dyn_cast<StmtExpr>(&expr)) return lowerStatementExpression(*block);
  if (const auto* recovery = dyn_cast<RecoveryExpr>(&expr)) return lowerRecovery(*recovery);
  if (const auto* access = dyn_cast<CXXDependentScopeMemberExpr>(&expr); access && !access->isImplicitAccess()) {
    MaybeExpr field = lowerUnknownMember(*access->getBase(), access->isArrow(), access->getMember().getAsString());
    if (field) return std::move(*field);
  }
  if (isa<CXXThisExpr>(expr)) return lowerThis();
  if (const auto* thrown = dyn_cast<CXXThrowExpr>(&expr)) return lowerThrow(*thrown);
  if (isa<OffsetOfExpr, TypeTraitExpr, SizeOfPackExpr, CXXNoexceptExpr, SourceLocExpr>(expr)) {
    return fold(expr).value_or(unknown(lower(expr.getType())));
  }
  return lowerUnmodelled(expr);
}

MaybeExpr BodyLowering::lowerLiteral(const Expr& expr) {
  const ir::Type type = lower(expr.getType());
  if (const auto* literal = dyn_cast<IntegerLiteral>(&expr)) {
    const mpi::Constant* constant = unit_.sources.constantAt(literal->getLocation());
    if (!constant && unit_.sources.isMadeByPreprocessor(literal->getLocation())) {
      unit_.result.lineNumbers.push_back(ir::locate(place_, here_.span));
    }
    if (!constant) return integer(literal->getValue().getLimitedValue(), type);
    return mpiConstant(*constant);
  }
  if (const auto* literal = dyn_cast<FloatingLiteral>(&expr)) {
    ir::Expr real = node(Kind::Real, type);
    real.real = literal->getValueAsApproximateDouble();
    return real;
  }
  if (const auto* literal = dyn_cast<StringLiteral>(&expr)) {
    return literal->getCharByteWidth() == 1 ? node(Kind::String, type, {}, Name(literal->getString())) : unknown(type);
  }
  if (const auto* literal = dyn_cast<CharacterLiteral>(&expr)) return integer(int32_t(literal->getValue()), type);
  if (const auto* literal = dyn_cast<CXXBoolLiteralExpr>(&expr)) return integer(literal->getValue(), type);
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr, ImplicitValueInitExpr, CXXScalarValueInitExpr>(expr)) return zero(type);
  return std::nullopt;
}

ir::Expr BodyLowering::zero(ir::Type type) const {
  switch (type->kind) {
    case ir::TypeKind::Unknown:
    case ir::TypeKind::Complex: return unknown(type);
    case ir::TypeKind::Real: return node(Kind::Real, type);
    case ir::TypeKind::Array:
    case ir::TypeKind::Record:
    case ir::TypeKind::Status:
    case ir::TypeKind::Vector: return node(Kind::List, type);
    default: return integer(0, type);
  }
}

MaybeExpr BodyLowering::fold(const Expr& expr) {
  Expr::EvalResult result;
  if (expr.isValueDependent() || expr.isTypeDependent() || !expr.getType()->isArithmeticType() ||
      mentionsUnknownType(expr, unit_) || !expr.EvaluateAsRValue(result, context_) || result.HasSideEffects) {
    return std::nullopt;
  }
  const ir::Type type = lower(expr.getType());
  if (type == ir::Type()) return std::nullopt;
  if (result.Val.isInt()) return integer(result.Val.getInt().extOrTrunc(64).getSExtValue(), type);
  if (!result.Val.isFloat()) return std::nullopt;
  llvm::APFloat value = result.Val.getFloat();
  bool isInexact = false;
  value.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &isInexact);
  ir::Expr real = node(Kind::Real, type);
  real.real = value.convertToDouble();
  return real;
}

ir::Expr BodyLowering::lowerReference(const ValueDecl& target, const Expr& use) {
  if (const auto found = captures_.find(&target); found != captures_.end()) {
    ir::Expr field = member(deref(local(0)), *found->second);
    return found->second->getType()->isReferenceType() ? deref(std::move(field)) : std::move(field);
  }
  if (const auto* variable = dyn_cast<VarDecl>(&target)) return lowerVariable(*variable, use);
  if (const auto* function = dyn_cast<FunctionDecl>(&target)) return lowerFunctionReference(*function);
  if (const auto* binding = dyn_cast<BindingDecl>(&target); binding && binding->getBinding()) {
    return lower(*binding->getBinding());
  }
  const auto* enumerator = dyn_cast<EnumConstantDecl>(&target);
  if (!enumerator || enumerator->isInvalidDecl() ||
      (enumerator->getInitExpr() && enumerator->getInitExpr()->containsErrors())) {
    return unknown(lower(use.getType()), {}, Name(identifierOf(target)));
  }
  ir::Expr value = integer(enumerator->getInitVal().extOrTrunc(64).getSExtValue(), lower(use.getType()));
  value.name = Name(identifierOf(target));
  return value;
}

ir::Expr BodyLowering::lowerVariable(const VarDecl& variable, const Expr& use) {
  ir::Expr storage;
  if (const auto found = locals_.find(&variable); found != locals_.end()) {
    storage = local(found->second);
  } else if (variable.hasGlobalStorage() && !variable.isInvalidDecl()) {
    // An array may be declared without its size in this file.
    const VarDecl* definition = variable.getDefinition();
    storage = node(Kind::Global, lower((definition ? definition : &variable)->getType()), {}, unit_.use(variable));
  } else if (variable.isInvalidDecl() && variable.isImplicit()) {
    return lowerUndeclaredName();
  } else if (variable.getInit() && variable.isUsableInConstantExpressions(context_)) {
    return lower(*variable.getInit());  // A lambda needn't capture a constant.
  } else {
    return unknown(lower(use.getType()), {}, Name(identifierOf(variable)));
  }
  return variable.getType()->isReferenceType() ? deref(std::move(storage)) : std::move(storage);
}

ir::Expr BodyLowering::lowerFunctionReference(const FunctionDecl& function) {
  const ir::Type type = ir::pointerTo(lower(function.getType()));
  if (const mpi::Routine* routine = isa<CXXMethodDecl>(function) ? nullptr : routineNamed(identifierOf(function))) {
    unit_.result.hiddenCalls.push_back({.routine = routine->id, .location = ir::locate(place_, here_.span)});
    return unknown(type, {}, Name(routine->name));
  }
  return node(Kind::FunctionRef, type, {}, unit_.use(function));
}

ir::Expr BodyLowering::lowerThis() {
  if (!hasThis_) return unknown(ir::pointerTo({}));
  if (!capturedThis_) return local(0);
  ir::Expr field = member(deref(local(0)), *capturedThis_);
  return capturedThis_->getType()->isPointerType() ? std::move(field) : addressOf(std::move(field));
}

ir::Expr BodyLowering::lowerMember(const MemberExpr& access) {
  const auto* field = dyn_cast<FieldDecl>(access.getMemberDecl());
  if (!field) return lowerReference(*access.getMemberDecl(), access);
  ir::Expr record = lower(*access.getBase());
  if (access.isArrow()) {
    const ir::Span pointerSpan = record.span;
    record = deref(std::move(record));
    record.span = pointerSpan;
  }
  ir::Expr result = member(std::move(record), *field);
  return field->getType()->isReferenceType() ? deref(std::move(result)) : std::move(result);
}

ir::Expr BodyLowering::lowerSubscript(const ArraySubscriptExpr& subscript) {
  // Clang can't tell the base from the index when either has an error.
  const Expr* base = subscript.isTypeDependent() ? subscript.getLHS() : subscript.getBase();
  const Expr* position = base == subscript.getLHS() ? subscript.getRHS() : subscript.getLHS();
  ir::Expr element = lowerElement(*base, *position);
  if (element.kind == Kind::Index && subscript.getType()->isVariableArrayType())
    element.operands.push_back(sizeOf(subscript.getType()));
  return element;
}

ir::Expr BodyLowering::lowerElement(const Expr& base, const Expr& position) {
  const auto* decayed = dyn_cast<ImplicitCastExpr>(&base);
  ir::Expr array = lower(decayed && decayed->getCastKind() == CK_ArrayToPointerDecay ? *decayed->getSubExpr() : base);
  if (array.type->kind == ir::TypeKind::Vector) array = dataOf(std::move(array));
  if (!llvm::is_contained({ir::TypeKind::Pointer, ir::TypeKind::Array, ir::TypeKind::Unknown}, array.type->kind)) {
    return deref(unknown(ir::pointerTo({}), listOf(addressOf(std::move(array)), lower(position))));
  }
  return index(std::move(array), lower(position));
}

ir::Expr BodyLowering::lowerSizeof(const UnaryExprOrTypeTraitExpr& query) {
  if (query.getKind() == UETT_SizeOf && query.getTypeOfArgument()->isVariableArrayType()) {
    return sizeOf(query.getTypeOfArgument());
  }
  return fold(query).value_or(unknown(unit_.sizeType));
}

ir::Expr BodyLowering::sizeOf(QualType type) {
  const VariableArrayType* array = context_.getAsVariableArrayType(type);
  if (!array) return lower(type)->size ? integer(lower(type)->size, unit_.sizeType) : unknown(unit_.sizeType);
  const Expr* count = array->getSizeExpr();
  if (!count || count->HasSideEffects(context_)) return unknown(unit_.sizeType);
  return binary(ir::Op::Multiply, unit_.sizeType, convert(lower(*count), unit_.sizeType),
                sizeOf(array->getElementType()));
}

ir::Expr BodyLowering::lowerList(const Expr& list, ArrayRef<Expr*> elements, const Expr* filler) {
  const ir::Type type = lower(list.getType());
  const LibraryClass kind = unit_.classify(list.getType());
  if (kind == LibraryClass::Array && elements.size() == 1) {
    ir::Expr inner = lower(*elements.front());
    inner.type = type;
    return inner;
  }
  if (elements.size() > maxListLength) return unknown(type);
  const RecordDecl* record = list.getType()->getAsRecordDecl();
  if (list.isTypeDependent() || kind == LibraryClass::Other || (!record && type->kind != ir::TypeKind::Array)) {
    return elements.empty() ? zero(type) : lowerUnmodelled(list);
  }
  Exprs operands;
  for (const Expr* element : elements) {
    // In a record, only a reference is initialised by an lvalue; in an array, a row may be by a string.
    const bool isBinding = element && record && element->isGLValue() && !element->getType()->isArrayType();
    operands.push_back(!element ? unknown({}) : isBinding ? address(*element) : lower(*element));
  }
  const auto* braces = dyn_cast<InitListExpr>(&list);
  const FieldDecl* unionField = braces ? braces->getInitializedFieldInUnion() : nullptr;
  if (unionField && unionField->getFieldIndex() != 0) return unknown(type, std::move(operands));
  if (filler && !isa<ImplicitValueInitExpr>(filler) && type->element->size > 0) {
    const size_t count = type->size / type->element->size;
    const ir::Expr rest = lower(*filler);
    const bool isZero = rest.kind == Kind::List && rest.operands.empty();
    if (!isZero && count > maxListLength) return unknown(type, std::move(operands));
    if (!isZero) operands.resize(count, rest);
  }
  return node(Kind::List, type, std::move(operands));
}

ir::Expr BodyLowering::initialiser(const Expr& value, QualType type) {
  if (isa<RecoveryExpr>(value) && value.getType()->isDependentType()) {
    return convert(lower(value), lower(type));
  }
  return type->isReferenceType() ? address(value) : lower(value);
}

}  // namespace mpils::frontend
