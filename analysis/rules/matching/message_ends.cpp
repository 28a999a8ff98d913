#include "analysis/rules/matching/message_ends.h"

#include <algorithm>

#include "analysis/flow/names.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/support/evidence.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/support/symbols.h"

namespace mpils::rules {
namespace {

using ir::Site;
using mpi::Role;

enum class Match : uint8_t { Never, Maybe, Surely };

struct End : MessageEnd {
  Site peer;
  Site type;
  bool takesAnyTag = false;
  std::optional<ir::Poly> form;  ///< Of the tag, in variables that ranks may well share.
  bool isSteady = false;         ///< Those keep their values.
  const ir::Stmt* loop = nullptr;
  bool isSkippedWhenEmpty = false;
  bool hasMateAtHome = false;  ///< It may match within its home.
  bool isClosed = false;       ///< It surely matches within its home.
};

/// Datatypes of one size and bytes of any kind get the benefit of the doubt: the match is then another rule's to judge.
bool typesMeet(const mpi::Constant& left, const mpi::Constant& right) {
  const auto isLoose = [](const mpi::Constant& type) {
    return type.bytes <= 1 || type.elementClass == mpi::ElementClass::Complex ||
           type.elementClass == mpi::ElementClass::Pair;
  };
  const auto isReal = [](const mpi::Constant& type) { return type.elementClass == mpi::ElementClass::Real; };
  return isLoose(left) || isLoose(right) || (left.bytes == right.bytes && isReal(left) == isReal(right));
}

bool shareHome(const End& left, const End& right) { return left.home.function == right.home.function; }

/// Whether the variables of both tags have the same values at both ends.
bool areComparable(const End& left, const End& right) {
  return (left.tags && right.tags) || (left.isSteady && right.isSteady) || (left.loop && left.loop == right.loop);
}

Match matchOfTags(const End& left, const End& right) {
  if (left.takesAnyTag || right.takesAnyTag) return shareHome(left, right) ? Match::Surely : Match::Maybe;
  if (left.tags && right.tags)
    return std::ranges::any_of(*left.tags, [&](int64_t tag) { return right.tags->contains(tag); }) ? Match::Surely
                                                                                                   : Match::Never;
  const auto distance = left.form && right.form ? (*left.form - *right.form).constant() : std::nullopt;
  return distance == 0 ? Match::Surely : distance && areComparable(left, right) ? Match::Never : Match::Maybe;
}

Match matchOf(const End& left, const End& right) {
  if (left.isSend == right.isSend || (left.comm && right.comm && left.comm != right.comm) ||
      (left.datatype && right.datatype && !typesMeet(*left.datatype, *right.datatype)))
    return Match::Never;
  return matchOfTags(left, right);
}

class Pairer {
 public:
  explicit Pairer(const flow::Facts& facts)
      : facts_(facts),
        values_(facts),
        evidence_(facts),
        symbols_(facts),
        sender_(symbols_.fresh()),
        receiver_(symbols_.fresh()) {}

  MessagePairs run() && {
    for (const Site& call : facts_.mpiCalls()) {
      if (sendsMessage(*call.expr)) addEnds(endOf(call, true), 0);
      if (receivesMessage(*call.expr)) addEnds(endOf(call, false), 0);
    }
    for (End& end : ends_) {
      for (const End& other : ends_) {
        const Match match =
            shareHome(end, other) && !end.takesAnyTag && !other.takesAnyTag ? matchOf(end, other) : Match::Never;
        end.isClosed |= match == Match::Surely;
        end.hasMateAtHome |= match != Match::Never;
      }
    }
    for (const End& end : ends_) spellings_.at(end.isSend).insert(spellingOf(end));
    mayHaveUnseen_ = {mayHaveUnseenEnds(facts_, false), mayHaveUnseenEnds(facts_, true)};
    std::map<const ir::Expr*, std::array<bool, 2>> paired;
    for (const End& end : ends_) paired[end.call.expr].at(end.isSend) |= judge(end);
    for (const auto& [call, sides] : paired) {
      if (sides == std::array{receivesMessage(*call), sendsMessage(*call)}) result_.paired.insert(call);
    }
    return std::move(result_);
  }

 private:
  End endOf(Site call, bool isSend) {
    const auto argument = [&](Role role) { return Site{call.function, ir::argumentOf(*call.expr, role)}; };
    End end{{call, call, argument(isSend ? Role::SendTag : Role::RecvTag), isSend},
            argument(isSend ? Role::Destination : Role::Source)};
    if (const Site comm = argument(Role::Comm)) end.comm = values_.constantOf(*call.function, *comm.expr);
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
      const bool isEmpty = buffer.count && ir::literalOf(*buffer.count) == 0;
      if (buffer.role != (isSend ? Role::RecvBuffer : Role::SendBuffer) && !isEmpty)
        end.type = {call.function, buffer.type};
      end.isSkippedWhenEmpty |= buffer.count && isUnderTestOf(call, *buffer.count);
    }
    return end;
  }

