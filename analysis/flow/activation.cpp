#include "analysis/flow/activation.h"

#include <algorithm>
#include "analysis/base/cache.h"
#include "analysis/base/hash.h"

namespace mpils::flow {

namespace {

uint64_t hashOf(const std::vector<ValueId>& values) {
  return digestOf({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(ValueId)}).low;
}

uint64_t hashOf(const Identity& identity) { return mix(static_cast<uint64_t>(identity.kind), identity.value); }

}  // namespace

std::shared_ptr<const Entry> seal(Entry entry) {
  entry.guard.condition = {};
  entry.hash = mix(hashOf(entry.values), static_cast<uint64_t>(entry.guard.kind), hashOf(entry.guard.comm),
                   hashOf(entry.guard.rank), entry.control, entry.seedsDiffer);
  return std::make_shared<const Entry>(std::move(entry));
}

std::optional<ValueId> Activation::at(const ir::Expr& expr, Moment moment) const {
  const std::pair key(&expr, moment);
  const auto found = std::ranges::lower_bound(observations, key, {}, &Observation::key);
  return found != observations.end() && found->key() == key ? std::optional(found->value) : std::nullopt;
}

void Activation::findOutcome() { outcome = mix(entry->hash, hashOf(exit), changesAnyGlobal, losesRanks, seedsDiffer); }

}  // namespace mpils::flow
