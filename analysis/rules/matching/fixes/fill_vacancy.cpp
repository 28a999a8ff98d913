// The arguments of a lost call. They come from the traces at its place, from a like call, or from its other end.
#include <algorithm>

#include "analysis/edit/datatype.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/matching/fixes/lost_call.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/upgrade/blocks.h"

namespace mpils::rules {
namespace {

using edit::Arguments;
using edit::Editor;
using ir::ExprKind;
using ir::Op;
using mpi::Role;
using Text = std::optional<std::string>;

std::string squeezed(std::string text) {
  std::erase(text, ' ');
  return text;
}

class Filler {
 public:
  Filler(const Context& context, RankTable& table, const Wanted& wanted, const Vacancy& vacancy)
      : context_(context),
        facts_(context.facts),
        table_(table),
        wanted_(wanted),
        vacancy_(vacancy),
        side_(*wanted.side),
        other_(side_.opposite()),
        function_(*vacancy.function),
        quoter_(context.program, function_),
        loneQuoter_(context.program, *wanted.lone.function) {}

  std::vector<Fix> fixes() {
    std::vector<Fix> fixes;
    if (isFortran(function_.language) != isFortran(wanted_.lone.function->language)) return fixes;
    for (const std::string& peer : peers()) {
      Arguments arguments = bufferArguments(peer);
      const Text tag = tagFor(peer), comm = carried(Role::Comm);
      if (arguments.empty() || !tag || !comm) continue;
      if (const Text block = blockOf(arguments, peer)) arguments[side_.buffer] = *block;
      arguments.insert({{side_.peer, peer}, {side_.tag, *tag}, {Role::Comm, *comm}});
      if (const Text status = statusText()) arguments[Role::Status] = *status;
      insert(std::move(arguments), fixes);
    }
    return fixes;
  }

 private:
  const ir::Expr& ofLone(Role role) const { return *ir::argumentOf(*wanted_.lone.expr, role); }
  const ir::Expr* ofAnalogue(Role role) const {
    return vacancy_.analogue ? ir::argumentOf(*vacancy_.analogue.expr, role) : nullptr;
  }
  std::string mirror(const std::string& text, Opposites kind) const {
    return mirrored(context_.program, function_, text, kind);
  }

  bool hasName(Name name) const {
    const ir::Stmt *place = vacancy_.place(), *last = vacancy_.previous();
    const auto parameters = std::span(function_.locals).first(function_.parameterCount);
    if (last && last->kind == ir::StmtKind::Declare && function_.locals[last->exprs[0].integer].name == name)
      return true;
    return place ? visibleVariable(facts_, function_, *place, name) != nullptr
                 : std::ranges::count(parameters, name, &ir::Variable::name) > 0;
  }

  /// The text of an expression of `home`, if all its names mean something here.
  Text quoted(const ir::Function& home, const ir::Expr* expr) {
    Editor& quoter = &home == &function_ ? quoter_ : loneQuoter_;
    bool isInScope = expr && quoter.canQuote(*expr);
    if (isInScope) {
      ir::forEachExpr(*expr, [&](const ir::Expr& part) {
        isInScope &= part.kind != ExprKind::Local || hasName(home.locals[part.integer].name);
      });
    }
    return isInScope ? Text(quoter.text(*expr)) : std::nullopt;
  }
  Text quoted(const ir::Expr* expr) { return quoted(function_, expr); }

  /// The analogue's argument, as these surroundings would have it.
  Text analogous(Role role) {
    const ir::Expr* expr = ofAnalogue(role);
    return quoted(expr) ? Text(textWith(quoter_, *expr, vacancy_.differences)) : std::nullopt;
  }

