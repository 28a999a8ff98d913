#include "analysis/flow/spread_algebra.h"

#include <algorithm>

#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using enum SpreadKind;
using ir::Op;

namespace {

bool cameByMessage(const Spread& value) { return value.since && value.since.expr->kind == ir::ExprKind::MpiCall; }

/// Memory to which a write of differing values may have gone, under another name.
constexpr Spread maybeDiffers{.fromData = true};

template <class T>
T common(const T& left, const T& right) {
  return left == right ? left : T{};
}

Spread withFlagsOf(const Spread& left, const Spread& right) {
  return {.isPresumed = left.isPresumed || right.isPresumed,
          .fromArguments = left.fromArguments || right.fromArguments,
          .fromInput = left.fromInput || right.fromInput,
          .fromSetting = left.fromSetting || right.fromSetting,
          .fromClock = left.fromClock || right.fromClock,
          .fromSize = left.fromSize || right.fromSize,
          .fromOffset = left.fromOffset || right.fromOffset,
          .fromData = left.fromData || right.fromData};
}

void copyLack(Spread& to, const Spread& from) {
  if (!from.isLacking) return;
  to.isLacking = true;
  to.othersUndefined = from.othersUndefined;
  to.lacking = from.lacking;
  to.rank = from.rank;
  to.comm = from.comm;
}

Spread withoutLack(Spread value) {
  value.isLacking = value.othersUndefined = false;
  value.lacking = {};
  return value;
}

/// Two values that are each the same on the ranks of some communicator.
void meetSame(Spread& result, const Spread& left, const Spread& right) {
  result.kind = Same;
  result.comm = left.comm.isWorld() ? right.comm : right.comm.isWorld() ? left.comm : common(left.comm, right.comm);
  result.isPresumed |= !result.comm.isKnown();
}

Meaning negate(Meaning meaning) {
  switch (meaning) {
    case Meaning::IsRank: return Meaning::IsNotRank;
    case Meaning::IsNotRank: return Meaning::IsRank;
    case Meaning::OnlyIfRank: return Meaning::UnlessRank;
    case Meaning::UnlessRank: return Meaning::OnlyIfRank;
    case Meaning::IsAlone: return Meaning::IsNotAlone;
    case Meaning::IsNotAlone: return Meaning::IsAlone;
    default: return Meaning::None;
  }
}

/// Whether `x op number` says that x is `least`, its smallest value, or says that it isn't.
std::optional<bool> testsForLeast(Op op, std::optional<int64_t> number, int64_t least) {
  if (number == least && (op == Op::Equal || op == Op::LessEqual)) return true;
  if (number == least && (op == Op::NotEqual || op == Op::Greater)) return false;
  if (number == least + 1 && (op == Op::Less || op == Op::GreaterEqual)) return op == Op::Less;
  return std::nullopt;
}

void interpretComparison(Spread& result, Op op, const Spread& subject, const Spread& other) {
  const bool isEquality = op == Op::Equal || op == Op::NotEqual;
  if (subject.meaning == Meaning::Size) {
    const std::optional<bool> isOne = testsForLeast(op, other.value.number(), 1);
    if (isOne) result.meaning = *isOne ? Meaning::IsAlone : Meaning::IsNotAlone;
  } else if (subject.meaning == Meaning::Rank) {
    const std::optional<bool> isZero = testsForLeast(op, other.value.number(), 0);
    if (!isZero && !(isEquality && (other.value.isKnown() || !other.differs()))) return;
    result.kind = RankFunction;
    result.meaning = isZero.value_or(op == Op::Equal) ? Meaning::IsRank : Meaning::IsNotRank;
    result.rank = isZero ? Identity{Identity::Kind::Number, 0} : other.value;
    result.comm = subject.comm;
  } else if (subject.meaning != Meaning::None && isEquality && other.value.number()) {
    const bool keeps = (op == Op::Equal) == (other.value.value != 0);
    result.meaning = keeps ? subject.meaning : negate(subject.meaning);
    result.rank = subject.rank;
    result.comm = subject.comm;
  }
}

void interpretLogic(Spread& result, Op op, const Spread& test) {
  const Meaning meaning = op == Op::And ? test.meaning : negate(test.meaning);
  if (meaning != Meaning::IsRank && meaning != Meaning::OnlyIfRank && meaning != Meaning::IsAlone) return;
  const Meaning implied = meaning == Meaning::IsAlone ? Meaning::IsAlone : Meaning::OnlyIfRank;
  result = withoutLack(result);
  result.meaning = op == Op::And ? implied : negate(implied);
  result.rank = test.rank;
  result.comm = test.comm;
}

bool changesKindWhenDerived(const Spread& value) {
  return value.kind == Undefined || (value.kind == OneRank && !value.isLacking);
}

/// Orders kinds by which one decides an operation's result.
int weightOf(const Spread& value) {
  switch (value.kind) {
    case Same: return 0;
    case OneRank: return 1;
    case RankFunction: return 2;
    case Partial: return 3;
    case Differs: return 5;
    // What a message brought may be just what evens the ranks out, as in a hand-written reduction.
    default: return cameByMessage(value) ? 6 : 4;
  }
}

}  // namespace

