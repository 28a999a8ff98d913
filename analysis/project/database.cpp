#include "analysis/project/database.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "analysis/project/flags.h"
#include "analysis/project/paths.h"

namespace mpils::project {
namespace {

std::vector<std::string> wordsOf(const nlohmann::json& entry) {
  if (entry.contains("arguments")) return entry["arguments"].get<std::vector<std::string>>();
  return splitCommand(entry.at("command").get<std::string>());
}

/// g++, mpicxx, mpiCC, icpx and their like compile even `.c` files as C++.
bool isCxxDriver(const std::string& program) {
  const std::string name = std::filesystem::path(program).filename().string();
  const auto holds = [&](const char* part) { return name.find(part) != std::string::npos; };
  return holds("++") || holds("cxx") || holds("icp") || name.ends_with("CC");
}

}  // namespace

std::unordered_map<Name, std::vector<std::string>> readCompileDatabase(const std::filesystem::path& file) {
  std::ifstream stream(file);
  if (!stream || !std::filesystem::is_regular_file(file)) throw std::runtime_error("it can't be opened");
  std::unordered_map<Name, std::vector<std::string>> database;
  try {
    const nlohmann::json entries = nlohmann::json::parse(stream);
    if (!entries.is_array()) throw std::runtime_error("it is not a list of commands");
    for (const nlohmann::json& entry : entries) {
      const std::filesystem::path folder = file.parent_path() / entry.value("directory", "");
      const Name path = normalisedPath(folder / entry.at("file").get<std::string>());
      std::vector<std::string> words = wordsOf(entry);
      if (words.empty()) continue;
      words.front() = isCxxDriver(words.front()) && languageOf(path.str()) == Language::C ? "-xc++" : "";
      database.try_emplace(path, usableFlags(words, folder));
    }
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(error.what());
  }
  return database;
}

}  // namespace mpils::project
