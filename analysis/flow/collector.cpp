#include "analysis/flow/collector.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/flow/library.h"
#include "analysis/flow/regions.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;
using ir::StmtKind;

void forgetRanges(Access& access, const std::function<bool(const Region*)>& changes) {
  for (IndexRange& range : access.ranges) {
    for (std::optional<ir::Poly>* end : {&range.first, &range.last}) {
      if (*end && std::ranges::any_of((*end)->atoms(), changes, regions::withId)) end->reset();
    }
  }
}

Effects Collector::of(const Node& node) && {
  if (node.stmt && node.stmt->kind == StmtKind::Do && node.kind != NodeKind::LoopStart) {
    touch(node.stmt->exprs.front(), node.kind == NodeKind::Step ? Update : Read);
  } else if (node.kind == NodeKind::Cleanup) {
    visit(node.exprs.front());
  } else if (node.stmt) {
    visitOwn(*node.stmt, node.exprs);
  } else if (node.kind == NodeKind::Entry) {
    for (const ir::Variable& variable : names_.function().locals) {
      if (!isFortran(names_.function().language)) break;
      for (const Expr& dimension : variable.dimensions) visit(dimension);
    }
    effects_.does.unknown = names_.function().hasErrors;
  }
  return std::move(effects_);
}

Effects Collector::of(const Expr& expr) && {
  visit(expr);
  return std::move(effects_);
}

Effects Collector::of(const ir::Stmt& stmt) && {
  visit(stmt, 0, 0);
  std::unordered_set<Name> labels;
  ir::forEachStmt(stmt, [&](const ir::Stmt& each) {
    if (each.kind == StmtKind::Label) labels.insert(each.label);
  });
  ir::forEachStmt(stmt, [&](const ir::Stmt& each) {
    effects_.mayLeave |= each.kind == StmtKind::Goto && !labels.contains(each.label);
  });
  effects_.mayBeEntered = !labels.empty();
  if (stmt.body.empty() && stmt.otherwise.empty()) return std::move(effects_);

  std::unordered_set<const Region*> written;
  for (const Access& write : effects_.writes) written.insert(write.region);
  const auto changes = [&](const Region* region) {
    while (region && !written.contains(region)) region = region->parent;
    return region || written.contains(nullptr);
  };
  for (Access& access : effects_.reads) forgetRanges(access, changes);
  for (Access& access : effects_.writes) {
    forgetRanges(access, changes);
    access.isComplete &= !effects_.mayLeave && !effects_.mayBeEntered;
  }
  return std::move(effects_);
}

void Collector::visit(const ir::Stmt& stmt, int loops, int breakables) {
  effects_.mayLeave |= stmt.kind == StmtKind::Return || (stmt.kind == StmtKind::Break && breakables == 0) ||
                       (stmt.kind == StmtKind::Continue && loops == 0);
  visitOwn(stmt, stmt.exprs);
  const int condition = stmt.kind != StmtKind::Block;
  conditions_ += condition;
  if (ir::isLoop(stmt)) {
    visitLoopBody(stmt, loops + 1, breakables + 1);
  } else {
    for (const ir::Stmt& child : stmt.body) visit(child, loops, breakables + (stmt.kind == StmtKind::Switch));
    for (const ir::Stmt& child : stmt.otherwise) visit(child, loops, breakables);
  }
  conditions_ -= condition;
}

void Collector::visitLoopBody(const ir::Stmt& loop, int loops, int breakables) {
  const size_t outerLoops = loops_.size();
  const size_t firstRead = effects_.reads.size();
  const size_t firstWrite = effects_.writes.size();
  const std::optional<ir::CountedLoop> counted = cfg_.countedLoop(loop);
  const Region* variable = counted ? names_.regionOf(*counted->variable) : nullptr;
  if (variable && counted->stride) {
    const std::optional<ir::Poly> limit = names_.linearOf(*counted->limit);
    IndexRange range{names_.linearOf(*counted->first),
                     limit ? std::optional(*limit + counted->limitOffset) : std::nullopt};
    if (*counted->stride < 0) std::swap(range.first, range.last);
    loops_.push_back({variable, range});
  }
  for (const ir::Stmt& child : loop.body) visit(child, loops, breakables);
  loops_.resize(outerLoops);

  const std::span writes = std::span(effects_.writes).subspan(firstWrite);
  if (std::ranges::find(writes, variable, &Access::region) == writes.end()) return;
  for (Access& access : writes) access.ranges.clear();
  for (Access& access : std::span(effects_.reads).subspan(firstRead)) access.ranges.clear();
}

