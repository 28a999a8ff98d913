#include "analysis/rules/request/skipped_wait.h"

#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/request/outline.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::ExprKind;

/// What a statement such as `f()` or `error = f()` evaluates, or null.
const Expr* actionOf(const ir::Stmt& stmt) {
  if (stmt.kind != ir::StmtKind::Expression) return nullptr;
  const Expr& expr = ir::withoutCasts(stmt.exprs.front());
  return expr.kind == ExprKind::Assign ? &ir::withoutCasts(expr.operands[1]) : &expr;
}

const Expr* startedRequestOf(const Expr& call) {
  const mpi::Routine* routine = ir::routineOf(call);
  const Expr* request = routine && routine->form == mpi::Form::Nonblocking ? requestArgumentOf(call) : nullptr;
  return request && routine->parameters[request - call.operands.data()].direction == mpi::Direction::Out ? request
                                                                                                         : nullptr;
}

/// The arguments in which an MPI call, or a helper that always makes one, starts a request.
std::vector<const Expr*> startedRequestsOf(const flow::Facts& facts, const Expr& call) {
  if (const Expr* request = startedRequestOf(call)) return {request};
  std::vector<const Expr*> requests;
  const ir::Function* callee = call.kind == ExprKind::Call ? facts.calleeOf(call) : nullptr;
  if (!callee || callee->hasErrors || !facts.summaryOf(*callee).does.communicates) return requests;
  const auto starts = [](const ir::Stmt& stmt) { return actionOf(stmt) && startedRequestOf(*actionOf(stmt)); };
  if (std::ranges::none_of(callee->body, starts)) return requests;
  for (const ir::Stmt& stmt : callee->body) {
    const Expr* request = actionOf(stmt) ? startedRequestOf(*actionOf(stmt)) : nullptr;
    const auto parameter =
        request ? parameterOf(*callee, ir::placeAt(*request) ? *ir::placeAt(*request) : *request) : std::nullopt;
    if (parameter && *parameter < call.operands.size()) requests.push_back(&call.operands[*parameter]);
    if (facts.effectsOf(*callee, stmt).mayLeave) break;
  }
  return requests;
}

/// `n` in `&r[n++]`, `r(n + 1)` or `r + n`, or null.
const Expr* counterOf(const Expr& request) {
  const Expr* part = ir::placeAt(request) ? ir::placeAt(request) : &ir::withoutCasts(request);
  if ((part->kind != ExprKind::Index && part->kind != ExprKind::Binary) || part->operands.size() != 2) return nullptr;
  part = &ir::withoutCasts(part->operands[1]);
  if ((isAssignment(*part) || part->kind == ExprKind::Binary) && literalOf(part->operands[1]))
    part = &ir::withoutCasts(part->operands[0]);
  return ir::isPlace(*part) ? part : nullptr;
}

bool increments(const Expr& expr, const Expr& counter) {
  if (!isAssignment(expr) || !isSameExpr(expr.operands[0], counter)) return false;
  const Expr& value = ir::withoutCasts(expr.operands[1]);
  if (expr.op == ir::Op::Add) return literalOf(value) > 0;
  return expr.op == ir::Op::None && value.op == ir::Op::Add && isSameExpr(value.operands[0], counter) &&
         literalOf(value.operands[1]) > 0;
}

/// Whether an address is that of a whole array or variable.
bool isStart(const Expr& address) {
  const Expr* part = &address;
  while (part->kind == ExprKind::Cast || part->kind == ExprKind::AddressOf || part->kind == ExprKind::Deref ||
         part->builtin == ir::Builtin::VectorData)
    part = &part->operands.front();
  return part == baseOf(address);
}

