// Every rule that watches rank runs, on a faulty program and its correct twin, in C and in Fortran.
#include <catch2/catch_test_macros.hpp>

#include "tests/analysis/ranks/twins.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

const char* const cDeclarations = R"(
#define W MPI_COMM_WORLD
#define NO MPI_STATUS_IGNORE
static int a[8], b[8], n, m;
static float x;
static MPI_Comm comm, other;
static MPI_Datatype type;
static MPI_Win win;
)";

const char* const fortranDeclarations = R"(
  integer, parameter :: w = MPI_COMM_WORLD, i4 = MPI_INTEGER
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 32, at0 = 0, at8 = 8
  integer :: a(8) = 0, b(8) = 0, n = 0, m = 0, i, comm, other, dtype, win, req, reqs(2), st(MPI_STATUS_SIZE)
  integer, allocatable :: heap(:)
  real :: x = 0
)";

void checkTwins(const std::string& name, const std::string& program) {
  for (const bool isFaulty : {true, false}) {
    const std::string text = twin(program, isFaulty);
    INFO(text);
    const Checked checked(name, text);
    CHECK(checked.mismatches() == "");
    CHECK(checked.otherNotes() == "");
  }
}

void check(const std::string& c, const std::string& fortran) {
  checkTwins("main.c", cProgram(c, cDeclarations));
  checkTwins("main.f90", fortranProgram(fortranDeclarations, fortran));
}

void checkInWindow(const std::string& c, const std::string& fortran) {
  check("MPI_Win_create(a, sizeof a, sizeof a[0], MPI_INFO_NULL, W, &win);\n" + c + "\nMPI_Win_free(&win);",
        "call MPI_Win_create(a, bytes, 4, MPI_INFO_NULL, w, win, ierr)\n" + fortran + "\ncall MPI_Win_free(win, ierr)");
}

/// Rank 0 sends and rank 1 receives; the mark goes on the receive.
void checkPair(const std::string& rule, const std::string& cReceive, const std::string& fortranReceive) {
  check(
      "MPI_Comm_dup(W, &comm);\nif (size < 3) MPI_Abort(W, 1);\nif (rank == 0) MPI_Send(a, 4, MPI_INT, 1, 7, W);\n"
      "if (rank == 1) MPI_Recv(" +
          cReceive + ", NO); // expect: " + rule,
      "call MPI_Comm_dup(w, comm, ierr)\nif (nranks < 3) stop 1\nif (rank == 0) call MPI_Send(a, 4, i4, 1, 7, w, "
      "ierr)\n"
      "if (rank == 1) call MPI_Recv(" +
          fortranReceive + ", st, ierr) ! expect: " + rule);
}

TEST_CASE("a send and a receive that disagree") {
  checkPair("tag-mismatch", "b, 4, MPI_INT, 0, [[8|7]], W", "b, 4, i4, 0, [[8|MPI_ANY_TAG]], w");
  checkPair("peer-mismatch", "b, 4, MPI_INT, [[2|0]], 7, W", "b, 4, i4, [[2|MPI_ANY_SOURCE]], 7, w");
  checkPair("communicator-mismatch", "b, 4, MPI_INT, 0, 7, [[comm|W]]", "b, 4, i4, 0, 7, [[comm|w]]");
  checkPair("message-truncation", "b, [[3|8]], MPI_INT, 0, 7, W", "b, [[3|8]], i4, 0, 7, w");
  checkPair("type-mismatch", "[[&x, 1, MPI_FLOAT|b, 4, MPI_INT32_T]], 0, 7, W",
            "[[x, 1, MPI_REAL|b, 4, MPI_INTEGER4]], 0, 7, w");
}

