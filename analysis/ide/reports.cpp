#include "analysis/ide/reports.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_set>

#include "analysis/base/finding_names.h"
#include "analysis/base/spelling.h"
#include "analysis/ide/coverage.h"
#include "analysis/ide/mpi_version.h"
#include "analysis/ide/suppression.h"
#include "analysis/rules/proof/proof.h"
#include "analysis/workspace/fragments.h"

namespace mpils::ide {
namespace {

/// The model's findings are added later.
constexpr std::string_view modelRulePrefix = "suspected-";

bool isSameFinding(const Finding& left, const Finding& right) {
  return left.location == right.location && left.rule == right.rule;
}

class Collector {
 public:
  Collector(const Snapshot& snapshot, const std::vector<Name>& targets) : snapshot_(snapshot), targets_(targets) {
    for (const Name path : targets) addTarget(path);
    for (const auto& analysis : snapshot.analyses) addAnalysis(*analysis);
    for (const Finding& finding : snapshot.offBranchFindings) addFinding(finding);
  }

  std::vector<FileReport> finish(const std::vector<Name>& folders) && {
    const std::set<Name> headers = headersIn(folders);
    for (const Name path : headers) reportOf(path);
    const auto paths = std::views::keys(reports_);
    const Coverage coverage(snapshot_, {paths.begin(), paths.end()});
    std::vector<FileReport> reports;
    for (auto& [path, report] : reports_) {
      if (isTarget(path)) noteIdleSuppressions(report);
      if (!snapshot_.isPending) coverage.describe(report);
      std::erase_if(report.findings, [&](const Finding& finding) { return snapshot_.isSilenced(finding); });
      std::ranges::stable_sort(report.findings, {}, &Finding::location);
      if (isTarget(path) || !report.findings.empty() || crashed_.contains(path) ||
          (headers.contains(path) && report.callCount > 0))
        reports.push_back(std::move(report));
    }
    return reports;
  }

 private:
  bool isTarget(Name path) const { return std::ranges::binary_search(targets_, path); }

  /// A folder stands for its sources, and their calls may lie in its headers.
  std::set<Name> headersIn(const std::vector<Name>& folders) const {
    std::set<Name> headers;
    for (const Name path : concerned_) {
      const auto holds = [&](Name folder) { return isWithin(path.str(), folder.str()); };
      if (isTarget(path) || std::ranges::none_of(folders, holds) ||
          snapshot_.project->exclusions().isExcluded(path.str()))
        continue;
      headers.insert(path);
    }
    return headers;
  }

  FileReport& reportOf(Name path) { return reports_.try_emplace(path, FileReport{.path = path}).first->second; }

  void addTarget(Name path) {
    FileReport& report = reportOf(path);
    concerned_.insert(path);
    if (const File file = snapshot_.files->read(path); !file.text) return report.degrade(Status::Failed, file.problem);
    if (snapshot_.isPending) return report.degrade(Status::Partial, "the project's other files are still being parsed");
    const workspace::Source* source = snapshot_.sources.find(path);
    if (!source || workspace::isFragment(snapshot_.sources, path)) return;
    if (!source->parsed->restart.empty()) report.notes.push_back(source->parsed->restart);
    if (!source->unit) return report.degrade(Status::Failed, source->parsed->problem);
    concerned_.insert(source->unit->includes.begin(), source->unit->includes.end());
    for (const std::string& note : source->unit->notes) report.degrade(Status::Partial, note);
    if (source->unit->errorCount > 0 && source->unit->notes.empty()) {
      report.degrade(Status::Partial, "some code was lost to syntax or type errors");
    }
  }

  void addAnalysis(const rules::Analysis& analysis) {
    const ir::Program& program = analysis.program();
    const bool isOwnProgram = program.entry && isTarget(program.locate(*program.entry).path);
    for (const auto& [finding, mpiVersion] : analysis.conclusions().claims) {
      // Until the callers are parsed, only what is wrong with a call by itself is sure.
      if (snapshot_.isPending && (finding.family != Family::Argument || findDetection(analysis, finding)->fault))
        continue;
      // A call deleted from a target shows as a fault in some other file, with nothing left to point back at.
      const bool isWanted = isOwnProgram || isAlarm(finding) || involvesTarget(finding);
      if (isWanted && holdsEverywhere(finding) && suitsMpiVersion(program, finding, mpiVersion)) addFinding(finding);
    }
    if (snapshot_.isPending) return;
    for (const auto& stub : program.replacements) {
      crashed_.insert(stub->location.path);
      reportOf(stub->location.path)
          .degrade(Status::Partial,
                   "internal error in mpils: it crashed on `" + (*stub)->displayName.str() + "`, which is left out");
    }
    const std::vector<std::string> gaps = gapsIn(program);
    for (const ir::Function* function : program.functions) {
      if (isOwnProgram ? function != program.entry : !isTarget(program.locate(*function).path)) continue;
      FileReport& report = reportOf(program.locate(*function).path);
      for (const std::string& note : analysis.conclusions().notes) report.degrade(Status::Partial, note);
      for (const std::string& note : gaps) report.degrade(Status::Partial, note);
    }
  }

