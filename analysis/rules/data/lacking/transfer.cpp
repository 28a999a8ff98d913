// What one statement does to the regions that the other ranks lack.
#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/flow/library.h"
#include "analysis/flow/names.h"
#include "analysis/flow/regions.h"
#include "analysis/flow/summary.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/lacking/causes.h"
#include "analysis/rules/data/lacking/propagation.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

using flow::Region;
using ir::Expr;
using ir::ExprKind;

namespace {

/// The element that an address or a place singles out by a number, or that a call is given by itself.
const Expr* singleElement(const Expr& expr) {
  const Expr& bare = ir::withoutCasts(expr);
  if (bare.kind == ExprKind::AddressOf)
    return bare.operands[0].kind == ExprKind::Index && bare.operands[0].type->rank == 0 ? bare.operands.data()
                                                                                        : nullptr;
  const bool isElement = bare.kind == ExprKind::Index &&
                         std::ranges::all_of(std::span(bare.operands).subspan(1), [](const Expr& subscript) {
                           return ir::literalOf(subscript).has_value();
                         });
  return isElement ? &bare : nullptr;
}

}  // namespace

Propagation::Lack Propagation::lackOf(const Walk& walk, const Region* region, const Expr* place) {
  for (; region && !flow::isNothing(region);
       region = region->kind == flow::RegionKind::Field ? region->parent : nullptr) {
    const auto found = walk.state.find(region);
    if (found == walk.state.end()) continue;
    Lack lack = found->second;
    const Expr* element = std::exchange(lack.element, nullptr);
    return !element || (place && mentions(*place, *element)) ? lack : Lack();
  }
  return {};
}

void Propagation::set(Walk& walk, const Region* region, Lack lack) {
  if (!region || flow::isNothing(region) || region->type->kind == ir::TypeKind::Pointer) return;
  if (!lack || lack.mutedUntil) return;
  walk.everLacking[region] |= isSetting(lack);
  walk.state[region] = lack;
}

/// The element or row that is all of a call's buffer.
const Expr* Propagation::wholeElement(const Walk& walk, const Expr& call, const Expr& buffer) const {
  const Expr* element = singleElement(buffer);
  const std::optional<int64_t> count = flow::identityOf(facts_, {&walk.function, &call}, mpi::Role::Count).number();
  return element && count > 0 && *count * ir::innermostElement(element->type)->size == element->type->size ? element
                                                                                                           : nullptr;
}

bool Propagation::callsMissingCode(const Expr& call) {
  const ir::Function* callee = facts_.calleeOf(call);
  if (!callee) return ir::isCall(call) && !call.isSystemCall;
  if (const auto [known, isNew] = missesCode_.try_emplace(callee); !isNew) return known->second;
  const bool misses = callee->hasErrors || std::ranges::any_of(callee->contents.calls, [&](const Expr* inner) {
                        return callsMissingCode(*inner);
                      });
  return missesCode_[callee] = misses;
}

void Propagation::clearWrites(Walk& walk, const flow::Effects& effects, const Expr& cause) {
  const bool mayTouchGlobals = effects.does.unknown && callsMissingCode(cause);
  for (const auto& entry : walk.everLacking) {
    const Region* region = entry.first;
    // Code that can't be followed may share what the root has read, but hardly a result or what is computed from one.
    const bool isSetting = entry.second;
    const auto known = walk.state.find(region);
    const auto touches = [&](const flow::Access& write) {
      if (!write.region) return (isSetting || ir::routineOf(cause)) && (region->isIndirect || flow::isGlobal(region));
      if (write.region->root->isVolatile && ir::routineOf(cause)) return true;
      const Expr* element = write.expr && ir::routineOf(cause) ? wholeElement(walk, cause, *write.expr) : nullptr;
      if (element && known != walk.state.end() && known->second.element &&
          !ir::isSameExpr(*element, *known->second.element))
        return false;
      // A message may run on over the variables that follow in a COMMON block or a record.
      const bool runsOn = ir::routineOf(cause) && write.region->kind == flow::RegionKind::Field &&
                          write.region->parent == region->parent && write.region->offset < region->offset &&
                          flow::identityOf(facts_, {&walk.function, &cause}, mpi::Role::Count).number() != 1;
      const bool isScalar = region->kind != flow::RegionKind::Target && region->type->size > 0 &&
                            region->type->kind != ir::TypeKind::Array;
      if (!isSetting && isScalar && (write.isDeep || write.region->name != region->name))
        return runsOn || (!write.isDeep && flow::isPartOf(region, write.region));
      return runsOn || flow::isReachedFrom(region, write.region) || facts_.mayOverlap(write.region, region);
    };
    work_ += std::ssize(effects.writes) / 8;
    const bool isTouched =
        (mayTouchGlobals && isSetting && flow::isGlobal(region)) || std::ranges::any_of(effects.writes, touches);
    // Setting it anew on one way is no cure for the others.
    const bool mayCure =
        isSetting || effects.does.communicates || (known != walk.state.end() && known->second.mutedUntil);
    if (isTouched) mayCure ? void(walk.state[region] = {}) : void(walk.state.erase(region));
  }
}

