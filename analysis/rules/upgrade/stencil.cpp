#include "analysis/rules/upgrade/stencil.h"

#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/rules/upgrade/advice.h"

namespace mpils::rules {
namespace {

using flow::Access;
using ir::ExprKind;

bool isLess(const std::optional<ir::Poly>& left, const std::optional<ir::Poly>& right) {
  return flow::distance(left, right) > 0;
}

std::optional<ir::Poly> substitute(const std::optional<ir::Poly>& form, const flow::Region* variable,
                                   const ir::Poly& value) {
  return form ? std::optional(form->with(variable->id, value)) : std::nullopt;
}

/// Whether two pointers get fresh memory, and after that are only ever swapped: `old = u; u = v; v = old`.
bool areSwappedPair(const ir::Function& function, const flow::Region* left, const flow::Region* right) {
  const auto isLocalTarget = [&](const flow::Region* region) {
    return region && region->kind == flow::RegionKind::Target && region->parent->kind == flow::RegionKind::Local &&
           region->parent->local >= function.parameterCount;
  };
  if (left == right || !isLocalTarget(left) || !isLocalTarget(right)) return false;
  const auto localOf = [](const ir::Expr& expr) {
    return ir::withoutCasts(expr).kind == ExprKind::Local ? ir::withoutCasts(expr).integer : -1;
  };
  const auto isOfPair = [&](const ir::Expr& expr) {
    return localOf(expr) == left->parent->local || localOf(expr) == right->parent->local;
  };
  const auto sidesOf = [](const ir::Stmt& stmt) -> const std::vector<ir::Expr>* {
    if (stmt.kind == ir::StmtKind::Declare) return stmt.exprs.size() > 1 ? &stmt.exprs : nullptr;
    const bool assigns = stmt.kind == ir::StmtKind::Expression && stmt.exprs[0].kind == ExprKind::Assign &&
                         stmt.exprs[0].op == ir::Op::None;
    return assigns ? &stmt.exprs[0].operands : nullptr;
  };
  int unexplained = 0;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    const bool mayChange =
        expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign || expr.kind == ExprKind::AddressOf;
    unexplained += mayChange && isOfPair(expr.operands.front());
    if (expr.builtin == ir::Builtin::Swap && std::ranges::all_of(expr.operands, [&](const ir::Expr& each) {
          return ir::placeAt(each) && isOfPair(*ir::placeAt(each));
        }))
      unexplained -= 2;
  });
  const auto explain = [&](const edit::Body& body) {
    for (size_t index = 0; index < body.size(); ++index) {
      const auto* sides = sidesOf(body[index]);
      if (!sides || !isOfPair((*sides)[0])) continue;
      const ir::Expr& value = ir::withoutCasts((*sides)[1]);
      unexplained += body[index].kind == ir::StmtKind::Declare;
      unexplained -= value.builtin == ir::Builtin::Allocate || value.builtin == ir::Builtin::AllocateZeroed ||
                     value.kind == ExprKind::Absent;
      const auto* saved = index > 0 ? sidesOf(body[index - 1]) : nullptr;
      const auto* restored = index + 1 < body.size() ? sidesOf(body[index + 1]) : nullptr;
      if (saved && restored && isOfPair(value) && localOf((*saved)[1]) == localOf((*sides)[0]) &&
          localOf((*restored)[0]) == localOf(value) && localOf((*restored)[1]) == localOf((*saved)[0]))
        unexplained -= 2;
    }
  };
  explain(function.body);
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
    explain(stmt.body);
    explain(stmt.otherwise);
  });
  return unexplained == 0;
}

class Splitter {
 public:
  Splitter(const flow::Facts& facts, const ir::Function& function, const ir::CountedLoop& loop)
      : facts_(facts), function_(function), loop_(loop), variable_(facts.regionOf(function, *loop.variable)) {}

  bool allows(const Exchange& exchange) {
    const auto first = facts_.linearOf(function_, *loop_.first), limit = facts_.linearOf(function_, *loop_.limit);
    if (!first || !limit || !collectAccesses() || !hasIndependentIterations()) return false;
    second_ = *first + 1;
    lastButOne_ = *limit - (loop_.includesLimit() ? 1 : 2);
    return std::ranges::all_of(exchange.calls, [&](const Exchange::Call& call) {
      const flow::Effects& own = facts_.effectsOf(function_, *call.stmt);
      const auto interiorAvoids = [&](const std::vector<Access>& accesses, const Access& memory) {
        return std::ranges::all_of(accesses, [&](const Access& access) { return avoids(access, memory); });
      };
      return std::ranges::all_of(
                 own.writes,
                 [&](const Access& in) { return interiorAvoids(reads_, in) && interiorAvoids(writes_, in); }) &&
             std::ranges::all_of(own.reads, [&](const Access& out) { return interiorAvoids(writes_, out); });
    });
  }

