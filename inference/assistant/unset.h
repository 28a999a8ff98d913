// A program that has lost its MPI calls breaks no rule of MPI. What gives it away is that it reads what they would set.
#pragma once

#include "analysis/flow/facts.h"

namespace mpils::model {

struct UnsetValue {
  enum class Kind : uint8_t {
    Number,       ///< The function computes with a variable of its own that has no value. That is a fault anywhere.
    Data,         ///< It does so with an array or a text, or with an integer that is only ever -1.
    Blank,        ///< A global that is still zero, or a buffer that is only sent.
    Placeholder,  ///< It is only ever given constants, as a result is before the call that would fill it.
  };

  const ir::Function* function = nullptr;
  std::string name;
  Kind kind = Kind::Number;
};

/// What the functions of `path` read where nothing can have computed it: one entry for each read.
std::vector<UnsetValue> unsetValuesIn(const flow::Facts& facts, Name path);

}  // namespace mpils::model