TEST_CASE("a message without its counterpart") {
  check(R"(if (rank > 0) MPI_Send(&n, 1, MPI_INT, 0, 3, W); // expect: missing-receive
           if (rank == 0) for (int i = [[2|1]]; i < size; i++) MPI_Recv(a + i % 8, 1, MPI_INT, i, 3, W, NO);)",
        R"(if (rank > 0) call MPI_Send(n, 1, i4, 0, 3, w, ierr) ! expect: missing-receive
           do i = [[2|1]], nranks - 1
             if (rank == 0) call MPI_Recv(m, 1, i4, i, 3, w, st, ierr)
           end do)");
  check(R"(if (rank [[> 1|> 0]]) MPI_Send(&n, 1, MPI_INT, rank - 1, 3, W);
           if (rank < size - 1) MPI_Recv(&m, 1, MPI_INT, rank + 1, 3, W, NO); // expect: missing-send)",
        R"(if (rank [[> 1|> 0]]) call MPI_Send(n, 1, i4, rank - 1, 3, w, ierr)
           if (rank < nranks - 1) call MPI_Probe(rank + 1, 3, w, st, ierr) ! expect: missing-send
           if (rank < nranks - 1) call MPI_Recv(m, 1, i4, rank + 1, 3, w, st, ierr))");
}

TEST_CASE("ranks that wait for each other") {
  check(R"(MPI_Request r = MPI_REQUEST_NULL;
           MPI_[[Send|Isend]](&n, 1, MPI_INT, (rank + 1) % size, 0, W[[|, &r]]); // expect: deadlock
           MPI_Recv(&m, 1, MPI_INT, (rank + size - 1) % size, 0, W, NO);
           [[|MPI_Wait(&r, NO);]])",
        R"(if (rank == 0) call MPI_Recv(m, 1, i4, 1, 0, w, st, ierr) ! expect: deadlock
           [[call MPI_Barrier(w, ierr)|]]
           if (rank == 1) call MPI_Send(n, 1, i4, 0, 0, w, ierr))");
}

TEST_CASE("faults that depend on timing or on the rank count") {
  check(R"(if (rank == 1 || rank == 2) MPI_Send(&n, 1, MPI_INT, 0, 0, W);
           if (rank == 0) MPI_Recv(a, 1, MPI_INT, MPI_ANY_SOURCE, 0, W, NO); // expect: wildcard-race
           if (rank == 0) MPI_Recv(b, 1, MPI_INT, [[2|MPI_ANY_SOURCE]], 0, W, NO);)",
        R"(if (rank == 1 .or. rank == 2) call MPI_Send(n, 1, i4, 0, 0, w, ierr)
           if (rank == 0) call MPI_Recv(a, 1, i4, MPI_ANY_SOURCE, 0, w, st, ierr) ! expect: wildcard-race
           if (rank == 0) call MPI_Recv(b, 1, i4, [[1|3 - st(MPI_SOURCE)]], 0, w, st, ierr))");
  check(R"([[|if (size != 2) MPI_Abort(W, 1);]]
           if (rank == 0) MPI_Send(&n, 1, MPI_INT, 1, 0, W);
           else MPI_Recv(&n, 1, MPI_INT, 0, 0, W, NO); // expect: unguarded-rank-count)",
        R"(if (rank == 0) call MPI_Send(n, 1, i4, 1, 0, w, ierr)
           if (rank [[/= 0|== 1]]) call MPI_Recv(n, 1, i4, 0, 0, w, st, ierr) ! expect: unguarded-rank-count)");
  check(R"(MPI_Request r = MPI_REQUEST_NULL;
           if (rank == 1) MPI_Irecv(&n, 1, MPI_INT, 0, 0, W, &r);
           [[|MPI_Barrier(W);]]
           if (rank == 0) MPI_Rsend(&m, 1, MPI_INT, 1, 0, W); // expect: early-ready-send
           MPI_Wait(&r, NO);)",
        R"(if (rank == 0) call MPI_[[Rsend|Send]](n, 1, i4, 1, 0, w, ierr) ! expect: early-ready-send
           if (rank == 1) call MPI_Recv(n, 1, i4, 0, 0, w, st, ierr))");
}