Propagation::Lack Propagation::visit(Walk& walk) {
  const flow::Node& node = facts_.cfg(walk.function)[walk.node];
  if (!node.stmt || (walk.everLacking.empty() && !walk.findsCauses)) return {};
  const std::vector<Expr>& exprs = node.stmt->exprs;
  if (node.stmt->kind == ir::StmtKind::Opaque) walk.state.clear();
  if (node.stmt->kind == ir::StmtKind::Declare && node.kind == flow::NodeKind::Plain)
    return exprs.size() > 1 ? assign(walk, exprs[0], exprs[1], false) : Lack();
  Lack result;
  if (node.stmt->kind == ir::StmtKind::Do) {
    if (node.kind == flow::NodeKind::LoopStart)
      clearWrites(walk, {.writes = {{.region = facts_.regionOf(walk.function, exprs[0])}}}, exprs[0]);
    for (const Expr& bound : std::span(exprs).subspan(1, node.kind == flow::NodeKind::Step ? 0 : 2)) {
      if (const Lack lack = evaluate(walk, bound); !result) result = lack;
    }
  } else {
    for (const Expr& expr : node.exprs) result = evaluate(walk, expr);
  }
  if (const auto decided = walk.control.find(walk.node);
      decided != walk.control.end() && node.stmt->kind == ir::StmtKind::Return && !exprs.empty())
    result = decided->second;
  if (node.stmt->kind == ir::StmtKind::Return && result) set(walk, flow::regions::result(walk.function), result);
  if (node.kind != flow::NodeKind::Branch || result.mutedUntil) return {};
  if (result) judgeBranch(walk, result);
  return result;
}

Propagation::Lack Propagation::contentOf(Walk& walk, const Expr& operand) {
  const Lack value = evaluate(walk, operand);
  if (!flow::isAddress(operand)) return value;
  const bool isTemporary = operand.kind == ExprKind::AddressOf && !ir::isPlace(operand.operands[0]);
  return isTemporary ? value : lackOf(walk, facts_.targetOf(walk.function, operand), singleElement(operand));
}

Propagation::Lack Propagation::assign(Walk& walk, const Expr& place, const Expr& value, bool keepsOld) {
  Lack lack = evaluate(walk, value);
  // A constructor has left what it lacks in the fields.
  if (value.kind == ExprKind::Construct) return {};
  const Lack old = walk.everLacking.empty() ? Lack() : evaluate(walk, place);
  if (keepsOld && old && !lack) lack = old;
  // Whoever comes this way makes nothing better by computing it from itself.
  if (lack.mutedUntil && old.cause == lack.cause) return lack;
  if (const auto decided = walk.control.find(walk.node); decided != walk.control.end() && !lack) lack = decided->second;
  if (!lack && walk.everLacking.empty()) return {};
  const Region* region = facts_.regionOf(walk.function, place);
  if (lack) judgeAssignment(walk, lack, place);
  lack.isDirect &= !keepsOld && ir::isPlace(ir::withoutCasts(value));
  const Region* record =
      value.type->kind == ir::TypeKind::Record && ir::isPlace(value) ? facts_.regionOf(walk.function, value) : nullptr;
  const State before = record ? walk.state : State();
  Lack stored = lack;
  stored.element = singleElement(place);
  const auto earlier = region ? walk.state.find(region) : walk.state.end();
  if (stored.element && earlier != walk.state.end() && earlier->second && earlier->second.element && !old) {
    // Another element leaves this one as it is, and a second that is lacking speaks for all.
    if (!lack) return {};
    stored.element = nullptr;
  }
  if (region && region->type->kind != ir::TypeKind::Pointer) clearWrites(walk, {.writes = {{.region = region}}}, place);
  set(walk, region, stored);
  for (const auto& [field, each] : before) {
    if (each && field != record && flow::isPartOf(field, record))
      set(walk, flow::regions::rebase(field, record, region), each);
  }
  return lack;
}

