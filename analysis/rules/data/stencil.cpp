#include "analysis/rules/data/stencil.h"

#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {

using ir::Expr;
using ir::ExprKind;
using ir::Op;

namespace {

constexpr int64_t maxWidth = 4;

bool isElement(const Expr& expr) { return expr.kind == ExprKind::Index && expr.type->kind != ir::TypeKind::Pointer; }

class Finder {
 public:
  Finder(const flow::Facts& facts, const ir::Function& function) : facts_(facts), function_(function) {}

  std::vector<Stencil> run() {
    ir::forEachStmt(function_.body, [&](const ir::Stmt& stmt) {
      if (const auto loop = facts_.cfg(function_).countedLoop(stmt)) scanLoop(stmt, *loop);
      if (stmt.kind == ir::StmtKind::Expression && isFortran(function_.language)) scanSections(stmt);
    });
    return std::move(found_);
  }

 private:
  /// `rank * n`: the offset of a block of n elements.
  bool isBlockLength(const ir::Poly& length) const {
    bool found = false;
    ir::forEachExpr(function_.body, [&](const Expr& expr) {
      for (size_t side = 0; expr.kind == ExprKind::Binary && expr.op == Op::Multiply && side < 2; ++side) {
        found |= facts_.spreadOf(function_, expr.operands[side]).meaning == flow::Meaning::Rank &&
                 facts_.linearOf(function_, expr.operands[1 - side]) == length;
      }
    });
    return found;
  }

  bool isShare(const Stencil& stencil) const {
    const std::optional<ir::Poly> first = facts_.linearOf(function_, *stencil.first);
    const std::optional<ir::Poly> end = facts_.linearOf(function_, *stencil.limit);
    if (!first || !end) return false;
    const ir::Poly length = *end + (stencil.limitOffset + 1) - *first;
    const flow::Spread limit = facts_.spreadOf(function_, *stencil.limit);
    const bool isDivided = limit.fromSize || limit.kind == flow::SpreadKind::RankFunction;
    if (length.atoms().size() == 2)
      return isDivided && length.offset() == 1 + stencil.limitOffset && first->offset() == 0;
    // From 0, or from 2 in Fortran, there is no room for a ghost cell or the sweep leaves one out on purpose.
    if (first->constant() < 1) return false;
    return (isDivided && length.atoms().size() == 1 && length.offset() == 0) || isBlockLength(length);
  }

  void add(Stencil stencil, const Expr& element, int64_t shift) {
    stencil.array = facts_.regionOf(function_, element);
    if (shift == 0 || std::abs(shift) > maxWidth || !stencil.array) return;
    auto known = std::ranges::find_if(
        found_, [&](const Stencil& each) { return each.sweep == stencil.sweep && each.array == stencil.array; });
    if (known == found_.end()) known = found_.insert(known, stencil);
    if (known->dimension != stencil.dimension) return;
    (shift < 0 ? known->below : known->above) = &element;
    known->width = std::max(known->width, std::abs(shift));
  }

  void scanLoop(const ir::Stmt& sweep, const ir::CountedLoop& loop) {
    if (loop.stride != 1 && (loop.stride != -1 || loop.limitOffset != 0)) return;
    Stencil stencil{&function_, &sweep, loop.first, loop.limit, loop.limitOffset, loop.variable};
    if (loop.stride == -1) std::swap(stencil.first, stencil.limit);
    if (!isShare(stencil)) return;
    const flow::Cfg& cfg = facts_.cfg(function_);
    std::vector<const Expr*> reads;
    bool testsPosition = false;
    ir::forEachExpr(sweep.body, [&](const Expr& expr) {
      const bool compares = expr.kind == ExprKind::Binary && expr.op >= Op::Equal && expr.op <= Op::GreaterEqual;
      testsPosition |= compares && ir::isSameExpr(expr.operands[0], *loop.variable);
      if (isElement(expr) && (expr.type->kind != ir::TypeKind::Array || expr.type->rank > 0)) reads.push_back(&expr);
    });
    std::erase_if(reads, [&](const Expr* element) {
      const Expr* parent = cfg.parentOf(*element);
      return parent && parent->kind == ExprKind::Assign && element == parent->operands.data();
    });
    if (testsPosition) return;
    for (const Expr* element : reads) {
      const std::vector<const Expr*> subscripts = subscriptsOf(*element);
      for (stencil.dimension = 0; stencil.dimension < subscripts.size(); ++stencil.dimension) {
        const Expr& subscript = ir::withoutCasts(*subscripts[stencil.dimension]);
        stencil.isFlat = subscript.operands.empty() || !ir::isSameExpr(subscript.operands[0], *loop.variable) ||
                         ir::withoutCasts(subscript.operands.back()).kind != ExprKind::Integer;
        add(stencil, *element, shiftOf(subscript, *loop.variable).value_or(0));
      }
    }
  }

