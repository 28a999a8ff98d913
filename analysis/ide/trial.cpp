#include "analysis/ide/trial.h"

#include <algorithm>

#include "analysis/base/finding_names.h"
#include "analysis/ide/edit_map.h"
#include "analysis/ide/mpi_version.h"
#include "analysis/ide/reports.h"
#include "analysis/ide/run_options.h"
#include "analysis/ide/stored_analyses.h"
#include "analysis/ir/walk.h"

namespace mpils::ide {
namespace {

/// Compares one program before and after.
struct Comparison {
  const rules::Analysis& before;
  const rules::Analysis& after;
  const EditMap& edits;
  std::span<const Finding* const> findings;
  const Finding* finding = findings.size() == 1 ? findings.front() : nullptr;

  bool remains(const Finding& old) const {
    const std::optional<uint32_t> moved = edits.moved(old.location);
    return std::ranges::any_of(after.detections(), [&](const rules::Detection& each) {
      const Location& place = each.finding.location;
      return each.finding.rule == old.rule &&
             (moved ? place.path == old.location.path && place.begin == moved : edits.isWritten(place));
    });
  }

  bool wasThere(const Finding& now) const {
    return std::ranges::any_of(before.detections(), [&](auto& each) {
      return edits.isSameFinding(each.finding, now) && each.finding.severity <= now.severity;
    });
  }

  /// Runs stop at their first fault, so mending one lets them see more.
  bool mendsRunFault() const {
    return std::ranges::any_of(before.detections(), [&](auto& each) { return each.fault && !remains(each.finding); });
  }

  /// Whether the call at `place` had found its partners in the earlier run at this rank count.
  bool hadCompleted(const Location& place, int rankCount) const {
    const auto isPlace = [&](const ir::Site& site) {
      return site && edits.isSamePlace(before.context().program.locate(site), place);
    };
    const ranks::Report& runs = before.context().runs;
    const auto transferred = [&](const ranks::Transfer& transfer) {
      return transfer.rankCount == rankCount && (isPlace(transfer.send) || isPlace(transfer.receive));
    };
    const auto met = [&](const ranks::Meeting& meeting) {
      return meeting.rankCount == rankCount && std::ranges::any_of(meeting.sites, isPlace);
    };
    return std::ranges::any_of(runs.transfers, transferred) || std::ranges::any_of(runs.meetings, met);
  }

  /// A run's fault is not reported beside a wrong argument of the same call.
  bool wasPutDownToArgument(const rules::Detection& detection) const {
    const auto isSame = [&](const ranks::Fault& old) {
      return old.rule == detection.finding.rule &&
             edits.isSamePlace(before.context().program.locate(old.parties.front().site),
                               after.program().locate(detection.site));
    };
    return finding && finding->family == Family::Argument && std::ranges::any_of(before.context().runs.faults, isSame);
  }

  bool wasHidden(const rules::Detection& detection) const {
    const Finding& now = detection.finding;
    // Among several fixes, nobody could tell which has uncovered an alarm and which has caused it.
    if (findings.size() > 1 && isAlarm(now)) return false;
    // Code that has become correct may be worth improving.
    const bool isRepair = findings.empty() ? mendsRunFault() : isAlarm(*findings.front());
    if (now.family == Family::Upgrade || (isRepair && !isAlarm(now))) return true;
    if (wasPutDownToArgument(detection)) return true;
    if (edits.isWritten(now.location)) return false;
    if (!isAlarm(now)) return true;
    const auto isInvolved = [&](const Related& other) { return edits.isWritten(other.location); };
    const bool isAtOldPlace = finding && edits.isSamePlace(finding->location, now.location);
    // A call is blamed for one thing at a time, and the state of its handles has no bearing on its partners.
    if (isAtOldPlace && finding->family == Family::Lifecycle && now.family == Family::Matching) return true;
    // Ranks that are forced past a deadlock complete calls whose arguments nobody checks any more.
    const bool wasUnchecked = finding && finding->rule == RuleId::Deadlock && now.family == Family::Argument;
    return detection.fault && mendsRunFault() && !isAtOldPlace && std::ranges::none_of(now.related, isInvolved) &&
           (wasUnchecked || !hadCompleted(now.location, detection.fault->rankCount));
  }

  std::string coverageObjection() const {
    const rules::Context old = before.context();
    const rules::Context now = after.context();
    if (now.program.lostCalls.size() > old.program.lostCalls.size()) return "an MPI call is no longer seen";
    // A guard against a faulty rank count rightly ends the runs at that count.
    if (mendsRunFault()) return {};
    if (old.runs.notes.empty() && !now.runs.notes.empty()) return "the analysis becomes partial: " + now.runs.notes[0];
    for (const int count : old.runs.finishedRankCounts) {
      if (std::ranges::count(now.runs.finishedRankCounts, count) == 0) {
        return "the run with " + std::to_string(count) + " ranks no longer ends";
      }
    }
    return {};
  }

