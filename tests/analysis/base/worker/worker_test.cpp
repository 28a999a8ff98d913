#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <map>
#include <random>
#include <thread>

#include "analysis/base/worker/supervisor.h"
#include "tests/support/checked.h"

namespace mpils {
namespace {

using Catch::Matchers::ContainsSubstring;
using worker::Supervisor;

const Supervisor::Options moody{.executable = "test-moody-worker"};

pid_t ask(Supervisor& supervisor, const std::string& mood = "", const std::stop_token& abandon = {}) {
  return supervisor.call<pid_t>(mood, abandon);
}

ir::Unit unitOf(const std::string& path) {
  const test::Checked checked(path.substr(path.rfind('/') + 1), test::readFile(path));
  return *checked.analysis().context().program.units.front();
}

TEST_CASE("Plain aggregates survive the codec") {
  struct Message {
    std::vector<int64_t> numbers;
    std::map<std::string, std::optional<double>> table;
    std::vector<bool> bits;
    std::pair<Name, ir::Type> named;
    bool operator==(const Message&) const = default;
  };
  const Message message{{0, -1, 127, 128, INT64_MIN, INT64_MAX},
                        {{"", std::nullopt}, {std::string("a\0b", 3), -0.5}},
                        {true, false},
                        {Name("x"), ir::pointerTo(ir::handleType(mpi::HandleKind::Comm))}};
  CHECK(decode<Message>(encode(message)) == message);
}

TEST_CASE("Real IR survives the codec, and damaged bytes are refused or decode to something") {
  const ir::Unit unit = unitOf(GENERATE("examples/overlap.c", "examples/overlap.f90"));
  const std::string bytes = encode(unit);
  const auto copy = decode<ir::Unit>(bytes);
  REQUIRE(copy.functions.size() == 1);
  CHECK(*copy.functions[0] == *unit.functions[0]);
  CHECK(copy.globals == unit.globals);

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int trial = 0; trial < 300; ++trial) {
    CHECK_THROWS_AS(decode<ir::Unit>(bytes.substr(0, random() % bytes.size())), DecodeError);
    std::string damaged = bytes;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    try {
      decode<ir::Unit>(damaged);
    } catch (const DecodeError&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("The decoder refuses nesting that no front end produces") {
  ir::Expr expr;
  for (int depth = 0; depth < 2000; ++depth) {
    ir::Expr outer;
    outer.operands.push_back(std::move(expr));
    expr = std::move(outer);
  }
  CHECK_THROWS_WITH(decode<ir::Expr>(encode(expr)), ContainsSubstring("nests too deeply"));
}

TEST_CASE("A worker is kept until it crashes, and replaced after") {
  Supervisor supervisor(moody);
  const pid_t first = ask(supervisor);
  CHECK_THROWS_WITH(ask(supervisor, "throw"), "not today");
  CHECK(ask(supervisor) == first);
  for (int crash = 0; crash < 3; ++crash) CHECK_THROWS_WITH(ask(supervisor, "crash"), ContainsSubstring("crashed"));
  CHECK(ask(supervisor) != first);
}

TEST_CASE("A worker killed between requests costs no request") {
  Supervisor supervisor(moody);
  const pid_t first = ask(supervisor);
  kill(first, SIGKILL);
  CHECK(ask(supervisor) != first);
}

TEST_CASE("A hung worker is given up") {
  Supervisor impatient({.executable = moody.executable, .timeout = std::chrono::milliseconds(100)});
  CHECK_THROWS_WITH(ask(impatient, "hang"), ContainsSubstring("did not answer"));

  Supervisor patient(moody);
  const pid_t process = ask(patient);
  std::stop_source abandon;
  const std::jthread user([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    abandon.request_stop();
  });
  CHECK_THROWS_WITH(ask(patient, "hang", abandon.get_token()), ContainsSubstring("stopped"));
  CHECK(kill(process, 0) != 0);
}

TEST_CASE("A worker ends with its supervisor") {
  pid_t process = 0;
  {
    Supervisor supervisor(moody);
    process = ask(supervisor);
  }
  CHECK(kill(process, 0) != 0);
}

TEST_CASE("A worker that outgrows its memory is replaced, and only a request that does so alone is refused") {
  Supervisor frugal({.executable = moody.executable, .memoryLimit = size_t{600} << 20});
  const pid_t first = ask(frugal, "hoard");
  CHECK(ask(frugal) == first);
  CHECK(ask(frugal, "hoard") != first);
  CHECK_THROWS_WITH(ask(frugal, "devour"), "test-moody-worker ran out of memory (its limit is 600 MB)");
  CHECK(ask(frugal) > 0);
}

TEST_CASE("A larger request may take more memory") {
  Supervisor sized(
      {.executable = moody.executable, .memoryLimit = size_t{200} << 20, .memoryPerMegabyte = size_t{200} << 20});
  CHECK_THROWS_WITH(ask(sized, "hoard"), ContainsSubstring("its limit is 200 MB"));
  CHECK(ask(sized, "hoard" + std::string(size_t{2} << 20, ' ')) > 0);
}

TEST_CASE("A missing worker is named") {
  Supervisor supervisor({.executable = "no-such-worker"});
  CHECK_THROWS_WITH(ask(supervisor), ContainsSubstring("no-such-worker"));
}

}  // namespace
}  // namespace mpils
