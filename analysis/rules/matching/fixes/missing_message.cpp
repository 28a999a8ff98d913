// Inserts the other end of a message: on the ranks that the lone call addresses, where they use or produce the data.
#include <algorithm>
#include <tuple>

#include "analysis/edit/datatype.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/matching/fixes/lost_call.h"
#include "analysis/rules/matching/fixes/wrong_partner.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {
namespace {

using edit::Body;
using edit::Editor;
using mpi::Role;

/// A body that the new call could go into.
struct Home {
  const ir::Function* function = nullptr;
  const Body* body = nullptr;
  size_t index = 0;  ///< The call goes before this statement, or at the end.
  Processes runners;
  const ir::Expr* ownBuffer = nullptr;  ///< A variable there that lacks just this message.
  bool touchesBuffer = false;

  const ir::Stmt& place() const { return (*body)[std::min(index, body->size() - 1)]; }
};

std::set<int> sizesFor(const Detection& detection) {
  return {std::max(detection.fault ? detection.fault->rankCount : 2, 2), 4, 5};
}

class Counterpart {
 public:
  Counterpart(const Context& context, const Detection& detection, bool addsReceive)
      : context_(context),
        facts_(context.facts),
        detection_(detection),
        lone_(detection.site),
        addsReceive_(addsReceive),
        have_(addsReceive ? sendingSide : receivingSide),
        want_(addsReceive ? receivingSide : sendingSide),
        table_(context.facts, sizesFor(detection)) {}

  std::vector<Fix> propose() {
    std::vector<Fix> fixes;
    if (!lone_ || !argument(have_.buffer) || !argument(have_.peer) || !argument(have_.count) || !argument(have_.type) ||
        !argument(have_.tag) || !argument(Role::Comm) || !findPartners())
      return fixes;
    findTop();
    if (!addsReceive_) offerToSendAlways(fixes);
    constexpr size_t mostAlternatives = 2;
    for (const Home& home : findHomes()) {
      if (fixes.size() < mostAlternatives) offerIn(home, fixes);
      if (!fixes.empty() && (home.touchesBuffer || isArmOfTop(home))) break;
    }
    return fixes;
  }

 private:
  const ir::Expr* argument(Role role) const { return ir::argumentOf(*lone_.expr, role); }
  const ir::Stmt& loneStmt() const { return *facts_.cfg(*lone_.function).stmtOf(*lone_.expr); }

  bool findPartners() {
    const ir::Expr& peer = *argument(have_.peer);
    callers_ = table_.runners(*lone_.function, loneStmt());
    std::optional<PeerTable> peers = table_.peersOf(lone_, peer);
    if (isConstant(&peer, mpi::Meaning::AnySource)) {
      // A wildcard in a loop gathers from everyone else; alone, it is for one sender whom only the author knows.
      if (!facts_.cfg(*lone_.function).loopAround(loneStmt())) return false;
      peers.emplace();
      for (const Process other : table_.all()) {
        for (const Process caller : callers_) {
          if (caller.size == other.size && !callers_.contains(other)) (*peers)[caller].insert(other.rank);
        }
      }
    }
    if (peers) partners_ = inverseOf(*peers);
    loopsOverPeers_ = peers && std::ranges::any_of(*peers, [](const auto& row) { return row.second.size() > 1; });
    return !partners_.empty();
  }

  /// The outermost statement around the lone call that sets its ranks apart.
  void findTop() {
    const flow::Cfg& cfg = facts_.cfg(*lone_.function);
    top_ = &loneStmt();
    if (loopsOverPeers_ && cfg.loopAround(*top_)) top_ = cfg.loopAround(*top_);
    for (const ir::Stmt *inner = top_, *outer = cfg.parentOf(*inner); outer;
         inner = outer, outer = cfg.parentOf(*outer)) {
      const bool sharesText = inner == top_ && (outer->span == inner->span || outer->fromMacro);
      if (sharesText || table_.runners(*lone_.function, *outer) != table_.runners(*lone_.function, *inner))
        top_ = outer;
    }
  }

