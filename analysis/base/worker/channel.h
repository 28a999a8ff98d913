// The socket between a supervisor and its worker: whole messages, and no wait without an end.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace mpils::worker {

/// Where a worker finds its end. Standard output stays free for whatever its libraries print.
constexpr int channelDescriptor = 3;

/// The last byte of a reply. After Failed, the rest is the reason.
enum class ReplyKind : char { Answer = 'A', Failed = 'F' };

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

/// False if the other end has gone or the deadline passed.
bool sendMessage(int socket, std::string_view message, Deadline deadline = {});
/// Empty if the other end has gone or the deadline passed.
std::optional<std::string> receiveMessage(int socket, Deadline deadline = {});

}  // namespace mpils::worker