class Finder {
 public:
  Finder(const flow::Facts& facts, const ir::Function& function)
      : facts_(facts), function_(function), cfg_(facts.cfg(function)), outline_(facts, function) {
    for (size_t index = 0; index < outline_.items().size(); ++index) {
      const Outline::Item& item = outline_.items()[index];
      const Expr* call = actionOf(*item.stmt);
      if (!call || item.nodes.empty() || !cfg_.reachesExit(item.nodes.front())) continue;
      for (const Expr* request : startedRequestsOf(facts, *call)) {
        const flow::Region* store = facts.targetOf(function, *request);
        if (store && store->kind != flow::RegionKind::Nothing) posts_.push_back({index, call, request, store});
      }
    }
  }

  void addFaults(std::vector<RequestFault>& faults) const {
    for (const Post& post : posts_) {
      const size_t horizon = horizonOf(post);
      RequestFault fault{.site = {&function_, post.call}, .store = nameOf(facts_.program(), function_, *post.request)};
      if (const Expr* read = findRead(post, horizon)) {
        fault.kind = RequestFault::Kind::ReadTooEarly;
        fault.other = {&function_, read};
      } else if (const Expr* next = findReuse(post, horizon)) {
        fault.kind = RequestFault::Kind::Reused;
        fault.other = {&function_, next};
      } else {
        continue;
      }
      faults.push_back(std::move(fault));
    }
  }

 private:
  struct Post {
    size_t item = 0;
    const Expr* call = nullptr;
    const Expr* request = nullptr;
    const flow::Region* store = nullptr;
  };

  /// Whatever completes, frees or copies a request has to read it.
  bool mayUseRequest(const Post& post, Stretch stretch) const {
    return outline_.anyNode(stretch, [&](flow::NodeId node) {
      const flow::Effects& effects = facts_.effectsOf(function_, node);
      if (effects.does.unknown || (effects.does.callsMpi && mayComplete(node) && facts_.mayRead(effects, {post.store})))
        return true;
      return std::ranges::any_of(effects.reads, [&](const flow::Access& read) {
        return !read.region || flow::isPartOf(post.store, read.region) || flow::isPartOf(read.region, post.store);
      });
    });
  }

  bool mayComplete(flow::NodeId node) const {
    bool found = false;
    for (const Expr& root : cfg_[node].exprs) {
      ir::forEachExpr(root, [&](const Expr& expr) {
        found |= expr.kind == ExprKind::Call || expr.kind == ExprKind::IndirectCall ||
                 expr.kind == ExprKind::Construct ||
                 (expr.kind == ExprKind::MpiCall && requestArgumentOf(expr) && !startedRequestOf(expr));
      });
    }
    return found;
  }

  /// The first statement from the post on that may use its request.
  size_t horizonOf(const Post& post) const {
    size_t index = post.item;
    while (index < outline_.items().size() && !mayUseRequest(post, {index, index + 1})) ++index;
    return index;
  }

  const Expr* findReuse(const Post& post, size_t horizon) const {
    for (const Post& next : posts_) {
      if (next.item <= post.item || next.item >= horizon || next.store != post.store) continue;
      if (reuses(post, next, outline_.pair(post.item, next.item))) return next.call;
    }
    const std::vector<Outline::Level>& levels = outline_.items()[post.item].levels;
    for (size_t depth = 0; depth < levels.size(); ++depth) {
      const Outline::Item& loop = outline_.items()[levels[depth].item];
      if (loop.end <= horizon && repeats(*loop.stmt, post) &&
          reuses(post, post, outline_.pairAcrossPasses(post.item, depth)))
        return post.call;
    }
    return nullptr;
  }

  bool repeats(const ir::Stmt& stmt, const Post& post) const {
    for (const ir::CountedLoop& loop : countedLoopsAround(cfg_, *outline_.items()[post.item].stmt)) {
      if (loop.loop != &stmt) continue;
      const ValueSet iterations = Values(facts_).iterationsOf(function_, loop);
      return !iterations || iterations->size() > 1;
    }
    return false;
  }

