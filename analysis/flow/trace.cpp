#include "analysis/flow/trace.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>

#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Expr;
using ir::ExprKind;
using ir::Site;

namespace {

constexpr int64_t traceBudget = 100'000;
constexpr int maxAssignments = 3;
constexpr size_t maxLineageTraces = 24;

class Tracer {
 public:
  Tracer(const Memory& memory, const CallGraph& calls, Heading heading, bool followsAliases)
      : memory_(memory), calls_(calls), isForwards_(heading == Heading::Forwards), followsAliases_(followsAliases) {}

  Trace run(const ir::Function& function, NodeId node, const Region* region) {
    if (!region || node == noNode) return {.isComplete = false};
    trace_.isComplete = !memory_.isExposed(region);
    pushNeighbours({&function, node, region, true});
    for (; !queue_.empty() && steps_ < traceBudget; queue_.pop_front()) visit(queue_.front());
    trace_.isComplete &= queue_.empty();
    return std::move(trace_);
  }

 private:
  struct Point {
    const ir::Function* function;
    NodeId node;
    const Region* region;
    bool mayReturn;  ///< False inside a callee, whose caller goes on by itself.
  };

  bool touches(const Access& access, const Region* region) const {
    if (!memory_.mayTouch(access, region)) return false;
    if (followsAliases_) return true;
    const Region *one = access.region, *other = region;
    if (!one || access.isDeep) return false;
    if (isPartOf(one, other) || isPartOf(other, one)) return true;
    // One field of objects that may be the same.
    while (one->kind == RegionKind::Target && other->kind == RegionKind::Target)
      std::tie(one, other) = std::pair(one->parent, other->parent);
    return one->kind == RegionKind::Field && !one->name.empty() && one->name == other->name;
  }

  void push(const Point& point) {
    if (seen_.emplace(point.function, point.node, point.region, point.mayReturn).second) queue_.push_back(point);
  }

  void pushNeighbours(const Point& point) {
    const Node& node = memory_.of(*point.function).cfg[point.node];
    for (const NodeId next : isForwards_ ? node.successors : node.predecessors) {
      push({point.function, next, point.region, point.mayReturn});
    }
  }

  void visit(Point point) {
    const Effects& effects = memory_.of(*point.function).nodes[point.node];
    const std::vector<Access>& accesses = isForwards_ ? effects.reads : effects.writes;
    steps_ += 1 + (accesses.size() + effects.writes.size()) / 4;
    if (effects.does.unknown && isGlobal(point.region)) trace_.isComplete = false;
    for (const Access& access : accesses) {
      if (touches(access, point.region)) found(point, access);
    }
    if (point.node == (isForwards_ ? Cfg::exit : Cfg::entry)) return leave(point);
    const bool isReplaced = std::ranges::any_of(
        effects.writes, [&](const Access& write) { return write.isComplete && isPartOf(point.region, write.region); });
    if (!isReplaced) pushNeighbours(point);
  }

  void found(const Point& point, const Access& access) {
    if (!access.region || !access.expr) trace_.isComplete = false;
    if (!access.expr) return;
    if (!enter(point, access) && reported_.insert(access.expr).second) {
      trace_.sites.push_back({point.function, access.expr});
    }
  }

  /// Goes on inside the callee if the access is a callee's.
  bool enter(const Point& point, const Access& access) {
    const Names names = memory_.names(*point.function);
    const Summary* callee = access.region ? names.summaryOf(*access.expr) : nullptr;
    if (!callee) return false;
    const Effects& summary = callee->effects;
    bool entered = false;
    for (const Access& inner : isForwards_ ? summary.reads : summary.writes) {
      ++steps_;
      if (names.fromCallee(*access.expr, *callee, inner.region) != access.region) continue;
      const bool isNarrower = isReachedFrom(point.region, access.region);
      const Region* region = isNarrower ? regions::rebase(point.region, access.region, inner.region) : inner.region;
      push({memory_.calleeOf(names, *access.expr), isForwards_ ? Cfg::entry : Cfg::exit, region ? region : inner.region,
            false});
      entered = true;
    }
    return entered;
  }

