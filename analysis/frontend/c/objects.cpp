// The lives of C++ objects: construction, destruction, new, delete and closures.
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/frontend/c/body_lowering.h"
#include "analysis/ir/walk.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

/// Arrays of objects up to this length are spelled out element by element.
constexpr int64_t maxSpelledElements = 256;
/// Classes may own their own kind through pointers, so the search for destructors needs a bound.
constexpr int maxOwnershipDepth = 6;

bool isEmptyValue(const ir::Expr& value) {
  const bool isEmptyKind = value.kind == Kind::List || value.builtin == ir::Builtin::VectorCreate ||
                           (value.kind == Kind::Integer && value.integer == 0) ||
                           (value.kind == Kind::Real && value.real == 0);
  return isEmptyKind && value.operands.empty();
}

}  // namespace

ir::Expr BodyLowering::lowerConstruct(const CXXConstructExpr& construct) {
  const QualType type = construct.getType();
  ir::Expr one = constructOne(construct, context_.getBaseElementType(type));
  if (!type->isArrayType() || one.kind == Kind::Absent) return one;
  const ir::Type whole = lower(type);
  if (isEmptyValue(one)) return node(Kind::List, whole);
  const int64_t count = one.type->size ? whole->size / one.type->size : 0;
  if (count == 0 || count > maxSpelledElements) {
    return unknown(whole, listOf(lowerFunctionReference(*construct.getConstructor())));
  }
  SmallVector<ir::Type> levels;
  for (ir::Type level = whole; level != one.type && level->kind == ir::TypeKind::Array; level = level->element) {
    levels.push_back(level);
  }
  for (const ir::Type level : llvm::reverse(levels))
    one = node(Kind::List, level, Exprs(level->size / one.type->size, one));
  return one;
}

/// Absent if the object stays uninitialised.
ir::Expr BodyLowering::constructOne(const CXXConstructExpr& construct, QualType type) {
  const CXXConstructorDecl& constructor = *construct.getConstructor();
  const CallParts call{construct,  &constructor, {}, nullptr, {construct.getArgs(), construct.getNumArgs()},
                       lower(type)};
  if (construct.isElidable()) return lower(call[0]);
  if (constructor.isTrivial()) {
    if (!call.arguments.empty()) return lower(call[0]);
    const bool hasOwnValue = construct.requiresZeroInitialization() || isa<CXXTemporaryObjectExpr>(construct);
    return hasOwnValue ? zero(call.type) : absent();
  }
  if (unit_.originOf(constructor) == Origin::Toolchain) {
    if (MaybeExpr modelled = lowerLibraryConstruct(call, type)) return std::move(*modelled);
    Exprs operands = operandsOf(call);
    addCallbacks(call.arguments, operands);
    return unknown(call.type, std::move(operands));
  }
  unit_.useOverriders(*constructor.getParent());
  return node(Kind::Construct, call.type, operandsOf(call), unit_.use(constructor));
}

ir::Expr BodyLowering::buildAt(ir::Expr place, ir::Expr value) const {
  const auto isConstruct = [](const ir::Expr& each) { return each.kind == Kind::Construct; };
  if (isConstruct(value) && ir::isPlace(place)) {
    value.kind = Kind::Call;
    value.type = unit_.voidType;
    value.operands.insert(value.operands.begin(), addressOf(std::move(place)));
    return value;
  }
  if (value.kind != Kind::List || place.type->kind != ir::TypeKind::Array || value.operands.empty() ||
      !llvm::all_of(value.operands, isConstruct)) {
    return assign(std::move(place), std::move(value));
  }
  for (const auto [position, element] : llvm::enumerate(value.operands)) {
    element = buildAt(index(place, integer(position, unit_.intType)), std::move(element));
  }
  return sequence(std::move(value.operands));
}

