#include "analysis/ranks/publish.h"

#include "analysis/ranks/references.h"

namespace mpils::ranks {
namespace {

class Publisher {
 public:
  Publisher(const SlicedProgram& program, Report& report) : program_(program), report_(report) {}

  void translate(ir::Site& site) const { site = originOf(program_, site); }

  void translate(std::string& text) {
    const auto [entry, isNew] = texts_.try_emplace(text);
    if (isNew) entry->second = resolveReferences(program_, text);
    text = entry->second;
  }

  void translate(Party& party) {
    translate(party.site);
    translate(party.note);
    for (ir::Site& caller : party.callers) translate(caller);
    // Functions that a front end makes up, such as the loop of std::accumulate, have no text to point at.
    while (party.site && program_.original().locate(*party.site.function).end == 0 && !party.callers.empty()) {
      party.site = party.callers.back();
      party.callers.pop_back();
    }
  }

  void add(const Run& run) {
    const Traffic& traffic = run.outcome.traffic;
    for (Transfer transfer : traffic.transfers) {
      if (!transfers_.emplace(transfer.rankCount, transfer.from, transfer.to, transfer.send.expr, transfer.receive.expr)
               .second)
        continue;
      translate(transfer.send);
      translate(transfer.receive);
      report_.transfers.push_back(transfer);
    }
    for (const Meeting& meeting : traffic.meetings) {
      uint64_t key = meeting.rankCount;
      for (size_t member = 0; member < meeting.ranks.size(); ++member)
        key = mix(key, meeting.ranks[member], identityOfNode(meeting.sites[member].expr));
      if (!meetings_.insert(key).second) continue;
      for (ir::Site& site : report_.meetings.emplace_back(meeting).sites) translate(site);
    }
    for (const auto& [call, record] : traffic.calls) calls_[call].add(record);
    if (run.scenario.rankCount == 1) return;
    for (const ir::Function* function : run.outcome.entered)
      report_.entered.insert(originOf(program_, {function}).function);
  }

  void addCalls() {
    for (auto& [sliced, record] : calls_) {
      const ir::Expr* call = originOf(program_, {record.function, sliced}).expr;
      report_.reached.insert(call);
      if (record.isJudged) report_.judged.insert(call);
      if (record.doubt) translate(report_.doubts[call] = std::move(*record.doubt));
    }
  }

 private:
  const SlicedProgram& program_;
  Report& report_;
  boost::unordered_flat_map<std::string, std::string> texts_;
  boost::unordered_flat_set<std::tuple<int, int, int, const ir::Expr*, const ir::Expr*>> transfers_;
  boost::unordered_flat_set<uint64_t> meetings_;
  boost::unordered_flat_map<const ir::Expr*, CallRecord> calls_;
};

}  // namespace

Fault publish(const SlicedProgram& program, Fault fault) {
  Report unused;
  Publisher publisher(program, unused);
  publisher.translate(fault.message);
  for (Party& party : fault.parties) publisher.translate(party);
  return fault;
}

Report publish(const SlicedProgram& program, Report report, std::span<const std::shared_ptr<const Run>> runs) {
  Publisher publisher(program, report);
  for (Fault& fault : report.faults) fault = publish(program, std::move(fault));
  for (std::string& note : report.notes) publisher.translate(note);
  publisher.translate(report.earlyEnd);
  for (const auto& run : runs) publisher.add(*run);
  publisher.addCalls();
  report.kept.assign(runs.begin(), runs.end());
  return report;
}

}  // namespace mpils::ranks
