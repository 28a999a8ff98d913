#include "analysis/base/worker/stack.h"

#include <pthread.h>

#include <algorithm>

#include "analysis/base/worker/memory.h"

namespace mpils::worker {

size_t stackBytesWithinLimit(size_t wanted, size_t count) {
  constexpr size_t usualMegabytes = 8;
  constexpr size_t shares = 8;
  return std::min(wanted, std::max((addressSpaceLimit() / shares / count) >> 20, usualMegabytes) << 20);
}

void useLargeStacks(size_t threads) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytesWithinLimit(size_t{128} << 20, threads));
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace mpils::worker
