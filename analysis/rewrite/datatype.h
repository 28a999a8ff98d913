// Which predefined datatype describes a variable, for both the check that they agree and the fix that makes them.
#pragma once

#include "analysis/ir/type.h"
#include "analysis/mpi/constant.h"
#include "analysis/source/location.h"

namespace mpils::rewrite {

/// Strips pointers, arrays and vectors.
ir::Type bufferElement(ir::Type type);

/// Null for records, and for kinds that have none.
const mpi::Constant* predefinedDatatypeFor(ir::Type buffer, Language language);

}  // namespace mpils::rewrite
