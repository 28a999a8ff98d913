// Runs a loop or an array statement as if it were distributed, and keeps that run if nothing speaks against it.
#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/ir/walk.h"
#include "analysis/parallelize/interpreter.h"
#include "analysis/parallelize/syntax.h"

namespace mpils::parallelize {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;

namespace {

bool isElemental(const Expr& call) {
  constexpr std::string_view names =
      " abs sqrt exp log log10 sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc gamma "
      "log_gamma hypot dim sign merge nint ceiling floor aint anint aimag conjg cmplx dcmplx ishft ibset ibclr btest ";
  return call.builtin == ir::Builtin::Pure && names.find(" " + call.name.str() + " ") != names.npos;
}

/// CSHIFT or EOSHIFT within each row.
bool shiftsInsideRows(const Expr& call) {
  const size_t position = call.name == "cshift" ? 2 : call.name == "eoshift" ? 3 : 0;
  if (call.builtin != ir::Builtin::Pure || position == 0) return false;
  const auto others = std::span(call.operands).subspan(1);
  if (std::ranges::any_of(others, [](const Expr& operand) { return operand.type->rank > 0; })) return false;
  if (position >= call.operands.size()) return call.type->rank > 1;
  return call.operands[position].kind == ExprKind::Integer && call.operands[position].integer < call.type->rank;
}

bool isMemoryCall(const Stmt& stmt) {
  const Expr& root = stmt.exprs.front();
  return stmt.kind == ir::StmtKind::Expression &&
         (root.builtin == ir::Builtin::CopyMemory || root.builtin == ir::Builtin::SetMemory);
}

bool hasArrayWork(const Stmt& stmt) {
  const Expr& root = stmt.exprs.front();
  bool found = root.kind == ExprKind::Assign && root.operands[0].type->rank > 0;
  ir::forEachExpr(root, [&](const Expr& expr) { found |= wholeFoldOf(expr) != ir::Op::None; });
  return found;
}

}  // namespace

bool Interpreter::mayDistribute(const Stmt& stmt) const {
  return isTracing_ && program_.locate(function()).path == program_.locate(entry_).path && !excluded_.contains(&stmt);
}

std::optional<States> Interpreter::tryLoop(const Stmt& loop, const ir::CountedLoop& counted, const State& state) {
  Attempt attempt{.kernel = {.function = &function(), .stmt = &loop, .counted = counted, .depth = depth_ + 1}};
  const Checkpoint start = checkpoint();
  Exits outer = std::exchange(exits_, {});
  attempt_ = &attempt;
  isTracing_ = false;
  States after = runIterations(loop, counted, {state});
  const std::optional<Obstacle> obstacle = judgeLoop(attempt, state, start);
  attempt_ = nullptr;
  isTracing_ = true;
  exits_ = std::move(outer);
  if (obstacle) {
    rollBack(start);
    log_.sequential.emplace_back(&loop, obstacle);
    return std::nullopt;
  }
  trace_.spots[spot_].weight = attempt.kernel.weight;
  commit(std::move(attempt.kernel), after);
  return after;
}

std::optional<Obstacle> Interpreter::judgeLoop(Attempt& attempt, const State& before, const Checkpoint& start) {
  Kernel& kernel = attempt.kernel;
  if (!log_.effects.empty()) {
    const auto serious = std::ranges::find(log_.effects, Obstacle::Kind::Dependence, &Obstacle::kind);
    return serious == log_.effects.end() ? log_.effects.front() : *serious;
  }
  if (!exits_.returns.empty() || !exits_.gotos.empty()) return Obstacle{.reason = "it may end early"};
  if (attempt.indices.size() != 1 || symbols().depthOf(symbols()[attempt.indices[0]].upper[0]) > depth_ ||
      symbols().depthOf(symbols()[attempt.indices[0]].lower[0]) > depth_)
    return Obstacle{.reason = "its limit may change while it runs"};
  kernel.index = attempt.indices[0];
  kernel.first = symbols()[kernel.index].lower[0];
  kernel.last = symbols()[kernel.index].upper[0];
  if (const auto count = symbols().number(kernel.last - kernel.first); count && *count < fewIterations)
    return Obstacle{Obstacle::Kind::NoGain, "it has too few iterations"};

  const auto isPrivate = [&](ObjectId object) { return std::ranges::find(log_.renewed, object) != log_.renewed.end(); };
  for (const Access& access : std::span(log_.accesses).subspan(start[0])) {
    if (!isPrivate(access.object)) kernel.accesses.push_back(access);
  }
  if (auto obstacle = checkArrays(trace_, words_, kernel)) return obstacle;
  if (auto obstacle = checkScalars(words_, {log_.writes, log_.carried, before.cells}, kernel)) return obstacle;
  if (std::abs(*kernel.counted.stride) != 1) return Obstacle{.reason = "it counts in steps other than one"};
  for (const Atom outer : counters_) {
    const auto walksRows = [&](const Access& access) {
      if (!access.window) return false;
      const auto stride = [&](Atom atom) {
        return std::abs(symbols().magnitude(access.window->begin.dividedBy(Poly::of(atom)).first));
      };
      const bool isRow = kernel.writtenRowBytes.empty() && access.window->size != access.site.expr->type->size;
      return stride(outer) > stride(kernel.index) && (stride(kernel.index) > 0 || isRow);
    };
    if (kernel.first.mentions(outer) || kernel.last.mentions(outer) || std::ranges::any_of(kernel.accesses, walksRows))
      return Obstacle{Obstacle::Kind::NoGain, "it runs within one row of the loop around it"};
  }
  return std::nullopt;
}

void Interpreter::commit(Kernel kernel, States& states) {
  log_.accesses.clear();
  log_.renewed.clear();
  log_.writes.clear();
  log_.carried.clear();
  if (states.empty()) return;
  kernel.node = addNode(states.front());
  for (State& state : states) state.from = {kernel.node};
  trace_.nodes.back().kernel = trace_.kernels.size();
  greatestWeight_ = std::max(greatestWeight_, kernel.weight);
  trace_.kernels.push_back(std::move(kernel));
}

bool Interpreter::tryArrayStatement(const Stmt& stmt, const std::function<void()>& run) {
  if (stmt.exprs.empty() || !(inFortran() ? hasArrayWork(stmt) : isMemoryCall(stmt))) return false;
  if (!mayDistribute(stmt) || mustLiftCalls(function(), stmt) || stmt.kind == ir::StmtKind::Return) {
    log_.sequential.emplace_back(&stmt, std::nullopt);
    return false;
  }
  const auto form = inFortran() ? Kernel::Form::ArrayStatement : Kernel::Form::MemoryCall;
  Attempt attempt{
      .kernel = {.form = form, .function = &function(), .stmt = &stmt, .depth = depth_ + 1, .weight = weight_}};
  State& state = *now_;
  const State before = state;
  const Checkpoint start = checkpoint();
  attempt_ = &attempt;
  isTracing_ = false;
  run();
  attempt_ = nullptr;
  isTracing_ = true;

  Kernel& kernel = attempt.kernel;
  kernel.accesses = log_.accesses;
  // Every rank gets the result of a fold, and stores it.
  if (!kernel.folds.empty()) std::erase_if(kernel.accesses, [](const Access& access) { return access.isWrite; });
  std::set<ir::Span> spans;
  for (const Slice& slice : kernel.slices) attempt.hasFailed |= !spans.insert(slice.array->span).second;
  // Such a function might use the variables that hold this statement's bounds.
  ir::forEachExpr(stmt.exprs.front(), [&](const Expr& expr) {
    const ir::Function* callee = expr.kind == ExprKind::Call ? program_.function(expr.name) : nullptr;
    attempt.hasFailed |= callee && hasWork(program_, *callee);
  });
  const auto count = symbols().number(kernel.last - kernel.first);
  std::optional<Obstacle> obstacle;
  if (attempt.hasFailed || attempt.indices.empty() || !log_.effects.empty() || !log_.renewed.empty() ||
      (count && *count < fewIterations))
    obstacle = {Obstacle::Kind::NoGain, "it can't be cut along the outer dimension"};
  else
    obstacle = checkArrays(trace_, words_, kernel);
  if (obstacle) {
    rollBack(start);
    state = before;
    log_.sequential.emplace_back(&stmt, Obstacle{Obstacle::Kind::NoGain, obstacle->reason});
    return false;
  }
  States states{std::move(state)};
  commit(std::move(kernel), states);
  state = std::move(states.front());
  return true;
}

/// Reads the part of an array expression that goes with the kernel's index.
Value Interpreter::sliced(const Expr& expr) {
  if (expr.type->rank == 0) return value(expr);
  if (ir::isPlace(expr)) return load(slicedPlace(expr), expr);
  Value result;
  if (expr.builtin == ir::Builtin::Pure && expr.name == "matmul") {
    const Expr &left = expr.operands[0], &right = expr.operands[1];
    const bool cutsRight = right.type->rank == 2;
    attempt_->hasFailed |= !cutsRight && !ir::isPlace(left);
    if (attempt_->hasFailed) return result;
    const Shape rows = cutsRight ? value(left).shape : load(slicedPlace(left, false), left).shape;
    const Shape columns = cutsRight ? sliced(right).shape : value(right).shape;
    if (rows.size() == 2) result.shape.push_back(rows.front());
    if (columns.size() == 2) result.shape.push_back(columns.back());
    attempt_->kernel.weight = std::max<int>(attempt_->kernel.weight, weight_ + expr.type->rank + 1);
    return result;
  }
  const bool goesByElement = expr.kind == ExprKind::Unary || expr.kind == ExprKind::Binary ||
                             expr.kind == ExprKind::Cast || isElemental(expr) || shiftsInsideRows(expr);
  if (!goesByElement || (expr.builtin == ir::Builtin::Pure && expr.isImplicit)) {
    attempt_->hasFailed = true;
    return result;
  }
  for (const Expr& operand : expr.operands) {
    Value part = sliced(operand);
    if (result.shape.empty()) result.shape = std::move(part.shape);
  }
  return result;
}

/// Narrows a whole array or a section to the row that goes with the kernel's index.
Pointer Interpreter::slicedPlace(const Expr& expr, bool inLastDimension) {
  const bool isSection = expr.kind == ExprKind::Index;
  Pointer base = placeOf(isSection ? expr.operands[0] : expr);
  if (isSection) enterPlaneInFortran(base, expr);
  const bool crossesPlanes =
      isSection && base.shape.size() + 2 == expr.operands.size() && expr.operands.back().kind == ExprKind::Section;
  attempt_->hasFailed |= crossesPlanes;
  Pointer part = isSection ? elementInFortran(expr, base) : base;
  std::optional<size_t> dimension;
  for (size_t index = 0; index < base.shape.size(); ++index) {
    const bool varies =
        !isSection || (index + 1 < expr.operands.size() && expr.operands[index + 1].kind == ExprKind::Section);
    if (varies && (inLastDimension || !dimension)) dimension = index;
    if (isSection && !varies && index + 1 < expr.operands.size() && expr.operands[index + 1].type->rank > 0)
      attempt_->hasFailed = true;
  }
  const bool isPartOfArray = expr.kind == ExprKind::Member && expr.operands[0].type->rank > 0;
  attempt_->hasFailed |= isPartOfArray || expr.fromMacro || part.shape.size() != expr.type->rank;
  if (!attempt_->hasFailed) slice(expr, base, part, dimension);
  return part;
}

void Interpreter::slice(const Expr& array, const Pointer& base, Pointer& part, std::optional<size_t> dimension) {
  Kernel& kernel = attempt_->kernel;
  const Expr* section = dimension && array.kind == ExprKind::Index ? &array.operands[*dimension + 1] : nullptr;
  const auto isAbsent = [&](size_t operand) { return !section || section->operands[operand].kind == ExprKind::Absent; };
  const bool isLastOfResult =
      dimension &&
      std::ranges::none_of(section ? std::span(array.operands).subspan(*dimension + 2) : std::span<const Expr>(),
                           [](const Expr& subscript) { return subscript.kind == ExprKind::Section; }) &&
      (section || *dimension + 1 == base.shape.size());
  const std::optional<Poly> extent =
      part.shape.empty() ? std::nullopt : (isLastOfResult ? part.shape.back() : part.shape.front()).extent;
  if (!dimension || !isAbsent(2) || !extent) {
    attempt_->hasFailed = true;
    return;
  }
  const Poly first = isAbsent(0) ? base.shape[*dimension].lower : integer(section->operands[0]);
  if (attempt_->indices.empty()) {
    kernel.first = first;
    kernel.last = first + *extent - 1;
    kernel.index = symbols().between(kernel.first, kernel.last, kernel.depth).atoms().front();
    attempt_->indices.push_back(kernel.index);
  }
  const Poly offset = first - kernel.first;
  attempt_->hasFailed |= !symbols().equal(*extent, kernel.last - kernel.first + 1);
  kernel.slices.push_back({&array, section, *dimension, offset});
  kernel.weight = std::max<int>(kernel.weight, weight_ + array.type->rank);
  const auto rowElements = base.shape.size() == 1 ? Poly(1) : elementCount({base.shape.begin(), base.shape.end() - 1});
  if (*dimension + 1 != base.shape.size() || !base.offset || !rowElements || base.window) return;
  const Poly rowBytes = *rowElements * ir::innermostElement(array.type)->size;
  part.window = Window{*base.offset + (Poly::of(kernel.index) + offset - base.shape.back().lower) * rowBytes, rowBytes};
}

void Interpreter::noteStrayRead(const Value& held, const Cell& cell, const Expr& expr) {
  for (const Stmt* loop : held.writers) {
    if (attempt_ && attempt_->kernel.stmt == loop)
      log_.carried.push_back({cell, updateOf(expr), siteOf(expr)});
    else
      strayReads_.try_emplace({loop, cell}, siteOf(expr));
  }
}

/// A scalar that is read after its loop must be a reduction, and one that isn't read needs none.
void Interpreter::settleStrayReads() {
  std::set<const Stmt*> ranSequentially;
  for (const auto& [stmt, obstacle] : log_.sequential) {
    ranSequentially.insert(stmt);
    if (obstacle) trace_.obstacles.try_emplace(stmt, *obstacle);
  }
  std::set<const Expr*> needed;
  for (const Kernel& kernel : trace_.kernels) {
    if (ranSequentially.contains(kernel.stmt))
      trace_.obstacles.try_emplace(kernel.stmt, Obstacle::Kind::NoGain,
                                   "it also runs where the ranks don't work together");
    for (const auto& [key, site] : strayReads_) {
      if (key.first != kernel.stmt || !kernel.scalars.contains(key.second)) continue;
      const auto reduction = std::ranges::find(kernel.reductions, key.second, &Reduction::cell);
      if (reduction != kernel.reductions.end())
        needed.insert(reduction->site.expr);
      else
        trace_.obstacles.try_emplace(kernel.stmt, Obstacle::Kind::Dependence,
                                     words_.says(site, "reads") + ", which only the last iteration to write it knows");
    }
  }
  for (Kernel& kernel : trace_.kernels)
    std::erase_if(kernel.reductions, [&](const Reduction& each) {
      return entry_.isMain && !each.isArray && !needed.contains(each.site.expr);
    });
}

}  // namespace mpils::parallelize
