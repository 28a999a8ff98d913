// Calls that open and close things: MPI itself, datatypes and other handles, and the epochs of windows.
#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/rules/lifecycle/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/parties.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using edit::Body;
using edit::Cursor;
using edit::Editor;
using mpi::Operation;
using mpi::Role;

bool isCallOf(const ir::Stmt& stmt, Operation operation) {
  const ir::Expr* call = edit::soleMpiCall(stmt);
  return call && ir::routineOf(*call)->operation == operation;
}

bool uses(const Context& context, Operation operation) {
  return std::ranges::any_of(context.facts.mpiCalls(),
                             [&](const ir::Site& call) { return ir::routineOf(*call.expr)->operation == operation; });
}

const ir::Stmt* findCall(const Body& body, Operation operation) {
  const auto found = std::ranges::find_if(body, [&](const ir::Stmt& stmt) { return isCallOf(stmt, operation); });
  return found == body.end() ? nullptr : &*found;
}

/// The statement at the top of `main` during which the blamed party made its call.
const ir::Stmt* statementOfMain(const Context& context, const Detection& detection) {
  const std::vector<ir::Site> stack = stackOf(detection, 0);
  const auto cursor =
      !stack.empty() && stack.back().function == context.program.entry ? Cursor::of(stack.back()) : std::nullopt;
  return cursor ? &cursor->steps().front().stmt() : nullptr;
}

/// Objects whose destructors call MPI must end before MPI_Finalize, so their part of `main` becomes a block.
void offerScope(const Context& context, const ir::Stmt& finalize, std::vector<Fix>& fixes) {
  const ir::Function& main = *context.program.entry;
  const auto destroysWithMpi = [&](const ir::Stmt& stmt) {
    return stmt.kind == ir::StmtKind::Declare && stmt.exprs.size() > 2 &&
           context.facts.effectsOf(main, stmt.exprs[2]).does.callsMpi;
  };
  const ir::Stmt* first = std::find_if(main.body.data(), &finalize, destroysWithMpi);
  if (first == &finalize) return;
  Editor editor(context.program, main);
  editor.enclose(*first, *(&finalize - 1));
  offer(fixes, editor, "Let `" + nameOf(context.program, main, first->exprs.front()) + "` end before MPI_Finalize",
        false);
}

/// A fence is collective, so it goes outside the branches and loops around the access that hold no fence themselves.
void offerFence(const Context& context, const ir::Site& access, bool opens, bool closes, std::vector<Fix>& fixes) {
  const ir::Expr* window = isMpiCall(access) ? ir::argumentOf(*access.expr, Role::Window) : nullptr;
  auto cursor = window ? Cursor::of(access) : std::nullopt;
  if (!cursor) return;
  while (!findCall(cursor->siblings(), Operation::WinFence) && cursor->parent()) cursor = cursor->parent();
  const auto accesses = [&](const ir::Stmt& stmt) {
    bool found = false;
    ir::forEachExpr(stmt,
                    [&](const ir::Expr& expr) { found |= ir::argumentOf(expr, Role::TargetDisplacement) != nullptr; });
    return found;
  };
  const ir::Stmt *first = &cursor->stmt(), *last = first;
  while (first != cursor->siblings().data() && accesses(*(first - 1))) --first;
  while (last != &cursor->siblings().back() && accesses(*(last + 1))) ++last;
  if (!isVisible(context.facts, {access.function, window}, *access.function, *first)) return;
  Editor editor(context.program, *access.function);
  const edit::Code fence{
      editor.call(routineFor(Operation::WinFence), {{Role::Assertion, "0"}, {Role::Window, editor.text(*window)}})};
  if (opens) editor.insertBefore(*first, fence);
  if (closes) editor.insertAfter(*last, fence);
  offer(fixes, editor,
        !closes ? "Open the epoch with MPI_Win_fence"
        : opens ? "Put the access between two fences"
                : "Close the epoch with MPI_Win_fence",
        false);
}

