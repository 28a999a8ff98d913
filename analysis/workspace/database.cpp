#include "analysis/workspace/database.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "analysis/base/paths.h"
#include "analysis/frontend/guards.h"
#include "analysis/workspace/contents.h"
#include "analysis/workspace/flags.h"

namespace mpils::workspace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view databaseName = "compile_commands.json";
constexpr size_t maxDatabases = 4;
constexpr size_t maxEntriesSearched = 2000;

bool holds(const fs::path& folder, std::string_view name) {
  std::error_code ignored;
  return fs::exists(folder / name, ignored);
}

bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return boost::icontains(text, part); });
}

/// Any other folder with a database is a project of its own, whose flags are not for its neighbours.
bool isBuildFolder(const fs::path& folder) {
  const std::string name = folder.filename();
  return containsAny(name, {"build", "bld", "release", "debug"}) || name == "out" || name.starts_with("obj") ||
         holds(folder, "CMakeCache.txt") || holds(folder, "build.ninja");
}

/// As in `build`, `build/release` and `out/build/preset`.
void searchBuildFolder(const fs::path& folder, int depth, std::vector<fs::path>& found) {
  if (found.size() == maxDatabases) return;
  if (holds(folder, databaseName)) return found.push_back(folder);
  if (depth == 0) return;
  for (const fs::directory_entry& entry : entriesOf(folder, maxEntriesSearched)) {
    if (std::error_code ignored; entry.is_directory(ignored)) searchBuildFolder(entry, depth - 1, found);
  }
}

std::vector<std::string> wordsOf(const nlohmann::json& entry) {
  if (entry.contains("arguments")) return entry["arguments"].get<std::vector<std::string>>();
  return splitCommand(entry.at("command").get<std::string>());
}

/// g++, mpicxx, mpiCC, icpx and their like compile even `.c` files as C++.
bool isCxxDriver(const std::string& program) {
  const std::string name = fs::path(program).filename().string();
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  return has("++") || has("cxx") || has("icp") || name.ends_with("CC");
}

/// The build and the user may reach one folder through different links.
class Spelling {
 public:
  explicit Spelling(Name root) : root_(root), realRoot_(withoutLinks(root.str())) {}

  const fs::path& ofFolder(const fs::path& folder) {
    const auto [entry, isNew] = folders_.try_emplace(folder, folder);
    if (!isNew) return entry->second;
    const fs::path real = withoutLinks(folder);
    const bool isInside = isWithin(real.native(), realRoot_.native());
    return entry->second = normalisedPath(isInside ? root_.str() / real.lexically_relative(realRoot_) : folder).str();
  }

  Name ofFile(const fs::path& file) { return normalisedPath(ofFolder(file.parent_path()) / file.filename()); }

  void respell(std::string& flag) {
    const size_t start = flag.find('/');
    if (start == std::string::npos || !(flag.starts_with("-I") || flag.starts_with("-i"))) return;
    const bool namesFile = flag.starts_with("-include") || flag.starts_with("-imacros");
    // Such a file may be left to be searched for.
    if (namesFile && start != std::string_view("-include").size()) return;
    const fs::path path = flag.substr(start);
    flag = flag.substr(0, start) + (namesFile ? ofFile(path).str() : ofFolder(path).native());
  }

 private:
  Name root_;
  fs::path realRoot_;
  std::unordered_map<std::string, fs::path> folders_;
};

Command commandOf(std::vector<std::string> words, Name path, const fs::path& folder, Spelling& spelling) {
  const std::string compiler = fs::path(words.front()).filename();
  words.front() = isCxxDriver(compiler) && languageOf(path.str()) == Language::C ? "-xc++" : "";
  Command command{usableFlags(words, folder), hasAllResponseFiles(words, folder), compiler.starts_with("mpi")};
  for (std::string& flag : command.flags) {
    command.namesMpi |= flag.find('/') != std::string::npos && containsAny(flag, {"mpich", "openmpi", "/mpi/"});
    spelling.respell(flag);
  }
  return command;
}

/// Greater for the command that is likelier to compile the file's MPI code.
std::pair<int, bool> fitnessOf(const Command& command, Name path) {
  std::string text = contentsOf(path.str()).value_or("");
  std::vector<std::string> macros;
  for (const std::string& flag : command.flags) {
    if (!flag.starts_with("-D") || flag.ends_with("=0")) continue;
    macros.push_back(flag.substr(2, flag.find('=') - 2));
    // A header may be the one to test it.
    text += "\n#ifdef " + macros.back() + "\n#endif\n";
  }
  const frontend::Outline outline = frontend::outlineOf(text, isFortran(languageOf(path.str()).value_or(Language::C)));
  int switches = 0;
  for (const std::string& macro : macros) {
    const bool isSerial = containsAny(macro, {"serial", "stub", "nompi", "no_mpi", "without_mpi", "disable_mpi"});
    switches += std::ranges::binary_search(outline.guards, macro) ? 1 : isSerial ? -1 : 0;
  }
  return {switches, command.namesMpi};
}

void addEntries(const fs::path& file, Name root, Database& database) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) throw std::runtime_error("it can't be opened");
  const nlohmann::json entries = nlohmann::json::parse(std::ifstream(file));
  if (!entries.is_array()) throw std::runtime_error("it is not a list of commands");
  Spelling spelling(root);
  std::unordered_map<std::string, fs::path> realFolders;
  for (const nlohmann::json& entry : entries) {
    // The compiler's `..` leads out of the folder that a link points to.
    const auto [known, isNew] = realFolders.try_emplace(entry.value("directory", ""));
    if (isNew) known->second = withoutLinks(file.parent_path() / known->first);
    const Name path = spelling.ofFile(known->second / entry.at("file").get<std::string>());
    std::vector<std::string> words = wordsOf(entry);
    if (words.empty()) continue;
    const Command command = commandOf(std::move(words), path, known->second, spelling);
    const auto [listed, isFirst] = database.try_emplace(path, command);
    if (!isFirst && fitnessOf(command, path) > fitnessOf(listed->second, path)) listed->second = command;
  }
}

}  // namespace

std::vector<fs::path> findDatabases(const fs::path& root) {
  if (holds(root, databaseName)) return {root};
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : entriesOf(root, maxEntriesSearched)) {
    if (std::error_code ignored; entry.is_directory(ignored) && isBuildFolder(entry))
      searchBuildFolder(entry, 2, found);
  }
  for (fs::path folder = root; found.empty() && folder.has_relative_path();) {
    folder = folder.parent_path();
    for (const char* name : {".", "build", "_build", "builddir"}) {
      if (holds(folder / name, databaseName)) return {folder / name};
    }
  }
  return found;
}

void readCompileDatabase(const fs::path& place, Name root, Database& database) {
  const Name file = normalisedPath(place.filename() == databaseName ? place : place / databaseName);
  Database extended = database;
  try {
    addEntries(file.str(), root, extended);
  } catch (const std::exception& error) {
    throw std::runtime_error(file.str() + ": " + error.what());
  }
  database = std::move(extended);
}

}  // namespace mpils::workspace
