#include "analysis/rules/matching/fixes/vacancy.h"

#include <algorithm>

#include "analysis/edit/datatype.h"
#include "analysis/edit/scan.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"

namespace mpils::rules {
namespace {

using edit::Body;
using ir::ExprKind;
using ir::StmtKind;
using mpi::Operation;
using mpi::Role;

/// How much each kind of trace counts. They were weighed on calls deleted from the validation projects.
namespace weight {
constexpr double emptyBody = 6, idleCounter = 6, freeSlot = 5, orphan = 5, probe = 4, spareVariable = 3,
                 mirroredNeighbour = 3, bufferNearby = 2, likeness = 2, otherArm = 2, imbalance = 1, standstill = 4,
                 wrongOrder = 2.5, least = 3;
}

bool isFiller(const ir::Stmt& stmt) {
  return stmt.kind == StmtKind::Label || (stmt.kind == StmtKind::Block && stmt.body.empty()) ||
         (stmt.isImplicit && stmt.kind == StmtKind::Return);
}

const ir::Expr* messageCallOf(const ir::Stmt* stmt) {
  const ir::Expr* call = stmt ? edit::soleMpiCall(*stmt) : nullptr;
  return call && (sendingSide.isOf(*call) || receivingSide.isOf(*call)) ? call : nullptr;
}

/// The variable that the statement sets, and the value. Both are null if it does something else.
std::pair<const ir::Expr*, const ir::Expr*> assignmentOf(const ir::Stmt* stmt) {
  if (!stmt || stmt->exprs.empty()) return {};
  const ir::Expr& root = stmt->exprs.front();
  if (stmt->kind == StmtKind::Declare && stmt->exprs.size() > 1 && stmt->exprs[1].kind != ExprKind::Absent)
    return {&root, &stmt->exprs[1]};
  if (stmt->kind != StmtKind::Expression || (root.kind != ExprKind::Assign && root.kind != ExprKind::PostAssign))
    return {};
  return {root.operands.data(), &root.operands[1]};
}

const ir::Expr* incrementedBy(const ir::Stmt* stmt) {
  const auto [variable, value] = assignmentOf(stmt);
  if (!variable || stmt->kind == StmtKind::Declare) return nullptr;
  const bool addsOne = stmt->exprs[0].op == ir::Op::Add
                           ? literalOf(*value) == 1
                           : value->op == ir::Op::Add && ir::isSameExpr(value->operands[0], *variable) &&
                                 literalOf(value->operands[1]) == 1;
  return addsOne ? variable : nullptr;
}

/// The number of the element that a request argument is, if it is written as one.
std::optional<int64_t> slotOf(const ir::Function& function, const ir::Expr& request) {
  const ir::Expr& inner = ir::placeAt(request) ? *ir::placeAt(request) : ir::withoutCasts(request);
  if (inner.kind == ExprKind::Index || inner.op == ir::Op::Add) return literalOf(inner.operands.back());
  return &inner == baseOf(inner) ? std::optional<int64_t>(isFortran(function.language)) : std::nullopt;
}

class Search {
 public:
  Search(const flow::Facts& facts, RankTable& table, const Wanted& wanted, const ir::Function& function)
      : facts_(facts),
        table_(table),
        wanted_(wanted),
        side_(*wanted.side),
        function_(function),
        cfg_(facts.cfg(function)),
        own_(callsOf(function, side_)),
        opposite_(callsOf(function, side_.opposite())) {
    ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
      const mpi::Routine* routine = ir::routineOf(expr);
      if (routine && routine->category == mpi::Category::Request && requestArgumentOf(expr) &&
          baseOf(*requestArgumentOf(expr)))
        waits_.push_back(&expr);
    });
    const ir::Expr& buffer = *ir::argumentOf(*wanted.lone.expr, side_.opposite().buffer);
    element_ = edit::bufferElement(ir::withoutCasts(buffer).type);
    const std::string name = nameOf(facts.program(), *wanted.lone.function, buffer);
    bufferNames_ = {lowerCase(name), lowerCase(mirrored(facts.program(), function, name, Opposites::Ends))};
    for (const ir::Expr* call : own_) {
      if (const ir::Expr& own = *ir::argumentOf(*call, side_.buffer); isStartOfVariable(function, own))
        bufferNames_.insert(lowerCase(nameOf(facts.program(), function, own)));
    }
  }