void Collector::visitOwn(const ir::Stmt& stmt, std::span<const Expr> exprs) {
  if (stmt.kind == StmtKind::Opaque) {
    effects_.does.unknown = true;
    add({}, Read);
    for (const Expr& place : exprs) add({.region = names_.regionOf(place), .expr = &place, .isDeep = true}, Update);
    return;
  }
  const bool setsFirst = (stmt.kind == StmtKind::Declare || stmt.kind == StmtKind::Do) && !exprs.empty();
  for (const Expr& expr : exprs.subspan(setsFirst)) visit(expr);
  if (!setsFirst) return;
  if (stmt.kind == StmtKind::Declare && size_t(exprs[0].integer) < names_.function().locals.size()) {
    for (const Expr& dimension : names_.function().locals[exprs[0].integer].dimensions) visit(dimension);
  }
  touch(exprs[0], Write);
}

void Collector::visitMaybe(const Expr& expr) {
  ++conditions_;
  visit(expr);
  --conditions_;
}

void Collector::visit(const Expr& expr) {
  if (ir::isPlace(expr)) return touch(expr, Read);
  const std::vector<Expr>& operands = expr.operands;
  switch (expr.kind) {
    case ExprKind::AddressOf: return visitLocation(operands[0]);
    case ExprKind::Assign:
    case ExprKind::PostAssign: visit(operands[1]); return touch(operands[0], expr.op == ir::Op::None ? Write : Update);
    case ExprKind::Call:
    case ExprKind::Construct: return visitCall(expr);
    case ExprKind::Unknown:
    case ExprKind::IndirectCall:
    case ExprKind::Apply: return visitUnknownCall(expr);
    case ExprKind::Builtin: return visitBuiltin(expr);
    case ExprKind::MpiCall: return visitMpiCall(expr);
    default: break;
  }
  const bool skips = expr.kind == ExprKind::Conditional || expr.op == ir::Op::And || expr.op == ir::Op::Or;
  for (const Expr& operand : operands) skips && &operand != operands.data() ? visitMaybe(operand) : visit(operand);
}

void Collector::visitLocation(const Expr& place) {
  if (!ir::isPlace(place)) return visit(place);
  const bool isInside = place.kind == ExprKind::Member || (place.kind == ExprKind::Index && !indexesPointer(place));
  if (isInside) visitLocation(place.operands[0]);
  for (const Expr& operand : std::span(place.operands).subspan(isInside)) visit(operand);
}

void Collector::visitCall(const Expr& call) {
  const Summary* callee = names_.summaryOf(call);
  if (!callee) return visitUnknownCall(call);
  for (const Expr& argument : call.operands) visit(argument);
  const Effects& summary = callee->effects;
  effects_.does |= summary.does;
  const auto inCaller = [&](const Access& access) {
    bool isComplete = access.isComplete;
    if (isComplete && callee->isBehindParameter(access.region)) {
      const Expr* argument = Names::argumentFor(call, access.region->root->local);
      const Region* target = argument ? names_.targetOf(*argument) : nullptr;
      isComplete = target && argument->kind == ExprKind::AddressOf && names_.isStart(*argument) &&
                   target->type->kind != ir::TypeKind::Array;
    }
    return Access{names_.fromCallee(call, *callee, access.region), {}, &call, isComplete, access.isDeep};
  };
  if (effects_.reads.empty()) effects_.reads.reserve(summary.reads.size());
  if (effects_.writes.empty()) effects_.writes.reserve(summary.writes.size());
  for (const Access& access : summary.reads) add(inCaller(access), Read);
  for (const Access& access : summary.writes) add(inCaller(access), Write);
}

void Collector::visitUnknownCall(const Expr& call) {
  effects_.does.unknown |= call.kind != ExprKind::Unknown || !call.name.empty() || !call.operands.empty();
  for (const Expr& argument : call.operands) {
    visit(argument);
    if (isAddress(argument)) touchTarget(argument, argument.isConstAddress ? Read : Update, true);
  }
}

