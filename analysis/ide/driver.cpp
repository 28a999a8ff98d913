#include "analysis/ide/driver.h"

#include <algorithm>
#include <future>

#include "analysis/base/parallel.h"
#include "analysis/base/paths.h"
#include "analysis/base/worker/stack.h"
#include "analysis/ide/off_branches.h"
#include "analysis/ide/proposals.h"
#include "analysis/ide/reports.h"
#include "analysis/ide/run_options.h"
#include "analysis/rules/data/fixes/halo_plan.h"
#include "analysis/rules/proof/proof.h"
#include "analysis/workspace/loader.h"

namespace mpils::ide {
namespace {

namespace fs = std::filesystem;

bool canReuseEarlier(const Request& request, const Snapshot& snapshot) {
  return request.earlier && request.earlier->project->settings().hasSameSource(snapshot.project->settings());
}

/// The files that an earlier request had to parse are the best guess at those that this one needs.
workspace::Sources inheritedSources(const Request& request, const Snapshot& snapshot) {
  if (!canReuseEarlier(request, snapshot)) return {};
  workspace::Sources sources = request.earlier->sources;
  for (const auto& [path, source] : request.earlier->sources.all()) {
    if (!snapshot.files->read(path).text || isHeaderFile(path.str())) sources.remove(path);
  }
  return sources;
}

bool isSameProgram(const ir::Program& left, const ir::Program& right) {
  return left.entry == right.entry && left.functions == right.functions && left.units == right.units &&
         std::ranges::all_of(left.sources, [&](const auto& source) {
           const auto other = right.sources.find(source.first);
           return other != right.sources.end() && sameText(source.second, other->second);
         });
}

std::shared_ptr<const rules::Analysis> earlierAnalysis(const Request& request, const Snapshot& snapshot,
                                                       const ir::Program& program) {
  if (!canReuseEarlier(request, snapshot)) return nullptr;
  const auto& analyses = request.earlier->analyses;
  const auto found =
      std::ranges::find_if(analyses, [&](auto& each) { return isSameProgram(program, each->program()); });
  return found == analyses.end() ? nullptr : *found;
}

/// A target that holds some of the program's code, or nothing.
Name targetIn(const ir::Program& program, const std::vector<Name>& targets, const Files& files) {
  for (const ir::Function* function : program.functions) {
    if (std::ranges::binary_search(targets, program.locate(*function).path)) return program.locate(*function).path;
  }
  // A fragment of statements, or a header of macros, has no function of its own.
  for (const auto& unit : program.units) {
    for (const Name path : unit->includes) {
      const Text text = std::ranges::binary_search(targets, path) ? files.read(path).text : nullptr;
      if (text && workspace::skimOf(text->bytes(), unit->language).mentionsMpi) return path;
    }
  }
  return {};
}

/// A trial costs an analysis, so the fixes of a rule with more findings in a file are tried together.
constexpr size_t mostTriedSingly = 4;

std::string internalError(const std::exception& error) {
  return std::string("internal error in mpils: ") + error.what();
}

/// Counts finished pieces of work from many threads.
class Counter {
 public:
  Counter(const workspace::Progress& progress, std::string_view activity, size_t total)
      : progress_(progress), activity_(activity), total_(total) {}

  void step() {
    const std::scoped_lock lock(mutex_);
    if (progress_) progress_(activity_, ++done_, total_);
  }

