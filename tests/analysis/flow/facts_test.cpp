// Control flow, memory and spread, asked about the statements and variables that `@@` marks.
#include "analysis/flow/facts.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "analysis/base/markdown.h"
#include "analysis/ide/hover/hover.h"
#include "analysis/ir/walk.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

using flow::NodeId;

struct Marked {
  Marked(const std::string& name, const std::string& text) : checked(name, text) {}

  const flow::Facts& facts() const { return checked.analysis().context().facts; }

  const ir::Function& function(size_t cursor) const {
    for (const ir::Function* each : facts().program().functions) {
      if (facts().program().locate(*each).contains(checked.cursors().at(cursor).begin)) return *each;
    }
    throw std::logic_error("the cursor is in no function");
  }

  /// The outermost statement that begins at the cursor.
  const ir::Stmt& stmt(size_t cursor) const {
    const ir::Stmt* found = nullptr;
    ir::forEachStmt(function(cursor).body, [&](const ir::Stmt& each) {
      if (!found && facts().program().locate(function(cursor), each.span).begin == checked.cursors()[cursor].begin)
        found = &each;
    });
    if (!found) throw std::logic_error("no statement begins at the cursor");
    return *found;
  }

  flow::Effects effects(size_t cursor) const { return facts().effectsOf(function(cursor), stmt(cursor)); }
  bool conflict(size_t left, size_t right) const { return facts().conflict(effects(left), effects(right)); }
  flow::GuardKind guard(size_t cursor) const { return facts().guardOf(function(cursor), stmt(cursor)).kind; }

  std::string hover(size_t cursor) const {
    const Location place = checked.cursors().at(cursor);
    const auto found = hover::hoverAt(checked.analysis().context(), place.path, place.begin);
    return found ? found->markdown : "";
  }

  Checked checked;
};

#define CHECK_HAS(text, part)                     \
  do {                                            \
    const std::string whole = text;               \
    INFO(whole);                                  \
    CHECK(whole.find(part) != std::string::npos); \
  } while (false)

bool reachesExitWithout(const flow::Cfg& cfg, NodeId from, NodeId avoided) {
  std::vector<bool> seen(cfg.nodes().size());
  std::vector<NodeId> pending{from};
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (id == avoided || seen[id]) continue;
    seen[id] = true;
    pending.insert(pending.end(), cfg[id].successors.begin(), cfg[id].successors.end());
  }
  return seen[flow::Cfg::exit];
}

std::vector<ir::Stmt> randomBody(std::mt19937& random, int depth) {
  using enum ir::StmtKind;
  static constexpr ir::StmtKind kinds[] = {Expression, Goto, Label, Return, Break, Continue, If, If, While, DoWhile};
  std::vector<ir::Stmt> body(random() % 4);
  for (ir::Stmt& stmt : body) {
    stmt.kind = kinds[random() % (depth < 3 ? std::size(kinds) : 6)];
    stmt.label = Name(std::to_string(random() % 3));
    stmt.exprs.emplace_back();
    if (stmt.kind == If || ir::isLoop(stmt)) stmt.body = randomBody(random, depth + 1);
    if (stmt.kind == If) stmt.otherwise = randomBody(random, depth + 1);
  }
  return body;
}

TEST_CASE("post-dominators and cycles agree with their definitions") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const ir::Function function{.body = randomBody(random, 0)};
    const flow::Cfg cfg(function, [](const ir::Expr&) { return false; });
    for (const NodeId id : cfg.order()) {
      if (!cfg.reachesExit(id)) continue;
      std::vector<bool> isOnChain(cfg.nodes().size());
      for (NodeId each = id; each != flow::noNode; each = cfg[each].postDominator) isOnChain[each] = true;
      for (const NodeId other : cfg.order()) REQUIRE(isOnChain[other] == !reachesExitWithout(cfg, id, other));
      for (const NodeId next : cfg[id].successors)
        REQUIRE((cfg.positionOf(next) > cfg.positionOf(id) || cfg.isInCycle(id)));
    }
  }
}