TEST_CASE("collectives that disagree") {
  check(R"(if (rank == 0) MPI_Bcast(&n, 1, MPI_INT, 0, W); // expect: collective-order-mismatch
           [[|else MPI_Bcast(&n, 1, MPI_INT, 0, W);]]
           MPI_Allreduce(&n, &m, 1, MPI_INT, MPI_SUM, W);)",
        R"(req = MPI_REQUEST_NULL
           if (rank == 0) call MPI_[[Barrier(w|Ibarrier(w, req]], ierr) ! expect: collective-order-mismatch
           if (rank /= 0) call MPI_Ibarrier(w, req, ierr)
           call MPI_Wait(req, st, ierr))");
  check(R"(MPI_Comm_split(W, rank % 2, rank, &comm);
           if (rank % 2) MPI_Allreduce(&n, &m, 1, MPI_INT, MPI_SUM, [[W|comm]]); // expect: skipped-collective)",
        R"(do i = 1, [[rank + 1|nranks]]
             call MPI_Allreduce(n, m, 1, i4, MPI_SUM, w, ierr) ! expect: skipped-collective
           end do)");
  check("MPI_Bcast(&n, 1, MPI_INT, [[rank|size - 1]], W); // expect: root-mismatch",
        "call MPI_Reduce(n, m, 1, i4, MPI_SUM, [[mod(rank, 2)|0]], w, ierr) ! expect: root-mismatch");
  check(
      "MPI_Scan(&n, &m, 1, MPI_INT, [[rank|size]] ? MPI_MIN : MPI_MAX, W); // expect: operator-mismatch",
      "call MPI_Scan(n, m, 1, i4, merge(MPI_MIN, MPI_MAX, [[rank|nranks]] > 0), w, ierr) ! expect: operator-mismatch");
  check(R"(int *all = malloc(size * size * sizeof *all);
           MPI_Gather(&n, 1, MPI_INT, all, [[size|1]], MPI_INT, 0, W); // expect: collective-count-mismatch)",
        R"(call MPI_Cart_create(w, 1, [nranks], [.true.], .false., comm, ierr)
           call MPI_Neighbor_alltoall(a, 2, i4, b, [[3|2]], i4, comm, ierr) ! expect: collective-count-mismatch)");
}

TEST_CASE("invalid arguments") {
  check(
      "MPI_Sendrecv_replace(&n, 1, MPI_INT, (rank + 1) % size, 0, (rank [[|+ size]] - 1) % size, 0, W, NO); // expect: "
      "invalid-rank",
      "call MPI_Bcast(n, 1, i4, nranks [[|- 1]], w, ierr) ! expect: invalid-rank");
  check("MPI_Sendrecv(&n, 1, MPI_INT, rank, [[MPI_ANY_TAG|0]], &m, 1, MPI_INT, rank, 0, W, NO); // expect: invalid-tag",
        "call MPI_Sendrecv_replace(n, 1, i4, rank, [[-|]]4, rank, 4, w, st, ierr) ! expect: invalid-tag");
  check("MPI_Type_vector(2, [[-|]]1, 4, MPI_INT, &type); // expect: invalid-argument",
        "call MPI_Bcast(a, n [[-|+]] 1, i4, 0, w, ierr) ! expect: invalid-argument");
  check(R"(MPI_Comm_split(W, rank ? 1 : MPI_UNDEFINED, 0, &comm);
           [[|if (comm != MPI_COMM_NULL)]] MPI_Comm_size(comm, &n); // expect: invalid-handle)",
        R"(if (rank [[> 0|>= 0]]) other = w
           call MPI_Comm_size(other, n, ierr) ! expect: invalid-handle)");
  check(R"(int *all = rank == 0 ? malloc(size * sizeof *all) : NULL;
           MPI_[[Allgather|Gather]](&n, 1, MPI_INT, all, 1, MPI_INT, [[|0, ]]W); // expect: invalid-buffer)",
        R"(if (rank [[== 0|>= 0]]) allocate(heap(nranks))
           call MPI_Allgather(n, 1, i4, heap, 1, i4, w, ierr) ! expect: invalid-buffer)");
  check("MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_FLOAT, [[MPI_BAND|MPI_MAX]], W); // expect: invalid-operator",
        "call MPI_Allreduce(a, b, 1, [[i4|MPI_2INTEGER]], MPI_MAXLOC, w, ierr) ! expect: invalid-operator");
  check("MPI_Bcast(a + [[5|4]], 4, MPI_INT, 0, W); // expect: buffer-overflow",
        R"(allocate(heap([[0|1]]:nranks[[ - 2|]]))
           call MPI_Allgather(n, 1, i4, heap, 1, i4, w, ierr) ! expect: buffer-overflow)");
  check("MPI_Allreduce(a, a + [[3|4]], 4, MPI_INT, MPI_SUM, W); // expect: buffer-aliasing",
        "call MPI_Allreduce([[a|MPI_IN_PLACE]], a, 8, i4, MPI_SUM, w, ierr) ! expect: buffer-aliasing");
  check(R"(struct { int id; double mass; } p = {0};
           MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, [[4|8]]}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &type);
           MPI_Type_commit(&type);
           MPI_Bcast(&p, 1, type, 0, W); // expect: datatype-layout-mismatch)",
        R"(call MPI_Type_vector(2, 1, 4, [[MPI_REAL|i4]], dtype, ierr)
           call MPI_Type_commit(dtype, ierr)
           call MPI_Bcast(a, 1, dtype, 0, w, ierr) ! expect: datatype-layout-mismatch)");
}

