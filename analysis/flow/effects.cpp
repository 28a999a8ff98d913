#include "analysis/flow/effects.h"

#include <algorithm>

namespace mpils::flow {
namespace {

bool addProduct(int64_t& sum, int64_t left, int64_t right) {
  int64_t product = 0;
  return !__builtin_mul_overflow(left, right, &product) && !__builtin_add_overflow(sum, product, &sum);
}

}  // namespace

std::optional<Linear> Linear::plus(const Linear& other, int64_t factor) const {
  Linear sum = *this;
  if (!addProduct(sum.constant, other.constant, factor)) return std::nullopt;
  for (const auto& [variable, coefficient] : other.terms) {
    auto term = std::ranges::lower_bound(sum.terms, variable->id, {}, [](const auto& each) { return each.first->id; });
    if (term == sum.terms.end() || term->first != variable) term = sum.terms.emplace(term, variable, 0);
    if (!addProduct(term->second, coefficient, factor)) return std::nullopt;
    if (term->second == 0) sum.terms.erase(term);
  }
  return sum;
}

int64_t Linear::coefficientOf(const Region* variable) const {
  const auto term = std::ranges::find(terms, variable, &std::pair<const Region*, int64_t>::first);
  return term == terms.end() ? 0 : term->second;
}

std::optional<int64_t> distance(const std::optional<Linear>& from, const std::optional<Linear>& to) {
  const std::optional<Linear> difference = from && to ? to->plus(*from, -1) : std::nullopt;
  return difference && difference->terms.empty() ? std::optional(difference->constant) : std::nullopt;
}

Behaviour& Behaviour::operator|=(const Behaviour& other) {
  callsMpi |= other.callsMpi;
  communicates |= other.communicates;
  collective |= other.collective;
  pointToPoint |= other.pointToPoint;
  oneSided |= other.oneSided;
  mpiFile |= other.mpiFile;
  dependsOnArrival |= other.dependsOnArrival;
  output |= other.output;
  writesFile |= other.writesFile;
  input |= other.input;
  fileControl |= other.fileControl;
  readsClock |= other.readsClock;
  varies |= other.varies;
  allocates |= other.allocates;
  ends |= other.ends;
  unknown |= other.unknown;
  return *this;
}

}  // namespace mpils::flow