void offerLock(const Context& context, const ir::Site& access, std::vector<Fix>& fixes) {
  const auto cursor = Cursor::of(access);
  if (!cursor || edit::soleMpiCall(cursor->stmt()) != access.expr) return;
  Editor editor(context.program, *access.function);
  const mpi::Routine &lock = routineFor(Operation::WinLock), &unlock = routineFor(Operation::WinUnlock);
  const std::string target = editor.text(*ir::argumentOf(*access.expr, Role::TargetRank));
  const std::string window = editor.text(*ir::argumentOf(*access.expr, Role::Window));
  editor.insertBefore(cursor->stmt(),
                      {editor.callWith(lock, {editor.constant("MPI_LOCK_EXCLUSIVE"), target, "0", window})});
  editor.insertAfter(cursor->stmt(), {editor.callWith(unlock, {target, window})});
  offer(fixes, editor, "Lock the target for the access", false);
}

}  // namespace

std::vector<Fix> fenceBeforeUse(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site access = partyAt(detection, 1);
  const auto isFence = [](const ir::Site& call) { return ir::routineOf(*call.expr)->operation == Operation::WinFence; };
  if (isMpiCall(access) && ir::argumentOf(*access.expr, Role::TargetDisplacement) &&
      std::ranges::any_of(context.facts.mpiCalls(), isFence))
    offerFence(context, access, false, true, fixes);
  return fixes;
}

std::vector<Fix> initialiseEarlier(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Stmt* early = statementOfMain(context, detection);
  if (!early) return fixes;
  const ir::Function& main = *context.program.entry;
  Editor editor(context.program, main);
  if (const ir::Stmt* init = findCall(main.body, Operation::Init)) {
    editor.moveBefore(*init, *early);
    offer(fixes, editor,
          "Move MPI_Init before " + lineOf(context, context.program.locate(main, early->span), detection.site), false);
  } else if (!uses(context, Operation::Init)) {
    editor.insertBefore(*early, {editor.call(routineFor(Operation::Init), {})});
    const bool ends = uses(context, Operation::Finalize);
    if (!ends) editor.append(main.body, {editor.call(routineFor(Operation::Finalize), {})});
    offer(fixes, editor, ends ? "Insert MPI_Init" : "Insert MPI_Init and MPI_Finalize", false);
  }
  return fixes;
}

std::vector<Fix> finalizeLater(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Function* main = context.program.entry;
  const ir::Stmt* finalize = main ? findCall(main->body, Operation::Finalize) : nullptr;
  if (!finalize) return fixes;
  offerScope(context, *finalize, fixes);
  const ir::Stmt* last = finalize;
  for (const ir::Stmt* stmt = finalize; stmt <= &main->body.back(); ++stmt) {
    if (stmt->kind != ir::StmtKind::Return && context.facts.effectsOf(*main, *stmt).does.callsMpi) last = stmt;
  }
  if (last == finalize) return fixes;
  Editor editor(context.program, *main);
  editor.moveAfter(*finalize, *last);
  offer(fixes, editor,
        "Move MPI_Finalize after " + lineOf(context, context.program.locate(*main, last->span), detection.site), false);
  return fixes;
}

std::vector<Fix> insertFinalize(const Context& context, const Detection&) {
  std::vector<Fix> fixes;
  const ir::Function* main = context.program.entry;
  if (!main || findCall(main->body, Operation::Finalize)) return fixes;
  Editor editor(context.program, *main);
  editor.append(main->body, {editor.call(routineFor(Operation::Finalize), {})});
  offer(fixes, editor, "Insert MPI_Finalize", false);
  return fixes;
}

