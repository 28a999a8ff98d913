// The fix of missing-broadcast: after the root's block, one broadcast for each thing that the others lack.
#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/fixes/allocations.h"
#include "analysis/rules/data/lacking/uses.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/rank_table.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Site;
using mpi::Role;

/// The `n` of `n * sizeof(double)`.
std::string countIn(edit::Editor& editor, const Expr& bytes, int64_t elementSize) {
  const Expr& product = ir::withoutCasts(bytes);
  if (product.kind == ExprKind::Integer && elementSize > 0) return std::to_string(product.integer / elementSize);
  for (size_t side = 0; product.op == ir::Op::Multiply && side < 2; ++side) {
    const Expr& factor = ir::withoutCasts(product.operands[1 - side]);
    if (factor.kind == ExprKind::Integer && factor.integer == elementSize)
      return editor.text(ir::withoutCasts(product.operands[side]));
  }
  editor.fail();
  return {};
}

class Broadcasts {
 public:
  Broadcasts(const Context& context, const flow::Guard& guard, const ir::Stmt& block)
      : context_(context),
        facts_(context.facts),
        function_(*guard.condition.function),
        guard_(guard),
        block_(block),
        editor_(context.program, function_) {}

  /// One for each variable that the block leaves on the root and that others read.
  std::vector<Fix> propose() {
    const flow::NodeId after = facts_.cfg(function_)[facts_.cfg(function_).nodeOf(block_)].postDominator;
    std::vector<const flow::Region*> done;
    for (const flow::Access& write : facts_.effectsOf(function_, block_).writes) {
      const flow::Region* region = write.region;
      if (!region || std::ranges::find(done, region) != done.end() || after == flow::noNode) continue;
      done.push_back(region);
      const Expr* read = lackingRead(region);
      if (read && read->type->kind == ir::TypeKind::Vector) {
        addVector(*read);
      } else if (read && !addWithAllocation(*read)) {
        add(*read, region);
      }
    }
    // Arrays come after the scalars that size them.
    std::ranges::move(arrays_, std::back_inserter(code_));
    std::vector<Fix> fixes;
    if (code_.empty()) return fixes;
    editor_.insertAfter(block_, code_);
    offer(fixes, editor_, "Broadcast " + names_ + " from " + flow::describeRank(guard_.rank), false);
    return fixes;
  }

 private:
  /// A mention of the region in this function, if ranks that lack it read it.
  const Expr* lackingRead(const flow::Region* region) const {
    const bool isNeeded =
        std::ranges::any_of(lackingUsesOf(facts_),
                            [&](const LackingUse& use) {
                              return use.cause.region == region && use.cause.test.function == &function_;
                            }) ||
        isReadByOthers(region);
    const Expr* mention = nullptr;
    ir::forEachExpr(function_.body, [&](const Expr& expr) {
      if (mention || !isNeeded || !ir::isPlace(expr) || expr.kind == ExprKind::Index || expr.fromMacro) return;
      const bool isPointer = expr.type->kind == ir::TypeKind::Pointer;
      if (expr.type->kind == ir::TypeKind::Vector) {
        const flow::Region* vector = facts_.regionOf(function_, expr);
        if (vector && (vector == region || vector == region->parent)) mention = &expr;
      } else if (isPointer ? !isFortran(function_.language) && facts_.targetOf(function_, expr) == region &&
                                 !isReference(expr)
                           : facts_.regionOf(function_, expr) == region) {
        mention = &expr;
      }
    });
    return mention;
  }

  /// One use is enough for a finding, but the fix should leave nothing behind.
  bool isReadByOthers(const flow::Region* region) const {
    const flow::Trace reads = facts_.readsAfter(function_, facts_.cfg(function_).nodeOf(block_), region);
    return std::ranges::any_of(reads.sites, [&](Site read) {
      const bool isLacking = facts_.spreadOf(*read.function, *read.expr).isLacking ||
                             facts_.spreadBefore(*read.function, *read.expr).isLacking;
      const flow::ArgumentUse use = flow::argumentUseOf(facts_, read);
      const bool isRoots = use.parameter && (use.parameter->significance == mpi::Significance::RootOnly ||
                                             use.parameter->role == Role::Buffer);
      return isLacking && !isRoots && facts_.guardOf(read).kind != flow::GuardKind::OneRank;
    });
  }

