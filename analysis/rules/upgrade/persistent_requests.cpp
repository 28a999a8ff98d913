#include <algorithm>

#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"
#include "analysis/rules/upgrade/advice.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// Whether the loop leaves the argument as it is; of an address, where it points and not what is there.
bool isInvariant(const Context& context, const ir::Function& function, const flow::Effects& loop, const ir::Expr& expr,
                 bool isValue) {
  if (expr.kind == ir::ExprKind::AddressOf)
    return ir::isPlace(expr.operands[0]) && isInvariant(context, function, loop, expr.operands[0], false);
  if (isValue && expr.kind != ir::ExprKind::Cast) {
    const flow::Effects effects = context.facts.effectsOf(function, expr);
    return effects.writes.empty() && effects.does == flow::Behaviour() && !context.facts.conflict(loop, effects);
  }
  for (size_t index = 0; index < expr.operands.size(); ++index) {
    const ir::TypeKind kind = expr.operands[index].type->kind;
    const bool isContainer =
        index == 0 && expr.kind != ir::ExprKind::Cast && (kind == ir::TypeKind::Array || kind == ir::TypeKind::Record);
    if (!isInvariant(context, function, loop, expr.operands[index], !isContainer)) return false;
  }
  return true;
}

/// The posts in the loop's own body that use the local `requests`, if they and the waits are all that ever does.
std::vector<ir::Site> postsUsing(const Context& context, const ir::Function& function, const CountedLoop& loop,
                                 const ir::Expr& requests) {
  const flow::Effects effects = context.facts.effectsOf(function, *loop.written);
  std::vector<ir::Site> posts;
  int uses = 0;
  bool endsWithWait = false;
  for (const ir::Stmt& stmt : loop.loop->body) {
    const ir::Expr* call = rewrite::soleMpiCall(stmt);
    const ir::Expr* request = call ? requestArgumentOf(*call) : nullptr;
    if (!request || !mentions(*request, requests)) continue;
    ++uses;
    const mpi::Routine& routine = *ir::routineOf(*call);
    endsWithWait = routine.operation == mpi::Operation::Wait || routine.operation == mpi::Operation::WaitAll;
    if (endsWithWait) continue;
    const auto isSteady = [&](const ir::Expr& argument) {
      bool isInScope = true;
      ir::forEachStmt(*loop.written, [&](const ir::Stmt& inner) {
        isInScope &= inner.kind != ir::StmtKind::Declare || !mentions(argument, inner.exprs[0]);
      });
      return &argument == rewrite::errorArgumentOf(*call) ||
             (isInScope && isInvariant(context, function, effects, argument, true));
    };
    const auto sharesSlot = [&](const ir::Site& other) {
      return rewrite::sameExpr(*requestArgumentOf(*other.expr), *request);
    };
    if (routine.form != mpi::Form::Nonblocking || sendsMessage(*call) == receivesMessage(*call) ||
        !routine.sibling(mpi::Form::Persistent) || !std::ranges::all_of(call->operands, isSteady) ||
        std::ranges::any_of(posts, sharesSlot) || buffersOf(*call).empty() ||
        !isPassedInPlace(context.facts, function, *buffersOf(*call).front().address))
      return {};
    posts.push_back({&function, call});
  }
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
    uses += stmt.kind == ir::StmtKind::Declare && rewrite::sameExpr(stmt.exprs[0], requests);
  });
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    uses -= expr.kind == ir::ExprKind::Local && expr.integer == requests.integer;
  });
  return uses == 0 && endsWithWait && !effects.mayLeave ? posts : std::vector<ir::Site>();
}

void check(const Context& context, std::vector<Detection>& found) {
  forEachBodyWithMpi(context, [&](const ir::Function& function, const rewrite::Body& body) {
    for (const ir::Stmt& stmt : body) {
      const auto loop = countedLoop(stmt);
      if (!loop) continue;
      std::vector<int64_t> seen;
      for (const ir::Stmt& inner : loop->loop->body) {
        const ir::Expr* call = rewrite::soleMpiCall(inner);
        const ir::Expr* requests = call && requestArgumentOf(*call) ? baseOf(*requestArgumentOf(*call)) : nullptr;
        if (!requests || requests->kind != ir::ExprKind::Local || requests->integer < function.parameterCount ||
            std::ranges::count(seen, requests->integer) > 0)
          continue;
        seen.push_back(requests->integer);
        const std::vector<ir::Site> posts = postsUsing(context, function, *loop, *requests);
        constexpr size_t fewestPasses = 20;
        const ValueSet passes =
            posts.size() < 2 ? ValueSet(std::in_place) : Values(context.facts).iterationsOf(function, *loop);
        if (passes && passes->size() < fewestPasses) continue;
        report(found, posts.front(), Severity::Hint,
               "These " + std::to_string(posts.size()) +
                   " requests have the same arguments in every pass of the loop on " +
                   lineOf(context, function.locate(stmt.span), posts.front()) + ", so they can be set up once")
            .partners = posts;
      }
    }
  });
}

/// One MPI_Start for each request keeps the order of the posts, which MPI_Startall doesn't promise.
std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Stmt& loop = rewrite::writtenLoop(*rewrite::Cursor::of(detection.site)->innermostLoop());
  rewrite::Editor editor(context.program, *detection.site.function);
  for (const ir::Site& post : detection.partners) {
    const rewrite::Arguments arguments = editor.argumentsOf(*post.expr);
    editor.insertBefore(loop, {editor.call(*ir::routineOf(*post.expr)->sibling(mpi::Form::Persistent), arguments)});
    editor.replaceCall(*post.expr, routineFor(mpi::Operation::Start), arguments);
    editor.insertAfter(loop, {editor.call(routineFor(mpi::Operation::RequestFree), arguments)});
  }
  offer(fixes, editor, "Use persistent requests", false);
  return fixes;
}

const Registration registration{Rule{
    .name = "persistent-requests",
    .family = Family::Upgrade,
    .what = "A long loop posts the same nonblocking sends and receives in every pass.",
    .why = "A persistent request is checked and set up once. Whether that pays depends on the library.",
    .example = "for (step = 0; step < steps; step++) {\n  MPI_Irecv(in, n, MPI_DOUBLE, left, 0, comm, &r[0]);\n"
               "  MPI_Isend(out, n, MPI_DOUBLE, right, 0, comm, &r[1]);\n  MPI_Waitall(2, r, MPI_STATUSES_IGNORE);\n}",
    .remedy = "Create the requests before the loop, start them in it and free them after it. The fix is not marked "
              "safe, because the arguments are then checked even if the loop never runs.",
    .check = check,
}};
const Registration fixer{Fixer{"persistent-requests", propose}};

}  // namespace
}  // namespace mpils::rules
