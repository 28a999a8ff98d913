// A wrong call is excused only if the program has MPI return the error, looks at it, and goes on.
#include <catch2/catch_test_macros.hpp>

#include "tests/support/checked.h"

namespace mpils::test {
namespace {

const std::string returns = "MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);\n";

std::string wrongSend(const std::string& comm = "MPI_COMM_WORLD") {
  return "MPI_Send(&rank, 1, MPI_INT, size + 20, 0, " + comm + ")";
}

bool isReported(const std::string& body) {
  INFO(body);
  const Checked checked("a.c", cProgram(body));
  for (const Finding& finding : checked.findings()) CHECK(finding.rule == RuleId::InvalidRank);
  return !checked.findings().empty();
}

TEST_CASE("An error handler excuses only the failures that the program survives") {
  const std::string handled = "if (" + wrongSend() + " != MPI_SUCCESS) puts(\"refused\");";
  CHECK_FALSE(isReported(returns + handled));
  CHECK(isReported(handled));
  CHECK(isReported("MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);\n" + handled));
  CHECK(isReported(returns + "MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);\n" + handled));
  CHECK(isReported("MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);\n" + handled));
  CHECK(isReported(returns + wrongSend() + ";"));
  CHECK(isReported(returns + "int code = " + wrongSend() +
                   ";\nif (code != MPI_SUCCESS) MPI_Abort(MPI_COMM_WORLD, code);"));
}

TEST_CASE("A communicator has the handler of its parent at the time") {
  const std::string duplicate = "MPI_Comm own;\nMPI_Comm_dup(MPI_COMM_WORLD, &own);\n";
  const std::string handled = "if (" + wrongSend("own") + ") puts(\"refused\");\nMPI_Comm_free(&own);";
  CHECK_FALSE(isReported(returns + duplicate + handled));
  CHECK(isReported(duplicate + returns + handled));
}

TEST_CASE("In Fortran, an error is handled if something reads ierror") {
  const std::string calls = R"(
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierr)
  call MPI_Send(rank, 1, MPI_INTEGER, nranks + 20, 0, MPI_COMM_WORLD, ierr)
)";
  CHECK(Checked("a.f90", fortranProgram("", calls + "  if (ierr /= 0) print *, 'refused'")).findings().empty());
  CHECK(Checked("a.f90", fortranProgram("", calls)).findings().at(0).rule == RuleId::InvalidRank);
}

}  // namespace
}  // namespace mpils::test
