#include "analysis/rules/collective/partings.h"

#include <algorithm>
#include <ranges>

#include "analysis/ir/compare.h"
#include "analysis/ir/exceptions.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/lost_code.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/collective/exceptions.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using flow::NodeId;
using ir::Site;
using Absence = Division::Absence;

const mpi::Routine& routineOf(const CallPath& path) { return *ir::routineOf(*path.back().expr); }

Site testOf(const ir::Function& function, const flow::Node& branch) {
  return {&function, &branch.stmt->exprs[branch.stmt->kind == ir::StmtKind::Do ? 2 : 0]};
}

/// Whether that side of an `if` leaves with a failure or after a complaint, which its caller is likely to end on.
bool reportsError(const ir::Stmt& branch, size_t side) {
  if (branch.kind != ir::StmtKind::If) return false;
  bool leaves = false, fails = false;
  ir::forEachStmt(side == 0 ? branch.body : branch.otherwise, [&](const ir::Stmt& stmt) {
    const bool returnsValue = stmt.kind == ir::StmtKind::Return && !stmt.exprs.empty();
    leaves |= stmt.kind == ir::StmtKind::Return || stmt.kind == ir::StmtKind::Goto;
    fails |= ir::isCaughtThrow(stmt);
    if (returnsValue) {
      const std::optional<int64_t> code = ir::literalOf(stmt.exprs.front());
      fails |= code ? *code != 0 : mentions(branch.exprs.front(), stmt.exprs.front());
    }
    for (const ir::Expr& root : stmt.exprs)
      ir::forEachExpr(root, [&](const ir::Expr& expr) { fails |= expr.kind == ir::ExprKind::String; });
  });
  return leaves && fails;
}

class Finder {
 public:
  explicit Finder(const flow::Facts& facts) : facts_(facts), evidence_(facts), collectives_(facts, evidence_) {}

  Partings run() && {
    for (const ir::Function* function : facts_.program().functions) {
      if (collectives_.mayBeIn(*function)) examine(*function);
    }
    for (Parting& parting : partingsByExceptions(facts_, evidence_, collectives_)) {
      const bool isFault = concernsAbsentRanks(parting);
      candidates_.push_back({std::move(parting), isFault});
    }
    for (const Candidate& candidate : candidates_) {
      const Parting& parting = candidate.parting;
      const auto sharesCall = [&](const Parting& other) {
        return other.collective.front() == parting.collective.front();
      };
      if (candidate.isFault && !halves_.contains(parting.test.function) && !isMadeUpFor(candidate) &&
          std::ranges::none_of(result_.faults, sharesCall))
        result_.faults.push_back(parting);
    }
    for (const Site& call : facts_.mpiCalls()) {
      if (needsAllMembers(*call.expr)) judge(call);
    }
    return std::move(result_);
  }

 private:
  struct Candidate {
    Parting parting;
    bool isFault = false;
    bool returns = true;      ///< False on the way to an abort.
    bool isCompared = false;  ///< Both sides make collectives.
  };

  bool hasUnreadCalls(const ir::Function& function) const {
    return ir::hasLostCallIn(facts_.program(), function,
                             [](const ir::LostCall& lost) { return lost.reason == ir::LostCall::Reason::ParseError; });
  }

  void examine(const ir::Function& function) {
    const flow::Cfg& cfg = facts_.cfg(function);
    std::vector<NodeId> collecting;
    std::ranges::copy_if(cfg.order(), std::back_inserter(collecting),
                         [&](NodeId id) { return collectives_.mayBeAt(function, id); });
    std::ranges::sort(collecting);
    for (const NodeId id : cfg.order()) {
      if (cfg[id].kind != flow::NodeKind::Branch || cfg[id].successors.size() < 2) continue;
      std::vector<std::vector<NodeId>> sides;
      bool decidesAny = false;
      for (size_t side = 0; side < cfg[id].successors.size(); ++side) {
        sides.push_back(cfg.controlledBy(id, side));
        std::ranges::sort(sides.back());
        decidesAny |= std::ranges::any_of(sides.back(),
                                          [&](NodeId each) { return std::ranges::binary_search(collecting, each); });
      }
      if (!decidesAny || !evidence_.divisionAt(function, id).mayDiffer) continue;
      if (sides.size() == 2) {
        // What both sides come to is no difference between them.
        std::vector<NodeId> common;
        std::ranges::set_intersection(sides[0], sides[1], std::back_inserter(common));
        for (auto& side : sides)
          std::erase_if(side, [&](NodeId each) { return std::ranges::binary_search(common, each); });
      }
      if (sides.size() == 2) findLoneReturn(function, id, sides);
      if (sides.size() == 2 && compareSides(function, id, {sides[0], sides[1]})) continue;
      for (const NodeId each : std::views::join(sides))
        testsAbove_.try_emplace({&function, each}, testOf(function, cfg[id]));
    }
  }

