// The uses of a lacking value that do harm.
#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/lacking/causes.h"
#include "analysis/rules/data/lacking/propagation.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

using ir::Builtin;
using ir::Expr;

void Propagation::add(const Walk& walk, const Lack& lack, const Expr& use, std::string how, Need need) {
  if (!lack || lack.mutedUntil || !isReporting_ || !facts_.cfg(walk.function).reachesExit(walk.node)) return;
  candidates_.push_back({lack, {&walk.function, &use}, std::move(how), need});
}

void Propagation::judgeMpiCall(Walk& walk, const Expr& call) {
  const mpi::Routine& routine = *ir::routineOf(call);
  if (routine.category != mpi::Category::Collective && routine.category != mpi::Category::PointToPoint) return;
  const bool isInPlace = isConstant(ir::argumentOf(call, mpi::Role::SendBuffer), mpi::Meaning::InPlace);
  // A message to MPI_PROC_NULL doesn't carry its buffer.
  const Expr* peer = ir::argumentOf(call, mpi::Role::Destination);
  const bool maySendNothing = peer && facts_.spreadOf(walk.function, *peer).kind != flow::SpreadKind::Same;
  for (size_t index = 0; index < std::min(routine.parameters.size(), call.operands.size()); ++index) {
    const mpi::Parameter& parameter = routine.parameters[index];
    const bool isInput = parameter.direction == mpi::Direction::In || (isInPlace && routine.has(mpi::Role::Op));
    if (!isInput || parameter.significance != mpi::Significance::AllRanks) continue;
    const Lack lack = contentOf(walk, call.operands[index]);
    // A loop may reduce one element after another.
    if (!lack || causes_[lack.cause].site.expr == &call) continue;
    const bool isData = parameter.type == mpi::ValueType::Choice;
    const Cause& cause = causes_[lack.cause];
    // A reduction in stages goes on among the roots of the first.
    const bool mayBeNextStage = isData && !cause.test &&
                                !flow::haveSameComm(facts_, cause.site, {&walk.function, &call}) &&
                                !membershipOf(facts_, scopeOf(cause.site)).isWorld();
    if (mayBeNextStage || (isData && maySendNothing && (lack.isDirect || !cause.isInput))) continue;
    // A sum or maximum in which the others put their default is a broadcast in disguise, as is a vote on a flag.
    const Expr* base = baseOf(call.operands[index]);
    const bool isVote = cause.test && routine.has(mpi::Role::Op) && base &&
                        (ir::isInteger(base->type) || base->type->kind == ir::TypeKind::Bool);
    add(walk, lack, call.operands[index], "in the " + std::string(routine.name),
        isData && (lack.isDirect || isVote) ? Need::Undefined : Need::Nothing);
  }
}

void Propagation::judgeBuiltin(Walk& walk, const Expr& call) {
  const bool allocates = call.builtin == Builtin::Allocate || call.builtin == Builtin::AllocateZeroed ||
                         call.builtin == Builtin::AllocateArray || call.builtin == Builtin::VectorCreate ||
                         call.builtin == Builtin::VectorResize;
  // A unit or stream may lead nowhere on the other ranks.
  const bool prints =
      call.builtin == Builtin::Output && !call.operands.empty() && call.operands[0].kind == ir::ExprKind::Absent;
  for (const Expr& operand : allocates || prints ? std::span(call.operands) : std::span<const Expr>()) {
    const Lack lack = allocates ? evaluate(walk, operand) : contentOf(walk, operand);
    if (!lack || !isReporting_) continue;
    if (allocates) {
      add(walk, lack, operand, "to size an allocation", Need::UndefinedOrSiblings);
      continue;
    }
    // Programs print "before the broadcast, rank 1 has 0" on purpose.
    const flow::Trace reads = ir::isPlace(operand)
                                  ? facts_.readsAfter(walk.function, walk.node, facts_.regionOf(walk.function, operand))
                                  : flow::Trace();
    const bool isYetToBeSent = std::ranges::any_of(reads.sites, [&](ir::Site read) {
      const flow::ArgumentUse use = flow::argumentUseOf(facts_, read);
      return use.parameter && use.parameter->type == mpi::ValueType::Choice;
    });
    if (!isYetToBeSent) add(walk, lack, operand, "in the output", Need::Nothing);
  }
}

