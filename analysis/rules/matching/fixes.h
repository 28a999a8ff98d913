// The fixes of the matching family that have a file of their own, or that several rules offer.
#pragma once

#include "analysis/rules/rule.h"

namespace mpils::rules {

std::vector<Fix> breakCycle(const Context& context, const Detection& detection);
/// A tag that is one end's rank is the other end's peer. Failing all else, the receive can take any.
std::vector<Fix> agreeOnTag(const Context& context, const Detection& detection);
std::vector<Fix> agreeOnCommunicator(const Context& context, const Detection& detection);
std::vector<Fix> agreeOnDatatype(const Context& context, const Detection& detection);
std::vector<Fix> agreeOnCount(const Context& context, const Detection& detection);
std::vector<Fix> agreeOnRoot(const Context& context, const Detection& detection);
std::vector<Fix> agreeOnOperator(const Context& context, const Detection& detection);
std::vector<Fix> agreeOnCollectiveCount(const Context& context, const Detection& detection);
/// The receive names a source whose messages don't come: work out who does send.
std::vector<Fix> receiveFromActualSender(const Context& context, const Detection& detection);
/// The second of two wildcard receives belongs to the sender of the first.
std::vector<Fix> receiveFromSameSender(const Context& context, const Detection& detection);
std::vector<Fix> restoreLostCall(const Context& context, const Detection& detection);
std::vector<Fix> insertReceive(const Context& context, const Detection& detection);
std::vector<Fix> insertSend(const Context& context, const Detection& detection);
/// `do p = 1, size` goes one past the last rank.
std::vector<Fix> endAtLastRank(const Context& context, const Detection& detection);

}  // namespace mpils::rules
