// Each file fixtures/FAMILY/RULE.* shows its rule, and the .snap file beside it holds the messages and fixes.
// With MPILS_BLESS set, the snapshots are written instead: read their diff before you commit it.
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <format>
#include <fstream>
#include <set>

#include "analysis/base/diff.h"
#include "analysis/base/finding_names.h"
#include "analysis/ide/snapshot.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> fixtures() {
  std::set<fs::path> paths;
  for (const auto& entry : fs::recursive_directory_iterator("tests/analysis/rules/fixtures")) {
    if (entry.is_regular_file() && entry.path().extension() != ".snap") paths.insert(entry.path());
  }
  return paths;
}

std::string snapshotOf(const Checked& checked, const std::string& rule) {
  const auto& [name, bytes] = checked.files().front();
  const SourceText text(bytes);
  std::string snapshot;
  for (const Finding& finding : checked.findings()) {
    snapshot += std::format("{}: {}[{}]: {}\n", text.lineOf(finding.location.begin), nameOf(finding.severity),
                            nameOf(finding.rule), finding.message);
    for (const Related& related : finding.related)
      snapshot += std::format("  {}: {}\n", text.lineOf(related.location.begin), related.message);
  }
  for (const Fix& fix : checked.fixes(rule)) {
    const Text fixed = applyEdits(*checked.snapshot().files, fix.edits).value().at(checked.path(name));
    snapshot +=
        std::format("\n{} fix: {}\n{}", fix.safe ? "Safe" : "Unsafe", fix.title, unifiedDiff(name, text, *fixed));
  }
  return snapshot;
}

TEST_CASE("Each fixture gives the messages and fixes of its snapshot") {
  for (const fs::path& path : fixtures()) {
    DYNAMIC_SECTION(path.native()) {
      const Checked checked(path.filename(), readFile(path));
      CHECK(checked.otherNotes() == "");
      const std::string actual = snapshotOf(checked, path.stem()), snapshotPath = path.native() + ".snap";
      if (std::getenv("MPILS_BLESS")) std::ofstream(snapshotPath) << actual;
      CHECK(actual == readFile(snapshotPath));
    }
  }
}

TEST_CASE("Each rule of the checker has a fixture in its family's folder") {
  std::set<std::string> present;
  for (const fs::path& path : fixtures()) present.insert(path.parent_path().filename() / path.stem());
  for (const rules::Rule& rule : rules::allRules()) {
    const std::string wanted = std::format("{}/{}", nameOf(rule.family), nameOf(rule.id));
    INFO(wanted);
    CHECK((present.contains(wanted) || nameOf(rule.id).starts_with("suspected-")));
  }
}

}  // namespace
}  // namespace mpils::test
