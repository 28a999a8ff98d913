#include "analysis/frontend/c/body_lowering.h"

#include "analysis/frontend/c/mpi_header.h"
#include "analysis/ir/walk.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

/// Each of Clang's levels makes at most a few of the IR's, so shallower code needs no trimming.
constexpr int nestingThatAlwaysFits = ir::maxNesting / 8;

bool trim(ir::Expr& expr, int room) {
  if (room <= 1 && !expr.operands.empty()) {
    expr = {.span = expr.span, .type = expr.type};
    return true;
  }
  bool wasCut = false;
  for (ir::Expr& operand : expr.operands) wasCut |= trim(operand, room - 1);
  return wasCut;
}

bool trim(Stmts& body, int room) {
  bool wasCut = false;
  for (ir::Stmt& stmt : body) {
    if (room <= 2) stmt = {.span = stmt.span};
    for (ir::Expr& expr : stmt.exprs) wasCut |= trim(expr, room - 1);
    wasCut |= trim(stmt.body, room - 1);
    wasCut |= trim(stmt.otherwise, room - 1) || room <= 2;
  }
  return wasCut;
}

/// An instance's own range may be that of the template's declaration, far from the body.
SourceRange rangeOfDefinition(const DeclaratorDecl& owner) {
  const auto* function = dyn_cast<FunctionDecl>(&owner);
  if (!function) return owner.getSourceRange();
  const FunctionDecl* pattern = function->getTemplateInstantiationPattern();
  SourceRange range = (pattern ? pattern : function)->getSourceRange();
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (method && method->getParent()->isLambda()) range.setBegin(method->getParent()->getLocation());
  if (!function->isDefaulted() && function->getBody()) range.setEnd(function->getBody()->getEndLoc());
  return range;
}

}  // namespace

bool hasEffects(const ir::Expr& expr) {
  switch (expr.kind) {
    case Kind::Assign:
    case Kind::PostAssign:
    case Kind::Call:
    case Kind::IndirectCall:
    case Kind::Construct:
    case Kind::MpiCall: return true;
    case Kind::Unknown: return !expr.operands.empty();
    case Kind::Builtin:
      if (!llvm::is_contained({ir::Builtin::Pure, ir::Builtin::VectorData, ir::Builtin::VectorSize}, expr.builtin)) {
        return true;
      }
      break;
    default: break;
  }
  return llvm::any_of(expr.operands, hasEffects);
}

BodyLowering::BodyLowering(UnitLowering& unit, const DeclaratorDecl& owner)
    : unit_(unit), context_(unit.context), owner_(owner) {
  const SourceRange range = rangeOfDefinition(owner);
  const Location& place = place_ = unit.sources.locate(range);
  text_ = unit.sources.textAround(range.getBegin());
  function_.language = unit.isCxx ? Language::Cxx : Language::C;
  function_.binding = unit.result.seesMpi ? ir::Binding::C : ir::Binding::None;
  here_.fromMacro = true;
  here_ = positionOf(owner.getLocation(), owner.getLocation());
  for (const ParseError& error : unit.result.errors) {
    if (error.location.path != place.path || !place.contains(error.location.begin)) continue;
    errors_.push_back({int32_t(error.location.begin - place.begin), int32_t(error.location.end - place.begin)});
    function_.hasErrors |= error.isSyntax;
  }
}

ir::PlacedFunction BodyLowering::lowerFunction(const FunctionDecl& function, Name name) && {
  function_.name = name;
  function_.displayName = Name(unit_.displayName(function));
  function_.nameSpan = here_.span;
  function_.isMain = function.isMain() || (!unit_.isCxx && identifierOf(function) == "main");
  returnType_ = function.getReturnType();
  function_.returnType = lower(returnType_);
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  isInDestructor_ = isa<CXXDestructorDecl>(function);
  addParameters(function);
  // These two hand their parameters on rather than own them.
  const auto* constructor = dyn_cast<CXXConstructorDecl>(&function);
  const bool forwards =
      (constructor && constructor->isInheritingConstructor()) || (method && method->isLambdaStaticInvoker());
  if (!forwards) destroyParameters(function);

  if (constructor) lowerInitialisers(*constructor, function_.body);
  if (method && method->isLambdaStaticInvoker()) {
    const CXXMethodDecl& target = *method->getParent()->getLambdaCallOperator();
    Exprs operands = listOf(integer(0, lower(target.getThisType())));
    for (size_t index = 0; index < function_.parameterCount; ++index) operands.push_back(local(index));
    ir::Expr call = node(Kind::Call, function_.returnType, std::move(operands), unit_.use(target));
    function_.body.push_back(statement(ir::StmtKind::Return, listOf(std::move(call))));
  } else if (const Stmt* body = function.getBody()) {
    const auto* attempt = dyn_cast<CXXTryStmt>(body);
    function_.bodySpan = interiorOf(attempt ? *attempt->getTryBlock() : *body);
    // The handlers of a constructor or destructor throw again at their end.
    lowerBody(attempt && (constructor || isInDestructor_) ? attempt->getTryBlock() : body, function_.body);
  }
  here_ = {{function_.bodySpan.end, function_.bodySpan.end}, true};
  if (isInDestructor_) destroyParts(*method->getParent(), function_.body);
  finishFunction();
  if (!function_.hasErrors && errors_.empty()) unit_.result.soundRanges.push_back(place_);
  return {ir::intern(std::move(function_)), place_};
}

