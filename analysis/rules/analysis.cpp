#include "analysis/rules/analysis.h"

#include <algorithm>
#include <future>

#include <ranges>
#include "analysis/base/hash.h"
#include "analysis/base/parallel.h"
#include "analysis/flow/facts.h"
#include "analysis/ranks/explore.h"
#include "analysis/ranks/monitor.h"
#include "analysis/rules/function_faults.h"
#include "analysis/rules/proof/proof.h"
#include "analysis/rules/upgrade/refactoring.h"
#include "analysis/rules/wrappers.h"
#include "analysis/store/culprit.h"

namespace mpils::rules {
namespace {

Detection detectionOf(const flow::Facts& facts, const ranks::Fault& fault) {
  const ir::Program& program = facts.program();
  const ir::Site place = placeOfBlame(facts, fault);
  const ranks::Party& blamed = fault.parties.front();
  Detection detection{.site = blamed.site, .fault = &fault};
  Finding& finding = detection.finding;
  finding.severity = fault.isCertain ? Severity::Error : Severity::Warning;
  finding.message = fault.message;
  for (const ranks::Party& party : std::span(fault.parties).subspan(1)) {
    if (!party.site) continue;
    detection.partners.push_back(party.site);
    finding.related.push_back({program.locate(party.site), party.note.empty() ? "the fault shows here" : party.note});
  }
  for (auto caller = blamed.callers.rbegin(); caller != blamed.callers.rend(); ++caller) {
    if (*caller != place) finding.related.push_back({program.locate(*caller), "called from here"});
  }
  if (place != blamed.site) finding.related.push_back({program.locate(blamed.site), "the MPI call behind it"});
  finding.rule = fault.rule;
  finding.family = ruleOf(fault.rule).family;
  finding.location = program.locate(place);
  return detection;
}

ranks::Report runRanks(const flow::Facts& facts, const ranks::Options& options) {
  std::vector<ranks::MonitorMaker> monitors;
  for (const Rule& rule : allRules()) {
    if (rule.monitor) monitors.push_back({rule.id, rule.basis, rule.monitor});
  }
  return ranks::explore(facts, options, monitors);
}

/// Such calls are meant for each other, and the run knows how to mend them.
bool areInOneBranch(const flow::Facts& facts, ir::Site one, ir::Site other) {
  if (one.function != other.function) return false;
  const flow::Cfg& cfg = facts.cfg(*one.function);
  const ir::Stmt *first = cfg.stmtOf(*one.expr), *second = cfg.stmtOf(*other.expr);
  const ir::Stmt* branch = first && second ? cfg.parentOf(*first) : nullptr;
  return branch && cfg.encloses(*branch, *second) && &cfg.siblingsOf(*first) != &cfg.siblingsOf(*second);
}

/// An argument that is wrong on its face explains whatever a run makes of the same call, and a collective that some
/// ranks skip explains why messages get stuck beside it.
bool explains(const flow::Facts& facts, const Detection& detection, const ranks::Fault& fault) {
  const Finding& finding = detection.finding;
  const auto involves = [&](ir::Site site) { return std::ranges::count(fault.parties, site, &ranks::Party::site) > 0; };
  if (finding.rule == RuleId::SkippedCollective)
    return ruleOf(fault.rule).family == Family::Matching && involves(detection.partners.front()) &&
           !areInOneBranch(facts, detection.site, fault.parties.front().site);
  return finding.family == Family::Argument && finding.severity == Severity::Error && involves(detection.site);
}

/// Whether a run has shown the same fault, with its scenario. Advice about a call that is wrong would be noise too.
bool isShownByRun(const flow::Facts& facts, const Detection& detection, const ranks::Report& runs) {
  const auto involves = [&](const ranks::Party& party) {
    if (ranks::isIncidental(party)) return false;
    return party.site == detection.site ||
           std::ranges::find(detection.partners, party.site) != detection.partners.end();
  };
  return std::ranges::any_of(runs.faults, [&](const ranks::Fault& fault) {
    return std::ranges::any_of(fault.parties, involves) && !explains(facts, detection, fault);
  });
}

}  // namespace

struct Analysis::Work {
  Work(const ir::Program& program, const ranks::Options& options);

  Context context() const { return {facts.program(), facts, runs}; }
  void applyRules(uint64_t programKey, const ranks::Options& options);

