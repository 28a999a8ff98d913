#include "analysis/ide/dump.h"

#include "analysis/fields/dump.h"
#include "analysis/flow/dump.h"
#include "analysis/ir/dump.h"
#include "analysis/ranks/dump.h"

namespace mpils::ide {

namespace {

std::string dump(const rules::Analysis& analysis, std::string_view layer) {
  const auto [program, facts, runs] = analysis.context();
  if (layer == "summaries") return flow::dumpSummaries(facts);
  if (layer == "spread") return flow::dumpSpread(facts);
  if (layer == "slices") return ranks::dumpSlices(facts);
  if (layer == "runs") return ranks::dump(program, runs);
  if (layer == "fields") return fields::dump(facts);
  std::string text;
  if (layer == "ir") {
    for (const ir::Function* function : program.functions) text += ir::dump(*function);
    return text;
  }
  for (const rules::Detection& detection : analysis.detections()) {
    const Finding& finding = detection.finding;
    text +=
        ir::describeLine(program, finding.location, {}) + ": " + nameOf(finding.rule) + ": " + finding.message + "\n";
  }
  return text;
}

}  // namespace

std::string dump(const Snapshot& snapshot, std::string_view layer) {
  std::string text;
  for (const auto& analysis : snapshot.analyses) {
    const ir::Program& program = analysis->program();
    text += program.entry ? "== the program that starts at " +
                                ir::describeLine(program, program.locate(*program.entry), {}) + "\n"
                          : "== library code\n";
    text += dump(*analysis, layer);
  }
  return text;
}

}  // namespace mpils::ide