  int loopDepth(const ir::Function& function, const ir::Stmt& stmt) const {
    int depth = 0;
    const flow::Cfg& cfg = facts_.cfg(function);
    for (const ir::Stmt* loop = cfg.loopAround(stmt); loop; loop = cfg.loopAround(*loop)) depth += !loop->fromMacro;
    return depth;
  }

  bool hasManyPeers() const {
    return std::ranges::any_of(partners_, [](const auto& row) { return row.second.size() > 1; });
  }

  /// A receive must precede the reads of its buffer, and a send follow the writes.
  bool needs(const ir::Function& function, const ir::Stmt& stmt, const flow::Region* buffer) const {
    const flow::Effects& effects = facts_.effectsOf(function, stmt);
    return std::ranges::any_of(addsReceive_ ? effects.reads : effects.writes, [&](const flow::Access& access) {
      return buffer && access.region && flow::isPartOf(access.region, buffer);
    });
  }

  /// A local of the right type that `body` reads but nothing sets, or for a send, that it sets but nothing reads.
  const flow::Access* findOwnBuffer(const ir::Function& function, const flow::Effects& effects) const {
    const ir::Expr* theirs = baseOf(*argument(have_.buffer));
    if (!theirs) return nullptr;
    for (const flow::Access& access : addsReceive_ ? effects.reads : effects.writes) {
      const ir::Expr* base = access.expr && access.region ? baseOf(*access.expr) : nullptr;
      if (!base || base->kind != ir::ExprKind::Local || base->integer < function.parameterCount ||
          access.region->type->kind == ir::TypeKind::Pointer ||
          edit::bufferElement(base->type) != edit::bufferElement(theirs->type))
        continue;
      const ir::Expr* user = facts_.cfg(function).parentOf(*access.expr);
      if (user && user->kind == ir::ExprKind::MpiCall &&
          access.expr != ir::argumentOf(*user, addsReceive_ ? Role::SendBuffer : Role::RecvBuffer))
        continue;
      const bool isScalar = base->type == edit::bufferElement(base->type);
      if (isScalar && (literalOf(*argument(have_.count)) != 1 || (!addsReceive_ && !user))) continue;
      bool isServed = false;
      ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
        if (isServed) return;
        const bool declares = stmt.kind == ir::StmtKind::Declare && ir::isSameExpr(stmt.exprs.front(), *base);
        const bool isBlank = stmt.exprs.size() < 2 || stmt.exprs[1].kind == ir::ExprKind::Absent;
        if (declares && (isBlank || (!isScalar && !isComputed(stmt.exprs[1])))) return;
        const flow::Effects& own = facts_.effectsOf(function, facts_.cfg(function).nodeOf(stmt));
        const bool frees = own.does.allocates && stmt.kind == ir::StmtKind::Expression;
        isServed =
            !frees && (addsReceive_ ? facts_.mayWrite(own, {access.region}) : facts_.mayRead(own, {access.region}));
        isServed |= stmt.kind == ir::StmtKind::Do && ir::isSameExpr(stmt.exprs.front(), *base);
      });
      if (!isServed) return &access;
    }
    return nullptr;
  }

  static bool isComputed(const ir::Expr& initialiser) {
    const ir::Expr& value = ir::withoutCasts(initialiser);
    if (value.kind == ir::ExprKind::List) return std::ranges::any_of(value.operands, isComputed);
    const bool isZero = (value.kind == ir::ExprKind::Integer && value.integer == 0) ||
                        (value.kind == ir::ExprKind::Real && value.real == 0);
    return !isZero && value.kind != ir::ExprKind::Absent && value.builtin != ir::Builtin::Allocate &&
           value.builtin != ir::Builtin::AllocateZeroed && value.builtin != ir::Builtin::VectorCreate;
  }

  /// The index in `body` of the statement at which a partner is stuck, or the size of the body.
  size_t stuckAt(const ir::Function& function, const Body& body) const {
    size_t index = body.size();
    if (!detection_.fault) return index;
    const flow::Cfg& cfg = facts_.cfg(function);
    for (const ranks::Party& party : detection_.fault->parties) {
      if (!partners_.contains({party.rank, detection_.fault->rankCount}) || party.site == lone_) continue;
      std::vector<ir::Site> sites = party.callers;
      sites.push_back(party.site);
      for (const ir::Site& site : sites) {
        const ir::Stmt* stmt = site.function == &function ? cfg.stmtOf(*site.expr) : nullptr;
        for (size_t at = 0; stmt && at < index; ++at) {
          if (cfg.encloses(body[at], *stmt)) index = at;
        }
      }
    }
    return index;
  }

  void placeIn(Home& home) const {
    const ir::Function& function = *home.function;
    const Body& body = *home.body;
    const bool holdsTop = top_ >= body.data() && top_ < body.data() + body.size();
    const size_t start = holdsTop ? top_ - body.data() : 0;
    const flow::Region* buffer =
        &function == lone_.function ? facts_.targetOf(function, *argument(have_.buffer)) : nullptr;
    const auto isNeeding = [&](const ir::Stmt& stmt) { return needs(function, stmt, buffer); };
    // A variable that is merely unused is weak evidence, so a send takes one only from an arm that has nothing better.
    const bool seeksOwnBuffer = addsReceive_ || (!holdsTop && std::ranges::none_of(body, isNeeding));
    for (size_t index = start; seeksOwnBuffer && index < body.size(); ++index) {
      const flow::Effects& effects = facts_.effectsOf(function, body[index]);
      const flow::Access* own = home.ownBuffer || &body[index] == top_ ? nullptr : findOwnBuffer(function, effects);
      if (!own) continue;
      home.ownBuffer = baseOf(*own->expr);
      buffer = own->region;
    }
    home.touchesBuffer = std::ranges::any_of(body, isNeeding);
    if (holdsTop) {
      home.index = indexBesideTop(home, start, buffer);
      if (!addsReceive_ && home.index == start + 1) passOnResult(home);
    } else if (addsReceive_ || !home.touchesBuffer) {
      home.index = std::ranges::find_if(body, isNeeding) - body.begin();
    } else {
      home.index = body.rend() - std::find_if(body.rbegin(), body.rend(), isNeeding);
    }
    const size_t stuck = stuckAt(function, body);
    if (!holdsTop || stuck > start) home.index = std::min(home.index, stuck);
  }

  /// In a pipeline, a rank receives before it works on the buffer, and sends afterwards.
  size_t indexBesideTop(const Home& home, size_t top, const flow::Region* buffer) const {
    const bool isPipeline = !home.ownBuffer && home.runners != processesOf(partners_) &&
                            std::ranges::any_of(callers_, [&](Process caller) { return partners_.contains(caller); });
    const auto updates = [&](const ir::Stmt& stmt) {
      const flow::Effects& effects = facts_.effectsOf(*home.function, stmt);
      return !effects.does.communicates && facts_.mayRead(effects, {buffer}) && facts_.mayWrite(effects, {buffer});
    };
    if (!isPipeline) return addsReceive_ || !callers_.contains(partners_.begin()->first) ? top + 1 : top;
    size_t index = addsReceive_ ? top : top + 1;
    while (addsReceive_ && index > 0 && updates((*home.body)[index - 1])) --index;
    while (!addsReceive_ && index < home.body->size() && updates((*home.body)[index])) ++index;
    return index;
  }

  /// In a pipeline that doesn't change what it receives, what goes on is what the next statement makes of it.
  void passOnResult(Home& home) const {
    const ir::Expr* received = ir::placeAt(*argument(have_.buffer));
    const bool isPipeline = std::ranges::any_of(callers_, [&](Process caller) { return partners_.contains(caller); });
    if (!isPipeline || !received || home.index == home.body->size() || literalOf(*argument(have_.count)) != 1) return;
    const ir::Stmt& next = (*home.body)[home.index];
    const bool assigns = next.kind == ir::StmtKind::Expression && next.exprs[0].kind == ir::ExprKind::Assign;
    const std::vector<ir::Expr>& sides = assigns ? next.exprs[0].operands : next.exprs;
    if ((!assigns && next.kind != ir::StmtKind::Declare) || sides.size() != 2 || sides[0].type != received->type ||
        sides[0].kind != ir::ExprKind::Local || !mentions(sides[1], *received))
      return;
    home.ownBuffer = sides.data();
    ++home.index;
  }

  bool isArmOfTop(const Home& home) const {
    return home.function == lone_.function && facts_.cfg(*home.function).encloses(*top_, home.body->front());
  }

  std::vector<Home> findHomes() {
    std::vector<Home> homes;
    const Processes wanted = processesOf(partners_);
    const Body& besideTop = facts_.cfg(*lone_.function).siblingsOf(*top_);
    const int depth = loopDepth(*lone_.function, loneStmt()) - loopsOverPeers_;
    const auto consider = [&](const ir::Function& function, const Body& body) {
      if (body.empty()) return;
      Home home{&function, &body, 0, table_.runners(function, body.front())};
      const int extraLoops = loopDepth(function, body.front()) - depth;
      const bool isOwnArm = home.runners == wanted && wanted != table_.all();
      if ((!isOwnArm && &body != &besideTop) || extraLoops < 0 || extraLoops > hasManyPeers()) return;
      placeIn(home);
      if (&function == lone_.function || home.ownBuffer) homes.push_back(std::move(home));
    };
    for (const ir::Function* function : context_.program.functions) {
      const bool isNear = function == lone_.function ||
                          (context_.program.locate(*function).path == context_.program.locate(*lone_.function).path &&
                           context_.program.functions.size() <= mostFunctionsToSearch);
      if (!isNear) continue;
      consider(*function, function->body);
      ir::forEachStmt(function->body, [&](const ir::Stmt& stmt) {
        if (stmt.fromMacro || (!stmt.body.empty() && stmt.body.back().span == stmt.span)) return;
        consider(*function, stmt.body);
        consider(*function, stmt.otherwise);
      });
    }
    std::ranges::stable_sort(homes, {}, [&](const Home& home) {
      const bool isHere = home.function == lone_.function;

      const bool isTooEarly = addsReceive_ && isHere && home.body->back().span.end < top_->span.begin;
      const bool isUseful = home.touchesBuffer && home.body != &besideTop;
      return std::tuple(isTooEarly, !home.ownBuffer, !isUseful, !isArmOfTop(home), home.body != &besideTop,
                        -loopDepth(*home.function, home.body->front()));
    });
    return homes;
  }

  /// The lone call's argument, if it means the same at the new place.
  std::optional<std::string> carry(Editor& origin, const Home& home, const ir::Expr& expr) {
    std::set<std::optional<int64_t>> values;
    for (const Process caller : callers_) values.insert(onlyValue(table_.valuesOn(caller).of(*lone_.function, expr)));
    const bool isOwnToCaller =
        facts_.conflict(facts_.effectsOf(*lone_.function, *top_), facts_.effectsOf(*lone_.function, expr)) &&
        !facts_.cfg(*lone_.function).loopAround(home.place());
    if (isVisible(facts_, {lone_.function, &expr}, *home.function, home.place()) && !isOwnToCaller)
      return origin.text(expr);
    if (values.size() == 1 && *values.begin() && !mpi::constantWithValue(**values.begin()))
      return std::to_string(**values.begin());
    return std::nullopt;
  }

  std::optional<std::string> tagFor(Editor& origin, Editor& editor, const Home& home, const std::string& peer) {
    const ir::Expr& tag = *argument(have_.tag);
    if (isConstant(&tag, mpi::Meaning::AnyTag)) return "0";
    if (!literalOf(tag) && ir::isSameExpr(tag, *argument(have_.peer)))
      return table_.rankAt(editor, home.place(), home.runners);
    const bool isCallersRank = std::ranges::all_of(callers_, [&](Process caller) {
      return onlyValue(table_.valuesOn(caller).of(*lone_.function, tag)) == caller.rank;
    });
    return isCallersRank && !literalOf(tag) ? peer : carry(origin, home, tag);
  }

  std::optional<std::string> bufferFor(Editor& origin, Editor& editor, const Home& home) {
    if (home.ownBuffer && isVisible(facts_, {home.function, home.ownBuffer}, *home.function, home.place()))
      return editor.addressOf(*home.ownBuffer);
    // Which part of an array the other side means can't be told from this side's part.
    const ir::Expr& address = *argument(have_.buffer);
    bool isPart = false;
    ir::forEachExpr(address, [&](const ir::Expr& part) {
      isPart |=
          part.kind == ir::ExprKind::Binary ||
          (part.kind == ir::ExprKind::Index && literalOf(part.operands[1]) != isFortran(lone_.function->language));
    });
    if (isPart || !isVisible(facts_, {lone_.function, &address}, *home.function, home.place())) return std::nullopt;
    return origin.text(address);
  }

  void offerIn(const Home& home, std::vector<Fix>& fixes) {
    Editor origin(context_.program, *lone_.function), editor(context_.program, *home.function);
    const Processes wanted = processesOf(partners_);
    std::optional<std::string> peer = table_.expressionFor(editor, home.place(), partners_);
    const auto size = peer ? std::nullopt : table_.sizeAt(editor, home.place(), wanted);
    const bool addsLoop =
        size && !addsReceive_ && std::ranges::all_of(partners_, [](const auto& row) {
          return row.first.rank == 0 && std::ssize(row.second) == row.first.size - 1 && !row.second.contains(0);
        });
    if (addsLoop) peer = editor.declare({"peer", ir::scalarType(ir::TypeKind::Signed, 4)}, home.place());
    if (!peer) return;
    const auto buffer = bufferFor(origin, editor, home), tag = tagFor(origin, editor, home, *peer);
    const auto count = carry(origin, home, *argument(have_.count)), type = carry(origin, home, *argument(have_.type));
    const auto comm = carry(origin, home, *argument(Role::Comm));
    if (!buffer || !tag || !count || !type || !comm || origin.hasFailed()) return;
    const edit::Arguments arguments{{want_.buffer, *buffer}, {want_.count, *count}, {want_.type, *type},
                                    {want_.peer, *peer},     {want_.tag, *tag},     {Role::Comm, *comm}};
    if (wanted == callers_ && top_ == &loneStmt() && home.function == lone_.function)
      return offerExchange(editor, arguments, fixes);

    const mpi::Routine& routine = routineFor(want_.operation);
    edit::Code code{editor.call(routine, arguments)};
    if (addsLoop) code = {editor.loopBetween(*peer, "1", *size + " - 1", code)};
    if (home.runners != wanted) {
      const auto condition = table_.conditionFor(editor, home.place(), wanted, home.runners);
      if (!condition) return;
      code = {edit::guarded(*condition, code)};
    }
    if (home.index == home.body->size())
      editor.append(*home.body, code);
    else if (home.index > 0 && top_ == &(*home.body)[home.index - 1])
      editor.insertAfter(*top_, code);
    else
      editor.insertBefore(home.place(), code);
    const Location place = context_.program.locate(*home.function, home.place().span);
    const bool isOneRank = std::ranges::all_of(wanted, [&](Process each) { return each.rank == wanted.begin()->rank; });
    offer(fixes, editor,
          "Insert " + std::string(routine.name) +
              (isOneRank ? " on rank " + std::to_string(wanted.begin()->rank) : " on the peers") +
              (fixes.empty() ? "" : ", near " + lineOf(context_, place, lone_)),
          false);
  }

  /// Where every caller is also a partner, a second blocking call would deadlock.
  void offerExchange(Editor& editor, edit::Arguments arguments, std::vector<Fix>& fixes) {
    if (ir::routineOf(*lone_.expr) != &routineFor(have_.operation)) {
      editor.insertAfter(loneStmt(), {editor.call(routineFor(want_.operation), arguments)});
      if (argument(Role::Request))
        offer(fixes, editor, "Insert " + std::string(routineFor(want_.operation).name), false);
      return;
    }
    arguments.merge(editor.argumentsOf(*lone_.expr));
    const bool isOneBuffer = arguments[Role::SendBuffer] == arguments[Role::RecvBuffer];
    arguments[Role::Buffer] = arguments[have_.buffer];
    arguments[Role::Count] = arguments[have_.count];
    arguments[Role::Datatype] = arguments[have_.type];
    const mpi::Routine& routine = routineFor(isOneBuffer ? mpi::Operation::SendrecvReplace : mpi::Operation::Sendrecv);
    editor.replaceCall(*lone_.expr, routine, arguments);
    offer(fixes, editor, "Exchange with " + std::string(routine.name), false);
  }

  /// `if (n > 0) send(n items)` leaves the receiver waiting when there are none.
  void offerToSendAlways(std::vector<Fix>& fixes) {
    for (const ir::Site& send : facts_.mpiCalls()) {
      const ir::Expr* count = ir::argumentOf(*send.expr, Role::SendCount);
      if (send.function != lone_.function || !count || !sendsMessage(*send.expr) || literalOf(*count) ||
          !ir::isSameExpr(*ir::argumentOf(*send.expr, Role::SendTag), *argument(Role::RecvTag)))
        continue;
      const auto outer = edit::Cursor::of(send)->parent();
      if (!outer) continue;
      const ir::Stmt& branch = outer->stmt();
      if (branch.kind != ir::StmtKind::If || branch.body.size() != 1 || !branch.otherwise.empty() ||
          !mentions(branch.exprs[0], *count))
        continue;
      Editor editor(context_.program, *send.function);
      const Processes among = table_.runners(*send.function, branch);
      if (among == processesOf(partners_))
        editor.replace(branch, {edit::copyOf(branch.body.front())});
      else if (const auto condition = table_.conditionFor(editor, branch, processesOf(partners_), among))
        editor.replaceExpr(branch.exprs.front(), *condition);
      offer(fixes, editor, "Send the message also when it is empty", false);
    }
  }

  static constexpr size_t mostFunctionsToSearch = 40;
  const Context& context_;
  const flow::Facts& facts_;
  const Detection& detection_;
  ir::Site lone_;
  bool addsReceive_;
  Side have_, want_;
  RankTable table_;
  Processes callers_;   ///< Of the lone call.
  PeerTable partners_;  ///< Those that must make the new call, each with its peers.
  bool loopsOverPeers_ = false;
  const ir::Stmt* top_ = nullptr;
};

template <bool AddsReceive>
std::vector<Fix> propose(const Context& context, const Detection& detection) {
  if (std::vector<Fix> fixes = mendLoneCall(context, detection); !fixes.empty()) return fixes;
  return withLostCalls(context, detection, Counterpart(context, detection, AddsReceive).propose());
}

}  // namespace

std::vector<Fix> insertReceive(const Context& context, const Detection& detection) {
  return propose<true>(context, detection);
}

std::vector<Fix> insertSend(const Context& context, const Detection& detection) {
  return propose<false>(context, detection);
}

}  // namespace mpils::rules
