#include <algorithm>

#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/stencil.h"

namespace mpils::rules {
namespace {

/// Less work than this hides nothing.
constexpr int64_t leastWork = 100;

struct Plan {
  Exchange exchange;
  const ir::Stmt* firstWork = nullptr;
  const ir::Stmt* lastIndependent = nullptr;  ///< The wait goes after it, unless the stencil is split.
  std::optional<CountedLoop> stencil;
};

/// Libraries send a short message at once, so there is nothing to hide.
bool isShortSend(const ir::Expr& call) {
  constexpr int64_t shortCount = 16;
  const ir::Expr* count = ir::argumentOf(call, mpi::Role::SendCount);
  return ir::routineOf(call)->operation == mpi::Operation::Send && count &&
         literalOf(*count).value_or(shortCount) < shortCount;
}

bool isIndependentOfAll(const flow::Facts& facts, const Exchange& exchange, const ir::Stmt& stmt) {
  return std::ranges::all_of(exchange.calls, [&](const Exchange::Call& call) {
    return isIndependent(facts, {exchange.function, call.expr}, stmt);
  });
}

std::optional<Plan> planFor(const Context& context, const Exchange& exchange) {
  const ir::Site first{exchange.function, exchange.calls.front().expr};
  if (std::ranges::all_of(exchange.calls, [](const Exchange::Call& call) { return isShortSend(*call.expr); }))
    return {};
  if (!isBlockingTransfer(*first.expr) && !isMadeByAllHere(context, first)) return {};
  Plan plan{exchange};
  const rewrite::Body& body = *exchange.body;
  size_t index = exchange.end;
  for (; index < body.size() && isIndependentOfAll(context.facts, exchange, body[index]); ++index) {
    plan.lastIndependent = &body[index];
    if (!plan.firstWork && workOf(context.facts, *exchange.function, body[index]) >= leastWork)
      plan.firstWork = &body[index];
  }
  if (plan.firstWork) return plan;
  if (index == body.size() || !isBlockingTransfer(*first.expr)) return {};
  plan.firstWork = &body[index];
  plan.stencil = countedLoop(body[index]);
  const bool splits = plan.stencil && workOf(context.facts, *exchange.function, body[index]) >= leastWork &&
                      canSplitStencil(context.facts, exchange, *plan.stencil);
  return splits ? std::optional(plan) : std::nullopt;
}

/// Where a lone receive can be posted ahead of work that comes before it, or null.
const ir::Stmt* earliestPost(const flow::Facts& facts, const Exchange& exchange) {
  const Exchange::Call& call = exchange.calls.front();
  if (exchange.calls.size() != 1 || call.isGuarded || &call.stmt->exprs.front() != call.expr ||
      ir::routineOf(*call.expr)->operation != mpi::Operation::Recv)
    return nullptr;
  const ir::Stmt* earliest = nullptr;
  for (size_t index = exchange.begin; index > 0; --index) {
    const ir::Stmt& stmt = (*exchange.body)[index - 1];
    if (stmt.kind == ir::StmtKind::Declare || !isIndependentOfAll(facts, exchange, stmt)) break;
    if (workOf(facts, *exchange.function, stmt) >= leastWork) earliest = &stmt;
  }
  return earliest;
}

/// A send after a receive may pass on the news that something has happened, and must then not leave early.
bool mayRelaySignal(const Exchange& exchange) {
  const auto receive = std::ranges::find_if(exchange.calls, [](const Exchange::Call& call) {
    return ir::routineOf(*call.expr)->operation == mpi::Operation::Recv;
  });
  return std::any_of(receive, exchange.calls.end(),
                     [](const Exchange::Call& call) { return sendsMessage(*call.expr); });
}

std::vector<Fix> fixesFor(const Context& context, const Plan& plan) {
  std::vector<Fix> fixes;
  rewrite::Editor editor(context.program, *plan.exchange.function);
  const rewrite::Code waits =
      postExchange(context.facts, editor, plan.exchange, earliestPost(context.facts, plan.exchange));
  if (plan.stencil)
    splitStencil(editor, *plan.stencil, waits);
  else
    editor.insertAfter(*plan.lastIndependent, waits);
  offer(fixes, editor,
        plan.stencil ? "Compute the interior while the messages travel, and the edges after the wait"
                     : "Make it nonblocking, and wait after the independent work",
        isExactReduction(*plan.exchange.calls.front().expr) && !mayRelaySignal(plan.exchange));
  return fixes;
}

void check(const Context& context, std::vector<Detection>& found) {
  // Beside windows, a message may be what tells a rank that its memory is ready.
  if (std::ranges::any_of(context.facts.mpiCalls(), [](const ir::Site& call) {
        return ir::routineOf(*call.expr)->category == mpi::Category::OneSided;
      }))
    return;
  forEachBodyWithMpi(context, [&](const ir::Function& function, const rewrite::Body& body) {
    for (size_t index = 0; index < body.size();) {
      const Exchange exchange = exchangeAt(context.facts, function, body, index);
      index = std::max(index + 1, exchange.end);
      const auto plan = exchange.calls.empty() ? std::nullopt : planFor(context, exchange);
      if (!plan || fixesFor(context, *plan).empty()) continue;
      const ir::Site site{&function, exchange.calls.front().expr};
      const Location work = function.locate(plan->firstWork->span);
      const std::string calls = exchange.calls.size() == 1 ? "this " + routineName(*site.expr) : "these calls";
      Detection& detection =
          report(found, site, Severity::Hint,
                 (plan->stencil ? "The interior of the loop on " : "The work on ") + lineOf(context, work, site) +
                     " doesn't depend on " + calls + ", and could run while the data travels");
      detection.finding.related.push_back({work, "independent work"});
      detection.partners = {{&function, &body[exchange.begin].exprs.front()}};
    }
  });
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  const auto start = rewrite::Cursor::of(detection.partners.front());
  const auto plan =
      planFor(context, exchangeAt(context.facts, *detection.site.function, start->siblings(), start->index()));
  return plan ? fixesFor(context, *plan) : std::vector<Fix>();
}

const Registration registration{Rule{
    .name = "nonblocking-overlap",
    .family = Family::Upgrade,
    .what = "Work that doesn't depend on a blocking call follows it, or a stencil loop needs it only at its edges.",
    .why = "A nonblocking call lets that work run while the data travels. Whether it pays depends on the network.",
    .example = "MPI_Recv(u, n, MPI_DOUBLE, left, 0, comm, MPI_STATUS_IGNORE);\n"
               "for (i = 0; i < n; i++) v[i] = exp(v[i]);\nuse(u);",
    .remedy = "Post the call early and wait at the last safe point. The fix is safe, unless real numbers are added "
              "or multiplied, or a send follows a receive.",
    .check = check,
}};
const Registration fixer{Fixer{"nonblocking-overlap", propose}};

}  // namespace
}  // namespace mpils::rules
