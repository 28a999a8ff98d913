// A quick hash of words that gives the same result in every process.
#pragma once

#include <bit>
#include <cstdint>

namespace mpils {

constexpr uint64_t mix(uint64_t seed, uint64_t word) {
  const uint64_t product = (std::rotl(seed, 23) ^ word) * 0x9E3779B97F4A7C15ULL + 0x632BE59BD9B4E019ULL;
  return product ^ (product >> 29U);
}

template <class... Words>
constexpr uint64_t mix(uint64_t seed, uint64_t first, uint64_t second, Words... others) {
  return mix(mix(seed, first), second, others...);
}

}  // namespace mpils
