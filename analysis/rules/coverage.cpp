#include "analysis/rules/coverage.h"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "analysis/ir/exceptions.h"
#include "analysis/ir/walk.h"
#include "analysis/mpi/plans.h"
#include "analysis/rules/collective/partings.h"
#include "analysis/rules/matching/message_ends.h"
#include "analysis/rules/proof/threads.h"
#include "analysis/rules/request/request_flow.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using mpi::Category;
using mpi::Operation;

bool isModelled(const mpi::Routine& routine) {
  if (mpi::planStepOf(routine) != mpi::PlanStep::None) return true;
  return routine.operation != Operation::Other && routine.operation != Operation::Spawn &&
         (routine.category != Category::File || routine.operation == Operation::FileOpen);
}

std::string quoted(const ir::Function& function) { return "`" + function.displayName.str() + "`"; }

class Explainer {
 public:
  Explainer(const Context& context, std::span<const Detection> detections) : context_(context), runs_(context.runs) {
    for (const Detection& detection : detections) {
      // What is wrong with a request says nothing of its message.
      if (!detection.fault || detection.fault->rankCount == 1 || detection.finding.family == Family::Request) continue;
      for (const ranks::Party& party : detection.fault->parties) blamed_.insert(party.site.expr);
    }
  }

  std::string gapAt(const ir::Site& call) {
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    if (!isModelled(routine) && !(routine.category == Category::File && isJudgedBySummaries(call)))
      return std::string(routine.name) + " is not matched with the other ranks' calls; review it yourself";
    if (runs_.judged.contains(call.expr) || blamed_.contains(call.expr)) return {};
    if (isInHandler(call)) return "it is in a `catch`, and it is not known which ranks throw; review it yourself";
    if (isJudgedBySummaries(call)) return {};
    if (!context_.program.entry) {
      return whyNotSummarised(call) + "; check `" + call.function->displayName.str() +
             "` together with a program or test that calls it";
    }
    const auto made = runs_.doubts.find(call.expr);
    if (made != runs_.doubts.end() && !made->second.empty()) return made->second;
    if (!runs_.earlyEnd.empty()) return runs_.earlyEnd;
    if (made == runs_.doubts.end()) return whyNotReached(call);
    return "the runs made this call, but never with a counterpart on a second rank; if that takes more ranks, set "
           "`ranks` in mpils.toml";
  }

 private:
  bool isInHandler(const ir::Site& call) const {
    const flow::Cfg& cfg = context_.facts.cfg(*call.function);
    const ir::Stmt* stmt = cfg.stmtOf(*call.expr);
    while (stmt && !ir::isHandler(*stmt)) stmt = cfg.parentOf(*stmt);
    return stmt != nullptr;
  }

  bool isJudgedBySummaries(const ir::Site& call) {
    const flow::Facts& facts = context_.facts;
    const bool isJudged = partingsOf(facts).agreed.contains(call.expr) ||
                          messagePairsOf(facts).paired.contains(call.expr) || isWaitFollowed(facts, *call.expr);
    return isJudged && !concurrency_.isConcurrent(call);
  }

  std::string whyNotSummarised(const ir::Site& call) const {
    const auto& unsettled = partingsOf(context_.facts).unsettled;
    if (const auto test = unsettled.find(call.expr); test != unsettled.end())
      return "it is not known whether all ranks agree on " + ir::quote(context_.program, test->second);
    for (const mpi::Role role : {mpi::Role::SendTag, mpi::Role::RecvTag}) {
      if (const ir::Expr* tag = ir::argumentOf(*call.expr, role))
        return "no call at hand is known to match its tag " + ir::quote(context_.program, {call.function, tag});
    }
    const ir::Expr* request =
        ir::routineOf(*call.expr)->category == Category::Request ? requestArgumentOf(*call.expr) : nullptr;
    return request ? "it is not known which requests " + ir::quote(context_.program, {call.function, request}) +
                         " stands for"
                   : "it is not known which ranks take part";
  }

  std::string whyNotReached(const ir::Site& call) {
    std::deque<ir::Site> pending{call};
    std::unordered_set<const ir::Function*> seen;
    for (; !pending.empty(); pending.pop_front()) {
      const ir::Site site = pending.front();
      if (runs_.entered.contains(site.function)) return whyPassedBy(site);
      if (!seen.insert(site.function).second) continue;
      const auto callers = context_.facts.callersOf(*site.function);
      pending.insert(pending.end(), callers.begin(), callers.end());
    }
    return "no run called " + quoted(*call.function) +
           ", which only a pointer, a virtual call or a library leads to; check it with a test that calls it";
  }

