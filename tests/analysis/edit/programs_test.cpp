// Fixes and rewrites as users meet them: on whole programs, applied until none is left, then compiled and run.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>
#include <sstream>

#include "analysis/base/finding_names.h"
#include "analysis/ide/fixing.h"
#include "analysis/ide/refactoring.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::rules {
namespace {

using Catch::Matchers::ContainsSubstring;
using test::Checked;
using test::SourceFile;

ide::Driver& sharedDriver() {
  static ide::Driver instance({});
  return instance;
}

std::vector<std::string> linesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<SourceFile> programsIn(const std::string& name) {
  std::vector<SourceFile> programs;
  for (const std::string& line : linesOf(test::readFile("tests/analysis/edit/" + name))) {
    if (line.starts_with("=== "))
      programs.push_back({line.substr(4)});
    else if (!programs.empty())
      programs.back().text += line + "\n";
  }
  return programs;
}

/// Takes the lines that have the mark out of the text, and returns what follows it on each.
std::vector<std::string> takeMarks(std::string& text, const std::string& mark) {
  std::vector<std::string> marked;
  for (const std::string& line : linesOf(std::exchange(text, {}))) {
    const size_t at = line.find(" " + mark + ": ");
    at == std::string::npos ? void(text += line + "\n") : marked.push_back(line.substr(at + mark.size() + 3));
  }
  return marked;
}

std::string squeezed(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n' || letter == '&'; });
  return text;
}

struct Settled {
  std::string text;
  size_t fixCount = 0;
  std::string alarms;
};

Settled fixAll(const SourceFile& file) {
  const test::Scratch scratch({file});
  const Name path(scratch.path(file.name));
  const ide::Fixed fixed =
      ide::fixAll(sharedDriver(), {.targets = {{Name(scratch.folder()), true}, {path}}}, {.includeUnsafe = true});
  Settled settled{fixed.changes.empty() ? file.text : fixed.changes.at(path).after->bytes(), fixed.count};
  for (const Finding& finding : fixed.snapshot->report(path)->findings)
    settled.alarms += isAlarm(finding) ? finding.message + "\n" : "";
  return settled;
}

std::string outputOf(const SourceFile& file) { return test::MpiProgram({file}).run(4).output; }

TEST_CASE("Fixed programs compile, and print what they should") {
  for (SourceFile program : programsIn("programs.txt")) {
    const auto writes = takeMarks(program.text, "writes"), drops = takeMarks(program.text, "drops"),
               prints = takeMarks(program.text, "prints");
    const Settled fixed = fixAll(program);
    INFO(fixed.text);
    CHECK(fixed.alarms == "");
    for (const std::string& text : writes) CHECK_THAT(squeezed(fixed.text), ContainsSubstring(squeezed(text)));
    for (const std::string& text : drops) CHECK_THAT(fixed.text, !ContainsSubstring(text));
    if (fixed.fixCount == 0) continue;
    const std::string output = outputOf({program.name, fixed.text});
    CHECK(output != "");
    CHECK(output == (prints.empty() ? outputOf(program) : prints.front() + "\n"));
  }
}

TEST_CASE("A deleted send, receive or wait is written again") {
  for (const SourceFile& program : programsIn("lost_calls.txt")) {
    const std::vector<std::string> lines = linesOf(program.text);
    for (const std::string& lost : lines) {
      if (!lost.ends_with(" lost")) continue;
      std::string damaged, whole;
      for (const std::string& line : lines) {
        const std::string code = line.ends_with(" lost") ? line.substr(0, line.rfind("  ")) : line;
        whole += code + "\n";
        if (&line != &lost) damaged += code + "\n";
      }
      INFO(lost);
      const Checked checked(program.name, damaged);
      const auto alarm = std::ranges::find_if(checked.findings(), isAlarm);
      REQUIRE(alarm != checked.findings().end());
      CHECK(checked.fixed(nameOf(alarm->rule)) == whole);
    }
  }
}

TEST_CASE("Fixing converges, and a second run changes nothing") {
  // In each piece, # stands for a number of its own.
  const std::vector<std::string> pieces{
      "MPI_Ssend(a#, 9, MPI_INT, next, #, W);\nMPI_Recv(b#, 9, MPI_INT, prev, #, W, NONE);",
      "MPI_Reduce(a#, b#, 9, MPI_INT, MPI_SUM, 0, W);\nMPI_Bcast(b#, 9, MPI_INT, 0, W);",
      "for (i = 0; i < 9; i++) MPI_Allreduce(a# + i, b# + i, 1, MPI_INT, MPI_MAX, W);",
      "MPI_Allreduce(a#, a#, 9, MPI_INT, MPI_SUM, W);",
      "MPI_Bcast(a#, 9, MPI_DOUBLE, 0, W);",
      "if (rank == 0) MPI_Bcast(a#, 9, MPI_INT, 0, W);",
      "MPI_Irecv(b#, 9, MPI_INT, prev, #, W, &r#);\nMPI_Send(a#, 9, MPI_INT, next, #, W);",
      "if (rank == 0) for (i = 1; i < size; i++) MPI_Send(a#, 9, MPI_INT, i, #, W);\nelse MPI_Recv(a#, 9, MPI_INT, 0, "
      "#, W, NONE);",
      "for (k = 0; k < 30; k++) {\nMPI_Sendrecv(a#, 9, MPI_INT, next, #, b#, 9, MPI_INT, prev, #, W, NONE);\n"
      "for (i = 0; i < 200; i++) c[i] += i;\na#[0] += b#[0];\n}",
      "MPI_Barrier(W);"};
  constexpr int programs = 8, piecesEach = 3;
  for (int seed = 0; seed < programs; ++seed) {
    std::mt19937 random(seed);
    std::string body = "int i, k, next = (rank + 1) % size, prev = (rank + size - 1) % size;\n";
    for (int number = 1; number <= piecesEach; ++number) {
      std::string piece = "int a#[9] = {rank}, b#[9] = {0};\nMPI_Request r#;\n" + pieces[random() % pieces.size()] +
                          "\nprintf(\"%d %d\\n\", a#[0], b#[0]);\n";
      std::ranges::replace(piece, '#', static_cast<char>('0' + number));
      body += piece;
    }
    const Settled first = fixAll(
        {"main.c", test::cProgram(body, "#define W MPI_COMM_WORLD\n#define NONE MPI_STATUS_IGNORE\nint c[200];")});
    INFO("seed " << seed << ":\n" << first.text);
    CHECK(first.fixCount > 0);
    CHECK(first.alarms == "");
    CHECK(fixAll({"main.c", first.text}).fixCount == 0);
  }
}

/// What the refactorings at the cursor write, or why they can't.
std::string refactoringsAt(const Checked& checked) {
  std::string text;
  const auto call = ide::callAt(checked.snapshot(), checked.cursors().front());
  REQUIRE(call);
  for (const auto& [fix, objection] :
       ide::tryRefactorings(sharedDriver(), checked.snapshot(), call.value_or(Location()))) {
    text += fix.title + ": " + objection;
    for (const Edit& edit : fix.edits) text += edit.text;
  }
  return text;
}

Checked loopOf(const std::string& body, std::vector<SourceFile> others = {}) {
  others.push_back(
      {"main.c",
       test::cProgram("  int i, a[9] = {rank}, b[9], *u = a;\n  MPI_Request r;\n  for (i = 0; i < 30; i++) {\n" + body +
                          "\n    a[0] = rank + b[0] % 2;\n  }\n  printf(\"%d\\n\", a[0]);",
                      "#define W MPI_COMM_WORLD")});
  return Checked(std::move(others));
}

TEST_CASE("A refactoring is made on demand, or says why it can't be") {
  const std::string reduce = "@@MPI_Allreduce(a, b, 9, MPI_INT, MPI_SUM, W);\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {reduce + "size++;", "MPI_Iallreduce(a, b, 9, MPI_INT, MPI_SUM, W, &request)"},
      {reduce + "a[1] = 2;", "`a` is written on line 14 before the wait"},
      {reduce + "size = b[1];", "`b` is read on line 14 before the wait"},
      {reduce, "Use a persistent collective (needs MPI 4.0)"},
      {"@@MPI_Allreduce(a, b, 1 + i % 9, MPI_INT, MPI_SUM, W);", "`1 + i % 9` changes in the loop"},
      {"@@MPI_Allreduce(u, b, 1, MPI_INT, MPI_SUM, W);\nu = a + i % 2;", "the address in `u` changes in the loop"},
      {"@@MPI_Sendrecv(a, 9, MPI_INT, (rank + 1) % size, 0, b, 9, MPI_INT, (rank + size - 1) % size, 0, W, "
       "MPI_STATUS_IGNORE);",
       "MPI_Send_init(a, 9, MPI_INT, (rank + 1) % size, 0, W, &requests[1]);"},
      {"@@MPI_Reduce(a, b, 9, MPI_INT, MPI_SUM, 0, W);\nb[0]++;\nMPI_Bcast(b, 9, MPI_INT, 0, W);",
       "`b` is written on line 14 before the broadcast"}};
  for (const auto& [body, expected] : cases) CHECK_THAT(refactoringsAt(loopOf(body)), ContainsSubstring(expected));
}

