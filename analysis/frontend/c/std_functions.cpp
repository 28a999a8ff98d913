// The C++ library's free functions, algorithms and streams.
#include "analysis/frontend/c/body_lowering.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

bool isAmong(StringRef name, std::initializer_list<StringRef> names) { return llvm::is_contained(names, name); }

bool isPointer(const ir::Type type) { return type->kind == ir::TypeKind::Pointer; }

}  // namespace

MaybeExpr BodyLowering::lowerStdFunction(const CallParts& call) {
  if (!unit_.isCxx || call.callee->isExternC()) return std::nullopt;
  if (call.arguments.empty() && !call.name.starts_with("make_")) {
    return call.callee->isConstexpr() ? fold(call.whole) : std::nullopt;  // numeric_limits and the like.
  }
  if (call.op() != OO_None) return lowerStdOperator(call);
  if (call.name == "getline") return lowerStreamCall(call);
  if (MaybeExpr utility = lowerStdUtility(call)) return utility;
  return lowerStdAlgorithm(call);
}

MaybeExpr BodyLowering::lowerStdUtility(const CallParts& call) {
  const StringRef name = call.name;
  const size_t count = call.written();
  if (isAmong(name, {"make_unique", "make_shared", "make_unique_for_overwrite"})) {
    const QualType target = unit_.elementOf(call.whole.getType());
    if (!target->isArrayType()) return builtin(ir::Builtin::New, name, call.type, listOf(emplace(call, target)));
    if (count != 1 || !target->isIncompleteArrayType()) return std::nullopt;
    const QualType element = context_.getAsArrayType(target)->getElementType();
    return allocateArray(lower(call[0]), element, unit_.instantiator.construct(element, {}, call.whole));
  }
  if (count == 0) return std::nullopt;
  const ir::Type first = lower(call[0].getType());
  const bool isSequence = first->kind == ir::TypeKind::Vector || first->kind == ir::TypeKind::Array;
  if (count == 1 && isAmong(name, {"move", "forward", "as_const", "move_if_noexcept"})) return lower(call[0]);
  if (count == 1 && isAmong(name, {"addressof", "__addressof"})) return address(call[0]);
  if (count == 1 && isAmong(name, {"static_pointer_cast", "const_pointer_cast"}))
    return convert(lower(call[0]), call.type);
  if (count == 1 && isSequence && isAmong(name, {"begin", "cbegin", "data", "end", "cend", "size", "empty"})) {
    const LibraryClass kind = first->kind == ir::TypeKind::Array ? LibraryClass::Array : LibraryClass::Vector;
    return lowerSequenceAccess({call.whole, call.callee, name, &call[0], {}, call.type}, kind);
  }
  if (count == 1 && first->kind == ir::TypeKind::Vector && name.starts_with("sto")) {
    return builtin(ir::Builtin::Pure, isAmong(name, {"stod", "stof", "stold"}) ? "atof" : "atoi", call.type,
                   listOf(dataOf(lower(call[0]))));
  }
  if (count == 2 && name == "make_pair") return lowerLibraryConstruct(call, call.whole.getType());
  if (count == 2 && name == "swap")
    return builtin(ir::Builtin::Swap, name, call.type, listOf(address(call[0]), address(call[1])));
  if (count == 2 && name == "exchange" && call[0].getType()->isScalarType()) {
    ir::Expr target = place(call[0]);
    return exchange(std::move(target), lower(call[1]));
  }
  if (isAmong(name, {"min", "max"}) && call.whole.getType()->isArithmeticType()) {
    Exprs values = count == 2 ? listOf(lower(call[0]), lower(call[1])) : listOf(lower(call[0]));
    if (count == 1 && values.front().kind == Kind::List) values = Exprs(std::move(values.front().operands));
    if (count > 2 || values.empty() || values.front().type != call.type) return std::nullopt;
    for (ir::Expr& value : llvm::drop_begin(values)) {
      values.front() =
          binary(name == "min" ? ir::Op::Min : ir::Op::Max, call.type, std::move(values.front()), std::move(value));
    }
    return std::move(values.front());
  }
  const TemplateArgumentList* arguments = call.callee->getTemplateSpecializationArgs();
  if (name != "get" || !arguments || arguments->get(0).getKind() != TemplateArgument::Integral) return std::nullopt;
  const int64_t position = arguments->get(0).getAsIntegral().getExtValue();
  if (first->kind == ir::TypeKind::Array) return index(lower(call[0]), integer(position, unit_.intType));
  if (unit_.classify(call[0].getType()) != LibraryClass::Pair) return std::nullopt;
  const FieldDecl& field = **std::next(call[0].getType()->getAsRecordDecl()->field_begin(), position);
  ir::Expr part = member(lower(call[0]), field);
  return field.getType()->isReferenceType() ? deref(std::move(part)) : std::move(part);
}

