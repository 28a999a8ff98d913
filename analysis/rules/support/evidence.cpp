#include "analysis/rules/support/evidence.h"

#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/flow/library.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using flow::Origin;
using ir::Expr;
using ir::ExprKind;
using ir::Op;
using ir::Site;
using mpi::Role;
using Absence = Division::Absence;

Site bare(Site site) { return {site.function, &ir::withoutCasts(*site.expr)}; }
Site operandOf(Site site, size_t index) { return bare({site.function, &site.expr->operands[index]}); }
bool isVariable(const Expr& expr) { return ir::isPlace(expr) || expr.kind == ExprKind::Call; }
bool isLiteral(const Origin& origin) { return origin.constant() || origin.site.expr->kind == ExprKind::Real; }
bool isReceived(const Origin& origin) { return origin.role() == Role::RecvBuffer || origin.role() == Role::Buffer; }

bool isClockCall(const Expr& expr) {
  const mpi::Routine* routine = ir::routineOf(expr);
  return flow::isClock(expr) ||
         (routine && routine->operation == mpi::Operation::Timer && routine->name != "MPI_Wtick");
}

bool isSum(const Expr& call) {
  const Expr* op = ir::argumentOf(call, Role::Op);
  return op && ir::constantOf(*op) && ir::constantOf(*op)->reduction == mpi::Reduction::Sum;
}

bool isInElement(const Expr& place) {
  return place.kind == ExprKind::Index || (!place.operands.empty() && isInElement(place.operands.front()));
}

/// The first MPI call in the text after `value` that sends the local.
const Expr* nextSenderOf(const flow::Holder& local, const Expr& value) {
  const auto& calls = local.function->contents.mpiCalls;
  const auto next = std::ranges::find_if(calls, [&](const Expr* call) {
    const Expr* input = ir::argumentOf(*call, Role::SendBuffer);
    return call->span.begin > value.span.begin && input && flow::holderOf(local.function, *input) == local;
  });
  return next == calls.end() ? nullptr : *next;
}

Division negated(Division division) {
  std::ranges::reverse(division.absence);
  std::ranges::reverse(division.isOneRank);
  std::ranges::reverse(division.isAlone);
  return division;
}

Division both(const Division& left, const Division& right) {
  const bool leftDecides = left.isOneRank[0] != right.isOneRank[0] ? left.isOneRank[0] : left.absence >= right.absence;
  const Division& main = leftDecides ? left : right;
  Division result{.mayDiffer = left.mayDiffer || right.mayDiffer, .evidence = main.evidence};
  result.absence = {main.absence[0], std::min(main.absence[1], Absence::InSomeRuns)};
  result.isOneRank[0] = main.isOneRank[0];
  result.isAlone = {left.isAlone[0] || right.isAlone[0], left.isAlone[1] && right.isAlone[1]};
  if (result.isAlone[0]) result.absence = {};
  return result;
}

Division byRank(const Evidence& evidence, bool isOneRank) {
  return {{Absence::Always, Absence::Always}, {isOneRank, false}, {}, true, evidence};
}

/// The side of `x op number` on which x is `least`, its smallest value, if it has that side to itself.
std::optional<size_t> sideOfLeast(Op op, std::optional<int64_t> number, int64_t least) {
  if (!number) return std::nullopt;
  const bool holds = *ir::compare(op, least, *number);
  const bool isAlone = holds != ir::compare(op, least + 1, *number) && holds != ir::compare(op, least + 2, *number);
  return isAlone ? std::optional(holds ? 0 : 1) : std::nullopt;
}

}  // namespace

