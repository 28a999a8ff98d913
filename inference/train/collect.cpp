#include "inference/train/collect.h"

#include <boost/algorithm/string/predicate.hpp>
#include <format>
#include <map>
#include <set>

#include "analysis/base/codec.h"
#include "analysis/base/paths.h"
#include "analysis/edit/scan.h"
#include "analysis/frontend/fortran/parsed.h"
#include "analysis/ir/lost_code.h"
#include "analysis/ir/walk.h"
#include "analysis/workspace/link.h"
#include "analysis/workspace/sources.h"
#include "inference/encoding/surroundings.h"
#include "inference/network/weights.h"
#include "inference/train/damage.h"
#include "inference/train/generate.h"
#include "inference/train/origins.h"
#include "inference/train/table.h"

namespace mpils::inference {
namespace {

namespace fs = std::filesystem;
using Units = std::vector<std::shared_ptr<const ir::Unit>>;
using Skips = std::map<std::string, size_t>;

constexpr std::string_view cacheTitle = "mpils parsed repository";
constexpr size_t maxSteps = 3000;

std::vector<Repository> listRepositories(const CollectOptions& options, std::ostream& report) {
  const bool clones = !options.urls.empty() || !options.search.term.empty() || !options.host.empty();
  if (clones) fs::create_directories(options.folder);
  if (!fs::is_directory(options.folder)) throw FileError(options.folder.string() + " is not a folder");
  std::vector<Repository> repositories;
  const auto add = [&](const std::vector<Repository>& more) {
    for (const Repository& repository : more) {
      if (!std::ranges::count(repositories, repository.name, &Repository::name)) repositories.push_back(repository);
    }
  };
  if (!options.list.empty()) add(readRepositories(options.list));
  for (Repository& repository : repositories) {
    if (repository.origin.empty() && !options.host.empty()) repository.origin = options.host + "/" + repository.name;
  }
  if (!options.urls.empty()) add(readUrls(options.urls));
  if (!options.search.term.empty()) {
    SearchOptions search = options.search;
    search.state = options.folder / "search.state";
    add(searchGitHub(search, report));
  }
  if (!options.list.empty() || clones) return repositories;
  for (const auto& entry : fs::directory_iterator(options.folder)) {
    if (entry.is_directory()) repositories.push_back({entry.path().filename().string()});
  }
  std::ranges::sort(repositories, {}, &Repository::name);
  return repositories;
}

/// A file, and how often it says "MPI_".
using Mentioning = std::pair<Name, size_t>;

void keepAtMost(std::vector<Mentioning>& files, size_t most, Skips& skips) {
  if (files.size() <= most) return;
  skips["files over the limit for one repository"] += files.size() - most;
  std::ranges::stable_sort(files, std::greater(), &Mentioning::second);
  files.resize(most);
}

std::vector<WrittenCall> writtenCallsOf(const ir::PlacedFunction& function) {
  const AnchoredSketch drawn = sketchAlone(function, nullptr);
  std::vector<WrittenCall> calls;
  for (const int step : removableCalls(drawn.sketch)) {
    const ir::Stmt* stmt = drawn.steps[step].stmt();
    if (!stmt || stmt->fromMacro) continue;
    const Location place = function.locate(stmt->span);
    calls.push_back({step, place.begin, place.end});
  }
  return calls;
}

class Collector {
 public:
  Collector(const CollectOptions& options, std::ostream& report) : options_(options), report_(report) {
    if (!options.exclusions.empty()) {
      for (Row& row : readTable(options.exclusions))
        excluded_.insert(normalisedPath(options.folder / row["repo"] / row["path"]));
    }
    if (!options.cache.empty()) fs::create_directories(options.cache);
  }

  Corpus run() && {
    for (Repository& repository : listRepositories(options_, report_)) {
      root_ = normalisedPath(options_.folder / repository.name);
      if (!obtain(repository)) continue;
      const size_t before = corpus_.entries.size();
      corpus_.repositories.push_back(repository);
      addFunctions(unitsOf(repository));
      report_ << std::format("{}: {} functions", repository.name, corpus_.entries.size() - before) << '\n'
              << std::flush;
    }
    for (const fs::path& path : options_.heldOut)
      skips_["functions that resemble held-out ones"] += removeLookalikes(corpus_.entries, loadCorpus(path).entries);
    skips_["near-duplicate functions"] = removeNearDuplicates(corpus_.entries);
    summarise();
    if (!options_.grammar.empty())
      report_ << std::format("generated {} functions\n",
                             addGenerated(corpus_, options_.grammar, options_.generatedFunctions));
    return std::move(corpus_);
  }

 private:
  bool obtain(Repository& repository) {
    const fs::path folder = root_.str();
    if (!fs::is_directory(folder) && repository.origin.empty()) {
      ++skips_["repositories without a folder"];
      return false;
    }
    if (const std::string problem = fs::is_directory(folder) ? "" : clone(repository, folder); !problem.empty()) {
      report_ << std::format("{}: {}\n", repository.name, problem);
      ++skips_["repositories that could not be cloned"];
      return false;
    }
    describeCheckout(repository, folder);
    return true;
  }

