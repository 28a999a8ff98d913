#include "analysis/rules/request/request_flow.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include <boost/container/flat_map.hpp>
#include "analysis/edit/cursor.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/request/branch_facts.h"
#include "analysis/rules/request/skipped_wait.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using Event = RequestEvent;

enum class Status : uint8_t { Unset, Null, Done, Pending };

/// What a slot may hold. `call` indexes Tracker::calls_: the post, or for Done the wait.
struct Content {
  Status status = Status::Unset;
  Slot slot;
  int call = -1;

  friend auto operator<=>(const Content&, const Content&) = default;
};

/// Each content, with what is known of the conditions on all paths along which it got here.
using State = boost::container::flat_map<Content, KnownConditions>;

bool add(State& state, const Content& content, KnownConditions known) {
  const auto [entry, isNew] = state.try_emplace(content, known);
  return isNew || entry->second.meet(known);
}

struct CallRecord {
  ir::Site site;
  bool isPost = false;
  // Of a post.
  bool isCompleted = false;
  bool isLost = false;
  bool overwritesItself = false;
  ir::Site lostAt;
  // Of a wait: what it may find, in each slot of a constant range or else in all of them together.
  std::map<Slot, std::set<Content>> finds;
  bool findsPending = false;
};

bool hasLostCalls(const ir::Program& program, const ir::Function& function) {
  return function.hasErrors || ir::hasLostCallIn(program, function, [](const ir::LostCall& lost) {
           const mpi::Routine& routine = mpi::routine(lost.routine);
           return routine.has(mpi::Role::Request) || routine.has(mpi::Role::Requests);
         });
}

struct RequestFlow {
  std::vector<RequestFault> faults;
  std::unordered_set<const ir::Expr*> followed;
};

class Tracker {
 public:
  Tracker(const flow::Facts& facts, const RequestStore& store) : facts_(facts), store_(store), conditions_(facts) {}

  /// `users` are the functions that name the store, unless it is a local.
  void addFaults(const std::vector<const ir::Function*>& users, RequestFlow& flow) {
    const ir::Function* root = store_.function ? store_.function : facts_.program().entry;
    if (!root || (!store_.function && !findRelevantFunctions(users))) return;
    for (const auto& [content, known] : run(*root, {}, {{Content{}, {}}})) lose(content, {});
    const auto isPost = [](const CallRecord& call) { return call.isPost; };
    const bool isOneSided = std::ranges::all_of(calls_, isPost) || std::ranges::none_of(calls_, isPost);
    if (givesUp_ || (!store_.function && isOneSided && callsMissingCode(facts_))) return;
    for (const CallRecord& call : calls_) {
      call.isPost ? judgePost(call, flow.faults) : judgeWait(call, flow.faults);
      if (call.findsPending) flow.followed.insert(call.site.expr);
    }
  }

 private:
  using Events = std::vector<std::vector<Event>>;

  /// Those that name the store, and their callers. False if code that is not here may call one.
  bool findRelevantFunctions(std::vector<const ir::Function*> open) {
    while (!open.empty()) {
      const ir::Function* function = open.back();
      open.pop_back();
      if (!relevant_.insert(function).second || function == facts_.program().entry) continue;
      if (facts_.hasUnknownCallers(*function)) return false;
      for (const ir::Site& caller : facts_.callersOf(*function)) {
        if (facts_.calleeOf(*caller.expr) != function) return false;
        open.push_back(caller.function);
      }
    }
    return true;
  }

  const Events* eventsOf(const ir::Function& function, const StoreBindings& bindings) {
    const auto [entry, isNew] = events_.try_emplace({&function, bindings});
    if (isNew && !hasLostCalls(facts_.program(), function))
      entry->second = findRequestEvents(facts_, store_, function, bindings);
    return entry->second ? &*entry->second : nullptr;
  }

  State run(const ir::Function& function, const StoreBindings& bindings, const State& start) {
    const auto key = std::tuple(&function, bindings, start);
    if (const auto found = results_.find(key); found != results_.end()) return found->second;
    const Events* events = eventsOf(function, bindings);
    givesUp_ |= !events || !running_.insert(&function).second;
    if (givesUp_) return {};
    const flow::Cfg& cfg = facts_.cfg(function);
    std::vector<State> before(cfg.nodes().size());
    before[flow::Cfg::entry] = start;
    constexpr int64_t maxSteps = 300'000;
    for (std::set<uint32_t> open{cfg.positionOf(flow::Cfg::entry)}; !open.empty() && !givesUp_;) {
      const flow::NodeId id = cfg.order()[open.extract(open.begin()).value()];
      State state = before[id];
      steps_ += 1 + state.size();
      givesUp_ |= steps_ > maxSteps;
      for (const Event& event : (*events)[id]) apply(function, event, state);
      conditions_.forgetWritten(function, id, state);
      for (size_t way = 0; way < cfg[id].successors.size(); ++way) {
        const flow::NodeId next = cfg[id].successors[way];
        bool changed = false;
        const bool isLastWay = way + 1 == cfg[id].successors.size();
        State along = leave(function, *events, id, way, isLastWay ? std::exchange(state, {}) : state);
        if (before[next].empty()) {
          changed = !along.empty();
          before[next] = std::move(along);
        } else {
          for (const auto& [content, known] : along) changed |= add(before[next], content, known);
        }
        if (changed) open.insert(cfg.positionOf(next));
      }
    }
    running_.erase(&function);
    State end = std::move(before[flow::Cfg::exit]);
    for (auto& [content, known] : end) conditions_.forgetAll(function, known);
    return results_[key] = std::move(end);
  }

