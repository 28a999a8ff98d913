#include "analysis/worker/stack.h"

#include <pthread.h>

namespace mpils::worker {

void useLargeStacks() {
  constexpr size_t stackSize = size_t{128} << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackSize);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace mpils::worker