TEST_CASE("buffered sends") {
  check(R"([[|static char room[1024]; MPI_Buffer_attach(room, sizeof room);]]
           MPI_Bsend(&n, 1, MPI_INT, rank, 0, W); // expect: missing-attached-buffer
           MPI_Recv(&m, 1, MPI_INT, rank, 0, W, NO);)",
        R"(allocate(heap(256))
           call MPI_Buffer_attach(heap, [[16|1024]], ierr)
           call MPI_Bsend(a, 8, i4, rank, 0, w, ierr) ! expect: missing-attached-buffer
           call MPI_Recv(b, 8, i4, rank, 0, w, st, ierr))");
}

TEST_CASE("a pending buffer at the far end of a long loop or a whole array") {
  check(R"(MPI_Request r;
           static int u[100001];
           MPI_Ibcast(u + 100000, 1, MPI_INT, 0, W, &r);
           for (int i = 0; i <[[=|]] 100000; i++) u[i] = i; // expect: pending-buffer-access
           MPI_Wait(&r, NO);)",
        R"(call MPI_Iallreduce(a, b(5), 4, i4, MPI_SUM, w, req, ierr)
           n = [[sum|size]](b(5:)) + size(b) ! expect: pending-buffer-access
           call MPI_Wait(req, st, ierr))");
}

TEST_CASE("a partition belongs to MPI once it is ready") {
  checkTwins("main.c", cProgram(R"(MPI_Request r = MPI_REQUEST_NULL;
           if (rank == 0) MPI_Psend_init(a, 2, 4, MPI_INT, 1, 0, W, MPI_INFO_NULL, &r);
           if (rank == 1) MPI_Precv_init(a, 2, 4, MPI_INT, 0, 0, W, MPI_INFO_NULL, &r);
           if (rank < 2) MPI_Start(&r);
           if (rank == 0) MPI_Pready(0, r);
           if (rank == 0) a[ [[3|4]] ] = 1; // expect: pending-buffer-access
           if (rank == 0) MPI_Pready(1, r);
           MPI_Wait(&r, NO);)",
                                cDeclarations));
}

