// Completes a request before its buffer is next used or the request is lost, and as late as that allows.
#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/request/fixes.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/parties.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/blocks.h"

namespace mpils::rules {
namespace {

using edit::Cursor;
using edit::Editor;
using mpi::Operation;
using mpi::Role;

/// A wait for the requests of one post, as it would be written beside `level`, a statement around that post.
struct Wait {
  Cursor level;
  edit::Code code;
};

bool startsRequest(const ir::Site& site) { return isMpiCall(site) && ir::argumentOf(*site.expr, Role::Request); }

bool isWaitFor(const ir::Stmt& stmt, const ir::Expr& post) {
  const ir::Expr* call = edit::soleMpiCall(stmt);
  return call && ir::routineOf(*call)->operation == Operation::Wait && requestArgumentOf(*call) &&
         ir::isSameExpr(*requestArgumentOf(*call), *requestArgumentOf(post));
}

edit::Snippet waitFor(Editor& editor, const ir::Expr& post) {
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
    const ir::Stmt& stmt = edit::writtenLoop(*outer);
    const auto loop = ir::plainLoop(stmt);
    const auto isSteady = [&](const ir::Expr& expr) {
      return !context.facts.conflict(context.facts.effectsOf(function, stmt), context.facts.effectsOf(function, expr));
    };
    edit::Code code = waits.back().code;
    if (stmt.kind == ir::StmtKind::If && isSteady(stmt.exprs[0]) && editor.canQuote(stmt.exprs[0])) {
      code = {edit::guarded(
          &waits.back().level.siblings() == &stmt.body ? editor.text(stmt.exprs[0]) : editor.negation(stmt.exprs[0]),
          code)};
    } else if (loop && mentions(request, *loop->variable) && isSteady(*loop->limit) && editor.canQuote(*loop->first) &&
               editor.canQuote(*loop->limit)) {
      const bool declares = stmt.kind == ir::StmtKind::Block && stmt.body[0].kind == ir::StmtKind::Declare;
      const std::string limit = editor.text(*loop->limit);
      code = {editor.loopBetween(nameOf(context.program, function, *loop->variable), editor.text(*loop->first),
                                 loop->includesLimit() ? limit : limit + " - 1", code, declares)};
    } else if (!stmt.fromMacro) {
      break;
    }
    if (!isVisible(context.facts, {&function, baseOf(request) ? baseOf(request) : &request}, function, stmt)) break;
    waits.push_back({*Cursor::of(function, stmt), code});
  }
  return waits;
}

/// The first statement after `level` that can't run while the request is pending, or null. Other messages may be what
/// the request is waiting for, so with `passesMessages` they are taken to use other parts of its array.
const ir::Stmt* firstObstacle(const Context& context, const ir::Site& post, const Cursor& level,
                              bool passesMessages = false) {
  const ir::Function& function = *post.function;
  const flow::Effects buffers = bufferEffects(context.facts, post);
  const ir::Expr& request = *ir::argumentOf(*post.expr, Role::Request);
  const flow::Effects& own = context.facts.effectsOf(function, request);
  const ir::Expr* place = ir::placeAt(request);
  for (size_t index = level.index() + 1; index < level.siblings().size(); ++index) {
    const ir::Stmt& stmt = level.siblings()[index];
    const flow::Effects& effects = context.facts.effectsOf(function, stmt);
    const bool frees =
        effects.does.allocates && context.facts.mayWrite(effects, {context.facts.targetOf(function, request)});
    const bool leaves = effects.mayLeave || stmt.kind == ir::StmtKind::Return || effects.does.ends;
    const bool isEnd = stmt.kind == ir::StmtKind::Label || (stmt.isImplicit && stmt.kind == ir::StmtKind::Return);
    if (isEnd) return nullptr;
    if (passesMessages && effects.does.pointToPoint && !leaves && (!place || !mentions(stmt, *place))) continue;
    if (leaves || frees || context.facts.conflict(buffers, effects) || mentions(stmt, place ? *place : request) ||
        (&level.stmt() == context.facts.cfg(function).stmtOf(*post.expr) && context.facts.conflict(own, effects)))
      return &stmt;
  }
  return nullptr;
}

/// The posts of the function into one array of requests.
std::vector<ir::Site> postsInto(const Context& context, const ir::Function& function, const ir::Expr& array) {
  std::vector<ir::Site> posts;
  std::ranges::copy_if(context.facts.mpiCalls(), std::back_inserter(posts), [&](const ir::Site& call) {
    return call.function == &function && startsRequest(call) &&
           ir::routineOf(*call.expr)->form == mpi::Form::Nonblocking && mentions(*requestArgumentOf(*call.expr), array);
  });
  return posts;
}

/// The subscript of a request that lies in an array, or null.
const ir::Expr* subscriptOf(const ir::Expr& post) {
  const ir::Expr& request = *requestArgumentOf(post);
  const ir::Expr& inner = ir::placeAt(request) ? *ir::placeAt(request) : ir::withoutCasts(request);
  const bool isElement = inner.kind == ir::ExprKind::Index || inner.op == ir::Op::Add;
  return isElement && inner.operands.size() == 2 ? &ir::withoutCasts(inner.operands[1]) : nullptr;
}

/// How many requests are pending after `level`, which moves out as far as they are counted. Empty if that isn't known.
std::string pendingCount(const Context& context, Editor& editor, const std::vector<ir::Site>& posts,
                         const ir::Expr& subscript, Cursor& level) {
  const ir::Function& function = editor.function();
  const int64_t origin = editor.isFortran();
  if (literalOf(subscript)) {
    std::set<int64_t> slots;
    for (const ir::Site& post : posts)
      slots.insert(subscriptOf(*post.expr) ? literalOf(*subscriptOf(*post.expr)).value_or(-1) : origin);
    const bool isUnguarded = std::ranges::all_of(
        posts, [&](const ir::Site& post) { return &Cursor::of(post)->siblings() == &level.siblings(); });
    return isUnguarded && slots.size() > 1 && *slots.begin() == origin &&
                   *slots.rbegin() == origin + std::ssize(slots) - 1
               ? std::to_string(slots.size())
               : "";
  }
  const ir::Expr& counter = subscript.kind == ir::ExprKind::PostAssign ? subscript.operands.front() : subscript;
  const auto resets = [&](const ir::Stmt& stmt) {
    const bool assigns = stmt.kind == ir::StmtKind::Expression && stmt.exprs[0].kind == ir::ExprKind::Assign &&
                         stmt.exprs[0].op == ir::Op::None;
    const std::vector<ir::Expr>& sides = assigns ? stmt.exprs[0].operands : stmt.exprs;
    return sides.size() == 2 && ir::isSameExpr(sides[0], counter) && literalOf(sides[1]) == 0;
  };
  const auto isLoopCounter = [&](const ir::CountedLoop& loop) { return ir::isSameExpr(*loop.variable, counter); };
  if (!ir::isPlace(counter) ||
      std::ranges::any_of(countedLoopsAround(context.facts.cfg(function), level.stmt()), isLoopCounter))
    return "";
  for (std::optional<Cursor> outer = level; outer; outer = outer->parent()) {
    if (std::none_of(outer->siblings().data(), &outer->stmt(), resets)) continue;
    level = *outer;
    return editor.text(counter);
  }
  return "";
}

/// One wait for an array whose requests are numbered by a counter, or one after another.
void offerWaitForAll(const Context& context, const ir::Site& post, std::vector<Fix>& fixes) {
  const ir::Function& function = *post.function;
  const ir::Expr *array = baseOf(*requestArgumentOf(*post.expr)), *subscript = subscriptOf(*post.expr);
  if (!array || !subscript) return;
  Editor editor(context.program, function);
  Cursor level = *Cursor::of(post);
  const std::vector<ir::Site> posts = postsInto(context, function, *array);
  const std::string count = pendingCount(context, editor, posts, *subscript, level);
  if (count.empty()) return;
  const auto takesPart = [&](const ir::Stmt& stmt) {
    return context.facts.effectsOf(function, stmt).does.pointToPoint ||
           (stmt.kind == ir::StmtKind::Expression && baseOf(*subscript) && mentions(stmt, *subscript));
  };
  // The exchange goes on until a statement needs its data.
  const ir::Stmt* last = &level.stmt();
  for (const ir::Stmt& stmt : std::span(level.siblings()).subspan(level.index() + 1)) {
    const flow::Effects& effects = context.facts.effectsOf(function, stmt);
    const auto needs = [&](const ir::Site& each) {
      return each.expr->span.begin < stmt.span.begin &&
             context.facts.conflict(bufferEffects(context.facts, each), effects);
    };
    const bool holdsPost = std::ranges::any_of(posts, [&](const ir::Site& each) {
      return context.facts.cfg(function).encloses(stmt, Cursor::of(each)->stmt());
    });
    if (takesPart(stmt) && (holdsPost || !effects.does.collective))
      last = &stmt;
    else if (effects.mayLeave || effects.does.communicates || effects.does.allocates ||
             std::ranges::any_of(posts, needs))
      break;
  }
  editor.insertAfter(*last,
                     {editor.call(routineFor(Operation::WaitAll),
                                  {{Role::RequestCount, count},
                                   {Role::Requests, wholeArray(editor, {.address = requestArgumentOf(*post.expr)})}})});
  offer(fixes, editor, "Insert MPI_Waitall", false);
}

/// A wait for an array whose count stops short of the post's request.
void offerLongerWait(const Context& context, const ir::Site& post, std::vector<Fix>& fixes) {
  const ir::Expr *array = baseOf(*requestArgumentOf(*post.expr)), *subscript = subscriptOf(*post.expr);
  if (!array || !subscript || !literalOf(*subscript)) return;
  Editor editor(context.program, *post.function);
  Cursor level = *Cursor::of(post);
  const std::string posted =
      pendingCount(context, editor, postsInto(context, *post.function, *array), *subscript, level);
  for (const ir::Stmt& stmt : std::span(level.siblings()).subspan(level.index())) {
    const ir::Expr* wait = edit::soleMpiCall(stmt);
    if (!wait || ir::routineOf(*wait)->operation != Operation::WaitAll || !mentions(*wait, *array)) continue;
    const auto count = literalOf(*ir::argumentOf(*wait, Role::RequestCount));
    if (posted.empty() || !count || *count + editor.isFortran() > *literalOf(*subscript)) return;
    editor.replaceArgument(*wait, Role::RequestCount, posted);
    return offer(fixes, editor, "Wait for all " + posted + " requests", false);
  }
}

void offerWait(const Context& context, const ir::Site& post, bool passesMessages, std::vector<Fix>& fixes) {
  Editor editor(context.program, *post.function);
  const std::vector<Wait> waits = waitsFor(context, editor, post);
  if (waits.empty()) return;
  const auto wait = std::ranges::find_if(waits, [&](const Wait& each) {
    return firstObstacle(context, post, each.level, passesMessages) || &each == &waits.back();
  });
  if (const ir::Stmt* obstacle = firstObstacle(context, post, wait->level, passesMessages))
    editor.insertBefore(*obstacle, wait->code);
  else
    editor.append(wait->level.siblings(), wait->code);
  offer(fixes, editor, passesMessages ? "Insert MPI_Wait after the other messages" : "Insert MPI_Wait", false);
}

std::vector<Fix> completePost(const Context& context, const ir::Site& post) {
  std::vector<Fix> fixes;
  if (!startsRequest(post) || !Cursor::of(post)) return fixes;
  offerLongerWait(context, post, fixes);
  if (fixes.empty()) offerWaitForAll(context, post, fixes);
  if (!fixes.empty()) return fixes;
  for (const bool passesMessages : {false, true}) offerWait(context, post, passesMessages, fixes);
  return fixes;
}

}  // namespace

