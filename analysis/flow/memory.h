// The effects of every function of a program, found bottom-up, and the questions about overlap that compare them.
#pragma once

#include <memory>
#include "analysis/flow/call_graph.h"
#include "analysis/flow/collector.h"
#include "analysis/flow/function_memory.h"

namespace mpils::flow {

class Memory {
 public:
  Memory(const ir::Program& program, const CallGraph& calls);

  const FunctionMemory& of(const ir::Function& function) const { return *shared(function); }
  const std::shared_ptr<const FunctionMemory>& shared(const ir::Function& function) const {
    return functions_.at(&function);
  }
  Names names(const ir::Function& function) const { return {of(function).bindings, globals_}; }
  /// For the initialisers of globals.
  Names namesOutsideFunctions() const;
  /// The callee whose summary the caller has used, or null.
  const ir::Function* calleeOf(const Names& caller, const ir::Expr& call) const;
  const Globals& globals() const { return globals_; }
  const Aliases& aliases() const { return *aliases_; }
  const std::shared_ptr<const Aliases>& sharedAliases() const { return aliases_; }
  uint64_t hashOfExposed() const { return hashOfExposed_; }
  Collector collector(const ir::Function& function) const { return {names(function), of(function).cfg}; }
  const std::vector<std::string>& notes() const { return notes_; }

  /// Looks at regions only.
  bool mayTouch(const Access& access, const Region* region) const;
  bool mayOverlap(const Access& left, const Access& right) const;
  /// Whether one of `accesses`, which are the reads or the writes of `code`, may meet `memory`.
  bool mayTouch(const Effects& code, const std::vector<Access>& accesses, const Access& memory) const;
  bool isExposed(const Region* region) const;

 private:
  void add(const ir::Function& function);
  void findAliases();

  const ir::Program& program_;
  const CallGraph& calls_;
  Globals globals_;
  boost::unordered_flat_map<const ir::Function*, std::shared_ptr<const FunctionMemory>> functions_;
  std::shared_ptr<const Aliases> aliases_;
  std::vector<const Region*> exposed_;
  uint64_t hashOfExposed_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace mpils::flow
