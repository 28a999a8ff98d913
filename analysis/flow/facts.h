// Facts that hold for any number of ranks, in any function.
#pragma once

#include "analysis/ir/program.h"

namespace mpils::flow {

class Facts {
 public:
  explicit Facts(const ir::Program& program);

  const ir::Program& program() const { return program_; }

 private:
  const ir::Program& program_;
};

}  // namespace mpils::flow
