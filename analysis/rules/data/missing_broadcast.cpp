#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/lacking_uses.h"
#include "analysis/rules/data/names_in_scope.h"
#include "analysis/rules/fixes/offer.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Site;
using mpi::Role;

void check(const Context& context, std::vector<Detection>& found) {
  std::vector<Site> reportedGuards;
  for (const LackingUse& use : findLackingUses(context)) {
    const Site cause = use.spread.lacking;
    if (ir::routineOf(*cause.expr)) continue;
    // All that one block of the root's sets needs one remedy.
    const Site guard = context.facts.guardOf(cause).condition;
    if (const auto known = std::ranges::find(reportedGuards, guard); known != reportedGuards.end()) {
      found[known - reportedGuards.begin()].partners.push_back(use.use);
      continue;
    }
    reportedGuards.push_back(guard);
    found.push_back({{.severity = Severity::Warning,
                      .message = "Only " + flow::describeRank(use.spread.rank) + " sets '" +
                                 flow::describe(use.spread.lackingRegion) + "' and no broadcast follows, but " +
                                 describeUse(context, use),
                      .related = {{use.use.location(), "used here by ranks that don't have it"}}},
                     cause,
                     {use.use}});
  }
}

/// The `n` of `n * sizeof(double)`.
std::string countIn(rewrite::Editor& editor, const Expr& bytes, int64_t elementSize) {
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
      if (const Expr* read = lackingRead(region)) add(*read, region);
    }
    std::vector<Fix> fixes;
    if (code_.empty()) return fixes;
    editor_.insertAfter(block_, code_);
    offer(fixes, editor_, "Broadcast " + names_ + " from " + flow::describeRank(guard_.rank), false);
    return fixes;
  }

 private:
  /// A mention of the region in this function, if ranks that lack it read it.
  const Expr* lackingRead(const flow::Region* region) const {
    const flow::Cfg& cfg = facts_.cfg(function_);
    const flow::Trace reads = facts_.readsAfter(function_, cfg.nodeOf(block_), region);
    const bool isNeeded = std::ranges::any_of(reads.sites, [&](Site read) {
      const bool isLacking = facts_.spreadOf(*read.expr).isLacking || facts_.spreadBefore(*read.expr).isLacking;
      const flow::ArgumentUse use = flow::argumentUseOf(facts_, read);
      const bool isRoots = use.parameter && (use.parameter->significance == mpi::Significance::RootOnly ||
                                             use.parameter->role == Role::Buffer);
      return isLacking && !isRoots && facts_.guardOf(read).kind != flow::GuardKind::OneRank;
    });
    const Expr* mention = nullptr;
    ir::forEachExpr(function_.body, [&](const Expr& expr) {
      if (mention || !isNeeded || !ir::isPlace(expr) || expr.kind == ExprKind::Index || expr.fromMacro) return;
      const bool isPointer = expr.type->kind == ir::TypeKind::Pointer;
      if (isPointer ? !isFortran(function_.language) && facts_.targetOf(function_, expr) == region && !isReference(expr)
                    : facts_.regionOf(function_, expr) == region) {
        mention = &expr;
      }
    });
    return mention;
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
      if (found == &pointer && rewrite::sameExpr(expr, pointer)) found = &expr;
    });
    return *found;
  }

  std::string rootText() {
    const Expr& test = ir::withoutCasts(*guard_.condition.expr);
    for (const Expr& operand : test.operands) {
      if (test.op == ir::Op::Equal && facts_.spreadOf(operand).value == guard_.rank) return editor_.text(operand);
    }
    if (!guard_.rank.number()) editor_.fail();
    return std::to_string(guard_.rank.value);
  }

  void add(const Expr& place, const flow::Region* region) {
    const bool isPointer = place.type->kind == ir::TypeKind::Pointer;
    const ir::Type element = ir::innermostElement(isPointer ? place.type->element : place.type);
    code_.push_back(editor_.call(routineFor(mpi::Operation::Bcast),
                                 {{Role::Buffer, isPointer ? editor_.text(place) : editor_.addressOf(place)},
                                  {Role::Count, countOf(place, element)},
                                  {Role::Datatype, editor_.datatypeFor(element)},
                                  {Role::Root, rootText()},
                                  {Role::Comm, commText(facts_, editor_, guard_.comm)}}));
    names_ += (names_.empty() ? "'" : ", '") + flow::describe(region) + "'";
  }

  const Context& context_;
  const flow::Facts& facts_;
  const ir::Function& function_;
  flow::Guard guard_;
  const ir::Stmt& block_;
  rewrite::Editor editor_;
  rewrite::Code code_;
  std::string names_;
};

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  const flow::Guard guard = context.facts.guardOf(detection.site);
  if (guard.kind != flow::GuardKind::OneRank || !guard.condition) return {};
  const ir::Function& function = *guard.condition.function;
  const ir::Stmt* block = context.facts.cfg(function).stmtOf(*guard.condition.expr);
  if (!block || block->kind != ir::StmtKind::If || context.facts.effectsOf(function, *block).mayBeEntered) return {};
  return Broadcasts(context, guard, *block).propose();
}

const Registration rule{Rule{
    .name = "missing-broadcast",
    .family = Family::Data,
    .what = "A value that one rank reads or sets is used by all ranks, with no broadcast in between.",
    .why = "The other ranks work with an unset variable or a stale default. Values that merely differ on the root, "
           "such as a boundary condition or a remainder, are spared.",
    .example = "int n;\nif (rank == 0) scanf(\"%d\", &n);\nfor (int i = rank; i < n; i += size) sum += f(i);",
    .remedy = "Broadcast it after the root's block. The fix changes results, so it is not marked safe.",
    .check = check}};
const Registration fixer{Fixer{"missing-broadcast", propose}};

}  // namespace
}  // namespace mpils::rules
