#include "analysis/frontend/c/checked_calls.h"

#include <algorithm>
#include <map>

#include "analysis/ir/walk.h"

namespace mpils::frontend {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;

/// Follows an expansion along the way it takes when its MPI call returns MPI_SUCCESS.
class Success {
 public:
  /// The call, or its assignment to a variable of the user's, if that is all that happens on that way.
  const Expr* essenceOf(const Stmt& expansion) { return isIdle(expansion) && calls_ == 1 ? essence_ : nullptr; }

 private:
  bool areIdle(const std::vector<Stmt>& body) {
    return std::ranges::all_of(body, [&](const Stmt& stmt) { return isIdle(stmt); });
  }

  bool isIdle(const Stmt& stmt) {
    switch (stmt.kind) {
      case StmtKind::Block: return areIdle(stmt.body);
      case StmtKind::DoWhile: return areIdle(stmt.body) && valueOf(stmt.exprs[0]) == 0;
      case StmtKind::Expression: return valueOf(stmt.exprs[0]) || isHandler(ir::withoutCasts(stmt.exprs[0]));
      case StmtKind::Declare: {
        const bool isSet = stmt.exprs.size() > 1 && stmt.exprs[1].kind != ExprKind::Absent;
        const std::optional<int64_t> value = locals_[stmt.exprs[0].integer] =
            isSet ? valueOf(stmt.exprs[1]) : std::nullopt;
        return stmt.exprs.size() < 3 && (!isSet || value);
      }
      case StmtKind::If: {
        const auto test = valueOf(stmt.exprs[0]);
        return test && areIdle(*test != 0 ? stmt.body : stmt.otherwise);
      }
      default: return false;
    }
  }

  /// `check(code, "text", __FILE__, __LINE__)`: a function that is given the code and nothing else to work on.
  bool isHandler(const Expr& call) {
    const auto isText = [](const Expr& argument) {
      const Expr& bare = ir::withoutCasts(argument);
      return (bare.kind == ExprKind::AddressOf ? bare.operands[0] : bare).kind == ExprKind::String;
    };
    const auto isCode = [](const Expr& argument) {
      return ir::withoutCasts(argument).kind == ExprKind::MpiCall || ir::withoutCasts(argument).kind == ExprKind::Local;
    };
    return call.kind == ExprKind::Call && call.fromMacro && std::ranges::any_of(call.operands, isCode) &&
           std::ranges::all_of(call.operands,
                               [&](const Expr& argument) { return isText(argument) || valueOf(argument); });
  }

  std::optional<int64_t> valueOf(const Expr& expr) {
    switch (expr.kind) {
      case ExprKind::Integer: return expr.integer;
      case ExprKind::MpiConstant: return mpi::constant(expr.integer).value;
      case ExprKind::Cast: return valueOf(expr.operands[0]);
      case ExprKind::Local: return locals_.contains(expr.integer) ? locals_[expr.integer] : std::nullopt;
      case ExprKind::MpiCall:
        if (expr.fromMacro || !ir::routineOf(expr)->returnsErrorCode) return std::nullopt;
        essence_ = &expr;
        ++calls_;
        return 0;
      case ExprKind::Assign: return assign(expr);
      case ExprKind::Unary:
      case ExprKind::Binary: return compare(expr);
      default: return std::nullopt;
    }
  }

  std::optional<int64_t> assign(const Expr& assignment) {
    const Expr& place = assignment.operands[0];
    if (assignment.op != ir::Op::None || place.kind != ExprKind::Local) return std::nullopt;
    const bool isOwn = locals_.contains(place.integer);
    if (!isOwn && ir::withoutCasts(assignment.operands[1]).kind != ExprKind::MpiCall) return std::nullopt;
    const auto value = locals_[place.integer] = valueOf(assignment.operands[1]);
    if (!isOwn) essence_ = &assignment;
    return value;
  }

  std::optional<int64_t> compare(const Expr& test) {
    const auto left = valueOf(test.operands[0]), right = test.kind == ExprKind::Binary ? valueOf(test.operands[1]) : 0;
    if (!left || !right || (test.op != ir::Op::Not && test.op != ir::Op::Equal && test.op != ir::Op::NotEqual))
      return std::nullopt;
    return (*left == *right) == (test.op != ir::Op::NotEqual);
  }

  std::map<int64_t, std::optional<int64_t>> locals_;
  const Expr* essence_ = nullptr;
  int calls_ = 0;
};

/// The statements of one expansion share its span. Only one that stands for all of it can be replaced.
const Expr* checkedCallAt(const std::vector<Stmt>& body, const Stmt& stmt) {
  if (!stmt.fromMacro || std::ranges::count(body, stmt.span, &Stmt::span) != 1) return nullptr;
  int written = 0;
  ir::forEachExpr(stmt, [&](const Expr& expr) { written += expr.kind == ExprKind::MpiCall && !expr.fromMacro; });
  return written == 1 ? Success().essenceOf(stmt) : nullptr;
}

bool hasCheckedCall(const std::vector<Stmt>& body) {
  return std::ranges::any_of(body, [&](const Stmt& stmt) {
    return stmt.fromMacro ? checkedCallAt(body, stmt) != nullptr
                          : hasCheckedCall(stmt.body) || hasCheckedCall(stmt.otherwise);
  });
}

void unwrap(std::vector<Stmt>& body) {
  for (Stmt& stmt : body) {
    if (const Expr* call = checkedCallAt(body, stmt)) {
      stmt = Stmt{.kind = StmtKind::Expression, .span = stmt.span, .exprs = {*call}};
    } else if (!stmt.fromMacro) {
      unwrap(stmt.body);
      unwrap(stmt.otherwise);
    }
  }
}

}  // namespace

void unwrapCheckedCalls(ir::Unit& unit) {
  for (auto& function : unit.functions) {
    if (!hasCheckedCall(function->body)) continue;
    ir::Function copy = *function;
    unwrap(copy.body);
    function.function = ir::intern(std::move(copy));
  }
}

}  // namespace mpils::frontend
