#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/redundant/ordering.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/upgrade/advice.h"

namespace mpils::rules {
namespace {

using flow::Access;
using flow::Effects;
using ir::Site;
using ir::Stmt;

/// The blocking collective, or the helper that makes one, which is all that the statement calls.
const ir::Expr* collectiveIn(const Context& context, const ir::Function& function, const Stmt& stmt) {
  if (const ir::Expr* call = edit::soleMpiCall(stmt)) {
    const mpi::Routine& routine = *ir::routineOf(*call);
    const bool movesData = routine.category == mpi::Category::Collective && flow::resultBufferOf(*call);
    return movesData && routine.form == mpi::Form::Blocking ? call : nullptr;
  }
  if (stmt.kind != ir::StmtKind::Expression && stmt.kind != ir::StmtKind::Declare) return nullptr;
  const flow::Behaviour onlyCollective{.callsMpi = true, .communicates = true, .collective = true};
  if (context.facts.effectsOf(function, context.facts.cfg(function).nodeOf(stmt)).does != onlyCollective)
    return nullptr;
  const ir::Expr* helper = nullptr;
  ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
    if (!helper && context.facts.calleeOf(expr)) helper = &expr;
  });
  return helper;
}

/// Without the error code, which every call overwrites.
Effects effectsOfCandidate(const flow::Facts& facts, Site site, const Stmt& stmt) {
  if (!ir::routineOf(*site.expr)) return facts.effectsOf(*site.function, stmt);
  Effects effects = facts.effectsOf(*site.function, *site.expr);
  const ir::Expr* code = edit::errorArgumentOf(*site.expr);
  std::erase_if(effects.writes, [&](const Access& write) { return write.expr == code; });
  return effects;
}

bool isInvariant(const flow::Facts& facts, Site site, const Stmt& stmt, const Stmt& loop) {
  const ir::Function& function = *site.function;
  const Effects own = effectsOfCandidate(facts, site, stmt);
  const mpi::Routine* routine = ir::routineOf(*site.expr);
  const bool isBroadcast = routine && routine->operation == mpi::Operation::Bcast;
  const auto isWrittenBy = [&](const Effects& code, const std::vector<Access>& accesses) {
    return std::ranges::any_of(accesses,
                               [&](const Access& access) { return facts.mayWrite(code, {.region = access.region}); });
  };
  if (own.writes.empty() || (!isBroadcast && isWrittenBy(own, own.reads))) return false;

  const flow::Cfg& cfg = facts.cfg(function);
  const flow::NodeId node = cfg.nodeOf(stmt);
  for (flow::NodeId id = cfg.nodeOf(loop); id < cfg.nodes().size() && cfg.encloses(loop, *cfg[id].stmt); ++id) {
    const Effects& other = facts.effectsOf(function, id);
    if (id == node) continue;
    if (other.does.readsClock || isWrittenBy(other, own.reads) || isWrittenBy(other, own.writes)) return false;
    const ir::StmtKind kind = cfg[id].stmt->kind;
    const bool jumps = kind >= ir::StmtKind::Break && kind <= ir::StmtKind::Goto;
    const bool readsResult =
        std::ranges::any_of(own.writes, [&](const Access& write) { return facts.mayRead(other, write); });
    if (id < node && (jumps || readsResult)) return false;
  }
  return true;
}

bool runsAtLeastOnce(const flow::Facts& facts, const ir::Function& function, const Stmt& loop) {
  const std::optional<ir::CountedLoop> counted = facts.cfg(function).countedLoop(loop);
  if (!counted || !counted->stride) return loop.kind == ir::StmtKind::DoWhile;
  const std::optional<int64_t> span =
      flow::distance(facts.linearOf(function, *counted->first), facts.linearOf(function, *counted->limit));
  return span && (*counted->stride > 0 ? *span >= -counted->limitOffset : *span <= -counted->limitOffset);
}

