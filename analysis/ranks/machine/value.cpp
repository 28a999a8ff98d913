#include "analysis/ranks/machine/value.h"

#include <limits>
#include <numeric>

namespace mpils::ranks {
namespace {

constexpr int64_t largestReach = std::numeric_limits<int32_t>::max();

}  // namespace

Value Value::vague(int64_t step, int64_t limit) const {
  if (!isAddress()) return derive(*this, step);
  Value result = plus(0);
  if (step == 0 || step > largestReach || step < -largestReach) step = 1;
  const bool isBounded = limit > 0 && limit < largestReach && (stride == 0 || reach != 0);
  result.reach = isBounded && limit + reach < largestReach ? limit + reach : 0;
  result.stride = std::gcd<int64_t>(stride, step);
  return result;
}

}  // namespace mpils::ranks
