#include "analysis/fields/section.h"

#include <catch2/catch_test_macros.hpp>
#include <random>
#include <set>

namespace mpils::test {
namespace {

TEST_CASE("a section finds exactly the bytes that its loops touch") {
  std::mt19937 random(17);
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<fields::Axis> axes;
    fields::Section section{.start = 5000, .width = between(1, 4)};
    std::set<int64_t> touched;
    for (int64_t byte = 0; byte < section.width; ++byte) touched.insert(section.start + byte);
    int64_t span = section.width;
    for (int left = between(0, 3); left > 0; --left) {
      const int64_t count = between(2, 5), stride = (span + between(0, 3)) * (between(0, 1) == 0 ? 1 : -1);
      section.steps = section.steps + ir::Poly::of(axes.size()) * stride;
      axes.push_back({.count = count});
      span += (count - 1) * std::abs(stride);
      for (const int64_t byte : std::set(touched)) {
        for (int64_t step = 1; step < count; ++step) touched.insert(byte + step * stride);
      }
    }
    REQUIRE(section.bounds(axes) == std::pair(*touched.begin(), *touched.rbegin() + 1));
    std::set<int64_t> found;
    for (int64_t byte = *touched.begin() - 3; byte < *touched.rbegin() + 3; ++byte) {
      const auto point = section.find(byte, axes);
      if (point && byte >= section.at(*point) && byte < section.at(*point) + section.width) found.insert(byte);
      if (point && !touched.contains(byte)) FAIL("found a byte that is not touched");
    }
    REQUIRE(found == touched);
  }
}

}  // namespace
}  // namespace mpils::test