std::vector<Fix> useRequestArray(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site post = detection.site;
  const auto inner = startsRequest(post) ? Cursor::of(post)->parent() : std::nullopt;
  const auto loop = inner ? ir::plainLoop(edit::writtenLoop(*inner)) : std::nullopt;
  if (!loop || !literalOf(*loop->first) || post.function->language == Language::Cxx ||
      mentions(*requestArgumentOf(*post.expr), *loop->variable))
    return fixes;
  const auto level = Cursor::of(*post.function, *loop->written);
  const edit::Body& body = level->siblings();
  const auto wait = std::find_if(body.begin() + level->index(), body.end(),
                                 [&](const ir::Stmt& stmt) { return isWaitFor(stmt, *post.expr); });
  if (wait == body.end()) return fixes;
  Editor editor(context.program, *post.function);
  const ir::Type handle = ir::handleType(mpi::HandleKind::Request);
  const int64_t first = *literalOf(*loop->first);
  const std::string count = editor.shifted(*loop->limit, loop->includesLimit() - first);
  const std::string requests = editor.declare(
      {"requests", handle, editor.isFortran() ? ":" : editor.shifted(*loop->limit, loop->includesLimit())},
      *loop->written);
  const std::string counter = nameOf(context.program, *post.function, *loop->variable);
  if (editor.isFortran()) {
    const std::string bounds = first == 1 ? count : std::to_string(first) + ":" + editor.text(*loop->limit);
    editor.insertBefore(*loop->written,
                        {edit::statement(editor.keyword("allocate") + "(" + requests + "(" + bounds + "))")});
    editor.insertAfter(*wait, {edit::statement(editor.keyword("deallocate") + "(" + requests + ")")});
  }
  editor.replaceArgument(*post.expr, Role::Request,
                         editor.isFortran() ? requests + "(" + counter + ")" : "&" + requests + "[" + counter + "]");
  const std::string start = editor.isFortran() || first == 0 ? requests : requests + " + " + std::to_string(first);
  editor.replaceCall(*edit::soleMpiCall(*wait), routineFor(Operation::WaitAll),
                     {{Role::RequestCount, count}, {Role::Requests, start}});
  if (first >= 0) offer(fixes, editor, "Keep a request for each pass, and wait for all", false);
  return fixes;
}