ir::Expr BodyLowering::lowerNew(const CXXNewExpr& creation) {
  if (creation.isTypeDependent() || creation.getAllocatedType()->isDependentType()) return lowerUnmodelled(creation);
  const QualType element = creation.getAllocatedType();
  const ir::Type type = ir::pointerTo(lower(element));
  const Expr* initial = creation.getInitializer();
  const FunctionDecl* allocator = creation.getOperatorNew();
  if (allocator && allocator->isReservedGlobalPlacementOperator()) {
    return once(convert(lower(*creation.getPlacementArg(0)), type), [&](const ir::Expr& storage) {
      ir::Expr value = creation.isArray() ? absent() : lowerOrAbsent(initial);
      if (value.kind == Kind::Absent) return creation.isArray() ? unknown(type, listOf(storage)) : storage;
      return sequence(listOf(buildAt(deref(storage), std::move(value)), storage));
    });
  }
  if (creation.isArray()) {
    const std::optional<const Expr*> count = creation.getArraySize();
    return allocateArray(count ? lower(**count) : unknown(unit_.sizeType), element, initial);
  }
  ir::Expr value = lowerOrAbsent(initial);
  if (value.kind == Kind::Absent) return builtin(ir::Builtin::Allocate, "new", type, listOf(sizeOf(element)));
  return builtin(ir::Builtin::New, "new", type, listOf(std::move(value)));
}

ir::Expr BodyLowering::allocateArray(ir::Expr count, QualType element, const Expr* initial) {
  const ir::Type type = ir::pointerTo(lower(element));
  if (initial) initial = initial->IgnoreImplicit();
  const auto* construct = dyn_cast_or_null<CXXConstructExpr>(initial);
  const auto* list = dyn_cast_or_null<InitListExpr>(initial);
  if (list) construct = dyn_cast_or_null<CXXConstructExpr>(list->getArrayFiller());
  const ir::Expr each = construct ? constructOne(*construct, context_.getBaseElementType(element))
                        : initial ? integer(0, unit_.intType)
                                  : absent();
  const ir::Builtin which = each.kind == Kind::Absent ? ir::Builtin::Allocate : ir::Builtin::AllocateZeroed;
  const auto allocate = [&](ir::Expr length) {
    return builtin(which, "new", type, listOf(bytesOf(std::move(length), type->element)));
  };
  const bool needsLoop = each.kind != Kind::Absent && !isEmptyValue(each);
  const size_t listed = list ? list->getNumInits() : 0;
  if (!needsLoop && listed == 0) return allocate(std::move(count));
  return once(std::move(count), [&](const ir::Expr& length) {
    const ir::Expr array = temporary(type);
    Exprs steps = listOf(assign(array, allocate(length)));
    for (size_t i = 0; i < listed; ++i) {
      steps.push_back(buildAt(index(array, integer(i, unit_.intType)), lower(*list->getInit(i))));
    }
    if (needsLoop && (each.kind != Kind::Construct || each.type != type->element)) {
      steps.push_back(unknown(unit_.voidType, listOf(array)));
    } else if (needsLoop) {
      const ir::Expr skipped = integer(listed, length.type);
      steps.push_back(forEachElement("construct", binary(ir::Op::Add, type, array, skipped),
                                     binary(ir::Op::Subtract, length.type, length, skipped), integer(0, unit_.intType),
                                     [&](BodyLowering& loop, ir::Expr target, const ir::Expr&) {
                                       return loop.buildAt(std::move(target), loop.constructOne(*construct, element));
                                     }));
    }
    steps.push_back(array);
    return sequence(std::move(steps));
  });
}

ir::Expr BodyLowering::forEachElement(const std::string& purpose, ir::Expr first, ir::Expr count, ir::Expr extra,
                                      ElementStep step) {
  const Name name(purpose + "[](" + ir::describe(first.type) + ", " + ir::describe(extra.type) + ")@" +
                  unit_.result.unit.path.str());
  const ir::Type result = extra.type;
  if (unit_.claim(name)) {
    BodyLowering loop(unit_, owner_);
    ir::Function& function = loop.function_;
    function = {.name = name,
                .displayName = Name(purpose),
                .language = Language::Cxx,
                .returnType = result,
                .parameterCount = 3};
    loop.here_ = {{}, true};
    for (const ir::Type type : {first.type, unit_.sizeType, result})
      function.locals.push_back({.type = type, .isImplicit = true});
    const ir::Expr position = loop.temporary(unit_.sizeType);
    const ir::Expr one = loop.integer(1, unit_.sizeType);
    ir::Stmt repeat =
        loop.statement(ir::StmtKind::While, listOf(loop.binary(ir::Op::Less, unit_.boolType, position, loop.local(1)),
                                                   loop.assign(position, one, ir::Op::Add)));
    repeat.body.push_back(loop.statement(ir::StmtKind::Expression,
                                         listOf(step(loop, loop.index(loop.local(0), position), loop.local(2)))));
    function.body.push_back(
        loop.statement(ir::StmtKind::Expression, listOf(loop.assign(position, loop.zero(unit_.sizeType)))));
    function.body.push_back(std::move(repeat));
    function.body.push_back(loop.statement(ir::StmtKind::Return, listOf(loop.local(2))));
    loop.finishFunction();
    unit_.add({ir::intern(std::move(function)), {unit_.result.unit.path, 0, 0}});
  }
  return node(Kind::Call, result, listOf(std::move(first), convert(std::move(count), unit_.sizeType), std::move(extra)),
              name);
}

