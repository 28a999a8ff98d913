// Library code has no `main`, so these faults are found by summaries or by runs of single functions.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "analysis/ide/snapshot.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string library(const std::string& text) {
  return R"(#include <mpi.h>
#include <stdlib.h>
typedef struct { MPI_Comm comm; int rank, size, left, right, count, peers[8], n, mode; double *u; } Grid;
)" + text;
}

std::string mismatchesIn(const std::string& text) { return Checked("library.c", library(text)).mismatches(); }

std::string fortranMismatchesIn(const std::string& declarations, const std::string& procedures) {
  return Checked("library.f90",
                 "module m\nuse mpi\nimplicit none\n" + declarations + "\ncontains\n" + procedures + "\nend module\n")
      .mismatches();
}

size_t uncheckedIn(const std::string& text) {
  const Checked checked("library.c", library(text));
  return checked.snapshot().reports.front().unchecked.size();
}

const std::string attach = R"(
void attach(Grid *g, MPI_Comm comm) { g->comm = comm; MPI_Comm_rank(comm, &g->rank); MPI_Comm_size(comm, &g->size); }
static double total(Grid *g, double x) { double sum; MPI_Allreduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, g->comm); return sum; }
)";

TEST_CASE("A collective that a test of the rank decides is found at the call of its helper") {
  const Checked checked("library.c", library(attach + R"(
double report(Grid *g) {
  if (g->rank == 0)
    return total(g, g->u[0]);  // expect: skipped-collective
  return 0;
})"));
  CHECK(checked.mismatches() == "");
  CHECK(checked.finding("skipped-collective").message ==
        "Only one rank calls `total`, because of `g->rank == 0` on line 9, but the MPI_Allreduce on line 6 in it needs "
        "all ranks of its communicator");
}

TEST_CASE("A root that gives up in its own branch leaves the others waiting, unless a caller hears of it") {
  const auto loading = [](const std::string& type, const std::string& exit, const std::string& mark) {
    return mismatchesIn(attach + type + R"( load(Grid *g) {
  if (g->rank == 0) {
    if (!getenv("GRID")) { )" +
                        exit + R"( }
  }
  MPI_Bcast(&g->n, 1, MPI_INT, 0, g->comm);)" +
                        mark + (type == "int" ? "\nreturn 0;" : "") + "\n}");
  };
  CHECK(loading("void", "return;", "  // expect: skipped-collective") == "");
  CHECK(loading("void", "g->mode = -1; return;", "") == "");
  CHECK(loading("void", "MPI_Abort(g->comm, 1); return;", "") == "");
  CHECK(loading("int", "return 1;", "") == "");
}