EvidenceFinder::EvidenceFinder(const flow::Facts& facts) : facts_(facts), origins_(flow::OriginIndex::of(facts)) {
  for (const Site& call : facts.mpiCalls()) {
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    const Expr* input = ir::argumentOf(*call.expr, Role::SendBuffer);
    const Expr* place = input ? ir::placeAt(*input) : nullptr;
    const bool combines =
        routine.has(Role::Op) || (routine.operation >= mpi::Operation::Gather && !routine.has(Role::SendCounts) &&
                                  routine.operation != mpi::Operation::Scatter);
    const auto holder = input && combines && routine.category == mpi::Category::Collective
                            ? flow::holderOf(call.function, *input)
                            : std::nullopt;
    if (!holder) continue;
    const bool isScalar = place && !isInElement(*place) && place->type->kind != ir::TypeKind::Array;
    if (isScalar) combined_[*holder].push_back(call);
    // `long mine = count;` before the sum says the same of `count`.
    const std::vector<const flow::Write*> writes = origins_.writesTo(*holder);
    if (!holder->function || holder->isParameter() || (isScalar && writes.size() != 1)) continue;
    for (const flow::Write* write : writes) {
      if (write->kind != flow::Write::Kind::Value || (!isScalar && !isSum(*call.expr))) continue;
      // A scratch array may serve one reduction after another.
      if (!isScalar && nextSenderOf(*holder, *write->value) != call.expr) continue;
      const Expr& copied = ir::withoutCasts(*write->value);
      if (flow::foldOf(copied) != Op::None) folds_.push_back({{call.function, &copied}, call});
      const auto original =
          ir::isPlace(copied) && !isInElement(copied) ? flow::holderOf(call.function, copied) : std::nullopt;
      if (original) combined_[*original].push_back(call);
    }
  }
}

const Division& EvidenceFinder::divisionAt(const ir::Function& function, flow::NodeId branch) {
  const auto [entry, isNew] = divisions_.try_emplace({&function, branch});
  Division& known = entry->second;
  if (!isNew) return known;
  const flow::Node& node = facts_.cfg(function)[branch];
  const std::vector<Expr>& exprs = node.stmt->exprs;
  if (exprs.empty()) return known;
  if (node.stmt->kind == ir::StmtKind::Switch) {
    known.mayDiffer = mayDiffer({&function, &exprs.front()});
  } else if (node.stmt->kind == ir::StmtKind::Do) {
    const Evidence limit = dataIn({&function, &exprs[2]});
    if (limit.kind != Evidence::Kind::None) known = {.absence = {Absence::Always}, .evidence = limit};
    known.mayDiffer = mayDiffer({&function, &exprs[1]}) || mayDiffer({&function, &exprs[2]});
  } else {
    known = divisionOf({&function, &exprs.front()});
  }
  return known;
}

/// For a local, only the writes that reach this use count.
flow::Origins EvidenceFinder::originsAt(Site value) const {
  const auto holder = flow::holderOf(value.function, *value.expr);
  const bool isWhole = holder && holder->function && !isInElement(*value.expr);
  const flow::NodeId node = isWhole ? facts_.cfg(*value.function).nodeOf(*value.expr) : flow::noNode;
  if (node == flow::noNode) return origins_.originsOf(value);
  flow::Origins all;
  for (const flow::Write* write : origins_.writesReaching(*holder, node)) {
    if (!write && (holder->isParameter() || value.expr->kind == ExprKind::Deref)) return origins_.originsOf(value);
    if (!write) continue;
    const flow::Origins more = origins_.originsOf(*write);
    all.known.insert(all.known.end(), more.known.begin(), more.known.end());
    all.outside.insert(all.outside.end(), more.outside.begin(), more.outside.end());
    all.mayBeOverwritten |= more.mayBeOverwritten;
  }
  return all;
}

std::optional<EvidenceFinder::RankValue> EvidenceFinder::rankIn(Site value) {
  value = bare(value);
  const Expr& expr = *value.expr;
  if (expr.kind == ExprKind::Binary && (expr.op == Op::Add || expr.op == Op::Subtract)) {
    const auto shift = ir::literalOf(expr.operands[1]);
    auto rank = shift ? rankIn(operandOf(value, 0)) : std::nullopt;
    if (rank) rank->offset += expr.op == Op::Add ? *shift : -*shift;
    return rank;
  }
  if (!isVariable(expr) || !ir::isInteger(expr.type) || isInElement(expr)) return std::nullopt;
  if (const auto [known, isNew] = ranks_.try_emplace(&expr); !isNew) return known->second;
  std::optional<RankValue> all;
  for (const Origin& origin : originsAt(value).known) {
    // A constant stands in for the rank before MPI starts, or in a serial build.
    if (origin.constant() && !origin.isArgument) continue;
    std::optional<RankValue> one;
    if (origin.routine() && origin.routine()->operation == mpi::Operation::CommRank && origin.role() == Role::Rank) {
      one = RankValue{{Evidence::Kind::Rank, value, origin.site, membershipOf(facts_, scopeOf(origin.site))}};
    } else if (origin.site.expr->kind == ExprKind::Binary) {
      one = rankIn(origin.site);
    }
    if (!one || (all && all->offset != one->offset)) return std::nullopt;
    all ? all->evidence.among.add(one->evidence.among) : void(all = one);
  }
  if (all) all->evidence.subject = value;
  return ranks_[&expr] = all;
}

