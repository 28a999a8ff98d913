#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/stencil.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {
namespace {

using flow::Access;
using flow::Effects;
using ir::Site;

constexpr int maxCallerDepth = 3;

/// The code that would have to fill the ghost cells.
struct Scope {
  const ir::Function* function = nullptr;
  const ir::Stmt* loop = nullptr;  ///< In which the array changes. Null for a single sweep: then it is the function.
  Effects effects;
};

std::optional<Scope> loopAround(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt,
                                int depth) {
  const flow::Cfg& cfg = facts.cfg(function);
  const ir::Stmt* outermost = nullptr;
  for (const ir::Stmt* loop = cfg.loopAround(stmt); loop; loop = cfg.loopAround(*loop)) outermost = loop;
  const std::span<const Site> callers = facts.callersOf(function);
  if (facts.hasUnknownCallers(function) || (!callers.empty() && depth == maxCallerDepth)) return std::nullopt;
  // An exchange may stand in any loop further out, so only the outermost can show that there is none.
  for (const Site& caller : callers) {
    const ir::Stmt* call = facts.cfg(*caller.function).stmtOf(*caller.expr);
    if (!call || caller.function != callers.front().function) return std::nullopt;
    if (auto outer = loopAround(facts, *caller.function, *call, depth + 1)) return outer;
  }
  if (!outermost || callers.size() > 1) return std::nullopt;
  return Scope{&function, outermost, facts.effectsOf(function, *outermost)};
}

std::optional<Scope> scopeOf(const flow::Facts& facts, const Stencil& stencil) {
  const ir::Function& function = *stencil.function;
  std::optional<Scope> scope = loopAround(facts, function, *stencil.sweep, 0);
  if (scope && facts.mayWrite(scope->effects, {.region = stencil.array})) return scope;
  if (!function.isMain) return std::nullopt;
  scope = Scope{&function};
  for (const ir::Stmt& stmt : function.body) {
    Effects effects = facts.effectsOf(function, stmt);
    scope->effects.does |= effects.does;
    std::ranges::move(effects.writes, std::back_inserter(scope->effects.writes));
    if (facts.cfg(function).encloses(stmt, *stencil.sweep)) break;
  }
  return scope;
}

/// Whether a collective could stand in for the exchange.
bool movesArrays(const flow::Facts& facts, const Scope& scope) {
  return scope.effects.does.collective && std::ranges::any_of(facts.mpiCalls(), [&](Site site) {
           const flow::Cfg& cfg = facts.cfg(*site.function);
           const bool isElsewhere =
               scope.loop && site.function == scope.function && !cfg.encloses(*scope.loop, *cfg.stmtOf(*site.expr));
           return ir::routineOf(*site.expr)->category == mpi::Category::Collective &&
                  flow::resultBufferOf(*site.expr) && !isElsewhere &&
                  flow::identityOf(facts, site, mpi::Role::Count).number() != 1;
         });
}

class Ghosts {
 public:
  Ghosts(const flow::Facts& facts, const Stencil& stencil, const Scope& scope)
      : facts_(facts), stencil_(stencil), scope_(scope), exchanges_(scope.effects.does.pointToPoint) {}

  /// Whether the scope may store a fresh value in the ghost cell at that end of the block.
  bool mayBeFilled(bool isAbove) const {
    const ir::Function& function = *stencil_.function;
    std::optional<ir::Poly> ghost = facts_.linearOf(function, isAbove ? *stencil_.limit : *stencil_.first);
    if (ghost) ghost = *ghost + (isAbove ? stencil_.limitOffset + 1 : -1);
    if (exchanges_ && (scope_.function != &function || !receivesDirectly())) return true;
    return std::ranges::any_of(scope_.effects.writes,
                               [&](const Access& write) { return touchesArray(write) && mayFill(write, ghost); });
  }

 private:
  bool touchesArray(const Access& access) const { return facts_.mayOverlap(access.region, stencil_.array); }

  bool receivesDirectly() const {
    return std::ranges::any_of(scope_.effects.writes, [&](const Access& write) {
      return touchesArray(write) && write.expr && flow::argumentUseOf(facts_, {scope_.function, write.expr});
    });
  }

