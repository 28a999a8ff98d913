#include "analysis/base/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>

namespace mpils::worker {
namespace {

constexpr uint64_t maxMessageSize = uint64_t{1} << 30;

bool waitFor(int socket, short event, Deadline deadline) {
  int timeout = -1;
  if (deadline) {
    timeout = std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now()).count();
    if (timeout <= 0) return false;
  }
  pollfd request{.fd = socket, .events = event};
  return poll(&request, 1, timeout) >= 0 || errno == EINTR;
}

/// Repeats `move(offset)`, a send or recv that doesn't block, until `size` bytes have passed.
template <class Move>
bool transfer(int socket, short event, size_t size, Deadline deadline, Move move) {
  for (size_t done = 0; done < size;) {
    const ssize_t moved = move(done);
    if (moved > 0) {
      done += moved;
    } else if (moved == 0 || (errno != EAGAIN && errno != EINTR) || !waitFor(socket, event, deadline)) {
      return false;
    }
  }
  return true;
}

bool sendAll(int socket, const char* data, size_t size, Deadline deadline) {
  return transfer(socket, POLLOUT, size, deadline,
                  [&](size_t done) { return send(socket, data + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL); });
}

bool receiveAll(int socket, char* data, size_t size, Deadline deadline) {
  return transfer(socket, POLLIN, size, deadline,
                  [&](size_t done) { return recv(socket, data + done, size - done, MSG_DONTWAIT); });
}

}  // namespace

bool sendMessage(int socket, std::string_view message, Deadline deadline) {
  const uint64_t size = message.size();
  return sendAll(socket, reinterpret_cast<const char*>(&size), sizeof size, deadline) &&
         sendAll(socket, message.data(), message.size(), deadline);
}

std::optional<std::string> receiveMessage(int socket, Deadline deadline) {
  uint64_t size = 0;
  if (!receiveAll(socket, reinterpret_cast<char*>(&size), sizeof size, deadline) || size > maxMessageSize) return {};
  std::string message(size, '\0');
  if (!receiveAll(socket, message.data(), size, deadline)) return {};
  return message;
}

}  // namespace mpils::worker