  /// What went wrong in the program's files that get no report of their own.
  std::vector<std::string> gapsIn(const ir::Program& program) const {
    std::vector<std::string> gaps;
    for (const auto& [path, source] : snapshot_.sources.all()) {
      if (isTarget(path) || (source.unit && source.unit->errorCount == 0)) continue;
      const std::string name = std::filesystem::path(path.str()).filename();
      if (!source.unit) {
        gaps.push_back(name + " " + source.parsed->problem);
      } else if (std::ranges::count(program.units, source.unit) > 0) {
        gaps.push_back(name + ", which the program needs, has code that was lost to errors");
      }
    }
    return gaps;
  }

  bool involvesTarget(const Finding& finding) const {
    return concerned_.contains(finding.location.path) ||
           std::ranges::any_of(finding.related, [&](const Related& other) { return isTarget(other.location.path); });
  }

  /// A call that one program could do without may be needed by another that shares the code.
  bool holdsEverywhere(const Finding& finding) const {
    if (!rules::isAdvice(finding.family)) return true;
    return std::ranges::all_of(snapshot_.analysesAt(finding.location),
                               [&](const rules::Analysis* analysis) { return claims(*analysis, finding); });
  }

  bool suitsMpiVersion(const ir::Program& program, const Finding& finding, int needed) const {
    return needed == 0 ||
           needed <= knownMpiVersion(snapshot_, program, finding.location.path).value_or(assumedMpiVersion);
  }

  void addFinding(const Finding& finding) {
    const Name path = finding.location.path;
    if (!isTarget(path) && snapshot_.project->exclusions().isExcluded(path.str())) return;
    std::vector<Finding>& findings = reportOf(path).findings;
    const auto same =
        std::ranges::find_if(findings, [&](const Finding& other) { return isSameFinding(finding, other); });
    if (same == findings.end()) {
      findings.push_back(finding);
    } else if (finding.severity < same->severity) {
      *same = finding;
    }
  }

  /// They are no gap in the analysis, so the status stays.
  void noteIdleSuppressions(FileReport& report) const {
    const Text text = snapshot_.files->read(report.path).text;
    if (!text) return;
    for (const Suppression& suppression : suppressionsIn(*text)) {
      const std::string place = "line " + std::to_string(text->lineOf(suppression.begin)) + ": ";
      const std::vector<std::string_view> known = workspace::switchNames();
      const auto isCovered = [&](const Finding& finding) { return suppression.covers(finding, *text); };
      if (std::ranges::find(known, suppression.name) == known.end()) {
        report.notes.push_back(place + describeUnknown("rule", suppression.name, known));
      } else if (report.status == Status::Complete && !suppression.name.starts_with(modelRulePrefix) &&
                 std::ranges::none_of(report.findings, isCovered)) {
        report.notes.push_back(place + "ignore[" + suppression.name + "] silences nothing that the checker finds");
      }
    }
  }

  const Snapshot& snapshot_;
  const std::vector<Name>& targets_;
  std::unordered_set<Name> concerned_;  ///< The targets and what they include.
  std::unordered_set<Name> crashed_;
  std::map<Name, FileReport> reports_;
};

}  // namespace

std::vector<FileReport> collectReports(const Snapshot& snapshot, const std::vector<Name>& targets,
                                       const std::vector<Name>& folders) {
  return Collector(snapshot, targets).finish(folders);
}

bool claims(const rules::Analysis& analysis, const Finding& finding) {
  const auto here = std::ranges::equal_range(analysis.conclusions().claims, finding.location, {},
                                             [](auto& each) { return each.finding.location; });
  return std::ranges::any_of(here, [&](auto& each) { return each.finding.rule == finding.rule; });
}

const rules::Detection* findDetection(const rules::Analysis& analysis, const Finding& finding) {
  if (!claims(analysis, finding)) return nullptr;
  const auto& detections = analysis.detections();
  const auto here =
      std::ranges::equal_range(detections, finding.location, {}, [](auto& each) { return each.finding.location; });
  const auto found = std::ranges::find(here, finding.rule, [](auto& each) { return each.finding.rule; });
  return found == here.end() ? nullptr : &*found;
}

}  // namespace mpils::ide
