#include "server/lsp/process_watch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <boost/scope/unique_fd.hpp>
#include <string>

#include "server/lsp/queue.h"

namespace mpils::lsp {
namespace {

constexpr std::chrono::milliseconds interval(1000);

/// `record` is its /proc/ID/stat, which can't be read after its end even if another process takes the id.
bool isRunning(int record) {
  std::array<char, 128> start{};
  const ssize_t size = pread(record, start.data(), start.size(), 0);
  if (size <= 0) return false;
  // "ID (NAME) STATE", where Z is one that has ended and that its parent has yet to collect.
  const std::string_view text(start.data(), size);
  return !text.substr(text.rfind(')') + 1).starts_with(" Z");
}

}  // namespace

std::jthread watchProcess(int64_t id, std::function<void()> onEnd) {
  boost::scope::unique_fd record(open(("/proc/" + std::to_string(id) + "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (fstat(record.get(), &status) != 0 || status.st_uid != geteuid() || !isRunning(record.get())) return {};
  return std::jthread([record = std::move(record), onEnd = std::move(onEnd)](const std::stop_token& stop) {
    while (sleepFor(interval, stop)) {
      if (!isRunning(record.get())) return onEnd();
    }
  });
}

}  // namespace mpils::lsp
