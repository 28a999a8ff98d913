// A stand-in for the driver lets these tests decide when each analysis ends.
#include "server/lsp/scheduler.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "tests/support/scratch.h"

namespace mpils::lsp {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

/// A text that begins with "slow" is analysed until it is stopped, and one with "large" needs indexing first.
/// "stormy" has files change on disk during each of its analyses, and "reader" reads b.c, which it closes if that is
/// open.
class Bench {
 public:
  Name path(const std::string& name) const { return Name(scratch_.path(name)); }
  void update(const std::string& name, const std::string& text) {
    scheduler.update(path(name), std::make_shared<SourceText>(text));
  }

  /// Returns all events so far.
  Lines awaitEvent(const std::string& event) {
    std::unique_lock lock(mutex_);
    REQUIRE(happened_.wait_for(lock, 60s, [&] { return std::ranges::count(events_, event) > 0; }));
    return events_;
  }

 private:
  void log(std::string event) {
    const std::scoped_lock lock(mutex_);
    events_.push_back(std::move(event));
    happened_.notify_all();
  }

  std::shared_ptr<const ide::Snapshot> analyse(const ide::Request& request) {
    const std::string& text = request.buffers.at(request.targets.files.at(0))->bytes();
    log((request.onlyParse ? "index " : "start ") + text);
    if (text == "throw") throw std::runtime_error("thrown");
    if (text.starts_with("slow")) sleepFor(1h, request.stop);
    if (text.starts_with("stormy")) scheduler.refresh();
    if (request.stop.stop_requested()) return nullptr;
    auto snapshot = std::make_shared<ide::Snapshot>();
    snapshot->isPending = text.starts_with("large") && !request.mayWait;
    if (text == "reader") {
      const Name other = path("b.c");
      snapshot->sources.set(other,
                            std::make_shared<workspace::Parsed>(workspace::Parsed{.inputs = {{other, nullptr}}}));
      request.buffers.contains(other) ? scheduler.close(other) : log("read from disk");
    }
    return snapshot;
  }

  void accept(const Result& result) {
    const bool isPending = result.snapshot && result.snapshot->isPending;
    log((isPending ? "pending " : result.snapshot ? "done " : "failed ") + result.text->bytes());
  }

  test::Scratch scratch_;
  std::mutex mutex_;
  std::condition_variable happened_;
  Lines events_;

 public:
  Scheduler scheduler{{std::bind_front(&Bench::analyse, this), [] {}},
                      {.onResult = std::bind_front(&Bench::accept, this),
                       .onIndexProgress = [](size_t, size_t) {},
                       .onIndexEnd = [] {}}};
};

TEST_CASE("An edit stops the analysis of the text before it") {
  Bench bench;
  bench.update("a.c", "slow");
  bench.awaitEvent("start slow");
  bench.update("a.c", "new");
  CHECK(bench.awaitEvent("done new") == Lines{"start slow", "start new", "done new"});
}

TEST_CASE("Superseded edits are dropped, and the file typed in last goes first") {
  Bench bench;
  bench.update("a.c", "slow");
  bench.awaitEvent("start slow");
  bench.update("b.c", "b1");
  bench.update("b.c", "b2");
  bench.update("c.c", "c");
  bench.scheduler.close(bench.path("a.c"));
  CHECK(bench.awaitEvent("done b2") == Lines{"start slow", "start c", "done c", "start b2", "done b2"});
}

TEST_CASE("A file whose project is not parsed yet is analysed again after indexing") {
  Bench bench;
  bench.update("a.c", "large");
  CHECK(bench.awaitEvent("done large") ==
        Lines{"start large", "pending large", "index large", "start large", "done large"});
}

TEST_CASE("A file is analysed again if a buffer that it read was closed meanwhile") {
  Bench bench;
  bench.update("b.c", "b");
  bench.awaitEvent("done b");
  bench.update("a.c", "reader");
  CHECK(std::ranges::count(bench.awaitEvent("read from disk"), "start reader") == 2);
}

TEST_CASE("Changes on disk stop no analysis, and every open file has its turn between them") {
  Bench bench;
  bench.update("a.c", "stormy a");
  bench.update("b.c", "stormy b");
  bench.update("c.c", "stormy c");
  for (const char* event : {"done stormy a", "done stormy b", "done stormy c"}) bench.awaitEvent(event);
  bench.update("d.c", "calm");
  bench.awaitEvent("done calm");
}

TEST_CASE("A failure is a result, and the next edit is analysed") {
  Bench bench;
  bench.update("a.c", "throw");
  bench.awaitEvent("failed throw");
  bench.update("a.c", "new");
  CHECK(bench.awaitEvent("done new").size() == 4);
}

TEST_CASE("Whatever several threads do, each file's last text is analysed") {
  Bench bench;
  const auto meddle = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int step = 0; step < 300; ++step) {
      const std::string name = std::to_string(random() % 3) + ".c";
      switch (random() % 8) {
        case 0: bench.scheduler.close(bench.path(name)); break;
        case 1: bench.scheduler.refresh(); break;
        case 2: bench.scheduler.requestFor(bench.path(name)); break;
        case 3: bench.update(name, "large"); break;
        default: bench.update(name, std::to_string(step));
      }
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 200));
    }
  };
  {
    const std::jthread first(meddle, 1);
    const std::jthread second(meddle, 2);
  }
  for (const std::string name : {"0.c", "1.c", "2.c"}) bench.update(name, "large " + name);
  for (const std::string name : {"0.c", "1.c", "2.c"}) bench.awaitEvent("done large " + name);
  // The scheduler must also end while it is busy.
  bench.update("0.c", "slow");
  bench.awaitEvent("start slow");
}

}  // namespace
}  // namespace mpils::lsp
