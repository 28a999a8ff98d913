#include "analysis/ranks/slice/slice.h"

#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/ranks/slice/arithmetic.h"
#include "analysis/store/culprit.h"
#include "analysis/store/memo.h"

namespace mpils::ranks {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;

/// Loops of so few passes go over the dimensions of space, and often work out how it is divided.
constexpr int64_t dimensionsOfSpace = 4;

bool isText(const Expr& expr) {
  const bool wraps = expr.kind == ExprKind::AddressOf || expr.kind == ExprKind::Cast;
  return expr.kind == ExprKind::String || (wraps && isText(expr.operands[0]));
}

class Slicer {
 public:
  explicit Slicer(const ir::Function& function) : function_(function), isNamed_(function.locals.size()) {}

  ir::Function run(Formulas formulas) {
    if (formulas == Formulas::CutDown) findFormulas(function_.body, false);
    ir::Function code{.name = function_.name,
                      .displayName = function_.displayName,
                      .language = function_.language,
                      .binding = function_.binding,
                      .isMain = function_.isMain,
                      .hasErrors = function_.hasErrors,
                      .returnType = function_.returnType,
                      .parameterCount = function_.parameterCount};
    for (const ir::Variable& local : function_.locals) {
      ir::Variable& variable = code.locals.emplace_back(local);
      variable.span = {};
      variable.dimensions = copyAll(local.dimensions);
    }
    code.body = copy(function_.body);
    return code;
  }

  std::vector<const Expr*> origins;

 private:
  void noteNames(const Expr& root) {
    ir::forEachExpr(root, [&](const Expr& expr) {
      if (expr.kind == ExprKind::Local && size_t(expr.integer) < isNamed_.size()) isNamed_[expr.integer] = true;
    });
  }

  void findFormulas(const std::vector<Stmt>& body, bool isInSweep) {
    for (size_t index = 0; index < body.size();) {
      auto [count, formula] = finder_.at(std::span(body).subspan(index), isInSweep);
      if (formula) {
        for (const Expr* input : formula->inputs) noteNames(*input);
        for (const Formula::Result& result : formula->results) {
          for (const Expr& part : result.place->operands) noteNames(part);
        }
        formulas_.emplace(&body[index], std::move(*formula));
        index += count;
        continue;
      }
      for (; count > 0; --count) {
        const Stmt& stmt = body[index++];
        for (const Expr& expr : stmt.exprs) {
          if (stmt.kind != StmtKind::Declare || &expr != stmt.exprs.data()) noteNames(expr);
        }
        findFormulas(stmt.body, isInSweep || isLongLoop(body, stmt, dimensionsOfSpace));
        findFormulas(stmt.otherwise, isInSweep);
      }
    }
  }

  ir::Span numberOf(const Expr& origin) {
    origins.push_back(&origin);
    return {static_cast<int32_t>(origins.size() - 1), -1};
  }

  Expr copy(const Expr& expr) {
    Expr result{expr.kind,       expr.op,        expr.builtin,        expr.fromMacro,
                expr.isImplicit, expr.isVirtual, expr.isConstAddress, expr.isSystemCall,
                numberOf(expr),  expr.type,      expr.name,           expr.integer,
                expr.real};
    result.operands.reserve(expr.operands.size());
    for (const Expr& operand : expr.operands) {
      if (expr.builtin != ir::Builtin::Output || !isText(operand)) result.operands.push_back(copy(operand));
    }
    return result;
  }

  std::vector<Expr> copyAll(const std::vector<Expr>& exprs) {
    std::vector<Expr> result;
    result.reserve(exprs.size());
    for (const Expr& expr : exprs) result.push_back(copy(expr));
    return result;
  }

  Stmt newStmt(StmtKind kind) {
    ++statements_;
    return {.kind = kind, .span = {statements_, statements_}};
  }

  std::vector<Stmt> copy(const std::vector<Stmt>& body) {
    std::vector<Stmt> result;
    result.reserve(body.size());
    for (size_t index = 0; index < body.size(); ++index) {
      const Stmt& stmt = body[index];
      if (const auto formula = formulas_.find(&stmt); formula != formulas_.end()) {
        condense(formula->second, result);
        index += formula->second.count - 1;
      } else if (!declaresUnusedNumber(stmt)) {
        Stmt& kept = result.emplace_back(newStmt(stmt.kind));
        kept.label = stmt.label;
        kept.exprs = copyAll(stmt.exprs);
        kept.body = copy(stmt.body);
        kept.otherwise = copy(stmt.otherwise);
      }
    }
    return result;
  }

  bool isUnusedLocal(const Expr& place) const {
    return place.kind == ExprKind::Local && size_t(place.integer) < isNamed_.size() && !isNamed_[place.integer];
  }

  bool declaresUnusedNumber(const Stmt& stmt) const {
    const bool isBare =
        stmt.kind == StmtKind::Declare && (stmt.exprs.size() == 1 || stmt.exprs[1].kind == ExprKind::Absent);
    return isBare && ir::isFloating(stmt.exprs[0].type) && isUnusedLocal(stmt.exprs[0]);
  }

  Expr assignmentTo(const Expr& place) {
    Expr assignment{.kind = ExprKind::Assign, .span = numberOf(place), .type = place.type};
    assignment.operands.push_back(copy(place));
    return assignment;
  }

  void condense(const Formula& formula, std::vector<Stmt>& into) {
    Stmt arithmetic = newStmt(StmtKind::Arithmetic);
    arithmetic.exprs.push_back({.kind = ExprKind::List});
    for (const Expr* input : formula.inputs) arithmetic.exprs[0].operands.push_back(copy(*input));
    for (const Formula::Result& result : formula.results) {
      if (result.constant || isUnusedLocal(*result.place)) continue;
      arithmetic.exprs.emplace_back(assignmentTo(*result.place)).integer = static_cast<int64_t>(result.inputs);
    }
    into.push_back(std::move(arithmetic));
    for (const Formula::Result& result : formula.results) {
      if (!result.constant || isUnusedLocal(*result.place)) continue;
      Expr& assignment =
          into.emplace_back(newStmt(StmtKind::Expression)).exprs.emplace_back(assignmentTo(*result.place));
      assignment.operands.push_back(copy(*result.constant));
    }
  }

  const ir::Function& function_;
  FormulaFinder finder_;
  boost::unordered_flat_map<const Stmt*, Formula> formulas_;  ///< By their first statements.
  std::vector<bool> isNamed_;  ///< Whether the slice reads the local, or takes its address.
  int32_t statements_ = 0;
};

}  // namespace

std::shared_ptr<const Slice> sliceOf(const std::shared_ptr<const ir::Function>& function, Formulas formulas) {
  using Key = std::pair<const ir::Function*, Formulas>;
  return store::memoOf<Key, Slice>(store::Work::Slice).get({function.get(), formulas}, [&] {
    const worker::Suspect suspect(store::culpritOf(*function));
    Slicer slicer(*function);
    auto code = ir::intern(slicer.run(formulas));
    return std::make_shared<const Slice>(function, code, std::move(slicer.origins), ownTraitsOf(*code));
  });
}

}  // namespace mpils::ranks