  bool hasRun(const std::vector<ir::Stmt>& body) {
    const auto [entry, isNew] = bodies_.try_emplace(&body, false);
    if (!isNew) return entry->second;
    ir::forEachExpr(body, [&](const ir::Expr& expr) { entry->second |= runs_.doubts.contains(&expr); });
    return entry->second;
  }

  std::string whyPassedBy(const ir::Site& site) {
    const flow::Cfg& cfg = context_.facts.cfg(*site.function);
    const ir::Expr* test = nullptr;
    // The innermost test is the surest, unless nothing under one further out has run either.
    for (const ir::Stmt* inner = cfg.stmtOf(*site.expr); inner && cfg.parentOf(*inner); inner = cfg.parentOf(*inner)) {
      if (hasRun(cfg.siblingsOf(*inner)) || (test && callsEnteredFunction(cfg.siblingsOf(*inner)))) break;
      const ir::Stmt& outer = *cfg.parentOf(*inner);
      if (outer.kind != ir::StmtKind::Case && !outer.exprs.empty() && outer.exprs[0].kind != ir::ExprKind::Absent)
        test = &outer.exprs[outer.kind == ir::StmtKind::Do ? 2 : 0];
    }
    const std::string remedy = "; if another rank count or input leads here, give it in a [[run]] of mpils.toml";
    if (!test) {
      return "every run left " + quoted(*site.function) + " before " +
             ir::describeLine(context_.program, context_.program.locate(site), {}) + remedy;
    }
    const ir::Site where{site.function, test};
    return ir::describeLine(context_.program, context_.program.locate(where), {}) + ": " +
           ir::quote(context_.program, where) + " took every run another way" + remedy;
  }

  bool callsEnteredFunction(const std::vector<ir::Stmt>& body) const {
    bool found = false;
    ir::forEachExpr(body, [&](const ir::Expr& expr) {
      const ir::Function* callee = context_.facts.calleeOf(expr);
      found |= callee && runs_.entered.contains(callee) && context_.facts.callersOf(*callee).size() == 1;
    });
    return found;
  }

  const Context& context_;
  const ranks::Report& runs_;
  Concurrency concurrency_{context_.facts};
  std::unordered_set<const ir::Expr*> blamed_;
  std::unordered_map<const std::vector<ir::Stmt>*, bool> bodies_;
};

}  // namespace

bool isCounted(const mpi::Routine& routine) {
  const Operation operation = routine.operation;
  if (operation == Operation::Init || operation == Operation::Finalize || operation == Operation::CommFree)
    return false;
  return routine.isCollective || operation == Operation::FileAccess ||
         (operation >= Operation::Send && operation <= Operation::MatchedRecv) ||
         (operation >= Operation::Wait && operation <= Operation::Start) ||
         (operation >= Operation::WinFence && operation <= Operation::CompareAndSwap);
}

std::vector<CallCoverage> coverageOf(const Context& context, std::span<const Detection> detections) {
  Explainer explainer(context, detections);
  std::vector<CallCoverage> calls;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    if (isCounted(routine))
      calls.push_back(
          {context.program.locate(call), routine.id, explainer.gapAt(call), context.runs.doubts.contains(call.expr)});
  }
  return calls;
}

void discountThreads(const flow::Facts& facts, ranks::Report& runs) {
  Concurrency concurrency(facts);
  std::string firstReason;
  for (const ir::Site& call : facts.mpiCalls()) {
    if (!runs.reached.contains(call.expr) || !isCounted(*ir::routineOf(*call.expr)) || !concurrency.isConcurrent(call))
      continue;
    runs.judged.erase(call.expr);
    runs.doubts[call.expr] =
        ir::describeLine(facts.program(), facts.program().locate(call), {}) +
        ": OpenMP threads may make this call side by side, which isn't followed; review it yourself";
    if (firstReason.empty()) firstReason = runs.doubts[call.expr];
  }
  if (firstReason.empty()) return;
  const auto restsOnOrder = [](const ranks::Fault& fault) {
    const Family family = ruleOf(fault.rule).family;
    return family != Family::Argument && family != Family::Lifecycle;
  };
  for (const ranks::Fault& fault : runs.faults) {
    if (!restsOnOrder(fault)) continue;
    for (const ranks::Party& party : fault.parties) runs.judged.erase(party.site.expr);
    runs.earlyEnd = firstReason;
  }
  std::erase_if(runs.faults, restsOnOrder);
  runs.notes.push_back(firstReason);
}

}  // namespace mpils::rules
