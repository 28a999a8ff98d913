#include "inference/assistant/vetting.h"

#include <catch2/catch_test_macros.hpp>

#include "inference/assistant/assistant.h"
#include "tests/inference/programs.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

struct Opened {
  explicit Opened(const SourceFile& file)
      : text(file.text),
        scratch({file}),
        path(scratch.path(file.name)),
        snapshot(driver.analyse({.targets = ide::groupByProject({&path, 1}).front()})) {}

  /// Vets likely calls, most confident first, that all go before the line with `mark`.
  model::Restoration vet(const std::vector<std::string>& calls, const std::string& mark) {
    const auto offset = static_cast<uint32_t>(text.rfind('\n', text.find(mark)) + 1);
    inference::Restoration proposed;
    for (const std::string& call : calls) {
      proposed.suggestions.push_back({.function = call.substr(0, call.find('(')),
                                      .confidence = 0.45,
                                      .isLikely = true,
                                      .edits = {{{path, offset, offset}, call + ";\n"}}});
    }
    proposed.together = [&](const std::vector<size_t>& numbers) {
      std::vector<Edit> edits;
      edits.reserve(numbers.size());
      for (const size_t number : numbers) edits.push_back(proposed.suggestions[number].edits.front());
      return edits;
    };
    return model::vet(driver, *snapshot, proposed);
  }

  std::vector<model::Suggestion> suggest() {
    return model::Assistant(driver, [](const std::string& problem) { FAIL(problem); }).suggest(*snapshot, path);
  }

  std::string text;
  Scratch scratch;
  Name path;
  ide::Driver driver{{}};
  std::shared_ptr<const ide::Snapshot> snapshot;
};

const std::string broadcast = "MPI_Bcast(&terms, 1, MPI_INT, 0, MPI_COMM_WORLD)";
const std::string loneReceive = "MPI_Recv(&terms, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)";

TEST_CASE("a suggestion that the checker refutes is dropped, and one that it confirms says so") {
  const model::Restoration needless = Opened(seriesInC).vet({loneReceive}, "for (");
  CHECK((needless.suggestions.empty() && needless.plan.empty()));

  Opened lacking(withoutCalls(seriesInC, [](int call) { return call == 3; }));
  const model::Restoration mixed = lacking.vet({broadcast, loneReceive}, "for (");
  REQUIRE(mixed.suggestions.size() == 1);
  CHECK((mixed.suggestions[0].function == "MPI_Bcast" && mixed.suggestions[0].isVerified));
  CHECK(mixed.plan == std::vector<size_t>{0});
  CHECK(model::cluesIn(*lacking.snapshot).at(0).names(*mpi::findRoutine("MPI_Bcast")));
}

TEST_CASE("suggest lists the calls of a fragment without includes, with an undeclared helper and a broken statement") {
  Opened opened({"fragment.c", R"(int main(int argc, char **argv) {
  int rank, size;
  double part, total;
  part = integrate(rank, size, STEPS);
  part = part * ;
  if (rank == 0) {
    printf("total %f\n", total);
  }
  return 0;
}
)"});
  std::map<std::string, uint32_t> lines;
  for (const model::Suggestion& suggestion : opened.suggest()) {
    if (suggestion.isLikely) lines.emplace(suggestion.function, suggestion.line);
    if (suggestion.isLikely && suggestion.function == "MPI_Reduce") CHECK(suggestion.arguments.at(1) == "&total");
  }
  CHECK(lines.at("MPI_Init") <= lines.at("MPI_Comm_rank"));
  CHECK(lines.at("MPI_Comm_rank") <= 4);
  CHECK((lines.at("MPI_Reduce") > 4 && lines.at("MPI_Reduce") <= 7));
  CHECK(lines.at("MPI_Finalize") > 7);
}

}  // namespace
}  // namespace mpils::test
