// What the checker knows of the exchange library. No program here has its header or module on its path.
#include "analysis/mpi/plans.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "analysis/ide/driver.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

/// Entries 0 and 7 of each rank are its neighbours' too.
std::string withPlan(const std::string& body) {
  return cProgram(R"(
  mpils_plan plan, other;
  int64_t ids[8];
  double u[8], v[8];
  for (int i = 0; i < 8; i++) ids[i] = (7 * rank + i) % (7 * size), u[i] = v[i] = rank;
  if (mpils_plan_from_ids(MPI_COMM_WORLD, 8, ids, &plan) != MPILS_SUCCESS) MPI_Abort(MPI_COMM_WORLD, 1);
#define BEGIN mpils_exchange_begin(plan, u, 1, MPI_DOUBLE, MPI_SUM)
)" + body + "\n",
                  "#include <mpils/exchange.h>");
}

std::string withPoints(const std::string& body, const std::string& binding) {
  std::string text = fortranProgram("type(mpils_plan) :: plan\ndouble precision :: x(8), u(8)\ninteger :: i", R"(
  do i = 1, 8
    x(i) = 7 * rank + i
  end do
  u = rank
  call mpils_plan_from_points(MPI_COMM_WORLD, 8, 1, x, 1d-6, [7d0 * nranks], plan, ierr)
  call mpils_plan_set_transport(plan, MPILS_NEIGHBOR)
)" + body + "\n",
                                    binding);
  return text.insert(text.find('\n') + 1, "  use mpils_exchange\n");
}

void expectMarks(const std::string& name, const std::string& text) {
  INFO(text);
  const Checked checked(name, text);
  CHECK(checked.mismatches() == "");
  CHECK(checked.notes() == "");
}

std::string outputOnThreeRanks(const SourceFile& file) {
  const Scratch scratch({file});
  const std::string compiler = file.name.ends_with(".c") ? "mpicc" : file.name.ends_with(".cpp") ? "mpicxx" : "mpifort";
  const Outcome built = run({compiler, file.name, "-I", HEADER_FOLDER, "-I", MODULE_FOLDER, "-L", LIBRARY_FOLDER,
                             "-lmpils_exchange", "-o", "program"},
                            scratch.folder());
  if (built.status != 0) return built.errors;
  const Outcome ran = run({"MPIR_CVAR_CH4_PROGRESS_THROTTLE=1", "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=1",
                           "MPIEXEC_TIMEOUT=60", "mpiexec", "-n", "3", "./program"},
                          scratch.folder());
  return ran.output + ran.errors;
}

TEST_CASE("The table agrees with the library's header and module") {
  const std::string header(mpi::planHeader());
  const std::string module = readFile("runtime/exchange/mpils_plans.f90");
  size_t declared = 0;
  for (size_t at = 0; (at = header.find("\nint mpils_", at + 1)) != std::string::npos; ++declared) {
    const size_t open = header.find('(', at);
    const mpi::Routine* routine = mpi::findRoutine(header.substr(at + 5, open - at - 5));
    REQUIRE(routine);
    const std::string parameters = header.substr(open, header.find(')', open) - open) + ",";
    CHECK(std::ranges::count(parameters, ',') == std::ssize(routine->parameters));
    for (const mpi::Parameter& parameter : routine->parameters) {
      CHECK(parameters.find(" " + std::string(parameter.name) + ",") != std::string::npos);
    }
  }
  CHECK(declared + 1 == mpi::planRoutines().size());
  for (const std::string name :
       {"MPILS_AUTO", "MPILS_ONE_SIDED", "MPILS_SUCCESS", "MPILS_ERR_CHAIN", "MPILS_ERR_MPI"}) {
    CHECK(module.find(name + " = " + std::to_string(*mpi::planConstant(name))) != std::string::npos);
  }
}