std::vector<Fix> insertWait(const Context& context, const Detection& detection) {
  return completePost(context, detection.site);
}

std::vector<Fix> waitBeforeUse(const Context& context, const Detection& detection) {
  const ir::Site post = partyAt(detection, 1);
  if (!startsRequest(post) || !Cursor::of(post)) return {};
  const flow::Cfg& cfg = context.facts.cfg(*post.function);
  const bool isNeverAwaited = std::ranges::none_of(context.facts.mpiCalls(), [&](const ir::Site& call) {
    const ir::Expr* array = baseOf(*requestArgumentOf(*post.expr));
    return call.function == post.function && ir::routineOf(*call.expr)->category == mpi::Category::Request && array &&
           mentions(*call.expr, *array);
  });
  std::vector<Fix> fixes;
  isNeverAwaited ? offerWaitForAll(context, post, fixes) : offerLongerWait(context, post, fixes);
  if (!fixes.empty()) return fixes;
  const std::vector<ir::Site> stack = stackOf(detection, 0);
  const auto use = std::ranges::find(stack, post.function, &ir::Site::function);
  const ir::Stmt* user = use == stack.end() ? nullptr : cfg.stmtOf(*use->expr);
  Editor editor(context.program, *post.function);
  for (const Wait& wait : user ? waitsFor(context, editor, post) : std::vector<Wait>()) {
    const edit::Body& body = wait.level.siblings();
    const auto obstacle = std::find_if(body.begin() + wait.level.index() + 1, body.end(),
                                       [&](const ir::Stmt& stmt) { return cfg.encloses(stmt, *user); });
    if (obstacle == body.end()) continue;
    const auto late =
        std::find_if(obstacle, body.end(), [&](const ir::Stmt& stmt) { return isWaitFor(stmt, *post.expr); });
    const bool moves = late != body.end() && detection.finding.rule != RuleId::OverwrittenRequest;
    moves ? editor.moveBefore(*late, *obstacle) : editor.insertBefore(*obstacle, wait.code);
    offer(fixes, editor,
          (moves ? "Move the wait before " : "Wait for the " + routineName(*post.expr) + " before ") +
              lineOf(context, context.program.locate(*post.function, obstacle->span), detection.site),
          false);
    return fixes;
  }
  return completePost(context, post);
}

