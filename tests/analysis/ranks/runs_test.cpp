// What rank runs compute, guess and leave out.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/analysis/ranks/twins.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;

const std::string prelude =
    "#include <math.h>\n#define W MPI_COMM_WORLD\n#define NO MPI_STATUS_IGNORE\nstatic int n, m;\n";

Checked checkC(const std::string& body, const std::string& above = "") {
  return {"main.c", cProgram(body, prelude + above)};
}

TEST_CASE("a finding names its scenario and the other place") {
  const Checked checked = checkC("if (rank == 2) MPI_Send(&n, 1, MPI_INT, 0, 7, W);");
  const Finding& finding = checked.finding("missing-receive");
  CHECK(finding.severity == Severity::Error);
  CHECK_THAT(
      finding.message,
      ContainsSubstring(
          "ranks, nobody receives what rank 2 sends to rank 0 with tag 7; rank 0 has reached MPI_Finalize on line"));
  CHECK(finding.related.size() == 1);
}

TEST_CASE("neighbours are computed through floating point, heap fields and function pointers") {
  const std::string above = R"(
    struct grid { int *next; int (*tag)(int); };
    static int twice(int i) { return 2 * i; })";
  const std::string body = R"(
    int side = (int)(sqrt((double)size) + 0.5);
    if (side * side != size) MPI_Abort(W, 1);
    struct grid *g = malloc(sizeof *g);
    g->next = malloc(size * sizeof(int));
    g->tag = twice;
    for (int i = 0; i < size; i++) g->next[i] = i % side * side + i / side;
    MPI_Sendrecv(&n, 1, MPI_INT, g->next[rank], g->tag(rank), // expect: tag-mismatch
                 &m, 1, MPI_INT, g->next[rank], g->tag([[rank|g->next[rank] ]]), W, NO);)";
  CHECK(checkC(twin(body, true), above).mismatches() == "");
  const Checked correct = checkC(twin(body, false), above);
  CHECK(correct.mismatches() == "");
  CHECK(correct.analysis().context().runs.finishedRankCounts == std::vector{1, 4});
}

TEST_CASE("a lost receive is blamed, not the later one that its message slips into") {
  const Checked checked = checkC(R"(
    double big[8] = {0};
    if (rank == 0) {
      MPI_Send(big, 8, MPI_DOUBLE, 1, 0, W); // expect: missing-receive
      MPI_Send(&n, 1, MPI_INT, 1, 0, W);
    }
    if (rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 0, W, NO);)");
  CHECK(checked.mismatches() == "");
}

TEST_CASE("a lost nonblocking receive is blamed, not the wait that it leaves empty") {
  const Checked checked = checkC(R"(
    if (size != 2) MPI_Abort(W, 1);
    MPI_Request r;
    MPI_Send(&n, 1, MPI_INT, 1 - rank, 0, W);
    MPI_Wait(&r, NO);
    for (int i = 0; i < UNDECLARED_STEPS; i++) {
      MPI_Irecv(&m, 1, MPI_INT, 1 - rank, 0, W, &r);
      MPI_Send(&n, 1, MPI_INT, 1 - rank, 0, W);
      MPI_Wait(&r, NO);
    })");
  CHECK(checked.finding("missing-receive").related.size() == 1);
  CHECK_THROWS(checked.finding("deadlock"));
}

TEST_CASE("an input gets witnesses that pass its guards and reach its branches, and the message names them") {
  const Checked checked = checkC(R"(
    if (argc != 2) MPI_Abort(W, 1);
    int steps = atoi(argv[1]);
    if (steps < 100) MPI_Abort(W, 1);
    if (steps % 2 == 1 && rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 0, W);
    MPI_Allreduce(&n, &m, 1, MPI_INT, MPI_SUM, W);
    if (steps == 7777 && rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 0, W, NO);)");
  CHECK(checked.finding("missing-receive").severity == Severity::Warning);
  CHECK_THAT(checked.finding("missing-receive").message,
             ContainsSubstring("if the program gets 1 argument and the input on line"));
}

TEST_CASE("a small program's formulas are computed if a message depends on them") {
  const Checked checked("main.c", R"(#include <mpi.h>
static int leaving(const double *x, int n) {
  int count = 0;
  for (int i = 0; i < n; i++) if (x[i] > 100) count++;
  return count;
}
int main(int argc, char **argv) {
  int rank, size;
  double x[16];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; i < 16; i++) x[i] = rank + i;
  for (int i = 0; i < 16; i++) x[i] *= 1.5;
  if (rank == 1 && leaving(x, 16) > 0) MPI_Send(x, 16, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  if (rank == 0 && size > 1)
    MPI_Recv(x, 16, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // expect: missing-send
  MPI_Finalize();
  return 0;
})");
  CHECK(checked.mismatches() == "");
}

TEST_CASE("a check that only the root makes is also run failing") {
  const std::string body = R"(
    int ok = 1;
    if (rank == 0) ok = fopen("input", "r") != NULL;
    [[|MPI_Bcast(&ok, 1, MPI_INT, 0, W);]]
    if (!ok) { MPI_Finalize(); return 1; }
    MPI_Allreduce(&rank, &m, 1, MPI_INT, MPI_SUM, W);)";
  CHECK_THAT(checkC(twin(body, true)).finding("skipped-collective").message,
             ContainsSubstring("if the file operation on line"));
  CHECK(checkC(twin(body, false)).mismatches() == "");
}

