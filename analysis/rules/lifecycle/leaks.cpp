#include "analysis/rules/lifecycle/leaks.h"

#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/flow/names.h"
#include "analysis/flow/origins.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::Site;
using mpi::Role;

enum class Fate : uint8_t { OnlyBuiltOn, Used, KeptOrFreed };

Fate fateOf(const flow::Facts& facts, const ir::Function& function, const ir::Expr& variable) {
  const flow::Cfg& cfg = facts.cfg(function);
  Fate fate = Fate::OnlyBuiltOn;
  ir::forEachExpr(function.body, [&](const ir::Expr& use) {
    if (use.kind != ir::ExprKind::Local || use.integer != variable.integer) return;
    const ir::Stmt* stmt = cfg.stmtOf(use);
    const ir::Expr* parent = cfg.parentOf(use);
    const bool isSet = parent ? ir::isAssignment(*parent) && &use == parent->operands.data()
                              : stmt && stmt->kind == ir::StmtKind::Declare && &use == stmt->exprs.data();
    if (isSet || (parent && ir::compare(parent->op, 0, 0))) return;
    const flow::ArgumentUse argument = flow::argumentUseOf(facts, {&function, &use});
    const mpi::Routine* routine = argument && argument.parameter ? ir::routineOf(*argument.call.expr) : nullptr;
    const bool isLent =
        routine && routine->operation != mpi::Operation::ConvertHandle &&
        (argument.parameter->direction != mpi::Direction::InOut || routine->operation == mpi::Operation::TypeCommit);
    fate = std::max(fate, !isLent                                      ? Fate::KeptOrFreed
                          : ir::buffersOf(*argument.call.expr).empty() ? Fate::OnlyBuiltOn
                                                                       : Fate::Used);
  });
  return fate;
}

/// Whether some call may free what a global or a field holds, or code that is not at hand gets it.
bool mayBeFreed(const flow::Facts& facts, Site creation, const ir::Expr& place, mpi::HandleKind kind) {
  const flow::OriginIndex& origins = flow::OriginIndex::of(facts);
  const auto isFreeing = [&](const mpi::Parameter& parameter) {
    return parameter.handle == kind && parameter.direction == mpi::Direction::InOut;
  };
  const auto frees = [&](const mpi::Routine& routine) {
    return routine.operation != mpi::Operation::TypeCommit && std::ranges::any_of(routine.parameters, isFreeing);
  };
  if (ir::hasLostCall(facts.program(), frees) || origins.originsOf({creation.function, &place}).mayBeOverwritten)
    return true;
  return std::ranges::any_of(facts.mpiCalls(), [&](const Site& call) {
    if (!frees(*ir::routineOf(*call.expr)) || call.expr->operands.empty()) return false;
    const flow::Origins freed = origins.originsOf({call.function, call.expr->operands.data()});
    return !freed.isClosed() || std::ranges::count(freed.known, creation, &flow::Origin::site) > 0;
  });
}

/// The variable that a place is a fixed part of, or points from. Null if it is one of several, as an element is.
const ir::Expr* ownerOf(const ir::Expr& place) {
  using enum ir::ExprKind;
  const ir::Expr& bare = ir::withoutCasts(place);
  if (bare.kind == Local || bare.kind == Global) return &bare;
  if (bare.kind == Deref && ir::withoutCasts(bare.operands[0]).kind != Local) return nullptr;
  return bare.kind == Member || bare.kind == Deref || bare.kind == AddressOf ? ownerOf(bare.operands[0]) : nullptr;
}

