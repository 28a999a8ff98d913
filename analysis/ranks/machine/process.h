// Interprets the IR for one rank.
//
// What is known runs concretely. Code that doesn't communicate is "quiet": there an unknown condition runs both arms
// with weak stores, and a costly loop is summarised the same way. Where communication depends on an unknown condition,
// guesses.h chooses one arm, and the Host hears if other ranks might choose otherwise. budget.h says what is costly.
//
// Code runs in one of three ways:
//   certainly     Stores are strong updates, and accesses to pending buffers are reported.
//   speculatively Stores to objects older than the speculation are weak updates, and no access is reported.
//   in a sweep    Speculatively, and each loop gets one pass, in which formulas give unknown results unread.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <vector>

#include "analysis/ranks/machine/budget.h"
#include "analysis/ranks/machine/deck.h"
#include "analysis/ranks/machine/guesses.h"
#include "analysis/ranks/machine/host.h"
#include "analysis/ranks/machine/made_up.h"
#include "analysis/ranks/machine/memory.h"

namespace mpils::ranks {

class Process {
 public:
  /// How `main` ended.
  struct Ending {
    ir::Site site;  ///< The exit or the value returned, if there is one.
    Value status;
    bool isConditional = false;
  };

  Process(Host& host, int rank)
      : host_(host),
        program_(host.program()),
        outline_(host.outline()),
        shapes_(host.shapes()),
        madeUp_(host.madeUp()),
        hasOptions_(host.hasOptions()),
        rank_(rank) {}

  Ending run();

  int rank() const { return rank_; }
  Memory& memory() { return memory_; }
  const Memory& memory() const { return memory_; }
  uint64_t steps() const { return budget_.steps(); }
  /// The calls that led here, outermost first.
  std::vector<ir::Site> callers() const;
  Taints controlTaints() const { return control_; }
  /// Whether the code being run may not run at all.
  bool isSpeculating() const { return memory_.weakBefore != 0; }
  /// Whether the variables being released go because their function ends, not only their block.
  bool isReturning() const { return frame_->openBodies == 0; }
  bool hasEntered(const ir::Function& function) const { return entered_.contains(&function); }
  const boost::unordered_flat_set<const ir::Function*>& entered() const { return entered_; }
  /// An unknown test that decides whether the rank gets here, and that other ranks might answer otherwise. Or nothing.
  ir::Site latestGuess() const;
  /// How many guessed branches and loops that communicate it has left. Later code may rely on how they really went.
  uint32_t pastGuesses() const { return pastGuesses_; }
  /// Those, and the further passes of such loops that it has begun.
  uint32_t pastGuessesAndPasses() const { return pastGuesses_ + guessedPasses_; }
  /// The innermost `if` that the rank is in, or left the program from.
  ir::Site enclosingTest() const { return enclosingTest_; }
  /// Whether it has called something undefined that isn't the system's, which may start or end MPI.
  bool hasCalledForeignCode() const { return hasCalledForeignCode_; }
  /// A new unknown value, equal to that of another rank that has come here as often.
  Value fresh(const ir::Expr& expr, Taints taints);

 private:
  using Values = boost::container::small_vector<Value, 6>;
  enum class Flow : uint8_t { Next, Break, Continue, Return, Goto };

  /// Jumps that speculation may have taken. Until they land, stores stay weak.
  struct Escapes {
    bool breaks = false;
    bool continues = false;
    bool returns = false;
    std::vector<Name> labels;

    bool any() const { return breaks || continues || returns || !labels.empty(); }
  };

  struct Loop {
    const ir::Stmt& stmt;
    const StmtOutline& outline;
    uint64_t firstStep = 0;
    uint64_t firstCall = 0;
    int64_t iteration = 0;
    bool isCounted = false;
    bool beginsSweep = false;
    bool isSummarised = false;
    bool isGuessed = false;
    int conditions = 0;   ///< Of its frame, where it starts.
    int64_t repeats = 1;  ///< See LoopProgress.
    Value current;        ///< These three are a DO's.
    Value last;
    Value step;
  };

