// The fixes of the lifecycle family that have a file of their own, or that several rules offer.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

/// The data of an access is there only once its epoch has ended.
std::vector<Fix> fenceBeforeUse(const Context& context, const Detection& detection);
std::vector<Fix> initialiseEarlier(const Context& context, const Detection& detection);
std::vector<Fix> finalizeLater(const Context& context, const Detection& detection);
std::vector<Fix> insertFinalize(const Context& context, const Detection& detection);
std::vector<Fix> insertCommit(const Context& context, const Detection& detection);
/// After the last statement beside the creation that names the handle, if it is a local that goes no further.
std::vector<Fix> insertFree(const Context& context, const Detection& detection);
/// The kind of epoch that the program uses elsewhere comes first.
std::vector<Fix> openEpoch(const Context& context, const Detection& detection);
std::vector<Fix> closeEpoch(const Context& context, const Detection& detection);

}  // namespace mpils::rules
