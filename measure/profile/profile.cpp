#include "measure/profile/profile.h"

#include <algorithm>

namespace mpils::profile {

Tally& Tally::operator+=(const Tally& other) {
  calls += other.calls;
  bytes += other.bytes;
  fetched += other.fetched;
  messages += other.messages;
  members += other.members;
  seconds += other.seconds;
  return *this;
}

double Profile::seconds() const { return times.empty() ? 0 : std::ranges::max(times, {}, &RankTime::seconds).seconds; }

double Profile::shareOf(double seconds) const {
  double all = 0;
  for (const RankTime& time : times) all += time.seconds;
  // Threads can wait in MPI side by side for longer than their rank runs.
  return all > 0 ? std::min(seconds / all, 1.0) : 0;
}

double Profile::communicationShare() const {
  double inMpi = 0;
  for (const RankTime& time : times) inMpi += time.mpiSeconds;
  return shareOf(inMpi);
}

double Profile::imbalance() const {
  double all = 0;
  double most = 0;
  for (const RankTime& time : times) {
    all += time.outsideMpi();
    most = std::max(most, time.outsideMpi());
  }
  return all > 0 ? std::max(most * times.size() / all - 1, 0.0) : 0;
}

}  // namespace mpils::profile
