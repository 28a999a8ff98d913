// What is known of each unknown integer, and proofs from it. A proof that isn't found only ever costs parallelism.
#pragma once

#include <deque>

#include "analysis/base/name.h"
#include "analysis/ir/polynomial.h"

namespace mpils::parallelize {

using ir::Atom;
using ir::Poly;

/// Each is at least zero.
using Known = std::vector<Poly>;

struct Alternative {
  Poly value;
  Known known;
};

struct Symbol {
  /// How many loops are around the place that gives it its value. With none, it has one value in the whole run.
  int depth = 0;
  std::vector<Poly> lower;
  std::vector<Poly> upper;
  std::vector<Alternative> alternatives;  ///< If there are any, it is one of them.
  /// A macro or PARAMETER. Proofs use its value, and new code its name, so that the author can still change it.
  Name constantName;
  int64_t constantValue = 0;
  bool isOpen = false;  ///< A build may change the constant, so proofs do without its value.
  Poly dividend;        ///< With a divisor, it is their truncated quotient.
  int64_t divisor = 0;
};

class Symbols {
 public:
  const Symbol& operator[](Atom atom) const { return symbols_[atom]; }
  Poly add(Symbol symbol);
  Poly unknown(int depth);
  Poly between(const Poly& lower, const Poly& upper, int depth);
  Poly named(Name name, int64_t value, bool isOpen = false);
  /// Without a value, only if the name has just one.
  std::optional<Poly> constantCalled(Name name, std::optional<int64_t> value) const;
  Poly quotient(const Poly& dividend, int64_t divisor);

  /// With named constants replaced by their values.
  Poly settled(const Poly& poly) const;
  std::optional<int64_t> number(const Poly& poly) const { return settled(poly).constant(); }
  bool equal(const Poly& left, const Poly& right) const { return left == right || number(left - right) == 0; }
  std::optional<Poly> exactQuotient(const Poly& dividend, const Poly& divisor) const;
  int depthOf(const Poly& poly) const;
  /// Also by way of bounds and alternatives.
  bool dependsOn(const Poly& poly, Atom atom) const;

  bool isNonNegative(const Poly& poly, const Known& known) const;
  /// A guess at the least or greatest value as the loops run, which is yet to be proved.
  Poly guessExtreme(const Poly& poly, bool greatest) const;
  /// Its value if all that is unknown is large.
  double magnitude(const Poly& poly) const;

 private:
  bool prove(const Poly& poly, const Known& known, int& steps) const;
  bool proveByBounds(const Poly& poly, Atom atom, const Known& known, int& steps) const;

  std::deque<Symbol> symbols_;
  std::vector<Atom> reusable_;  ///< Named constants and quotients.
};

}  // namespace mpils::parallelize
