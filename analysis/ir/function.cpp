#include "analysis/ir/function.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <mutex>

#include "analysis/ir/hash.h"
#include "analysis/ir/walk.h"

namespace mpils::ir {
namespace {

void listContents(Function& function) {
  Contents& contents = function.contents = {.hash = function.contents.hash, .mentions = mentionsOf(function)};
  boost::unordered_flat_set<std::pair<Name, Name>> seen;
  const auto noteGlobal = [&](const Expr& expr) {
    if (expr.kind != ExprKind::Global && !isInCommon(expr)) return;
    if (seen.emplace(expr.name, expr.operands.empty() ? Name() : expr.operands[0].name).second)
      contents.globals.push_back(&expr);
  };
  forEachExpr(function.body, [&](const Expr& expr) {
    if (isCall(expr)) contents.calls.push_back(&expr);
    if (expr.kind == ExprKind::MpiCall) contents.mpiCalls.push_back(&expr);
    if (expr.kind == ExprKind::MpiConstant) contents.mpiConstants.push_back(&expr);
    if (expr.kind == ExprKind::FunctionRef) contents.functionRefs.push_back(&expr);
    noteGlobal(expr);
  });
  for (const Variable& local : function.locals) {
    for (const Expr& dimension : local.dimensions) forEachExpr(dimension, noteGlobal);
  }
}

class Pool {
 public:
  std::shared_ptr<const Function> find(uint64_t hash) {
    const std::scoped_lock lock(mutex_);
    const auto found = live_.find(hash);
    return found == live_.end() ? nullptr : found->second.lock();
  }

  /// Returns `function`, unless another thread has been quicker.
  std::shared_ptr<const Function> add(std::shared_ptr<const Function> function) {
    const std::scoped_lock lock(mutex_);
    if (live_.size() > sweepAt_) {
      erase_if(live_, [](const auto& entry) { return entry.second.expired(); });
      sweepAt_ = 2 * live_.size() + 1;
    }
    std::weak_ptr<const Function>& entry = live_[function->contents.hash];
    if (auto other = entry.lock(); other && *other == *function) return other;
    entry = function;
    return function;
  }

 private:
  std::mutex mutex_;
  boost::unordered_flat_map<uint64_t, std::weak_ptr<const Function>> live_;
  size_t sweepAt_ = 0;
};

}  // namespace

std::shared_ptr<const Function> intern(Function function) {
  // Never destroyed: other threads may intern while the process exits.
  static Pool& pool = *new Pool;
  function.contents.hash = hashOf(function);
  if (auto known = pool.find(function.contents.hash); known && *known == function) return known;
  auto fresh = std::make_shared<Function>(std::move(function));
  listContents(*fresh);
  return pool.add(std::move(fresh));
}

}  // namespace mpils::ir