std::optional<int64_t> EvidenceFinder::offsetFromRank(Site value) {
  const auto rank = rankIn(value);
  return rank ? std::optional(rank->offset) : std::nullopt;
}

bool EvidenceFinder::isSize(Site value) const {
  return isVariable(*bare(value).expr) && origins_.originsOf(value).isResultOf(mpi::Operation::CommSize);
}

bool EvidenceFinder::isComputedFromRank(Site value) {
  return std::ranges::any_of(originsAt(value).known, [&](const Origin& origin) {
    bool usesRank = false;
    if (origin.site.function && origin.site.expr->kind == ExprKind::Binary)
      ir::forEachExpr(*origin.site.expr,
                      [&](const Expr& part) { usesRank = usesRank || isRank({origin.site.function, &part}); });
    return usesRank;
  });
}

Evidence EvidenceFinder::shareIn(Site value) {
  const auto holder = ir::isPlace(*value.expr) && ir::isInteger(value.expr->type)
                          ? flow::holderOf(value.function, *value.expr)
                          : std::nullopt;
  if (!holder || holder->isParameter()) return {};
  Evidence share;
  for (const flow::Write* write : origins_.writesTo(*holder)) {
    if (write->kind != flow::Write::Kind::Value) {
      const flow::Origins written = origins_.originsOf(*write);
      const auto isCoordinate = [&](const Origin& origin) {
        return origin.routine() && origin.routine()->operation == mpi::Operation::CartCoords &&
               isRank({origin.site.function, ir::argumentOf(*origin.site.expr, Role::Rank)
                                                 ? ir::argumentOf(*origin.site.expr, Role::Rank)
                                                 : origin.site.expr});
      };
      if (!std::ranges::all_of(written.known, isCoordinate)) return {};
      if (!written.known.empty()) share = {Evidence::Kind::Share, value, written.known.front().site};
      continue;
    }
    if (ir::literalOf(*write->value)) continue;
    bool usesRank = false;
    if (!isInElement(*value.expr) && write->cause.function && write->value->kind != ExprKind::Call)
      ir::forEachExpr(*write->value, [&](const Expr& part) {
        usesRank = usesRank || (&part != write->value && ir::isPlace(part) && isRank({write->cause.function, &part}));
      });
    if (!usesRank) return {};
    share = {Evidence::Kind::Share, value, {write->cause.function, write->value}};
  }
  return share;
}

Evidence EvidenceFinder::clockIn(Site place) {
  if (const auto [known, isNew] = clocks_.try_emplace(place.expr); !isNew) return known->second;
  const flow::Origins origins = originsAt(place);
  Evidence clock;
  for (const Origin& origin : origins.known) {
    if (isLiteral(origin) || ir::isAssignment(*origin.site.expr)) continue;
    clock = origin.site.function && !isReceived(origin) ? dataIn(origin.site) : Evidence();
    if (clock.kind != Evidence::Kind::Clock || origins.mayBeOverwritten) return {};
  }
  clock.subject = place;
  return clocks_[place.expr] = clock;
}

Evidence EvidenceFinder::beliefIn(Site place) {
  const auto holder = ir::isPlace(*place.expr) && !isInElement(*place.expr)
                          ? flow::holderOf(place.function, *place.expr)
                          : std::nullopt;
  const auto calls = holder ? combined_.find(*holder) : combined_.end();
  if (calls == combined_.end() || isRank(place) || isSize(place)) return {};
  const flow::Origins origins = originsAt(place);
  if (origins.mayBeOverwritten || std::ranges::any_of(origins.known, isReceived)) return {};
  for (const Site& call : calls->second) {
    const Expr* result = flow::resultBufferOf(*call.expr);
    const Expr* total = result ? baseOf(*result) : nullptr;
    const auto usesTotal = [&](const Origin& origin) { return total && mentions(*origin.site.expr, *total); };
    if (std::ranges::any_of(origins.known, usesTotal)) return {};
  }
  for (const Site& call : calls->second) {
    if (!baseOf(*ir::argumentOf(*call.expr, Role::SendBuffer))) continue;
    // A local may be used for one thing after another.
    const flow::Origins summed = originsAt({call.function, baseOf(*ir::argumentOf(*call.expr, Role::SendBuffer))});
    const auto isSummed = [&](const Origin& origin) {
      return (!isLiteral(origin) || summed.known.size() > 1) &&
             std::ranges::count(summed.known, origin.site, &Origin::site) > 0;
    };
    if (!holder->function || origins.known.empty() || std::ranges::any_of(origins.known, isSummed))
      return {Evidence::Kind::Belief, place, call, membershipOf(facts_, scopeOf(call))};
  }
  return {};
}

