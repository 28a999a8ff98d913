// Completes a request before its buffer is next used or the request is lost, and as late as that allows.
#include <algorithm>

#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/fixes/parties.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using mpi::Operation;
using mpi::Role;
using rewrite::Cursor;
using rewrite::Editor;

/// A wait for the requests of one post, as it would be written beside `level`, a statement around that post.
struct Wait {
  Cursor level;
  rewrite::Code code;
};

bool startsRequest(const ir::Site& site) { return isMpiCall(site) && ir::argumentOf(*site.expr, Role::Request); }

bool isWaitFor(const ir::Stmt& stmt, const ir::Expr& post) {
  const ir::Expr* call = rewrite::soleMpiCall(stmt);
  return call && ir::routineOf(*call)->operation == Operation::Wait && requestArgumentOf(*call) &&
         rewrite::sameExpr(*requestArgumentOf(*call), *requestArgumentOf(post));
}

rewrite::Snippet waitFor(Editor& editor, const ir::Expr& post) {
  return editor.call(routineFor(Operation::Wait), {{Role::Request, editor.text(*ir::argumentOf(post, Role::Request))}});
}

/// From beside the post outwards: under a copy of each guard, and in a copy of a loop that numbers the requests.
std::vector<Wait> waitsFor(const Context& context, Editor& editor, const ir::Site& post) {
  const ir::Function& function = *post.function;
  const ir::Expr& request = *ir::argumentOf(*post.expr, Role::Request);
  std::vector<Wait> waits{{*Cursor::of(post), {waitFor(editor, *post.expr)}}};
  bool hasEffect = false;
  ir::forEachExpr(request, [&](const ir::Expr& part) {
    hasEffect |= part.kind == ir::ExprKind::PostAssign || part.kind == ir::ExprKind::Assign;
  });
  if (hasEffect) return {};
  for (auto outer = waits.back().level.parent(); outer; outer = waits.back().level.parent()) {
    const ir::Stmt& stmt = rewrite::writtenLoop(*outer);
    const auto loop = countedLoop(stmt);
    const auto isSteady = [&](const ir::Expr& expr) {
      return !context.facts.conflict(context.facts.effectsOf(function, stmt), context.facts.effectsOf(function, expr));
    };
    rewrite::Code code = waits.back().code;
    if (stmt.kind == ir::StmtKind::If && isSteady(stmt.exprs[0]) && editor.canQuote(stmt.exprs[0])) {
      code = {rewrite::guarded(
          &waits.back().level.siblings() == &stmt.body ? editor.text(stmt.exprs[0]) : editor.negation(stmt.exprs[0]),
          code)};
    } else if (loop && mentions(request, *loop->variable) && isSteady(*loop->limit) && editor.canQuote(*loop->first) &&
               editor.canQuote(*loop->limit)) {
      const bool declares = stmt.kind == ir::StmtKind::Block && stmt.body[0].kind == ir::StmtKind::Declare;
      const std::string limit = editor.text(*loop->limit);
      code = {editor.loopBetween(nameOf(context.program, function, *loop->variable), editor.text(*loop->first),
                                 loop->includesLimit ? limit : limit + " - 1", code, declares)};
    } else if (!stmt.fromMacro) {
      break;
    }
    if (!isVisible(context.facts, {&function, baseOf(request) ? baseOf(request) : &request}, function, stmt)) break;
    waits.push_back({*Cursor::of(function, stmt), code});
  }
  return waits;
}

/// The first statement after `level` that can't run while the request is pending, or null.
const ir::Stmt* firstObstacle(const Context& context, const ir::Site& post, const Cursor& level) {
  const ir::Function& function = *post.function;
  const flow::Effects buffers = bufferEffects(context.facts, post);
  const ir::Expr& request = *ir::argumentOf(*post.expr, Role::Request);
  const flow::Effects own = context.facts.effectsOf(function, request);
  const ir::Expr* place = placeAt(request);
  for (size_t index = level.index() + 1; index < level.siblings().size(); ++index) {
    const ir::Stmt& stmt = level.siblings()[index];
    const flow::Effects effects = context.facts.effectsOf(function, stmt);
    const bool frees =
        effects.does.allocates && context.facts.mayWrite(effects, {context.facts.targetOf(function, request)});
    const bool leaves = effects.mayLeave || stmt.kind == ir::StmtKind::Return || effects.does.ends;
    const bool isEnd = stmt.kind == ir::StmtKind::Label || (stmt.isImplicit && stmt.kind == ir::StmtKind::Return);
    if (isEnd) return nullptr;
    if (leaves || frees || context.facts.conflict(buffers, effects) || mentions(stmt, place ? *place : request) ||
        (&level.stmt() == context.facts.cfg(function).stmtOf(*post.expr) && context.facts.conflict(own, effects)))
      return &stmt;
  }
  return nullptr;
}