  /// The lone call's argument, or its value, or else the analogue's.
  Text carried(Role role, Role own = Role::Other) {
    if (Text text = quoted(*wanted_.lone.function, &ofLone(role))) return text;
    const auto value = onlyValue(Values(facts_).of(*wanted_.lone.function, ofLone(role)));
    if (const mpi::Constant* named = value ? mpi::constantWithValue(*value) : nullptr)
      return quoter_.constant(named->name);
    return value ? std::to_string(*value) : analogous(own == Role::Other ? role : own);
  }

  ValueSet valuesHere(Values& values, const ir::Expr& expr) const {
    for (const ir::Expr* spare : vacancy_.spare) {
      const ir::Stmt& stmt = *facts_.cfg(function_).stmtOf(*spare);
      const bool isPlain = stmt.kind == ir::StmtKind::Declare ||
                           (stmt.exprs[0].kind == ExprKind::Assign && stmt.exprs[0].op == Op::None);
      if (ir::isSameExpr(*spare, expr))
        return isPlain ? values.of(function_,
                                   stmt.kind == ir::StmtKind::Declare ? stmt.exprs[1] : stmt.exprs[0].operands[1])
                       : std::nullopt;
    }
    return vacancy_.place() ? values.before(function_, *vacancy_.place(), expr) : std::nullopt;
  }

  /// Whether a call of the program has a namesake of the variable in one of these roles.
  bool servesAs(const ir::Expr& variable, Role one, Role other) const {
    const std::string name = nameOf(context_.program, function_, variable);
    return std::ranges::any_of(facts_.mpiCalls(), [&](const ir::Site& call) {
      const ir::Expr* argument =
          ir::argumentOf(*call.expr, one) ? ir::argumentOf(*call.expr, one) : ir::argumentOf(*call.expr, other);
      const std::string theirs = argument ? nameOf(context_.program, *call.function, *argument) : "";
      return argument && (theirs == name || (call.function == &function_ && mirror(theirs, Opposites::Ends) == name));
    });
  }

  bool isTag(const ir::Expr& spare) const {
    if (servesAs(spare, Role::Source, Role::Destination)) return false;
    Values values(facts_);
    const auto tag = onlyValue(values.of(*wanted_.lone.function, ofLone(other_.tag)));
    return servesAs(spare, Role::SendTag, Role::RecvTag) || (tag > 0 && onlyValue(valuesHere(values, spare)) == tag);
  }

  // Peers.

  void addPeer(const Text& text, double score) {
    if (!text) return;
    const auto same =
        std::ranges::find_if(peers_, [&](const auto& peer) { return squeezed(peer.first) == squeezed(*text); });
    double& best = same == peers_.end() ? peers_[*text] : same->second;
    best = std::max(best, score) + 0.25;
  }

  /// A peer that is known to be wrong on one of the ranks is left out, and one that is known to be right wins.
  void addPeer(const ir::Expr* expr, double score) {
    if (!quoted(expr) || ir::constantOf(*expr)) return;
    size_t right = 0, wrong = 0;
    for (const auto& [process, peers] : wanted_.partners) {
      const ValueSet values = valuesHere(table_.valuesOn(process), *expr);
      if (values) ++(std::ranges::any_of(peers, [&](int peer) { return values->contains(peer); }) ? right : wrong);
    }
    // Where the ranks are known by one message alone, the vacancy's guard may keep the wrong ones out.
    if (right >= wrong && (score > 0 || right > 0)) addPeer(quoted(expr), score + (right > 0 && wrong == 0 ? 3 : 0));
    if (right > 0 && right == wanted_.partners.size()) confirmed_.insert(squeezed(quoter_.text(*expr)));
  }