  bool reuses(const Post& post, const Post& next, const std::optional<Pairing>& pairing) const {
    if (!pairing || mayUseRequest(post, pairing->stretch)) return false;
    if (pairing->isLinked && outline_.agree(*pairing, *post.request, *next.request)) return true;
    const Expr* counter = counterOf(*post.request);
    return counter && outline_.agree({pairing->stretch}, *post.request, *next.request, counter) &&
           isCountedBy(post, *counter) && isCountedBy(next, *counter) && onlyCounts(*counter) &&
           isResetIn(pairing->stretch, *counter, post, next);
  }

  /// Whether the counter goes up with the post, in its subscript or beside it.
  bool isCountedBy(const Post& post, const Expr& counter) const {
    bool found = false;
    ir::forEachExpr(*post.request, [&](const Expr& expr) { found |= increments(expr, counter); });
    return found || std::ranges::any_of(cfg_.siblingsOf(*outline_.items()[post.item].stmt), [&](const ir::Stmt& stmt) {
             return stmt.kind == ir::StmtKind::Expression && increments(stmt.exprs.front(), counter);
           });
  }

  /// Whether it always starts from the same number, goes up only beside posts, and is never copied.
  bool onlyCounts(const Expr& counter) const {
    std::set<int64_t> starts;
    bool isPlain = true;
    const auto set = [&](const Expr& place, const Expr& value) {
      if (isSameExpr(place, counter) && literalOf(value))
        starts.insert(*literalOf(value));
      else if (isSameExpr(place, counter))
        isPlain &= value.kind == ExprKind::Absent;
      else
        isPlain &= ir::withoutCasts(value).kind == ExprKind::MpiCall || !mentions(value, counter);
    };
    for (const Outline::Item& item : outline_.items()) {
      const std::vector<Expr>& exprs = item.stmt->exprs;
      if (item.stmt->kind == ir::StmtKind::Declare && exprs.size() > 1) set(exprs[0], exprs[1]);
      const auto isBeside = [&](const Post& post) { return outline_.items()[post.item].levels == item.levels; };
      for (const Expr& root : exprs) {
        ir::forEachExpr(root, [&](const Expr& expr) {
          if (increments(expr, counter))
            isPlain &= std::ranges::any_of(posts_, isBeside);
          else if (isAssignment(expr))
            set(expr.operands[0], expr.operands[1]);
        });
      }
    }
    return isPlain && starts.size() == 1;
  }

  /// Whether a statement that runs whenever either post does sets the counter back between them.
  bool isResetIn(Stretch stretch, const Expr& counter, const Post& post, const Post& next) const {
    const auto covers = [&](const Outline::Item& item, const Post& other) {
      return std::ranges::mismatch(item.levels, outline_.items()[other.item].levels).in1 == item.levels.end();
    };
    if (&post != &next) stretch = {post.item, next.item};
    return std::any_of(outline_.items().begin() + stretch.begin, outline_.items().begin() + stretch.end,
                       [&](const Outline::Item& item) {
                         const Expr* expr =
                             item.stmt->kind == ir::StmtKind::Expression ? &item.stmt->exprs.front() : nullptr;
                         return expr && expr->kind == ExprKind::Assign && expr->op == ir::Op::None &&
                                isSameExpr(expr->operands[0], counter) && literalOf(expr->operands[1]) &&
                                (covers(item, post) || covers(item, next));
                       });
  }

  const Expr* findRead(const Post& post, size_t horizon) const {
    const Expr* address = receivesMessage(*post.call) ? ir::argumentOf(*post.call, mpi::Role::RecvBuffer) : nullptr;
    const flow::Region* buffer = address ? facts_.targetOf(function_, *address) : nullptr;
    if (!buffer || !fillsStart(*post.call)) return nullptr;
    std::optional<bool> isInbox;
    for (size_t index = post.item + 1; index < horizon; ++index) {
      for (const flow::NodeId node : outline_.items()[index].nodes) {
        for (const flow::Access& read : facts_.effectsOf(function_, node).reads) {
          if (read.region != buffer || !read.expr || !isAlwaysEvaluated(*read.expr)) continue;
          const auto pairing = outline_.pair(post.item, index);
          if (!pairing || !pairing->isLinked || mayUseRequest(post, pairing->stretch)) continue;
          if (ir::placeAt(*address) && read.expr->type->kind != ir::TypeKind::Array &&
              outline_.agree(*pairing, *ir::placeAt(*address), *read.expr, ir::placeAt(*address)))
            return read.expr;
          if (pairing->firstIsNarrower || !readsElements(*read.expr) || !outline_.agree(*pairing, *address, *address))
            continue;
          if (!isInbox) isInbox = isStart(*address) && holdsOnlyMessages(post, buffer);
          if (*isInbox) return read.expr;
        }
      }
    }
    return nullptr;
  }

