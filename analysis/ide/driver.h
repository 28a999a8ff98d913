// The one entry point: files and unsaved buffers in, findings and verified fixes out.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <set>
#include "analysis/ide/snapshot.h"
#include "analysis/ide/stored_analyses.h"
#include "analysis/ide/trial.h"
#include "analysis/workspace/options.h"

namespace mpils::ide {

struct Proposal;

struct TriedFix {
  Fix fix;
  std::string objection;  ///< See Verdict.
};

/// Sorts files and folders by the project that each lies in. `knownRoots` are folders known to be projects, such as
/// those open in an editor; elsewhere the project around a file is guessed.
std::vector<workspace::Targets> groupByProject(std::span<const Name> paths, std::span<const Name> knownRoots = {});

/// Thread-safe. It owns the workers and the caches, so it pays to keep one.
class Driver {
 public:
  explicit Driver(workspace::Options options);

  /// Null if it was stopped. Throws InputError if mpils.toml is wrong. A file that can't be used gets a failed report.
  std::shared_ptr<const Snapshot> analyse(const Request& request);

  /// The fixes proposed for a finding of `snapshot`, best first, each with the outcome of its trial.
  std::vector<TriedFix> tryFixes(const Snapshot& snapshot, const Finding& finding, const std::stop_token& stop = {});
  /// Those of them that may be offered.
  std::vector<Fix> verifiedFixes(const Snapshot& snapshot, const Finding& finding, const std::stop_token& stop = {});
  /// The snapshot's reports with the verified fixes filled in.
  std::vector<FileReport> reportsWithFixes(const Snapshot& snapshot, const workspace::Progress& progress = {});
  /// Tries them together. See Verdict.
  std::string objectionTo(const Snapshot& snapshot, std::span<const Proposal* const> proposals,
                          const std::stop_token& stop = {});
  /// Tries edits that no rule proposed, such as the model's.
  Verdict tryEdits(const Snapshot& snapshot, std::span<const Edit> edits, const std::stop_token& stop = {});
  /// Whether advice that no rule gave may stand at that call, in all its programs.
  bool isAccountedFor(const Snapshot& snapshot, const Location& advised) const;

  /// Throws InputError if mpils.toml is wrong.
  std::shared_ptr<const workspace::Project> projectAt(const workspace::Root& root);
  /// Files have been saved, or have come or gone: projects are scanned again when next needed.
  void refresh();
  const workspace::Options& options() const { return options_; }
  /// Makes running parses fail at once, and later ones too.
  void shutDown() {
    parser_.shutDown();
    offBranchParser_.shutDown();
  }

 private:
  struct KnownProject {
    std::shared_ptr<const workspace::Project> project;
    bool isStale = true;
  };

  /// Returns, for each target, why the analysis of its program failed, or nothing.
  std::vector<std::string> analysePrograms(std::vector<ir::Program> programs, const Request& request,
                                           const std::vector<Name>& targets, Snapshot& snapshot) const;

  void listFixes(const Snapshot& snapshot, std::span<Finding* const> findings);
  void findPassing(const Snapshot& snapshot, std::span<const Proposal* const> batch,
                   std::set<const Proposal*>& passing);

  const workspace::Options options_;
  const std::shared_ptr<Disk> disk_ = std::make_shared<Disk>();
  workspace::Parser parser_;
  workspace::Parser offBranchParser_{options_};
  const StoredAnalyses stored_;
  std::mutex mutex_;
  std::map<workspace::Root, KnownProject> projects_;
};

}  // namespace mpils::ide
