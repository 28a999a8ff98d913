#include "analysis/flow/bindings.h"

#include <algorithm>
#include "analysis/flow/names.h"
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

class Binder {
 public:
  Binder(Bindings& bindings, const Globals& globals)
      : bindings_(bindings),
        function_(*bindings.function),
        names_(bindings, globals),
        values_(function_.locals.size()) {}

  void run() {
    for (uint32_t index = 0; index < function_.locals.size(); ++index)
      bindings_.locals.push_back({regions::local(function_, index)});
    ir::forEachStmt(function_.body, [&](const ir::Stmt& stmt) { scan(stmt); });
    // In the order of the text, so that a pointer is seen through before those that are set from it.
    for (const Store& store : bindings_.stores) {
      if (store.place && bindingOf(*store.place) && values_[store.place->integer].front() == store.value)
        resolve(store.place->integer);
    }
    for (const Expr* pointer : indexedPointers_) bindings_.arrays.insert(names_.targetOf(*pointer));
    if (function_.returnType->kind == ir::TypeKind::Pointer) resolveResult();
  }

 private:
  Binding* bindingOf(const Expr& expr) { return names_.bindingOf(expr) ? &bindings_.locals[expr.integer] : nullptr; }

  void scan(const ir::Stmt& stmt) {
    const std::vector<Expr>& exprs = stmt.exprs;
    if (stmt.kind == ir::StmtKind::Declare && exprs.size() > 1 && exprs[1].kind != ExprKind::Absent)
      noteStore(exprs[0], exprs[1]);
    if (stmt.kind == ir::StmtKind::Return && !exprs.empty()) bindings_.stores.push_back({nullptr, &exprs[0]});
    for (const Expr& expr : exprs) {
      const bool isSet = stmt.kind == ir::StmtKind::Opaque || (stmt.kind == ir::StmtKind::Do && &expr == exprs.data());
      if (isSet && bindingOf(expr)) bindingOf(expr)->isAddressTaken = true;
      ir::forEachExpr(expr, [&](const Expr& each) { scan(each); });
    }
  }

  void scan(const Expr& expr) {
    if (expr.kind == ExprKind::MpiConstant)
      bindings_.mentionsInPlace |= ir::constantOf(expr)->meaning == mpi::Meaning::InPlace;
    const Summary* callee = names_.summaryOf(expr);
    if (isAllocation(expr) || (callee && callee->returnsFresh))
      bindings_.allocations.emplace(&expr, bindings_.allocations.size() + 1);
    if (expr.operands.empty()) return;
    const Expr& first = expr.operands.front();
    if (expr.kind == ExprKind::AddressOf && bindingOf(first)) bindingOf(first)->isAddressTaken = true;
    if (expr.builtin == Builtin::AllocateArray) noteStore(first, expr);
    const bool isAssign = ir::isAssignment(expr);
    const bool isStep = isAssign && (expr.op != ir::Op::None || isStepOf(first, expr.operands[1]));
    if (isStep && bindingOf(first)) bindingOf(first)->isStepped = true;
    if (isAssign && !isStep) noteStore(first, expr.operands[1]);
    const bool moves = expr.kind == ExprKind::Index || isStep || (expr.kind == ExprKind::Binary && isPointer(expr));
    if (moves && isPointer(first)) indexedPointers_.push_back(&first);
  }

  void noteStore(const Expr& place, const Expr& value) {
    bindings_.stores.push_back({&place, &value});
    if (Binding* binding = bindingOf(place)) {
      ++binding->assignments;
      values_[place.integer].push_back(&value);
    }
    const Expr& bare = ir::withoutCasts(value);
    const Expr& built = bare.builtin == Builtin::New && !bare.operands.empty() ? bare.operands.front() : bare;
    if (built.kind == ExprKind::Construct) bindings_.constructed[&built] = {&place, &bare};
  }

  void resolve(uint32_t local) {
    Binding& binding = bindings_.locals[local];
    const ir::Variable& variable = function_.locals[local];
    if (local < function_.parameterCount || variable.isVolatile || binding.isAddressTaken) return;
    if (variable.type->kind == ir::TypeKind::Pointer) return resolvePointer(local);
    if (binding.isStepped || binding.assignments != 1 || !ir::isInteger(variable.type)) return;
    const std::optional<ir::Poly> value = names_.linearOf(*values_[local].front());
    if (value) binding.constant = value->constant();
  }

  void resolvePointer(uint32_t local) {
    Binding& binding = bindings_.locals[local];
    std::vector<const Region*> targets;
    for (const Expr* value : values_[local]) targets.push_back(names_.targetOf(*value));
    std::erase_if(targets, isNothing);
    if (targets.empty()) return;
    binding.isFresh =
        std::ranges::all_of(targets, [](const Region* each) { return each && each->kind == RegionKind::Heap; });
    const Region* only = targets.front();
    if (!only || binding.isFresh || only->root == binding.region || only->root->kind == RegionKind::Result) return;
    if (size_t(std::ranges::count(targets, only)) != targets.size()) return;
    // After `old = p; p = q;` the two no longer agree.
    const Region* root = only->root;
    const bool rootMoves = only->isIndirect && root->belongsTo(function_.name) &&
                           root->type->kind == ir::TypeKind::Pointer &&
                           bindings_.locals[root->local].assignments > (root->isParameter ? 0 : 1);
    if (rootMoves) return;
    binding.aliasIsStart = !binding.isStepped && std::ranges::all_of(values_[local], [&](const Expr* value) {
      return names_.isStart(*value);
    });
    binding.aliasIsWhole =
        binding.aliasIsStart && (function_.locals[local].isReference || only->type->kind != ir::TypeKind::Array);
    binding.alias = only;
  }

  void resolveResult() {
    std::vector<const Region*> targets;
    for (const Store& store : bindings_.stores) {
      if (!store.place) targets.push_back(names_.targetOf(*store.value));
    }
    std::erase_if(targets, isNothing);
    bindings_.returned = regions::target(regions::result(function_));
    if (targets.empty()) return;
    bindings_.returnsFresh = std::ranges::all_of(targets, [&](const Region* each) {
      return each && (each->kind == RegionKind::Heap || (each->depth == 1 && names_.isFresh(each)));
    });
    const Region* only = targets.front();
    if (!only || size_t(std::ranges::count(targets, only)) != targets.size()) return;
    if (only->root->kind == RegionKind::Global || names_.isBehindParameter(only)) bindings_.returned = only;
  }

  Bindings& bindings_;
  const ir::Function& function_;
  const Names names_;
  std::vector<std::vector<const Expr*>> values_;  ///< By local.
  std::vector<const Expr*> indexedPointers_;
};

}  // namespace

Bindings bind(const ir::Function& function, Callees callees, const Globals& globals) {
  Bindings bindings{&function, std::move(callees)};
  Binder(bindings, globals).run();
  return bindings;
}

}  // namespace mpils::flow
