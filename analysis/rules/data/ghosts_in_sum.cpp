#include <algorithm>

#include "analysis/fields/ghosts.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using fields::Event;

struct GhostsInSum {
  const Event* fold = nullptr;
  const Event* reduction = nullptr;
  const fields::Ghost* ghost = nullptr;
};

/// A ghost that each read of the fold takes in, as it does the whole block. A factor that is 0 there would mask it.
const fields::Ghost* ghostIn(const fields::Trace& trace, const fields::Ghosts& ghosts, const Event& fold) {
  const auto isSummed = [&](const fields::Ghost& ghost) {
    const fields::Read& first = fold.reads.front();
    const auto point = first.section.isVague ? std::nullopt : first.section.find(ghost.cell.offset, trace.axes);
    if (!point || !ghost.isCentral || !ghost.origin.isMessage() ||
        trace.arrays[ghost.cell.array].lineage != trace.arrays[first.section.array].lineage)
      return false;
    const int64_t farEdge = ghost.edgeCell().offset - ghost.outward * (ghost.axis->count - 1);
    return first.section.find(farEdge, trace.axes) && std::ranges::all_of(fold.reads, [&](const fields::Read& read) {
             return read.isCertain &&
                    fields::originOf(trace, {read.section.array, read.section.at(*point)}, read.time).isMessage();
           });
  };
  const auto found = std::ranges::find_if(ghosts.all, isSummed);
  return found == ghosts.all.end() ? nullptr : &*found;
}

std::vector<GhostsInSum> findAll(const flow::Facts& facts) {
  const fields::Trace& trace = fields::traceOf(facts);
  std::vector<GhostsInSum> found;
  for (const Event& reduction : trace.events) {
    if (reduction.kind != Event::Kind::Reduce || reduction.op != ir::Op::Add) continue;
    for (const fields::Ingredient& ingredient : reduction.ingredients) {
      const Event& fold = trace.events[ingredient.fold];
      const bool isKnown =
          std::ranges::any_of(found, [&](const GhostsInSum& each) { return each.fold->site == fold.site; });
      const fields::Ghost* ghost =
          fold.op == ir::Op::Add && !isKnown ? ghostIn(trace, fields::ghostsOf(facts), fold) : nullptr;
      if (ghost) found.push_back({&fold, &reduction, ghost});
    }
  }
  return found;
}

void check(const Context& context, std::vector<Detection>& found) {
  for (const auto& [fold, reduction, ghost] : findAll(context.facts)) {
    const ir::Site read = fold->reads.front().site;
    Detection& detection =
        report(found, read, Severity::Warning,
               "This sum takes in the ghost cells of '" + nameOf(context.program, *read.function, *read.expr) +
                   "', so the " + routineName(*reduction->site.expr) + " on " +
                   lineOf(context, context.program.locate(reduction->site), read) +
                   " counts the cells at each border between ranks twice");
    detection.finding.related.push_back(
        {context.program.locate(ghost->origin.event->site), "the ghost cells are filled here"});
  }
}

/// The sum's loop, or its section, gets the bounds of the stencil's sweep, counted from its own.
std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const fields::Trace& trace = fields::traceOf(context.facts);
  for (const auto& [fold, reduction, ghost] : findAll(context.facts)) {
    const fields::Read& read = fold->reads.front();
    if (read.site != detection.site) continue;
    edit::Editor editor(context.program, *read.site.function);
    const fields::Point middle = fields::middleOf(trace, read.section.steps);
    std::vector<std::string> subscripts;
    for (size_t index = 0; index < middle.size(); ++index) {
      const fields::Axis& axis = trace.axes[middle[index].first];
      const auto ghostsFrom = [&](int64_t end, int64_t inward) {
        fields::Point point = middle;
        for (point[index].second = end; point[index].second != middle[index].second; point[index].second += inward) {
          if (!fields::originOf(trace, {read.section.array, read.section.at(point)}, read.time).isMessage()) break;
        }
        return std::abs(point[index].second - end);
      };
      const int64_t below = ghostsFrom(0, 1), above = ghostsFrom(axis.count - 1, -1);
      if (read.site.expr->kind != ir::ExprKind::Index) {
        const std::string bound = "(" + editor.text(*read.site.expr) + ", " + std::to_string(index + 1) + ")";
        subscripts.push_back((below > 0 ? editor.keyword("lbound") + bound + " + " + std::to_string(below) : "") + ":" +
                             (above > 0 ? editor.keyword("ubound") + bound + " - " + std::to_string(above) : ""));
        continue;
      }
      if (below + above > 0 && (axis.function != read.site.function || !axis.first || !axis.limit)) return fixes;
      if (below > 0) editor.replaceExpr(*axis.first, editor.shifted(*axis.first, below));
      if (above > 0) editor.replaceExpr(*axis.limit, editor.shifted(*axis.limit, -above));
    }
    if (!subscripts.empty() && (fold->reads.size() > 1 || read.site.expr->type->rank != subscripts.size()))
      return fixes;
    std::string section;
    for (const std::string& subscript : subscripts) section += (section.empty() ? "(" : ", ") + subscript;
    if (!section.empty()) editor.replaceExpr(*read.site.expr, editor.text(*read.site.expr) + section + ")");
    offer(fixes, editor, "Sum the owned cells only", false);
  }
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::GhostsInSum,
    .family = Family::Data,
    .what = "A sum over a field takes in its ghost cells, and is then summed over the ranks.",
    .why = "Each ghost is a copy of a neighbour's cell, so the total grows with the number of ranks.",
    .example = "for (int i = 0; i <= n + 1; i++) part += u[i];\n"
               "MPI_Allreduce(&part, &mass, 1, MPI_DOUBLE, MPI_SUM, comm);",
    .remedy = "Sum the owned cells only. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
