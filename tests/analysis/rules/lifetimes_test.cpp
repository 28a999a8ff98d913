// The lifetimes of requests, handles and MPI itself, where no run gets to the line.
#include <catch2/catch_test_macros.hpp>

#include "tests/support/checked.h"

namespace mpils::test {
namespace {

std::string mismatchesIn(const std::string& text, const std::string& name = "library.c") {
  return Checked(name, "#include <mpi.h>\n#include <stdio.h>\n#include <stdlib.h>\n" + text).mismatches();
}

std::string exchange(const std::string& slots, const std::string& mark) {
  return R"(
void exchange(int n, int *peers, double *in, double *out, MPI_Comm comm) {
  MPI_Request *requests = malloc()" +
         slots + R"( * sizeof(MPI_Request));
  int used = 0;
  for (int i = 0; i < n; i++) MPI_Irecv(in + i, 1, MPI_DOUBLE, peers[i], 0, comm, &requests[used++]);)" +
         mark + R"(
  for (int i = 0; i < n; i++) MPI_Isend(out + i, 1, MPI_DOUBLE, peers[i], 0, comm, &requests[used++]);
  MPI_Waitall(used, requests, MPI_STATUSES_IGNORE);
  free(requests);
})";
}

TEST_CASE("A counter of requests must stay within their array") {
  CHECK(mismatchesIn(exchange("n", "  // expect: buffer-overflow")) == "");
  CHECK(mismatchesIn(exchange("2 * n", "")) == "");
}

TEST_CASE("A table of arrays of requests is not taken for one of them") {
  CHECK(mismatchesIn(R"(
MPI_Request *post(int count);
void exchange(int n) {
  MPI_Request **table = malloc(n * sizeof *table);
  table[0] = post(2 * n);
  MPI_Waitall(2 * n, table[0], MPI_STATUSES_IGNORE);
})") == "");
}

TEST_CASE("Requests in a field are compared with its allocation in another procedure") {
  const auto mismatches = [](const std::string& slots, const std::string& mark) {
    return Checked("library.f90", R"(module m
use mpi
type :: plan
  integer :: n
  integer, allocatable :: peers(:), requests(:)
end type
contains
subroutine prepare(p)
  type(plan) :: p
  allocate(p%requests()" + slots + R"())
end subroutine
subroutine exchange(p, a, b)
  type(plan) :: p
  real(8) :: a(:), b(:)
  integer :: i, ierr
  do i = 1, p%n
    call MPI_Irecv(a(i), 1, MPI_REAL8, p%peers(i), 0, MPI_COMM_WORLD, p%requests(i), ierr)
    call MPI_Isend(b(i), 1, MPI_REAL8, p%peers(i), 0, MPI_COMM_WORLD, p%requests(p%n + i), ierr))" +
                                      mark + R"(
  end do
  call MPI_Waitall(2 * p%n, p%requests, MPI_STATUSES_IGNORE, ierr)
end subroutine
end module
)")
        .mismatches();
  };
  CHECK(mismatches("p%n", " ! expect: buffer-overflow") == "");
  CHECK(mismatches("2 * p%n", "") == "");
}

std::string regridding(const std::string& opening, const std::string& mark, const std::string& object) {
  return R"(
typedef struct { MPI_Datatype row; int n, isReady; } Grid;
static void describe(Grid *g) {
  )" + opening +
         R"(
  MPI_Type_contiguous(g->n, MPI_DOUBLE, &g->row);)" +
         mark + R"(
  MPI_Type_commit(&g->row);
}
void run(Grid *g, int steps) { for (int step = 0; step < steps; step++) describe()" +
         object + "); }";
}

TEST_CASE("A handle in a field is lost if a loop makes it anew and nothing frees it") {
  CHECK(mismatchesIn(regridding("", "  // expect: leaked-handle", "g")) == "");
  CHECK(mismatchesIn(regridding("if (g->isReady) MPI_Type_free(&g->row);", "", "g")) == "");
  CHECK(mismatchesIn(regridding("if (g->isReady++) return;", "", "g")) == "");
  CHECK(mismatchesIn(regridding("", "", "&g[step]")) == "");
}

TEST_CASE("An object that a loop builds and drops loses the handles that its destructor leaves") {
  const auto program = [](const std::string& mark, const std::string& destructor) {
    return R"(
struct Team {
  Team() { MPI_Comm_dup(MPI_COMM_WORLD, &comm); })" +
           mark + "\n~Team() {" + destructor + R"(}
  MPI_Comm comm;
};
void run(int steps) { for (int step = 0; step < steps; step++) { Team team; MPI_Barrier(team.comm); } })";
  };
  CHECK(mismatchesIn(program("  // expect: leaked-handle", ""), "library.cpp") == "");
  CHECK(mismatchesIn(program("", "MPI_Comm_free(&comm);"), "library.cpp") == "");
}

TEST_CASE("A datatype that nothing commits is found where it is made") {
  const auto program = [](const std::string& mark, const std::string& committed) {
    return R"(
typedef struct { MPI_Datatype real, complex; } Patch;
void describe(Patch *p, int n) {
  MPI_Type_contiguous(n, MPI_DOUBLE, &p->real);
  MPI_Type_commit(&p->real);
  MPI_Type_contiguous(2 * n, MPI_DOUBLE, &p->complex);)" +
           mark + "\nMPI_Type_commit(&p->" + committed + R"();
}
void share(Patch *p, double *u) { MPI_Bcast(u, 1, p->complex, 0, MPI_COMM_WORLD); })";
  };
  CHECK(mismatchesIn(program("  // expect: uncommitted-datatype", "real")) == "");
  CHECK(mismatchesIn(program("", "complex")) == "");
}

std::string leavingEarly(const std::string& exit) {
  return R"(
int wantsHelp(void);
static void stop(void) { MPI_Finalize(); }
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (wantsHelp()) {
    )" + exit +
         R"(
  }
  stop();
  return 0;
})";
}

TEST_CASE("Every exit with success needs MPI_Finalize, whichever way the runs go") {
  CHECK(mismatchesIn(leavingEarly("return 0;  // expect: missing-finalize")) == "");
  CHECK(mismatchesIn(leavingEarly("exit(0);  // expect: missing-finalize")) == "");
  CHECK(mismatchesIn(leavingEarly("stop(); return 0;")) == "");
  CHECK(mismatchesIn(leavingEarly("return 1;")) == "");
  CHECK(mismatchesIn(leavingEarly("puts(\"bad input\"); return 0;")) == "");
  const Checked checked("main.c", "#include <mpi.h>\n" + leavingEarly("return 0;"));
  REQUIRE(checked.fixes("missing-finalize").size() == 1);
  CHECK(checked.fixes("missing-finalize")[0].title == "Insert MPI_Finalize");
}

}  // namespace
}  // namespace mpils::test
