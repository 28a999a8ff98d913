// The state from which one function is run by itself.
//
// Its arguments and all variables but constants are unknown, and the same on all ranks. On first use, a pointer gets a
// fresh object of unknown size, and a variable gets the value that set-up code computes from the rank, if that is
// known. A communicator is the world, and a peer is what the topology says.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "analysis/ranks/slice/set_up.h"
#include "analysis/ranks/slice/sliced_program.h"

namespace mpils::ranks {

/// How two ranks are neighbours.
enum class Neighbours : uint8_t {
  Ring,  ///< Every peer is the other rank.
  Line,  ///< Peers are the lower and the upper rank by turns, and none beyond the ends. Those in a table are mutual.
};

struct FunctionStart {
  const ir::Function* function = nullptr;  ///< A slice.
  const ir::Expr* target = nullptr;        ///< Unknown tests go the way that leads to this call in it.
  std::vector<Content> parameters;
  Neighbours neighbours = Neighbours::Ring;

  friend bool operator==(const FunctionStart&, const FunctionStart&) = default;
};

/// One for all ranks of a run.
class MadeUpState {
 public:
  using Answers = std::vector<std::pair<flow::Holder, Content>>;

  MadeUpState(const SlicedProgram& program, const FunctionStart& start, Answers& answers);

  const FunctionStart& start() const { return start_; }
  bool holdsTarget(const std::vector<ir::Stmt>& body) const { return aroundTarget_.contains(&body); }
  /// Of a global, a field, or what a parameter of the function refers to.
  Content contentOf(const ir::Function& function, const ir::Expr& place);

 private:
  bool findTarget(const std::vector<ir::Stmt>& body);

  const SlicedProgram& program_;
  const FunctionStart& start_;
  Answers& answers_;
  boost::unordered_flat_set<const std::vector<ir::Stmt>*> aroundTarget_;
};

}  // namespace mpils::ranks
