// What edits, programs and fixes share, and that sharing changes nothing.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "analysis/ide/driver.h"
#include "analysis/ide/dump.h"
#include "analysis/ide/fixing.h"
#include "analysis/store/tally.h"
#include "tests/support/checked.h"
#include "tests/support/random_edit.h"

namespace mpils::ide {
namespace {

using store::Work;
using test::cProgram;
using test::SourceFile;

const std::string header = R"(#include <mpi.h>
typedef struct { int rank, size, n; double *u, *v; MPI_Comm comm; } Grid;
extern int steps;
void set_up(Grid *g, int n);
void exchange(Grid *g);
void relax(Grid *g);
double norm(Grid *g);
int depth(int n);
)";

const std::string library = R"(#include <stdlib.h>
#include "grid.h"
#include <format>
int steps = 3;
void set_up(Grid *g, int n) {
  g->comm = MPI_COMM_WORLD;
  MPI_Comm_rank(g->comm, &g->rank);
  MPI_Comm_size(g->comm, &g->size);
  g->n = n;
  g->u = calloc(n + 2, sizeof(double));
  g->v = calloc(n + 2, sizeof(double));
  if (g->rank == 0) steps = atoi(getenv("STEPS"));
  MPI_Bcast(&steps, 1, MPI_INT, 0, g->comm);
}
void exchange(Grid *g) {
  int left = (g->rank + g->size - 1) % g->size;
  int right = (g->rank + 1) % g->size;
  MPI_Sendrecv(&g->u[1], 1, MPI_DOUBLE, left, 7, &g->u[g->n + 1], 1, MPI_DOUBLE, right, 7, g->comm, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&g->u[g->n], 1, MPI_DOUBLE, right, 8, &g->u[0], 1, MPI_DOUBLE, left, 8, g->comm, MPI_STATUS_IGNORE);
}
)";

const std::string numerics = R"(#include "grid.h"
void relax(Grid *g) {
  for (int i = 1; i <= g->n; i++)
    g->v[i] = 0.5 * (g->u[i - 1] + g->u[i + 1]);
  for (int i = 1; i <= g->n; i++)
    g->u[i] = g->v[i] + g->rank;
}
double norm(Grid *g) {
  double part = 0, total = 0;
  for (int i = 1; i <= g->n; i++)
    part += g->u[i] * g->u[i];
  MPI_Allreduce(&part, &total, 1, MPI_DOUBLE, MPI_SUM, g->comm);
  return total;
}
static int deeper(int n) { return depth(n - 1) + 1; }
int depth(int n) { return n > 0 ? deeper(n) : 0; }
)";

const std::vector<SourceFile> gridProject{
    {"library.c", library},
    {"numerics.c", numerics},
    {"one.c", cProgram("Grid g;\nset_up(&g, 100);\nfor (int t = 0; t < steps; t++) {\nexchange(&g);\nrelax(&g);\n"
                       "if (norm(&g) < 1e-9) break;\n}\n",
                       "#include \"grid.h\"")},
    {"two.c",
     cProgram("Grid g;\nset_up(&g, depth(3));\nexchange(&g);\nrelax(&g);\nif (rank == 0) steps = 1;\nnorm(&g);\n",
              "#include \"grid.h\"")},
    {"grid.h", header}};

const std::vector<SourceFile> commonProject{
    {"setup.f90",
     "subroutine set_up\ninclude 'mpif.h'\ncommon /par/ me, np, nit\ncall mpi_comm_rank(mpi_comm_world, me, ierr)\n"
     "call mpi_comm_size(mpi_comm_world, np, ierr)\nif (me == 0) read *, nit\n"
     "call mpi_bcast(nit, 1, mpi_integer, 0, mpi_comm_world, ierr)\nend\n"},
    {"sum.f90",
     "subroutine total(x)\ninclude 'mpif.h'\ncommon /par/ node, nodes, last\npart = x + node\ndo i = 1, last\n"
     "call mpi_allreduce(part, x, 1, mpi_real, mpi_sum, mpi_comm_world, ierr)\npart = x * 2\nend do\nend\n"},
    {"one.f90", test::fortranProgram("real :: x", "x = 1\ncall set_up\ncall total(x)\nprint *, x")},
    {"two.f90", test::fortranProgram("real :: y", "call set_up\ny = rank\nif (y > -1) call total(y)\ncall total(y)")}};

