// The driver's answer. It never changes, so hovers and fixes may read it from any thread while a newer one is made.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/ide/request.h"
#include "analysis/rules/analysis.h"
#include "analysis/workspace/sources.h"

namespace mpils::ide {

enum class Status : uint8_t { Complete, Partial, Failed };

constexpr std::string_view nameOf(Status status) {
  return status == Status::Complete ? "complete" : status == Status::Partial ? "partial" : "failed";
}

struct UncheckedCall {
  Location location;
  std::string reason;  ///< What was missing, and what the user can do.
};

struct FileReport {
  Name path;
  Status status = Status::Complete;
  std::vector<std::string> notes;  ///< What was not analysed, and why.
  std::vector<Finding> findings;   ///< In order of location.
  size_t callCount = 0;            ///< Of those that communicate, wait or synchronise.
  std::vector<UncheckedCall> unchecked;

  size_t checkedCount() const { return callCount - unchecked.size(); }
  /// Lowers the status to `to` at best, for `reason`.
  void degrade(Status to, const std::string& reason);
};

struct Snapshot {
  /// The targets, and the other files of their programs that have findings, in order of path. Findings have no fixes.
  std::vector<FileReport> reports;
  /// Of the programs that hold code of a target.
  std::vector<std::shared_ptr<const rules::Analysis>> analyses;
  std::vector<Finding> offBranchFindings;
  bool isPending = false;  ///< See Request::mayWait.

  std::shared_ptr<const workspace::Project> project;
  std::shared_ptr<const Files> files;
  workspace::Sources sources;

  const FileReport* report(Name path) const;
  /// The analyses whose programs have a function that holds `place`.
  std::vector<const rules::Analysis*> analysesAt(const Location& place) const;
  /// Whether the settings or an `ignore` comment turn it off.
  bool isSilenced(const Finding& finding) const;
};

}  // namespace mpils::ide
