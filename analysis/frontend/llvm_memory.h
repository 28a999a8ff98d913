// LLVM's containers call malloc, so the worker's handler for `new` doesn't see them fail.
#pragma once

#include <llvm/Support/ErrorHandling.h>

#include "analysis/base/worker/memory.h"

namespace mpils::frontend {

inline void exitWhenLlvmLacksMemory() {
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { worker::exitOutOfMemory(); });
}

}  // namespace mpils::frontend
