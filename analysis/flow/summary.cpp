#include "analysis/flow/summary.h"

#include "analysis/base/hash.h"
#include "analysis/store/memo.h"

namespace mpils::flow {

std::shared_ptr<const Summary> intern(Summary summary) {
  uint64_t& hash = summary.hash = summary.function.stableHash();
  for (const std::vector<Access>* accesses : {&summary.effects.reads, &summary.effects.writes}) {
    hash = mix(hash, accesses->size());
    for (const Access& access : *accesses) hash = mix(hash, access.region ? access.region->id : 0);
  }
  return store::memoOf<uint64_t, Summary>(store::Work::Summary)
      .get(
          hash, [&](const Summary& known) { return known == summary; },
          [&] { return std::make_shared<const Summary>(summary); });
}

}  // namespace mpils::flow
