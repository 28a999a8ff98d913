// Where a variable lives, and the pointers between there and the place that its name means.
#pragma once

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

/// Until a function is finished, the `integer` of a Deref says what kind of entity its pointer is.
enum Indirection : int64_t { ByReference = 0, ByPointer = 1, ByAllocatable = 2 };

/// `stored`, or what it points to if the attributes make it a POINTER or ALLOCATABLE.
ir::Expr throughPointer(ir::Expr stored, uint32_t attributes);
bool isPointerEntity(const ir::Expr& place);
/// The pointer itself, for the place that a POINTER or ALLOCATABLE entity's name means.
ir::Expr pointerOf(ir::Expr place);

/// Whether its Local holds the address of the entity rather than the entity.
bool isPassedByReference(const Symbol& symbol);
const ir::Expr& storageOf(Symbol& symbol);
/// What `symbol` means in `user`, which captures it if it is a local of its host.
ir::Expr placeOf(Environment& user, Symbol& symbol, ir::Span span);
/// Adds a local to a procedure, or finds it there.
size_t slotOf(Environment& procedure, Symbol& symbol);
ir::Type localType(const Slot& slot);

}  // namespace mpils::fortran
