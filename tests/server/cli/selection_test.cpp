#include <regex>

#include "tests/server/cli/command.h"

namespace mpils::test {
namespace {

const Words mismatch{"buffer-type-mismatch"};
const std::string statements =
    "  double x = rank;\n  MPI_Bcast(&x, 1, MPI_INT, 0, MPI_COMM_WORLD);\n  printf(\"%f\", x);\n";

void git(const std::string& folder, Words words) {
  words.insert(words.begin(), "git");
  REQUIRE(run(words, folder).status == 0);
}

TEST_CASE("The nearest settings apply, whether a folder or a file is checked") {
  const std::string guarded = cProgram("#ifdef FAULT\n" + statements + "#endif");
  const Scratch scratch({{"mpils.toml", "flags = ['-DFAULT']"},
                         {"main.c", guarded},
                         {"plain/mpils.toml", ""},
                         {"plain/main.c", guarded},
                         {"quiet/mpils.toml", "exclude = ['old']\n[rules]\nargument = false"},
                         {"quiet/main.c", wrongType},
                         {"quiet/old/main.c", wrongType},
                         {"quiet/loud/mpils.toml", "flags = ['-DFAULT']"},
                         {"quiet/loud/main.c", guarded}});
  const auto all = reportsOf(scratch.folder(), {"."});
  REQUIRE(all.size() == 4);
  for (const auto& [path, report] : all) {
    CHECK(rulesOf(report) == (path == "quiet/main.c" ? Words() : mismatch));
    CHECK((report.dump().find("in a build with `-DFAULT`") != std::string::npos) == (path == "plain/main.c"));
    CHECK(reportsOf(scratch.folder(), {path}).at(path) == report);
  }
}

TEST_CASE("A nested project still serves the program around it") {
  const Scratch scratch(
      {{"main.c", cProgram("pass(size);", "void pass(int);")},
       {"lib/mpils.toml", "flags = ['-DPEER=to']"},
       {"lib/pass.c",
        "#include <mpi.h>\nvoid pass(int to) { MPI_Send(&to, 1, MPI_INT, PEER, 0, MPI_COMM_WORLD); }\n"}});
  CHECK(rulesOf(reportsOf(scratch.folder(), {"."}).at("lib/pass.c")) == Words{"invalid-rank"});
}

TEST_CASE("A .gitignore hides no file that Git tracks") {
  const Words format = GENERATE(Words{"--index-version", "2"}, Words{"--index-version", "4"}, Words{"--split-index"});
  const Scratch scratch(
      {{".gitignore", "core\n"}, {"core/a.c", ""}, {"core/solver.c", wrongType}, {"core/made.c", wrongType}});
  git(scratch.folder(), {"init", "--quiet", GENERATE("--object-format=sha1", "--object-format=sha256")});
  git(scratch.folder(), {"add", "--force", "--intent-to-add", "core/a.c"});
  git(scratch.folder(), {"add", "--force", "core/solver.c"});
  Words update{"update-index"};
  update.insert(update.end(), format.begin(), format.end());
  git(scratch.folder(), update);
  const auto reports = reportsOf(scratch.folder(), {"."});
  CHECK(reports.size() == 2);
  CHECK(rulesOf(reports.at("core/solver.c")) == mismatch);
}

TEST_CASE("Outside a repository, what a .gitignore hides is mentioned") {
  const Scratch scratch({{".gitignore", "core\n"}, {"core/solver.c", wrongType}, {"main.c", ""}});
  CHECK_THAT(check(scratch.folder(), {"."}).errors,
             ContainsSubstring("hides 1 source with MPI code, such as core/solver.c"));
}

TEST_CASE("Annotations count from the repository's root") {
  const Scratch scratch({{"repo/.git/HEAD", ""},
                         {"repo/src/lib/.git", "gitdir: ../../.git/modules/lib"},
                         {"repo/src/lib/main.c", wrongType},
                         {"elsewhere/notes", ""}});
  for (const char* folder : {"repo", "repo/src/lib", "elsewhere", "."}) {
    const auto output = [&](const char* format) {
      return check(scratch.path(folder), {scratch.path("repo/src"), "--format", format}).output;
    };
    CHECK_THAT(output("github"), ContainsSubstring(",file=src/lib/main.c,"));
    const Json run = Json::parse(output("sarif"))["runs"][0];
    CHECK(run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/lib/main.c");
    CHECK(run["originalUriBaseIds"]["SRCROOT"]["uri"] == "file://" + scratch.path("repo/"));
  }
}

TEST_CASE("The hook takes headers and included files") {
  const std::string hook = readFile(".pre-commit-hooks.yaml");
  const size_t start = hook.find("(?i)") + 4;
  const std::regex pattern(hook.substr(start, hook.find('\n', start) - start), std::regex::icase);
  for (const char* name : {"a.c", "a.F90", "a.h", "a.hpp", "a.inc", "a.cuh"}) CHECK(std::regex_search(name, pattern));
  CHECK_FALSE(std::regex_search("a.html", pattern));
}

TEST_CASE("A named include file is checked through its source, or says why not") {
  const std::string name = GENERATE("share.inc", "share.cuh");
  const Scratch scratch({{name, "static void share(int rank) {\n" + statements + "}\n"}});
  const auto report = [&] { return reportsOf(scratch.folder(), {name}).at(name); };
  CHECK(report()["status"] == "partial");
  CHECK_THAT(report()["notes"][0], ContainsSubstring("no source that mpils reads includes it"));

  scratch.write("main.c", cProgram("share(rank);", "#include \"" + name + "\""));
  CHECK(rulesOf(report()) == mismatch);

  scratch.write(name, "static int x = ;\n");
  CHECK(report()["status"] == "partial");
  CHECK_THAT(report()["notes"].dump(), ContainsSubstring("in main.c, which includes it"));
}

TEST_CASE("Sources that can't be read say so, if they could hold MPI") {
  const std::string call = "call MPI_Barrier(comm, ierr)\n";
  const Scratch scratch({{"main.c", cProgram("")},
                         {"a.cu", wrongType},
                         {"a.cuh", wrongType},
                         {"a.hip", wrongType},
                         {"a.cuf", call},
                         {"a.fypp", call},
                         {"a.F90.in", call},
                         {"kernel.cu", "__global__ void f() {}  // without MPI_Send\n"},
                         {"Makefile.in", "CC = @MPI_CC@"}});
  auto reports = reportsOf(scratch.folder(), {"."});
  CHECK(reports.extract("main.c").mapped()["status"] == "complete");
  CHECK(reports.size() == 6);
  for (const auto& [path, report] : reports) {
    CHECK(report["status"] == "partial");
    CHECK_THAT(report["notes"].at(0), ContainsSubstring("mpils"));
  }
  CHECK(check(scratch.folder(), {"."}).status == 0);
  CHECK(check(scratch.folder(), {".", "--strict"}).status == 1);
  CHECK_THAT(check(scratch.folder(), {"a.cu"}).errors, ContainsSubstring("a.cu: is CUDA"));
}

TEST_CASE("A folder without a source is an error") {
  const Scratch scratch(
      {{"src/main.c", cProgram("")}, {"gpu/a.cu", wrongType}, {"docs/notes", ""}, {".hidden/a.c", wrongType}});
  for (const std::string folder : {"gpu", "docs"}) {
    const Outcome outcome = check(scratch.folder(), {"src", folder});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, ContainsSubstring(folder + ": holds no C, C++ or Fortran source"));
  }
  fs::create_directory_symlink(".hidden", scratch.path("link"));
  for (const char* folder : {".hidden", "link"}) CHECK(check(scratch.folder(), {folder}).status == 1);
}

TEST_CASE("What the build has yet to generate is named, with the remedy") {
  const Scratch scratch({{"value.c", cProgram("size = NX;", "#include \"sizes.h\"")},
                         {"switch.c", cProgram("#ifdef FAULT\n" + statements + "#endif", "#include \"switches.h\"")},
                         {"template.c", cProgram("size = NY;", "#include \"config.h\"")},
                         {"config.h.in", "#define NY @NY@\n"},
                         {"include.f90", fortranProgram("include 'params.inc'", "")},
                         {"module.f90", "subroutine s\nuse mpi\nuse version\nend\n"}});
  const auto reports = reportsOf(scratch.folder(), {"."});
  for (const auto& [path, missing] : std::map<std::string, std::string>{{"value.c", "sizes.h"},
                                                                        {"switch.c", "switches.h"},
                                                                        {"template.c", "config.h"},
                                                                        {"include.f90", "params.inc"},
                                                                        {"module.f90", "version"}}) {
    CHECK(reports.at(path)["status"] == "partial");
    CHECK_THAT(reports.at(path)["notes"].dump(), ContainsSubstring(missing) && ContainsSubstring("build once"));
  }
}

TEST_CASE("Include paths come from the environment too") {
  const auto [variable, name] = GENERATE(table<std::string, std::string>(
      {{"CPATH", "main.c"}, {"CPATH", "main.cpp"}, {"C_INCLUDE_PATH", "main.c"}, {"CPLUS_INCLUDE_PATH", "main.cpp"}}));
  const Scratch library({{"kinds.h", "typedef double real;\n"}});
  const Scratch scratch(
      {{name, cProgram("real x = rank;\nMPI_Bcast(&x, 1, MPI_INT, 0, MPI_COMM_WORLD);\n  printf(\"%f\", x);",
                       "#include <kinds.h>")}});
  CHECK(rulesOf(reportsOf(scratch.folder(), {"."}, {variable + "=/nowhere:" + library.folder()}).at(name)) == mismatch);
}

}  // namespace
}  // namespace mpils::test
