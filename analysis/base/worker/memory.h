// What a process may allocate. Login nodes limit its address space, in which untouched stacks count as much as data.
#pragma once

#include <cstddef>
#include <string>

namespace mpils::worker {

/// In bytes: the lower of `ulimit -v` and `ulimit -d`, or the largest size_t if neither is set.
size_t addressSpaceLimit();

/// Makes the allocator reserve no more than suits that limit. Call it before the first thread starts.
void fitAllocatorToLimit();
/// As many of `wanted` as the limit has room for, and at least one.
unsigned jobsWithinLimit(unsigned wanted);
/// "ran out of memory", with the limit that was met: `ownLimit` or the lower one of the shell.
std::string describeLackOfMemory(size_t ownLimit);

/// How a worker tells its supervisor that an allocation failed.
constexpr int outOfMemoryStatus = 12;
[[noreturn]] void exitOutOfMemory();

}  // namespace mpils::worker
