#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/stencil.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {
namespace {

using flow::Access;
using flow::Effects;
using ir::Site;

constexpr int maxCallerDepth = 3;

/// The loop in which the sweep's result becomes its next input.
struct TimeLoop {
  const ir::Function* function = nullptr;
  const ir::Stmt* loop = nullptr;
  Effects effects;
};

std::optional<TimeLoop> timeLoopAround(const flow::Facts& facts, const Stencil& stencil, const ir::Function& function,
                                       const ir::Stmt& stmt, int depth) {
  const flow::Cfg& cfg = facts.cfg(function);
  const ir::Stmt* outermost = nullptr;
  for (const ir::Stmt* loop = cfg.loopAround(stmt); loop; loop = cfg.loopAround(*loop)) outermost = loop;
  const std::span<const Site> callers = facts.callersOf(function);
  if (facts.hasUnknownCallers(function) || (!callers.empty() && depth == maxCallerDepth)) return std::nullopt;
  // An exchange may stand in any loop further out, so only the outermost can show that there is none.
  for (const Site& caller : callers) {
    const ir::Stmt* call = facts.cfg(*caller.function).stmtOf(*caller.expr);
    if (!call || caller.function != callers.front().function) return std::nullopt;
    if (auto outer = timeLoopAround(facts, stencil, *caller.function, *call, depth + 1)) return outer;
  }
  if (!outermost || callers.size() > 1) return std::nullopt;
  return TimeLoop{&function, outermost, facts.effectsOf(function, *outermost)};
}

/// Whether a collective other than a scalar one could stand in for the exchange.
bool movesArrays(const flow::Facts& facts, const TimeLoop& time) {
  return time.effects.does.collective && std::ranges::any_of(facts.mpiCalls(), [&](Site site) {
           const mpi::Routine& routine = *ir::routineOf(*site.expr);
           const bool isElsewhere =
               site.function == time.function &&
               !facts.cfg(*site.function).encloses(*time.loop, *facts.cfg(*site.function).stmtOf(*site.expr));
           return routine.category == mpi::Category::Collective && flow::resultBufferOf(*site.expr) && !isElsewhere &&
                  flow::identityOf(facts, *site.expr, mpi::Role::Count).number() != 1;
         });
}

class Ghosts {
 public:
  Ghosts(const flow::Facts& facts, const Stencil& stencil, const TimeLoop& time)
      : facts_(facts), stencil_(stencil), time_(time) {}

  /// Whether the time loop may store a fresh value in the ghost cell at that end of the block.
  bool mayBeFilled(bool isAbove) const {
    const ir::Function& function = *stencil_.function;
    std::optional<flow::Linear> ghost = facts_.linearOf(function, isAbove ? *stencil_.limit : *stencil_.first);
    if (ghost) ghost = ghost->plus({isAbove ? stencil_.limitOffset + 1 : -1});
    const bool exchanges = time_.effects.does.communicates && time_.effects.does.pointToPoint;
    if (exchanges && (time_.function != &function || !receivesDirectly())) return true;
    return std::ranges::any_of(time_.effects.writes, [&](const Access& write) {
      return touchesArray(write) && mayFill(write, ghost, exchanges);
    });
  }

 private:
  bool touchesArray(const Access& access) const { return facts_.mayOverlap(access.region, stencil_.array); }

  bool receivesDirectly() const {
    return std::ranges::any_of(time_.effects.writes, [&](const Access& write) {
      return touchesArray(write) && write.expr && flow::argumentUseOf(facts_, {time_.function, write.expr});
    });
  }

  bool mayFill(const Access& write, const std::optional<flow::Linear>& ghost, bool exchanges) const {
    if (!write.expr) return true;
    const Site site{time_.function, write.expr};
    const bool isMessage = bool(flow::argumentUseOf(facts_, site));
    // The ends of the whole domain.
    if (!isMessage && facts_.guardOf(site).kind == flow::GuardKind::OneRank) return false;
    if (const ir::Function* callee = facts_.calleeOf(*write.expr)) return exchanges || setsSingleElements(*callee);
    if (write.ranges.size() <= stencil_.dimension || stencil_.isFlat) return exchanges || isMessage;
    const flow::IndexRange& range = write.ranges[stencil_.dimension];
    if (!range.first || !range.last) return exchanges || isMessage;
    if (time_.function != stencil_.function) return range.first == range.last;
    const std::optional<int64_t> fromFirst = flow::distance(range.first, ghost);
    const std::optional<int64_t> toLast = flow::distance(ghost, range.last);
    if (isMessage && !fromFirst && !toLast) return !isOtherEnd(range);
    if (!isMessage && range.first != range.last)
      return exchanges && fromFirst.value_or(-1) >= 0 && toLast.value_or(-1) >= 0;
    return (fromFirst || toLast) && fromFirst.value_or(0) >= 0 && toLast.value_or(0) >= 0;
  }

