// Calls are expanded: each has its own frame of variables.
#include <algorithm>
#include <utility>

#include "analysis/edit/scan.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/interpreter.h"
#include "analysis/parallelize/syntax.h"

namespace mpils::parallelize {

using ir::Expr;
using ir::ExprKind;
using ir::TypeKind;

namespace {

/// Computes with numbers alone, so that a call of itself does nothing that the first call hasn't shown.
bool isSelfContained(const ir::Function& function) {
  bool isContained = true;
  ir::forEachExpr(function.body, [&](const Expr& expr) {
    isContained &= expr.kind != ExprKind::Global && expr.kind != ExprKind::Index && expr.type->rank == 0 &&
                   !(expr.kind == ExprKind::Assign && expr.operands[0].kind != ExprKind::Local) &&
                   (expr.kind != ExprKind::Deref || isFortran(function.language));
  });
  return isContained;
}

bool isElementalCall(const ir::Function& callee, const Expr& call) {
  for (size_t index = 0; index < std::min<size_t>(call.operands.size(), callee.parameterCount); ++index) {
    const ir::Type given = call.operands[index].type, taken = callee.locals[index].type;
    if (given->kind == TypeKind::Pointer && given->element->rank > 0 && taken->element->rank == 0) return true;
  }
  return false;
}

bool hasInnerAssignment(const Expr& root) {
  bool found = false;
  ir::forEachExpr(root, [&](const Expr& expr) {
    found |= &expr != &root && (expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign) &&
             ir::withoutCasts(expr.operands[1]).kind != ExprKind::Call;
  });
  return found;
}

/// Unions, and COMMON blocks that procedures lay out differently, give one storage two meanings.
bool hasOverlappingFields(const ir::Record& record) {
  for (const ir::Field& one : record.fields) {
    for (const ir::Field& other : record.fields) {
      const bool overlaps = one.offset < other.offset + other.type->size && other.offset < one.offset + one.type->size;
      if (overlaps && (one.offset != other.offset || one.type != other.type)) return true;
    }
  }
  return false;
}

}  // namespace

void Interpreter::start() {
  std::map<Name, ir::Record> used;
  std::set<Name> globals;
  for (const ir::Function* each : program_.functions) {
    ir::forEachExpr(each->body, [&](const Expr& expr) {
      if (expr.kind == ExprKind::Global) globals.insert(expr.name);
      if (expr.kind != ExprKind::Member || expr.operands[0].type->kind != TypeKind::Record) return;
      std::vector<ir::Field>& fields = used[expr.operands[0].type->name].fields;
      const ir::Field field{.type = expr.type, .offset = expr.integer};
      if (std::ranges::find(fields, field) == fields.end()) fields.push_back(field);
    });
  }
  for (const auto& [name, record] : used) {
    if (hasOverlappingFields(record)) refuse("the variables of " + quoted(name.str()) + " share their storage");
  }
  for (const Name name : globals) {
    const ir::Global* global = program_.global(name);
    if (!global) continue;
    const ObjectId object = memory().obtain(Memory::globalKey(name), global->displayName.str(), global->type);
    const Expr& place = prologue_.emplace_back(Expr{.kind = ExprKind::Global, .type = global->type, .name = name});
    Expr& initialiser = prologue_.emplace_back(global->initialiser);
    const std::function<void(Expr&)> detach = [&](Expr& expr) {
      expr.span = {};
      std::ranges::for_each(expr.operands, detach);
    };
    detach(initialiser);
    if (initialiser.kind != ExprKind::Absent)
      store(pointerTo(object, declaredShape(global->type)), place, value(initialiser));
  }
  // Code without a main is looked at as if each pointer that it is given led to an array of its own.
  std::vector<Value> arguments;
  for (uint32_t index = 0; index < entry_.parameterCount; ++index) {
    const ir::Variable& parameter = entry_.locals[index];
    arguments.push_back(anyValue(parameter.type));
    if (parameter.type->kind != TypeKind::Pointer) continue;
    const ir::Type target = parameter.type->element;
    const ObjectId object =
        entry_.isMain ? Memory::outside : memory().obtain({&parameter, 0, 0}, parameter.name.str(), target);
    memory()[object].isArray |= !inFortran() && target->kind != TypeKind::Record;
    if (object != Memory::outside && memory()[object].isArray) memory()[object].bytes.reset();
    arguments.back() = pointerTo(object);
    if (!memory()[object].isArray) touch(pointerTo(object), prologue_.emplace_back(), true);
  }
  bind(entry_, arguments, nullptr);
}

States Interpreter::traceCalls(const Expr& expr, States states) {
  if (hasInnerAssignment(expr)) return states;
  const std::vector<const Expr*> calls = certainCalls(expr);
  const auto isTraced = [&](const Expr* call) {
    const ir::Function* callee = program_.function(call->name);
    return callee && hasWork(program_, *callee) && !isElementalCall(*callee, *call) &&
           std::ranges::find(running_, callee) == running_.end();
  };
  for (const Expr* call : calls) {
    if (isTraced(call)) states = invoke(*program_.function(call->name), *call, std::move(states));
  }
  return states;
}

Value Interpreter::call(const Expr& expr) {
  const Cell result = temporary(&expr);
  if (!now_->cells.contains(result)) {
    const bool isIndirect = expr.kind == ExprKind::IndirectCall;
    const Expr* target = isIndirect ? &expr.operands[0] : nullptr;
    if (target && target->kind == ExprKind::Deref && target->type->kind == TypeKind::Function)
      target = target->operands.data();
    const ir::Function* callee = isIndirect ? value(*target).function : program_.function(expr.name);
    if (!callee) return unknownCall(expr);
    if (std::ranges::find(running_, callee) != running_.end()) {
      if (!isSelfContained(*callee))
        refuse(words_.line(siteOf(expr)) + " calls " + quoted(callee->displayName.str()) + " recursively");
      return opaque(expr, false);
    }
    log_.summarised.push_back(callee);
    State& state = *now_;
    const bool wasTracing = std::exchange(isTracing_, false);
    States after = invoke(*callee, expr, {state});
    isTracing_ = wasTracing;
    now_ = &state;
    state.hasEnded = after.empty();
    if (after.empty()) return {};
    for (const State& other : std::span(after).subspan(1)) join(after.front(), other);
    state = std::move(after.front());
  }
  Value returned = held(result);
  now_->cells.erase(result);
  if (!returned.number && ir::isInteger(expr.type)) return anyValue(expr.type);
  if (returned.number != Poly(0) && !ir::isInteger(expr.type)) returned.number.reset();
  return returned;
}

Value Interpreter::unknownCall(const Expr& expr) {
  std::string name = expr.name.str();
  if (inFortran() && name.ends_with('_')) name.pop_back();
  const bool isAllocator =
      expr.type->kind == TypeKind::Pointer && expr.type->element->kind == TypeKind::Void &&
      name.find("alloc") != name.npos &&
      std::ranges::all_of(expr.operands, [](const Expr& each) { return ir::isInteger(each.type); });
  if (isAllocator) {
    opaque(expr, false);
    trace_.assumptions.insert(quoted(name) + " is not at hand, and is taken to return new memory and do nothing else");
    return allocate(expr, std::nullopt);
  }
  const std::string callee = expr.kind == ExprKind::IndirectCall ? "a function that can't be told"
                                                                 : quoted(name) + ", whose code is not at hand";
  refuse(words_.line(siteOf(expr)) + " calls " + callee);
  return opaque(expr, true);
}

/// Leaves the result in the temporary of `call`.
States Interpreter::invoke(const ir::Function& callee, const Expr& call, States states) {
  const FrameId caller = frame_;
  const auto [entry, isNew] = frameIds_.try_emplace({&call, &callee, frame_}, trace_.frames.size());
  if (isNew) trace_.frames.push_back(&callee);
  const FrameId frame = entry->second;
  const Known known = states.empty() ? Known() : states.front().known;
  const std::vector<Poly> guards = states.empty() ? std::vector<Poly>() : states.front().guards;
  const ir::Span macroUse = std::exchange(macroUse_, {});
  for (State& state : states) {
    now_ = &state;
    std::vector<Value> arguments;
    for (const Expr& operand : std::span(call.operands).subspan(call.kind == ExprKind::IndirectCall))
      arguments.push_back(value(operand));
    frame_ = frame;
    bind(callee, arguments, &call);
    frame_ = caller;
    flush(state);
  }
  frame_ = frame;
  running_.push_back(&callee);
  Exits outer = std::exchange(exits_, {});
  states = runBody(callee.body, std::move(states));
  absorb(states, std::move(exits_.returns));
  if (!exits_.gotos.empty() || callee.hasErrors) refuse(quoted(callee.displayName.str()) + " could not be followed");
  exits_ = std::move(outer);
  running_.pop_back();

  States after;
  for (State& state : states) {
    now_ = &state;
    frame_ = frame;
    const Cell result = temporary(&callee);
    Value returned = held(result);
    state.cells.erase(result);
    for (size_t index = 0; index < callee.locals.size(); ++index) {
      if (const auto object = memory().find(Memory::localKey(callee, frame, index))) forget(*object, state);
    }
    frame_ = caller;
    returned.isUndefined = false;
    if (isElementalCall(callee, call)) returned = {};
    set(temporary(&call), std::move(returned));
    if (!isTracing_) std::tie(state.known, state.guards) = std::tie(known, guards);
    flush(state);
    absorb(after, {std::move(state)});
  }
  frame_ = caller;
  macroUse_ = macroUse;
  return after;
}

void Interpreter::bind(const ir::Function& callee, const std::vector<Value>& arguments, const Expr* call) {
  const bool isElemental = call && call->kind == ExprKind::Call && isElementalCall(callee, *call);
  std::vector<Value> bound(callee.parameterCount);
  for (size_t index = 0; index < bound.size(); ++index) {
    Value& value = bound[index];
    if (index < arguments.size()) {
      value.number = arguments[index].number;
      value.pointer = arguments[index].pointer;
      value.function = arguments[index].function;
      value.isUndefined = arguments[index].isUndefined ||
                          (call && index < call->operands.size() && call->operands[index].kind == ExprKind::Absent);
    }
    if (isElemental && value.pointer && !value.pointer->shape.empty())
      value.pointer = Pointer{.objects = value.pointer->objects};
    const ObjectId object = localObject(index);
    forget(object, *now_);
    if (callee.locals[index].type->kind == TypeKind::Record && index < arguments.size()) {
      forEachScalar(
          object, callee.locals[index].type, 0, [&](int64_t offset, ir::Type) { set({object, offset}, {}); },
          [](ObjectId) {});
      for (const auto& [offset, member] : arguments[index].members) now_->cells[{object, offset}] = member;
    } else {
      if (value.number) value.number = labelled(*value.number, {object});
      set({object}, value);
    }
  }
  if (!inFortran()) return;
  for (size_t index = 0; index < bound.size(); ++index) {
    const ir::Variable& parameter = callee.locals[index];
    if (!bound[index].pointer) continue;
    Shape& shape = bound[index].pointer->shape;
    shape = parameter.type->element->rank > 0 ? shapeOf(parameter, shape) : Shape();
    set({localObject(index)}, bound[index]);
  }
  for (size_t index = callee.parameterCount; index < callee.locals.size(); ++index) declare(index);
}

Shape Interpreter::shapeOf(const ir::Variable& variable, const Shape& actual) {
  const ir::Type type = variable.type->kind == TypeKind::Pointer ? variable.type->element : variable.type;
  if (variable.dimensions.empty()) return type->bounds.empty() ? actual : declaredShape(type);
  Shape shape;
  for (const Expr& section : variable.dimensions) {
    const Expr& upper = section.operands[1];
    Dimension dimension{integer(section.operands[0])};
    if (upper.kind == ExprKind::Absent)
      dimension.extent = actual.size() == variable.dimensions.size() && actual[shape.size()].extent
                             ? *actual[shape.size()].extent
                             : symbols().unknown(depth_);
    else if (upper.kind != ExprKind::Unknown)
      dimension.extent = integer(upper) - dimension.lower + 1;
    shape.push_back(std::move(dimension));
  }
  return shape;
}

void Interpreter::declare(int64_t local) {
  const ir::Variable& variable = function().locals[local];
  const ObjectId id = localObject(local);
  forget(id, *now_);
  memory()[id].depth = depth_;
  if (variable.type->kind != TypeKind::Array || variable.dimensions.empty()) {
    Value undefined;
    undefined.isUndefined = true;
    if (!memory()[id].isArray) set({id}, undefined);
    return;
  }
  const Shape shape = shapeOf(variable, {});
  const auto count = elementCount(shape);
  // C lists the dimensions that vary, and nests those that don't.
  ir::Type element = inFortran() ? ir::innermostElement(variable.type) : variable.type;
  for (size_t level = 0; !inFortran() && level < shape.size() && element->kind == TypeKind::Array; ++level)
    element = element->element;
  memory()[id].bytes = count && element->size > 0 ? std::optional(*count * element->size) : std::nullopt;
  if (inFortran()) memory()[id].shape = shape;
}

}  // namespace mpils::parallelize
