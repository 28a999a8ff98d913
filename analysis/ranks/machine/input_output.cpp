// What a program reads from outside, and what it writes there.
#include <format>

#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {

using ir::Builtin;
using ir::Expr;

namespace {

/// "n", or "dims(2)" in an array that Fortran counts from 1.
std::string nameOfVariableAt(const Value& place, ir::Type type) {
  const Object& object = *place.object;
  if (object.type == type) return object.name.str();
  const bool isPlainArray = object.type->element == type && object.type->bounds.size() == 1 && !object.name.empty();
  return isPlainArray ? std::format("{}({})", object.name.str(), object.type->bounds[0].lower + place.bits / type->size)
                      : "";
}

}  // namespace

Value Process::argumentCount(ir::Site site) {
  if (const auto* given = host_.givenArguments()) return Value::integer(std::ssize(*given) + 1);
  return host_.inputs().read(1, Inputs::Kind::ArgumentCount, site, 1);
}

Value Process::asOption(const Expr& place, const Value& value) {
  if (!value.isInteger() || value.detail != 0 || (value.taints & ~taint::ranked) != 0 || !ir::isInteger(place.type))
    return value;
  const auto holder = flow::holderOf(frame_->function, place);
  if (!holder || !host_.isOption(*holder)) return value;
  const int64_t offset = place.kind == ir::ExprKind::Index ? address(place).bits : 0;
  return host_.inputs()
      .read(mix(hash_value(*holder), offset, value.bits), Inputs::Kind::Option, siteOf(place), value.bits)
      .with(value.taints);
}

void Process::readInto(const Expr& operand, const Value& place, const Value& source) {
  const Expr& bare = ir::withoutCasts(operand);
  const ir::Type type = bare.kind == ir::ExprKind::AddressOf ? bare.operands[0].type : bare.type->element;
  const Value read = derive(fresh(operand, 0), source, 0);
  const bool isShared = (source.taints & taint::computed) == 0;
  const bool isScalar = bare.kind == ir::ExprKind::AddressOf && place.isExactAddress();
  const bool isWhole = ir::isInteger(type) || type->kind == ir::TypeKind::Bool;
  // The extents of a grid of ranks come as a short array.
  constexpr int64_t mostDimensions = 4;
  const ir::Type element = type->element;
  if (isScalar && isShared && type->kind == ir::TypeKind::Array && ir::isInteger(element) && type->size > 0 &&
      type->size <= mostDimensions * element->size) {
    for (int64_t offset = 0; offset < type->size; offset += element->size)
      readNumber(operand, place.plus(offset), element, derive(read, offset));
  } else if (isScalar && isShared && isWhole) {
    readNumber(operand, place, type, read);
  } else {
    forgetThrough(operand, place, read.with(storeTaints()));
  }
}

void Process::readNumber(const Expr& operand, const Value& place, ir::Type type, const Value& unknown) {
  // A zero is a placeholder more often than a default, but for a switch.
  std::optional<int64_t> byDefault = memory_.load(place, type->size, type->kind).asInteger();
  if (type->kind == ir::TypeKind::Bool) byDefault = byDefault.value_or(0);
  if (type->kind != ir::TypeKind::Bool && byDefault <= 0 && !operand.isImplicit) byDefault.reset();
  Value read = host_.inputs().read(unknown.bits, Inputs::Kind::Number, isSpeculating() ? ir::Site() : siteOf(operand),
                                   byDefault, nameOfVariableAt(place, type));
  read.isOption = isSpeculating();
  store(place, type, read.with(unknown.taints), operand);
}

Value Process::controlFile(const Expr& expr, const Values& arguments) {
  const Value name = arguments.empty() ? Value::integer(0) : summaryOf(expr, std::span(arguments.data(), 1));
  if (!expr.operands.empty() && expr.operands[0].kind != ir::ExprKind::Absent) fileTaints_ = name.taints;
  const bool isShared = (name.taints & taint::computed) == 0;
  const auto status = [&](const Expr& which, int64_t success) {
    if (!isShared) return Value::integer(success, name.taints);
    return host_.inputs().read(identityOfNode(&which), Inputs::Kind::FileStatus, siteOf(expr), success);
  };
  for (size_t index = 1; index < arguments.size(); ++index) {
    const Expr& operand = expr.operands[index];
    if (operand.kind != ir::ExprKind::AddressOf || !isFortran() || !ir::isPlace(operand.operands[0])) continue;
    const ir::Type type = operand.operands[0].type;
    if (index > 1 && (ir::isInteger(type) || type->kind == ir::TypeKind::Bool)) {
      store(arguments[index], type, status(operand, type->kind == ir::TypeKind::Bool ? 1 : 0), operand);
    } else if (index > 1 || memory_.load(arguments[index], type->size).isUndefined()) {
      forgetThrough(operand, arguments[index], fresh(operand, name.taints));
    }
  }
  return expr.type->kind == ir::TypeKind::Pointer ? status(expr, 1) : fresh(expr, name.taints);
}

Value Process::evaluateInputOutput(const Expr& expr, const Values& arguments) {
  const std::span<const Value> all(arguments.data(), arguments.size());
  if (host_.givenArguments()) {
    std::optional<Value> given;
    if (expr.builtin == Builtin::Argument) given = readGivenArgument(expr, arguments);
    if (expr.builtin == Builtin::FileControl) given = controlGivenFile(expr, arguments);
    if (expr.builtin == Builtin::Input && !arguments.empty()) given = readGivenFile(expr, arguments);
    if (given) return *given;
  }
  switch (expr.builtin) {
    case Builtin::Varying:
    case Builtin::Argument: {
      const bool isVarying = expr.builtin == Builtin::Varying;
      if (!isVarying && arguments.empty() && ir::isInteger(expr.type)) {
        return combine(ir::Op::Subtract, argumentCount(siteOf(expr)), Value::integer(1), {});
      }
      if (!isVarying && expr.type->kind == ir::TypeKind::Pointer) {
        // An environment variable is unset unless the program insists.
        return host_.inputs().read(identityOfNode(&expr), Inputs::Kind::Number, siteOf(expr), 0);
      }
      const Value result = derive(fresh(expr, isVarying ? taint::ranked : 0), summaryOf(expr, {}), 0);
      for (size_t index = 0; index < arguments.size(); ++index) {
        forgetThrough(expr.operands[index], arguments[index], derive(result, index).with(storeTaints()));
      }
      return result;
    }
    case Builtin::Input: {
      if (arguments.empty()) break;
      const Value source =
          arguments[0].isAddress() ? memory_.digest(arguments[0]) : Value::opaque(0, arguments[0].taints | fileTaints_);
      for (size_t index = 1; index < arguments.size(); ++index)
        readInto(expr.operands[index], arguments[index], source);
      return fresh(expr, source.taints);
    }
    case Builtin::Format: {
      if (arguments.empty()) break;
      const Value text = summaryOf(expr, all.subspan(1)).with(storeTaints());
      touch(arguments[0], 1, true, expr);
      const auto copied = expr.name == "strcpy" && arguments.size() == 2 ? textAt(arguments[1]) : std::nullopt;
      if (copied) {
        memory_.copy(arguments[0], arguments[1], std::ssize(*copied) + 1, storeTaints());
      } else {
        forgetThrough(expr.operands[0], arguments[0], text);
      }
      return text;
    }
    case Builtin::FileControl: return controlFile(expr, arguments);
    default: break;
  }
  return Value::opaque(identityOfNode(&expr), 0);
}

}  // namespace mpils::ranks
