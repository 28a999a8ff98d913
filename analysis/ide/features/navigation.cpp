#include "analysis/ide/features/navigation.h"

#include <algorithm>
#include <set>

#include "analysis/flow/facts.h"
#include "analysis/ide/features/requests.h"
#include "analysis/ide/features/variables.h"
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

void addMatches(const ir::Program& program, const ranks::Report& runs, const Site& call, std::set<Location>& places) {
  for (const ranks::Transfer& transfer : runs.transfers) {
    if (transfer.send == call) places.insert(program.locate(transfer.receive));
    if (transfer.receive == call) places.insert(program.locate(transfer.send));
  }
  for (const ranks::Meeting& meeting : runs.meetings) {
    if (std::ranges::count(meeting.sites, call) == 0) continue;
    for (const Site& site : meeting.sites) places.insert(program.locate(site));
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
    if (!call || call.expr->fromMacro) continue;
    const Site request{call.function, rules::requestArgumentOf(*call.expr)};
    const bool isOnName = offset <= program.locate(call).begin + ir::routineOf(*call.expr)->name.size();
    if (!isOnName && !(request && program.locate(request).contains(offset))) continue;
    if (isOnName) addMatches(program, analysis->context().runs, call, places);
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
  std::vector<Location> places;
  for (const ir::PlacedFunction& function : functions) {
    for (const Expr* call : function->contents.mpiCalls) {
      bool takesPart = false;
      ir::forEachExpr(*call, [&](const Expr& expr) { takesPart |= variableOf({function.get(), &expr}) == variable; });
      if (takesPart) places.push_back(function.locate(call->span));
    }
  }
  return places;
}

}  // namespace mpils::features