  /// A derived datatype may skip the element at the address, and an empty message touches none.
  bool fillsStart(const Expr& receive) const {
    const std::vector<ir::BufferArgument> buffers = ir::buffersOf(receive);
    if (buffers.size() != 1 || !buffers[0].type || !buffers[0].count) return false;
    Values values(facts_);
    return values.constantOf(function_, *buffers[0].type) && onlyValue(values.of(function_, *buffers[0].count)) != 0 &&
           !isConstant(ir::argumentOf(receive, mpi::Role::Source), mpi::Meaning::ProcNull);
  }

  bool readsElements(const Expr& read) const {
    const ir::Function* callee = read.kind == ExprKind::Call ? facts_.calleeOf(read) : nullptr;
    return read.kind == ExprKind::Index || (callee && !facts_.summaryOf(*callee).does.callsMpi);
  }

  /// Not under `?:`, `&&` or `||`, nor the operand of an inquiry such as SIZE.
  bool isAlwaysEvaluated(const Expr& expr) const {
    const Expr* parent = cfg_.parentOf(expr);
    if (!parent) return true;
    const bool isGuarded =
        parent->kind == ExprKind::Conditional || parent->op == ir::Op::And || parent->op == ir::Op::Or;
    const bool mayInquire = parent->builtin == ir::Builtin::Pure && expr.type->kind == ir::TypeKind::Array;
    return !mayInquire && (!isGuarded || &expr == parent->operands.data()) && isAlwaysEvaluated(*parent);
  }

  /// Whether all that is ever put in the array is messages at its start. Unlike a grid with ghost cells, it then has no
  /// part that could be used while the receive is pending.
  bool holdsOnlyMessages(const Post& post, const flow::Region* buffer) const {
    const flow::Trace writes = facts_.writesBefore(function_, outline_.items()[post.item].nodes.front(), buffer);
    const auto isMessage = [&](const ir::Site& write) {
      const Expr* call = facts_.cfg(*write.function).parentOf(*write.expr);
      const Expr* type = call && receivesMessage(*call) ? ir::argumentOf(*call, mpi::Role::RecvType) : nullptr;
      return type && ir::constantOf(*type) && isStart(*write.expr) && write.function == &function_;
    };
    const bool isFilledLater = outline_.anyNode({post.item, outline_.items().size()}, [&](flow::NodeId node) {
      return std::ranges::any_of(facts_.effectsOf(function_, node).writes, [&](const flow::Access& write) {
        return write.region == buffer && !(write.expr && isMessage({&function_, write.expr}));
      });
    });
    return writes.isComplete && !isFilledLater && std::ranges::all_of(writes.sites, isMessage);
  }

  const flow::Facts& facts_;
  const ir::Function& function_;
  const flow::Cfg& cfg_;
  Outline outline_;
  std::vector<Post> posts_;
};

}  // namespace

void addSkippedWaits(const flow::Facts& facts, const ir::Function& function, std::vector<RequestFault>& faults) {
  if (!facts.summaryOf(function).does.communicates) return;
  bool posts = false;
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
    posts = posts || (actionOf(stmt) && !startedRequestsOf(facts, *actionOf(stmt)).empty());
  });
  if (posts) Finder(facts, function).addFaults(faults);
}

}  // namespace mpils::rules
