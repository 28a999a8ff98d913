// One Fortran file as written, before any name has a meaning: what the Flang worker returns and the Resolver reads.
// It depends on no module, so files are parsed in any order and one at a time.
//
// Names are lower case. Code is IR in which only logical literals have a type, and besides code.h's own forms:
//   Identifier              any name; Member{base} has only its `name`.
//   Apply{f, arguments...}  a call, an array element or section, a substring or a structure constructor.
//                           `integer` is callStatement for CALL.
//   Integer, Real           may have one operand, the kind.
//   Unary, Binary           with Op::None apply the generic `name`, such as "operator(.dot.)".
//   Assign                  named "=>" is a pointer assignment, followed by its Sections if it gives bounds.
//   List                    an array constructor.
//   Sequence                an implied DO: {variable, first, last, step or Absent, items...}.
//   Builtin                 a statement. Input, Output and FileControl hold a Keyword for each specifier, then their
//                           items. AllocateArray holds an Apply{object, Sections...} for each object, and Keywords.
//   Block with an Integer   opens that one of its Scope's `constructs`.
#pragma once

#include <string>
#include <vector>

#include "analysis/ir/unit.h"

namespace mpils::fortran {

constexpr int64_t callStatement = 1;
constexpr size_t impliedDoItems = 4;

/// What `include 'mpif.h'` is recorded as a Use of.
constexpr std::string_view mpifHeader = "mpif.h";

enum class BaseType : uint8_t { None, Integer, Real, Double, Complex, DoubleComplex, Logical, Character, Derived, Any };

struct TypeSpec {
  BaseType base = BaseType::None;
  Name name;  ///< Of a Derived type.
  ir::Expr kind{.kind = ir::ExprKind::Absent};
  ir::Expr length{.kind = ir::ExprKind::Absent};  ///< Unknown for `*` and `:`.
};

enum Attribute : uint32_t {
  Allocatable = 1U << 0,
  Pointer = 1U << 1,
  Optional = 1U << 2,
  Parameter = 1U << 3,
  Save = 1U << 4,
  Value = 1U << 5,
  Volatile = 1U << 6,
  Asynchronous = 1U << 7,
  External = 1U << 8,
  Intrinsic = 1U << 9,
  Public = 1U << 10,
  Private = 1U << 11,
  IntentIn = 1U << 12,
  IntentOut = 1U << 13,
  BindC = 1U << 14,
  NoPass = 1U << 15,
  AssumedRank = 1U << 16,
  Elemental = 1U << 17,
  Separate = 1U << 18,    ///< A MODULE SUBROUTINE or FUNCTION, or its interface.
  Associated = 1U << 19,  ///< Stands for its initialiser, as in ASSOCIATE and SELECT TYPE.
  Selector = 1U << 20,    ///< Made up for a value that a statement tests several times, as SELECT CASE does.
};

/// What one statement says about one name. A name may have several.
struct Declaration {
  Name name;
  ir::Span span;
  TypeSpec type;
  uint32_t attributes = 0;
  std::vector<ir::Expr> dimensions;  ///< Sections, with bounds as in ir::Variable::dimensions.
  ir::Expr initialiser{.kind = ir::ExprKind::Absent};
  Name interface;  ///< Of a procedure; for a type-bound one, the procedure that it is bound to.
  Name bindName;
  Name passName;
};

struct Rename {
  Name local;
  Name remote;
};

struct Use {
  Name module;
  bool isOnly = false;
  std::vector<Rename> names;
};

/// A COMMON block, a NAMELIST or a generic interface, whose name may be "operator(+)" or "assignment(=)".
struct NameGroup {
  Name name;
  std::vector<Name> members;
};

struct ImplicitRule {
  uint32_t letters = 0;  ///< Bit 0 is `a`.
  TypeSpec type;         ///< None for IMPLICIT NONE.
};

struct DerivedType {
  Name name;
  Name parent;
  std::vector<Declaration> components;
  std::vector<Declaration> bindings;  ///< Deferred ones have the External attribute.
  std::vector<NameGroup> generics;
  std::vector<Name> finals;
};

struct DataSet {
  std::vector<ir::Expr> objects;
  std::vector<ir::Expr> values;  ///< A repeated one is a Keyword{value, count}.
};

enum class ScopeKind : uint8_t { Program, Module, Submodule, BlockData, Subroutine, Function, Interface, Construct };

/// Equal numbers, other than 0, mean scopes that differ in position alone.
struct Revision {
  uint64_t number = 0;
};

struct Scope {
  ScopeKind kind = ScopeKind::Program;
  Name name;
  Name parent;        ///< Of a Submodule: "module" or "module:submodule". Of an ENTRY, its procedure.
  Location location;  ///< Spans count from its `begin`; those of a Construct from its procedure's.
  Revision revision;
  ir::Span nameSpan;
  ir::Span bodySpan;
  uint32_t attributes = 0;  ///< Save and Private are the defaults for its names.
  Name bindName;
  Name result;  ///< Empty unless it is a function or the interface of one.
  bool hasErrors = false;
  bool lacksDeclarations = false;  ///< An include is missing, or a declaration didn't parse.
  bool inheritsDummies = false;    ///< MODULE PROCEDURE: they are in the interface.
  std::vector<Name> dummies;       ///< Without alternate returns.
  std::vector<Use> uses;
  std::vector<ImplicitRule> implicitRules;
  std::vector<Declaration> declarations;
  std::vector<DerivedType> types;
  std::vector<NameGroup> commons;
  std::vector<NameGroup> namelists;
  std::vector<NameGroup> generics;
  std::vector<ir::Expr> equivalences;  ///< A List for each set.
  std::vector<DataSet> data;
  /// Each an Assign that either defines a statement function or, if it names an array, is one of the first statements.
  std::vector<ir::Stmt> statementFunctions;
  std::vector<ir::Stmt> body;
  std::vector<Scope> children;    ///< Interface bodies, and contained procedures.
  std::vector<Scope> constructs;  ///< Of a procedure, at any depth.
};

inline bool isModule(const Scope& scope) {
  return scope.kind == ScopeKind::Module || scope.kind == ScopeKind::Submodule;
}
inline bool isProcedure(const Scope& scope) {
  return scope.kind == ScopeKind::Program || scope.kind == ScopeKind::Subroutine || scope.kind == ScopeKind::Function;
}

/// The kinds that compiler flags can change.
struct Kinds {
  uint8_t integer = 4;  ///< And LOGICAL.
  uint8_t real = 4;
  uint8_t doublePrecision = 8;
  // What a kind that is written out becomes.
  uint8_t integer4 = 4;
  uint8_t real4 = 4;
  uint8_t real8 = 8;
  bool isRealGiven = false;           ///< A flag says what `real` is, so nothing is guessed.
  bool buildMayPromoteReals = false;  ///< See ParseRequest.
};

struct ParsedFile {
  Name path;
  Language language = Language::FortranFree;
  int columns = 0;  ///< Of a fixed-form line.
  Kinds kinds;
  std::vector<Scope> scopes;
  std::vector<ir::LostCall> lostCalls;
  std::vector<Name> includes;
  std::vector<std::string> notes;
  uint32_t errorCount = 0;
  std::vector<Lookup> lookups;
};

/// Moves the scope and those inside it, as far as they lie in `path`.
void shift(Scope& scope, Name path, int64_t distance);
/// Gives each outermost procedure a Revision that no other has.
void numberProcedures(std::vector<Scope>& scopes);

}  // namespace mpils::fortran
