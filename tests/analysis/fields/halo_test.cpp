// Halo exchanges in many styles, each right and with one mistake.
#include <catch2/catch_test_macros.hpp>
#include <format>
#include <random>

#include "analysis/fields/trace.h"
#include "analysis/ide/hover/hover.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

enum class Slip : uint8_t { None, NoExchange, OneSide, WrongArray, GhostsSent, Swapped, IntoInterior, TooNarrow };

struct Style {
  int planeLength = 1;
  int width = 1;
  bool packs = false;
  bool isNonblocking = false;
  bool swapsPointers = false;
};

/// A ring of blocks of planes. It prints a checksum that doesn't depend on the number of ranks.
std::string ringProgram(const Style& style, Slip slip) {
  const std::string message =
      style.isNonblocking
          ? "MPI_Request r;\n  MPI_Irecv(in, count, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, &r);\n"
            "  MPI_Send(out, count, MPI_DOUBLE, to, 0, MPI_COMM_WORLD);\n  MPI_Wait(&r, MPI_STATUS_IGNORE);"
          : "MPI_Sendrecv(out, count, MPI_DOUBLE, to, 0, in, count, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, "
            "MPI_STATUS_IGNORE);";
  const std::string shift =
      style.packs ? "double out[64], in[64];\n  int k = 0;\n  for (int j = 0; j < count; j++) out[k++] = edge[j];\n  " +
                        message + "\n  for (int j = 0; j < count; j++) ghost[j] = in[j];"
                  : "double *out = edge, *in = ghost;\n  " + message;
  const int layers = slip == Slip::TooNarrow ? style.width - 1 : style.width;
  std::string lowGhost = std::format("W - {}", layers), highGhost = "W + n";
  std::string lowEdge = "W", highEdge = std::format("W + n - {}", layers);
  if (slip == Slip::GhostsSent) std::tie(lowEdge, highEdge) = std::pair(lowGhost, highGhost);
  if (slip == Slip::Swapped) std::swap(lowGhost, highGhost);
  if (slip == Slip::IntoInterior) std::tie(lowGhost, highGhost) = std::pair(lowEdge, highEdge);
  const auto side = [&](const std::string& edge, const char* to, const std::string& ghost, const char* from) {
    return std::format("  shift(f + ({}) * M, {}, f + ({}) * M, {}, {} * M);\n", edge, to, ghost, from, layers);
  };
  const std::string above = std::format(
      "enum {{ M = {}, W = {} }};\nstatic void shift(double *edge, int to, double *ghost, int from, int count) {{\n  "
      "{}\n}}\n"
      "static void exchange(double *f, int n, int left, int right) {{\n{}{}}}\n",
      style.planeLength, style.width, shift, side(highEdge, "right", lowGhost, "left"),
      slip == Slip::OneSide ? "" : side(lowEdge, "left", highGhost, "right"));
  const std::string cells = "for (int i = W; i < W + n; i++) for (int j = 0; j < M; j++) ";
  return cProgram(
      "  int n = 36 / size, left = (rank + size - 1) % size, right = (rank + 1) % size;\n"
      "  double *u = calloc((n + 2 * W) * M, sizeof *u), *v = calloc((n + 2 * W) * M, sizeof *v), sum = 0, all;\n  " +
          cells + "u[i * M + j] = (rank * n + i + j) % 7;\n  for (int step = 0; step < 5; step++) {\n    " +
          (slip == Slip::NoExchange   ? ""
           : slip == Slip::WrongArray ? "exchange(v, n, left, right);"
                                      : "exchange(u, n, left, right);") +
          "\n    " + cells +
          "v[i * M + j] = u[(i - W) * M + j] + u[(i - 1) * M + j] + 2 * u[i * M + j] + u[(i + 1) * M + j] + u[(i + W) "
          "* M + j];\n    " +
          (style.swapsPointers ? "double *old = u;\n    u = v;\n    v = old;"
                               : cells + "u[i * M + j] = v[i * M + j];") +
          "\n  }\n  " + cells +
          "sum += (rank * n + i) * u[i * M + j];\n  MPI_Reduce(&sum, &all, 1, MPI_DOUBLE, MPI_SUM, 0, "
          "MPI_COMM_WORLD);\n"
          "  if (rank == 0) printf(\"%.0f\\n\", all);\n",
      above);
}

