#include "analysis/ide/features/requests.h"

#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/rules/request/request_store.h"

namespace mpils::features {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Site;

bool actsOnRequests(const Site& call) { return ir::routineOf(*call.expr)->category == mpi::Category::Request; }

/// The 1 of `&requests[1]`, where the call takes a single request.
std::optional<int64_t> constantElementOf(const Site& call) {
  const Expr* request = ir::argumentOf(*call.expr, mpi::Role::Request);
  if (!request || request->kind != ExprKind::AddressOf) return std::nullopt;
  const Expr& place = request->operands.front();
  if (place.kind != ExprKind::Index || place.operands.size() != 2) return std::nullopt;
  const Expr& index = ir::withoutCasts(place.operands[1]);
  return index.kind == ExprKind::Integer ? std::make_optional(index.integer) : std::nullopt;
}

/// The calls of one function that may use the same request as a given one, in the order of the text.
class Uses {
 public:
  Uses(const std::vector<Site>& calls, const Site& call) : function_(*call.function) {
    const auto element = constantElementOf(call);
    std::ranges::copy_if(calls, std::back_inserter(uses_), [&](const Site& other) {
      if (other.function != call.function) return false;
      return !element || constantElementOf(other).value_or(*element) == element;
    });
  }

  /// A variable that is used again holds another request, so a start goes with the waits that come next.
  bool arePaired(const Site& start, const Site& wait) const {
    if (std::ranges::count(uses_, start) == 0 || std::ranges::count(uses_, wait) == 0) return false;
    const int32_t from = start.expr->span.begin;
    const int32_t to = wait.expr->span.begin;
    if (from < to) return !isReusedWithin(from, to);
    // A wait above its start serves the loop's next turn or, with no start above it at all, the function's next call.
    bool comesRound = !hasStartWithin(0, to);
    ir::forEachStmt(function_.body, [&](const ir::Stmt& loop) {
      comesRound |=
          ir::isLoop(loop) && loop.span.begin <= to && from < loop.span.end && !hasStartWithin(loop.span.begin, to);
    });
    return comesRound;
  }

 private:
  bool hasStartWithin(int32_t from, int32_t to) const {
    return std::ranges::any_of(uses_, [&](const Site& use) {
      return !actsOnRequests(use) && from < use.expr->span.begin && use.expr->span.begin < to;
    });
  }

  bool isReusedWithin(int32_t from, int32_t to) const {
    return std::ranges::any_of(uses_, [&](const Site& use) {
      return actsOnRequests(use) && from < use.expr->span.begin && hasStartWithin(use.expr->span.begin, to);
    });
  }

  const ir::Function& function_;
  std::vector<Site> uses_;
};

}  // namespace

std::vector<Site> callsOnSameRequest(const flow::Facts& facts, const Site& call) {
  const std::vector<Site> calls = rules::callsSharingRequests(facts, call);
  const Uses uses(calls, call);
  std::vector<Site> partners;
  std::ranges::copy_if(calls, std::back_inserter(partners), [&](const Site& other) {
    if (actsOnRequests(other) == actsOnRequests(call)) return false;
    if (other.function != call.function) return true;
    return actsOnRequests(call) ? uses.arePaired(other, call) : uses.arePaired(call, other);
  });
  return partners;
}

}  // namespace mpils::features
