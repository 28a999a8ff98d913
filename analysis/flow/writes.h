// What a function stores in each variable and field, with no regard to order.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "analysis/base/hash.h"
#include "analysis/ir/program.h"

namespace mpils::flow {

/// A variable, a function's result, or one field of all objects of a type. It also stands for its elements, and for
/// what it points to.
struct Holder {
  const ir::Function* function = nullptr;  ///< Of a local.
  Name name;                               ///< Of the global, the record or the function.
  int64_t index = 0;                       ///< The local's number or the field's offset. Else one of the next two.

  static constexpr int64_t ofGlobal = -1;
  static constexpr int64_t ofResult = -2;

  bool isParameter() const { return function && index < function->parameterCount; }
  friend bool operator==(const Holder&, const Holder&) = default;
  friend size_t hash_value(const Holder& holder) {  // NOLINT(readability-identifier-naming): Boost's name.
    return mix(holder.function ? holder.function->name.stableHash() : holder.name.stableHash(), holder.index);
  }
};

/// Of a place, an address or a call. Empty for a value that is computed.
std::optional<Holder> holderOf(const ir::Function* function, const ir::Expr& expr);

struct Write {
  enum class Kind : uint8_t {
    Value,     ///< `value` is stored.
    Pointing,  ///< The pointer is set to the address `value`.
    Lent,      ///< Its address is stored in `borrower`.
    Passed,    ///< Its address `value` is an operand of `cause`, which may write there.
    Computed,  ///< An update in place, a loop's counting, or code that was lost.
  };

  Holder holder;
  Kind kind = Kind::Computed;
  ir::Site cause;  ///< Without a function, it is a global's initialiser.
  const ir::Expr* value = nullptr;
  Holder borrower;
};

/// Stores to the elements of arrays of real numbers are left out.
struct Writes {
  std::shared_ptr<const ir::Function> function;
  std::vector<Write> local;  ///< In order of holder.
  std::vector<Write> shared;
  std::vector<const ir::Expr*> lists;  ///< Those that initialise records, whose layout only a program knows.

  std::span<const Write> ofLocal(int64_t index) const;
  void addInitialiser(const Holder& holder, const ir::Expr& cause, const ir::Expr& value);
  void addOperands(const ir::Expr& expr);
  void add(const Write& write) { (write.holder.function ? local : shared).push_back(write); }
};

/// Memoised. `function` is interned.
std::shared_ptr<const Writes> writesOf(const std::shared_ptr<const ir::Function>& function);

}  // namespace mpils::flow
