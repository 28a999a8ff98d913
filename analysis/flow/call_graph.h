// Who calls whom, and an order in which every summary is ready before it is needed.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <vector>

#include "analysis/flow/outside.h"
#include "analysis/ir/program.h"

namespace mpils::flow {

class CallGraph {
 public:
  /// `outside` may be null.
  CallGraph(const ir::Program& program, const Outside* outside);

  const ir::Program& program() const { return program_; }
  bool isCautious() const { return outside_ != nullptr; }
  /// Callees before their callers. Among functions that call each other, the order depends on those alone, so every
  /// program cuts a recursion at the same call.
  const std::vector<const ir::Function*>& bottomUp() const { return bottomUp_; }
  const std::vector<ir::Site>& mpiCalls() const { return mpiCalls_; }
  const std::vector<ir::Site>& callersOf(const ir::Function& function) const;
  bool hasUnknownCallers(const ir::Function& function) const;
  /// Whether its unknown callers are other programs, in which all ranks call it.
  bool isEnteredTogether(const ir::Function& function) const;
  const ir::Function* calleeOf(const ir::Expr& call) const;

 private:
  struct Entry {
    uint32_t index = 0;
    bool isAddressTaken = false;
    std::vector<ir::Site> callers;
    std::vector<uint32_t> callees;
  };

  void noteAddress(Name function);
  void noteCalls(const ir::Function& function);
  void findOrder();

  bool isExported(const ir::Function& function) const { return outside_ && outside_->exported.contains(&function); }

  const ir::Program& program_;
  const Outside* outside_;
  boost::unordered_flat_map<const ir::Function*, Entry> entries_;
  boost::unordered_flat_set<Name> overridden_;
  std::vector<const ir::Function*> bottomUp_;
  std::vector<ir::Site> mpiCalls_;
};

}  // namespace mpils::flow
