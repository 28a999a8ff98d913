// What both front ends do about the includes that they look for: they log each place, and advise on those not found.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/base/lookup.h"
#include "analysis/frontend/request.h"

namespace mpils::frontend {

constexpr std::string_view missingIncludeRemedy =
    "build once and pass -p if the build generates it, or else add its folder with -I to `flags` in mpils.toml";

class LookupLog {
 public:
  /// Comes before the file is read, so that a change in between is noticed later.
  void record(Name path, const ParseRequest& request);
  void add(const LookupLog& other) { stamps_.insert(other.stamps_.begin(), other.stamps_.end()); }
  bool holds(const ParseRequest& request) const;
  /// In order of path, and without `includes`, whose text is compared instead.
  std::vector<Lookup> besides(std::span<const Name> includes) const;

 private:
  std::unordered_map<Name, Stamp> stamps_;
};

}  // namespace mpils::frontend