ir::Expr BodyLowering::lowerDelete(const CXXDeleteExpr& deletion) {
  const Expr& pointer = *deletion.getArgument();
  if (!pointer.getType()->isPointerType()) return lowerUnmodelled(deletion);
  return deleteObject(lower(pointer), pointer.getType()->getPointeeType(), deletion.isArrayForm());
}

ir::Expr BodyLowering::deleteObject(ir::Expr pointer, QualType pointee, bool isArray) {
  const auto release = [&](ir::Expr target) {
    return builtin(ir::Builtin::Free, "delete", unit_.voidType, listOf(std::move(target)));
  };
  if (!needsDestruction(pointee)) return release(std::move(pointer));
  return once(std::move(pointer), [&](const ir::Expr& target) {
    Exprs mayCall = listOf(target);
    if (isArray) addDestructorReferences(pointee, mayCall);
    ir::Expr destruction = isArray ? unknown(unit_.voidType, std::move(mayCall))
                                   : destroy(deref(target), pointee, true).value_or(integer(0, unit_.intType));
    return node(Kind::Conditional, unit_.voidType,
                listOf(target, sequence(listOf(std::move(destruction), release(target))), integer(0, unit_.intType)));
  });
}

bool BodyLowering::needsDestruction(QualType type, int depth) {
  type = context_.getBaseElementType(type);
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || depth > maxOwnershipDepth) return false;
  switch (unit_.classify(type)) {
    case LibraryClass::None: break;
    case LibraryClass::UniquePointer: return true;
    case LibraryClass::Vector:
    case LibraryClass::Array:
    case LibraryClass::SharedPointer: return needsDestruction(unit_.elementOf(type), depth + 1);
    default: {
      const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
      return instance &&
             llvm::any_of(instance->getTemplateArgs().asArray(),
                          [&](const TemplateArgument& argument) {
                            return argument.getKind() == TemplateArgument::Type &&
                                   needsDestruction(argument.getAsType(), depth + 2);
                          }) &&
             hasLayout(*record) && !record->hasTrivialDestructor();
    }
  }
  if (!hasLayout(*record) || record->hasTrivialDestructor()) return false;
  const CXXDestructorDecl* destructor = record->getDestructor();
  if (destructor && (destructor->isUserProvided() || destructor->isVirtual())) return true;
  return llvm::any_of(record->fields(),
                      [&](const FieldDecl* field) { return needsDestruction(field->getType(), depth + 1); }) ||
         llvm::any_of(record->bases(), [&](auto& base) { return needsDestruction(base.getType(), depth + 1); });
}

MaybeExpr BodyLowering::destroy(const ir::Expr& object, QualType type, bool isVirtual) {
  if (!needsDestruction(type)) return std::nullopt;
  const LibraryClass kind = unit_.classify(type);
  if (kind == LibraryClass::UniquePointer) {
    const QualType target = unit_.elementOf(type);
    return deleteObject(object, context_.getBaseElementType(target), target->isArrayType());
  }
  const int64_t count = object.type->kind == ir::TypeKind::Array && object.type->element->size
                            ? object.type->size / object.type->element->size
                            : 0;
  if (count > 0 && count <= maxSpelledElements) {
    const QualType element =
        type->isArrayType() ? context_.getAsArrayType(type)->getElementType() : unit_.elementOf(type);
    Exprs steps;
    for (int64_t i = count - 1; i >= 0; --i) {
      if (MaybeExpr step = destroy(index(object, integer(i, unit_.intType)), element))
        steps.push_back(std::move(*step));
    }
    return sequence(std::move(steps));
  }
  if (kind != LibraryClass::None || type->isArrayType()) {
    Exprs operands = listOf(addressOf(object));
    operands.front().isConstAddress = true;
    addDestructorReferences(type, operands);
    return operands.size() > 1 ? MaybeExpr(unknown(unit_.voidType, std::move(operands))) : std::nullopt;
  }
  const CXXDestructorDecl* destructor = unit_.instantiator.destructorOf(*type->getAsCXXRecordDecl());
  if (!destructor) return std::nullopt;
  ir::Expr call = node(Kind::Call, unit_.voidType, listOf(addressOf(object)), unit_.use(*destructor));
  call.isVirtual = isVirtual && destructor->isVirtual();
  return call;
}

