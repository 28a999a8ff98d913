// Collects over all runs who talked to whom, each pairing once, and which calls were thereby judged.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "analysis/ranks/world/objects.h"

namespace mpils::ranks {

class Traffic {
 public:
  explicit Traffic(Report& report) : report_(report) {}

  void beginRun(int rankCount);
  void reach(ir::Site site) { report_.reached.insert(site.expr); }
  void enter(const ir::Function& function) { report_.entered.insert(&function); }
  void add(const Operation& send, const Operation& receive);
  void add(const Gathering& gathering);

  /// Keeps the first reason that isn't empty.
  void leaveOpen(ir::Site site, const std::string& reason);
  void judge(ir::Site site) { report_.judged.insert(site.expr); }
  /// A call that both sends and receives is judged once both have been.
  void judge(const Operation& end);
  /// Ranks that meet at different calls may be out of step, so those count only once `confirm` says that they weren't.
  void judge(const Gathering& gathering);
  void confirm();
  void retract() { unconfirmed_.clear(); }

 private:
  struct Entry {
    size_t index = 0;
    int run = 0;  ///< Only the first run that shows a transfer counts its repeats.
  };

  Report& report_;
  int rankCount_ = 0;
  int run_ = 0;
  std::map<std::tuple<int, int, int, const ir::Expr*, const ir::Expr*>, Entry> transfers_;
  std::set<uint64_t> meetings_;
  std::set<std::pair<const ir::Expr*, bool>> judgedEnds_;
  std::map<const Communicator*, std::set<const ir::Expr*>> unconfirmed_;
};

}  // namespace mpils::ranks
