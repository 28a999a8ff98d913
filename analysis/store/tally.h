// Counts what was computed rather than remembered, for tests and the log.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace mpils::store {

enum class Work : uint8_t { Slice, Run, Effects, Summary, Aliases, Environment, Activation, Writes };

struct Tally {
  std::array<size_t, 8> counts{};

  size_t operator[](Work work) const { return counts.at(static_cast<size_t>(work)); }
  Tally operator-(const Tally& earlier) const;
};

void count(Work work);
/// Since the process began.
Tally tally();
/// "2 slices, 6 runs".
std::string describe(const Tally& tally);

}  // namespace mpils::store