void BodyLowering::addDestructorReferences(QualType type, Exprs& operands, int depth) {
  type = context_.getBaseElementType(type);
  if (!needsDestruction(type, depth)) return;
  const CXXRecordDecl& record = *type->getAsCXXRecordDecl();
  if (unit_.classify(type) == LibraryClass::None) {
    if (const auto* destructor = unit_.instantiator.destructorOf(record))
      operands.push_back(lowerFunctionReference(*destructor));
    return;
  }
  for (const TemplateArgument& argument : cast<ClassTemplateSpecializationDecl>(record).getTemplateArgs().asArray()) {
    if (argument.getKind() == TemplateArgument::Type)
      addDestructorReferences(argument.getAsType(), operands, depth + 1);
  }
}

ir::Expr BodyLowering::boundAddress(const Expr& object) {
  const auto* made = dyn_cast<MaterializeTemporaryExpr>(object.IgnoreParenNoopCasts(context_));
  if (!made || !isInStatement_ || unit_.classify(made->getType()) != LibraryClass::None ||
      !needsDestruction(made->getType())) {
    return address(object);
  }
  ir::Expr value = lower(*made);
  const ir::Expr storage = temporary(value.type);
  const ir::Expr built = temporary(ir::pointerTo(value.type));
  if (MaybeExpr destructor = destroy(storage, made->getType())) {
    cleanups_.emplace_back(
        built, node(Kind::Conditional, unit_.voidType, listOf(built, std::move(*destructor), zero(unit_.intType))));
  }
  return sequence(listOf(buildAt(storage, std::move(value)), assign(built, addressOf(storage))));
}

/// A block runs the destructors however the statement is left. A declaration must outlive it, so there they follow.
void BodyLowering::endTemporaries(size_t firstStatement, Stmts& out) {
  const auto first = out.begin() + firstStatement;
  Stmts own(std::make_move_iterator(first), std::make_move_iterator(out.end()));
  out.erase(first, out.end());
  const bool declares = llvm::any_of(own, [](const ir::Stmt& stmt) { return stmt.kind == ir::StmtKind::Declare; });
  ir::Stmt block = statement(ir::StmtKind::Block);
  block.bodyIsBare = true;
  block.bodySpan = here_.span;
  Stmts& target = declares ? out : block.body;
  for (const auto& [built, destructor] : cleanups_) {
    std::erase(temporaries_, built.integer);
    target.push_back(statement(ir::StmtKind::Declare, listOf(built, zero(built.type))));
    if (!declares) target.back().exprs.push_back(destructor);
  }
  std::ranges::move(own, std::back_inserter(target));
  if (!declares) return out.push_back(std::move(block));
  for (const auto& [built, destructor] : llvm::reverse(cleanups_))
    out.push_back(statement(ir::StmtKind::Expression, listOf(destructor)));
}

/// Parameters have no Declare, so a made-up variable carries each one's destructor.
void BodyLowering::destroyParameters(const FunctionDecl& function) {
  for (const ParmVarDecl* parameter : function.parameters()) {
    MaybeExpr destructor = destroy(local(locals_.lookup(parameter)), parameter->getType());
    if (!destructor) continue;
    function_.locals.push_back({.type = unit_.intType, .isImplicit = true});
    function_.body.push_back(
        statement(ir::StmtKind::Declare, listOf(local(function_.locals.size() - 1), absent(), std::move(*destructor))));
  }
}

