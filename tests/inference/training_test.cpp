#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "inference/decoding/decoder.h"
#include "inference/train/collect.h"
#include "inference/train/evaluate.h"
#include "inference/train/fit.h"
#include "inference/train/generate.h"
#include "inference/train/sampler.h"
#include "tests/inference/programs.h"

using namespace mpils;
using namespace mpils::inference;
using Catch::Matchers::ContainsSubstring;

namespace {

Tokens tokensOf(const Sketch& sketch) {
  const Window window = encodeWindow(Lineage(sketch), 1, false);
  Tokens all = window.relations;
  for (const Bags* bags : {&window.steps, &window.operands, &window.mentions}) {
    all.insert(all.end(), bags->tokens.begin(), bags->tokens.end());
  }
  return all;
}

const Corpus& smallCorpus() {
  static const Corpus corpus{{{"small"}},
                             {{0, "", test::sketchOf(test::seriesInC)}, {0, "", test::sketchOf(test::haloInC)}}};
  return corpus;
}

FitOptions smallRun(const std::string& output) {
  return {.output = output,
          .width = 16,
          .layers = 1,
          .heads = 2,
          .rounds = 6,
          .examplesPerRound = 16,
          .positionsPerStep = 64,
          .validationExamples = 16,
          .roundsPerCheckpoint = 3};
}

}  // namespace

TEST_CASE("a call removed from a sketch leaves no more trace than one deleted from the source") {
  for (const test::SourceFile& file : {test::seriesInC, test::seriesInFortran, test::haloInC}) {
    const Sketch whole = test::sketchOf(file);
    const std::vector<int> steps = removableCalls(whole);
    REQUIRE(steps.size() >= 5);
    for (int call = 0; call < std::ssize(steps); ++call) {
      INFO(file.name << ", call " << call);
      const Sketch parsed = test::sketchOf(test::withoutCalls(file, [&](int other) { return other == call; }));
      CHECK(tokensOf(removeCalls(whole, {steps[call]}).sketch) == tokensOf(parsed));
    }
  }
}

TEST_CASE("every drawn example is consistent") {
  size_t missing = 0, questions = 0, faults = 0;
  for (const auto& batch : Sampler(smallCorpus(), 0.2).drawBatches(7, 400, 256)) {
    for (const Example& example : batch) {
      for (const Example::Gap& gap : example.gaps) {
        REQUIRE((gap.position > 0 && gap.position < example.window.size()));
        missing += gap.missing.size();
      }
      for (const Example::Judged& call : example.calls) faults += call.verdict != Verdict::Fine;
      for (const auto& [question, candidate] : example.arguments) {
        REQUIRE(candidate < std::ssize(question.candidates));
        REQUIRE(question.evidence.size() == question.candidates.size());
        ++questions;
      }
    }
  }
  CHECK((missing > 400 && questions > 400 && faults > 5));
}

TEST_CASE("a resumed run ends with the same weights as an unbroken one") {
  const test::Scratch scratch;
  std::ostringstream progress;
  useThreads(1);
  fit(smallCorpus(), smallCorpus(), smallRun(scratch.path("whole")), progress);
  FitOptions options = smallRun(scratch.path("resumed"));
  options.stopAfter = 2;
  fit(smallCorpus(), smallCorpus(), options, progress);
  options.stopAfter = 0;
  fit(smallCorpus(), smallCorpus(), options, progress);
  CHECK_THAT(progress.str(), ContainsSubstring("starting at round 2"));
  CHECK((test::readFile(scratch.path("whole")) == test::readFile(scratch.path("resumed"))));

  options.seed = 2;
  CHECK_THROWS_WITH(fit(smallCorpus(), smallCorpus(), options, progress), ContainsSubstring("another seed"));
}

TEST_CASE("training teaches a new model to restore what it was shown") {
  const test::Scratch scratch;
  FitOptions options = smallRun(scratch.path("weights"));
  options.rounds = 70;
  options.roundsPerCheckpoint = 70;
  options.rate = 0.02;
  options.noise = options.weightDecay = 0;
  std::ostringstream out;
  useThreads(1);
  fit(smallCorpus(), smallCorpus(), options, out);
  Weights weights = loadWeights(options.output);
  Network network(weights);
  Decoder decoder(network);
  evaluateRestoring(smallCorpus(), decoder, out);
  CHECK_THAT(out.str(),
             ContainsSubstring("the most frequent calls 0.800, 0.000") && ContainsSubstring("at 0.30: 1.000, 1.000"));
}

TEST_CASE("a corpus takes each function once, and says what it skipped") {
  const std::string exercise = test::withoutCalls(test::seriesInC, [](int call) { return call == 3; }).text;
  const test::Scratch scratch({{"list.tsv", "repo\tlicence\tkind\nme/course\tMIT\tcourse\nme/absent\tMIT\tapp\n"},
                               {"exclude.tsv", "repo\tpath\nme/course\thalo.c\n"},
                               {"me/course/exercise/series.c", exercise},
                               {"me/course/solution/series.c", test::seriesInC.text},
                               {"me/course/series.f90", test::seriesInFortran.text},
                               {"me/course/halo.c", test::haloInC.text}});
  const CollectOptions options{scratch.path("list.tsv"), scratch.folder(), scratch.path("exclude.tsv"),
                               scratch.path("cache")};
  for (const char* run : {"parsed", "cached"}) {
    INFO(run);
    std::ostringstream report;
    saveCorpus(scratch.path("corpus"), collect(options, report));
    const Corpus corpus = loadCorpus(scratch.path("corpus"));
    REQUIRE(corpus.entries.size() == 2);
    CHECK(corpus.entries[1].path == "solution/series.c");
    CHECK(corpus.repositories.at(0).licence == "MIT");
    for (const char* skipped : {"1 near-duplicate", "1 excluded", "1 repositories without"})
      CHECK_THAT(report.str(), ContainsSubstring(skipped));
  }
  CHECK_THROWS_WITH(loadCorpus(scratch.path("list.tsv")), ContainsSubstring("list.tsv is not a file of mpils corpus"));
}

TEST_CASE("every function that the grammar yields parses") {
  Corpus corpus;
  CHECK(addGenerated(corpus, "inference/train/programs.grammar", 100) == 100);
  const auto callsMpi = [](const Entry& entry) { return !removableCalls(entry.sketch).empty(); };
  CHECK(std::ranges::all_of(corpus.entries, callsMpi));

  const std::pair<const char*, const char*> faults[] = {{"program: @{absent}\nroutine: @{absent}", "no rule absent"},
                                                        {"program: @{program}\nroutine: @{routine}", "never ends"},
                                                        {"program: ?{a\nroutine: ?{a", "isn't closed"},
                                                        {"words", "starts no rule"}};
  for (const auto& [text, cause] : faults) {
    const test::Scratch scratch({test::SourceFile{"grammar", text}});
    CHECK_THROWS_WITH(addGenerated(corpus, scratch.path("grammar"), 1), ContainsSubstring(cause));
  }
}
