// The event loop over a pair of descriptors. Neither a slow reader nor a slow analysis blocks it.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace mpils::protocol {

class Transport {
 public:
  Transport(int input, int output);
  ~Transport();

  /// Calls `receive` with each message's body, until the input ends or `stop` is called, and then flushes the output.
  void run(std::function<void(std::string)> receive);

  // These may be called from any thread, and take effect on the one in `run`, in order.
  void send(std::string_view body);
  void post(std::function<void()> task);
  void stop();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace mpils::protocol
