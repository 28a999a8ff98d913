#include <algorithm>
#include <iostream>

#include "analysis/base/diff.h"
#include "analysis/base/finding_names.h"
#include "analysis/base/parallel.h"
#include "analysis/base/paths.h"
#include "analysis/base/replacing.h"
#include "analysis/ide/borders.h"
#include "analysis/ide/fixing.h"
#include "analysis/ide/selection.h"
#include "analysis/ide/stored_reports.h"
#include "analysis/workspace/repository.h"
#include "inference/assistant/assistant.h"
#include "protocol/encoding.h"
#include "server/cli/commands.h"
#include "server/cli/terminal.h"
#include "server/reports/formats.h"

namespace mpils::cli {
namespace {

using ide::Status;
using reports::CheckedFile;

/// An archive has the .gitignore files of its repository, but no index to tell which files they don't apply to.
void mentionIgnoredSources(const workspace::Project& project, const workspace::Targets& targets, const Files& files) {
  if (!workspace::repositoryAround(targets.root.folder.str()).empty()) return;
  for (const Name folder : targets.folders) {
    std::vector<Name> ignored;
    for (const Name path : project.workspace().sources()) {
      if (!isWithin(path.str(), folder.str()) || !project.exclusions().isIgnored(path.str(), folder.str())) continue;
      const Text text = files.read(path).text;
      if (text && workspace::skimOf(text->bytes(), languageOf(path.str()).value()).mentionsMpi) ignored.push_back(path);
    }
    if (ignored.empty()) continue;
    complain("a .gitignore hides " + reports::counted(ignored.size(), "source") + " with MPI code, such as " +
             reports::displayPath(ignored.front()) + "; name a file or its folder to check it");
  }
}

/// An edit is for the file as it is saved.
void useSavedLineEnds(CheckedFile& file) {
  for (Finding& finding : file.report.findings) {
    for (Fix& fix : finding.fixes) {
      for (Edit& edit : fix.edits) {
        if (const Text text = file.files->read(edit.where.path).text) edit.text = text->withSavedLineEnds(edit.text);
      }
    }
  }
}

class Check {
 public:
  explicit Check(const CheckArguments& arguments)
      : arguments_(arguments), driver_(arguments.options), assistant_(driver_, [this](const std::string& problem) {
          hasModelFailed_ = true;
          complain(problem);
        }) {}

  ExitStatus run() {
    const ide::Selection selection(driver_, usablePaths());
    for (const workspace::Targets& targets : selection.projects()) checkProject(targets, selection);
    for (const Name folder : selection.barrenFolders())
      add({.report = {
               folder, Status::Failed, {"holds no C, C++ or Fortran source that is neither excluded nor ignored"}}});
    std::ranges::stable_sort(files_, {}, [](const CheckedFile& file) { return file.report.path; });
    for (const CheckedFile& file : files_) {
      if (file.report.status == Status::Failed)
        complain(reports::displayPath(file.report.path) + ": " + file.report.notes.back());
    }
    if (fixCount_ > 0)
      std::cerr << (arguments_.diff ? "Would apply " : "Applied ") << reports::counted(fixCount_, "fix", "fixes")
                << ".\n";
    print();
    return status();
  }

 private:
  std::vector<Name> usablePaths() {
    std::vector<Name> paths;
    for (const std::string& given : arguments_.paths) {
      const Name path = normalisedPath(given);
      if (arguments_.forceExclude && ide::isExcluded(path, normalisedPath("."))) continue;
      std::error_code error;
      std::string problem;
      if (std::filesystem::is_directory(path.str(), error)) {
        const std::filesystem::directory_iterator probe(path.str(), error);
        if (error) problem = "can't be read: " + error.message();
      } else if (!languageOf(path.str()) && !isHeaderFile(path.str()) && !hasLanguageFlag()) {
        problem = Disk().read(path).problem;
        const auto kind = unreadKindOf(path.str());
        if (problem.empty()) problem = kind ? kind->reason : "has no C, C++ or Fortran extension";
      }
      if (problem.empty()) {
        paths.push_back(path);
      } else {
        add({.report = {path, Status::Failed, {problem}}});
      }
    }
    return paths;
  }

  bool hasLanguageFlag() const {
    return std::ranges::any_of(arguments_.options.flags,
                               [](const std::string& flag) { return flag.starts_with("-x"); });
  }

  /// A file may be part of several projects' programs. The one that it lies in gives its status.
  void add(CheckedFile file, bool isOwn = true) {
    const auto [position, isNew] = positions_.try_emplace(file.report.path, files_.size());
    if (isNew) return files_.push_back(std::move(file));
    CheckedFile& known = files_[position->second];
    if (!isOwn) std::swap(known, file);
    const Name path = file.report.path;
    const bool isUnchanged =
        known.files && file.files && sameText(known.files->read(path).text, file.files->read(path).text);
    std::vector<Finding>& findings = file.report.findings;
    for (Finding& old : known.report.findings) {
      const auto isSame = [&](const Finding& other) {
        return other.location == old.location && other.rule == old.rule;
      };
      if (isUnchanged && std::ranges::none_of(findings, isSame)) findings.push_back(std::move(old));
    }
    std::ranges::stable_sort(findings, {}, &Finding::location);
    known = std::move(file);
  }

