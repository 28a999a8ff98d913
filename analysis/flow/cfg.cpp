#include "analysis/flow/cfg.h"

#include <algorithm>
#include <utility>

#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::StmtKind;

class CfgBuilder {
 public:
  CfgBuilder(Cfg& cfg, const std::function<bool(const ir::Expr&)>& endsProgram)
      : cfg_(cfg), endsProgram_(endsProgram) {}

  void build() {
    cfg_.nodes_ = {{.kind = NodeKind::Entry}, {.kind = NodeKind::Exit}};
    open_ = {newEdge(Cfg::entry)};
    addBody(cfg_.function_.body, nullptr);
    connect(open_, Cfg::exit);
    for (const auto& [edge, label] : gotos_) {
      const auto found = labels_.find(label);
      connect({edge}, found == labels_.end() ? Cfg::exit : found->second);
    }
  }

 private:
  /// A successor that is still to be filled in.
  struct Edge {
    NodeId from;
    size_t index;
  };
  using Edges = std::vector<Edge>;
  struct Breakable {
    bool isLoop = false;
    size_t destructorCount = 0;
    Edges breaks;
    Edges continues;
  };

  Edge newEdge(NodeId from) {
    std::vector<NodeId>& successors = cfg_.nodes_[from].successors;
    successors.push_back(Cfg::exit);
    return {from, successors.size() - 1};
  }

  void connect(const Edges& edges, NodeId to) {
    for (const Edge& edge : edges) cfg_.nodes_[edge.from].successors[edge.index] = to;
  }

  static void append(Edges& to, const Edges& more) { to.insert(to.end(), more.begin(), more.end()); }

  NodeId addNode(NodeKind kind, const ir::Stmt& stmt, std::span<const ir::Expr> exprs) {
    const NodeId id = cfg_.nodes_.size();
    cfg_.nodes_.push_back({.kind = kind, .stmt = &stmt, .exprs = exprs});
    connect(open_, id);
    open_ = {newEdge(id)};
    return id;
  }

  static std::span<const ir::Expr> slice(const ir::Stmt& stmt, size_t first, size_t count) {
    first = std::min(first, stmt.exprs.size());
    return std::span(stmt.exprs).subspan(first, std::min(count, stmt.exprs.size() - first));
  }

  void addCleanups(size_t keep) {
    for (size_t index = destructors_.size(); index > keep; --index) {
      addNode(NodeKind::Cleanup, *destructors_[index - 1], slice(*destructors_[index - 1], 2, 1));
    }
  }

  void addBody(const std::vector<ir::Stmt>& body, const ir::Stmt* parent) {
    const size_t outer = destructors_.size();
    for (const ir::Stmt& stmt : body) {
      cfg_.stmts_[&stmt] = {NodeId(cfg_.nodes_.size()), parent, &body};
      addStmt(stmt);
    }
    addCleanups(outer);
    destructors_.resize(outer);
  }

  void addStmt(const ir::Stmt& stmt) {
    switch (stmt.kind) {
      case StmtKind::If: return addIf(stmt);
      case StmtKind::While:
      case StmtKind::Do: return addLoop(stmt);
      case StmtKind::DoWhile: return addDoWhile(stmt);
      case StmtKind::Switch: return addSwitch(stmt);
      case StmtKind::Break:
      case StmtKind::Continue: return addJump(stmt);
      case StmtKind::Block:
      case StmtKind::Case: addNode(NodeKind::Plain, stmt, {}); return addBody(stmt.body, &stmt);
      case StmtKind::Declare:
        addNode(NodeKind::Plain, stmt, slice(stmt, 0, 2));
        if (stmt.exprs.size() > 2) destructors_.push_back(&stmt);
        return;
      case StmtKind::Label: labels_[stmt.label] = addNode(NodeKind::Plain, stmt, {}); return;
      case StmtKind::Goto:
        addNode(NodeKind::Plain, stmt, {});
        gotos_.emplace_back(std::exchange(open_, {}).front(), stmt.label);
        return;
      case StmtKind::Return: return addReturn(stmt);
      case StmtKind::Expression:
      case StmtKind::Arithmetic:
      case StmtKind::Opaque: return addSimple(stmt);
    }
  }

  bool surelyEnds(const ir::Expr& expr) const {
    if (endsProgram_(expr)) return true;
    const bool runsAll =
        expr.kind == ir::ExprKind::Cast || expr.kind == ir::ExprKind::Assign || expr.kind == ir::ExprKind::Sequence;
    return runsAll && std::ranges::any_of(expr.operands, [&](const ir::Expr& each) { return surelyEnds(each); });
  }

