#include "analysis/rules/request/slots.h"

#include <algorithm>

#include "analysis/flow/names.h"
#include "analysis/flow/origins.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Site;
using ir::Stmt;
using mpi::Role;

/// A call that stores a request, in the body of a loop.
struct Post {
  Site call;
  const Expr* request = nullptr;
  const Stmt* loop = nullptr;
  std::optional<ir::CountedLoop> counter;
  std::vector<const Stmt*> guards;  ///< The tests between it and the loop.
};

std::optional<Post> postAt(const flow::Facts& facts, Site call) {
  const Expr* request = ir::argumentOf(*call.expr, Role::Request);
  if (!request || ir::routineOf(*call.expr)->form != mpi::Form::Nonblocking ||
      !ir::isIntact(facts.program(), *call.function))
    return std::nullopt;
  const flow::Cfg& cfg = facts.cfg(*call.function);
  const Stmt* stmt = cfg.stmtOf(*call.expr);
  const Stmt* loop = stmt ? cfg.loopAround(*stmt) : nullptr;
  if (!loop) return std::nullopt;
  Post post{call, request, loop, ir::counterOf(*loop)};
  for (const Stmt* outer = cfg.parentOf(*stmt); outer != loop; outer = cfg.parentOf(*outer)) {
    if (outer->kind != ir::StmtKind::Block) post.guards.push_back(outer);
  }
  return post;
}

/// Whether the code changes what the expression reads.
bool changes(const flow::Facts& facts, const ir::Function& function, const Stmt& code, const Expr& value) {
  const flow::Effects& effects = facts.effectsOf(function, code);
  const flow::Effects used = facts.effectsOf(function, value);
  return !used.writes.empty() || std::ranges::any_of(used.reads, [&](const flow::Access& read) {
    return std::ranges::count(effects.writes, read.region, &flow::Access::region) > 0;
  });
}

/// A test of equality may pick one pass, while one of inequality leaves out a few.
bool letsManyPass(const Expr& test) {
  const Expr& bare = ir::withoutCasts(test);
  if (bare.op == ir::Op::And) return std::ranges::all_of(bare.operands, letsManyPass);
  return bare.op == ir::Op::NotEqual || ir::isOrdering(bare.op);
}

/// Whether the post's slot moves on in passes that don't post.
bool skipsSlots(const flow::Facts& facts, const Post& post) {
  const Expr* slot = slotOf(*post.request);
  if (!slot || !ir::isPlace(*slot) || post.guards.empty()) return false;
  const Stmt& guard = *post.guards.back();
  const ir::Function& function = *post.call.function;
  const bool endsProgram =
      std::ranges::any_of(facts.cfg(function)[facts.cfg(function).nodeOf(guard)].successors,
                          [&](flow::NodeId next) { return !facts.cfg(function).reachesExit(next); });
  return guard.kind == ir::StmtKind::If && guard.otherwise.empty() && !endsProgram &&
         !changes(facts, function, guard, *slot) && changes(facts, function, *post.loop, *slot);
}

/// Whether anything but MPI may set the elements of an array, of which another is a part.
bool isFilledWhole(const flow::Facts& facts, const flow::Holder& array) {
  return !array.function || array.isParameter() ||
         std::ranges::count(flow::OriginIndex::of(facts).writesTo(array), flow::Write::Kind::Value,
                            &flow::Write::kind) > 0;
}

/// The one call that sets elements of a local array, if nothing else does.
std::optional<Post> solePostInto(const flow::Facts& facts, const flow::Holder& array) {
  std::optional<Post> sole;
  for (const flow::Write* write : flow::OriginIndex::of(facts).writesTo(array)) {
    const mpi::Routine* routine = ir::routineOf(*write->cause.expr);
    if (write->kind == flow::Write::Kind::Pointing) {
      const Expr& value = ir::withoutCasts(*write->value);
      const auto whole = value.op == ir::Op::Add ? flow::holderOf(array.function, value) : std::nullopt;
      if (whole ? isFilledWhole(facts, *whole)
                : !flow::isAllocation(value) && value.kind != ir::ExprKind::Call && value.kind != ir::ExprKind::Integer)
        return std::nullopt;
    } else if (routine && routine->form == mpi::Form::Nonblocking && !sole) {
      sole = postAt(facts, write->cause);
      if (!sole) return std::nullopt;
    } else if (routine ? routine->category != mpi::Category::Request
                       : write->kind != flow::Write::Kind::Passed || !sole) {
      // A function that is given the array after the loop is taken to free it.
      return std::nullopt;
    }
  }
  return sole;
}

}  // namespace

