// What a function's sketch knows about the rest of its program. Nothing in it comes from the function's own calls,
// which training removes afterwards.
#pragma once

#include <unordered_map>

#include "analysis/ir/program.h"
#include "inference/encoding/sketchbook.h"

namespace mpils::inference {

class Surroundings {
 public:
  /// Both must outlive it.
  Surroundings(const ir::Program& program, Sketchbook& book);

  /// The function's sketch, with what its callees do and how the other functions use its names and patterns.
  Sketch sketchOf(const Sketchbook::Function& function, FileText& text) const;
  /// Whether another function of its file calls MPI.
  bool hasMpiBeside(const ir::PlacedFunction& function) const;

 private:
  struct Member {
    const ir::Function* function = nullptr;
    Name path;
    std::shared_ptr<const Digest> digest;
    uint32_t purposes = 0;  ///< Bits by Purpose, of its own MPI calls and those of the functions that it calls.
  };
  struct Usage {
    const ir::Function* function = nullptr;
    const Digest::Named* named = nullptr;
  };

  void enrol(const ir::Unit& unit);
  void followWrappers();
  void describeNeighbours(Step& entry, const ir::PlacedFunction& function) const;
  void describeCallees(Step& step) const;
  void describeName(Operand& operand, Name name, const ir::Function& function) const;
  std::vector<Echo> echoesFor(const Sketch& sketch, const ir::Function& function) const;

  Sketchbook& book_;
  std::unordered_map<Name, Member> members_;
  std::vector<const Member*> callers_;  ///< Of MPI.
  std::unordered_map<Name, std::vector<Usage>> usages_;
  std::unordered_map<uint32_t, std::vector<Echo>> echoes_;  ///< By context.
};

}  // namespace mpils::inference
