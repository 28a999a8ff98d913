// Spreads independent pieces of work over threads.
#pragma once

#include <cstddef>
#include <functional>

namespace mpils {

/// Calls `work` with 0 to `count - 1` on up to `jobs` threads. An exception stops the rest and is thrown again here.
void forEachIndex(size_t count, unsigned jobs, const std::function<void(size_t)>& work);

}  // namespace mpils