  bool isUnderTestOf(Site call, const ir::Expr& value) const {
    const flow::Cfg& cfg = facts_.cfg(*call.function);
    for (const ir::Stmt* stmt = cfg.stmtOf(*call.expr); stmt && !ir::literalOf(value); stmt = cfg.parentOf(*stmt)) {
      if (stmt->kind == ir::StmtKind::If && mentions(stmt->exprs.front(), value)) return true;
    }
    return false;
  }

  /// The argument that a caller gives for a parameter. Anything else stays as it is.
  static Site atCaller(Site value, Site call) {
    const bool isOwn = value && value.function->name == call.expr->name;
    const ir::Expr* place = isOwn ? ir::placeAt(*value.expr) : nullptr;
    const auto parameter = isOwn ? parameterOf(*value.function, place ? *place : *value.expr) : std::nullopt;
    const ir::Expr* given = parameter ? flow::Names::argumentFor(*call.expr, *parameter) : nullptr;
    if (!given) return value;
    return {call.function, ir::placeAt(*given) ? ir::placeAt(*given) : given};
  }

  bool isWrapperOfTag(const End& end) {
    const ir::Function& function = *end.tag.function;
    if (!parameterOf(function, *end.tag.expr) || facts_.callersOf(function).empty() ||
        facts_.hasUnknownCallers(function))
      return false;
    const auto form = symbols_.of(end.tag);
    const auto usesIt = [&](const ir::Expr* call) {
      const ir::Expr* tag = ir::argumentOf(*call, end.isSend ? Role::RecvTag : Role::SendTag);
      return tag && mentions(*tag, *end.tag.expr);
    };
    return form && symbols_.isSteady(function, *form) && std::ranges::none_of(function.contents.mpiCalls, usesIt);
  }

  void addEnds(End end, int depth) {
    constexpr int mostWrappers = 3;
    constexpr size_t mostLiftedEnds = 2000;
    if (depth < mostWrappers && ends_.size() < mostLiftedEnds && isWrapperOfTag(end)) {
      for (const Site& call : facts_.callersOf(*end.tag.function)) {
        End outer = end;
        outer.home = call;
        for (Site* argument : {&outer.tag, &outer.peer, &outer.type}) *argument = atCaller(*argument, call);
        addEnds(outer, outer.tag == end.tag ? mostWrappers : depth + 1);
      }
      return;
    }
    if (end.type) end.datatype = values_.constantOf(*end.type.function, *end.type.expr);
    end.tags = values_.of(*end.tag.function, *end.tag.expr);
    end.takesAnyTag = end.tags && !end.tags->empty() && *end.tags->begin() < 0;
    if (end.takesAnyTag || (end.tags && end.tags->empty())) end.tags.reset();
    end.form = formOf(end);
    end.isSteady = end.form && symbols_.isSteady(*end.tag.function, *end.form);
    const flow::Cfg& cfg = facts_.cfg(*end.home.function);
    if (const ir::Stmt* stmt = cfg.stmtOf(*end.home.expr)) end.loop = cfg.loopAround(*stmt);
    ends_.push_back(std::move(end));
  }

  /// A sender's own rank is its receiver's source, so both ends get the same form of `base + rank`.
  std::optional<ir::Poly> formOf(const End& end) {
    const ir::Poly &own = end.isSend ? sender_ : receiver_, &other = end.isSend ? receiver_ : sender_;
    const auto rankAsOwn = [&](Site part) -> std::optional<ir::Poly> {
      const auto offset = evidence_.offsetFromRank(part);
      return offset ? std::optional(own + *offset) : std::nullopt;
    };
    auto form = symbols_.of(end.tag, rankAsOwn);
    const auto peer = symbols_.of(end.peer, rankAsOwn);
    if (!form) return std::nullopt;
    if (const auto atoms = peer ? peer->atoms() : std::vector<ir::Atom>();
        atoms.size() == 1 && symbols_[atoms[0]].site) {
      if (const auto shift = (*peer - ir::Poly::of(atoms[0])).constant()) form = form->with(atoms[0], other - *shift);
    }
    // With a peer of `rank + 1`, the two ranks are not independent.
    if (peer && peer->mentions(own.atoms().front()) && form->mentions(own.atoms().front())) return std::nullopt;
    const auto mayDiffer = [&](ir::Atom atom) {
      const Site site = symbols_[atom].site;
      return site && (evidence_.mayDiffer(site) || (peer && peer->mentions(atom)));
    };
    return std::ranges::any_of(form->atoms(), mayDiffer) ? std::nullopt : form;
  }