void Propagation::judgeAssignment(Walk& walk, const Lack& lack, const Expr& place) {
  const auto isField = [](const Expr& expr) {
    return ir::isPlace(expr) && (expr.kind == ir::ExprKind::Index || expr.type->rank > 0) &&
           (ir::isFloating(ir::innermostElement(expr.type)) || ir::isInteger(ir::innermostElement(expr.type)));
  };
  if (!isReporting_ || !isField(place) || (place.type->rank == 0 && !facts_.cfg(walk.function).isInCycle(walk.node)))
    return;
  const std::string how = "to compute " + ir::quote(facts_.program(), {&walk.function, &place});
  if (causes_[lack.cause].test) return add(walk, lack, place, how, Need::NeverShared);
  // All ranks may scale a table that only the root has. It does harm to apply one number to a rank's own cells.
  constexpr int64_t fewNumbers = 4;
  const bool isNumber =
      flow::identityOf(facts_, causes_[lack.cause].site, mpi::Role::Count).number().value_or(INT_MAX) <= fewNumbers;
  bool hasOwnCells = false;
  ir::forEachExpr(*facts_.cfg(walk.function).stmtOf(place), [&](const Expr& part) {
    const bool isRead = &part != &place || facts_.cfg(walk.function).parentOf(place)->op != ir::Op::None;
    hasOwnCells |= isRead && isField(part) && !lackOf(walk, facts_.regionOf(walk.function, part), &part).isDirect;
  });
  if (isNumber && hasOwnCells) add(walk, lack, place, how, Need::Nothing);
}

void Propagation::judgeBranch(Walk& walk, const Lack& condition) {
  const flow::Cfg& cfg = facts_.cfg(walk.function);
  const flow::Node& branch = cfg[walk.node];
  const bool isLoop = ir::isLoop(*branch.stmt);
  const bool isResult = !causes_[condition.cause].test;
  flow::Behaviour does;
  bool computes = false;
  for (size_t side = 0; side < branch.successors.size(); ++side) {
    for (const flow::NodeId id : cfg.controlledBy(walk.node, side)) {
      if (!cfg.reachesExit(id)) continue;
      const flow::Effects& effects = facts_.effectsOf(walk.function, id);
      does |= effects.does;
      computes |=
          cfg.isInCycle(id) && std::ranges::any_of(effects.writes, [](const flow::Access& write) {
            return write.region && !write.ranges.empty() && ir::isFloating(ir::innermostElement(write.region->type));
          });
      if (isResult && !isLoop)
        walk.control.try_emplace(id, Lack{condition.cause, false, {}, condition.wrapperCall, condition.wrapperCaller});
    }
  }
  const Expr& test = branch.stmt->exprs[branch.stmt->kind == ir::StmtKind::Do ? 2 : 0];
  const flow::Spread spread = facts_.spreadOf(walk.function, branch.stmt->exprs.front());
  if (does.collective) {
    add(walk, condition, test, isLoop ? "as a loop bound" : "to decide whether to join a collective", Need::Nothing);
  } else if (isLoop) {
    const bool sharesWork = spread.fromSize && !condition.isDirect;
    add(walk, condition, test, "as a loop bound",
        sharesWork ? Need::Nothing
        : computes ? Need::UndefinedOrSiblings
                   : Need::Undefined);
  } else if (computes && !does.doesIo()) {
    add(walk, condition, test, "to decide what to compute", isResult ? Need::Nothing : Need::UndefinedOrSiblings);
  }
}

std::vector<LackingUse> Propagation::harmfulUses() {
  std::vector<LackingUse> uses;
  std::map<uint32_t, bool> undefined, sentEarlier;
  const auto recall = [&](std::map<uint32_t, bool>& answers, uint32_t cause, auto question) {
    const auto [known, isNew] = answers.try_emplace(cause);
    if (isNew) known->second = question(facts_, causes_[cause]);
    return known->second;
  };
  std::set<std::pair<uint32_t, const Expr*>> reported;
  for (Candidate& candidate : candidates_) {
    const Lack& lack = candidate.lack;
    const Cause& cause = causes_[lack.cause];
    if (reported.contains({lack.cause, lack.wrapperCall})) continue;
    const std::vector<Sibling>& siblings = siblings_[cause.test.expr];
    // What the root sets without reading anything may be meant to differ there, unless its siblings are shared.
    const Need need =
        cause.test && !cause.isInput && candidate.need == Need::Nothing ? Need::UndefinedOrSiblings : candidate.need;
    if (need == Need::NeverShared && shared_.contains(lack.cause)) continue;
    const bool needsUndefined = need == Need::Undefined || (need != Need::Nothing && siblings.empty()) ||
                                (cause.test && recall(sentEarlier, lack.cause, isSentEarlier));
    if (needsUndefined && !recall(undefined, lack.cause, leavesOthersUndefined)) continue;
    reported.emplace(lack.cause, lack.wrapperCall);
    uses.push_back({cause,
                    candidate.use,
                    std::move(candidate.how),
                    lack.isDirect,
                    {lack.wrapperCaller, lack.wrapperCall},
                    siblings});
  }
  return uses;
}

}  // namespace mpils::rules