 private:
  const workspace::Progress& progress_;
  std::string_view activity_;
  size_t total_;
  size_t done_ = 0;
  std::mutex mutex_;
};

}  // namespace

Driver::Driver(workspace::Options options)
    : options_(std::move(options)), parser_(options_), stored_(options_.isInteractive ? "" : options_.cacheFolder) {
  worker::useLargeStacks();
}

std::vector<workspace::Targets> groupByProject(std::span<const Name> paths, std::span<const Name> knownRoots) {
  std::map<Name, workspace::Root> rootsByFolder;
  std::map<Name, workspace::Targets> groups;
  for (const Name path : paths) {
    std::error_code ignored;
    const bool isFolder = fs::is_directory(path.str(), ignored);
    const Name folder = isFolder ? path : Name(fs::path(path.str()).parent_path().native());
    const auto [known, isNew] = rootsByFolder.try_emplace(folder);
    if (isNew) known->second = workspace::findRoot(folder, knownRoots);
    workspace::Targets& targets = groups[known->second.folder];
    targets.root = {known->second.folder, targets.root.isCertain || known->second.isCertain || isFolder};
    (isFolder ? targets.folders : targets.files).push_back(path);
  }
  std::vector<workspace::Targets> result;
  result.reserve(groups.size());
  for (auto& [root, targets] : groups) result.push_back(std::move(targets));
  return result;
}

std::shared_ptr<const workspace::Project> Driver::projectAt(const workspace::Root& root) {
  workspace::Settings settings = workspace::findSettings(root.folder.str());
  const std::scoped_lock lock(mutex_);
  KnownProject& known = projects_[root];
  if (known.isStale || !known.project->settings().hasSameSource(settings)) {
    known = {std::make_shared<workspace::Project>(root, std::move(settings), options_, known.project.get()), false};
  }
  return known.project;
}

void Driver::refresh() {
  const std::scoped_lock lock(mutex_);
  for (auto& [root, known] : projects_) known.isStale = true;
}

std::shared_ptr<const Snapshot> Driver::analyse(const Request& request) {
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->project = projectAt(request.targets.root);
  snapshot->files = std::make_shared<Files>(disk_, request.buffers);
  snapshot->sources = inheritedSources(request, *snapshot);

  std::vector<Name> targets = snapshot->project->sourcesIn(request.targets.folders);
  const workspace::LoadRequest wanted{request.targets, request.mayWait, request.needsAllDefinitions, request.stop,
                                      request.progress};
  workspace::Loader loader(wanted, *snapshot->project, *snapshot->files, parser_, options_.jobs, snapshot->sources);
  snapshot->isPending = !loader.load(targets);
  targets.insert(targets.end(), request.targets.files.begin(), request.targets.files.end());
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());

  std::vector<ir::Program> programs;
  if (request.stop.stop_requested()) return nullptr;
  if (snapshot->isPending) snapshot->sources.resolve(snapshot->project->settings());
  if (!request.onlyParse)
    programs = snapshot->sources.link(*snapshot->project, *snapshot->files, {.jobs = options_.jobs});
  std::erase_if(programs,
                [&](const ir::Program& program) { return targetIn(program, targets, *snapshot->files).empty(); });

  auto offBranches = std::async(options_.isInteractive ? std::launch::async : std::launch::deferred, [&] {
    if (snapshot->isPending || request.onlyParse) return std::vector<Finding>();
    return checkOffBranches(*snapshot, targets, offBranchParser_, options_.jobs, request.stop);
  });
  const std::vector<std::string> failures = analysePrograms(std::move(programs), request, targets, *snapshot);
  snapshot->offBranchFindings = offBranches.get();
  if (request.stop.stop_requested()) return nullptr;
  snapshot->reports = collectReports(*snapshot, targets, request.targets.folders);
  for (size_t i = 0; i < failures.size(); ++i) {
    const auto report = std::ranges::find(snapshot->reports, targets[i], &FileReport::path);
    if (!failures[i].empty()) report->degrade(Status::Failed, failures[i]);
  }
  return snapshot;
}

std::vector<std::string> Driver::analysePrograms(std::vector<ir::Program> programs, const Request& request,
                                                 const std::vector<Name>& targets, Snapshot& snapshot) const {
  std::vector<std::string> failures(targets.size());
  std::mutex mutex;
  Counter counter(request.progress, "Analysing", programs.size());
  snapshot.analyses.resize(programs.size());
  forEachIndex(programs.size(), options_.jobs, [&](size_t index) {
    const Name path = targetIn(programs[index], targets, *snapshot.files);
    auto& analysis = snapshot.analyses[index];
    ranks::Options options = runOptionsOf(snapshot, programs[index], request.stop);
    options.hasSpareThread = options_.isInteractive || programs.size() < options_.jobs;
    if (options.givenRuns.empty()) analysis = earlierAnalysis(request, snapshot, programs[index]);
    try {
      if (!analysis) analysis = stored_.analyse(std::move(programs[index]), options);
    } catch (const std::exception& error) {
      const std::scoped_lock lock(mutex);
      failures[std::ranges::lower_bound(targets, path) - targets.begin()] = internalError(error);
    }
    counter.step();
  });
  std::erase(snapshot.analyses, nullptr);
  return failures;
}

