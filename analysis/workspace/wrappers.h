// A library whose source is not at hand hides its MPI calls. The user may declare what its routines stand for.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/ir/unit.h"

namespace mpils::workspace {

struct Wrapper {
  struct Argument {
    enum class Kind : uint8_t { Unknown, Passed, Integer, Constant };
    Kind kind = Kind::Unknown;
    int64_t value = 0;  ///< The index of the wrapper's own argument, the number, or a mpi::ConstantId.
  };

  std::string name;
  mpi::RoutineId routine = 0;
  std::vector<Argument> arguments;  ///< One for each of the routine's parameters. Empty if it takes the same ones.
};

/// The unit with each call of a wrapper turned into the MPI call, which no fix will edit.
std::shared_ptr<const ir::Unit> expandWrappers(std::shared_ptr<const ir::Unit> unit, std::span<const Wrapper> wrappers);

}  // namespace mpils::workspace