void BodyLowering::addParameters(const FunctionDecl& function) {
  const auto* method = dyn_cast<CXXMethodDecl>(&function);
  hasThis_ = method && method->isImplicitObjectMemberFunction();
  if (hasThis_) {
    function_.locals.push_back({.name = Name("this"), .type = lower(method->getThisType()), .isImplicit = true});
    if (method->getParent()->isLambda()) method->getParent()->getCaptureFields(captures_, capturedThis_);
  }
  for (const ParmVarDecl* parameter : function.parameters()) {
    ir::Variable& variable = function_.locals[addLocal(*parameter)];
    if (pointsToConst(parameter->getType())) variable.intent = ir::Intent::In;
  }
  function_.parameterCount = function_.locals.size();
}

void BodyLowering::finishFunction() {
  here_ = {{function_.bodySpan.begin, function_.bodySpan.begin}, true};
  Stmts declarations;
  for (const size_t index : temporaries_)
    declarations.push_back(statement(ir::StmtKind::Declare, listOf(local(index))));
  function_.body.insert(function_.body.begin(), declarations.begin(), declarations.end());
  if (deepest_ > nestingThatAlwaysFits) function_.hasErrors |= trim(function_.body, ir::maxNesting);
}

ir::Global BodyLowering::lowerGlobal(const VarDecl& global, Name name) && {
  isGlobalInitialiser_ = true;
  const QualType type = global.getType();
  ir::Global lowered{.name = name,
                     .displayName = Name(identifierOf(global)),
                     .type = lower(type),
                     .location = place_,
                     .isConstant = type.isConstant(context_),
                     .isVolatile = context_.getBaseElementType(type).isVolatileQualified()};
  const Expr* value = global.getAnyInitializer();
  // A static local that needs code to initialise it gets that code where it is declared.
  const bool isDeferred = unit_.isCxx && global.isStaticLocal() && !global.hasConstantInitialization();
  lowered.isConstant &= !isDeferred;
  if (value && !isDeferred) lowered.initialiser = initialiser(*value, type);
  // A trivial default constructor leaves the zeroes.
  if (isa_and_nonnull<CXXConstructExpr>(value) && lowered.initialiser.kind == Kind::Absent) {
    lowered.initialiser = {.kind = Kind::Absent};
  }
  const ir::Expr object = node(Kind::Global, lowered.type, {}, name);
  if (MaybeExpr destructor = destroy(object, type)) {
    if (isDeferred) {
      ir::Expr guard = node(Kind::Global, unit_.boolType, {}, Name(name.str() + "#guard"));
      destructor = node(Kind::Conditional, unit_.voidType, listOf(guard, *destructor, integer(0, unit_.intType)));
    }
    lowered.destructor = std::move(*destructor);
  }
  if (deepest_ > nestingThatAlwaysFits) trim(lowered.initialiser, ir::maxNesting);
  return lowered;
}

size_t BodyLowering::addLocal(const VarDecl& variable) {
  const QualType type = variable.getType();
  const bool isWritten = variable.getIdentifier() && !variable.isImplicit();
  function_.locals.push_back({.name = Name(identifierOf(variable)),
                              .type = variable.isInvalidDecl() ? ir::Type() : lower(type),
                              .span = isWritten ? positionOf(variable.getLocation(), {}).span : ir::Span(),
                              .isReference = type->isReferenceType(),
                              .isVolatile = context_.getBaseElementType(type).isVolatileQualified(),
                              .isImplicit = !isWritten});
  return locals_[&variable] = function_.locals.size() - 1;
}

