// Who talked to whom in one run, each pairing once, and which calls were thereby judged.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <tuple>

#include "analysis/ranks/world/objects.h"

namespace mpils::ranks {

/// What is known of one MPI call.
struct CallRecord {
  const ir::Function* function = nullptr;
  bool isJudged = false;
  bool isSendJudged = false;  ///< These two are of a call that both sends and receives.
  bool isReceiveJudged = false;
  std::optional<std::string> doubt;  ///< See Report::doubts.

  void add(const CallRecord& later);
};

struct Traffic {
  std::vector<Transfer> transfers;
  std::vector<Meeting> meetings;
  boost::unordered_flat_map<const ir::Expr*, CallRecord> calls;  ///< Those that were made.
};

class TrafficLog {
 public:
  TrafficLog(Traffic& traffic, int rankCount) : traffic_(traffic), rankCount_(rankCount) {}

  void reach(ir::Site site) { recordOf(site); }
  void add(const Operation& send, const Operation& receive);
  void add(const Gathering& gathering);

  /// Keeps the first reason that isn't empty. `reason` is a function, called only if that is still to come.
  template <class Reason>
  void leaveOpen(ir::Site site, Reason reason) {
    std::optional<std::string>& known = recordOf(site).doubt;
    if (!known || known->empty()) known = reason();
  }
  void judge(ir::Site site) { recordOf(site).isJudged = true; }
  /// A call that both sends and receives is judged once both have been.
  void judge(const Operation& end);
  /// Ranks that meet at different calls may be out of step, so those count only once `confirm` says that they weren't.
  void judge(const Gathering& gathering);
  void confirm();
  void retract() { unconfirmed_.clear(); }

 private:
  CallRecord& recordOf(ir::Site site) { return traffic_.calls.try_emplace(site.expr, site.function).first->second; }

  Traffic& traffic_;
  int rankCount_;
  boost::unordered_flat_map<std::tuple<int, int, const ir::Expr*, const ir::Expr*>, size_t> transfers_;
  boost::unordered_flat_set<uint64_t> meetings_;
  std::map<const Communicator*, std::vector<ir::Site>> unconfirmed_;
};

}  // namespace mpils::ranks
