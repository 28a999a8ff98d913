// Whether two differently named regions may be the same memory. An inclusion-based points-to analysis of the whole
// program, in which all objects share one set for each pointer field.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/concurrent_node_map.hpp>
#include "analysis/flow/pointers.h"

namespace mpils::flow {

/// The variables and allocations that a region may lie in.
struct Objects {
  boost::container::small_vector<uint64_t, 2> ids;  ///< Sorted.
  bool isOpen = false;                              ///< Or in others that are not known.
};

/// Thread-safe.
class Aliases {
 public:
  struct Input {
    PointerFacts pointers;
    bool isCautious = false;  ///< Only then are the next two known.
    std::vector<const Region*> escaped;
    std::vector<const Region*> openParameters;  ///< Unknown callers may pass any pointers.

    friend bool operator==(const Input&, const Input&) = default;
  };

  /// What is known of the variable or Target that a region is part of.
  struct Location {
    Objects objects;
    bool isFresh = false;
    uint64_t bloom = 0;  ///< A bit for each of the objects.
    uint64_t hash = 0;   ///< Of all that `mayOverlap` takes from it.

    /// A quick test that settles most pairs.
    bool isSurelyApartFrom(const Location& other) const {
      return (bloom & other.bloom) == 0 && !objects.isOpen && !other.objects.isOpen;
    }
  };

  explicit Aliases(Input input);

  const Input& input() const { return input_; }
  const Location& locate(const Region* region) const;
  bool mayOverlap(const Region* left, const Region* right) const;
  /// For many questions about the same regions.
  static bool mayOverlap(const Region* left, const Location& here, const Region* right, const Location& there);
  /// Two of these with different offsets overlap only if they have one Location.
  static bool isScalarField(const Region* region);
  /// Whether an escaped address may lead to it, or it came from unknown code. Never unless cautious.
  bool hasEscaped(const Region* region) const;

 private:
  void solve();
  bool apply(const PointerFacts::Constraint& constraint);
  bool escape(const Objects& objects);
  bool includesEscaped(const Objects& objects) const;
  Objects find(const Region* region) const;
  Objects holdersOf(const Region* pointer) const;

  const Input input_;
  const boost::unordered_flat_set<const Region*> freshLocals_;
  boost::unordered_flat_map<uint64_t, Objects> targets_;
  boost::unordered_flat_set<uint64_t> escaped_;
  bool gaveUp_ = false;
  mutable boost::concurrent_node_map<const Region*, Location> locations_;
};

/// Memoised.
std::shared_ptr<const Aliases> aliasesOf(Aliases::Input input);

}  // namespace mpils::flow
