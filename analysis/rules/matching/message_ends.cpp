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
  std::optional<ir::Poly> form;  ///< Of the tag, in variables that keep their value and that ranks may well share.
  bool isClosed = false;         ///< It surely matches within its home.
};

/// Datatypes of one size and bytes of any kind get the benefit of the doubt: the match is then another rule's to judge.
bool typesMeet(const mpi::Constant& left, const mpi::Constant& right) {
  const auto isLoose = [](const mpi::Constant& type) {
    return type.bytes <= 1 || type.elementClass == mpi::ElementClass::Complex || type.elementClass == mpi::ElementClass::Pair;
  };
  const auto isReal = [](const mpi::Constant& type) { return type.elementClass == mpi::ElementClass::Real; };
  return isLoose(left) || isLoose(right) || (left.bytes == right.bytes && isReal(left) == isReal(right));
}

bool shareHome(const End& left, const End& right) { return left.home.function == right.home.function; }

Match matchOfTags(const End& left, const End& right) {
  if (left.takesAnyTag || right.takesAnyTag) return shareHome(left, right) ? Match::Surely : Match::Maybe;
  if (left.tags && right.tags)
    return std::ranges::any_of(*left.tags, [&](int64_t tag) { return right.tags->contains(tag); }) ? Match::Surely : Match::Never;
  const auto distance = left.form && right.form ? (*left.form - *right.form).constant() : std::nullopt;
  return !distance ? Match::Maybe : *distance == 0 ? Match::Surely : Match::Never;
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
      : facts_(facts), values_(facts), evidence_(facts), symbols_(facts), sender_(symbols_.fresh()), receiver_(symbols_.fresh()) {}

  MessagePairs run() && {
    for (const Site& call : facts_.mpiCalls()) {
      if (sendsMessage(*call.expr)) addEnds(endOf(call, true), 0);
      if (receivesMessage(*call.expr)) addEnds(endOf(call, false), 0);
    }
    for (End& end : ends_) {
      end.isClosed = std::ranges::any_of(ends_, [&](const End& other) {
        return shareHome(end, other) && !end.takesAnyTag && !other.takesAnyTag && matchOf(end, other) == Match::Surely;
      });
    }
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
    End end{{call, call, argument(isSend ? Role::SendTag : Role::RecvTag), isSend}, argument(isSend ? Role::Destination : Role::Source)};
    if (const Site comm = argument(Role::Comm)) end.comm = values_.constantOf(*call.function, *comm.expr);
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
      const bool isEmpty = buffer.count && ir::literalOf(*buffer.count) == 0;
      if (buffer.role != (isSend ? Role::RecvBuffer : Role::SendBuffer) && !isEmpty) end.type = {call.function, buffer.type};
    }
    return end;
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
    if (!parameterOf(function, *end.tag.expr) || facts_.callersOf(function).empty() || facts_.hasUnknownCallers(function)) return false;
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
    ends_.push_back(std::move(end));
  }

  /// A sender's own rank is its receiver's source, so both ends get the same form of `base + rank`.
  std::optional<ir::Poly> formOf(const End& end) {
    const auto form = symbols_.of(end.tag, [&](Site part) -> std::optional<ir::Poly> {
      if (part.function == end.peer.function && ir::isSameExpr(*part.expr, *end.peer.expr)) return end.isSend ? receiver_ : sender_;
      if (evidence_.offsetFromRank(part) == 0) return end.isSend ? sender_ : receiver_;
      return std::nullopt;
    });
    if (!form || !symbols_.isSteady(*end.tag.function, *form)) return std::nullopt;
    const auto peer = symbols_.of(end.peer);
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
    const bool hasOnePeer = end.peer.function == other.peer.function && ir::isSameExpr(*end.peer.expr, *other.peer.expr);
    const auto isFixed = [](const End& each) { return ir::literalOf(*each.peer.expr) || ir::constantOf(*each.peer.expr); };
    return !(hasOnePeer && ((blocks(end) && blocks(other)) || isFixed(end))) && !(isFixed(end) != isFixed(other) && isFixed(end) && blocks(end)) &&
           ir::isIntact(facts_.program(), *end.home.function);
  }

  static bool haveOneType(const End& left, const End& right) {
    if (left.datatype && right.datatype) return true;
    return !left.type || !right.type ||
           flow::holderOf(left.type.function, *left.type.expr) == flow::holderOf(right.type.function, *right.type.expr);
  }

  /// True if it is paired.
  bool judge(const End& end) {
    LoneEnd lone{end};
    bool isSure = false, isOpen = false, hasType = false, hasStranger = false;
    for (const End& other : ends_) {
      if (other.isSend == end.isSend) continue;
      const Match match = matchOf(end, other);
      const bool isRival = shareHome(end, other) || !other.isClosed || match == Match::Surely;
      lone.hasOpposites = true;
      lone.hasTagMate |= isRival && matchOfTags(end, other) != Match::Never;
      lone.isInExchange = lone.isInExchange || (shareHome(end, other) && isExchange(end, other));
      isSure |= match == Match::Surely;
      hasType |= match == Match::Surely && haveOneType(end, other);
      isOpen |= isRival && match == Match::Maybe;
      hasStranger |= !shareHome(end, other) && !other.isClosed && match != Match::Never;
    }
    if (end.isClosed && lone.isInExchange && !hasStranger) result_.selfContained.emplace(end.call.expr, end.home.function);
    if (!isSure && !isOpen) result_.lone.push_back(lone);
    return hasType && !isOpen && (lone.isInExchange || !mayHaveUnseen_.at(end.isSend));
  }

  const flow::Facts& facts_;
  Values values_;
  EvidenceFinder evidence_;
  Symbols symbols_;
  const ir::Poly sender_, receiver_;
  std::vector<End> ends_;
  std::array<bool, 2> mayHaveUnseen_{};
  MessagePairs result_;
};

}  // namespace

const MessagePairs& messagePairsOf(const flow::Facts& facts) {
  return facts.derived(+[](const flow::Facts& facts) { return Pairer(facts).run(); });
}

bool mayHaveUnseenEnds(const flow::Facts& facts, bool ofSends) {
  const auto isOtherEnd = [&](const mpi::Routine& lost) { return lost.has(ofSends ? Role::Source : Role::Destination); };
  const auto leavesWorld = [](const Site& call) { return ir::routineOf(*call.expr)->operation == mpi::Operation::Spawn; };
  return !facts.program().entry || callsMissingCode(facts) || ir::hasLostCall(facts.program(), isOtherEnd) ||
         std::ranges::any_of(facts.mpiCalls(), leavesWorld);
}

}  // namespace mpils::rules
