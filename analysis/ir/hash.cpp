#include "analysis/ir/hash.h"

#include <boost/pfr/core.hpp>

#include "analysis/base/hash.h"

namespace mpils::ir {
namespace {

class Hasher {
 public:
  template <class T>
  static uint64_t of(const T& value) {
    Hasher hasher;
    hasher.add(value);
    return hasher.hash_;
  }

 private:
  static uint64_t wordOf(Span span) { return std::bit_cast<uint64_t>(span); }

  void add(const Location&) {}
  void add(const Contents&) {}
  void add(Name name) { hash_ = mix(hash_, name.stableHash()); }
  void add(Type type) { hash_ = mix(hash_, type.stableHash()); }

  void add(const Expr& expr) {
    const uint64_t flags =
        expr.fromMacro | expr.isImplicit << 1 | expr.isVirtual << 2 | expr.isConstAddress << 3 | expr.isSystemCall << 4;
    const uint64_t head = uint64_t(expr.kind) | uint64_t(expr.op) << 8 | uint64_t(expr.builtin) << 16 | flags << 24;
    // Hashed apart, so that the processor needn't wait for the nodes before.
    hash_ = mix(hash_, mix(head, wordOf(expr.span), expr.type.stableHash(), expr.name.stableHash(), expr.integer,
                           std::bit_cast<uint64_t>(expr.real)));
    add(expr.operands);
  }

  void add(const Stmt& stmt) {
    const uint64_t flags = stmt.fromMacro | stmt.isImplicit << 1 | stmt.bodyIsBare << 2 | stmt.otherwiseIsBare << 3;
    hash_ = mix(hash_, mix(uint64_t(stmt.kind) | flags << 8, wordOf(stmt.span), wordOf(stmt.bodySpan),
                           wordOf(stmt.otherwiseSpan), stmt.label.stableHash()));
    add(stmt.exprs);
    add(stmt.body);
    add(stmt.otherwise);
  }

  template <class T>
  void add(const std::vector<T>& elements) {
    add(elements.size());
    for (const T& element : elements) add(element);
  }

  template <class T>
  void add(const T& part) {
    if constexpr (std::is_scalar_v<T>) {
      hash_ = mix(hash_, static_cast<uint64_t>(part));
    } else {
      boost::pfr::for_each_field(part, [this](const auto& field) { this->add(field); });
    }
  }

  uint64_t hash_ = 0;
};

}  // namespace

uint64_t hashOf(const Function& function) { return Hasher::of(function); }
uint64_t hashOf(const Global& global) { return Hasher::of(global); }
uint64_t hashOf(const Record& record) { return Hasher::of(record); }

}  // namespace mpils::ir
