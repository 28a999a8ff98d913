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

/// Interned for the life of the process, so equal regions are equal pointers. None refers to a body, so a summary made
/// of them outlasts an edit. A null region is memory that can't be named: any memory.
struct Region {
  RegionKind kind = RegionKind::Local;
  uint8_t depth = 0;
  bool isIndirect = false;  ///< A Target, or a field of one.
  /// These five describe a variable, and are false below it.
  bool isParameter = false;
  bool isFortran = false;  ///< A Local or Result of a Fortran procedure.
  bool isVolatile = false;
  bool isConstant = false;
  bool isCommonBlock = false;
  uint32_t local = 0;  ///< Of a Local, its index. Of a Heap, the number of the allocation in its function.
  uint64_t id = 0;     ///< The same in every process. The locals of a function are in order.
  const Region* parent = nullptr;
  const Region* root = nullptr;  ///< The variable at the top; a variable's is itself.
  Name owner;                    ///< The link name of a Global, or of the function of a Local, Result or Heap.
  int64_t offset = 0;            ///< Of a Field, in bytes; negative for those of a vector.
  Name name;                     ///< Of the variable or field.
  ir::Type type;                 ///< As declared. A Target may hold many of these.

  /// Whether it is, or is reached from, a variable or the result of that function.
  bool belongsTo(Name function) const {
    return (root->kind == RegionKind::Local || root->kind == RegionKind::Result) && root->owner == function;
  }
};

inline bool isNothing(const Region* region) { return region && region->kind == RegionKind::Nothing; }
/// Whether code that is not at hand could name it.
inline bool isGlobal(const Region* region) { return !region || region->root->kind == RegionKind::Global; }

/// Whether `inner` is `outer` or one of its fields, at any depth.
bool isPartOf(const Region* inner, const Region* outer);
/// As isPartOf, but also through pointers.
bool isReachedFrom(const Region* inner, const Region* outer);
/// The variable's name with its fields, "grid.cells", for messages.
std::string describe(const Region* region);

}  // namespace mpils::flow