MaybeExpr BodyLowering::lowerStdOperator(const CallParts& call) {
  if (unit_.classify(call[0].getType()) == LibraryClass::Stream) return lowerStreamCall(call);
  const bool isComparison = CXXOperatorCallExpr::isComparisonOp(call.op()) && call.op() != OO_Spaceship;
  if (call.arguments.size() != 2 || (!isComparison && call.op() != OO_Minus)) return std::nullopt;
  const ir::Op op = opOf(BinaryOperator::getOverloadedOpcode(call.op()));
  if (isPointer(lower(call[0].getType())) && isPointer(lower(call[1].getType()))) {
    ir::Expr left = lower(call[0]);
    return binary(op, call.type, std::move(left), lower(call[1]));
  }
  const auto isString = [&](const Expr* each) { return unit_.classify(each->getType()) == LibraryClass::String; };
  if (!isComparison || llvm::none_of(call.arguments, isString)) return std::nullopt;
  Exprs texts;
  for (const Expr* each : call.arguments) texts.push_back(isString(each) ? dataOf(lower(*each)) : lower(*each));
  return binary(op, call.type, builtin(ir::Builtin::Pure, "strcmp", unit_.intType, std::move(texts)),
                zero(unit_.intType));
}

MaybeExpr BodyLowering::lowerStdAlgorithm(const CallParts& call) {
  const StringRef name = call.name;
  const size_t count = call.written();
  const ir::Type range = count >= 2 ? lower(call[0].getType()) : ir::Type();
  if (!isPointer(range)) return std::nullopt;
  const ir::Type wide = lower(context_.LongTy);
  if (count == 2 && name == "distance") {
    ir::Expr first = lower(call[0]);
    return binary(ir::Op::Subtract, call.type, lower(call[1]), std::move(first));
  }
  if (count == 3 && name == "for_each") return lowerForEach(call);
  if (count != 3 || range->element->kind == ir::TypeKind::Record || range->element->kind == ir::TypeKind::Vector)
    return std::nullopt;
  const bool isCopy = isAmong(name, {"copy", "copy_n", "move"}) && lower(call[2].getType()) == range;
  const bool isLoop = isAmong(name, {"fill", "fill_n", "iota", "accumulate"}) && call[2].getType()->isScalarType();
  if (!isCopy && !isLoop) return std::nullopt;
  return once(lower(call[0]), [&](const ir::Expr& first) {
    ir::Expr last = lower(call[1]);
    return once(name.ends_with("_n") ? std::move(last) : binary(ir::Op::Subtract, wide, std::move(last), first),
                [&](const ir::Expr& length) {
                  if (isCopy) {
                    return once(lower(call[2]), [&](const ir::Expr& target) {
                      ir::Expr copy = builtin(ir::Builtin::CopyMemory, name, range,
                                              listOf(target, first, bytesOf(length, range->element)));
                      return sequence(listOf(std::move(copy), binary(ir::Op::Add, range, target, length)));
                    });
                  }
                  ir::Expr value = lower(call[2]);
                  ir::Expr loop =
                      value.kind == Kind::Integer && value.integer == 0 && name.starts_with("fill")
                          ? builtin(ir::Builtin::SetMemory, name, range,
                                    listOf(first, std::move(value), bytesOf(length, range->element)))
                          : forEachElement(name.str(), first, length, std::move(value),
                                           [&](BodyLowering& body, ir::Expr each, ir::Expr extra) {
                                             if (name == "accumulate")
                                               return body.assign(std::move(extra), std::move(each), ir::Op::Add);
                                             if (name == "iota")
                                               extra = body.postAssign(std::move(extra), body.integer(1, unit_.intType),
                                                                       ir::Op::Add);
                                             return body.assign(std::move(each), std::move(extra));
                                           });
                  return name == "fill_n" ? sequence(listOf(std::move(loop), binary(ir::Op::Add, range, first, length)))
                                          : std::move(loop);
                });
  });
}