TEST_CASE("Rewrites keep to the user's version of MPI") {
  const std::string body = "@@MPI_Iallreduce(a, b, 9, MPI_INT, MPI_SUM, W, &r);\nMPI_Wait(&r, MPI_STATUS_IGNORE);";
  CHECK_THROWS(loopOf(body).finding("persistent-requests"));
  const Checked old = loopOf(body, {{"mpils.toml", "flags = [\"-Iold\"]"},
                                    {"old/mpi.h", "#define MPI_VERSION 3\n#define MPI_SUBVERSION 1\n"}});
  CHECK_THAT(refactoringsAt(old), ContainsSubstring("MPI_Allreduce_init needs MPI 4.0, and the project has MPI 3.1"));
  const Checked recent = loopOf(body, {{"mpils.toml", "mpi-version = \"4.1\""}});
  const SourceFile before = recent.files().back(), after = recent.fixedFiles("persistent-requests").back();
  CHECK_THAT(after.text, ContainsSubstring("MPI_Allreduce_init(a, b, 9, MPI_INT, MPI_SUM, W, MPI_INFO_NULL, &r);"));
  CHECK(test::MpiProgram({after}).run(1).output == test::MpiProgram({before}).run(1).output);
  CHECK_THROWS_WITH(loopOf(body, {{"mpils.toml", "mpi-version = \"four\""}}),
                    ContainsSubstring("a version of the MPI standard"));
}

}  // namespace
}  // namespace mpils::rules