  /// `if (left != MPI_PROC_NULL)` names its peer.
  void addGuardedPeers() {
    for (const ir::Stmt* outer = vacancy_.owner; outer; outer = facts_.cfg(function_).parentOf(*outer)) {
      if (outer->kind != ir::StmtKind::If) continue;
      ir::forEachExpr(outer->exprs[0], [&](const ir::Expr& test) {
        if (test.kind != ExprKind::Binary ||
            (test.op != Op::NotEqual && test.op != Op::GreaterEqual && test.op != Op::Greater))
          return;
        const ir::Expr &peer = ir::withoutCasts(test.operands[0]), &bound = test.operands[1];
        const bool isNone =
            isConstant(&bound, mpi::Meaning::ProcNull) || literalOf(bound) == (test.op == Op::GreaterEqual ? 0 : -1);
        if (isNone && facts_.spreadOf(function_, peer).meaning != flow::Meaning::Rank) addPeer(&peer, 4);
      });
    }
  }

  const ir::Expr* loopCounter() const {
    const flow::Cfg& cfg = facts_.cfg(function_);
    const ir::Stmt* loop =
        !vacancy_.owner || ir::isLoop(*vacancy_.owner) ? vacancy_.owner : cfg.loopAround(*vacancy_.owner);
    if (!loop || loop->kind == ir::StmtKind::Do) return loop ? loop->exprs.data() : nullptr;
    return loop->exprs.size() > 1 && !loop->exprs[1].operands.empty() ? loop->exprs[1].operands.data() : nullptr;
  }

  /// The lone call's peer from the other side: `rank - k` for `rank + k`, `left` for `right`.
  void addMirroredPeers() {
    const ir::Expr& peer = ir::withoutCasts(ofLone(other_.peer));
    const Text text = quoted(*wanted_.lone.function, &peer);
    if (!text || ir::constantOf(peer)) return;
    if (const std::string opposite = mirror(*text, Opposites::Directions); opposite != *text) addPeer(opposite, 2.5);
    const bool isOffset =
        peer.kind == ExprKind::Binary && (peer.op == Op::Add || peer.op == Op::Subtract) &&
        facts_.spreadOf(*wanted_.lone.function, ir::withoutCasts(peer.operands[0])).meaning == flow::Meaning::Rank;
    if (isOffset && loneQuoter_.canQuote(peer.operands[0]) && loneQuoter_.canQuote(peer.operands[1]))
      addPeer(loneQuoter_.text(peer.operands[0]) + (peer.op == Op::Add ? " - " : " + ") +
                  loneQuoter_.operand(peer.operands[1]),
              3);
  }

  /// Whether all ranks that need the call have the same single peer, as workers do.
  bool hasOnePeer() const {
    return !wanted_.partners.empty() && std::ranges::all_of(wanted_.partners, [&](const auto& row) {
      return row.second.size() == 1 && row.second == wanted_.partners.begin()->second;
    });
  }

  std::vector<std::string> peers() {
    const bool hasMany = std::ranges::any_of(wanted_.partners, [](const auto& row) { return row.second.size() > 1; });
    if (wanted_.isComplete && vacancy_.place() && !hasMany)
      addPeer(table_.expressionFor(quoter_, *vacancy_.place(), wanted_.partners), 3);
    if (vacancy_.probe) addPeer(quoted(ir::argumentOf(*vacancy_.probe, Role::Source)), 8);
    if (vacancy_.isAlike && analogous(side_.peer) != quoted(ofAnalogue(side_.peer))) addPeer(analogous(side_.peer), 5);
    for (const ir::Expr* spare : vacancy_.spare) {
      const bool isOnlySpare = std::ssize(vacancy_.spare) ==
                               1 + std::ranges::any_of(vacancy_.spare, [&](auto* each) { return isTag(*each); });
      if (!isTag(*spare) && !vacancy_.probe)
        addPeer(spare, servesAs(*spare, Role::Source, Role::Destination)                    ? 6
                       : isOnlySpare && !servesAs(*spare, Role::SendCount, Role::RecvCount) ? 5.5
                                                                                            : 0);
    }
    addGuardedPeers();
    addMirroredPeers();
    const ir::Expr* counter = loopCounter();
    for (const Side* side : {&side_, &other_}) {
      for (const ir::Expr* call : callsOf(function_, *side)) {
        const ir::Expr* peer = ir::argumentOf(*call, side->peer);
        const bool isBeside = &facts_.cfg(function_).siblingsOf(*facts_.cfg(function_).stmtOf(*call)) == vacancy_.body;
        addPeer(peer, (isBeside ? 2 : 0) + (counter && mentions(*peer, *counter) ? 2 : 0) +
                          (call == vacancy_.analogue.expr ? 0.5 : 0));
      }
    }
    if (const Text name = quoted(counter); name && (hasMany || wanted_.partners.empty() || !wanted_.isComplete)) {
      addPeer(name, hasMany ? 5 : 1);
      if (hasMany) addPeer(*name + " + 1", 2);
    }
    if (hasMany && !side_.isSend()) addPeer(quoter_.constant("MPI_ANY_SOURCE"), 2.5);
    if (hasOnePeer()) addPeer(std::to_string(*wanted_.partners.begin()->second.begin()), 0.5);
    std::vector<std::string> best;
    for (const auto& [text, score] : peers_) best.push_back(text);
    std::ranges::stable_sort(best, std::greater(), [&](const std::string& text) { return peers_[text]; });
    best.resize(std::min<size_t>(best.size(), !best.empty() && confirmed_.contains(squeezed(best.front())) ? 1 : 2));
    return best;
  }

