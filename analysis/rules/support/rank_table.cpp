#include "analysis/rules/support/rank_table.h"

#include <algorithm>
#include <functional>

#include "analysis/ir/compare.h"

namespace mpils::rules {
namespace {

using ir::Op;

PeerTable tabulate(const Processes& processes, const std::function<int(Process)>& formula) {
  PeerTable table;
  for (const Process process : processes) table[process] = {formula(process)};
  return table;
}

/// The author's name for a rank, such as MASTER, if the function compares something with it.
std::string literalFor(edit::Editor& editor, int value) {
  std::string text = std::to_string(value);
  ir::forEachExpr(editor.function().body, [&](const ir::Expr& expr) {
    if (expr.op != Op::Equal && expr.op != Op::NotEqual) return;
    const ir::Expr& right = ir::withoutCasts(expr.operands.back());
    const bool isRankTest = ir::isPlace(ir::withoutCasts(expr.operands.front())) && literalOf(right) == value;
    if (isRankTest && !right.name.empty() && editor.canQuote(right)) text = editor.text(right);
  });
  return text;
}

}  // namespace

RankTable::RankTable(const flow::Facts& facts, const std::set<int>& sizes) : facts_(facts) {
  for (const int size : sizes) {
    for (int rank = 0; rank < size; ++rank) values_.try_emplace({rank, size}, facts, Process{rank, size});
  }
}

Processes RankTable::all() const {
  Processes processes;
  for (const auto& [process, values] : values_) processes.insert(process);
  return processes;
}

bool RankTable::runs(Process process, const ir::Function& function, const ir::Stmt& stmt, int depth) {
  if (!valuesOn(process).mayRun(function, stmt)) return false;
  constexpr int maxCallers = 3;
  const auto callers = facts_.callersOf(function);
  return depth == maxCallers || callers.empty() || std::ranges::any_of(callers, [&](const ir::Site& caller) {
           const ir::Stmt* call = facts_.cfg(*caller.function).stmtOf(*caller.expr);
           return !call || runs(process, *caller.function, *call, depth + 1);
         });
}

Processes RankTable::runners(const ir::Function& function, const ir::Stmt& stmt) {
  Processes processes = all();
  std::erase_if(processes, [&](Process process) { return !runs(process, function, stmt, 0); });
  return processes;
}

std::optional<PeerTable> RankTable::peersOf(const ir::Site& call, const ir::Expr& peer) {
  PeerTable table;
  for (const Process process : runners(*call.function, *facts_.cfg(*call.function).stmtOf(*call.expr))) {
    const ValueSet peers = valuesOn(process).of(*call.function, peer);
    if (!peers) return std::nullopt;
    for (const int64_t rank : *peers) {
      if (rank >= 0 && rank < process.size) table[process].insert(rank);
    }
  }
  return table;
}

std::optional<std::string> RankTable::variableFor(edit::Editor& editor, const ir::Stmt& place,
                                                  const PeerTable& wanted) {
  const ir::Function& function = editor.function();
  std::vector<const ir::Expr*> tried;
  std::optional<std::string> found;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    const auto isSame = [&](const ir::Expr* other) { return ir::isSameExpr(*other, expr); };
    if (found || !ir::isPlace(expr) || !ir::isInteger(expr.type) || std::ranges::any_of(tried, isSame) ||
        !editor.canQuote(expr))
      return;
    tried.push_back(&expr);
    const auto hasValues = [&](const auto& row) {
      return valuesOn(row.first).before(function, place, expr) ==
             std::set<int64_t>(row.second.begin(), row.second.end());
    };
    if (isVisible(facts_, {&function, &expr}, function, place) && std::ranges::all_of(wanted, hasValues))
      found = editor.text(expr);
  });
  return found;
}

std::optional<std::string> RankTable::rankAt(edit::Editor& editor, const ir::Stmt& place, const Processes& among) {
  // All processes are asked first: on a single rank, any variable may happen to equal it.
  const auto rankOf = [](Process process) { return process.rank; };
  const auto everywhere = variableFor(editor, place, tabulate(all(), rankOf));
  return everywhere ? everywhere : variableFor(editor, place, tabulate(among, rankOf));
}

std::optional<std::string> RankTable::sizeAt(edit::Editor& editor, const ir::Stmt& place, const Processes& among) {
  return variableFor(editor, place, tabulate(among, [](Process process) { return process.size; }));
}

