// Advice needs proof. Rules read one build of a program, by one thread, as its own `main` calls it. What they would
// delete, move or replace on that evidence is only a candidate: it is shown if the rule finds it again in a View that
// allows for all the rest, and nothing in obstacles.h stands against it. Every rule of the two families of advice
// passes through here, so a new one needs no list of exceptions.
#pragma once

#include "analysis/rules/rule.h"
#include "analysis/rules/upgrade/refactoring.h"

namespace mpils::rules {

inline bool isAdvice(Family family) { return family == Family::Redundant || family == Family::Upgrade; }

/// See Facts::lease.
using Leases = std::vector<std::shared_ptr<const void>>;

/// Drops the advice that can't be proved, and the faults that an MPI call which is switched off could explain.
Leases keepProven(const Context& context, std::vector<Detection>& detections);

/// Findings that are asked about one after the other share their second look where they can.
class Prover {
 public:
  explicit Prover(const Context& context);
  ~Prover();

  /// Best first. Those of advice hold wherever it does, and another fix is safe only if it is so in every build.
  std::vector<Fix> fixesOf(const Detection& detection);
  /// The code that must stay as it is for the fix to remain right.
  std::vector<Location> groundsOf(const Detection& detection, const Fix& fix) const;

 private:
  struct Look;
  Look& lookAt(const ir::Site& site);

  const Context context_;
  std::unique_ptr<Look> latest_;
};

/// These two are for a finding that no rule can find again, as the model's.
/// Drops the fixes that would leave the #if of its call.
void confineGuess(const ir::Program& program, Finding& guess);
/// Whether advice on the call there can't be upset by any code, build or caller that is out of sight.
bool isAccountedFor(const Context& context, const Location& advised);
/// One for each of `refactorings`.
std::vector<std::optional<Refactoring>> provenRefactorings(const Context& context, const ir::Site& call);

}  // namespace mpils::rules
