// Turns the addresses of calls into the user's files and lines.
#pragma once

#include <map>

#include "measure/profile/lines/request.h"
#include "measure/profile/profile.h"

namespace mpils::profile {

/// Fills in the profile's sites and sources. Copies of one call, made by inlining or unrolling, become one site. What
/// has no line is explained in the notes.
void placeSites(const std::map<lines::Call, Site>& sites, Profile& profile);

}  // namespace mpils::profile
