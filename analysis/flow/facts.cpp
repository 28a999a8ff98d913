#include "analysis/flow/facts.h"

#include <algorithm>
#include <mutex>

#include <map>
#include "analysis/flow/spread_algebra.h"
#include "analysis/flow/spread_analysis.h"
#include "analysis/flow/trace.h"

namespace mpils::flow {

namespace {

struct Results {
  Results(const ir::Program& program, const Outside* outside) : calls(program, outside), memory(program, calls) {}

  CallGraph calls;
  Memory memory;
};

}  // namespace

/// Nothing is worked out until the first question, so facts that nobody needs cost no memory.
struct Facts::Parts {
  const Results& results() const {
    std::call_once(isBuilt, [this] { built.emplace(program, outside ? &*outside : nullptr); });
    return *built;
  }

  const SpreadAnalysis& spread() const {
    std::call_once(isSpread, [this] { spreads.emplace(results().calls, results().memory); });
    return *spreads;
  }

  const ir::Program& program;
  const std::optional<Outside> outside;
  mutable std::once_flag isBuilt;
  mutable std::optional<Results> built;
  mutable std::once_flag isSpread;
  mutable std::optional<SpreadAnalysis> spreads;
  mutable std::recursive_mutex mutex;
  mutable std::map<std::type_index, std::shared_ptr<const void>> derived;
};

Facts::Facts(const ir::Program& program, std::optional<Outside> outside)
    : program_(program), parts_(std::make_shared<Parts>(program, std::move(outside))) {}
Facts::~Facts() = default;

std::vector<std::string> Facts::notes() const {
  std::vector<std::string> notes = parts_->results().memory.notes();
  if (const auto& unfollowed = parts_->spread().unfollowed(); !unfollowed.empty()) {
    const size_t others = unfollowed.size() - 1;
    notes.push_back("values are not followed through `" + unfollowed.front()->displayName.str() + "`" +
                    (others == 0 ? ", which touches" : " and " + std::to_string(others) + " more, which touch") +
                    " too much memory");
  }
  return notes;
}

const void* Facts::derived(std::type_index question,
                           const std::function<std::shared_ptr<const void>()>& compute) const {
  const std::scoped_lock lock(parts_->mutex);
  std::shared_ptr<const void>& answer = parts_->derived[question];
  if (!answer) answer = compute();
  return answer.get();
}

const Cfg& Facts::cfg(const ir::Function& function) const { return parts_->results().memory.of(function).cfg; }

std::span<const ir::Site> Facts::mpiCalls() const { return parts_->results().calls.mpiCalls(); }

std::span<const ir::Site> Facts::callersOf(const ir::Function& function) const {
  return parts_->results().calls.callersOf(function);
}

bool Facts::hasUnknownCallers(const ir::Function& function) const {
  return parts_->results().calls.hasUnknownCallers(function);
}

const ir::Function* Facts::calleeOf(const ir::Expr& call) const { return parts_->results().calls.calleeOf(call); }

const Region* Facts::regionOf(const ir::Function& function, const ir::Expr& place) const {
  return parts_->results().memory.names(function).regionOf(place);
}

const Region* Facts::targetOf(const ir::Function& function, const ir::Expr& address) const {
  return parts_->results().memory.names(function).targetOf(address);
}

const Region* Facts::fromCallee(const ir::Function& caller, const ir::Expr& call, const Region* region) const {
  const Names names = parts_->results().memory.names(caller);
  const Summary* callee = names.summaryOf(call);
  return callee ? names.fromCallee(call, *callee, region) : nullptr;
}

std::optional<ir::Poly> Facts::linearOf(const ir::Function& function, const ir::Expr& expr) const {
  return parts_->results().memory.names(function).linearOf(expr);
}

const Effects& Facts::effectsOf(const ir::Function& function, const ir::Stmt& stmt) const {
  const Memory& memory = parts_->results().memory;
  return memory.of(function).effectsOf(stmt, memory.globals());
}

Effects Facts::effectsOf(const ir::Function& function, const ir::Expr& expr) const {
  return parts_->results().memory.collector(function).of(expr);
}

const Effects& Facts::effectsOf(const ir::Function& function, NodeId node) const {
  return parts_->results().memory.of(function).nodes.at(node);
}

const std::shared_ptr<const Summary>& Facts::interfaceOf(const ir::Function& function) const {
  return parts_->results().memory.of(function).whole;
}

const Effects& Facts::summaryOf(const ir::Function& function) const { return interfaceOf(function)->effects; }

bool Facts::mayOverlap(const Region* left, const Region* right) const {
  return parts_->results().memory.aliases().mayOverlap(left, right);
}

bool Facts::mayOverlap(const Access& left, const Access& right) const {
  return parts_->results().memory.mayOverlap(left, right);
}

bool Facts::mayRead(const Effects& code, const Access& memory) const {
  return parts_->results().memory.mayTouch(code, code.reads, memory);
}

bool Facts::mayWrite(const Effects& code, const Access& memory) const {
  return parts_->results().memory.mayTouch(code, code.writes, memory);
}

bool Facts::conflict(const Effects& left, const Effects& right) const {
  const auto disturbs = [&](const Effects& one, const Effects& other) {
    const auto isWritten = [&](const Access& access) { return mayWrite(one, access); };
    const auto isRead = [&](const Access& access) { return mayRead(one, access); };
    return std::ranges::any_of(other.reads, isWritten) || std::ranges::any_of(other.writes, isWritten) ||
           std::ranges::any_of(other.writes, isRead);
  };
  return (left.does.unknown && right.does.unknown) || disturbs(left, right) || disturbs(right, left);
}

bool Facts::isExposed(const Region* region) const { return parts_->results().memory.isExposed(region); }

Trace Facts::readsAfter(const ir::Function& function, NodeId node, const Region* region) const {
  return trace(parts_->results().memory, parts_->results().calls, Heading::Forwards, function, node, region);
}

Trace Facts::writesBefore(const ir::Function& function, NodeId node, const Region* region) const {
  return trace(parts_->results().memory, parts_->results().calls, Heading::Backwards, function, node, region);
}

bool Facts::isLiveAfter(const ir::Function& function, NodeId node, const Region* region) const {
  const Trace reads = readsAfter(function, node, region);
  return !reads.isComplete || !reads.sites.empty();
}

std::vector<ir::Site> Facts::callsFedBy(ir::Site place) const {
  return lineage(parts_->results().memory, parts_->results().calls, Heading::Forwards, place);
}

std::vector<ir::Site> Facts::callsBehind(ir::Site place) const {
  return lineage(parts_->results().memory, parts_->results().calls, Heading::Backwards, place);
}

Spread Facts::spreadOf(const ir::Function& function, const ir::Expr& expr) const {
  return parts_->spread().at(function, expr, Moment::Value);
}

Spread Facts::spreadBefore(const ir::Function& function, const ir::Expr& address) const {
  return parts_->spread().at(function, address, Moment::Before);
}

Spread Facts::spreadAfter(const ir::Function& function, const ir::Expr& address) const {
  return parts_->spread().at(function, address, Moment::After);
}

SpreadDigest Facts::spreadsIn(const ir::Function& function) const { return parts_->spread().digestOf(function); }

Guard Facts::guardOf(const ir::Function& function, NodeId node) const {
  return parts_->spread().guardOf(function, node);
}

Guard Facts::guardOf(const ir::Function& function, const ir::Stmt& stmt) const {
  return guardOf(function, cfg(function).nodeOf(stmt));
}

Guard Facts::guardOf(ir::Site site) const {
  const Cfg& graph = cfg(*site.function);
  Guard guard = guardOf(*site.function, graph.nodeOf(*site.expr));
  for (const ir::Expr* inner = site.expr; const ir::Expr* outer = graph.parentOf(*inner); inner = outer) {
    const bool isChoice = outer->kind == ir::ExprKind::Conditional;
    const ir::Expr& test = outer->operands.front();
    if (inner == &test || (!isChoice && outer->op != ir::Op::And && outer->op != ir::Op::Or)) continue;
    const bool side = isChoice ? inner == &outer->operands[1] : outer->op == ir::Op::And;
    guard = narrow(guard, asTest(spreadOf(*site.function, test)), side, {site.function, &test});
  }
  return guard;
}

}  // namespace mpils::flow