TEST_CASE("a second wait is only a hint where the runs show that nothing is missing") {
  const Checked checked = checkC(R"(
    MPI_Request r;
    MPI_Ibarrier(W, &r);
    MPI_Wait(&r, NO);
    MPI_Wait(&r, NO);)");
  CHECK(checked.finding("unstarted-request").severity == Severity::Hint);
}

TEST_CASE("long loops are shortened only where all ranks involved agree") {
  const Checked stepping = checkC(R"(
    for (int step = 0; step < 100000000; step++) {
      MPI_Sendrecv_replace(&n, 1, MPI_INT, (rank + 1) % size, step % 7, (rank + size - 1) % size, step % 7, W, NO);
    }
    if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 9, W); // expect: missing-receive)");
  CHECK(stepping.mismatches() == "");

  const Checked farming = checkC(R"(
    if (rank == 0) for (int i = 0; i < 700 * (size - 1); i++) MPI_Recv(&n, 1, MPI_INT, MPI_ANY_SOURCE, 0, W, NO);
    else for (int i = 0; i < 700; i++) MPI_Send(&i, 1, MPI_INT, 0, 0, W);)");
  CHECK(farming.mismatches() == "");
  CHECK(farming.notes() == "");
}

TEST_CASE("a costly computation is summarised, and what it doesn't write stays known") {
  const Checked checked = checkC(R"(
    static struct { int peer; double u[100000]; } field;
    field.peer = size;
    for (int t = 0; t < 100000; t++)
      for (int i = 1; i < 100000; i++) field.u[i] += field.u[i - 1];
    MPI_Bcast(field.u, 4, MPI_DOUBLE, field.peer, W); // expect: invalid-rank)");
  CHECK(checked.mismatches() == "");
}

TEST_CASE("what is unknown stays silent and says so, and checking resumes once the ranks have met") {
  const Checked checked = checkC(R"(
    if (rand() % 2) MPI_Send(&n, 1, MPI_INT, rand() % size, 0, W);
    else MPI_Recv(&n, 1, MPI_INT, MPI_ANY_SOURCE, 0, W, NO);
    MPI_Allreduce(&n, &m, 1, MPI_INT, MPI_SUM, W);
    if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 0, W); // expect: missing-receive)");
  CHECK(checked.mismatches() == "");
  CHECK_THAT(checked.notes(), ContainsSubstring("depends on `rand() % 2`, which is not known"));
}

TEST_CASE("a loop that all ranks leave together on convergence is followed") {
  const Checked checked = checkC(R"(
    double change = 1;
    while (change > 1e-6) {
      MPI_Sendrecv(&n, 1, MPI_INT, (rank + 1) % size, 0, &m, 1, MPI_INT, (rank + size - 1) % size, 0, W, NO);
      change = rand();
      MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_MAX, W);
    })");
  CHECK(checked.mismatches() == "");
  CHECK(checked.notes() == "");
}

TEST_CASE("Fortran arrays that start as zero or false are known") {
  const Checked checked("a.f90", fortranProgram(R"(
    integer :: grid, dims(2) = 0, shifts(3)
    logical :: periods(2) = .false.
    data shifts(1) /1/)",
                                                R"(
    call MPI_Dims_create(nranks, 2, dims, ierr)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, .true., grid, ierr)
    if (rank == 0) call MPI_Ssend(rank, 1, MPI_INTEGER, shifts(1), 0, grid, ierr)  ! expect: missing-receive)"));
  CHECK(checked.mismatches() == "");
  CHECK(checked.notes() == "");
}

TEST_CASE("a ring is not blamed for what a lone rank would do") {
  CHECK(checkC(R"(
    if (rank > 0) MPI_Recv(&n, 1, MPI_INT, rank - 1, 0, W, NO);
    MPI_Send(&n, 1, MPI_INT, (rank + 1) % size, 0, W);
    if (rank == 0) MPI_Recv(&n, 1, MPI_INT, size - 1, 0, W, NO);)")
            .mismatches() == "");
}

