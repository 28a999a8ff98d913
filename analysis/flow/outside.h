// What the IR of a program doesn't show. Facts that are told of it are cautious: they also hold for the callers named
// here, treat memory whose address has escaped as exposed, and follow where inputs steer an assignment.
#pragma once

#include <string_view>
#include <unordered_set>

#include "analysis/ir/unit.h"

namespace mpils::flow {

struct Outside {
  /// Other programs may call these in any state, on all ranks together.
  std::unordered_set<const ir::Function*> exported;
  /// Code that was not read may call these, in any state and on any ranks.
  std::unordered_set<const ir::Function*> calledUnseen;
};

/// The name of an unknown call that stands for code which was not read. It keeps none of its operands' addresses.
constexpr std::string_view unreadCode = "#unread";
/// The name of a Sequence around a constant for which other builds have other values.
constexpr std::string_view buildSetting = "#setting";

}  // namespace mpils::flow
