#include <algorithm>
#include <iostream>

#include "analysis/driver/borders.h"
#include "analysis/driver/fixing.h"
#include "analysis/driver/names.h"
#include "analysis/driver/parallel.h"
#include "analysis/driver/replacing.h"
#include "analysis/driver/repository.h"
#include "analysis/driver/selection.h"
#include "analysis/driver/stored_reports.h"
#include "analysis/project/paths.h"
#include "server/commands/commands.h"
#include "server/commands/terminal.h"
#include "server/model/assistant.h"
#include "server/reports/diff.h"
#include "server/reports/formats.h"

namespace mpils::commands {
namespace {

using driver::Status;
using reports::CheckedFile;

/// An archive has the .gitignore files of its repository, but no index to tell which files they don't apply to.
void mentionIgnoredSources(const driver::Project& project, const driver::Targets& targets, const driver::Files& files) {
  if (!driver::repositoryAround(targets.root.folder.str()).empty()) return;
  for (const Name folder : targets.folders) {
    std::vector<Name> ignored;
    for (const Name path : project.workspace().sources()) {
      if (!driver::isWithin(path.str(), folder.str()) || !project.exclusions().isIgnored(path.str(), folder.str()))
        continue;
      const driver::Text text = files.read(path).text;
      if (text && driver::skimOf(text->bytes(), project::languageOf(path.str()).value()).mentionsMpi)
        ignored.push_back(path);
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
        if (const driver::Text text = file.files->read(edit.where.path).text)
          edit.text = text->withSavedLineEnds(edit.text);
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
    const driver::Selection selection(driver_, usablePaths());
    for (const driver::Targets& targets : selection.projects()) checkProject(targets, selection);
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
    if (!arguments_.diff) print();
    return status();
  }

 private:
  std::vector<Name> usablePaths() {
    std::vector<Name> paths;
    for (const std::string& given : arguments_.paths) {
      const Name path = project::normalisedPath(given);
      if (arguments_.forceExclude && driver::isExcluded(path, project::normalisedPath("."))) continue;
      std::error_code error;
      std::string problem;
      if (std::filesystem::is_directory(path.str(), error)) {
        const std::filesystem::directory_iterator probe(path.str(), error);
        if (error) problem = "can't be read: " + error.message();
      } else if (!project::languageOf(path.str()) && !project::isHeaderFile(path.str()) && !hasLanguageFlag()) {
        problem = driver::Disk().read(path).problem;
        const auto kind = project::unreadKindOf(path.str());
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
        known.files && file.files && driver::sameText(known.files->read(path).text, file.files->read(path).text);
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

  void checkProject(const driver::Targets& targets, const driver::Selection& selection) {
    const driver::Request request{.targets = targets, .progress = terminalProgress()};
    const bool fixes = arguments_.fix || arguments_.unsafeFixes || arguments_.diff;
    const auto project = driver_.projectAt(request.targets.root);
    std::ranges::for_each(project->workspace().problems(), complain);
    const driver::StoredReports stored(arguments_.options, *project, request.targets, variant());
    std::shared_ptr<const driver::Files> files =
        std::make_shared<driver::Files>(std::make_shared<driver::Disk>(), driver::Buffers());
    mentionIgnoredSources(*project, targets, *files);
    auto fileReports = fixes ? std::nullopt : stored.load(*files);
    if (!fileReports) {
      const auto snapshot = fixes ? fix(request, selection) : driver_.analyse(request);
      files = snapshot->files;
      fileReports = reportsOf(*snapshot, request.progress);
      if (!fixes && !hasModelFailed_) stored.store(*snapshot, *fileReports);
    }
    for (driver::FileReport& report : *fileReports) {
      CheckedFile file{std::move(report), files};
      useSavedLineEnds(file);
      const Name path = file.report.path;
      add(std::move(file), driver::isWithin(path.str(), targets.root.folder.str()) && !project->isNested(path));
    }
  }

  bool listsFixes() const { return !arguments_.noFixes && !arguments_.diff && arguments_.format != "github"; }
  bool asksModel() const { return !arguments_.noModel && !arguments_.diff; }

  std::string variant() const {
    const std::string weights = inference::defaultWeights();
    return (listsFixes() ? "fixes " : "") + (asksModel() ? weights + driver::stampOf(weights) : "");
  }

  std::vector<driver::FileReport> reportsOf(const driver::Snapshot& snapshot, const driver::Progress& progress) {
    auto fileReports = listsFixes() ? driver_.reportsWithFixes(snapshot, progress) : snapshot.reports;
    for (driver::FileReport& report : fileReports) {
      driver::addNotesOfIncluders(snapshot, report);
      driver::dropFindingsOfNestedPrograms(snapshot, report);
    }
    std::erase_if(fileReports, [&](const driver::FileReport& report) {
      return report.findings.empty() && snapshot.project->isNested(report.path);
    });
    if (asksModel()) {
      driver::forEachIndex(fileReports.size(), arguments_.options.jobs,
                           [&](size_t index) { assistant_.review(snapshot, fileReports[index]); });
    }
    return fileReports;
  }

  std::shared_ptr<const driver::Snapshot> fix(const driver::Request& request, const driver::Selection& selection) {
    const auto project = driver_.projectAt(request.targets.root);
    const auto obstacleTo = [&](Name path) { return arguments_.diff ? "" : driver::obstacleToReplacing(path); };
    const auto mayEdit = [&](Name path) {
      return !project->isNested(path) && selection.reasonToSpare(path).empty() && obstacleTo(path).empty();
    };
    const driver::Fixed fixed =
        driver::fixAll(driver_, request, {.includeUnsafe = arguments_.unsafeFixes, .mayEdit = mayEdit});
    for (const Name path : fixed.spared) {
      std::string reason = selection.reasonToSpare(path);
      if (reason.empty()) reason = obstacleTo(path);
      if (reason.empty()) continue;
      complain("not fixing " + reports::displayPath(path) + ", which " + reason);
      hasFixFailed_ |= selection.reasonToSpare(path).empty();
    }
    try {
      arguments_.diff ? printPatch(fixed) : write(fixed);
    } catch (const driver::InputError& error) {
      complain(std::string("the fixes were not applied: ") + error.what());
      hasFixFailed_ = true;
      return driver_.analyse(request);
    }
    fixCount_ += fixed.count;
    return fixed.snapshot;
  }

  static void printPatch(const driver::Fixed& fixed) {
    for (const auto& [path, change] : fixed.changes)
      std::cout << reports::unifiedDiff(reports::displayPath(path), *change.before, *change.after);
  }

  static void write(const driver::Fixed& fixed) {
    std::vector<driver::Replacement> replacements;
    replacements.reserve(fixed.changes.size());
    for (const auto& [path, change] : fixed.changes)
      replacements.push_back({path, change.before->bytes(), change.after->bytes()});
    driver::replaceFiles(replacements);
    for (const auto& [path, change] : fixed.changes)
      std::cerr << "Changed " << reports::printable(reports::displayPath(path)) << ".\n";
  }

  void print() const {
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
      if (isTooPartial || std::ranges::any_of(file.report.findings, driver::isAlarm)) result = Findings;
    }
    return result;
  }

  const CheckArguments& arguments_;
  driver::Driver driver_;
  model::Assistant assistant_;
  std::vector<CheckedFile> files_;
  std::map<Name, size_t> positions_;  ///< In `files_`, until they are sorted.
  size_t fixCount_ = 0;
  bool hasFixFailed_ = false;
  bool hasModelFailed_ = false;
};

}  // namespace

ExitStatus check(const CheckArguments& arguments) { return Check(arguments).run(); }

}  // namespace mpils::commands