  /// A root that gives up within its own branch, and tells nobody. `sides` hold what only one side comes to.
  void findLoneReturn(const ir::Function& function, NodeId branch, const std::vector<std::vector<NodeId>>& sides) {
    const flow::Cfg& cfg = facts_.cfg(function);
    const ir::Stmt& stmt = *cfg[branch].stmt;
    const Division& division = evidence_.divisionAt(function, branch);
    const auto mayJoin = [&](NodeId id) { return collectives_.mayBeAt(function, id); };
    if (stmt.kind != ir::StmtKind::If || division.evidence.kind != Evidence::Kind::Rank || !division.isOneRank[0] ||
        std::ranges::any_of(std::views::join(sides), mayJoin) || hasUnreadCalls(function))
      return;
    const auto returns = [&](NodeId id) { return cfg[id].stmt && cfg[id].stmt->kind == ir::StmtKind::Return; };
    const auto exit = std::ranges::find_if(sides[0], [&](NodeId id) {
      return returns(id) && cfg.encloses(stmt, *cfg[id].stmt) && isUntoldReturn(function, id);
    });
    if (exit == sides[0].end() || std::ranges::any_of(sides[1], returns)) return;
    const ir::Stmt& guard = *cfg.parentOf(*cfg[*exit].stmt);
    if (&guard == &stmt || guard.kind != ir::StmtKind::If) return;
    Parting parting{{&function, guard.exprs.data()},
                    division.evidence,
                    collectives_.surelyBetween(function, cfg[branch].successors[1], cfg[branch].postDominator)};
    parting.isAllButOne = parting.isAfterFailure = true;
    if (!parting.collective.empty() && concernsAbsentRanks(parting) && !isHarmless(parting, true))
      candidates_.push_back({std::move(parting), true});
  }

  /// Whether callers go on after the return as if nothing had happened.
  bool isUntoldReturn(const ir::Function& function, NodeId id) const {
    const flow::Cfg& cfg = facts_.cfg(function);
    const auto mayTell = [&](const ir::Stmt& stmt) {
      const flow::Effects& effects = facts_.effectsOf(function, stmt);
      const bool setsStatus = stmt.kind == ir::StmtKind::Expression && ir::isAssignment(stmt.exprs[0]);
      return setsStatus || effects.does.ends || effects.does.callsMpi ||
             collectives_.isHiddenAt(function, cfg.nodeOf(stmt));
    };
    const auto dropsResult = [&](const Site& call) {
      const flow::Cfg& outer = facts_.cfg(*call.function);
      const ir::Stmt* stmt = outer.stmtOf(*call.expr);
      return stmt && stmt->kind == ir::StmtKind::Expression && !outer.parentOf(*call.expr);
    };
    // Fortran's status is an argument, which the statement that failed may have set.
    const auto isStatus = [&](const ir::Variable& dummy) {
      return dummy.intent == ir::Intent::Out && ir::isInteger(dummy.type->element);
    };
    const auto callers = facts_.callersOf(function);
    return !function.isMain && cfg.reachesExit(id) && std::ranges::none_of(cfg.siblingsOf(*cfg[id].stmt), mayTell) &&
           std::ranges::none_of(function.locals, isStatus) &&
           (cfg[id].stmt->exprs.empty() || (!callers.empty() && std::ranges::all_of(callers, dropsResult)));
  }

