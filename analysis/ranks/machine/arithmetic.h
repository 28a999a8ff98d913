// The operators and conversions of both languages, on values that may be unknown.
#pragma once

#include <optional>
#include <span>

#include "analysis/ir/code.h"
#include "analysis/ranks/machine/value.h"

namespace mpils::ranks {

/// Empty where the result is undefined, as after a division by zero.
std::optional<int64_t> integerOperation(ir::Op op, int64_t left, int64_t right);

/// Pointer arithmetic aside. The result has no term over the inputs.
Value binaryOperation(ir::Op op, const Value& left, const Value& right);
Value unaryOperation(ir::Op op, const Value& operand);
Value convert(const Value& value, ir::Type type);

/// A mathematical function such as "sqrt" on known numbers; empty if there is no such function.
std::optional<Value> mathFunction(std::string_view name, std::span<const Value> arguments);

inline bool isComparison(ir::Op op) { return op >= ir::Op::Equal && op <= ir::Op::GreaterEqual; }

/// Empty if a factor is unknown or the product is too large to be a size.
std::optional<int64_t> product(std::optional<int64_t> left, std::optional<int64_t> right);

}  // namespace mpils::ranks
