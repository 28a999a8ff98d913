// Expressions and statements: plain trees that mean the same whichever language they came from.
//
// Memory is explicit. A C++ reference, `this`, a Fortran dummy argument and an ALLOCATABLE or POINTER entity are all
// pointers: a use is a Deref, a binding is an AddressOf, and an array that decays is an AddressOf too. Reading a place
// (Local, Global, Member, Index, Deref) has no node of its own.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/ir/type.h"

namespace mpils::ir {

/// Bytes from the start of the enclosing function, so that an edit elsewhere leaves its IR unchanged.
/// Code out of a macro or an included fragment has the span of the macro's use or of the include line, except that a
/// macro's argument keeps the span where it is written.
struct Span {
  int32_t begin = 0;
  int32_t end = 0;

  friend auto operator<=>(const Span&, const Span&) = default;
};

enum class ExprKind : uint8_t {
  Unknown,      ///< A value that can't be known. Operands still run, and addresses among them may be written through.
  Absent,       ///< An omitted optional argument or bound.
  Integer,      ///< `integer`. Also characters, booleans, null pointers, and folded constants, which keep their `name`.
  Real,         ///< `real`.
  String,       ///< The text is `name`.
  MpiConstant,  ///< `integer` is a mpi::ConstantId.
  Local,        ///< `integer` indexes Function::locals.
  Global,       ///< `name` is a link name. Also static and SAVE variables, module variables and COMMON blocks.
  FunctionRef,  ///< `name` is a link name.
  Member,       ///< {record}: the field `name`, `integer` bytes in. Of a Fortran array of records, an array.
  /// C: {pointer or array, index[, bytes per element if that varies]}.
  /// Fortran: {array, subscripts...}, a Section among which gives an array; {character, Section} is a substring.
  Index,
  Section,    ///< {lower, upper, stride}, each maybe Absent.
  Deref,      ///< {pointer}.
  AddressOf,  ///< {place}. Of any other expression, the address of a temporary that holds its value.
  Unary,      ///< {operand} under `op`.
  Binary,     ///< {left, right} under `op`. Adding to a pointer counts elements. Fortran arrays go element by element.
  Conditional,  ///< {condition, then, else}.
  Cast,         ///< {operand} as `type`. C's implicit arithmetic conversions are explicit; Fortran's are not.
  /// {place, value}, combined by `op` for `+=` and `++x`. Converts to the place's type, copies records and arrays,
  /// and spreads a scalar over a Fortran array. `p => x` assigns an AddressOf to the pointer itself.
  Assign,
  PostAssign,    ///< `x++`: as Assign, but yields the earlier value.
  Sequence,      ///< Runs its operands and yields the last.
  List,          ///< Initialises elements, or a Record's fields, in order, and zeroes the rest. An array constructor.
  Call,          ///< {arguments...} to the link name `name`. A method's first argument is `this`.
  IndirectCall,  ///< {function pointer, arguments...}.
  /// Builds a `type` in the variable or temporary that it initialises, by calling the constructor `name` with that
  /// address and then {arguments...}.
  Construct,
  /// `integer` is a mpi::RoutineId. Operands follow the routine's parameters (Absent where omitted), addresses where
  /// Parameter::isAddress says so. Fortran's `ierror`, if given, and any surplus arguments come after them.
  MpiCall,
  Builtin,  ///< `builtin`, spelled `name` in the source.
  // Only in Fortran units, until project/ resolves them.
  Identifier,  ///< `name`.
  Apply,       ///< {designator, arguments...}: a call or an array element.
  Keyword,     ///< {value} passed as `name=`.
};

enum class Op : uint8_t {
  None,
  Negate,
  Not,
  BitNot,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,  ///< C's % and Fortran's MOD.
  Modulo,     ///< Fortran's MODULO.
  Power,
  Min,
  Max,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  And,
  Or,  ///< Short-circuiting.
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Concatenate,
};

/// Library routines and statements that analyses understand. Fortran's keyword arguments are put in order.
enum class Builtin : uint8_t {
  None,
  /// Reads its operands and what they point to, and writes nothing; equal inputs give equal results. `name` is the
  /// generic lower-case name, as Fortran spells it where both languages have it: "sqrt", "abs", "ceiling", "nint",
  /// "sum", "maxval", "size", "lbound", "allocated", "associated", "present", "trim", "strlen", "strcmp", "atoi".
  Pure,
  /// As Pure, but may differ from rank to rank and call to call, and writes through its address operands:
  /// random numbers, clocks, host names, process ids.
  Varying,
  /// The command line and environment, which all ranks share. Writes through its address operands.
  Argument,
  Output,  ///< {destination, values...}: print, write, `<<`. The destination is Absent for standard output or error.
  /// {source, addresses to fill...}. The source is Absent for standard input, the address of the text for sscanf and
  /// an internal read, else a stream or unit. An implied DO is the address of its whole array.
  Input,
  Format,       ///< {address of the text to write, values...}: sprintf, strcpy, strcat, an internal write.
  FileControl,  ///< {file name, stream or unit, others...}: open, close, flush, inquire. Writes through the others.
  Exit,         ///< {[status]}: exit, STOP.
  /// abort, a failed assert, ERROR STOP. Also a `throw` that leaves its function: {a String for each type that catches
  /// it}.
  Abort,
  Caught,          ///< Whether something that the `try` block calls throws the type `name`. See exceptions.h.
  Allocate,        ///< {bytes}: malloc, `new`. Yields a pointer to undefined memory.
  AllocateZeroed,  ///< {bytes}.
  Reallocate,      ///< {pointer, bytes}.
  New,             ///< {initialiser}: `new T(...)`. Yields a pointer to a heap object initialised as by Declare.
  /// {pointer place, a Section for each dimension...}: one object of Fortran's ALLOCATE. Without Sections, a scalar
  /// or, if it is an array, of unknown shape. `stat=` is a separate Assign of 0.
  AllocateArray,
  Free,        ///< {pointer}: free, `delete` (after the destructor's Call), DEALLOCATE (then an Assign of null).
  CopyMemory,  ///< {to, from, bytes}.
  SetMemory,   ///< {to, byte, bytes}.
  Swap,        ///< {address, address}.
  // Each takes the address of a Vector first. v[i] is Index{VectorData, i}; iterators are pointers.
  VectorData,
  VectorSize,
  VectorResize,  ///< {vector, size[, value of new elements]}; also clear.
  VectorAppend,  ///< {vector, value}.
  VectorCreate,  ///< {[size[, value]]}, without the address: yields a Vector. A List or String of Vector type does too.
};

struct Expr {
  ExprKind kind = ExprKind::Unknown;
  Op op = Op::None;
  Builtin builtin = Builtin::None;
  bool fromMacro : 1 = false;       ///< Not written at `span`, so it must not be edited.
  bool isImplicit : 1 = false;      ///< Has no text of its own: a decay, a use of a reference, an implicit conversion.
  bool isVirtual : 1 = false;       ///< A Call that Record::overriders of its first operand's dynamic type redirects.
  bool isConstAddress : 1 = false;  ///< An argument that the callee declares pointer to const or INTENT(IN).
  bool isSystemCall : 1 = false;  ///< A Call into the language's or the system's own library, which never communicates.
  Span span;
  Type type;
  Name name;
  int64_t integer = 0;
  double real = 0;
  std::vector<Expr> operands;

