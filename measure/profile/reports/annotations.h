// Lays the workspace's profiles and models over a file as it is now, following calls that have moved.
#pragma once

#include "measure/profile/reports/store.h"

namespace mpils::profiling {

/// What one stored file says about one call.
template <class Figures>
struct Evidence {
  std::shared_ptr<const Stored> file;
  const Figures* figures = nullptr;  ///< Null if it says nothing.
  bool isStale = false;
};

struct Annotation {
  uint32_t line = 0;  ///< Counted from 1, like `lastLine`, where the statement ends.
  uint32_t lastLine = 0;
  std::string function;
  Evidence<profile::Site> measured;
  Evidence<scaling::SiteGrowth> modelled;

  /// "12,000 calls, 570 MB, 31% of the run; grows as n/√p"
  std::string title() const;
  std::string markdown() const;
};

/// From the newest profile and the newest model that know the file, in the order of lines.
std::vector<Annotation> annotate(const Shelf& shelf, Name path, const SourceText& text);

/// Where each of the `old` lines is `now`, counted from 1. A changed line has the range of those that replaced it.
/// The end is exclusive.
std::vector<std::pair<uint32_t, uint32_t>> followLines(const profile::Fingerprint& old,
                                                       const profile::Fingerprint& now);

}  // namespace mpils::profiling