  bool isOtherEnd(const flow::IndexRange& range) const {
    return flow::distance(range.first, facts_.linearOf(*stencil_.function, *stencil_.first)) ||
           flow::distance(range.first, facts_.linearOf(*stencil_.function, *stencil_.limit));
  }

  bool setsSingleElements(const ir::Function& callee) const {
    const flow::Cfg& cfg = facts_.cfg(callee);
    return std::ranges::any_of(cfg.order(), [&](flow::NodeId id) {
      return !cfg.isInCycle(id) && facts_.guardOf(callee, id).kind != flow::GuardKind::OneRank &&
             std::ranges::any_of(facts_.effectsOf(callee, id).writes, [&](const Access& write) {
               return touchesArray(write) && !write.ranges.empty() &&
                      write.ranges.front().first == write.ranges.front().last;
             });
    });
  }

  const flow::Facts& facts_;
  const Stencil& stencil_;
  const TimeLoop& time_;
};

void checkStencil(const Context& context, const Stencil& stencil, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const ir::Expr* any = stencil.below ? stencil.below : stencil.above;
  if (!facts.spreadOf(*any).differs() || facts.isExposed(stencil.array)) return;
  const std::optional<TimeLoop> time = timeLoopAround(facts, stencil, *stencil.function, *stencil.sweep, 0);
  if (!time || facts.guardOf(*time->function, *time->loop).kind == flow::GuardKind::OneRank) return;
  const flow::Behaviour& does = time->effects.does;
  if (does.unknown || does.oneSided || does.input || does.mpiFile || movesArrays(facts, *time)) return;
  if (!facts.mayWrite(time->effects, {.region = stencil.array})) return;

  const Ghosts ghosts(facts, stencil, *time);
  const bool lacksBelow = stencil.below && !ghosts.mayBeFilled(false);
  const bool lacksAbove = stencil.above && !ghosts.mayBeFilled(true);
  if (!lacksBelow && !lacksAbove) return;
  const Site site{stencil.function, lacksBelow ? stencil.below : stencil.above};
  const Location head =
      time->function->locate({time->loop->span.begin, std::max(time->loop->span.begin, time->loop->bodySpan.begin)});
  const std::string ends = lacksBelow && lacksAbove ? "both ends" : lacksBelow ? "the lower end" : "the upper end";
  Detection detection{
      {.severity = Severity::Warning,
       .message = "At " + ends + " of a rank's block this reads ghost cells of '" + flow::describe(stencil.array) +
                  "', which the loop on " + ir::describeLine(context.program, head, site.location().path) +
                  " never exchanges with the neighbouring rank",
       .related = {{head, "each pass changes the neighbour's values"}}},
      site};
  if (lacksBelow && lacksAbove) detection.partners.push_back({stencil.function, stencil.above});
  found.push_back(std::move(detection));
}

void check(const Context& context, std::vector<Detection>& found) {
  if (flow::mayHaveLostData(context.program) || context.facts.mpiCalls().empty()) return;
  for (const ir::Function* function : context.program.functions) {
    for (const Stencil& stencil : findStencils(context.facts, *function)) checkStencil(context, stencil, found);
  }
}

const Registration rule{Rule{
    .name = "missing-halo-exchange",
    .family = Family::Data,
    .what = "A stencil on an array that is divided among the ranks reads ghost cells that nobody exchanges.",
    .why = "Each block evolves as if its neighbours stood still, so the result depends on the number of ranks.",
    .example = "int n = total / size;\nfor (int step = 0; step < steps; step++) {\n"
               "  for (int i = 1; i <= n; i++) next[i] = 0.5 * (u[i - 1] + u[i + 1]);\n"
               "  for (int i = 1; i <= n; i++) u[i] = next[i];\n}",
    .remedy = "Exchange the edges before each sweep. The fix assumes blocks in rank order and no periodic boundary, so "
              "it is not marked safe.",
    .check = check}};

}  // namespace
}  // namespace mpils::rules
