// A construct is code that might be a hand-written collective: sends and receives that talk only to each other, with
// the statements around them that do nothing else.
#pragma once

#include <span>
#include <vector>

#include "analysis/flow/facts.h"
#include "analysis/ir/buffers.h"
#include "analysis/rules/rule.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/upgrade/data_step.h"

namespace mpils::rules {

/// Neighbouring statements that one call would replace. Each rank runs one piece of a construct.
struct Piece {
  std::span<const ir::Stmt> stmts;
  std::vector<ir::BufferArgument> buffers;
  const ir::Expr* unit = nullptr;  ///< The count of one block.
  /// Copies and clearings just before it, which say what its variables start with.
  std::vector<DataStep> leads;
};

struct Construct {
  struct Variable {
    const ir::Expr* base = nullptr;
    bool isBlocked = false;  ///< Messages name different parts of it.
  };

  const ir::Function* function = nullptr;
  std::vector<const ir::Expr*> calls;  ///< In the order of the text.
  std::vector<Piece> pieces;
  std::vector<Variable> variables;
  std::vector<DataStep> steps;  ///< Inside the pieces.
  ir::Op op = ir::Op::None;     ///< What the steps combine with.

  /// Of the variable that a place or an address lies in; the number of variables if it is none of them.
  size_t indexOf(const ir::Expr& expr) const;
  bool holds(const flow::Cfg& cfg, const ir::Stmt& stmt) const;
  /// Whether the pieces leave the value of `expr` alone; of an address, where it points.
  bool isSteady(const flow::Facts& facts, const ir::Expr& expr) const;
  /// The reads outside the pieces that may see what they write to `region`.
  flow::Trace readsOutside(const flow::Facts& facts, const flow::Region* region) const;
};

/// Whom each rank's data is for.
enum class Partners : uint8_t { AllRanks, Neighbours };

/// The program's candidates, larger ones before those that they hold.
std::vector<Construct> findConstructs(const Context& context, Partners partners);

/// Whether the call's communicator may be one that the program has given a topology.
bool mayUseTopology(const flow::Facts& facts, const ir::Expr& call);

}  // namespace mpils::rules
