#include "inference/train/collect.h"

#include <boost/algorithm/string/predicate.hpp>
#include <format>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "analysis/driver/sources.h"
#include "analysis/ir/codec.h"
#include "analysis/ir/walk.h"
#include "analysis/project/fortran/parsed.h"
#include "analysis/project/link.h"
#include "analysis/project/paths.h"
#include "analysis/rewrite/scan.h"
#include "inference/encoding/sketcher.h"
#include "inference/network/weights.h"
#include "inference/train/generate.h"

namespace mpils::inference {
namespace {

namespace fs = std::filesystem;
using Row = std::map<std::string, std::string>;
using Units = std::vector<std::shared_ptr<const ir::Unit>>;
using Skips = std::map<std::string, size_t>;

constexpr std::string_view cacheTitle = "mpils parsed repository";
constexpr size_t maxSteps = 3000;

std::vector<Row> readTable(const fs::path& path) {
  std::ifstream file(path);
  if (!file || fs::is_directory(path)) throw FileError("cannot read " + path.string());
  std::vector<std::string> headings;
  std::vector<Row> rows;
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    std::vector<std::string> cells;
    std::istringstream stream(line);
    for (std::string cell; std::getline(stream, cell, '\t');) cells.push_back(cell);
    if (headings.empty()) {
      headings = cells;
    } else if (!cells.empty()) {
      Row& row = rows.emplace_back();
      for (size_t column = 0; column < std::min(cells.size(), headings.size()); ++column)
        row[headings[column]] = cells[column];
    }
  }
  return rows;
}

std::vector<Repository> listRepositories(const CollectOptions& options) {
  if (!fs::is_directory(options.folder)) throw FileError(options.folder.string() + " is not a folder");
  std::vector<Repository> repositories;
  if (options.list.empty()) {
    for (const auto& entry : fs::directory_iterator(options.folder)) {
      if (entry.is_directory()) repositories.push_back({entry.path().filename().string()});
    }
    std::ranges::sort(repositories, {}, &Repository::name);
    return repositories;
  }
  for (Row& row : readTable(options.list)) {
    repositories.push_back({row[row.contains("name") ? "name" : "repo"], row["licence"], row["kind"]});
    if (repositories.back().name.empty())
      throw FileError(options.list.string() + " has a row without a name or a repo");
  }
  return repositories;
}

/// Spread evenly, since neighbouring files are alike.
void keepAtMost(std::vector<Name>& paths, size_t most, Skips& skips) {
  if (paths.size() <= most) return;
  skips["files over the limit for one repository"] += paths.size() - most;
  for (size_t index = 0; index < most; ++index) paths[index] = paths[index * paths.size() / most];
  paths.resize(most);
}

class Collector {
 public:
  Collector(const CollectOptions& options, std::ostream& report) : options_(options), report_(report) {
    if (!options.exclusions.empty()) {
      for (Row& row : readTable(options.exclusions))
        excluded_.insert(project::normalisedPath(options.folder / row["repo"] / row["path"]));
    }
    if (!options.cache.empty()) fs::create_directories(options.cache);
  }

  Corpus run() && {
    for (const Repository& repository : listRepositories(options_)) {
      root_ = project::normalisedPath(options_.folder / repository.name);
      if (!fs::is_directory(root_.str())) {
        ++skips_["repositories without a folder"];
        continue;
      }
      const size_t before = corpus_.entries.size();
      corpus_.repositories.push_back(repository);
      addFunctions(unitsOf(repository));
      report_ << std::format("{}: {} functions", repository.name, corpus_.entries.size() - before) << '\n'
              << std::flush;
    }
    skips_["near-duplicate functions"] = removeNearDuplicates(corpus_.entries);
    summarise();
    if (!options_.grammar.empty())
      report_ << std::format("generated {} functions\n",
                             addGenerated(corpus_, options_.grammar, options_.generatedFunctions));
    return std::move(corpus_);
  }

 private:
  Units unitsOf(const Repository& repository) {
    if (options_.cache.empty()) return parse();
    std::string name = repository.name;
    std::ranges::replace(name, '/', '+');
    const fs::path path = options_.cache / name;
    if (fs::exists(path)) return ir::decode<Units>(readSealed(path, cacheTitle));
    const Units units = parse();
    writeSealed(path, cacheTitle, ir::encode(units));
    return units;
  }

  std::vector<Name> filesUsingMpi(const driver::Project& project) {
    std::vector<Name> paths, cxxPaths;
    for (const Name path : project.workspace().sources()) {
      const driver::Text text = files_.read(path).text;
      if (!text || rewrite::lowerCase(text->bytes()).find("mpi_") == std::string::npos) continue;
      (project::languageOf(path.str()) == Language::Cxx ? cxxPaths : paths).push_back(path);
    }
    keepAtMost(paths, options_.maxFiles, skips_);
    keepAtMost(cxxPaths, options_.maxCxxFiles, skips_);
    paths.insert(paths.end(), cxxPaths.begin(), cxxPaths.end());
    return paths;
  }