  /// `u(0:n-1) - u(1:n)`. The block is the section that starts at 1 or at a plain variable.
  void scanSections(const ir::Stmt& sweep) {
    std::vector<const Expr*> sections;
    ir::forEachExpr(sweep, [&](const Expr& expr) {
      if (isElement(expr) && expr.type->rank > 0) sections.push_back(&expr);
    });
    const Expr& action = sweep.exprs.front();
    const Expr* written = action.kind == ExprKind::Assign ? action.operands.data() : nullptr;
    const auto startOf = [&](const Expr* array, size_t dimension) {
      const bool isSection =
          dimension + 1 < array->operands.size() && array->operands[dimension + 1].kind == ExprKind::Section;
      return isSection ? facts_.linearOf(function_, array->operands[dimension + 1].operands[0]) : std::nullopt;
    };
    for (const Expr* block : sections) {
      for (size_t dimension = 0; dimension + 1 < block->operands.size(); ++dimension) {
        const std::optional<ir::Poly> start = startOf(block, dimension);
        if (!start || start->offset() != (start->constant() ? 1 : 0)) continue;
        const std::vector<Expr>& bounds = block->operands[dimension + 1].operands;
        const Stencil stencil{
            .function = &function_, .sweep = &sweep, .first = &bounds[0], .limit = &bounds[1], .dimension = dimension};
        if (!isShare(stencil)) continue;
        for (const Expr* other : sections) {
          if (other != written) add(stencil, *other, flow::distance(start, startOf(other, dimension)).value_or(0));
        }
      }
    }
  }

  const flow::Facts& facts_;
  const ir::Function& function_;
  std::vector<Stencil> found_;
};

}  // namespace

std::optional<int64_t> shiftOf(const Expr& subscript, const Expr& variable) {
  const Expr& bare = ir::withoutCasts(subscript);
  if (ir::isSameExpr(bare, variable)) return 0;
  if (bare.kind != ExprKind::Binary) return std::nullopt;
  const Expr& right = ir::withoutCasts(bare.operands[1]);
  const bool isShift = (bare.op == Op::Add || bare.op == Op::Subtract) && right.kind == ExprKind::Integer;
  if (isShift && ir::isSameExpr(bare.operands[0], variable)) return bare.op == Op::Add ? right.integer : -right.integer;
  if (bare.op != Op::Add && bare.op != Op::Subtract && bare.op != Op::Multiply) return std::nullopt;
  const std::optional<int64_t> left = shiftOf(bare.operands[0], variable);
  return left ? left : shiftOf(right, variable);
}

std::vector<const Expr*> subscriptsOf(const Expr& element) {
  const Expr& base = element.operands.front();
  const Expr& array = base.kind == ExprKind::AddressOf ? base.operands.front() : base;
  std::vector<const Expr*> subscripts =
      array.kind == ExprKind::Index ? subscriptsOf(array) : std::vector<const Expr*>();
  const size_t count = array.type->rank > 0 ? element.operands.size() - 1 : 1;
  for (const Expr& subscript : std::span(element.operands).subspan(1, count)) subscripts.push_back(&subscript);
  return subscripts;
}

std::vector<Stencil> findStencils(const flow::Facts& facts, const ir::Function& function) {
  const flow::SpreadDigest spreads = facts.spreadsIn(function);
  const bool mayHaveShares = spreads.anyFromSize || spreads.anyDiffers;
  return mayHaveShares ? Finder(facts, function).run() : std::vector<Stencil>();
}

}  // namespace mpils::rules