  void leave(const Point& point) {
    const Region* region = point.region;
    const bool isOwn = region->belongsTo(point.function->name);
    if (!point.mayReturn || (isOwn && !region->isIndirect)) return;
    if (calls_.hasUnknownCallers(*point.function)) trace_.isComplete = false;
    const Names names = memory_.names(*point.function);
    for (const Site& caller : calls_.callersOf(*point.function)) {
      const FunctionMemory& outer = memory_.of(*caller.function);
      const Names outerNames = memory_.names(*caller.function);
      const Region* outerRegion = outerNames.fromCallee(*caller.expr, *memory_.of(*point.function).summary, region);
      // Memory that the function allocates and returns is known to each caller by its call.
      const Region* returned = isPointer(*caller.expr) ? outerNames.targetOf(*caller.expr) : nullptr;
      const bool isAllocated = region->kind == RegionKind::Heap || names.isFresh(region);
      if (isAllocated && returned && returned->kind == RegionKind::Heap && outer.cfg.nodeOf(*caller.expr) != noNode) {
        pushNeighbours({caller.function, outer.cfg.nodeOf(*caller.expr), returned, true});
        foundBeside(caller, outer.cfg.nodeOf(*caller.expr), returned);
      }
      const NodeId node = outer.cfg.nodeOf(*caller.expr);
      if (!outerRegion || node == noNode) {
        trace_.isComplete = false;
      } else if (!isNothing(outerRegion)) {
        foundBeside(caller, node, outerRegion);
        pushNeighbours({caller.function, node, outerRegion, true});
      }
    }
  }

  /// The rest of the statement that makes the call.
  void foundBeside(const Site& caller, NodeId node, const Region* region) {
    if (!isForwards_) return;
    for (const Access& access : memory_.of(*caller.function).nodes[node].reads) {
      if (access.expr != caller.expr && touches(access, region)) found({caller.function, node, region}, access);
    }
  }

  const Memory& memory_;
  const CallGraph& calls_;
  bool isForwards_;
  bool followsAliases_;
  std::deque<Point> queue_;
  boost::unordered_flat_set<std::tuple<const ir::Function*, NodeId, const Region*, bool>> seen_;
  boost::unordered_flat_set<const Expr*> reported_;
  Trace trace_;
  int64_t steps_ = 0;
};

/// As opposed to a handle, a status or an error code.
bool carriesData(const Expr& call, const Expr& argument) {
  const std::vector<mpi::Parameter>& parameters = ir::routineOf(call)->parameters;
  const size_t index = &argument - call.operands.data();
  return index < parameters.size() && parameters[index].type != mpi::ValueType::Handle &&
         parameters[index].type != mpi::ValueType::Status;
}

/// Walks from statement to statement, each passing on what it reads to what it writes.
class Lineage {
 public:
  Lineage(const Memory& memory, const CallGraph& calls, Heading heading)
      : memory_(memory), calls_(calls), heading_(heading) {}

  std::vector<Site> run(Site place) {
    const FunctionMemory& memory = memory_.of(*place.function);
    const NodeId node = memory.cfg.nodeOf(*place.expr);
    if (node == noNode) return {};
    const bool isArray = isPointer(*place.expr);
    const Names names = memory_.names(*place.function);
    const Region* region = isArray ? names.targetOf(*place.expr) : names.regionOf(*place.expr);
    const Effects& own = memory.nodes[node];
    for (const Access& access : heading_ == Heading::Forwards ? own.reads : own.writes) {
      if (access.expr && access.region == region) passThrough({place.function, access.expr}, 0);
    }
    queue_.push_front({place.function, node, region, 0});
    for (size_t traces = 0; !queue_.empty() && traces < maxLineageTraces; ++traces) {
      const Item item = queue_.front();
      queue_.pop_front();
      follow(item);
    }
    return std::move(found_);
  }

 private:
  struct Item {
    const ir::Function* function;
    NodeId node;
    const Region* region;
    int assignments;
  };