TEST_CASE("A helper that tells the other ranks of an error is no skipped collective") {
  CHECK(mismatchesIn(attach + R"(
static void agree(Grid *g, const char *error) { g->mode = total(g, error != 0); }
void solve(Grid *g) {
  if (g->rank == 0) {
    if (g->n < 0) { agree(g, "no cells"); return; }
  }
  agree(g, 0);
})") == "");
}

TEST_CASE("Constants that are wrong for any caller are found where no run goes") {
  CHECK(mismatchesIn(R"(
void share(Grid *g) {
#ifdef EXTRA
  MPI_Bcast(g->u, -1, MPI_DOUBLE, 0, g->comm);  // expect: invalid-argument
  MPI_Bcast(g->u, 1, MPI_DOUBLE, MPI_ANY_SOURCE, g->comm);  // expect: invalid-rank
  MPI_Send(g->u, 1, MPI_DOUBLE, g->left, MPI_ANY_TAG, g->comm);  // expect: invalid-tag
  MPI_Recv(g->u, 1, MPI_DOUBLE, g->right, 0, g->comm, NULL);  // expect: invalid-argument
  MPI_Barrier(MPI_COMM_NULL);  // expect: invalid-handle
  MPI_Reduce(MPI_IN_PLACE, &g->n, 1, MPI_INT, MPI_SUM, 0, g->comm);  // expect: invalid-buffer
  MPI_Allgather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, g->u, 1, MPI_DOUBLE, g->comm);
  MPI_Recv(g->u, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, g->comm, MPI_STATUS_IGNORE);
  MPI_Send(g->u, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, g->comm);
#endif
})") == "");
}

TEST_CASE("A wrapper may reduce in place for callers that are the root") {
  CHECK(fortranMismatchesIn("", R"(
subroutine add_in_place(x, root, comm)
  real(8) :: x(:)
  integer :: root, comm, ierr
  call MPI_Reduce(MPI_IN_PLACE, x, size(x), MPI_REAL8, MPI_SUM, root, comm, ierr)
end subroutine)") == "");
}

TEST_CASE("The leaders of groups may have a communicator of their own") {
  CHECK(mismatchesIn(R"(
static int rank;
static MPI_Comm leaders;
void start(int colour) { MPI_Comm_rank(MPI_COMM_WORLD, &rank); MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &leaders); }
static void meet(int first) { if (rank == first) MPI_Barrier(leaders); }
void step(int width) { meet(rank / width * width); })") == "");
}

TEST_CASE("A number stands in for the buffer that only the root uses") {
  CHECK(fortranMismatchesIn("", R"(
subroutine add(x, isRoot)
  real(8) :: x
  logical :: isRoot
  integer :: ierr
  if (isRoot) call MPI_Reduce(MPI_IN_PLACE, x, 1, MPI_REAL8, MPI_SUM, 0, MPI_COMM_WORLD, ierr)
  if (.not. isRoot) call MPI_Reduce(x, 0, 1, MPI_REAL8, MPI_SUM, 0, MPI_COMM_WORLD, ierr)
end subroutine)") == "");
}

TEST_CASE("An argument that Clang drops doesn't shift the others") {
  CHECK(mismatchesIn(R"(
void share(struct Unknown *record, MPI_Comm comm) {
  MPI_Datatype type;
  MPI_Type_contiguous(sizeof(struct Unknown), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(record, 1, type, 0, comm);
  MPI_Type_free(&type);
})") == "");
}

TEST_CASE("Constructors may hand undeclared names to bases, members and each other") {
  CHECK(Checked("library.cpp", R"(#include <mpi.h>
#include <absent.h>
struct File { File(int mode, int flags) {} };
struct Output : File {
  Output(long n) : File(ABSENT_WRITE, 0), log(ABSENT_APPEND, 1) {
    MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: buffer-type-mismatch
  }
  Output() : Output(ABSENT_SIZE) {}
  File log;
};)")
            .mismatches() == "");
}

TEST_CASE("A collective call on a file is checked as any other is") {
  const std::string writing =
      attach +
      "void save(Grid *g) { MPI_File file; MPI_File_open(g->comm, \"u\", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);\n";
  const std::string call = "MPI_File_write_all(file, g->u, g->n, MPI_DOUBLE, MPI_STATUS_IGNORE);";
  CHECK(uncheckedIn(writing + call + "\nMPI_File_close(&file); }") == 0);
  CHECK(mismatchesIn(writing + "if (g->rank == 0) " + call +
                     "  // expect: skipped-collective\nMPI_File_close(&file); }") == "");
}

TEST_CASE("Ranks part by early returns, flags, pointers and virtual calls") {
  CHECK(mismatchesIn(attach + R"(
void save(Grid *g) {
  if (g->rank != 0) return;
  MPI_Barrier(g->comm);  // expect: skipped-collective
})") == "");
  CHECK(mismatchesIn(attach + R"(
static struct { double (*sum)(Grid *, double); } backend = {total};
void show(Grid *g) {
  const int isRoot = g->rank == 0;
  if (isRoot && g->mode) g->u[0] = backend.sum(g, 1);  // expect: skipped-collective
})") == "");
  CHECK(Checked("library.cpp", R"(#include <mpi.h>
struct Output { virtual void flush() = 0; };
struct Shared : Output { void flush() override { MPI_Barrier(MPI_COMM_WORLD); } };
int myRank() { int rank; MPI_Comm_rank(MPI_COMM_WORLD, &rank); return rank; }
void finish() {
  Output *output = new Shared;
  if (!myRank()) output->flush();  // expect: skipped-collective
})")
            .mismatches() == "");
  CHECK(fortranMismatchesIn("integer :: node", R"(
subroutine start()
  integer :: rank, ierr
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  node = rank + 1
end subroutine
subroutine forces(x)
  real(8) :: x
  integer :: ierr
  if (node == 1) then
    print *, 'not implemented'
    return
  end if
  call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, ierr)  ! expect: skipped-collective
end subroutine)") == "");
}

TEST_CASE("A value that is summed, a clock and a rank's share are evidence that ranks differ") {
  const Checked summed("library.c", library(R"(
int count(Grid *g) {
  int all = 0;
  if (g->n == 0) return 0;  // expect: rank-local-condition
  MPI_Allreduce(&g->n, &all, 1, MPI_INT, MPI_SUM, g->comm);
  return all;
})"));
  CHECK(summed.mismatches() == "");
  CHECK_THAT(summed.finding("rank-local-condition").message, ContainsSubstring("`g->n` is each rank's own"));
  CHECK(mismatchesIn(R"(
void repeat(Grid *g) {
  const double start = MPI_Wtime();
  for (int done = 0; !done;) {  // expect: rank-local-condition
    MPI_Bcast(g->u, g->n, MPI_DOUBLE, 0, g->comm);
    if (g->mode) done = 1;
    if (MPI_Wtime() - start > 5) done = 1;
  }
})") == "");
  CHECK(mismatchesIn(R"(
static int first;
void divide(int n) { int rank; MPI_Comm_rank(MPI_COMM_WORLD, &rank); first = rank * n; }
void boundary(double *u) {
  if (first == 0) MPI_Bcast(u, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);  // expect: rank-local-condition
})") == "");
}

TEST_CASE("One error exit does not make up for another") {
  CHECK(mismatchesIn(R"(
static void fail(Grid *g) { MPI_Barrier(g->comm); exit(1); }
void verify(Grid *g) {
  int all;
  MPI_Allreduce(&g->n, &all, 1, MPI_INT, MPI_SUM, g->comm);
  if (g->n) fail(g);  // expect: rank-local-condition
  MPI_Allreduce(&g->count, &all, 1, MPI_INT, MPI_SUM, g->comm);
  if (g->count) fail(g);
})") == "");
}

TEST_CASE("Whether an optional argument is present says nothing of its value") {
  CHECK(fortranMismatchesIn("", R"(
subroutine begin(isRoot)
  logical, optional :: isRoot
  integer :: ierr
  if (present(isRoot)) call MPI_Barrier(MPI_COMM_WORLD, ierr)
end subroutine
subroutine start()
  integer :: rank, ierr
  logical :: isRoot
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  isRoot = rank == 0
  call begin(isRoot)
end subroutine)") == "");
}

TEST_CASE("Sides that make different collectives are compared") {
  CHECK(mismatchesIn(attach + R"(
void share(Grid *g) {
  if (g->rank == 0) {
    MPI_Bcast(&g->n, 1, MPI_INT, 0, g->comm);
  } else {
    MPI_Bcast(&g->mode, 1, MPI_INT, 0, g->comm);
    MPI_Bcast(&g->n, 1, MPI_INT, 0, g->comm);  // expect: skipped-collective
  }
})") == "");
}

TEST_CASE("Ranks may part where that is made up for, or concerns another communicator") {
  CHECK(mismatchesIn(attach + R"(
void inTurn(Grid *g) {
  if (g->rank != 0) MPI_Barrier(g->comm);
  g->u[0] = 1;
  if (g->rank == 0) MPI_Barrier(g->comm);
}
void refuse(Grid *g) {
  if (g->rank == 0 && g->n < 0) MPI_Abort(g->comm, 1);
  g->u[0] = total(g, 1);
}
static void sum(double *x, MPI_Comm comm) { MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE, MPI_SUM, comm); }
void alone(Grid *g) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) sum(g->u, MPI_COMM_SELF);
  sum(g->u, MPI_COMM_WORLD);
}
void amongLeaders(Grid *g, MPI_Comm node, MPI_Comm leaders) {
  int rank;
  MPI_Comm_rank(node, &rank);
  if (rank == 0) MPI_Bcast(g->u, 1, MPI_DOUBLE, 0, leaders);
}
static void record(Grid *g, int together) { if (together) MPI_Bcast(g->u, 1, MPI_DOUBLE, 0, g->comm); }
void recordOnRoot(Grid *g) { if (g->rank == 0) record(g, 0); }
int checked(Grid *g, int (*look)(int)) {
  int all, found = 0;
  if (g->n > 99) return -1;
  for (int i = 0; i < g->n; i++) if (look(i) < 0) return -1;
  MPI_Allreduce(&g->n, &all, 1, MPI_INT, MPI_SUM, g->comm);
  for (int k = 0; k < g->count; k++) if (g->peers[k] == g->rank) found = 1;
  MPI_Comm team;
  MPI_Comm_split(g->comm, g->left, 0, &team);
  if (found) MPI_Barrier(team);
  MPI_Comm_free(&team);
  return all;
}
int reduced(Grid *g) {
  int mine = g->mode, all;
  MPI_Allreduce(&mine, &all, 1, MPI_INT, MPI_MAX, g->comm);
  mine = all;
  if (mine) MPI_Barrier(g->comm);
  return mine;
})") == "");
}

TEST_CASE("The tags of an exchange are compared as formulas") {
  const Checked checked("library.c", library(R"(
void shift(Grid *g, int tag) {
  if (g->mode)
    MPI_Sendrecv(g->u, 1, MPI_DOUBLE, g->left, tag + 1, g->u + 9, 1, MPI_DOUBLE, g->right, tag, g->comm, MPI_STATUS_IGNORE);  // expect: unreceived-send
})"));
  CHECK(checked.mismatches() == "");
  CHECK_THAT(checked.finding("unreceived-send").message, ContainsSubstring("tag `tag + 1`"));
  CHECK(mismatchesIn(attach + R"(
void bySender(Grid *g, int base) {
  MPI_Sendrecv(g->u, 1, MPI_DOUBLE, g->left, base + g->rank, g->u + 9, 1, MPI_DOUBLE, g->right, base + g->right, g->comm, MPI_STATUS_IGNORE);
}
void lagging(Grid *g) {
  int last = 0;
  for (int i = 1; i < g->n; last = i++) {
    MPI_Request request;
    MPI_Irecv(g->u, 1, MPI_DOUBLE, g->left, i, g->comm, &request);
    MPI_Send(g->u + 1, 1, MPI_DOUBLE, g->right, last, g->comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}
void ask(Grid *g) {
  MPI_Send(&g->n, 1, MPI_INT, g->left, 1, g->comm);
  MPI_Recv(&g->n, 1, MPI_INT, g->left, 2, g->comm, MPI_STATUS_IGNORE);
})") == "");
}

TEST_CASE("A function is run by itself from a made-up state") {
  CHECK(mismatchesIn(R"(
void arguments(Grid *g) {
  double x = g->u[0], four[4] = {0};
  if (g->mode == 1) {
    MPI_Allreduce(&x, &x, 1, MPI_DOUBLE, MPI_SUM, g->comm);  // expect: buffer-aliasing
  } else if (g->mode == 2) {
    MPI_Bcast(four, 8, MPI_DOUBLE, 0, g->comm);  // expect: buffer-overflow
  } else {
    MPI_Allreduce(&x, g->u, 1, MPI_DOUBLE, MPI_BAND, g->comm);  // expect: invalid-operator
  }
}
void rows(Grid *g) {
  MPI_Datatype row;
  MPI_Type_contiguous(4, MPI_DOUBLE, &row);
  MPI_Bcast(g->u, 1, row, 0, g->comm);  // expect: uncommitted-datatype
  MPI_Type_free(&row);
}
void neighbours(Grid *g) {
  for (int k = 0; k < g->count; k++) {
    MPI_Recv(&g->u[k], 1, MPI_DOUBLE, g->peers[k], 7, g->comm, MPI_STATUS_IGNORE);  // expect: deadlock
    MPI_Send(&g->u[8 + k], 1, MPI_DOUBLE, g->peers[k], 7, g->comm);
  }
})") == "");
}

TEST_CASE("Receiving first is a deadlock only if the set-up makes a ring") {
  const auto passing = [](const std::string& mark) {
    return "void pass(Grid *g) {\n  MPI_Recv(g->u, g->n, MPI_DOUBLE, g->left, 0, g->comm, MPI_STATUS_IGNORE);" + mark +
           "\n  MPI_Send(g->u, g->n, MPI_DOUBLE, g->right, 0, g->comm);\n}\n";
  };
  CHECK(mismatchesIn(passing("")) == "");
  CHECK(
      mismatchesIn(
          attach + passing("  // expect: deadlock") +
          "void join(Grid *g) { g->left = (g->rank + g->size - 1) % g->size; g->right = (g->rank + 1) % g->size; }") ==
      "");
}

TEST_CASE("A made-up state proves nothing about halves and flags") {
  CHECK(mismatchesIn(R"(
void worker(Grid *g) {
  MPI_Recv(g->u, 1, MPI_DOUBLE, 0, 3, g->comm, MPI_STATUS_IGNORE);
  MPI_Send(g->u, 1, MPI_DOUBLE, 0, 3, g->comm);
}
void either(Grid *g) {
  MPI_Request requests[1];
  int n = 0;
  if (g->mode == 0) MPI_Irecv(g->u, 1, MPI_DOUBLE, g->left, 4, g->comm, &requests[n++]);
  if (g->count == 1) MPI_Isend(g->u, 1, MPI_DOUBLE, g->right, 4, g->comm, &requests[n++]);
  MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
})") == "");
}

TEST_CASE("An argument that doesn't compile keeps the others in their places") {
  CHECK(Checked("library.cpp", R"(#include <mpi.h>
void post(Missing *block, int n, MPI_Request *request) {
  MPI_Isend(undeclared[block->id][0], n, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD, request);
})")
            .mismatches() == "");
}

TEST_CASE("Slots of requests that a loop repeats or leaves unset") {
  CHECK(mismatchesIn(R"(
static MPI_Request pending[2][8];
void post(Grid *g, int side) {
  for (int k = 0; k < 8; k++)
    if (g->peers[k] != -1) MPI_Irecv(&g->u[k], 1, MPI_DOUBLE, g->peers[k], 0, g->comm, &pending[side][side]);  // expect: overwritten-request
}
void collect(Grid *g, const int *counts) {
  MPI_Request *requests = malloc(g->count * sizeof *requests);
  for (int k = 0; k < g->count; k++)
    if (counts[k] > 0) MPI_Irecv(&g->u[k], 1, MPI_DOUBLE, g->peers[k], 0, g->comm, &requests[k]);
  MPI_Waitall(g->count, requests, MPI_STATUSES_IGNORE);  // expect: empty-wait
  free(requests);
}
void collectWithNulls(Grid *g, const int *counts) {
  MPI_Request *requests = malloc(g->count * sizeof *requests);
  for (int k = 0; k < g->count; k++) {
    requests[k] = MPI_REQUEST_NULL;
    if (counts[k] > 0) MPI_Irecv(&g->u[k], 1, MPI_DOUBLE, g->peers[k], 0, g->comm, &requests[k]);
  }
  MPI_Waitall(g->count, requests, MPI_STATUSES_IGNORE);
  free(requests);
})") == "");
}

TEST_CASE("A handle that each call creates must be freed or kept") {
  const std::string create =
      "(Grid *g, MPI_Datatype *kept) {\n  MPI_Datatype row;\n  MPI_Type_contiguous(g->n, MPI_DOUBLE, &row);";
  const std::string use = "\n  MPI_Type_commit(&row);\n  MPI_Bcast(g->u, 1, row, 0, g->comm);\n";
  CHECK(mismatchesIn("void lose" + create + "  // expect: leaked-handle" + use + "}\nvoid keep" + create + use +
                     "*kept = row; }\nvoid release" + create + use + "MPI_Type_free(&row); }") == "");
}

TEST_CASE("Counts are compared with sizes that are no numbers") {
  CHECK(fortranMismatchesIn("integer :: levels\nreal(8) :: viscosity\nreal(8), allocatable :: profile(:)", R"(
subroutine start()
  integer :: ierr
  allocate(profile(levels))
  call MPI_Bcast(profile, levels, MPI_REAL8, 0, MPI_COMM_WORLD, ierr)
  call MPI_Bcast(viscosity, levels, MPI_REAL8, 0, MPI_COMM_WORLD, ierr)  ! expect: buffer-overflow
end subroutine
subroutine average(n, most, mean)
  integer, intent(in) :: n(3), most
  real(8), intent(out) :: mean
  real(8), allocatable :: plane(:, :), roomy(:, :)
  real(8) :: line(n(1))
  integer :: ierr
  allocate(plane(n(2), n(3)), roomy(most, n(3)))
  call MPI_Bcast(roomy, n(1) * n(3), MPI_REAL8, 0, MPI_COMM_WORLD, ierr)
  call MPI_Bcast(plane, n(1) * n(3), MPI_REAL8, 0, MPI_COMM_WORLD, ierr)  ! expect: buffer-overflow
  call MPI_Bcast(line, n(1) + 2, MPI_REAL8, 0, MPI_COMM_WORLD, ierr)  ! expect: buffer-overflow
  mean = sum(plane) + sum(roomy) + sum(line)
end subroutine)") == "");
}

TEST_CASE("A datatype is followed from the set-up code that stores it") {
  CHECK(mismatchesIn(R"(
static MPI_Datatype real;
void start(void) { real = MPI_FLOAT; }
void share(Grid *g) { MPI_Bcast(g->u, 1, real, 0, g->comm); }  // expect: buffer-type-mismatch
)") == "");
}

TEST_CASE("Summaries check a call only if they could have found its fault") {
  CHECK(uncheckedIn(attach + R"(
void shift(Grid *g) {
  MPI_Request request;
  MPI_Irecv(g->u, 1, MPI_DOUBLE, g->left, 4, g->comm, &request);
  MPI_Send(g->u + 1, 1, MPI_DOUBLE, g->right, 4, g->comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  g->u[0] = total(g, 1);
})") == 0);
  CHECK(uncheckedIn(attach + "void some(Grid *g) { if (g->rank < g->count) MPI_Barrier(g->comm); }") == 1);
  CHECK(uncheckedIn("void half(Grid *g) { MPI_Send(g->u, 1, MPI_DOUBLE, g->right, 4, g->comm); }") == 1);
  CHECK(uncheckedIn(R"(
void tagged(Grid *g) {
  MPI_Sendrecv(g->u, 1, MPI_DOUBLE, g->left, g->n, g->u + 9, 1, MPI_DOUBLE, g->right, g->mode, g->comm, MPI_STATUS_IGNORE);
})") == 1);
}

TEST_CASE("A default that an option overwrites is an input, and gets past the start-up check") {
  const Checked checked("main.c", cProgram(R"(
  for (int i = 1; i + 1 < argc; i += 2) px = atoi(argv[i + 1]);
  if (complaints(size)) MPI_Abort(MPI_COMM_WORLD, 1);
  int in;
  MPI_Recv(&in, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // expect: deadlock
  MPI_Send(&px, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD);
)",
                                           "static int px = 1, py = 1;\nstatic int complaints(int size) { int n = 0; "
                                           "if (px * py != size) n++; return n; }\n"));
  CHECK(checked.mismatches() == "");
  CHECK_THAT(checked.finding("deadlock").message, ContainsSubstring("`px` is 2"));
}

TEST_CASE("A fault that a run shows in a wrapper stands at the wrapper's call") {
  CHECK(Checked("main.c", cProgram("  if (rank == 0) printf(\"%d\", sum(size));  // expect: skipped-collective\n",
                                   "static int sum(int x) { int all; MPI_Allreduce(&x, &all, 1, MPI_INT, MPI_SUM, "
                                   "MPI_COMM_WORLD); return all; }\n"))
            .mismatches() == "");
}

TEST_CASE("A wrong argument stands at the call of a wrapper that only hands it on") {
  const std::string wrapper = R"(#define NOTHING do { } while (0)
static int total(void *in, void *out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  NOTHING;
  return MPI_Allreduce(in, out, (int)n, type, op, comm);
}
)";
  CHECK(Checked("main.c", cProgram("  total(&size, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // expect: "
                                   "buffer-aliasing\n",
                                   wrapper))
            .mismatches() == "");
}

TEST_CASE("An argument is checked against the type of its Fortran wrapper") {
  const std::string wrappers = R"(
subroutine add_up(x)
  use mpi
  real(8) :: x, summed
  call MPI_Allreduce(x, summed, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
  x = summed
end
subroutine share(bytes, n)
  use mpi
  real(8) :: bytes(*)
  call MPI_Bcast(bytes, n, MPI_BYTE, 0, MPI_COMM_WORLD, ierr)
end
)";
  const std::string main = fortranProgram("  integer(8) :: count = 1, pool(4) = 0\n  real(8) :: mass = 1", R"(
  call add_up(count) ! expect: buffer-type-mismatch
  call add_up(mass)
  call add_up(pool(2))
  call share(count, 8)
)");
  CHECK(Checked({{"main.f90", main}, {"wrappers.f90", wrappers}}).mismatches() == "");
}

TEST_CASE("A datatype's other name gives no second finding") {
  const Checked checked("main.c", cProgram(R"(
  unsigned long n = 1;
  MPI_Bcast(&n, 1, MPI_LONG_LONG_INT, 0, MPI_COMM_WORLD);  // expect: buffer-type-mismatch
)"));
  CHECK(checked.mismatches() == "");
}

TEST_CASE("The members of a split agree on its colour") {
  CHECK(Checked("sort.c", R"(#include <mpi.h>
void sort(long n, long *all, MPI_Comm comm) {
  int colour = 0;
  MPI_Comm some;
  if (n) colour = 1;
  MPI_Comm_split(comm, colour, 0, &some);
  if (colour == 1) MPI_Allgather(&n, 1, MPI_LONG, all, 1, MPI_LONG, some);
  MPI_Comm_free(&some);
}
)")
            .mismatches() == "");
}

TEST_CASE("What a scratch array holds after a sum is not summed") {
  CHECK(Checked("graph.c", R"(#include <mpi.h>
struct graph { int flags, edges; };
void check(struct graph *g, int *all) {
  int mine[2];
  mine[0] = g->edges;
  MPI_Allreduce(mine, all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  mine[0] = g->flags;
  mine[1] = -g->flags;
  MPI_Allreduce(mine, all, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}
void prepare(struct graph *g) {
  if (g->flags & 4) return;
  MPI_Barrier(MPI_COMM_WORLD);
}
)")
            .mismatches() == "");
}

TEST_CASE("Missing code after MPI_Finalize in a helper may end the process") {
  CHECK(Checked("main.c", cProgram("  if (argc > 1) die();\n  MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);\n",
                                   "void leave(int);\nstatic void die(void) { MPI_Finalize(); leave(1); }\n"))
            .mismatches() == "");
}

}  // namespace
}  // namespace mpils::test
