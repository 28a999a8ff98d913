// What the library routines and intrinsics read, write and allocate.
#include <algorithm>
#include <utility>

#include "analysis/flow/library.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/interpreter.h"
#include "analysis/parallelize/syntax.h"

namespace mpils::parallelize {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;
using ir::TypeKind;

namespace {

/// Objects that one allocation may have alive at a time.
constexpr int64_t maxGenerations = 4;

bool isAmong(const Expr& expr, std::string_view names) { return names.find(" " + expr.name.str() + " ") != names.npos; }

/// Library routines that the IR has no model of, and that depend on their arguments alone.
bool isPlainFunction(const Expr& expr) {
  return isAmong(
      expr,
      " fma fmaf fdim remainder j0 j1 jn y0 y1 yn logb ilogb scalbn nextafter exp10 cexp clog cpow csqrt csin "
      "ccos carg conj cexpf conjf cargf strnlen strspn strcspn __ctype_b_loc __ctype_tolower_loc "
      "__ctype_toupper_loc __errno_location ");
}

bool writesThroughArguments(const Expr& expr) { return isAmong(expr, " qsort strtok frexp modf sincos mvbits "); }

}  // namespace

Value Interpreter::builtin(const Expr& expr) {
  const auto at = [&] { return words_.line(siteOf(expr)); };
  switch (expr.builtin) {
    case Builtin::Pure: return pure(expr);
    case Builtin::Caught: return opaque(expr, false);
    case Builtin::Varying:
      hinder(flow::isGenerator(expr) ? Obstacle::Kind::Dependence : Obstacle::Kind::InputOutput,
             flow::isGenerator(expr)
                 ? at() + " draws from " + quoted(expr.name.str()) + ", whose state the previous draw changed"
                 : at() + " calls " + quoted(expr.name.str()) + ", which differs from call to call");
      return opaque(expr, true);
    case Builtin::Output:
      hinder(Obstacle::Kind::InputOutput, at() + " prints, in an order that must stay");
      return opaque(expr, false);
    case Builtin::Input:
      if (!flow::readsText(expr))
        hinder(Obstacle::Kind::InputOutput, at() + " reads input, in an order that must stay");
      return opaque(expr, true);
    case Builtin::FileControl:
    case Builtin::Argument:
      hinder(Obstacle::Kind::InputOutput, at() + " calls " + quoted(expr.name.str()));
      return opaque(expr, true);
    case Builtin::Format: return opaque(expr, true);
    case Builtin::Exit: hinder(Obstacle::Kind::Dependence, at() + " may end the program"); [[fallthrough]];
    case Builtin::Abort:
      opaque(expr, false);
      now_->hasEnded = true;
      return {};
    case Builtin::Allocate:
    case Builtin::AllocateZeroed: return allocate(expr, integer(expr.operands[0]));
    case Builtin::Reallocate: {
      const Value old = value(expr.operands[0]);
      const Pointer fresh = allocate(expr, integer(expr.operands[1]));
      for (const ObjectId object : old.pointer ? old.pointer->objects : std::vector<ObjectId>()) {
        touch({.objects = {object}}, expr, false);
        if (!memory()[object].table.targets.empty()) storeInTable(fresh.objects.front(), {}, {}, false);
      }
      hinder(Obstacle::Kind::Dependence, at() + " reallocates memory");
      return fresh;
    }
    case Builtin::AllocateArray: allocateArray(expr); return {};
    case Builtin::Free: release(expr); return {};
    case Builtin::CopyMemory:
    case Builtin::SetMemory: return memoryCall(expr);
    default: refuse(at() + " could not be understood"); return {};
  }
}

/// Reads all that the operands lead to, and may write it.
Value Interpreter::opaque(const Expr& expr, bool writes) {
  Value result = anyValue(expr.type);
  for (const Expr& operand : expr.operands) {
    const Value argument = value(operand);
    if (result.shape.empty() && expr.type->rank > 0) result.shape = argument.shape;
    if (!argument.pointer) continue;
    const Expr& bare = ir::withoutCasts(operand);
    const bool isOneScalar = bare.kind == ExprKind::AddressOf && bare.operands[0].type->kind != TypeKind::Array &&
                             bare.operands[0].type->size > 0 &&
                             (inFortran() || !memory()[argument.pointer->objects.front()].isArray);
    const auto bytes = isOneScalar ? std::optional<Poly>(bare.operands[0].type->size) : std::nullopt;
    const bool isWritten = writes && !operand.isConstAddress;
    // Input that fails leaves the old value, which nobody should then use.
    if (!isWritten || !isOneScalar) touch(*argument.pointer, bare, false, bytes);
    if (isWritten) touch(*argument.pointer, bare, true, bytes);
    if (expr.type->kind == TypeKind::Pointer && !result.pointer)
      result.pointer = Pointer{.objects = argument.pointer->objects};
  }
  if (expr.type->kind == TypeKind::Pointer && !result.pointer && expr.kind != ExprKind::Call && !inFortran())
    result.pointer = Pointer{.objects = {Memory::outside}};
  return result;
}

Value Interpreter::pure(const Expr& expr) {
  if (flow::isInquiry(expr)) return inquiry(expr);
  if (attempt_ && attempt_->kernel.form == Kernel::Form::ArrayStatement && !attempt_->isSlicing &&
      wholeFoldOf(expr) != ir::Op::None && &function() == attempt_->kernel.function) {
    attempt_->isSlicing = true;
    attempt_->hasFailed |= expr.fromMacro || expr.isImplicit;
    for (const Expr& operand : expr.operands) sliced(operand);
    attempt_->isSlicing = false;
    attempt_->kernel.folds.push_back(&expr);
    return anyValue(expr.type);
  }
  if (expr.name == "matmul") {
    const Shape rows = value(expr.operands[0]).shape, columns = value(expr.operands[1]).shape;
    Value result;
    if (rows.size() == 2) result.shape.push_back({1, rows.front().extent});
    if (columns.size() == 2) result.shape.push_back({1, columns.back().extent});
    return result;
  }
  Value result = opaque(expr, false);
  if (isAmong(expr, " pack reshape spread transfer unpack transpose lbound ubound shape maxloc minloc findloc ") ||
      result.shape.size() != expr.type->rank)
    result.shape.clear();
  return result;
}

Value Interpreter::inquiry(const Expr& expr) {
  if (expr.operands.empty()) return anyValue(expr.type);
  const Expr& subject = expr.operands[0];
  const Shape shape = ir::isPlace(subject) ? placeOf(subject).shape : value(subject).shape;
  std::optional<int64_t> dimension;
  const bool hasDimension = expr.operands.size() > 1 && expr.operands[1].kind != ExprKind::Absent;
  if (hasDimension) dimension = symbols().number(integer(expr.operands[1]));
  std::optional<Poly> result;
  if (expr.name == "size" && !hasDimension) result = elementCount(shape);
  if (dimension >= 1 && dimension <= std::ssize(shape)) {
    const auto& [lower, extent] = shape[*dimension - 1];
    if (expr.name == "size") result = extent;
    if (expr.name == "lbound") result = lower;
    if (expr.name == "ubound" && extent) result = lower + *extent - 1;
  }
  return result && ir::isInteger(expr.type) ? Value(*result) : anyValue(expr.type);
}

Value Interpreter::unknownBuiltin(const Expr& expr) {
  const bool isHarmless = expr.name.empty() || isPlainFunction(expr);
  if (!isHarmless && !writesThroughArguments(expr))
    refuse(words_.line(siteOf(expr)) + " calls " + quoted(expr.name.str()) + ", whose effects are not known");
  if (!isHarmless) hinder(Obstacle::Kind::Dependence, words_.line(siteOf(expr)) + " calls " + quoted(expr.name.str()));
  for (const Expr& operand : expr.operands) {
    // A comparison function that the library calls back is not followed, so it must touch nothing of its own.
    const ir::Function* callback = value(operand).function;
    if (!callback) continue;
    ir::forEachExpr(callback->body, [&](const Expr& part) {
      if (part.kind == ExprKind::Global || part.kind == ExprKind::Call)
        refuse(words_.line(siteOf(expr)) + " passes " + quoted(callback->displayName.str()) + " to the library");
    });
  }
  const bool outer = std::exchange(readsAnywhere_, readsAnywhere_ || (inFortran() && expr.type->rank > 0));
  Value result = opaque(expr, true);
  readsAnywhere_ = outer;
  result.shape.clear();
  if (expr.name.empty()) result.pointer.reset();
  return result;
}

Value Interpreter::memoryCall(const Expr& expr) {
  const Value to = value(expr.operands[0]), from = value(expr.operands[1]);
  Poly bytes = integer(expr.operands[2]);
  Pointer target = targetOf(to, expr);
  std::optional<Pointer> source;
  if (expr.builtin == Builtin::CopyMemory) source = targetOf(from, expr);
  if (attempt_ && attempt_->kernel.form == Kernel::Form::MemoryCall && &expr == attempt_->kernel.stmt->exprs.data()) {
    // It is a loop over bytes.
    Kernel& kernel = attempt_->kernel;
    kernel.last = bytes - 1;
    kernel.index = symbols().between(0, kernel.last, kernel.depth).atoms().front();
    kernel.weight += std::max<int>(1, bytes.degree());
    attempt_->indices.push_back(kernel.index);
    attempt_->hasFailed |= expr.fromMacro || expr.name == "bcopy" || expr.name == "bzero";
    for (Pointer* pointer : {&target, source ? &*source : nullptr}) {
      if (!pointer) continue;
      const Object& object = memory()[pointer->objects.front()];
      attempt_->hasFailed |= !pointer->isExact() || !object.isArray || object.separateRowBytes;
      if (pointer->offset) pointer->offset = *pointer->offset + Poly::of(kernel.index);
    }
    bytes = 1;
  }
  if (source) touch(*source, ir::withoutCasts(expr.operands[1]), false, bytes);
  touch(target, ir::withoutCasts(expr.operands[0]), true, bytes);
  for (const ObjectId object : source ? source->objects : std::vector<ObjectId>()) {
    const bool mayHoldPointers =
        !memory()[object].table.targets.empty() || std::ranges::any_of(now_->cells, [&](const auto& entry) {
          return entry.first.object == object && entry.second->pointer;
        });
    if (mayHoldPointers) storeInTable(target.objects.front(), {}, {}, false);
  }
  return to;
}

Pointer Interpreter::allocate(const Expr& expr, std::optional<Poly> bytes, Shape shape) {
  const auto isInUse = [&](ObjectId object) {
    return std::ranges::any_of(now_->cells, [&](const auto& entry) {
      const std::optional<Pointer>& pointer = entry.second->pointer;
      return pointer && std::ranges::any_of(pointer->objects, [&](ObjectId target) {
               return target == object || std::ranges::binary_search(memory()[target].table.targets, object);
             });
    });
  };
  for (int64_t generation = 0; generation < maxGenerations; ++generation) {
    const ObjectId id = memory().obtain({&expr, frame_, generation}, "", {});
    if (isInUse(id) && !memory()[id].isIrregular) continue;
    Object& object = memory()[id];
    object.isHeap = true;
    object.isArray = object.type->kind == TypeKind::Unknown;
    object.bytes = std::move(bytes);
    object.shape = shape;
    object.depth = depth_;
    object.createdAt = steps_;
    // One that stands for many is not new each time.
    if (!isInUse(id)) forget(id, *now_);
    if (isInUse(id) && !object.isArray) break;
    return pointerTo(id, std::move(shape));
  }
  throw GiveUp{words_.line(siteOf(expr)) + " allocates ever more objects, as for a list or a tree"};
}

void Interpreter::allocateArray(const Expr& expr) {
  const Expr& holder = expr.operands[0];
  const ir::Type target = holder.type->element;
  Shape shape;
  for (const Expr& section : std::span(expr.operands).subspan(1)) {
    const Poly lower = integer(section.operands[0]);
    shape.push_back({lower, integer(section.operands[1]) - lower + 1});
  }
  while (shape.size() < target->rank) shape.push_back({symbols().unknown(depth_), symbols().unknown(depth_)});
  const int64_t elementBytes = ir::innermostElement(target)->size;
  const Pointer place = placeOf(holder);
  const Pointer pointer = allocate(
      expr, elementBytes > 0 ? std::optional(elementCount(shape).value_or(1) * elementBytes) : std::nullopt, shape);
  Object& object = memory()[pointer.objects.front()];
  if (target->rank == 0) {
    object.isArray = false;
    object.type = target;
  }
  store(place, holder, pointer);
}

void Interpreter::release(const Expr& expr) {
  const Value freed = value(expr.operands[0]);
  if (!freed.pointer) return;
  for (const ObjectId object : freed.pointer->objects) {
    const bool isPrivate = std::ranges::find(log_.renewed, object) != log_.renewed.end();
    for (auto& [cell, held] : now_->cells) {
      if (!held->pointer || !std::ranges::binary_search(held->pointer->objects, object)) continue;
      Value dangling = *held;
      dangling.pointer->mayBeNull = true;
      held = std::make_shared<Value>(std::move(dangling));
    }
    if (!isPrivate) hinder(Obstacle::Kind::NoGain, words_.line(siteOf(expr)) + " frees memory");
    if (freed.pointer->objects.size() == 1 && !memory()[object].separateRowBytes && !memory()[object].isIrregular) {
      forget(object, *now_);
      for (const ObjectId rows : memory()[object].table.targets) {
        if (memory()[rows].separateRowBytes) log_.renewed.push_back(rows);
      }
    }
  }
}

}  // namespace mpils::parallelize
