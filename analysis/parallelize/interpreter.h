// What the parts of traceProgram share. It runs the program on polynomials instead of numbers: control.cpp follows
// statements, loops.cpp loops, places.cpp and planes.cpp memory, values.cpp arithmetic, calls.cpp functions,
// library.cpp builtins, and kernels.cpp tries loops and array statements for distribution.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "analysis/parallelize/dependence.h"
#include "analysis/parallelize/updates.h"

namespace mpils::parallelize {

/// Loops over a few components or neighbours are not distributed, and are followed one iteration at a time.
constexpr int64_t fewIterations = 4;

struct State {
  Cells cells;
  Known known;
  std::vector<Poly> guards;
  std::vector<NodeId> from;
  bool hasEnded = false;
};
/// One for each way that the pointers may stand.
using States = std::vector<State>;

/// Whether a pointer, or a selector of planes, is set in both and leads to different arrays.
bool pointApart(const State& left, const State& right);

class Interpreter {
 public:
  Interpreter(const flow::Facts& facts, const ir::Function& entry, const Obstacles& excluded, const OpenMacros& open);
  Trace run() &&;

 private:
  /// Paths that have jumped, and wait for their target.
  struct Exits {
    States breaks, continues, returns;
    std::map<Name, States> gotos;
  };
  /// One run through a loop's body.
  struct Pass {
    States again, done;
    bool mustRepeat = false;
  };
  /// What has happened since the last node. A pass that is abandoned takes its part back.
  struct Log {
    std::vector<Access> accesses;
    std::vector<ObjectId> renewed;
    std::vector<ScalarWrite> writes;
    std::vector<ScalarRead> carried;
    std::vector<Obstacle> effects;
    std::vector<std::pair<const ir::Stmt*, std::optional<Obstacle>>> sequential;
    std::vector<const ir::Function*> summarised;
  };
  using Checkpoint = std::array<size_t, 9>;
  struct Counter {
    Poly first, last, index;
  };
  struct Attempt {
    Kernel kernel;
    std::vector<Atom> indices;
    bool isSlicing = false;  ///< Inside an array expression that the index runs through.
    bool hasFailed = false;
  };

  // control.cpp
  States runBody(std::span<const ir::Stmt> body, States states);
  States runStatement(const ir::Stmt& stmt, States states);
  States dispatch(const ir::Stmt& stmt, States states);
  States runIf(const ir::Stmt& stmt, States states);
  States runSwitch(const ir::Stmt& stmt, States states);
  States runSimple(const ir::Stmt& stmt, States states);
  void perform(const ir::Stmt& stmt);
  /// Evaluates `expr` in each state, after tracing the calls in it, and passes the value on.
  void evaluate(const ir::Expr& expr, States states, const std::function<void(State, const Value&)>& next);
  std::pair<States, States> branch(const ir::Expr& condition, States states);
  void endScope(std::span<const ir::Stmt> body, States& states);
  void forget(ObjectId object, State& state);
  SpotId enter(const ir::Stmt& stmt, States& states);
  NodeId addNode(State& state);
  void flush(State& state);
  void absorb(States& into, States more);
  void join(State& into, const State& other);
  Value join(const Value& left, const Known& leftKnown, const Value& right, const Known& rightKnown);
  void refuse(const std::string& reason);
  void hinder(Obstacle::Kind kind, const std::string& reason);

  // loops.cpp
  States runLoop(const ir::Stmt& loop, States states);
  States runIterations(const ir::Stmt& loop, const std::optional<ir::CountedLoop>& counted, States states);
  States runUnrolled(const ir::Stmt& loop, const ir::CountedLoop& counted, const Counter& range, States states);
  States runBackwardJump(std::span<const ir::Stmt> region, States states);
  void startDo(const ir::Stmt& loop);
  Counter rangeOf(const ir::Stmt& loop, const ir::CountedLoop& counted);
  Pass beginIteration(const ir::Stmt& loop, const ir::CountedLoop& counted, States heads, bool trustsCounter);
  bool keepsCounter(const ir::Expr& counter, const std::vector<Atom>& indices, States& states);
  void finishIteration(const ir::Stmt& loop, Pass& pass);
  States repeat(States heads, const ir::Stmt* markedLoop, const std::function<Pass(States)>& runPass);
  State withPointersOf(const State& back, State head);
  bool widen(State& head, const State& back, std::set<Cell>& widened);
  void leaveLoop(States& states, const State& entry);
  Checkpoint checkpoint() const;
  void rollBack(const Checkpoint& point);

  // kernels.cpp
  bool mayDistribute(const ir::Stmt& stmt) const;
  std::optional<States> tryLoop(const ir::Stmt& loop, const ir::CountedLoop& counted, const State& state);
  std::optional<Obstacle> judgeLoop(Attempt& attempt, const State& before, const Checkpoint& start);
  bool tryArrayStatement(const ir::Stmt& stmt, const std::function<void()>& run);
  void commit(Kernel kernel, States& states);
  void slice(const ir::Expr& array, const Pointer& base, Pointer& part, std::optional<size_t> dimension);
  Value sliced(const ir::Expr& expr);
  Pointer slicedPlace(const ir::Expr& expr, bool inLastDimension = true);
  void noteStrayRead(const Value& held, const Cell& cell, const ir::Expr& expr);
  void settleStrayReads();

