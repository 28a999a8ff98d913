// The rules that need no run. The code has no main, so that no rank run can speak first.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/support/checked.h"

namespace mpils::rules {
namespace {

using Catch::Matchers::ContainsSubstring;
using test::Checked;

/// The lines on which a check fires when no run has got anywhere.
std::vector<uint32_t> linesWithoutRuns(const Checked& checked, std::string_view rule) {
  const ranks::Report noRuns;
  const Context context{checked.analysis().context().program, checked.analysis().context().facts, noRuns};
  std::vector<Detection> found;
  ruleOf(*ruleNamed(rule)).check(context, found);
  std::vector<uint32_t> lines;
  for (const Detection& each : found)
    lines.push_back(context.program.source(context.program.locate(each.site).path)
                        ->lineOf(context.program.locate(each.site).begin));
  return lines;
}

TEST_CASE("Buffers in C and C++") {
  const Checked checked("buffers.cpp", R"(#include <mpi.h>
#include <complex>
#include <vector>
static void share(void *data, int n, MPI_Datatype type, MPI_Comm c) { MPI_Bcast(data, n, type, 0, c); }
void wrong(float *f, size_t n, double **rows, std::vector<int> &v, double *p, MPI_Comm c) {
  MPI_Send(f, 4, MPI_DOUBLE, 1, 0, c);  // expect: buffer-type-mismatch
  MPI_Send(&n, 1, MPI_INT, 1, 0, c);  // expect: buffer-type-mismatch
  MPI_Send(&n, 1, MPI_LONG, 1, 0, c);  // expect: buffer-type-mismatch
  share(f, 4, MPI_INT, c);  // expect: buffer-type-mismatch
  MPI_Send(&p, 4, MPI_DOUBLE, 1, 0, c);  // expect: pointer-as-buffer
  MPI_Send(rows, 16, MPI_DOUBLE, 1, 0, c);  // expect: pointer-as-buffer
  MPI_Send(&v, 4, MPI_INT, 1, 0, c);  // expect: pointer-as-buffer
}
void right(float *f, char *raw, std::complex<double> *z, double *p, double grid[4][4], unsigned u, MPI_Comm c) {
  MPI_Send(f, 4 * sizeof *f, MPI_BYTE, 1, 0, c);
  MPI_Send(f, 4 * sizeof *f, MPI_CHAR, 1, 0, c);
  MPI_Send(raw, 2, MPI_DOUBLE, 1, 0, c);
  MPI_Send(z, 2, MPI_DOUBLE, 1, 0, c);
  MPI_Send(&p, sizeof p, MPI_BYTE, 1, 0, c);
  MPI_Send(&p, 1, MPI_AINT, 1, 0, c);
  MPI_Send(grid, 16, MPI_DOUBLE, 1, 0, c);
  MPI_Send(&u, 1, MPI_UNSIGNED, 1, 0, c);
  enum { red } colour = red;
  MPI_Send(&colour, 1, MPI_UNSIGNED, 1, 0, c);
  MPI_Send(f, 1, sizeof *f == 4 ? MPI_FLOAT : MPI_DOUBLE, 1, 0, c);
  if (sizeof *f == 8) MPI_Send(f, 1, MPI_DOUBLE, 1, 0, c);
  share(f, 4, MPI_FLOAT, c);
}
)");
  CHECK(checked.mismatches() == "");
  CHECK_THAT(checked.fixed("buffer-type-mismatch"), ContainsSubstring("MPI_Send(f, 4, MPI_FLOAT,"));
  CHECK_THAT(checked.fixed("pointer-as-buffer"), ContainsSubstring("MPI_Send(p, 4, MPI_DOUBLE,"));
}

TEST_CASE("Arguments in Fortran") {
  const Checked checked("arguments.f90", R"(subroutine wrong(comm)
  include 'mpif.h'
  integer :: comm, ier, stat, req, k
  integer(8) :: big
  real(8) :: a(4, 6)
  call mpi_send(big, 1, mpi_integer, 1, 0, comm, ier) ! expect: buffer-type-mismatch
  call mpi_send(k, 1, mpi_integer, 1, 0, comm) ! expect: missing-ierror
  call mpi_recv(k, 1, mpi_integer, 1, 0, comm, ier) ! expect: argument-count
  call mpi_recv(k, 1, mpi_integer, 1, 0, comm, stat, ier) ! expect: scalar-status
  call mpi_send(a, 1, mpi_double, 1, 0, comm, ier) ! expect: foreign-datatype
  call mpi_irecv(a(2:3, :), 12, mpi_real8, 1, 0, comm, req, ier) ! expect: noncontiguous-buffer
  call mpi_wait(req, mpi_status_ignore, ier)
end
subroutine right(comm, n)
  use mpi
  integer :: comm, n, ier, stat(mpi_status_size), req(3)
  real(8) :: a(4, 6), b(n, n), c(1, 5)
  complex(8) :: z
  call mpi_recv(z, 2, mpi_double_precision, 1, 0, comm, stat, ier)
  call mpi_send(a(2, :), 6, mpi_real8, 1, 0, comm, ier)
  call mpi_irecv(a(:, 2:3), 8, mpi_real8, 1, 0, comm, req(1), ier)
  call mpi_irecv(b(1:n, :), n * n, mpi_real8, 1, 0, comm, req(2), ier)
  call mpi_irecv(c(1, :), 5, mpi_real8, 1, 0, comm, req(3), ier)
  call mpi_waitall(3, req, mpi_statuses_ignore, ier)
end
subroutine modern(comm)
  use mpi_f08
  type(MPI_Comm) :: comm
  call mpi_barrier(comm)
end
)");
  CHECK(checked.mismatches() == "");
  CHECK_THAT(checked.fixed("buffer-type-mismatch"), ContainsSubstring("big, 1, mpi_integer8,"));
  CHECK_THAT(checked.fixed("missing-ierror"), ContainsSubstring("call mpi_send(k, 1, mpi_integer, 1, 0, comm, ier)"));
  CHECK_THAT(checked.fixed("argument-count"), ContainsSubstring("comm, mpi_status_ignore, ier)"));
  CHECK_THAT(checked.fixed("scalar-status"), ContainsSubstring("ier, stat(mpi_status_size), req, k"));
  CHECK_THAT(checked.fixed("foreign-datatype"), ContainsSubstring("a, 1, mpi_double_precision,"));
  CHECK_THAT(checked.fixed("noncontiguous-buffer"), ContainsSubstring("ier)\n  a(2:3, :) = a_in\n"));
}

TEST_CASE("A literal of single precision loses its further digits") {
  const std::string declarations = R"(
  integer, parameter :: isDouble = (1.00000000011 - 1.0) * 10000000000.0
  integer :: chosen
  real :: x)";
  const std::string body = R"(
  chosen = MPI_REAL
  if (isDouble == 1) chosen = MPI_DOUBLE_PRECISION
  x = rank
  call MPI_Bcast(x, 1, chosen, 0, MPI_COMM_WORLD, ierr)
  print *, x)";
  CHECK(Checked("precision.f90", test::fortranProgram(declarations, body)).mismatches() == "");
}

