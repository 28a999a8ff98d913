// A function as the model sees it: a flat list of steps that mention operands. It is the same for C and Fortran, has
// no pointers, and is cheap to edit, so training can take calls out of it and decoding can put them in.
//
// Gap number i is the place just before step i. Step 0 is the entry, and the last step is the function's end.
#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "analysis/base/name.h"
#include "analysis/mpi/constant.h"
#include "inference/encoding/token.h"

namespace mpils::inference {

using OperandId = int32_t;
constexpr OperandId noOperand = -1;

enum class Source : uint8_t {
  Local,
  Parameter,
  Global,
  Undeclared,
  NamedConstant,
  Number,       ///< `value`.
  MpiConstant,  ///< `value` is its id.
  Expression,   ///< An argument of one of the function's MPI calls.
  // Arguments that follow from the rest of their call.
  TypeOfBuffer,
  LengthOfBuffer,
  NewVariable,
};

enum class Element : uint8_t { Unknown, Integer, Real, Character, Logical, Record, Status, Handle };

struct Shape {
  Element element = Element::Unknown;
  mpi::HandleKind handle = mpi::HandleKind::None;
  uint8_t bytes = 0;
  uint8_t dimensions = 0;  ///< A pointer counts as one.
  bool isPointer = false;
  int64_t length = 0;  ///< The number of elements, if constant.
};

enum Traffic : uint8_t { IsRead = 1 << 0, IsWritten = 1 << 1, IsSent = 1 << 2, IsReceived = 1 << 3 };

/// What the program's other functions do with something of the same name.
struct Elsewhere {
  uint64_t roles = 0;             ///< Bits by mpi::Role.
  uint8_t traffic = 0;            ///< Bits of Traffic.
  int16_t sentMinusReceived = 0;  ///< As a tag.
};

/// A variable, a field, a constant or an expression: anything that could be passed to MPI.
struct Operand {
  Source source = Source::Local;
  Shape shape;
  int64_t value = 0;
  bool isImplicit = false;  ///< A Fortran variable that exists only because it is used.
  bool isAddress = false;   ///< Of an Expression.
  Tokens name;
  Elsewhere elsewhere;
  bool isResult = false;   ///< Declared INTENT(OUT).
  bool isWritable = true;  ///< False for what has no text that stands alone, such as a field of an element.
  /// What must be in scope for it: a field's variable, or all that an Expression reads.
  std::vector<OperandId> parts;
  std::vector<OperandId> extents;                   ///< What the declared bounds of a Fortran array read.
  OperandId base = noOperand;                       ///< What an Expression that is an address points into.
  mpi::ValueType passedAs = mpi::ValueType::Other;  ///< Of an Expression.

  bool isVariable() const { return source <= Source::Undeclared; }
  /// Whether its name means the same in other functions.
  bool isShared() const {
    return source == Source::Global || source == Source::NamedConstant || (isVariable() && !parts.empty());
  }
};

enum class Use : uint8_t {
  None,
  // These read.
  Read,
  Subscript,
  Test,
  Bound,
  Extent,
  Print,
  Return,
  Free,
  MpiRead,
  // These read and write.
  Update,
  Pass,
  MpiUpdate,
  // These write.
  Write,
  WritePart,
  Count,
  Input,
  MpiWrite,
  ErrorCode,
  // These leave it without a value.
  Allocate,
  Declare,
};

constexpr bool reads(Use use) { return use >= Use::Read && use <= Use::MpiUpdate; }
constexpr bool writes(Use use) { return use >= Use::Update; }

struct Mention {
  OperandId operand = noOperand;
  Use use = Use::None;
  Token detail = 0;
};

struct Call {
  mpi::RoutineId routine = 0;
  std::vector<OperandId> arguments;  ///< One for each parameter; noOperand for argc and argv.