std::vector<Fix> insertCommit(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const ir::Site constructor = detection.fault ? partyAt(detection, 1) : detection.site;
  const ir::Expr* type = isMpiCall(constructor) ? ir::argumentOf(*constructor.expr, Role::NewType) : nullptr;
  const auto cursor = Cursor::of(constructor);
  if (!type || !cursor || edit::soleMpiCall(cursor->stmt()) != constructor.expr) return fixes;
  Editor editor(context.program, *constructor.function);
  editor.insertAfter(cursor->stmt(), {editor.callWith(routineFor(Operation::TypeCommit), {editor.text(*type)})});
  offer(fixes, editor, "Insert MPI_Type_commit", true);
  return fixes;
}

std::vector<Fix> insertFree(const Context& context, const Detection& detection) {
  struct Release {
    Role created;
    Operation frees;
  };
  constexpr Release releases[] = {{Role::NewComm, Operation::CommFree},   {Role::NewType, Operation::TypeFree},
                                  {Role::NewGroup, Operation::GroupFree}, {Role::NewOp, Operation::OpFree},
                                  {Role::NewWindow, Operation::WinFree},  {Role::NewFile, Operation::FileClose}};
  std::vector<Fix> fixes;
  const auto cursor = isMpiCall(detection.site) ? Cursor::of(detection.site) : std::nullopt;
  for (const auto& [created, frees] : releases) {
    const ir::Expr* address = cursor ? ir::argumentOf(*detection.site.expr, created) : nullptr;
    const ir::Expr* handle = address ? ir::placeAt(*address) : nullptr;
    if (!handle || handle->kind != ir::ExprKind::Local) continue;
    const Body& body = cursor->siblings();
    const ir::Stmt& last =
        *std::find_if(body.rbegin(), body.rend(), [&](const ir::Stmt& stmt) { return mentions(stmt, *handle); });
    Editor editor(context.program, *detection.site.function);
    const edit::Code code{editor.callWith(routineFor(frees), {editor.text(*address)})};
    // A window's memory may be read until the end.
    const ir::Stmt* finalize = findCall(body, Operation::Finalize);
    if (created == Role::NewWindow && finalize)
      editor.insertBefore(*finalize, code);
    else if (last.kind != ir::StmtKind::Return)
      editor.insertAfter(last, code);
    offer(fixes, editor, "Insert " + std::string(routineFor(frees).name), false);
  }
  return fixes;
}

std::vector<Fix> openEpoch(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (!isMpiCall(detection.site) || !ir::argumentOf(*detection.site.expr, Role::TargetDisplacement)) return fixes;
  offerFence(context, detection.site, true, !uses(context, Operation::WinFence), fixes);
  if (uses(context, Operation::WinFence)) return fixes;
  offerLock(context, detection.site, fixes);
  if (uses(context, Operation::WinLock)) std::ranges::reverse(fixes);
  return fixes;
}

std::vector<Fix> closeEpoch(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  for (const ir::Site& site : {partyAt(detection, 0), partyAt(detection, 1)}) {
    if (!isMpiCall(site) || !Cursor::of(site)) continue;
    const Operation operation = ir::routineOf(*site.expr)->operation;
    if (ir::argumentOf(*site.expr, Role::TargetDisplacement)) offerFence(context, site, false, true, fixes);
    if (operation != Operation::WinLock && operation != Operation::WinLockAll) continue;
    const Cursor cursor = *Cursor::of(site);
    const ir::Stmt* last = &cursor.stmt();
    for (const ir::Stmt* stmt = last; stmt <= &cursor.siblings().back() && !isCallOf(*stmt, Operation::WinFree);
         ++stmt) {
      if (context.facts.effectsOf(*site.function, *stmt).does.oneSided) last = stmt;
    }
    const mpi::Routine& unlock =
        routineFor(operation == Operation::WinLock ? Operation::WinUnlock : Operation::WinUnlockAll);
    Editor editor(context.program, *site.function);
    editor.insertAfter(*last, {editor.call(unlock, editor.argumentsOf(*site.expr))});
    offer(fixes, editor, "Insert " + std::string(unlock.name), false);
  }
  return fixes;
}

}  // namespace mpils::rules