TEST_CASE("Code that is built with promoted reals is left alone") {
  const std::string call = "      CALL MPI_SEND(X, 1, MPI_DOUBLE_PRECISION, 1, 0, ICOMM, IERR)\n";
  const Checked checked("promoted.f",
                        "      SUBROUTINE S(X, ICOMM)\n      INCLUDE 'mpif.h'\n" + call + call + call + "      END\n");
  CHECK(checked.mismatches() == "");

  // Also where runs would see an overflow, and among declared doubles.
  std::string body;
  for (const char* name : {"a", "b", "c", "d", "x", "y", "z"})
    body += std::string("  call MPI_Bcast(") + name + ", 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierr)\n";
  CHECK(Checked("whole.f90", test::fortranProgram("  real :: a, b, c, d\n  real(8) :: x, y, z", body)).mismatches() ==
        "");
  const Checked slip("slip.f90", test::fortranProgram("  real :: a\n  real(8) :: b, c, d, x, y, z", body));
  CHECK_NOTHROW(slip.finding("buffer-type-mismatch"));
}

TEST_CASE("Requests in C") {
  const Checked checked("requests.c", R"(#include <mpi.h>
#include <stdlib.h>
#define W MPI_COMM_WORLD
#define NONE MPI_STATUS_IGNORE
void elsewhere(MPI_Request *);
static void post(double *u, MPI_Request *r) { MPI_Irecv(u, 1, MPI_DOUBLE, 0, 0, W, r); }
double forgotten(double *u, int up) {
  MPI_Request r;
  if (up >= 0) MPI_Irecv(u, 1, MPI_DOUBLE, up, 0, W, &r);  // expect: unfinished-request
  return u[0];
}
void gap(double *u) {
  MPI_Request r[3];
  post(u, r);
  post(u + 1, &r[2]);
  MPI_Waitall(3, r, MPI_STATUSES_IGNORE);  // expect: unstarted-request
}
void twice(double *u) {
  MPI_Request r;
  post(u, &r);
  MPI_Wait(&r, NONE);
  MPI_Wait(&r, NONE);  // expect: unstarted-request
}
void fan(double *u, int n) {
  MPI_Request r;
  for (int p = 1; p < n; p++) MPI_Isend(u, 1, MPI_DOUBLE, p, 0, W, &r);  // expect: unfinished-request
  MPI_Wait(&r, NONE);
}
void right(double *u, int n, MPI_Request *out) {
  MPI_Request padded[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL}, early[2], polled, given, copied, lagged;
  MPI_Request *many = malloc(n * sizeof *many);
  int done = 0;
  MPI_Request *none = NULL;
  MPI_Waitall(done, none, MPI_STATUSES_IGNORE);
  post(u, &padded[0]);
  MPI_Waitall(2, padded, MPI_STATUSES_IGNORE);
  post(u, early);
  post(u + 1, early + 1);
  MPI_Wait(early, NONE);
  MPI_Waitall(2, early, MPI_STATUSES_IGNORE);
  for (post(u, &polled); !done;) MPI_Test(&polled, &done, NONE);
  post(u, &given);
  elsewhere(&given);
  post(u + n + 1, &copied);
  *out = copied;
  for (int i = 0; i < n; i++) {
    if (i > 0) MPI_Wait(&lagged, NONE);
    MPI_Isend(u, 1, MPI_DOUBLE, i, 0, W, &lagged);
  }
  MPI_Request_free(&lagged);
  for (int i = 0; i < n; i++) post(u + i, many + i);
  for (int i = 0; i < n / 2; i++) MPI_Wait(many + i, NONE);
  for (int i = n / 2; i < n; i++) MPI_Wait(many + i, NONE);
  free(many);
}
)");
  CHECK(checked.mismatches() == "");
  CHECK_THAT(checked.fixed("unfinished-request"),
             ContainsSubstring("  if (up >= 0) {\n    MPI_Wait(&r, MPI_STATUS_IGNORE);\n  }\n  return u[0];"));
}

