// Formulas, fitting, prices and files: all that needs no compiler.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <random>

#include "measure/profile/profile.h"
#include "measure/scaling/computing.h"
#include "measure/scaling/fitting.h"
#include "measure/scaling/growth.h"
#include "measure/scaling/network.h"
#include "measure/scaling/prediction.h"
#include "measure/scaling/recipe.h"
#include "tests/support/scratch.h"

namespace mpils::scaling {
namespace {

using Catch::Matchers::ContainsSubstring;

const Axis fiveRanks{"p", {1, 2, 3, 4, 5}};
const Axis fourRanks{"p", {1, 2, 3, 4}};
const Axis sizes{"n", {100, 200, 400}};
const std::string storedModel = "tests/measure/scaling/stored/model-1.json";
const std::string storedMachine = "tests/measure/scaling/stored/machine-1.json";

bool isClose(double value, double truth, double tolerance = 1e-9) {
  return std::abs(value - truth) <= tolerance * std::abs(truth);
}

Count fitted(const std::string& truth, const std::vector<Axis>& axes, Scope scope = Scope::AllRanks, int grid = 2) {
  Fitter fitter(axes, grid);
  Column values;
  for (const Point& point : fitter.points()) values.push_back(std::round(Formula(truth).at(point)));
  return fitter.fit(values, scope);
}

void checkRecovered(const std::string& truth, const std::vector<Axis>& axes, Scope scope = Scope::AllRanks,
                    int grid = 2) {
  const Count count = fitted(truth, axes, scope, grid);
  INFO(truth << " was fitted as " << count.pretty() << " " << count.doubt);
  const Point far = pointAt({{"n", 4000}, {"s", 1000}}, 256, grid);
  CHECK((count.isExact && isClose(count.at(far), Formula(truth).at(far))));
}

TEST_CASE("Formulas follow the rules of arithmetic") {
  const Point point = pointAt({{"n", 10}}, 12, 2);
  const std::pair<const char*, double> cases[] = {
      {"1 + 2*3 - 4/2", 5}, {"2^3^2", 512},       {"-n^2 + 1", -99},    {"8*n/p/2", 10.0 / 3},
      {"px*100 + py", 403}, {"floor(n/3*3)", 10}, {"ceil(log2(p))", 4}, {"mod(p,n) + min(1,2)", 3},
      {"1.5e+2", 150}};
  for (const auto& [text, value] : cases) CHECK(isClose(Formula(text).at(point), value));
  for (const char* text : {"", "n +", "(n", "n n", "min(1)", "exit(1)", "1,2"})
    CHECK_THROWS_AS(Formula(text), profile::Error);
  CHECK_THROWS_WITH(Formula("m").at(point), ContainsSubstring("a value for m"));
  CHECK(Formula("8*n^2/sqrt(p) - n^2.5").pretty() == "8·n²/√p − n^2.5");
  CHECK(pointAt({}, 256, 3) == Point{{"p", 256}, {"px", 8}, {"py", 8}, {"pz", 4}});
}

TEST_CASE("The order of growth leaves out constants and lesser terms") {
  const std::pair<const char*, const char*> cases[] = {
      {"8*ceil(n/px) + 16", "n/√p"}, {"(n-2)*ceil(n/p)", "n²/p"}, {"3*ceil(log2(p))", "log₂(p)"},
      {"40*min(p-1,2)", ""},         {"n*(p-1)/p", "n"},          {"0", ""}};
  for (const auto& [text, growth] : cases) CHECK(orderOfGrowth(Formula(text), {"n"}, 2) == growth);
}

TEST_CASE("Counts of real programs are recovered exactly from five rank counts and three sizes") {
  for (const char* truth : {"100",
                            "200*(p-1)",
                            "1600*n*(p-1)",
                            "8*p*floor(n/p)",
                            "8*n*(n-ceil(n/p))",
                            "8*n*(p-1)*floor(n/p)",
                            "p*(p-1)",
                            "50*(n-2)^2",
                            "n^2 + 2*n*p",
                            "(n+2)*(n+2*p)",
                            "101*p - 1",
                            "p*ceil(log2(p))",
                            "floor(p/2)",
                            "16*n*(px+py-2)",
                            "8*p^2*floor(n/p)^2",
                            "p*min(p-1,1)*30",
                            "n*(n+1)*(2*n+1)/6",
                            "n^2*(p-1)",
                            "8*(n-2)*(p-1)",
                            "n/10*p + p"}) {
    checkRecovered(truth, {fiveRanks, sizes});
  }
  for (const char* truth :
       {"n*ceil(n/p)", "(n-2)*ceil((n-2)/p)", "min(p-1,2)*8*n", "ceil(log2(p))", "floor(n/p)+mod(n,p)"}) {
    checkRecovered(truth, {fiveRanks, sizes}, Scope::OneRank);
  }
  checkRecovered("8*n*(sqrt(p)-1)", {{"p", {1, 4, 9}}, sizes});
  checkRecovered("n^2*(px+py+pz-3)", {fiveRanks, sizes}, Scope::AllRanks, 3);
  checkRecovered("8*(s+1)*n*(p-1)", {fourRanks, sizes, {"s", {10, 20, 40}}});
  checkRecovered("s*n^2 + n*p", {fourRanks, sizes, {"s", {10, 20, 40}}});
  checkRecovered("p*floor(s/10)", {fourRanks, {"s", {25, 50, 105}}});
}

TEST_CASE("Random sums of plain terms are recovered, or doubted") {
  std::mt19937 random(9);
  const std::vector<std::string> ofRanks{"1", "p", "(p-1)", "p*(p-1)"};
  const std::vector<std::string> ofSize{"1", "n", "n^2"};
  int recovered = 0;
  for (int trial = 0; trial < 25; ++trial) {
    std::string truth = "0";
    for (size_t terms = 1 + random() % 3; terms > 0; --terms) {
      truth += "+" + std::to_string(1 + random() % 16);
      truth += "*" + ofRanks[random() % ofRanks.size()];
      truth += "*" + ofSize[random() % ofSize.size()];
    }
    const Count count = fitted(truth, {fiveRanks, sizes});
    const Point far = pointAt({{"n", 4000}}, 256, 2);
    const bool isRight = isClose(count.at(far), Formula(truth).at(far), 0.01);
    INFO(truth << " was fitted as " << count.pretty());
    CHECK((isRight || !count.doubt.empty()));
    recovered += isRight ? 1 : 0;
  }
  CHECK(recovered >= 24);
}

TEST_CASE("Counts that depend on the data get a plain trend") {
  Fitter fitter({fiveRanks, sizes}, 2);
  std::mt19937 random(4);
  for (int trial = 0; trial < 5; ++trial) {
    Column values;
    // A solver that takes about 1.8 n iterations, give or take rounding.
    for (const Point& point : fitter.points()) {
      values.push_back((1.8 * point.at("n") + static_cast<double>(random() % 3)) * 8 * point.at("n") *
                       (point.at("p") - 1));
    }
    const Count count = fitter.fit(values, Scope::AllRanks);
    INFO(count.pretty());
    CHECK(isClose(count.at(pointAt({{"n", 1600}}, 256, 2)), 1.8 * 1600 * 8 * 1600 * 255, 0.02));
    CHECK(count.doubt.empty());
  }
}

TEST_CASE("A fit says when it can't be trusted") {
  CHECK_THAT(fitted("ceil(log2(p))", {fourRanks}, Scope::OneRank).doubt, ContainsSubstring("add 5 to --ranks"));
  CHECK_THAT(fitted("7*n + 300", {fourRanks, {"n", {10, 20}}}).doubt, ContainsSubstring("n"));
  Fitter fitter({fiveRanks}, 2);
  const Count ragged = fitter.fit({5113, 90121, 733, 41777, 12007}, Scope::AllRanks);
  CHECK(!ragged.isExact);
  CHECK_THAT(ragged.doubt, ContainsSubstring("fits badly"));
}

TEST_CASE("A site's calls decide between formulas for its bytes") {
  Fitter fitter({{"p", {1, 2, 4, 8, 16}}}, 2);
  const Count bytes = fitter.fit({0, 8, 16, 32, 64}, Scope::AllRanks, Formula("p*log2(px)"));
  CHECK(bytes.at(pointAt({}, 256, 2)) == 8 * 16 * 4);
  CHECK_THAT(bytes.doubt, ContainsSubstring("add 32 to --ranks"));
}

TEST_CASE("A collective takes the best algorithm for its size and rank count") {
  using enum mpi::Operation;
  const Machine machine{.latency = 1e-6, .bandwidth = 1e9};
  struct Case {
    mpi::Operation operation;
    double members, bytes;
    const char* algorithm;
    double seconds;
  };
  const Case cases[] = {{Allreduce, 256, 8, "recursive doubling", 8 * 1.008e-6},
                        {Allreduce, 100, 1e8, "ring", 198e-6 + 0.198},
                        {Bcast, 64, 8.0 / 64, "tree", 6 * 1.008e-6},
                        {Gather, 64, 1000, "tree", 6e-6 + 63e-6},
                        {Allgather, 48, 1e6, "ring", 47e-6 + 47e-3},
                        {Alltoall, 64, 64e6, "ring", 63e-6 + 63e-3},
                        {Alltoall, 64, 512, "recursive doubling", 6 * 1.256e-6},
                        {Barrier, 1000, 0, "recursive doubling", 10e-6},
                        {Allreduce, 1, 8, "", 0}};
  for (const Case& test : cases) {
    const Price price = collectivePrice(machine, test.operation, test.members, test.bytes);
    CHECK(price.algorithm == test.algorithm);
    CHECK(isClose(price.seconds, test.seconds));
  }
}

TEST_CASE("Files of format 1 open, and predict for another machine") {
  const Model model = readModel(storedModel);
  const Prediction here = predict(model, model.machine, 256, {{"n", 4000}});
  const auto halo = std::ranges::find(here.cost.sites, 37U, [](const SiteCost& site) { return site.place.line; });
  REQUIRE(halo != here.cost.sites.end());
  CHECK(halo->bytes == 100.0 * 255 * 4000 * 8);
  CHECK(readGrowth(storedModel).sites.front().growth == "n");

  Machine far = readMachine(storedMachine);
  far.latency *= 1000;
  const Prediction there = predict(model, far, 256, {{"n", 4000}});
  CHECK(there.cost.communication > 50 * here.cost.communication);
  CHECK(there.cost.dominantSite()->place.function == "MPI_Allreduce");
  CHECK(there.stop.value() < here.stop.value());
  CHECK_THROWS_WITH(predict(model, far, 2, {}), ContainsSubstring("--param n="));
  CHECK_THROWS_WITH(predict(model, far, 2, {{"n", 1}, {"m", 1}}), ContainsSubstring("no parameter m"));

  const test::Scratch scratch({{"again", toJson(model)}});
  CHECK(toJson(readModel(scratch.path("again"))) == toJson(model));
}

TEST_CASE("Timings set the slowdown, and one disturbed run does not") {
  Model model = readModel(storedModel);
  for (Timing& timing : model.timings)
    timing.computeSeconds = computingAt(model, model.machine, {2, 1, 1.25}, timing.point).seconds();
  model.timings[2].computeSeconds *= 1.7;
  CHECK(slowdownOf(model).core == 2);
  CHECK(slowdownOf(model).memory == 1);
  CHECK(isClose(slowdownOf(model).crowded, 1.25));
}

TEST_CASE("A damaged model is refused or still predicts") {
  const std::string text = test::readFile(storedModel);
  const test::Scratch scratch;
  std::mt19937 random(2);
  int refused = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string damaged = text;
    damaged[random() % text.size()] = "0-9\"[}x"[random() % 7];
    scratch.write("model", damaged);
    try {
      const Model model = readModel(scratch.path("model"));
      const Prediction prediction = predict(model, model.machine, 8, {{"n", 500}});
      CHECK(prediction.cost.seconds() > 0);
    } catch (const profile::Error&) {
      ++refused;
    }
  }
  CHECK(refused > 50);
  CHECK_THROWS_WITH(readModel(storedMachine), ContainsSubstring("is not a model"));
}

TEST_CASE("A recipe holds the steps that led to the program") {
  const test::Scratch scratch(std::vector<test::SourceFile>{{"app", ""}, {"objects.rsp", "main.o 'old.o'"}});
  const std::string& top = scratch.folder();
  const Recipe recipe =
      recipeFrom({{top, {"/usr/bin/gcc", "-o", "setup", "setup.c"}},
                  {top + "/lib", {"/usr/bin/x86_64-linux-gnu-gfortran-12", "-c", "-J", "../mod", "grid.f90"}},
                  {top + "/lib", {"/usr/bin/ar", "rcs", "libgrid.a", "grid.o"}},
                  {top, {"/usr/bin/gcc", "-E", "main.c"}},
                  {top, {"/usr/bin/g++", "-MD", "-MF", "main.d", "-I", "inc", "-DN=4", "-c", "main.c"}},
                  {top, {"/usr/bin/g++", "@objects.rsp", "-Llib", "-lgrid", "-lm", "-o", "app"}},
                  {top, {"/usr/bin/gcc", "-o", "tool", "tool.c"}}},
                 scratch.path("app"));
  REQUIRE(recipe.compilations.size() == 2);
  CHECK(recipe.compilations[0].flags == Words{"-I" + top + "/mod"});
  CHECK(recipe.compilations[1].flags == Words{"-I" + top + "/inc", "-DN=4"});
  CHECK(recipe.compilations[1].language == Language::Cxx);
  CHECK(recipe.linkArguments[3].isArchive);
  CHECK(recipe.unseen == Words{top + "/old.o"});
  CHECK_THROWS_WITH(recipeFrom({{top, {"/usr/bin/make"}}}, ""), ContainsSubstring("must rebuild everything"));
}

}  // namespace
}  // namespace mpils::scaling
