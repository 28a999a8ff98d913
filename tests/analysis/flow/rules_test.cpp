// The rules that rest on flow facts. Each program holds faults beside the correct code that resembles them.
#include <catch2/catch_test_macros.hpp>

#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

/// Upgrades and, unless marked, other advice are not what these tests are about.
void expectMarks(const std::string& name, const std::string& text) {
  INFO(text);
  CHECK(Checked(name, text).mismatches() == "");
}

void expectNone(const std::string& rule, const std::string& name, const std::string& text) {
  INFO(text);
  const Checked checked(name, text);
  for (const Finding& finding : checked.findings()) CHECK(nameOf(finding.rule) != rule);
}

/// The fixed program no longer has the fault, and prints `output` on three ranks.
void expectRepair(const std::string& rule, const std::string& name, const std::string& text,
                  const std::string& output) {
  const Checked checked(name, text);
  CHECK(checked.mismatches() == "");
  const std::vector<SourceFile> fixed = checked.fixedFiles(rule);
  INFO(fixed.front().text);
  CHECK(MpiProgram(fixed).run(3).output == output);
}

TEST_CASE("unnecessary-barrier") {
  expectRepair("unnecessary-barrier", "a.c", cProgram(R"(
  int token = rank, next = 0;
  for (int pass = 0; pass < 2; pass++) {
    MPI_Sendrecv(&token, 1, MPI_INT, (rank + 1) % size, 0, &next, 1, MPI_INT, (rank + size - 1) % size, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);  // expect: unnecessary-barrier
    token = next;
  }
  MPI_Reduce(&token, &next, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d\n", next);
)"),
               "3\n");
  expectMarks("a.f90", fortranProgram("integer :: n", R"(
  if (rank == 0) read *, n
  call MPI_Bcast(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
  call MPI_Barrier(MPI_COMM_WORLD, ierr)  ! expect: unnecessary-barrier
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
  print *, n, MPI_Wtime()
)"));
  for (const char* body :
       {R"(double t = MPI_Wtime(); MPI_Barrier(MPI_COMM_WORLD); printf("%f", MPI_Wtime() - t);)",
        R"(for (int p = 0; p < size; p++) { if (p == rank) puts("me"); MPI_Barrier(MPI_COMM_WORLD); })",
        R"(if (rank == 0) fclose(fopen("f", "w")); MPI_Barrier(MPI_COMM_WORLD); fclose(fopen("f", "r"));)",
        R"(mystery(); MPI_Barrier(MPI_COMM_WORLD); mystery();)",
        R"(if (rank == 0) MPI_Barrier(MPI_COMM_WORLD); else MPI_Barrier(MPI_COMM_WORLD);)",
        R"(int x = 0; MPI_Request r;
              if (rank == 1) MPI_Irecv(&x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &r);
              MPI_Barrier(MPI_COMM_WORLD);
              if (rank == 0) MPI_Rsend(&x, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
              if (rank == 1) MPI_Wait(&r, MPI_STATUS_IGNORE);)",
        R"(int x = 0;
              for (int round = 0; round < 2; round++) {
                if (rank) MPI_Send(&x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
                else for (int p = 1; p < size; p++) MPI_Recv(&x, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                MPI_Barrier(MPI_COMM_WORLD);
              })"}) {
    expectNone("unnecessary-barrier", "a.c", cProgram(body, "void mystery(void);"));
  }
  expectNone("unnecessary-barrier", "library.f90", R"(
subroutine sync(comm)
  use mpi
  integer :: comm, ierr
  call MPI_Barrier(comm, ierr)
end subroutine
)");
}

TEST_CASE("redundant-communication") {
  expectMarks("a.c", cProgram(R"(
  double mine = rank, sum, *v = malloc(size * sizeof *v), *w = calloc(size, sizeof *w);
  int cells = 64 * size, seed = 0, pair[2] = {rank, rank};
  MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Bcast(&sum, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);  // expect: redundant-communication
  MPI_Bcast(&cells, 1, MPI_INT, 0, MPI_COMM_WORLD);   // expect: redundant-communication
  for (int i = 0; i < size; i++) w[i] = rank;
  MPI_Allreduce(w, v, size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Bcast(v, size, MPI_DOUBLE, 0, MPI_COMM_WORLD);  // expect: redundant-communication
  pick(&seed, rank);
  MPI_Bcast(&seed, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Bcast(&pair[0], 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Bcast(&pair[1], 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Comm half;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, half);
  MPI_Bcast(&mine, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  MPI_Comm_free(&half);
  printf("%f %d %f %d %d %f\n", sum, cells, v[0], seed, pair[0] + pair[1], mine);
)",
                              "static void pick(int *seed, int me) { if (me == 0) *seed = 7; }"));
  expectRepair("redundant-communication", "a.f90", fortranProgram("integer :: top, again, n", R"(
  call MPI_Allreduce(rank, top, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, ierr)
  call MPI_Allreduce(top, again, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, ierr)  ! expect: redundant-communication
  n = 1
  if (rank /= 0) goto 10
  n = 5
10 call MPI_Bcast(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
  if (rank == 1) print '(i0)', again + n
)"),
               "7\n");
}

TEST_CASE("unused-result") {
  expectMarks("a.c", cProgram(R"(
  int mine = rank, low, high, shared = rank;
  MPI_Allreduce(&mine, &low, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);  // expect: unused-result
  low = 0;
  largest(mine, &high);
  MPI_Bcast(&shared, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Allreduce(&mine, &kept, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  int *alias = &shared;
  printf("%d %d %d %d\n", low, high, *alias, recall());
)",
                              R"(
static int kept;
static int recall(void) { return kept; }
static void largest(int x, int *out) { MPI_Allreduce(&x, out, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); }
)"));
  expectRepair("unused-result", "a.f90", fortranProgram("integer :: label, n", R"(
  label = rank + 4
  n = rank + 1
  call MPI_Bcast(label, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)  ! expect: unused-result
  call MPI_Bcast(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
  if (rank == 0) print '(i0)', label
  if (n /= 1) print *, 'wrong'
)"),
               "4\n");
  expectNone("unused-result", "library.c", R"(#include <mpi.h>
void total(double x, double *out, MPI_Comm comm) { MPI_Allreduce(&x, out, 1, MPI_DOUBLE, MPI_SUM, comm); }
)");
}

TEST_CASE("loop-invariant-communication") {
  expectRepair("loop-invariant-communication", "a.c", cProgram(R"(
  int step = 0, work = rank, all = 0, moving = rank;
  if (rank == 0) step = 2;
  for (int i = 0; i < 3; i++) {
    MPI_Bcast(&step, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: loop-invariant-communication
    work += step;
    MPI_Allreduce(&work, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &moving, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("%d %d\n", all, moving);
)"),
               "21 27\n");
  expectMarks("a.f90", fortranProgram("integer :: cells, total, it, owner, row, acc", R"(
  cells = rank + 1
  acc = 0
  do it = 1, 4
    call MPI_Allreduce(cells, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)  ! expect: loop-invariant-communication
    acc = acc + total
  end do
  row = rank
  do owner = 0, nranks - 1
    call MPI_Bcast(row, 1, MPI_INTEGER, owner, MPI_COMM_WORLD, ierr)
    acc = acc + row
  end do
  print *, acc
)"));
}

TEST_CASE("missing-broadcast") {
  expectRepair("missing-broadcast", "a.c", cProgram(R"(
  int n, mine = 0, all;
  if (rank == 0) {
    n = 10;  // expect: missing-broadcast
  }
  for (int i = rank; i < n; i += size) mine += i;
  MPI_Reduce(&mine, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d\n", all);
)"),
               "45\n");
  expectMarks("a.f", R"(
      PROGRAM MAIN
      INCLUDE 'mpif.h'
      COMMON /PAR/ SCALE, ME
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      CALL INPUT
      X = SCALE * ME
      CALL MPI_REDUCE(X, Y, 1, MPI_REAL, MPI_SUM, 0, MPI_COMM_WORLD, IE)
      IF (ME .EQ. 0) PRINT *, Y
      CALL MPI_FINALIZE(IERR)
      END
      SUBROUTINE INPUT
      COMMON /PAR/ FACTOR, MYID
      IF (MYID .NE. 0) RETURN
      READ (5, *) FACTOR  ! expect: missing-broadcast
      END
)");
  for (
      const char* body :
      {R"(int n = 100 / size; if (rank == 0) n += 100 % size; for (int i = 0; i < n; i++) printf("%d", i);)",
       R"(double t; if (rank == 0) t = MPI_Wtime(); t = MPI_Wtime() - t; if (rank == 0) printf("%f", t);)",
       R"(int n = 0, m; if (rank == 0) scanf("%d", &n);
              MPI_Allreduce(&n, &m, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); printf("%d", m);)",
       R"(int n; if (rank == 0) { scanf("%d", &n); for (int p = 1; p < size; p++) MPI_Send(&n, 1, MPI_INT, p, 0, MPI_COMM_WORLD); }
              if (rank != 0) MPI_Recv(&n, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
              printf("%d", n);)",
       R"(struct { int n; double h; } in; if (rank == 0) scanf("%d %lf", &in.n, &in.h);
              if (size > 1) MPI_Bcast(&in, sizeof in, MPI_BYTE, 0, MPI_COMM_WORLD);
              printf("%d %f", in.n, in.h);)"}) {
    expectNone("missing-broadcast", "a.c", cProgram(body));
  }
  expectNone("missing-broadcast", "a.f90", fortranProgram("integer :: n, packed(1)", R"(
  if (rank == 0) then
    read *, n
    packed(1) = n
  end if
  call MPI_Bcast(packed, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
  if (rank > 0) n = packed(1)
  print *, n
)"));
}

TEST_CASE("result-off-root") {
  expectRepair("result-off-root", "a.f90", fortranProgram("integer :: total, i, passes", R"(
  call MPI_Reduce(rank, total, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, ierr)  ! expect: result-off-root
  passes = 0
  do i = 1, total
    passes = passes + 1
  end do
  if (rank == 2) print '(i0)', passes
)"),
               "3\n");
  expectMarks("a.c", cProgram(R"(
  double mine = rank, top, sum;
  int all[64], total = 0;
  MPI_Reduce(&mine, &top, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);  // expect: result-off-root
  printf("%f\n", mine / top);
  MPI_Reduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  double mean = sum / size;
  const int reports = !rank;
  if (reports) printf("%f\n", mean);
  MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
  for (int p = 0; p < size; p++) total += all[p];
  if (rank == 0 && total > 0) printf("%d\n", total);
)"));
}

TEST_CASE("a hang that a flow rule explains gets that rule's fix") {
  const Checked checked("a.c", cProgram(R"(
  int left = rank + 1, total = 1, passes = 0;
  for (; total > 0; passes++) {
    if (left > 0) left--;
    MPI_Reduce(&left, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  }
  if (rank == 2) printf("%d\n", passes);
)"));
  REQUIRE(checked.findings().size() == 1);
  CHECK(MpiProgram(checked.fixedFiles(nameOf(checked.findings().front().rule))).run(3).output == "3\n");
}

TEST_CASE("missing-reduction") {
  expectRepair("missing-reduction", "a.c", cProgram(R"(
  long sum = 0;
  for (int i = rank; i < 10; i += size) sum += i;
  if (rank == 0) printf("%ld\n", sum);  // expect: missing-reduction
)"),
               "45\n");
  expectRepair("missing-reduction", "a.f90", fortranProgram("integer :: i, part, whole", R"(
  part = 0
  do i = rank + 1, 10, nranks
    part = part + i
  end do
  call MPI_Reduce(part, whole, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, ierr)
  if (rank == 0) print '(i0)', part  ! expect: missing-reduction
)"),
               "55\n");
  expectRepair("missing-reduction", "a.c", cProgram(R"(
  double p[2], rows[2][2], mass = 0, first;
  for (int i = 0; i < 2; i++) p[i] = rows[i][0] = rows[i][1] = rank * 2 + i + 1;
  for (int i = 0; i < 2; i++) mass += p[i];
  for (int i = 0; i < 2; i++) p[i] /= mass;  // expect: missing-reduction
  for (int i = 0; i < 2; i++) {
    double own = 0;
    for (int j = 0; j < 2; j++) own += rows[i][j];
    for (int j = 0; j < 2; j++) rows[i][j] /= own;
  }
  MPI_Reduce(&p[0], &first, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%.0f\n", 21 * first);
)"),
               "9\n");
  expectNone("missing-reduction", "a.c", cProgram(R"(
  double sum = 0, other;
  for (int i = rank; i < 10; i += size) sum += i;
  if (rank == 0) printf("mine %f\n", sum);
  if (rank != 0) MPI_Send(&sum, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  for (int p = 1; rank == 0 && p < size; p++) {
    MPI_Recv(&other, 1, MPI_DOUBLE, p, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    sum += other;
  }
  if (rank == 0) printf("%f\n", sum);
)"));
  expectNone("missing-reduction", "a.c",
             cProgram(R"(
  double rows[2][2];
  for (int i = 0; i < 2; i++) rows[i][0] = rows[i][1] = rank * 2 + i + 1;
  for (int i = 0; i < 2; i++) prepare(rows[i]);
)",
                      R"(static void scale(double *row) {
  double own = 0;
  for (int j = 0; j < 2; j++) own += row[j];
  for (int j = 0; j < 2; j++) row[j] /= own;
}
static void prepare(double *row) { scale(row); })"));
  expectNone("missing-reduction", "a.f90", fortranProgram("integer :: i, part", R"(
  part = 0
  do i = rank + 1, 10, nranks
    part = part + i
  end do
  print *, part
  if (rank == 0) print *, rank, part
)"));
}

TEST_CASE("missing-halo-exchange") {
  expectRepair("missing-halo-exchange", "a.c", cProgram(R"(
  int n = 24 / size, sum = 0, all;
  int *u = calloc(n + 2, sizeof *u), *next = calloc(n + 2, sizeof *next);
  for (int i = 1; i <= n; i++) u[i] = rank * n + i;
  for (int step = 0; step < 2; step++) {
    for (int i = 1; i <= n; i++) next[i] = u[i - 1] + u[i + 1];  // expect: missing-halo-exchange
    int *old = u;
    u = next;
    next = old;
  }
  for (int i = 1; i <= n; i++) sum += u[i];
  MPI_Reduce(&sum, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d\n", all);
)"),
               "1125\n");
  const auto differences = [](const std::string& range, const std::string& mark) {
    return fortranProgram("integer, parameter :: n = 4\ninteger :: u(0:n), i", R"(
  u = 0
  do i = )" + range + R"(
    u(i) = (rank * n + i)**2
  end do
  print *, sum(u(1:n) - u(0:n-1)))" + mark);
  };
  expectMarks("a.f90", differences("1, n", "  ! expect: missing-halo-exchange"));
  expectNone("missing-halo-exchange", "a.f90", differences("0, n", ""));
  const auto sweep = [](const std::string& exchange, const std::string& mark) {
    return fortranProgram("integer :: n, step, j, left, right\nreal, allocatable :: u(:, :), v(:, :)", R"(
  n = 12 / nranks
  left = modulo(rank - 1, nranks)
  right = modulo(rank + 1, nranks)
  allocate(u(4, 0:n+1), v(4, n))
  u = rank
  do step = 1, 3
)" + exchange + R"(
    do j = 1, n
      v(:, j) = u(:, j - 1) + u(:, j + 1))" + mark + R"(
    end do
    u(:, 1:n) = v
  end do
  print *, u
)");
  };
  const std::string upwards =
      "call MPI_Sendrecv(u(:, n), 4, MPI_REAL, right, 0, u(:, 0), 4, MPI_REAL, left, 0, &\n"
      "MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)\n";
  const std::string downwards =
      "call MPI_Sendrecv(u(:, 1), 4, MPI_REAL, left, 0, u(:, n + 1), 4, MPI_REAL, right, 0, &\n"
      "MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)\n";
  const std::string mark = "  ! expect: missing-halo-exchange";
  expectMarks("a.f90", sweep("", mark));
  expectMarks("a.f90", sweep(upwards, mark));
  expectNone("missing-halo-exchange", "a.f90", sweep(upwards + downwards, ""));
  expectNone("missing-halo-exchange", "a.f90", sweep("u(:, 0) = u(:, n)\nu(:, n + 1) = u(:, 1)\n", ""));
  expectNone("missing-halo-exchange", "a.c", cProgram(R"(
  int n = 600 / size;
  double own[602] = {0}, next[602] = {0};
  own[5] = rank;
  for (int step = 0; step < 9; step++) {
    for (int i = 1; i < n; i++) own[i] += own[i - 1];
    for (int i = 1; i <= 600; i++) next[i] = own[i - 1] + own[i + 1];
    for (int i = 1; i <= 600; i++) own[i] = next[i];
  }
  printf("%f\n", own[1]);
)"));
}

TEST_CASE("rank-local-condition") {
  expectMarks("a.c", cProgram(R"(
  double error = 1 + rank * rand() / 7.0, worst;
  int done = 0;
  while (!done) {  // expect: rank-local-condition
    error /= 2;
    worst = largest(error);
    if (error < 1e-3) done = 1;
  }
  printf("%f\n", worst);
)",
                              R"(static double largest(double x) {
  double all;
  MPI_Allreduce(&x, &all, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return all;
})"));
  const auto solver = [](const std::string& test) {
    return fortranProgram("real :: x, mine, all", R"(
  call random_number(x)
  mine = rank + 1.0
  mine = mine * 3.0 + x * 0.0
  do
    mine = mine / 2
    call MPI_Allreduce(mine, all, 1, MPI_REAL, MPI_MAX, MPI_COMM_WORLD, ierr)
    if (mine > 1e30) call MPI_Abort(MPI_COMM_WORLD, 1, ierr)
)" + test + R"(
  end do
  if (rank == 0) print '(f6.4)', all
)");
  };
  expectRepair("rank-local-condition", "a.f90", solver("if (mine < 1.0) exit  ! expect: rank-local-condition"),
               "0.5625\n");
  expectNone("rank-local-condition", "a.f90", solver("if (all < 1.0) exit"));
  expectNone("rank-local-condition", "a.c", cProgram(R"(
  double start = MPI_Wtime();
  for (int stop = 0; !stop;) {
    stop = MPI_Wtime() - start > 1.0;
    MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
)"));
}

}  // namespace
}  // namespace mpils::test
