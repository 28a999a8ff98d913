#include "analysis/ranks/machine/made_up.h"

#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {

MadeUpState::MadeUpState(const SlicedProgram& program, const FunctionStart& start, Answers& answers)
    : program_(program), start_(start), answers_(answers) {
  if (start.target) findTarget(start.function->body);
}

bool MadeUpState::findTarget(const std::vector<ir::Stmt>& body) {
  const bool isHere = std::ranges::any_of(body, [&](const ir::Stmt& stmt) {
    bool isOwn = false;
    for (const ir::Expr& root : stmt.exprs)
      ir::forEachExpr(root, [&](const ir::Expr& expr) { isOwn |= &expr == start_.target; });
    return isOwn || findTarget(stmt.body) || findTarget(stmt.otherwise);
  });
  if (isHere) aroundTarget_.insert(&body);
  return isHere;
}

Content MadeUpState::contentOf(const ir::Function& function, const ir::Expr& place) {
  const auto holder = place.kind == ir::ExprKind::Index ? std::nullopt : flow::holderOf(&function, place);
  if (!holder) return Content();
  if (holder->function)
    return &function == start_.function && holder->isParameter() ? start_.parameters[holder->index] : Content();
  const auto known = std::ranges::find(answers_, *holder, &Answers::value_type::first);
  return known != answers_.end() ? known->second
                                 : answers_.emplace_back(*holder, ranks::contentOf(program_.facts(), *holder)).second;
}

Value Process::madeUpObject(const Value& identity) {
  Value object = memory_.allocate(Storage::Static, unknownSize);
  const uint64_t weakBefore = std::exchange(memory_.weakBefore, 0);
  memory_.forget(object, unknownSize, derive(identity, 0));
  memory_.weakBefore = weakBefore;
  return object;
}

Value Process::makeUp(const Value& place, ir::Type type, const ir::Expr& expr, const Value& unknown) {
  if (!place.isExactAddress() || !isLive(place)) return unknown;
  if (ir::isInteger(type) || type->kind == ir::TypeKind::Bool) {
    const Content content = madeUp_->contentOf(*frame_->function, expr);
    if (!content) return unknown;
    Value value =
        Value::integer(content->at(rank_), taint::computed | (content->at(0) == content->at(1) ? 0 : taint::ranked));
    value.isOwnRank = content == Content({0, 1});
    return value;
  }
  if (type->kind != ir::TypeKind::Pointer || type->element->kind == ir::TypeKind::Function) return unknown;
  Value pointer = madeUpObject(unknown);
  pointer.maybeNull = true;
  const uint64_t weakBefore = std::exchange(memory_.weakBefore, 0);
  memory_.store(place, type->size, pointer);
  memory_.weakBefore = weakBefore;
  return pointer;
}

Process::Values Process::madeUpArguments(const ir::Function& function) {
  Values arguments;
  for (uint32_t index = 0; index < function.parameterCount; ++index) {
    const ir::Variable& parameter = function.locals[index];
    Value& argument = arguments.emplace_back(Value::opaque(mix(function.name.stableHash(), index), 0));
    if (!parameter.isReference) continue;
    argument = madeUpObject(argument);
    argument.maybeNull = parameter.isOptional;
  }
  return arguments;
}

}  // namespace mpils::ranks