Propagation::Lack Propagation::evaluate(Walk& walk, const Expr& expr) {
  if (ir::isAssignment(expr)) return assign(walk, expr.operands[0], expr.operands[1], expr.op != ir::Op::None);
  if (ir::isCall(expr)) return call(walk, expr);
  if (expr.kind == ExprKind::MpiCall) {
    callMpi(walk, expr);
    return {};
  }
  if (flow::isInquiry(expr)) return {};
  if (expr.builtin == ir::Builtin::VectorSize)
    return lackOf(walk, facts_.targetOf(walk.function, expr.operands.front()));
  const bool isChoice = expr.kind == ExprKind::Conditional || expr.op == ir::Op::And || expr.op == ir::Op::Or;
  Lack result, picked;
  for (const Expr& operand : expr.operands) {
    const Lack lack = expr.builtin == ir::Builtin::Pure ? contentOf(walk, operand) : evaluate(walk, operand);
    if (lack && expr.kind == ExprKind::Index && &operand != expr.operands.data()) {
      add(walk, lack, operand, "as a subscript", Need::Undefined);
      if (!causes_[lack.cause].test) picked = lack;
    }
    if (!result) result = lack;
  }
  if (ir::isPlace(expr)) {
    if (walk.state.empty() || expr.type->kind == ir::TypeKind::Pointer) return {};
    const Lack own = lackOf(walk, facts_.regionOf(walk.function, expr), &expr);
    picked.isDirect = false;
    return own ? own : picked;
  }
  if (expr.kind == ExprKind::Builtin && expr.builtin != ir::Builtin::Pure) {
    if (!walk.state.empty()) judgeBuiltin(walk, expr);
    const Lack copied = expr.builtin == ir::Builtin::CopyMemory ? contentOf(walk, expr.operands[1]) : Lack();
    if (!walk.everLacking.empty()) clearWrites(walk, facts_.effectsOf(walk.function, expr), expr);
    if (copied) set(walk, facts_.targetOf(walk.function, expr.operands[0]), copied);
    return {};
  }
  if (expr.kind == ExprKind::Unknown && !walk.everLacking.empty())
    clearWrites(walk, facts_.effectsOf(walk.function, expr), expr);
  const ir::Stmt* stmt = facts_.cfg(walk.function)[walk.node].stmt;
  if (result && isChoice && !ir::isLoop(*stmt) && forks_.mentionsRank({&walk.function, &expr})) return {};
  result.isDirect &= expr.kind == ExprKind::Cast || expr.kind == ExprKind::AddressOf;
  return expr.kind == ExprKind::AddressOf && ir::isPlace(expr.operands[0]) ? Lack() : result;
}

void Propagation::noteSibling(const Walk& walk, const Lack& lack, const Region* region, const Expr& call) {
  if (!lack || !causes_[lack.cause].test || lackOf(walk, region)) return;
  shared_.insert(lack.cause);
  if (!lack.isDirect) return;
  const auto argument = std::ranges::find_if(call.operands, [&](const Expr& operand) {
    return flow::isAddress(operand) && flow::isPartOf(region, facts_.targetOf(walk.function, operand));
  });
  std::vector<Sibling>& siblings = siblings_[causes_[lack.cause].test.expr];
  if (argument == call.operands.end() ||
      std::ranges::count(siblings, &call, [](auto& each) { return each.call.expr; }) > 0)
    return;
  siblings.push_back({{&walk.function, &call}, &*argument, region});
}