  struct Frame {
    const ir::Function* function = nullptr;
    ir::Site caller;
    const ir::Function* original = nullptr;            ///< Of which `function` is the slice.
    boost::container::small_vector<Value, 12> locals;  ///< Their addresses.
    Value result;
    const ir::Expr* returned = nullptr;
    bool returnsEarly = false;
    uint64_t firstSerial = 0;
    Name target;  ///< Of a goto under way.
    int64_t backJumps = 0;
    int openBodies = 0;
    std::optional<std::vector<Value>> resultElements;  ///< Of a Fortran function that returns an array.
    int conditions = 0;                                ///< How many enclose the current statement.
    Loop* loop = nullptr;
    Escapes escapes;
    ir::Site guess;
  };

  struct Weakness {
    uint64_t before = 0;
    Taints taints = 0;
  };

  /// An exact address in a live object, small enough for registers.
  struct Spot {
    Object* object = nullptr;
    int64_t offset = 0;
    Taints taints = 0;
  };

  /// Thrown by exit and STOP.
  struct Exit {
    Ending ending;
  };

  // statements.cpp
  Flow execute(const ir::Stmt& stmt);
  Flow execute(const std::vector<ir::Stmt>& body);
  std::optional<size_t> findLabel(const std::vector<ir::Stmt>& body);
  void executeArithmetic(const ir::Stmt& stmt);
  Flow executeGoto(const ir::Stmt& stmt);
  Flow executeReturn(const ir::Stmt& stmt);
  void declare(const ir::Stmt& stmt);
  void leaveScope(size_t firstDeclaration);
  void executeOpaque(const ir::Stmt& stmt);

  // branches.cpp
  Flow executeIf(const ir::Stmt& stmt);
  Flow executeArm(const std::vector<ir::Stmt>& arm, Taints taints);
  Flow speculateIf(const ir::Stmt& stmt, const Value& condition);
  Flow guessIf(const ir::Stmt& stmt, const StmtOutline& outline, const Value& condition);
  Surroundings surroundings() const;
  Flow executeSwitch(const ir::Stmt& stmt);
  std::optional<size_t> findCase(const ir::Stmt& stmt, const Value& value);
  Flow speculateSwitch(const ir::Stmt& stmt, const Value& value);
  Weakness weaken(Taints taints);
  void restore(const Weakness& weakness);
  void noteEscape(Flow flow);

  // loops.cpp
  Flow executeLoop(const ir::Stmt& stmt);
  Flow iterate(Loop& loop);
  Value test(Loop& loop);
  void advance(Loop& loop);
  bool guessesAnotherIteration(Loop& loop, const Value& condition);
  std::optional<int64_t> remainingIterations(const Loop& loop);
  LoopProgress progressOf(const Loop& loop);
  int64_t repeatsOfLoopIn(const Loop* outer);
  bool isSweep(const Loop& loop);
  void sweep(Loop& loop);
  bool isTooCostly(const Loop& loop);
  void summarise(Loop& loop, Taints taints);
  void shortenIfAgreed(Loop& loop);
  void skipIterations(Loop& loop, int64_t count);

  // expressions.cpp
  Value evaluate(const ir::Expr& expr);
  Value evaluatePlace(const ir::Expr& place);
  bool locate(const ir::Expr& place, Spot& spot);
  const Value* peek(const ir::Expr& place, Taints& taints);
  Value address(const ir::Expr& expr);
  Value addressOfElement(const ir::Expr& expr);
  Value evaluateBinary(const ir::Expr& expr);
  Value evaluateLogical(const ir::Expr& expr);
  Value evaluateConditional(const ir::Expr& expr);
  Value evaluateAssignment(const ir::Expr& expr);
  Value combine(ir::Op op, const Value& left, const Value& right, ir::Type leftType);
  Value offsetBy(const Value& base, const Value& index, const Value& elementSize);