  friend bool operator==(const Expr&, const Expr&) = default;
};

enum class StmtKind : uint8_t {
  Expression,  ///< exprs {expression}.
  /// C and C++ only: exprs {Local[, initialiser or Absent[, destructor Call to run when the enclosing body ends]]}.
  Declare,
  Block,  ///< body.
  If,     ///< exprs {condition}, body, otherwise. Fortran's SELECT CASE is a chain of these.
  /// exprs {condition or Absent[, step]}, body. A `for` is a Block of its initialiser and a While, both with its span.
  While,
  DoWhile,   ///< exprs {condition}, body.
  Do,        ///< Fortran's counted loop: exprs {variable, first, last, step or Absent}, body.
  Switch,    ///< exprs {value}; body holds only Cases, which fall through.
  Case,      ///< exprs {value or Section}, or none for the default; body.
  Break,     ///< Leaves the innermost loop or Switch. Leaving an outer one is a Goto.
  Continue,  ///< Of the innermost loop.
  Return,    ///< exprs {[value]}.
  Goto,      ///< To `label`.
  Label,     ///< Defines `label`, and is otherwise empty.
  Opaque,    ///< Code lost to an error, or not understood. It may write the places in exprs.
  /// Only in the slices that ranks run: exprs {List of the places read, results...}. A result is an Assign {place} of
  /// an unknown number, which depends on the places whose bits are set in its `integer`.
  Arithmetic,
};

struct Stmt {
  StmtKind kind = StmtKind::Opaque;
  bool fromMacro : 1 = false;
  bool isImplicit : 1 = false;  ///< Has no text of its own, or shares it with a neighbour.
  /// `body` or `otherwise` is a lone statement without braces, or that of a logical IF, so nothing can go beside it.
  bool bodyIsBare : 1 = false;
  bool otherwiseIsBare : 1 = false;
  Span span;  ///< With the semicolon, `call` or END, and without a Fortran label.
  /// The text that `body` and `otherwise` occupy: from after the `{` or opening statement to the `}` or closing one.
  Span bodySpan;
  Span otherwiseSpan;
  Name label;
  std::vector<Expr> exprs;
  std::vector<Stmt> body;
  std::vector<Stmt> otherwise;

  friend bool operator==(const Stmt&, const Stmt&) = default;
};

void encodeWith(Encoder& encoder, const Expr& expr);
void decodeWith(Decoder& decoder, Expr& expr);
void encodeWith(Encoder& encoder, const Stmt& stmt);
void decodeWith(Decoder& decoder, Stmt& stmt);

}  // namespace mpils::ir
