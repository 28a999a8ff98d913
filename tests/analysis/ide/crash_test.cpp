// A crash in an analysis costs what it was working on. These tests crash copies of the test process.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>

#include "analysis/base/worker/fork.h"
#include "analysis/ide/driver.h"
#include "analysis/store/culprit.h"
#include "tests/support/checked.h"

namespace mpils::ide {
namespace {

using Catch::Matchers::ContainsSubstring;

int recurseForEver(int depth) {
  volatile char frame[1000] = {};
  return depth < 0 ? 0 : recurseForEver(depth + 1) + frame[0];
}

/// What a supervised copy of this process makes of `work`.
std::string outcomeOf(const std::function<std::string()>& work) {
  const test::Scratch scratch;
  worker::Fork([&] {
    try {
      return worker::runSupervised([&] {
        std::thread([&] { scratch.write("outcome", work()); }).join();
        return 0;
      });
    } catch (const std::exception& error) {
      scratch.write("outcome", error.what());
      return 1;
    }
  }).wait();
  return test::readFile(scratch.path("outcome"));
}

TEST_CASE("Work that has crashed is left out the next time, and the rest is done") {
  const auto crash = GENERATE(+[] { std::abort(); }, +[] { recurseForEver(0); });
  const uint64_t key = std::bit_cast<uint64_t>(crash);
  const std::string outcome = outcomeOf([&] {
    std::string text;
    try {
      worker::attempt({key, Name("first")}, crash);
    } catch (const worker::CrashError& error) {
      text = error.what();
    }
    worker::attempt({key + 1, Name("second")}, [&] { text += "; done"; });
    return text;
  });
  CHECK_THAT(outcome, ContainsSubstring("it crashed (") && ContainsSubstring(") on first; done"));
}

TEST_CASE("Work that keeps crashing in ever new parts is left out whole") {
  const std::string outcome = outcomeOf([] {
    if (worker::crashOf(1)) return std::string("left out");
    const worker::Suspect whole({1, Name("whole")});
    const worker::Suspect part({100 + worker::crashCount(), Name("part")});
    std::abort();
  });
  CHECK(outcome == "left out");
}

TEST_CASE("A crash that nothing can be blamed for is reported") {
  CHECK(outcomeOf([]() -> std::string { std::abort(); }) == "the analysis crashed (Aborted)");
}

TEST_CASE("A crash on one function is named, and the other functions are still checked") {
  const test::Scratch scratch(
      {{"main.c", test::cProgram("double x; MPI_Bcast(&x, 1, MPI_INT, 0, MPI_COMM_WORLD); cursed(&x);",
                                 "static void cursed(double *x) { MPI_Barrier(MPI_COMM_WORLD); }")}});
  const std::string outcome = outcomeOf([&] {
    const auto snapshot =
        Driver({}).analyse({.targets = {{Name(scratch.folder()), true}, {Name(scratch.path("main.c"))}}});
    for (const ir::Function* function : snapshot->analyses.at(0)->context().program.functions) {
      const worker::Suspect suspect(store::culpritOf(*function));
      if (function->displayName == "cursed" && !function->hasErrors) std::abort();
    }
    const FileReport& report = snapshot->reports.at(0);
    std::string text = std::string(nameOf(report.status)) + "; " + nameOf(report.findings.at(0).rule);
    for (const std::string& note : report.notes) text += "; " + note;
    return text + "; " + std::to_string(report.unchecked.size()) + " unchecked";
  });
  CHECK_THAT(outcome, ContainsSubstring("partial; buffer-type-mismatch") && ContainsSubstring("crashed on `cursed`") &&
                          ContainsSubstring("1 unchecked"));
}

}  // namespace
}  // namespace mpils::ide