  Text tagFor(const std::string& peer) {
    if (vacancy_.probe) return quoted(ir::argumentOf(*vacancy_.probe, Role::RecvTag));
    for (const ir::Expr* spare : vacancy_.spare) {
      if (isTag(*spare)) return quoted(spare);
    }
    const ir::Expr& tag = ofLone(other_.tag);
    if (isConstant(&tag, mpi::Meaning::AnyTag)) return analogous(side_.tag).value_or("0");
    Values values(facts_);
    const auto value = onlyValue(values.of(*wanted_.lone.function, tag));
    const bool isHere = wanted_.lone.function == &function_;
    if (value)
      return isHere && !literalOf(tag) && onlyValue(valuesHere(values, tag)) != value ? std::to_string(*value)
                                                                                      : carried(other_.tag);
    // A tag that is made of the sender's or the receiver's rank is made of the other variable here.
    std::string text = loneQuoter_.canQuote(tag) ? loneQuoter_.text(tag) : "";
    const Text rank = vacancy_.place() ? table_.rankAt(quoter_, *vacancy_.place(), table_.all()) : std::nullopt;
    bool isSwapped = false;
    ir::forEachExpr(tag, [&](const ir::Expr& part) {
      const bool isRank =
          ir::isPlace(part) && facts_.spreadOf(*wanted_.lone.function, part).meaning == flow::Meaning::Rank;
      const bool isPeer = rank && !literalOf(part) && ir::isSameExpr(part, ofLone(other_.peer));
      if (isSwapped || (!isRank && !isPeer) || !loneQuoter_.canQuote(part) || text.empty()) return;
      const std::string old = loneQuoter_.text(part);
      const bool isWord = std::ranges::count(peer, ' ') == 0 || old == text;
      if (const size_t at = text.rfind(old); at != std::string::npos)
        text.replace(at, old.size(), !isRank ? *rank : isWord ? peer : "(" + peer + ")");
      isSwapped = true;
    });
    return isSwapped ? text : carried(other_.tag, side_.tag);
  }

  // Buffers.

  Arguments with(const Text& buffer, const Text& count, const Text& type) const {
    return buffer && count && type ? Arguments{{side_.buffer, *buffer}, {side_.count, *count}, {side_.type, *type}}
                                   : Arguments();
  }

