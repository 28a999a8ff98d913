#include "analysis/flow/names.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;

namespace {

bool isSameLocal(const Expr& left, const Expr& right) {
  return left.kind == ExprKind::Local && right.kind == ExprKind::Local && left.integer == right.integer;
}

bool isStepOf(const Expr& place, const Expr& value) {
  const Expr& bare = ir::withoutCasts(value);
  return bare.kind == ExprKind::Binary && isSameLocal(place, ir::withoutCasts(bare.operands.front()));
}

bool isFullSection(const Expr& subscript) {
  return subscript.kind == ExprKind::Section &&
         std::ranges::all_of(subscript.operands, [](const Expr& bound) { return bound.kind == ExprKind::Absent; });
}

}  // namespace

Names::Names(const ir::Function& function, RegionTable& table, CalleeNames calleeNames)
    : function_(function), table_(table), calleeNames_(std::move(calleeNames)), locals_(function.locals.size()) {
  for (uint32_t index = 0; index < locals_.size(); ++index) regions_.push_back(table.local(function, index));
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) { scan(stmt); });
  // In the order of the text, so that a pointer is seen through before those that are set from it.
  std::vector<bool> isResolved(locals_.size());
  for (const Store& store : stores_) {
    if (!store.place || !factsOf(*store.place) || isResolved[store.place->integer]) continue;
    isResolved[store.place->integer] = true;
    resolve(store.place->integer);
  }
  for (const Expr* pointer : indexedPointers_) arrays_.insert(targetOf(*pointer));
  resolveResult();
}

void Names::scan(const ir::Stmt& stmt) {
  const std::vector<Expr>& exprs = stmt.exprs;
  if (stmt.kind == ir::StmtKind::Declare && exprs.size() > 1 && exprs[1].kind != ExprKind::Absent) {
    noteStore(exprs[0], exprs[1]);
  }
  if (stmt.kind == ir::StmtKind::Return && !exprs.empty()) stores_.push_back({nullptr, &exprs[0]});
  for (const Expr& expr : exprs) {
    const bool isSet = stmt.kind == ir::StmtKind::Opaque || (stmt.kind == ir::StmtKind::Do && &expr == exprs.data());
    if (isSet && factsOf(expr)) locals_[expr.integer].isAddressTaken = true;
    ir::forEachExpr(expr, [&](const Expr& each) { scan(each); });
  }
}

void Names::scan(const Expr& expr) {
  if (expr.kind == ExprKind::MpiConstant) mentionsInPlace_ |= ir::constantOf(expr)->meaning == mpi::Meaning::InPlace;
  if (expr.operands.empty()) return;
  const Expr& first = expr.operands.front();
  if (expr.kind == ExprKind::AddressOf && factsOf(first)) locals_[first.integer].isAddressTaken = true;
  if (expr.builtin == Builtin::AllocateArray) noteStore(first, expr);
  const bool isAssign = expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign;
  const bool isStep = isAssign && (expr.op != ir::Op::None || isStepOf(first, expr.operands[1]));
  if (isStep && factsOf(first)) locals_[first.integer].isStepped = true;
  if (isAssign && !isStep) noteStore(first, expr.operands[1]);
  const bool moves = expr.kind == ExprKind::Index || isStep || (expr.kind == ExprKind::Binary && isPointer(expr));
  if (moves && isPointer(first)) indexedPointers_.push_back(&first);
}

void Names::noteStore(const Expr& place, const Expr& value) {
  stores_.push_back({&place, &value});
  if (factsOf(place)) locals_[place.integer].values.push_back(&value);
  const Expr& bare = ir::withoutCasts(value);
  const Expr& built = bare.builtin == Builtin::New && !bare.operands.empty() ? bare.operands.front() : bare;
  if (built.kind == ExprKind::Construct) constructed_[&built] = {&place, &bare};
}

