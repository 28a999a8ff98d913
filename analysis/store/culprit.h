// What a crash in the work on a function or a program is put down to.
#pragma once

#include "analysis/base/worker/quarantine.h"
#include "analysis/ir/program.h"

namespace mpils::store {

inline worker::Culprit culpritOf(const ir::Function& function) {
  return {function.contents.hash, function.displayName};
}

inline worker::Culprit culpritOf(const ir::Program& program) {
  worker::Culprit culprit{program.functions.size(), Name("its program")};
  for (const ir::Function* function : program.functions) culprit.key += function->contents.hash;
  return culprit;
}

}  // namespace mpils::store
