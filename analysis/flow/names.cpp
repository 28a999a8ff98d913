#include "analysis/flow/names.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;

namespace {

bool isFullSection(const Expr& subscript) {
  return subscript.kind == ExprKind::Section &&
         std::ranges::all_of(subscript.operands, [](const Expr& bound) { return bound.kind == ExprKind::Absent; });
}

}  // namespace

const Summary* Names::summaryOf(const Expr& call) const {
  if (call.kind != ExprKind::Call && call.kind != ExprKind::Construct) return nullptr;
  const auto found = bindings_.callees.find({call.name, call.isVirtual});
  return found == bindings_.callees.end() ? nullptr : found->second.get();
}

const Region* Names::heapOf(const Expr& allocation) const {
  const auto found = bindings_.allocations.find(&allocation);
  return regions::heap(function(), found == bindings_.allocations.end() ? 0 : found->second);
}

const Region* Names::regionOf(const Expr& place) const {
  switch (place.kind) {
    case ExprKind::Local: return bindingOf(place) ? bindingOf(place)->region : nullptr;
    case ExprKind::Global: return globals_.regionOf(place);
    case ExprKind::Member:
      if (ir::isInCommon(place)) return globals_.regionOf(place);
      // In Fortran, a component of an array is an array too.
      return regions::field(
          regionOf(place.operands[0]), place.name, place.integer,
          place.operands[0].type->rank > 0 && place.type->rank > 0 ? place.type->element : place.type);
    case ExprKind::Index: return indexesPointer(place) ? targetOf(place.operands[0]) : regionOf(place.operands[0]);
    case ExprKind::Deref: return targetOf(place.operands[0]);
    case ExprKind::Unknown:
    case ExprKind::Identifier:
    case ExprKind::Apply: return nullptr;
    default: return regions::nothing();
  }
}

const Region* Names::targetOf(const Expr& address) const {
  if (ir::isPlace(address)) {
    if (address.type->kind == ir::TypeKind::Array) return regionOf(address);
    const Binding* binding = bindingOf(address);
    return binding && binding->alias ? binding->alias : regions::target(regionOf(address));
  }
  const std::vector<Expr>& operands = address.operands;
  switch (address.kind) {
    case ExprKind::AddressOf: return regionOf(operands[0]);
    case ExprKind::Cast:
    case ExprKind::Assign:
    case ExprKind::PostAssign: return targetOf(operands[0]);
    case ExprKind::Sequence: return operands.empty() ? nullptr : targetOf(operands.back());
    case ExprKind::Binary: return targetOf(operands[isAddress(operands[1]) && !isAddress(operands[0])]);
    case ExprKind::Conditional: {
      const Region* first = targetOf(operands[1]);
      const Region* second = targetOf(operands[2]);
      if (isNothing(first)) return second;
      return first == second || isNothing(second) ? first : nullptr;
    }
    case ExprKind::Call: return targetOfCall(address);
    case ExprKind::Builtin: return targetOfBuiltin(address);
    case ExprKind::Absent:
    case ExprKind::Integer:
    case ExprKind::Real:
    case ExprKind::String:
    case ExprKind::MpiConstant:
    case ExprKind::FunctionRef: return regions::nothing();
    default: return nullptr;
  }
}

const Region* Names::targetOfCall(const Expr& call) const {
  const Summary* callee = summaryOf(call);
  if (!callee) return nullptr;
  return callee->returnsFresh ? heapOf(call) : fromCallee(call, *callee, callee->returned);
}

const Region* Names::targetOfBuiltin(const Expr& call) const {
  const Expr* first = call.operands.empty() ? nullptr : &call.operands.front();
  if (isAllocation(call)) return heapOf(call);
  switch (call.builtin) {
    case Builtin::VectorData: return first ? regions::elementsOf(targetOf(*first)) : nullptr;
    case Builtin::Pure:
    case Builtin::Format:
    case Builtin::CopyMemory:
    case Builtin::SetMemory: return first && isAddress(*first) ? targetOf(*first) : regions::nothing();
    default: return regions::nothing();
  }
}

