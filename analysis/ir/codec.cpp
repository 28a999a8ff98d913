#include "analysis/ir/codec.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::ir {
namespace {

/// Statements, their expressions and those expressions' types may each nest to the limit.
constexpr int maxDepth = 4 * maxNesting;

/// A reference to the table of names or of types: none, a new entry that follows, or an earlier entry.
enum Reference : uint8_t { Empty, Fresh, FirstIndex };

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

void Encoder::putInteger(int64_t value) {
  uint64_t rest = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  for (; rest >= 0x80; rest >>= 7) bytes_.push_back(static_cast<char>(rest | 0x80));
  bytes_.push_back(static_cast<char>(rest));
}

void Encoder::put(const std::string& text) {
  put(text.size());
  bytes_ += text;
}

void Encoder::put(Name name) {
  if (name.empty()) return put(Empty);
  const auto [entry, isNew] = names_.try_emplace(name, names_.size());
  if (!isNew) return put(entry->second + FirstIndex);
  put(Fresh);
  put(name.str());
}

void Encoder::put(Type type) {
  if (type == Type()) return put(Empty);
  if (const auto entry = types_.find(&*type); entry != types_.end()) return put(entry->second + FirstIndex);
  put(Fresh);
  putFields(*type);
  types_.emplace(&*type, types_.size());
}

void Encoder::put(const Expr& expr) {
  const bool hasReal = expr.kind == ExprKind::Real || expr.real != 0;
  unsigned flags =
      pack({expr.fromMacro, expr.isImplicit, expr.isVirtual, expr.isConstAddress, hasReal, expr.isSystemCall});
  visitNode(expr, flags, [this](const auto&... fields) { (put(fields), ...); });
  if (hasReal) put(expr.real);
}

void Encoder::put(const Stmt& stmt) {
  unsigned flags = pack({stmt.fromMacro, stmt.isImplicit, stmt.bodyIsBare, stmt.otherwiseIsBare});
  visitNode(stmt, flags, [this](const auto&... fields) { (put(fields), ...); });
}

void Encoder::put(const Function& function) { putFields(function); }

void Encoder::put(const Unit& unit) { putFields(unit); }

Decoder::Level::Level(Decoder& decoder) : decoder_(decoder) {
  if (++decoder_.depth_ > maxDepth) throw DecodeError("the message nests too deeply");
}

std::string_view Decoder::getBytes(size_t size) {
  if (size > rest_.size()) throw DecodeError("the message ends early");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

int64_t Decoder::getInteger() {
  uint64_t bits = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(getBytes(1).front());
    bits |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return static_cast<int64_t>((bits >> 1) ^ -(bits & 1));
  }
  throw DecodeError("a number in the message is too long");
}

size_t Decoder::getSize() {
  const auto size = next<size_t>();
  if (size > rest_.size()) throw DecodeError("a length exceeds the message");
  return size;
}

void Decoder::expectEnd() const {
  if (!rest_.empty()) throw DecodeError("bytes are left after the message");
}

void Decoder::get(std::string& text) { text = getBytes(getSize()); }

void Decoder::get(Name& name) {
  const auto reference = next<size_t>();
  if (reference == Empty) {
    name = {};
  } else if (reference == Fresh) {
    name = names_.emplace_back(getBytes(getSize()));
  } else if (reference - FirstIndex < names_.size()) {
    name = names_[reference - FirstIndex];
  } else {
    throw DecodeError("the message refers to a name that it hasn't defined");
  }
}

void Decoder::get(Type& type) {
  const auto reference = next<size_t>();
  if (reference == Empty) {
    type = {};
  } else if (reference == Fresh) {
    const Level level(*this);
    TypeInfo info;
    getFields(info);
    type = types_.emplace_back(info);
  } else if (reference - FirstIndex < types_.size()) {
    type = types_[reference - FirstIndex];
  } else {
    throw DecodeError("the message refers to a type that it hasn't defined");
  }
}

void Decoder::get(Expr& expr) {
  unsigned flags = 0;
  visitNode(expr, flags, [this](auto&... fields) { (get(fields), ...); });
  expr.fromMacro = bit(flags, 0);
  expr.isImplicit = bit(flags, 1);
  expr.isVirtual = bit(flags, 2);
  expr.isConstAddress = bit(flags, 3);
  expr.isSystemCall = bit(flags, 5);
  if (bit(flags, 4)) get(expr.real);
}

void Decoder::get(Stmt& stmt) {
  unsigned flags = 0;
  visitNode(stmt, flags, [this](auto&... fields) { (get(fields), ...); });
  stmt.fromMacro = bit(flags, 0);
  stmt.isImplicit = bit(flags, 1);
  stmt.bodyIsBare = bit(flags, 2);
  stmt.otherwiseIsBare = bit(flags, 3);
}

void Decoder::get(Function& function) { getFields(function); }

void Decoder::get(Unit& unit) {
  getFields(unit);
  if (std::ranges::count(unit.functions, nullptr) > 0) throw DecodeError("a function is missing from the message");
}

}  // namespace mpils::ir