  /// The state along one way out of a node.
  State leave(const ir::Function& function, const Events& events, flow::NodeId id, size_t way, State state) {
    const flow::Cfg& cfg = facts_.cfg(function);
    const flow::Node& node = cfg[id];
    if (node.kind != flow::NodeKind::Branch || node.successors.size() != 2) return state;
    if (node.stmt->kind == ir::StmtKind::If) {
      const KnownConditions learnt = conditions_.learn(function, node.exprs.front(), way == 0);
      erase_if(state, [&](const auto& entry) { return entry.second.contradicts(learnt); });
      for (auto& [content, known] : state) known.include(learnt);
    } else if (ir::isLoop(*node.stmt) && way == 1) {
      for (const ir::Stmt& stmt : node.stmt->body) {
        for (const Event& event : events[cfg.nodeOf(stmt)]) {
          if (event.kind == Event::Kind::Wait && event.count == 1 && !event.slot)
            finishLoop({&function, event.expr}, state);
        }
      }
    }
    return state;
  }

  std::optional<ir::CountedLoop> loopAround(const ir::Site& call) const {
    const flow::Cfg& cfg = facts_.cfg(*call.function);
    const std::vector<ir::CountedLoop> loops = countedLoopsAround(cfg, *cfg.stmtOf(*call.expr));
    return loops.empty() ? std::nullopt : std::optional(loops.front());
  }

  /// A loop of waits has completed the posts of an earlier loop with the same range and subscripts.
  void finishLoop(const ir::Site& wait, State& state) {
    const auto waits = loopAround(wait);
    finish(state, indexOf(wait), [&](const Content& content) {
      const ir::Site& post = calls_[content.call].site;
      const auto posts = post.function == wait.function ? loopAround(post) : std::nullopt;
      return waits && posts && waits->loop != posts->loop && ir::isSameExpr(*waits->first, *posts->first) &&
             ir::isSameExpr(*waits->limit, *posts->limit) && waits->includesLimit() == posts->includesLimit() &&
             ir::isSameExpr(*requestArgumentOf(*wait.expr), *requestArgumentOf(*post.expr));
    });
  }

  template <class IsFinished>
  void finish(State& state, int wait, IsFinished isFinished) {
    State done;
    erase_if(state, [&](const auto& entry) {
      if (entry.first.status != Status::Pending || !isFinished(entry.first)) return false;
      calls_[entry.first.call].isCompleted = true;
      add(done, {Status::Done, entry.first.slot, wait}, entry.second);
      return true;
    });
    for (const auto& [content, known] : done) add(state, content, known);
  }

  int indexOf(const ir::Site& site) {
    const auto found = std::ranges::find(calls_, site, &CallRecord::site);
    if (found != calls_.end()) return found - calls_.begin();
    calls_.push_back({site});
    return calls_.size() - 1;
  }

  void lose(const Content& content, const ir::Site& where) {
    if (content.status != Status::Pending || calls_[content.call].isLost) return;
    calls_[content.call].isLost = true;
    calls_[content.call].lostAt = where;
  }

  /// Puts `content` in its slot, and removes what that surely replaces.
  void store(State& state, const Content& content, const ir::Site& where, bool replacesAll) {
    if (state.empty()) return;
    KnownConditions common = state.begin()->second;
    for (const auto& [old, known] : state) common.meet(known);
    erase_if(state, [&](const auto& entry) {
      const bool isReplaced = replacesAll || (content.slot && entry.first.slot == content.slot);
      if (isReplaced) lose(entry.first, where);
      if (isReplaced && content.status == Status::Pending && entry.first == content)
        calls_[content.call].overwritesItself = true;
      return isReplaced;
    });
    add(state, content, common);
  }

