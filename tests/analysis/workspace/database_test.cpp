#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "analysis/workspace/flags.h"
#include "analysis/workspace/workspace.h"
#include "tests/support/scratch.h"

namespace mpils::workspace {
namespace {

namespace fs = std::filesystem;
using test::Scratch;
using Words = std::vector<std::string>;

std::string entry(const std::string& folder, const std::string& command) {
  return R"({"directory": ")" + folder + R"(", "file": "a.c", "command": ")" + command + R"("})";
}

frontend::ParseRequest requestIn(const std::string& root) {
  return workspace::Workspace(root).requestFor(Name(root + "/a.c"), "");
}

TEST_CASE("every compiler's flags for kinds are understood") {
  const auto [command, expected] = GENERATE(table<std::string, std::string>({
      {"-real-size 64 -integer-size 64", "-fdefault-real-8 -fdefault-integer-8"},
      {"-real_size 128 -double-size 128", "-fdefault-real-16 -fdefault-double-16"},
      {"-s real64 -sinteger64", "-fdefault-real-8 -fdefault-integer-8"},
      {"-s default64", "-fdefault-real-8 -fdefault-integer-8"},
      {"-double", "-fdefault-real-8 -fdefault-integer-8"},
      {"-qrealsize=8 -qintsize=8 -qautodbl=dbl4", "-fdefault-real-8 -fdefault-integer-8 -freal-4-real-8"},
      {"-Mr8 -Mnor8 -finteger-4-integer-8", "-fdefault-real-8 -fdefault-real-4 -finteger-4-integer-8"},
      {"-s -DX -std=c99 -shared", "-DX -std=c99"},
      {"-Wp,-DA=1,-UB,-MD,x.d -WF,-DC -Xpreprocessor -DD", "-DA=1 -UB -DC -DD"},
  }));
  const Words flags = workspace::usableFlags(workspace::splitCommand(command), "/");
  CHECK(flags == workspace::splitCommand(expected));
  CHECK(workspace::usableFlags(flags, "/") == flags);
}

TEST_CASE("response files are read, and a missing one leaves the flags incomplete") {
  const Scratch scratch({{"a.c", ""}, {"flags.rsp", "-DA\n@more.rsp"}, {"loop.rsp", "@loop.rsp @loop.rsp"}});
  scratch.write("compile_commands.json", "[" + entry(scratch.folder(), "cc @flags.rsp") + "]");
  CHECK_FALSE(requestIn(scratch.folder()).flagsAreComplete);
  scratch.write("more.rsp", "-I 'my headers'");
  CHECK(requestIn(scratch.folder()).flags == Words{"-DA", "-I" + scratch.path("my headers")});
  CHECK(requestIn(scratch.folder()).flagsAreComplete);
  CHECK(workspace::usableFlags(Words{"@loop.rsp"}, scratch.folder()).empty());
}

TEST_CASE("a database holds whichever links lead to the root") {
  const Scratch scratch({{"real/a.c", ""}});
  fs::create_directory_symlink("real", scratch.path("link"));
  const std::string built = scratch.path(GENERATE("real", "link"));
  const std::string opened = scratch.path(GENERATE("real", "link"));
  scratch.write("real/compile_commands.json", "[" + entry(built, "cc -DX -I" + built + "/include") + "]");
  CHECK(requestIn(opened).flags == Words{"-DX", "-I" + opened + "/include"});
  CHECK(requestIn(opened).flagsAreComplete);
}

TEST_CASE("of two entries for a file, the one with MPI counts") {
  const auto [serial, parallel] = GENERATE(table<std::string, std::string>({
      {"cc -DS", "cc -DUSE_MPI -DP"},
      {"mpicc -DUSE_MPI=0", "mpicc -DUSE_MPI=1 -DP"},
      {"mpicc", "mpicc -DP -DPAR"},
      {"cc -DS", "/opt/bin/mpicc -DP"},
      {"cc -DS", "cc -DP -isystem /opt/openmpi/include"},
      {"cc -DNO_MPI", "cc -DP"},
  }));
  const Scratch scratch({{"a.c", "#ifdef PAR\n#include <mpi.h>\n#endif\n"}});
  const std::string first = entry(scratch.folder(), serial), second = entry(scratch.folder(), parallel);
  SECTION("serial first") { scratch.write("compile_commands.json", "[" + first + "," + second + "]"); }
  SECTION("serial last") { scratch.write("compile_commands.json", "[" + second + "," + first + "]"); }
  SECTION("in two builds") {
    scratch.write("build-a/compile_commands.json", "[" + first + "]");
    scratch.write("build-b/compile_commands.json", "[" + second + "]");
  }
  CHECK(std::ranges::count(requestIn(scratch.folder()).flags, "-DP") == 1);
}

TEST_CASE("a database is found in any build folder") {
  const std::string folder =
      GENERATE("_build", ".build", "cmake-build-debug", "build/release", "out/build/x64", "gnu", "examples");
  const Scratch scratch({{"a.c", ""}, {"gnu/CMakeCache.txt", ""}});
  scratch.write(folder + "/compile_commands.json", "[" + entry(scratch.folder(), "cc -DX") + "]");
  CHECK(requestIn(scratch.folder()).flags == (folder == "examples" ? Words() : Words{"-DX"}));
}

}  // namespace
}  // namespace mpils::workspace
