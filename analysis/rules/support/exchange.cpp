#include "analysis/rules/support/exchange.h"

#include <algorithm>
#include <set>

#include "analysis/ir/buffers.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;
using mpi::Operation;
using mpi::Role;

bool canBePosted(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt) {
  const ir::Expr* call = edit::soleMpiCall(stmt);
  if (!call || stmt.fromMacro || call->fromMacro) return false;
  const mpi::Routine& routine = *ir::routineOf(*call);
  const bool isPlain = routine.operation == Operation::Send || routine.operation == Operation::Recv ||
                       (routine.operation == Operation::Sendrecv && &stmt.exprs.front() == call) ||
                       (routine.category == mpi::Category::Collective && routine.operation != Operation::Barrier);
  return isPlain && routine.form == mpi::Form::Blocking && routine.sendMode == mpi::SendMode::Standard &&
         !routine.isLargeCount && routine.sibling(mpi::Form::Nonblocking) &&
         std::ranges::all_of(ir::buffersOf(*call), [&](const ir::BufferArgument& buffer) {
           return isPassedInPlace(facts, function, *buffer.address);
         });
}

std::vector<Exchange::Call> callsIn(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt) {
  if (canBePosted(facts, function, stmt)) return {{&stmt, edit::soleMpiCall(stmt)}};
  if (stmt.kind != ir::StmtKind::If || stmt.fromMacro || !stmt.otherwise.empty()) return {};
  const flow::Effects& test = facts.effectsOf(function, stmt.exprs.front());
  if (!test.writes.empty() || test.does != flow::Behaviour()) return {};
  std::vector<Exchange::Call> calls;
  for (const ir::Stmt& inner : stmt.body) {
    if (!canBePosted(facts, function, inner) || !isBlockingTransfer(*edit::soleMpiCall(inner))) return {};
    calls.push_back({&inner, edit::soleMpiCall(inner), true});
  }
  return calls;
}

/// Whether `later` can be posted while `earlier` is pending. Statuses and error codes are set in order all the same.
bool canOverlap(const flow::Facts& facts, const ir::Function& function, const ir::Expr& earlier,
                const ir::Stmt& later) {
  const flow::Effects& effects = facts.effectsOf(function, later);
  if (facts.conflict(bufferEffects(facts, {&function, &earlier}), effects)) return false;
  const ir::Expr* status = ir::argumentOf(earlier, Role::Status);
  return !keepsStatus(status) || !facts.mayRead(effects, {facts.targetOf(function, *status)});
}

bool isContiguousSection(const ir::Expr& place) {
  bool isPartial = false;
  for (size_t index = 1; index < place.operands.size(); ++index) {
    const ir::Expr& subscript = place.operands[index];
    const auto isAbsent = [&](size_t bound) { return subscript.operands[bound].kind == ExprKind::Absent; };
    const bool isRange = subscript.kind == ExprKind::Section;
    if (subscript.type->kind == ir::TypeKind::Array && !isRange) return false;
    if (isRange && (isPartial || !isAbsent(2))) return false;
    isPartial |= !isRange || !isAbsent(0) || !isAbsent(1);
  }
  return true;
}

bool isPointerAssigned(const ir::Program& program, const ir::Function& function, const ir::Expr& base) {
  bool found = false;
  const auto visit = [&](const ir::Expr& expr) {
    if (expr.kind != ExprKind::Assign || expr.operands[0].type->kind != ir::TypeKind::Pointer ||
        literalOf(expr.operands[1]))
      return;
    const ir::Expr& pointer = expr.operands[0];
    found |= pointer.kind == base.kind && pointer.name == base.name && pointer.integer == base.integer;
  };
  for (const ir::Function* other : program.functions) {
    if (other == &function || base.kind != ExprKind::Local) ir::forEachExpr(other->body, visit);
  }
  return found;
}

}  // namespace

flow::Effects bufferEffects(const flow::Facts& facts, const ir::Site& call) {
  flow::Effects effects = facts.effectsOf(*call.function, *call.expr);
  const std::vector<ir::BufferArgument> buffers = ir::buffersOf(*call.expr);
  const auto isOther = [&](const flow::Access& access) {
    return std::ranges::find(buffers, access.expr, &ir::BufferArgument::address) == buffers.end();
  };
  std::erase_if(effects.reads, isOther);
  std::erase_if(effects.writes, isOther);
  effects.does = {};
  return effects;
}

bool isIndependent(const flow::Facts& facts, const ir::Site& call, const ir::Stmt& stmt) {
  const flow::Effects& effects = facts.effectsOf(*call.function, stmt);
  const flow::Behaviour& does = effects.does;
  if (effects.mayLeave || effects.mayBeEntered || does.callsMpi || does.doesIo() || does.readsClock || does.ends ||
      does.unknown)
    return false;
  const flow::Effects& own = facts.effectsOf(*call.function, *facts.cfg(*call.function).stmtOf(*call.expr));
  // The message may be what says that memory which others can reach is ready.
  return !facts.conflict(own, effects) && !touchesExposed(facts, {.writes = bufferEffects(facts, call).writes}) &&
         !touchesExposed(facts, effects);
}

