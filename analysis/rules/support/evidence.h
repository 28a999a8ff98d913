// Why ranks may answer a test differently. A value that is merely unknown is no evidence.
//
//   It comes from MPI_Comm_rank, by way of copies, arguments, fields and flags.
//   It is a rank's share: computed from the rank, or looked up by it.
//   It comes from a clock.
//   The program sums or gathers it somewhere, so its author believes that it differs.
#pragma once

#include <array>

#include "analysis/rules/support/communicators.h"

namespace mpils::rules {

struct Evidence {
  enum class Kind : uint8_t { None, Rank, Clock, Belief, Share };
  Kind kind = Kind::None;
  ir::Site subject;  ///< The variable or call in the test.
  ir::Site source;   ///< The call that gives the rank, reads the clock or combines the value.
  Membership among;  ///< Empty for a clock.
};

/// What a test does to the ranks. Arrays are indexed by side: true, then false.
struct Division {
  /// Whether some rank stays away whenever others take that side.
  enum class Absence : uint8_t { Unknown, InSomeRuns, Always };
  std::array<Absence, 2> absence{};
  std::array<bool, 2> isOneRank{};  ///< At most one rank takes it.
  std::array<bool, 2> isAlone{};    ///< Only a run with one rank takes it.
  bool mayDiffer = false;           ///< Something in it differs, though maybe not its outcome.
  Evidence evidence;

  bool divides() const { return absence != std::array<Absence, 2>{}; }
};

/// For one thread.
class EvidenceFinder {
 public:
  explicit EvidenceFinder(const flow::Facts& facts);

  /// Of a two-way branch, and else only `mayDiffer`.
  const Division& divisionAt(const ir::Function& function, flow::NodeId branch);
  Division divisionOf(ir::Site test);
  /// Whether the value is a rank plus a constant.
  bool isRank(ir::Site value) { return rankIn(value).has_value(); }
  std::optional<int64_t> offsetFromRank(ir::Site value);
  bool isSize(ir::Site value) const;
  bool mayDiffer(ir::Site value);

 private:
  struct RankValue {
    Evidence evidence;
    int64_t offset = 0;
  };

  flow::Origins originsAt(ir::Site value) const;
  Division compare(ir::Site test);
  Division divisionOfFlag(ir::Site flag);
  std::optional<Division> divisionBehind(const flow::Origin& setting, ir::Site use);
  std::optional<RankValue> rankIn(ir::Site value);
  Evidence dataIn(ir::Site value);
  bool isComputedFromRank(ir::Site value);
  Evidence shareIn(ir::Site value);
  Evidence clockIn(ir::Site place);
  Evidence beliefIn(ir::Site place);

  const flow::Facts& facts_;
  const flow::OriginIndex& origins_;
  boost::unordered_flat_map<flow::Holder, std::vector<ir::Site>> combined_;  ///< The calls that have it as input.
  std::vector<std::pair<ir::Site, ir::Site>> folds_;  ///< SUM, COUNT and their like that feed such a call.
  boost::unordered_node_map<std::pair<const ir::Function*, flow::NodeId>, Division> divisions_;
  boost::unordered_flat_map<const ir::Expr*, std::optional<RankValue>> ranks_;
  boost::unordered_flat_map<const ir::Expr*, Division> flags_;
  boost::unordered_flat_map<const ir::Expr*, Evidence> clocks_;
};

}  // namespace mpils::rules