std::optional<std::string> RankTable::expressionFor(edit::Editor& editor, const ir::Stmt& place,
                                                    const PeerTable& wanted) {
  if (wanted.empty()) return std::nullopt;
  const Processes processes = processesOf(wanted);
  const auto fits = [&](const std::function<int(Process)>& formula) { return tabulate(processes, formula) == wanted; };
  const int first = *wanted.begin()->second.begin();
  if (fits([&](Process) { return first; })) return literalFor(editor, first);
  if (auto variable = variableFor(editor, place, wanted)) return variable;
  const auto rank = rankAt(editor, place, processes), size = sizeAt(editor, place, processes);
  if (size && fits([](Process p) { return p.size - 1; })) return *size + " - 1";
  if (!rank) return std::nullopt;
  if (fits([](Process p) { return p.rank - 1; })) return *rank + " - 1";
  if (fits([](Process p) { return p.rank + 1; })) return *rank + " + 1";
  if (!size) return std::nullopt;
  if (fits([](Process p) { return (p.rank + 1) % p.size; })) return editor.remainder(*rank + " + 1", *size);
  if (fits([](Process p) { return (p.rank + p.size - 1) % p.size; }))
    return editor.remainder(*rank + " + " + *size + " - 1", *size);
  if (fits([](Process p) { return p.size - 1 - p.rank; })) return *size + " - 1 - " + *rank;
  return std::nullopt;
}

std::optional<std::string> RankTable::conditionFor(edit::Editor& editor, const ir::Stmt& place, const Processes& wanted,
                                                   const Processes& among) {
  const auto rank = rankAt(editor, place, among), size = sizeAt(editor, place, among);
  if (!rank || wanted.empty()) return std::nullopt;
  const auto fits = [&](const std::function<bool(Process)>& test) {
    return std::ranges::all_of(among, [&](Process process) { return test(process) == wanted.contains(process); });
  };
  const int first = wanted.begin()->rank;
  if (fits([&](Process p) { return p.rank == first; }))
    return editor.compare(*rank, Op::Equal, literalFor(editor, first));
  if (fits([](Process p) { return p.rank > 0; })) return editor.compare(*rank, Op::Greater, "0");
  if (size && fits([](Process p) { return p.rank < p.size - 1; }))
    return editor.compare(*rank, Op::Less, *size + " - 1");
  if (size && fits([](Process p) { return p.rank == p.size - 1; }))
    return editor.compare(*rank, Op::Equal, *size + " - 1");
  if (fits([](Process p) { return p.rank < 2; })) return editor.compare(*rank, Op::Less, "2");
  if (fits([&](Process p) { return p.rank % 2 == first % 2; }))
    return editor.compare(editor.remainder(*rank, "2"), Op::Equal, std::to_string(first % 2));
  return std::nullopt;
}

Processes processesOf(const PeerTable& table) {
  Processes processes;
  for (const auto& [process, peers] : table) processes.insert(process);
  return processes;
}

PeerTable inverseOf(const PeerTable& table) {
  PeerTable inverse;
  for (const auto& [process, peers] : table) {
    for (const int peer : peers) inverse[{peer, process.size}].insert(process.rank);
  }
  return inverse;
}

const ir::Variable* visibleVariable(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& place,
                                    Name name) {
  const flow::Cfg& cfg = facts.cfg(function);
  for (const ir::Stmt* inner = &place; inner; inner = cfg.parentOf(*inner)) {
    for (const ir::Stmt* earlier = cfg.siblingsOf(*inner).data(); earlier != inner; ++earlier) {
      const bool declares =
          earlier->kind == ir::StmtKind::Declare && earlier->exprs.front().kind == ir::ExprKind::Local;
      const ir::Variable* variable = declares ? &function.locals[earlier->exprs.front().integer] : nullptr;
      if (variable && variable->name == name) return variable;
    }
  }
  const size_t everywhere = isFortran(function.language) ? function.locals.size() : function.parameterCount;
  const auto end = function.locals.begin() + everywhere;
  const auto found = std::ranges::find(function.locals.begin(), end, name, &ir::Variable::name);
  return found == end ? nullptr : &*found;
}

bool isVisible(const flow::Facts& facts, const ir::Site& expr, const ir::Function& function, const ir::Stmt& place) {
  bool isInScope = true;
  ir::forEachExpr(*expr.expr, [&](const ir::Expr& part) {
    if (part.kind != ir::ExprKind::Local) return;
    const ir::Variable& variable = expr.function->locals[part.integer];
    const ir::Variable* namesake = visibleVariable(facts, function, place, variable.name);
    isInScope &= namesake && (expr.function == &function ? namesake == &variable : namesake->type == variable.type);
  });
  return isInScope;
}

}  // namespace mpils::rules
