// A collective also makes ranks wait for each other. Before one is removed or moved, nothing may rely on that.
#pragma once

#include <optional>

#include "analysis/rules/rule.h"

namespace mpils::rules {

class Ordering {
 public:
  explicit Ordering(const Context& context);

  struct Idle {
    ir::Site next;  ///< The call that makes the ranks wait anyway, if one does before anything else happens.
  };
  /// Set if the wait at `call` orders no clock, output, file, window, ready send, wildcard or unknown code.
  std::optional<Idle> idleWaitAt(ir::Site call) const;
  /// Whether more than timings and the order of printed lines may depend on the wait: files, memory or matches.
  bool mayOrderResults(ir::Site call) const;
  /// The nearest calls on each side that make all ranks wait, on which the two answers above rely.
  std::vector<ir::Site> waitsAround(ir::Site call) const;

 private:
  const Context& context_;
  bool sharesMemory_ = false;
  bool hidesWildcards_ = false;
};

/// The statement that does nothing but make the call, or null.
const ir::Stmt* statementOf(const Context& context, ir::Site call);
/// Whether the error code that the statement stores is read later.
bool isErrorCodeUsed(const Context& context, ir::Site call);
/// Whether `kept` sets the error code of `removed` as well, or nothing reads that.
bool sharesErrorCode(const Context& context, ir::Site kept, ir::Site removed);
/// Offers to delete the call's statement. That is safe if `keepsData` and nothing relies on the wait.
std::vector<Fix> removeCall(const Context& context, ir::Site call, bool keepsData);

}  // namespace mpils::rules