  void addTo(std::vector<Vacancy>& found) {
    searchBody(nullptr, function_.body, found);
    ir::forEachStmt(function_.body, [&](const ir::Stmt& stmt) {
      if (stmt.fromMacro || (stmt.kind != StmtKind::If && !ir::isLoop(stmt) && stmt.kind != StmtKind::Case)) return;
      searchBody(&stmt, stmt.body, found);
      if (!stmt.otherwise.empty() || stmt.otherwiseSpan.end > stmt.otherwiseSpan.begin)
        searchBody(&stmt, stmt.otherwise, found);
    });
  }

 private:
  bool mayRun(Process process, const ir::Stmt* owner, const Body& body) {
    Values& values = table_.valuesOn(process);
    if (!owner) return true;
    const ValueSet test = owner->kind == StmtKind::If ? values.of(function_, owner->exprs[0]) : std::nullopt;
    return values.mayRun(function_, *owner) && (!test || std::ranges::any_of(*test, [&](int64_t value) {
             return (value != 0) == (&body == &owner->body);
           }));
  }

  void searchBody(const ir::Stmt* owner, const Body& body, std::vector<Vacancy>& found) {
    const auto runs = [&](const auto& row) { return mayRun(row.first, owner, body); };
    if (!wanted_.partners.empty() && std::ranges::none_of(wanted_.partners, runs)) return;
    std::optional<Vacancy> best;
    for (size_t index = 0; index <= body.size(); ++index) {
      Vacancy vacancy{&function_, owner, &body, index};
      const bool splitsStatement = index > 0 && index < body.size() && body[index - 1].span == body[index].span;
      if (splitsStatement || (index > 0 && isFiller(body[index - 1]) && !vacancy.next())) continue;
      weigh(vacancy);
      // A receive is needed early and a send late, where the traces don't tell.
      if (!best || vacancy.evidence > best->evidence || (vacancy.evidence == best->evidence && side_.isSend()))
        best = std::move(vacancy);
    }
    if (best && best->evidence >= weight::least) found.push_back(std::move(*best));
  }

  void weigh(Vacancy& vacancy) {
    const bool isEmpty = !vacancy.previous() && !vacancy.next();
    vacancy.evidence = (isEmpty ? weight::emptyBody : 0) + requestEvidence(vacancy) + spareEvidence(vacancy) +
                       bufferEvidence(vacancy) + probeEvidence(vacancy) + analogyEvidence(vacancy) +
                       mirrorEvidence(vacancy) + standstillEvidence(vacancy) -
                       (comesTooLate(vacancy) ? weight::wrongOrder : 0);
    if (vacancy.evidence > 0 && opposite_.size() > own_.size()) vacancy.evidence += weight::imbalance;
  }

  double requestEvidence(Vacancy& vacancy) const {
    for (const ir::Expr* wait : waits_) {
      const ir::Expr &requests = *requestArgumentOf(*wait), *count = ir::argumentOf(*wait, Role::RequestCount);
      const bool isAwaited = wait->span.begin >= (vacancy.previous() ? vacancy.previous()->span.end
                                                  : vacancy.owner    ? vacancy.owner->span.begin
                                                                     : 0);
      if (!count || !isAwaited) continue;
      for (const bool isBefore : {isFortran(function_.language), !isFortran(function_.language)}) {
        const ir::Expr* counter = incrementedBy(isBefore ? vacancy.previous() : vacancy.next());
        if (!counter || !mentions(*count, *counter) || postsOutnumber(*vacancy.body, *counter, requests)) continue;
        vacancy.counter = counter, vacancy.countsFirst = isBefore, vacancy.requests = &requests;
        return weight::idleCounter + (isBefore == isFortran(function_.language));
      }
      if (const double evidence = slotEvidence(vacancy, requests, literalOf(*count).value_or(0)); evidence > 0)
        return evidence;
    }
    const bool isBeforeWait = wanted_.wait && vacancy.next() && edit::soleMpiCall(*vacancy.next()) == wanted_.wait.expr;
    return isBeforeWait && !vacancy.slot ? weight::bufferNearby : 0;
  }

