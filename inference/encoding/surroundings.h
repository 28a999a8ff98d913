// What a function's sketch knows about the rest of its program. Nothing in it comes from the function's own calls,
// which training removes afterwards.
#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/ir/program.h"

namespace mpils::inference {

class Surroundings {
 public:
  explicit Surroundings(const ir::Program& program);

  struct Callee {
    const ir::Function* function = nullptr;
    uint32_t purposes = 0;  ///< Bits by Purpose, of its own MPI calls and those of the functions that it calls.
  };
  /// Null if the program doesn't define it.
  const Callee* callee(Name name) const;
  /// Bits by Purpose, of the calls in the other functions of the same file.
  uint32_t purposesBeside(const ir::Function& function) const;
  /// Bits by mpi::Role, of the arguments with that name in functions other than `function`.
  uint64_t rolesOf(Name name, const ir::Function& function) const;

 private:
  struct Passing {
    const ir::Function* first = nullptr;
    uint64_t rolesInFirst = 0;
    uint64_t rolesInOthers = 0;
  };

  uint32_t scan(const ir::Function& function, std::vector<Name>& callees);

  std::unordered_map<Name, Callee> callees_;
  std::unordered_map<Name, std::vector<Callee>> files_;
  std::unordered_map<Name, Passing> passings_;
};

/// What the source calls a variable, field or constant, without its scope. Empty for any other expression.
Name plainNameOf(const ir::Function& function, const ir::Expr& expr);
/// What a place, an address or a conversion leads into: `a` for `&a[i]`. Null for any other expression.
const ir::Expr* containerOf(const ir::Expr& expr);

}  // namespace mpils::inference
