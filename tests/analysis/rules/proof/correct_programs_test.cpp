// Correct programs that tempt a false alarm or a harmful fix. cases/correct.tsv says how each is built and run, with
// flags and inputs that mpils is not told of.
#include <boost/algorithm/string.hpp>
#include <catch2/catch_test_macros.hpp>
#include <filesystem>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Words = std::vector<std::string>;

Words split(const std::string& text, const char* separator) {
  Words words;
  return boost::split(words, boost::trim_copy(text), boost::is_any_of(separator));
}

std::vector<SourceFile> filesIn(const std::filesystem::path& folder) {
  std::vector<SourceFile> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    files.push_back({entry.path().filename(), readFile(entry.path())});
  return files;
}

Words sortedOutput(const Scratch& scratch, const std::string& build, const std::string& launch) {
  const Outcome built = run(split(build, " "), scratch.folder());
  INFO(built.errors);
  REQUIRE(built.status == 0);
  const Outcome ran = run(split("MPIEXEC_TIMEOUT=60 OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive mpiexec " + launch, " "),
                          scratch.folder());
  CHECK(ran.status == 0);
  Words lines = split(ran.output, "\n");
  // Any rank's line may come first, and only that one has lost its indent.
  for (std::string& line : lines) line.erase(0, line.find_first_not_of(' '));
  std::ranges::sort(lines);
  return lines;
}

TEST_CASE("Correct programs get no alarm, and no fix changes what they print") {
  const std::filesystem::path cases = "tests/analysis/rules/proof/cases";
  const Words rows = split(readFile(cases / "correct.tsv"), "\n");
  REQUIRE(rows.size() > 25);
  for (const std::string& row : std::span(rows).subspan(1)) {
    const Words cells = split(row, "\t");
    const std::string &name = cells.at(0), &checked = cells.at(1), &build = cells.at(2), &launch = cells.at(3);
    INFO(name);
    const std::vector<SourceFile> files = filesIn(cases / name);
    const Scratch original(files), fixed(files);
    const Outcome report = run({siblingPath("mpils"), "check", checked, "--no-model"}, original.folder());
    INFO(report.output);
    CHECK(report.status == 0);
    if (report.output.find("hint[") == std::string::npos) continue;
    run({siblingPath("mpils"), "check", checked, "--no-model", "--unsafe-fixes"}, fixed.folder());
    CHECK(sortedOutput(fixed, build, launch) == sortedOutput(original, build, launch));
  }
}

}  // namespace
}  // namespace mpils::test
