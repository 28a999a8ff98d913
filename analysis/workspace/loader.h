// Parses the files that were asked for, and then only those that their callers and definitions lead to.
#pragma once

#include <set>
#include <vector>

#include "analysis/workspace/sources.h"
#include "analysis/workspace/targets.h"

namespace mpils::workspace {

struct LoadRequest {
  const Targets& targets;
  bool mayWait = true;               ///< If false, loading halts where many files on disk are yet to be parsed.
  bool needsAllDefinitions = false;  ///< Also in a project that doesn't use MPI.
  std::stop_token stop;
  const Progress& progress;
};

class Loader {
 public:
  /// Adds to `sources`, whose files it brings up to date.
  Loader(const LoadRequest& request, const Project& project, const Files& files, Parser& parser, unsigned jobs,
         Sources& sources)
      : request_(request), project_(project), files_(files), parser_(parser), jobs_(jobs), sources_(sources) {}

  /// `folderFiles` are the sources in the request's folders. False if it was stopped, or may not wait.
  bool load(const std::vector<Name>& folderFiles);

 private:
  struct Need {
    Name user;
    Word word = 0;
    bool isModule = false;
    bool isMet = false;  ///< A parsed file defines it, though a nearer file may too.
  };

  void add(const std::set<Name>& paths);
  void addCallers();
  void addMpiFiles(const std::vector<Name>& folderFiles);
  bool addDefiners(const std::vector<Need>& needs);
  std::vector<Need> neededModules() const;
  std::vector<Need> neededDefinitions() const;
  bool projectUsesMpi() const;
  bool isHalted() const { return mustWait_ || request_.stop.stop_requested(); }

  const LoadRequest& request_;
  const Project& project_;
  const Files& files_;
  Parser& parser_;
  unsigned jobs_;
  Sources& sources_;
  std::set<Name> current_;  ///< The files of `sources_` that are known to be up to date.
  size_t parsedCount_ = 0;
  bool mustWait_ = false;
};

}  // namespace mpils::workspace
