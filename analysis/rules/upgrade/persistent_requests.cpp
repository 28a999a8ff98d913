#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/refactoring.h"

namespace mpils::rules {
namespace {

using mpi::Operation;
using mpi::Role;

/// Whether the loop leaves the argument as it is; of an address, where it points and not what is there.
bool isInvariant(const Context& context, const ir::Function& function, const flow::Effects& loop, const ir::Expr& expr,
                 bool isValue) {
  if (expr.kind == ir::ExprKind::AddressOf)
    return ir::isPlace(expr.operands[0]) && isInvariant(context, function, loop, expr.operands[0], false);
  if (isValue && expr.kind != ir::ExprKind::Cast) {
    const flow::Effects& effects = context.facts.effectsOf(function, expr);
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

bool isCollective(const ir::Site& call) { return ir::routineOf(*call.expr)->category == mpi::Category::Collective; }

/// The calls directly in one loop that could be set up before it.
class Repetition {
 public:
  Repetition(const Context& context, const ir::Function& function, const edit::Cursor& loop)
      : context_(context),
        function_(function),
        body_(loop.stmt().body),
        loop_(edit::writtenLoop(loop)),
        effects_(context.facts.effectsOf(function, loop_)) {}

  const ir::Stmt& loop() const { return loop_; }

  /// Those that post into the variable that `call` does.
  std::vector<ir::Site> postsBeside(const ir::Expr& call) const {
    const ir::Expr* requests = baseOf(*requestArgumentOf(call));
    std::vector<ir::Site> posts;
    for (const ir::Stmt& stmt : body_) {
      const ir::Expr* other = edit::soleMpiCall(stmt);
      if (requests && other && requestArgumentOf(*other) && !isWait(*other) &&
          mentions(*requestArgumentOf(*other), *requests))
        posts.push_back({&function_, other});
    }
    return posts;
  }

  /// Empty if the calls may become persistent.
  std::string obstacleTo(const std::vector<ir::Site>& calls) const {
    if (effects_.mayLeave) return "a jump out of the loop would leave the requests unfreed";
    for (const ir::Site& call : calls) {
      if (std::string obstacle = obstacleIn(call); !obstacle.empty()) return obstacle;
    }
    const ir::Expr* request = requestArgumentOf(*calls.front().expr);
    if (!request || isOnlyPostedAndAwaited(calls, *baseOf(*request))) return {};
    return "`" + nameOf(context_.program, function_, *request) +
           "` is used by more than these calls and a wait after them";
  }

  /// One MPI_Start for each request keeps the order of the posts, which MPI_Startall doesn't promise.
  std::vector<Fix> fixesFor(const std::vector<ir::Site>& calls) const {
    std::vector<Fix> fixes;
    edit::Editor editor(context_.program, function_);
    std::vector<const ir::Expr*> exprs(calls.size());
    std::ranges::transform(calls, exprs.begin(), &ir::Site::expr);
    const edit::Code protection = protectBuffers(context_.facts, editor, exprs);
    const ir::Stmt& first = edit::Cursor::of(calls.front())->stmt();
    if (!protection.empty()) editor.insertBefore(first, protection);
    if (const ir::Expr* request = requestArgumentOf(*exprs.front())) {
      if (const ir::Stmt* declaration = declarationInLoop(*baseOf(*request))) editor.moveBefore(*declaration, loop_);
      for (const ir::Expr* call : exprs) {
        setUp(editor, *ir::routineOf(*call), editor.argumentsOf(*call));
        editor.replaceCall(*call, routineFor(Operation::Start), editor.argumentsOf(*call));
      }
      if (!protection.empty()) editor.insertAfter(*lastUseOf(*baseOf(*request)), protection);
    } else {
      startAndWait(editor, first);
      if (!protection.empty()) editor.insertAfter(first, protection);
    }
    offer(fixes, editor, isCollective(calls.front()) ? "Use a persistent collective" : "Use persistent requests",
          false);
    return fixes;
  }

 private:
  static bool isWait(const ir::Expr& call) {
    return ir::routineOf(call)->operation == Operation::Wait || ir::routineOf(call)->operation == Operation::WaitAll;
  }

  const ir::Stmt* declarationInLoop(const ir::Expr& variable) const {
    const auto found = std::ranges::find_if(body_, [&](const ir::Stmt& stmt) {
      return stmt.kind == ir::StmtKind::Declare && ir::isSameExpr(stmt.exprs.front(), variable);
    });
    return found == body_.end() ? nullptr : &*found;
  }

  const ir::Stmt* lastUseOf(const ir::Expr& variable) const {
    return &*std::find_if(body_.rbegin(), body_.rend(), [&](const ir::Stmt& stmt) { return mentions(stmt, variable); });
  }

  /// A program may set up a handle or a buffer only if the loop will have a pass, and the new calls come before that.
  bool mayBeUnsetWithoutPass(const ir::Expr& argument) const {
    const ir::Expr* variable = baseOf(argument);
    if (!variable || (variable->type->kind != ir::TypeKind::Pointer && argument.type->kind == ir::TypeKind::Pointer))
      return false;
    const flow::Facts& facts = context_.facts;
    const flow::Cfg& cfg = facts.cfg(function_);
    const flow::Trace writes =
        facts.writesBefore(function_, cfg.nodeOf(argument), facts.regionOf(function_, *variable));
    return std::ranges::any_of(writes.sites, [&](const ir::Site& write) {
      const ir::Stmt* stmt = write.function == &function_ ? cfg.stmtOf(*write.expr) : nullptr;
      const ir::Stmt* outer = stmt ? cfg.parentOf(*stmt) : nullptr;
      return outer && outer->kind == ir::StmtKind::If && outer->otherwise.empty() && !cfg.encloses(*outer, loop_);
    });
  }

  std::string obstacleIn(const ir::Site& call) const {
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    if (routine.form == mpi::Form::Persistent ||
        (!routine.sibling(mpi::Form::Persistent) && &routine != &routineFor(Operation::Sendrecv)))
      return std::string(routine.name) + " has no persistent form";
    if (isCollective(call) && (!isMadeByAllHere(context_, call) ||
                               context_.facts.guardOf(function_, loop_).kind != context_.facts.guardOf(call).kind))
      return std::string(notMadeByAllHere);
    for (size_t index = 0; index < routine.parameters.size(); ++index) {
      const mpi::Parameter& parameter = routine.parameters[index];
      const ir::Expr& argument = call.expr->operands[index];
      const auto name = [&] { return "`" + nameOf(context_.program, function_, argument) + "`"; };
      if (parameter.role == Role::Status) continue;
      const bool isMoved =
          parameter.role == Role::Request && baseOf(argument) && declarationInLoop(*baseOf(argument)) &&
          !visibleVariable(context_.facts, function_, loop_, function_.locals[baseOf(argument)->integer].name);
      if (!isMoved && !isVisible(context_.facts, {&function_, &argument}, function_, loop_) &&
          isInvariant(context_, function_, effects_, argument, true))
        return name() + " is declared inside the loop";
      if (!isInvariant(context_, function_, effects_, argument, true))
        return (parameter.isAddress() ? "the address in " + name() : name()) + " changes in the loop";
      const bool isResource = parameter.role == Role::Comm || parameter.type == mpi::ValueType::Choice ||
                              (parameter.handle == mpi::HandleKind::Datatype);
      if (isResource && mayBeUnsetWithoutPass(argument)) return name() + " may not be set up if the loop has no pass";
      if (parameter.isArray && context_.facts.mayWrite(effects_, {context_.facts.targetOf(function_, argument)}))
        return name() + " is written in the loop";
    }
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
      if (!isPassedInPlace(context_.facts, function_, *buffer.address))
        return "`" + nameOf(context_.program, function_, *buffer.address) + "` may be passed as a copy";
    }
    return {};
  }

  /// Whether each post has a request of its own in the local `requests`, and waits are all that ever uses it besides.
  bool isOnlyPostedAndAwaited(const std::vector<ir::Site>& posts, const ir::Expr& requests) const {
    if (requests.kind != ir::ExprKind::Local || requests.integer < function_.parameterCount) return false;
    const ir::Expr* last = edit::soleMpiCall(*lastUseOf(requests));
    auto uses = std::ranges::count_if(
        body_, [&](const ir::Stmt& stmt) { return edit::soleMpiCall(stmt) && mentions(stmt, requests); });
    ir::forEachStmt(function_.body, [&](const ir::Stmt& stmt) {
      uses += stmt.kind == ir::StmtKind::Declare && ir::isSameExpr(stmt.exprs[0], requests);
    });
    ir::forEachExpr(function_.body, [&](const ir::Expr& expr) {
      uses -= expr.kind == ir::ExprKind::Local && expr.integer == requests.integer;
    });
    const auto hasOwnSlot = [&](const ir::Site& post) {
      return std::ranges::count_if(posts, [&](const ir::Site& other) {
               return ir::isSameExpr(*requestArgumentOf(*other.expr), *requestArgumentOf(*post.expr));
             }) == 1;
    };
    return uses == 0 && last && isWait(*last) && std::ranges::all_of(posts, hasOwnSlot);
  }

  void setUp(edit::Editor& editor, const mpi::Routine& routine, const edit::Arguments& arguments) const {
    editor.insertBefore(loop_, {editor.call(*routine.sibling(mpi::Form::Persistent), arguments)});
    editor.insertAfter(loop_, {editor.call(routineFor(Operation::RequestFree), arguments)});
  }

  /// A blocking call becomes the last wait, and so keeps its status. MPI_Sendrecv takes two requests.
  void startAndWait(edit::Editor& editor, const ir::Stmt& stmt) const {
    const ir::Expr& call = *edit::soleMpiCall(stmt);
    const bool isPair = ir::routineOf(call)->operation == Operation::Sendrecv;
    const ir::Type handle = ir::handleType(mpi::HandleKind::Request);
    const std::string name = editor.declare({isPair ? "requests" : "request", handle, isPair ? "2" : ""}, loop_);
    edit::Arguments arguments = editor.argumentsOf(call);
    arguments[Role::Request] = editor.addressOf(isPair ? editor.element(name, 0) : name, handle);
    setUp(editor, isPair ? routineFor(Operation::Recv) : *ir::routineOf(call), arguments);
    edit::Code code{editor.call(routineFor(Operation::Start), arguments)};
    editor.replaceCall(call, routineFor(Operation::Wait), arguments);
    if (isPair) {
      arguments[Role::Request] = editor.addressOf(editor.element(name, 1), handle);
      arguments.erase(Role::Status);
      setUp(editor, routineFor(Operation::Send), arguments);
      code.push_back(editor.call(routineFor(Operation::Start), arguments));
      code.push_back(editor.call(routineFor(Operation::Wait), arguments));
    }
    editor.insertBefore(stmt, code);
  }

  const Context& context_;
  const ir::Function& function_;
  const edit::Body& body_;
  const ir::Stmt& loop_;
  flow::Effects effects_;
};

/// The loop whose body holds the call as a statement of its own.
std::optional<edit::Cursor> loopOf(const ir::Site& call) {
  const auto cursor = edit::Cursor::of(call);
  const auto outer = cursor && edit::soleMpiCall(cursor->stmt()) == call.expr ? cursor->parent() : std::nullopt;
  return outer && ir::isLoop(outer->stmt()) && !outer->stmt().fromMacro ? outer : std::nullopt;
}

bool isLong(const Context& context, const ir::Function& function, const ir::Stmt& stmt) {
  constexpr size_t fewestPasses = 20;
  const auto loop = ir::plainLoop(stmt);
  const ValueSet passes = loop ? Values(context.facts).iterationsOf(function, *loop) : std::nullopt;
  return !passes || passes->size() >= fewestPasses;
}

void check(const Context& context, std::vector<Detection>& found) {
  if (!context.runs.faults.empty()) return;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    const bool isPost = ir::routineOf(*call.expr)->form == mpi::Form::Nonblocking && requestArgumentOf(*call.expr);
    const auto loop = isPost && !call.function->hasErrors ? loopOf(call) : std::nullopt;
    if (!loop) continue;
    const Repetition repetition(context, *call.function, *loop);
    const std::vector<ir::Site> posts = repetition.postsBeside(*call.expr);
    if (posts.empty() || posts.front() != call || (posts.size() < 2 && !isCollective(call)) ||
        !repetition.obstacleTo(posts).empty() || !isLong(context, *call.function, repetition.loop()))
      continue;
    const bool isOne = posts.size() == 1;
    report(found, call, Severity::Hint,
           (isOne ? "This " + routineName(*call.expr) + " has"
                  : "These " + std::to_string(posts.size()) + " requests have") +
               " the same arguments in every pass of the loop on " +
               lineOf(context, context.program.locate(*call.function, repetition.loop().span), call) +
               (isOne ? ", so it" : ", so they") + " can be set up once")
        .partners = posts;
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  return Repetition(context, *detection.site.function, *loopOf(detection.site)).fixesFor(detection.partners);
}

const Registration registration{Rule{
    .id = RuleId::PersistentRequests,
    .family = Family::Upgrade,
    .what = "A long loop posts the same nonblocking sends, receives or, with MPI 4.0, collectives in every pass.",
    .why = "A persistent request is checked and set up once. Whether that pays depends on the library.",
    .example = "for (step = 0; step < steps; step++) {\n  MPI_Irecv(in, n, MPI_DOUBLE, left, 0, comm, &r[0]);\n"
               "  MPI_Isend(out, n, MPI_DOUBLE, right, 0, comm, &r[1]);\n  MPI_Waitall(2, r, MPI_STATUSES_IGNORE);\n}",
    .remedy = "Create the requests before the loop, start them in it and free them after it. The fix is not marked "
              "safe, because the arguments are then checked even if the loop never runs.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace

std::optional<Refactoring> makePersistent(const Context& context, const ir::Site& call) {
  const bool movesData = isCollective(call) || sendsMessage(*call.expr) || receivesMessage(*call.expr);
  if (!movesData || ir::routineOf(*call.expr)->form == mpi::Form::Persistent ||
      !edit::Cursor::of(call)->innermostLoop())
    return std::nullopt;
  const std::string title = isCollective(call) ? "Use a persistent collective" : "Use persistent requests";
  const auto loop = loopOf(call);
  if (!loop) return refused(title, "the call is not made in every pass of the loop");
  const Repetition repetition(context, *call.function, *loop);
  const std::vector<ir::Site> calls =
      requestArgumentOf(*call.expr) ? repetition.postsBeside(*call.expr) : std::vector{call};
  if (calls.empty()) return refused(title, "the request is not a variable");
  if (std::string obstacle = repetition.obstacleTo(calls); !obstacle.empty())
    return refused(title, std::move(obstacle));
  Refactoring refactoring = firstOf(repetition.fixesFor(calls), title);
  if (std::ranges::any_of(calls, isCollective))
    refactoring.mpiVersion = routineFor(Operation::Bcast, mpi::Form::Persistent).sinceVersion;
  return refactoring;
}

}  // namespace mpils::rules
