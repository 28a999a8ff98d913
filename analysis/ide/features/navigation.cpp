#include "analysis/ide/features/navigation.h"

#include <algorithm>
#include <set>

#include "analysis/flow/facts.h"
#include "analysis/ide/features/requests.h"
#include "analysis/ide/features/variables.h"
#include "analysis/ide/features/wrappers.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::features {
namespace {

using ir::Expr;
using ir::Site;

Site callAt(const ir::Program& program, std::span<const Site> calls, Name path, uint32_t offset) {
  const auto found = std::ranges::find_if(calls, [&](const Site& call) {
    return program.locate(call).path == path && program.locate(call).contains(offset);
  });
  return found == calls.end() ? Site() : *found;
}

/// With the calls of the wrappers that the other ends stand in.
void addMatches(const rules::Context& context, const Site& call, std::set<Location>& places) {
  const auto add = [&](Site other) {
    if (!other) return;
    places.insert(context.program.locate(other));
    for (const Site& wrapper : other == call ? std::span<const Site>() : callsOfWrapperAround(context.facts, other))
      places.insert(context.program.locate(wrapper));
  };
  for (const ranks::Transfer& transfer : context.runs.transfers) {
    if (transfer.send == call) add(transfer.receive);
    if (transfer.receive == call) add(transfer.send);
  }
  for (const ranks::Meeting& meeting : context.runs.meetings) {
    if (std::ranges::count(meeting.sites, call) > 0) std::ranges::for_each(meeting.sites, add);
  }
}

/// On the name in a wrapper's call: the MPI calls in it, and their other ends.
void addWrapped(const rules::Context& context, const Location& cursor, std::set<Location>& places) {
  const ir::Function* function = context.program.functionAt(cursor);
  for (const Expr* call : function ? std::span(function->contents.calls) : std::span<const Expr* const>()) {
    if (!context.program.locate(*function, calleeSpanOf(context.program, {function, call})).contains(cursor.begin))
      continue;
    for (const WrappedCall& wrapped : callsWrappedBy(context.facts, {function, call})) {
      if (callsOfWrapperAround(context.facts, wrapped.call).empty()) continue;
      places.insert(context.program.locate(wrapped.call));
      addMatches(context, wrapped.call, places);
    }
    places.erase(context.program.locate({function, call}));
  }
}

}  // namespace

std::vector<ir::PlacedFunction> functionsIn(const ide::Snapshot& snapshot, Name path) {
  std::set<Location> seen;
  std::vector<ir::PlacedFunction> functions;
  for (const auto& [sourcePath, source] : snapshot.sources.all()) {
    if (!source.unit) continue;
    for (const auto& function : source.unit->functions) {
      if (function.location.path == path && seen.insert(function.location).second) functions.push_back(function);
    }
  }
  return functions;
}

std::vector<Location> partnersAt(const ide::Snapshot& snapshot, Name path, uint32_t offset) {
  std::set<Location> places;
  for (const rules::Analysis* analysis : snapshot.analysesAt({path, offset, offset})) {
    const ir::Program& program = analysis->program();
    const flow::Facts& facts = analysis->context().facts;
    const Site call = callAt(program, facts.mpiCalls(), path, offset);
    if (!call) addWrapped(analysis->context(), {path, offset, offset}, places);
    if (!call || call.expr->fromMacro) continue;
    const Site request{call.function, rules::requestArgumentOf(*call.expr)};
    const bool isOnName = offset <= program.locate(call).begin + ir::routineOf(*call.expr)->name.size();
    if (!isOnName && !(request && program.locate(request).contains(offset))) continue;
    if (isOnName) addMatches(analysis->context(), call, places);
    for (const Site& other : callsOnSameRequest(facts, call)) places.insert(program.locate(other));
    places.erase(program.locate(call));
  }
  return {places.begin(), places.end()};
}

std::vector<Location> callsSharingVariableAt(const ide::Snapshot& snapshot, Name path, uint32_t offset) {
  const std::vector<ir::PlacedFunction> functions = functionsIn(snapshot, path);
  std::optional<Variable> variable;
  for (const ir::PlacedFunction& function : functions) {
    if (!variable && function.location.contains(offset)) variable = variableAt(function, offset);
  }
  if (!variable) return {};
  const auto analyses = snapshot.analysesAt({path, offset, offset});
  std::vector<Location> places;
  for (const ir::PlacedFunction& function : functions) {
    std::vector<const Expr*> calls = function->contents.mpiCalls;
    std::ranges::copy_if(function->contents.calls, std::back_inserter(calls), [&](const Expr* call) {
      return !analyses.empty() && !callsWrappedBy(analyses.front()->context().facts, {function.get(), call}).empty();
    });
    for (const Expr* call : calls) {
      bool takesPart = false;
      ir::forEachExpr(*call, [&](const Expr& expr) { takesPart |= variableOf({function.get(), &expr}) == variable; });
      if (takesPart) places.push_back(function.locate(call->span));
    }
  }
  return places;
}

}  // namespace mpils::features
