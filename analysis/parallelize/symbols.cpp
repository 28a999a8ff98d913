#include "analysis/parallelize/symbols.h"

#include <algorithm>

namespace mpils::parallelize {

Poly Symbols::add(Symbol symbol) {
  symbols_.push_back(std::move(symbol));
  return Poly::of(symbols_.size() - 1);
}

Poly Symbols::unknown(int depth) { return add({.depth = depth}); }

Poly Symbols::between(const Poly& lower, const Poly& upper, int depth) {
  return add({.depth = depth, .lower = {lower}, .upper = {upper}});
}

Poly Symbols::named(Name name, int64_t value, bool isOpen) {
  for (const Atom atom : reusable_) {
    if (symbols_[atom].constantName == name && symbols_[atom].constantValue == value) return Poly::of(atom);
  }
  reusable_.push_back(symbols_.size());
  return add({.constantName = name, .constantValue = value, .isOpen = isOpen});
}

std::optional<Poly> Symbols::constantCalled(Name name, std::optional<int64_t> value) const {
  std::optional<Poly> found;
  for (const Atom atom : reusable_) {
    if (symbols_[atom].constantName != name || (value && symbols_[atom].constantValue != *value)) continue;
    if (found) return std::nullopt;
    found = Poly::of(atom);
  }
  return found;
}

Poly Symbols::quotient(const Poly& dividend, int64_t divisor) {
  for (const Atom atom : reusable_) {
    if (symbols_[atom].divisor == divisor && symbols_[atom].dividend == dividend) return Poly::of(atom);
  }
  reusable_.push_back(symbols_.size());
  return add({.depth = depthOf(dividend), .dividend = dividend, .divisor = divisor});
}

Poly Symbols::settled(const Poly& poly) const {
  Poly result = poly;
  for (const Atom atom : poly.atoms()) {
    const Symbol& symbol = symbols_[atom];
    if (!symbol.constantName.empty() && !symbol.isOpen) result = result.with(atom, symbol.constantValue);
    if (symbol.divisor == 0) continue;
    if (const auto dividend = number(symbol.dividend)) result = result.with(atom, *dividend / symbol.divisor);
  }
  return result;
}

std::optional<Poly> Symbols::exactQuotient(const Poly& dividend, const Poly& divisor) const {
  if (number(divisor) == 0) return std::nullopt;
  if (auto [quotient, rest] = dividend.dividedBy(divisor); rest == 0) return quotient;
  auto [quotient, rest] = settled(dividend).dividedBy(settled(divisor));
  return rest == 0 ? std::optional(quotient) : std::nullopt;
}

int Symbols::depthOf(const Poly& poly) const {
  int depth = 0;
  for (const Atom atom : poly.atoms()) depth = std::max(depth, symbols_[atom].depth);
  return depth;
}

bool Symbols::dependsOn(const Poly& poly, Atom atom) const {
  std::vector<Atom> reached = poly.atoms();
  const auto reach = [&](const Poly& part) {
    for (const Atom each : part.atoms()) {
      if (each >= atom && std::ranges::find(reached, each) == reached.end()) reached.push_back(each);
    }
  };
  for (size_t next = 0; next < reached.size(); ++next) {
    if (reached[next] == atom) return true;
    const Symbol& symbol = symbols_[reached[next]];
    reach(symbol.dividend);
    for (const Poly& bound : symbol.lower) reach(bound);
    for (const Poly& bound : symbol.upper) reach(bound);
    for (const Alternative& alternative : symbol.alternatives) reach(alternative.value);
  }
  return false;
}

bool Symbols::isNonNegative(const Poly& poly, const Known& known) const {
  int steps = 600;
  return prove(poly, known, steps);
}

/// Eliminates the newest atom, whose bounds and alternatives can only speak of older ones.
bool Symbols::prove(const Poly& unsettled, const Known& known, int& steps) const {
  const Poly poly = settled(unsettled);
  if (const auto value = poly.constant()) return *value >= 0;
  if (--steps < 0) return false;
  const Atom atom = poly.atoms().back();
  if (proveByBounds(poly, atom, known, steps)) return true;
  const std::vector<Alternative>& alternatives = symbols_[atom].alternatives;
  return !alternatives.empty() && std::ranges::all_of(alternatives, [&](const Alternative& alternative) {
    Known more = alternative.known;
    for (const Poly& fact : known) more.push_back(fact.with(atom, alternative.value));
    return prove(poly.with(atom, alternative.value), more, steps);
  });
}

bool Symbols::proveByBounds(const Poly& poly, Atom atom, const Known& known, int& steps) const {
  const Poly unknown = Poly::of(atom);
  const auto [slope, rest] = poly.dividedBy(unknown);
  const bool rises = prove(slope, known, steps);
  if (!rises && !prove(0 - slope, known, steps)) return false;
  std::vector<Poly> bounds = rises ? symbols_[atom].lower : symbols_[atom].upper;
  for (const Poly& unsettled : known) {
    if (!unsettled.mentions(atom)) continue;
    const Poly fact = settled(unsettled), bound = rises ? unknown - fact : unknown + fact;
    const bool isOlder = bound.degree() == 0 || bound.atoms().back() < atom;
    if (isOlder && std::ranges::find(bounds, bound) == bounds.end()) bounds.push_back(bound);
  }
  for (const Poly& bound : bounds) {
    if (prove(slope * bound + rest, known, steps)) return true;
  }
  return false;
}

Poly Symbols::guessExtreme(const Poly& poly, bool greatest) const {
  const std::vector<Atom> atoms = poly.atoms();
  const auto varying = std::find_if(atoms.rbegin(), atoms.rend(), [&](Atom atom) {
    const Symbol& symbol = symbols_[atom];
    return symbol.depth > 0 && !(symbol.lower.empty() && symbol.upper.empty() && symbol.alternatives.empty());
  });
  if (varying == atoms.rend()) return poly;
  const bool rises = magnitude(poly.dividedBy(Poly::of(*varying)).first) >= 0;
  const std::vector<Poly>& bounds = rises == greatest ? symbols_[*varying].upper : symbols_[*varying].lower;
  return guessExtreme(poly.with(*varying, bounds.empty() ? Poly() : bounds.front()), greatest);
}

double Symbols::magnitude(const Poly& poly) const {
  constexpr double large = 1000;
  const Poly plain = settled(poly);
  double sum = 0;
  for (const Poly::Term& term : plain.terms()) {
    auto product = double(term.coefficient);
    for (size_t i = 0; i < term.factors.size(); ++i) product *= large;
    sum += product;
  }
  return sum;
}

}  // namespace mpils::parallelize