 private:
  /// Of one iteration. The loop is copied, so it must have no labels; its order changes, so nothing but memory.
  bool collectAccesses() {
    const flow::Effects& whole = facts_.effectsOf(function_, *loop_.written);
    if (!variable_ || whole.does != flow::Behaviour() || whole.mayLeave || whole.mayBeEntered ||
        isReadAfter(facts_, function_, *loop_.written, variable_))
      return false;
    for (const ir::Stmt& stmt : loop_.loop->body) {
      const flow::Effects& effects = facts_.effectsOf(function_, stmt);
      if (effects.mayLeave) return false;
      reads_.insert(reads_.end(), effects.reads.begin(), effects.reads.end());
      writes_.insert(writes_.end(), effects.writes.begin(), effects.writes.end());
    }
    return true;
  }

  bool mayShare(const flow::Region* left, const flow::Region* right) const {
    return facts_.mayOverlap(left, right) && !areSwappedPair(function_, left, right);
  }

  /// A scalar that each iteration sets before it reads it, and that nothing reads afterwards.
  bool isPrivate(const flow::Region* region) const {
    if (!region || region->kind != flow::RegionKind::Local || region->type->kind == ir::TypeKind::Array ||
        isReadAfter(facts_, function_, *loop_.written, region))
      return false;
    const flow::Cfg& cfg = facts_.cfg(function_);
    const flow::Trace carried = facts_.readsAfter(function_, cfg.nodeOf(*loop_.loop), region);
    return carried.isComplete && std::ranges::none_of(carried.sites, [&](const ir::Site& read) {
             return read.function == &function_ && cfg.encloses(*loop_.written, *cfg.stmtOf(*read.expr));
           });
  }

  /// Whether one subscript shows that no two iterations reach the same element.
  bool staysInOwnIteration(const Access& write, const Access& other) const {
    if (write.region != other.region || write.ranges.size() != other.ranges.size()) return false;
    for (size_t index = 0; index < write.ranges.size(); ++index) {
      const flow::IndexRange& range = write.ranges[index];
      if (range != other.ranges[index] || !range.first || !range.last) continue;
      const int64_t stride = range.first->coefficientOf(variable_->id);
      if (stride > 0 && isLess(range.last, *range.first + stride)) return true;
    }
    return false;
  }

  bool hasIndependentIterations() const {
    return std::ranges::all_of(writes_, [&](const Access& write) {
      const auto isApart = [&](const Access& other) {
        return !mayShare(write.region, other.region) || staysInOwnIteration(write, other);
      };
      return isPrivate(write.region) || (std::ranges::all_of(reads_, isApart) && std::ranges::all_of(writes_, isApart));
    });
  }

  /// Whether the interior iterations keep clear of `memory`.
  bool avoids(const Access& access, const Access& memory) const {
    if (!mayShare(access.region, memory.region)) return true;
    if (access.region != memory.region || access.ranges.size() != memory.ranges.size()) return false;
    for (size_t index = 0; index < access.ranges.size(); ++index) {
      const flow::IndexRange &range = access.ranges[index], &other = memory.ranges[index];
      const auto grows = [&](const std::optional<ir::Poly>& end) {
        return end && end->coefficientOf(variable_->id) >= 0;
      };
      if (grows(range.first) && isLess(other.last, substitute(range.first, variable_, second_))) return true;
      if (grows(range.last) && isLess(substitute(range.last, variable_, lastButOne_), other.first)) return true;
    }
    return false;
  }

  const flow::Facts& facts_;
  const ir::Function& function_;
  const ir::CountedLoop& loop_;
  const flow::Region* variable_;
  ir::Poly second_, lastButOne_;
  std::vector<Access> reads_, writes_;
};

}  // namespace

bool canSplitStencil(const flow::Facts& facts, const Exchange& exchange, const ir::CountedLoop& loop) {
  return Splitter(facts, *exchange.function, loop).allows(exchange);
}

void splitStencil(edit::Editor& editor, const ir::CountedLoop& loop, const edit::Code& waits) {
  const std::string first = editor.operand(*loop.first), limit = editor.text(*loop.limit);
  if (!editor.canDuplicate(*loop.written)) editor.fail();
  const auto literal = literalOf(*loop.first);

  edit::Code code{edit::copyOf(*loop.written, {{loop.first->span, editor.shifted(*loop.first, 1)},
                                               {loop.limit->span, editor.shifted(*loop.limit, -1)}})};
  code.insert(code.end(), waits.begin(), waits.end());
  // One stride from the first iteration to the last, which may be the same one.
  const std::string stride = literal ? editor.shifted(*loop.limit, -*literal - !loop.includesLimit())
                                     : editor.shifted(*loop.limit, -!loop.includesLimit()) + " - " + first;
  const bool isPositive = literal && literalOf(*loop.limit) > *literal + 1;
  if (editor.isFortran()) {
    if (loop.loop->exprs.size() > 3 && loop.loop->exprs[3].kind != ExprKind::Absent) editor.fail();
    code.push_back(edit::copyOf(
        *loop.written,
        {{loop.limit->span, limit + ", " + (isPositive ? stride : editor.keyword("max") + "(" + stride + ", 1)")}}));
  } else {
    const ir::Expr& step = loop.loop->exprs[1];
    if (!editor.canQuote(step)) editor.fail();
    const std::string variable = editor.text(step.operands.front());
    code.push_back(
        edit::copyOf(*loop.written,
                     {{step.span, variable + " += " + (isPositive ? stride : stride + " > 0 ? " + stride + " : 1")}}));
  }
  editor.replace(*loop.written, code);
}

}  // namespace mpils::rules
