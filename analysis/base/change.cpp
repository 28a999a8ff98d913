#include "analysis/base/change.h"

#include <algorithm>

namespace mpils {

Location Change::moved(Location place) const {
  if (place.begin >= end) place.begin += growth;
  if (place.end > end) place.end += growth;
  return place;
}

Change changeBetween(std::string_view older, std::string_view newer) {
  const size_t head = std::ranges::mismatch(older, newer).in1 - older.begin();
  const size_t room = std::min(older.size(), newer.size()) - head;
  const size_t tail = std::mismatch(older.rbegin(), older.rbegin() + room, newer.rbegin()).first - older.rbegin();
  return {static_cast<uint32_t>(head), static_cast<uint32_t>(older.size() - tail),
          std::ssize(newer) - std::ssize(older)};
}

}  // namespace mpils