  /// The `exit` or STOP that closes `main`. One after an earlier end is reached by a jump, as on an error.
  bool isNormalEnd(const ir::Stmt& stmt) const {
    const std::vector<ir::Stmt>& body = cfg_.function_.body;
    const auto first = std::ranges::find_if(body, [&](const ir::Stmt& each) {
      return each.kind == StmtKind::Return || (each.kind == StmtKind::Expression && surelyEnds(each.exprs.front()));
    });
    return cfg_.function_.isMain && first != body.end() && &*first == &stmt &&
           std::all_of(first + 1, body.end(), [](const ir::Stmt& each) { return each.kind == StmtKind::Return; });
  }

  void addSimple(const ir::Stmt& stmt) {
    const NodeId id = addNode(NodeKind::Plain, stmt, stmt.exprs);
    if (stmt.kind != StmtKind::Expression || stmt.exprs.empty() || !surelyEnds(stmt.exprs.front()) || isNormalEnd(stmt))
      return;
    cfg_.nodes_[id].successors.clear();
    open_.clear();
  }

  void addReturn(const ir::Stmt& stmt) {
    addNode(NodeKind::Plain, stmt, stmt.exprs);
    addCleanups(0);
    const ir::Expr* status = cfg_.function_.isMain && !stmt.exprs.empty() ? &stmt.exprs.front() : nullptr;
    const bool fails =
        status && (status->op == ir::Op::Negate || (status->kind == ir::ExprKind::Integer && status->integer));
    if (fails) cfg_.nodes_.back().successors.clear();
    open_.clear();
  }

  void addIf(const ir::Stmt& stmt) {
    const Edge otherwise = newEdge(addNode(NodeKind::Branch, stmt, stmt.exprs));
    addBody(stmt.body, &stmt);
    const Edges afterBody = std::exchange(open_, {otherwise});
    addBody(stmt.otherwise, &stmt);
    append(open_, afterBody);
  }

  static std::optional<bool> constantCondition(const ir::Stmt& loop) {
    if (loop.kind == StmtKind::Do) return std::nullopt;
    if (loop.exprs.empty() || loop.exprs.front().kind == ir::ExprKind::Absent) return true;
    const ir::Expr& condition = ir::withoutCasts(loop.exprs.front());
    return condition.kind == ir::ExprKind::Integer ? std::optional(condition.integer != 0) : std::nullopt;
  }

  Edges addLoopBody(const ir::Stmt& loop) {
    breakables_.push_back({.isLoop = true, .destructorCount = destructors_.size()});
    addBody(loop.body, &loop);
    const Breakable done = std::move(breakables_.back());
    breakables_.pop_back();
    append(open_, done.continues);
    return done.breaks;
  }

  void addLoop(const ir::Stmt& stmt) {
    const bool isCounted = stmt.kind == StmtKind::Do;
    if (isCounted) addNode(NodeKind::LoopStart, stmt, stmt.exprs);
    const bool isEndless = constantCondition(stmt) == true;
    const NodeId head = addNode(isEndless ? NodeKind::Plain : NodeKind::Branch, stmt, slice(stmt, 0, !isCounted));
    Edges after = isEndless ? Edges{} : Edges{newEdge(head)};
    append(after, addLoopBody(stmt));
    addNode(NodeKind::Step, stmt, slice(stmt, 1, !isCounted));
    connect(std::exchange(open_, after), head);
  }

  void addDoWhile(const ir::Stmt& stmt) {
    const NodeId head = addNode(NodeKind::Plain, stmt, {});
    Edges after = addLoopBody(stmt);
    const std::optional<bool> constant = constantCondition(stmt);
    const NodeId test = addNode(constant ? NodeKind::Plain : NodeKind::Branch, stmt, stmt.exprs);
    if (constant == false) return append(open_, after);
    if (!constant) after.push_back(newEdge(test));
    connect(std::exchange(open_, after), head);
  }

