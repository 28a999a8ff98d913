#include "analysis/rules/upgrade/replay.h"

#include <algorithm>
#include <deque>
#include <set>

#include "analysis/edit/cursor.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ranks/explore.h"
#include "analysis/ranks/monitor.h"
#include "analysis/rules/upgrade/blocks.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;
using mpi::Role;

/// With fewer ranks, a broadcast is just a message.
constexpr int fewestRanks = 3;
constexpr size_t mostRankCounts = 2;
constexpr size_t mostExecutionsPerRun = 8;

/// What a run tells when it passes a call that was put in for that purpose.
struct Mark {
  enum class Kind : uint8_t { Entry, Origin, Step, Exit };
  Kind kind = Kind::Entry;
  size_t construct = 0;
  size_t index = 0;  ///< Of the piece, the variable or the step.
};

/// A copy of the program in which each mark is a broadcast on MPI_COMM_SELF, which changes nothing.
class MarkedProgram {
 public:
  MarkedProgram(const ir::Program& original, std::span<const Construct> constructs) : program_(original) {
    for (size_t index = 0; index < constructs.size(); ++index) addMarks(constructs[index], index);
    for (const ir::Function* function : original.functions) {
      if (std::ranges::count(constructs, function, &Construct::function) == 0) continue;
      ir::Function copy = *function;
      copy.body = marked(function->body);
      program_.replace(*function, std::move(copy));
    }
  }

  const ir::Program& program() const { return program_; }
  /// A call has no use for `real`, so that holds the number of its mark, or minus its number among `calls_`.
  const Mark* markOf(const ir::Expr& call) const {
    return call.real > 0 ? &marks_[static_cast<size_t>(call.real) - 1] : nullptr;
  }
  /// The call of a construct that this is a copy of, or null.
  const ir::Expr* originalOf(const ir::Expr& call) const {
    return call.real < 0 ? calls_[static_cast<size_t>(-call.real) - 1] : nullptr;
  }

 private:
  void number(const ir::Expr& original, ir::Expr& copy) const {
    if (const auto found = std::ranges::find(calls_, &original); found != calls_.end())
      copy.real = -1.0 - static_cast<double>(found - calls_.begin());
    for (size_t index = 0; index < copy.operands.size(); ++index)
      number(original.operands[index], copy.operands[index]);
  }

  void addMarks(const Construct& construct, size_t number) {
    calls_.insert(calls_.end(), construct.calls.begin(), construct.calls.end());
    const ir::Expr zero{.kind = ExprKind::Integer, .type = ir::scalarType(ir::TypeKind::Signed, 4)};
    const ir::Expr self{.kind = ExprKind::MpiConstant,
                        .type = ir::handleType(mpi::HandleKind::Comm),
                        .integer = mpi::findConstant("MPI_COMM_SELF")->id};
    const ir::Expr& type = *construct.pieces.front().buffers.front().type;
    const auto call = [&](Mark::Kind kind, size_t index, const ir::Expr& address, const ir::Expr& count) {
      marks_.push_back({kind, number, index});
      const ir::Expr expr{.kind = ExprKind::MpiCall,
                          .span = construct.calls.front()->span,
                          .type = zero.type,
                          .integer = routineFor(mpi::Operation::Bcast).id,
                          .real = static_cast<double>(marks_.size()),
                          .operands = {address, count, type, zero, self}};
      return ir::Stmt{.kind = ir::StmtKind::Expression, .span = expr.span, .exprs = {expr}};
    };
    for (size_t index = 0; index < construct.pieces.size(); ++index) {
      const Piece& piece = construct.pieces[index];
      std::vector<ir::Stmt>& opening = before_[piece.stmts.data()];
      opening.push_back(call(Mark::Kind::Entry, index, zero, *piece.unit));
      for (const ir::BufferArgument& buffer : piece.buffers) {
        const size_t variable = construct.indexOf(*buffer.address);
        const ir::Expr& array = arrayOf(*buffer.address);
        const ir::Expr start{.kind = ExprKind::AddressOf, .type = ir::pointerTo(array.type), .operands = {array}};
        if (construct.variables[variable].isBlocked)
          opening.push_back(
              call(Mark::Kind::Origin, variable, array.type->kind == ir::TypeKind::Pointer ? array : start, zero));
      }
      after_[&piece.stmts.back()].push_back(call(Mark::Kind::Exit, index, zero, zero));
    }
    for (size_t index = 0; index < construct.steps.size(); ++index)
      before_[construct.steps[index].stmt].push_back(call(Mark::Kind::Step, index, zero, zero));
  }