  /// A request and its reply, to one peer, may be a client's half.
  bool isExchange(const End& end, const End& other) const {
    const auto blocks = [](const End& each) {
      const mpi::Routine& routine = *ir::routineOf(*each.call.expr);
      return routine.form == mpi::Form::Blocking && routine.has(Role::Source) != routine.has(Role::Destination);
    };
    const bool hasOnePeer =
        end.peer.function == other.peer.function && ir::isSameExpr(*end.peer.expr, *other.peer.expr);
    const auto isFixed = [](const End& each) {
      return ir::literalOf(*each.peer.expr) || ir::constantOf(*each.peer.expr);
    };
    return !(hasOnePeer && ((blocks(end) && blocks(other)) || isFixed(end))) &&
           !(isFixed(end) != isFixed(other) && isFixed(end) && blocks(end)) &&
           !ir::hasLostCallIn(facts_.program(), *end.home.function, [&](const ir::LostCall& lost) {
             return mpi::routine(lost.routine).has(end.isSend ? Role::Source : Role::Destination);
           });
  }

  static bool haveOneType(const End& left, const End& right) {
    if (left.datatype && right.datatype) return true;
    return !left.type || !right.type ||
           flow::holderOf(left.type.function, *left.type.expr) == flow::holderOf(right.type.function, *right.type.expr);
  }

  /// True if it is paired.
  bool judge(const End& end) {
    LoneEnd lone{end};
    lone.isInExchange = std::ranges::any_of(ends_, [&](const End& other) {
      return other.isSend != end.isSend && shareHome(end, other) && isExchange(end, other);
    });
    bool isSure = false, isOpen = false, isCompared = false, hasStranger = false, mayMatchAny = false,
         missesAtHome = false;
    for (const End& other : ends_) {
      if (other.isSend == end.isSend) continue;
      const Match match = matchOf(end, other);
      const bool isTaken = other.isClosed || (lone.isInExchange && !shareHome(end, other) &&
                                              (other.hasMateAtHome || hasLookalike(other)));
      const bool isRival = !isTaken || match == Match::Surely;
      lone.hasOpposites = true;
      lone.hasTagMate |= isRival && matchOfTags(end, other) != Match::Never;
      isSure |= match == Match::Surely;
      mayMatchAny |= match == Match::Maybe;
      missesAtHome |= shareHome(end, other) && matchOfTags(end, other) == Match::Never;
      isOpen |=
          match == Match::Maybe && !shareHome(end, other) && !end.isClosed && spellingOf(end) == spellingOf(other);
      isCompared |= match == Match::Surely && haveOneType(end, other) &&
                    end.isSkippedWhenEmpty == other.isSkippedWhenEmpty &&
                    (areComparable(end, other) || end.takesAnyTag || other.takesAnyTag);
      isOpen |= isRival && match == Match::Maybe;
      hasStranger |= !shareHome(end, other) && !isTaken && match != Match::Never;
    }
    if (end.isClosed && lone.isInExchange && !hasStranger)
      result_.selfContained.emplace(end.call.expr, end.home.function);
    if (!isSure && !isOpen && (!mayMatchAny || missesAtHome)) result_.lone.push_back(lone);
    return isCompared && !isOpen && (lone.isInExchange || !mayHaveUnseen_.at(end.isSend));
  }

  /// Whether an opposite end spells its tag alike, as the two halves of an exchange do.
  bool hasLookalike(const End& end) const {
    return !end.tags && !end.takesAnyTag && spellings_.at(!end.isSend).contains(spellingOf(end));
  }

  std::string_view spellingOf(const End& end) const {
    return ir::textOf(facts_.program(), *end.tag.function, end.tag.expr->span);
  }

  const flow::Facts& facts_;
  Values values_;
  EvidenceFinder evidence_;
  Symbols symbols_;
  const ir::Poly sender_, receiver_;
  std::vector<End> ends_;
  std::array<bool, 2> mayHaveUnseen_{};
  std::array<std::unordered_set<std::string_view>, 2> spellings_;
  MessagePairs result_;
};

}  // namespace

const MessagePairs& messagePairsOf(const flow::Facts& facts) {
  return facts.derived(+[](const flow::Facts& facts) { return Pairer(facts).run(); });
}

bool mayHaveUnseenEnds(const flow::Facts& facts, bool ofSends) {
  const auto isOtherEnd = [&](const mpi::Routine& lost) {
    return lost.has(ofSends ? Role::Source : Role::Destination);
  };
  const auto leavesWorld = [](const Site& call) {
    return ir::routineOf(*call.expr)->operation == mpi::Operation::Spawn;
  };
  return !facts.program().entry || callsMissingCode(facts) || ir::hasLostCall(facts.program(), isOtherEnd) ||
         std::ranges::any_of(facts.mpiCalls(), leavesWorld);
}

}  // namespace mpils::rules