  /// A count for a whole variable of this end's.
  Text countFor(ir::Type type) {
    for (const ir::Expr* spare : vacancy_.spare) {
      if (vacancy_.probe || servesAs(*spare, Role::SendCount, Role::RecvCount)) return quoted(spare);
    }
    const ir::Expr &count = ofLone(other_.count), *theirs = baseOf(ofLone(other_.buffer));
    if (Text text = theirs && mentions(count, *theirs) ? std::nullopt : carried(other_.count, side_.count)) return text;
    const int64_t bytes = edit::bufferElement(type)->size;
    return type->kind == ir::TypeKind::Array && type->size > 0 && bytes > 0
               ? std::to_string(type->size / bytes)
               : unusedVariable(ir::scalarType(ir::TypeKind::Signed, 4), false);
  }

  /// One that the function declares and never names.
  Text unusedVariable(ir::Type like, bool isBuffer) const {
    std::vector<int> uses(function_.locals.size());
    ir::forEachExpr(function_.body,
                    [&](const ir::Expr& expr) { expr.kind == ExprKind::Local ? ++uses[expr.integer] : 0; });
    for (size_t index = 0; index < uses.size(); ++index) {
      const ir::Variable& local = function_.locals[index];
      const ir::Type type = local.isReference ? local.type->element : local.type, element = edit::bufferElement(type);
      const bool fits = element->kind == like->kind && element->size == like->size &&
                        (isBuffer ? type != element || literalOf(ofLone(other_.count)) == 1 : type == element);
      const int declarations = index >= function_.parameterCount && !quoter_.isFortran();
      if (fits && uses[index] == declarations && !local.isImplicit && hasName(local.name))
        return isBuffer ? quoter_.addressOf(local.name.str(), type) : local.name.str();
    }
    return std::nullopt;
  }

  /// The call of one side that has this peer, nearest first.
  const ir::Expr* callWith(const Side& side, const std::string& peer) {
    const ir::Expr* best = nullptr;
    const int32_t here = vacancy_.place() ? vacancy_.place()->span.begin : 0;
    for (const ir::Expr* call : callsOf(function_, side)) {
      if (squeezed(quoted(ir::argumentOf(*call, side.peer)).value_or("")) != squeezed(peer)) continue;
      if (!best || std::abs(call->span.begin - here) < std::abs(best->span.begin - here)) best = call;
    }
    return best;
  }

  /// What is received from a neighbour lies next to what is sent to it, on the side away from the array's other edge.
  Text ghostBeside(const ir::Expr& twin) {
    const ir::Expr& address = *ir::argumentOf(twin, other_.buffer);
    for (const ir::Expr* call : callsOf(function_, other_)) {
      const ir::Expr *mine = &address, *theirs = ir::argumentOf(*call, other_.buffer), *subscript = nullptr;
      while (!subscript && mine->kind == theirs->kind && mine->operands.size() == theirs->operands.size() &&
             !ir::isSameExpr(*mine, *theirs)) {
        const auto [one, two] = std::ranges::mismatch(mine->operands, theirs->operands, ir::isSameExpr);
        if (one == mine->operands.end()) break;
        if (mine->kind == ExprKind::Index && one != mine->operands.begin()) subscript = &*one;
        mine = &*one, theirs = &*two;
      }
      if (!subscript || subscript->kind == ExprKind::Section || !quoted(&address) || !quoter_.canQuote(*subscript))
        continue;
      const auto from = facts_.linearOf(function_, *mine), to = facts_.linearOf(function_, *theirs);
      if (!from || !to) continue;
      const ir::Poly gap = *to - *from;
      const bool isLow = gap != 0 && gap.terms().front().coefficient > 0;
      const size_t at = subscript->span.begin - address.span.begin;
      std::string text = quoter_.text(address);
      if (text == ir::textOf(context_.program, function_, address.span) && at < text.size())
        return text.replace(at, subscript->span.end - subscript->span.begin,
                            quoter_.shifted(*subscript, isLow == side_.isSend() ? 1 : -1));
    }
    return std::nullopt;
  }