  edit::Body marked(const edit::Body& body) {
    edit::Body result;
    for (const ir::Stmt& stmt : body) {
      std::ranges::copy(before_[&stmt], std::back_inserter(result));
      ir::Stmt& copy = result.emplace_back(stmt);
      for (size_t index = 0; index < copy.exprs.size(); ++index) number(stmt.exprs[index], copy.exprs[index]);
      copy.body = marked(stmt.body);
      copy.otherwise = marked(stmt.otherwise);
      std::ranges::copy(after_[&stmt], std::back_inserter(result));
    }
    return result;
  }

  ir::Program program_;
  std::vector<Mark> marks_;
  std::vector<const ir::Expr*> calls_;
  std::map<const ir::Stmt*, std::vector<ir::Stmt>> before_, after_;
};

std::vector<std::pair<int, int64_t>> neighboursOf(const ranks::Topology& topology, int rank) {
  std::vector<std::pair<int, int64_t>> neighbours;
  std::map<int, int64_t> next;
  for (const int source : topology.sources[rank]) {
    // On a grid, what a rank sends upwards arrives from below. In a graph, parallel edges pair up in order.
    int64_t block = std::ssize(neighbours) ^ 1;
    if (!topology.isCartesian && source >= 0) {
      const std::vector<int>& targets = topology.destinations[source];
      block = std::find(targets.begin() + std::min(next[source], std::ssize(targets)), targets.end(), rank) -
              targets.begin();
      next[source] = block + 1;
    }
    neighbours.emplace_back(source, block);
  }
  return neighbours;
}

/// Follows one construct through one run. Whatever it can't follow spoils the construct.
class Follower {
 public:
  explicit Follower(const Construct& construct) : construct_(construct) {}

  void pass(const Mark& mark, const ranks::Call& call) {
    Rank& rank = ranks_[call.rank];
    const ranks::Buffer* buffer = call.sends.empty() ? nullptr : call.sends.data();
    switch (mark.kind) {
      case Mark::Kind::Entry: return enter(rank, call.rank, mark.index, buffer ? buffer->bytes() : std::nullopt);
      case Mark::Kind::Origin: rank.origins[mark.index] = call.argument(Role::Buffer); return;
      case Mark::Kind::Step: return take(rank, call.rank, construct_.steps[mark.index]);
      case Mark::Kind::Exit:
        if (rank.executions++ < mostExecutionsPerRun) rank.done.push_back(std::move(rank.passage));
        rank.passage = {};
    }
  }

  bool owns(const ir::Expr* call) const { return std::ranges::count(construct_.calls, call) > 0; }

  void send(const ranks::Operation& send) {
    const ranks::Communicator* comm = send.call->comm;
    isSpoilt_ |= !comm || comm->isInter() || !std::ranges::is_sorted(comm->members);
    if (comm) size_ = static_cast<int>(comm->members.size());
    if (comm && !topology_) topology_ = comm->topology;
    Message& message = messages_[&send] = {.execution = ranks_[send.rank()].executions};
    for (const Cell& cell : cellsOf(send, ir::buffersOf(*send.call->site.expr).front()))
      message.blocks.push_back(contentOf(send.rank(), cell));
  }

