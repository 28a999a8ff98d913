#include "analysis/ir/polynomial.h"

#include <algorithm>
#include <iterator>

namespace mpils::ir {
namespace {

int64_t wrappingProduct(int64_t left, int64_t right) { return int64_t(uint64_t(left) * uint64_t(right)); }

bool comesBefore(const Poly::Term& left, const Poly::Term& right) {
  if (left.factors.size() != right.factors.size()) return left.factors.size() > right.factors.size();
  return left.factors < right.factors;
}

}  // namespace

Poly::Poly(int64_t constant) { add({{}, constant}); }
Poly::Poly(const Poly&) = default;
Poly::Poly(Poly&&) noexcept = default;
Poly& Poly::operator=(const Poly&) = default;
Poly& Poly::operator=(Poly&&) noexcept = default;
Poly::~Poly() = default;

Poly Poly::of(Atom atom) {
  Poly result;
  result.add({{atom}, 1});
  return result;
}

void Poly::add(Term term) {
  if (term.coefficient == 0) return;
  const auto place = std::ranges::lower_bound(terms_, term, comesBefore);
  if (place == terms_.end() || place->factors != term.factors) {
    terms_.insert(place, std::move(term));
    return;
  }
  place->coefficient = int64_t(uint64_t(place->coefficient) + uint64_t(term.coefficient));
  if (place->coefficient == 0) terms_.erase(place);
}

std::optional<int64_t> Poly::constant() const {
  if (degree() > 0) return std::nullopt;
  return terms_.empty() ? 0 : terms_.front().coefficient;
}

int64_t Poly::offset() const {
  return !terms_.empty() && terms_.back().factors.empty() ? terms_.back().coefficient : 0;
}

int64_t Poly::coefficientOf(Atom atom) const {
  const auto found = std::ranges::find_if(
      terms_, [&](const Term& term) { return term.factors.size() == 1 && term.factors[0] == atom; });
  return found == terms_.end() ? 0 : found->coefficient;
}

std::vector<Atom> Poly::atoms() const {
  std::vector<Atom> all;
  for (const Term& term : terms_) all.insert(all.end(), term.factors.begin(), term.factors.end());
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

bool Poly::mentions(Atom atom) const {
  return std::ranges::any_of(terms_, [&](const Term& term) { return std::ranges::binary_search(term.factors, atom); });
}

bool Poly::isTame() const {
  constexpr size_t maxTerms = 24, maxDegree = 5;
  return terms_.size() <= maxTerms && degree() <= maxDegree && std::ranges::all_of(terms_, [](const Term& term) {
           return term.coefficient >= -INT32_MAX && term.coefficient <= INT32_MAX;
         });
}

Poly Poly::with(Atom atom, const Poly& value) const {
  Poly result;
  for (Term term : terms_) {
    const auto [first, last] = std::ranges::equal_range(term.factors, atom);
    const size_t power = last - first;
    term.factors.erase(first, last);
    Poly part;
    part.add(std::move(term));
    for (size_t i = 0; i < power; ++i) part = part * value;
    for (Term& each : part.terms_) result.add(std::move(each));
  }
  return result;
}

std::pair<Poly, Poly> Poly::dividedBy(const Poly& divisor) const {
  Poly quotient, remainder, rest = *this;
  if (divisor.terms_.empty()) return {quotient, rest};
  const Term& lead = divisor.terms_.front();
  while (!rest.terms_.empty()) {
    const Term& top = rest.terms_.front();
    if (top.coefficient != INT64_MIN && top.coefficient % lead.coefficient == 0 &&
        std::ranges::includes(top.factors, lead.factors)) {
      Term term{.coefficient = top.coefficient / lead.coefficient};
      std::ranges::set_difference(top.factors, lead.factors, std::back_inserter(term.factors));
      Poly part;
      part.add(std::move(term));
      quotient = quotient + part;
      rest = rest - part * divisor;
    } else {
      remainder.add(top);
      rest.terms_.erase(rest.terms_.begin());
    }
  }
  return {quotient, remainder};
}

Poly operator+(const Poly& left, const Poly& right) {
  Poly sum = left;
  for (const Poly::Term& term : right.terms_) sum.add(term);
  return sum;
}

Poly operator-(const Poly& left, const Poly& right) {
  Poly difference = left;
  for (const Poly::Term& term : right.terms_) difference.add({term.factors, wrappingProduct(term.coefficient, -1)});
  return difference;
}

Poly operator*(const Poly& left, const Poly& right) {
  Poly product;
  for (const Poly::Term& one : left.terms_) {
    for (const Poly::Term& other : right.terms_) {
      Poly::Term term{.coefficient = wrappingProduct(one.coefficient, other.coefficient)};
      std::ranges::merge(one.factors, other.factors, std::back_inserter(term.factors));
      product.add(std::move(term));
    }
  }
  return product;
}

bool operator==(const Poly& left, const Poly& right) { return left.terms_ == right.terms_; }

}  // namespace mpils::ir
