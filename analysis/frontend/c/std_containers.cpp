// The methods and constructors of vector, string, array, pair, smart pointers and iterators.
#include "analysis/frontend/c/body_lowering.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

bool isCount(const Expr& argument) { return argument.getType()->isIntegralOrEnumerationType(); }

const StringLiteral* asLiteral(const Expr& argument) { return dyn_cast<StringLiteral>(argument.IgnoreParenImpCasts()); }

}  // namespace

QualType BodyLowering::objectType(const CallParts& call) const {
  const QualType type = call.object->IgnoreParenBaseCasts()->IgnoreParenImpCasts()->getType();
  return type->isPointerType()                     ? type->getPointeeType()
         : call.object->getType()->isPointerType() ? call.object->getType()->getPointeeType()
                                                   : type;
}

ir::Expr BodyLowering::dataOf(ir::Expr container) const {
  if (container.type->kind == ir::TypeKind::Array) return decay(std::move(container));
  const ir::Type type = ir::pointerTo(container.type->element);
  return builtin(ir::Builtin::VectorData, "data", type, listOf(addressOfLvalue(std::move(container))));
}

ir::Expr BodyLowering::lengthOf(ir::Expr container) const {
  const ir::Type type = container.type;
  if (type->kind == ir::TypeKind::Vector) {
    return builtin(ir::Builtin::VectorSize, "size", unit_.sizeType, listOf(addressOfLvalue(std::move(container))));
  }
  return type->element->size ? integer(type->size / type->element->size, unit_.sizeType) : unknown(unit_.sizeType);
}

MaybeExpr BodyLowering::lowerLibraryMethod(const CallParts& call) {
  const QualType type = objectType(call);
  const LibraryClass kind = unit_.classify(type);
  const bool isAssignment = call.op() == OO_Equal;
  const bool isCopy = isAssignment && unit_.classify(call[0].getType()) == kind;
  const bool isValue = kind != LibraryClass::Other && kind != LibraryClass::Stream && kind != LibraryClass::None;
  if (isValue && call.name == "swap" && call.arguments.size() == 1) {
    return builtin(ir::Builtin::Swap, "swap", unit_.voidType, listOf(objectAddress(call), address(call[0])));
  }
  switch (kind) {
    case LibraryClass::String:
      if (isAssignment && asLiteral(call[0])) return assign(objectOf(call), *createVector(call, type));
      [[fallthrough]];
    case LibraryClass::Vector:
    case LibraryClass::Array:
      if (isCopy) return assign(objectOf(call), lower(call[0]));
      if (MaybeExpr access = lowerSequenceAccess(call, kind)) return access;
      return lowerVectorChange(call, unit_.elementOf(type));
    case LibraryClass::UniquePointer:
    case LibraryClass::SharedPointer: return lowerPointerMethod(call, kind);
    case LibraryClass::Iterator: return lowerIteratorMethod(call);
    case LibraryClass::Stream: return lowerStreamCall(call);
    default: break;
  }
  const bool isPlainCopy = isAssignment && (kind == LibraryClass::Pair || call.callee->isTrivial()) &&
                           context_.hasSameUnqualifiedType(type, call[0].getType());
  return isPlainCopy ? MaybeExpr(assign(objectOf(call), lower(call[0]))) : std::nullopt;
}

