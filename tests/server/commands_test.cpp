#include <fcntl.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "analysis/base/diff.h"
#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "protocol/json.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using protocol::Json;
using Words = std::vector<std::string>;

const std::string lostSend =
    cProgram("  /* \xE9 日本 */ if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD); // \033[2J",
             "#ifndef TAG\n#define TAG 7\n#endif");

Outcome mpils(const Scratch& scratch, Words words) {
  words.insert(words.begin(), siblingPath("mpils"));
  return run(words, scratch.folder());
}

Outcome check(const Scratch& scratch, Words words) {
  words.insert(words.begin(), {"check", "--no-model"});
  return mpils(scratch, std::move(words));
}

TEST_CASE("check prints a finding in every format") {
  const Scratch scratch({{"a b,c.c", lostSend}});
  const Outcome text = check(scratch, {"."});
  CHECK(text.status == 1);
  CHECK_THAT(text.output, ContainsSubstring("a b,c.c:12:29: error[missing-receive]") &&
                              ContainsSubstring("12 |   /* é 日本 */ if") && !ContainsSubstring("\033"));

  const Json file =
      Json::parse(check(scratch, {"--ranks", "3", "a b,c.c", "--format", "json", "--", "-DTAG=41"}).output)
          .at("files")
          .at(0);
  CHECK(file["path"] == "a b,c.c");
  const Json& found = file["diagnostics"].at(0);
  CHECK(found["range"] == Json{{"line", 12}, {"column", 29}, {"endLine", 12}, {"endColumn", 81}});
  CHECK(found["family"] == "matching");
  CHECK(found["origin"] == "analysis");
  CHECK_THAT(found["message"], ContainsSubstring("3 ranks") && ContainsSubstring("41"));

  const Json result = Json::parse(check(scratch, {".", "--format", "sarif"}).output)["runs"][0]["results"].at(0);
  CHECK(result["ruleId"] == "missing-receive");
  CHECK(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%20b%2Cc.c");

  CHECK_THAT(check(scratch, {".", "--format", "github"}).output,
             ContainsSubstring("::error title=mpils (missing-receive),file=a b%2Cc.c,line=12,"));
}

TEST_CASE("Bad input is named, with status 2") {
  const auto [words, complaint] = GENERATE(table<Words, std::string>({
      {{"check", "gone.c"}, "gone.c: no such file"},
      {{"check", "gone"}, "gone: no such file"},
      {{"check", "binary.c"}, "binary.c: is a binary file"},
      {{"check", "wide.f90"}, "wide.f90: is UTF-16"},
      {{"check", "notes.txt"}, "notes.txt: has no C, C++ or Fortran extension"},
      {{"check", "typo"}, "mpils.toml:1: unknown key 'exlude'; did you mean 'exclude'?"},
      {{"check", ".", "--ranks", "0"}, "--ranks"},
      {{"check", ".", "--format", "xml"}, "--format"},
      {{"check"}, "PATH"},
      {{"suggest", "binary.c"}, "binary.c: is a binary file"},
      {{"explain", "dedlock"}, "did you mean 'deadlock'?"},
  }));
  const Scratch scratch({{"binary.c", std::string("\177ELF\0", 5)},
                         {"wide.f90", "\xFF\xFE"},
                         {"notes.txt", ""},
                         {"typo/mpils.toml", "exlude = []"}});
  const Outcome outcome = mpils(scratch, words);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors, ContainsSubstring(complaint));
}

TEST_CASE("Hints and partial files pass, unless the check is strict") {
  const Scratch scratch({{"hint.c", readFile("examples/needless_broadcast.c")}, {"broken.c", cProgram("int x = ;")}});
  CHECK(check(scratch, {"hint.c", "--strict"}).status == 0);
  const Outcome lenient = check(scratch, {"broken.c"});
  CHECK(lenient.status == 0);
  CHECK_THAT(lenient.output, ContainsSubstring("broken.c: partial: "));
  CHECK(check(scratch, {"broken.c", "--strict"}).status == 1);
}

TEST_CASE("A named file is checked although it is excluded, unless exclusion is forced") {
  const Scratch scratch({{"mpils.toml", "exclude = ['old']"}, {"old/main.c", lostSend}});
  CHECK(check(scratch, {"old/main.c"}).status == 1);
  const Outcome skipped = check(scratch, {"old/main.c", "--force-exclude"});
  CHECK(skipped.status == 0);
  CHECK(skipped.output + skipped.errors == "");
}

TEST_CASE("A comment that silences nothing is reported") {
  const Scratch scratch({{"main.c", cProgram("// mpils: ignore[deadlock]\nprintf(\"%d\", rank);")}});
  for (const char* format : {"text", "json", "sarif", "github"})
    CHECK_THAT(check(scratch, {".", "--format", format}).output,
               ContainsSubstring("ignore[deadlock] silences nothing"));
}

