#include "analysis/ranks/world/world.h"
#include "analysis/rules/argument/constant_arguments.h"
#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class InvalidTag : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    // No library's MPI_TAG_UB is larger, except where it is the largest int.
    constexpr int64_t largestCommonTag = (int64_t{1} << 30) - 1;
    for (const Role role : {Role::SendTag, Role::RecvTag}) {
      const Value tag = call.argument(role);
      if (!isDefinite(tag) || (tag.bits >= 0 && tag.bits <= largestCommonTag)) continue;
      const bool isWildcard = call.is(role, mpi::Meaning::AnyTag);
      if (isWildcard && role == Role::RecvTag) continue;
      refuse({.text = isWildcard ? rankName(call.rank) + " sends with MPI_ANY_TAG, which only a receive may use"
                                 : "the tag is " + std::to_string(tag.bits) + " on " + rankName(call.rank) +
                                       ", which is outside 0 to MPI_TAG_UB",
              .parties = {call.party()},
              .isCertain = tag.bits < 0});
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::InvalidTag,
    .family = Family::Argument,
    .what = "A negative tag, MPI_ANY_TAG in a send, or a tag beyond what MPI libraries allow.",
    .why = "MPI aborts the program.",
    .example = "MPI_Send(&n, 1, MPI_INT, 1, -5, MPI_COMM_WORLD);",
    .remedy = "Use tags from 0 up. Only those up to 32767 work with every library.",
    .check = findBadTags,
    .monitor = monitorOf<InvalidTag>,
    .basis = ranks::Basis::Call,
    .fixes = {useValidTag},
}};

}  // namespace
}  // namespace mpils::rules
