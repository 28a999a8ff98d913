#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/support/checked.h"

namespace mpils::test {
namespace {

TEST_CASE("A call in a branch that is off is checked, and the macros are named") {
  const Checked checked("main.c", cProgram(R"(
  long n = 1;
#if TRACK
#ifdef IDS
  MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: buffer-type-mismatch
#endif
  MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
#endif
#if 0
  MPI_Bcast(&rank, 1, MPI_LONG, 0, MPI_COMM_WORLD);
#endif
)"));
  CHECK(checked.mismatches() == "");
  CHECK_THAT(checked.finding("buffer-type-mismatch").message,
             Catch::Matchers::EndsWith("(in a build with `-DIDS -DTRACK`)"));
  CHECK(checked.fixes("buffer-type-mismatch").empty());
}

TEST_CASE("Types are not judged in an alternative, which may go with other types elsewhere") {
  const std::string kinds =
      "module kinds\n  use mpi\n#ifdef SINGLE\n  real :: x = 0\n#else\n  real(8) :: x = 0\n#endif\nend\n";
  const std::string main = fortranProgram("", R"(
#ifdef SINGLE
  call MPI_Bcast(x, 1, MPI_REAL, 0, MPI_COMM_WORLD, ierr)
  call MPI_Barrier(MPI_COMM_WORLD) ! expect: missing-ierror
#else
  call MPI_Bcast(x, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierr)
#endif
)",
                                          "kinds");
  CHECK(Checked({{"kinds.F90", kinds}, {"main.F90", main}}).mismatches() == "");
  const std::string twins = fortranProgram("", R"(
#ifdef SINGLE
  call MPI_Bcast(x, 1, MPI_REAL, 0, MPI_COMM_WORLD, ierr)
#endif
#ifdef DOUBLE
  call MPI_Bcast(x, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierr)
#endif
)",
                                           "kinds");
  CHECK(Checked({{"kinds.F90", kinds}, {"main.F90", twins}}).mismatches() == "");
}

}  // namespace
}  // namespace mpils::test
