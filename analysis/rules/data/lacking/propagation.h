// Follows the ranks other than the root through the program, with the regions that they lack.
//
// It works bottom-up: a function's summary is what its callers lack once it returns. A callee that is handed something
// lacking is followed with just that. Where ways meet, one on which the region may have been shared wins, so a test
// that the analysis can't decide causes no finding.
#pragma once

#include <boost/container/flat_map.hpp>
#include <map>
#include <set>

#include "analysis/rules/data/lacking/branches.h"
#include "analysis/rules/data/lacking/uses.h"

namespace mpils::rules {

class Propagation {
 public:
  explicit Propagation(const flow::Facts& facts) : facts_(facts), forks_(facts) {}

  std::vector<LackingUse> run();

 private:
  struct Lack {
    static constexpr uint32_t none = UINT32_MAX;  ///< The region has been set.

    uint32_t cause = none;
    bool isDirect = false;
    /// The other ranks may not come this way, until that node.
    std::optional<flow::NodeId> mutedUntil;
    const ir::Expr* wrapperCall = nullptr;
    const ir::Function* wrapperCaller = nullptr;
    const ir::Expr* element = nullptr;  ///< The one element of an array that is lacking, or null for all.

    explicit operator bool() const { return cause != none; }
    friend auto operator<=>(const Lack&, const Lack&) = default;
  };
  struct ById {
    bool operator()(const flow::Region* left, const flow::Region* right) const { return left->id < right->id; }
  };
  using State = boost::container::flat_map<const flow::Region*, Lack, ById>;

  /// What a use needs besides, to count.
  enum class Need : uint8_t { Nothing, Undefined, UndefinedOrSiblings, NeverShared };

  struct Walk {
    const ir::Function& function;
    bool findsCauses = false;
    State state;
    flow::NodeId node = 0;
    std::map<const flow::Region*, bool, ById> everLacking;  ///< True for what the root itself has set there.
    std::map<flow::NodeId, Lack> control;                   ///< The nodes that a lacking result decides on.
  };

  // propagation.cpp
  const State& summaryOf(const ir::Function& function);
  bool mayCause(const ir::Function& function);
  bool findRootBlocks(const ir::Function& function);
  State follow(const ir::Function& function, State entry, bool findsCauses);
  State leave(Walk& walk, size_t side, const Lack& condition);
  static void join(State& into, const State& other, bool otherWins);
  uint32_t intern(const Cause& cause);

  // transfer.cpp
  Lack visit(Walk& walk);
  Lack evaluate(Walk& walk, const ir::Expr& expr);
  Lack contentOf(Walk& walk, const ir::Expr& operand);
  static Lack lackOf(const Walk& walk, const flow::Region* region, const ir::Expr* place = nullptr);
  bool isSetting(const Lack& lack) const { return lack.isDirect && causes_[lack.cause].test; }
  void set(Walk& walk, const flow::Region* region, Lack lack);
  const ir::Expr* wholeElement(const Walk& walk, const ir::Expr& call, const ir::Expr& buffer) const;
  bool callsMissingCode(const ir::Expr& call);
  void clearWrites(Walk& walk, const flow::Effects& effects, const ir::Expr& cause);
  Lack assign(Walk& walk, const ir::Expr& place, const ir::Expr& value, bool keepsOld);
  Lack call(Walk& walk, const ir::Expr& call);
  void callMpi(Walk& walk, const ir::Expr& call);
  void noteSibling(const Walk& walk, const Lack& lack, const flow::Region* region, const ir::Expr& call);

  // harm.cpp
  void judgeMpiCall(Walk& walk, const ir::Expr& call);
  void judgeBuiltin(Walk& walk, const ir::Expr& call);
  void judgeAssignment(Walk& walk, const Lack& lack, const ir::Expr& place);
  void judgeBranch(Walk& walk, const Lack& condition);
  void add(const Walk& walk, const Lack& lack, const ir::Expr& use, std::string how, Need need);
  std::vector<LackingUse> harmfulUses();

  struct Candidate {
    Lack lack;
    ir::Site use;
    std::string how;
    Need need = Need::Nothing;
  };

  const flow::Facts& facts_;
  Forks forks_;
  std::vector<const flow::Region*> addressed_;
  std::vector<Cause> causes_;
  std::map<std::pair<const ir::Expr*, const flow::Region*>, uint32_t> causeIds_;
  std::map<std::pair<const ir::Function*, flow::NodeId>, std::vector<uint32_t>> blocks_;
  boost::unordered_node_map<const ir::Function*, State> summaries_;
  std::map<std::tuple<const ir::Function*, bool, std::vector<std::pair<uint64_t, Lack>>>, State> entered_;
  std::map<const ir::Expr*, std::vector<Sibling>> siblings_;  ///< By the test of their block.
  boost::unordered_flat_map<const ir::Function*, bool> missesCode_;
  std::set<uint32_t> shared_;  ///< The causes of which something is broadcast.
  std::vector<Candidate> candidates_;
  bool isReporting_ = true;
  int depth_ = 0;
  int64_t work_ = 0;
};

}  // namespace mpils::rules
