#include "analysis/ide/features/navigation.h"

#include <algorithm>
#include <set>

#include "analysis/ide/features/requests.h"
#include "analysis/ide/features/variables.h"
#include "analysis/ir/walk.h"

namespace mpils::features {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Site;

void appendCalls(const ir::Function& function, std::vector<Site>& calls) {
  ir::forEachExpr(function.body, [&](const Expr& expr) {
    if (expr.kind == ExprKind::MpiCall) calls.push_back({&function, &expr});
  });
}

Site callAt(const std::vector<Site>& calls, Name path, uint32_t offset) {
  const auto found = std::ranges::find_if(
      calls, [&](const Site& call) { return call.location().path == path && call.location().contains(offset); });
  return found == calls.end() ? Site() : *found;
}

void addMatches(const ranks::Report& runs, const Site& call, std::set<Location>& places) {
  for (const ranks::Transfer& transfer : runs.transfers) {
    if (transfer.send == call) places.insert(transfer.receive.location());
    if (transfer.receive == call) places.insert(transfer.send.location());
  }
  for (const ranks::Meeting& meeting : runs.meetings) {
    if (std::ranges::count(meeting.sites, call) == 0) continue;
    for (const Site& site : meeting.sites) places.insert(site.location());
  }
}

/// Each once, although a header's are in every unit that includes it.
std::vector<const ir::Function*> functionsIn(const ide::Snapshot& snapshot, Name path) {
  std::set<Location> seen;
  std::vector<const ir::Function*> functions;
  for (const auto& [sourcePath, source] : snapshot.sources.all()) {
    if (!source.unit) continue;
    for (const auto& function : source.unit->functions) {
      if (function->location.path == path && seen.insert(function->location).second) functions.push_back(&*function);
    }
  }
  return functions;
}

}  // namespace

std::vector<Site> mpiCallsIn(const ide::Snapshot& snapshot, Name path) {
  std::vector<Site> calls;
  for (const ir::Function* function : functionsIn(snapshot, path)) appendCalls(*function, calls);
  return calls;
}

std::vector<Location> partnersAt(const ide::Snapshot& snapshot, Name path, uint32_t offset) {
  std::set<Location> places;
  for (const rules::Analysis* analysis : snapshot.analysesAt({path, offset, offset})) {
    std::vector<Site> calls;
    for (const ir::Function* function : analysis->context().program.functions) appendCalls(*function, calls);
    const Site call = callAt(calls, path, offset);
    if (!call || call.expr->fromMacro) continue;
    const Site request = requestOf(call);
    const bool isOnName = offset <= call.location().begin + ir::routineOf(*call.expr)->name.size();
    if (!isOnName && !(request && request.location().contains(offset))) continue;
    if (isOnName) addMatches(analysis->context().runs, call, places);
    for (const Site& other : callsOnSameRequest(analysis->context().program, calls, call))
      places.insert(other.location());
    places.erase(call.location());
  }
  return {places.begin(), places.end()};
}

std::vector<Location> callsSharingVariableAt(const ide::Snapshot& snapshot, Name path, uint32_t offset) {
  std::optional<Variable> variable;
  for (const ir::Function* function : functionsIn(snapshot, path)) {
    if (!variable && function->location.contains(offset)) variable = variableAt(*function, offset);
  }
  if (!variable) return {};
  std::vector<Location> places;
  for (const Site& call : mpiCallsIn(snapshot, path)) {
    bool takesPart = false;
    ir::forEachExpr(*call.expr, [&](const Expr& expr) { takesPart |= variableOf({call.function, &expr}) == variable; });
    if (takesPart) places.push_back(call.location());
  }
  return places;
}

}  // namespace mpils::features
