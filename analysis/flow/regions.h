// Makes regions. Thread-safe. A step from null or Nothing gives the same again, and one that goes too deep gives null.
#pragma once

#include "analysis/flow/region.h"

namespace mpils::flow::regions {

/// Null if there is none.
const Region* withId(uint64_t id);
const Region* nothing();
const Region* local(const ir::Function& function, uint32_t index);
const Region* result(const ir::Function& function);
const Region* global(const ir::Global& definition);
const Region* heap(const ir::Function& function, uint32_t allocation);
const Region* field(const Region* parent, Name name, int64_t offset, ir::Type type);
const Region* elementsOf(const Region* vector);
const Region* lengthOf(const Region* vector);
const Region* target(const Region* pointer);
/// Takes the steps that lead from `from` to `region`, starting at `onto`.
const Region* rebase(const Region* region, const Region* from, const Region* onto);

}  // namespace mpils::flow::regions
