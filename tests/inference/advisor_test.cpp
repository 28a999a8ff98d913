#include "inference/advisor.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "analysis/ide/driver.h"
#include "inference/decoding/decoder.h"
#include "inference/decoding/listing.h"
#include "inference/decoding/placing.h"
#include "inference/writing/site.h"
#include "tests/inference/programs.h"
#include "tests/support/run.h"

using namespace mpils;
using namespace mpils::inference;
using Catch::Matchers::ContainsSubstring;

namespace {

constexpr const char* shippedWeights = "inference/model.weights";

Advisor& advisor() {
  static Advisor shared(shippedWeights);
  return shared;
}

struct Opened {
  explicit Opened(const test::SourceFile& file)
      : checked({file}), program(checked.analysis().context().program), path(checked.path(file.name)) {}

  test::Checked checked;
  const ir::Program& program;
  Name path;
};

test::SourceFile without(const test::SourceFile& file, int call) {
  return test::withoutCalls(file, [&](int other) { return other == call; });
}

}  // namespace

TEST_CASE("a program that lost all its calls is restored, and prints what the original does") {
  for (const test::SourceFile& original : {test::seriesInC, test::seriesInFortran}) {
    test::SourceFile file = test::withoutCalls(original, [](int) { return true; });
    const Opened opened(file);
    const Restoration restoration = advisor().suggest(opened.program, opened.path);
    std::vector<size_t> likely;
    while (likely.size() < restoration.suggestions.size() && restoration.suggestions[likely.size()].isLikely)
      likely.push_back(likely.size());
    file.text = applyEdits(file.text, restoration.together(likely)).value();
    INFO(file.text);
    CHECK(test::MpiProgram({file}).run(3).output == "total 249750.0\n");
  }
}

TEST_CASE("a missing call is suggested first, with its place and arguments") {
  const Opened c(without(test::seriesInC, 3));
  const Suggestion broadcast = advisor().suggest(c.program, c.path).suggestions.at(0);
  CHECK(broadcast.function == "MPI_Bcast");
  CHECK(broadcast.line == 13);
  CHECK(broadcast.arguments == std::vector<std::string>{"&terms", "1", "MPI_INT", "0", "MPI_COMM_WORLD"});

  const Opened fortran(without(test::seriesInFortran, 4));
  const Suggestion reduction = advisor().suggest(fortran.program, fortran.path).suggestions.at(0);
  CHECK((reduction.function == "MPI_Reduce" && reduction.line == 17));
  const std::string fixed = applyEdits(fortran.checked.files()[0].text, reduction.edits).value();
  CHECK(test::MpiProgram({{"fixed.f90", fixed}}).run(2).output == "total 249750.0\n");
}

TEST_CASE("review is silent on working code, and offers to insert a missing call") {
  for (const test::SourceFile& file : {test::seriesInC, test::seriesInFortran, test::haloInC}) {
    const Opened opened(file);
    CHECK(advisor().review(opened.program, opened.path).empty());
  }
  const Opened opened(without(test::seriesInC, 4));
  const std::vector<Finding> findings = advisor().review(opened.program, opened.path);
  REQUIRE(findings.size() == 1);
  CHECK((findings[0].rule == RuleId::SuspectedMissingCall && findings[0].severity == Severity::Info));
  CHECK_THAT(findings[0].fixes.at(0).edits.at(0).text,
             ContainsSubstring("MPI_Reduce(&local_sum, &total, 1, MPI_DOUBLE"));
}

TEST_CASE("a count that MPI_IN_PLACE makes MPI ignore is never disputed") {
  const Opened opened(
      {"a.c", test::cProgram("  double all[64];\n  all[rank] = rank;\n"
                             "  MPI_Allgather(MPI_IN_PLACE, size, MPI_DOUBLE, all, 1, MPI_DOUBLE, MPI_COMM_WORLD);\n"
                             "  printf(\"%g\\n\", all[size - 1]);")});
  for (const Finding& finding : advisor().review(opened.program, opened.path))
    CHECK_THAT(finding.message, !ContainsSubstring("sendcount"));
  CHECK(opened.checked.mismatches() == "");
}

TEST_CASE("completion offers the whole call") {
  test::SourceFile file = without(test::seriesInC, 3);
  file.text.insert(file.text.find("  for ("), "  MPI_@@;\n");
  const Opened opened(file);
  const auto completions = advisor().complete(opened.program, opened.path, opened.checked.cursors().at(0).begin);
  CHECK(completions.at(0).text == "MPI_Bcast(&terms, 1, MPI_INT, 0, MPI_COMM_WORLD)");
}

