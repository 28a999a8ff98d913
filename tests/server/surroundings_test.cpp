// What happens around a running server: builds, deleted folders, and editors that die.
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <filesystem>
#include <thread>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "protocol/uri.h"
#include "server/lsp/file_events.h"
#include "tests/server/editor.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

const std::string taggedPair = cProgram(R"(
  if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(&size, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  printf("%d", size);)",
                                        "#include \"tag.cfg\"");

bool hasMismatch(const Json& diagnostics) {
  return diagnostics.size() == 1 && diagnostics[0]["code"] == "tag-mismatch";
}

Json changeOf(const std::string& path) { return Json::array({{{"uri", protocol::uriOf(path)}, {"type", 2}}}); }

TEST_CASE("Only files that may hold code, settings or measurements prompt any work") {
  const std::vector roots{Name("/home/.hidden/ocean")};
  const auto judged = [&](const std::string& name) {
    return lsp::judgeFileEvents(changeOf("/home/.hidden/ocean/" + name), {}, roots);
  };
  for (const char* name :
       {"build/a.o", "grid.mod", "build/CMakeFiles/CompilerIdC/id.c", ".git/index", "out/step9.h5"}) {
    INFO(name);
    CHECK(!judged(name).concernAnalyses);
    CHECK(!judged(name).concernMeasurements);
  }
  for (const char* name : {"a.c", "src/b.F90", "build/config.h", "SIZE", "mpils.toml", ".b/compile_commands.json"}) {
    INFO(name);
    CHECK(judged(name).concernAnalyses);
  }
  CHECK(judged("mpils-profile.json").concernMeasurements);
  CHECK(!judged("mpils-profile.json").concernAnalyses);
}

TEST_CASE("A change to a file that was read counts, whatever its name") {
  Editor editor({.files = {{"main.c", taggedPair}, {"tag.cfg", "#define TAG 7\n"}}});
  editor.open("main.c");
  CHECK(editor.diagnostics("main.c").empty());
  editor.scratch().write("tag.cfg", "#define TAG 80\n");
  editor.notify("workspace/didChangeWatchedFiles", {{"changes", changeOf(editor.scratch().path("tag.cfg"))}});
  editor.diagnostics("main.c", hasMismatch);
}

TEST_CASE("The server goes on after its folder is deleted and made again") {
  Editor editor({.files = {{"main.c", taggedPair}, {"extra/tag.cfg", "#define TAG 7\n"}},
                 .server = {siblingPath("mpils"), "serve", "--", "-Iextra"}});
  editor.open("main.c");
  CHECK(editor.diagnostics("main.c").empty());
  std::filesystem::remove_all(editor.scratch().folder());
  editor.scratch().write("main.c", taggedPair);
  editor.scratch().write("extra/tag.cfg", "#define TAG 80\n");
  editor.notify("workspace/didChangeWatchedFiles", {{"changes", changeOf(editor.scratch().path("main.c"))}});
  editor.diagnostics("main.c", hasMismatch);

  std::filesystem::remove_all(editor.scratch().folder());
  editor.replace("main.c", "TAG", "9");
  CHECK(hasMismatch(editor.diagnostics("main.c")));
}

TEST_CASE("The server ends with the editor's process, though its input stays open") {
  const pid_t process = start({"sleep", "600"}, ".", STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO);
  Editor editor({.processId = process});
  kill(process, SIGKILL);
  const bool isCollected = GENERATE(true, false);
  if (isCollected) waitFor(process);
  CHECK(editor.awaitEnd() == 1);
  if (!isCollected) waitFor(process);
}

TEST_CASE("An editor's process that can't be seen from here doesn't end the server") {
  constexpr int aboveEveryId = 1 << 23;
  Editor editor({.processId = aboveEveryId});
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  CHECK(editor.request("shutdown", nullptr).contains("result"));
  CHECK(editor.exit() == 0);
}

}  // namespace
}  // namespace mpils::test