  /// True if the sides are shown to make the same collectives.
  bool compareSides(const ir::Function& function, NodeId branch, std::array<std::vector<NodeId>, 2> sides) {
    const flow::Cfg& cfg = facts_.cfg(function);
    std::array<bool, 2> isHidden{};
    for (size_t side = 0; side < 2; ++side) {
      isHidden.at(side) =
          std::ranges::any_of(sides.at(side), [&](NodeId id) { return collectives_.isHiddenAt(function, id); });
      std::erase_if(sides.at(side), [&](NodeId id) { return !collectives_.mayBeAt(function, id); });
      std::ranges::sort(sides.at(side), {}, [&](NodeId id) { return cfg.positionOf(id); });
    }
    if (!sides[0].empty() && !sides[1].empty()) {
      noteHalves(function, sides);
      return !isHidden[0] && !isHidden[1] && compareSequences(function, branch, sides);
    }
    const size_t side = sides[0].empty() ? 1 : 0;
    const NodeId other = cfg[branch].successors[1 - side];
    const bool othersGoOn = cfg.reachesExit(other) || (!cfg.reachesExit(branch) && other == cfg[branch].postDominator);
    if (!othersGoOn) return true;
    if (!isHidden.at(1 - side)) addCandidates(function, branch, side, sides.at(side));
    return false;
  }

  void addCandidates(const ir::Function& function, NodeId branch, size_t side, const std::vector<NodeId>& nodes) {
    const flow::Cfg& cfg = facts_.cfg(function);
    const Division& division = evidence_.divisionAt(function, branch);
    const Absence absence = division.absence.at(side);
    const CallPath sure = collectives_.surelyBetween(function, cfg[branch].successors[side], cfg[branch].postDominator);
    bool isReported = absence == Absence::Unknown || hasUnreadCalls(function) || takesTurns(function, branch) ||
                      (division.evidence.kind != Evidence::Kind::Rank && reportsError(*cfg[branch].stmt, 1 - side));
    for (const NodeId id : nodes) {
      // What follows a loop depends on its test only by way of a jump out of it.
      if (ir::isLoop(*cfg[branch].stmt) && !cfg.encloses(*cfg[branch].stmt, *cfg[id].stmt)) continue;
      Parting parting{testOf(function, cfg[branch]), division.evidence, collectives_.surelyAt(function, id)};
      if (parting.collective.empty()) continue;
      parting.isOneRank = division.isOneRank.at(side);
      parting.isAllButOne = division.isOneRank.at(1 - side);
      const bool returns = cfg.reachesExit(id);
      const bool isFault = !isReported &&
                           (absence == Absence::Always || (parting.collective == sure && sure.size() == 1)) &&
                           !isHarmless(parting, returns) && !isErrorReport(facts_, parting.collective.front()) &&
                           concernsAbsentRanks(parting) && mayRunOnSeveralRanks(function, id);
      isReported |= isFault;
      candidates_.push_back({std::move(parting), isFault, returns});
    }
  }