  void deliver(const ranks::Operation& send, const ranks::Operation& receive) {
    const Message& message = messages_[&send];
    Rank& rank = ranks_[receive.rank()];
    const std::vector<Cell> cells = cellsOf(receive, ir::buffersOf(*receive.call->site.expr).back());
    // Only a combination comes out the same whichever sender a wildcard takes.
    const bool isByChance = receive.call->is(Role::Source, mpi::Meaning::AnySource) && construct_.op == ir::Op::None;
    isSpoilt_ |= message.execution != rank.executions || cells.size() != message.blocks.size() || isByChance ||
                 rank.unit != ranks_[send.rank()].unit;
    for (size_t index = 0; !isSpoilt_ && index < cells.size(); ++index)
      rank.passage.written[cells[index]] = message.blocks[index];
  }

  /// False if the construct is spoilt.
  bool addExecutionsTo(std::vector<Execution>& executions) {
    if (isSpoilt_ || ranks_.empty()) return !isSpoilt_;
    if (std::ssize(ranks_) != size_ || ranks_.rbegin()->first != size_ - 1) return false;
    for (size_t index = 0; index < ranks_[0].done.size(); ++index) {
      Execution execution;
      for (auto& [number, rank] : ranks_) {
        if (index >= rank.done.size()) continue;
        execution.push_back(std::move(rank.done[index]));
        if (topology_) execution.back().neighbours = neighboursOf(*topology_, number);
      }
      // A run that was cut short leaves its last execution incomplete.
      if (std::ssize(execution) == size_) executions.push_back(std::move(execution));
    }
    return true;
  }

 private:
  struct Rank {
    size_t executions = 0;
    std::optional<int64_t> unit;  ///< In bytes.
    bool coversObjects = true;    ///< Each message so far was all of its array.
    std::map<size_t, ranks::Value> origins;
    std::map<Cell, Content> starts;
    Passage passage;
    std::vector<Passage> done;
  };
  struct Message {
    size_t execution = 0;
    std::vector<Content> blocks;
  };

  void enter(Rank& rank, int number, size_t piece, std::optional<int64_t> unit) {
    rank.unit = unit;
    rank.passage = {piece};
    rank.starts.clear();
    for (const DataStep& lead : construct_.pieces[piece].leads) {
      if (takesOneBlock(rank, lead, false) && (!lead.from.empty() || construct_.op == ir::Op::Add))
        rank.starts[{construct_.indexOf(*lead.to)}] = resultOf(number, lead);
    }
  }

  Content contentOf(int number, const Cell& cell) {
    const Rank& rank = ranks_[number];
    for (const auto* cells : {&rank.passage.written, &rank.starts}) {
      if (const auto found = cells->find(cell); found != cells->end()) return found->second;
    }
    return {{number, cell}};
  }

  Content resultOf(int number, const DataStep& step) {
    Content result;
    for (const ir::Expr* from : step.from)
      std::ranges::copy(contentOf(number, {construct_.indexOf(*from)}), std::back_inserter(result));
    std::ranges::sort(result);
    if (step.op == ir::Op::Min || step.op == ir::Op::Max)
      result.erase(std::ranges::unique(result).begin(), result.end());
    return result;
  }

  bool takesOneBlock(const Rank& rank, const DataStep& step, bool hasSeenMessages) const {
    if (step.length) return ir::isSameExpr(*step.length, *construct_.pieces[rank.passage.piece].unit);
    return step.to->type->size == 0 ? hasSeenMessages && rank.coversObjects : step.to->type->size == rank.unit;
  }

  void take(Rank& rank, int number, const DataStep& step) {
    if (isSpoilt_) return;
    Content result = resultOf(number, step);
    constexpr size_t mostContributions = 256;
    isSpoilt_ = !takesOneBlock(rank, step, true) || (step.from.empty() && construct_.op != ir::Op::Add) ||
                result.size() > mostContributions;
    rank.passage.written[{construct_.indexOf(*step.to)}] = std::move(result);
  }