  void apply(const ir::Function& function, const Event& event, State& state) {
    const ir::Site site{&function, event.expr};
    const bool isOneRequest = store_.isScalar && store_.isOneObject;
    switch (event.kind) {
      case Event::Kind::Post: {
        const int call = indexOf(site);
        calls_[call].isPost = true;
        return store(state, {Status::Pending, event.slot, call}, site, isOneRequest);
      }
      case Event::Kind::SetNull: return store(state, {Status::Null, event.slot}, site, isOneRequest);
      case Event::Kind::Discard: return store(state, {}, site, store_.isOneObject);
      case Event::Kind::Finalize:
        for (const auto& [content, known] : state) lose(content, site);
        return;
      case Event::Kind::Call:
        if (event.bindings.empty() && !relevant_.contains(event.callee)) return;
        completers_.push_back(site);
        state = run(*event.callee, event.bindings, state);
        return;
      default: completers_.push_back(site); return complete(site, event, state);
    }
  }

  void complete(const ir::Site& site, const Event& event, State& state) {
    const int call = indexOf(site);
    const auto covers = [&](const Content& content) {
      return !content.slot || !event.slot ||
             (*content.slot >= *event.slot && (!event.count || *content.slot < *event.slot + *event.count));
    };
    constexpr int64_t mostSlots = 256;
    const bool isExact = event.kind == Event::Kind::Wait && event.slot && event.count && *event.count <= mostSlots;
    for (const auto& [content, known] : state) {
      if (!covers(content)) continue;
      if (content.status == Status::Pending) calls_[content.call].isCompleted = calls_[call].findsPending = true;
      if (event.kind == Event::Kind::MayComplete || event.count == 0) continue;
      if (!isExact) calls_[call].finds[Slot()].insert(content);
      for (int64_t offset = 0; isExact && offset < *event.count; ++offset) {
        if (!content.slot || content.slot == *event.slot + offset)
          calls_[call].finds[*event.slot + offset].insert(content);
      }
    }
    if (event.kind != Event::Kind::Wait) return;
    finish(state, call, [&](const Content& content) {
      if (isExact && content.slot) return covers(content);
      return event.slot == 0 && countsPosts(site, calls_[content.call].site);
    });
  }

  /// Whether the count of a wait for all is the counter, or the loop limit, that numbered the posts.
  bool countsPosts(const ir::Site& wait, const ir::Site& post) const {
    const ir::Expr* count = ir::argumentOf(*wait.expr, mpi::Role::RequestCount);
    if (!count || wait.function != post.function) return false;
    const auto loop = loopAround(post);
    const ir::Expr& request = *requestArgumentOf(*post.expr);
    const ir::Expr* element = ir::placeAt(request);
    if (!element || element->kind != ir::ExprKind::Index || element->operands.size() != 2) return false;
    const ir::Expr& subscript = ir::withoutCasts(element->operands[1]);
    if (subscript.kind == ir::ExprKind::PostAssign) return ir::isSameExpr(subscript.operands[0], *count);
    return (!literalOf(*count) && ir::isSameExpr(subscript, *count)) ||
           (loop && ir::isSameExpr(subscript, *loop->variable) && ir::isSameExpr(*loop->limit, *count) &&
            loop->includesLimit() == isFortran(post.function->language));
  }

  void judgePost(const CallRecord& post, std::vector<RequestFault>& faults) const {
    if (!post.isCompleted && post.isLost) {
      faults.push_back({RequestFault::Kind::NeverCompleted, post.site, post.lostAt, store_.displayName});
      return;
    }
    const flow::Cfg& cfg = facts_.cfg(*post.site.function);
    const ir::Stmt& stmt = *cfg.stmtOf(*post.site.expr);
    const ir::Stmt* loop = cfg.loopAround(stmt);
    if (!post.overwritesItself || !loop || cfg.parentOf(stmt) != loop) return;
    const bool mayComplete = std::ranges::any_of(completers_, [&](const ir::Site& site) {
      return site.function == post.site.function && cfg.encloses(*loop, *cfg.stmtOf(*site.expr));
    });
    const auto counted = loopAround(post.site);
    const ValueSet iterations = counted ? Values(facts_).iterationsOf(*post.site.function, *counted) : std::nullopt;
    if (!mayComplete && counted && counted->loop == loop && (!iterations || iterations->size() > 1) &&
        !facts_.effectsOf(*post.site.function, stmt).mayLeave)
      faults.push_back({RequestFault::Kind::OverwrittenInLoop, post.site, {}, store_.displayName});
  }

