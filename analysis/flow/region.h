// Names for memory: a variable, then fields and dereferences. The elements of an array share its region, and an
// Access tells them apart by index range.
#pragma once

#include <string>

#include "analysis/ir/unit.h"

namespace mpils::flow {

enum class RegionKind : uint8_t {
  Local,
  Global,
  Result,   ///< The value that `function` returns.
  Heap,     ///< What one expression allocates. Accesses name it as the Target of a pointer.
  Nothing,  ///< A temporary or a literal, or what a null pointer points to. It overlaps nothing.
  Field,    ///< Of `parent`. A vector has two without names: its elements and its length.
  Target,   ///< What `parent` points to.
};

/// Interned by Facts, so equal regions are equal pointers. A null region is memory that can't be named: any memory.
struct Region {
  RegionKind kind = RegionKind::Local;
  uint8_t depth = 0;
  bool isIndirect = false;  ///< A Target, or a field of one.
  uint32_t id = 0;          ///< In order of creation.
  const Region* parent = nullptr;
  const Region* root = nullptr;            ///< The variable at the top; a variable's is itself.
  const ir::Function* function = nullptr;  ///< Of a Local or Result.
  uint32_t local = 0;
  int64_t offset = 0;  ///< Of a Field, in bytes; negative for those of a vector.
  Name name;           ///< Of the variable or field.
  ir::Type type;       ///< As declared, or as first seen. A Target may hold many of these.
};

/// Whether `inner` is `outer` or one of its fields, at any depth.
bool isPartOf(const Region* inner, const Region* outer);
/// As isPartOf, but also through pointers.
bool isReachedFrom(const Region* inner, const Region* outer);
/// The variable's name with its fields, "grid.cells", for messages.
std::string describe(const Region* region);

}  // namespace mpils::flow