  /// After the call of the other side that has the same peer, or else the lone one.
  Arguments mirroredBuffer(const std::string& peer) {
    const ir::Expr* twin = callWith(other_, peer);
    const ir::Site model = twin ? ir::Site{&function_, twin} : wanted_.lone;
    Editor& quoter = twin ? quoter_ : loneQuoter_;
    const auto textOf = [&](Role role) {
      const ir::Expr& expr = *ir::argumentOf(*model.expr, role);
      return quoter.canQuote(expr) ? Text(mirror(quoter.text(expr), Opposites::Ends)) : std::nullopt;
    };
    const std::string name = nameOf(context_.program, *model.function, *ir::argumentOf(*model.expr, other_.buffer));
    if (mirror(name, Opposites::Ends) != name)
      return with(textOf(other_.buffer), vacancy_.probe ? countFor({}) : textOf(other_.count), textOf(other_.type));
    return twin ? with(ghostBeside(*twin), textOf(other_.count), textOf(other_.type)) : Arguments();
  }

  bool isBesideLone() const {
    const flow::Cfg& cfg = facts_.cfg(*wanted_.lone.function);
    return &cfg.siblingsOf(*cfg.stmtOf(*wanted_.lone.expr)) == vacancy_.body;
  }

  /// Of variables such as `in1`, `in2` and `in3`, the one that no call of this side has.
  Text unusedSibling() {
    const ir::Expr* base = baseOf(*ofAnalogue(side_.buffer));
    Text text = quoted(ofAnalogue(side_.buffer));
    if (!text || !base || base->kind != ExprKind::Local) return std::nullopt;
    const ir::Variable& model = function_.locals[base->integer];
    const std::string& name = model.name.str();
    const size_t at = text->find(name);
    for (const ir::Variable& local : function_.locals) {
      const std::string& other = local.name.str();
      const auto hasIt = [&](const ir::Expr* call) {
        return nameOf(context_.program, function_, *ir::argumentOf(*call, side_.buffer)) == other;
      };
      const bool isSibling =
          name.size() > 2 && other.size() == name.size() && other.starts_with(name.substr(0, name.size() - 1));
      if (isSibling && at != std::string::npos && local.type == model.type &&
          std::ranges::none_of(callsOf(function_, side_), hasIt))
        return text->replace(at, name.size(), other);
    }
    return std::nullopt;
  }

  Arguments bufferArguments(const std::string& peer) {
    const Text type = carried(other_.type, side_.type);
    if (quoted(vacancy_.orphan))
      return with(quoter_.addressOf(*vacancy_.orphan), countFor(vacancy_.orphan->type), type);
    if (vacancy_.keepsNames && isStartOfVariable(*wanted_.lone.function, ofLone(other_.buffer))) {
      Arguments same =
          with(quoted(*wanted_.lone.function, &ofLone(other_.buffer)), carried(other_.count, side_.count), type);
      if (!same.empty()) return same;
    }
    Arguments alike = with(analogous(side_.buffer), analogous(side_.count), analogous(side_.type));
    if (vacancy_.isAlike && !alike.empty() && analogous(side_.buffer) != quoted(ofAnalogue(side_.buffer))) return alike;
    if (const Text sibling = vacancy_.isAlike ? unusedSibling() : std::nullopt)
      return with(sibling, analogous(side_.count), analogous(side_.type));
    const ir::Expr &theirs = ofLone(other_.buffer), *base = baseOf(theirs);
    const ir::Expr* same = callWith(side_, peer);
    if (same && base && !isStartOfVariable(function_, *ir::argumentOf(*same, side_.buffer)) &&
        mentions(*ir::argumentOf(*same, side_.buffer), *base) && !ir::constantOf(*ir::argumentOf(*same, side_.peer)) &&
        !literalOf(*ir::argumentOf(*same, side_.peer)))
      return with(quoted(ir::argumentOf(*same, side_.buffer)), quoted(ir::argumentOf(*same, side_.count)), type);
    if (Arguments mirror = mirroredBuffer(peer); !mirror.empty()) return mirror;
    const ir::Type array = ir::withoutCasts(theirs).type;
    const bool hasTheirs = base && quoted(*wanted_.lone.function, base) && vacancy_.place() && !isBesideLone();
    if (const Text unused = hasTheirs ? std::nullopt : unusedVariable(edit::bufferElement(array), true))
      return with(unused, countFor(array), type);
    const bool isLikeLone = !alike.empty() && ir::isSameExpr(*ofAnalogue(side_.count), ofLone(other_.count)) &&
                            ir::isSameExpr(*ofAnalogue(side_.type), ofLone(other_.type));
    const bool hasOwnName = vacancy_.analogue && base && !mentions(*ofAnalogue(side_.buffer), *base);
    const bool isWhole = isStartOfVariable(*wanted_.lone.function, theirs);
    if (isLikeLone && (vacancy_.isAlike || (hasOwnName && callsOf(function_, side_).size() == 1)) &&
        (isWhole || hasOwnName))
      return alike;
    if (isWhole) return with(quoted(*wanted_.lone.function, &theirs), countFor(base ? base->type : array), type);
    // A root sends or receives a part for each rank, and each of those has its part at the start of its own array.
    if (!wanted_.isComplete || !hasOnePeer() || !base || !quoted(*wanted_.lone.function, base)) return {};
    return with(wholeArray(loneQuoter_, {.address = &theirs}), countFor(base->type), type);
  }

