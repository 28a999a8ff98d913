#include "analysis/rules/request/request_store.h"

#include <algorithm>
#include <set>

#include "analysis/ir/buffers.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::Builtin;
using ir::ExprKind;
using ir::TypeKind;
using Kind = RequestEvent::Kind;

bool isIndirect(ir::Type type) { return type->kind == TypeKind::Pointer || type->kind == TypeKind::Vector; }

class StoreFinder {
 public:
  explicit StoreFinder(const flow::Facts& facts) : facts_(facts) {}

  void follow(const ir::Function& function, const ir::Expr& address) {
    const ir::Expr* base = baseOf(address);
    if (!base ||
        std::ranges::any_of(stores, [&](const RequestStore& store) { return store.isNamedBy(function, *base); }))
      return;
    if (base->kind == ExprKind::Local && base->integer < function.parameterCount) {
      if (!parameters.insert({&function, base->integer}).second) return;
      for (const ir::Site& caller : facts_.callersOf(function)) {
        if (caller.expr->kind == ExprKind::Call && size_t(base->integer) < caller.expr->operands.size())
          follow(*caller.function, caller.expr->operands[base->integer]);
      }
      return;
    }
    const bool isMember = base->kind == ExprKind::Member;
    const bool isCommon = isMember && ir::isInCommon(*base);
    if (base->kind == ExprKind::Local && function.locals[base->integer].isVolatile) return;
    stores.push_back({
        .kind = base->kind,
        .function = base->kind == ExprKind::Local ? &function : nullptr,
        .name = isCommon ? base->operands.front().name : base->name,
        .number = base->kind == ExprKind::Global ? 0 : base->integer,
        .displayName = nameOf(facts_.program(), function, *base),
        .isOneObject = !isMember || isCommon,
        .isScalar = ir::isInteger(base->type) || base->type->kind == TypeKind::Handle,
    });
  }

  std::vector<RequestStore> stores;
  std::set<std::pair<const ir::Function*, int64_t>> parameters;

 private:
  const flow::Facts& facts_;
};

class EventFinder {
 public:
  EventFinder(const flow::Facts& facts, const RequestStore& store, const ir::Function& function,
              const StoreBindings& bindings)
      : facts_(facts), store_(store), function_(function), bindings_(bindings) {}

  std::vector<RequestEvent> eventsOf(const flow::Node& node) {
    events_.clear();
    const bool declares = node.kind == flow::NodeKind::Plain && node.stmt->kind == ir::StmtKind::Declare;
    if (declares && !node.exprs.empty() && refersToStore(node.exprs[0])) {
      visitAssignment(node.exprs[0], node.exprs.size() > 1 ? &node.exprs[1] : nullptr, true);
    } else {
      for (const ir::Expr& expr : node.exprs) visit(expr);
    }
    return events_;
  }

  bool escapes = false;

 private:
  bool refersToStore(const ir::Expr& expr) const {
    const ir::Expr* base = baseOf(expr);
    return base &&
           (store_.isNamedBy(function_, *base) || (base->kind == ExprKind::Local && bindings_.contains(base->integer)));
  }

  Slot slotOf(const ir::Expr& expr) const {
    if (!store_.isOneObject) return std::nullopt;
    if (store_.isScalar) return 0;
    if (&expr == baseOf(expr)) {
      const bool isBound = expr.kind == ExprKind::Local && bindings_.contains(expr.integer);
      return isBound ? bindings_.at(expr.integer) : 0;
    }
    const Slot start = slotOf(expr.operands.front());
    if (!start || (expr.kind != ExprKind::Index && expr.kind != ExprKind::Binary)) return start;
    const ir::Type array = expr.operands.front().type;
    const auto offset = literalOf(expr.operands[1]);
    const bool isNested = expr.kind == ExprKind::Index && (expr.type->kind == TypeKind::Array || isIndirect(expr.type));
    if (!offset || expr.operands.size() != 2 || isNested || expr.op == ir::Op::Subtract) return std::nullopt;
    if (!isFortran(function_.language)) return *start + *offset;
    return array->bounds.empty() ? Slot() : *start + *offset - array->bounds.front().lower;
  }