bool Identity::isWorld() const { return *this == world(); }

Identity Identity::world() {
  static const int64_t value =
      std::ranges::find(mpi::constants(), mpi::Meaning::CommWorld, &mpi::Constant::meaning)->value;
  return {Kind::Number, value};
}

Spread sameEverywhere() { return {.kind = Same, .comm = Identity::world()}; }

Spread sameNumber(int64_t number) {
  return {.kind = Same, .value = {Identity::Kind::Number, number}, .comm = Identity::world()};
}

Identity symbolFor(const void* origin) { return {Identity::Kind::Symbol, reinterpret_cast<intptr_t>(origin)}; }

std::optional<Spread> spreadOfConstant(const ir::Expr& expr) {
  switch (expr.kind) {
    case ir::ExprKind::Integer: return sameNumber(expr.integer);
    case ir::ExprKind::MpiConstant: return sameNumber(ir::constantOf(expr)->value);
    case ir::ExprKind::Absent:
    case ir::ExprKind::Real:
    case ir::ExprKind::String:
    case ir::ExprKind::FunctionRef: return sameEverywhere();
    default: return std::nullopt;
  }
}

bool isMadeOfConstants(const ir::Expr& expr) {
  using enum ir::ExprKind;
  const bool combines = expr.kind == List || expr.kind == Cast || expr.kind == Unary || expr.kind == Binary;
  return combines ? std::ranges::all_of(expr.operands, isMadeOfConstants) : spreadOfConstant(expr).has_value();
}

Spread rankOrSize(bool isRank, Identity comm, ir::Site call) {
  if (isRank) return {.kind = RankFunction, .meaning = Meaning::Rank, .comm = comm, .since = call};
  return {.kind = Same, .meaning = Meaning::Size, .isPresumed = !comm.isKnown(), .fromSize = true, .comm = comm};
}

Spread derived(Spread value) {
  value.meaning = Meaning::None;
  value.value = {};
  if (value.kind == Undefined) return {};
  if (value.kind == OneRank && !value.isLacking) {
    value.kind = value.isPresumed ? Unknown : value.fromData ? Differs : RankFunction;
    value.since = {};
  }
  if (!value.isLacking) value.rank = {};
  return value;
}

Spread combine(const Spread& left, const Spread& right) {
  if (changesKindWhenDerived(left) || changesKindWhenDerived(right)) return combine(derived(left), derived(right));
  const bool leftDecides = weightOf(left) != weightOf(right) ? weightOf(left) > weightOf(right) : bool(left.since);
  const Spread& heavy = leftDecides ? left : right;
  const Spread& light = leftDecides ? right : left;
  Spread result = withFlagsOf(left, right);
  result.kind = heavy.kind;
  result.since = heavy.since;
  result.comm = heavy.comm;
  result.reduction = heavy.reduction;
  if (heavy.kind == Same) meetSame(result, left, right);
  if (heavy.kind == Partial && light.kind != Same && light.kind != Partial) result.kind = Differs;
  if (heavy.kind == Unknown && light.kind == Partial && !heavy.since) result.kind = Differs;
  copyLack(result, left.isLacking ? left : right);
  return result;
}

Spread asTest(const Spread& value) {
  return value.meaning == Meaning::Rank ? apply(Op::NotEqual, value, sameNumber(0)) : value;
}

Spread apply(Op op, const Spread& operand) {
  Spread result = derived(operand);
  const Spread test = asTest(operand);
  if (op != Op::Not || negate(test.meaning) == Meaning::None) return result;
  result.meaning = negate(test.meaning);
  result.rank = test.rank;
  return result;
}

Spread apply(Op op, const Spread& left, const Spread& right) {
  Spread result = combine(left, right);
  if (op == Op::And || op == Op::Or) {
    interpretLogic(result, op, asTest(right));
    interpretLogic(result, op, asTest(left));
  } else if (op >= Op::Add && op <= Op::Divide) {
    result.fromOffset |=
        op == Op::Multiply && ((left.meaning == Meaning::Rank && right.kind == Same && right.value.isKnown()) ||
                               (right.meaning == Meaning::Rank && left.kind == Same && left.value.isKnown()));
    if (result.kind == Unknown && !result.since && (left.differs() || right.differs())) result.kind = Differs;
  } else if (op >= Op::Equal && op <= Op::GreaterEqual) {
    if (result.kind == Partial) result.kind = Differs;
    const bool isMirrored = left.meaning == Meaning::None || right.meaning == Meaning::Rank;
    interpretComparison(result, isMirrored ? ir::mirrored(op) : op, isMirrored ? right : left,
                        isMirrored ? left : right);
  }
  return result;
}

