#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "analysis/base/paths.h"
#include "analysis/frontend/guards.h"
#include "analysis/workspace/flags.h"
#include "analysis/workspace/link.h"
#include "analysis/workspace/workspace.h"
#include "tests/support/scratch.h"

namespace mpils::workspace {
namespace {

using Words = std::vector<std::string>;
using Units = std::vector<std::shared_ptr<const ir::Unit>>;

std::string joined(const Words& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : " ") + word;
  return text;
}

/// Each definition is "name callee...", where "MPI" calls MPI and "@x" reads a global. Each is 100 bytes long.
std::shared_ptr<ir::Unit> unitOf(const std::string& path, const Words& definitions) {
  auto unit = std::make_shared<ir::Unit>(ir::Unit{.path = Name(path)});
  for (const std::string& definition : definitions) {
    const Words words = workspace::splitCommand(definition);
    const uint32_t begin = 100 * unit->functions.size();
    ir::Function function{.name = Name(words[0]), .isMain = words[0] == "main"};
    for (const std::string& word : std::span(words).subspan(1)) {
      const auto kind = word == "MPI"    ? ir::ExprKind::MpiCall
                        : word[0] == '@' ? ir::ExprKind::Global
                                         : ir::ExprKind::Call;
      function.body.push_back({.kind = ir::StmtKind::Expression, .exprs = {{.kind = kind, .name = Name(word)}}});
    }
    unit->functions.push_back({ir::intern(std::move(function)), {unit->path, begin, begin + 100}});
  }
  return unit;
}

Words describe(const std::vector<ir::Program>& programs) {
  Words lines;
  for (const ir::Program& program : programs) {
    Words functions;
    for (const ir::Function* each : program.functions)
      functions.push_back(each->name.str() + program.locate(*each).path.str());
    lines.push_back(joined(functions));
  }
  return lines;
}

TEST_CASE("paths tell languages and headers") {
  CHECK(languageOf("a.c") == Language::C);
  CHECK(languageOf("a.C") == Language::Cxx);
  CHECK(languageOf("a.F90") == Language::FortranFree);
  CHECK(languageOf("a.F") == Language::FortranFixed);
  CHECK_FALSE(languageOf("dir.c/Makefile"));
  CHECK_FALSE(isSourceFile("a.hpp"));
  CHECK(isHeaderFile("config.h.in"));
  CHECK_FALSE(isHeaderFile("Makefile.in"));
}

TEST_CASE("the nearest header with the right ending is found") {
  const std::vector headers{Name("/p/a/util.h"), Name("/p/b/myutil.h"), Name("/p/b/inc/util.h"),
                            Name("/p/b/config.h.in")};
  const Name from("/p/b/src/main.c");
  CHECK(findHeader(headers, "util.h", from) == "/p/b/inc/util.h");
  CHECK(findHeader(headers, "../../a/util.h", from) == "/p/a/util.h");
  CHECK(findHeader(headers, "config.h", from) == "/p/b/config.h.in");
  CHECK(findHeader(headers, "til.h", from).empty());
}

TEST_CASE("only flags that change a text's meaning are kept") {
  const Words words =
      workspace::splitCommand(R"(-O2 -xHost -I inc -DA="b c" -D N=4 -Xclang -load -Xclang -Devil.so -fplugin=x.so )"
                              R"(-isystem ../sys -std=c99 -r8 -o -Dout @more -DS=\"s\")");
  CHECK(workspace::usableFlags(words, "/p/q") ==
        Words{"-I/p/q/inc", "-DA=b c", "-DN=4", "-isystem/p/sys", "-std=c99", "-fdefault-real-8", "-DS=\"s\""});
  CHECK(workspace::usableFlags(Words{"-I"}, "/").empty());
  CHECK(workspace::usableFlags(Words{"-include", "stdio.h"}, "/p") == Words{"-includestdio.h"});
}

TEST_CASE("a compile database gives flags and languages") {
  const test::Scratch scratch(
      {{"src/a.c", ""},
       {"src/b.c", ""},
       {".git/c.c", ""},
       {"inc/a.h", ""},
       {"build/compile_commands.json",
        R"([{"directory": ".", "file": "../src/a.c", "command": "mpicxx -DX -qopenmp-simd -c a.c"}])"}});
  const workspace::Workspace workspace(scratch.folder(), {.flags = {"-DY"}});
  CHECK(workspace.sources().size() == 2);
  const auto listed = workspace.requestFor(Name(scratch.path("src/a.c")), "");
  CHECK(listed.flags == Words{"-xc++", "-DX", "-DY"});
  CHECK(listed.language == Language::Cxx);
  CHECK(listed.flagsAreComplete);
  const auto neighbour = workspace.requestFor(Name(scratch.path("src/b.c")), "");
  CHECK(neighbour.flags == Words{"-DX", "-DY"});
  CHECK_FALSE(neighbour.flagsAreComplete);
}

TEST_CASE("a damaged compile database is named and ignored") {
  for (const char* text : {"[{", "{}", "[1]", R"([{"file": "a.c"}])"}) {
    const test::Scratch scratch({{"a.c", ""}, {"compile_commands.json", text}});
    const workspace::Workspace workspace(scratch.folder());
    REQUIRE(workspace.problems().size() == 1);
    CHECK(workspace.problems()[0].starts_with("ignoring " + scratch.path("compile_commands.json")));
  }
}

TEST_CASE("macros that switch MPI on are guessed, and no others") {
  const std::pair<const char*, const char*> cases[] = {
      {"#ifdef USING_MPI\nint halo;\n#endif", "USING_MPI"},
      {"#if !defined(HAVE_MPI)\n#else\n#endif", "HAVE_MPI"},
      {"#ifdef PAR\n#include <mpi.h>\n#endif", "PAR"},
      {"#ifndef PAR\n#else\n#include \"mpi.h\"\n#endif", "PAR"},
      {"#if DM_PARALLEL\nMPI_Barrier(c);\n#endif", "DM_PARALLEL"},
      {"#ifdef DEBUG\nMPI_Barrier(c);\n#endif", ""},
      {"#ifndef APP_NO_MPI\n#include <mpi.h>\n#endif", ""},
      {"#ifdef USE_MPI_IO\nMPI_File_sync(f);\n#endif", ""},
      {"#ifdef THREADS\nMPI_Init_thread(a);\n#else\nMPI_Init(a);\n#endif", ""},
      {"#ifndef WITH_MPI\n#define WITH_MPI\n#endif", ""},
      {"/*\n#ifdef USE_MPI\n*/\n#ifdef PARALLEL\n// MPI_Init(a)\nputs(\"MPI_Init(\");\n#endif", ""},
  };
  for (const auto& [text, expected] : cases) {
    INFO(text);
    CHECK(joined(frontend::outlineOf(text, false).guards) == expected);
  }
  CHECK(joined(frontend::outlineOf("#ifdef PAR\n  USE mpi ! it's on\n#endif", true).guards) == "PAR");
}

TEST_CASE("each main is linked with what it reaches") {
  Units units{unitOf("/a.c", {"main helper shared", "helper MPI", "unused MPI", "idle"}),
              unitOf("/b.c", {"main helper"}), unitOf("/lib.c", {"shared", "api inner", "inner MPI"})};
  const Words expected{"main/a.c helper/a.c shared/lib.c", "main/b.c", "api/lib.c inner/lib.c", "unused/a.c idle/a.c"};
  std::mt19937 random(1);
  for (int round = 0; round < 6; ++round) {
    std::ranges::shuffle(units, random);
    CHECK(describe(workspace::link(units)) == expected);
  }
}

TEST_CASE("rival definitions go by company, compile database and folder") {
  const auto main = unitOf("/x/main.c", {"main f"});
  const auto near = unitOf("/x/f.c", {"f"});
  const auto far = unitOf("/y/f.c", {"f"});
  const auto twin = unitOf("/x/g.c", {"f", "g"});
  CHECK(describe(workspace::link(Units{main, near, far})) == Words{"main/x/main.c f/x/f.c"});
  CHECK(describe(workspace::link(Units{main, near, far}, {.isInDatabase = [](Name path) {
                                   return path == "/y/f.c";
                                 }})) == Words{"main/x/main.c f/y/f.c"});
  CHECK(describe(workspace::link(Units{main, near, twin})) == Words{"main/x/main.c"});
  CHECK(describe(workspace::link(Units{unitOf("/x/main.c", {"main f g"}), near, twin})) ==
        Words{"main/x/main.c g/x/g.c f/x/g.c"});
}

TEST_CASE("globals merge, and lead to the functions that they name") {
  const auto main = unitOf("/main.c", {"main @table"});
  const auto data = unitOf("/data.c", {"callback"});
  main->globals.push_back({.name = Name("@table"), .location = {main->path}});
  data->globals.push_back({.name = Name("@table"),
                           .location = {data->path},
                           .initialiser = {.kind = ir::ExprKind::FunctionRef, .name = Name("callback")}});
  CHECK(describe(workspace::link(Units{main, data})) == Words{"main/main.c callback/data.c"});
}

TEST_CASE("a program has only the lost calls that could be its own") {
  const auto first = unitOf("/a.c", {"main", "unused"});
  const auto second = unitOf("/b.c", {"main"});
  for (const uint32_t offset : {10, 110, 210})
    first->lostCalls.push_back({.location = {first->path, offset, offset + 1}});
  const auto programs = workspace::link(Units{first, second});
  REQUIRE(programs.size() == 2);
  CHECK(programs[0].lostCalls == std::vector{first->lostCalls[0], first->lostCalls[2]});
  CHECK(programs[1].lostCalls.empty());
}

}  // namespace
}  // namespace mpils::workspace