void Propagation::callMpi(Walk& walk, const Expr& call) {
  const Expr* result = flow::resultBufferOf(call);
  if (!walk.state.empty()) judgeMpiCall(walk, call);
  const State before = ir::routineOf(call)->operation == mpi::Operation::Bcast ? walk.state : State();
  if (!walk.everLacking.empty()) clearWrites(walk, facts_.effectsOf(walk.function, call), call);
  for (const auto& [region, lack] : before) noteSibling(walk, lack, region, call);
  if (!walk.findsCauses || !result || !leavesResultOnRoot(call)) return;
  const Region* region = facts_.targetOf(walk.function, *result);
  if (!region || flow::isNothing(region) || forks_.mayAllBeRoots({&walk.function, &call}) ||
      !forks_.isRunByOthers(walk.function, walk.node))
    return;
  set(walk, region,
      {.cause = intern({{&walk.function, &call}, region}),
       .isDirect = true,
       .element = wholeElement(walk, call, *result)});
}

Propagation::Lack Propagation::call(Walk& walk, const Expr& call) {
  std::vector<Lack> arguments;
  for (const Expr& operand : call.operands) arguments.push_back(evaluate(walk, operand));
  const ir::Function* callee = facts_.calleeOf(call);
  const auto own = callee && walk.findsCauses ? summaries_.find(callee) : summaries_.end();
  if (walk.everLacking.empty() && (own == summaries_.end() || own->second.empty())) return {};
  const auto outer = [&](const Region* inner) { return facts_.fromCallee(walk.function, call, inner); };
  const auto elementFor = [&](const Region* inner) -> const Expr* {
    const bool isScalar = inner->kind == flow::RegionKind::Target && inner->parent->isParameter &&
                          inner->belongsTo(callee->name) && inner->type->kind != ir::TypeKind::Array;
    const Expr* argument = isScalar ? flow::Names::argumentFor(call, inner->root->local) : nullptr;
    return argument ? singleElement(*argument) : nullptr;
  };

  State entry;
  constexpr int deepest = 12;
  const bool isFollowed = callee && depth_ < deepest;
  if (isFollowed && std::ranges::any_of(walk.state, [](auto& each) { return bool(each.second); })) {
    const flow::Effects& effects = facts_.summaryOf(*callee);
    work_ += std::ssize(effects.reads) / 4;
    for (const auto* accesses : {&effects.reads, &effects.writes}) {
      for (const flow::Access& access : *accesses) {
        const Lack lack = access.region ? lackOf(walk, outer(access.region), elementFor(access.region)) : Lack();
        if (lack && !lack.mutedUntil) entry.try_emplace(access.region, lack);
      }
    }
  }
  for (uint32_t index = 0; isFollowed && index < callee->parameterCount; ++index) {
    const Expr* argument = flow::Names::argumentFor(call, index);
    const Lack lack = argument ? arguments[argument - call.operands.data()] : Lack();
    const Region* parameter = flow::regions::local(*callee, index);
    if (lack && !lack.mutedUntil)
      entry.try_emplace(flow::isAddress(*argument) ? flow::regions::target(parameter) : parameter, lack);
  }
  State exit;
  if (!entry.empty()) {
    std::vector<std::pair<uint64_t, Lack>> key;
    for (const auto& [region, lack] : entry) key.emplace_back(region->id, lack);
    const auto [known, isNew] = entered_.try_emplace({callee, isReporting_, std::move(key)});
    ++depth_;
    if (isNew) known->second = follow(*callee, entry, false);
    --depth_;
    exit = known->second;
  }
  const State before = callee && facts_.summaryOf(*callee).does.collective ? walk.state : State();
  if (!walk.everLacking.empty()) clearWrites(walk, facts_.effectsOf(walk.function, call), call);
  for (auto [region, lack] : own == summaries_.end() ? State() : own->second) {
    if (!lack.wrapperCall) std::tie(lack.wrapperCall, lack.wrapperCaller) = std::pair(&call, &walk.function);
    exit[region] = lack;
  }
  Lack result;
  for (auto [region, lack] : exit) {
    if (!lack.element) lack.element = elementFor(region);
    region->root->kind == flow::RegionKind::Result ? void(result = lack) : set(walk, outer(region), lack);
  }
  for (const auto& [region, lack] : before) noteSibling(walk, lack, region, call);
  return result;
}

}  // namespace mpils::rules
