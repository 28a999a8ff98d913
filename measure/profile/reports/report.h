// A profile for people: a table for the terminal, and a page with plots.
#pragma once

#include <string>
#include <vector>

#include "measure/profile/profile.h"

namespace mpils::profiling {

/// Lists the `top` costliest sites, or all of them for 0.
std::string tableOf(const profile::Profile& profile, size_t top);
std::string pageOf(const profile::Profile& profile);

/// The first `numbers` columns are set right. Names go last, where a long one disturbs nothing.
std::string layOut(std::vector<std::vector<std::string>> rows, size_t numbers);
/// A sentence if the ranks were off their cores for so long that the times mislead. Else empty.
std::string cautionAbout(const profile::Profile& profile);
/// "cg.f90:812", or the procedure and binary where there is no line.
std::string placeOf(const profile::Site& site);
/// The rank that spent longest there. The site must have its ranks' figures.
uint32_t slowestRankAt(const profile::Site& site);

}  // namespace mpils::profiling
