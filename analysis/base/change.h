// The one stretch in which two versions of a text differ, and where it moves the places around it.
#pragma once

#include <string_view>

#include "analysis/base/location.h"

namespace mpils {

struct Change {
  uint32_t begin = 0;
  uint32_t end = 0;  ///< In the older text.
  int64_t growth = 0;

  /// Where a place in the older text is now. One that holds the change grows with it.
  Location moved(Location place) const;
  bool touches(const Location& place) const { return place.begin <= end && begin <= place.end; }
};

Change changeBetween(std::string_view older, std::string_view newer);

inline Location shifted(const Location& place, int64_t distance) {
  return {place.path, static_cast<uint32_t>(place.begin + distance), static_cast<uint32_t>(place.end + distance)};
}

}  // namespace mpils