ir::Expr BodyLowering::lowerLambda(const LambdaExpr& lambda) {
  Exprs captured;
  for (const auto [field, value] : llvm::zip(lambda.getLambdaClass()->fields(), lambda.capture_inits())) {
    captured.push_back(value ? initialiser(*value, field->getType()) : unknown(lower(field->getType())));
  }
  if (!lambda.isGenericLambda()) unit_.use(*lambda.getCallOperator());
  return node(Kind::List, lower(lambda.getType()), std::move(captured));
}

void BodyLowering::lowerInitialisers(const CXXConstructorDecl& constructor, Stmts& out) {
  for (const CXXCtorInitializer* initial : constructor.inits()) {
    const llvm::SaveAndRestore moved(here_, initial->isWritten() ? positionOf(initial->getSourceRange(), {}) : here_);
    if (MaybeExpr step = lowerInitialiser(*initial, *constructor.getParent())) {
      out.push_back(statement(ir::StmtKind::Expression, listOf(std::move(*step))));
      out.back().fromMacro = true;  // No statement can go beside it.
    }
  }
}

MaybeExpr BodyLowering::lowerInitialiser(const CXXCtorInitializer& initial, const CXXRecordDecl& record) {
  ir::Expr target = deref(local(0));
  if (!initial.getInit()) return std::nullopt;
  if (initial.isDelegatingInitializer()) return initialiseBase(std::move(target), *initial.getInit());
  if (initial.isBaseInitializer()) {
    const QualType type(initial.getBaseClass(), 0);
    for (const CXXBaseSpecifier& base : initial.isBaseVirtual() ? record.vbases() : record.bases()) {
      if (!context_.hasSameUnqualifiedType(base.getType(), type)) continue;
      return initialiseBase(member(target, {}, unit_.offsetOfBase(record, base), lower(type)), *initial.getInit());
    }
    return std::nullopt;
  }
  if (const IndirectFieldDecl* path = initial.getIndirectMember()) {
    for (const NamedDecl* step : path->chain()) target = member(std::move(target), *cast<FieldDecl>(step));
  } else {
    target = member(std::move(target), *initial.getMember());
  }
  ir::Expr value = initialiser(*initial.getInit(), initial.getAnyMember()->getType());
  if (value.kind == Kind::Absent) return std::nullopt;
  return buildAt(std::move(target), std::move(value));
}

ir::Expr BodyLowering::initialiseBase(ir::Expr base, const Expr& value) {
  if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(&value)) {
    Exprs operands = listOf(addressOf(std::move(base)));
    for (size_t index = 1; index < function_.parameterCount; ++index) operands.push_back(local(index));
    return node(Kind::Call, unit_.voidType, std::move(operands), unit_.use(*inherited->getConstructor()));
  }
  // With an undeclared name among the arguments, Clang picks no constructor and gives the list no type.
  if (value.getType().isNull()) return assign(std::move(base), lowerUnmodelled(value));
  const CXXRecordDecl* record = value.getType()->getAsCXXRecordDecl();
  ir::Expr lowered = lower(value);
  // An empty base shares its address with a field.
  const bool isEmpty = lowered.kind != Kind::Construct && record && hasLayout(*record) && record->isEmpty();
  return isEmpty || lowered.kind == Kind::Absent ? integer(0, unit_.intType)
                                                 : buildAt(std::move(base), std::move(lowered));
}

void BodyLowering::destroyParts(const CXXRecordDecl& record, Stmts& out) {
  if (hasDestructorExit_) out.push_back(jump(ir::StmtKind::Label, "#members"));
  const auto add = [&](const ir::Expr& part, QualType type) {
    if (MaybeExpr step = destroy(part, type))
      out.push_back(statement(ir::StmtKind::Expression, listOf(std::move(*step))));
  };
  if (record.isUnion()) return;
  const auto fields = llvm::to_vector(record.fields());
  for (const FieldDecl* field : llvm::reverse(fields)) add(member(deref(local(0)), *field), field->getType());
  for (const CXXBaseSpecifier& base : llvm::reverse(record.bases())) {
    add(member(deref(local(0)), {}, unit_.offsetOfBase(record, base), lower(base.getType())), base.getType());
  }
}

}  // namespace mpils::frontend