bool Names::isWhole(const Expr& place) const {
  const std::vector<Expr>& operands = place.operands;
  switch (place.kind) {
    case ExprKind::Local:
    case ExprKind::Global: return true;
    case ExprKind::Member: return isWhole(operands[0]);
    case ExprKind::Index:
      return isWhole(operands[0]) && std::all_of(operands.begin() + 1, operands.end(), isFullSection);
    case ExprKind::Deref: {
      const Binding* binding = bindingOf(operands[0]);
      if (binding && binding->alias && !binding->aliasIsWhole) return false;
      return isStart(operands[0]) && !bindings_.arrays.contains(regionOf(place));
    }
    default: return false;
  }
}

bool Names::isStart(const Expr& address) const {
  const Expr& bare = ir::withoutCasts(address);
  if (bare.kind == ExprKind::AddressOf) return isWhole(bare.operands[0]);
  if (bare.builtin == Builtin::VectorData) return !bare.operands.empty() && isStart(bare.operands[0]);
  if (const Binding* binding = bindingOf(bare)) return binding->alias ? binding->aliasIsStart : !binding->isStepped;
  return isWhole(bare);
}

bool Names::isFresh(const Region* region) const {
  const Region* root = region->root;
  if (root->kind != RegionKind::Local || root->owner != function().name || !bindings_.locals[root->local].isFresh)
    return false;
  while (region->kind == RegionKind::Field) region = region->parent;
  return region->depth == 1;
}

const Expr* Names::argumentFor(const Expr& call, uint32_t parameter) {
  const uint32_t index = parameter - (call.kind == ExprKind::Construct);
  return index < call.operands.size() && call.operands[index].kind != ExprKind::Absent ? &call.operands[index]
                                                                                       : nullptr;
}

bool Names::isBehindParameter(const Region* region) const {
  const Region* root = region->root;
  return region->isIndirect && root->isParameter && root->owner == function().name &&
         bindings_.locals[root->local].assignments == 0;
}

const Region* Names::selfOf(const Expr& construct) const {
  const auto found = bindings_.constructed.find(&construct);
  if (found == bindings_.constructed.end()) return regions::nothing();
  const Store& store = found->second;
  return store.value->builtin == Builtin::New ? targetOf(*store.place) : regionOf(*store.place);
}

const Region* Names::fromCallee(const Expr& call, const Summary& callee, const Region* region) const {
  if (!region || !callee.isBehindParameter(region)) return region;
  const Region* first = region;
  while (first->depth > 1) first = first->parent;
  const uint32_t parameter = region->root->local;
  if (call.kind == ExprKind::Construct && parameter == 0) return regions::rebase(region, first, selfOf(call));
  const Expr* argument = argumentFor(call, parameter);
  if (!argument) return regions::nothing();
  if (first->kind == RegionKind::Target) return regions::rebase(region, first, targetOf(*argument));
  return ir::isPlace(*argument) ? regions::rebase(region, region->root, regionOf(*argument)) : region;
}

std::optional<ir::Poly> Names::linearOf(const Expr& expr) const {
  if (expr.kind == ExprKind::Integer) return expr.integer;
  if (expr.kind == ExprKind::Cast) return ir::isInteger(expr.type) ? linearOf(expr.operands[0]) : std::nullopt;
  if (expr.kind == ExprKind::Binary) return linearOfBinary(expr);
  if (expr.kind == ExprKind::Unary && expr.op == ir::Op::Negate) {
    const std::optional<ir::Poly> operand = linearOf(expr.operands[0]);
    return operand ? std::optional(0 - *operand) : std::nullopt;
  }
  if (!ir::isInteger(expr.type) || !isWhole(expr)) return std::nullopt;
  if (const Binding* binding = bindingOf(expr); binding && binding->constant) return *binding->constant;
  const Region* variable = regionOf(expr);
  if (!variable || isNothing(variable)) return std::nullopt;
  return ir::Poly::of(variable->id);
}

std::optional<ir::Poly> Names::linearOfBinary(const Expr& expr) const {
  const std::optional<ir::Poly> left = linearOf(expr.operands[0]);
  const std::optional<ir::Poly> right = left ? linearOf(expr.operands[1]) : std::nullopt;
  if (!right || !left->isTame() || !right->isTame()) return std::nullopt;
  if (expr.op == ir::Op::Add) return *left + *right;
  if (expr.op == ir::Op::Subtract) return *left - *right;
  if (expr.op == ir::Op::Multiply && left->degree() + right->degree() <= 1) return *left * *right;
  return std::nullopt;
}

}  // namespace mpils::flow
