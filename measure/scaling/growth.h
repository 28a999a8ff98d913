// What the editor shows of a scaling model: each call site's formulas, as text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "measure/profile/sources.h"

namespace mpils::scaling {

/// The value of "kind", the file's first key.
constexpr std::string_view modelKind = "mpils-model";

struct SiteGrowth {
  std::string path;
  uint32_t line = 0;
  std::string function;
  std::string growth;  ///< "n/√p": of one rank's bytes, or of its calls if it sends none. Empty if constant.
  std::string calls;   ///< Summed over ranks, like `bytes`.
  std::string bytes;
  std::string doubt;  ///< Why the formulas should not be trusted. Usually empty.
};

struct Growth {
  profile::Sources sources;
  std::vector<SiteGrowth> sites;
};

/// Throws profile::Error.
Growth readGrowth(const std::string& modelPath);

}  // namespace mpils::scaling
