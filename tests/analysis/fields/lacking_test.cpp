// Values that only the root has, through members, modules, defaults and wrappers.
#include <catch2/catch_test_macros.hpp>

#include "tests/support/checked.h"

namespace mpils::test {
namespace {

void expectMarks(const std::string& name, const std::string& text) {
  INFO(text);
  CHECK(Checked(name, text).mismatches() == "");
}

TEST_CASE("an entry that is left out is sent as its siblings are, through their wrapper") {
  const Checked checked("a.f90", R"(module settings
  use mpi
  real(8) :: gain = 1, damping = 1
  logical :: verbose = .false.
  namelist /run/ gain, damping, verbose
contains
  subroutine share(x)
    real(8) :: x
    call MPI_Bcast(x, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierr)
  end subroutine
  subroutine relax(u)
    real(8) :: u(:)
    if (verbose) print *, damping
    u = gain * u * damping
  end subroutine
end module
program main
  use settings
  integer :: rank
  real(8) :: u(9)
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  if (rank == 0) read (10, run)  ! expect: missing-broadcast
  call share(gain)
  u = rank
  call relax(u)
  call MPI_Finalize(ierr)
  stop
end program
)");
  CHECK(checked.mismatches() == "");
  CHECK(checked.finding("missing-broadcast").message.find("'damping'. It is not broadcast as 'gain' is") !=
        std::string::npos);
  CHECK(checked.fixed("missing-broadcast").find("call share(gain)\n  call share(damping)\n") != std::string::npos);
}

TEST_CASE("a member that a constructor copies stays lacking") {
  expectMarks("a.cpp", cProgram(R"(
  Options options;
  if (rank == 0) scanf("%d %lf", &options.steps, &options.rate);  // expect: missing-broadcast
  MPI_Bcast(&options.steps, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const Model model(options);
  double mine = model.grow(rank), all;
  MPI_Allreduce(&mine, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  printf("%d %f", options.steps, all);
)",
                                R"(struct Options { int steps = 1; double rate = 2; };
struct Model {
  explicit Model(const Options& options) : rate(options.rate) {}
  double grow(double x) const { return rate * x; }
  double rate;
};)"));
}

const std::string sumToRoot = R"(static void total(double *x) {
  double sum;
  MPI_Reduce(x, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  *x = sum;
})";

TEST_CASE("a wrapper that reduces to the root is blamed only where other ranks use its result") {
  expectMarks("a.c", cProgram(R"(
  double shown = rank, norm = rank, *u = calloc(9, sizeof *u);
  total(&shown);
  if (rank == 0) printf("%f", shown);
  total(&norm);  // expect: result-off-root
  double scale = 1;
  if (argc > 1) scale = 1 / norm; else scale = 2;
  for (int k = 0; k < 3; k++) for (int j = 0; j < 3; j++) for (int i = 0; i < 9; i++) u[i] *= scale;
)",
                              sumToRoot));
}

TEST_CASE("what only the root needs is spared") {
  for (const char* body :
       {R"(double v[2] = {rank, rank}; total(&v[0]); total(&v[1]); if (rank == 0) printf("%f %f", v[0], v[1]);)",
        R"(double v[9] = {rank}; for (int i = 0; i < 9; i++) total(&v[i]); if (rank == 0) printf("%f", v[0]);)",
        R"(int ok = 1, n = 0, all; if (rank == 0) ok = scanf("%d", &n) == 1;
              MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);
              int failed = !ok; MPI_Allreduce(&failed, &all, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); printf("%d %d", all, n);)",
        R"(double scale = 1, *t = calloc(9, sizeof *t); int n = 9; if (rank == 0) scanf("%d %lf", &n, &scale);
              MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);
              for (int i = 0; i < 9; i++) t[i] = scale * i;
              MPI_Bcast(t, 9, MPI_DOUBLE, 0, MPI_COMM_WORLD); printf("%f %d", t[1], n);)",
        R"(double x = rank, y = 0; if (argc > 1) MPI_Reduce(&x, &y, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
              else MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
              if (argc <= 1) printf("%f", y);)",
        R"(double radii[9], sums[9] = {0}; if (rank == 0) for (int i = 0; i < 9; i++) scanf("%lf", &radii[i]);
              for (int i = 0; i < 9; i++) { double one = radii[i]; MPI_Bcast(&one, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD); radii[i] = one; }
              for (int i = 0; i < 9; i++) sums[0] += radii[i];
              printf("%f", sums[0]);)",
        R"(int mine[9], count = 0, copy[9];
              for (int i = 0; i < 9; i++) { int owner = i % size; if (rank == owner) mine[count++] = i; }
              for (int i = 0; i < count; i++) copy[i] = mine[i];
              printf("%d", count ? copy[0] : 0);)",
        R"(double x; if (rank == 0) scanf("%lf", &x);
              if (rank == 0) MPI_Send(&x, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
              else if (rank == 1) MPI_Recv(&x, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
              printf("%f", x);)",
        R"(int peer; if (rank == 0) peer = 1; if (rank == 1) peer = 0; if (rank < 2) printf("%d", peer);
              if (size == 2) MPI_Sendrecv_replace(&size, 1, MPI_INT, peer, 0, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);)",
        R"(int a, b, lengths[2] = {1, 1}; MPI_Aint at[2]; MPI_Datatype both;
              MPI_Get_address(&a, &at[0]); MPI_Get_address(&b, &at[1]); at[1] -= at[0]; at[0] = 0;
              MPI_Type_create_hindexed(2, lengths, at, MPI_INT, &both); MPI_Type_commit(&both);
              if (rank == 0) scanf("%d %d", &a, &b);
              MPI_Bcast(&a, 1, both, 0, MPI_COMM_WORLD); MPI_Type_free(&both); printf("%d %d", a, b);)",
        R"(int all[64];
              switch (rank) {
                case 0: { MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD); printf("%d", all[1]); break; }
                default: MPI_Gather(&rank, 1, MPI_INT, NULL, 1, MPI_INT, 0, MPI_COMM_WORLD);
              })",
        R"(int length; if (rank == 1) length = 8; else if (rank == 0) length = 9;
              if (rank != 2) for (int i = 0; i < length; i++) printf("%d", i);)",
        R"(MPI_Comm row, column; double x = rank, y, z;
              MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &row); MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &column);
              MPI_Reduce(&x, &y, 1, MPI_DOUBLE, MPI_SUM, 0, row); MPI_Reduce(&y, &z, 1, MPI_DOUBLE, MPI_SUM, 0, column);
              if (rank == 0) printf("%f", z);
              MPI_Comm_free(&row); MPI_Comm_free(&column);)"}) {
    expectMarks("a.c", cProgram(body, sumToRoot));
  }
}

TEST_CASE("a share is used where its total is never read") {
  expectMarks("a.c", cProgram(R"(
  double part = 0, all, mean;
  for (int i = rank; i < 9; i += size) part += 0.5 * i;
  MPI_Allreduce(&part, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  mean = part / 9;  // expect: missing-reduction
  MPI_Allreduce(MPI_IN_PLACE, &mean, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  printf("%f", mean);
)"));
}

TEST_CASE("remainders that are minded, and sums of extremes that are statistics, are spared") {
  for (const char* body :
       {R"(int mine = 103 / size; if (rank == 0) mine += 103 % size; printf("%d", mine);)",
        R"(int share = 103 / size; int last = rank == size - 1 ? 103 : (rank + 1) * share; printf("%d", last);)",
        R"(int share = 103 / size; for (int i = share * size; i < 103; i++) printf("%d", i);)",
        R"(double peak = 0, sum; for (int i = rank; i < 9; i += size) if (0.5 * i > peak) peak = 0.5 * i;
              MPI_Allreduce(&peak, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); printf("%f", sum / size);)"}) {
    expectMarks("a.c", cProgram(body));
  }
}

}  // namespace
}  // namespace mpils::test