std::vector<Fix> completePost(const Context& context, const ir::Site& post) {
  std::vector<Fix> fixes;
  if (!startsRequest(post) || !Cursor::of(post)) return fixes;
  Editor editor(context.program, *post.function);
  const std::vector<Wait> waits = waitsFor(context, editor, post);
  if (waits.empty()) return fixes;
  const auto wait = std::ranges::find_if(
      waits, [&](const Wait& each) { return firstObstacle(context, post, each.level) || &each == &waits.back(); });
  if (const ir::Stmt* obstacle = firstObstacle(context, post, wait->level))
    editor.insertBefore(*obstacle, wait->code);
  else
    editor.append(wait->level.siblings(), wait->code);
  offer(fixes, editor, "Insert MPI_Wait", false);
  return fixes;
}

/// The party at index 0 does what it must not while the post of the party at index 1 is pending.
std::vector<Fix> waitBeforeUse(const Context& context, const Detection& detection) {
  const ir::Site post = partyAt(detection, 1);
  if (!startsRequest(post) || !Cursor::of(post)) return {};
  const flow::Cfg& cfg = context.facts.cfg(*post.function);
  const std::vector<ir::Site> stack = stackOf(detection, 0);
  const auto use = std::ranges::find(stack, post.function, &ir::Site::function);
  const ir::Stmt* user = use == stack.end() ? nullptr : cfg.stmtOf(*use->expr);
  Editor editor(context.program, *post.function);
  for (const Wait& wait : user ? waitsFor(context, editor, post) : std::vector<Wait>()) {
    const rewrite::Body& body = wait.level.siblings();
    const auto obstacle = std::find_if(body.begin() + wait.level.index() + 1, body.end(),
                                       [&](const ir::Stmt& stmt) { return cfg.encloses(stmt, *user); });
    if (obstacle == body.end()) continue;
    const auto late =
        std::find_if(obstacle, body.end(), [&](const ir::Stmt& stmt) { return isWaitFor(stmt, *post.expr); });
    const bool moves = late != body.end() && detection.finding.rule != "overwritten-request";
    moves ? editor.moveBefore(*late, *obstacle) : editor.insertBefore(*obstacle, wait.code);
    std::vector<Fix> fixes;
    offer(fixes, editor,
          (moves ? "Move the wait before " : "Wait for the " + routineName(*post.expr) + " before ") +
              lineOf(context, post.function->locate(obstacle->span), detection.site),
          false);
    return fixes;
  }
  return completePost(context, post);
}

/// A loop of posts into one request, with one wait after it, needs a request for each pass.
std::vector<Fix> useRequestArray(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site post = detection.site;
  const auto inner = startsRequest(post) ? Cursor::of(post)->parent() : std::nullopt;
  const auto loop = inner ? countedLoop(rewrite::writtenLoop(*inner)) : std::nullopt;
  if (!loop || !literalOf(*loop->first) || post.function->language == Language::Cxx ||
      mentions(*requestArgumentOf(*post.expr), *loop->variable))
    return fixes;
  const auto level = Cursor::of(*post.function, *loop->written);
  const rewrite::Body& body = level->siblings();
  const auto wait = std::find_if(body.begin() + level->index(), body.end(),
                                 [&](const ir::Stmt& stmt) { return isWaitFor(stmt, *post.expr); });
  if (wait == body.end()) return fixes;
  Editor editor(context.program, *post.function);
  const ir::Type handle = ir::handleType(mpi::HandleKind::Request);
  const int64_t first = *literalOf(*loop->first);
  const std::string count = editor.shifted(*loop->limit, loop->includesLimit - first);
  const std::string requests =
      editor.declare({"requests", handle, editor.isFortran() ? ":" : editor.shifted(*loop->limit, loop->includesLimit)},
                     *loop->written);
  const std::string counter = nameOf(context.program, *post.function, *loop->variable);
  if (editor.isFortran()) {
    const std::string bounds = first == 1 ? count : std::to_string(first) + ":" + editor.text(*loop->limit);
    editor.insertBefore(*loop->written,
                        {rewrite::statement(editor.keyword("allocate") + "(" + requests + "(" + bounds + "))")});
    editor.insertAfter(*wait, {rewrite::statement(editor.keyword("deallocate") + "(" + requests + ")")});
  }
  editor.replaceArgument(*post.expr, Role::Request,
                         editor.isFortran() ? requests + "(" + counter + ")" : "&" + requests + "[" + counter + "]");
  const std::string start = editor.isFortran() || first == 0 ? requests : requests + " + " + std::to_string(first);
  editor.replaceCall(*rewrite::soleMpiCall(*wait), routineFor(Operation::WaitAll),
                     {{Role::RequestCount, count}, {Role::Requests, start}});
  if (first >= 0) offer(fixes, editor, "Keep a request for each pass, and wait for all", false);
  return fixes;
}

std::vector<Fix> completeSite(const Context& context, const Detection& detection) {
  return completePost(context, detection.site);
}

const Registration unfinishedArray{Fixer{"unfinished-request", useRequestArray}};
const Registration unfinished{Fixer{"unfinished-request", completeSite}};
const Registration missing{Fixer{"missing-wait", completeSite}};
const Registration overwrittenArray{Fixer{"overwritten-request", useRequestArray}};
const Registration overwritten{Fixer{"overwritten-request", waitBeforeUse}};
const Registration accessed{Fixer{"pending-buffer-access", waitBeforeUse}};
const Registration released{Fixer{"pending-buffer-released", waitBeforeUse}};

}  // namespace
}  // namespace mpils::rules
