#include "measure/profile/record.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "measure/profile/figures.h"
#include "measure/profile/places.h"
#include "measure/profile/records.h"

namespace mpils::profile {
namespace {

namespace fs = std::filesystem;

void putFirst(Command& command, const std::string& variable, const std::string& entry) {
  const char* inherited = std::getenv(variable.c_str());
  std::string& list = command.environment.try_emplace(variable, inherited ? inherited : "").first->second;
  list = list.empty() ? entry : entry + ":" + list;
}

void preload(Command& command, const std::string& chosen) {
  const fs::path library =
      fs::absolute(chosen.empty() ? siblingPath("../lib/libmpils_profiler.so") : chosen).lexically_normal();
  std::error_code ignored;
  if (!fs::is_regular_file(library, ignored)) throw Error("the profiler library " + library.string() + " is missing");
  if (library.string().find(':') != std::string::npos) {
    throw Error("the loader can't preload " + library.string() +
                ", whose path has a colon; copy it elsewhere, and pass --library");
  }
  // The loader splits LD_PRELOAD at blanks, but not its search path.
  const bool hasBlank = library.string().find(' ') != std::string::npos;
  if (hasBlank) putFirst(command, "LD_LIBRARY_PATH", library.parent_path());
  putFirst(command, "LD_PRELOAD", hasBlank ? library.filename() : library);
}

std::string namedRanks(const std::vector<uint32_t>& ranks) {
  constexpr size_t most = 6;
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (size_t i = 0; i < std::min(ranks.size(), most); ++i) text += (i > 0 ? ", " : "") + std::to_string(ranks[i]);
  return ranks.size() > most ? text + " and " + formatCount(ranks.size() - most) + " more" : text;
}

void checkComplete(const Records& records, const Command& command, const Outcome& outcome) {
  const std::string ending = command.arguments[0] + " " + outcome.describe();
  if (records.hasUnknownLibrary) {
    throw Error(
        "the program's MPI is not one that this profiler knows (the installed one knows MPICH and its "
        "descendants, Open MPI and the MPI 5 ABI; one given with --library, the MPI that it was built with). "
        "Build the runtime folder of mpils with that MPI, and pass --library: see docs/profiling.md");
  }
  if (!records.unfinished.empty()) {
    throw Error(namedRanks(records.unfinished) + " aborted or did not reach MPI_Finalize" +
                (outcome.succeeded() ? "" : ", and " + ending));
  }
  if (records.started > 0 && records.started == records.profile.ranks) return;
  if (!outcome.succeeded())
    throw Error(ending + " before " + (records.started > 0 ? "every" : "any") + " rank was through MPI_Init");
  if (records.started == 0) {
    throw Error(
        "no call of MPI_Init was seen. The program must call it, link MPI as a shared library, and be started by a "
        "launcher that passes on LD_PRELOAD and MPILS_PROFILE_FOLDER");
  }
  throw Error("only " + formatCount(records.started) + " of " + counted(records.profile.ranks, "rank") +
              " left a record. Every node must see mpils and the profile's folder, and get LD_PRELOAD and "
              "MPILS_PROFILE_FOLDER (in Open MPI: mpiexec -x LD_PRELOAD -x MPILS_PROFILE_FOLDER)");
}

}  // namespace

Recording record(const Run& run) {
  Command command = run.command;
  preload(command, run.library);
  const TemporaryFolder folder(run.scratch);
  command.environment["MPILS_PROFILE_FOLDER"] = folder.path();
  const Outcome outcome = runCommand(command);
  Records records = readRecords(folder.path());
  checkComplete(records, command, outcome);
  records.profile.command = command.arguments;
  placeSites(records.sites, records.profile);
  return {std::move(records.profile), outcome};
}

}  // namespace mpils::profile