/// What makes the loop run at all, for a call that goes before it. Empty if that can't be written there.
std::optional<std::string> entryTest(const flow::Facts& facts, edit::Editor& editor, const edit::Cursor& loop) {
  const ir::Function& function = editor.function();
  const auto isPlain = [&](const ir::Expr& expr) {
    const Effects& effects = facts.effectsOf(function, expr);
    return effects.writes.empty() && effects.does == flow::Behaviour() && editor.canQuote(expr);
  };
  const Stmt& stmt = loop.stmt();
  if (const auto counted = facts.cfg(function).countedLoop(stmt); counted && counted->stride) {
    const Stmt& written = edit::writtenLoop(loop);
    if (!isPlain(*counted->first) || !isPlain(*counted->limit) || (&written != &stmt && written.body.size() > 2))
      return {};
    const bool isStrict = counted->limitOffset != 0;
    const ir::Op op = *counted->stride > 0 ? (isStrict ? ir::Op::Less : ir::Op::LessEqual)
                                           : (isStrict ? ir::Op::Greater : ir::Op::GreaterEqual);
    return editor.compare(editor.operand(*counted->first), op, editor.operand(*counted->limit));
  }
  const bool isPlainWhile = stmt.kind == ir::StmtKind::While && &edit::writtenLoop(loop) == &stmt;
  return isPlainWhile && isPlain(stmt.exprs[0]) ? std::optional(editor.text(stmt.exprs[0])) : std::nullopt;
}

void checkLoop(const Context& context, const ir::Function& function, const Stmt& loop, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const flow::Cfg& cfg = facts.cfg(function);
  // A loop around nothing but the call is a benchmark.
  if (loop.body.size() < 2 || facts.guardOf(function, loop).kind != flow::GuardKind::AllRanks) return;
  for (const Stmt& stmt : loop.body) {
    const Site site{&function, collectiveIn(context, function, stmt)};
    if (!site || !cfg.isInCycle(cfg.nodeOf(stmt)) || !flow::isOnAllRanks(facts, site) ||
        !isInvariant(facts, site, stmt, loop) || Ordering(context).mayOrderResults(site))
      continue;
    const mpi::Routine* routine = ir::routineOf(*site.expr);
    const std::string name =
        routine ? std::string(routine->name) : "call of " + facts.calleeOf(*site.expr)->displayName.str();
    const Location head =
        context.program.locate(function, {loop.span.begin, std::max(loop.span.begin, loop.bodySpan.begin)});
    found.push_back({{.severity = Severity::Hint,
                      .message = "This " + name + " moves the same data in every pass of the loop on " +
                                 ir::describeLine(context.program, head, head.path),
                      .related = {{head, "nothing in this loop changes its arguments or its result"}}},
                     site});
  }
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const ir::Function* function : context.program.functions) {
    if (!context.facts.summaryOf(*function).does.collective) continue;
    ir::forEachStmt(function->body, [&](const Stmt& stmt) {
      if (ir::isLoop(stmt)) checkLoop(context, *function, stmt, found);
    });
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const Site site = detection.site;
  const std::optional<edit::Cursor> cursor = edit::Cursor::of(site);
  const std::optional<edit::Cursor> loop = cursor ? cursor->innermostLoop() : std::nullopt;
  const bool isDirect = ir::routineOf(*site.expr);
  if (!loop || (isDirect && isErrorCodeUsed(context, site))) return fixes;
  // The call must not come before a `for`'s own initialiser if it needs what that sets.
  const Stmt& written = edit::writtenLoop(*loop);
  const Effects own = effectsOfCandidate(context.facts, site, cursor->stmt());
  for (const Stmt& part : written.body) {
    if (&written == &loop->stmt() || &part == &loop->stmt()) break;
    if (context.facts.conflict(own, context.facts.effectsOf(*site.function, part))) return fixes;
  }
  edit::Editor editor(context.program, *site.function);
  const bool surelyRuns = runsAtLeastOnce(context.facts, *site.function, loop->stmt());
  const auto outlivesLoop = [&](const Access& write) {
    return isReadAfter(context.facts, *site.function, written, write.region);
  };
  if (surelyRuns || std::ranges::none_of(own.writes, outlivesLoop)) {
    editor.moveBefore(cursor->stmt(), written);
  } else {
    const auto test = entryTest(context.facts, editor, *loop);
    if (!test || cursor->stmt().kind == ir::StmtKind::Declare) return fixes;
    editor.insertBefore(written, {edit::guarded(*test, {edit::copyOf(cursor->stmt())})});
    editor.remove(cursor->stmt());
  }
  offer(fixes, editor, "Move the call before the loop", isDirect && surelyRuns && Ordering(context).idleWaitAt(site));
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::LoopInvariantCommunication,
    .family = Family::Redundant,
    .what = "A collective in a loop that changes neither its arguments nor its result.",
    .why = "Every pass after the first pays for data that the ranks already have.",
    .example =
        "for (int step = 0; step < steps; step++) {\n  MPI_Bcast(&dt, 1, MPI_DOUBLE, 0, comm);\n  time += dt;\n}",
    .remedy = "Move it before the loop. The fix is safe if the loop surely runs and the call orders no output.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
