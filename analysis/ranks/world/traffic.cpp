#include "analysis/ranks/world/traffic.h"

#include "analysis/ir/walk.h"

namespace mpils::ranks {

void Traffic::beginRun(int rankCount) {
  rankCount_ = rankCount;
  ++run_;
  retract();
}

void Traffic::add(const Operation& send, const Operation& receive) {
  const auto key = std::tuple(rankCount_, send.rank(), receive.rank(), send.call->site.expr, receive.call->site.expr);
  const auto [entry, isNew] = transfers_.try_emplace(key, Entry{report_.transfers.size(), run_});
  if (isNew) {
    report_.transfers.push_back({rankCount_, send.rank(), receive.rank(), send.call->site, receive.call->site,
                                 send.tag.asInteger(), send.buffer->count.asInteger()});
  }
  if (entry->second.run == run_) ++report_.transfers[entry->second.index].times;
}

void Traffic::add(const Gathering& gathering) {
  uint64_t key = rankCount_;
  for (const Operation* arrival : gathering.arrivals)
    key = mix(mix(key, arrival->rank()), identityOfNode(arrival->call->site.expr));
  if (!meetings_.insert(key).second) return;
  Meeting meeting{.rankCount = rankCount_};
  for (const Operation* arrival : gathering.arrivals) {
    meeting.ranks.push_back(arrival->rank());
    meeting.sites.push_back(arrival->call->site);
    if (arrival->call->isRoot()) meeting.root = arrival->rank();
  }
  report_.meetings.push_back(std::move(meeting));
}

void Traffic::leaveOpen(ir::Site site, const std::string& reason) {
  std::string& known = report_.doubts[site.expr];
  if (known.empty()) known = reason;
}

void Traffic::judge(const Operation& end) {
  const Call& call = *end.call;
  if (!call.routine.has(mpi::Role::Source) || !call.routine.has(mpi::Role::Destination)) return judge(call.site);
  const bool isSend = end.kind == Operation::Kind::Send;
  judgedEnds_.emplace(call.site.expr, isSend);
  const ir::Expr* otherPeer = ir::argumentOf(*call.site.expr, isSend ? mpi::Role::Source : mpi::Role::Destination);
  const mpi::Constant* written = otherPeer ? ir::constantOf(*otherPeer) : nullptr;
  if (judgedEnds_.contains({call.site.expr, !isSend}) || (written && written->meaning == mpi::Meaning::ProcNull))
    judge(call.site);
}

void Traffic::judge(const Gathering& gathering) {
  std::set<const ir::Expr*>& sites = unconfirmed_[gathering.channel];
  bool isOneSite = true;
  for (const Operation* arrival : gathering.arrivals) {
    sites.insert(arrival->call->site.expr);
    isOneSite &= arrival->call->site == gathering.call(0).site;
  }
  if (!isOneSite) return;
  report_.judged.insert(sites.begin(), sites.end());
  sites.clear();
}

void Traffic::confirm() {
  for (const auto& [channel, sites] : unconfirmed_) report_.judged.insert(sites.begin(), sites.end());
}

}  // namespace mpils::ranks
