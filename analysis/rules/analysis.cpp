#include "analysis/rules/analysis.h"

#include <algorithm>
#include <set>

#include "analysis/flow/facts.h"

namespace mpils::rules {
namespace {

void complete(Detection& detection, const Rule& rule) {
  detection.finding.rule = rule.name;
  detection.finding.family = rule.family;
  if (detection.finding.location.path.empty()) detection.finding.location = detection.site.location();
}

}  // namespace

Analysis::Analysis(std::shared_ptr<const ir::Program> program, const ranks::Options& /*options*/)
    : program_(std::move(program)), facts_(std::make_unique<flow::Facts>(*program_)) {
  for (const Rule& rule : allRules()) {
    if (!rule.check) continue;
    std::vector<Detection> found;
    rule.check(context(), found);
    for (Detection& detection : found) {
      complete(detection, rule);
      detections_.push_back(std::move(detection));
    }
  }
  std::ranges::stable_sort(detections_, {}, [](const Detection& detection) { return detection.finding.location; });
}

Analysis::~Analysis() = default;

}  // namespace mpils::rules
