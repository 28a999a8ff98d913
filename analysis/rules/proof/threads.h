// The code that OpenMP and OpenACC directives govern. Threads aren't followed, so this only says where they may be.
#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/flow/facts.h"

namespace mpils::rules {

struct ThreadRegion {
  enum class Kind : uint8_t {
    Concurrent,  ///< Several threads may run it, or one beside other code.
    OneThread,
    Other,
  };

  Location extent;  ///< From its directive on. That of a lone directive is its line.
  Kind kind = Kind::Other;
  bool outlivesItsText = false;  ///< A task, or work on a device, may go on after it.
  bool isStatement = false;      ///< Fortran after `!$`.
};

/// Outer ones first.
std::vector<ThreadRegion> threadRegionsIn(const ir::Program& program, const ir::Function& function);

class Concurrency {
 public:
  explicit Concurrency(const flow::Facts& facts) : facts_(facts) {}

  /// Whether several threads may make the call, or one beside other threads' calls.
  bool isConcurrent(const ir::Site& call);

 private:
  struct Entry {
    std::vector<ThreadRegion> regions;
    std::optional<bool> isCalledConcurrently;
  };

  const flow::Facts& facts_;
  std::unordered_map<const ir::Function*, Entry> functions_;
};

}  // namespace mpils::rules
