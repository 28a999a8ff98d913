// Each program has two forms, `[[where the hint is true|where something unread makes it false]]`.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "analysis/ide/refactoring.h"
#include "analysis/rules/proof/proof.h"
#include "tests/analysis/ranks/twins.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;

void checkTwins(const std::string& rule, const std::vector<SourceFile>& files) {
  for (const bool isTrue : {true, false}) {
    std::vector<SourceFile> form = files;
    for (SourceFile& file : form) file.text = twin(file.text, isTrue);
    INFO(form.back().text);
    const Checked checked(form);
    CHECK(checked.mismatches() == "");
    CHECK((std::ranges::count(checked.findings(), ruleNamed(rule), &Finding::rule) > 0) == isTrue);
  }
}

/// `between` stands between the setting of `n` and its broadcast.
void checkBroadcast(const std::string& between, const std::string& above = "", const std::string& name = "a.c") {
  checkTwins("redundant-communication", {{name, cProgram("  int n = 4, other = 0;\n" + between + R"(
  MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: redundant-communication
  printf("%d %d\n", n, other);)",
                                                         above)}});
}

void checkFortranBroadcast(const std::string& declarations, const std::string& between) {
  checkTwins("redundant-communication", {{"a.F90", fortranProgram(declarations, "  n = 4\n" + between + R"(
  call MPI_Bcast(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)  ! expect: redundant-communication
  print *, n)")}});
}

const std::string exchange = R"(
  MPI_Sendrecv(edge, 64, MPI_DOUBLE, (rank + 1) % size, 0, halo, 64, MPI_DOUBLE, (rank + size - 1) % size, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
)";
const std::string arrays = "  double halo[64], edge[64] = {0}, inner[4000];\n";
const std::string work = "  for (int i = 0; i < 4000; i++) inner[i] = i * 0.5;\n";
const std::string use = "  printf(\"%g\\n\", inner[3] + halo[3]);\n";

TEST_CASE("Advice holds in every build") {
  checkBroadcast("#ifdef TUNE\n  if (rank == 0) [[other|n]] = 9;\n#endif");
  checkBroadcast("#ifdef TRACE\n  [[printf(\"%d\", n)|tune(&n)]];\n#endif");
  checkBroadcast("#if [[0|LEVEL > 2]]\n  n = rank;\n#endif");
  checkBroadcast("  n = rank;\n[[|#ifndef FAST]]\n  n = 4;\n[[|#endif]]");
  checkBroadcast("  NOTE(n);",
                 "#ifdef TRACE\n#define NOTE(x) [[printf(\"%d\", x)|x += rank]]\n#else\n#define NOTE(x)\n#endif");
  checkBroadcast("[[|#ifdef SERIAL\n  if (rank == 0)\n#endif]]\n  n = 5;");
  checkBroadcast("  adjust(&n, rank);", R"(
[[|#ifdef BALANCE
static void adjust(int *n, int rank) { *n += rank; }
#else]]
static void adjust(int *n, int rank) { *n += 1; }
[[|#endif]])");
  checkFortranBroadcast("integer :: n, m", "#ifdef TUNE\n  if (rank == 0) [[m|n]] = 9\n#endif");
  checkFortranBroadcast("integer :: n, m\n#ifdef OVERLAY\n[[  integer :: k|  equivalence (n, m)]]\n#endif",
                        "  m = rank");
}

TEST_CASE("Advice doesn't rest on a value that the build chooses") {
  const std::string stride = "[[|#ifndef STRIDE]]\n#define STRIDE 1\n[[|#endif]]\n";
  checkTwins("per-element-collective",
             {{"a.F90", stride + fortranProgram("integer, parameter :: step = STRIDE\ninteger :: i, a(12), b(12)", R"(
  a = rank
  do i = 1, 12, step
    call MPI_Allreduce(a(i), b(i), 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)  ! expect: per-element-collective
  end do
  print *, b)")}});
  checkBroadcast("  n = [[BLOCK|BLOCK > 8 ? rank : 2]];", "#ifndef BLOCK\n#define BLOCK 1\n#endif");
}

TEST_CASE("Advice allows for code that runs without a call") {
  checkBroadcast("  n = block(rank);", "[[|__attribute__((weak))]] int block(int rank) { return 16; }");
  checkBroadcast("",
                 "[[|int MPI_Bcast(void *at, int n, MPI_Datatype type, int root, MPI_Comm comm) { puts(\"!\"); return "
                 "PMPI_Bcast(at, n, type, root, comm); }]]");
  checkFortranBroadcast("integer :: n", "[[|  call pick(rank, *20)]]\n  n = 5\n20 continue");
}

TEST_CASE("Code under the same #if as the call is in all of its builds") {
  checkTwins("redundant-communication", {{"a.c", cProgram(R"(
  int n = rank;
#ifndef [[QUICK|CHEAP]]
  n = 4;
#endif
#if !defined(QUICK)
  MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: redundant-communication
#endif
  printf("%d\n", n);)")}});
}

TEST_CASE("Advice allows for threads") {
  checkBroadcast(
      "#pragma omp parallel for reduction(+ : [[other|n]])\n  for (int i = 0; i < 9; i++) [[other|n]] += i;");
  checkFortranBroadcast("integer :: n, m", "!$ [[m|n]] = omp_get_max_threads()");
  checkBroadcast("  n = [[8|atoi(getenv(\"BLOCK\"))]];");
  checkBroadcast("  if ([[size|argc]] > 3) n = 8;");
}

TEST_CASE("Advice allows for addresses that escape, callbacks and handlers") {
  checkBroadcast("  [[|long at = (long)&n; *(int *)at = rank;]]");
  checkBroadcast("  [[|keep(&n); n = 4; poll();]]", "void keep(int *); void poll(void);");
  checkBroadcast("  [[|std::function<void()> read = [rank, &n] { n = rank; }; read();]]", "#include <functional>",
                 "a.cpp");
  checkBroadcast("  try { if (rank == 0) load(); } catch (...) { n = 9; [[MPI_Abort(MPI_COMM_WORLD, 1);|]] }",
                 "static void load() { if (!fopen(\"in\", \"r\")) throw 1; }", "a.cpp");
  checkTwins("redundant-communication", {{"a.c", cProgram(R"(
  signal(SIGUSR1, handle);
  stop = 0;
  MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: redundant-communication
  printf("%d\n", stop);)",
                                                          R"(#include <signal.h>
static int stop, seen;
static void handle(int number) { [[seen|stop]] = 1; })")}});
}

TEST_CASE("A buffer is judged by all the bytes that are sent") {
  checkTwins("redundant-communication", {{"a.c", cProgram(R"(
  struct { int dims, nx; } grid;
  grid.dims = 2;
  grid.nx = rank;
  share(&grid.dims, [[1|2]]);
  printf("%d %d\n", grid.dims, grid.nx);)",
                                                          R"(
static void share(int *first, int count) {
  MPI_Bcast(first, [[1|count]], MPI_INT, 0, MPI_COMM_WORLD);  // expect: redundant-communication
})")}});
}

TEST_CASE("The length of a string reads its variable") {
  checkTwins("unused-result", {{"a.f90", R"(
module layout
  integer :: width = 2
contains
  subroutine heading()
    character(len=[[8|width]]) :: title
    title = 'temperature'
    print *, title
  end subroutine
end module
program main
  use mpi
  use layout
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, mine, ierr)
  call MPI_Allreduce(mine, width, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, ierr)  ! expect: unused-result
  call heading()
  call MPI_Finalize(ierr)
end program
)"}});
}

TEST_CASE("A call whose arguments have effects stays") {
  checkTwins("redundant-communication", {{"a.c", cProgram(R"(
  int n = 4, calls = 0;
  MPI_Bcast(&n, 1, MPI_INT, [[0|0 * calls++]], MPI_COMM_WORLD);  // expect: redundant-communication
  printf("%d %d\n", n, calls);)")}});
}

TEST_CASE("A collective that orders the use of a file stays") {
  checkTwins("redundant-communication", {{"a.c", cProgram(R"(
  int ready = 1;
  if (rank == 0) fclose(fopen("table", "w"));
  MPI_Bcast(&ready, 1, MPI_INT, 0, MPI_COMM_WORLD);  // expect: redundant-communication
  if (ready) [[puts("ready")|fclose(fopen("table", "r"))]];)")}});
  checkTwins("unused-result", {{"a.c", cProgram(R"(
  int all;
  if (rank == 0) fclose(fopen("table", "w"));
  MPI_Allreduce(&rank, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // expect: unused-result
  [[if (rank == 0)|]] fclose(fopen("table", "r"));)")}});
}

TEST_CASE("Advice in an exported routine holds for any caller") {
  const SourceFile main{"main.c", cProgram("  int n = 4;\n  share(&n);\n  printf(\"%d\", n);", "void share(int *);")};
  const std::string share = "#include <mpi.h>\nvoid share(int *n) { MPI_Bcast(n, 1, MPI_INT, 0, MPI_COMM_WORLD); }\n";
  CHECK(Checked({main, {"share.c", share}}).findings().empty());
  CHECK(Checked("main.c", main.text + share).findings().at(0).rule == RuleId::RedundantCommunication);

  const std::string total = R"(
void total(int *part, MPI_Comm comm, int root) {
  int sum;
  MPI_Reduce(part, &sum, 1, MPI_INT, MPI_SUM, [[0|root]], comm);  // expect: reduce-then-broadcast
  MPI_Bcast(&sum, 1, MPI_INT, [[0|root]], comm);
  *part = sum;
})";
  const SourceFile caller{"main.c", cProgram("  total(&rank, MPI_COMM_WORLD, 0);\n  printf(\"%d\", rank);",
                                             "void total(int *, MPI_Comm, int);")};
  checkTwins("reduce-then-broadcast", {caller, {"total.c", "#include <mpi.h>" + total}});
  const Checked shared({caller, {"total.c", "#include <mpi.h>" + twin(total, true)}});
  CHECK_FALSE(shared.fixes("reduce-then-broadcast").at(0).safe);
  const Checked own("main.c",
                    cProgram("  total(&rank, MPI_COMM_WORLD, 0);\n  printf(\"%d\", rank);", twin(total, true)));
  CHECK(own.fixes("reduce-then-broadcast").at(0).safe);
}

TEST_CASE("Messages are a collective only if no input chooses who takes part") {
  checkTwins("hand-written-collective", {{"a.c", cProgram(R"(
  int token = rank, workers = [[size|argc > 1 ? atoi(argv[1]) : size ]], steps = argc > 2 ? atoi(argv[2]) : 2;
  for (int step = 0; step < steps; step++) {
    if (rank == 0) {
      for (int p = 1; p < workers; p++) MPI_Send(&token, 1, MPI_INT, p, 0, MPI_COMM_WORLD);  // expect: hand-written-collective
    } else if (rank < workers) {
      MPI_Recv(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    printf("%d\n", token++);
  })")}});
}

TEST_CASE("A call goes before a loop only if the loop runs") {
  const Checked checked("a.c", cProgram(R"(
  double dt = rank, time = 0;
  int steps = atoi(argv[1]);
  for (int step = 0; step < steps; step++) {
    MPI_Bcast(&dt, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    time += dt;
  }
  printf("%g %g\n", time, dt);)"));
  CHECK_THAT(
      checked.fixed("loop-invariant-communication"),
      ContainsSubstring("  if (0 < steps) {\n    MPI_Bcast(&dt, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);\n  }\n  for ("));
}

TEST_CASE("Lines that a fix adds get the #if of their call") {
  const Checked checked("a.c", cProgram(arrays + R"(
  MPI_Request request;
#ifndef ALONE
  MPI_Irecv(halo, 64, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
  MPI_Send(edge, 64, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD);
#endif
)" + work + use));
  CHECK_THAT(checked.fixed("pending-buffer-access"),
             ContainsSubstring("#ifndef ALONE\n  MPI_Wait(&request, MPI_STATUS_IGNORE);\n#endif\n"));
}

TEST_CASE("The wait of an overlap comes before code that another build has") {
  const Checked checked("a.c",
                        cProgram(arrays + exchange + work + "#ifdef WALL\n  halo[0] = 1;\n#endif\n" + work + use));
  const std::string fixed = checked.fixed("nonblocking-overlap");
  CHECK(fixed.find("MPI_Waitall") < fixed.find("#ifdef WALL"));
  CHECK(checked.fixes("nonblocking-overlap").at(0).safe);
}

TEST_CASE("A rewrite that is asked for says what unread code is in its way") {
  const Checked checked("a.c", cProgram(arrays + "#pragma omp parallel\n#pragma omp master\n  {\n  @@" +
                                        exchange.substr(3) + work + "  }\n" + use));
  ide::Driver driver({});
  const auto call = ide::callAt(checked.snapshot(), checked.cursors().at(0));
  const std::vector<ide::TriedFix> tried = ide::tryRefactorings(driver, checked.snapshot(), call.value(), {});
  CHECK_THAT(tried.at(0).objection, ContainsSubstring("the directive on line 11 brings in threads"));
}

TEST_CASE("A fix of a fault is safe only if it is so in every build") {
  const std::string sends = R"(
  int out = rank, in;
  MPI_Send(&out, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
[[|#ifdef COUNT
  out++;
#endif]]
  MPI_Recv(&in, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);)";
  CHECK(Checked("a.c", cProgram(twin(sends, true))).fixes("deadlock").at(0).safe);
  CHECK(std::ranges::none_of(Checked("a.c", cProgram(twin(sends, false))).fixes("deadlock"), &Fix::safe));
}

TEST_CASE("A call that is switched off excuses only the values that it could move") {
  checkTwins("missing-broadcast", {{"a.c", cProgram(R"(
  int n, seed = 0;
  if (rank == 0) scanf("%d", &n);  // expect: missing-broadcast
#ifdef EXTRA
  MPI_Bcast(&[[seed|n]], 1, MPI_INT, 0, MPI_COMM_WORLD);
#endif
  printf("%d %d\n", n, seed);)")}});
  checkTwins("missing-broadcast", {{"a.F90", R"(
module settings
  use mpi
  integer :: n, seed
contains
  subroutine share(value)
    integer :: value, ierr
#ifdef EXTRA
    call MPI_Bcast(value, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
#endif
  end subroutine
end module
program main
  use settings
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, ierr)
  if (me == 0) read *, n  ! expect: missing-broadcast
  call share([[seed|n]])
  print *, n
  call MPI_Finalize(ierr)
end program
)"}});
}

TEST_CASE("The model's advice stands only where no unread code is near") {
  for (const bool isTrue : {true, false}) {
    const Checked checked("a.c", cProgram(twin("[[|\n#ifdef LOG\n  puts(\"go\");\n#endif\n]]", isTrue) +
                                          "  @@MPI_Barrier(MPI_COMM_WORLD);"));
    Location call = checked.cursors().front();
    call.end += 1;
    CHECK(rules::isAccountedFor(checked.analysis().context(), call) == isTrue);
  }
}

}  // namespace
}  // namespace mpils::test