MaybeExpr BodyLowering::lowerSequenceAccess(const CallParts& call, LibraryClass kind) {
  const StringRef name = call.name;
  const auto elements = [&](ir::Expr container) {
    return kind == LibraryClass::Array ? std::move(container) : dataOf(std::move(container));
  };
  if (call.op() == OO_Subscript || name == "at" || name == "front") {
    ir::Expr base = elements(objectOf(call));
    return index(std::move(base), name == "front" ? zero(unit_.sizeType) : lower(call[0]));
  }
  if (llvm::is_contained({"data", "begin", "cbegin", "c_str"}, name)) return dataOf(objectOf(call));
  if (name == "size" || name == "length") return lengthOf(objectOf(call));
  if (name == "empty") return binary(ir::Op::Equal, call.type, lengthOf(objectOf(call)), zero(unit_.sizeType));
  if (name == "end" || name == "cend") {
    return once(objectOf(call), [&](const ir::Expr& container) {
      return binary(ir::Op::Add, ir::pointerTo(container.type->element), dataOf(container), lengthOf(container));
    });
  }
  if (name != "back") return std::nullopt;
  return asPlace(once(objectOf(call), [&](const ir::Expr& container) {
    return index(elements(container),
                 binary(ir::Op::Subtract, unit_.sizeType, lengthOf(container), integer(1, unit_.sizeType)));
  }));
}

MaybeExpr BodyLowering::lowerVectorChange(const CallParts& call, QualType element) {
  const StringRef name = call.name;
  const size_t count = call.written();
  const auto change = [&](ir::Builtin which, Exprs operands) {
    return builtin(which, name, unit_.voidType, std::move(operands));
  };
  // Changes that destroy elements are not followed.
  if (needsDestruction(element) && llvm::is_contained({"clear", "resize", "pop_back", "assign", "erase"}, name)) {
    Exprs operands = operandsOf(call);
    addDestructorReferences(element, operands);
    return unknown(call.type, std::move(operands), Name(name));
  }
  if (name == "push_back") {
    const bool isTemporary = isa<MaterializeTemporaryExpr>(call[0].IgnoreParenNoopCasts(context_));
    const bool runsConstructor = !isTemporary && !element.isTriviallyCopyableType(context_);
    return change(ir::Builtin::VectorAppend,
                  listOf(objectAddress(call), runsConstructor ? emplace(call, element) : lower(call[0])));
  }
  if (name == "clear") return change(ir::Builtin::VectorResize, listOf(objectAddress(call), zero(unit_.sizeType)));

  if (name == "reserve" || name == "shrink_to_fit") {
    Exprs operands = operandsOf(call);
    operands.front().isConstAddress = true;
    return builtin(ir::Builtin::Pure, name, unit_.voidType, std::move(operands));
  }
  if (name == "resize") {
    Exprs operands = listOf(objectAddress(call), lower(call[0]));
    if (MaybeExpr value = count == 2 ? lower(call[1]) : defaultElement(call, element))
      operands.push_back(std::move(*value));
    return change(ir::Builtin::VectorResize, std::move(operands));
  }
  if (name == "assign") {
    MaybeExpr value = createVector(call, objectType(call));
    return value ? MaybeExpr(assign(objectOf(call), std::move(*value))) : std::nullopt;
  }
  if (name != "emplace_back" && name != "pop_back" && name != "fill") return std::nullopt;
  return once(objectOf(call), [&](const ir::Expr& container) {
    if (name == "fill") {
      return forEachElement("fill", dataOf(container), lengthOf(container), lower(call[0]),
                            [](BodyLowering& loop, ir::Expr each, ir::Expr value) {
                              return loop.assign(std::move(each), std::move(value));
                            });
    }
    ir::Expr last = binary(ir::Op::Subtract, unit_.sizeType, lengthOf(container), integer(1, unit_.sizeType));
    if (name == "pop_back") return change(ir::Builtin::VectorResize, listOf(addressOf(container), std::move(last)));
    ir::Expr append = change(ir::Builtin::VectorAppend, listOf(addressOf(container), emplace(call, element)));
    return sequence(listOf(std::move(append), index(dataOf(container), std::move(last))));
  });
}

ir::Expr BodyLowering::emplace(const CallParts& call, QualType type) {
  const Expr* built = unit_.instantiator.construct(type, {call.arguments.data(), call.arguments.size()}, call.whole);
  if (!built)
    return unknown(lower(type), lowerArguments(call.arguments, call.callee->getType()->getAs<FunctionProtoType>()));
  return lower(*built);
}