  /// An integer that the statement before has received, for nothing yet.
  Text unusedOffset() {
    const ir::Expr* call = vacancy_.previous() ? edit::soleMpiCall(*vacancy_.previous()) : nullptr;
    const ir::Expr* place =
        call && receivesMessage(*call) ? ir::placeAt(*ir::argumentOf(*call, Role::RecvBuffer)) : nullptr;
    const auto names = [&](const ir::Stmt& stmt) { return mentions(stmt, *place); };
    const bool isUnused = place && ir::isInteger(place->type) &&
                          std::none_of(vacancy_.body->begin() + vacancy_.index, vacancy_.body->end(), names);
    return isUnused ? quoted(place) : std::nullopt;
  }

  /// A loop over the senders that doesn't look at the array must give each sender a block of its own.
  Text blockOf(const Arguments& arguments, const std::string& peer) {
    const std::string& name = arguments.at(side_.buffer);
    const auto local =
        std::ranges::find_if(function_.locals, [&](const ir::Variable& each) { return each.name.str() == name; });
    if (side_.isSend() || local == function_.locals.end() || peer != quoted(loopCounter()) || !vacancy_.owner ||
        !ir::isLoop(*vacancy_.owner) || local->type->element != edit::bufferElement(local->type) ||
        local->type->rank > 1)
      return std::nullopt;
    const ir::Expr array{.kind = ExprKind::Local, .type = local->type, .integer = local - function_.locals.begin()};
    const std::string& count = arguments.at(side_.count);
    if (mentions(*vacancy_.owner, array) || count.find_first_of("+-") != std::string::npos) return std::nullopt;
    const std::string start =
        unusedOffset().value_or((count == "1" ? peer : peer + " * " + count) + (quoter_.isFortran() ? " + 1" : ""));
    return quoter_.isFortran() ? name + "(" + start + ")" : "&" + name + "[" + start + "]";
  }

  // Completion.

  Text statusText() {
    if (vacancy_.probe) return quoted(ir::argumentOf(*vacancy_.probe, Role::Status));
    if (Text text = quoted(ofAnalogue(Role::Status))) return text;
    const auto isStatus = [&](const ir::Variable& local) {
      return local.type->kind == ir::TypeKind::Status && hasName(local.name);
    };
    const auto status = std::ranges::find_if(function_.locals, isStatus);
    return status == function_.locals.end() ? std::nullopt : Text(quoter_.addressOf(status->name.str(), status->type));
  }

