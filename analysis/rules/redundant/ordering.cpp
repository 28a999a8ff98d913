#include "analysis/rules/redundant/ordering.h"

#include <algorithm>
#include <set>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"

namespace mpils::rules {

using flow::NodeId;
using ir::Site;
using mpi::Operation;

namespace {

constexpr size_t maxNodes = 5000;

/// What may happen on one side of a call, up to the next call that makes all ranks wait.
struct Side {
  bool isOpaque = false;  ///< It has unknown code or memory that others can reach, so anything may happen.
  bool isTimed = false;
  bool dependsOnArrival = false;
  bool hasMessages = false;
  bool usesFiles = false;
  bool doesIo = false;
  bool hasSeveralIoRanks = false;
  std::optional<flow::Identity> ioRank;
  bool doesIoAtOnce = false;  ///< With no communication before it.
  bool communicates = false;
  bool postsReceive = false;
  bool reachesEnd = false;
  std::vector<Site> waits;

  bool isSensitive() const { return isOpaque || isTimed || dependsOnArrival; }
};

bool shareOneIoRank(const Side& before, const Side& after) {
  return !before.hasSeveralIoRanks && !after.hasSeveralIoRanks && before.ioRank == after.ioRank;
}

bool makesAllWait(const mpi::Routine& routine) {
  const Operation operation = routine.operation;
  return routine.form == mpi::Form::Blocking && (operation == Operation::Barrier || operation == Operation::Allreduce ||
                                                 operation == Operation::Allgather || operation == Operation::Alltoall);
}

class Walk {
 public:
  Walk(const Context& context, Site call, bool isForwards, bool hidesWildcards)
      : facts_(context.facts), call_(call), isForwards_(isForwards), hidesWildcards_(hidesWildcards) {}

  Side run(bool stopsIfSensitive = true) {
    goOn({call_.function, facts_.cfg(*call_.function).nodeOf(*call_.expr), true});
    while (!pending_.empty() && !side_.isOpaque && !(stopsIfSensitive && side_.isSensitive())) {
      const Point point = pending_.back();
      pending_.pop_back();
      visit(point);
      side_.isOpaque |= seen_.size() > maxNodes;
    }
    return side_;
  }

 private:
  struct Point {
    const ir::Function* function;
    NodeId node;
    bool isNear;  ///< No communication lies between it and the call.

    auto operator<=>(const Point&) const = default;
  };

  void goOn(const Point& point) {
    const flow::Node& node = facts_.cfg(*point.function)[point.node];
    for (const NodeId next : isForwards_ ? node.successors : node.predecessors) {
      if (seen_.insert({point.function, next, point.isNear}).second)
        pending_.push_back({point.function, next, point.isNear});
    }
  }

  void visit(Point point) {
    const flow::Node& node = facts_.cfg(*point.function)[point.node];
    const ir::Expr* call = node.kind == flow::NodeKind::Plain ? edit::soleMpiCall(*node.stmt) : nullptr;
    const mpi::Routine* routine = call ? ir::routineOf(*call) : nullptr;
    if (call == call_.expr || (routine && routine->operation == Operation::Init)) return;
    if (routine && stopsWalk({point.function, call})) return side_.waits.push_back({point.function, call});

    const flow::Effects& effects = facts_.effectsOf(*point.function, point.node);
    const flow::Behaviour& does = effects.does;
    const bool finalizes = routine && routine->operation == Operation::Finalize;
    side_.isOpaque |= does.unknown || does.mpiFile || touchesExposed(facts_, effects);
    side_.isTimed |= does.readsClock || (does.ends && point.isNear && isForwards_ && !finalizes && does.callsMpi);
    side_.dependsOnArrival |= does.dependsOnArrival || (does.pointToPoint && hidesWildcards_);
    side_.hasMessages |= does.pointToPoint;
    side_.usesFiles |= does.usesFiles();
    side_.postsReceive |= point.isNear && does.pointToPoint &&
                          (!routine || (routine->operation == Operation::Recv && routine->form != mpi::Form::Blocking));
    side_.postsReceive |= point.isNear && routine && routine->operation == Operation::Start;
    if (does.doesIo()) noteIo(point);
    side_.communicates |= does.communicates;
    point.isNear &= !does.communicates;
    node.kind == (isForwards_ ? flow::NodeKind::Exit : flow::NodeKind::Entry) ? leave(point) : goOn(point);
  }