  Units unitsOf(const Repository& repository) {
    if (options_.cache.empty()) return parse();
    std::string name = repository.name;
    std::ranges::replace(name, '/', '+');
    const fs::path path = options_.cache / name;
    try {
      if (fs::exists(path)) return mpils::decode<Units>(readSealed(path, cacheTitle));
    } catch (const std::runtime_error&) {
      report_ << std::format("{}: the cache is damaged or of another version, so it is parsed again\n",
                             repository.name);
    }
    const Units units = parse();
    writeSealed(path, cacheTitle, mpils::encode(units));
    return units;
  }

  std::vector<Name> filesUsingMpi(const workspace::Project& project) {
    std::vector<Mentioning> files, cxxFiles;
    for (const Name path : project.workspace().sources()) {
      const Text text = files_.read(path).text;
      const std::string lower = text ? lowerCase(text->bytes()) : "";
      size_t count = 0;
      for (size_t at = lower.find("mpi_"); at != std::string::npos; at = lower.find("mpi_", at + 1)) ++count;
      if (count) (languageOf(path.str()) == Language::Cxx ? cxxFiles : files).emplace_back(path, count);
    }
    keepAtMost(files, options_.maxFiles, skips_);
    keepAtMost(cxxFiles, options_.maxCxxFiles, skips_);
    std::vector<Name> paths;
    for (const auto* kind : {&files, &cxxFiles})
      std::ranges::transform(*kind, std::back_inserter(paths), &Mentioning::first);
    return paths;
  }

  Units parse() {
    const workspace::Options settings{.cacheFolder = options_.parseCache};
    const workspace::Project project({root_, true}, {}, settings, nullptr);
    workspace::Parser parser(settings);
    workspace::Sources sources;
    std::vector<Name> pending = filesUsingMpi(project);
    for (size_t next = 0; next < pending.size(); ++next) {
      const Name path = pending[next];
      if (sources.find(path)) continue;
      const auto parsed = parser.parse(path, project, files_);
      sources.set(path, parsed);
      if (!parsed->problem.empty()) ++skips_["files that could not be parsed"];
      if (!parsed->fortran) continue;
      for (const Name module : fortran::neededModules(*parsed->fortran)) {
        const std::vector<Name> definers = project.index(files_).definersOf(workspace::wordOf(module.str()), true);
        const auto nearest =
            std::ranges::min_element(definers, {}, [&](Name other) { return folderDistance(path, other); });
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
    const auto isUnparsed = [](const ir::LostCall& lost) { return lost.reason == ir::LostCall::Reason::ParseError; };
    if (excluded_.contains(program.locate(function).path)) return "excluded functions";
    if (ir::hasLostCallIn(program, function, isUnparsed)) return "functions with a call lost to a parse error";
    const std::string_view text = ir::textOf(program, function, function.bodySpan);
    const bool isExercise = corpus_.repositories.back().kind == "course" &&
                            (boost::icontains(text, "todo") || boost::icontains(text, "fixme"));
    return isExercise ? "unfinished exercises" : nullptr;
  }

  void addFunctions(const Units& units) {
    Sketchbook book;
    std::set<Location> seen;
    std::map<Name, FileText> texts;
    for (const ir::Program& program :
         workspace::link(units, {.readSource = [&](Name path) { return files_.read(path).text; }})) {
      const Surroundings surroundings(program, book);
      for (const auto& unit : program.units) {
        for (const auto& function : unit->functions) {
          const SourceText* source = program.source(function.location.path);
          if (!source || program.function(function->name) != function.get() || !seen.insert(function.location).second)
            continue;
          FileText& text = texts.try_emplace(function.location.path, source->bytes(), function->language).first->second;
          addFunction(program, surroundings, function, text);
        }
      }
    }
  }

  void addFunction(const ir::Program& program, const Surroundings& surroundings, const Sketchbook::Function& function,
                   FileText& text) {
    bool callsMpi = false;
    ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
      callsMpi |= ir::routineOf(expr) && ir::routineOf(expr)->returnsErrorCode;
    });
    // Functions without a call teach silence, but only where a call could be. A main without one may be serial.
    if (!callsMpi && (function->isMain || !surroundings.hasMpiBeside(function))) return;
    Sketch sketch = surroundings.sketchOf(function, text);
    if (const char* flaw =
            sketch.steps.size() > maxSteps ? "functions that are too long" : flawOf(program, *function)) {
      ++skips_[flaw];
      return;
    }
    // What many students handed in links into one program, whose functions have nothing to do with each other.
    if (corpus_.repositories.back().kind == "assignments") isolate(sketch);
    const fs::path path = fs::path(function.location.path.str()).lexically_relative(root_.str());
    corpus_.entries.push_back({static_cast<uint32_t>(corpus_.repositories.size() - 1), path.string(), std::move(sketch),
                               writtenCallsOf(function)});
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
  const Files files_{std::make_shared<Disk>(), {}};
  std::set<Name> excluded_;
  Name root_;
  Corpus corpus_;
  Skips skips_;
};

}  // namespace

Corpus collect(const CollectOptions& options, std::ostream& report) { return Collector(options, report).run(); }

}  // namespace mpils::inference
