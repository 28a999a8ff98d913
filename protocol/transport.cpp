#include "protocol/transport.h"

#include <fcntl.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <csignal>

#include "protocol/framing.h"

namespace mpils::protocol {

namespace asio = boost::asio;

class Transport::Loop {
 public:
  Loop(int input, int output) : input_(context_, input), output_(context_, output) {}

  void run(std::function<void(std::string)> receive) {
    receive_ = std::move(receive);
    read();
    context_.run();
  }

  void post(std::function<void()> task) { asio::post(context_, std::move(task)); }

  void send(const std::string& frame) {
    if (isStopping_) return;
    waiting_ += frame;
    if (writing_.empty()) write();
  }

  void stop() {
    isStopping_ = true;
    if (writing_.empty()) context_.stop();
  }

 private:
  /// Asio makes a descriptor non-blocking, which a shell that shares it would inherit.
  struct Borrowed : asio::posix::stream_descriptor {
    Borrowed(asio::io_context& context, int descriptor)
        : basic_stream_descriptor(context, descriptor), flags(fcntl(descriptor, F_GETFL)) {}
    Borrowed(const Borrowed&) = delete;
    ~Borrowed() { fcntl(release(), F_SETFL, flags); }

    int flags;
  };

  void read() {
    input_.async_read_some(asio::buffer(chunk_), [this](boost::system::error_code error, size_t size) {
      frames_.feed({chunk_.data(), size});
      while (auto body = frames_.next()) receive_(std::move(*body));
      if (error) return post([this] { stop(); });
      // Going through the queue lets replies out between the chunks of a flood.
      post([this] { read(); });
    });
  }

  void write() {
    writing_.swap(waiting_);
    asio::async_write(output_, asio::buffer(writing_), [this](boost::system::error_code error, size_t) {
      writing_.clear();
      if (!error && !waiting_.empty()) return write();
      if (error || isStopping_) stop();
    });
  }

  asio::io_context context_;
  Borrowed input_;
  Borrowed output_;
  std::function<void(std::string)> receive_;
  std::array<char, 1 << 16> chunk_{};
  FrameReader frames_;
  std::string writing_;
  std::string waiting_;
  bool isStopping_ = false;
};

Transport::Transport(int input, int output) : loop_(std::make_unique<Loop>(input, output)) {
  std::signal(SIGPIPE, SIG_IGN);
}

Transport::~Transport() = default;

void Transport::run(std::function<void(std::string)> receive) { loop_->run(std::move(receive)); }

void Transport::send(std::string_view body) {
  post([this, frame = framed(body)] { loop_->send(frame); });
}

void Transport::post(std::function<void()> task) { loop_->post(std::move(task)); }

void Transport::stop() {
  post([this] { loop_->stop(); });
}

}  // namespace mpils::protocol
