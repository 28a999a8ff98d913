// The project around a file: how far it reaches, its settings, its files and their index.
#pragma once

#include <memory>
#include <mutex>

#include "analysis/workspace/exclusions.h"
#include "analysis/workspace/index.h"
#include "analysis/workspace/options.h"
#include "analysis/workspace/settings.h"
#include "analysis/workspace/workspace.h"

namespace mpils::workspace {

struct Root {
  Name folder;
  /// False for a guess, which may be a home folder with one stray file in it, and so is not searched far.
  bool isCertain = false;

  friend auto operator<=>(const Root&, const Root&) = default;
};

/// The nearest folder at or above `folder` that is one of `knownRoots` or has mpils.toml. Failing that the outermost
/// one, within the repository, that has a build file or is the current folder, and that is small enough to scan.
Root findRoot(Name folder, std::span<const Name> knownRoots);

/// Thread-safe.
class Project {
 public:
  /// `earlier`, which may be null, is this project before files changed.
  Project(const Root& root, Settings settings, const Options& options, const Project* earlier);

  const Settings& settings() const { return settings_; }
  const Exclusions& exclusions() const { return exclusions_; }
  const Workspace& workspace() const { return workspace_; }
  /// What a check of the folders reports on. That is not what Git ignores or what has settings of its own, but it is
  /// also the sources that mpils can't read, if they mention MPI.
  std::vector<Name> sourcesIn(const std::vector<Name>& folders) const;
  /// Whether the file lies in a folder with settings of its own, which is a project too.
  bool isNested(Name path) const { return &settings_.nearestTo(path) != &settings_; }
  /// Built on first use, which a self-contained file never causes.
  const Index& index(const Files& files) const;

 private:
  Settings settings_;
  Exclusions exclusions_;
  Workspace workspace_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Index> index_;
  mutable bool isIndexed_ = false;
};

}  // namespace mpils::workspace