/// Whether a loop leads to the call every time round, and not just once for a first use. With `place`, each pass must
/// also come to the same object, or to one that dies with it.
bool isRepeated(const flow::Facts& facts, Site call, const ir::Expr* place, std::set<const ir::Function*>& seen) {
  const ir::Expr* owner = place ? ownerOf(*place) : nullptr;
  const bool isLocal = owner && owner->kind == ir::ExprKind::Local;
  const bool isParameter = isLocal && owner->integer < call.function->parameterCount;
  if (place && (!owner || (isLocal && !isParameter && owner->type->kind == ir::TypeKind::Pointer))) return false;
  const flow::Cfg& cfg = facts.cfg(*call.function);
  const ir::Stmt* stmt = cfg.stmtOf(*call.expr);
  for (const ir::Stmt* outer = stmt; outer; outer = cfg.parentOf(*outer)) {
    const auto counted = ir::isLoop(*outer) ? cfg.countedLoop(*outer) : std::nullopt;
    const bool isBounded = counted && Values(facts).iterationsOf(*call.function, *counted);
    if (ir::isLoop(*outer) && cfg.isInCycle(cfg.nodeOf(*call.expr)) && !isBounded) return true;
    if (outer != stmt && outer->kind == ir::StmtKind::If) return false;
  }
  if (!stmt || !seen.insert(call.function).second) return false;
  // An early return may keep it to the first use.
  if (place && !cfg.alwaysRuns(cfg.nodeOf(*call.expr))) return false;
  return std::ranges::any_of(facts.callersOf(*call.function), [&](Site caller) {
    const ir::Expr* object = isParameter ? flow::Names::argumentFor(*caller.expr, owner->integer) : nullptr;
    const bool isAutomatic =
        caller.expr->kind == ir::ExprKind::Construct && !facts.cfg(*caller.function).parentOf(*caller.expr);
    return (object || !isParameter || isAutomatic) && isRepeated(facts, caller, object, seen);
  });
}

/// What is wrong with the handle that the call leaves in `place`. Empty if nothing is.
std::string leakOf(const Context& context, Site call, const ir::Expr& place, mpi::HandleKind kind) {
  const flow::Facts& facts = context.facts;
  const std::string handle = nameOf(kind) + " `" + nameOf(context.program, *call.function, place) + "`";
  std::set<const ir::Function*> seen;
  if (place.kind != ir::ExprKind::Local) {
    const bool isLost = (place.kind == ir::ExprKind::Member || place.kind == ir::ExprKind::Global) &&
                        isRepeated(facts, call, &place, seen) && !mayBeFreed(facts, call, place, kind);
    return isLost ? "Nothing frees the " + handle : "";
  }
  const Fate fate = fateOf(facts, *call.function, place);
  // A library's routine that moves data is there to be called often.
  const bool isService = fate == Fate::Used && !context.program.entry && facts.callersOf(*call.function).empty();
  const bool isLost = fate != Fate::KeptOrFreed && (isService || isRepeated(facts, call, nullptr, seen));
  return isLost ? "Nothing frees or keeps the " + handle : "";
}

}  // namespace

void findLeaks(const Context& context, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const bool areRunsWhole = !context.runs.finishedRankCounts.empty() && context.runs.notes.empty();
  for (const Site& call : facts.mpiCalls()) {
    const ir::Function& function = *call.function;
    for (const Role role : {Role::NewType, Role::NewComm, Role::NewGroup, Role::NewOp}) {
      const ir::Expr* address = ir::argumentOf(*call.expr, role);
      const ir::Expr* variable = address ? ir::placeAt(*address) : nullptr;
      if (!variable || (areRunsWhole && context.runs.reached.contains(call.expr)) ||
          ir::routineOf(*call.expr)->operation == mpi::Operation::Other ||
          ir::routineOf(*call.expr)->operation == mpi::Operation::Spawn || !ir::isIntact(context.program, function))
        continue;
      const mpi::HandleKind kind = ir::routineOf(*call.expr)->parameters[address - call.expr->operands.data()].handle;
      const std::string message = leakOf(context, call, *variable, kind);
      if (message.empty()) continue;
      const auto earlier =
          std::ranges::find(found, &function, [](const Detection& each) { return each.site.function; });
      if (earlier != found.end()) {
        earlier->finding.related.push_back({context.program.locate(call), "this " + nameOf(kind) + " is lost too"});
      } else {
        report(found, call, Severity::Warning, message + ", so one is lost each time this runs");
      }
    }
  }
}

}  // namespace mpils::rules
