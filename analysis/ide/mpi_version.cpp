#include "analysis/ide/mpi_version.h"

#include <sstream>

#include "analysis/ir/walk.h"

namespace mpils::ide {
namespace {

std::optional<int> versionInHeader(const SourceText& header) {
  int major = 0, minor = 0;
  for (uint32_t line = 1; line <= header.lineCount(); ++line) {
    if (header.line(line).find("VERSION") == std::string_view::npos) continue;
    std::istringstream words{std::string(header.line(line))};
    std::string directive, name;
    int value = 0;
    if (!(words >> directive >> name >> value) || directive != "#define" || value < 0 || value > 9) continue;
    if (name == "MPI_VERSION") major = value;
    if (name == "MPI_SUBVERSION") minor = value;
  }
  return major > 0 ? std::optional(10 * major + minor) : std::nullopt;
}

}  // namespace

std::optional<int> knownMpiVersion(const Snapshot& snapshot, const ir::Program& program, Name path) {
  if (const auto given = workspace::givenMpiVersion(snapshot.project->settings())) return given;
  for (const std::string& flag : snapshot.project->workspace().requestFor(path, {}).flags) {
    const size_t folder = flag.starts_with("-I") || flag.starts_with("-isystem") ? flag.find('/') : std::string::npos;
    const Text header =
        folder == std::string::npos ? nullptr : snapshot.files->read(Name(flag.substr(folder) + "/mpi.h")).text;
    if (const auto version = header ? versionInHeader(*header) : std::nullopt) return version;
  }
  int newest = 0;
  for (const ir::Function* function : program.functions) {
    for (const ir::Expr* call : function->contents.mpiCalls)
      newest = std::max<int>(newest, ir::routineOf(*call)->sinceVersion);
  }
  return newest > assumedMpiVersion ? std::optional(newest) : std::nullopt;
}

std::string describeMpiVersion(int version) {
  return "MPI " + std::to_string(version / 10) + "." + std::to_string(version % 10);
}

}  // namespace mpils::ide