TEST_CASE("requests") {
  check(R"(MPI_Request r;
           MPI_Ibcast(&n, 1, MPI_INT, 0, W, &r); // expect: missing-wait
           if (rank [[> 0|>= 0]]) MPI_Wait(&r, NO);)",
        R"(call MPI_Ibarrier(w, reqs(1), ierr)
           call MPI_Ibcast(n, 1, i4, 0, w, reqs(2), ierr) ! expect: missing-wait
           call MPI_Waitall([[1|2]], reqs, MPI_STATUSES_IGNORE, ierr))");
  check(R"(MPI_Request r, kept = MPI_REQUEST_NULL;
           MPI_Ibcast(&n, 1, MPI_INT, 0, W, &r);
           [[|kept = r;]]
           MPI_Ibcast(&m, 1, MPI_INT, 0, W, &r); // expect: overwritten-request
           MPI_Wait(&r, NO);
           [[|MPI_Wait(&kept, NO);]])",
        R"(reqs = MPI_REQUEST_NULL
           do i = 1, 2
             call MPI_Ibcast(a(i), 1, i4, 0, w, reqs([[1|i]]), ierr) ! expect: overwritten-request
           end do
           call MPI_Waitall(2, reqs, MPI_STATUSES_IGNORE, ierr))");
  check(R"(MPI_Request r[[| = MPI_REQUEST_NULL]];
           if (rank == 0) MPI_Ibarrier(MPI_COMM_SELF, &r);
           MPI_Wait(&r, NO); // expect: empty-wait)",
        R"(call MPI_Ibarrier(w, req, ierr)
           other = req
           call MPI_Wait(req, st, ierr)
           call MPI_Wait([[other|req]], st, ierr) ! expect: empty-wait)");
  check(R"(MPI_Request r;
           MPI_Iallreduce(a, b, 4, MPI_INT, MPI_SUM, W, &r);
           a[ [[3|4]] ] = a[0]; // expect: pending-buffer-access
           MPI_Wait(&r, NO);)",
        R"(call MPI_Iallreduce(a, b, 4, i4, MPI_SUM, w, req, ierr)
           n = [[b|a]](2) ! expect: pending-buffer-access
           call MPI_Wait(req, st, ierr))");
  check(R"(MPI_Request r;
           int *packed = calloc(4, sizeof *packed);
           MPI_Ibcast(packed, 4, MPI_INT, 0, W, &r);
           [[|MPI_Wait(&r, NO);]]
           free(packed); // expect: pending-buffer-released
           [[MPI_Wait(&r, NO);|]])",
        R"(allocate(heap(4))
           call MPI_Ibcast(heap, 4, i4, 0, w, req, ierr)
           [[|call MPI_Wait(req, st, ierr)]]
           deallocate(heap) ! expect: pending-buffer-released
           [[call MPI_Wait(req, st, ierr)|]])");
  check(R"(MPI_Request r = MPI_REQUEST_NULL;
           if (rank == 0) MPI_Psend_init(a, 2, 4, MPI_INT, 1, 0, W, MPI_INFO_NULL, &r);
           if (rank == 1) MPI_Precv_init(a, 2, 4, MPI_INT, 0, 0, W, MPI_INFO_NULL, &r);
           if (rank < 2) MPI_Start(&r);
           if (rank == 0) for (int i = 0; i < [[1|2]]; i++) { a[4 * i] = i; MPI_Pready(i, r); }
           MPI_Wait(&r, NO); // expect: request-misuse)",
        R"(call MPI_Bcast_init(n, 1, i4, 0, w, MPI_INFO_NULL, req, ierr)
           call MPI_Start(req, ierr)
           [[|call MPI_Wait(req, st, ierr)]]
           call MPI_Start(req, ierr) ! expect: request-misuse
           call MPI_Wait(req, st, ierr))");
}

TEST_CASE("the life of handles") {
  check(R"(MPI_Type_contiguous(4, MPI_INT, &type);
           [[|MPI_Type_commit(&type);]]
           MPI_Bcast(a, 2, type, 0, W); // expect: uncommitted-datatype)",
        R"(call MPI_Type_contiguous(4, i4, dtype, ierr)
           if (rank [[== 0|>= 0]]) call MPI_Type_commit(dtype, ierr)
           call MPI_Bcast(a, 2, dtype, 0, w, ierr) ! expect: uncommitted-datatype)");
  check(R"(MPI_Comm_dup(W, &comm);
           other = [[comm|W]];
           MPI_Comm_free(&comm);
           MPI_Comm_size(other, &n); // expect: freed-handle)",
        R"(call MPI_Comm_dup(w, comm, ierr)
           other = comm
           [[call MPI_Comm_free(comm, ierr)|]]
           call MPI_Comm_free(other, ierr) ! expect: freed-handle)");
  check("for (int i = 0; i < 5; i++) { MPI_Comm_dup(W, &comm); [[|MPI_Comm_free(&comm);]] } // expect: leaked-handle",
        R"(do i = 1, 5
             call MPI_Type_contiguous(i, i4, [[dtype|b(i)]], ierr) ! expect: leaked-handle
           end do)");
}