  std::string objection() const {
    if (std::ranges::any_of(findings, [&](const Finding* each) { return remains(*each); }))
      return "the finding remains";
    for (const rules::Detection& detection : after.detections()) {
      if (!wasThere(detection.finding) && !wasHidden(detection)) {
        return "it causes " + nameOf(detection.finding.rule) + ": " + detection.finding.message;
      }
    }
    return coverageObjection();
  }
};

/// The analyses that the edits affect, those that show the finding first.
std::vector<const rules::Analysis*> affectedAnalyses(const Snapshot& snapshot, std::span<const Edit> edits,
                                                     std::span<const Finding* const> findings) {
  std::vector<Location> places;
  for (const Finding* finding : findings) places.push_back(finding->location);
  for (const Edit& edit : edits) places.push_back(edit.where);
  std::vector<const rules::Analysis*> affected;
  for (const Location& place : places) {
    for (const rules::Analysis* analysis : snapshot.analysesAt(place)) {
      if (std::ranges::count(affected, analysis) == 0) affected.push_back(analysis);
    }
  }
  std::ranges::stable_partition(
      affected, [&](auto* analysis) { return !findings.empty() && claims(*analysis, *findings.front()); });
  return affected;
}

/// None if one is library code, which is what all programs leave over.
std::set<Name> mainFilesOf(std::span<const rules::Analysis* const> analyses) {
  std::set<Name> files;
  for (const rules::Analysis* analysis : analyses) {
    const ir::Program& program = analysis->program();
    if (!program.entry) return {};
    files.insert(program.locate(*program.entry).path);
  }
  return files;
}

const ir::Program* counterpartOf(const ir::Program& old, const std::vector<ir::Program>& programs,
                                 const Location& place) {
  const ir::Function* edited = old.functionAt(place);
  const ir::Function& anchor = old.entry ? *old.entry : edited ? *edited : *old.functions.front();
  const auto found = std::ranges::find_if(programs, [&](const ir::Program& program) {
    if ((program.entry == nullptr) != (old.entry == nullptr)) return false;
    return std::ranges::any_of(program.functions, [&](const ir::Function* function) {
      return function->name == anchor.name && program.locate(*function).path == old.locate(anchor).path;
    });
  });
  return found == programs.end() ? nullptr : &*found;
}

std::string versionObjection(const ir::Program& edited, const EditMap& edits, std::optional<int> version) {
  std::string objection;
  for (const ir::Function* function : edited.functions) {
    for (const ir::Expr* call : function->contents.mpiCalls) {
      const mpi::Routine* routine = ir::routineOf(*call);
      if (version && routine->sinceVersion > *version && edits.isWritten(edited.locate({function, call})))
        objection = std::string(routine->name) + " needs " + describeMpiVersion(routine->sinceVersion) +
                    ", and the project has " + describeMpiVersion(*version);
    }
  }
  return objection;
}

/// Parses again what the edits changed. Returns an objection, or nothing.
std::string reparse(const Snapshot& snapshot, workspace::Parser& parser, const Files& files,
                    workspace::Sources& sources) {
  for (const auto& [path, source] : snapshot.sources.all()) {
    if (!source.parsed->isCurrent(files)) sources.set(path, parser.tryOut(path, *snapshot.project, files));
  }
  sources.resolve(snapshot.project->settings());
  for (const auto& [path, old] : snapshot.sources.all()) {
    const workspace::Source& now = *sources.find(path);
    if (old.unit && (!now.unit || now.unit->errorCount > old.unit->errorCount)) return "the result doesn't parse";
  }
  return {};
}

}  // namespace

Trial::Trial(const Snapshot& snapshot, workspace::Parser& parser, std::span<const Edit> edits,
             std::span<const Finding* const> findings, std::stop_token stop)
    : snapshot_(snapshot),
      parser_(parser),
      edits_(edits),
      findings_(findings),
      stop_(std::move(stop)),
      affected_(affectedAnalyses(snapshot, edits, findings)) {}

const std::string& Trial::apply() {
  if (objection_) return *objection_;
  auto changes = applyEdits(*snapshot_.files, edits_);
  if (edits_.empty() || !changes) return objection_.emplace("its edits overlap or are out of range");
  const Files files(*snapshot_.files, std::move(*changes));
  workspace::Sources sources = snapshot_.sources;
  const std::string& objection = objection_.emplace(reparse(snapshot_, parser_, files, sources));
  if (objection.empty()) programs_ = sources.link(*snapshot_.project, files, {.mainFiles = mainFilesOf(affected_)});
  return objection;
}

Verdict Trial::on(const rules::Analysis& before) {
  if (!apply().empty()) return {.objection = apply(), .isLasting = false};
  const ir::Program& old = before.program();
  const ir::Program* program = counterpartOf(old, programs_, edits_.front().where);
  // Library code whose last MPI call was removed makes no program.
  if (!program) return {old.entry ? "the program is no longer found" : ""};
  const EditMap editMap(edits_);
  Verdict verdict{versionObjection(*program, editMap, knownMpiVersion(snapshot_, old, edits_.front().where.path))};
  if (!verdict.objection.empty()) return verdict;
  ranks::Options options = runOptionsOf(snapshot_, *program, stop_);
  options.dueCounts = before.context().runs.triedRankCounts;
  const rules::Analysis after(std::make_shared<ir::Program>(*program), std::move(options));
  if (stop_.stop_requested()) return {.objection = "the check was stopped", .isLasting = false};
  const Comparison comparison{before, after, editMap, findings_};
  verdict.objection = comparison.objection();
  for (const rules::Detection& detection : before.detections()) {
    if (isAlarm(detection.finding) && !comparison.remains(detection.finding))
      verdict.mended.push_back(detection.finding);
  }
  return verdict;
}

Verdict Trial::onAll(const StoredAnalyses& stored) {
  if (affected_.empty() || edits_.empty()) return {apply()};
  Encoder question;
  question.put(std::vector(edits_.begin(), edits_.end()));
  question.put(snapshot_.project->workspace().requestFor(edits_.front().where.path, {}));
  for (const Finding* finding : findings_) question.put(*finding);
  const std::string asked = "trial " + std::move(question).take();
  Verdict all;
  for (const rules::Analysis* before : affected_) {
    Verdict one = stored.answer(snapshot_, *before, asked, [&] { return on(*before); }, &Verdict::isLasting);
    if (!one.objection.empty()) return {std::move(one.objection)};
    std::ranges::move(one.mended, std::back_inserter(all.mended));
  }
  return all;
}

}  // namespace mpils::ide
