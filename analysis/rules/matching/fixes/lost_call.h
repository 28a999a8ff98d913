// Puts a send or receive back where the code shows that one belongs.
#pragma once

#include "analysis/rules/matching/fixes/vacancy.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

/// The calls that could fill the vacancy, best first: they differ in their peers.
std::vector<Fix> fillVacancy(const Context& context, RankTable& table, const Wanted& wanted, const Vacancy& vacancy);

/// `others`, the finding's other fixes, after those that fill a plain vacancy and before those that fill a doubtful
/// one.
std::vector<Fix> withLostCalls(const Context& context, const Detection& detection, std::vector<Fix> others);

}  // namespace mpils::rules