void Names::resolve(uint32_t local) {
  LocalFacts& facts = locals_[local];
  const ir::Variable& variable = function_.locals[local];
  if (local < function_.parameterCount || variable.isVolatile) return;
  if (variable.type->kind != ir::TypeKind::Pointer) {
    if (facts.isAddressTaken || facts.isStepped || facts.values.size() != 1 || !ir::isInteger(variable.type)) return;
    const std::optional<Linear> value = linearOf(*facts.values.front());
    if (value && value->terms.empty()) facts.constant = value->constant;
    return;
  }
  std::vector<const Region*> targets;
  for (const Expr* value : facts.values) targets.push_back(targetOf(*value));
  std::erase_if(targets, isNothing);
  if (targets.empty() || facts.isAddressTaken) return;
  facts.isFresh =
      std::ranges::all_of(targets, [](const Region* each) { return each && each->kind == RegionKind::Heap; });
  const Region* only = targets.front();
  if (!only || facts.isFresh || only->root == regions_[local] || only->root->kind == RegionKind::Result) return;
  if (size_t(std::ranges::count(targets, only)) != targets.size()) return;
  // After `old = p; p = q;` the two no longer agree.
  const Region* root = only->root;
  const bool rootMoves = only->isIndirect && root->kind == RegionKind::Local && root->function == &function_ &&
                         root->type->kind == ir::TypeKind::Pointer &&
                         locals_[root->local].values.size() > (root->local < function_.parameterCount ? 0 : 1);
  if (rootMoves) return;
  facts.aliasIsStart =
      !facts.isStepped && std::ranges::all_of(facts.values, [&](const Expr* value) { return isStart(*value); });
  facts.aliasIsWhole = facts.aliasIsStart && (variable.isReference || only->type->kind != ir::TypeKind::Array);
  facts.alias = only;
}

void Names::resolveResult() {
  if (function_.returnType->kind != ir::TypeKind::Pointer) return;
  std::vector<const Region*> targets;
  for (const Store& store : stores_) {
    if (!store.place) targets.push_back(targetOf(*store.value));
  }
  std::erase_if(targets, isNothing);
  returned_ = table_.target(table_.result(function_));
  if (targets.empty()) return;
  returnsFresh_ = std::ranges::all_of(targets, [&](const Region* each) {
    return each && (each->kind == RegionKind::Heap || (each->depth == 1 && isFresh(each)));
  });
  const Region* only = targets.front();
  if (!only || size_t(std::ranges::count(targets, only)) != targets.size()) return;
  if (only->root->kind == RegionKind::Global || isBehindParameter(only)) returned_ = only;
}

const Names::LocalFacts* Names::factsOf(const Expr& expr) const {
  return expr.kind == ExprKind::Local && size_t(expr.integer) < locals_.size() ? &locals_[expr.integer] : nullptr;
}

const Region* Names::regionOf(const Expr& place) const {
  switch (place.kind) {
    case ExprKind::Local: return factsOf(place) ? regions_[place.integer] : nullptr;
    case ExprKind::Global: return table_.global(place.name, place.type);
    case ExprKind::Member: return table_.field(regionOf(place.operands[0]), place.name, place.integer, place.type);
    case ExprKind::Index: return indexesPointer(place) ? targetOf(place.operands[0]) : regionOf(place.operands[0]);
    case ExprKind::Deref: return targetOf(place.operands[0]);
    case ExprKind::Unknown:
    case ExprKind::Identifier:
    case ExprKind::Apply: return nullptr;
    default: return table_.nothing();
  }
}

const Region* Names::targetOf(const Expr& address) const {
  if (ir::isPlace(address)) {
    if (address.type->kind == ir::TypeKind::Array) return regionOf(address);
    const LocalFacts* facts = factsOf(address);
    return facts && facts->alias ? facts->alias : table_.target(regionOf(address));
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
    case ExprKind::FunctionRef: return table_.nothing();
    default: return nullptr;
  }
}

const Region* Names::targetOfCall(const Expr& call) const {
  const Names* callee = calleeNames_(call);
  if (!callee) return nullptr;
  return callee->returnsFresh_ ? table_.heap(call) : fromCallee(call, *callee, callee->returned_);
}

