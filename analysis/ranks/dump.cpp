#include "analysis/ranks/dump.h"

#include <format>
#include "analysis/ir/dump.h"
#include "analysis/ranks/slice/sliced_program.h"

namespace mpils::ranks {

std::string dumpSlices(const flow::Facts& facts) {
  const SlicedProgram program(facts);
  std::string text;
  for (const ir::Function* function : program.code().functions) {
    const char* role = program.kernelOf(*function)                ? "kernel"
                       : program.traitsOf(*function).communicates ? "communicating"
                                                                  : "quiet";
    text += std::format("{} {}", role, ir::dump(*function));
  }
  return text;
}

std::string dump(const ir::Program& program, const Report& report) {
  const auto lineOf = [&](const ir::Site& site) { return ir::describeLine(program, program.locate(site), {}); };
  std::string text;
  for (const int count : report.finishedRankCounts) text += std::format("{} ranks: ran to the end\n", count);
  for (const Transfer& each : report.transfers) {
    text += std::format("{} ranks: {} at {} sends to {} at {}, {} times\n", each.rankCount, each.from,
                        lineOf(each.send), each.to, lineOf(each.receive), each.times);
  }
  for (const Meeting& each : report.meetings)
    text += std::format("{} ranks: {} meet at {}\n", each.rankCount, each.ranks.size(), lineOf(each.sites.front()));
  for (const Fault& each : report.faults)
    text += std::format("{} ranks: {}: {}\n", each.rankCount, nameOf(each.rule), each.message);
  for (const Fault& each : report.functionFaults)
    text += std::format("by itself: {}: {}\n", nameOf(each.rule), each.message);
  for (const std::string& note : report.notes) text += "note: " + note + "\n";
  return text;
}

}  // namespace mpils::ranks
