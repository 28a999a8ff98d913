#include "analysis/store/tally.h"

#include <atomic>

namespace mpils::store {
namespace {

constexpr size_t kinds = Tally().counts.size();
constexpr std::array<const char*, kinds> names{"slices",       "runs",         "effects",     "summaries",
                                               "alias tables", "environments", "activations", "tables of writes"};
std::array<std::atomic<size_t>, kinds> counters;

}  // namespace

Tally Tally::operator-(const Tally& earlier) const {
  Tally difference = *this;
  for (size_t kind = 0; kind < kinds; ++kind) difference.counts[kind] -= earlier.counts[kind];
  return difference;
}

void count(Work work) { ++counters.at(static_cast<size_t>(work)); }

Tally tally() {
  Tally now;
  for (size_t kind = 0; kind < kinds; ++kind) now.counts[kind] = counters[kind];
  return now;
}

std::string describe(const Tally& tally) {
  std::string text;
  for (size_t kind = 0; kind < kinds; ++kind)
    text += (kind == 0 ? "" : ", ") + std::to_string(tally.counts[kind]) + " " + names[kind];
  return text;
}

}  // namespace mpils::store
