// MPI's named constants. Implementations give them different values, so the IR keeps their identity instead.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "analysis/mpi/routine.h"

namespace mpils::mpi {

/// The constants that analyses tell apart.
enum class Meaning : uint8_t {
  Number,      ///< An integer whose `value` may be computed with: MPI_SUCCESS, MPI_STATUS_SIZE, MPI_MODE_RDONLY.
  NullHandle,  ///< MPI_COMM_NULL, MPI_REQUEST_NULL and their like.
  Predefined,  ///< Any other handle: a datatype, an operator, MPI_INFO_ENV.
  CommWorld,
  CommSelf,
  GroupEmpty,
  AnySource,
  AnyTag,
  ProcNull,
  Root,
  Undefined,
  InPlace,
  Bottom,
  StatusIgnore,
  StatusesIgnore,
  ErrorsReturn,
  OtherAddress,  ///< MPI_UNWEIGHTED, MPI_ARGV_NULL, predefined callbacks.
};

/// What the elements of a predefined datatype are.
enum class ElementClass : uint8_t {
  None,
  Character,
  Signed,
  Unsigned,
  Real,
  Complex,
  Logical,
  Byte,
  Packed,
  Pair,    ///< MPI_DOUBLE_INT, MPI_2INTEGER and the others for MPI_MINLOC.
  Marker,  ///< MPI_LB and MPI_UB.
};

/// The language whose type a predefined datatype names.
enum class Home : uint8_t { Any, C, Fortran };

enum class Reduction : uint8_t {
  None,
  Max,
  Min,
  Sum,
  Prod,
  LogicalAnd,
  LogicalOr,
  LogicalXor,
  BitAnd,
  BitOr,
  BitXor,
  MaxLoc,
  MinLoc,
  Replace,
  NoOp,
};

using ConstantId = uint16_t;

struct Constant {
  ConstantId id = 0;
  std::string_view name;
  Meaning meaning = Meaning::Number;
  HandleKind handle = HandleKind::None;
  /// Its value in the bindings that mpils supplies. Handles and addresses are above 2^24 and distinct, but for
  /// synonyms such as MPI_LONG_LONG and MPI_LONG_LONG_INT. AnySource, AnyTag, ProcNull, Root and Undefined are distinct
  /// and below -1000, so that no computed rank equals one.
  int64_t value = 0;
  ElementClass elementClass = ElementClass::None;
  Home home = Home::Any;
  uint8_t bytes = 0;  ///< A predefined datatype's extent on 64-bit Linux.
  Reduction reduction = Reduction::None;
  bool onlyInFortran = false;  ///< MPI_STATUS_SIZE, the kinds, and the indices that are field names in C.
};

std::span<const Constant> constants();
const Constant& constant(ConstantId id);
/// Ignores letter case. Null for any other name.
const Constant* findConstant(std::string_view name);
/// The handle or special value (not a Number) that has `value`, or null.
const Constant* constantWithValue(int64_t value);

/// A status is this many 4-byte integers in every language, of which the first three are public.
constexpr int statusIntegers = 5;
constexpr int statusSourceIndex = 0;
constexpr int statusTagIndex = 1;
constexpr int statusErrorIndex = 2;

}  // namespace mpils::mpi