TEST_CASE("Colour and progress appear on a terminal only") {
  const Scratch scratch({{"one.c", lostSend}, {"two.c", lostSend}});
  const auto onTerminal = [&](const std::string& setting) {
    const int screen = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    REQUIRE(unlockpt(screen) == 0);
    const int terminal = open(ptsname(screen), O_RDWR | O_NOCTTY | O_CLOEXEC);
    const pid_t process = start({"TERM=xterm", setting, siblingPath("mpils"), "check", ".", "--no-model"},
                                scratch.folder(), terminal, terminal, terminal);
    close(terminal);
    std::string shown;
    for (char letter = 0; read(screen, &letter, 1) == 1;) shown += letter;
    waitFor(process);
    close(screen);
    return shown;
  };
  CHECK_THAT(onTerminal("NO_COLOR="), ContainsSubstring("\033[1;31merror") && ContainsSubstring("Analysing 1/2"));
  CHECK_THAT(onTerminal("NO_COLOR=1"), ContainsSubstring("error[") && !ContainsSubstring("\033[1"));
  const Outcome piped = check(scratch, {"."});
  CHECK_THAT(piped.output + piped.errors, !ContainsSubstring("\033") && !ContainsSubstring("Analysing"));
}

TEST_CASE("Fixing converges, and --diff shows what it will do") {
  const std::string faulty = readFile("examples/missing_receive.f90");
  const Scratch scratch({{"hint.c", readFile("examples/needless_broadcast.c")}, {"fault.f90", faulty}});
  const Outcome preview = check(scratch, {".", "--diff"});
  CHECK(preview.status == 1);
  CHECK_THAT(preview.output, ContainsSubstring("--- a/hint.c\n") && ContainsSubstring("\n-  MPI_Bcast(") &&
                                 !ContainsSubstring("fault.f90"));
  CHECK_THAT(readFile(scratch.path("hint.c")), ContainsSubstring("MPI_Bcast"));

  CHECK(check(scratch, {".", "--fix"}).status == 1);
  CHECK_THAT(readFile(scratch.path("hint.c")), !ContainsSubstring("MPI_Bcast"));
  CHECK(readFile(scratch.path("fault.f90")) == faulty);

  CHECK(check(scratch, {".", "--unsafe-fixes"}).status == 0);
  const Outcome again = check(scratch, {".", "--unsafe-fixes", "--diff"});
  CHECK(again.status == 0);
  CHECK(again.output.empty());
}

TEST_CASE("Without weights, suggest still lists the checker's call and says why") {
  const Scratch scratch({{"main.f90", readFile("examples/missing_receive.f90")}});
  const Outcome outcome =
      run({"MPILS_WEIGHTS=gone", siblingPath("mpils"), "suggest", "main.f90", "--format", "json", "--apply"},
          scratch.folder());
  CHECK_THAT(outcome.errors, ContainsSubstring("without the model"));
  const Json first = Json::parse(outcome.output)["suggestions"].at(0);
  CHECK(first["function"] == "MPI_Recv");
  CHECK(first["verified"] == true);
  CHECK(first["arguments"] ==
        Json(Words{"step", "1", "MPI_DOUBLE_PRECISION", "0", "7", "MPI_COMM_WORLD", "MPI_STATUS_IGNORE"}));
  CHECK(check(scratch, {"main.f90"}).status == 0);
}

TEST_CASE("doctor shows the flags and headers in use, and the calls that it can't see") {
  const Scratch scratch(
      {{"mpils.toml", "flags = ['-DN=4']"},
       {"include/sizes.h", ""},
       {"main.c", cProgram("#if N == 5\nMPI_Barrier(MPI_COMM_WORLD);\n#endif", "#include \"sizes.h\"")}});
  const Outcome outcome = mpils(scratch, {"doctor", "main.c"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, ContainsSubstring("-DN=4") && ContainsSubstring("include/sizes.h") &&
                                 ContainsSubstring("mpi.h, from the built-in table"));
}

TEST_CASE("The rule reference is up to date") {
  INFO("run: ./dev run explain --markdown > docs/rules.md");
  const bool isCurrent = mpils(Scratch(), {"explain", "--markdown"}).output == readFile("docs/rules.md");
  CHECK(isCurrent);
  CHECK_THAT(mpils(Scratch(), {"explain", "deadlock"}).output, ContainsSubstring("deadlock (matching)"));
}

TEST_CASE("Line edits turn any text into any other") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto anyText = [&] {
      std::string text(random() % 30, ' ');
      for (char& letter : text) letter = "ab\n\n"[random() % 4];
      return SourceText(text);
    };
    const SourceText before = anyText();
    const SourceText after = anyText();
    REQUIRE(applyEdits(before.bytes(), lineEdits({}, before, after)) == after.bytes());
  }
  CHECK(unifiedDiff("f.c", SourceText("1\n2\n3\n4\n5\n6"), SourceText("1\n2\n3\n4\nx\n6")) ==
        "--- a/f.c\n+++ b/f.c\n@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+x\n 6\n\\ No newline at end of file\n");
}

}  // namespace
}  // namespace mpils::test
