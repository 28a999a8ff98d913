// How the IR is encoded, where reflection can't tell.
#include "analysis/base/codec.h"

#include "analysis/ir/unit.h"

namespace mpils::ir {
namespace {

// Reflection can't see bit-fields, so Expr and Stmt are listed here. The bindings stop compiling if a field is added.
template <class Node, class Visit>
  requires std::is_same_v<std::remove_const_t<Node>, Expr>
void visitNode(Node& expr, unsigned& flags, Visit&& visit) {
  [[maybe_unused]] auto& [kind, op, builtin, flag0, flag1, flag2, flag3, flag4, span, type, name, integer, real,
                          operands] = expr;
  visit(flags, kind, op, builtin, span, type, name, integer, operands);
}

template <class Node, class Visit>
  requires std::is_same_v<std::remove_const_t<Node>, Stmt>
void visitNode(Node& stmt, unsigned& flags, Visit&& visit) {
  [[maybe_unused]] auto& [kind, flag0, flag1, flag2, flag3, span, bodySpan, otherwiseSpan, label, exprs, body,
                          otherwise] = stmt;
  visit(flags, kind, span, bodySpan, otherwiseSpan, label, exprs, body, otherwise);
}

unsigned pack(std::initializer_list<bool> flags) {
  unsigned bits = 0;
  for (unsigned position = 0; const bool flag : flags) bits |= unsigned{flag} << position++;
  return bits;
}

bool bit(unsigned bits, unsigned position) { return (bits >> position & 1) != 0; }

}  // namespace

void encodeWith(Encoder& encoder, const Type& type) { encoder.putInterned(type.info_); }

void decodeWith(Decoder& decoder, Type& type) {
  type.info_ = decoder.getInterned<TypeInfo>([](const TypeInfo& info) { return Type(info).info_; });
}

void encodeWith(Encoder& encoder, const Expr& expr) {
  const bool hasReal = expr.kind == ExprKind::Real || expr.real != 0;
  unsigned flags =
      pack({expr.fromMacro, expr.isImplicit, expr.isVirtual, expr.isConstAddress, hasReal, expr.isSystemCall});
  visitNode(expr, flags, [&](const auto&... fields) { (encoder.put(fields), ...); });
  if (hasReal) encoder.put(expr.real);
}

void encodeWith(Encoder& encoder, const Stmt& stmt) {
  unsigned flags = pack({stmt.fromMacro, stmt.isImplicit, stmt.bodyIsBare, stmt.otherwiseIsBare});
  visitNode(stmt, flags, [&](const auto&... fields) { (encoder.put(fields), ...); });
}

void encodeWith(Encoder& /*encoder*/, const Contents& /*contents*/) {}

void decodeWith(Decoder& /*decoder*/, Contents& /*contents*/) {}

void encodeWith(Encoder& encoder, const PlacedFunction& placed) {
  encoder.put(*placed);
  encoder.put(placed.location);
}

void encodeWith(Encoder& encoder, const Unit& unit) { encoder.putFields(unit); }

void decodeWith(Decoder& decoder, Expr& expr) {
  unsigned flags = 0;
  visitNode(expr, flags, [&](auto&... fields) { (decoder.get(fields), ...); });
  expr.fromMacro = bit(flags, 0);
  expr.isImplicit = bit(flags, 1);
  expr.isVirtual = bit(flags, 2);
  expr.isConstAddress = bit(flags, 3);
  expr.isSystemCall = bit(flags, 5);
  if (bit(flags, 4)) decoder.get(expr.real);
}

void decodeWith(Decoder& decoder, Stmt& stmt) {
  unsigned flags = 0;
  visitNode(stmt, flags, [&](auto&... fields) { (decoder.get(fields), ...); });
  stmt.fromMacro = bit(flags, 0);
  stmt.isImplicit = bit(flags, 1);
  stmt.bodyIsBare = bit(flags, 2);
  stmt.otherwiseIsBare = bit(flags, 3);
}

void decodeWith(Decoder& decoder, PlacedFunction& placed) {
  placed.function = intern(decoder.next<Function>());
  decoder.get(placed.location);
}

void decodeWith(Decoder& decoder, Unit& unit) { decoder.getFields(unit); }

}  // namespace mpils::ir
