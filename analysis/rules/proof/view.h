// A copy of a program in which what was not read stands as unknown code, with facts of its own. A rule that finds the
// same here has allowed for that code.
#pragma once

#include <span>

#include <set>
#include "analysis/flow/facts.h"
#include "analysis/rules/proof/markers.h"
#include "analysis/rules/proof/settings.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

class View {
 public:
  /// What advice on some calls has to allow for.
  struct Scope {
    edit::Conditions conditions;             ///< Of the #if around them.
    std::set<const ir::Function*> exported;  ///< Those that lead to them, and that other programs may call.

    friend bool operator==(const Scope&, const Scope&) = default;
  };

  /// `calls` are all under the same #if.
  static Scope scopeOf(const Context& context, std::span<const ir::Site> calls);
  /// For advice: every build in the scope, every thread and every caller.
  View(const Context& context, const Scope& scope);
  /// For faults that an MPI call which is switched off could explain: today's build, but for such calls.
  explicit View(const Context& context);
  View(const View&) = delete;

  Context context() const { return {program_, *facts_, runs_}; }
  ir::Site copyOf(const ir::Site& site) const;
  Detection copyOf(const Detection& detection) const;
  /// The first passage of one of this view's functions that overlaps `place`, or null.
  const UnreadPassage* passageAt(const ir::Function& function, const Location& place) const;
  /// Whether other programs may come to call one of this view's functions.
  bool servesOtherPrograms(const ir::Function& function) const;
  /// See Builds.
  bool hasHiddenCalls() const { return hasHiddenCalls_; }

 private:
  void mark(const ir::Function& function, std::vector<UnreadPassage> passages,
            const std::vector<Settings::Use>& settings = {});
  const ir::Function* copyOf(const ir::Function* function) const;
  void finish(std::optional<flow::Outside> outside);

  const Context original_;
  const Markers markers_;
  ir::Program program_;
  std::unordered_map<const ir::Function*, const ir::Function*> functions_;
  std::unordered_map<const ir::Expr*, const ir::Expr*> exprs_;
  std::unordered_map<const ir::Function*, std::vector<UnreadPassage>> passages_;
  std::unordered_set<const ir::Function*> exported_;
  std::optional<flow::Facts> facts_;
  ranks::Report runs_;
  bool hasHiddenCalls_ = false;
};

/// The function and all that lead to it.
std::unordered_set<const ir::Function*> withCallers(const flow::Facts& facts,
                                                    std::vector<const ir::Function*> functions);

}  // namespace mpils::rules