TEST_CASE("a fault inside a library algorithm is shown at its call") {
  const Checked checked("a.cpp", cProgram(R"(
    std::vector<int> in(4);
    MPI_Request request;
    MPI_Ibcast(in.data(), 4, MPI_INT, 0, MPI_COMM_WORLD, &request);
    std::iota(in.begin(), in.end(), 1);  // expect: pending-buffer-access
    MPI_Wait(&request, MPI_STATUS_IGNORE);)",
                                          "#include <numeric>\n#include <vector>"));
  CHECK(checked.mismatches() == "");
}

TEST_CASE("code that can't be seen may hold the counterpart") {
  const std::string send = "if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 0, W);\n";
  CHECK(checkC(send + "#ifdef SOME_FEATURE\nif (rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 0, W, NO);\n#endif")
            .mismatches() == "");
  CHECK(checkC(send + "if (rank == 1) serve(W);", "void serve(MPI_Comm);").mismatches() == "");
  CHECK(checkC(send + "if (rank == 1) later(take);",
               "void later(void (*)(void));\nstatic void take(void) { MPI_Recv(&n, 1, MPI_INT, 0, 0, W, NO); }")
            .mismatches() == "");
}

TEST_CASE("polling and inter-communicators are followed") {
  const std::string body = R"(
    if (size < 2) MPI_Abort(W, 1);
    MPI_Comm half, bridge;
    MPI_Request r;
    MPI_Comm_split(W, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, W, 1 - rank % 2, 5, &bridge);
    if (rank == 0) {
      MPI_Irecv(&n, 1, MPI_INT, 0, 3, bridge, &r); // expect: communicator-mismatch
      for (int done = 0; !done;) MPI_Test(&r, &done, NO);
    }
    if (rank == 1) MPI_Send(&n, 1, MPI_INT, 0, 3, [[W|bridge]]);)";
  CHECK(checkC(twin(body, true)).mismatches() == "");
  CHECK(checkC(twin(body, false)).mismatches() == "");
}

TEST_CASE("a long loop of polls that counts its passes is no hang") {
  const Checked checked = checkC(R"(
    for (int i = 0; rank == 1 && i < 200000; i++) MPI_Iprobe(0, 5, W, &n, NO);
    MPI_Barrier(W);
    if (rank == 0 && size > 1) MPI_Send(&n, 1, MPI_INT, 1, 5, W);
    if (rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 5, W, NO);)");
  CHECK(checked.mismatches() == "");
  CHECK_THAT(checked.notes(), ContainsSubstring("polls more often"));
}

TEST_CASE("old Fortran runs through COMMON and GOTO") {
  const std::string text = R"(      PROGRAM RING
      INCLUDE 'mpif.h'
      COMMON /PAR/ ME, NP, NEXT(0:63)
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      CALL MPI_COMM_SIZE(MPI_COMM_WORLD, NP, IERR)
      I = 0
   10 NEXT(I) = [[I + 1|MOD(I + 1, NP)]]
      I = I + 1
      IF (I .LT. NP) GOTO 10
      CALL PASS
      CALL MPI_FINALIZE(IERR)
      END
      SUBROUTINE PASS
      INCLUDE 'mpif.h'
      COMMON /PAR/ IAM, N, NB(64)
      INTEGER ST(MPI_STATUS_SIZE)
      K = IAM
      CALL MPI_SENDRECV_REPLACE(K, 1, ! expect: invalid-rank
     &  MPI_INTEGER, NB(IAM + 1), 0, MPI_ANY_SOURCE, 0,
     &  MPI_COMM_WORLD, ST, IERR)
      END
)";
  CHECK(Checked("ring.f", twin(text, true)).mismatches() == "");
  CHECK(Checked("ring.f", twin(text, false)).mismatches() == "");
}

TEST_CASE("C++ runs through vectors, virtual calls and destructors") {
  const std::string text = R"(#include <mpi.h>
#include <vector>
struct Link { virtual int root() const { return -1; } };
struct Last : Link {
  std::vector<int> ranks;
  MPI_Comm comm;
  Last() { int n; MPI_Comm_dup(MPI_COMM_WORLD, &comm); MPI_Comm_size(comm, &n); for (int i = 0; i < n; i++) ranks.push_back(i); }
  int root() const override { return ranks.back(); }
  int count() const { return ranks.size(); }
  ~Last() { MPI_Comm_free(&comm); } // expect: call-after-finalize
};
int main() {
  MPI_Init(nullptr, nullptr);
  [[|{]]
  Last last;
  const Link &link = last;
  int (Last::*const count)() const = &Last::count;
  MPI_Bcast(last.ranks.data(), (last.*count)(), MPI_INT, link.root(), last.comm);
  [[|}]]
  MPI_Finalize();
})";
  CHECK(Checked("main.cpp", twin(text, true)).mismatches() == "");
  const Checked correct("main.cpp", twin(text, false));
  CHECK(correct.mismatches() == "");
  CHECK(correct.notes() == "");
  CHECK(correct.analysis().context().runs.meetings.back().root == 7);
}

}  // namespace
}  // namespace mpils::test
