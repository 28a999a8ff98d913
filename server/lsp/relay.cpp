#include "server/lsp/relay.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/write.hpp>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include "analysis/base/worker/fork.h"
#include "analysis/base/worker/process.h"
#include "protocol/documents.h"
#include "protocol/framing.h"
#include "protocol/journal.h"
#include "server/lsp/log.h"
#include "server/lsp/process_watch.h"

namespace mpils::lsp {

namespace {

using protocol::Json;
using Clock = std::chrono::steady_clock;

/// Blocks, also if whoever shares the descriptor has made it non-blocking.
class Stream {
 public:
  explicit Stream(int descriptor) : stream_(context_, descriptor) {}

  /// Until the other end has gone.
  void readAll(const std::function<void(const std::string&)>& receive) {
    protocol::FrameReader frames;
    std::vector<char> chunk(size_t{1} << 16);
    for (boost::system::error_code error; !error;) {
      frames.feed({chunk.data(), stream_.read_some(boost::asio::buffer(chunk), error)});
      while (const auto body = frames.next()) receive(*body);
    }
  }

  bool write(std::string_view body) {
    boost::system::error_code error;
    boost::asio::write(stream_, boost::asio::buffer(protocol::framed(body)), error);
    return !error;
  }
  void endOutput() { shutdown(stream_.native_handle(), SHUT_WR); }

 private:
  boost::asio::io_context context_;
  boost::asio::posix::stream_descriptor stream_;
};

int copyOf(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }

}  // namespace

struct Relay::Shared {
  void readEditor() {
    Stream(copyOf(STDIN_FILENO)).readAll([&](const std::string& body) {
      const std::scoped_lock lock(mutex);
      toWorker->write(body);
      const Json message = protocol::parseJson(body).value_or(Json());
      if (const Json& editor = protocol::at(message, "/params/processId");
          editor.is_number_integer() && !watch.joinable())
        watch = watchProcess(editor.get<int64_t>(), [] { _exit(1); });
      journal.noteFromClient(message);
    });
    const std::scoped_lock lock(mutex);
    hasEditorLeft = true;
    toWorker->endOutput();
  }

  /// Guards all below. The worker always reads, so a write under it doesn't wait for long.
  std::mutex mutex;
  protocol::Journal journal;
  std::optional<Stream> toWorker;
  bool hasEditorLeft = false;
  std::jthread watch;
};

Relay::Relay(std::function<int(int)> serve) : serve_(std::move(serve)), shared_(std::make_shared<Shared>()) {}

int Relay::run() {
  if (isatty(STDIN_FILENO) != 0) logInfo("this is a language server for editors to start; try `mpils check PATH`");
  std::signal(SIGPIPE, SIG_IGN);
  Stream toEditor(copyOf(STDOUT_FILENO));
  std::unique_lock lock(shared_->mutex);
  std::thread([shared = shared_] { shared->readEditor(); }).detach();
  constexpr int mostEarlyDeaths = 8;
  constexpr std::chrono::seconds early(2);
  for (int earlyDeaths = 0;;) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw worker::WorkerError(std::string("can't start the analysis: ") + std::strerror(errno));
    const Clock::time_point start = Clock::now();
    worker::Fork session([&] {
      close(ends[0]);
      return serve_(ends[1]);
    });
    close(ends[1]);
    shared_->toWorker.emplace(copyOf(ends[0]));
    for (const Json& message : shared_->journal.replay()) shared_->toWorker->write(protocol::serialise(message));
    if (shared_->hasEditorLeft) shared_->toWorker->endOutput();
    lock.unlock();
    Stream(ends[0]).readAll([&](const std::string& body) {
      const Json message = protocol::parseJson(body).value_or(Json());
      lock.lock();
      const bool isForEditor = shared_->journal.noteFromServer(message);
      lock.unlock();
      if (isForEditor && !toEditor.write(body)) _exit(1);
    });
    const worker::Fork::Ending ending = session.wait();
    if (ending.status) return *ending.status;
    earlyDeaths = ending.hasCulprit || Clock::now() - start > early ? 0 : earlyDeaths + 1;
    if (earlyDeaths == mostEarlyDeaths) throw worker::WorkerError("the analysis " + ending.fate + " again and again");
    const std::string reason = "the analysis " + ending.fate + ", and is restarted";
    logWarning(reason);
    lock.lock();
    for (const Json& message : shared_->journal.settle(reason)) toEditor.write(protocol::serialise(message));
  }
}

}  // namespace mpils::lsp
