// What one source file defines, with its headers: the data that a front end returns.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/base/location.h"
#include "analysis/base/lookup.h"
#include "analysis/ir/code.h"

namespace mpils::ir {

enum class Intent : uint8_t { Unspecified, In, Out, InOut };

/// How a procedure sees MPI, which decides how calls are written.
enum class Binding : uint8_t { None, C, MpifH, UseMpi, UseMpiF08 };

struct Variable {
  Name name;  ///< Lower case in Fortran.
  Type type;
  Span span;  ///< Of the name in its declaration; empty if it has none.
  Intent intent = Intent::Unspecified;
  bool isReference = false;  ///< The source names the target of this pointer: a reference, dummy or ALLOCATABLE.
  bool isOptional = false;   ///< An absent argument is a null pointer.
  bool isVolatile = false;   ///< May change behind the code's back: volatile, EQUIVALENCE, a Cray pointee.
  bool isAsynchronous = false;
  bool isImplicit = false;  ///< Made up by lowering, such as a host's variable passed to an internal procedure.
  /// Sections, evaluated on entry (in C, at the Declare), for an array whose size is not constant. An Absent upper
  /// bound is assumed shape, and an Unknown one assumed size. A dummy array without them keeps its type's constant
  /// bounds, or else the actual argument's bounds.
  std::vector<Expr> dimensions;

  friend bool operator==(const Variable&, const Variable&) = default;
};

struct Function {
  /// The link name, equal in every unit that means this function and different otherwise. For an external C
  /// function it is the plain name; for a Fortran external procedure, lower case with one trailing underscore.
  Name name;
  Name displayName;
  Language language = Language::C;
  Binding binding = Binding::None;
  Location location;  ///< Of the whole definition. Spans count from its `begin`.
  Span nameSpan;
  Span bodySpan;  ///< As Stmt::bodySpan. In Fortran it begins after the declarations, and ends at CONTAINS or END.
  bool isMain = false;
  bool hasErrors = false;  ///< Some of it was lost to a syntax error.
  Type returnType;
  uint32_t parameterCount = 0;  ///< The first locals. Fortran's other locals exist from entry, without a Declare.
  std::vector<Variable> locals;
  std::vector<Stmt> body;  ///< A Fortran function returns its result variable explicitly.

  Location locate(Span span) const { return {location.path, location.begin + span.begin, location.begin + span.end}; }
  friend bool operator==(const Function&, const Function&) = default;
};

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
  /// Shared, so that an unchanged function survives a re-parse together with what was derived from it.
  std::vector<std::shared_ptr<const Function>> functions;
  std::vector<Global> globals;  ///< Definitions only.
  std::vector<Record> records;
  std::vector<LostCall> lostCalls;
  std::vector<Name> includes;      ///< The project's files that it read.
  std::vector<std::string> notes;  ///< What was not understood, and why.
  uint32_t errorCount = 0;         ///< Syntax and type errors. A fix must not add any.
  std::vector<Lookup> lookups;     ///< The other paths that its parse depends on.
};

void encodeWith(Encoder& encoder, const Function& function);
void decodeWith(Decoder& decoder, Function& function);
void encodeWith(Encoder& encoder, const Unit& unit);
void decodeWith(Decoder& decoder, Unit& unit);

}  // namespace mpils::ir
