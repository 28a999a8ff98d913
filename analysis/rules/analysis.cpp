#include "analysis/rules/analysis.h"

#include <algorithm>
#include <future>

#include "analysis/base/worker/guard.h"
#include "analysis/flow/facts.h"
#include "analysis/ranks/explore.h"
#include "analysis/ranks/monitor.h"
#include "analysis/rules/proof/proof.h"

namespace mpils::rules {
namespace {

constexpr size_t manyFunctions = 200;

Detection detectionOf(const ranks::Fault& fault) {
  const ranks::Party& blamed = fault.parties.front();
  Detection detection{.site = blamed.site, .fault = &fault};
  Finding& finding = detection.finding;
  finding.severity = fault.isCertain ? Severity::Error : Severity::Warning;
  finding.message = fault.message;
  for (const ranks::Party& party : std::span(fault.parties).subspan(1)) {
    if (!party.site) continue;
    detection.partners.push_back(party.site);
    finding.related.push_back({party.site.location(), party.note.empty() ? "the fault shows here" : party.note});
  }
  for (auto caller = blamed.callers.rbegin(); caller != blamed.callers.rend(); ++caller) {
    finding.related.push_back({caller->location(), "called from here"});
  }
  finding.rule = fault.rule;
  finding.family = ruleOf(fault.rule).family;
  finding.location = blamed.site.location();
  return detection;
}

ranks::Report runRanks(const ir::Program& program, const ranks::Options& options, const Haste& haste) {
  std::vector<ranks::MonitorMaker> monitors;
  for (const Rule& rule : allRules()) {
    if (rule.monitor) monitors.push_back({rule.id, rule.monitor});
  }
  return ranks::explore(program, options, monitors, [&](std::span<const ranks::Fault> faults) {
    if (!haste.onFirstFaults || options.stop.stop_requested()) return;
    std::vector<Finding> findings;
    for (const ranks::Fault& fault : faults) findings.push_back(detectionOf(fault).finding);
    haste.onFirstFaults(std::move(findings));
  });
}

/// Whether a run has shown the same fault, with its scenario. Advice about a call that is wrong would be noise too.
bool isShownByRun(const Detection& detection, const ranks::Report& runs) {
  const auto involves = [&](const ranks::Party& party) {
    if (ranks::isIncidental(party)) return false;
    return party.site == detection.site ||
           std::ranges::find(detection.partners, party.site) != detection.partners.end();
  };
  return std::ranges::any_of(runs.faults,
                             [&](const ranks::Fault& fault) { return std::ranges::any_of(fault.parties, involves); });
}

/// An argument that is wrong on its face explains whatever a run makes of the same call.
bool explainsRun(const Detection& detection) {
  return detection.finding.family == Family::Argument && detection.finding.severity == Severity::Error;
}

}  // namespace

Analysis::Analysis(std::shared_ptr<const ir::Program> program, const ranks::Options& options, const Haste& haste)
    : program_(std::move(program)), facts_(std::make_unique<flow::Facts>(*program_)) {
  std::vector<std::string> factNotes;
  auto facts = std::async(haste.usesSecondThread ? std::launch::async : std::launch::deferred,
                          [&] { worker::runGuarded([&] { factNotes = facts_->notes(); }); });
  worker::runGuarded([&] { runs_ = runRanks(*program_, options, haste); });
  facts.get();
  worker::runGuarded([&] {
    discountThreads(*facts_, runs_);
    applyRules(options.stop);
    coverage_ = coverageOf(context(), detections_);
  });
  runs_.notes.insert(runs_.notes.end(), factNotes.begin(), factNotes.end());
  // A hundred programs may share a library, and few are asked for a fix. Those work their facts out again.
  if (!haste.usesSecondThread && program_->functions.size() > manyFunctions)
    facts_ = std::make_unique<flow::Facts>(*program_);
}

void Analysis::applyRules(const std::stop_token& stop) {
  for (const Rule& rule : allRules()) {
    if (!rule.check || stop.stop_requested()) continue;
    for (Detection& detection : detect(rule, context())) {
      if (explainsRun(detection) || !isShownByRun(detection, runs_)) detections_.push_back(std::move(detection));
    }
  }
  if (!stop.stop_requested()) keepProven(context(), detections_);
  const size_t checked = detections_.size();
  for (const ranks::Fault& fault : runs_.faults) {
    const auto isItsCause = [&](const Detection& other) {
      return explainsRun(other) &&
             std::ranges::find(fault.parties, other.site, &ranks::Party::site) != fault.parties.end();
    };
    if (std::ranges::none_of(std::span(detections_).first(checked), isItsCause))
      detections_.push_back(detectionOf(fault));
  }
  std::ranges::stable_sort(detections_, {}, [](const Detection& detection) { return detection.finding.location; });
}

Analysis::~Analysis() = default;

}  // namespace mpils::rules
