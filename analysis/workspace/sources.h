// The parsed files of one analysis, and the units and programs that follow from them.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analysis/ir/program.h"
#include "analysis/workspace/link.h"
#include "analysis/workspace/parser.h"
#include "analysis/workspace/promotion.h"
#include "analysis/workspace/symbols.h"

namespace mpils::workspace {

struct Source {
  std::shared_ptr<const Parsed> parsed;
  std::shared_ptr<const ir::Unit> resolved;  ///< Null if the file could not be parsed.
  std::shared_ptr<const ir::Unit> unit;      ///< `resolved` with declared wrappers expanded.
  std::shared_ptr<const Symbols> symbols;
};

/// A copy is cheap, and redoes only what a changed file affects.
class Sources {
 public:
  const std::map<Name, Source>& all() const { return sources_; }
  const Source* find(Name path) const;
  /// Whether any of the files is `path` or includes it.
  bool reads(Name path) const;

  void set(Name path, std::shared_ptr<const Parsed> parsed) { sources_[path].parsed = std::move(parsed); }
  void remove(Name path) { sources_.erase(path); }
  /// Brings every Source's units up to date with its parse.
  void resolve(const Settings& settings);
  /// Fills in the options' functions.
  std::vector<ir::Program> link(const Project& project, const Files& files, LinkOptions options) const;

 private:
  std::map<Name, Source> sources_;
  PromotingResolver resolver_;
};

}  // namespace mpils::workspace
