// `mpils scaling` from sources to prediction, with the environment's compilers and MPI.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <filesystem>

#include "measure/scaling/prediction.h"
#include "tests/support/run.h"

namespace mpils::scaling {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

const std::string machine = fs::absolute("tests/measure/scaling/stored/machine-1.json");

test::Outcome scaling(const test::Scratch& scratch, Words words, const std::string& variable = "LC_ALL=C") {
  words.insert(words.begin(), {variable, MPILS_PATH, "scaling"});
  return test::run(words, scratch.folder());
}

Model fit(const test::Scratch& scratch, Words words) {
  words.insert(words.begin(), {"fit", "-o", "model", "--machine", machine, "--ranks", "1,2,3"});
  const test::Outcome outcome = scaling(scratch, words);
  INFO(outcome.errors);
  REQUIRE(outcome.status == 0);
  return readModel(scratch.path("model"));
}

test::SourceFile example(const std::string& name) { return {name, test::readFile("examples/scaling/" + name)}; }

std::pair<double, double> callsAndBytesAt(const Cost& cost, uint32_t line) {
  const auto site = std::ranges::find(cost.sites, line, [](const SiteCost& entry) { return entry.place.line; });
  REQUIRE(site != cost.sites.end());
  return {site->calls, site->bytes};
}

TEST_CASE("A C program is counted in LLVM's IR") {
  const test::Scratch scratch({example("heat.c")});
  const Model model = fit(scratch, {"heat.c", "--param", "n=50,100,200", "--", "{n}", "10"});
  CHECK(model.counter == "clang's LLVM IR");
  const Cost cost = predict(model, model.machine, 256, {{"n", 4000}}).cost;
  CHECK(callsAndBytesAt(cost, 37) == std::pair(2560.0, 10.0 * 255 * 4000 * 8));
  CHECK(callsAndBytesAt(cost, 40) == std::pair(2560.0, 2560.0 * 8));
  const Block& stencil = model.blocks.front();
  CHECK(stencil.place == Place{"heat.c", 9, "relax"});
  CHECK(stencil.passes.at(pointAt({{"n", 4000}}, 256, 2)) == 10.0 * 4000 * 3998);
  CHECK(stencil.work.flops == 7);
  CHECK(stencil.work.dependentFlops == 1);
  CHECK(stencil.work.streamedBytes == 24);
  CHECK(std::abs(model.workingSet.at(pointAt({{"n", 4000}}, 2, 2)) / (4000.0 * 2000 * 16) - 1) < 0.15);
  CHECK(std::distance(fs::directory_iterator(scratch.folder()), {}) == 2);

  const test::Outcome text =
      scaling(scratch, {"predict", "model", "--ranks", "64", "--param", "n=4000", "--plot", "p.svg"});
  for (const char* part : {"recursive doubling", "Scaling stops at", "The dominant site is", "too few points"}) {
    CHECK_THAT(text.output, ContainsSubstring(part));
  }
  CHECK(test::readFile(scratch.path("p.svg")).starts_with("<svg"));
  CHECK_THAT(scaling(scratch, {"predict", "model", "--ranks", "64", "--param", "n=4000", "--format", "json"}).output,
             ContainsSubstring("\"bytes\": 20160000,"));
  CHECK_THAT(scaling(scratch, {"show", "model"}).output, ContainsSubstring("80·n·(p-1)"));
}

TEST_CASE("Fortran that flang can't build is counted by gfortran") {
  const test::Scratch scratch({example("poisson.f90")});
  const Model model = fit(scratch, {"poisson.f90", "--param", "n=30,60,120", "--", "{n}", "10"});
  CHECK(model.counter == "gfortran's counters");
  const Cost cost = predict(model, model.machine, 256, {{"n", 4000}}).cost;
  CHECK(callsAndBytesAt(cost, 90) == std::pair(21.0 * 256, 21.0 * 256 * 8));
  const Block& product = model.blocks.front();
  CHECK(product.place == Place{"poisson.f90", 80, "multiply"});
  CHECK(product.work.flops == 2);
  CHECK(product.work.loads == 3);
  CHECK(product.work.dependentFlops == 1);
  CHECK(product.work.streamedBytes == 12);
}

TEST_CASE("A build command is watched, and run again for a size that is fixed when compiling") {
  const test::Scratch scratch({{"lib/sum.cpp", R"(#include <vector>
double sumOfSquares(const std::vector<double>& values) {
  double sum = 0;
  for (double value : values) sum += value * value;
  return sum;
})"},
                               {"main.cpp", R"(#include <mpi.h>
#include <vector>
double sumOfSquares(const std::vector<double>& values);
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  std::vector<double> values(N, argc);
  values[0] = sumOfSquares(values);
  MPI_Bcast(values.data(), N, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  MPI_Finalize();
})"}});
  const Model model = fit(scratch, {"--param", "n=1000,3000", "--build",
                                    "(cd lib && mpicxx -c sum.cpp && ar rcs libsum.a sum.o) && "
                                    "mpicxx -DN={n} main.cpp -Llib -lsum -o app"});
  const Cost cost = predict(model, model.machine, 100, {{"n", 1e6}}).cost;
  CHECK(callsAndBytesAt(cost, 8) == std::pair(100.0, 8e6));
  const auto loop = std::ranges::find(cost.loops, Place{"lib/sum.cpp", 4, "sumOfSquares"}, &LoopCost::place);
  REQUIRE(loop != cost.loops.end());
  CHECK(loop->flops == 2e8);
  CHECK(test::readFile(scratch.path("app")).find("mpils_register_blocks") == std::string::npos);
}

TEST_CASE("Calibration writes a machine file") {
  const test::Scratch scratch;
  REQUIRE(scaling(scratch, {"calibrate", "--ranks", "2", "-o", "here"}).status == 0);
  const Machine here = readMachine(scratch.path("here"));
  CHECK(here.ranksPerNode == 2);
  CHECK(here.memory.size() == 14);
}

TEST_CASE("Failures name their cause, and leave an earlier model alone") {
  const test::Scratch scratch({example("heat.c"),
                               {"broken.c", "int main(void) { return missing; }"},
                               {"quits.c",
                                "#include <mpi.h>\n#include <stdio.h>\n"
                                "int main(void) { MPI_Init(0, 0); puts(\"bad size\"); return 3; }"},
                               {"model", "earlier"}});
  const std::pair<Words, const char*> cases[] = {
      {{"absent.c"}, "absent.c: no such file"},
      {{}, "either the program's sources"},
      {{"broken.c"}, "missing"},
      {{"quits.c"}, "bad size"},
      {{"heat.c", "--param", "n=1,2"}, "never learns n"},
      {{"heat.c", "--", "{n}"}, "no --param gives a value for {n}"},
      {{"heat.c", "--param", "n=1,x", "--", "{n}"}, "'x' is not a number"},
      {{"heat.c", "--param", "p=1", "--", "{p}"}, "stand for the ranks"},
      {{"heat.c", "--launcher", "no-such-launcher"}, "no-such-launcher was not found"},
      {{"heat.c", "--machine", "heat.c"}, "is not a machine file"},
      {{"--build", "true"}, "linked no program"},
      {{"--build", "echo no rule; false"}, "no rule"}};
  for (auto [words, cause] : cases) {
    words.insert(words.begin(), {"fit", "-o", "model"});
    const test::Outcome outcome = scaling(scratch, words);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, ContainsSubstring(cause));
  }
  CHECK_THAT(scaling(scratch, {"fit", "heat.c", "-o", "model"}, "MPICC=no-cc").errors,
             ContainsSubstring("names no-cc"));
  CHECK_THAT(scaling(scratch, {"fit", "heat.c", "-o", "heat.c"}).errors, ContainsSubstring("named like a source"));
  CHECK(test::readFile(scratch.path("model")) == "earlier");
}

}  // namespace
}  // namespace mpils::scaling