  bool isReference(const Expr& expr) const {
    return expr.kind == ExprKind::Local && function_.locals[expr.integer].isReference;
  }

  std::string countOf(const Expr& place, ir::Type element) {
    if (place.type->kind == ir::TypeKind::Pointer) {
      const Expr* allocation = allocationOnAllRanks(context_, function_, mentionInBlock(place));
      if (allocation) return countIn(editor_, allocation->operands.front(), element->size);
      editor_.fail();
      return {};
    }
    const bool isText = element->kind == ir::TypeKind::Character && editor_.isFortran();
    if (place.type->kind != ir::TypeKind::Array)
      return isText ? editor_.keyword("len") + "(" + editor_.text(place) + ")" : "1";
    const flow::Region* region = facts_.regionOf(function_, place);
    const bool isDummy =
        region->root->kind == flow::RegionKind::Local && region->root->local < function_.parameterCount;
    if (isText || (region->isIndirect && (isDummy || !isAllocatedBefore(region)))) editor_.fail();
    if (editor_.isFortran()) return editor_.keyword("size") + "(" + editor_.text(place) + ")";
    if (place.type->size == 0 || element->size == 0) editor_.fail();
    return std::to_string(place.type->size / std::max<int64_t>(element->size, 1));
  }

  bool isAllocatedBefore(const flow::Region* array) const {
    const flow::Trace writes = facts_.writesBefore(function_, facts_.cfg(function_).nodeOf(block_), array->parent);
    return !writes.sites.empty() &&
           std::ranges::all_of(writes.sites, [&](Site write) { return flow::isOnAllRanks(facts_, write); });
  }

  const Expr& mentionInBlock(const Expr& pointer) const {
    const Expr* found = &pointer;
    ir::forEachExpr(block_, [&](const Expr& expr) {
      if (found == &pointer && ir::isSameExpr(expr, pointer)) found = &expr;
    });
    return *found;
  }

  std::string rootText() {
    const Expr& test = ir::withoutCasts(*guard_.condition.expr);
    for (const Expr& operand : test.operands) {
      if (test.op == ir::Op::Equal && facts_.spreadOf(*guard_.condition.function, operand).value == guard_.rank)
        return editor_.text(operand);
    }
    if (!guard_.rank.number()) editor_.fail();
    return std::to_string(guard_.rank.value);
  }

  edit::Snippet broadcast(const std::string& buffer, const std::string& count, ir::Type element) {
    return editor_.call(routineFor(mpi::Operation::Bcast), {{Role::Buffer, buffer},
                                                            {Role::Count, count},
                                                            {Role::Datatype, editor_.datatypeFor(element)},
                                                            {Role::Root, rootText()},
                                                            {Role::Comm, commText(facts_, editor_, guard_.comm)}});
  }

  /// False if it has been named already.
  bool name(const flow::Region* region) {
    if (std::ranges::count(named_, region) > 0) return false;
    named_.push_back(region);
    names_ += (names_.empty() ? "'" : ", '") + flow::describe(region) + "'";
    return true;
  }

  void add(const Expr& place, const flow::Region* region) {
    if (!name(region)) return;
    const bool isPointer = place.type->kind == ir::TypeKind::Pointer;
    const ir::Type element = ir::innermostElement(isPointer ? place.type->element : place.type);
    code_.push_back(
        broadcast(isPointer ? editor_.text(place) : editor_.addressOf(place), countOf(place, element), element));
  }