  // variables.cpp
  Value load(const Value& place, ir::Type type, const ir::Expr& expr);
  void store(const Value& place, ir::Type type, const Value& value, const ir::Expr& expr);
  void touch(const Value& place, int64_t bytes, bool isWrite, const ir::Expr& expr);
  void initialise(const Value& place, ir::Type type, const ir::Expr& initialiser);
  void initialiseList(const Value& place, ir::Type type, const ir::Expr& list);
  void initialiseDefaults(const Value& place, ir::Type type);
  Value localAddress(int64_t index);
  Value createLocal(const ir::Variable& variable);
  Value globalAddress(const ir::Expr& expr);
  Value globalAddress(const ir::Global& global);
  Value temporary(ir::Type type, int64_t size);
  Value materialise(const ir::Expr& expr);
  void releaseTemporaries(size_t first);
  void release(const Value& place, const ir::Expr* expr);
  std::optional<std::string> textAt(const Value& value);

  // arrays.cpp
  static bool isFortranArray(ir::Type type) { return type->kind == ir::TypeKind::Array && type->rank > 0; }
  Value shaped(const Value& place, ir::Type type);
  Shape shapeFrom(std::span<const ir::Expr> sections, int64_t elementSize, const Shape* actual);
  Value subscript(const Value& array, const ir::Expr& expr);
  Dimension section(const Dimension& whole, const ir::Expr& triplet, Value& first, Taints& taints);
  Value anyElement(const Value& array, int64_t elementSize);
  std::optional<std::vector<Value>> elementsOf(const Value& array, ir::Type type);
  Value makeArray(const std::vector<Value>& elements, ir::Type type, const Value& like);
  Value elementwise(const ir::Expr& expr, std::span<const Value> operands);
  void assignArray(const Value& place, ir::Type type, const Value& value, ir::Type valueType);
  Value allocateArray(const Shape& shape, ir::Type type, const ir::Expr& expr);
  void reallocateToFit(const ir::Expr& target, const Value& value);
  Value constructArray(const ir::Expr& list);

  // calls.cpp
  void suspectCurrentFunction() const;
  Value evaluateCall(const ir::Expr& expr);
  Value evaluateMpiCall(const ir::Expr& expr);
  void construct(const Value& place, const ir::Expr& expr);
  const ir::Function* overriderOf(const ir::Expr& expr, const Value& self);
  bool isWorthEntering(const ir::Function& callee) const;
  Value passOver(const ir::Expr& call, std::span<const Value> arguments);
  Value invoke(const ir::Function& function, const ir::Expr* expr, std::span<const Value> arguments);
  void bindParameters(std::span<const Value> arguments, const ir::Expr* expr);
  Value callUnknown(const ir::Expr& expr, std::span<const ir::Expr> operands, std::span<const Value> arguments);
  void forgetThrough(const ir::Expr& operand, const Value& place, const Value& opaque);
  Values evaluateAll(std::span<const ir::Expr> operands);
  Value summaryOf(const ir::Expr& expr, std::span<const Value> arguments);

  // given_arguments.cpp and given_files.cpp. An empty result leaves the call to the stand-ins.
  Value newText(std::string_view text);
  Value givenArgumentVector();
  std::optional<Value> readGivenArgument(const ir::Expr& expr, const Values& arguments);
  std::optional<Value> nextOption(const Values& arguments);
  std::optional<Value> nextLongOption(std::string_view word, const Value& table);
  std::optional<Value> controlGivenFile(const ir::Expr& expr, const Values& arguments);
  std::optional<Value> readGivenFile(const ir::Expr& expr, const Values& arguments);
  std::optional<Value> readDeck(const ir::Expr& expr, const Values& arguments, Deck& deck);
  void readNamelist(const ir::Expr& expr, const Values& arguments, const Deck& deck);
  bool storeItems(const ir::Expr& operand, const Value& place,
                  const std::function<std::optional<std::string_view>()>& next, bool mayEndEarly);

  // made_up.cpp
  Value madeUpObject(const Value& identity);
  /// What a place holds that was found to hold `unknown`.
  Value makeUp(const Value& place, ir::Type type, const ir::Expr& expr, const Value& unknown);
  Values madeUpArguments(const ir::Function& function);