MaybeExpr BodyLowering::defaultElement(const CallParts& call, QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !hasLayout(*record) || record->hasTrivialDefaultConstructor()) return std::nullopt;
  return emplace({call.whole, call.callee, {}, nullptr, {}, {}}, type);
}

MaybeExpr BodyLowering::createVector(const CallParts& call, QualType type) {
  const ir::Type vector = lower(type);
  const size_t count = call.written();
  const auto create = [&](Exprs operands) {
    return builtin(ir::Builtin::VectorCreate, "vector", vector, std::move(operands));
  };
  if (count == 0) return create({});
  if (count == 1 && asLiteral(call[0])) {
    ir::Expr text = lower(*asLiteral(call[0]));
    text.type = vector;
    return text;
  }
  if (count == 1 && lower(call[0].getType())->kind == ir::TypeKind::Vector) {
    ir::Expr copy = lower(call[0]);
    if (copy.kind == Kind::List) copy.type = vector;
    return copy;
  }
  const bool isPointer = lower(call[0].getType())->kind == ir::TypeKind::Pointer;
  if (count == 1 && isPointer) return builtin(ir::Builtin::Pure, "string", vector, listOf(lower(call[0])));
  if (count <= 2 && isCount(call[0])) {
    Exprs operands = listOf(lower(call[0]));
    MaybeExpr value =
        count == 2 ? convert(lower(call[1]), vector->element) : defaultElement(call, unit_.elementOf(type));
    if (value && value->kind == Kind::Cast && value->type->size == value->operands[0].type->size &&
        !unit_.elementOf(type)->isArithmeticType()) {
      value = ir::Expr(std::move(value->operands[0]));
    }
    if (value) operands.push_back(std::move(*value));
    return create(std::move(operands));
  }
  const bool isRange = count == 2 && isPointer && lower(call[1].getType()) == lower(call[0].getType()) &&
                       lower(call[0].getType())->element == vector->element &&
                       unit_.elementOf(type).isTriviallyCopyableType(context_);
  if (!isRange) return std::nullopt;
  return once(lower(call[0]), [&](const ir::Expr& first) {
    const ir::Expr copy = temporary(vector);
    ir::Expr length = binary(ir::Op::Subtract, lower(context_.LongTy), lower(call[1]), first);
    return sequence(listOf(assign(copy, create(listOf(std::move(length)))),
                           builtin(ir::Builtin::CopyMemory, "copy", unit_.voidType,
                                   listOf(dataOf(copy), first, bytesOf(lengthOf(copy), vector->element))),
                           copy));
  });
}

/// Moving from a smart pointer leaves it null.
ir::Expr BodyLowering::takePointer(const Expr& source, ir::Type type) {
  ir::Expr value = lower(source);
  const bool isMoved = source.isXValue() &&
                       !isa<MaterializeTemporaryExpr>(source.IgnoreParenImpCasts()->IgnoreParens()) &&
                       unit_.classify(source.getType()) != LibraryClass::None;
  const bool isPlace =
      llvm::is_contained({Kind::Local, Kind::Global, Kind::Member, Kind::Index, Kind::Deref}, value.kind);
  if (isMoved && isPlace) value = exchange(std::move(value), zero(type));
  return convert(std::move(value), type);
}

ir::Expr BodyLowering::replacePointer(const CallParts& call, LibraryClass kind, ir::Expr value) {
  const QualType type = objectType(call);
  return once(objectOf(call), [&](const ir::Expr& pointer) {
    if (kind == LibraryClass::SharedPointer) {
      MaybeExpr release = destroy(pointer, type);
      ir::Expr store = assign(pointer, std::move(value));
      return release ? sequence(listOf(std::move(*release), std::move(store))) : std::move(store);
    }
    const ir::Expr old = temporary(pointer.type);
    return sequence(
        listOf(assign(old, exchange(pointer, std::move(value))), destroy(old, type).value_or(old), pointer));
  });
}

