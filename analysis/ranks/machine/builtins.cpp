// The library routines that manage memory and vectors, and the dispatch of all builtins.
#include "analysis/ir/exceptions.h"
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/cells.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {
namespace {

using ir::Builtin;
using ir::Expr;
using ir::Op;
using ir::TypeKind;

constexpr int64_t vectorSizeOffset = 8;

int64_t byteCount(const Value& bytes) {
  return bytes.isInteger() && bytes.bits >= 0 && bytes.bits < endless ? bytes.bits : unknownSize;
}

}  // namespace

Value Process::evaluateBuiltin(const Expr& expr) {
  if (expr.builtin == Builtin::Pure) return evaluatePure(expr);
  if (expr.builtin == Builtin::Caught) return Value::integer(0);
  if (expr.builtin == Builtin::AllocateArray) {
    executeAllocate(expr);
    return {};
  }
  if (expr.builtin == Builtin::New) {
    const ir::Type type = expr.type->element;
    const Value place = allocateHeap(Value::integer(type->size > 0 ? type->size : unknownSize), type, expr);
    if (!expr.operands.empty() && expr.operands[0].kind != ir::ExprKind::Absent)
      initialise(place, type, expr.operands[0]);
    return place;
  }
  Values arguments = ir::isThrow(expr) ? Values() : evaluateAll(expr.operands);
  if (expr.builtin == Builtin::Exit || expr.builtin == Builtin::Abort) {
    if (isSpeculating()) return {};
    if (expr.builtin == Builtin::Abort) host_.reject(siteOf(expr));
    const bool isConditional = std::ranges::any_of(frames_, [](const Frame* frame) { return frame->conditions > 0; });
    throw Exit{{siteOf(expr), arguments.empty() ? Value::integer(0) : arguments[0], isConditional}};
  }
  if (expr.builtin <= Builtin::FileControl) return evaluateInputOutput(expr, arguments);
  // Half-typed calls may lack arguments.
  if (arguments.size() < 3) arguments.resize(3);
  return expr.builtin >= Builtin::VectorData ? evaluateVectorBuiltin(expr, arguments)
                                             : evaluateMemoryBuiltin(expr, arguments);
}

Value Process::allocateHeap(const Value& bytes, ir::Type type, const Expr& expr) {
  step(4);
  const Value place = memory_.allocate(Storage::Heap, byteCount(bytes), type, &expr);
  place.object->sizeTaints = bytes.taints;
  return place;
}

void Process::executeAllocate(const Expr& expr) {
  const Expr& pointer = expr.operands[0];
  const ir::Type type = pointer.type->element;
  Value place;
  if (isFortranArray(type)) {
    Shape shape = shapeFrom(std::span(expr.operands).subspan(1), type->element->size, nullptr);
    if (shape.dimensions.size() != type->rank) shape = shapes_[shapes_.of(type)];
    place = allocateArray(shape, type, expr);
  } else {
    place = allocateHeap(Value::integer(type->size > 0 ? type->size : unknownSize), type, expr);
    initialiseDefaults(place, type);
  }
  place.object->name = pointer.kind == ir::ExprKind::Local ? frame_->function->locals[pointer.integer].name : Name();
  store(address(pointer), pointer.type, place, pointer);
}

Value Process::evaluateMemoryBuiltin(const Expr& expr, const Values& arguments) {
  const Value& first = arguments[0];
  switch (expr.builtin) {
    case Builtin::Allocate: return allocateHeap(first, {}, expr);
    case Builtin::AllocateZeroed: {
      const Value place = allocateHeap(first, {}, expr);
      memory_.fill(place, endOf(*place.object), 1, Value::integer(0));
      return place;
    }
    case Builtin::Reallocate: {
      const Value place = allocateHeap(arguments[1], {}, expr);
      if (!first.is(0)) memory_.copy(place, first, endOf(*place.object), 0);
      return place;
    }
    case Builtin::Free:
      if (isLive(first) && first.isExactAddress() && first.object->storage == Storage::Heap && !first.object->isWild &&
          first.object->serial >= memory_.weakBefore) {
        release(first, &expr);
      }
      return {};
    case Builtin::CopyMemory:
      touch(arguments[1], byteCount(arguments[2]), false, expr);
      touch(first, byteCount(arguments[2]), true, expr);
      memory_.copy(first, arguments[1], byteCount(arguments[2]), storeTaints());
      return first;
    case Builtin::SetMemory: {
      touch(first, byteCount(arguments[2]), true, expr);
      const Value filler = arguments[1].is(0) ? arguments[1] : derive(arguments[1], 0);
      memory_.fill(first, byteCount(arguments[2]), 1, filler.with(storeTaints()));
      return first;
    }
    case Builtin::Swap: {
      const int64_t size = expr.operands.empty() ? 0 : expr.operands[0].type->element->size;
      const Contents one = memory_.read(first, size);
      const Contents other = memory_.read(arguments[1], size);
      memory_.write(first, size, other, storeTaints());
      memory_.write(arguments[1], size, one, storeTaints());
      return {};
    }
    default: return fresh(expr, taint::ranked);
  }
}

void Process::resizeVector(const Value& vector, ir::Type type, const Value& size, const Value& filler,
                           const Expr& expr) {
  const ir::Type element = type->element;
  Value elements = memory_.load(vector, 8, TypeKind::Pointer);
  Value oldSize = memory_.load(vector.plus(vectorSizeOffset), 8);
  if (oldSize.isUndefined()) oldSize = Value::integer(0);
  if (!isLive(elements)) {
    const bool wasKnown = !elements.isOpaque();
    elements = allocateHeap(Value::integer(wasKnown ? 0 : unknownSize), {}, expr);
    if (!wasKnown) memory_.forget(elements, unknownSize, derive(oldSize, 0));
    elements.isOwner = true;
    // An empty vector may as well have had this storage all along.
    const uint64_t weakBefore = std::exchange(memory_.weakBefore, 0);
    if (isLive(vector)) elements.object->serial = vector.object->serial;
    memory_.store(vector, 8, elements);
    memory_.weakBefore = weakBefore;
  }
  memory_.store(vector.plus(vectorSizeOffset), 8, size.with(storeTaints()));
  const Value stored = memory_.load(vector.plus(vectorSizeOffset), 8);
  const int64_t width = element->size;
  const int64_t bytes =
      width > 0 ? byteCount(binaryOperation(Op::Multiply, stored, Value::integer(width))) : unknownSize;
  const bool hasTerminator = !type->name.empty() && bytes != unknownSize;
  elements.object->size = hasTerminator ? bytes + width : bytes;
  elements.object->sizeTaints = size.taints;

  const Value first = offsetBy(elements, oldSize, Value::integer(width));
  const bool isKnown = bytes != unknownSize && oldSize.isInteger();
  const int64_t added = isKnown ? stored.bits - oldSize.bits : 1;
  constexpr int64_t mostCopies = 256;
  if (added <= 0) return;
  if (filler.kind != ValueKind::Aggregate) {
    memory_.fill(first, isKnown ? added * width : unknownSize, width, convert(filler, element).with(storeTaints()));
  } else if (!isKnown || added > mostCopies) {
    memory_.copy(first.vague(width), filler, width, storeTaints());
  } else {
    for (int64_t index = 0; index < added; ++index)
      memory_.copy(first.plus(index * width), filler, width, storeTaints());
  }
}

Value Process::evaluateVectorBuiltin(const Expr& expr, const Values& arguments) {
  const auto orZero = [](const Value& value) { return value.isUndefined() ? Value::integer(0) : value; };
  if (expr.builtin == Builtin::VectorCreate) {
    const Value vector = temporary(expr.type, expr.type->size);
    memory_.fill(vector, expr.type->size, 8, Value::integer(0));
    if (!expr.operands.empty()) resizeVector(vector, expr.type, arguments[0], orZero(arguments[1]), expr);
    return vector.as(ValueKind::Aggregate);
  }
  const Value& vector = arguments[0];
  const ir::Type type = expr.operands[0].type->element;
  const Value size = orZero(memory_.load(vector.plus(vectorSizeOffset), 8));
  switch (expr.builtin) {
    case Builtin::VectorData: {
      if (!memory_.load(vector, 8, TypeKind::Pointer).isAddress() && isLive(vector)) {
        resizeVector(vector, type, size, derive(size, 0), expr);
      }
      return memory_.load(vector, 8, TypeKind::Pointer).plus(0);
    }
    case Builtin::VectorResize: resizeVector(vector, type, arguments[1], orZero(arguments[2]), expr); return {};
    case Builtin::VectorAppend:
      resizeVector(vector, type, binaryOperation(Op::Add, size, Value::integer(1)), arguments[1], expr);
      return {};
    default: return size;
  }
}

}  // namespace mpils::ranks
