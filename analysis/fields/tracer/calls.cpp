#include <map>

#include "analysis/base/hash.h"
#include "analysis/fields/tracer/numbers.h"
#include "analysis/fields/tracer/tracer.h"
#include "analysis/flow/origins.h"

namespace mpils::fields {

Value Tracer::call(const ir::Expr& expr, const Value* self) {
  const bool isIndirect = expr.kind == ir::ExprKind::IndirectCall;
  Values arguments;
  if (self) arguments.push_back(*self);
  for (const ir::Expr& operand : std::span(expr.operands).subspan(isIndirect)) arguments.push_back(evaluate(operand));
  const ir::Function* callee = facts_.calleeOf(expr);
  if (!callee && (isIndirect || expr.isVirtual)) {
    const auto callees = flow::OriginIndex::of(facts_).calleesOf(siteOf(expr));
    if (callees.size() == 1) callee = callees.front();
  }
  constexpr int deepestCall = 24;
  if (!callee || depth_ == deepestCall) return callUnknown(expr, arguments);
  const Value result = invoke(*callee, &expr, arguments);
  return isFortranArray(callee->returnType) ? load(result, callee->returnType, expr) : result;
}

Value Tracer::invoke(const ir::Function& function, const ir::Expr* expr, const Values& arguments) {
  if (function.hasErrors) throw Ending::GaveUp;
  Frame frame{.function = &function, .locals = Values(function.locals.size())};
  if (expr) {
    frame.call = trace_.calls.size();
    frame.path = mix(frame_->path, reinterpret_cast<uintptr_t>(expr));
    trace_.calls.push_back({siteOf(*expr), frame_->call});
    for (size_t index = 0; arguments.size() == expr->operands.size() && index < arguments.size(); ++index) {
      if (arguments[index].isPointer() && arguments[index].isElement)
        trace_.calls.back().arrays.emplace_back(&expr->operands[index], sectionAt(arguments[index], 0).array);
    }
  }
  Frame* const caller = std::exchange(frame_, &frame);
  Position position = std::exchange(position_, {});
  ++depth_;
  const size_t count = expr ? function.parameterCount : 0;
  for (size_t index = 0; index < count; ++index) {
    const ir::Type type = function.locals[index].type;
    const Value argument = index < arguments.size() ? converted(arguments[index], type) : Value::integer(0);
    store(frame.locals[index] = allocate(type->size, &function.locals[index]), type, argument, *expr);
  }
  // Bounds may name any parameter, so dummy arrays take their shape only now.
  for (size_t index = 0; index < std::min(count, arguments.size()); ++index) {
    const ir::Variable& parameter = function.locals[index];
    const ir::Type array = parameter.type->element;
    if (!isFortranArray(array) || (parameter.dimensions.empty() && array->bounds.empty())) continue;
    Value dummy = arguments[index];
    const std::shared_ptr<const Shape> actual = std::exchange(dummy.shape, nullptr);
    if (!parameter.dimensions.empty())
      dummy.shape = std::make_shared<Shape>(shapeFrom(parameter.dimensions, array->element->size, actual.get()));
    dummy = shaped(dummy, array);
    // A section with gaps is copied in and out.
    const bool isAssumed = !parameter.dimensions.empty() && parameter.dimensions[0].operands.size() > 1 &&
                           parameter.dimensions[0].operands[1].kind == ir::ExprKind::Absent;
    dummy.isVague |= actual && !isAssumed && !isContiguous(*actual, array->element->size);
    setCell(frame.locals[index], 1, dummy);
  }
  if (execute(function.body) == Flow::Goto) throw Ending::GaveUp;
  --depth_;
  repeats_ -= frame.repeats ? 1 : 0;
  position_ = std::move(position);
  frame_ = caller;
  return frame.result;
}

Value Tracer::callUnknown(const ir::Expr& expr, const Values& arguments) {
  const bool isForeign = ir::isCall(expr) && !expr.isSystemCall;
  const bool hasOwnOperands = arguments.size() == expr.operands.size();
  for (size_t index = 0; index < arguments.size(); ++index) {
    escape(arguments[index], expr);
    // A container's own methods only read the ranges that they are given.
    const bool isRange = expr.isSystemCall && index > 0 && hasOwnOperands &&
                         expr.operands[0].type->element->kind == ir::TypeKind::Vector && arguments[index].isElement;
    if (!hasOwnOperands || !(expr.operands[index].isConstAddress || isRange)) overwrite(arguments[index], expr, 2);
  }
  if (isForeign) {
    for (auto& [name, global] : std::map(globals_.begin(), globals_.end())) {
      for (const auto& [offset, cell] : decltype(Object::cells)(global.object->cells)) overwrite(cell.value, expr, 1);
      if (global.object->array) overwrite(offsetBy(global, Value::unknown(), 1), expr, 0);
    }
  }
  return Value::unknown();
}

}  // namespace mpils::fields
