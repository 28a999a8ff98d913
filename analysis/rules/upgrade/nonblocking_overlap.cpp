#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/rules/redundant/ordering.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/array_stencil.h"
#include "analysis/rules/upgrade/refactoring.h"
#include "analysis/rules/upgrade/stencil.h"

namespace mpils::rules {
namespace {

/// Less work than this hides nothing.
constexpr int64_t leastWork = 100;

struct Plan {
  Exchange exchange;
  const ir::Stmt* firstWork = nullptr;
  const ir::Stmt* lastIndependent = nullptr;  ///< The wait goes after it, unless the stencil is split.
  std::optional<ir::CountedLoop> stencil;
  bool splitsAssignment = false;  ///< `firstWork` is a stencil on array sections.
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
  const edit::Body& body = *exchange.body;
  size_t index = exchange.end;
  for (; index < body.size() && isIndependentOfAll(context.facts, exchange, body[index]); ++index) {
    plan.lastIndependent = &body[index];
    if (!plan.firstWork && workOf(context.facts, *exchange.function, body[index]) >= leastWork)
      plan.firstWork = &body[index];
  }
  if (plan.firstWork) return plan;
  if (index == body.size() || !isBlockingTransfer(*first.expr)) return {};
  plan.firstWork = &body[index];
  plan.stencil = ir::plainLoop(body[index]);
  if (workOf(context.facts, *exchange.function, body[index]) < leastWork) return {};
  plan.splitsAssignment = canSplitArrayStencil(context.facts, exchange, body[index]);
  const bool splits =
      plan.splitsAssignment || (plan.stencil && canSplitStencil(context.facts, exchange, *plan.stencil));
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
  edit::Editor editor(context.program, *plan.exchange.function);
  const edit::Code waits =
      postExchange(context.facts, editor, plan.exchange, earliestPost(context.facts, plan.exchange));
  if (plan.stencil)
    splitStencil(editor, *plan.stencil, waits);
  else if (plan.splitsAssignment)
    splitArrayStencil(editor, *plan.firstWork, waits);
  else
    editor.insertAfter(plan.lastIndependent ? *plan.lastIndependent : plan.exchange.last(), waits);
  offer(fixes, editor,
        plan.stencil || plan.splitsAssignment
            ? "Compute the interior while the messages travel, and the edges after the wait"
        : plan.lastIndependent ? "Make it nonblocking, and wait after the independent work"
                               : "Make these calls nonblocking, and wait for all",
        isExactReduction(*plan.exchange.calls.front().expr) && !mayRelaySignal(plan.exchange));
  return fixes;
}

/// Beside windows, a message may be what tells a rank that its memory is ready.
bool hasWindows(const Context& context) {
  return std::ranges::any_of(context.facts.mpiCalls(), [](const ir::Site& call) {
    return ir::routineOf(*call.expr)->category == mpi::Category::OneSided;
  });
}

/// The exchange that `check` would find the call in. It has no calls if there is none.
Exchange exchangeAround(const flow::Facts& facts, const ir::Site& call) {
  const auto cursor = edit::Cursor::of(call);
  for (const auto& level : {cursor->parent(), cursor}) {
    for (size_t index = 0; level && index <= level->index();) {
      Exchange exchange = exchangeAt(facts, *call.function, level->siblings(), index);
      if (std::ranges::count(exchange.calls, call.expr, &Exchange::Call::expr) > 0) return exchange;
      index = std::max(index + 1, exchange.end);
    }
  }
  return {};
}

std::string whyNotPosted(const Context& context, const ir::Site& call) {
  for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
    if (!isPassedInPlace(context.facts, *call.function, *buffer.address))
      return "`" + nameOf(context.program, *call.function, *buffer.address) +
             "` may be passed as a copy, which would be gone before the wait";
  }
  return call.expr->fromMacro ? "the call comes out of a macro" : "the call is not a statement of its own";
}

std::string whyNothingOverlaps(const Context& context, const Exchange& exchange) {
  if (exchange.end == exchange.body->size()) return "no work follows the call in its block";
  return describeDependence(context.facts, {exchange.function, exchange.calls.front().expr},
                            (*exchange.body)[exchange.end]) +
         " before the wait";
}

void check(const Context& context, std::vector<Detection>& found) {
  if (hasWindows(context)) return;
  forEachBodyWithMpi(context, [&](const ir::Function& function, const edit::Body& body) {
    for (size_t index = 0; index < body.size();) {
      const Exchange exchange = exchangeAt(context.facts, function, body, index);
      index = std::max(index + 1, exchange.end);
      const auto plan = exchange.calls.empty() ? std::nullopt : planFor(context, exchange);
      if (!plan || fixesFor(context, *plan).empty()) continue;
      const ir::Site site{&function, exchange.calls.front().expr};
      if (mayRelaySignal(exchange) && Ordering(context).mayOrderResults(site)) continue;
      const Location work = context.program.locate(function, plan->firstWork->span);
      const std::string calls = exchange.calls.size() == 1 ? "this " + routineName(*site.expr) : "these calls";
      Detection& detection = report(found, site, Severity::Hint,
                                    (plan->stencil            ? "The interior of the loop on "
                                     : plan->splitsAssignment ? "The interior of the assignment on "
                                                              : "The work on ") +
                                        lineOf(context, work, site) + " doesn't depend on " + calls +
                                        ", and could run while the data travels");
      detection.finding.related.push_back({work, "independent work"});
      detection.partners = {{&function, &body[exchange.begin].exprs.front()}};
      for (const Exchange::Call& call : exchange.calls) detection.partners.push_back({&function, call.expr});
    }
  });
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  const auto start = edit::Cursor::of(detection.partners.front());
  const auto plan =
      planFor(context, exchangeAt(context.facts, *detection.site.function, start->siblings(), start->index()));
  return plan ? fixesFor(context, *plan) : std::vector<Fix>();
}

const Registration registration{Rule{
    .id = RuleId::NonblockingOverlap,
    .family = Family::Upgrade,
    .what = "Work that doesn't depend on a blocking call follows it, or a stencil loop needs it only at its edges.",
    .why = "A nonblocking call lets that work run while the data travels. Whether it pays depends on the network.",
    .example = "MPI_Recv(u, n, MPI_DOUBLE, left, 0, comm, MPI_STATUS_IGNORE);\n"
               "for (i = 0; i < n; i++) v[i] = exp(v[i]);\nuse(u);",
    .remedy = "Post the call early and wait at the last safe point. The fix is safe, unless real numbers are added "
              "or multiplied, or a send follows a receive.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace

std::optional<Refactoring> makeNonblocking(const Context& context, const ir::Site& call) {
  const mpi::Routine& routine = *ir::routineOf(*call.expr);
  const bool isCollective = routine.category == mpi::Category::Collective;
  if (routine.form != mpi::Form::Blocking || routine.sendMode != mpi::SendMode::Standard ||
      ir::buffersOf(*call.expr).empty() || routine.operation == mpi::Operation::SendrecvReplace ||
      (!isCollective && !isBlockingTransfer(*call.expr)))
    return std::nullopt;
  const std::string title = "Make " + std::string(routine.name) + " nonblocking";
  if (hasWindows(context)) return refused(title, "the program has windows, whose accesses this call may order");
  if (isCollective && !isMadeByAllHere(context, call)) return refused(title, std::string(notMadeByAllHere));
  const Exchange exchange = exchangeAround(context.facts, call);
  if (exchange.calls.empty()) return refused(title, whyNotPosted(context, call));
  if (const auto plan = planFor(context, exchange)) return firstOf(fixesFor(context, *plan), title);
  Plan plan{exchange};
  for (const ir::Stmt& stmt : std::span(*exchange.body).subspan(exchange.end)) {
    if (!isIndependentOfAll(context.facts, exchange, stmt)) break;
    plan.lastIndependent = &stmt;
  }
  if (!plan.lastIndependent && exchange.calls.size() == 1) return refused(title, whyNothingOverlaps(context, exchange));
  return firstOf(fixesFor(context, plan), title);
}

}  // namespace mpils::rules
