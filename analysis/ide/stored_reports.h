// The reports of a whole command in the disk cache. They hold while the project has the same files and settings, and
// every file that was read or looked for is as it was.
#pragma once

#include "analysis/base/cache.h"
#include "analysis/ide/snapshot.h"

namespace mpils::ide {

class StoredReports {
 public:
  /// `variant` names whatever else the caller's reports depend on.
  StoredReports(const workspace::Options& options, const workspace::Project& project, const workspace::Targets& targets,
                const std::string& variant);

  std::optional<std::vector<FileReport>> load(const Files& files) const;
  /// Does nothing if a parse failed, which it may not the next time.
  void store(const Snapshot& snapshot, const std::vector<FileReport>& reports) const;

 private:
  Digest stateOf(const std::vector<Name>& read, const std::vector<Name>& parsed, const Files& files) const;

  Cache cache_;
  const workspace::Project& project_;
  std::string key_;
};

}  // namespace mpils::ide