  bool mayFill(const Access& write, const std::optional<ir::Poly>& ghost) const {
    if (!write.expr) return true;
    const Site site{scope_.function, write.expr};
    const bool isMessage = bool(flow::argumentUseOf(facts_, site));
    const flow::SpreadKind value = facts_.spreadOf(*scope_.function, *write.expr).kind;
    // The ends of the whole domain, a declaration, or a constant that clears the array.
    if (!isMessage && facts_.guardOf(site).kind == flow::GuardKind::OneRank) return false;
    if (!scope_.loop && ir::isPlace(*write.expr) &&
        (value == flow::SpreadKind::Same || value == flow::SpreadKind::Undefined))
      return false;
    // In a loop without messages, a sweep or copy of the whole array only carries the stale value along.
    const bool anyWriteCounts = exchanges_ || isMessage || !scope_.loop;
    if (const ir::Function* callee = facts_.calleeOf(*write.expr)) return anyWriteCounts || setsSingleElements(*callee);
    if (write.ranges.size() <= stencil_.dimension || stencil_.isFlat) return anyWriteCounts;
    const flow::IndexRange& range = write.ranges[stencil_.dimension];
    if (!range.first || !range.last || (range.first != range.last && !anyWriteCounts)) return anyWriteCounts;
    if (scope_.function != stencil_.function) return true;
    const std::optional<int64_t> fromFirst = flow::distance(range.first, ghost);
    const std::optional<int64_t> toLast = flow::distance(ghost, range.last);
    return fromFirst || toLast ? fromFirst.value_or(0) >= 0 && toLast.value_or(0) >= 0 : !isOtherEnd(range);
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
  const Scope& scope_;
  bool exchanges_;
};

void checkStencil(const Context& context, const Stencil& stencil, std::vector<Detection>& found) {
  const flow::Facts& facts = context.facts;
  const ir::Expr* any = stencil.below ? stencil.below : stencil.above;
  if (!facts.spreadOf(*stencil.function, *any).differs() || facts.isExposed(stencil.array)) return;
  const auto readsSameArray = [&](const Detection& each) {
    return facts.regionOf(*each.site.function, *each.site.expr) == stencil.array;
  };
  const std::optional<Scope> scope =
      std::ranges::any_of(found, readsSameArray) ? std::nullopt : scopeOf(facts, stencil);
  if (!scope || facts.guardOf(*stencil.function, *stencil.sweep).kind == flow::GuardKind::OneRank) return;
  const flow::Behaviour& does = scope->effects.does;
  if (does.unknown || does.oneSided || does.mpiFile || (does.input && scope->loop) || movesArrays(facts, *scope))
    return;

  const Ghosts ghosts(facts, stencil, *scope);
  const bool lacksBelow = stencil.below && !ghosts.mayBeFilled(false);
  const bool lacksAbove = stencil.above && !ghosts.mayBeFilled(true);
  if (!lacksBelow && !lacksAbove) return;
  const std::string ends = lacksBelow && lacksAbove ? "both ends" : lacksBelow ? "the lower end" : "the upper end";
  Detection detection{.finding = {.severity = Severity::Warning},
                      .site = {stencil.function, lacksBelow ? stencil.below : stencil.above}};
  std::string culprit = "the program";
  if (const ir::Stmt* loop = scope->loop) {
    const Location head =
        context.program.locate(*scope->function, {loop->span.begin, std::max(loop->span.begin, loop->bodySpan.begin)});
    culprit = "the loop on " + ir::describeLine(context.program, head, context.program.locate(*stencil.function).path);
    detection.finding.related.push_back({head, "each pass changes the neighbour's values"});
  }
  detection.finding.message = "At " + ends + " of a rank's block this reads ghost cells of '" +
                              flow::describe(stencil.array) + "', which " + culprit +
                              " never exchanges with the neighbouring rank";
  if (lacksBelow && lacksAbove) detection.partners.push_back({stencil.function, stencil.above});
  found.push_back(std::move(detection));
}

void check(const Context& context, std::vector<Detection>& found) {
  if (context.facts.mpiCalls().empty()) return;
  for (const ir::Function* function : context.program.functions) {
    for (const Stencil& stencil : findStencils(context.facts, *function)) checkStencil(context, stencil, found);
  }
}

const Registration rule{Rule{
    .id = RuleId::MissingHaloExchange,
    .family = Family::Data,
    .what = "A stencil on an array that is divided among the ranks reads ghost cells that nobody exchanges.",
    .why = "Each block evolves as if its neighbours stood still, so the result depends on the number of ranks.",
    .example = "int n = total / size;\nfor (int step = 0; step < steps; step++) {\n"
               "  for (int i = 1; i <= n; i++) next[i] = 0.5 * (u[i - 1] + u[i + 1]);\n"
               "  for (int i = 1; i <= n; i++) u[i] = next[i];\n}",
    .remedy = "Exchange the edges before each sweep, with MPI_Sendrecv or a plan of the exchange library. Both "
              "fixes assume blocks in rank order and no periodic boundary, so they are not marked safe.",
    .check = check,
    .fixes = {insertHaloExchange},
}};

}  // namespace
}  // namespace mpils::rules