const Region* Names::targetOfBuiltin(const Expr& call) const {
  const Expr* first = call.operands.empty() ? nullptr : &call.operands.front();
  switch (call.builtin) {
    case Builtin::Allocate:
    case Builtin::AllocateZeroed:
    case Builtin::AllocateArray:
    case Builtin::Reallocate:
    case Builtin::New: return table_.heap(call);
    case Builtin::VectorData: return first ? table_.elementsOf(targetOf(*first)) : nullptr;
    case Builtin::Pure:
    case Builtin::Format:
    case Builtin::CopyMemory:
    case Builtin::SetMemory: return first && isAddress(*first) ? targetOf(*first) : table_.nothing();
    default: return table_.nothing();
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
      const LocalFacts* facts = factsOf(operands[0]);
      if (facts && facts->alias && !facts->aliasIsWhole) return false;
      return isStart(operands[0]) && !arrays_.contains(regionOf(place));
    }
    default: return false;
  }
}

bool Names::isStart(const Expr& address) const {
  const Expr& bare = ir::withoutCasts(address);
  if (bare.kind == ExprKind::AddressOf) return isWhole(bare.operands[0]);
  if (bare.builtin == Builtin::VectorData) return !bare.operands.empty() && isStart(bare.operands[0]);
  if (const LocalFacts* facts = factsOf(bare)) return facts->alias ? facts->aliasIsStart : !facts->isStepped;
  return isWhole(bare);
}

bool Names::isFresh(const Region* region) const {
  const Region* root = region->root;
  if (root->kind != RegionKind::Local || root->function != &function_ || !locals_[root->local].isFresh) return false;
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
  return region->isIndirect && root->kind == RegionKind::Local && root->function == &function_ &&
         root->local < function_.parameterCount && locals_[root->local].values.empty();
}

const Region* Names::selfOf(const Expr& construct) const {
  const auto found = constructed_.find(&construct);
  if (found == constructed_.end()) return table_.nothing();
  const Store& store = found->second;
  return store.value->builtin == Builtin::New ? targetOf(*store.place) : regionOf(*store.place);
}

const Region* Names::fromCallee(const Expr& call, const Names& callee, const Region* region) const {
  if (!region || !callee.isBehindParameter(region)) return region;
  const Region* first = region;
  while (first->depth > 1) first = first->parent;
  const uint32_t parameter = region->root->local;
  if (call.kind == ExprKind::Construct && parameter == 0) return table_.rebase(region, first, selfOf(call));
  const Expr* argument = argumentFor(call, parameter);
  if (!argument) return table_.nothing();
  if (first->kind == RegionKind::Target) return table_.rebase(region, first, targetOf(*argument));
  return ir::isPlace(*argument) ? table_.rebase(region, region->root, regionOf(*argument)) : region;
}

std::optional<Linear> Names::linearOf(const Expr& expr) const {
  if (expr.kind == ExprKind::Integer) return Linear{expr.integer};
  if (expr.kind == ExprKind::Cast) return ir::isInteger(expr.type) ? linearOf(expr.operands[0]) : std::nullopt;
  if (expr.kind == ExprKind::Binary) return linearOfBinary(expr);
  if (expr.kind == ExprKind::Unary && expr.op == ir::Op::Negate) {
    const std::optional<Linear> operand = linearOf(expr.operands[0]);
    return operand ? Linear().plus(*operand, -1) : std::nullopt;
  }
  if (!ir::isInteger(expr.type) || !isWhole(expr)) return std::nullopt;
  if (const LocalFacts* facts = factsOf(expr); facts && facts->constant) return Linear{*facts->constant};
  const Region* variable = regionOf(expr);
  if (!variable || isNothing(variable)) return std::nullopt;
  return Linear{0, {{variable, 1}}};
}

std::optional<Linear> Names::linearOfBinary(const Expr& expr) const {
  const std::optional<Linear> left = linearOf(expr.operands[0]);
  const std::optional<Linear> right = left ? linearOf(expr.operands[1]) : std::nullopt;
  if (!right) return std::nullopt;
  if (expr.op == ir::Op::Add) return left->plus(*right);
  if (expr.op == ir::Op::Subtract) return left->plus(*right, -1);
  if (expr.op == ir::Op::Multiply && left->terms.empty()) return Linear().plus(*right, left->constant);
  if (expr.op == ir::Op::Multiply && right->terms.empty()) return Linear().plus(*left, right->constant);
  return std::nullopt;
}

}  // namespace mpils::flow
