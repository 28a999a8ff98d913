// The modules that come with MPI and with the compiler. No file of the workspace defines them; the tables do.
#pragma once

#include <optional>

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

bool isSuppliedModule(Name module);
/// None for a module that isn't MPI's.
ir::Binding bindingOf(Name module);
/// The constant, type or MPI routine of that name, if `module` is supplied and has it.
std::optional<Symbol> suppliedSymbol(Name module, Name name);
/// Whether a name has the prefix of a supplied module whose contents aren't listed, such as omp_lib.
bool isReserved(Name name);

}  // namespace mpils::fortran