  void addSwitch(const ir::Stmt& stmt) {
    const NodeId test = addNode(NodeKind::Branch, stmt, stmt.exprs);
    const Edge noMatch = std::exchange(open_, {}).front();
    bool hasDefault = false;
    breakables_.push_back({.destructorCount = destructors_.size()});
    for (const ir::Stmt& arm : stmt.body) {
      const bool isDefault = arm.exprs.empty() && !std::exchange(hasDefault, true);
      open_.push_back(isDefault ? noMatch : newEdge(test));
      cfg_.stmts_[&arm] = {NodeId(cfg_.nodes_.size()), &stmt, &stmt.body};
      addStmt(arm);
    }
    if (!hasDefault) open_.push_back(noMatch);
    append(open_, breakables_.back().breaks);
    breakables_.pop_back();
  }

  void addJump(const ir::Stmt& stmt) {
    addNode(NodeKind::Plain, stmt, {});
    const bool isBreak = stmt.kind == StmtKind::Break;
    const auto target = std::find_if(breakables_.rbegin(), breakables_.rend(),
                                     [&](const Breakable& each) { return isBreak || each.isLoop; });
    if (target == breakables_.rend()) return;
    addCleanups(target->destructorCount);
    append(isBreak ? target->breaks : target->continues, std::exchange(open_, {}));
  }

  Cfg& cfg_;
  const std::function<bool(const ir::Expr&)>& endsProgram_;
  Edges open_;
  std::vector<Breakable> breakables_;
  std::vector<const ir::Stmt*> destructors_;
  std::unordered_map<Name, NodeId> labels_;
  std::vector<std::pair<Edge, Name>> gotos_;
};

Cfg::Cfg(const ir::Function& function, const std::function<bool(const ir::Expr&)>& endsProgram) : function_(function) {
  CfgBuilder(*this, endsProgram).build();
  findOrder();
  findCycles();
  findPostDominators();
}

bool Cfg::alwaysRuns(NodeId id) const {
  for (NodeId each = entry; each != noNode; each = nodes_[each].postDominator) {
    if (each == id) return true;
  }
  return false;
}

NodeId Cfg::nodeOf(const ir::Stmt& stmt) const {
  const auto found = stmts_.find(&stmt);
  return found == stmts_.end() ? noNode : found->second.node;
}

Cfg::ExprEntry Cfg::entryOf(const ir::Expr& expr) const {
  std::call_once(exprsIndexed_, [&] {
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      for (const ir::Expr& root : nodes_[id].exprs) {
        exprs_[&root] = {id, nullptr};
        ir::forEachExpr(root, [&](const ir::Expr& parent) {
          for (const ir::Expr& operand : parent.operands) exprs_[&operand] = {id, &parent};
        });
      }
    }
  });
  const auto found = exprs_.find(&expr);
  return found == exprs_.end() ? ExprEntry{} : found->second;
}

NodeId Cfg::nodeOf(const ir::Expr& expr) const { return entryOf(expr).node; }

const ir::Stmt* Cfg::stmtOf(const ir::Expr& expr) const {
  const NodeId id = nodeOf(expr);
  return id == noNode ? nullptr : nodes_[id].stmt;
}

const ir::Expr* Cfg::parentOf(const ir::Expr& expr) const { return entryOf(expr).parent; }

const ir::Stmt* Cfg::parentOf(const ir::Stmt& stmt) const {
  const auto found = stmts_.find(&stmt);
  return found == stmts_.end() ? nullptr : found->second.parent;
}

const std::vector<ir::Stmt>& Cfg::siblingsOf(const ir::Stmt& stmt) const { return *stmts_.at(&stmt).siblings; }

const ir::Stmt* Cfg::loopAround(const ir::Stmt& stmt) const {
  const ir::Stmt* outer = parentOf(stmt);
  while (outer && !ir::isLoop(*outer)) outer = parentOf(*outer);
  return outer;
}

bool Cfg::encloses(const ir::Stmt& outer, const ir::Stmt& inner) const {
  const ir::Stmt* stmt = &inner;
  while (stmt && stmt != &outer) stmt = parentOf(*stmt);
  return stmt != nullptr;
}

std::vector<NodeId> Cfg::controlledBy(NodeId branch, size_t successor) const {
  std::vector<NodeId> found;
  std::vector<bool> seen(nodes_.size());
  const auto visit = [&](NodeId id) {
    if (id == nodes_[branch].postDominator || id == branch || id == exit || seen[id]) return;
    seen[id] = true;
    found.push_back(id);
  };
  visit(nodes_[branch].successors[successor]);
  for (size_t next = 0; next < found.size();) std::ranges::for_each(nodes_[found[next++]].successors, visit);
  return found;
}

}  // namespace mpils::flow
