// One function's statements as a graph, so that `goto` needs no special care, with the way up from any node of its IR.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "analysis/ir/loops.h"
#include "analysis/ir/unit.h"

namespace mpils::flow {

using NodeId = uint32_t;
constexpr NodeId noNode = UINT32_MAX;

enum class NodeKind : uint8_t {
  Entry,
  Exit,
  Plain,      ///< A whole simple statement; or, without expressions, the start of a Block, Case or DoWhile.
  Branch,     ///< The test of an If, Switch or loop. That of a Do has no expressions: see LoopStart.
  LoopStart,  ///< A Do evaluates its bounds and sets its variable.
  Step,       ///< The step of a While, or a Do's increment.
  Cleanup,    ///< The destructor of a Declare, where its body ends.
};

struct Node {
  NodeKind kind = NodeKind::Plain;
  const ir::Stmt* stmt = nullptr;   ///< Null for Entry and Exit.
  std::span<const ir::Expr> exprs;  ///< What runs here.
  /// Of a two-way Branch: {true, false}. Empty where the program ends: exit, STOP, MPI_Abort, a helper that does so, or
  /// main's return of a failure.
  std::vector<NodeId> successors;
  std::vector<NodeId> predecessors;
  /// Where the ways out of this node meet again. Ways that end the program don't count, unless all do.
  NodeId postDominator = noNode;
};

class Cfg {
 public:
  static constexpr NodeId entry = 0;
  static constexpr NodeId exit = 1;

  /// `endsProgram` says which calls never return.
  Cfg(const ir::Function& function, const std::function<bool(const ir::Expr&)>& endsProgram);

  const ir::Function& function() const { return function_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  /// The reachable nodes in reverse postorder: each after its predecessors, back edges aside.
  const std::vector<NodeId>& order() const { return order_; }
  /// The position in order(), or noNode if it is unreachable.
  uint32_t positionOf(NodeId id) const { return positions_[id]; }
  /// Whether some way leads from the node to the function's end.
  bool reachesExit(NodeId id) const { return reachesExit_[id]; }
  /// Whether every way through the function passes the node, those that end the program aside.
  bool alwaysRuns(NodeId id) const;
  /// Whether the node may run again before the function returns.
  bool isInCycle(NodeId id) const { return isInCycle_[id]; }

  /// The first node that the statement runs.
  NodeId nodeOf(const ir::Stmt& stmt) const;
  bool has(const ir::Stmt& stmt) const { return stmts_.contains(&stmt); }
  /// noNode, or null, for an expression that is not in the body.
  NodeId nodeOf(const ir::Expr& expr) const;
  const ir::Stmt* stmtOf(const ir::Expr& expr) const;
  /// Null for one of a statement's `exprs`.
  const ir::Expr* parentOf(const ir::Expr& expr) const;
  /// Null at the top of the function.
  const ir::Stmt* parentOf(const ir::Stmt& stmt) const;
  /// The `body` or `otherwise` that holds the statement.
  const std::vector<ir::Stmt>& siblingsOf(const ir::Stmt& stmt) const;
  /// The innermost While, DoWhile or Do around the statement, or null.
  const ir::Stmt* loopAround(const ir::Stmt& stmt) const;
  std::optional<ir::CountedLoop> countedLoop(const ir::Stmt& loop) const {
    return ir::countedLoop(siblingsOf(loop), loop);
  }
  /// Whether `inner` is `outer` or lies in it.
  bool encloses(const ir::Stmt& outer, const ir::Stmt& inner) const;
  /// The nodes that run or don't depending on a Branch: those before its post-dominator, by way of one successor.
  std::vector<NodeId> controlledBy(NodeId branch, size_t successor) const;

 private:
  friend class CfgBuilder;
  struct StmtEntry {
    NodeId node = noNode;
    const ir::Stmt* parent = nullptr;
    const std::vector<ir::Stmt>* siblings = nullptr;
  };
  struct ExprEntry {
    NodeId node = noNode;
    const ir::Expr* parent = nullptr;
  };

  ExprEntry entryOf(const ir::Expr& expr) const;
  void findOrder();
  void findCycles();
  void findPostDominators();

  const ir::Function& function_;
  std::vector<Node> nodes_;
  std::vector<NodeId> order_;
  std::vector<uint32_t> positions_;
  std::vector<bool> reachesExit_;
  std::vector<bool> isInCycle_;
  boost::unordered_flat_map<const ir::Stmt*, StmtEntry> stmts_;
  // Few functions are ever asked about their expressions, so this index is built on first use.
  mutable std::once_flag exprsIndexed_;
  mutable boost::unordered_flat_map<const ir::Expr*, ExprEntry> exprs_;
};

}  // namespace mpils::flow