std::vector<Fix> startAsNull(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Expr* requests = isMpiCall(detection.site) ? requestArgumentOf(*detection.site.expr) : nullptr;
  auto level = requests && baseOf(*requests) ? Cursor::of(detection.site) : std::nullopt;
  if (!level) return fixes;
  const ir::Function& function = *detection.site.function;
  const std::vector<ir::Site> posts = postsInto(context, function, *baseOf(*requests));
  const auto holdsPost = [&](const ir::Stmt& stmt) {
    return context.facts.cfg(function).encloses(stmt, Cursor::of(posts.front())->stmt());
  };
  const ir::Stmt* first = posts.empty() ? nullptr : std::find_if(level->siblings().data(), &level->stmt(), holdsPost);
  const ir::Expr* count = ir::argumentOf(*detection.site.expr, Role::RequestCount);
  constexpr int64_t mostElements = 8;
  if (!first || first == &level->stmt() || edit::soleMpiCall(*first) ||
      (count && !isStartOfVariable(function, *requests)))
    return fixes;
  Editor editor(context.program, function);
  const std::string name =
      count || !ir::placeAt(*requests) ? editor.text(*baseOf(*requests)) : editor.text(*ir::placeAt(*requests));
  const auto clear = [&](const std::string& place) {
    return edit::statement(place + " = " + editor.constant("MPI_REQUEST_NULL"));
  };
  if (editor.isFortran() || (!count && ir::placeAt(*requests))) {
    editor.insertBefore(*first, {clear(name)});
  } else if (count && literalOf(*count).value_or(mostElements + 1) <= mostElements) {
    for (int index = 0; index < *literalOf(*count); ++index)
      editor.insertBefore(*first, {clear(editor.element(name, index))});
  }
  offer(fixes, editor, "Start with MPI_REQUEST_NULL", false);
  return fixes;
}

}  // namespace mpils::rules
