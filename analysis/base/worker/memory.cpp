#include "analysis/base/worker/memory.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace mpils::worker {
namespace {

/// Most of it is the stacks of a run's ranks.
constexpr size_t addressSpacePerJob = size_t{1} << 30;
/// Each arena of glibc reserves this much, and there are up to eight for each core.
constexpr size_t arenaBytes = size_t{64} << 20;
constexpr size_t sharesForArenas = 12;

size_t limitOf(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

std::string megabytes(size_t bytes) { return std::to_string(bytes >> 20) + " MB"; }

}  // namespace

size_t addressSpaceLimit() { return std::min(limitOf(RLIMIT_AS), limitOf(RLIMIT_DATA)); }

void fitAllocatorToLimit() {
  const size_t limit = addressSpaceLimit();
  if (limit == SIZE_MAX) return;
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<size_t>(limit / sharesForArenas / arenaBytes, 1, 64)));
}

unsigned jobsWithinLimit(unsigned wanted) {
  return std::max<size_t>(std::min<size_t>(addressSpaceLimit() / addressSpacePerJob, wanted), 1);
}

std::string describeLackOfMemory(size_t ownLimit) {
  const size_t limit = addressSpaceLimit();
  if (limit < ownLimit) return "ran out of memory (ulimit allows " + megabytes(limit) + ")";
  return ownLimit == SIZE_MAX ? "ran out of memory" : "ran out of memory (its limit is " + megabytes(ownLimit) + ")";
}

void exitOutOfMemory() { _exit(outOfMemoryStatus); }

}  // namespace mpils::worker
