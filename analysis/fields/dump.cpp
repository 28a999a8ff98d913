#include "analysis/fields/dump.h"

#include <format>

#include "analysis/fields/ghosts.h"

namespace mpils::fields {
namespace {

std::string describe(const Trace& trace, const Section& section) {
  if (section.isVague) return std::format("#{}[?]", section.array);
  std::string text = std::format("#{}[{}", section.array, section.start);
  for (const ir::Poly::Term& term : section.steps.terms()) {
    const Axis& axis = trace.axes[term.factors[0]];
    text += std::format(" + {} x {}{}", term.coefficient, axis.count, axis.isShare ? " shared out" : "");
  }
  return text + std::format("; {} bytes]", section.width);
}

}  // namespace

std::string dump(const flow::Facts& facts) {
  constexpr std::array kinds{"constant", "compute", "copy", "receive", "fill", "send", "fold", "reduce", "escape"};
  const Trace& trace = traceOf(facts);
  const auto lineOf = [&](ir::Site site) {
    const Location place = facts.program().locate(site);
    return ir::describeLine(facts.program(), place, place.path);
  };
  std::string text = std::format("rank {} of {}{}\n", trace.rank, trace.rankCount, trace.isWhole ? "" : ", cut short");
  for (const Event& event : trace.events) {
    text +=
        std::format("{} {}: {}", timeOf(trace, event), lineOf(event.site), kinds.at(static_cast<size_t>(event.kind)));
    if (event.kind <= Event::Kind::Send) text += " " + describe(trace, event.section);
    if (event.peer) text += std::format(", rank {}", *event.peer);
    for (const Read& read : event.reads)
      text += (&read == event.reads.data() ? " from " : ", ") + describe(trace, read.section);
    text += event.isRepeated ? ", repeated\n" : "\n";
  }
  for (const Ghost& ghost : ghostsOf(facts).all) {
    if (!ghost.isCentral && !ghost.isCorner) continue;
    text += std::format("{} reads the {} ghost #{}[{}], {} x {} out\n", timeOf(trace, *ghost.sweep),
                        ghost.isFresh() ? "fresh" : "stale", ghost.cell.array, ghost.cell.offset, ghost.depth,
                        ghost.outward);
  }
  return text;
}

}  // namespace mpils::fields
