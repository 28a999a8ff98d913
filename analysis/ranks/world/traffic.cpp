#include "analysis/ranks/world/traffic.h"

namespace mpils::ranks {

void Traffic::beginRun(int rankCount) {
  rankCount_ = rankCount;
  ++run_;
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

}  // namespace mpils::ranks