std::string describeDependence(const flow::Facts& facts, const ir::Site& call, const ir::Stmt& stmt) {
  const ir::Function& function = *call.function;
  const auto lineOf = [&](ir::Span span) {
    return ir::describeLine(facts.program(), facts.program().locate(function, span),
                            facts.program().locate(function).path);
  };
  const flow::Effects& effects = facts.effectsOf(function, stmt);
  const flow::Effects own = facts.effectsOf(function, *call.expr);
  const auto clash = [&](const std::vector<flow::Access>& theirs, const std::vector<flow::Access>& ours,
                         const char* verb) {
    for (const flow::Access& access : theirs) {
      const auto mine = std::ranges::find_if(
          ours, [&](const flow::Access& each) { return each.expr && facts.mayOverlap(each.region, access.region); });
      if (mine == ours.end()) continue;
      return "`" + nameOf(facts.program(), function, *mine->expr) +
             (mine->region == access.region ? "` is " : "` may be ") + verb + " on " +
             lineOf(access.expr ? access.expr->span : stmt.span);
    }
    return std::string();
  };
  const flow::Effects buffers = bufferEffects(facts, call);
  const flow::Behaviour& does = effects.does;
  for (const std::string& text :
       {clash(effects.writes, buffers.reads, "written"), clash(effects.writes, buffers.writes, "written"),
        clash(effects.reads, buffers.writes, "read")}) {
    if (!text.empty()) return text;
  }
  const std::string line = lineOf(stmt.span);
  if (effects.mayLeave || effects.mayBeEntered || does.ends) return "control may leave or enter on " + line;
  if (does.callsMpi) return line + " calls MPI";
  if (does.unknown) return line + " runs code that is not at hand, or not the same in every build";
  if (does.doesIo() || does.readsClock) return line + (does.readsClock ? " reads a clock" : " does input or output");
  const std::string argument = clash(effects.writes, own.reads, "written") + clash(effects.reads, own.writes, "read");
  return argument.empty() ? "memory may be touched behind the code's back on " + line : argument;
}

bool isPassedInPlace(const flow::Facts& facts, const ir::Function& function, const ir::Expr& address) {
  const ir::Expr* base = baseOf(address);
  if (!base || !isFortran(function.language)) return base != nullptr;
  const ir::Expr* place = ir::placeAt(address);
  if (place && place->type->kind != ir::TypeKind::Array) return true;
  if (place && place->kind == ExprKind::Index && !isContiguousSection(*place)) return false;
  if (base->kind == ExprKind::Member && base->operands.front().type->kind == ir::TypeKind::Array) return false;
  if (base->kind == ExprKind::Local && base->integer < function.parameterCount) {
    const std::vector<ir::Expr>& dimensions = function.locals[base->integer].dimensions;
    if (dimensions.empty())
      return base->type->element->kind != ir::TypeKind::Array || !base->type->element->bounds.empty();
    return dimensions.back().operands[1].kind != ExprKind::Absent;
  }
  return base->type->kind != ir::TypeKind::Pointer || !isPointerAssigned(facts.program(), function, *base);
}

edit::Code protectBuffers(const flow::Facts& facts, edit::Editor& editor, const std::vector<const ir::Expr*>& calls) {
  edit::Code code;
  if (!editor.isFortran()) return code;
  const ir::Function& function = editor.function();
  std::set<int64_t> done;
  std::string attributed, address;
  for (const ir::Expr* call : calls) {
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call)) {
      const ir::Expr* root = baseOf(*buffer.address);
      while (root && root->kind == ExprKind::Member) root = baseOf(root->operands.front());
      if (!root || root->kind != ExprKind::Local || !done.insert(root->integer).second) continue;
      const ir::Variable& variable = function.locals[root->integer];
      if (variable.isAsynchronous || variable.isVolatile || variable.intent == ir::Intent::In) continue;
      const std::string_view spelled = ir::textOf(facts.program(), function, root->span);
      const std::string name =
          spelled.size() == variable.name.str().size() ? std::string(spelled) : variable.name.str();
      if (root->integer >= function.parameterCount) {
        attributed += (attributed.empty() ? "" : ", ") + name;
        continue;
      }
      // On a dummy argument, the attribute would change the procedure's interface. Any call that takes the buffer
      // does instead; MPI_F_sync_reg is meant for that, but MPICH has it only in mpi_f08.
      if (address.empty()) {
        address = editor.freshName("address");
        editor.specify(editor.keyword("integer") + "(" + editor.constant("MPI_ADDRESS_KIND") + ") :: " + address);
      }
      code.push_back(editor.callWith(routineFor(Operation::GetAddress), {name, address}));
    }
  }
  if (!attributed.empty()) editor.specify(editor.keyword("asynchronous") + " :: " + attributed);
  return code;
}

