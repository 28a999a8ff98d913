#include "analysis/ranks/world/traffic.h"

#include "analysis/ir/walk.h"

namespace mpils::ranks {

void CallRecord::add(const CallRecord& later) {
  function = later.function;
  isSendJudged |= later.isSendJudged;
  isReceiveJudged |= later.isReceiveJudged;
  isJudged |= later.isJudged || (isSendJudged && isReceiveJudged);
  if (later.doubt && (!doubt || doubt->empty())) doubt = later.doubt;
}

void TrafficLog::add(const Operation& send, const Operation& receive) {
  const auto key = std::tuple(send.rank(), receive.rank(), send.call->site.expr, receive.call->site.expr);
  const auto [entry, isNew] = transfers_.try_emplace(key, traffic_.transfers.size());
  if (isNew) {
    traffic_.transfers.push_back({rankCount_, send.rank(), receive.rank(), send.call->site, receive.call->site,
                                  send.tag.asInteger(), send.buffer->count.asInteger()});
  }
  ++traffic_.transfers[entry->second].times;
}

void TrafficLog::add(const Gathering& gathering) {
  uint64_t key = 0;
  for (const Operation* arrival : gathering.arrivals)
    key = mix(key, arrival->rank(), identityOfNode(arrival->call->site.expr));
  if (!meetings_.insert(key).second) return;
  Meeting meeting{.rankCount = rankCount_};
  for (const Operation* arrival : gathering.arrivals) {
    meeting.ranks.push_back(arrival->rank());
    meeting.sites.push_back(arrival->call->site);
    if (arrival->call->isRoot()) meeting.root = arrival->rank();
  }
  traffic_.meetings.push_back(std::move(meeting));
}

void TrafficLog::judge(const Operation& end) {
  const Call& call = *end.call;
  if (!call.routine.has(mpi::Role::Source) || !call.routine.has(mpi::Role::Destination)) return judge(call.site);
  const bool isSend = end.kind == Operation::Kind::Send;
  CallRecord& record = recordOf(call.site);
  (isSend ? record.isSendJudged : record.isReceiveJudged) = true;
  const ir::Expr* otherPeer = ir::argumentOf(*call.site.expr, isSend ? mpi::Role::Source : mpi::Role::Destination);
  const mpi::Constant* written = otherPeer ? ir::constantOf(*otherPeer) : nullptr;
  record.isJudged |= written && written->meaning == mpi::Meaning::ProcNull;
}

void TrafficLog::judge(const Gathering& gathering) {
  std::vector<ir::Site>& sites = unconfirmed_[gathering.channel];
  bool isOneSite = true;
  for (const Operation* arrival : gathering.arrivals) {
    if (sites.empty() || sites.back() != arrival->call->site) sites.push_back(arrival->call->site);
    isOneSite &= arrival->call->site == gathering.call(0).site;
  }
  if (!isOneSite) return;
  for (const ir::Site& site : sites) judge(site);
  sites.clear();
}

void TrafficLog::confirm() {
  for (const auto& [channel, sites] : unconfirmed_) {
    for (const ir::Site& site : sites) judge(site);
  }
}

}  // namespace mpils::ranks
