// What the comments and directives in a gap say about a statement that isn't there.
#pragma once

#include <optional>
#include <span>

#include "inference/encoding/sketch.h"

namespace mpils::inference {

/// How many of the asides come before a new call, if one place stands out: within a conditional for MPI builds, in a
/// hole between blank lines, under a comment that describes nothing or speaks of communication, or else above the
/// comment that belongs to the next statement.
std::optional<size_t> placeAmong(std::span<const Aside> asides);

/// The words of the comments before `step`, and whether a comment or a conditional there lacks its code. How many
/// lines are blank is withheld: that shows where a line was deleted, and never where one was forgotten.
void describeAsides(Bags& bags, const Step& step);

}  // namespace mpils::inference
