#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <format>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string finding(const std::string& rule, int line, const std::string& message, const std::string& fixes = "") {
  return std::format(
      R"({{"rule": "{}", "severity": "error", "message": "{}", "range": {{"line": {}, "column": 3}}, "fixes": [{}]}})",
      rule, message, line, fixes);
}

/// A script that prints a report on one file.
std::string printing(const std::string& status, const std::string& findings, const std::string& more = "") {
  return std::format(R"(echo '{{"files": [{{"path": "a.c", "status": "{}", "notes": [], {} "diagnostics": [{}]}}]}}')",
                     status, more, findings);
}

/// Two projects, and shell scripts in place of the builds.
class Builds : public Scratch {
 public:
  Builds(const std::string& before, const std::string& after)
      : Scratch({{"projects/one/a.c", ""},
                 {"projects/two/a.c", ""},
                 {"old", "#!/bin/sh\n" + before},
                 {"new", "#!/bin/sh\n" + after}}) {
    for (const char* name : {"old", "new"}) std::filesystem::permissions(path(name), std::filesystem::perms::owner_all);
  }

  Outcome compare(std::vector<std::string> arguments = {"old", "new", "projects"}) const {
    arguments.insert(arguments.begin(), siblingPath("compare_builds"));
    return run(arguments, folder());
  }
};

TEST_CASE("findings are listed by rule as added, removed or changed") {
  const std::string kept = finding("deadlock", 1, "kept") + ",";
  const Builds builds(
      printing("complete", kept + finding("deadlock", 2, "gone") + "," +
                               finding("leak", 4, "same", R"({"title": "Free it", "safe": true})")),
      printing("partial", kept + kept + finding("deadlock", 10, "come") + "," + finding("leak", 4, "same")));
  const Outcome outcome = builds.compare({"old", "new", "projects", "--only", "two"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.output, Catch::Matchers::StartsWith(R"(deadlock: 2 added, 1 removed, 0 changed
  + two/a.c:1:3 error: kept
  - two/a.c:2:3 error: gone
  + two/a.c:10:3 error: come

leak: 0 added, 0 removed, 1 changed
  ~ two/a.c:4:3 error: same
      was error: same [safe fix: Free it]

Statuses
  two/a.c: complete -> partial
)"));
  CHECK(outcome.output.ends_with("Findings: 2 added, 1 removed, 1 changed. Statuses: 1 changed. Failed runs: 0.\n"));
}

TEST_CASE("checked calls are compared where both builds count them") {
  const auto counting = [](int checked) {
    return printing("partial", "", std::format(R"("calls": {{"total": 9, "checked": {}}},)", checked));
  };
  const Outcome both = Builds(counting(7), counting(4)).compare();
  CHECK(both.status == 1);
  CHECK_THAT(both.output, ContainsSubstring("one/a.c: 7/9 -> 4/9") && ContainsSubstring("14/18 -> 8/18"));
  const Outcome one = Builds(printing("partial", ""), counting(4)).compare();
  CHECK(one.status == 0);
  CHECK_THAT(one.output, ContainsSubstring("? -> 8/18"));
}

TEST_CASE("a run without a report is a failure, and the other projects are still compared") {
  const auto failingInOne = [](const std::string& how) {
    const Builds builds(printing("complete", ""),
                        "case $PWD in */one) " + how + ";; esac\n" + printing("complete", finding("leak", 1, "come")));
    const Outcome outcome = builds.compare({"old", "new", "projects", "--timeout", "3"});
    CHECK(outcome.status == 2);
    CHECK(outcome.output.ends_with("1 added, 0 removed, 0 changed. Statuses: 0 changed. Failed runs: 1.\n"));
    return outcome.output;
  };
  CHECK_THAT(failingInOne("ulimit -c 0; kill -SEGV $$"), ContainsSubstring("one: the new build crashed (Segm"));
  CHECK_THAT(failingInOne("exec sleep 600"), ContainsSubstring("one: the new build timed out after 3 s"));
  CHECK_THAT(failingInOne("echo oh >&2; exit 2"), ContainsSubstring("ended with status 2 and no report: oh"));
}

TEST_CASE("saved results stand for a build") {
  const Builds builds(printing("complete", finding("leak", 1, "gone")), printing("complete", ""));
  REQUIRE(builds.compare({"old", "new", "projects", "--save-old", "old.json"}).status == 1);
  std::filesystem::remove(builds.path("old"));
  CHECK_THAT(builds.compare({"old.json", "new", "projects"}).output, ContainsSubstring("- two/a.c:1:3 error: gone"));
  CHECK_THAT(builds.compare({"old.json", "new", "projects", "--", "--no-model"}).errors,
             ContainsSubstring("saved with other arguments"));
  builds.write("projects/three/a.c", "");
  CHECK_THAT(builds.compare({"old.json", "new", "projects"}).errors, ContainsSubstring("has no results for three"));
}

TEST_CASE("the real build agrees with itself") {
  const Builds builds("", "");
  builds.write("projects/one/a.c", readFile("examples/missing_receive.c"));
  const std::string mpils = siblingPath("mpils");
  const Outcome outcome = builds.compare({mpils, mpils, "projects", "--only", "one", "--", "--no-model"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, ContainsSubstring(" 1 -> 1 "));
}

}  // namespace
}  // namespace mpils::test