void Collector::visitBuiltin(const Expr& call) {
  Behaviour& does = effects_.does;
  const std::vector<Expr>& operands = call.operands;
  const auto visitAll = [&](Use first, Use others, bool isDeep = false) {
    for (const Expr& operand : operands) {
      visit(operand);
      const Use use = &operand == operands.data() ? first : others;
      if (isAddress(operand)) touchTarget(operand, operand.isConstAddress ? Read : use, isDeep);
    }
  };
  switch (call.builtin) {
    case Builtin::Pure:
      if (!isInquiry(call)) return visitAll(Read, Read);
      for (const Expr& operand : operands) &operand == operands.data() ? visitLocation(operand) : visit(operand);
      return;
    case Builtin::Varying:
      does.readsClock |= isClock(call);
      does.varies |= !isClock(call);
      return visitAll(Update, Update);
    case Builtin::Caught: return;
    case Builtin::Argument: return visitAll(Write, Write);
    case Builtin::Output:
      does.output = true;
      does.writesFile |= !operands.empty() && operands[0].kind != ExprKind::Absent;
      return visitAll(Read, Read);
    case Builtin::Input: does.input |= !readsText(call); return visitAll(Read, Write);
    case Builtin::FileControl: does.fileControl = true; return visitAll(Read, Update);
    case Builtin::Format: return visitAll(Update, Read);
    case Builtin::CopyMemory:
    case Builtin::SetMemory: return visitAll(Write, Read);
    case Builtin::Swap: return visitAll(Update, Update);
    case Builtin::Exit:
    case Builtin::Abort: does.ends = true; return visitAll(Read, Read);
    case Builtin::Free: does.allocates = true; return visitAll(Write, Read);
    case Builtin::Reallocate: does.allocates = true; return visitAll(Update, Read);
    case Builtin::VectorResize:
    case Builtin::VectorAppend: does.allocates = true; return visitAll(Update, Read);
    case Builtin::AllocateArray:
      does.allocates = true;
      for (const Expr& operand : operands) &operand == operands.data() ? touch(operand, Write) : visit(operand);
      return;
    case Builtin::VectorData:
    case Builtin::VectorSize:
      for (const Expr& vector : operands) {
        visit(vector);
        add({.region = regions::lengthOf(names_.targetOf(vector)), .expr = &call}, Read);
      }
      return;
    case Builtin::Allocate:
    case Builtin::AllocateZeroed:
    case Builtin::New:
    case Builtin::VectorCreate: does.allocates = true; return visitAll(Read, Read);
    case Builtin::None: return visitUnknownCall(call);
  }
}

void Collector::touch(const Expr& place, Use use) {
  visitLocation(place);
  add({names_.regionOf(place), rangesOf(place), &place, names_.isWhole(place)}, use);
}

void Collector::touchTarget(const Expr& address, Use use, bool isDeep) {
  add({.region = names_.targetOf(address), .expr = &address, .isDeep = isDeep}, use);
}

void Collector::add(Access access, Use use) {
  if (isNothing(access.region)) return;
  const bool isComplete = std::exchange(access.isComplete, false) && conditions_ == 0 && access.region;
  if (use & Read) effects_.reads.push_back(access);
  access.isComplete = isComplete;
  if (use & Write) effects_.writes.push_back(std::move(access));
}

std::optional<ir::Poly> Collector::extreme(std::optional<ir::Poly> index, bool highest) const {
  for (auto loop = loops_.rbegin(); index && loop != loops_.rend(); ++loop) {
    const int64_t coefficient = loop->variable ? index->coefficientOf(loop->variable->id) : 0;
    if (coefficient == 0) continue;
    const std::optional<ir::Poly>& bound = (coefficient > 0) == highest ? loop->range.last : loop->range.first;
    index = bound && bound->isTame() && index->isTame() ? std::optional(index->with(loop->variable->id, *bound))
                                                        : std::nullopt;
  }
  return index;
}

std::vector<IndexRange> Collector::rangesOf(const Expr& place) const {
  if (place.kind != ExprKind::Index) return {};
  const Expr& base = place.operands[0];
  const Expr& array = base.kind == ExprKind::AddressOf ? base.operands[0] : base;
  const bool isFortranArray = isFortran(names_.function().language);
  const bool isRow = !isFortranArray && array.kind == ExprKind::Index && array.type->kind == ir::TypeKind::Array;
  std::vector<IndexRange> ranges = isRow ? rangesOf(array) : std::vector<IndexRange>();
  if (isRow ? ranges.empty() : !(isPointer(array) ? names_.isStart(array) : names_.isWhole(array))) return {};
  for (const Expr& subscript : std::span(place.operands).subspan(1, isFortranArray ? std::dynamic_extent : 1)) {
    const Expr* first = &subscript;
    const Expr* last = &subscript;
    if (subscript.kind == ExprKind::Section) {
      const Expr& stride = subscript.operands[2];
      const bool rises = stride.kind == ExprKind::Absent || (stride.kind == ExprKind::Integer && stride.integer > 0);
      if (rises) first = &subscript.operands[0];
      if (rises) last = &subscript.operands[1];
    }
    ranges.push_back({extreme(names_.linearOf(*first), false), extreme(names_.linearOf(*last), true)});
  }
  return ranges;
}

}  // namespace mpils::flow