ir::Expr BodyLowering::temporary(ir::Type type) {
  if (isGlobalInitialiser_) {
    const Location& place = place_;
    const Name name(unit_.linkName(cast<VarDecl>(owner_)).str() + "#temporary" + std::to_string(temporaries_.size()));
    temporaries_.push_back(0);
    if (unit_.claim(name)) unit_.result.unit.globals.push_back({.name = name, .type = type, .location = place});
    return node(Kind::Global, type, {}, name);
  }
  temporaries_.push_back(function_.locals.size());
  function_.locals.push_back({.type = type, .isImplicit = true});
  return local(temporaries_.back());
}

BodyLowering::Position BodyLowering::positionOf(SourceRange range, SourceLocation anchor) {
  const Location& whole = place_;
  SourceMap& sources = unit_.sources;
  Location place = sources.locateIn(whole.path, range.getBegin());
  const auto include = [&](SourceLocation token) {
    const Location other = sources.locateIn(whole.path, token);
    if (!other.path.empty()) place = {place.path, std::min(place.begin, other.begin), std::max(place.end, other.end)};
  };
  if (range.getEnd() != range.getBegin()) include(range.getEnd());
  if (anchor.isMacroID()) include(anchor);
  // Default arguments and default member initialisers are written elsewhere.
  if (place.path.empty() || place.begin < whole.begin || place.end > whole.end) return {here_.span, true};
  const bool isIncluded = sources.textAround(range.getBegin()).data() != text_.data();
  return {{int32_t(place.begin - whole.begin), int32_t(place.end - whole.begin)},
          isIncluded || sources.isFromMacroBody(anchor)};
}

ir::Expr BodyLowering::node(Kind kind, ir::Type type, Exprs operands, Name name) const {
  return {.kind = kind,
          .fromMacro = here_.fromMacro,
          .isImplicit = true,
          .span = here_.span,
          .type = type,
          .name = name,
          .operands = std::move(operands)};
}

ir::Expr BodyLowering::unknown(ir::Type type, Exprs operands, Name name) const {
  return node(Kind::Unknown, type, std::move(operands), name);
}

ir::Expr BodyLowering::integer(int64_t value, ir::Type type) const {
  ir::Expr result = node(Kind::Integer, type);
  result.integer = value;
  return result;
}

ir::Expr BodyLowering::mpiConstant(const mpi::Constant& constant) const {
  ir::Expr result = node(Kind::MpiConstant, typeOfConstant(constant));
  result.integer = constant.id;
  return result;
}

ir::Expr BodyLowering::local(size_t index) const {
  ir::Expr result = node(Kind::Local, function_.locals[index].type);
  result.integer = index;
  return result;
}

ir::Expr BodyLowering::builtin(ir::Builtin which, StringRef name, ir::Type type, Exprs operands) const {
  ir::Expr result = node(Kind::Builtin, type, std::move(operands), Name(name));
  result.builtin = which;
  return result;
}

ir::Expr BodyLowering::binary(ir::Op op, ir::Type type, ir::Expr left, ir::Expr right) const {
  ir::Expr result = node(Kind::Binary, type, listOf(std::move(left), std::move(right)));
  result.op = op;
  return result;
}

ir::Expr BodyLowering::assign(ir::Expr place, ir::Expr value, ir::Op op) const {
  const ir::Type type = place.type;
  if (!ir::isPlace(place)) return unknown(type, listOf(std::move(place), std::move(value)));
  ir::Expr result = node(Kind::Assign, type, listOf(std::move(place), std::move(value)));
  result.op = op;
  return result;
}

ir::Expr BodyLowering::postAssign(ir::Expr place, ir::Expr value, ir::Op op) const {
  ir::Expr result = assign(std::move(place), std::move(value), op);
  if (result.kind == Kind::Assign) result.kind = Kind::PostAssign;
  return result;
}

ir::Expr BodyLowering::exchange(ir::Expr place, ir::Expr value) {
  return once(std::move(place), [&](const ir::Expr& target) {
    const ir::Expr earlier = temporary(target.type);
    return sequence(listOf(assign(earlier, target), assign(target, std::move(value)), earlier));
  });
}

ir::Expr BodyLowering::sequence(Exprs steps) const {
  if (steps.empty()) return integer(0, unit_.intType);
  if (steps.size() == 1) return std::move(steps.front());
  const ir::Type type = steps.back().type;
  return node(Kind::Sequence, type, std::move(steps));
}

