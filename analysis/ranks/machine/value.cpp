#include "analysis/ranks/machine/value.h"

#include <cstdlib>
#include <limits>
#include <numeric>

namespace mpils::ranks {
namespace {

constexpr int64_t largestOffset = int64_t{1} << 46;
constexpr int64_t largestReach = std::numeric_limits<int32_t>::max();

}  // namespace

Value Value::plus(int64_t bytes) const {
  if (!isAddress()) return derive(*this, bytes);
  if (bytes > largestOffset || bytes < -largestOffset || std::abs(bits + bytes) > largestOffset) return blurred(1);
  Value result = *this;
  result.kind = ValueKind::Pointer;
  result.isOwner = false;
  result.detail = 0;
  result.bits += bytes;
  return result;
}

Value Value::blurred(int64_t step, int64_t limit) const {
  if (!isAddress()) return derive(*this, step);
  Value result = plus(0);
  if (step == 0 || step > largestReach || step < -largestReach) step = 1;
  const bool isBounded = limit > 0 && limit < largestReach && (stride == 0 || reach != 0);
  result.reach = isBounded && limit + reach < largestReach ? limit + reach : 0;
  result.stride = std::gcd<int64_t>(stride, step);
  return result;
}

}  // namespace mpils::ranks
