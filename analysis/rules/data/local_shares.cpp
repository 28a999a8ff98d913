#include "analysis/rules/data/local_shares.h"

#include <algorithm>
#include <set>

namespace mpils::rules {
namespace {

using fields::Event;

bool spansBlock(const fields::Trace& trace, const fields::Ghosts& ghosts, const Event& fold) {
  return std::ranges::any_of(fold.reads, [&](const fields::Read& read) {
    const fields::Cell middle{read.section.array, read.section.at(fields::middleOf(trace, read.section.steps))};
    // All ranks have a table that they computed alike.
    const fields::Origin origin = fields::originOf(trace, middle, read.time);
    return origin.isOwned() && std::ranges::any_of(read.section.steps.terms(), [&](const ir::Poly::Term& term) {
             return fold.section.steps.mentions(term.factors[0]) &&
                    ghosts.isDivided(trace.axes[term.factors[0]], term.coefficient);
           });
  });
}

/// As opposed to a picture or a table that is only made for output.
bool isField(const fields::Trace& trace, const fields::Ghosts& ghosts, const Event& fold, fields::ArrayId array) {
  const auto isIt = [&](fields::ArrayId other) { return trace.arrays[other].lineage == trace.arrays[array].lineage; };
  return std::ranges::any_of(fold.reads, [&](const fields::Read& read) { return isIt(read.section.array); }) ||
         std::ranges::any_of(ghosts.all, [&](const fields::Ghost& ghost) {
           return isIt(ghost.cell.array) || (ghost.sweep->isStore() && isIt(ghost.sweep->section.array)) ||
                  isIt(ghost.edge.cell.array);
         });
}

int64_t cellsIn(const fields::Trace& trace, const Event& fold) {
  int64_t cells = 1;
  for (const ir::Atom axis : fold.section.steps.atoms()) cells *= trace.axes[axis].count;
  return cells;
}

}  // namespace

std::vector<MisusedShare> findMisusedShares(const flow::Facts& facts) {
  const fields::Trace& trace = fields::traceOf(facts);
  if (!trace.isWhole) return {};
  std::vector<MisusedShare> found;
  std::set<const ir::Expr*> excused;
  for (const Event& use : trace.events) {
    for (const fields::Ingredient& ingredient : use.ingredients) {
      const Event& fold = trace.events[ingredient.fold];
      const bool isSpread = use.kind == Event::Kind::Compute && use.section.steps.degree() > 0;
      const bool isMean = fold.op == ir::Op::Add && ingredient.divisor == cellsIn(trace, fold) * trace.rankCount;
      const bool isOtherReduction = use.kind == Event::Kind::Reduce && use.op != ir::Op::Add && isMean;
      if (!isSpread && !isOtherReduction) excused.insert(fold.site.expr);
      if (fold.isInSweep || (isSpread && !isField(trace, fields::ghostsOf(facts), fold, use.section.array))) continue;
      // A running sum goes into the cells that it passes, and an inner solver may keep to its block.
      const fields::Repetition& loop = trace.repetitions[use.repetition];
      const bool isRunning = std::ranges::any_of(use.section.steps.atoms(),
                                                 [&](ir::Atom axis) { return fold.section.steps.mentions(axis); });
      if (isRunning || (!loop.hasMessages && trace.repetitions[loop.outer].hasMessages)) continue;
      const bool isKnown =
          std::ranges::any_of(found, [&](const MisusedShare& each) { return each.fold->site == fold.site; });
      if (!isKnown && spansBlock(trace, fields::ghostsOf(facts), fold)) found.push_back({&fold, &use, isMean});
    }
  }
  std::erase_if(found, [&](const MisusedShare& each) { return excused.contains(each.fold->site.expr); });
  return found;
}

}  // namespace mpils::rules