  void visitSubscripts(const ir::Expr& expr) {
    for (size_t index = 1; index < expr.operands.size(); ++index) visit(expr.operands[index]);
    if (expr.operands.empty()) return;
    expr.kind == ExprKind::Member ? visit(expr.operands.front()) : visitSubscripts(expr.operands.front());
  }

  void visitMpiCall(const ir::Expr& call) {
    const mpi::Routine& routine = *ir::routineOf(call);
    const ir::Expr* request = requestArgumentOf(call);
    if (request && !refersToStore(*request)) request = nullptr;
    for (const ir::Expr& operand : call.operands) &operand == request ? visitSubscripts(operand) : visit(operand);
    using enum mpi::Operation;
    if (routine.operation == Finalize) events_.push_back({Kind::Finalize, &call});
    if (!request || routine.operation == RequestGetStatus) return;
    const ir::Expr* count = ir::argumentOf(call, mpi::Role::RequestCount);
    RequestEvent event{Kind::MayComplete, &call, slotOf(*request), count ? literalOf(*count) : 1};
    switch (routine.operation) {
      case Wait:
      case WaitAll: event.kind = Kind::Wait; break;
      case WaitAny:
      case WaitSome: event.kind = Kind::WaitAny; break;
      case Test:
      case TestAll:
      case TestAny:
      case TestSome:
      case Cancel:
      case RequestFree: break;
      default:
        event.kind = Kind::Post;
        escapes |= routine.form == mpi::Form::Persistent ||
                   routine.parameters[request - call.operands.data()].direction != mpi::Direction::Out;
    }
    events_.push_back(event);
  }

  void visitCall(const ir::Expr& call) {
    RequestEvent event{.kind = Kind::Call, .expr = &call, .callee = facts_.calleeOf(call)};
    for (size_t index = 0; index < call.operands.size(); ++index) {
      const ir::Expr& argument = call.operands[index];
      const bool isAddress = ir::placeAt(argument) || ir::withoutCasts(argument).type->kind == TypeKind::Pointer;
      if (call.kind == ExprKind::Call && event.callee && index < event.callee->parameterCount && isAddress &&
          refersToStore(argument)) {
        event.bindings[index] = slotOf(argument);
        visitSubscripts(argument);
      } else {
        visit(argument);
      }
    }
    if (event.callee) events_.push_back(std::move(event));
  }

  bool isFreshMemory(const ir::Expr& value) const {
    const ir::Function* callee = value.kind == ExprKind::Call ? facts_.calleeOf(value) : nullptr;
    if (callee) return facts_.summaryOf(*callee).does.allocates && !facts_.summaryOf(*callee).does.callsMpi;
    return value.builtin == Builtin::Allocate || value.builtin == Builtin::AllocateZeroed ||
           value.builtin == Builtin::New || literalOf(value) == 0 ||
           (value.builtin == Builtin::VectorCreate && value.operands.size() < 2);
  }

  static bool holdsNullRequest(const ir::Expr& value) {
    return isConstant(&value, mpi::Meaning::NullHandle) || std::ranges::any_of(value.operands, holdsNullRequest);
  }

  void visitAssignment(const ir::Expr& place, const ir::Expr* source, bool declares) {
    visitSubscripts(place);
    const ir::Expr* value = source && source->kind != ExprKind::Absent ? &ir::withoutCasts(*source) : nullptr;
    const bool replacesStore = declares || (isIndirect(place.type) && &place == baseOf(place));
    if (replacesStore) events_.push_back({Kind::Discard, &place});
    if (!value) return;
    visit(*value);
    const bool isPlain =
        value->kind == ExprKind::List || value->builtin == Builtin::VectorCreate || ir::constantOf(*value);
    if (isPlain && holdsNullRequest(*value)) {
      const bool isElement = place.type->kind != TypeKind::Array && !isIndirect(place.type);
      events_.push_back({Kind::SetNull, &place, isElement ? slotOf(place) : Slot()});
    } else if (isIndirect(place.type)) {
      escapes |= !isFreshMemory(*value);
    } else {
      // A number is an initial value that no wait should see.
      escapes |= !literalOf(*value) &&
                 !(value->kind == ExprKind::List && std::ranges::all_of(value->operands, [](const ir::Expr& each) {
                     return literalOf(each).has_value();
                   }));
    }
  }

