// Analyses source text through the real workers and driver. Expected findings are marked in the text itself:
//
//   const test::Checked checked("main.c", test::cProgram(R"(
//     if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);  // expect: missing-receive
//   )"));
//   CHECK(checked.mismatches() == "");
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/rules/analysis.h"
#include "tests/support/scratch.h"

namespace mpils::ide {
struct Snapshot;
}

namespace mpils::test {

/// A whole program around `body`, between Init and Finalize, with `rank` and `size` set. `above` precedes main.
std::string cProgram(const std::string& body, const std::string& above = "");
/// The same in free form, with `rank`, `nranks` and `ierr`. `binding` is "mpi", "mpi_f08" or "mpif.h".
std::string fortranProgram(const std::string& declarations, const std::string& body,
                           const std::string& binding = "mpi");

class Checked {
 public:
  /// `expect: rule, rule` in a comment marks the line where those findings begin. `@@` marks a cursor, and is removed.
  /// Rank counts and other settings go in a file called mpils.toml. Throws if a file fails.
  explicit Checked(std::vector<SourceFile> files);
  Checked(const std::string& name, const std::string& text) : Checked(std::vector<SourceFile>{{name, text}}) {}

  /// One line for each mark without a finding and each finding without a mark. Empty if they agree.
  /// An unmarked hint counts only if `allHints` is set or its rule is marked somewhere.
  std::string mismatches(bool allHints = false) const;
  /// Without fixes, in order of path and place.
  const std::vector<Finding>& findings() const { return findings_; }
  /// The first of that rule. Throws if there is none.
  const Finding& finding(const std::string& rule) const;
  /// Why the analysis was partial, a line each. Empty if it was complete.
  std::string notes() const;
  /// The notes other than those on unchecked calls.
  std::string otherNotes() const;

  /// The verified fixes of `finding(rule)`.
  std::vector<Fix> fixes(const std::string& rule) const;
  /// All files after one of those fixes. Throws, with the objections to the rejected ones, if there is none.
  std::vector<SourceFile> fixedFiles(const std::string& rule, size_t index = 0) const;
  /// The first file after it.
  std::string fixed(const std::string& rule, size_t index = 0) const { return fixedFiles(rule, index).front().text; }

  /// Of the first program. Throws if there is none.
  const rules::Analysis& analysis() const;
  const std::vector<SourceFile>& files() const { return files_; }
  /// Of each `@@`, in order.
  const std::vector<Location>& cursors() const { return cursors_; }
  Name path(const std::string& name) const { return Name(scratch_.path(name)); }
  const ide::Snapshot& snapshot() const { return *snapshot_; }

 private:
  std::string describe(const Finding& finding) const;

  Scratch scratch_;
  std::vector<SourceFile> files_;
  std::vector<Location> cursors_;
  std::shared_ptr<const ide::Snapshot> snapshot_;
  std::vector<Finding> findings_;
};

}  // namespace mpils::test