  /// Compares sides that make their collectives directly and unconditionally, as those of a root and the others do.
  bool compareSequences(const ir::Function& function, NodeId branch, const std::array<std::vector<NodeId>, 2>& sides) {
    const flow::Cfg& cfg = facts_.cfg(function);
    std::array<std::vector<CallPath>, 2> calls;
    // An optional call counts for neither side if both make it under the same test.
    const auto guardOf = [&](NodeId id) -> const ir::Expr* {
      const ir::Stmt& around = *cfg.parentOf(*cfg[id].stmt);
      const bool isOptional =
          around.kind == ir::StmtKind::If && around.otherwise.empty() && cfg.parentOf(around) == cfg[branch].stmt;
      return isOptional ? around.exprs.data() : nullptr;
    };
    for (size_t side = 0; side < 2; ++side) {
      for (const NodeId id : sides.at(side)) {
        if (!cfg.parentOf(*cfg[id].stmt)) return false;
        const auto isTwin = [&](NodeId other) {
          return cfg.parentOf(*cfg[other].stmt) && guardOf(other) && ir::isSameExpr(*guardOf(id), *guardOf(other));
        };
        if (guardOf(id) && std::ranges::count_if(sides[0], isTwin) == std::ranges::count_if(sides[1], isTwin)) continue;
        CallPath path = collectives_.surelyAt(function, id);
        if (path.size() != 1 || cfg.parentOf(*cfg[id].stmt) != cfg[branch].stmt) return false;
        calls.at(side).push_back(std::move(path));
      }
    }
    if (calls[0].empty() || calls[1].empty()) return false;
    const auto hasSameScope = [&](const CallPath& path) {
      const Site one = scopeOf(path.back()), other = scopeOf(calls[0].front().back());
      return one && other && ir::isSameExpr(*one.expr, *other.expr);
    };
    if (!std::ranges::all_of(std::views::join(calls), hasSameScope)) return false;
    const auto [left, right] =
        std::ranges::mismatch(calls[0], calls[1], [](const CallPath& one, const CallPath& other) {
          return routineOf(one).operation == routineOf(other).operation && routineOf(one).form == routineOf(other).form;
        });
    if (left == calls[0].end() && right == calls[1].end()) return true;
    const size_t side = calls[0].size() >= calls[1].size() ? 0 : 1;
    const Division& division = evidence_.divisionAt(function, branch);
    Parting parting{testOf(function, cfg[branch]), division.evidence, side == 0 ? *left : *right};
    if (left != calls[0].end() && right != calls[1].end()) parting.instead = side == 0 ? *right : *left;
    parting.isOneRank = division.isOneRank.at(side);
    parting.isAllButOne = division.isOneRank.at(1 - side);
    const bool isFault = division.absence.at(side) == Absence::Always && !hasUnreadCalls(function) &&
                         !facts_.effectsOf(function, *cfg[branch].stmt).mayLeave &&
                         std::ranges::all_of(cfg[branch].successors, [&](NodeId id) { return cfg.reachesExit(id); }) &&
                         concernsAbsentRanks(parting);
    candidates_.push_back({std::move(parting), isFault, true, true});
    return false;
  }

  void noteHalves(const ir::Function& function, const std::array<std::vector<NodeId>, 2>& sides) {
    std::array<std::set<const ir::Function*>, 2> callees;
    for (size_t side = 0; side < 2; ++side) {
      for (const NodeId id : sides.at(side)) collectives_.addCallees(function, id, callees.at(side));
    }
    const auto isHalf = [&](const ir::Function* callee) {
      const auto& own = callees[callees[0].contains(callee) ? 0 : 1];
      return callees[0].contains(callee) != callees[1].contains(callee) &&
             std::ranges::all_of(facts_.callersOf(*callee), [&](const Site& call) {
               return call.function == &function || own.contains(call.function);
             });
    };
    std::ranges::copy_if(std::views::join(callees), std::inserter(halves_, halves_.end()), isHalf);
  }

  /// In `for (r = 0; r < size; r++) if (rank == r)`, each rank comes to the call once.
  bool takesTurns(const ir::Function& function, NodeId branch) const {
    const flow::Cfg& cfg = facts_.cfg(function);
    const ir::Stmt& stmt = *cfg[branch].stmt;
    return std::ranges::any_of(countedLoopsAround(cfg, stmt), [&](const ir::CountedLoop& loop) {
      return std::ranges::any_of(stmt.exprs.front().operands, [&](const ir::Expr& operand) {
        return ir::isSameExpr(operand, *loop.variable) && !ir::isOrdering(stmt.exprs.front().op);
      });
    });
  }

  /// A root's broadcast lets it go on to its abort, and the others may join a nonblocking call anywhere.
  bool isHarmless(const Parting& parting, bool returns) const {
    const mpi::Routine& routine = routineOf(parting.collective);
    if (routine.form == mpi::Form::Blocking)
      return !returns && parting.isOneRank && routine.operation == mpi::Operation::Bcast;
    return std::ranges::count(facts_.mpiCalls(), routine.id, [](const Site& call) { return call.expr->integer; }) > 1;
  }

