// Which calls count as checked, and what is said of the others.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "analysis/ide/snapshot.h"
#include "protocol/json.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using protocol::Json;

const std::string sum = "MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);\n";
/// Half of a message, which no summary can check.
const std::string send = "MPI_Send(&size, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);\n";

/// The reason of the one unchecked call.
std::string reasonIn(const std::string& name, const std::string& text, size_t total) {
  INFO(text);
  const Checked checked(name, text);
  const ide::FileReport& report = checked.snapshot().reports.at(0);
  INFO(checked.notes());
  CHECK(report.status == ide::Status::Partial);
  CHECK(report.callCount == total);
  REQUIRE(report.unchecked.size() == 1);
  return report.unchecked[0].reason;
}

TEST_CASE("Calls that runs have matched are checked") {
  const Checked checked("a.c", cProgram(R"(
  int in, right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL, left = rank ? rank - 1 : MPI_PROC_NULL;
  MPI_Request request;
  MPI_Irecv(&in, 1, MPI_INT, left, 0, MPI_COMM_WORLD, &request);
  MPI_Send(&rank, 1, MPI_INT, right, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&rank, 1, MPI_INT, right, 1, &in, 1, MPI_INT, left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Bcast(&rank, 1, MPI_INT, 0, MPI_COMM_WORLD);
  else MPI_Bcast(&in, 1, MPI_INT, 0, MPI_COMM_WORLD);
#if 0
  MPI_Barrier(MPI_COMM_WORLD);
#endif)"));
  const ide::FileReport& report = checked.snapshot().reports.at(0);
  CHECK(checked.notes() == "");
  CHECK(report.status == ide::Status::Complete);
  CHECK(report.callCount == 6);
  CHECK(report.checkedCount() == 6);
}

TEST_CASE("An unchecked call names what is missing, and the remedy") {
  CHECK_THAT(reasonIn("a.c", "#include <mpi.h>\nvoid step(int size) { " + send + "}", 1),
             ContainsSubstring("no call at hand is known to match") && ContainsSubstring("with a program or test"));
  CHECK_THAT(
      reasonIn("a.c", cProgram("int px = 1;\nif (px != size) MPI_Abort(MPI_COMM_WORLD, 1);\nif (rank == 0) " + sum), 1),
      ContainsSubstring("stops itself on the test `px != size`") && ContainsSubstring("`ranks`"));
  CHECK_THAT(reasonIn("a.c", cProgram(sum + "int restart = 0;\nif (restart) " + send), 2),
             ContainsSubstring("`restart` took every run another way"));
  CHECK_THAT(reasonIn("a.c", cProgram(sum + "if (cells(rank * 0.5) > 0) " + sum, "int cells(double);"), 2),
             ContainsSubstring("`cells(rank * 0.5) > 0`"));
  CHECK_THAT(
      reasonIn("a.c", cProgram(sum + "MPI_Send(&rank, 1, MPI_INT, owner, 0, MPI_COMM_WORLD);", "extern int owner;"), 2),
      ContainsSubstring("the peer `owner` is not known"));
  CHECK_THAT(reasonIn("a.c", cProgram("balance(MPI_COMM_WORLD);\n" + send, "void balance(MPI_Comm);"), 1),
             ContainsSubstring("`balance` has no definition") && ContainsSubstring("add its source"));
  CHECK_THAT(reasonIn("a.c", cProgram(R"(MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "f", MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
MPI_File_close(&file);)"),
                      3),
             ContainsSubstring("MPI_File_write_at is not matched"));
}

TEST_CASE("Calls that are only in the text are counted") {
  CHECK_THAT(reasonIn("a.c", cProgram(sum + "#ifdef TRACK\n" + sum + "#endif"), 2),
             ContainsSubstring("switched off by `#ifdef TRACK`") && ContainsSubstring("`flags`"));
  CHECK_THAT(reasonIn("a.cpp", cProgram("try { " + sum + "} catch (...) { " + sum + "}"), 2),
             ContainsSubstring("`catch`"));
  CHECK_THAT(reasonIn("a.cpp", cProgram(sum, "template <class T> void total(T size) { " + sum + "}"), 2),
             ContainsSubstring("template"));
  CHECK_THAT(reasonIn("a.f90", fortranProgram("", "!$ if (rank == 0) call MPI_Barrier(MPI_COMM_WORLD, ierr)"), 1),
             ContainsSubstring("OpenMP"));
}

TEST_CASE("Calls of concurrent threads are neither blamed nor called checked") {
  const std::string program = R"(
  int in;
#pragma omp parallel
#pragma omp KIND
  {
    MPI_Recv(&in, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
SECTION
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
  })";
  const auto with = [&](const std::string& kind, const std::string& section) {
    std::string text = program;
    text.replace(text.find("KIND"), 4, kind);
    return cProgram(text.replace(text.find("SECTION"), 7, section));
  };
  const Checked sections("a.c", with("sections", "#pragma omp section"));
  CHECK(sections.findings().empty());
  CHECK(sections.snapshot().reports.at(0).checkedCount() == 0);
  CHECK_THAT(sections.notes(), ContainsSubstring("OpenMP threads"));
  CHECK(Checked("a.c", with("master", "")).findings().at(0).rule == RuleId::Deadlock);
}

TEST_CASE("A fault of a request doesn't make its message checked") {
  const Checked checked("a.c", cProgram(R"(
  int in;
  MPI_Request request;
  MPI_Isend(&rank, 1, MPI_INT, (rank + 1) % size, 1, MPI_COMM_WORLD, &request);
  MPI_Irecv(&in, 1, MPI_INT, (rank + size - 1) % size, 2, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);)"));
  const bool blamesTag = checked.mismatches().find("tag-mismatch") != std::string::npos;
  CHECK((blamesTag || checked.snapshot().reports.at(0).unchecked.size() >= 2));
}

TEST_CASE("The command line shows the counts, and is strict about them") {
  const Scratch scratch({{"main.c", cProgram("total(size);", "#include \"total.h\"")},
                         {"total.h", "static void total(int size) { " + sum + "printf(\"%d\", size); }"},
                         {"library.c", "#include <mpi.h>\nvoid step(int size) {\n  " + send + "}"}});
  const auto mpils = [&](std::vector<std::string> words) {
    words.insert(words.begin(), siblingPath("mpils"));
    return run(words, scratch.folder());
  };
  const Outcome text = mpils({"check", ".", "--no-model"});
  CHECK(text.status == 0);
  CHECK_THAT(text.output, EndsWith(" 1 of 2 calls checked.\n"));
  CHECK(mpils({"check", "library.c", "--no-model", "--strict"}).status == 1);
  CHECK(mpils({"check", "main.c", "--no-model", "--strict"}).status == 0);

  const Json files = Json::parse(mpils({"check", ".", "--no-model", "--format", "json"}).output).at("files");
  CHECK(files.at(0)["calls"] == Json{{"total", 1}, {"checked", 0}});
  CHECK(files.at(0)["unchecked"].at(0)["range"]["line"] == 3);
  CHECK(files.at(2)["path"] == "total.h");
  CHECK(files.at(2)["calls"] == Json{{"total", 1}, {"checked", 1}});
  CHECK_THAT(mpils({"doctor", "library.c"}).output,
             ContainsSubstring("0 of 1 checked") && ContainsSubstring("line 3 (no call"));
}

}  // namespace
}  // namespace mpils::test
