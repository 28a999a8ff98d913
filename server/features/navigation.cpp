#include "server/features/navigation.h"

#include <algorithm>
#include <set>

#include "analysis/ir/walk.h"

namespace mpils::features {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Site;

bool isVariable(const Expr& expr) {
  return expr.kind == ExprKind::Local || expr.kind == ExprKind::Global || expr.kind == ExprKind::Member;
}

/// A field counts as one variable, whichever object it is in.
bool isSameVariable(const Site& left, const Site& right) {
  if (!left || !right || left.expr->kind != right.expr->kind) return false;
  if (left.expr->kind != ExprKind::Local) return left.expr->name == right.expr->name;
  return left.function == right.function && left.expr->integer == right.expr->integer;
}

/// The variable that `&requests[i + 1]` is part of.
Site baseOf(const Site& site) {
  const Expr* expr = site.expr;
  while (expr && !isVariable(*expr)) expr = expr->operands.empty() ? nullptr : &expr->operands.front();
  return {site.function, expr};
}

Site requestOf(const Site& call) {
  const Expr* one = ir::argumentOf(*call.expr, mpi::Role::Request);
  return {call.function, one ? one : ir::argumentOf(*call.expr, mpi::Role::Requests)};
}

bool actsOnRequests(const Site& call) { return ir::routineOf(*call.expr)->category == mpi::Category::Request; }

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

}  // namespace

std::vector<Site> mpiCallsIn(const driver::Snapshot& snapshot, Name path) {
  std::set<Location> seen;
  std::vector<Site> calls;
  for (const auto& [sourcePath, source] : snapshot.sources.all()) {
    if (!source.unit) continue;
    for (const auto& function : source.unit->functions) {
      if (function->location.path == path && seen.insert(function->location).second) appendCalls(*function, calls);
    }
  }
  return calls;
}

std::vector<Location> partnersAt(const driver::Snapshot& snapshot, Name path, uint32_t offset) {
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
    for (const Site& other : calls) {
      if (actsOnRequests(other) != actsOnRequests(call) && isSameVariable(baseOf(request), baseOf(requestOf(other)))) {
        places.insert(other.location());
      }
    }
    places.erase(call.location());
  }
  return {places.begin(), places.end()};
}

std::vector<Location> callsSharingVariableAt(const driver::Snapshot& snapshot, Name path, uint32_t offset) {
  const std::vector<Site> calls = mpiCallsIn(snapshot, path);
  const Site call = callAt(calls, path, offset);
  if (!call) return {};
  Site variable{call.function};
  ir::forEachExpr(*call.expr, [&](const Expr& expr) {
    const bool isUnderCursor = isVariable(expr) && !expr.fromMacro && call.function->locate(expr.span).contains(offset);
    // The object of a field may share its span, as `this` and a COMMON block do.
    if (isUnderCursor && !(variable && variable.expr->span == expr.span)) variable.expr = &expr;
  });
  std::vector<Location> places;
  for (const Site& other : calls) {
    bool takesPart = false;
    ir::forEachExpr(*other.expr,
                    [&](const Expr& expr) { takesPart |= isSameVariable(variable, {other.function, &expr}); });
    if (takesPart) places.push_back(other.location());
  }
  return places;
}

}  // namespace mpils::features