  void judgeWait(const CallRecord& wait, std::vector<RequestFault>& faults) const {
    const auto has = [](const std::set<Content>& contents, Status status) {
      return std::ranges::find(contents, status, &Content::status) != contents.end();
    };
    const bool findsPending =
        std::ranges::any_of(wait.finds, [&](const auto& each) { return has(each.second, Status::Pending); });

    for (const auto& [slot, contents] : wait.finds) {
      // Waiting for null requests is a way to leave some out.
      if (has(contents, Status::Pending) || has(contents, Status::Null)) continue;
      RequestFault fault{
          RequestFault::Kind::NeverStarted, wait.site, {}, store_.displayName, findsPending ? slot : Slot()};
      if (const auto done = std::ranges::find(contents, Status::Done, &Content::status); done != contents.end()) {
        const CallRecord& earlier = calls_[done->call];
        // A program may wait for some requests early, and for all of them later.
        if (findsPending && earlier.finds.size() != wait.finds.size()) continue;
        fault.kind = RequestFault::Kind::AlreadyCompleted;
        fault.other = earlier.site;
        if (earlier.site == wait.site) continue;
      }
      faults.push_back(std::move(fault));
      return;
    }
  }

  const flow::Facts& facts_;
  const RequestStore& store_;
  BranchFacts conditions_;
  std::set<const ir::Function*> relevant_;
  std::set<const ir::Function*> running_;
  std::map<std::pair<const ir::Function*, StoreBindings>, std::optional<Events>> events_;
  std::map<std::tuple<const ir::Function*, StoreBindings, State>, State> results_;
  std::vector<CallRecord> calls_;
  std::vector<ir::Site> completers_;
  int64_t steps_ = 0;
  bool givesUp_ = false;
};

/// Those in which, or in whose callees, a wait may have been lost.
std::set<const ir::Function*> findIncompleteFunctions(const flow::Facts& facts) {
  std::vector<const ir::Function*> open = facts.program().functions;
  std::erase_if(open, [&](const ir::Function* function) { return !hasLostCalls(facts.program(), *function); });
  std::set<const ir::Function*> found(open.begin(), open.end());
  while (!open.empty()) {
    const ir::Function* function = open.back();
    open.pop_back();
    for (const ir::Site& caller : facts.callersOf(*function)) {
      if (found.insert(caller.function).second) open.push_back(caller.function);
    }
  }
  return found;
}

bool isJudgedByRuns(const Context& context, const ir::Function& function) {
  return std::ranges::any_of(context.runs.faults, [&](const ranks::Fault& fault) {
    return std::ranges::any_of(fault.parties,
                               [&](const ranks::Party& party) { return party.site.function == &function; });
  });
}

/// For each store that is a global or a field, the functions that name it.
std::vector<std::vector<const ir::Function*>> usersOf(const std::vector<RequestStore>& stores,
                                                      const ir::Program& program) {
  std::vector<std::vector<const ir::Function*>> users(stores.size());
  std::vector<size_t> shared;
  for (size_t index = 0; index < stores.size(); ++index) {
    if (!stores[index].function) shared.push_back(index);
  }
  if (shared.empty() || !program.entry) return users;
  for (const ir::Function* function : program.functions) {
    ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
      if (expr.kind != ir::ExprKind::Global && expr.kind != ir::ExprKind::Member) return;
      for (const size_t index : shared) {
        const bool isKnown = !users[index].empty() && users[index].back() == function;
        if (!isKnown && stores[index].isNamedBy(*function, expr)) users[index].push_back(function);
      }
    });
  }
  return users;
}

RequestFlow followRequests(const flow::Facts& facts) {
  RequestFlow flow;
  std::vector<RequestFault>& faults = flow.faults;
  const std::vector<RequestStore> stores = findRequestStores(facts);
  const auto users = usersOf(stores, facts.program());
  for (size_t index = 0; index < stores.size(); ++index) Tracker(facts, stores[index]).addFaults(users[index], flow);
  const std::set<const ir::Function*> incomplete = findIncompleteFunctions(facts);
  for (const ir::Function* function : facts.program().functions) {
    if (!incomplete.contains(function)) addSkippedWaits(facts, *function, faults);
  }
  Values values(facts);
  std::set<const ir::Expr*> reported;
  std::erase_if(faults, [&](const RequestFault& fault) {
    const ir::Function& function = *fault.site.function;
    const ir::Expr* count = ir::argumentOf(*fault.site.expr, mpi::Role::RequestCount);
    return (count && onlyValue(values.of(function, *count)) == 0) || !reported.insert(fault.site.expr).second ||
           !values.mayRun(function, *facts.cfg(function).stmtOf(*fault.site.expr));
  });
  return flow;
}

}  // namespace

bool isWaitFollowed(const flow::Facts& facts, const ir::Expr& wait) {
  return facts.derived(followRequests).followed.contains(&wait);
}

std::vector<RequestFault> findRequestFaults(const Context& context) {
  std::vector<RequestFault> faults = context.facts.derived(followRequests).faults;
  std::erase_if(faults, [&](const RequestFault& fault) { return isJudgedByRuns(context, *fault.site.function); });
  return faults;
}

}  // namespace mpils::rules