  /// Whether the body has a post into `requests` for each time that it counts one.
  static bool postsOutnumber(const Body& body, const ir::Expr& counter, const ir::Expr& requests) {
    int surplus = 0;
    for (const ir::Stmt& stmt : body) {
      const ir::Expr* counted = incrementedBy(&stmt);
      surplus -= counted && ir::isSameExpr(*counted, counter);
      ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
        const ir::Expr* request = ir::argumentOf(expr, Role::Request);
        surplus += request && mentions(*request, counter) && mentions(*request, *baseOf(requests));
      });
    }
    return surplus >= 0;
  }

  double slotEvidence(Vacancy& vacancy, const ir::Expr& requests, int64_t count) const {
    const auto slotIn = [&](const ir::Expr* call) {
      const ir::Expr* request = call ? ir::argumentOf(*call, Role::Request) : nullptr;
      return request && mentions(*request, *baseOf(requests)) ? slotOf(function_, *request) : std::nullopt;
    };
    constexpr int64_t mostSlots = 64;
    const int64_t first = slotOf(function_, requests).value_or(0);
    // Several exchanges may use one array, so only the posts since the wait before count.
    const int32_t here = vacancy.place() ? vacancy.place()->span.begin : 0;
    int32_t since = 0;
    for (const ir::Expr* wait : waits_)
      since = wait->span.end <= here && mentions(*wait, *baseOf(requests)) ? wait->span.end : since;
    for (int64_t slot = first; slot < first + std::min(count, mostSlots); ++slot) {
      const auto posts = [&](const ir::Expr* call) {
        return call->span.begin >= since && call->span.begin < requests.span.begin && slotIn(call) == slot;
      };
      if (std::ranges::any_of(own_, posts) || std::ranges::any_of(opposite_, posts) || since > requests.span.begin)
        continue;
      vacancy.requests = &requests, vacancy.slot = slot;
      const int inOrder =
          (slotIn(messageCallOf(vacancy.previous())) == slot - 1) + (slotIn(messageCallOf(vacancy.next())) == slot + 1);
      return weight::freeSlot * inOrder;
    }
    return 0;
  }

  bool isSpare(const ir::Stmt& stmt) {
    const auto [entry, isNew] = spare_.try_emplace(&stmt);
    const auto [variable, value] = assignmentOf(&stmt);
    if (isNew && variable && variable->kind == ExprKind::Local && ir::isInteger(variable->type) &&
        ir::withoutCasts(*value).kind != ExprKind::MpiCall && ir::withoutCasts(*value).kind != ExprKind::Call)
      entry->second = !facts_.isLiveAfter(function_, cfg_.nodeOf(*variable), facts_.regionOf(function_, *variable));
    return entry->second;
  }

  double spareEvidence(Vacancy& vacancy) {
    constexpr size_t reach = 4, mostCounted = 2;
    double evidence = 0;
    for (size_t back = 1; back <= std::min(reach, vacancy.index); ++back) {
      const ir::Stmt& stmt = (*vacancy.body)[vacancy.index - back];
      if (edit::soleMpiCall(stmt) || !stmt.body.empty() || facts_.effectsOf(function_, stmt).does.output) break;
      if (!isSpare(stmt)) continue;
      vacancy.spare.push_back(assignmentOf(&stmt).first);
      // Setting a variable to zero where it is declared is a habit rather than a purpose.
      const bool isHabit = !vacancy.owner && literalOf(*assignmentOf(&stmt).second);
      if (!isHabit && vacancy.spare.size() <= mostCounted)
        evidence += weight::spareVariable - 0.1 * static_cast<double>(back);
    }
    return vacancy.next() && isSpare(*vacancy.next()) ? 0 : evidence;
  }

  /// Whether no statement of the function gives a local a value or, for a send, uses it.
  bool isOrphan(const flow::Region* region) {
    const auto [entry, isNew] = orphans_.try_emplace(
        region, region->root->kind == flow::RegionKind::Local && region->root->local >= function_.parameterCount);
    for (flow::NodeId id = 0; isNew && entry->second && id < cfg_.nodes().size(); ++id) {
      const flow::Effects& effects = facts_.effectsOf(function_, id);
      const auto [variable, value] = assignmentOf(cfg_[id].stmt);
      const bool isBlank =
          cfg_[id].stmt && cfg_[id].stmt->kind == StmtKind::Declare &&
          (!value || (ir::withoutCasts(*value).operands.empty() && !ir::isPlace(ir::withoutCasts(*value)) &&
                      value->integer == 0 && value->real == 0));
      if (effects.does.allocates || isBlank) continue;
      entry->second =
          std::ranges::none_of(side_.isSend() ? effects.reads : effects.writes, [&](const flow::Access& access) {
            return access.region && (flow::isPartOf(access.region, region) || flow::isPartOf(region, access.region));
          });
    }
    return entry->second;
  }

  bool isBuffer(const flow::Access& access) const {
    return access.expr && access.region && access.region->type->kind != ir::TypeKind::Pointer && baseOf(*access.expr) &&
           bufferNames_.contains(lowerCase(nameOf(facts_.program(), function_, *access.expr)));
  }

  bool isStatus(const flow::Access& access) const {
    return !side_.isSend() && access.region && access.region->root->type->kind == ir::TypeKind::Status;
  }

  /// Whether a receive here would follow a use of its data, or a send precede the making of it.
  bool comesTooLate(const Vacancy& vacancy) {
    const ptrdiff_t step = side_.isSend() ? 1 : -1;
    for (ptrdiff_t at = static_cast<ptrdiff_t>(vacancy.index) - !side_.isSend();
         at >= 0 && at < std::ssize(*vacancy.body); at += step) {
      const ir::Stmt& stmt = (*vacancy.body)[at];
      const auto [entry, isNew] = effects_.try_emplace(&stmt);
      if (isNew) entry->second = facts_.effectsOf(function_, stmt);
      const flow::Effects& effects = entry->second;
      if (effects.does.pointToPoint) return false;
      const auto isData = [&](const flow::Access& access) { return isBuffer(access) || isStatus(access); };
      if (!effects.does.allocates && std::ranges::any_of(side_.isSend() ? effects.writes : effects.reads, isData))
        return true;
    }
    return false;
  }

  double bufferEvidence(Vacancy& vacancy) {
    const ir::Stmt* user = side_.isSend() ? vacancy.previous() : vacancy.next();
    const auto isWait = [&](const ir::Stmt& stmt) { return std::ranges::count(waits_, edit::soleMpiCall(stmt)) > 0; };
    if (user && !side_.isSend() && isWait(*user) && user != &vacancy.body->back()) ++user;
    if (!user || user->kind == StmtKind::Declare) return 0;
    const flow::Effects& effects = facts_.effectsOf(function_, *user);
    double evidence = 0;
    for (const flow::Access& access : side_.isSend() ? effects.writes : effects.reads) {
      if (isStatus(access) && isOrphan(access.region)) evidence = weight::orphan;
      const ir::Expr* base = access.expr && access.region && !effects.does.allocates ? baseOf(*access.expr) : nullptr;
      while (base && base->kind == ExprKind::Member && edit::bufferElement(base->type) != element_)
        base = baseOf(base->operands.front());
      if (!base || edit::bufferElement(base->type) != element_ || access.region->type->kind == ir::TypeKind::Pointer)
        continue;

      // The place before a whole branch is weaker than the one inside it.
      const double depth = user->kind == StmtKind::If || effects.does.communicates ? 0.5 : 1;
      if (!messageCallOf(user) && isOrphan(access.region) &&
          (element_->kind != ir::TypeKind::Signed || !side_.isSend() || base->type != element_)) {
        vacancy.orphan = base;
        return weight::orphan * depth;
      }
      if (isBuffer(access)) evidence = std::max(evidence, weight::bufferNearby * depth);
    }
    return evidence;
  }

  /// After a probe come the count, the room for it, and then the receive.
  double probeEvidence(Vacancy& vacancy) const {
    const ir::Expr *probe = nullptr, *count = nullptr;
    for (const ir::Stmt& stmt : std::span(*vacancy.body).first(side_.isSend() ? 0 : vacancy.index)) {
      const ir::Expr* call = edit::soleMpiCall(stmt);
      if (call && ir::routineOf(*call)->operation == Operation::Probe) probe = call;
      if (call && ir::routineOf(*call)->operation == Operation::GetCount)
        count = ir::placeAt(call->operands[*ir::routineOf(*call)->indexOf(Role::Count)]);
    }
    const auto receivesIt = [&](const ir::Expr* call) {
      return call->span.begin > probe->span.begin &&
             (!vacancy.owner || cfg_.encloses(*vacancy.owner, *cfg_.stmtOf(*call)));
    };
    if (!probe || std::ranges::any_of(own_, receivesIt)) return 0;
    vacancy.probe = probe;
    if (count) vacancy.spare.insert(vacancy.spare.begin(), count);
    const bool hasRoom = count && vacancy.previous() && mentions(*vacancy.previous(), *count);
    return weight::probe + (hasRoom ? 1 + facts_.effectsOf(function_, *vacancy.previous()).does.allocates : 0);
  }

  size_t ownCallsIn(const Body& body) const {
    return std::ranges::count_if(
        body, [&](const ir::Stmt& stmt) { return messageCallOf(&stmt) && side_.isOf(*messageCallOf(&stmt)); });
  }

  double analogyEvidence(Vacancy& vacancy) {
    double best = -1, evidence = 0;
    for (const ir::Expr* call : own_) {
      const ir::Stmt& stmt = *cfg_.stmtOf(*call);
      const Body& body = cfg_.siblingsOf(stmt);
      const size_t index = &stmt - body.data();
      const ir::Stmt *before = Vacancy{.body = &body, .index = index}.previous(),
                     *after = Vacancy{.body = &body, .index = index + 1}.next();
      const bool isBeside = &stmt == vacancy.previous() || &stmt == vacancy.next();
      const double header = &body == vacancy.body ? 0.5 : likeness_.of(cfg_.parentOf(stmt), vacancy.owner, false);
      const double sides =
          isBeside ? 0 : likeness_.of(before, vacancy.previous()) + likeness_.of(after, vacancy.next());
      const bool isAlike =
          sides + header > 2 && (&body == vacancy.body || ownCallsIn(body) > ownCallsIn(*vacancy.body));
      if (sides + header + isAlike <= best) continue;
      best = sides + header + isAlike;
      evidence = isAlike ? weight::likeness * (sides + header) : 0;
      vacancy.analogue = {&function_, call};
      vacancy.isAlike = isAlike;
      vacancy.differences.clear();
      if (!isAlike) continue;
      if (cfg_.parentOf(stmt) && vacancy.owner) {
        const ir::Stmt& model = *cfg_.parentOf(stmt);
        if (model.kind == vacancy.owner->kind && !model.exprs.empty() && !vacancy.owner->exprs.empty())
          addDifferences(model.exprs.front(), vacancy.owner->exprs.front(), vacancy.differences);
      }
      addDifferences(before, vacancy.previous(), vacancy.differences);
      addDifferences(after, vacancy.next(), vacancy.differences);
    }
    return evidence;
  }

  /// From 0 to 1: how well two calls fit as the ends of one message.
  double fit(const ir::Expr* theirs, const ir::Expr* ours) const {
    if (!theirs || !ours || theirs == ours) return 0;
    const Side& side = sendingSide.isOf(*theirs) ? sendingSide : receivingSide;
    if (!side.opposite().isOf(*ours)) return 0;
    const auto agree = [&](Role one, Role other) {
      return nameOf(facts_.program(), *wanted_.lone.function, *ir::argumentOf(*theirs, one)) ==
             nameOf(facts_.program(), function_, *ir::argumentOf(*ours, other));
    };
    const Side& other = side.opposite();
    return agree(side.type, other.type)
               ? 0.5 + 0.25 * agree(side.tag, other.tag) + 0.25 * agree(side.buffer, other.buffer)
               : 0;
  }

  /// The two ends of a conversation make their calls in the same order.
  double mirrorEvidence(Vacancy& vacancy) const {
    const flow::Cfg& cfg = facts_.cfg(*wanted_.lone.function);
    const ir::Stmt& lone = *cfg.stmtOf(*wanted_.lone.expr);
    const Body& body = cfg.siblingsOf(lone);
    if (&body == vacancy.body) {
      const bool isPosted = ir::argumentOf(*wanted_.lone.expr, Role::Request);
      return isPosted && vacancy.previous() == &lone ? weight::mirroredNeighbour : 0;
    }
    const auto nearest = [](const Body& among, ptrdiff_t from, ptrdiff_t step) -> const ir::Expr* {
      for (ptrdiff_t at = from; at >= 0 && at < std::ssize(among); at += step) {
        if (const ir::Expr* call = messageCallOf(&among[at])) return call;
      }
      return nullptr;
    };
    const ptrdiff_t there = &lone - body.data(), here = static_cast<ptrdiff_t>(vacancy.index);
    double evidence = 0;
    for (const ptrdiff_t step : {-1, 1}) {
      const ir::Expr *theirs = nearest(body, there + step, step),
                     *ours = nearest(*vacancy.body, step < 0 ? here - 1 : here, step);
      vacancy.keepsNames |= fit(theirs, ours) == 1;
      const bool isAdjacent = ours && ours == messageCallOf(step < 0 ? vacancy.previous() : vacancy.next());
      evidence += !theirs && ours && side_.isOf(*ours)
                      ? -1
                      : weight::mirroredNeighbour * fit(theirs, ours) * (isAdjacent ? 1 : 0.9);
    }
    const bool isOtherArm = vacancy.owner && vacancy.function == wanted_.lone.function && isInOtherArm(vacancy, lone);
    return evidence + (isOtherArm ? weight::otherArm : 0);
  }

  /// The rank got past the vacancy before it stood still.
  double standstillEvidence(const Vacancy& vacancy) const {
    const ir::Stmt* stuck = wanted_.stuck.function == &function_ ? cfg_.stmtOf(*wanted_.stuck.expr) : nullptr;
    if (!stuck || &cfg_.siblingsOf(*stuck) != vacancy.body) return 0;
    return static_cast<size_t>(stuck - vacancy.body->data()) < vacancy.index ? -weight::standstill : 1;
  }

  bool isInOtherArm(const Vacancy& vacancy, const ir::Stmt& lone) const {
    const Body* arm = vacancy.body;
    for (const ir::Stmt* outer = vacancy.owner; outer; arm = &cfg_.siblingsOf(*outer), outer = cfg_.parentOf(*outer)) {
      if (!cfg_.encloses(*outer, lone)) continue;
      return outer->kind == StmtKind::If &&
             std::ranges::none_of(*arm, [&](const ir::Stmt& stmt) { return cfg_.encloses(stmt, lone); });
    }
    return false;
  }

  const flow::Facts& facts_;
  RankTable& table_;
  const Wanted& wanted_;
  const Side& side_;
  const ir::Function& function_;
  const flow::Cfg& cfg_;
  const std::vector<const ir::Expr*> own_, opposite_;
  std::vector<const ir::Expr*> waits_;
  ir::Type element_;
  std::set<std::string> bufferNames_;  ///< That the call's buffer may have, in lower case.
  Likeness likeness_;
  std::map<const ir::Stmt*, bool> spare_;
  std::map<const ir::Stmt*, flow::Effects> effects_;
  std::map<const flow::Region*, bool> orphans_;
};

