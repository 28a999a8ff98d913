// Collects who talked to whom over all runs, each pairing once.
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
  void add(const Operation& send, const Operation& receive);
  void add(const Gathering& gathering);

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
};

}  // namespace mpils::ranks
