#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "measure/profile/reports/annotations.h"
#include "measure/scaling/model.h"
#include "tests/server/editor.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Lenses = std::map<std::string, std::string>;

const std::string program = cProgram(R"(  int n = rank, m = 2;
  MPI_Barrier(MPI_COMM_WORLD); /* first */
  MPI_Bcast(&n, 1, MPI_INT, 0,
            MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD); /* second */
  MPI_Allreduce(&n, &m, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%d\n", m);)");

uint32_t lineOf(const std::string& snippet) { return SourceText(program).lineOf(program.find(snippet)); }

profile::Fingerprint fingerprintOf(const std::string& text, const std::string& name) {
  return profile::fingerprintOf(profile::codeOf(SourceText(text), name));
}

/// As if fetched from a cluster, where the project lay elsewhere.
const profile::Sources sources{"/cluster/home/run", {{"src/main.c", {fingerprintOf(program, "main.c")}}}};

std::string profileWith(double secondBarrier) {
  const auto site = [](const char* snippet, const char* function, uint64_t calls, uint64_t bytes, double seconds) {
    return profile::Site{"src/main.c", lineOf(snippet), function, "", "", {calls, bytes, 0, 0, 0, seconds}};
  };
  return profile::toJson(
      {.ranks = 2,
       .times = {{50, 20}, {50, 20}},
       .sites = {site("MPI_Bcast", "MPI_Bcast", 12000, 570000000, 31), site("first", "MPI_Barrier", 1, 0, 2),
                 site("second", "MPI_Barrier", 2, 0, secondBarrier)},
       .sources = sources});
}

/// Titles by the text that they stand over.
Lenses lensesOf(Editor& editor, const std::string& name = "src/main.c") {
  Lenses lenses;
  for (const Json& lens : editor.ask("codeLens", name, "")) {
    lenses[editor.textAt(name, lens["range"])] = lens["command"]["title"];
  }
  return lenses;
}

const std::string first = "MPI_Barrier(MPI_COMM_WORLD); /* first */";
const std::string second = "MPI_Barrier(MPI_COMM_WORLD); /* second */";
const std::string bcast = "MPI_Bcast(&n, 1, MPI_INT, 0,";

TEST_CASE("lenses and hovers show a profile, follow their calls, and turn stale with the code") {
  Editor editor({{{"src/main.c", program}, {"other/main.c", cProgram("")}, {"runs/monday.json", profileWith(7)}}});
  editor.open("src/main.c");
  const Lenses fresh{{first, "1 call, 2.0% of the run"},
                     {second, "2 calls, 7.0% of the run"},
                     {bcast, "12,000 calls, 570 MB, 31% of the run"}};
  CHECK_THAT(editor.ask("hover", "src/main.c", "MPI_Bcast")["contents"]["value"], ContainsSubstring(fresh.at(bcast)));
  CHECK(lensesOf(editor) == fresh);
  editor.open("other/main.c");
  CHECK(lensesOf(editor, "other/main.c").empty());

  editor.replace("src/main.c", "  int n = rank,", "  /* Only\n a comment. */\n\n  int n=rank,");
  CHECK(lensesOf(editor) == fresh);
  editor.replace("src/main.c", "&n, 1, MPI_INT, 0,", "&m, 1, MPI_INT, 0,");
  editor.replace("src/main.c", "  " + first + "\n", "");
  CHECK(lensesOf(editor) ==
        Lenses{{second, "stale: " + fresh.at(second)}, {"MPI_Bcast(&m, 1, MPI_INT, 0,", "stale: " + fresh.at(bcast)}});
  CHECK_THAT(editor.ask("hover", "src/main.c", "MPI_Bcast")["contents"]["value"], ContainsSubstring("Measured, stale"));

  editor.notify("workspace/didChangeConfiguration", Json::parse(R"({"settings": {"mpils": {"codeLens": false}}})"));
  CHECK(lensesOf(editor).empty());
}

TEST_CASE("hints are ordered by measured cost, and a new profile or model is noticed") {
  Editor editor({{{"src/main.c", program}, {"mpils-profile.json", profileWith(7)}},
                 R"({"workspace": {"codeLens": {"refreshSupport": true}}})"});
  editor.open("src/main.c");
  const auto costliestIs = [&](const std::string& snippet, const std::string& cost) {
    const Json hints =
        editor.diagnostics("src/main.c", [&](const Json& all) { return all.dump().find(cost) != std::string::npos; });
    REQUIRE(hints.size() >= 2);
    CHECK(hints[0]["range"]["start"]["line"] == lineOf(snippet) - 1);
  };
  costliestIs("second", "(measured: 7.0% of the run)");
  editor.scratch().write("mpils-profile.json", profileWith(0.5));
  editor.notify("workspace/didChangeWatchedFiles", {{"changes", Json::array()}});
  costliestIs("first", "(measured: 0.5% of the run)");

  scaling::Model model = scaling::readModel("tests/measure/scaling/stored/model-1.json");
  model.sites = {{.place = {"src/main.c", lineOf("MPI_Bcast"), "MPI_Bcast"}}};
  model.sources = sources;
  model.sites[0].bytes.formula = scaling::Formula("8*n*sqrt(p)");
  model.sites[0].busiestBytes.formula = scaling::Formula("8*n/sqrt(p)");
  editor.scratch().write("heat.model", scaling::toJson(model));
  editor.scratch().write("torn.json", profileWith(1).substr(0, 100));
  editor.notify("workspace/didChangeWatchedFiles", {{"changes", Json::array()}});
  CHECK(lensesOf(editor).at(bcast) == "12,000 calls, 570 MB, 31% of the run; grows as n/√p");
  CHECK_THAT(editor.ask("hover", "src/main.c", "MPI_Bcast")["contents"]["value"],
             ContainsSubstring("Bytes on all ranks"));
  CHECK_THAT(Json(editor.received()).dump(),
             ContainsSubstring("workspace/codeLens/refresh") && ContainsSubstring("torn.json is not a profile"));
}

TEST_CASE("comments, blanks, line ends and Fortran's case are not code") {
  CHECK(fingerprintOf("a = 1; // x\r\n/* y\n*/ b(\"//\");", "a.c") ==
        fingerprintOf("\xEF\xBB\xBF a=1;\n\nb( \"//\" );", "a.c"));
  CHECK(fingerprintOf("b(\"// x\");", "a.c") != fingerprintOf("b(\"// y\");", "a.c"));
  CHECK(fingerprintOf("C old\n      CALL A(1) ! x", "a.f") == fingerprintOf("* new\n      call a( 1 )", "a.f"));
  CHECK(fingerprintOf("call a(1)", "a.F") != fingerprintOf("call a(2)", "a.F"));
}

TEST_CASE("lines are followed through random edits") {
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    // Every third line is the same closing brace, and the others are unique.
    profile::Fingerprint old;
    profile::Fingerprint now;
    std::map<uint32_t, uint32_t> truth;
    for (uint32_t line = 1, count = random() % 40; line <= count; ++line) {
      old.push_back(line % 3 == 0 ? 1 : 100 + line);
      while (random() % 5 == 0) now.push_back(random() % 2 * (1000 + line));
      if (random() % 6 == 0 && line % 3 != 0) continue;
      now.push_back(old.back());
      if (line % 3 != 0) truth[line] = now.size();
    }
    const auto followed = profiling::followLines(old, now);
    REQUIRE(followed.size() == old.size());
    for (const auto& [from, to] : truth) REQUIRE(followed[from - 1] == std::pair(to, to + 1));
    for (const auto& [begin, end] : followed) REQUIRE((begin <= end && end <= now.size() + 1));
  }
}

}  // namespace
}  // namespace mpils::test
