// The worker's side: `int main() { return worker::serve<Request>(handler); }`.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "analysis/base/codec.h"

namespace mpils::worker {

/// Answers requests one at a time, on a large stack, and ends the process when the supervisor goes, even in the middle
/// of a request. An exception out of `handler` reaches the caller as a WorkerError, and the worker carries on.
/// Returns only if no supervisor started this process, with the exit status for that.
int serveBytes(const std::function<std::string(std::string_view)>& handler);

/// `handler` takes a Request and returns the plain aggregate that Supervisor::call expects.
template <class Request, class Handler>
int serve(Handler&& handler) {
  return serveBytes([&](std::string_view bytes) { return encode(handler(decode<Request>(bytes))); });
}

}  // namespace mpils::worker