TEST_CASE("Correct uses of plans are silent") {
  expectMarks("poisson.c", readFile("examples/exchange/poisson.c"));
  CHECK(Checked("heat.f90", readFile("examples/exchange/heat.f90")).mismatches() == "");
  for (const char* name : {"a.c", "a.cpp"}) {
    expectMarks(name, withPlan(R"(
  mpils_plan_from_ids(MPI_COMM_WORLD, 8, ids, &other);
  for (int step = 0; step < 1000; step++) {
    BEGIN;
    mpils_exchange_begin(other, v, 1, MPI_DOUBLE, MPI_MAX);
    for (int i = 1; i < 7; i++) u[i] += v[i];
    for (int done = 0; !done;) mpils_exchange_progress(plan, &done);
    mpils_exchange_end(other);
    mpils_exchange_end(plan);
    u[0] = u[7];
  }
  if (rank == 0) {
    mpils_exchange(plan, u, 1, MPI_DOUBLE, MPI_SUM);
  } else {
    BEGIN;
    mpils_exchange_end(plan);
  }
  mpils_plan_free(&plan);
  mpils_plan_free(&plan);)"));
  }
}

TEST_CASE("Faults with plans in C") {
  for (const char* body : {
           "if (rank == 0) mpils_exchange(plan, u, 1, MPI_DOUBLE, MPI_SUM);  // expect: skipped-collective",
           "if (rank == 0) mpils_plan_from_ids(MPI_COMM_WORLD, 8, ids, &other);  // expect: skipped-collective",
           "if (rank == 0) mpils_plan_set_owned(plan, NULL);  // expect: collective-order-mismatch\n"
           "mpils_plan_free(&plan);",
           "mpils_exchange(plan, u, 1, MPI_DOUBLE, rank ? MPI_SUM : MPI_MAX);  // expect: operator-mismatch",
           "mpils_exchange(plan, u, 2, MPI_DOUBLE, MPI_SUM);  // expect: buffer-overflow",
           "mpils_exchange(plan, u, 1, MPI_INT, MPI_SUM);  // expect: buffer-type-mismatch",
           "BEGIN;\nv[0] = u[0];  // expect: pending-buffer-access\nmpils_exchange_end(plan);",
           "BEGIN;\nfor (int i = 1; i < 8; i++) u[i] = 0;  // expect: pending-buffer-access\nmpils_exchange_end(plan);",
           "double *w = calloc(8, 8);\nmpils_exchange_begin(plan, w, 1, MPI_DOUBLE, MPI_SUM);\n"
           "free(w);  // expect: pending-buffer-released\nmpils_exchange_end(plan);",
           "BEGIN;  // expect: missing-wait",
           "BEGIN;\nBEGIN;  // expect: plan-misuse",
           "mpils_exchange_end(plan);  // expect: plan-misuse",
           "mpils_exchange_end(other);  // expect: plan-misuse",
           "other = plan;\nmpils_plan_free(&plan);\nmpils_plan_set_owned(other, NULL);  // expect: plan-misuse",
           "mpils_exchange(plan, ids, 1, MPI_INT64_T, MPI_BOR);  // expect: plan-misuse",
           "double w[16] = {0};\nmpils_exchange(plan, w, rank ? 1 : 2, MPI_DOUBLE, MPI_SUM);  // expect: plan-misuse",
           "for (int i = 0; i < 9; i++) mpils_plan_from_ids(MPI_COMM_WORLD, 8, ids, &plan);  // expect: leaked-handle",
       }) {
    const std::string text = withPlan(body);
    INFO(text);
    CHECK(Checked("a.c", text).mismatches() == "");
  }
}

TEST_CASE("Plans in Fortran") {
  const std::string begin = "call mpils_exchange_begin(plan, u, 1, MPI_DOUBLE_PRECISION, MPI_SUM)\n";
  const std::string end = "\ncall mpils_exchange_end(plan, ierr)\ncall mpils_plan_free(plan)";
  for (const char* binding : {"mpif.h", "mpi_f08"}) {
    expectMarks("a.f90", withPoints(begin + "u(2:7) = 2 * u(2:7)" + end, binding));
    expectMarks("a.f90", withPoints(begin + "u(8) = 0  ! expect: pending-buffer-access" + end, binding));
  }
  expectMarks(
      "a.f90",
      withPoints(
          "if (rank == 1) call mpils_exchange_values(plan, u, 1, MPI_REAL8, MPI_MAX)  ! expect: skipped-collective",
          "mpi"));
}

TEST_CASE("An exchange is ended before its values are used") {
  const std::string begin = "mpils_exchange_begin(plan, u, 1, MPI_DOUBLE, MPI_SUM);\n";
  const std::string use = "if (rank == 0) printf(\"%g\\n\", u[7]);\n";
  const std::string end = "mpils_exchange_end(plan);\n";
  for (const std::string& body : {begin + use + end, begin + use}) {
    const Checked checked("a.c", withPlan(body));
    CHECK(outputOnThreeRanks(checked.fixedFiles("pending-buffer-access").front()) == "1\n");
  }
}

TEST_CASE("A missing halo exchange can be made with a plan, which only an editor offers") {
  ide::Driver editor({.isInteractive = true});
  const std::vector<SourceFile> programs{{"a.c", cProgram(R"(
  int n = 24 / size, sum = 0, all;
  int *u = calloc(n + 2, sizeof *u), *next = calloc(n + 2, sizeof *next);
  for (int i = 1; i <= n; i++) u[i] = rank * n + i;
  for (int step = 0; step < 2; step++) {
    for (int i = 1; i <= n; i++) next[i] = u[i - 1] + u[i + 1];
    for (int i = 1; i <= n; i++) u[i] = next[i];
  }
  for (int i = 1; i <= n; i++) sum += u[i];
  MPI_Reduce(&sum, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d\n", all);
)")},
                                         {"a.f",
                                          "      PROGRAM\r\n"
                                          "     &  SWEEP\r\n"
                                          "      INCLUDE 'mpif.h'\r\n"
                                          "      REAL U(2, 0:25), V(2, 24)\r\n"
                                          "      CALL MPI_INIT(IERR)\r\n"
                                          "      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)\r\n"
                                          "      CALL MPI_COMM_SIZE(MPI_COMM_WORLD, NP, IERR)\r\n"
                                          "      N = 24 / NP\r\n"
                                          "      U = 0\r\n"
                                          "      DO 10 J = 1, N\r\n"
                                          "   10 U(:, J) = ME * N + J\r\n"
                                          "      DO 30 K = 1, 2\r\n"
                                          "        DO 20 J = 1, N\r\n"
                                          "          V(:, J) = U(:, J - 1) + U(:, J + 1)\r\n"
                                          "   20   CONTINUE\r\n"
                                          "        U(:, 1:N) = V(:, 1:N)\r\n"
                                          "   30 CONTINUE\r\n"
                                          "      MINE = NINT(SUM(U(2, 1:N)))\r\n"
                                          "      CALL MPI_REDUCE(MINE, NALL, 1, MPI_INTEGER, MPI_SUM, 0,\r\n"
                                          "     &                MPI_COMM_WORLD, IERR)\r\n"
                                          "      IF (ME .EQ. 0) PRINT '(I0)', NALL\r\n"
                                          "      CALL MPI_FINALIZE(IERR)\r\n"
                                          "      END\r\n"}};
  for (const SourceFile& program : programs) {
    const Checked checked({program});
    CHECK(checked.fixes("missing-halo-exchange").size() == 1);
    const std::vector<Fix> fixes = editor.verifiedFixes(checked.snapshot(), checked.finding("missing-halo-exchange"));
    const SourceFile fixed{program.name, applyEdits(program.text, fixes.at(1).edits).value_or("")};
    INFO(fixed.text);
    CHECK(fixed.text.find("Sendrecv") == std::string::npos);
    CHECK(outputOnThreeRanks(fixed) == "1125\n");
  }
}

}  // namespace
}  // namespace mpils::test