class Project {
 public:
  explicit Project(const std::vector<SourceFile>& files) : scratch_(files) {
    request.targets = {.root = {Name(scratch_.folder()), true}, .folders = {Name(scratch_.folder())}};
    for (const SourceFile& file : files) set(file.name, file.text);
  }

  Text& text(const std::string& name) { return request.buffers[Name(scratch_.path(name))]; }
  void set(const std::string& name, std::string bytes) { text(name) = std::make_shared<SourceText>(std::move(bytes)); }

  store::Tally analyse() {
    const store::Tally before = store::tally();
    request.earlier = driver.analyse(request);
    return store::tally() - before;
  }

  store::Tally replace(const std::string& name, const std::string& old, const std::string& replacement) {
    std::string bytes = text(name)->bytes();
    set(name, bytes.replace(bytes.find(old), old.size(), replacement));
    return analyse();
  }

  std::string dumpAll() const {
    std::string all;
    for (const std::string_view layer : dumpedLayers) all += dump(*request.earlier, layer);
    return all;
  }

  Driver driver{{.isInteractive = true}};
  Request request;

 private:
  test::Scratch scratch_;
};

TEST_CASE("Programs share the work on their library") {
  const store::Tally work = Project(gridProject).analyse();
  const size_t functions = 8;
  CHECK(work[Work::Slice] == functions);
  CHECK(work[Work::Effects] < 2 * functions);
}

TEST_CASE("An edit recomputes only what depends on it") {
  Project project(gridProject);
  project.analyse();
  SECTION("moving every function recomputes nothing") {
    CHECK(project.replace("library.c", "int steps", "// A comment.\nint steps").counts == store::Tally().counts);
  }
  SECTION("numerics rerun no ranks, and stop at the summary") {
    const store::Tally work = project.replace("numerics.c", "0.5 * (", "0.25 * (");
    CHECK(work[Work::Run] == 0);
    CHECK(work[Work::Slice] == 1);
    CHECK(work[Work::Effects] == 1);
    CHECK(work[Work::Summary] == 0);
    CHECK(work[Work::Aliases] == 0);
  }
  SECTION("a tag reruns the ranks, and leaves the callers' effects alone") {
    const store::Tally work = project.replace("library.c", "left, 7,", "left, 9,");
    CHECK(work[Work::Run] > 0);
    CHECK(work[Work::Effects] == 1);
    CHECK(dump(*project.request.earlier, "detections").find("tag-mismatch") != std::string::npos);
  }
  SECTION("an edit to one program leaves the other's analysis as it is") {
    const auto before = project.request.earlier->analyses;
    project.replace("two.c", "depth(3)", "depth(4)");
    CHECK(project.request.earlier->analyses.at(0) == before.at(0));
    CHECK(project.request.earlier->analyses.at(1) != before.at(1));
  }
}

TEST_CASE("After seeded edits across files and programs, every layer is as a fresh start makes it") {
  const std::vector<SourceFile> files = GENERATE(gridProject, commonProject);
  Project project(files);
  project.analyse();
  std::mt19937 random(GENERATE(1, 2));  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::pair<Buffers, std::string>> steps;
  for (int step = 0; step < 25; ++step) {
    const SourceFile& file = files[random() % 4];
    project.set(file.name, random() % 3 == 0 ? file.text : test::edited(*project.text(file.name), random));
    project.analyse();
    steps.emplace_back(project.request.buffers, project.dumpAll());
  }
  for (const auto& [buffers, incremental] : steps) {
    // The store forgets what no analysis uses.
    project.request.earlier.reset();
    project.request.buffers = buffers;
    REQUIRE(project.analyse()[Work::Effects] > 0);
    REQUIRE(project.dumpAll() == incremental);
  }
}

