// Which predefined datatype describes a variable, for both the check that they agree and the fix that makes them.
#pragma once

#include "analysis/base/location.h"
#include "analysis/ir/type.h"
#include "analysis/mpi/constant.h"

namespace mpils::edit {

/// Strips pointers, arrays and vectors.
ir::Type bufferElement(ir::Type type);

/// Null for records, and for kinds that have none.
const mpi::Constant* predefinedDatatypeFor(ir::Type buffer, Language language);

}  // namespace mpils::edit
