// The end of the input usually tells that the editor has gone, but a process that it started may hold the pipe open.
#pragma once

#include <cstdint>
#include <functional>
#include <thread>

namespace mpils::lsp {

/// Calls `onEnd`, on the thread returned, once the process has ended. From a container or across SSH the editor's id
/// means nothing here, so one that is not a running process of this user's is not watched.
std::jthread watchProcess(int64_t id, std::function<void()> onEnd);

}  // namespace mpils::lsp
