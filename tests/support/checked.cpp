#include "tests/support/checked.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "analysis/base/paths.h"
#include "analysis/ide/driver.h"

namespace mpils::test {
namespace {

constexpr std::string_view expectMark = "expect:";
constexpr std::string_view cursorMark = "@@";

/// Shared, so that each worker starts once.
ide::Driver& sharedDriver() {
  static ide::Driver instance({});
  return instance;
}

std::string keyOf(const std::string& name, uint32_t line, const std::string& rule) {
  return name + ":" + std::to_string(line) + ": " + rule;
}

}  // namespace

std::string cProgram(const std::string& body, const std::string& above) {
  return "#include <mpi.h>\n#include <stdio.h>\n#include <stdlib.h>\n" + above +
         "\nint main(int argc, char **argv) {\n  int rank, size;\n  MPI_Init(&argc, &argv);\n"
         "  MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n  MPI_Comm_size(MPI_COMM_WORLD, &size);\n" +
         body + "\n  MPI_Finalize();\n  return 0;\n}\n";
}

std::string fortranProgram(const std::string& declarations, const std::string& body, const std::string& binding) {
  const std::string opening =
      binding == "mpif.h" ? "  implicit none\n  include 'mpif.h'\n" : "  use " + binding + "\n  implicit none\n";
  return "program main\n" + opening + "  integer :: rank, nranks, ierr\n" + declarations +
         "\n  call MPI_Init(ierr)\n  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)\n"
         "  call MPI_Comm_size(MPI_COMM_WORLD, nranks, ierr)\n" +
         body + "\n  call MPI_Finalize(ierr)\nend program\n";
}

Checked::Checked(std::vector<SourceFile> files) : files_(std::move(files)) {
  ide::Request request{.targets = {.root = {Name(scratch_.folder()), true}}};
  for (auto& [name, text] : files_) {
    for (size_t at = text.find(cursorMark); at != std::string::npos; at = text.find(cursorMark, at)) {
      text.erase(at, cursorMark.size());
      cursors_.push_back({path(name), static_cast<uint32_t>(at), static_cast<uint32_t>(at)});
    }
    scratch_.write(name, text);
    if (isSourceFile(name)) request.targets.files.push_back(path(name));
  }
  snapshot_ = sharedDriver().analyse(request);
  for (const ide::FileReport& report : snapshot_->reports) {
    if (report.status == ide::Status::Failed) throw std::runtime_error(report.path.str() + ": " + report.notes.back());
    findings_.insert(findings_.end(), report.findings.begin(), report.findings.end());
  }
}

std::string Checked::describe(const Finding& finding) const {
  const Location& place = finding.location;
  return keyOf(place.path.str().substr(scratch_.folder().size() + 1),
               snapshot_->files->read(place.path).text->lineOf(place.begin), nameOf(finding.rule));
}

std::string Checked::mismatches(bool allHints) const {
  std::multiset<std::string> expected;
  std::set<std::string> markedRules;
  for (const auto& [name, text] : files_) {
    const SourceText source(text);
    for (size_t at = text.find(expectMark); at != std::string::npos; at = text.find(expectMark, at + 1)) {
      const size_t begin = at + expectMark.size();
      std::string list = text.substr(begin, text.find_first_of("*\r\n", begin) - begin);
      std::ranges::replace(list, ',', ' ');
      std::istringstream words(list);
      for (std::string rule; words >> rule; markedRules.insert(rule))
        expected.insert(keyOf(name, source.lineOf(at), rule));
    }
  }
  std::string result;
  for (const Finding& finding : findings_) {
    if (expected.extract(describe(finding))) continue;
    if (finding.severity == Severity::Hint && !allHints && !markedRules.contains(nameOf(finding.rule))) continue;
    result += "unexpected " + describe(finding) + ": " + finding.message + "\n";
  }
  for (const std::string& key : expected) result += "missing " + key + "\n";
  return result.empty() ? result : result + notes();
}

const Finding& Checked::finding(const std::string& rule) const {
  const auto found = std::ranges::find(findings_, ruleNamed(rule), &Finding::rule);
  if (found != findings_.end()) return *found;
  std::string others;
  for (const Finding& other : findings_) others += describe(other) + ": " + other.message + "\n";
  throw std::runtime_error("no " + rule + " among:\n" + others + notes());
}

std::string Checked::notes() const {
  std::string result;
  for (const ide::FileReport& report : snapshot_->reports) {
    for (const std::string& note : report.notes) result += note + "\n";
  }
  return result;
}

std::string Checked::otherNotes() const {
  std::string result;
  std::istringstream lines(notes());
  for (std::string line; std::getline(lines, line);)
    result += line.find(" not checked") == line.npos ? line + "\n" : "";
  return result;
}

std::vector<Fix> Checked::fixes(const std::string& rule) const {
  return sharedDriver().verifiedFixes(*snapshot_, finding(rule));
}

std::vector<SourceFile> Checked::fixedFiles(const std::string& rule, size_t index) const {
  std::string objections;
  for (const auto& [fix, objection] : sharedDriver().tryFixes(*snapshot_, finding(rule))) {
    const Buffers changes = applyEdits(*snapshot_->files, fix.edits).value_or(Buffers());
    if (!objection.empty()) {
      objections += "\nrejected '" + fix.title + "': " + objection;
      for (const auto& [changed, text] : changes) objections += "\n" + text->bytes();
    } else if (index-- == 0) {
      std::vector<SourceFile> result = files_;
      for (auto& [name, text] : result) {
        if (changes.contains(path(name))) text = changes.at(path(name))->bytes();
      }
      return result;
    }
  }
  throw std::runtime_error("too few verified fixes for " + rule + objections);
}

const rules::Analysis& Checked::analysis() const {
  if (snapshot_->analyses.empty()) throw std::runtime_error("the files make no program\n" + notes());
  return *snapshot_->analyses.front();
}

}  // namespace mpils::test