  void follow(const Item& item) {
    for (const Site& site :
         Tracer(memory_, calls_, heading_, false).run(*item.function, item.node, item.region).sites) {
      passThrough(site, item.assignments);
    }
    if (heading_ == Heading::Forwards || !item.region || !item.region->isParameter) return;
    for (const Site& caller : calls_.callersOf(*calls_.program().function(item.region->owner))) {
      const Expr* argument = Names::argumentFor(*caller.expr, item.region->local);
      if (argument) pushReads({caller.function, argument}, item.assignments);
    }
  }

  void passThrough(Site site, int assignments) {
    if (!seen_.insert(site.expr).second) return;
    const FunctionMemory& memory = memory_.of(*site.function);
    const NodeId node = memory.cfg.nodeOf(*site.expr);
    if (node == noNode) return;
    for (const Expr* inner = site.expr; const Expr* outer = memory.cfg.parentOf(*inner); inner = outer) {
      // A subscript picks a value, and is no part of it.
      if (outer->kind == ExprKind::Index && inner != outer->operands.data() && assignments > 0) return;
      if (outer->kind == ExprKind::MpiCall)
        return assignments == 0 || carriesData(*outer, *inner) ? add({site.function, outer}) : void();
      const ir::Function* callee =
          heading_ == Heading::Forwards ? memory_.calleeOf(memory_.names(*site.function), *outer) : nullptr;
      if (!callee || outer->kind != ExprKind::Call) continue;
      const Region* parameter = regions::local(*callee, inner - outer->operands.data());
      queue_.push_back({callee, Cfg::entry, parameter, assignments + 1});
    }
    if (assignments >= maxAssignments) return;
    if (heading_ == Heading::Forwards) return pushWrites(*site.function, node, assignments + 1);
    for (const Expr& expr : memory.cfg[node].exprs) pushReads({site.function, &expr}, assignments + 1);
  }

  void pushWrites(const ir::Function& function, NodeId node, int assignments) {
    const FunctionMemory& memory = memory_.of(function);
    for (const Access& write : memory.nodes[node].writes) {
      if (write.expr && ir::isPlace(*write.expr)) queue_.push_back({&function, node, write.region, assignments});
    }
    if (memory.cfg[node].stmt->kind != ir::StmtKind::Return || assignments > maxAssignments) return;
    for (const Site& caller : calls_.callersOf(function)) passThrough(caller, assignments - 1);
  }

  void pushReads(Site site, int assignments) {
    const FunctionMemory& memory = memory_.of(*site.function);
    const NodeId node = memory.cfg.nodeOf(*site.expr);
    for (const Access& read : memory_.collector(*site.function).of(*site.expr).reads) {
      const Expr* parent = read.expr ? memory.cfg.parentOf(*read.expr) : nullptr;
      while (parent && parent->kind != ExprKind::Index && parent->kind != ExprKind::Section && !ir::isPlace(*parent))
        parent = memory.cfg.parentOf(*parent);
      const bool isSubscript = parent && (parent->kind == ExprKind::Index || parent->kind == ExprKind::Section);
      if (read.expr && ir::isPlace(*read.expr) && !isPointer(*read.expr) && !isSubscript) {
        queue_.push_back({site.function, node, read.region, assignments});
      }
    }
    ir::forEachExpr(*site.expr, [&](const Expr& expr) {
      const ir::Function* callee = memory_.calleeOf(memory_.names(*site.function), expr);
      if (!callee || !seen_.insert(&expr).second) return;
      for (const Store& store : memory_.of(*callee).bindings.stores) {
        if (!store.place) pushReads({callee, store.value}, assignments);
      }
    });
  }

  void add(Site call) {
    if (std::ranges::find(found_, call) == found_.end()) found_.push_back(call);
  }

  const Memory& memory_;
  const CallGraph& calls_;
  Heading heading_;
  std::deque<Item> queue_;
  boost::unordered_flat_set<const Expr*> seen_;
  std::vector<Site> found_;
};

}  // namespace

Trace trace(const Memory& memory, const CallGraph& calls, Heading heading, const ir::Function& function, NodeId node,
            const Region* region) {
  return Tracer(memory, calls, heading, true).run(function, node, region);
}

std::vector<Site> lineage(const Memory& memory, const CallGraph& calls, Heading heading, Site place) {
  return Lineage(memory, calls, heading).run(place);
}

}  // namespace mpils::flow
