// Exceptions and FINAL procedures lead to code that the text doesn't call.
#include <catch2/catch_test_macros.hpp>

#include "tests/support/checked.h"

namespace mpils::test {
namespace {

std::string mismatchesInCxx(const std::string& text) {
  return Checked("library.cpp", R"(#include <mpi.h>
struct Error {};
struct BadInput : Error {};
struct Other {};
void load();
static int myRank() { int rank; MPI_Comm_rank(MPI_COMM_WORLD, &rank); return rank; }
)" + text)
      .mismatches();
}

TEST_CASE("A throw on one rank skips the collectives up to its handler") {
  CHECK(mismatchesInCxx(R"(
void step() {
  try {
    if (myRank() == 0) throw BadInput();
    MPI_Barrier(MPI_COMM_WORLD);  // expect: skipped-collective
  } catch (const Other&) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  } catch (const Error&) {
  }
})") == "");
  CHECK(mismatchesInCxx(R"(
static void check() { if (myRank() == 0) throw BadInput(); }
static void prepare() { check(); }
void step() {
  try {
    prepare();
    MPI_Barrier(MPI_COMM_WORLD);  // expect: skipped-collective
  } catch (...) {
  }
})") == "");
}

TEST_CASE("A throw that ends the program, or that nothing catches, parts no ranks") {
  for (const std::string thrower : {"if (myRank() == 0) throw BadInput();", "check();"}) {
    for (const std::string handler :
         {"(Error&) { MPI_Abort(MPI_COMM_WORLD, 1); }", "(Error&) { throw; }", "(Other&) {}"}) {
      CAPTURE(thrower, handler);
      CHECK(mismatchesInCxx("void check() { if (myRank() == 0) throw BadInput(); }\nvoid step() {\ntry {" + thrower +
                            "\nMPI_Barrier(MPI_COMM_WORLD); } catch " + handler + "\n}") == "");
    }
  }
}

TEST_CASE("A collective in a handler is a fault if only some ranks can throw") {
  CHECK(mismatchesInCxx(R"(
void start() {
  try { if (myRank() == 0) load(); } catch (...) {
    MPI_Barrier(MPI_COMM_WORLD);  // expect: skipped-collective
  }
})") == "");
  CHECK(mismatchesInCxx("void start() { try { load(); } catch (...) { MPI_Barrier(MPI_COMM_WORLD); } }") == "");
}

TEST_CASE("The calls of a handler get the checks of their arguments") {
  CHECK(mismatchesInCxx(R"(
void start(long failed) try { load(); } catch (const Error& error) {
  MPI_Bcast(&failed, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: buffer-type-mismatch
})") == "");
}

std::string mismatchesWithFinal(const std::string& work, bool isFault) {
  return Checked("library.f90", R"(module m
use mpi
type :: team
  integer :: k
contains
  final :: leave
end type
type, extends(team) :: crew
end type
type :: job
  type(team) :: members
end type
contains
subroutine leave(x)
  type(team), intent(inout) :: x
  integer :: ierr
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
end subroutine
subroutine work()
)" + work + R"(
end subroutine
subroutine step()
  integer :: rank, ierr
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  if (rank == 0) call work() )" + (isFault ? "! expect: skipped-collective" : "") +
                                    "\nend subroutine\nend module\n")
      .mismatches();
}

TEST_CASE("FINAL procedures run where a variable goes or is deallocated") {
  for (const std::string work :
       {"type(team) :: x\nx%k = 1", "type(crew) :: x\nx%k = 1\nreturn", "type(job) :: x\nx%members%k = 1",
        "type(team), pointer :: x\nallocate(x)\ndeallocate(x)", "block\ntype(team) :: x\nx%k = 1\nend block"}) {
    CAPTURE(work);
    CHECK(mismatchesWithFinal(work, true) == "");
  }
  for (const std::string work : {"type(team), save :: x\nx%k = 1", "type(team), pointer :: x\nallocate(x)",
                                 "type(team), allocatable :: x", "type(team) :: x(2)\nx%k = 1"}) {
    CAPTURE(work);
    CHECK(mismatchesWithFinal(work, false) == "");
  }
}

}  // namespace
}  // namespace mpils::test
