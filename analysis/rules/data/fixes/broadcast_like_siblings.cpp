// The first fix of missing-broadcast: a copy of the call that shares another value of the same block.
#include <algorithm>
#include <ranges>
#include <set>

#include "analysis/base/lexer.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/lacking/uses.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

/// Whether the name of one can stand for that of the other: they are variables of one scope, or fields of one record.
bool areNeighbours(const flow::Region& one, const flow::Region& other) {
  if (one.kind != other.kind || one.parent != other.parent || one.name.empty()) return false;
  return one.kind == flow::RegionKind::Field || one.kind == flow::RegionKind::Global || one.owner == other.owner;
}

bool isScalar(const flow::Region& region) {
  return region.type->kind != ir::TypeKind::Array && region.kind != flow::RegionKind::Target;
}

/// One with the same type is copied as it is. An MPI call can also be given another datatype.
const Sibling* modelFor(const flow::Facts& facts, const LackingUse& use) {
  const flow::Region& region = *use.cause.region;
  const Sibling* best = nullptr;
  for (const Sibling& sibling : std::views::reverse(use.siblings)) {
    const ir::Stmt* stmt = facts.cfg(*sibling.call.function).stmtOf(*sibling.call.expr);
    const bool isWhole = facts.targetOf(*sibling.call.function, *sibling.argument) == sibling.region;
    if (!stmt || stmt->exprs.data() != sibling.call.expr || !isWhole || !areNeighbours(region, *sibling.region))
      continue;
    const ir::Expr* count = ir::argumentOf(*sibling.call.expr, mpi::Role::Count);
    if (sibling.region->type == region.type && (!count || !isScalar(region) || ir::literalOf(*count) == 1))
      return &sibling;
    if (!best && count && isScalar(region)) best = &sibling;
  }
  return best;
}

}  // namespace

std::vector<Fix> broadcastLikeSiblings(const Context& context, const Detection& detection) {
  const std::vector<LackingUse>& uses = lackingUsesOf(context.facts);
  const auto first = std::ranges::find(uses, detection.site, [](const LackingUse& use) { return use.cause.site; });
  const Sibling* leader = first == uses.end() ? nullptr : modelFor(context.facts, *first);
  if (!leader) return {};
  const ir::Function& function = *leader->call.function;
  edit::Editor editor(context.program, function);
  std::set<const flow::Region*> done;
  std::string names;
  for (const LackingUse& use : uses) {
    if (use.cause.test != first->cause.test || !done.insert(use.cause.region).second) continue;
    const Sibling* model = modelFor(context.facts, use);
    const ir::Expr* variable = model ? baseOf(*model->argument) : nullptr;
    if (!variable || model->call.function != &function) return {};
    const ir::Expr& call = *model->call.expr;
    std::string buffer = editor.text(*model->argument);
    const size_t at = lowerCase(buffer).rfind(lowerCase(model->region->name.str()));
    if (at == std::string::npos) return {};
    buffer.replace(at, model->region->name.str().size(),
                   editor.isFortran() ? editor.keyword(use.cause.region->name.str()) : use.cause.region->name.str());
    edit::Snippet copy;
    if (const mpi::Routine* routine = ir::routineOf(call)) {
      edit::Arguments arguments = editor.argumentsOf(call);
      arguments[mpi::Role::Buffer] = buffer;
      if (model->region->type != use.cause.region->type) {
        arguments[mpi::Role::Buffer] = editor.isFortran() || buffer.starts_with('&') ? buffer : "&" + buffer;
        arguments[mpi::Role::Count] = "1";
        arguments[mpi::Role::Datatype] = editor.datatypeFor(use.cause.region->type);
      }
      copy = editor.call(*routine, arguments);
    } else {
      std::string text = editor.text(call);
      const std::string original = editor.text(*model->argument);
      const size_t position = text.find(original, std::min<size_t>(text.find('('), text.size()));
      if (position == std::string::npos) return {};
      copy = edit::statement((editor.isFortran() ? editor.keyword("call") + " " : "") +
                             text.replace(position, original.size(), buffer));
    }
    editor.insertAfter(*context.facts.cfg(function).stmtOf(call), {copy});
    names += (names.empty() ? "'" : ", '") + flow::describe(use.cause.region) + "'";
  }
  std::vector<Fix> fixes;
  offer(fixes, editor, "Broadcast " + names + " beside '" + flow::describe(leader->region) + "'", false);
  return fixes;
}

}  // namespace mpils::rules