MaybeExpr BodyLowering::lowerPointerMethod(const CallParts& call, LibraryClass kind) {
  const ir::Type type = lower(objectType(call));
  if (call.name == "get" || call.op() == OO_Arrow) return objectOf(call);
  if (call.op() == OO_Star) return deref(objectOf(call));
  if (call.op() == OO_Subscript) {
    ir::Expr base = objectOf(call);
    return index(std::move(base), lower(call[0]));
  }
  if (isa<CXXConversionDecl>(call.callee)) return convert(objectOf(call), unit_.boolType);
  if (call.name == "release") return exchange(objectOf(call), zero(type));
  if ((call.name == "reset" || call.op() == OO_Equal) && call.written() <= 1) {
    return replacePointer(call, kind, call.written() == 0 ? zero(type) : takePointer(call[0], type));
  }
  return std::nullopt;
}

MaybeExpr BodyLowering::lowerIteratorMethod(const CallParts& call) {
  ir::Expr pointer = call.object->isGLValue() && isa<MaterializeTemporaryExpr>(call.object->IgnoreParens())
                         ? lower(*call.object)
                         : objectOf(call);
  const ir::Type type = pointer.type;
  switch (call.op()) {
    case OO_Star: return deref(std::move(pointer));
    case OO_Subscript: return index(std::move(pointer), lower(call[0]));
    case OO_Plus: return binary(ir::Op::Add, type, std::move(pointer), lower(call[0]));
    case OO_Minus: return binary(ir::Op::Subtract, type, std::move(pointer), lower(call[0]));
    case OO_Equal: return assign(asPlace(std::move(pointer)), lower(call[0]));
    case OO_PlusEqual: return assign(asPlace(std::move(pointer)), lower(call[0]), ir::Op::Add);
    case OO_MinusEqual: return assign(asPlace(std::move(pointer)), lower(call[0]), ir::Op::Subtract);
    case OO_PlusPlus:
    case OO_MinusMinus: {
      const ir::Op op = call.op() == OO_PlusPlus ? ir::Op::Add : ir::Op::Subtract;
      ir::Expr one = integer(1, unit_.intType);
      return call.arguments.empty() ? assign(asPlace(std::move(pointer)), one, op)
                                    : postAssign(asPlace(std::move(pointer)), one, op);
    }
    default: return pointer;  // -> and base().
  }
}

MaybeExpr BodyLowering::lowerLibraryConstruct(const CallParts& call, QualType type) {
  const size_t count = call.written();
  switch (unit_.classify(type)) {
    case LibraryClass::Vector:
    case LibraryClass::String: return createVector(call, type);
    case LibraryClass::UniquePointer:
    case LibraryClass::SharedPointer:
    case LibraryClass::Iterator:
      if (count == 0) return zero(call.type);
      if (count == 1 && lower(call[0].getType())->kind == ir::TypeKind::Pointer) return takePointer(call[0], call.type);
      break;
    case LibraryClass::Array:
    case LibraryClass::Pair: {
      if (count == 1 && context_.hasSameUnqualifiedType(type, call[0].getType())) return lower(call[0]);
      if (count == 0) return zero(call.type);
      if (count != 2) break;
      Exprs parts;
      for (const auto [field, value] : llvm::zip(type->getAsRecordDecl()->fields(), call.arguments)) {
        const QualType part = field->getType();
        parts.push_back(part->isReferenceType() ? address(*value)
                                                : emplace({call.whole, call.callee, {}, nullptr, value, {}}, part));
      }
      return node(Kind::List, call.type, std::move(parts));
    }
    case LibraryClass::Stream: {
      if (count == 0 || lower(call[0].getType())->kind == ir::TypeKind::Record) break;
      ir::Expr name = lower(call[0]);
      if (name.type->kind == ir::TypeKind::Vector) name = dataOf(std::move(name));
      name.isConstAddress = true;
      return builtin(ir::Builtin::FileControl, "open", call.type, listOf(std::move(name), absent()));
    }
    default: break;
  }
  return std::nullopt;
}

}  // namespace mpils::frontend
