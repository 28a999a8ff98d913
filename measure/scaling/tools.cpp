#include "measure/scaling/tools.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "analysis/workspace/flags.h"
#include "measure/profile/profile.h"

namespace mpils::scaling {
namespace {

namespace fs = std::filesystem;
using profile::Error;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool isExecutable(const std::string& path) {
  std::error_code ignored;
  return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path, ignored);
}

}  // namespace

std::string substitute(std::string text, const Point& point) {
  for (const auto& [name, value] : point) {
    const std::string mark = "{" + name + "}";
    for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
      text.replace(at, mark.size(), numberText(value));
    }
  }
  return text;
}

Words substitute(Words words, const Point& point) {
  for (std::string& word : words) word = substitute(word, point);
  return words;
}

Words ownToolFolders() {
  Words folders{fs::path(siblingPath("mpils")).parent_path()};
  // A copy that `dev install` made still runs on its environment's libraries, and the tools lie beside those.
  Dl_info library{};
  if (dladdr(dlsym(RTLD_NEXT, "__cxa_demangle"), &library) != 0) {
    std::error_code ignored;
    folders.push_back(fs::weakly_canonical(fs::path(library.dli_fname).parent_path() / "../bin", ignored));
  }
  return folders;
}

void addOwnToolsToPath() {
  std::string path = variable("PATH");
  for (const std::string& folder : ownToolFolders()) path += (path.empty() ? "" : ":") + folder;
  setenv("PATH", path.c_str(), 1);
}

std::string findTool(const std::string& name, const Words& folders) {
  if (name.find('/') != std::string::npos) return isExecutable(name) ? fs::absolute(name).string() : "";
  Words all = folders;
  std::istringstream path(variable("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) all.push_back(folder);
  for (const std::string& folder : all) {
    if (!folder.empty() && isExecutable(folder + "/" + name)) return fs::absolute(folder + "/" + name);
  }
  return "";
}

Words mpiCompiler(Language language) {
  struct Wrapper {
    const char* variable;
    Words names;
  };
  const Wrapper wrapper = language == Language::C     ? Wrapper{"MPICC", {"mpicc"}}
                          : language == Language::Cxx ? Wrapper{"MPICXX", {"mpicxx", "mpic++"}}
                                                      : Wrapper{"MPIFC", {"mpifort", "mpif90"}};
  if (const Words chosen = workspace::splitCommand(variable(wrapper.variable)); !chosen.empty()) {
    if (findTool(chosen[0]).empty())
      throw Error("$" + std::string(wrapper.variable) + " names " + chosen[0] + ", which was not found");
    return chosen;
  }
  for (const std::string& name : wrapper.names) {
    if (const std::string path = findTool(name); !path.empty()) return {path};
  }
  throw Error(wrapper.names[0] + " is not on PATH: load your MPI, or name its compiler in $" + wrapper.variable);
}

std::string ownFile(const std::string& path) {
  const std::string found = fs::path(siblingPath("../" + path)).lexically_normal();
  if (access(found.c_str(), R_OK) != 0) throw Error("the installation lacks " + found);
  return found;
}

int availableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  std::set<std::string> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    std::string siblings = std::to_string(cpu);
    std::ifstream("/sys/devices/system/cpu/cpu" + siblings + "/topology/thread_siblings_list") >> siblings;
    cores.insert(siblings);
  }
  return static_cast<int>(cores.size());
}

Launcher::Launcher(const std::string& pattern) : words_(workspace::splitCommand(pattern)), isLocal_(words_.empty()) {
  if (isLocal_) words_ = {findTool("mpiexec").empty() && !findTool("mpirun").empty() ? "mpirun" : "mpiexec"};
  if (findTool(words_[0]).empty()) {
    throw Error(isLocal_ ? "mpiexec is not on PATH: load your MPI, or say with --launcher what starts its programs"
                         : "the launcher " + words_[0] + " was not found");
  }
  if (pattern.find("{p}") == std::string::npos) words_.insert(words_.end(), {"-n", "{p}"});
}

bool Launcher::hasCoresFor(int ranks) const { return !isLocal_ || ranks <= availableCores(); }

profile::Command Launcher::command(int ranks, const Words& program) const {
  profile::Command command{.arguments = substitute(words_, {{"p", ranks}}), .environment = {{"OMP_NUM_THREADS", "1"}}};
  command.arguments.insert(command.arguments.end(), program.begin(), program.end());
  if (hasCoresFor(ranks)) {
    command.environment["MPIR_CVAR_CH4_PROGRESS_THROTTLE"] = "0";
    return command;
  }
  // Counts need no core for each rank, provided that waiting ranks make room.
  command.environment.insert({{"MPIR_CVAR_CH4_PROGRESS_THROTTLE", "1"},
                              {"MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT", "1"},
                              {"OMPI_MCA_mpi_yield_when_idle", "1"},
                              {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                              {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}});
  return command;
}

std::string scratchParent() {
  // Compilers and the loader split lists of paths at these characters.
  const bool isPlain = fs::current_path().string().find_first_of(" :,=") == std::string::npos;
  return isPlain && access(".", W_OK) == 0 ? fs::current_path() : fs::temp_directory_path();
}

std::string excerptOf(const std::string& outputFile) {
  constexpr size_t maxLines = 20;
  constexpr size_t maxWidth = 300;
  Words lines;
  std::ifstream file(outputFile);
  for (std::string line; std::getline(file, line);) {
    if (line.empty()) continue;
    // A terminal would obey control characters.
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' && c != '\t'; }, ' ');
    lines.push_back(line.substr(0, maxWidth));
    if (lines.size() > maxLines) lines.erase(lines.begin());
  }
  std::string excerpt;
  for (const std::string& line : lines) excerpt += "\n  " + line;
  return excerpt;
}

bool tryCommand(profile::Command command, const std::string& outputFile) {
  command.outputFile = outputFile;
  const profile::Outcome outcome = profile::runCommand(command);
  if (outcome.signal == SIGINT || outcome.signal == SIGTERM || outcome.signal == SIGHUP) throw Error("interrupted");
  return outcome.succeeded();
}

void require(const profile::Command& command, const std::string& outputFile, const std::string& what) {
  if (!tryCommand(command, outputFile)) throw Error(what + " failed:" + excerptOf(outputFile));
}

}  // namespace mpils::scaling
