// From declarations to the IR's types, with the sizes and layouts that GNU Fortran gives them on 64-bit Linux.
// What can't be worked out, such as a kind from a missing module, gives the unknown type rather than a guess.
#pragma once

#include <span>

#include "analysis/frontend/fortran/environment.h"

namespace mpils::fortran {

struct Component {
  const Declaration* declaration = nullptr;
  Environment* home = nullptr;
  ir::Type type;  ///< Read it through componentType.
  int64_t offset = 0;
};

struct RecordLayout {
  Symbol* symbol = nullptr;
  const RecordLayout* parent = nullptr;
  std::vector<Component> components;  ///< Inherited ones first.
  int64_t alignment = 1;
};

ir::Type integerType(int64_t kind = 4);
ir::Type characterType(int64_t length);
/// `base` is Signed, Real, Complex or Bool.
ir::Type typeOfKind(ir::TypeKind base, int64_t kind);
ir::Type defaultType(const Environment& environment, ir::TypeKind base);
/// For a kind that the source writes out, which a flag may still change.
ir::Type writtenType(const Environment& environment, ir::TypeKind base, int64_t kind);
/// DOUBLE PRECISION or DOUBLE COMPLEX.
ir::Type doubleType(const Environment& environment, ir::TypeKind base);
std::optional<int64_t> kindOf(ir::Type type);
ir::Type untypedPointer();
ir::Type procedurePointer();

/// Of rank 0, the element itself.
ir::Type arrayOf(ir::Type element, size_t rank);
ir::Type arrayOf(ir::Type element, std::vector<ir::Bound> bounds);
std::optional<int64_t> elementCount(ir::Type type);
/// The type of an arithmetic operation on two scalars.
ir::Type promoted(ir::Type left, ir::Type right);

ir::Type resolveType(Environment& environment, const TypeSpec& spec);
ir::Type typeOf(Symbol& symbol);
/// What its storage holds: a pointer to typeOf if it is a POINTER or ALLOCATABLE.
ir::Type storedType(Symbol& symbol);
/// Null if `type` is no derived type of the project.
const RecordLayout* layoutOf(Project& project, ir::Type type);
/// The type of the field, which for a POINTER or ALLOCATABLE component is a pointer.
ir::Type componentType(const Component& component);

}  // namespace mpils::fortran