TEST_CASE("Requests in Fortran, under repeated conditions") {
  const Checked checked("requests.f90", R"(subroutine halo(u, north, south, comm)
  use mpi
  integer :: north, south, comm, mid, e
  real :: u(2)
  if (north /= -1) call MPI_Irecv(u(1), 1, MPI_REAL, north, 0, comm, mid, e) ! expect: unfinished-request
  if (south /= -1) call MPI_Irecv(u(2), 1, MPI_REAL, south, 1, comm, mid, e)
  if (south /= -1) call MPI_Wait(mid, MPI_STATUS_IGNORE, e)
end
subroutine phases(u, n, comm)
  use mpi
  integer :: n, comm, i, e
  integer, allocatable :: r(:)
  real :: u(n)
  allocate(r(n))
  do i = 1, n
    call MPI_Irecv(u(i), 1, MPI_REAL, i, 0, comm, r(i), e)
  end do
  call MPI_Waitall(n, r, MPI_STATUSES_IGNORE, e)
  call MPI_Waitall(n, r, MPI_STATUSES_IGNORE, e) ! expect: unstarted-request
end
subroutine right(u, north, comm)
  use mpi
  integer :: north, comm, mid, e
  real :: u(2)
  if (north /= -1) call MPI_Irecv(u(1), 1, MPI_REAL, north, 0, comm, mid, e)
  if (north == -1) return
  call MPI_Wait(mid, MPI_STATUS_IGNORE, e)
end
)");
  CHECK(checked.mismatches() == "");
}

