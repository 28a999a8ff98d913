// The shapes of calls, loops and places that many rules and fixes look for, the same in every language.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/flow/facts.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/loops.h"
#include "analysis/ir/program.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {

/// The plain routine for an operation: standard mode, ordinary counts.
const mpi::Routine& routineFor(mpi::Operation operation, mpi::Form form = mpi::Form::Blocking);
std::string routineName(const ir::Expr& call);
/// Whether it is an MPI call that has the message's destination, or its source, as an argument.
bool sendsMessage(const ir::Expr& call);
bool receivesMessage(const ir::Expr& call);
bool isBlockingTransfer(const ir::Expr& call);
bool isConstant(const ir::Expr* expr, mpi::Meaning meaning);
/// The argument of role Request or Requests, or null.
const ir::Expr* requestArgumentOf(const ir::Expr& call);
/// False if `argument` is null or says to ignore the status.
bool keepsStatus(const ir::Expr* argument);

/// The variable or field under subscripts, offsets and addresses: `u` in `&u[n + 1]`. Null if there is none.
const ir::Expr* baseOf(const ir::Expr& expr);
/// Whether `address` names a variable or its first element, and no part further in.
bool isStartOfVariable(const ir::Function& function, const ir::Expr& address);
/// What the source calls `baseOf(expr)`.
std::string nameOf(const ir::Program& program, const ir::Function& function, const ir::Expr& expr);
/// Whether `part` occurs in it, by ir::isSameExpr.
bool mentions(const ir::Expr& whole, const ir::Expr& part);
bool mentions(const ir::Stmt& whole, const ir::Expr& part);
/// The parameter that `expr` is, or that it refers to as a dummy argument or reference does.
std::optional<size_t> parameterOf(const ir::Function& function, const ir::Expr& expr);

/// The statements of a body without labels and empty blocks, which is what a labelled CONTINUE leaves.
std::vector<const ir::Stmt*> activeStatements(const std::vector<ir::Stmt>& body);

/// Whether the program calls code that is not at hand, which may make MPI calls of its own.
bool callsMissingCode(const flow::Facts& facts);

}  // namespace mpils::rules