TEST_CASE("weights that are missing or damaged are refused, with the cause") {
  const test::Scratch scratch;
  const Opened opened(test::seriesInC);
  const auto ask = [&](const std::string& name) { Advisor(scratch.path(name)).review(opened.program, opened.path); };
  CHECK_THROWS_WITH(ask("absent"), ContainsSubstring("absent: No such file"));
  scratch.write("text", "hello");
  CHECK_THROWS_WITH(ask("text"), ContainsSubstring("not a file of mpils weights"));

  const std::string good = test::readFile(shippedWeights);
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    std::string bad = good;
    const size_t place = random() % (trial < 10 ? 40 : good.size());
    if (trial % 2) bad.resize(place);
    if (trial % 2 == 0) bad[place] ^= 1;
    scratch.write("bad", bad);
    CHECK_THROWS_AS(ask("bad"), ModelError);
  }
  Model resized = loadModel(shippedWeights);
  ++resized.networks.back().layers;
  saveModel(scratch.path("resized"), resized);
  CHECK_THROWS_WITH(ask("resized"), ContainsSubstring("don't fit"));
}

TEST_CASE("windows cover a long function, and only a changed one is inferred again") {
  std::string body = "double x = 0;\n";
  for (int line = 0; line < 400; ++line) body += line % 3 ? "x += rank;\n" : "printf(\"%f\", x);\n";
  Sketch sketch = test::sketchOf({"long.c", test::cProgram(body)});
  Ensemble ensemble(loadModel(shippedWeights));
  inference::Decoder decoder(ensemble);
  CHECK(decoder.survey(sketch).verdicts.size() == sketch.steps.size());
  const size_t first = decoder.windowsInferred();
  CHECK(first > 1);
  sketch.steps[10].tokens.clear();
  decoder.survey(sketch);
  CHECK(decoder.windowsInferred() == first + 1);
}

TEST_CASE("after an edit, only the changed function is sketched and inferred again") {
  const test::Scratch scratch({test::facesInC});
  const Name path(scratch.path(test::facesInC.name));
  ide::Driver driver({});
  Advisor fresh(shippedWeights);
  const auto workAfter = [&](const std::string& text) {
    scratch.write(test::facesInC.name, text);
    driver.refresh();
    const auto snapshot = driver.analyse({.targets = ide::groupByProject({&path, 1}).front()});
    fresh.review(snapshot->analyses.at(0)->context().program, path);
    return fresh.workDone();
  };
  std::string text = test::facesInC.text;
  CHECK(workAfter(text) == std::pair<size_t, size_t>(2, 2));
  CHECK(workAfter(text.insert(0, "// Moves both functions.\n")) == std::pair<size_t, size_t>(2, 2));
  CHECK(workAfter(text.insert(text.find("  pack(east)"), "  // A face of the block.\n")) ==
        std::pair<size_t, size_t>(3, 3));
}

TEST_CASE("in a file that has calls, a faint guess at a transfer is listed, and an unsure barrier is not") {
  const auto isListed = [](const char* routine, float confidence, bool fileHasCalls) {
    return isWorthListing({.call = {mpi::findRoutine(routine)->id, {}}, .confidence = confidence}, true, fileHasCalls);
  };
  CHECK(isListed("MPI_Bcast", 0.05F, true));
  CHECK_FALSE(isListed("MPI_Bcast", 0.05F, false));
  CHECK(isListed("MPI_Barrier", 0.5F, false));
  CHECK_FALSE(isListed("MPI_Barrier", 0.5F, true));
  CHECK(isListed("MPI_Barrier", 0.9F, true));
  CHECK_FALSE(isListed("MPI_Comm_rank", 0.05F, true));
}

TEST_CASE("belief in one call is pooled over neighbouring gaps") {
  const Sketch sketch{.steps = std::vector<Step>(12)};
  const mpi::RoutineId routines[] = {mpi::findRoutine("MPI_Bcast")->id};
  std::vector<Odds> odds(12);
  odds[2].atLeast = {0.25F};
  odds[3].atLeast = {0.5F};
  odds[9].atLeast = {0.9F, 0.8F, 0.1F};
  const std::vector<Proposal> proposals = placeCalls(sketch, odds, routines, 0.7F);
  REQUIRE(proposals.size() == 3);
  CHECK((proposals[0].gap == 3 && proposals[0].confidence == 0.75F));
  CHECK((proposals[1].gap == 9 && proposals[2].gap == 9));
}

TEST_CASE("comments and directives say on which line of a gap a call goes") {
  for (const std::string_view marked :
       {"a();\n#ifdef USE_MPI\n@#endif\nb();\n", "a();\n\n// share it\n@\n// use it\nb();\n",
        "#if HAVE_MPI\na();\n@#else\nc();\n#endif\nb();\n", "a();\n@// use it\nb();\n", "a();\n// send it\n@b();\n",
        "a();\n\n@\nb();\n", "a();\n// sum\n#pragma omp simd\nb();\n", "#ifdef DEBUG\na();\n#endif\nb();\n",
        "a();\n@/* one\n\ntwo */\nb();\n", "a(); /* send\nit */ b();\n", "a();\n#ifndef USE_MPI\n#endif\nb();\n"}) {
    INFO(marked);
    std::string text(marked);
    std::erase(text, '@');
    const size_t afterFirst = text.find('\n', text.find("a();")) + 1;
    CHECK(vacantLine(edit::Scan(text, Language::C, false), afterFirst).value_or(std::string::npos) == marked.find('@'));
  }
}
