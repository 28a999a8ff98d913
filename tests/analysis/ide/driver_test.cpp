#include "analysis/ide/driver.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "analysis/base/finding_names.h"
#include "analysis/ide/stored_analyses.h"
#include "analysis/ide/suppression.h"
#include "tests/support/checked.h"

namespace mpils::ide {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using test::Checked;
using test::cProgram;
using test::Scratch;
using Names = std::vector<std::string>;

const std::string lostSend = "  if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);";
const std::string receive = "  if (rank == 1) MPI_Recv(&size, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);";

ide::Driver& sharedDriver() {
  static ide::Driver instance({.jobs = 2});
  return instance;
}

ide::Request requestFor(const Scratch& scratch, const std::string& target) {
  const Name path(target.empty() ? scratch.folder() : scratch.path(target));
  const Name root(scratch.folder());
  return {.targets = groupByProject({&path, 1}, {&root, 1}).front()};
}

Names parsedFor(const Scratch& scratch, const std::string& target) {
  const auto snapshot = sharedDriver().analyse(requestFor(scratch, target));
  Names names;
  for (const auto& [path, source] : snapshot->sources.all())
    names.push_back(path.str().substr(scratch.folder().size() + 1));
  return names;
}

std::vector<Finding> findingsOf(const ide::Snapshot& snapshot) {
  std::vector<Finding> findings;
  for (const ide::FileReport& report : snapshot.reports)
    findings.insert(findings.end(), report.findings.begin(), report.findings.end());
  return findings;
}

TEST_CASE("Only the C files that matter are parsed") {
  const Scratch scratch({{"a/main.c", cProgram("sync_all();", "void sync_all(void);")},
                         {"a/sync.c", "#include \"comm.h\"\nint peer(void);\nvoid sync_all() { peer(); SYNC(); }\n"},
                         {"include/comm.h", "#include <mpi.h>\n#define SYNC() MPI_Barrier(MPI_COMM_WORLD)\n"},
                         {"a/peer.c", "int\npeer(n)\nint n;\n{ return 0; }\n"},
                         {"a/unused.c", "static int peer(void) { return 1; }\nint other(void) { return peer(); }\n"},
                         {"a/alone.c", cProgram("")},
                         {"b/sync.c", "void sync_all(void) {}\n"},
                         {"b/serial.c", "void sync_all(void);\nint main(void) { sync_all(); }\n"}});
  const Names program{"a/main.c", "a/peer.c", "a/sync.c"};
  CHECK(parsedFor(scratch, "a/alone.c") == Names{"a/alone.c"});
  CHECK(parsedFor(scratch, "a/main.c") == program);
  CHECK(parsedFor(scratch, "a/peer.c") == program);
  CHECK(parsedFor(scratch, "include/comm.h") == program);
  CHECK(parsedFor(scratch, "") == Names{"a/alone.c", "a/main.c", "a/peer.c", "a/sync.c"});
}

TEST_CASE("Only the Fortran files that matter are parsed") {
  const Scratch scratch(
      {{"cg/main.f90", "use grid\nuse mpi\ncall MPI_Init(i)\ncall setup\ncall MPI_Finalize(i)\nend\n"},
       {"cg/grid.f90", "module grid\ninterface\nsubroutine setup\nend subroutine\nend interface\nend\n"},
       {"common/setup.f", "C     SUBROUTINE NOTHING\n      SUBROUTINE\n     & SETUP\n      X = TICK()\n      END\n"},
       {"common/tick.f", "      REAL*4 FUNCTION TICK()\n      TICK = 0\n   10 END\n"},
       {"mg/grid.f90", "module grid\nend module\n"},
       {"mg/main.f90", "program mg\nuse grid\nend program\n"}});
  const Names program{"cg/grid.f90", "cg/main.f90", "common/setup.f", "common/tick.f"};
  for (const char* target : {"cg/main.f90", "cg/grid.f90", "common/tick.f", ""})
    CHECK(parsedFor(scratch, target) == program);
}

TEST_CASE("C++ methods, constructors and operators lead to their files") {
  const Scratch scratch(
      {{"main.cpp", cProgram("m::Grid<int> g; m::Halo h(1); h.swap(); h += 1;", "#include \"halo.h\"")},
       {"halo.h",
        "namespace m { template <class T> struct Grid {};\n"
        "struct Halo { Halo(int); void swap(); void operator+=(int); int n; }; }\n"},
       {"make.cpp", "#include \"halo.h\"\nm::Halo::Halo(int k) : n(k) {}\n"},
       {"plus.cpp", "#include \"halo.h\"\nvoid m::Halo::operator+=(int k) { n += k; }\n"},
       {"swap.cpp", "#include \"halo.h\"\nnamespace m {\nvoid Halo::swap() {}\n}\n"},
       {"unused.cpp", "int unused() { return 0; }\n"}});
  CHECK(parsedFor(scratch, "main.cpp") == Names{"main.cpp", "make.cpp", "plus.cpp", "swap.cpp"});
}

TEST_CASE("A file is partial if a file that it needs is") {
  const Scratch scratch(
      {{"main.c", cProgram("helper();", "void helper(void);")}, {"helper.c", "void helper(void) { int x = ; }"}});
  const ide::FileReport report = sharedDriver().analyse(requestFor(scratch, "main.c"))->reports.at(0);
  CHECK(report.status == ide::Status::Partial);
  CHECK_THAT(report.notes.back(), ContainsSubstring("helper.c"));
}

TEST_CASE("A source that is meant to be included is analysed there, and not alone") {
  const std::string waits = "call MPI_Wait(request, status, ierr)\n";
  const Scratch scratch(
      {{"main.f90",
        test::fortranProgram("integer :: request = MPI_REQUEST_NULL, status(MPI_STATUS_SIZE)", "include 'used.f90'")},
       {"used.f90", waits},
       {"unused.f90", waits}});
  const Name folder(scratch.folder());
  const auto snapshot = sharedDriver().analyse({.targets = {.root = {folder, true}, .folders = {folder}}});
  for (const ide::FileReport& report : snapshot->reports) CHECK(std::ranges::none_of(report.findings, isAlarm));
  CHECK(snapshot->report(Name(scratch.path("used.f90")))->status == ide::Status::Complete);
  CHECK(snapshot->report(Name(scratch.path("unused.f90")))->status == ide::Status::Partial);
}

TEST_CASE("The project around a file ends at its repository or its settings") {
  const Scratch scratch({{"Makefile", ""},
                         {"repo/.git/HEAD", ""},
                         {"repo/src/io/a.c", ""},
                         {"repo/app/mpils.toml", ""},
                         {"repo/app/src/a.c", ""}});
  CHECK(workspace::findRoot(Name(scratch.path("repo/src/io")), {}) ==
        workspace::Root{Name(scratch.path("repo")), false});
  CHECK(workspace::findRoot(Name(scratch.path("repo/app/src")), {}) ==
        workspace::Root{Name(scratch.path("repo/app")), true});
}

TEST_CASE("Excluded and ignored files get no report") {
  const Scratch scratch({{"mpils.toml", "exclude = ['vendor', 'src/**/old_*.c']"},
                         {".gitignore", "/build/\n*.gen.c\n!keep.gen.c\n"},
                         {"vendor/x/a.c", ""},
                         {"src/deep/old_a.c", ""},
                         {"old_b.c", ""},
                         {"build/a.c", ""},
                         {"src/build/a.c", ""},
                         {"src/a.gen.c", ""},
                         {"src/keep.gen.c", ""}});
  const auto snapshot = sharedDriver().analyse(requestFor(scratch, ""));
  Names reported;
  for (const ide::FileReport& report : snapshot->reports)
    reported.push_back(report.path.str().substr(scratch.folder().size() + 1));
  CHECK(reported == Names{"old_b.c", "src/build/a.c", "src/keep.gen.c"});
}

TEST_CASE("Wrong settings are named, with their line") {
  const auto [text, complaint] = GENERATE(table<std::string, std::string>({
      {"\nrank = [2]", "mpils.toml:2: unknown key 'rank'; did you mean 'ranks'?"},
      {"ranks = 2", "expected a list of rank counts"},
      {"ranks = [0]", "from 1 to"},
      {"flags = [1]", "expected a string"},
      {"[rules]\nredundent = false", "did you mean 'redundant'?"},
      {"[wrappers]\nf = 'MPI_Bcsat'", "did you mean 'MPI_Bcast'?"},
      {"[wrappers]\nf = { calls = 'MPI_Barrier', arguments = [] }", "MPI_Barrier takes 1 argument"},
      {"ranks = [", "mpils.toml:1:"},
      {"ranks = [2, \xC3\xA9]", "mpils.toml:1:"},
      {"[!]", "mpils.toml:1:"},
  }));
  CHECK_THROWS_WITH(workspace::parseSettings(text, "/p/mpils.toml"), ContainsSubstring(complaint));
}

TEST_CASE("Settings can't smuggle in a plug-in") {
  const workspace::Settings settings =
      workspace::parseSettings("flags = ['-fplugin=x.so', '-Xclang', '-load', '-Iinc', '-DN=2']", "/p/mpils.toml");
  CHECK(settings.flags == Names{"-I/p/inc", "-DN=2"});
}

TEST_CASE("Settings and comments silence findings") {
  const auto rulesFound = [](const std::string& body, const std::string& settings = "") {
    const Checked checked({{"main.c", cProgram(body)}, {"mpils.toml", settings}});
    return checked.findings().empty() ? checked.notes() : nameOf(checked.findings()[0].rule);
  };
  CHECK(rulesFound(lostSend) == "missing-receive");
  CHECK(rulesFound(lostSend + " // mpils: ignore[deadlock]") == "missing-receive");
  CHECK(rulesFound(lostSend + " // mpils: ignore[matching]").empty());
  CHECK(rulesFound("  /* mpils: ignore[missing-receive] */\n" + lostSend).empty());
  CHECK(rulesFound(lostSend, "[rules]\nmatching = false").empty());
  CHECK(rulesFound(lostSend, "[rules]\nmatching = false\nmissing-receive = true") == "missing-receive");
  CHECK_THAT(rulesFound("  // mpils: ignore[deadlock]"), ContainsSubstring("silences nothing"));
  CHECK_THAT(rulesFound("  // mpils: ignore[dedlock]"), ContainsSubstring("did you mean 'deadlock'?"));
}

TEST_CASE("The comment that mpils writes silences the finding") {
  const std::string name = GENERATE("missing_receive.c", "needless_broadcast.f", "missing_receive.f90");
  const SourceText text(test::readFile("examples/" + name));
  const Checked before(name, text.bytes());
  REQUIRE_FALSE(before.findings().empty());
  const Edit edit =
      ide::suppressionFor(before.findings()[0], text, before.analysis().context().program.entry->language).value();
  const Checked after(name, mpils::applyEdits(text.bytes(), {&edit, 1}).value());
  CHECK(after.findings().size() == before.findings().size() - 1);
  CHECK(after.notes() == before.notes());
}

TEST_CASE("Declared wrappers stand for their MPI calls") {
  const test::SourceFile settings{"mpils.toml", R"([wrappers]
lib_send = "MPI_Ssend"
lib_take = { calls = "MPI_Recv", arguments = ["$2", 1, "?", 0, "$1", "MPI_COMM_WORLD", "MPI_STATUS_IGNORE"] })"};
  for (const std::string tag : {"7", "8"}) {
    const std::string c =
        cProgram("if (rank == 0) lib_send(&size, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);\nif (rank == 1) lib_take(" + tag +
                     ", &size);",
                 "int lib_send(void*, int, MPI_Datatype, int, int, MPI_Comm); void lib_take(int, int*);");
    const std::string fortran =
        test::fortranProgram("",
                             "if (rank == 0) call lib_send(nranks, 1, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, ierr)\n"
                             "if (rank == 1) call lib_take(" +
                                 tag + ", nranks)");
    for (const test::SourceFile& file : {test::SourceFile{"main.c", c}, test::SourceFile{"main.f90", fortran}}) {
      const Checked checked({file, settings});
      INFO(file.name << checked.mismatches());
      CHECK(checked.mismatches().empty() == (tag == "7"));
      if (tag == "8") CHECK_THAT(checked.finding("tag-mismatch").message, ContainsSubstring("tag 8"));
    }
  }
}

TEST_CASE("Programs that share code report its fault once, and a hint only if all of them agree") {
  const std::string prototypes = "void share(int*); void lose(int, int);";
  const std::string uniform = cProgram("int n = 3; share(&n); printf(\"%d\", n); lose(rank, size);", prototypes);
  const std::string spread = cProgram("int n = rank; share(&n); printf(\"%d\", n); lose(rank, size);", prototypes);
  const Checked checked({{"a.c", uniform},
                         {"b.c", spread},
                         {"shared.c",
                          "#include <mpi.h>\nvoid share(int *n) { MPI_Bcast(n, 1, MPI_INT, 0, MPI_COMM_WORLD); }\n"
                          "void lose(int rank, int size) {\n" +
                              lostSend + "  // expect: missing-receive\n}\n"}});
  CHECK(checked.mismatches(true).empty());
}

TEST_CASE("While editing, a library is analysed in every program that uses it") {
  const Scratch scratch({{"lib/sync.c", "#include <mpi.h>\nvoid sync_all(void) { MPI_Barrier(MPI_COMM_WORLD); }\n"},
                         {"lib/near.c", cProgram("if (rank == 0) sync_all();", "void sync_all(void);")}});
  for (int index = 0; index < 9; ++index)
    scratch.write("apps/" + std::to_string(index) + ".c", cProgram("sync_all();", "void sync_all(void);"));
  const auto snapshot = ide::Driver({.isInteractive = true}).analyse(requestFor(scratch, "lib/sync.c"));
  CHECK(snapshot->analyses.size() == 10);
  CHECK(findingsOf(*snapshot).at(0).rule == RuleId::SkippedCollective);
}

TEST_CASE("A trial refuses edits that break, keep or move the fault") {
  const std::string text = cProgram(lostSend + "\n@@\n");
  const Checked checked("main.c", text);
  workspace::Parser parser({});
  const auto objectionTo = [&](const std::string& inserted) {
    const Edit edit{checked.cursors()[0], inserted};
    const std::array findings{&checked.finding("missing-receive")};
    return ide::Trial(checked.snapshot(), parser, {&edit, 1}, findings, {}).onAll(ide::StoredAnalyses("")).objection;
  };
  CHECK(objectionTo(receive).empty());
  CHECK_THAT(objectionTo(receive + " ("), ContainsSubstring("doesn't parse"));
  CHECK_THAT(objectionTo("size++;"), ContainsSubstring("remains"));
  CHECK_THAT(objectionTo(receive + receive), ContainsSubstring("causes missing-send"));
}

TEST_CASE("A trial lets a fix uncover the next fault") {
  const Checked checked(
      "main.c", cProgram(lostSend + "\n@@\n  if (rank == 1) MPI_Ssend(&size, 1, MPI_INT, 0, 9, MPI_COMM_SELF);"));
  const Edit edit{checked.cursors()[0], receive};
  const ide::Verdict verdict = sharedDriver().tryEdits(checked.snapshot(), {&edit, 1});
  CHECK(verdict.objection.empty());
  CHECK(verdict.mended.size() == 1);
}

TEST_CASE("Fixes are listed for all findings of a rule in a file") {
  std::string text = "#include <mpi.h>\n";
  for (int number = 0; number < 22; ++number)
    text += "void share" + std::to_string(number) + "(double* x) { MPI_Bcast(x, 1, MPI_INT, 0, MPI_COMM_WORLD); }\n";
  const Checked checked("library.c", text);
  const std::vector<Finding> findings = sharedDriver().reportsWithFixes(checked.snapshot()).at(0).findings;
  REQUIRE(findings.size() == 22);
  CHECK(std::ranges::count_if(findings, [](const Finding& finding) { return !finding.fixes.empty(); }) == 22);
  CHECK(sharedDriver().verifiedFixes(checked.snapshot(), findings.back()) == findings.back().fixes);
}

TEST_CASE("A file is replaced through its link, with its mode, unless it has changed") {
  const Scratch scratch({{"real.c", "old"}});
  fs::permissions(scratch.path("real.c"), fs::perms(0750));
  fs::create_symlink("real.c", scratch.path("link.c"));
  const Name link(scratch.path("link.c"));
  replaceFile(link, SourceText("old"), "new\r\n\xE9");
  CHECK(fs::is_symlink(link.str()));
  CHECK(test::readFile(scratch.path("real.c")) == "new\r\n\xE9");
  CHECK(fs::status(link.str()).permissions() == fs::perms(0750));
  CHECK_THROWS_WITH(replaceFile(link, SourceText("old"), ""), ContainsSubstring("changed"));
}

}  // namespace
}  // namespace mpils::ide
