// What one source file defines, with its headers: the data that a front end returns.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/base/location.h"
#include "analysis/base/lookup.h"
#include "analysis/ir/function.h"

namespace mpils::ir {

struct Global {
  Name name;  ///< The link name. A COMMON block is one Global whose variables are Members.
  Name displayName;
  Type type;
  Location location;  ///< Spans in the initialiser count from its `begin`.
  bool isConstant = false;
  bool isVolatile = false;
  /// Without one, C's globals are zero, Fortran's pointers null and its other variables undefined.
  Expr initialiser{.kind = ExprKind::Absent};
  Expr destructor{.kind = ExprKind::Absent};  ///< The Call to run after main.

  friend bool operator==(const Global&, const Global&) = default;
};

struct Field {
  Name name;  ///< Empty for a base class.
  Type type;
  int64_t offset = 0;
  Expr initialiser{.kind = ExprKind::Absent};  ///< Fortran's default initialisation.

  friend bool operator==(const Field&, const Field&) = default;
};

struct Overrider {
  Name method;  ///< As virtual Calls name it.
  Name function;

  friend bool operator==(const Overrider&, const Overrider&) = default;
};

struct Record {
  Name name;
  std::vector<Field> fields;
  std::vector<Overrider> overriders;

  friend bool operator==(const Record&, const Record&) = default;
};

/// An MPI call that is in the text but not in the IR. It may explain something that looks missing.
struct LostCall {
  enum class Reason : uint8_t { Inactive, ParseError };
  mpi::RoutineId routine = 0;
  Reason reason = Reason::ParseError;
  Location location;

  friend bool operator==(const LostCall&, const LostCall&) = default;
};

struct Unit {
  Name path;
  Language language = Language::C;
  std::vector<PlacedFunction> functions;
  std::vector<Global> globals;  ///< Definitions only.
  std::vector<Record> records;
  std::vector<LostCall> lostCalls;
  std::vector<Name> includes;      ///< The project's files that it read.
  std::vector<std::string> notes;  ///< What was not understood, and why.
  uint32_t errorCount = 0;         ///< Syntax and type errors. A fix must not add any.
  std::vector<Lookup> lookups;     ///< The other paths that its parse depends on.
};

void encodeWith(Encoder& encoder, const Unit& unit);
void decodeWith(Decoder& decoder, Unit& unit);

}  // namespace mpils::ir
