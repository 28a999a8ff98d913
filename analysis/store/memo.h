// Results that edits, programs and fix trials share.
//
// A value is a pure function of its key, so sharing never changes a result. The memo holds values weakly: one lasts
// while some analysis uses it, and the analysis before an edit is alive while the next is made. So nothing needs
// evicting. A key may hold addresses only of things that its value keeps alive, or a later thing could take such an
// address.
#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "analysis/store/tally.h"

namespace mpils::store {

/// Thread-safe. Two threads may compute the same value at once, and then both get the first.
template <class Key, class Value>
class Memo {
 public:
  using Shared = std::shared_ptr<const Value>;

  explicit Memo(Work work) : work_(work) {}

  /// `compute` returns a Shared.
  template <class Compute>
  Shared get(const Key& key, Compute compute) {
    return get(key, [](const Value&) { return true; }, compute);
  }

  /// For values that learn what they depend on as they are computed: `holds` tells whether one still applies. A null
  /// result, as of work that was stopped, is not kept.
  template <class Holds, class Compute>
  Shared get(const Key& key, Holds holds, Compute compute) {
    for (Shared& known : versionsOf(key)) {
      if (holds(*known)) return std::move(known);
    }
    Shared fresh = compute();
    return fresh ? add(key, std::move(fresh), holds) : nullptr;
  }

  /// Returns `fresh`, or a value that another thread has added meanwhile and for which `isRival` holds.
  template <class IsRival>
  Shared add(const Key& key, Shared fresh, IsRival isRival) {
    count(work_);
    const std::scoped_lock lock(mutex_);
    sweep();
    Versions& versions = entries_[key];
    std::erase_if(versions, isExpired);
    for (const auto& version : versions) {
      if (Shared rival = version.lock(); rival && isRival(*rival)) return rival;
    }
    versions.push_back(fresh);
    return fresh;
  }

  /// The live values of a key, oldest first.
  std::vector<Shared> versionsOf(const Key& key) const {
    std::vector<Shared> live;
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return live;
    for (const auto& version : found->second) {
      if (Shared value = version.lock()) live.push_back(std::move(value));
    }
    return live;
  }

 private:
  using Versions = std::vector<std::weak_ptr<const Value>>;

  static bool isExpired(const std::weak_ptr<const Value>& version) { return version.expired(); }

  void sweep() {
    if (entries_.size() < sweepAt_) return;
    erase_if(entries_, [](const auto& entry) { return std::ranges::all_of(entry.second, isExpired); });
    sweepAt_ = 2 * entries_.size() + 1;
  }

  const Work work_;
  mutable std::mutex mutex_;
  boost::unordered_flat_map<Key, Versions> entries_;
  size_t sweepAt_ = 0;
};

/// The process's one memo of such values. Never destroyed, since other threads may work while the process exits.
template <class Key, class Value>
Memo<Key, Value>& memoOf(Work work) {
  static auto& memo = *new Memo<Key, Value>(work);
  return memo;
}

}  // namespace mpils::store
