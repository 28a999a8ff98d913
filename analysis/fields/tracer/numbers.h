// Numbers that are known are computed by the arithmetic of rank runs.
#pragma once

#include "analysis/fields/tracer/value.h"
#include "analysis/ranks/machine/arithmetic.h"

namespace mpils::fields {

inline ranks::Value numberOf(const Value& value) {
  if (value.constant()) return ranks::Value::integer(value.number);
  return value.kind == Value::Kind::Real ? ranks::Value::real(value.real) : ranks::Value::opaque(0, 0);
}

/// Leaves the value unknown if that is no number.
inline void setNumber(Value& value, const ranks::Value& number) {
  value.kind = number.isInteger() ? Value::Kind::Integer : number.isNumber() ? Value::Kind::Real : Value::Kind::Unknown;
  value.number = number.isInteger() ? number.bits : 0;
  value.real = number.isNumber() ? number.asReal() : 0;
}

inline Value converted(Value value, ir::Type type) {
  type = ir::innermostElement(type);
  const bool changes =
      value.isInteger() ? ir::isFloating(type) : value.kind == Value::Kind::Real && ir::isInteger(type);
  if (!changes) return value;
  setNumber(value, ranks::convert(numberOf(value), type));
  value.varies |= !value.isFixed();
  value.steps = 0;
  return value;
}

}  // namespace mpils::fields