std::string Driver::objectionTo(const Snapshot& snapshot, std::span<const Proposal* const> proposals,
                                const std::stop_token& stop) {
  std::vector<const Finding*> findings;
  for (const Proposal* proposal : proposals) {
    if (rules::addsExchangeLibrary(proposal->fix) && !options_.isInteractive)
      return "it needs another library, so only an editor offers it";
    findings.push_back(proposal->finding);
  }
  try {
    return Trial(snapshot, parser_, editsOf(proposals), findings, stop).onAll(stored_).objection;
  } catch (const std::exception& error) {
    return internalError(error);
  }
}

std::vector<TriedFix> Driver::tryFixes(const Snapshot& snapshot, const Finding& finding, const std::stop_token& stop) {
  std::vector<TriedFix> tried;
  try {
    for (const Proposal& proposal : Proposer(snapshot).proposalsFor(finding))
      tried.push_back({proposal.fix, objectionTo(snapshot, std::array{&proposal}, stop)});
  } catch (const std::exception& error) {
    tried.push_back({.objection = internalError(error)});
  }
  return tried;
}

std::vector<Fix> Driver::verifiedFixes(const Snapshot& snapshot, const Finding& finding, const std::stop_token& stop) {
  std::vector<Fix> fixes;
  for (TriedFix& tried : tryFixes(snapshot, finding, stop)) {
    if (tried.objection.empty()) fixes.push_back(std::move(tried.fix));
  }
  return fixes;
}

/// Halves a batch until its parts pass.
void Driver::findPassing(const Snapshot& snapshot, std::span<const Proposal* const> batch,
                         std::set<const Proposal*>& passing) {
  if (objectionTo(snapshot, batch).empty()) return passing.insert(batch.begin(), batch.end());
  if (batch.size() == 1) return;
  findPassing(snapshot, batch.first(batch.size() / 2), passing);
  findPassing(snapshot, batch.subspan(batch.size() / 2), passing);
}

void Driver::listFixes(const Snapshot& snapshot, std::span<Finding* const> findings) {
  Proposer proposer(snapshot);
  std::vector<std::vector<Proposal>> proposals;
  std::vector<Batch> batches;
  for (const Finding* finding : findings) {
    for (const Proposal& proposal : proposals.emplace_back(proposer.attempt(*finding))) {
      if (std::ranges::none_of(batches, [&](Batch& batch) { return batch.add(proposal); }))
        batches.emplace_back().add(proposal);
    }
  }
  std::set<const Proposal*> passing;
  for (const Batch& batch : batches) findPassing(snapshot, batch.members(), passing);
  for (size_t index = 0; index < findings.size(); ++index) {
    for (Proposal& proposal : proposals[index]) {
      if (passing.contains(&proposal)) findings[index]->fixes.push_back(std::move(proposal.fix));
    }
  }
}

std::vector<FileReport> Driver::reportsWithFixes(const Snapshot& snapshot, const workspace::Progress& progress) {
  std::vector<FileReport> reports = snapshot.reports;
  std::vector<std::vector<Finding*>> groups;
  for (FileReport& report : reports) {
    std::map<RuleId, std::vector<Finding*>> byRule;
    for (Finding& finding : report.findings) byRule[finding.rule].push_back(&finding);
    for (const auto& [rule, findings] : byRule) {
      if (findings.size() > mostTriedSingly) groups.push_back(findings);
      for (size_t index = 0; findings.size() <= mostTriedSingly && index < findings.size(); ++index)
        groups.push_back({findings[index]});
    }
  }
  Counter counter(progress, "Verifying fixes", groups.size());
  forEachIndex(groups.size(), options_.jobs, [&](size_t index) {
    listFixes(snapshot, groups[index]);
    counter.step();
  });
  return reports;
}

Verdict Driver::tryEdits(const Snapshot& snapshot, std::span<const Edit> edits, const std::stop_token& stop) {
  return Trial(snapshot, parser_, edits, {}, stop).onAll(stored_);
}

bool Driver::isAccountedFor(const Snapshot& snapshot, const Location& advised) const {
  return std::ranges::all_of(snapshot.analysesAt(advised), [&](const rules::Analysis* analysis) {
    const auto prove = [&] { return rules::isAccountedFor(analysis->context(), advised); };
    return stored_.answer(snapshot, *analysis, "advice " + encode(advised), prove, [](bool) { return true; });
  });
}

}  // namespace mpils::ide