ir::Expr BodyLowering::convert(ir::Expr value, ir::Type type) const {
  if (value.type == type) return value;
  const bool keepsValue = value.integer == 0 || (value.integer > 0 && type->size >= value.type->size) ||
                          (type->kind == ir::TypeKind::Signed && type->size >= value.type->size);
  if (value.kind == Kind::Integer && keepsValue && (ir::isInteger(type) || type->kind == ir::TypeKind::Pointer)) {
    value.type = type;
    return value;
  }
  const Position at{value.span, value.fromMacro};
  const bool isConstAddress = value.isConstAddress;
  ir::Expr result = node(type == ir::Type() ? Kind::Unknown : Kind::Cast, type, listOf(std::move(value)));
  result.span = at.span;
  result.fromMacro = at.fromMacro;
  result.isConstAddress = isConstAddress;
  return result;
}

ir::Expr BodyLowering::deref(ir::Expr pointer) const {
  const ir::Type type = pointer.type->element;
  return node(Kind::Deref, type, listOf(std::move(pointer)));
}

ir::Expr BodyLowering::index(ir::Expr base, ir::Expr subscript) const {
  if (base.type->kind == ir::TypeKind::Array) base = asPlace(std::move(base));
  const ir::Type type = base.type->element;
  return node(Kind::Index, type, listOf(std::move(base), std::move(subscript)));
}

ir::Expr BodyLowering::addressOf(ir::Expr value) const {
  const ir::Type type = ir::pointerTo(value.type);
  // The address of what is unknown is unknown too, and not that of a temporary.
  if (value.kind == Kind::Unknown && value.operands.empty() && !value.name.empty()) {
    value.type = type;
    return value;
  }
  const Position at{value.span, value.fromMacro};
  ir::Expr result = node(Kind::AddressOf, type, listOf(std::move(value)));
  result.span = at.span;
  result.fromMacro = at.fromMacro;
  return result;
}

ir::Expr BodyLowering::addressOfLvalue(ir::Expr value) const {
  const ir::Type type = ir::pointerTo(value.type);
  if (value.kind == Kind::Assign && !hasEffects(value.operands.front())) {
    ir::Expr target = value.operands.front();
    return sequence(listOf(std::move(value), addressOf(std::move(target))));
  }
  if (value.kind == Kind::Conditional) {
    for (ir::Expr& branch : llvm::drop_begin(value.operands)) branch = addressOfLvalue(std::move(branch));
  } else if (value.kind == Kind::Sequence) {
    value.operands.back() = addressOfLvalue(std::move(value.operands.back()));
  } else {
    return addressOf(std::move(value));
  }
  value.type = type;
  return value;
}

ir::Expr BodyLowering::asPlace(ir::Expr value) const {
  return ir::isPlace(value) ? std::move(value) : deref(addressOfLvalue(std::move(value)));
}

ir::Expr BodyLowering::member(ir::Expr record, Name name, int64_t offset, ir::Type type) const {
  ir::Expr result = node(Kind::Member, type, listOf(asPlace(std::move(record))), name);
  result.integer = offset;
  return result;
}

ir::Expr BodyLowering::member(ir::Expr record, const FieldDecl& field) {
  const ir::Type type = lower(field.getType());
  if (field.isBitField() || !hasLayout(*field.getParent())) {
    if (!hasEffects(record)) return unknown(type, {}, Name(identifierOf(field)));
    return unknown(type, listOf(std::move(record)));
  }
  const int64_t offset = unit_.offsetOf(field);
  const Name name(field.getIdentifier() ? field.getName().str() : "#" + std::to_string(offset));
  return member(std::move(record), name, offset, type);
}

ir::Expr BodyLowering::bytesOf(ir::Expr count, ir::Type element) const {
  ir::Expr size = element->size ? integer(element->size, unit_.sizeType) : unknown(unit_.sizeType);
  return binary(ir::Op::Multiply, unit_.sizeType, convert(std::move(count), unit_.sizeType), std::move(size));
}

ir::Expr BodyLowering::once(ir::Expr value, llvm::function_ref<ir::Expr(const ir::Expr&)> use) {
  if (!hasEffects(value)) return use(value);
  const bool isPlace = ir::isPlace(value);
  if (isPlace) value = addressOf(std::move(value));
  const ir::Expr saved = temporary(value.type);
  ir::Expr save = assign(saved, std::move(value));
  return sequence(listOf(std::move(save), use(isPlace ? deref(saved) : saved)));
}

ir::Stmt BodyLowering::statement(ir::StmtKind kind, Exprs exprs) const {
  return {
      .kind = kind, .fromMacro = here_.fromMacro, .isImplicit = true, .span = here_.span, .exprs = std::move(exprs)};
}

}  // namespace mpils::frontend