/// That of the lone call, and the others that run beside it: its callers' callees, and those with messages.
std::vector<const ir::Function*> functionsNear(const flow::Facts& facts, const Wanted& wanted) {
  std::vector<const ir::Function*> near{wanted.lone.function};
  constexpr size_t mostFunctions = 16;
  const auto add = [&](const ir::Function* function) {
    if (function && !function->hasErrors && near.size() < mostFunctions && std::ranges::count(near, function) == 0)
      near.push_back(function);
  };
  for (const ir::Site& caller : wanted.wait ? std::span<const ir::Site>() : facts.callersOf(*wanted.lone.function)) {
    add(caller.function);
    ir::forEachExpr(caller.function->body, [&](const ir::Expr& expr) {
      const ir::Function* callee = expr.kind == ExprKind::Call ? facts.calleeOf(expr) : nullptr;
      if (callee && (facts.program().locate(*callee).path == facts.program().locate(*wanted.lone.function).path ||
                     facts.summaryOf(*callee).does.pointToPoint))
        add(callee);
    });
  }
  for (const ir::Site& call : wanted.wait ? std::span<const ir::Site>() : facts.mpiCalls()) {
    if (sendsMessage(*call.expr) || receivesMessage(*call.expr)) add(call.function);
  }
  return near;
}

}  // namespace

