#include "analysis/flow/call_graph.h"

#include <algorithm>
#include <ranges>
#include "analysis/flow/postorder.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

CallGraph::CallGraph(const ir::Program& program, const Outside* outside) : program_(program), outside_(outside) {
  const std::vector<const ir::Function*>& functions = program.functions;
  for (uint32_t index = 0; index < functions.size(); ++index) entries_[functions[index]].index = index;
  for (const auto& [name, record] : program.records) {
    for (const ir::Overrider& overrider : record->overriders) {
      if (overrider.function == overrider.method) continue;
      overridden_.insert(overrider.method);
      noteAddress(overrider.method);
      noteAddress(overrider.function);
    }
  }
  for (const auto& [name, global] : program.globals) {
    ir::forEachExpr(global->initialiser, [&](const ir::Expr& expr) { noteAddress(expr.name); });
    noteAddress(global->destructor.name);
  }
  for (const ir::Function* function : functions) {
    noteCalls(*function);
    if (outside && outside->calledUnseen.contains(function)) noteAddress(function->name);
  }
  findOrder();
}

/// Kosaraju's search for strongly connected components, which finds those of callers first.
void CallGraph::findOrder() {
  const std::vector<const ir::Function*>& functions = program_.functions;
  const auto callees = [&](uint32_t index) { return entries_.at(functions[index]).callees; };
  const auto callers = [&](uint32_t index) {
    std::vector<uint32_t> indices;
    for (const ir::Site& call : callersOf(*functions[index])) indices.push_back(entries_.at(call.function).index);
    return indices;
  };
  std::vector<bool> isFinished(functions.size()), isAssigned(functions.size()), isPlaced(functions.size());
  std::vector<uint32_t> finished, starts, order;
  for (uint32_t index = 0; index < functions.size(); ++index) appendPostorder(index, isFinished, finished, callees);
  for (const uint32_t index : std::views::reverse(finished)) {
    std::vector<uint32_t> component;
    appendPostorder(index, isAssigned, component, callers);
    if (!component.empty())
      starts.push_back(std::ranges::min(component, {}, [&](uint32_t member) { return functions[member]->name; }));
  }
  for (const uint32_t start : std::views::reverse(starts)) appendPostorder(start, isPlaced, order, callees);
  for (const uint32_t index : order) bottomUp_.push_back(functions[index]);
}

void CallGraph::noteAddress(Name function) {
  const auto found = entries_.find(program_.function(function));
  if (found != entries_.end()) found->second.isAddressTaken = true;
}

void CallGraph::noteCalls(const ir::Function& function) {
  for (const ir::Expr* call : function.contents.mpiCalls) mpiCalls_.push_back({&function, call});
  for (const ir::Expr* reference : function.contents.functionRefs) noteAddress(reference->name);
  Entry& entry = entries_.at(&function);
  for (const ir::Expr* call : function.contents.calls) {
    const ir::Function* callee = calleeOf(*call);
    if (!callee) continue;
    Entry& called = entries_.at(callee);
    called.callers.push_back({&function, call});
    entry.callees.push_back(called.index);
  }
}

const std::vector<ir::Site>& CallGraph::callersOf(const ir::Function& function) const {
  return entries_.at(&function).callers;
}

bool CallGraph::hasUnknownCallers(const ir::Function& function) const {
  const Entry& entry = entries_.at(&function);
  return entry.isAddressTaken || (entry.callers.empty() && &function != program_.entry) || isExported(function);
}

bool CallGraph::isEnteredTogether(const ir::Function& function) const {
  const Entry& entry = entries_.at(&function);
  return isExported(function) ? !entry.isAddressTaken : !program_.entry && entry.callers.empty();
}

const ir::Function* CallGraph::calleeOf(const ir::Expr& call) const {
  if (call.kind != ir::ExprKind::Call && call.kind != ir::ExprKind::Construct) return nullptr;
  if (call.isVirtual && overridden_.contains(call.name)) return nullptr;
  const ir::Function* callee = program_.function(call.name);
  return entries_.contains(callee) ? callee : nullptr;
}

}  // namespace mpils::flow