MaybeExpr BodyLowering::lowerForEach(const CallParts& call) {
  const CXXRecordDecl* closure = call[2].getType()->getAsCXXRecordDecl();
  if (!closure || !closure->isLambda() || closure->isGenericLambda()) return std::nullopt;
  const CXXMethodDecl& function = *closure->getLambdaCallOperator();
  if (function.getNumParams() != 1) return std::nullopt;
  const QualType parameter = function.getParamDecl(0)->getType();
  const QualType value = parameter.getNonReferenceType();
  const bool isSameType = lower(value) == lower(call[0].getType())->element;
  if (parameter->isReferenceType() ? !isSameType : !value->isScalarType()) return std::nullopt;
  return once(lower(call[0]), [&](const ir::Expr& first) {
    ir::Expr length = binary(ir::Op::Subtract, lower(context_.LongTy), lower(call[1]), first);
    return forEachElement(
        "for_each", first, std::move(length), lower(call[2]), [&](BodyLowering& loop, ir::Expr each, ir::Expr self) {
          Exprs operands = listOf(loop.addressOf(std::move(self)),
                                  parameter->isReferenceType() ? loop.addressOf(std::move(each)) : std::move(each));
          return loop.node(Kind::Call, lower(function.getReturnType()), std::move(operands), unit_.use(function));
        });
  });
}

/// A chain of << or >> becomes one builtin.
ir::Expr BodyLowering::continueStream(ir::Builtin direction, const Expr& stream, Exprs operands) {
  ir::Expr start = stream.getType()->isPointerType() ? deref(lower(stream)) : lowerStream(stream);
  if (start.builtin != direction) {
    const ir::Type type = lower(stream.getType());
    start = builtin(direction, direction == ir::Builtin::Input ? ">>" : "<<", type, listOf(std::move(start)));
  }
  std::ranges::move(operands, std::back_inserter(start.operands));
  return start;
}

MaybeExpr BodyLowering::lowerStreamCall(const CallParts& call) {
  const Expr& stream = call.object ? *call.object : call[0];
  const ArrayRef<const Expr*> arguments = call.arguments.drop_front(call.object ? 0 : 1);
  const StringRef name = call.name;
  Exprs operands;
  if (call.op() == OO_LessLess || isAmong(name, {"write", "put", "flush"})) {
    for (const Expr* argument : arguments) {
      if (!argument->getType()->isFunctionPointerType()) operands.push_back(lower(*argument));
    }
    for (ir::Expr& operand : operands) operand.isConstAddress = isPointer(operand.type);
    return continueStream(ir::Builtin::Output, stream, std::move(operands));
  }
  if ((call.op() == OO_GreaterGreater || isAmong(name, {"read", "getline"})) && !arguments.empty()) {
    const Expr& target = *arguments.front();
    if (!target.getType()->isFunctionPointerType())
      operands.push_back(target.isGLValue() ? address(target) : lower(target));
    return continueStream(ir::Builtin::Input, stream, std::move(operands));
  }
  if (!call.object || stream.getType()->isPointerType()) return std::nullopt;
  if (name == "open") {
    ir::Expr file = lower(call[0]);
    if (file.type->kind == ir::TypeKind::Vector) file = dataOf(std::move(file));
    file.isConstAddress = true;
    ir::Expr opened =
        builtin(ir::Builtin::FileControl, name, lower(stream.getType()), listOf(std::move(file), absent()));
    return assign(place(stream), std::move(opened));
  }
  if (!isAmong(name, {"close", "is_open", "good", "fail", "eof", "bad"}) && !isa<CXXConversionDecl>(call.callee) &&
      call.op() != OO_Exclaim) {
    return std::nullopt;
  }
  return builtin(ir::Builtin::FileControl, name.empty() ? "good" : name, call.type,
                 listOf(absent(), lowerStream(stream)));
}

}  // namespace mpils::frontend
