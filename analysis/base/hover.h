// What an editor shows over a piece of text.
#pragma once

#include <string>

#include "analysis/base/location.h"

namespace mpils {

struct Hover {
  std::string markdown;  ///< Text from the user's source is escaped or fenced.
  Location range;
};

}  // namespace mpils