  std::vector<Cell> cellsOf(const ranks::Operation& operation, const ir::BufferArgument& argument) {
    Rank& rank = ranks_[operation.rank()];
    const size_t variable = construct_.indexOf(*argument.address);
    const ranks::Value &address = operation.buffer->address, &origin = rank.origins[variable];
    const auto bytes = operation.buffer->bytes();
    rank.coversObjects &= address.isExactAddress() && address.object->size == bytes;
    if (!construct_.variables[variable].isBlocked) {
      isSpoilt_ |= bytes != rank.unit || (!bytes && !ir::isSameExpr(*argument.count, *construct_.pieces[0].unit));
      return {{variable}};
    }
    const int64_t offset = address.bits - origin.bits, unit = rank.unit.value_or(0);
    constexpr int64_t mostBlocks = 64;
    isSpoilt_ |= !address.isExactAddress() || !origin.isExactAddress() || address.object != origin.object || !bytes ||
                 unit <= 0 || offset % unit != 0 || *bytes % unit != 0 || *bytes / unit > mostBlocks;
    std::vector<Cell> cells;
    for (int64_t block = 0; !isSpoilt_ && block < *bytes / unit; ++block)
      cells.push_back({variable, offset / unit + block});
    return cells;
  }

  const Construct& construct_;
  std::map<int, Rank> ranks_;
  std::map<const ranks::Operation*, Message> messages_;
  std::optional<ranks::Topology> topology_;
  int size_ = 0;
  bool isSpoilt_ = false;
};

struct Recording {
  const MarkedProgram& marked;
  std::span<const Construct> constructs;
  std::deque<std::vector<Follower>> runs;
};

class Recorder : public ranks::Monitor {
 public:
  explicit Recorder(Recording& recording)
      : marked_(recording.marked),
        followers_(recording.runs.emplace_back(recording.constructs.begin(), recording.constructs.end())) {}

  void onCall(const ranks::Call& call) override {
    if (const Mark* mark = marked_.markOf(*call.site.expr)) followers_[mark->construct].pass(*mark, call);
  }

  void onSend(const ranks::Operation& send) override {
    for (Follower& follower : followers_) {
      if (follower.owns(originalOf(send))) follower.send(send);
    }
  }

  void onMatch(const ranks::Operation& send, const ranks::Operation& receive) override {
    for (Follower& follower : followers_) {
      if (follower.owns(originalOf(send)) && follower.owns(originalOf(receive))) follower.deliver(send, receive);
    }
  }

 private:
  const ir::Expr* originalOf(const ranks::Operation& end) const { return marked_.originalOf(*end.call->site.expr); }

  const MarkedProgram& marked_;
  std::vector<Follower>& followers_;
};

/// Algorithms go wrong where the count is no power of two, so 5 comes first.
std::vector<int> rankCountsToReplay(std::vector<int> finished) {
  std::erase_if(finished, [](int count) { return count < fewestRanks; });
  constexpr int mostTelling = 5;
  std::ranges::stable_sort(finished, {}, [](int count) { return std::abs(count - mostTelling); });
  finished.resize(std::min(finished.size(), mostRankCounts));
  return finished;
}

}  // namespace

std::vector<std::vector<Execution>> replay(const Context& context, std::span<const Construct> constructs) {
  std::vector<std::vector<Execution>> executions(constructs.size());
  const ranks::Options options{.rankCounts = rankCountsToReplay(context.runs.finishedRankCounts),
                               .hasOwnMonitors = true};
  if (constructs.empty() || options.rankCounts.empty()) return executions;
  const MarkedProgram marked(context.program, constructs);
  Recording recording{marked, constructs};
  const ranks::MonitorMaker maker{RuleId::HandWrittenCollective, ranks::Basis::Program,
                                  [&] { return std::make_unique<Recorder>(recording); }};
  ranks::explore(flow::Facts(marked.program()), options, {&maker, 1});
  for (size_t index = 0; index < constructs.size(); ++index) {
    const auto adds = [&](std::vector<Follower>& run) { return run[index].addExecutionsTo(executions[index]); };
    if (!std::ranges::all_of(recording.runs, adds)) executions[index].clear();
  }
  return executions;
}

}  // namespace mpils::rules
