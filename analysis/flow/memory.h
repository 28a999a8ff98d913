// The effects of every node and function, found bottom-up, and the questions about overlap that compare them.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "analysis/flow/aliases.h"
#include "analysis/flow/call_graph.h"
#include "analysis/flow/collector.h"

namespace mpils::flow {

struct FunctionMemory {
  std::unique_ptr<Cfg> cfg;
  std::unique_ptr<Names> names;
  std::vector<Effects> nodes;
  Effects summary;
  size_t position = 0;  ///< In CallGraph::bottomUp.
};

class Memory {
 public:
  Memory(const ir::Program& program, const CallGraph& calls, std::vector<std::string>& notes);

  const FunctionMemory& of(const ir::Function& function) const { return functions_.at(&function); }
  const Aliases& aliases() const { return *aliases_; }
  Collector collector(const ir::Function& function) const;

  /// Looks at regions only.
  bool mayTouch(const Access& access, const Region* region) const;
  bool mayOverlap(const Access& left, const Access& right) const;
  /// Whether one of `accesses`, which are the reads or the writes of `code`, may meet `memory`.
  bool mayTouch(const Effects& code, const std::vector<Access>& accesses, const Access& memory) const;
  bool isExposed(const Region* region) const;

 private:
  void add(const ir::Function& function, const CallGraph& calls);
  void findExposed(const CallGraph& calls);

  RegionTable table_;
  std::unordered_map<const ir::Function*, FunctionMemory> functions_;
  std::optional<Aliases> aliases_;
  std::vector<const Region*> exposed_;
  std::vector<std::string>& notes_;
};

/// Whether code that is not at hand could name it.
inline bool isGlobal(const Region* region) { return !region || region->root->kind == RegionKind::Global; }

}  // namespace mpils::flow