  /// The length goes first, unless every rank has the root's.
  void addVector(const Expr& vector) {
    const flow::Region* region = facts_.regionOf(function_, vector);
    if (!name(region)) return;
    const std::string text = editor_.operand(vector);
    const bool isResized = std::ranges::any_of(facts_.effectsOf(function_, block_).writes,
                                               [&](const flow::Access& write) { return write.region == region; });
    std::string count = "static_cast<int>(" + text + ".size())";
    if (isResized) {
      const ir::Type integer = ir::scalarType(ir::TypeKind::Signed, 4, "int");
      const std::string length = editor_.freshName("length");
      arrays_.push_back(edit::statement("int " + length + " = " + count));
      count = length;
      arrays_.push_back(broadcast("&" + length, "1", integer));
      arrays_.push_back(edit::statement(text + ".resize(" + length + ")"));
    }
    arrays_.push_back(broadcast(editor_.addressOf(vector), count, vector.type->element));
    if (vector.type->element->kind == ir::TypeKind::Bool) editor_.fail();
  }

  /// If the root alone allocates the array, the others get a copy of that statement, after the sizes that it reads.
  bool addWithAllocation(const Expr& array) {
    const Expr* base = baseOf(array);
    const auto& arm = block_.body;
    const Expr* allocation = nullptr;
    const auto allocates = [&](const ir::Stmt& stmt) {
      if (stmt.kind != ir::StmtKind::Expression) return false;
      const Expr& root = stmt.exprs.front();
      allocation = root.kind == ExprKind::Assign ? &ir::withoutCasts(root.operands[1]) : &root;
      const ir::Builtin builtin = allocation->builtin;
      return base &&
             (builtin == ir::Builtin::Allocate || builtin == ir::Builtin::AllocateZeroed ||
              builtin == ir::Builtin::AllocateArray) &&
             ir::isSameExpr(root.operands.front(), *base);
    };
    const auto found = std::ranges::find_if(arm, allocates);
    if (found == arm.end() || !block_.otherwise.empty()) return false;
    const bool isPointer = array.type->kind == ir::TypeKind::Pointer;
    if (!name(isPointer ? facts_.targetOf(function_, array) : facts_.regionOf(function_, array))) return true;
    const flow::Effects& inBlock = facts_.effectsOf(function_, block_);
    for (const flow::Access& read : facts_.effectsOf(function_, *allocation).reads) {
      if (!read.expr || !facts_.mayWrite(inBlock, read) || ir::isSameExpr(*read.expr, *base)) continue;
      const bool isSettled = std::none_of(found, arm.end(), [&](const ir::Stmt& later) {
        return facts_.mayWrite(facts_.effectsOf(function_, later), read);
      });
      if (!isSettled || !ir::isInteger(read.expr->type) ||
          !isVisible(facts_, {&function_, read.expr}, function_, block_))
        editor_.fail();
      add(*read.expr, read.region);
    }
    const ir::Type element = ir::innermostElement(isPointer ? array.type->element : array.type);
    const std::string text = editor_.text(array);
    arrays_.push_back(edit::guarded(editor_.negation(block_.exprs.front()), {edit::copyOf(*found)}));
    arrays_.push_back(broadcast(text,
                                isPointer ? countIn(editor_, allocation->operands.front(), element->size)
                                          : editor_.keyword("size") + "(" + text + ")",
                                element));
    return true;
  }

  const Context& context_;
  const flow::Facts& facts_;
  const ir::Function& function_;
  flow::Guard guard_;
  const ir::Stmt& block_;
  edit::Editor editor_;
  edit::Code code_, arrays_;
  std::vector<const flow::Region*> named_;
  std::string names_;
};

}  // namespace

std::vector<Fix> insertBroadcast(const Context& context, const Detection& detection) {
  const flow::Guard guard = context.facts.guardOf(detection.site);
  if (guard.kind != flow::GuardKind::OneRank || !guard.condition) return {};
  const ir::Function& function = *guard.condition.function;
  const ir::Stmt* block = context.facts.cfg(function).stmtOf(*guard.condition.expr);
  if (!block || block->kind != ir::StmtKind::If || context.facts.effectsOf(function, *block).mayBeEntered) return {};
  return Broadcasts(context, guard, *block).propose();
}

}  // namespace mpils::rules