  Units parse() {
    const driver::Options settings;
    const driver::Project project({root_, true}, {}, settings, nullptr);
    driver::Parser parser(settings);
    driver::Sources sources;
    std::vector<Name> pending = filesUsingMpi(project);
    for (size_t next = 0; next < pending.size(); ++next) {
      const Name path = pending[next];
      if (sources.find(path)) continue;
      const auto parsed = parser.parse(path, project, files_);
      sources.set(path, parsed);
      if (!parsed->problem.empty()) ++skips_["files that could not be parsed"];
      if (!parsed->fortran) continue;
      for (const Name module : fortran::neededModules(*parsed->fortran)) {
        const std::vector<Name> definers = project.index(files_).definersOf(driver::wordOf(module.str()), true);
        const auto nearest =
            std::ranges::min_element(definers, {}, [&](Name other) { return project::folderDistance(path, other); });
        if (nearest != definers.end()) pending.push_back(*nearest);
      }
    }
    sources.resolve(project.settings());
    Units units;
    for (const auto& [path, source] : sources.all()) {
      if (source.unit) units.push_back(source.unit);
    }
    return units;
  }

  /// Why the function's calls can't be trusted as labels, or nothing.
  const char* flawOf(const ir::Program& program, const ir::Function& function) const {
    const auto isLostHere = [&](const ir::LostCall& lost) {
      return lost.reason == ir::LostCall::Reason::ParseError && lost.location.path == function.location.path &&
             function.location.contains(lost.location.begin);
    };
    if (excluded_.contains(function.location.path)) return "excluded functions";
    if (std::ranges::any_of(program.lostCalls, isLostHere)) return "functions with a call lost to a parse error";
    const std::string_view text = ir::textOf(program, function, function.bodySpan);
    const bool isExercise = corpus_.repositories.back().kind == "course" &&
                            (boost::icontains(text, "todo") || boost::icontains(text, "fixme"));
    return isExercise ? "unfinished exercises" : nullptr;
  }

  void addFunctions(const Units& units) {
    std::set<Location> seen;
    for (const ir::Program& program :
         project::link(units, {.readSource = [&](Name path) { return files_.read(path).text; }})) {
      const Surroundings surroundings(program);
      for (const ir::Function* function : program.functions) {
        if (!seen.insert(function->location).second) continue;
        Sketch sketch = sketchOf(program, surroundings, *function).sketch;
        const bool callsMpi = std::ranges::any_of(sketch.steps, [](const Step& step) { return step.call.has_value(); });
        // Functions without a call teach silence, but only where a call could be. A main without one may be serial.
        if (!callsMpi && (function->isMain || !surroundings.purposesBeside(*function))) continue;
        if (const char* flaw =
                sketch.steps.size() > maxSteps ? "functions that are too long" : flawOf(program, *function)) {
          ++skips_[flaw];
          continue;
        }
        const fs::path path = fs::path(function->location.path.str()).lexically_relative(root_.str());
        corpus_.entries.push_back(
            {static_cast<uint32_t>(corpus_.repositories.size() - 1), path.string(), std::move(sketch)});
      }
    }
  }

  void summarise() const {
    for (const auto& [what, count] : skips_) report_ << std::format("skipped {} {}\n", count, what);
    for (const bool isFortran : {false, true}) {
      size_t functions = 0, mains = 0, steps = 0, calls = 0, communications = 0;
      for (const Entry& entry : corpus_.entries) {
        if (entry.sketch.isFortran != isFortran) continue;
        ++functions;
        mains += entry.sketch.isMain;
        steps += entry.sketch.steps.size();
        for (const Step& step : entry.sketch.steps) {
          calls += step.call.has_value();
          communications += step.call && communicates(mpi::routine(step.call->routine));
        }
      }
      report_ << std::format("{}: {} functions ({} programs), {} steps, {} MPI calls, of which {} communicate\n",
                             isFortran ? "Fortran" : "C and C++", functions, mains, steps, calls, communications);
    }
  }

  const CollectOptions& options_;
  std::ostream& report_;
  const driver::Files files_{std::make_shared<driver::Disk>(), {}};
  std::set<Name> excluded_;
  Name root_;
  Corpus corpus_;
  Skips skips_;
};

}  // namespace

Corpus collect(const CollectOptions& options, std::ostream& report) { return Collector(options, report).run(); }

}  // namespace mpils::inference
