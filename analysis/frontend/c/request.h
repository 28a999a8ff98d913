// What mpils-clang is asked. It answers with an ir::UnitDelta.
#pragma once

#include "analysis/frontend/request.h"

namespace mpils::frontend {

struct ClangRequest {
  ParseRequest parse;
  uint64_t serial = 0;
  /// The last request for an open file, whose answer the sender still has. The worker may have forgotten it.
  uint64_t earlierSerial = 0;
};

}  // namespace mpils::frontend