  OperandId argument(mpi::Role role) const;
};

enum class StepKind : uint8_t {
  Entry,
  Plain,
  Declaration,
  Output,
  Jump,
  Mpi,
  // These open a body, and the last three also close the one before.
  Block,
  Loop,
  Switch,
  If,
  ElseIf,
  Else,
  Case,
  Close,
  End,
};

constexpr bool opensBody(StepKind kind) { return kind >= StepKind::Block && kind <= StepKind::Case; }
constexpr bool closesBody(StepKind kind) { return kind >= StepKind::ElseIf && kind <= StepKind::Close; }

enum class Comparison : uint8_t { Other, IsZero, IsEqual, IsNotZero, IsNotEqual, Order };

/// The last four are directives.
enum class AsideKind : uint8_t { Blank, Rule, Comment, Opening, Closing, MpiClosing, Directive };

/// A line without code.
struct Aside {
  AsideKind kind = AsideKind::Blank;
  bool isClear = true;  ///< False within a comment or a directive of several lines.
  Tokens words;
};

/// Equal for steps that read alike, with and without their names.
struct Likeness {
  uint32_t exact = 0;
  uint32_t outline = 0;
};

struct Step {
  StepKind kind = StepKind::Plain;
  Comparison comparison = Comparison::Other;
  uint8_t height = 1;        ///< Lines of code.
  bool followsGap = true;    ///< A statement could be inserted before it.
  bool isRemovable = false;  ///< An MPI call that is a statement of its own.
  bool isBare = false;       ///< The body, without braces, of the step before.
  uint8_t origins = 0;       ///< Bits of Origin that it brings in by itself.
  Tokens tokens;
  Tokens calleeTokens;  ///< What the functions that it calls do.
  std::vector<Mention> mentions;
  std::optional<Call> call;
  std::vector<Aside> asides;  ///< In the gap before it.
  std::vector<Name> callees;  ///< Until Surroundings turns them into tokens.
  Likeness likeness;
};

bool mentions(const Step& step, OperandId operand, Use use);

constexpr mpi::RoutineId noRoutine = std::numeric_limits<mpi::RoutineId>::max();

/// How often a routine, or none, stands in one context of neighbouring steps.
struct Echo {
  uint32_t context = 0;
  mpi::RoutineId routine = noRoutine;
  int32_t count = 0;
};

/// What a value was computed from.
enum Origin : uint8_t {
  FromRank = 1 << 0,
  FromSize = 1 << 1,
  FromUnset = 1 << 2,
  FromInput = 1 << 3,
  FromMessage = 1 << 4,
  FromChance = 1 << 5,
  FromOutside = 1 << 6,
  FromOneArm = 1 << 7,
};

struct Sketch {
  bool isFortran = false;
  bool isMain = false;
  std::vector<Operand> operands;  ///< Begins with commonOperands().
  std::vector<Step> steps;
  std::vector<Echo> echoes;  ///< From other functions, those of calls first.
};

constexpr OperandId typeOfBuffer = 0;
constexpr OperandId lengthOfBuffer = 1;
constexpr OperandId newVariable = 2;
/// The number `value`, from 0 to 3.
constexpr OperandId smallNumber(int value) { return 3 + value; }
constexpr OperandId anyTag = 9;
constexpr OperandId statusIgnored = 10;
/// What can be passed in any function.
const std::vector<Operand>& commonOperands();

/// The step of a call, whether it was written, injected or predicted.
Step stepFor(const Sketch& sketch, Call call);
/// The buffer that parameter `index` describes or follows, or noOperand.
OperandId bufferBefore(const Call& call, size_t index);
constexpr bool isCount(mpi::Role role) {
  return role == mpi::Role::Count || role == mpi::Role::SendCount || role == mpi::Role::RecvCount;
}
/// The variable that an argument stands for or points into.
OperandId baseOf(const Sketch& sketch, OperandId operand);

/// What a routine is for, coarsely enough that rare routines share what was learnt about common ones.
enum class Purpose : uint8_t {
  Other,
  Init,
  Finalize,
  Abort,
  Rank,
  Size,
  Send,
  Receive,
  Exchange,
  Complete,
  Barrier,
  Broadcast,
  Reduce,
  Gather,
  Scatter,
  Create,
  Commit,
  Free,
  Window,
  File,
};
constexpr size_t purposeCount = static_cast<size_t>(Purpose::File) + 1;
Purpose purposeOf(const mpi::Routine& routine);
/// Whether it moves data between ranks or synchronises them.
bool communicates(const mpi::Routine& routine);
/// It communicates, and is no barrier.
bool movesData(const mpi::Routine& routine);
/// Init, Finalize, and the questions for rank and size.
bool isBoilerplate(const mpi::Routine& routine);

bool hasCalls(const Sketch& sketch);
/// Whether it calls MPI, or holds a handle, or something that other functions pass as one or as a peer.
bool concernsMpi(const Sketch& sketch);

}  // namespace mpils::inference