Evidence EvidenceFinder::dataIn(Site value) {
  value = bare(value);
  const Expr& expr = *value.expr;
  if (isClockCall(expr)) return {Evidence::Kind::Clock, value, value};
  if (isVariable(expr)) {
    const Evidence belief = beliefIn(value);
    return belief.kind != Evidence::Kind::None || isInElement(expr) ? belief : clockIn(value);
  }
  for (const auto& [fold, call] : folds_) {
    if (fold.function == value.function && ir::isSameExpr(*fold.expr, expr))
      return {Evidence::Kind::Belief, value, call, membershipOf(facts_, scopeOf(call))};
  }
  const bool isFormula = expr.kind == ExprKind::Unary || expr.kind == ExprKind::Binary ||
                         (expr.builtin == ir::Builtin::Pure && !flow::isInquiry(expr));
  for (size_t index = 0; isFormula && index < expr.operands.size(); ++index) {
    if (Evidence found = dataIn(operandOf(value, index)); found.kind != Evidence::Kind::None) return found;
  }
  return {};
}

bool EvidenceFinder::mayDiffer(Site value) {
  const flow::Spread spread = facts_.spreadOf(*value.function, *value.expr);
  if (spread.kind == flow::SpreadKind::Same) return false;
  bool differs = spread.differs() || spread.kind == flow::SpreadKind::OneRank;
  ir::forEachExpr(*value.expr, [&](const Expr& part) {
    const Site site{value.function, &part};
    differs = differs || isClockCall(part) ||
              (isVariable(part) && (isRank(site) || dataIn(site).kind != Evidence::Kind::None));
  });
  return differs;
}

Division EvidenceFinder::divisionOf(Site test) {
  test = bare(test);
  const Expr& expr = *test.expr;
  // Whether a pointer is set, or an optional argument present, says nothing of the value behind it.
  const Expr& tested = expr.kind == ExprKind::Binary && ir::compare(expr.op, 0, 0) ? expr.operands[0] : expr;
  if (tested.type->kind == ir::TypeKind::Pointer) return {.mayDiffer = mayDiffer(test)};
  if (expr.kind == ExprKind::Unary && expr.op == Op::Not) return negated(divisionOf(operandOf(test, 0)));
  if (expr.kind == ExprKind::Binary && expr.op == Op::And)
    return both(divisionOf(operandOf(test, 0)), divisionOf(operandOf(test, 1)));
  if (expr.kind == ExprKind::Binary && expr.op == Op::Or)
    return negated(both(negated(divisionOf(operandOf(test, 0))), negated(divisionOf(operandOf(test, 1)))));
  const bool isComparison = expr.kind == ExprKind::Binary && ir::compare(expr.op, 0, 0);
  Division division = isComparison ? compare(test) : isVariable(expr) ? divisionOfFlag(test) : Division();
  const bool isShared = facts_.spreadOf(*test.function, expr).kind == flow::SpreadKind::Same;
  if (!division.divides() && !isShared) {
    const Evidence data = dataIn(test);
    if (data.kind != Evidence::Kind::None) division = {.absence = {Absence::Always, Absence::Always}, .evidence = data};
  }
  division.mayDiffer |= division.divides() || mayDiffer(test);
  return division;
}

