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

TEST_CASE("Compound tests and comparisons are solved for their macros") {
  const std::pair<std::string, std::string> cases[] = {{"defined(A) && (defined B || C)", "-DA -DB"},
                                                       {"defined(__PGI) || defined(A) && !defined(B)", "-DA -UB"},
                                                       {"!(!A || B)", "-DA -UB"},
                                                       {"DIM == 3", "-DDIM=3"},
                                                       {"DIM > 2 && A", "-DA -DDIM=3"},
                                                       {"!(DIM <= 2)", "-DDIM=3"}};
  for (const auto& [test, flags] : cases) {
    const Checked checked(
        "main.c", cProgram("#if " + test + "\n  MPI_Bcast(&argv, size, MPI_CHAR, 0, MPI_COMM_WORLD);\n#endif\n"));
    CHECK_THAT(checked.finding("pointer-as-buffer").message,
               Catch::Matchers::EndsWith("(in a build with `" + flags + "`)"));
  }
  CHECK(Checked("main.c", cProgram("#if A && !A\n  MPI_Bcast(&argv, size, MPI_CHAR, 0, MPI_COMM_WORLD);\n#endif\n"))
            .mismatches() == "");
}

TEST_CASE("A branch in a header is checked with a file that includes it") {
  const std::string header = R"(#include <mpi.h>
static inline void share(long n) {
#ifdef TRACK
  MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: buffer-type-mismatch
#endif
}
)";
  CHECK(Checked({{"share.h", header}, {"main.c", "#include \"share.h\"\n" + cProgram("share(1);\n")}}).mismatches() ==
        "");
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