std::string dataFindings(const Checked& checked) {
  std::string text;
  for (const Finding& finding : checked.findings()) {
    if (finding.family == Family::Data) text += finding.message + "\n";
  }
  return text;
}

TEST_CASE("each mistake is named, whatever the style, and the right exchange is spared") {
  const std::vector<std::pair<Slip, std::string>> slips{
      {Slip::NoExchange, "both ends"},          {Slip::OneSide, "the upper end"},
      {Slip::GhostsSent, "sends ghost cells"},  {Slip::Swapped, "are swapped"},
      {Slip::IntoInterior, "overwrites cells"}, {Slip::TooNarrow, "too few layers"},
      {Slip::WrongArray, "ghost cells"}};
  std::mt19937 random(5);
  const auto flip = [&] { return random() % 2 == 0; };
  for (int round = 0; round < 3; ++round) {
    for (const auto& [slip, words] : slips) {
      const Style style{flip() ? 1 : 10, slip == Slip::TooNarrow || flip() ? 2 : 1, flip(), flip(), flip()};
      INFO(ringProgram(style, slip));
      const std::string found = dataFindings(Checked("a.c", ringProgram(style, slip)));
      INFO(found);
      CHECK(found.find(words) != std::string::npos);
      CHECK(dataFindings(Checked("a.c", ringProgram(style, Slip::None))) == "");
    }
  }
}

TEST_CASE("the wrong array is mended through the program's own routine") {
  for (const bool swapsPointers : {true, false}) {
    const Style style{.swapsPointers = swapsPointers};
    const Checked checked("a.c", ringProgram(style, Slip::WrongArray));
    const std::vector<SourceFile> fixed = checked.fixedFiles("wrong-halo-exchange");
    CHECK(fixed.front().text.find("exchange(u, n, left, right);") != std::string::npos);
    CHECK(MpiProgram(fixed).run(3).output == MpiProgram({{"a.c", ringProgram(style, Slip::None)}}).run(1).output);
  }
}

TEST_CASE("a field that is left out is given to the routine that exchanges the others") {
  const Checked checked("a.c", cProgram(R"(
  int n = 24 / size;
  double h[26] = {0}, q[26] = {0}, rate[26];
  for (int i = 1; i <= n; i++) h[i] = q[i] = rank * n + i;
  for (int step = 0; step < 9; step++) {
    shift(h, n, rank, size);
    for (int i = 1; i <= n; i++) rate[i] = h[i] - h[i - 1] + q[i] - q[i - 1];  // expect: missing-halo-exchange
    for (int i = 1; i <= n; i++) h[i] += rate[i], q[i] -= rate[i];
  }
  printf("%f", h[1]);
)",
                                        R"(static void shift(double *f, int n, int rank, int size) {
  MPI_Sendrecv(f + n, 1, MPI_DOUBLE, (rank + 1) % size, 0, f, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
})"));
  CHECK(checked.mismatches() == "");
  CHECK(checked.fixed("missing-halo-exchange").find("shift(h, n, rank, size);\n    shift(q, n, rank, size);") !=
        std::string::npos);
}

std::string tiles(const std::string& row, const std::string& stencil) {
  return fortranProgram(R"(integer :: dims(2), cart, west, east, south, north, nx, ny, step, column
real, allocatable :: c(:, :))",
                        R"(
  dims = 0
  call MPI_Dims_create(nranks, 2, dims, ierr)
  call MPI_Cart_create(MPI_COMM_WORLD, 2, dims, [.true., .true.], .false., cart, ierr)
  call MPI_Cart_shift(cart, 0, 1, west, east, ierr)
  call MPI_Cart_shift(cart, 1, 1, south, north, ierr)
  nx = 24 / dims(1)
  ny = 24 / dims(2)
  allocate(c(0:nx+1, 0:ny+1))
  call MPI_Type_vector(ny, 1, nx + 2, MPI_REAL, column, ierr)
  call MPI_Type_commit(column, ierr)
  c = rank
  do step = 1, 9
    call MPI_Sendrecv(c(nx, 1), 1, column, east, 0, c(0, 1), 1, column, west, 0, cart, MPI_STATUS_IGNORE, ierr)
    call MPI_Sendrecv(c()" + row +
                            ", ny), nx + 1 - " + row + ", MPI_REAL, north, 0, &\n c(" + row + ", 0), nx + 1 - " + row +
                            R"(, MPI_REAL, south, 0, cart, MPI_STATUS_IGNORE, ierr)
    c(1:nx, 1:ny) = @@c(1:nx, 1:ny) + c(0:nx-1, 1:ny) + c(1:nx, 0:ny-1))" +
                            stencil + R"(
  end do
  print *, @@c(1, 1)
  call MPI_Type_free(column, ierr)
  call MPI_Comm_free(cart, ierr)
)");
}

