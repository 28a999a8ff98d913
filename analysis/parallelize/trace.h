// The serial program with its calls expanded, as a graph of reads, writes and loops that could be distributed.
//
// A statement has a node for each call that reaches it and for each way that its pointers may stand. So after a pointer
// swap every access still names one array.
#pragma once

#include <set>

#include "analysis/flow/facts.h"
#include "analysis/ir/compare.h"
#include "analysis/parallelize/memory.h"

namespace mpils::parallelize {

using NodeId = uint32_t;
using SpotId = uint32_t;
constexpr uint32_t none = UINT32_MAX;

/// A read or a write of array elements.
struct Access {
  ObjectId object = 0;
  std::optional<Window> window;  ///< Without one, any element.
  FieldRange field;
  bool isWrite = false;
  ir::Op update = ir::Op::None;  ///< It is part of `a[k] += x` or the like.
  Poly firstSubscript;           ///< The array's declared lower bound in its outer dimension.
  Known known;
  std::vector<Poly> guards;  ///< The integers that conditions around it compare.
  ir::Site site;
};

/// A scalar or an array that every iteration adds to.
struct Reduction {
  Cell cell;
  bool isArray = false;
  ir::Op op = ir::Op::None;
  ir::Type type;            ///< Of an element.
  bool needsReset = false;  ///< Its earlier value would count once for each rank.
  ir::Site site;
};

/// A subscript of a Fortran array expression that the kernel runs through.
struct Slice {
  const ir::Expr* array = nullptr;    ///< As written, with its subscripts if it has any.
  const ir::Expr* section = nullptr;  ///< Null for a whole array.
  size_t dimension = 0;
  Poly offset;  ///< From the kernel's index.
};

/// A loop, or a statement that works like one, whose iterations are independent but for reductions.
struct Kernel {
  enum class Form : uint8_t { Loop, ArrayStatement, MemoryCall };

  Form form = Form::Loop;
  const ir::Function* function = nullptr;
  const ir::Stmt* stmt = nullptr;
  ir::CountedLoop counted;
  NodeId node = 0;
  Atom index = 0;
  Poly first, last;  ///< The least and the greatest index.
  int depth = 0;     ///< Of its index.
  int weight = 0;    ///< The power of the problem size in its total cost.
  bool isTriangular = false;
  /// Each write lies in the one row, of this many bytes, that goes with the index.
  std::map<ObjectId, Poly> writtenRowBytes;
  std::vector<Access> accesses;
  std::set<Cell> scalars;  ///< That it writes.
  std::vector<Reduction> reductions;
  std::vector<Slice> slices;
  std::vector<const ir::Expr*> folds;  ///< SUM, MAXVAL and their like.
};

/// Why a loop stays sequential.
struct Obstacle {
  enum class Kind : uint8_t {
    Dependence,
    Repetition,  ///< It does the same to the same elements again, as a time loop does.
    InputOutput,
    NoGain,
  };

  Kind kind = Kind::Dependence;
  std::string reason;
};

/// A statement within one frame.
struct Spot {
  const ir::Stmt* stmt = nullptr;
  FrameId frame = 0;
  SpotId parent = none;  ///< The statement around it, or the one that calls its function.
  bool isLoop = false;   ///< Also a label that a later GO TO returns to.
  int weight = 0;        ///< Of a loop, as Kernel::weight.
  std::vector<NodeId> entries;
};

struct Node {
  SpotId spot = 0;
  std::vector<NodeId> predecessors;
  std::shared_ptr<const Cells> cells;  ///< Only at the entry of the statement, where new code may go.
  std::vector<Access> reads;
  uint32_t kernel = none;
  std::vector<ObjectId> renewed;  ///< Created or ended, after the reads.
};

struct Trace {
  Symbols symbols;
  Memory memory;
  std::vector<const ir::Function*> frames;
  std::vector<Spot> spots;
  std::vector<Node> nodes;
  std::vector<Kernel> kernels;
  std::map<const ir::Stmt*, Obstacle> obstacles;
  /// Functions with a call that has no nodes, such as one from a kernel. No communication may be added to them.
  std::set<const ir::Function*> summarised;
  std::vector<std::string> refusals;  ///< Why no part of the program can be trusted to run on several ranks.
  std::set<std::string> assumptions;
};

using Obstacles = std::map<const ir::Stmt*, Obstacle>;
/// The macros whose values no proof may use.
using OpenMacros = std::set<std::string, std::less<>>;

/// Runs `entry` abstractly. Only statements of its file become kernels, and none of `excluded` does. If a kernel is
/// also among the trace's obstacles, it failed elsewhere and must be excluded in another run.
Trace traceProgram(const flow::Facts& facts, const ir::Function& entry, const Obstacles& excluded,
                   const OpenMacros& open);

}  // namespace mpils::parallelize
