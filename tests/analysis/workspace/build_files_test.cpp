#include <boost/algorithm/string/join.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <random>

#include "analysis/workspace/builds/cmake_lists.h"
#include "analysis/workspace/builds/makefile.h"
#include "analysis/workspace/workspace.h"
#include "tests/support/checked.h"
#include "tests/support/scratch.h"

namespace mpils::test {
namespace {

std::string macrosOf(const std::string& source, std::vector<SourceFile> files) {
  files.push_back({source, ""});
  const Scratch scratch(files);
  return boost::join(workspace::Workspace(scratch.folder()).requestFor(Name(scratch.path(source)), "").flags, " ");
}

TEST_CASE("A makefile's macros are those of a plain `make`") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"CFLAGS = $(OPT) -O2 # -DNOT\nOPT += -DA \\\n  -D B=0\n", "-DA -DB=0"},
      {"CFLAGS = -DA\r\nCFLAGS += \\\r\n -DB\r\n", "-DA -DB"},
      {"X = -DA\nCFLAGS := ${X}\nX = -DB\nCFLAGS ?= -DC\n", "-DA"},
      {"P = ON\nifeq ($(strip $(P)),ON)\n\tCFLAGS += -DA\nelse\nCFLAGS += -DB\nendif\n", "-DA"},
      {"ifdef P\nCFLAGS = -DA\nelse ifneq '$(Q)' 'x'\nCFLAGS = -DB\nelse\nCFLAGS = -DC\nendif\n", "-DB"},
      {"CFLAGS = -DA\nifeq ($(shell uname),Linux)\nCFLAGS += -DB\nelse\nCFLAGS += -DC\nendif\n", "-DA"},
      {"CFLAGS = -DA\ndebug: CFLAGS += -DB\nall:\n\tCFLAGS=-DC make\ndefine X\nCFLAGS = -DD\nendef\n", "-DA"},
      {"include more.mk Makefile\nFFLAGS = -DF\n", "-DMORE"},
      {"CFLAGS = -DA -UA -DB=0 -DB=1 $(CFLAGS)\n", "-DB=1"},
      {"CFLAGS = -DN=64 -DREAL=double -DNDEBUG -DNO_MPI -DUSE_MPI=0 -DSERIAL -DV=$(shell date)\n", "-DREAL=double"},
  }));
  CHECK(macrosOf("src/a.c", {{"Makefile", text}, {"more.mk", "CPPFLAGS = -DMORE"}}) == expected);
}

TEST_CASE("A CMake file's macros are those of its defaults") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"ADD_DEFINITIONS(-DA) # add_definitions(-DB)\nadd_compile_definitions(C D=0)", "-DA -DC -DD=0"},
      {"option(P \"a (b)\" ON)\noption(Q \"\")\nif(P AND NOT Q)\nadd_definitions(-DA)\nelse()\n"
       "add_definitions(-DB)\nendif()",
       "-DA"},
      {"if(APPLE)\nadd_definitions(-DA)\nelse()\nadd_definitions(-DB)\nendif()", ""},
      {"option(P \"\" ON)\nif(APPLE)\nset(P OFF)\nendif()\nif(P)\nadd_definitions(-DA)\nendif()", ""},
      {"set(K b CACHE STRING \"\")\nif(K STREQUAL \"a\")\nadd_definitions(-DA)\nelseif(K STREQUAL b)\n"
       "set(CMAKE_C_FLAGS \"${CMAKE_C_FLAGS} -DK=${K}\")\nendif()",
       "-DK=b"},
      {"function(f)\nif(NOT X)\nendif()\nadd_definitions(-DA)\nendfunction()", ""},
      {"add_executable(a a.c)\ntarget_compile_definitions(a PRIVATE A)", "-DA"},
      {"add_executable(a a.c)\nadd_executable(b a.c)\ntarget_compile_definitions(a PRIVATE A)", ""},
  }));
  CHECK(macrosOf("src/a.c", {{"CMakeLists.txt", text}, {"src/CMakeLists.txt", ""}}) == expected);
}

TEST_CASE("The nearest build counts, and the majority of several") {
  const SourceFile outer{"Makefile", "FFLAGS = -DOUTER"};
  CHECK(macrosOf("src/a.F", {outer, {"src/Makefile", "FFLAGS = -DINNER"}}) == "-DINNER");
  CHECK(macrosOf("src/a.F", {outer, {"src/Makefile", "all:"}}) == "-DOUTER");
  CHECK(macrosOf("src/a.F", {{"arch/make.one", "FFLAGS = -DA -DB"},
                             {"arch/make.two", "FFLAGS = -DA -DC"},
                             {"tool/Makefile", "FFLAGS = -DB"},
                             {"tool/b.F", ""}}) == "-DA");
  CHECK(macrosOf("a.c", {{"Makefile", "CFLAGS = -DA"},
                         {"compile_commands.json", R"([{"directory": ".", "file": "a.c", "command": "cc -DB"}])"}}) ==
        "-DB");
}

TEST_CASE("Code that the build switches on is checked, with the build's reals") {
  const auto program = [](const std::string& expectation) {
    return SourceFile{"source/main.F90",
                      fortranProgram("  real :: a = 1",
                                     "#ifdef WIDE\n"
                                     "  call MPI_Bcast(a, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierr)\n"
                                     "  call MPI_Barrier(MPI_COMM_WORLD)" +
                                         expectation + "\n#endif\n")};
  };
  const SourceFile makefile{"build/makefile_intel", "PREC = -r8\nCPPFLAGS = -DWIDE\n"};
  CHECK(Checked({program(" ! expect: missing-ierror"), makefile}).mismatches() == "");
  CHECK(Checked({program(""), makefile, {"mpils.toml", "flags = ['-UWIDE']"}}).mismatches() == "");
}

TEST_CASE("Scrambled build files yield nothing that they don't name, in bounded space") {
  const std::vector<std::string> pieces{"CFLAGS", "=",  "+=",    ":=",     ":",     "$(",  "${",   ")",
                                        "}",      "(",  "\n",    "\t",     " ",     "\\",  "ifeq", "else",
                                        "endif",  "if", "set",   "\"",     "#",     "-DA", ",",    "include ",
                                        "NOT",    "$",  "CACHE", "option", "endef", "AND"};
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (int count = 0; count < 60; ++count) text += pieces[random() % pieces.size()];
    const std::string found = workspace::optionsOfMakefile(text, [&](const std::string&) { return text; }).c +
                              workspace::optionsOfCMakeLists(std::vector{text}).c;
    CAPTURE(text);
    REQUIRE(found.size() < (1 << 24));
    REQUIRE((found.find("-DA") == std::string::npos || text.find("-DA") != std::string::npos));
  }
}

}  // namespace
}  // namespace mpils::test