  // places.cpp
  ObjectId localObject(int64_t index);
  Cell temporary(const void* maker);
  Pointer placeOf(const ir::Expr& expr);
  Pointer targetOf(const Value& value, const ir::Expr& expr);
  Pointer memberOf(const ir::Expr& expr);
  Pointer elementInC(const ir::Expr& expr);
  Pointer elementInFortran(const ir::Expr& expr, Pointer base);
  Pointer addressOf(const ir::Expr& expr);
  Value load(const Pointer& place, const ir::Expr& expr);
  void store(const Pointer& place, const ir::Expr& expr, const Value& value, const ir::Expr* source = nullptr);
  void touch(const Pointer& pointer, const ir::Expr& expr, bool isWrite, const std::optional<Poly>& bytes = {});
  void record(ObjectId object, const Pointer& place, const ir::Expr& expr, bool isWrite);
  void forEachScalar(ObjectId object, ir::Type type, int64_t offset,
                     const std::function<void(int64_t, ir::Type)>& visit,
                     const std::function<void(ObjectId)>& visitArray);
  bool forEachCell(ObjectId object, const Pointer& place, const ir::Expr& expr, bool isWrite,
                   const std::function<void(Cell, ir::Type)>& visit);
  Value loadFromTable(ObjectId table, const Pointer& place);
  void storeInTable(ObjectId table, const Pointer& place, const Value& value, bool isFresh);
  void set(const Cell& cell, Value value);
  Poly labelled(const Poly& number, const Cell& cell);
  Value held(const Cell& cell) const;

  // planes.cpp
  void findSelectors(const ir::Function& function);
  std::vector<ObjectId> planesOf(ObjectId id);
  bool enterPlane(Pointer& place, const std::optional<Poly>& number, const Poly& planeBytes);
  void enterPlaneInFortran(Pointer& place, const ir::Expr& element);

  // values.cpp
  Value value(const ir::Expr& expr);
  Value compute(const ir::Expr& expr);
  Poly integer(const ir::Expr& expr);
  Value anyValue(ir::Type type);
  Value convert(Value value, const ir::Expr& cast);
  Value arithmetic(ir::Op op, const Value& left, const Value& right, const ir::Expr& expr);
  Value compare(const ir::Expr& expr, const Value& left, const Value& right);
  Poly remainder(const Poly& dividend, const Poly& divisor, bool isNeverNegative);
  Value modulo(const ir::Expr& expr);
  Value logical(const ir::Expr& expr);
  Value conditional(const ir::Expr& expr);
  Value under(const Known& known, const std::vector<Poly>& guards, const ir::Expr& expr);
  Value assign(const ir::Expr& expr);
  Value list(const ir::Expr& expr);
  void reshape(const ir::Expr& place, const Shape& shape);
  Poly choice(std::vector<Alternative> alternatives);
  bool proves(const Poly& poly) const { return symbols().isNonNegative(poly, now_->known); }

  // calls.cpp
  void start();
  States traceCalls(const ir::Expr& expr, States states);
  Value call(const ir::Expr& expr);
  Value unknownCall(const ir::Expr& expr);
  States invoke(const ir::Function& callee, const ir::Expr& call, States states);
  void bind(const ir::Function& callee, const std::vector<Value>& arguments, const ir::Expr* call);
  Shape shapeOf(const ir::Variable& variable, const Shape& actual);
  void declare(int64_t local);

  // library.cpp
  Value builtin(const ir::Expr& expr);
  Value pure(const ir::Expr& expr);
  Value inquiry(const ir::Expr& expr);
  Value opaque(const ir::Expr& expr, bool writes);
  Value unknownBuiltin(const ir::Expr& expr);
  Value memoryCall(const ir::Expr& expr);
  Pointer allocate(const ir::Expr& expr, std::optional<Poly> bytes, Shape shape = {});
  void allocateArray(const ir::Expr& expr);
  void release(const ir::Expr& expr);

  Symbols& symbols() { return trace_.symbols; }
  const Symbols& symbols() const { return trace_.symbols; }
  Memory& memory() { return trace_.memory; }
  const ir::Function& function() const { return *trace_.frames[frame_]; }
  ir::Site siteOf(const ir::Expr& expr) const { return {&function(), &expr}; }
  bool inFortran() const { return isFortran(function().language); }
  ir::Op updateOf(const ir::Expr& expr) const;

  const flow::Facts& facts_;
  const ir::Program& program_;
  const ir::Function& entry_;
  const Obstacles& excluded_;
  const OpenMacros& open_;
  Words words_;
  Updates updates_;
  std::set<const ir::Expr*> selectors_;  ///< Mentions of integers that may choose a plane.
  Trace trace_;
  Log log_;
  Exits exits_;
  State* now_ = nullptr;  ///< The state that expressions are evaluated in.
  FrameId frame_ = 0;
  SpotId spot_ = none;
  std::map<std::tuple<const ir::Expr*, const ir::Function*, FrameId>, FrameId> frameIds_;
  std::deque<ir::Expr> prologue_;  ///< Expressions that stand for what happens before main.
  std::map<std::pair<const ir::Stmt*, FrameId>, SpotId> spotIds_;
  std::vector<const ir::Function*> running_;
  std::vector<Atom> counters_;  ///< Of the counted loops that are running.
  /// Reads after a loop of a scalar that it wrote.
  std::map<std::pair<const ir::Stmt*, Cell>, ir::Site> strayReads_;
  bool isTracing_ = true;       ///< False where nothing may be distributed, so that a summary is enough.
  bool readsAnywhere_ = false;  ///< The IR doesn't say which elements an implied DO reaches.
  Attempt* attempt_ = nullptr;
  int depth_ = 0;
  int weight_ = 0;
  int greatestWeight_ = 0;
  uint32_t steps_ = 0;
  uint32_t statementStart_ = 0;  ///< The step at which the assignment that is being made began.
  ir::Span macroUse_;            ///< Of the macro whose expansion is being evaluated.
};

/// Thrown when a program is too large or too tangled to follow.
struct GiveUp {
  std::string reason;
};

}  // namespace mpils::parallelize