TEST_CASE("A later process analyses only the programs that have changed, and reports the same") {
  const test::Scratch scratch(gridProject), cache;
  scratch.write("one.c", cProgram("if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);"));
  const auto check = [&](const std::string& cacheFolder) {
    Driver driver({.cacheFolder = cacheFolder});
    const store::Tally before = store::tally();
    const Name folder(scratch.folder());
    const auto snapshot = driver.analyse({.targets = {.root = {folder, true}, .folders = {folder}}});
    const std::vector<FileReport> reports = driver.reportsWithFixes(*snapshot);
    return std::pair(encode(reports), (store::tally() - before)[Work::Run]);
  };
  check(cache.folder());
  scratch.write("numerics.c", "// A comment.\n" + numerics);
  const auto [reports, runs] = check(cache.folder());
  const auto [freshReports, freshRuns] = check("");
  CHECK(reports == freshReports);
  CHECK(runs < freshRuns);
  CHECK(check(cache.folder()).second < runs);
}

TEST_CASE("While a project is still being parsed, the open file gets the findings that need no callers") {
  std::vector<SourceFile> files{{"main.c", cProgram("f0(); f1(); f2(); f3(); f4(); f5();")}};
  for (int index = 0; index < 6; ++index)
    files.push_back({std::format("f{}.c", index), std::format("void f{}(void) {{}}\n", index)});
  const test::Scratch scratch(files);
  const Name path(scratch.path("main.c"));
  const auto text = std::make_shared<SourceText>(
      cProgram("float x[2];\nf0(); f1(); f2(); f3(); f4(); f5();\nMPI_Bcast(x, 1, MPI_INT, 0, MPI_COMM_WORLD);\n"
               "if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);"));
  Request request{.targets = {.root = {Name(scratch.folder()), true}, .files = {path}}};
  request.buffers[path] = text;
  request.mayWait = false;
  const auto snapshot = Driver({.isInteractive = true}).analyse(request);
  REQUIRE(snapshot->isPending);
  REQUIRE(snapshot->report(path)->findings.size() == 1);
  CHECK(snapshot->report(path)->findings[0].rule == RuleId::BufferTypeMismatch);
}

TEST_CASE("Ten times the fixes take no more analyses") {
  const auto runsToFix = [](int count) {
    std::string helpers, calls;
    for (int index = 0; index < count; ++index) {
      const std::string name = "step" + std::to_string(index);
      helpers += "static void " + name +
                 "(double *x) {\n  MPI_Barrier(MPI_COMM_WORLD);\n  *x += 1;\n"
                 "  MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);\n}\n";
      calls += name + "(&x);\n";
    }
    Project project({{"main.c", cProgram("double x = rank;\n" + calls + "if (x < 0) return 1;", helpers)}});
    const store::Tally before = store::tally();
    CHECK(fixAll(project.driver, project.request, {}).count == size_t(count));
    return (store::tally() - before)[Work::Run];
  };
  CHECK(runsToFix(40) <= runsToFix(4));
}

TEST_CASE("Of barriers that each rely on the next, fixing keeps the one that orders the output") {
  std::string body = "if (rank == 0) puts(\"first\");\n";
  for (int index = 0; index < 6; ++index) body += "MPI_Barrier(MPI_COMM_WORLD);\n";
  Project project({{"main.c", cProgram(body + "if (rank == 1) puts(\"second\");", "#include <stdio.h>")}});
  CHECK(fixAll(project.driver, project.request, {}).count == 5);
}

}  // namespace
}  // namespace mpils::ide
