#include "analysis/parallelize/verdicts.h"

#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/parallelize/syntax.h"
#include "analysis/parallelize/writer.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::parallelize {
namespace {

using ir::Stmt;

void addOnce(std::vector<std::string>& list, const std::string& text) {
  if (std::ranges::find(list, text) == list.end()) list.push_back(text);
}

std::string routineFor(const Transfer& transfer) {
  constexpr std::array names{"`MPI_Allgatherv`", "`MPI_Bcast`", "halo exchange", "halo exchange"};
  return names[size_t(transfer.kind)];
}

/// `bodies` in `bodies[j].x[d]`.
std::string arrayNameOf(const Plan& plan, ir::Site site) {
  const ir::Expr* array = site.expr;
  for (const ir::Expr* part = site.expr; ir::isPlace(*part) && !part->operands.empty(); part = part->operands.data()) {
    if (part->kind == ir::ExprKind::Index) array = part;
  }
  return rules::nameOf(plan.facts.program(), *site.function, *array);
}

/// What is sent so that the statements within `spot` can run.
void addMessages(const Plan& plan, SpotId spot, std::vector<std::string>& messages) {
  const Trace& trace = plan.trace;
  const auto add = [&](const Need& need) {
    const std::string array = arrayNameOf(plan, need.site);
    addOnce(messages, routineFor(need.transfer) + " of " + describe(plan, need, array));
  };
  for (const Exchange& exchange : plan.exchanges) {
    if (plan.isWithin(trace.nodes[exchange.need.node].spot, spot)) add(exchange.need);
  }
  for (const Need& need : plan.needs) {
    if (!plan.entry.isMain && plan.isWithin(trace.nodes[need.node].spot, spot)) add(need);
  }
  for (const Kernel& kernel : trace.kernels) {
    if (!plan.isWithin(trace.nodes[kernel.node].spot, spot)) continue;
    for (const Reduction& reduction : kernel.reductions) {
      const std::string name = rules::nameOf(plan.facts.program(), *reduction.site.function, *reduction.site.expr);
      addOnce(messages, "`MPI_Allreduce` of " + quoted(name) + ", a " + std::string(nameOf(reduction.op)));
    }
    for (const ir::Expr* fold : kernel.folds)
      addOnce(messages, "`MPI_Allreduce` of " + plan.words.quote({kernel.function, fold}));
  }
}

bool holdsKernel(const Plan& plan, SpotId spot) {
  return std::ranges::any_of(plan.trace.kernels, [&](const Kernel& kernel) {
    return plan.isWithin(plan.trace.nodes[kernel.node].spot, spot);
  });
}

Obstacle obstacleOf(const Obstacles& obstacles, const Stmt& loop) {
  const auto found = obstacles.find(&loop);
  if (found != obstacles.end()) return found->second;
  return {Obstacle::Kind::Repetition, "it does not count from one bound to another"};
}

/// Of the loops of a nest without kernels, the outermost whose reason is about its data.
std::vector<SpotId> blockedLoops(const Plan& plan, const Obstacles& obstacles) {
  std::vector<SpotId> blocked;
  for (SpotId id = 0; id < plan.trace.spots.size(); ++id) {
    const Spot& spot = plan.trace.spots[id];
    if (!spot.isLoop || spot.entries.empty() || holdsKernel(plan, id) ||
        plan.facts.program().locate(plan.functionOf(id)).path != plan.words.path ||
        obstacleOf(obstacles, *spot.stmt).kind != Obstacle::Kind::Dependence)
      continue;
    if (std::ranges::none_of(blocked, [&](SpotId outer) { return plan.isWithin(id, outer); })) blocked.push_back(id);
  }
  return blocked;
}

/// Whether it runs in each pass of a loop around it, and has an array gathered each time.
bool gathersRepeatedly(const Plan& plan, SpotId spot) {
  return std::ranges::any_of(plan.exchanges, [&](const Exchange& exchange) {
    if (exchange.need.transfer.kind != Transfer::Kind::Gather ||
        !plan.isWithin(plan.trace.nodes[exchange.need.node].spot, spot))
      return false;
    SpotId outer = plan.trace.spots[plan.trace.nodes[exchange.transfers.begin()->first].spot].parent;
    while (outer != none && !plan.trace.spots[outer].isLoop && plan.trace.spots[outer].stmt->kind != ir::StmtKind::If)
      outer = plan.trace.spots[outer].parent;
    return outer != none && plan.trace.spots[outer].isLoop;
  });
}

}  // namespace