  // kernels.cpp
  /// Empty if the function has to be run.
  std::optional<Value> applyKernel(const ir::Function& function, const ir::Expr& call,
                                   std::span<const Value> arguments);

  // builtins.cpp
  Value evaluateBuiltin(const ir::Expr& expr);
  Value evaluateMemoryBuiltin(const ir::Expr& expr, const Values& arguments);
  Value allocateHeap(const Value& bytes, ir::Type type, const ir::Expr& expr);
  void executeAllocate(const ir::Expr& expr);
  Value evaluateVectorBuiltin(const ir::Expr& expr, const Values& arguments);
  void resizeVector(const Value& vector, ir::Type type, const Value& size, const Value& filler, const ir::Expr& expr);

  // intrinsics.cpp
  Value evaluatePure(const ir::Expr& expr);
  std::optional<Value> inquire(const ir::Expr& expr, const Values& arguments);
  std::optional<Value> reduceArray(const ir::Expr& expr, const Values& arguments);
  std::optional<Value> evaluateTextFunction(const ir::Expr& expr, const Values& arguments);

  // input_output.cpp
  Value evaluateInputOutput(const ir::Expr& expr, const Values& arguments);
  void readInto(const ir::Expr& operand, const Value& place, const Value& source);
  void readNumber(const ir::Expr& operand, const Value& place, ir::Type type, const Value& unknown);
  Value controlFile(const ir::Expr& expr, const Values& arguments);
  /// `value`, or an input in its stead if it is the default of an option.
  Value asOption(const ir::Expr& place, const Value& value);
  Value argumentCount(ir::Site site);

  ir::Site siteOf(const ir::Expr& expr) const { return {frame_->function, &expr}; }
  const StmtOutline& outlineOf(const ir::Stmt& stmt) { return outline_.of(stmt, *frame_->function); }
  bool isFortran() const { return mpils::isFortran(frame_->function->language); }
  Taints storeTaints() const { return control_ | weakTaints_; }
  void step(uint64_t count = 1) {
    budget_.spend(count);
    if (budget_.isReportDue()) host_.spend(*this);
  }
  bool isSpeculationOverdue() const { return isSpeculating() && budget_.isSpeculationOverdue(); }

  Host& host_;
  const SlicedProgram& program_;
  Outline& outline_;
  Shapes& shapes_;
  MadeUpState* madeUp_;
  bool hasOptions_;
  Budget budget_;
  int rank_;
  Memory memory_;
  Frame* frame_ = nullptr;
  std::vector<Frame*> frames_;
  std::vector<const ir::Stmt*> declarations_;  ///< Of the C variables in scope, in every frame.
  std::vector<Value> temporaries_;
  boost::unordered_flat_map<Name, Value> globals_;
  boost::unordered_flat_map<Name, Value> literals_;
  std::vector<const ir::Global*> destructible_;
  boost::unordered_flat_map<const void*, uint64_t> visits_;
  std::map<std::pair<uint64_t, int64_t>, Name> dynamicTypes_;  ///< By object and offset.
  Ending ending_;
  ir::Site enclosingTest_;
  boost::unordered_flat_set<const ir::Function*> entered_;
  boost::unordered_flat_set<uint64_t> summarisedCalls_;  ///< Since the last certain store.
  uint64_t mpiCalls_ = 0;
  uint64_t sweepCount_ = 0;
  uint32_t pastGuesses_ = 0;
  uint32_t guessedPasses_ = 0;
  bool isSweeping_ = false;
  int quiet_ = 0;
  int communicatingLoops_ = 0;
  Taints control_ = 0;
  Taints weakTaints_ = 0;
  Taints fileTaints_ = 0;  ///< Of the name of the file that was opened last.
  bool hasCalledForeignCode_ = false;
  std::map<int64_t, std::shared_ptr<Deck>> decks_;  ///< The given files that are open, by stream or unit.
  bool hasReadStandardInput_ = false;
  size_t argumentsTaken_ = 0;  ///< These three are getopt's.
  Value optionValue_;
  bool hasLostOptions_ = false;
};

}  // namespace mpils::ranks
