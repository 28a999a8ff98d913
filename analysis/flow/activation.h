// One function run on spreads from one state. It is a pure function of the FunctionMemory, the Environment, the Entry
// and what came of each of its calls. So it holds again if making the same calls has the same outcomes, which is far
// cheaper to find out than running it.
#pragma once

#include "analysis/flow/function_memory.h"
#include "analysis/flow/spread_table.h"

namespace mpils::flow {

/// The state that a caller hands over.
struct Entry {
  std::vector<ValueId> values;  ///< By slot.
  Guard guard;                  ///< Without its condition, in which callers differ.
  ValueId control = 0;          ///< What the conditions behind `guard` add to anything assigned.
  bool seedsDiffer = false;     ///< Ranks have seeded their random numbers differently.
  uint64_t hash = 0;
};

/// Fills in the hash.
std::shared_ptr<const Entry> seal(Entry entry);

enum class Moment : uint8_t { Value, Before, After };

struct Observation {
  const ir::Expr* expr = nullptr;
  Moment moment = Moment::Value;
  ValueId value = 0;

  std::pair<const ir::Expr*, Moment> key() const { return {expr, moment}; }
};

struct Activation {
  struct Call {
    Name callee;
    uint64_t signature = 0;              ///< Of its slots, or 0 if it is too wide to be followed.
    std::shared_ptr<const Entry> entry;  ///< Null in that case.
    uint64_t outcome = 0;                ///< 0 if it was not followed.
  };
  struct SettledCall {
    uint32_t index = 0;
    ir::Site condition;  ///< Of the guard around it. Empty if that is the caller's.
  };

  std::shared_ptr<const FunctionMemory> memory;
  std::shared_ptr<SpreadPool> pool;
  std::shared_ptr<const Entry> entry;

  bool isAbandoned = false;   ///< Its budget ran out, and only `calls` means anything.
  std::vector<ValueId> exit;  ///< Empty if it never returns.
  bool changesAnyGlobal = false;
  bool losesRanks = false;  ///< Some ranks finish inside it, and the others return.
  bool seedsDiffer = false;
  uint64_t outcome = 0;  ///< A hash of all that a caller reads.

  std::vector<Call> calls;  ///< Each distinct one in order, those of rounds that were undone too.
  std::vector<SettledCall> settledCalls;
  std::vector<Observation> observations;  ///< In order of key, each once.
  SpreadDigest digest;                    ///< Of those.
  std::vector<Guard> guards;              ///< One without a condition has the caller's.
  std::vector<uint32_t> guardIndices;     ///< By node; past the end of `guards` where it never came.

  std::optional<ValueId> at(const ir::Expr& expr, Moment moment) const;
  const Guard* guardOf(NodeId node) const {
    return guardIndices[node] < guards.size() ? &guards[guardIndices[node]] : nullptr;
  }
  void findOutcome();
};

}  // namespace mpils::flow
