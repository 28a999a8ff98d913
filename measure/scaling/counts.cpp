#include "measure/scaling/counts.h"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "measure/profile/profile.h"

namespace mpils::scaling {
namespace {

namespace fs = std::filesystem;

/// A pass of these blocks is one byte. The C library moves 16 or more with an instruction.
constexpr Work copiedByte{.instructions = 0.125, .loads = 0.0625, .stores = 0.0625, .streamedBytes = 3};
constexpr Work filledByte{.instructions = 0.0625, .stores = 0.0625, .streamedBytes = 2};

/// The format is that of probes/counters.c and probes/count_blocks.cpp.
RankCounts readOwnCounts(const fs::path& path) {
  std::ifstream file(path);
  RankCounts counts;
  double copied = 0;
  double filled = 0;
  if (!(file >> counts.workingSet >> copied >> filled)) throw profile::Error("a rank could not write " + path.string());
  if (copied > 0) counts.passes[{{.function = "bytes of memcpy"}, copiedByte}] = copied;
  if (filled > 0) counts.passes[{{.function = "bytes of memset"}, filledByte}] = filled;
  for (double passes = 0; file >> passes;) {
    BlockKey key;
    auto& [place, work] = key;
    for (const auto& field : workFields) file >> work.*field.second;
    (file >> place.line).ignore();
    std::getline(std::getline(file, place.function, '\t'), place.path);
    counts.passes[key] += passes;
  }
  return counts;
}

void addCoveredUnit(const CoveredUnit& unit, const nlohmann::json& report, RankCounts& counts) {
  std::map<std::pair<std::string, uint32_t>, double> lines;
  for (const auto& file : report.at("files")) {
    for (const auto& line : file.at("lines")) {
      lines[{line.value("function_name", ""), line.at("line_number")}] += line.at("count").get<double>();
    }
  }
  for (const GimpleBlock& block : unit.blocks) {
    // A line counts the passes of all its blocks, so the block ran as often as the least of its lines.
    std::optional<double> passes;
    for (const uint32_t line : block.lines) {
      const auto found = lines.find({block.symbol, line});
      if (found != lines.end()) passes = std::min(passes.value_or(found->second), found->second);
    }
    if (passes > 0) counts.passes[{block.place, block.work}] += *passes;
  }
}

void addCoverage(const CountingProgram& program, const fs::path& folder, RankCounts& counts) {
  std::map<std::string, Words> commands;
  std::map<std::string, const CoveredUnit*> units;
  for (const CoveredUnit& unit : program.covered) {
    const std::string data = unit.name + ".gcda";
    if (!fs::exists(folder / data)) continue;
    fs::create_symlink(program.folder + "/" + unit.name + ".gcno", folder / (unit.name + ".gcno"));
    commands.try_emplace(unit.gcov, Words{unit.gcov, "--json-format", "--stdout"})
        .first->second.push_back(folder / data);
    units[data] = &unit;
  }
  for (const auto& [gcov, command] : commands) {
    require({command}, folder / "report", gcov + ", which must be of GCC 9 or later,");
    std::ifstream output(folder / "report");
    for (std::string line; std::getline(output, line);) {
      const auto report = nlohmann::json::parse(line, nullptr, false);
      if (!report.is_object()) continue;
      const auto unit = units.find(fs::path(report.value("data_file", "")).filename());
      if (unit != units.end()) addCoveredUnit(*unit->second, report, counts);
    }
  }
}

}  // namespace

std::vector<RankCounts> readCounts(const CountingProgram& program, const std::string& folder) {
  std::vector<RankCounts> ranks;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!fs::exists(entry.path() / "counts")) continue;
    addCoverage(program, entry.path(), ranks.emplace_back(readOwnCounts(entry.path() / "counts")));
  }
  return ranks;
}

}  // namespace mpils::scaling