TEST_CASE("Requests in a field, across calls") {
  const auto program = [](const std::string& ending) {
    return test::cProgram("struct link l;\nbegin(&l);\n" + ending, R"(struct link { double in; MPI_Request r; };
static void begin(struct link *l) { MPI_Irecv(&l->in, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &l->r); }
static void end(struct link *l) { MPI_Wait(&l->r, MPI_STATUS_IGNORE); })");
  };
  CHECK(linesWithoutRuns(Checked("main.c", program("")), "unfinished-request") == std::vector<uint32_t>{5});
  CHECK(linesWithoutRuns(Checked("main.c", program("end(&l);")), "unfinished-request").empty());
}

TEST_CASE("Messages that nothing in the program could match") {
  const auto inC = [](const std::string& tag, const std::string& more = "") {
    return Checked("main.c",
                   test::cProgram("int tag = 40;\ntag++;\nif (rank) give(tag); else take(" + tag + ");" + more,
                                  R"(int x; void unseen(void);
static void give(int tag) { MPI_Send(&x, 1, MPI_INT, 0, tag, MPI_COMM_WORLD); }
static void take(int tag) { MPI_Recv(&x, 1, MPI_INT, 1, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); })"));
  };
  // One finding, at the call of the wrapper that is given the tag.
  CHECK(linesWithoutRuns(inC("40"), "unreceived-send") == std::vector<uint32_t>{14});
  CHECK(linesWithoutRuns(inC("40"), "unsent-receive").empty());
  CHECK(linesWithoutRuns(inC("41"), "unsent-receive").empty());
  CHECK(linesWithoutRuns(inC("argc"), "unreceived-send").empty());
  CHECK(linesWithoutRuns(inC("40", "unseen();"), "unsent-receive").empty());
  const auto inFortran = [](const std::string& tag, const std::string& more = "") {
    return Checked("main.f90", test::fortranProgram("integer :: k, i", R"(do i = 1, 3
  if (rank == 1) call MPI_Send(k, 1, MPI_INTEGER, 0, 10 + i, MPI_COMM_WORLD, ierr)
  if (rank == 0) call MPI_Recv(k, 1, MPI_INTEGER, 1, )" + tag + ", MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)\nend do\n" +
                                                                           more));
  };
  CHECK(linesWithoutRuns(inFortran("20 + i"), "unreceived-send") == std::vector<uint32_t>{10});
  CHECK(linesWithoutRuns(inFortran("14 - i"), "unreceived-send").empty());
  CHECK(linesWithoutRuns(inFortran("MPI_ANY_TAG"), "unreceived-send").empty());
  // Both ends of the exchange are here, whatever code is missing.
  CHECK(linesWithoutRuns(inFortran("20 + i", "call unseen()"), "unreceived-send") == std::vector<uint32_t>{10});
}

}  // namespace
}  // namespace mpils::rules