  /// An earlier barrier doesn't stop it, because that one may be removed on account of this one.
  bool stopsWalk(Site other) const {
    const mpi::Routine& routine = *ir::routineOf(*other.expr);
    const bool movesNothing = flow::identityOf(facts_, other, mpi::Role::Count).number() == 0;
    return makesAllWait(routine) && !movesNothing && (isForwards_ || routine.operation != Operation::Barrier) &&
           flow::haveSameComm(facts_, call_, other) && flow::isOnAllRanks(facts_, other);
  }

  void noteIo(const Point& point) {
    const flow::Guard guard = facts_.guardOf(*point.function, point.node);
    const bool isOneRank = guard.kind == flow::GuardKind::OneRank && guard.rank.isKnown() && guard.comm.isWorld();
    side_.hasSeveralIoRanks |= !isOneRank || (side_.ioRank && side_.ioRank != guard.rank);
    side_.ioRank = guard.rank;
    side_.doesIo = true;
    side_.doesIoAtOnce |= point.isNear;
  }

  void leave(const Point& point) {
    side_.isOpaque |= facts_.hasUnknownCallers(*point.function);
    side_.reachesEnd |= point.function->isMain;
    for (const Site& caller : facts_.callersOf(*point.function)) {
      const flow::Cfg& cfg = facts_.cfg(*caller.function);
      const NodeId node = cfg.nodeOf(*caller.expr);
      if (node == flow::noNode) continue;
      // The rest of the calling statement, as in `print(f())`.
      for (const ir::Expr* outer = cfg.parentOf(*caller.expr); outer; outer = cfg.parentOf(*outer)) {
        side_.isOpaque |= outer->kind >= ir::ExprKind::Call || outer->kind == ir::ExprKind::Unknown;
      }
      goOn({caller.function, node, point.isNear});
    }
  }