  void checkProject(const workspace::Targets& targets, const ide::Selection& selection) {
    const ide::Request request{.targets = targets, .progress = terminalProgress()};
    const bool fixes = arguments_.fix || arguments_.unsafeFixes || arguments_.diff;
    const auto project = driver_.projectAt(request.targets.root);
    std::ranges::for_each(project->workspace().problems(), complain);
    const ide::StoredReports stored(arguments_.options, *project, request.targets, variant());
    std::shared_ptr<const Files> files = std::make_shared<Files>(std::make_shared<Disk>(), Buffers());
    mentionIgnoredSources(*project, targets, *files);
    auto fileReports = fixes ? std::nullopt : stored.load(*files);
    if (!fileReports) {
      const auto snapshot = fixes ? fix(request, selection) : driver_.analyse(request);
      files = snapshot->files;
      fileReports = reportsOf(*snapshot, request.progress);
      if (!fixes && !hasModelFailed_) stored.store(*snapshot, *fileReports);
    }
    for (ide::FileReport& report : *fileReports) {
      CheckedFile file{std::move(report), files};
      useSavedLineEnds(file);
      const Name path = file.report.path;
      add(std::move(file), isWithin(path.str(), targets.root.folder.str()) && !project->isNested(path));
    }
  }

  bool listsFixes() const { return !arguments_.noFixes && !arguments_.diff && arguments_.format != "github"; }
  bool asksModel() const { return !arguments_.noModel && !arguments_.diff; }

  std::string variant() const {
    const std::string weights = inference::defaultWeights();
    return (listsFixes() ? "fixes " : "") + (asksModel() ? weights + stampOf(weights) : "");
  }

  std::vector<ide::FileReport> reportsOf(const ide::Snapshot& snapshot, const workspace::Progress& progress) {
    auto fileReports = listsFixes() ? driver_.reportsWithFixes(snapshot, progress) : snapshot.reports;
    for (ide::FileReport& report : fileReports) {
      ide::addNotesOfIncluders(snapshot, report);
      ide::dropFindingsOfNestedPrograms(snapshot, report);
    }
    std::erase_if(fileReports, [&](const ide::FileReport& report) {
      return report.findings.empty() && snapshot.project->isNested(report.path);
    });
    if (asksModel()) {
      forEachIndex(fileReports.size(), arguments_.options.jobs,
                   [&](size_t index) { assistant_.review(snapshot, fileReports[index]); });
    }
    return fileReports;
  }

  std::shared_ptr<const ide::Snapshot> fix(const ide::Request& request, const ide::Selection& selection) {
    const auto project = driver_.projectAt(request.targets.root);
    const auto obstacleTo = [&](Name path) { return arguments_.diff ? "" : obstacleToReplacing(path); };
    const auto mayEdit = [&](Name path) {
      return !project->isNested(path) && selection.reasonToSpare(path).empty() && obstacleTo(path).empty();
    };
    const ide::Fixed fixed =
        ide::fixAll(driver_, request, {.includeUnsafe = arguments_.unsafeFixes, .mayEdit = mayEdit});
    for (const Name path : fixed.spared) {
      std::string reason = selection.reasonToSpare(path);
      if (reason.empty()) reason = obstacleTo(path);
      if (reason.empty()) continue;
      complain("not fixing " + reports::displayPath(path) + ", which " + reason);
      hasFixFailed_ |= selection.reasonToSpare(path).empty();
    }
    try {
      arguments_.diff ? addToPatch(fixed) : write(fixed);
    } catch (const InputError& error) {
      complain(std::string("the fixes were not applied: ") + error.what());
      hasFixFailed_ = true;
      return driver_.analyse(request);
    }
    fixCount_ += fixed.count;
    return fixed.snapshot;
  }

  void addToPatch(const ide::Fixed& fixed) {
    for (const auto& [path, change] : fixed.changes)
      patch_ += unifiedDiff(reports::displayPath(path), *change.before, *change.after);
  }

  static void write(const ide::Fixed& fixed) {
    std::vector<Replacement> replacements;
    replacements.reserve(fixed.changes.size());
    for (const auto& [path, change] : fixed.changes)
      replacements.push_back({path, change.before->bytes(), change.after->bytes()});
    replaceFiles(replacements);
    for (const auto& [path, change] : fixed.changes)
      std::cerr << "Changed " << protocol::printable(reports::displayPath(path)) << ".\n";
  }

  void print() const {
    if (arguments_.diff) return void(std::cout << patch_);
    if (arguments_.format == "json") return reports::writeJson(std::cout, files_);
    if (arguments_.format == "sarif") return reports::writeSarif(std::cout, files_);
    if (arguments_.format == "github") return reports::writeGithub(std::cout, files_);
    reports::writeText(std::cout, files_, wantsColour());
  }

  ExitStatus status() const {
    if (hasFixFailed_) return Failure;
    ExitStatus result = arguments_.diff && fixCount_ > 0 ? Findings : Clean;
    for (const CheckedFile& file : files_) {
      if (file.report.status == Status::Failed) return Failure;
      const bool isTooPartial = arguments_.strict && file.report.status == Status::Partial;
      if (isTooPartial || std::ranges::any_of(file.report.findings, isAlarm)) result = Findings;
    }
    return result;
  }

  const CheckArguments& arguments_;
  ide::Driver driver_;
  model::Assistant assistant_;
  std::vector<CheckedFile> files_;
  std::map<Name, size_t> positions_;  ///< In `files_`, until they are sorted.
  std::string patch_;                 ///< Printed last, as a crash starts the command again.
  size_t fixCount_ = 0;
  bool hasFixFailed_ = false;
  bool hasModelFailed_ = false;
};

}  // namespace

ExitStatus check(const CheckArguments& arguments) { return Check(arguments).run(); }

}  // namespace mpils::cli
