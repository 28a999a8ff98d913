// The operators and conversions of both languages, on values that may be unknown.
#pragma once

#include <optional>
#include <span>

#include "analysis/ir/code.h"
#include "analysis/ranks/machine/value.h"

namespace mpils::ranks {

/// Pointer arithmetic aside. The result has no term over the inputs.
/// As a variable of that integer type would hold it.
int64_t wrapped(int64_t number, ir::Type type);
Value binaryOperation(ir::Op op, const Value& left, const Value& right);
Value unaryOperation(ir::Op op, const Value& operand);
Value convert(const Value& value, ir::Type type);

/// A mathematical function such as "sqrt" on known numbers; empty if there is no such function.
std::optional<Value> mathFunction(std::string_view name, std::span<const Value> arguments);

inline bool isComparison(ir::Op op) { return op >= ir::Op::Equal && op <= ir::Op::GreaterEqual; }

/// Empty if a factor is unknown or the product is too large to be a size.
std::optional<int64_t> product(std::optional<int64_t> left, std::optional<int64_t> right);

}  // namespace mpils::ranks
