#include "analysis/ranks/world/arguments.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class RequestMisuse : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.routine.category != mpi::Category::Request) return;
    for (const ranks::Request* request : ranks::requestsOf(world(), call).requests) {
      if (!request || request->isUntracked || world().memory(call.rank).hasEscaped(request->handle)) continue;
      if (const auto misuse = misuseOf(call, *request)) {
        refuse({.text = rankName(call.rank) + " " + *misuse,
                .parties = {call.party(), request->creator->party("the request is created here")},
                .endsRun = false,
                .isCertain = call.operation() != mpi::Operation::RequestFree});
      }
    }
  }

 private:
  std::optional<std::string> misuseOf(const Call& call, const ranks::Request& request) const {
    using enum mpi::Operation;
    const Call& creator = *request.creator;
    const auto partitions = creator.integer(Role::Partitions);
    if (call.operation() == Start && !request.isPersistent())
      return "starts the request of " + callAt(creator, call.site) + ", which is not persistent";
    if (call.operation() == Start && request.isActive)
      return "starts a request that is still active since " + callAt(*request.starter, call.site);
    if (call.operation() == RequestFree && request.isActive &&
        (creator.routine.isCollective || !creator.receives.empty())) {
      if (std::ranges::any_of(request.parts, &ranks::Operation::isCancelled)) return std::nullopt;
      return "frees the active request of " + callAt(creator, call.site) +
             ", so it can't know when the data has arrived";
    }
    if (call.operation() == Pready) {
      const auto partition = call.integer(Role::Partition);
      if (!request.isActive) return "declares a partition ready before MPI_Start";
      if (!partition || !partitions) return std::nullopt;
      if (*partition < 0 || *partition >= *partitions)
        return "declares partition " + std::to_string(*partition) + " of " + std::to_string(*partitions) + " ready";
      if (*partition < std::ssize(request.readyPartitions) && request.readyPartitions[*partition])
        return "declares partition " + std::to_string(*partition) + " ready twice";
    }
    const bool awaitsPartitions = (call.operation() == Wait || call.operation() == WaitAll) && request.isActive &&
                                  partitions && !creator.sends.empty();
    if (awaitsPartitions && std::ranges::count(request.readyPartitions, true) < *partitions)
      return "waits for a partitioned send of which not every partition is ready";
    return std::nullopt;
  }
};

const Registration registration{Rule{
    .id = RuleId::RequestMisuse,
    .family = Family::Request,
    .what = "A request that is started twice, started though not persistent, freed while it receives or takes part in "
            "a collective, or whose partitions are declared ready wrongly.",
    .why = "MPI aborts the program, or nothing can tell when the data has arrived.",
    .example = "MPI_Start(&request);\n"
               "MPI_Start(&request);",
    .remedy =
        "Complete the request before starting or freeing it, and declare each partition ready once for each start.",
    .monitor = monitorOf<RequestMisuse>,
}};

}  // namespace
}  // namespace mpils::rules