TEST_CASE("the life of MPI") {
  const auto checkWhole = [](const std::string& c, const std::string& fortran) {
    checkTwins("main.c", "#include <mpi.h>\nint main(void) {\n int n;\n" + c + "\n return 0;\n}\n");
    checkTwins("main.f90", "program p\n use mpi_f08\n integer :: n\n logical :: done\n" + fortran + "\nend\n");
  };
  checkWhole(
      "[[MPI_Comm_size(MPI_COMM_WORLD, &n)|MPI_Initialized(&n)]]; // expect: call-before-init\nMPI_Init(0, 0); "
      "MPI_Finalize();",
      "call MPI_Init()\n[[call MPI_Init()|]] ! expect: call-before-init\ncall MPI_Finalize()");
  checkWhole(
      "MPI_Init(0, 0); MPI_Finalize();\n[[MPI_Comm_size(MPI_COMM_WORLD, &n)|MPI_Finalized(&n)]]; // expect: "
      "call-after-finalize",
      "call MPI_Init()\ncall MPI_Finalize()\ncall [[MPI_Comm_size(MPI_COMM_WORLD, n)|MPI_Finalized(done)]] ! expect: "
      "call-after-finalize");
  checkWhole("MPI_Init(0, 0); // expect: missing-finalize\n[[|MPI_Finalize();]]",
             "call MPI_Init() ! expect: missing-finalize\n[[|call MPI_Finalize()]]\nstop");
}

TEST_CASE("epochs") {
  checkInWindow(R"(MPI_Win_lock(MPI_LOCK_SHARED, [[rank|0]], 0, win);
                   MPI_Get(&n, 1, MPI_INT, 0, 0, 1, MPI_INT, win); // expect: missing-epoch
                   MPI_Win_unlock([[rank|0]], win);)",
                R"(call MPI_Win_fence([[MPI_MODE_NOSUCCEED|0]], win, ierr)
                   call MPI_Get(n, 1, i4, 0, at0, 1, i4, win, ierr) ! expect: missing-epoch
                   call MPI_Win_fence(0, win, ierr))");
  checkInWindow(R"(MPI_Win_lock_all(0, win);
                   [[|MPI_Win_unlock_all(win);]]
                   MPI_Win_fence(0, win); // expect: epoch-conflict)",
                R"(call MPI_Win_fence(0, win, ierr)
                   call MPI_Get(n, 1, i4, 0, at0, 1, i4, win, ierr)
                   call MPI_Win_fence([[MPI_MODE_NOPRECEDE|0]], win, ierr) ! expect: epoch-conflict)");
  checkInWindow(R"(MPI_Win_fence(0, win);
                   MPI_Get(&n, 1, MPI_INT, 0, 0, 1, MPI_INT, win); // expect: unclosed-epoch
                   [[|MPI_Win_fence(0, win);]])",
                R"(call MPI_Win_lock_all(0, win, ierr) ! expect: unclosed-epoch
                   [[|call MPI_Win_unlock_all(win, ierr)]])");
}

TEST_CASE("window memory") {
  checkInWindow(R"(MPI_Win_fence(0, win);
                   MPI_Get(b, 4, MPI_INT, 0, [[5|4]], 4, MPI_INT, win); // expect: window-bounds
                   MPI_Win_fence(0, win);)",
                R"(call MPI_Win_fence(0, win, ierr)
                   call MPI_Get(n, 1, i4, 0, [[at8|at0]], 1, i4, win, ierr) ! expect: window-bounds
                   call MPI_Win_fence(0, win, ierr))");
  checkInWindow(R"(MPI_Win_lock([[MPI_LOCK_SHARED|MPI_LOCK_EXCLUSIVE]], 0, 0, win);
                   MPI_Put(&n, 1, MPI_INT, 0, 0, 1, MPI_INT, win); // expect: window-race
                   MPI_Win_unlock(0, win);)",
                R"(call MPI_Win_fence(0, win, ierr)
                   call MPI_[[Put|Accumulate]](n, 1, i4, 0, at0, 1, i4, [[|MPI_SUM, ]]win, ierr) ! expect: window-race
                   call MPI_Win_fence(0, win, ierr))");
  check(R"(int *exposed = malloc(16);
           MPI_Win_create(exposed, 16, 4, MPI_INFO_NULL, W, &win);
           [[|MPI_Win_free(&win);]]
           free(exposed); // expect: window-memory-released
           [[MPI_Win_free(&win);|]])",
        R"(allocate(heap(8))
           call MPI_Win_create(heap, bytes, 4, MPI_INFO_NULL, w, win, ierr)
           [[|call MPI_Win_free(win, ierr)]]
           deallocate(heap) ! expect: window-memory-released
           [[call MPI_Win_free(win, ierr)|]])");
}

}  // namespace
}  // namespace mpils::test