  bool visitBuiltin(const ir::Expr& expr) {
    if (expr.operands.empty() || !refersToStore(expr.operands.front())) return false;
    if (expr.builtin == Builtin::Free || expr.builtin == Builtin::AllocateArray) {
      const ir::Expr* base = baseOf(expr.operands.front());
      if (ir::withoutCasts(expr.operands.front()).kind != ExprKind::Index) events_.push_back({Kind::Discard, base});
    } else if (expr.builtin == Builtin::VectorResize) {
      if (holdsNullRequest(expr)) events_.push_back({Kind::SetNull, &expr});
    } else if (expr.builtin != Builtin::VectorSize && expr.builtin != Builtin::Pure) {
      return false;
    }
    for (size_t index = 1; index < expr.operands.size(); ++index) visit(expr.operands[index]);
    return true;
  }

  void visit(const ir::Expr& expr) {
    if (expr.kind == ExprKind::MpiCall) return visitMpiCall(expr);
    if (expr.kind == ExprKind::Call || expr.kind == ExprKind::Construct) return visitCall(expr);
    if (expr.kind == ExprKind::Assign && refersToStore(expr.operands[0])) {
      escapes |= expr.op != ir::Op::None;
      return visitAssignment(expr.operands[0], &expr.operands[1], false);
    }
    if (expr.kind == ExprKind::Builtin && visitBuiltin(expr)) return;
    // Code that looks at a request decides for itself whether one is pending.
    escapes |= &expr == baseOf(expr) && refersToStore(expr);
    for (const ir::Expr& operand : expr.operands) {
      const bool comparesPointer =
          (expr.op == ir::Op::Equal || expr.op == ir::Op::NotEqual || expr.op == ir::Op::Not) &&
          isIndirect(ir::withoutCasts(operand).type) && refersToStore(operand);
      if (!comparesPointer) visit(operand);
    }
  }

  const flow::Facts& facts_;
  const RequestStore& store_;
  const ir::Function& function_;
  const StoreBindings& bindings_;
  std::vector<RequestEvent> events_;
};

}  // namespace

bool RequestStore::isNamedBy(const ir::Function& owner, const ir::Expr& expr) const {
  if (expr.kind != kind) return false;
  if (kind == ExprKind::Local) return &owner == function && expr.integer == number;
  if (kind == ExprKind::Global) return expr.name == name;
  return expr.integer == number && (ir::isInCommon(expr) ? expr.operands.front().name : expr.name) == name;
}

std::vector<RequestStore> findRequestStores(const flow::Facts& facts) {
  StoreFinder finder(facts);
  for (const ir::Site& call : facts.mpiCalls()) {
    if (const ir::Expr* request = requestArgumentOf(*call.expr)) finder.follow(*call.function, *request);
  }
  return std::move(finder.stores);
}

std::vector<ir::Site> callsSharingRequests(const flow::Facts& facts, ir::Site one) {
  const auto behind = [&](ir::Site call) {
    StoreFinder finder(facts);
    if (const ir::Expr* request = requestArgumentOf(*call.expr)) finder.follow(*call.function, *request);
    return finder;
  };
  const StoreFinder first = behind(one);
  std::vector<ir::Site> calls;
  std::ranges::copy_if(facts.mpiCalls(), std::back_inserter(calls), [&](ir::Site other) {
    const StoreFinder second = behind(other);
    return std::ranges::find_first_of(first.stores, second.stores) != first.stores.end() ||
           std::ranges::find_first_of(first.parameters, second.parameters) != first.parameters.end();
  });
  return calls;
}

std::optional<std::vector<std::vector<RequestEvent>>> findRequestEvents(const flow::Facts& facts,
                                                                        const RequestStore& store,
                                                                        const ir::Function& function,
                                                                        const StoreBindings& bindings) {
  EventFinder finder(facts, store, function, bindings);
  std::vector<std::vector<RequestEvent>> events;
  for (const flow::Node& node : facts.cfg(function).nodes()) events.push_back(finder.eventsOf(node));
  if (finder.escapes) return std::nullopt;
  return events;
}

}  // namespace mpils::rules
