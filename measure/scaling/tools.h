// Finds and runs compilers and the MPI launcher. Everything here throws profile::Error, which names what is missing
// or quotes what failed.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/base/location.h"
#include "measure/profile/system.h"
#include "measure/scaling/formula.h"

namespace mpils::scaling {

using Words = std::vector<std::string>;

inline bool startsWithAny(std::string_view word, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

/// Replaces each {name} that `point` has a value for.
std::string substitute(std::string text, const Point& point);
Words substitute(Words words, const Point& point);

/// The folders of the tools that were installed with mpils.
Words ownToolFolders();
/// Appends those to this process's PATH, so that the user's own tools come first.
void addOwnToolsToPath();
/// Looks in `folders`, then on PATH. Empty if it is nowhere.
std::string findTool(const std::string& name, const Words& folders = {});
/// $MPICC, $MPICXX or $MPIFC, else the usual wrapper on PATH.
Words mpiCompiler(Language language);
/// A file of the installation, such as "lib/mpils/libmpils_counters.a".
std::string ownFile(const std::string& path);

/// The physical cores that this process may use.
int availableCores();

class Launcher {
 public:
  /// `pattern` is such as "srun -n {p}"; "-n" and the count are added if it has no {p}. Empty for mpiexec.
  explicit Launcher(const std::string& pattern);

  profile::Command command(int ranks, const Words& program) const;
  /// Whether every rank has a core, so that times mean something. Another launcher than mpiexec is trusted.
  bool hasCoresFor(int ranks) const;

 private:
  Words words_;
  bool isLocal_;
};

/// A folder for files that don't last. It lies in the current one if possible, which other nodes are likely to see.
std::string scratchParent();

/// The end of a command's output, indented, to follow an error message.
std::string excerptOf(const std::string& outputFile);
/// Runs `command` with its output in `outputFile`. False if it fails; throws if it is interrupted.
bool tryCommand(profile::Command command, const std::string& outputFile);
/// `what` starts the message: "compiling a.c".
void require(const profile::Command& command, const std::string& outputFile, const std::string& what);

}  // namespace mpils::scaling
