// Runs `main` for one rank, at a cost that doesn't depend on the size of the problem.
//
//   Integers and addresses are computed. An input gets a stand-in. Data is not computed: it only remembers its reads.
//   A sweep, which is a counted loop over cells, runs once. Its counter is an axis, so each access is a section.
//   A short loop over a table or over neighbours is unrolled.
//   Any other loop is a repetition, and runs a few times.
//   Where the tracer can't tell whether messages are exchanged, it takes it that they are.
//
// There are no other ranks. Every rank runs the same text, so what this one sends shows what it receives.
#pragma once

#include <boost/container/flat_set.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <deque>
#include <functional>

#include "analysis/fields/tracer/outline.h"
#include "analysis/fields/tracer/value.h"
#include "analysis/ir/walk.h"

namespace mpils::fields {

class Tracer {
 public:
  enum class Ending : uint8_t { Finished, AtEdge, GaveUp };

  Tracer(const flow::Facts& facts, int rank, int rankCount, const ir::Expr* watched);

  Ending run();
  Trace take() && { return std::move(trace_); }

 private:
  enum class Flow : uint8_t { Next, Break, Continue, Return, Goto };
  using Values = std::vector<Value>;

  struct Frame {
    const ir::Function* function = nullptr;
    uint32_t call = 0;
    uint64_t path = 0;  ///< A hash of the calls that led here.
    Values locals;      ///< Their addresses.
    Value result;
    Name target;                                         ///< Of a goto under way.
    boost::container::flat_map<uint64_t, int> passes{};  ///< Of each label.
    bool repeats = false;                                ///< It has jumped back.
  };

  /// The element that a Fortran array expression is evaluated at: an axis or a number for each dimension.
  using Position = Values;

  struct Layout {
    int64_t start = 0;
    int64_t width = 0;
    int64_t extent = 0;
    std::vector<std::pair<int64_t, int64_t>> repeats;  ///< Counts and strides.
  };

  // statements.cpp
  Flow execute(const ir::Stmt& stmt);
  Flow execute(const std::vector<ir::Stmt>& body);
  Flow executeIf(const ir::Stmt& stmt);
  Flow executeBoth(const ir::Stmt& stmt, const Outline& body, const Outline& otherwise);
  Flow executeSwitch(const ir::Stmt& stmt);
  bool foldsExtreme(const ir::Stmt& branch);
  void force(const std::vector<ir::Stmt>& body);

  // loops.cpp
  Flow executeLoop(const ir::Stmt& stmt);
  Flow sweep(const ir::Stmt& stmt, const ir::CountedLoop& loop, const Value& first, const Value& stride,
             std::optional<Axis> axis);
  Flow iterate(const ir::Stmt& stmt, int64_t passes, bool isRepetition, Value counter, const Value& stride);
  void forgetAssigned(const ir::Stmt& loop, bool pointersToo);
  Value open(const Axis& axis);

  // expressions.cpp
  Value evaluate(const ir::Expr& expr);
  Values evaluateAll(std::span<const ir::Expr> operands);
  Value evaluateBinary(const ir::Expr& expr);
  Value evaluateConditional(const ir::Expr& expr);
  Value assign(const ir::Expr& expr);
  void assignArray(const ir::Expr& target, Value place, const ir::Expr& source);
  bool outlastsPass(const Value& place) const;
  void accumulate(const Value& place, ir::Op op, const Value& term, const ir::Expr& assignment);
  Value fold(ir::Op op, const Value& term, size_t firstAxis, const ir::Expr& expr);
  Value combine(ir::Op op, const Value& left, const Value& right);

  // places.cpp
  Value address(const ir::Expr& expr);
  Value addressOfElement(const ir::Expr& expr);
  Value subscript(const ir::Expr& expr);
  Value shaped(Value place, ir::Type type);
  Value elementAt(const Value& array);
  Shape shapeFrom(std::span<const ir::Expr> sections, int64_t elementSize, const Shape* actual);
  Value localAddress(int64_t index);
  Value globalAddress(const ir::Expr& expr);
  void initialise(const Value& place, ir::Type type, const ir::Expr& initialiser);
  void initialiseDefaults(const Value& place, ir::Type type);

  // memory.cpp
  Value allocate(std::optional<int64_t> bytes, const void* origin);
  Section sectionAt(const Value& place, int64_t width);
  Value load(const Value& place, ir::Type type, const ir::Expr& expr);
  std::optional<Value> storedAt(const Object& object, int64_t offset) const;
  std::optional<Value> lookUp(const Value& place) const;
  Value settled(Value value) const;
  void store(const Value& place, ir::Type type, const Value& value, const ir::Expr& expr);
  void setCell(const Value& place, int64_t width, const Value& value);
  void blur(Object& object, const Section& section);
  void copy(const Value& to, const Value& from, std::optional<int64_t> bytes, const ir::Expr& expr);
  Value duplicate(const Value& owner, const ir::Expr& expr);
  void overwrite(const Value& place, const ir::Expr& expr, int depth);
  Event& record(Event::Kind kind, const ir::Expr& expr, Section section = {});
  void escape(const Value& value, const ir::Expr& expr);

