// A function holds no position, and equal functions are one object. That makes it an invalidation barrier: whatever is
// derived from it holds for every edit elsewhere, for every program that links it and for every file that includes it.
#pragma once

#include <memory>
#include <vector>

#include "analysis/base/location.h"
#include "analysis/ir/code.h"
#include "analysis/ir/mentions.h"

namespace mpils::ir {

inline Location locate(const Location& whole, Span span) {
  return {whole.path, whole.begin + span.begin, whole.begin + span.end};
}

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

/// What `intern` has found in a function, so that few analyses need to walk it. A copy's are those of the original.
struct Contents {
  uint64_t hash = 0;  ///< Of all else in the function, and the same in every process.
  Mentions mentions;
  /// These are in order of text.
  std::vector<const Expr*> calls;  ///< Each Call, Construct and IndirectCall.
  std::vector<const Expr*> mpiCalls;
  std::vector<const Expr*> mpiConstants;
  std::vector<const Expr*> functionRefs;
  std::vector<const Expr*> globals;  ///< The first mention of each, and of each variable of a COMMON block.

  friend bool operator==(const Contents&, const Contents&) { return true; }
};

struct Function {
  /// The link name, equal in every unit that means this function and different otherwise. For an external C
  /// function it is the plain name; for a Fortran external procedure, lower case with one trailing underscore.
  Name name;
  Name displayName;
  Language language = Language::C;
  Binding binding = Binding::None;
  Span nameSpan;
  Span bodySpan;  ///< As Stmt::bodySpan. In Fortran it begins after the declarations, and ends at CONTAINS or END.
  bool isMain = false;
  bool hasErrors = false;  ///< Some of it was lost to a syntax error.
  Type returnType;
  uint32_t parameterCount = 0;  ///< The first locals. Fortran's other locals exist from entry, without a Declare.
  std::vector<Variable> locals;
  std::vector<Stmt> body;  ///< A Fortran function returns its result variable explicitly.
  Contents contents;

  friend bool operator==(const Function&, const Function&) = default;
};

/// The one live function that is equal to this one, with its `contents`. Thread-safe.
std::shared_ptr<const Function> intern(Function function);

inline bool isCommonBlock(Name global) { return global.str().starts_with('/'); }
inline bool isInCommon(const Expr& place) {
  return place.kind == ExprKind::Member && place.operands[0].kind == ExprKind::Global &&
         isCommonBlock(place.operands[0].name);
}

/// A function where one file has it.
struct PlacedFunction {
  std::shared_ptr<const Function> function;  ///< Interned.
  Location location;                         ///< Of the whole definition. Spans count from its `begin`.

  const Function* get() const { return function.get(); }
  const Function* operator->() const { return get(); }
  const Function& operator*() const { return *function; }
  Location locate(Span span) const { return ir::locate(location, span); }
  friend bool operator==(const PlacedFunction&, const PlacedFunction&) = default;
};

void encodeWith(Encoder& encoder, const Contents& contents);
void decodeWith(Decoder& decoder, Contents& contents);
void encodeWith(Encoder& encoder, const PlacedFunction& placed);
void decodeWith(Decoder& decoder, PlacedFunction& placed);

}  // namespace mpils::ir
