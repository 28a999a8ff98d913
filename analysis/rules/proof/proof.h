// Advice needs proof. Rules read one build of a program, by one thread, as its own `main` calls it. What they would
// delete, move or replace on that evidence is only a candidate: it is shown if the rule finds it again in a View that
// allows for all the rest, and nothing in obstacles.h stands against it. Every rule of the two families of advice
// passes through here, so a new one needs no list of exceptions.
#pragma once

#include "analysis/rules/rule.h"
#include "analysis/rules/upgrade/refactoring.h"

namespace mpils::rules {

inline bool isAdvice(Family family) { return family == Family::Redundant || family == Family::Upgrade; }

/// Drops the advice that can't be proved, and the faults that an MPI call which is switched off could explain.
void keepProven(const Context& context, std::vector<Detection>& detections);
/// Best first. Those of advice hold wherever it does, and another fix is safe only if it is so in every build.
std::vector<Fix> provenFixes(const Context& context, const Detection& detection);
/// One for each of `refactorings`.
std::vector<std::optional<Refactoring>> provenRefactorings(const Context& context, const ir::Site& call);

}  // namespace mpils::rules
