#include <algorithm>

#include "analysis/fields/history.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using fields::Event;
using fields::Trace;
using mpi::Operation;

/// A sweep that starts in what a collective has filled, and goes on past it.
struct Overrun {
  ir::Site call;
  ir::Site read;
  const fields::Axis* axis = nullptr;
  bool isGap = false;  ///< It comes to another block of the same call.
};

/// Whether the root has data in the cell just after what it broadcasts.
bool rootHasMore(const Trace& root, ir::Site call) {
  return std::ranges::any_of(root.events, [&](const Event& send) {
    const fields::Cell next{send.section.array, send.section.bounds(root.axes).second};
    return send.site == call && !send.section.isVague &&
           fields::originOf(root, next, fields::timeOf(root, send)).isOwned();
  });
}

class Finder {
 public:
  explicit Finder(const flow::Facts& facts) : facts_(facts) {}

  std::vector<Overrun> run() {
    const Trace& interior = fields::traceOf(facts_);
    if (!interior.isWhole) return {};
    scan(interior);
    const bool gathers = std::ranges::any_of(facts_.mpiCalls(), [&](ir::Site call) {
      const Operation operation = ir::routineOf(*call.expr)->operation;
      const ir::Expr* count = ir::argumentOf(*call.expr, mpi::Role::Count);
      return operation == Operation::Gather || operation == Operation::Gatherv ||
             (operation == Operation::Reduce && count && ir::literalOf(*count) != 1);
    });
    if (gathers) scan(root());
    return std::move(found_);
  }

 private:
  const Trace& root() {
    if (!root_) root_ = fields::traceRoot(facts_, fields::traceOf(facts_).rankCount);
    return *root_;
  }

  void scan(const Trace& trace) {
    for (const Event& event : trace.isWhole ? std::span(trace.events) : std::span<const Event>()) {
      // A copy of the whole array only carries the unset part along.
      if (event.kind != Event::Kind::Compute && event.kind != Event::Kind::Fold) continue;
      for (const fields::Read& read : event.reads) {
        if (read.isCertain && !read.section.isVague && !trace.arrays[read.section.array].isLost &&
            read.section.steps.degree() > 0)
          judge(trace, read);
      }
    }
  }

  void judge(const Trace& trace, const fields::Read& read) {
    const fields::Section& section = read.section;
    const auto [low, high] = section.bounds(trace.axes);
    const Event* fill = fields::originOf(trace, {section.array, low}, read.time).arrival;
    if (!fill || fill->kind != Event::Kind::Fill || fill->section.isVague ||
        std::ranges::count(found_, fill->site, &Overrun::call) > 0)
      return;
    const Operation operation = ir::routineOf(*fill->site.expr)->operation;
    // Beside a rank's block lie its ghosts.
    if (operation == Operation::Scatter || operation == Operation::Scatterv) return;
    const Event* last = fields::originOf(trace, {section.array, high - section.width}, read.time).arrival;
    const bool isGap = last && last->site == fill->site;
    int64_t next = isGap ? fill->section.bounds(trace.axes).second : high - section.width;
    for (const Event* block = fill;
         isGap && block != &trace.events.back() && block[1].site == fill->site && block[1].section.start == next;
         ++block)
      next = block[1].section.bounds(trace.axes).second;
    const Event* beyond = fields::originOf(trace, {section.array, next}, read.time).event;
    // A few items may be left over where the stand-in for their number doesn't divide evenly.
    const int64_t missing = (high - fill->section.bounds(trace.axes).second) / section.width;
    if (!section.find(next, trace.axes) ||
        (beyond && ((beyond->kind != Event::Kind::Constant && !isGap) || beyond >= fill)))
      return;
    if (operation == Operation::Bcast
            ? !rootHasMore(root(), fill->site)
            : !isGap && (missing < trace.rankCount || beyond || trace.arrays[section.array].isZeroed))
      return;
    if (isGap && (beyond || trace.arrays[section.array].isZeroed) && high >= trace.arrays[section.array].size) return;
    const bool isPlain =
        section.steps.terms().size() == 1 && section.steps.terms().front().coefficient == section.width;
    found_.push_back({fill->site, read.site,
                      isPlain && low == fill->section.start && &trace == &fields::traceOf(facts_)
                          ? &trace.axes[section.steps.atoms().front()]
                          : nullptr,
                      isGap});
  }

  const flow::Facts& facts_;
  std::optional<Trace> root_;
  std::vector<Overrun> found_;
};

void check(const Context& context, std::vector<Detection>& found) {
  for (const Overrun& overrun : Finder(context.facts).run()) {
    const Location read = context.program.locate(overrun.read);
    const std::string array = "'" + nameOf(context.program, *overrun.read.function, *overrun.read.expr) + "'";
    report(found, overrun.call, Severity::Warning,
           routineName(*overrun.call.expr) +
               (overrun.isGap ? " leaves gaps between the blocks of " : " fills only part of ") + array + ", but " +
               lineOf(context, read, overrun.call) +
               (overrun.isGap ? " reads on through them" : " reads on beyond that part"))
        .finding.related = {{read, "elements that the call leaves out are read here"}};
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  for (const Overrun& overrun : Finder(context.facts).run()) {
    if (overrun.call != detection.site) continue;
    if (overrun.isGap) return packDisplacements(context, detection);
    const fields::Axis* axis = overrun.axis;
    const std::optional<int64_t> first = axis && axis->first ? ir::literalOf(*axis->first) : std::nullopt;
    if (!first || !axis->limit || !ir::argumentOf(*overrun.call.expr, mpi::Role::Count)) continue;
    const ir::Expr& limit = ir::withoutCasts(*axis->limit);
    if (axis->function != overrun.call.function && limit.kind != ir::ExprKind::Integer &&
        limit.kind != ir::ExprKind::Global)
      continue;
    const std::string count =
        edit::Editor(context.program, *axis->function).shifted(limit, axis->limitOffset + 1 - *first);
    edit::Editor editor(context.program, *overrun.call.function);
    editor.replaceArgument(*overrun.call.expr, mpi::Role::Count, count);
    offer(fixes, editor, "Transfer all " + count + " elements", false);
  }
  return fixes;
}

const Registration rule{Rule{
    .id = RuleId::PartialTransfer,
    .family = Family::Data,
    .what = "A collective fills part of an array, or leaves gaps between its blocks, and a loop then reads it whole.",
    .why = "The rest of the array is unset, or holds a default that the root has replaced.",
    .example = "double table[8];\nif (rank == 0) for (int i = 0; i < 8; i++) table[i] = f(i);\n"
               "MPI_Bcast(table, 4, MPI_DOUBLE, 0, comm);\nfor (int i = 0; i < 8; i++) sum += table[i];",
    .remedy = "Correct the count or the displacements. The fix changes results, so it is not marked safe.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