  const flow::Facts& facts_;
  Site call_;
  bool isForwards_;
  bool hidesWildcards_;
  std::vector<Point> pending_;
  std::set<Point> seen_;
  Side side_;
};

/// The variable that the statement stores it in, or null.
const flow::Region* errorCodeOf(const flow::Facts& facts, Site call) {
  const ir::Expr* assignment = facts.cfg(*call.function).parentOf(*call.expr);
  if (assignment && assignment->kind == ir::ExprKind::Assign)
    return facts.regionOf(*call.function, assignment->operands[0]);
  const ir::Expr* argument = edit::errorArgumentOf(*call.expr);
  return argument ? facts.targetOf(*call.function, *argument) : nullptr;
}

bool storesWildcard(const flow::Facts& facts, const ir::Function& function) {
  return std::ranges::any_of(function.contents.mpiConstants, [&](const ir::Expr* constant) {
    return ir::constantOf(*constant)->meaning == mpi::Meaning::AnySource &&
           !flow::argumentUseOf(facts, {&function, constant});
  });
}

struct Hazards {
  bool sharesMemory = false;
  bool hidesWildcards = false;
};

Hazards findHazards(const flow::Facts& facts) {
  Hazards hazards;
  for (const Site& site : facts.mpiCalls()) {
    const mpi::Routine& routine = *ir::routineOf(*site.expr);
    hazards.sharesMemory |= routine.category == mpi::Category::OneSided || routine.operation == Operation::Spawn;
    hazards.hidesWildcards |=
        routine.sendMode == mpi::SendMode::Ready || routine.sendMode == mpi::SendMode::Buffered ||
        (routine.form == mpi::Form::Persistent && facts.effectsOf(*site.function, *site.expr).does.dependsOnArrival);
  }
  for (const ir::Function* function : facts.program().functions)
    hazards.hidesWildcards |= storesWildcard(facts, *function);
  return hazards;
}

}  // namespace

Ordering::Ordering(const Context& context)
    : context_(context),
      sharesMemory_(context.facts.derived(findHazards).sharesMemory),
      hidesWildcards_(context.facts.derived(findHazards).hidesWildcards) {}

std::vector<Site> Ordering::waitsAround(Site call) const {
  std::vector<Site> waits = Walk(context_, call, true, hidesWildcards_).run(false).waits;
  std::ranges::copy(Walk(context_, call, false, hidesWildcards_).run(false).waits, std::back_inserter(waits));
  return waits;
}

std::optional<Ordering::Idle> Ordering::idleWaitAt(Site call) const {
  if (sharesMemory_ || !flow::isOnAllRanks(context_.facts, call)) return std::nullopt;
  const Side after = Walk(context_, call, true, hidesWildcards_).run();
  if (after.isSensitive()) return std::nullopt;
  if (!after.doesIo && !after.communicates && !after.reachesEnd && after.waits.size() == 1)
    return Idle{after.waits.front()};

  const Side before = Walk(context_, call, false, hidesWildcards_).run();
  if (before.isSensitive() || before.postsReceive) return std::nullopt;
  const bool ordersIo = before.doesIo && after.doesIo && !shareOneIoRank(before, after);
  // "Done" is to appear when all are done, unless they have only just met.
  const flow::Cfg& cfg = context_.facts.cfg(*call.function);
  const std::vector<NodeId>& previous = cfg[cfg.nodeOf(*call.expr)].predecessors;
  const bool haveJustMet =
      previous.size() == 1 && context_.facts.effectsOf(*call.function, previous.front()).does.collective;
  const bool announces =
      after.doesIoAtOnce && !haveJustMet && ir::routineOf(*call.expr)->operation == Operation::Barrier;
  return ordersIo || announces ? std::nullopt : std::optional(Idle{});
}

bool Ordering::mayOrderResults(Site call) const {
  if (sharesMemory_) return true;
  const Side before = Walk(context_, call, false, hidesWildcards_).run(false);
  const Side after = Walk(context_, call, true, hidesWildcards_).run(false);
  const auto mayWatch = [](const Side& one, const Side& other) {
    return (one.isOpaque && (other.isOpaque || other.usesFiles || other.dependsOnArrival)) ||
           (one.dependsOnArrival && other.hasMessages);
  };
  return mayWatch(before, after) || mayWatch(after, before) ||
         (before.usesFiles && after.usesFiles && !shareOneIoRank(before, after));
}

const ir::Stmt* statementOf(const Context& context, Site call) {
  const ir::Stmt* stmt = context.facts.cfg(*call.function).stmtOf(*call.expr);
  return stmt && edit::soleMpiCall(*stmt) == call.expr ? stmt : nullptr;
}

bool isErrorCodeUsed(const Context& context, Site call) {
  const flow::Facts& facts = context.facts;
  const flow::Region* code = errorCodeOf(facts, call);
  return code && facts.isLiveAfter(*call.function, facts.cfg(*call.function).nodeOf(*call.expr), code);
}

bool sharesErrorCode(const Context& context, Site kept, Site removed) {
  return errorCodeOf(context.facts, kept) == errorCodeOf(context.facts, removed) || !isErrorCodeUsed(context, removed);
}

std::vector<Fix> removeCall(const Context& context, Site call, bool keepsData) {
  std::vector<Fix> fixes;
  const ir::Stmt* stmt = statementOf(context, call);
  if (!stmt || isErrorCodeUsed(context, call)) return fixes;
  edit::Editor editor(context.program, *call.function);
  editor.remove(*stmt);
  offer(fixes, editor, "Remove the " + std::string(ir::routineOf(*call.expr)->name),
        keepsData && Ordering(context).idleWaitAt(call));
  return fixes;
}

}  // namespace mpils::rules
