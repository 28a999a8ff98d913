#include "analysis/rules/data/lacking_uses.h"

#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {

using flow::NodeId;
using flow::Spread;
using ir::Builtin;
using ir::Expr;
using ir::Site;

namespace {

class Finder {
 public:
  explicit Finder(const flow::Facts& facts) : facts_(facts) {}

  void scan(const ir::Function& function) {
    function_ = &function;
    const flow::Cfg& cfg = facts_.cfg(function);
    for (const NodeId id : cfg.order()) {
      const flow::GuardKind guard = facts_.guardOf(function, id).kind;
      const bool mayBeLoop = cfg[id].kind == flow::NodeKind::Branch;
      if ((guard != flow::GuardKind::AllRanks && guard != flow::GuardKind::AllButOne && !mayBeLoop) ||
          !cfg.reachesExit(id))
        continue;
      if (cfg[id].kind == flow::NodeKind::Branch) scanBranch(id);
      for (const Expr& root : cfg[id].exprs) ir::forEachExpr(root, [&](const Expr& expr) { scanCall(expr); });
    }
  }

  std::vector<LackingUse> take() { return std::move(found_); }

 private:
  Spread contentOf(const Expr& operand) const {
    const bool isAddress = operand.kind == ir::ExprKind::AddressOf || operand.type->kind == ir::TypeKind::Pointer;
    return isAddress ? facts_.spreadBefore(*function_, operand) : facts_.spreadOf(*function_, operand);
  }

  static bool includesOthers(const flow::Guard& guard, const Spread& spread) {
    return guard.kind == flow::GuardKind::AllRanks ||
           (guard.kind == flow::GuardKind::AllButOne && guard.rank == spread.rank);
  }

  void add(const Spread& spread, const Expr& use, std::string how) {
    const bool isKnown = std::ranges::any_of(found_, [&](const LackingUse& each) {
      return each.spread.lacking == spread.lacking && each.spread.lackingRegion == spread.lackingRegion;
    });
    if (!isKnown && spread.lacking && !spread.lacking.function->hasErrors && !function_->hasErrors)
      found_.push_back({spread, {function_, &use}, std::move(how)});
  }

  /// Whether the other ranks get to `use`, and haven't been let off by a test inside it.
  bool isHarmful(const Spread& spread, const Expr& use) const {
    return spread.isLacking && includesOthers(facts_.guardOf({function_, &use}), spread);
  }

  void scanCall(const Expr& call) {
    if (ir::routineOf(call)) return scanMpiCall(call);
    const bool allocates = call.builtin == Builtin::Allocate || call.builtin == Builtin::AllocateZeroed ||
                           call.builtin == Builtin::AllocateArray;
    if (call.builtin != Builtin::Output && !allocates) return;
    for (const Expr& operand : std::span(call.operands).subspan(!allocates && !call.operands.empty())) {
      const Spread spread = contentOf(operand);
      if (!isHarmful(spread, operand)) continue;
      if (allocates && spread.othersUndefined) add(spread, operand, "to size an allocation");
      if (!allocates && !isYetToBeSent(call, operand)) add(spread, operand, "in the output");
    }
  }

  /// Programs print "before the broadcast, rank 1 has 0" on purpose.
  bool isYetToBeSent(const Expr& output, const Expr& operand) const {
    if (!ir::isPlace(operand)) return false;
    const flow::Trace reads =
        facts_.readsAfter(*function_, facts_.cfg(*function_).nodeOf(output), facts_.regionOf(*function_, operand));
    return std::ranges::any_of(reads.sites, [&](Site read) {
      const flow::ArgumentUse use = flow::argumentUseOf(facts_, read);
      return use.parameter && use.parameter->type == mpi::ValueType::Choice;
    });
  }

  void scanMpiCall(const Expr& call) {
    const mpi::Routine& routine = *ir::routineOf(call);
    if (routine.category != mpi::Category::Collective && routine.category != mpi::Category::PointToPoint) return;
    // A message to MPI_PROC_NULL, or of no elements, doesn't carry its buffer.
    const Expr* peer = ir::argumentOf(call, mpi::Role::Destination);
    const bool maySendNothing = peer && facts_.spreadOf(*function_, *peer).kind != flow::SpreadKind::Same;
    for (size_t index = 0; index < std::min(routine.parameters.size(), call.operands.size()); ++index) {
      const mpi::Parameter& parameter = routine.parameters[index];
      if (parameter.direction != mpi::Direction::In || parameter.significance != mpi::Significance::AllRanks) continue;
      const Expr& argument = call.operands[index];
      const Spread spread = contentOf(argument);
      if (!isHarmful(spread, argument)) continue;
      // A sum or maximum in which the others put zero is a broadcast in disguise.
      const bool isAsItWas = spread.kind == flow::SpreadKind::OneRank && !spread.othersUndefined;
      if (parameter.type == mpi::ValueType::Choice && (isAsItWas || maySendNothing)) continue;
      add(spread, argument, "in the " + std::string(routine.name));
    }
  }

