// The types of C, C++ and Fortran in one vocabulary. They are interned, so equal types compare equal as pointers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/base/name.h"
#include "analysis/mpi/routine.h"

namespace mpils {
class Encoder;
class Decoder;
}  // namespace mpils

namespace mpils::ir {

enum class TypeKind : uint8_t {
  Unknown,
  Void,
  Bool,       ///< Also LOGICAL.
  Character,  ///< C's three char types; Fortran's CHARACTER, whose size is its length, or 0 if that isn't constant.
  Signed,     ///< Also enumerations.
  Unsigned,
  Real,
  Complex,
  Handle,   ///< MPI_Comm and its like, 4 bytes. The INTEGER handles of mpif.h and `use mpi` are Signed.
  Status,   ///< MPI_Status, laid out as mpi/constant.h says.
  Pointer,  ///< Also a reference, a dummy argument, and an ALLOCATABLE or POINTER entity. 8 bytes.
  Array,    ///< Also std::array.
  Vector,   ///< std::vector and std::string: 24 bytes that own a growable array. See Builtin::VectorData.
  Record,   ///< Its fields are in the Record called `name`, if the project defines it.
  Function,
};

/// One dimension of a Fortran array.
struct Bound {
  int64_t lower = 1;
  int64_t extent = 0;

  friend bool operator==(const Bound&, const Bound&) = default;
};

struct TypeInfo;

class Type {
 public:
  Type() = default;  ///< The unknown type.
  explicit Type(const TypeInfo& info);

  const TypeInfo* operator->() const;
  const TypeInfo& operator*() const { return *operator->(); }
  /// The same in every process.
  uint64_t stableHash() const;
  friend bool operator==(Type, Type) = default;
  friend void encodeWith(Encoder& encoder, const Type& type);
  friend void decodeWith(Decoder& decoder, Type& type);

 private:
  const TypeInfo* info_ = nullptr;
};

struct TypeInfo {
  TypeKind kind = TypeKind::Unknown;
  int64_t size = 0;  ///< In bytes; 0 if not known before the program runs.
  /// A record's link name. For arithmetic types, the canonical spelling: "unsigned long", "real(8)".
  /// A Vector has one if it is a string, whose elements are followed by a terminator.
  Name name;
  Type element;  ///< Of a Pointer, Array or Vector.
  mpi::HandleKind handle = mpi::HandleKind::None;
  uint8_t rank = 0;           ///< Of a Fortran array. 0 for C's, which nest and have size / element size elements.
  std::vector<Bound> bounds;  ///< Of a Fortran array whose bounds are all constant.

  friend bool operator==(const TypeInfo&, const TypeInfo&) = default;
};

inline constinit const TypeInfo unknownTypeInfo;

inline const TypeInfo* Type::operator->() const { return info_ ? info_ : &unknownTypeInfo; }

Type scalarType(TypeKind kind, int64_t size, std::string_view spelling = {});
Type pointerTo(Type element);
Type handleType(mpi::HandleKind handle);

inline bool isInteger(Type type) { return type->kind == TypeKind::Signed || type->kind == TypeKind::Unsigned; }
inline bool isFloating(Type type) { return type->kind == TypeKind::Real || type->kind == TypeKind::Complex; }
/// Strips every level of Array.
Type innermostElement(Type type);
std::string describe(Type type);

}  // namespace mpils::ir
