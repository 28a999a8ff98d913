// Macros that expand without end, and the small address space of a login node.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <format>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "tests/server/editor.h"
#include "tests/support/checked.h"
#include "tests/support/generated.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

Words underLimit(int kilobytes, const Words& arguments) {
  Words command{"sh", "-c", std::format(R"(ulimit -v {} && exec "$0" "$@")", kilobytes), siblingPath("mpils")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

/// TIMES9(x) is x a billion times.
std::string multiplyingMacros() {
  std::string text = "#define TIMES0(x) x\n";
  for (int level = 1; level <= 9; ++level)
    text += std::format("#define TIMES{}(x) TIMES{}(x x x x x x x x x x)\n", level, level - 1);
  return text;
}

size_t countOf(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_CASE("A parse that needs too much memory is refused, and the other files are checked") {
  const SourceFile blowUp =
      GENERATE(SourceFile{"a/main.c", cProgram("size = 0 TIMES9(+1);", multiplyingMacros())},
               SourceFile{"a/main.F90", multiplyingMacros() + fortranProgram("", "nranks = 0 TIMES9(+1)")});
  const Scratch scratch({blowUp,
                         {"b/main.c", readFile("examples/missing_receive.c")},
                         {"c/main.f90", readFile("examples/missing_receive.f90")}});
  const Outcome outcome = run({siblingPath("mpils"), "check", "--no-model", "-j1", "."}, scratch.folder());
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors, ContainsSubstring(blowUp.name) && ContainsSubstring("memory (its limit is 1024 MB)"));
  CHECK(countOf(outcome.output, "error[missing-receive]") == 2);
}

TEST_CASE("Under ulimit -v 2000000 a check gives the same report, however many jobs it may use") {
  std::vector<SourceFile> files{{"model/main.c", readFile("tests/server/fixtures/rank_never_asked.c")}};
  for (int copy = 0; copy < 6; ++copy) {
    files.push_back({std::format("c{}/main.c", copy), ringProgram(Language::C, 2, 2)});
    files.push_back({std::format("f{}/main.f90", copy), readFile("examples/missing_receive.f90")});
  }
  const Scratch scratch(files);
  const Outcome limited = run(underLimit(2'000'000, {"check", ".", "-j64", "--format", "json"}), scratch.folder());
  CHECK(limited.errors == "");
  CHECK_THAT(limited.output, ContainsSubstring("Insert MPI_Comm_rank"));
  CHECK(limited.output == run({siblingPath("mpils"), "check", ".", "--format", "json"}, scratch.folder()).output);
}

TEST_CASE("Under ulimit -v 2000000 the server finds and fixes faults") {
  Editor editor({.files = {{"c/main.c", readFile("examples/missing_receive.c")},
                           {"f/main.f90", readFile("examples/missing_receive.f90")}},
                 .options = "{}",
                 .server = underLimit(2'000'000, {"serve"})});
  for (const char* name : {"c/main.c", "f/main.f90"}) {
    editor.open(name);
    CHECK(editor.diagnostics(name).at(0)["code"] == "missing-receive");
    editor.apply(editor.ask("codeAction", name, "MPI_Send").at(0)["edit"]);
    for (const Json& left : editor.diagnostics(name)) CHECK(left["code"] != "missing-receive");
  }
}

TEST_CASE("If the model doesn't fit the address space, that is said once and the checker goes on") {
  const std::string program = readFile("examples/missing_receive.f90");
  const Scratch scratch({{"a/main.f90", program}, {"b/main.f90", program}, {"c/main.f90", program}});
  const Outcome outcome = run(underLimit(400'000, {"check", ".", "--ranks", "2"}), scratch.folder());
  CHECK(outcome.status == 1);
  CHECK(countOf(outcome.output, "error[missing-receive]") == 3);
  INFO(outcome.errors);
  CHECK(countOf(outcome.errors, "mpils-model ran out of memory (ulimit allows 390 MB)") == 1);
  CHECK(countOf(outcome.errors, "error while loading") <= 1);
}

}  // namespace
}  // namespace mpils::test