TEST_CASE("accesses are told apart by field, range and pointer") {
  const Marked marked("a.c", cProgram(R"(
  int n = 8 + size;
  struct Grid grid = {0};
  double *u = calloc(n + 2, 8), *v = calloc(n + 2, 8), *either = rank ? u : v;
  @@MPI_Recv(&u[n + 1], 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  @@for (int i = 1; i < n; i++) v[i] = u[i - 1] + u[i + 1];
  @@for (int i = 1; i <= n; i++) v[i] = u[i + 1];
  @@clear(v, n);
  @@clear(either, n);
  @@advance(&grid);
  @@grid.width = 3;
  @@if (grid.time > 1) return 0;
)",
                                      R"(
struct Grid { int width; double time; };
static void clear(double *p, int n) { for (double *q = p; q < p + n; q++) *q = 0; }
static void advance(struct Grid *grid) { grid->time += MPI_Wtime(); }
)"));
  CHECK_FALSE(marked.conflict(0, 1));
  CHECK(marked.conflict(0, 2));
  CHECK_FALSE(marked.conflict(0, 3));
  CHECK(marked.conflict(0, 4));
  CHECK_FALSE(marked.conflict(5, 6));
  CHECK(marked.conflict(5, 7));
  CHECK(marked.effects(5).does.readsClock);
  CHECK(marked.effects(7).mayLeave);
  CHECK_FALSE(marked.effects(1).mayLeave);
}

TEST_CASE("COMMON variables are matched by position, and guards follow GO TO") {
  const Marked marked("a.f", R"(
      PROGRAM MAIN
      INCLUDE 'mpif.h'
      COMMON /C/ A, B
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      @@A = 1
      IF (ME .GT. 0) GO TO 10
      @@B = 2
      GO TO 20
   10 @@CALL SET
   20 @@CALL MPI_FINALIZE(IERR)
      END
      SUBROUTINE SET
      COMMON /C/ B, A
      A = 3
      END
)");
  CHECK_FALSE(marked.conflict(0, 2));
  CHECK(marked.conflict(1, 2));
  CHECK(marked.guard(1) == flow::GuardKind::OneRank);
  CHECK(marked.guard(2) == flow::GuardKind::AllButOne);
  CHECK(marked.guard(3) == flow::GuardKind::AllRanks);
}

TEST_CASE("a helper that is called from ever new states stays within the budget") {
  std::string helpers = "static double g; static void level0(double *p, int k) { *p += g * k; }\n";
  for (int level = 1; level < 12; ++level) {
    const std::string inner = "level" + std::to_string(level - 1);
    helpers += "static void level" + std::to_string(level) + "(double *p, int k) { for (int i = 0; i < k; i++) { " +
               inner + "(p, i); g += *p; " + inner + "(&g, " + std::to_string(level) + "); } }\n";
  }
  const Marked marked("a.c", cProgram("double x = rank;\nlevel11(&x, argc);\n@@x = 0;", helpers));
  CHECK(marked.facts().notes().empty());
  CHECK(marked.guard(0) == flow::GuardKind::AllRanks);
}

TEST_CASE("a function that touches too much is passed over, and the others are followed") {
  std::string above = "int written", touches = "written = 1;";
  for (int index = 0; index < 1000; ++index) {
    above += ", *g" + std::to_string(index);
    touches += " ++*g" + std::to_string(index) + ";";
  }
  above += ";\nstatic void wide0(void) { " + touches + " }\n";
  for (int level = 1; level < 70; ++level)
    above += "static void wide" + std::to_string(level) + "(void) { wide" + std::to_string(level - 1) + "(); }\n";
  const Marked marked("a.c", cProgram("int own = rank;\nwritten = rank;\nwide69();\nif (own == 0) @@size = 1;\n"
                                      "if (written == 0) @@size = 2;",
                                      above));
  CHECK(marked.facts().notes().size() == 1);
  CHECK(marked.guard(0) == flow::GuardKind::OneRank);
  CHECK(marked.guard(1) == flow::GuardKind::Unknown);
}

TEST_CASE("hovers in C") {
  const Marked marked("a.c", cProgram(R"(
  int n, plain = 3;
  double sum = 0, total;
  if (rank == 0) scanf("%d", &n);
  @@MPI_Bcast(&@@n, 1, MPI_INT, 0, MPI_COMM_WORLD);
  for (int i = @@rank; i < @@n; i += size) sum += i;
  MPI_Reduce(&@@sum, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) @@printf("%f %d\n", @@total, @@plain);
  @@MPI_Sendrecv_replace(&n, 1, MPI_INT, (rank + 1) % size, 4 | 1, (rank + size - 1) % size, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
)"));
  CHECK_HAS(marked.hover(0), "| root | `0` | root rank (in) |");
  CHECK_HAS(marked.hover(0), "| 0 (root), 1, 2, 3 |");
  CHECK_HAS(marked.hover(1), "**valid on rank 0 only**");
  CHECK_HAS(marked.hover(1), "after this call, **same on all ranks of `MPI_COMM_WORLD`**: the value of rank `0`");
  CHECK_HAS(marked.hover(2), "**the rank**");
  CHECK_HAS(marked.hover(3), "**same everywhere** since the `MPI_Bcast` on line");
  CHECK_HAS(marked.hover(4), "**partial sum**");
  CHECK_HAS(marked.hover(4), "Feeds `MPI_Reduce`");
  CHECK(marked.hover(5) == "");
  CHECK_HAS(marked.hover(6), "**valid on rank 0 only** since the `MPI_Reduce`");
  CHECK_HAS(marked.hover(6), "Comes from `MPI_Reduce`");
  CHECK(marked.hover(7) == "");
  CHECK_HAS(marked.hover(8), "`4 \\| 1`");
  CHECK_HAS(marked.hover(8), "| 3 | 0 | 5 | 1 |");
}

TEST_CASE("hovers in Fortran library code") {
  const Marked marked("library.f90", R"(
subroutine norm(x, n, comm, result)
  use mpi_f08
  integer :: n
  real :: x(n), mine, result
  type(MPI_Comm) :: comm
  mine = sum(@@x**2)
  call @@MPI_Reduce(mine, result, 1, MPI_REAL, MPI_SUM, 0, comm)
  result = sqrt(@@result)
end subroutine
)");
  CHECK_HAS(marked.hover(0), "Feeds `MPI_Reduce` on line 8");
  CHECK_HAS(marked.hover(1), "| recvbuf | `result` | receives the data (out), on the root only |");
  CHECK_HAS(marked.hover(2), "**valid on rank 0 only** since the `MPI_Reduce` on line 8");
}

TEST_CASE("users' text stays text") {
  CHECK(markdown::code("a`b``c") == "``` a`b``c ```");
  CHECK(markdown::code("f(x,\n    y | z)", true) == "`f(x, y \\| z)`");
  CHECK(markdown::escape("[a](b)<i>_x_.c") == "\\[a\\](b)\\<i\\>\\_x\\_.c");
  CHECK(markdown::code(std::string(59, 'a') + "éé") == "`" + std::string(59, 'a') + "é...`");
}

}  // namespace
}  // namespace mpils::test