const Expr* slotOf(const Expr& request) {
  const Expr& bare = ir::withoutCasts(ir::placeAt(request) ? *ir::placeAt(request) : request);
  const bool isElement = bare.kind == ir::ExprKind::Index || bare.op == ir::Op::Add;
  return isElement && bare.operands.size() == 2 ? &ir::withoutCasts(bare.operands[1]) : nullptr;
}

void findRepeatedSlots(const Context& context, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  for (const Site& call : facts.mpiCalls()) {
    const auto post = postAt(facts, call);
    const Expr* peer = ir::argumentOf(*call.expr, sendsMessage(*call.expr) ? Role::Destination : Role::Source);
    if (!post || !post->counter || !peer || !slotOf(*post->request) || context.runs.judged.contains(call.expr))
      continue;
    const ir::Function& function = *call.function;
    const Stmt& loop = *post->loop;
    const auto holder = flow::holderOf(&function, *post->request);
    size_t uses = 0;
    bool mayComplete = false;
    ir::forEachExpr(loop, [&](const Expr& expr) {
      uses += holder && &expr == baseOf(expr) && flow::holderOf(&function, expr) == holder ? 1 : 0;
      mayComplete |= ir::isCall(expr) && facts.effectsOf(function, expr).does.communicates;
    });
    const auto isWide = [](const Stmt* guard) {
      return guard->kind == ir::StmtKind::If && letsManyPass(guard->exprs.front());
    };
    bool leaves = false;
    ir::forEachStmt(
        loop, [&](const Stmt& stmt) { leaves |= stmt.kind >= ir::StmtKind::Break && stmt.kind <= ir::StmtKind::Goto; });
    if (uses != 1 || mayComplete || leaves || !std::ranges::all_of(post->guards, isWide) ||
        !changes(facts, function, loop, *peer) || changes(facts, function, loop, *post->request))
      continue;
    report(found, call, Severity::Warning,
           "The peer changes with " + ir::quote(context.program, {&function, post->counter->variable}) +
               ", but the request " + ir::quote(context.program, {&function, post->request}) +
               " doesn't, so each pass overwrites the last one's");
  }
}

void findUnsetSlots(const Context& context, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  for (const Site& wait : facts.mpiCalls()) {
    const Expr* requests = ir::argumentOf(*wait.expr, Role::Requests);
    const Expr* count = ir::argumentOf(*wait.expr, Role::RequestCount);
    const auto array = requests && count ? flow::holderOf(wait.function, *requests) : std::nullopt;
    if (!array || !array->function || array->isParameter() || !isStartOfVariable(*wait.function, *requests) ||
        context.runs.judged.contains(wait.expr))
      continue;
    const auto post = solePostInto(facts, *array);
    if (!post || !skipsSlots(facts, *post) || changes(facts, *wait.function, *post->guards.back(), *count) ||
        (post->counter && ir::isSameExpr(*slotOf(*post->request), *post->counter->variable) &&
         !ir::isSameExpr(*count, *post->counter->limit)))
      continue;
    const Site test{wait.function, &post->guards.back()->exprs.front()};
    Detection& detection =
        report(found, wait, Severity::Warning,
               routineName(*wait.expr) + " covers elements of `" + nameOf(context.program, *wait.function, *requests) +
                   "` that are never set where " + ir::quote(context.program, test) + " on " +
                   lineOf(context, context.program.locate(test), wait) + " is false");
    detection.finding.related.push_back({context.program.locate(post->call), "only this sets them"});
  }
}

}  // namespace mpils::rules