const ir::Stmt* Vacancy::previous() const {
  const auto found = std::find_if_not(std::make_reverse_iterator(body->begin() + index), body->rend(), isFiller);
  return found == body->rend() ? nullptr : &*found;
}

const ir::Stmt* Vacancy::next() const {
  const auto found = std::find_if_not(body->begin() + index, body->end(), isFiller);
  return found == body->end() ? nullptr : &*found;
}

const ir::Stmt* Vacancy::place() const { return next() ? next() : previous() ? previous() : owner; }

std::vector<const ir::Expr*> callsOf(const ir::Function& function, const Side& side) {
  std::vector<const ir::Expr*> calls;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    if (side.isOf(expr) && !side.opposite().isOf(expr)) calls.push_back(&expr);
  });
  return calls;
}

std::vector<Vacancy> findVacancies(const flow::Facts& facts, RankTable& table, const Wanted& wanted) {
  std::vector<Vacancy> found;
  for (const ir::Function* function : functionsNear(facts, wanted)) {
    const size_t before = found.size();
    Search(facts, table, wanted, *function).addTo(found);
    for (Vacancy& vacancy : std::span(found).subspan(before)) vacancy.evidence -= function != wanted.lone.function;
  }
  std::ranges::stable_sort(found, std::greater(), &Vacancy::evidence);
  return found;
}

}  // namespace mpils::rules
