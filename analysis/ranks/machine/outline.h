// What can be said of a statement without running it, which decides whether it is run, summarised or guessed.
#pragma once

#include <boost/unordered/unordered_node_map.hpp>
#include <optional>
#include <vector>

#include "analysis/ir/loops.h"
#include "analysis/ranks/slice/sliced_program.h"

namespace mpils::ranks {

struct Arm {
  Traits traits;
  bool endsProgram = false;
  bool jumpsBack = false;
};

struct StmtOutline {
  Traits whole;
  Arm body;
  Arm otherwise;
  std::vector<Name> labels;                   ///< Defined anywhere within.
  std::optional<ir::CountedLoop> counter;     ///< Of a C loop that counts as steadily as a Fortran DO.
  std::vector<const ir::Expr*> accumulators;  ///< The scalars that a communicating loop adds to.
  bool countsIntegers = false;                ///< It adds to an integer, as to the length of a message.
};

/// Remembers its answers, so each thread has its own.
class Outline {
 public:
  explicit Outline(const SlicedProgram& program) : program_(program) {}

  const StmtOutline& of(const ir::Stmt& stmt, const ir::Function& function);

 private:
  Arm outlineArm(const std::vector<ir::Stmt>& body, const ir::Function& function, StmtOutline& outer);

  const SlicedProgram& program_;
  boost::unordered_node_map<const ir::Stmt*, StmtOutline> statements_;
};

}  // namespace mpils::ranks
