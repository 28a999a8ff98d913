// What one function does to memory. It follows from the body, the summaries of the callees and the regions of the
// globals that the body names, so all programs and edits that agree on those share it.
#pragma once

#include <mutex>
#include "analysis/flow/aliases.h"
#include "analysis/flow/cfg.h"
#include "analysis/flow/slots.h"

namespace mpils::flow {

struct FunctionMemory {
  FunctionMemory(std::shared_ptr<const ir::Function> body, Callees callees, const Globals& globals);

  const Slots& slots() const;
  /// Of one of its own statements, with those nested in it.
  const Effects& effectsOf(const ir::Stmt& stmt, const Globals& globals) const;

  std::shared_ptr<const ir::Function> function;
  std::vector<const Region*> globalRegions;  ///< For each of Contents::globals.
  Bindings bindings;
  Cfg cfg;
  std::vector<Effects> nodes;
  std::shared_ptr<const Summary> whole;    ///< However much it touches.
  std::shared_ptr<const Summary> summary;  ///< For callers: `whole`, or any memory if that is too wide to hand on.

  /// Its parts of the tables of the whole program.
  PointerFacts pointers;
  std::vector<const Region*> exposed;           ///< What MPI or a Cray pointer goes on using.
  std::vector<const Region*> computedIntegers;  ///< The globals and fields that get other values than constants.

 private:
  mutable std::once_flag hasSlots_;
  mutable std::optional<Slots> slots_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<const ir::Stmt*, Effects> statements_;
};

/// Memoised.
std::shared_ptr<const FunctionMemory> memoryOf(const std::shared_ptr<const ir::Function>& function, Callees callees,
                                               const Globals& globals);

}  // namespace mpils::flow