Exchange exchangeAt(const flow::Facts& facts, const ir::Function& function, const edit::Body& body, size_t begin) {
  Exchange exchange{&function, &body, begin, begin};
  for (; exchange.end < body.size(); ++exchange.end) {
    std::vector<Exchange::Call> calls = exchange.calls;
    for (const Exchange::Call& call : callsIn(facts, function, body[exchange.end])) {
      const auto canJoin = [&](const Exchange::Call& earlier) {
        const bool isSameIf = earlier.isGuarded && facts.cfg(function).parentOf(*earlier.stmt) == &body[exchange.end];
        return isBlockingTransfer(*earlier.expr) && isBlockingTransfer(*call.expr) &&
               canOverlap(facts, function, *earlier.expr, isSameIf ? *call.stmt : body[exchange.end]);
      };
      if (!std::ranges::all_of(calls, canJoin)) return exchange;
      calls.push_back(call);
    }
    if (calls.size() == exchange.calls.size()) break;
    exchange.calls = std::move(calls);
  }
  return exchange;
}

edit::Code postExchange(const flow::Facts& facts, edit::Editor& editor, const Exchange& exchange,
                        const ir::Stmt* postBefore) {
  const ir::Stmt& first = postBefore ? *postBefore : (*exchange.body)[exchange.begin];
  int total = 0;
  for (const Exchange::Call& call : exchange.calls)
    total += ir::routineOf(*call.expr)->operation == Operation::Sendrecv ? 2 : 1;
  const ir::Type handle = ir::handleType(mpi::HandleKind::Request);
  const std::string requests =
      editor.declare({total == 1 ? "request" : "requests", handle, total == 1 ? "" : std::to_string(total)}, first);

  edit::Code waits;
  int used = 0;
  const auto withRequest = [&](const Exchange::Call& call, edit::Arguments arguments) {
    const std::string request = total == 1 ? requests : editor.element(requests, used++);
    if (call.isGuarded)
      editor.insertBefore(first, {edit::statement(request + " = " + editor.constant("MPI_REQUEST_NULL"))});
    arguments[Role::Request] = editor.addressOf(request, handle);
    return arguments;
  };
  for (const Exchange::Call& call : exchange.calls) {
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    const edit::Arguments arguments = withRequest(call, editor.argumentsOf(*call.expr));
    const ir::Expr* status = ir::argumentOf(*call.expr, Role::Status);
    const flow::NodeId node = facts.cfg(*exchange.function).nodeOf(*call.expr);
    if (keepsStatus(status) &&
        (total == 1 || facts.isLiveAfter(*exchange.function, node, facts.targetOf(*exchange.function, *status)))) {
      // Waiting for a null request would empty a status that the call would have left alone.
      if (call.isGuarded && facts.isLiveAfter(*exchange.function, node, facts.targetOf(*exchange.function, *status)))
        editor.fail();
      waits.push_back(editor.call(routineFor(Operation::Wait), arguments));
    }
    if (routine.operation == Operation::Sendrecv) {
      editor.replace(*call.stmt,
                     {editor.call(routineFor(Operation::Recv, mpi::Form::Nonblocking), arguments),
                      editor.call(routineFor(Operation::Send, mpi::Form::Nonblocking), withRequest(call, arguments))});
    } else if (postBefore) {
      editor.insertBefore(*postBefore, {editor.call(*routine.sibling(mpi::Form::Nonblocking), arguments)});
      editor.remove(*call.stmt);
    } else {
      editor.replaceCall(*call.expr, *routine.sibling(mpi::Form::Nonblocking), arguments);
    }
  }
  if (total > 1)
    waits.push_back(editor.call(routineFor(Operation::WaitAll),
                                {{Role::RequestCount, std::to_string(total)}, {Role::Requests, requests}}));
  else if (waits.empty())
    waits.push_back(editor.call(routineFor(Operation::Wait), {{Role::Request, editor.addressOf(requests, handle)}}));
  std::vector<const ir::Expr*> calls(exchange.calls.size());
  std::ranges::transform(exchange.calls, calls.begin(), &Exchange::Call::expr);
  std::ranges::move(protectBuffers(facts, editor, calls), std::back_inserter(waits));
  return waits;
}

bool touchesExposed(const flow::Facts& facts, const flow::Effects& effects) {
  const auto isExposed = [&](const flow::Access& access) { return facts.isExposed(access.region); };
  return std::ranges::any_of(effects.reads, isExposed) || std::ranges::any_of(effects.writes, isExposed);
}

}  // namespace mpils::rules