Verdict verdictOn(const Plan& plan, const Obstacles& obstacles, const ir::Function& function, const Stmt& loop) {
  Verdict verdict{.obstacle = obstacleOf(obstacles, loop)};
  bool isTraced = false;
  for (SpotId id = 0; id < plan.trace.spots.size(); ++id) {
    if (plan.trace.spots[id].stmt != &loop || plan.trace.spots[id].entries.empty()) continue;
    isTraced = true;
    addMessages(plan, id, verdict.messages);
    if (holdsKernel(plan, id)) verdict.kind = Verdict::Kind::Encloses;
  }
  for (uint32_t id = 0; id < plan.trace.kernels.size(); ++id) {
    const Kernel& kernel = plan.trace.kernels[id];
    if (kernel.stmt == &loop) {
      const bool takesTurns = plan.parts.mappings[id].split == none;
      verdict.kind = Verdict::Kind::Distributed;
      verdict.division = kernel.form != Kernel::Form::Loop
                             ? "each rank takes a block of rows"
                             : (takesTurns ? "the ranks take turns at " : "each rank takes a block of ") +
                                   plan.words.quote({&function, kernel.counted.variable});
    } else if (!isTraced && kernel.function == &function && plan.facts.cfg(function).encloses(*kernel.stmt, loop)) {
      verdict.kind = Verdict::Kind::Inside;
      verdict.division = "the loop on " + plan.words.line(function, kernel.stmt->span);
    }
  }
  if (!isTraced && verdict.kind == Verdict::Kind::Sequential)
    verdict.obstacle = {
        Obstacle::Kind::NoGain,
        "its function is called from a distributed loop, from output or under a condition in an expression"};
  return verdict;
}

std::vector<Remark> remarksOn(const Plan& plan, const Obstacles& obstacles) {
  std::map<Location, std::string> texts;
  for (const Kernel& kernel : plan.trace.kernels) {
    const Verdict verdict = verdictOn(plan, obstacles, *kernel.function, *kernel.stmt);
    texts[plan.facts.program().locate(*kernel.function, kernel.stmt->span)] =
        "distributed: " + (verdict.messages.empty() ? "no communication" : joined(verdict.messages, "; "));
  }
  for (const SpotId id : blockedLoops(plan, obstacles)) {
    const Stmt& loop = *plan.trace.spots[id].stmt;
    const Verdict verdict = verdictOn(plan, obstacles, plan.functionOf(id), loop);
    texts[plan.facts.program().locate(plan.functionOf(id), loop.span)] =
        "stays sequential: " + verdict.obstacle.reason +
        (verdict.messages.empty() ? "" : "; " + joined(verdict.messages, "; "));
  }
  std::vector<Remark> remarks;
  for (const auto& [where, text] : texts) remarks.push_back({where, text});
  return remarks;
}

std::vector<std::string> notesOn(const Plan& plan) {
  std::vector<std::string> notes, sums;
  const auto rounds = [](ir::Op op, ir::Type type) {
    return (op == ir::Op::Add || op == ir::Op::Multiply) && !ir::isInteger(type);
  };
  for (const Kernel& kernel : plan.trace.kernels) {
    for (const Reduction& reduction : kernel.reductions) {
      if (rounds(reduction.op, reduction.type))
        addOnce(sums, quoted(rules::nameOf(plan.facts.program(), *reduction.site.function, *reduction.site.expr)));
    }
    for (const ir::Expr* fold : kernel.folds) {
      if (rounds(wholeFoldOf(*fold), fold->type)) addOnce(sums, plan.words.quote({kernel.function, fold}));
    }
  }
  if (!sums.empty())
    notes.push_back("A reordered sum may round differently, so the last digits of " + listed(sums) +
                    " may change with the number of ranks.");
  notes.emplace_back("Arrays stay allocated whole on each rank: the work is divided, the memory is not.");
  const bool hasWideHalo =
      std::ranges::any_of(plan.parts.splits, [](const Split& split) { return split.thickness > 1; });
  if (hasWideHalo)
    notes.emplace_back("Halo widths are written as numbers. Change them if you change a stencil's radius.");
  for (const std::string& assumption : plan.trace.assumptions) notes.push_back(assumption + ".");
  return notes;
}

std::optional<std::string> findBottleneck(const Plan& plan, const Obstacles& obstacles) {
  std::vector<SpotId> blocked = blockedLoops(plan, obstacles);
  std::ranges::stable_sort(blocked, std::greater(), [&](SpotId id) { return plan.trace.spots[id].weight; });
  for (const SpotId id : blocked) {
    const Spot& spot = plan.trace.spots[id];
    const int excess = spot.weight - plan.greatestWeight();
    if (plan.trace.kernels.empty() || excess > 0 || (excess == 0 && gathersRepeatedly(plan, id)))
      return "the loop on " + plan.words.line(plan.functionOf(id), spot.stmt->span) +
             " does most of the work and must stay sequential: " + obstacleOf(obstacles, *spot.stmt).reason;
  }
  if (!plan.trace.kernels.empty()) return std::nullopt;
  for (SpotId id = plan.trace.spots.size(); id-- > 0;) {
    const Spot& spot = plan.trace.spots[id];
    if (spot.isLoop && obstacles.contains(spot.stmt))
      return "no loop can be distributed; as to that on " + plan.words.line(plan.functionOf(id), spot.stmt->span) +
             ", " + obstacles.at(spot.stmt).reason;
  }
  return "it has no counted loop to distribute";
}

}  // namespace mpils::parallelize