TEST_CASE("corners are needed only by a stencil that reads them") {
  const std::string diagonal = " + c(0:nx-1, 0:ny-1)";
  CHECK(dataFindings(Checked("a.f90", tiles("1", ""))) == "");
  CHECK(dataFindings(Checked("a.f90", tiles("0", diagonal))) == "");
  CHECK(dataFindings(Checked("a.f90", tiles("1", diagonal))).find("leaves out the corners") != std::string::npos);
}

std::string hoverOf(const Checked& checked, size_t cursor) {
  const Location place = checked.cursors().at(cursor);
  const auto found = hover::hoverAt(checked.analysis().context(), place.path, place.begin);
  return found ? found->markdown.substr(0, found->markdown.find("\n\n")) : "";
}

TEST_CASE("the hover of a field names its ghosts, and says since when they are stale") {
  const Checked rows("a.c", R"(#include <mpi.h>
#include <stdio.h>
static void edges(double (*f)[8], int n, int up, int down) {
  MPI_Sendrecv(f[n], 8, MPI_DOUBLE, down, 0, f[0], 8, MPI_DOUBLE, up, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(f[1], 8, MPI_DOUBLE, up, 0, f[n + 1], 8, MPI_DOUBLE, down, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int n = 24 / size;
  double u[26][8] = {0}, v[26][8] = {0};
  for (int step = 0; step < 9; step++) {
    @@edges(u, n, (rank + size - 1) % size, (rank + 1) % size);
    for (int i = 1; i <= n; i++) for (int j = 0; j < 8; j++) v[i][j] = @@u[i - 1][j] + u[i + 1][j] + rank;
    for (int i = 1; i <= n; i++) for (int j = 0; j < 8; j++) u[i][j] = v[i][j];
    double corner = @@u[1][1];
    printf("%f\n", corner);
  }
  MPI_Finalize();
}
)");
  const std::string field =
      "`u`: **split by rows**; ghost rows `0` and `n + 1` come from ranks ±1 on line 4 and line 5, and are ";
  CHECK(hoverOf(rows, 1) == field + "**fresh** here");
  CHECK(hoverOf(rows, 2) == field + "**stale** here since line 17");
  const Location call = rows.cursors().front();
  const std::string wrapper = hover::hoverAt(rows.analysis().context(), call.path, call.begin)->markdown;
  INFO(wrapper);
  CHECK(wrapper.find("`MPI_Sendrecv` on line 4: `f[n]` to rank `(rank + 1) % size` into `f[0]`") != std::string::npos);
  CHECK(wrapper.find("With 4 ranks") != std::string::npos);
  CHECK(hoverOf(Checked("a.f90", tiles("1", "")), 0)
            .starts_with("`c`: **split in 2 dimensions**; ghost columns `0` come from the neighbouring ranks"));
}

TEST_CASE("ghosts that are stale on purpose are spared") {
  const std::string start = R"(
  int n = 36 / size, left = (rank + size - 1) % size, right = (rank + 1) % size;
  double x[40] = {0}, y[40] = {0}, z[40] = {0};
  for (int i = 1; i <= n; i++) x[i] = rank * n + i;
  for (int step = 1; step <= 90; step++) {
)";
  const std::string exchange =
      "MPI_Sendrecv(&x[n], 1, MPI_DOUBLE, right, 0, &x[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, "
      "MPI_STATUS_IGNORE);\n";
  const std::string sweep = "for (int i = 1; i <= n; i++) y[i] = x[i] - x[i - 1];\n";
  const std::string end = "for (int i = 1; i <= n; i++) x[i] += y[i] + z[i];\n}\nprintf(\"%f\", x[1]);";
  for (const std::string& body :
       {"if (step % 10 == 0) " + exchange + sweep,
        exchange + sweep + "for (int i = 1; i <= n; i++) z[i] = y[i] + z[i - 1];\n",
        exchange + sweep +
            "for (int i = 1; i <= n; i++) z[i] = y[i];\n"
            "for (int k = 0; k < 5; k++) for (int i = 1; i <= n; i++) z[i] = y[i] + z[i - 1] + z[i + 1];\n",
        "mystery(x);\n" + sweep}) {
    INFO(body);
    CHECK(dataFindings(Checked("a.c", cProgram(start + body + end, "void mystery(double *);"))) == "");
  }
  CHECK(dataFindings(Checked("a.c", cProgram(start + sweep + end))) != "");
}

TEST_CASE("the trace gives up on tables that multiply") {
  const Checked checked("a.c", cProgram(R"(
  struct Row { int cells[90]; } rows[2];
  for (int i = 0; i < 90; i++) rows[0].cells[i] = rows[1].cells[i] = i;
  int turn = 0;
  while (turn++ < 60) rows[0] = rows[1], rows[1] = rows[0];
  printf("%d", rows[0].cells[rank]);
)"));
  CHECK_FALSE(fields::traceOf(checked.analysis().context().facts).isWhole);
}

TEST_CASE("a pipeline receives, computes and then sends") {
  CHECK(dataFindings(Checked("a.c", cProgram(R"(
  int n = 36 / size;
  double flux[40] = {0}, dose[40] = {0};
  for (int group = 0; group < 90; group++) {
    if (rank > 0) MPI_Recv(flux, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 1; i <= n; i++) flux[i] = 1 + 0.5 * flux[i - 1], dose[i] += flux[i] + flux[i - 1];
    if (rank < size - 1) MPI_Send(flux + n, 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
  }
  printf("%f", dose[1]);
)"))) == "");
}

TEST_CASE("a stencil may be a loop over offsets, and a member may be missing from the sender's buffer alone") {
  const auto program = [](const std::string& packing) {
    return cProgram(R"(
  int n = 36 / size, a[40] = {0}, b[40] = {0}, next[40];
  for (int i = 1; i <= n; i++) a[i] = b[i] = (rank * n + i) % 3;
  for (int step = 0; step < 90; step++) {
    int out[2] = {0, 0}, in[2];
    out[0] = a[n];)" +
                    packing + R"(
    MPI_Sendrecv(out, 2, MPI_INT, (rank + 1) % size, 0, in, 2, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    a[0] = in[0], b[0] = in[1];
    for (int i = 1; i <= n; i++) {
      int alive = 0;
      for (int d = -1; d <= 0; d++) alive += a[i + d] + b[i + d];
      next[i] = alive % 3;
    }
    for (int i = 1; i <= n; i++) a[i] = next[i], b[i] = 2 - next[i];
  }
  printf("%d", a[1]);
)");
  };
  CHECK(dataFindings(Checked("a.c", program("out[1] = b[n];"))) == "");
  CHECK(dataFindings(Checked("a.c", program(""))).starts_with("The edge of 'b' is left out of this buffer"));
}

TEST_CASE("a local time step is reduced before it moves the field") {
  const Checked checked("a.c", cProgram(R"(
  int n = 12 / size;
  double u[12], first;
  for (int i = 0; i < n; i++) u[i] = rank * n + i + 1;
  double dt = step(u, n);
  for (int i = 0; i < n; i++) u[i] += 12 * dt * u[i];
  MPI_Reduce(&u[0], &first, 1, MPI_DOUBLE, MPI_MIN, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%.0f\n", first);
)",
                                        R"(static double step(const double *u, int n) {
  double dt = 1;
  for (int i = 0; i < n; i++)
    if (1 / u[i] < dt) dt = 1 / u[i];  // expect: missing-reduction
  return dt;
})"));
  CHECK(checked.mismatches() == "");
  CHECK(MpiProgram(checked.fixedFiles("missing-reduction")).run(3).output == "2\n");
}

}  // namespace
}  // namespace mpils::test