  std::string requestIn(const ir::Expr& requests, const std::string& subscript) {
    const std::string array =
        quoter_.text(arrayOf(requests).builtin == ir::Builtin::VectorData ? *baseOf(requests) : arrayOf(requests));
    return quoter_.isFortran() ? array + "(" + subscript + ")" : "&" + array + "[" + subscript + "]";
  }

  Text requestText() {
    if (vacancy_.counter) {
      const int64_t offset = quoter_.isFortran() - vacancy_.countsFirst;
      return requestIn(*vacancy_.requests, quoter_.shifted(*vacancy_.counter, offset));
    }
    if (vacancy_.slot) return requestIn(*vacancy_.requests, std::to_string(*vacancy_.slot));
    if (wanted_.wait) {
      if (const ir::Expr* request = ir::argumentOf(*wanted_.wait.expr, Role::Request)) return quoted(request);
      if (const Text counter = quoted(loopCounter()); counter && requestArgumentOf(*wanted_.wait.expr))
        return requestIn(*requestArgumentOf(*wanted_.wait.expr), *counter);
    }
    // A request that counts itself, as in `&r[n++]`, suits any further call.
    for (const ir::Expr* call :
         {vacancy_.analogue.expr, wanted_.lone.function == &function_ ? wanted_.lone.expr : nullptr}) {
      const ir::Expr* request = call ? ir::argumentOf(*call, Role::Request) : nullptr;
      if (request && !facts_.effectsOf(function_, *request).writes.empty()) return quoted(request);
    }
    return analogous(Role::Request) != quoted(ofAnalogue(Role::Request)) ? analogous(Role::Request) : std::nullopt;
  }

  void insert(Arguments arguments, std::vector<Fix>& fixes) {
    const Text request = requestText();
    if (request) arguments[Role::Request] = *request;
    const mpi::Form form = request ? mpi::Form::Nonblocking : mpi::Form::Blocking;
    const mpi::Routine* like = vacancy_.analogue ? ir::routineOf(*vacancy_.analogue.expr) : nullptr;
    const mpi::Routine& routine = like && like->form == form ? *like : routineFor(side_.operation, form);
    Editor editor(context_.program, function_);
    const edit::Code code{editor.call(routine, arguments)};
    const ir::Stmt *previous = vacancy_.previous(), *next = vacancy_.next();
    // Next to the statement that has to do with it, where comments or blank lines lie between the two.
    const bool followsPrevious =
        previous &&
        (!next || (!vacancy_.counter ? side_.isSend() || !vacancy_.spare.empty() || edit::soleMpiCall(*previous)
                                     : vacancy_.countsFirst));
    if (followsPrevious && next)
      editor.insertAfter(*previous, code);
    else if (next)
      editor.insertBefore(*next, code);
    else
      editor.append(*vacancy_.body, code);
    if (quoter_.hasFailed() || loneQuoter_.hasFailed()) return;
    const Location place = vacancy_.place() ? context_.program.locate(function_, vacancy_.place()->span)
                                            : context_.program.locate(function_);
    offer(fixes, editor,
          "Insert " + std::string(routine.name) + (side_.isSend() ? " to `" : " from `") + arguments[side_.peer] +
              "` near " + lineOf(context_, place, wanted_.lone),
          false);
  }

  const Context& context_;
  const flow::Facts& facts_;
  RankTable& table_;
  const Wanted& wanted_;
  const Vacancy& vacancy_;
  const Side &side_, &other_;
  const ir::Function& function_;
  Editor quoter_, loneQuoter_;           ///< They only print.
  std::set<std::string> confirmed_;      ///< The peers that are right on all ranks known.
  std::map<std::string, double> peers_;  ///< With how likely each is.
};

}  // namespace

std::vector<Fix> fillVacancy(const Context& context, RankTable& table, const Wanted& wanted, const Vacancy& vacancy) {
  return Filler(context, table, wanted, vacancy).fixes();
}

}  // namespace mpils::rules