  void scanBranch(NodeId id) {
    const flow::Cfg& cfg = facts_.cfg(*function_);
    const ir::Stmt& stmt = *cfg[id].stmt;
    const Expr& test = stmt.exprs.front();
    const Spread spread = facts_.spreadOf(*function_, test);
    if (!spread.isLacking) return;
    // A loop's test stands under its own earlier answers, so it is the way in that counts.
    const ir::Stmt* loop = ir::isLoop(stmt) ? &stmt : cfg.loopAround(stmt);
    const bool leavesLoop = loop && (cfg[id].postDominator == flow::noNode || !cfg[cfg[id].postDominator].stmt ||
                                     !cfg.encloses(*loop, *cfg[cfg[id].postDominator].stmt));
    if (!includesOthers(leavesLoop ? guardOnEntry(*loop) : facts_.guardOf(*function_, id), spread)) return;
    if (leavesLoop && loop != &stmt && cfg.parentOf(stmt) != loop) return;
    const bool steersCollective = std::ranges::any_of(std::array{0, 1}, [&](size_t side) {
      return side < cfg[id].successors.size() && std::ranges::any_of(
                                                     cfg.controlledBy(id, side),
                                                     [&](NodeId each) {
                                                       return facts_.effectsOf(*function_, each).does.collective &&
                                                              cfg.reachesExit(each);
                                                     });
    });
    const bool sharesWork = spread.kind != flow::SpreadKind::OneRank && spread.fromSize;
    if (ir::isLoop(stmt) && (spread.othersUndefined || sharesWork || steersCollective))
      add(spread, test, "as a loop bound");
    if (!ir::isLoop(stmt) && steersCollective) add(spread, test, "to decide whether to join a collective");
  }

  flow::Guard guardOnEntry(const ir::Stmt& loop) const {
    const flow::Cfg& cfg = facts_.cfg(*function_);
    const NodeId head = cfg.nodeOf(loop);
    if (loop.kind == ir::StmtKind::Do) return facts_.guardOf(*function_, head);
    const NodeId before = cfg[head].predecessors.front();
    const bool isLoopTest = cfg[before].stmt && ir::isLoop(*cfg[before].stmt);
    const bool isUniform =
        cfg[before].kind != flow::NodeKind::Branch ||
        (isLoopTest && facts_.spreadOf(*function_, cfg[before].stmt->exprs.front()).kind == flow::SpreadKind::Same);
    // After a rank's own `if`, the ways have met again; the statement's guard is the one before it.
    const ir::Stmt* previous = &loop == cfg.siblingsOf(loop).data() ? nullptr : &loop - 1;
    if (previous && !ir::isLoop(*previous) && !facts_.effectsOf(*function_, *previous).mayLeave) {
      return facts_.guardOf(*function_, *previous);
    }
    return isUniform ? facts_.guardOf(*function_, before) : flow::Guard{};
  }

  const flow::Facts& facts_;
  const ir::Function* function_ = nullptr;
  std::vector<LackingUse> found_;
};

}  // namespace

std::vector<LackingUse> findLackingUses(const Context& context) {
  if (context.facts.mpiCalls().empty()) return {};
  Finder finder(context.facts);
  for (const ir::Function* function : context.program.functions) {
    if (context.facts.spreadsIn(*function).anyLacks) finder.scan(*function);
  }
  return finder.take();
}

std::string describeUse(const Context& context, const LackingUse& use) {
  const bool isDirect = use.spread.kind == flow::SpreadKind::OneRank;
  return "the other ranks use " + std::string(isDirect ? "it " : "what they compute from it ") + use.how + " on " +
         ir::describeLine(context.program, context.program.locate(use.use),
                          context.program.locate(use.spread.lacking).path);
}

const Expr* allocationOnAllRanks(const Context& context, const ir::Function& function, const Expr& address) {
  const flow::Facts& facts = context.facts;
  const flow::Region* region = facts.targetOf(function, address);
  if (!region || region->kind != flow::RegionKind::Target) return nullptr;
  const flow::Cfg& cfg = facts.cfg(function);
  const flow::Trace writes = facts.writesBefore(function, cfg.nodeOf(address), region->parent);
  if (writes.sites.size() != 1 || writes.sites.front().function != &function) return nullptr;
  const Expr* found = nullptr;
  ir::forEachExpr(*cfg.stmtOf(*writes.sites.front().expr), [&](const Expr& expr) {
    const Builtin builtin = expr.builtin;
    if (builtin != Builtin::Allocate && builtin != Builtin::AllocateZeroed && builtin != Builtin::AllocateArray) return;
    const bool isAlike = std::ranges::all_of(
        std::span(expr.operands).subspan(builtin == Builtin::AllocateArray),
        [&](const Expr& size) { return facts.spreadOf(function, size).kind == flow::SpreadKind::Same; });
    if (isAlike && flow::isOnAllRanks(facts, {&function, &expr})) found = &expr;
  });
  return found;
}

}  // namespace mpils::rules
