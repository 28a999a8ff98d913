// Subscripts such as `(i * ny + j) * nz + k` are not linear, so sizes and offsets are polynomials over unknown
// integers.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace mpils::ir {

/// An unknown integer, as its user numbers them.
using Atom = uint64_t;

class Poly {
 public:
  struct Term {
    boost::container::small_vector<Atom, 1> factors;  ///< In ascending order.
    int64_t coefficient = 0;

    friend bool operator==(const Term&, const Term&) = default;
  };

  Poly(int64_t constant = 0);
  static Poly of(Atom atom);
  Poly(const Poly&);
  Poly(Poly&&) noexcept;
  Poly& operator=(const Poly&);
  Poly& operator=(Poly&&) noexcept;
  ~Poly();

  /// Highest degree first, without zeros.
  const std::vector<Term>& terms() const { return terms_; }
  std::optional<int64_t> constant() const;
  /// The term without factors.
  int64_t offset() const;
  /// Of the term that has only this factor.
  int64_t coefficientOf(Atom atom) const;
  /// In ascending order, each once.
  std::vector<Atom> atoms() const;
  bool mentions(Atom atom) const;
  size_t degree() const { return terms_.empty() ? 0 : terms_.front().factors.size(); }
  /// Small enough that the product of two such can't overflow.
  bool isTame() const;

  Poly with(Atom atom, const Poly& value) const;
  /// The quotient and the terms that `divisor` doesn't go into.
  std::pair<Poly, Poly> dividedBy(const Poly& divisor) const;

  friend Poly operator+(const Poly& left, const Poly& right);
  friend Poly operator-(const Poly& left, const Poly& right);
  friend Poly operator*(const Poly& left, const Poly& right);
  friend bool operator==(const Poly& left, const Poly& right);

 private:
  void add(Term term);

  std::vector<Term> terms_;
};

}  // namespace mpils::ir