Division EvidenceFinder::compare(Site test) {
  const bool isMirrored =
      !isRank(operandOf(test, 0)) && (isRank(operandOf(test, 1)) || ir::literalOf(test.expr->operands[0]));
  const Site subject = operandOf(test, isMirrored ? 1 : 0), other = operandOf(test, isMirrored ? 0 : 1);
  const Op op = isMirrored ? ir::mirrored(test.expr->op) : test.expr->op;
  const std::optional<int64_t> number = ir::literalOf(*other.expr);
  const bool isEquality = !ir::isOrdering(op);
  if (const auto rank = rankIn(subject)) {
    if (const auto side = sideOfLeast(op, number, rank->offset))
      return *side == 0 ? byRank(rank->evidence, true) : negated(byRank(rank->evidence, true));
    // Other tests of order, and those against MPI_UNDEFINED or -1, may well hold for all ranks.
    if (!isEquality || (number && *number < rank->offset) || ir::constantOf(*other.expr) || isRank(other)) return {};
    // Each group may have a leader of its own.
    const Division equal = byRank(rank->evidence, number || (!mayDiffer(other) && !isComputedFromRank(other)));
    return op == Op::Equal ? equal : negated(equal);
  }
  if (const auto side = isSize(subject) ? sideOfLeast(op, number, 1) : std::nullopt)
    return {.isAlone = {*side == 0, *side == 1}};
  if (const Evidence share = shareIn(subject); isEquality && share.kind != Evidence::Kind::None && !mayDiffer(other) &&
                                               number.value_or(0) >= 0 && !ir::constantOf(*other.expr))
    return {.absence = {Absence::Always, Absence::Always}, .evidence = share};
  if (!isEquality || !number || *number < 0 || *number > 1) return {};
  const bool isParity = subject.expr->kind == ExprKind::Binary && subject.expr->op == Op::Remainder &&
                        ir::literalOf(subject.expr->operands[1]) > 1;
  if (const auto rank = isParity ? rankIn(operandOf(subject, 0)) : std::nullopt) return byRank(rank->evidence, false);
  const Division flag = isVariable(*subject.expr) ? divisionOfFlag(subject) : Division();
  return (op == Op::Equal) == (*number == 1) ? flag : negated(flag);
}

/// The test under which a flag is set, turned so that its true side sets it.
std::optional<Division> EvidenceFinder::divisionBehind(const Origin& setting, Site use) {
  if (!setting.site.function) return std::nullopt;
  const flow::Cfg& cfg = facts_.cfg(*setting.site.function);
  const ir::Stmt* stmt = cfg.stmtOf(*setting.site.expr);
  const ir::Stmt* around = stmt ? cfg.parentOf(*stmt) : nullptr;
  if (!around || around->kind != ir::StmtKind::If) return std::nullopt;
  const ir::Stmt* user = use.function == setting.site.function ? cfg.stmtOf(*use.expr) : nullptr;
  if (user && cfg.encloses(*around, *user)) return std::nullopt;
  Division division = divisionAt(*setting.site.function, cfg.nodeOf(*around));
  // Each pass of a loop may pick another rank.
  if (cfg.isInCycle(cfg.nodeOf(*around))) division.isOneRank = {};
  if (!division.divides()) return std::nullopt;
  return &cfg.siblingsOf(*stmt) == &around->body ? division : negated(division);
}

Division EvidenceFinder::divisionOfFlag(Site flag) {
  if (const auto rank = rankIn(flag)) return rank->offset == 0 ? negated(byRank(rank->evidence, true)) : Division();
  if (isInElement(*flag.expr) || ir::isFloating(flag.expr->type)) return {};
  if (const auto [known, isNew] = flags_.try_emplace(flag.expr); !isNew) return known->second;
  const flow::Origins origins = originsAt(flag);
  std::optional<Division> all;
  bool mayBeSetOtherwise = false;
  for (const Origin& origin : origins.known) {
    if (origin.isArgument && origin.constant()) return {};
    if (origin.constant() == 0) continue;
    const bool isTest =
        origin.site.function && !origin.address && (origin.site.expr->op >= Op::And || origin.site.expr->op == Op::Not);
    if (!isTest && !origin.constant()) return {};
    const std::optional<Division> one = isTest ? divisionOf(origin.site) : divisionBehind(origin, flag);
    mayBeSetOtherwise |= !one || (!one->divides() && one->isAlone == std::array<bool, 2>{});
    if (one && all && one->isOneRank != all->isOneRank) return {};
    if (one && (one->divides() || !all)) all = one;
  }
  if (!all || origins.mayBeOverwritten) return {};
  // Whatever else ends a loop, a clock may be the first to.
  const bool isLocalClock = all->evidence.kind == Evidence::Kind::Clock && flag.expr->kind == ExprKind::Local;
  if (mayBeSetOtherwise && !isLocalClock) return {};
  if (all->evidence.kind == Evidence::Kind::Belief && flag.expr->kind != ExprKind::Local) return {};
  if (all->evidence.kind != Evidence::Kind::Rank) all->evidence.subject = flag;
  return flags_[flag.expr] = *all;
}

}  // namespace mpils::rules
