#include "analysis/rules/collective/exceptions.h"

#include "analysis/ir/exceptions.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {
namespace {

using flow::NodeId;
using ir::Stmt;

template <class Code>
bool mayThrow(const Code& body) {
  bool found = false;
  ir::forEachStmt(body, [&](const Stmt& stmt) { found |= ir::isCaughtThrow(stmt); });
  ir::forEachExpr(body, [&](const ir::Expr& expr) {
    found |= ir::isCall(expr) || expr.kind == ir::ExprKind::Builtin || expr.kind == ir::ExprKind::Unknown;
  });
  return found;
}

class ThrowFinder {
 public:
  ThrowFinder(const flow::Facts& facts, EvidenceFinder& evidence, Collectives& collectives)
      : facts_(facts), evidence_(evidence), collectives_(collectives) {}

  void examine(const ir::Function& function, const Stmt& attempt) {
    const flow::Cfg& cfg = facts_.cfg(function);
    findLoneHandler(function, attempt);
    attempt_ = {&function, &attempt};
    seen_.clear();
    const auto thrown = throwIn(function, attempt.body[0].body, cfg.nodeOf(attempt.body[1]));
    if (thrown && !thrown->collective.empty()) found.push_back(*thrown);
  }

  std::vector<Parting> found;

 private:
  /// Empty unless the rank decides who takes that side of an `if`.
  std::optional<Parting> partingAt(const ir::Function& function, const Stmt& stmt, size_t side) {
    if (stmt.kind != ir::StmtKind::If) return std::nullopt;
    const Division& division = evidence_.divisionAt(function, facts_.cfg(function).nodeOf(stmt));
    if (division.evidence.kind != Evidence::Kind::Rank || division.absence.at(side) != Division::Absence::Always)
      return std::nullopt;
    return Parting{.test = {&function, stmt.exprs.data()},
                   .evidence = division.evidence,
                   .isOneRank = division.isOneRank.at(side),
                   .isAllButOne = division.isOneRank.at(1 - side)};
  }

  /// All that may throw stands under one test of the rank.
  void findLoneHandler(const ir::Function& function, const Stmt& attempt) {
    std::optional<Parting> parting;
    for (const Stmt& stmt : attempt.body[0].body) {
      if (!mayThrow(stmt)) continue;
      if (parting || mayThrow(stmt.otherwise)) return;
      parting = partingAt(function, stmt, 0);
      if (!parting) return;
    }
    const flow::Cfg& cfg = facts_.cfg(function);
    const flow::Node& handler = cfg[cfg.nodeOf(attempt.body[1])];
    if (!parting || handler.successors.empty()) return;
    parting->collective = collectives_.surelyBetween(function, handler.successors[0], handler.postDominator);
    if (!parting->collective.empty() && cfg.encloses(attempt.body[1], *cfg.stmtOf(*parting->collective.front().expr)))
      found.push_back(std::move(*parting));
  }

  /// Whether the rank goes on after the statement's `throw`, without a collective of the handler's own.
  bool isSwallowed(const Stmt& stmt) const {
    if (stmt.kind != ir::StmtKind::Expression || !ir::isThrow(stmt.exprs[0])) return false;
    const auto [function, attempt] = attempt_;
    const Stmt* handler = ir::handlerFor(*attempt, stmt.exprs[0]);
    if (!handler) return false;
    const flow::Cfg& cfg = facts_.cfg(*function);
    bool joins = false;
    ir::forEachStmt(handler->body,
                    [&](const Stmt& each) { joins |= collectives_.mayBeAt(*function, cfg.nodeOf(each)); });
    return !joins && cfg.reachesExit(cfg.nodeOf(handler->body.front()));
  }

  /// The first of the statements that throws on some ranks, with the first collective that the others make before
  /// `end`.
  std::optional<Parting> throwIn(const ir::Function& function, const std::vector<Stmt>& body, NodeId end) {
    const flow::Cfg& cfg = facts_.cfg(function);
    for (size_t index = 0; index < body.size(); ++index) {
      const Stmt& stmt = body[index];
      const bool throws = stmt.kind == ir::StmtKind::If && !stmt.body.empty() && isSwallowed(stmt.body.back());
      std::optional<Parting> parting = throws ? partingAt(function, stmt, 1) : throwInCallee(function, stmt);
      if (!parting) continue;
      if (parting->collective.empty() && index + 1 < body.size())
        parting->collective = collectives_.surelyBetween(function, cfg.nodeOf(body[index + 1]), end);
      return parting;
    }
    return std::nullopt;
  }

  std::optional<Parting> throwInCallee(const ir::Function& function, const Stmt& stmt) {
    if (stmt.kind != ir::StmtKind::Expression && stmt.kind != ir::StmtKind::Declare) return std::nullopt;
    std::optional<Parting> parting;
    ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
      const ir::Function* callee = parting ? nullptr : facts_.calleeOf(expr);
      if (callee && callee != &function && seen_.insert(callee).second)
        parting = throwIn(*callee, callee->body, flow::Cfg::exit);
    });
    return parting;
  }

  const flow::Facts& facts_;
  EvidenceFinder& evidence_;
  Collectives& collectives_;
  std::pair<const ir::Function*, const Stmt*> attempt_;
  std::set<const ir::Function*> seen_;
};

}  // namespace

std::vector<Parting> partingsByExceptions(const flow::Facts& facts, EvidenceFinder& evidence,
                                          Collectives& collectives) {
  ThrowFinder finder(facts, evidence, collectives);
  for (const ir::Function* function : facts.program().functions) {
    if (function->language != Language::Cxx || !collectives.mayBeIn(*function)) continue;
    ir::forEachStmt(function->body, [&](const Stmt& stmt) {
      if (ir::isTry(stmt)) finder.examine(*function, stmt);
    });
  }
  return std::move(finder.found);
}

}  // namespace mpils::rules
