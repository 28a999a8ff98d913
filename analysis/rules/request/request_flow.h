// Follows each request store along every path, into callees, for any number of ranks. A fault is reported only if it
// happens on all paths, so paths that can't be taken never cause one.
#pragma once

#include <string>
#include <vector>

#include "analysis/rules/request/request_store.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

struct RequestFault {
  enum class Kind : uint8_t {
    NeverStarted,      ///< At a wait.
    AlreadyCompleted,  ///< At a wait; `other` completed it.
    NeverCompleted,    ///< At a post; `other` is where the request is lost, or empty at the end of its scope.
    OverwrittenInLoop,
    Reused,        ///< At a post or a call of a helper that posts; `other` is the next such call.
    ReadTooEarly,  ///< At a receive; `other` reads its buffer.
  };
  Kind kind = Kind::NeverStarted;
  ir::Site site;
  ir::Site other;
  std::string store;
  Slot slot;  ///< Set if only this element of a wait's requests is at fault.
};

/// Without those in functions where a rank run has found a fault, which says it better.
std::vector<RequestFault> findRequestFaults(const Context& context);
/// Whether all paths to a wait or test were followed, and some bring it a request that is pending.
bool isWaitFollowed(const flow::Facts& facts, const ir::Expr& wait);

}  // namespace mpils::rules
