// What one pass through a basic block does, in the terms that a machine file prices.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace mpils::scaling {

struct Work {
  double instructions = 0;
  double flops = 0;
  double dependentFlops = 0;  ///< Those that the next pass must wait for.
  double divisions = 0;
  double mathCalls = 0;
  double loads = 0;
  double stores = 0;
  double streamedBytes = 0;  ///< Moved to and from the level of memory that holds the rank's data.

  auto operator<=>(const Work&) const = default;
};

/// In the order in which counted programs list them.
constexpr std::array<std::pair<std::string_view, double Work::*>, 8> workFields{{
    {"instructions", &Work::instructions},
    {"flops", &Work::flops},
    {"dependentFlops", &Work::dependentFlops},
    {"divisions", &Work::divisions},
    {"mathCalls", &Work::mathCalls},
    {"loads", &Work::loads},
    {"stores", &Work::stores},
    {"streamedBytes", &Work::streamedBytes},
}};

}  // namespace mpils::scaling