  bool mayRunOnSeveralRanks(const ir::Function& function, NodeId node) {
    const flow::Cfg& cfg = facts_.cfg(function);
    for (const ir::Stmt* inner = cfg[node].stmt; const ir::Stmt* outer = cfg.parentOf(*inner); inner = outer) {
      const size_t side = &cfg.siblingsOf(*inner) == &outer->body ? 0 : 1;
      if (outer->kind == ir::StmtKind::If && evidence_.divisionAt(function, cfg.nodeOf(*outer)).isAlone.at(side))
        return false;
    }
    return Values(facts_).mayRun(function, *cfg[node].stmt);
  }

  /// Whether the ranks that stay away are members of the collective's communicator.
  bool concernsAbsentRanks(const Parting& parting) const {
    const Site scope = outermost(facts_, parting.collective, scopeOf(parting.collective.back()));
    const Membership members = membershipOf(facts_, scope);
    const Evidence& evidence = parting.evidence;
    if (!scope || testsColour(facts_, parting.test, scope)) return false;
    if (evidence.kind == Evidence::Kind::Share) return members.isWorld();
    if (members.isWorld() || members.isSameAs(evidence.among)) return true;
    const Site asked = evidence.kind == Evidence::Kind::Clock ? Site() : scopeOf(evidence.source);
    const bool isSameVariable =
        asked && (asked.function == scope.function || evidence.kind == Evidence::Kind::Belief) &&
        members == evidence.among &&
        flow::holderOf(asked.function, *asked.expr) == flow::holderOf(scope.function, *scope.expr);
    if (isSameVariable) return true;
    if (members.mayBeLone) return false;
    const bool isCopy = evidence.kind == Evidence::Kind::Belief && members == evidence.among;
    return isCopy || evidence.kind == Evidence::Kind::Clock || (parting.isOneRank && evidence.among.isWorld());
  }

  bool isMadeUpFor(const Candidate& suspect) const {
    const Parting& parting = suspect.parting;
    return std::ranges::any_of(candidates_, [&](const Candidate& candidate) {
      const Parting& other = candidate.parting;
      if (other.test == parting.test || other.collective.front() == parting.collective.front() ||
          routineOf(other.collective).operation != routineOf(parting.collective).operation)
        return false;
      // What lies on either side of its test has been compared already.
      const flow::Cfg& cfg = facts_.cfg(*parting.test.function);
      if (suspect.isCompared && other.test.function == parting.test.function &&
          cfg.encloses(*cfg.stmtOf(*parting.test.expr), *cfg.stmtOf(*other.test.expr)))
        return false;
      const bool areOpposites = (parting.isOneRank && other.isAllButOne) || (parting.isAllButOne && other.isOneRank);
      const bool areAlike =
          (parting.isOneRank && other.isOneRank && ir::isSameExpr(*parting.test.expr, *other.test.expr)) ||
          (parting.evidence.kind == other.evidence.kind && parting.evidence.kind > Evidence::Kind::Rank &&
           ir::isSameExpr(*parting.test.expr, *other.test.expr));
      // Two error exits are no pair: the ranks without an error take neither.
      return areOpposites ||
             (other.test.function == parting.test.function && !areAlike && (suspect.returns || candidate.returns));
    });
  }

  void judge(const Site& call) {
    const auto test = testsAbove_.find({call.function, facts_.cfg(*call.function).nodeOf(*call.expr)});
    const ir::Expr* root = ir::argumentOf(*call.expr, mpi::Role::Root);
    if (test != testsAbove_.end()) {
      result_.unsettled[call.expr] = test->second;
    } else if (root && evidence_.isRank({call.function, root})) {
      result_.unsettled[call.expr] = {call.function, root};
    } else if (!hasUnreadCalls(*call.function) && !halves_.contains(call.function) &&
               !membershipOf(facts_, scopeOf(call)).mayBeLone) {
      result_.agreed.insert(call.expr);
    }
  }

  const flow::Facts& facts_;
  EvidenceFinder evidence_;
  Collectives collectives_;
  std::vector<Candidate> candidates_;
  std::set<const ir::Function*> halves_;
  boost::unordered_flat_map<std::pair<const ir::Function*, NodeId>, Site> testsAbove_;
  Partings result_;
};

}  // namespace

const Partings& partingsOf(const flow::Facts& facts) {
  return facts.derived(+[](const flow::Facts& facts) { return Finder(facts).run(); });
}

}  // namespace mpils::rules