Spread join(const Spread& left, const Spread& right) {
  if (left == right || right.kind == Undefined) return left;
  if (left.kind == Undefined) return right;
  if (left == maybeDiffers && right.differs()) return derived(right);
  if (right == maybeDiffers && left.differs()) return derived(left);
  if (left.value.number() && left.value == right.value) return sameNumber(left.value.value);
  Spread result = withFlagsOf(left, right);
  result.value = common(left.value, right.value);
  if (left.kind == right.kind && (left.kind != OneRank || left.rank == right.rank)) {
    result.kind = left.kind;
    result.reduction = common(left.reduction, right.reduction);
    result.comm = common(left.comm, right.comm);
    result.rank = common(left.rank, right.rank);
    if (left.rank == right.rank && left.comm == right.comm) result.meaning = common(left.meaning, right.meaning);
    result.since =
        cameByMessage(left) || !right.since || (left.since && !cameByMessage(right)) ? left.since : right.since;
    if (left.kind == Same) meetSame(result, left, right);
    // Where a message has come in between, it may have been the cure.
    if (left.kind != Unknown || (left.isLacking && right.isLacking)) copyLack(result, left.isLacking ? left : right);
    return result;
  }
  const Spread& other = left.kind == Same ? right : left;
  if (left.kind == Same || right.kind == Same) {
    // The path without the call may be one that the program never takes.
    if (cameByMessage(left.kind == Same ? left : right)) return {};
    Spread kept = other;
    kept.meaning = Meaning::None;
    kept.value = result.value;
    return kept;
  }
  if (!left.differs() || !right.differs()) return {.value = result.value};
  result.kind = Differs;
  result.comm = common(left.comm, right.comm);
  copyLack(result, left.isLacking ? left : right);
  // An accumulator that was cleared on some ranks only is still an accumulator.
  const Spread& start = left.kind == Partial ? right : left;
  return start.value.number() && (left.kind == Partial || right.kind == Partial) ? (&start == &left ? right : left)
                                                                                 : result;
}

Spread overlay(const Spread& old, const Spread& part) {
  Spread result;
  if (old.kind == Undefined || part.kind == Undefined) {
    result = join(old, part);
  } else if (old.isLacking && !part.isLacking) {
    return {};
  } else if (old.differs() && part.kind == Same) {
    result = cameByMessage(part) ? Spread{} : old;
  } else if (old.kind == Same && part.kind != Same) {
    result = part;
  } else {
    result = join(old.kind == OneRank && part.kind != OneRank ? derived(old) : old, part);
    copyLack(result, part);
  }
  result.value = {};
  result.meaning = Meaning::None;
  return result;
}

Spread weakUpdate(const Spread& old, const Spread& other) {
  if (old == other && !old.isLacking) return old;
  if (other.kind == Undefined) return old.kind == OneRank ? Spread{} : withoutLack(old);
  if (old.kind == OneRank || other.kind == OneRank) return {};
  if (other == maybeDiffers && old.differs()) return withoutLack(old);
  if (other.differs() && !old.differs()) return old.kind == Unknown ? withoutLack(derived(old)) : maybeDiffers;
  Spread result = withoutLack(overlay(withoutLack(old), withoutLack(other)));
  result.isPresumed |= result.kind == Same && old.kind == Undefined;
  if (old.value == other.value) result.value = old.value;
  return result;
}

Spread setOnOneRank(const Spread& old, const Spread& value, const Guard& guard, bool isNews) {
  Spread result = withFlagsOf(value, value);
  result.kind = OneRank;
  result.rank = guard.rank;
  result.comm = guard.comm;
  result.value = old.kind == Undefined ? Identity{} : value.value;
  result.fromInput |= isNews;
  result.isPresumed = old.kind == Unknown || (old.kind == OneRank && old.isPresumed);
  if (!guard.rank.isKnown() || (old.kind == OneRank && old.rank != guard.rank)) {
    return old.kind == Same || old.differs() ? combine(old, {.kind = RankFunction}) : Spread{};
  }
  if (old.kind == OneRank && old.isLacking) {
    copyLack(result, old);
  } else if (old.kind == Undefined || (isNews && (old.kind == Same || (old.kind == OneRank && !old.isPresumed)))) {
    result.isLacking = true;
    result.othersUndefined = old.kind == Undefined;
  }
  return result;
}

Guard join(const Guard& left, const Guard& right) {
  if (left.kind != right.kind) return {};
  if (left.kind == GuardKind::AllButOne && left.rank != right.rank) return {};
  return {left.kind, common(left.comm, right.comm), common(left.rank, right.rank), left.condition};
}

Guard narrow(const Guard& outer, const Spread& test, std::optional<bool> side, ir::Site site) {
  if (outer.kind == GuardKind::OneRank) return outer;
  const Meaning meaning = !side ? Meaning::None : *side ? test.meaning : negate(test.meaning);
  if (meaning == Meaning::IsRank || meaning == Meaning::OnlyIfRank)
    return {GuardKind::OneRank, test.comm, test.rank, site};
  if (test.kind == Same) return outer;
  if (meaning == Meaning::IsNotRank &&
      (outer.kind == GuardKind::AllRanks || (outer.kind == GuardKind::AllButOne && outer.rank == test.rank))) {
    return {GuardKind::AllButOne, test.comm, test.rank, site};
  }
  if (test.differs()) return {.kind = GuardKind::SomeRanks, .condition = site};
  return outer.kind == GuardKind::SomeRanks ? outer : Guard{.condition = site};
}

}  // namespace mpils::flow