  // calls.cpp
  Value call(const ir::Expr& expr, const Value* self);
  Value invoke(const ir::Function& function, const ir::Expr* expr, const Values& arguments);
  Value callUnknown(const ir::Expr& expr, const Values& arguments);

  // builtins.cpp
  Value evaluateBuiltin(const ir::Expr& expr);
  Value evaluatePure(const ir::Expr& expr);
  Value evaluateMemoryBuiltin(const ir::Expr& expr, const Values& arguments);
  Value evaluateVectorBuiltin(const ir::Expr& expr, const Values& arguments);
  /// Makes one block stand for all that the running sweeps allocate here.
  void spreadOverSweeps(Value& block);
  void allocateArray(const ir::Expr& pointer, Shape shape);
  void resizeVector(const Value& vector, ir::Type element, const Value& size, const Value& filler,
                    const ir::Expr& expr);
  void readInput(const ir::Expr& operand, const Value& place);
  Value standIn() const { return Value::integer(trace_.rankCount > 9 ? 108 : 36); }

  // messages.cpp
  void callMpi(const ir::Expr& call);
  void transfer(const ir::Expr& call, const Values& arguments);
  void collective(const ir::Expr& call, const Values& arguments);
  void shareIntegers(const ir::Expr& call, const Values& arguments, const Value& from, const Value& to, int64_t count);
  void standInFor(const ir::Expr& call, const Value& record);
  void pack(const ir::Expr& call, const Values& arguments);
  void post(const Event& message, bool staysPending);
  void start(const ir::Expr& call, const Values& arguments);
  void complete();
  Section bufferAt(const Value& place, const Value& count, const Value& datatype);

  // objects.cpp. Each is false if the call is not its kind.
  bool askTopology(const ir::Expr& call, const Values& arguments);
  bool makeDatatype(const ir::Expr& call, const Values& arguments);
  std::optional<Layout> layoutOf(const Value& datatype) const;
  std::optional<int64_t> integerAt(const Value& array, int64_t index);
  void setInteger(const Value& array, int64_t index, const Value& value);

  const Outline& outlineOf(const std::vector<ir::Stmt>& body) { return outlines_.of(body); }
  ir::Site siteOf(const ir::Expr& expr) const { return {frame_->function, &expr}; }
  Time now() const { return trace_.events.size(); }
  void step(size_t count = 1);
  /// The root is traced wherever it lies.
  void noteEdge() const;

  const flow::Facts& facts_;
  const ir::Program& program_;
  const ir::Expr* watched_;
  Trace trace_;
  Outlines outlines_;
  std::deque<Object> objects_;
  boost::unordered_node_map<Name, Value> globals_;
  Frame* frame_ = nullptr;
  int depth_ = 0;
  Position position_;
  std::vector<ir::Atom> sweeps_;  ///< The axes of the loops that are running.
  bool isUncertain_ = false;
  bool isForced_ = false;
  int repeats_ = 0;  ///< How many running repetitions are past their first pass.
  uint32_t repetition_ = 0;
  uint32_t pass_ = 0;
  uint32_t passCount_ = 0;
  std::vector<Event> pending_;  ///< Receives that a wait may complete.
  bool hasWaited_ = false;
  std::vector<std::pair<Value, Event>> persistent_;  ///< By the address of their request.
  std::vector<Layout> datatypes_;
  std::vector<int64_t> grid_;
  boost::container::flat_set<int64_t> blockLengths_;  ///< The `n` of each `rank * n + i`.
  size_t steps_ = 0;
};

inline bool isFortranArray(ir::Type type) { return type->kind == ir::TypeKind::Array && type->rank > 0; }
inline bool isAggregate(ir::Type type) {
  using enum ir::TypeKind;
  return type->kind == Record || type->kind == Vector || type->kind == Array || type->kind == Status;
}
constexpr int64_t vectorSizeOffset = 8;

/// The address `index` times `stride` bytes further on.
Value offsetBy(Value place, const Value& index, std::optional<int64_t> stride);
inline Value offsetBy(const Value& place, int64_t bytes) {
  Value result = offsetBy(place, Value::integer(bytes), 1);
  result.isElement = place.isElement;
  return result;
}
bool isContiguous(const Shape& shape, int64_t elementSize);
/// An unknown value that is computed from both.
Value mixOf(const Value& left, const Value& right);

}  // namespace mpils::fields
