// The fixes of the argument family that have a file of their own, or that several rules offer.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

std::vector<Fix> keepRankInRange(const Context& context, const Detection& detection);
std::vector<Fix> workInPlace(const Context& context, const Detection& detection);
/// The guard goes after the program's MPI_Comm_size, and asks for the largest count at which it was seen to work.
std::vector<Fix> guardRankCount(const Context& context, const Detection& detection);
/// The count that fills a variable of constant size, or that leaves a factor such as `sizeof` or the size out.
std::vector<Fix> fitCountToBuffer(const Context& context, const Detection& detection);
/// The tags of the calls at the other end, or 0 where those take any.
std::vector<Fix> useValidTag(const Context& context, const Detection& detection);
/// `root = 0; if (mine) root = rank;` leaves only the owner knowing, and `root = rank` has everyone claim it.
std::vector<Fix> useCommonRoot(const Context& context, const Detection& detection);
std::vector<Fix> useStandardSend(const Context& context, const Detection& detection);

}  // namespace mpils::rules