  const flow::Facts facts;
  ranks::Report runs;
  std::vector<Detection> detections;
  std::vector<CallCoverage> coverage;
  Leases views;  ///< Their facts, which the next edit will need again.
};

Analysis::Work::Work(const ir::Program& program, const ranks::Options& options) : facts(program) {
  const worker::Culprit culprit = store::culpritOf(program);
  worker::attempt(culprit, [&] {
    auto factNotes = std::async(options.hasSpareThread ? std::launch::async : std::launch::deferred, [&] {
      const worker::Suspect suspect(culprit);
      return facts.notes();
    });
    runs = runRanks(facts, options);
    const std::vector<std::string> notes = factNotes.get();
    discountThreads(facts, runs);
    applyRules(culprit.key, options);
    coverage = coverageOf(context(), detections);
    runs.notes.insert(runs.notes.end(), notes.begin(), notes.end());
  });
}

void Analysis::Work::applyRules(uint64_t programKey, const ranks::Options& options) {
  std::vector<std::pair<const Rule*, worker::Culprit>> checks;
  for (const Rule& rule : allRules()) {
    const worker::Culprit culprit{mix(programKey, static_cast<uint64_t>(rule.id)), Name(nameOf(rule.id))};
    if (const auto crash = worker::crashOf(culprit.key)) {
      runs.notes.push_back("internal error in mpils: the rule " + nameOf(rule.id) + " " + *crash + ", and is left out");
    } else if (rule.check) {
      checks.emplace_back(&rule, culprit);
    }
  }
  std::vector<std::vector<Detection>> found(checks.size());
  forEachIndex(checks.size(), options.hasSpareThread ? 2 : 1, [&](size_t index) {
    const worker::Suspect suspect(checks[index].second);
    if (!options.stop.stop_requested()) found[index] = detect(*checks[index].first, context());
  });
  for (Detection& detection : std::views::join(found)) {
    if (!isShownByRun(facts, detection, runs)) detections.push_back(std::move(detection));
  }
  if (!options.stop.stop_requested()) views = keepProven(context(), detections);
  const size_t checked = detections.size();
  for (const ranks::Fault& fault : runs.faults) {
    const auto isItsCause = [&](const Detection& other) { return explains(facts, other, fault); };
    if (std::ranges::none_of(std::span(detections).first(checked), isItsCause))
      detections.push_back(detectionOf(facts, fault));
  }
  for (const ranks::Fault& fault : runs.functionFaults) {
    const auto sharesCall = [&](const Detection& other) {
      return !isAdvice(other.finding.family) && std::ranges::any_of(fault.parties, [&](const ranks::Party& party) {
        return party.site == other.site || std::ranges::count(other.partners, party.site) > 0;
      });
    };
    if (std::ranges::none_of(detections, sharesCall) && holdsInContext(facts, fault))
      detections.push_back(detectionOf(facts, fault));
  }
  std::ranges::stable_sort(detections, {}, [](const Detection& detection) { return detection.finding.location; });
}

Analysis::Analysis(std::shared_ptr<const ir::Program> program, ranks::Options options, std::optional<Conclusions> known)
    : program_(std::move(program)), options_(std::move(options)) {
  if (known) {
    conclusions_ = std::move(*known);
    return;
  }
  conclusions_ = {.coverage = work().coverage, .notes = work().runs.notes};
  for (const Detection& each : detections()) conclusions_.claims.push_back({each.finding, mpiVersionFor(each)});
}

Analysis::~Analysis() = default;

const Analysis::Work& Analysis::work() const {
  std::call_once(isDone_, [this] { work_ = std::make_unique<Work>(*program_, options_); });
  return *work_;
}

Context Analysis::context() const { return work().context(); }

const std::vector<Detection>& Analysis::detections() const { return work().detections; }

std::vector<Finding> checkSingleCalls(const ir::Program& program) {
  const worker::Culprit culprit = store::culpritOf(program);
  if (worker::crashOf(culprit.key)) return {};
  const worker::Suspect suspect(culprit);
  const flow::Facts facts(program);
  const ranks::Report noRuns;
  std::vector<Finding> findings;
  for (const Rule& rule : allRules()) {
    if (rule.family != Family::Argument || !rule.check) continue;
    for (Detection& detection : detect(rule, {program, facts, noRuns}))
      findings.push_back(std::move(detection.finding));
  }
  return findings;
}

}  // namespace mpils::rules
