#include <unordered_set>

#include "analysis/ranks/world/world.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/request/fixes.h"
#include "analysis/rules/request/slots.h"

namespace mpils::rules {
namespace {

class OverwrittenRequest : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    // Looking for copies is slow, and code that keeps them does so every time.
    constexpr int mostSearches = 64;
    const auto& active = world().rank(call.rank).activeRequests;
    if (searches_ == mostSearches || active.empty()) return;
    for (const ranks::Request* request : active) {
      if (!request->overwriter || !searched_.insert(request).second || searches_ == mostSearches) continue;
      ++searches_;
      report(*request);
    }
  }

  void onFinalize(const Call& finalize) override {
    for (const ranks::Request* request : world().rank(finalize.rank).activeRequests) {
      if (request->overwriter && !world().memory(finalize.rank).hasEscaped(request->handle)) complainOf(*request);
    }
  }

 private:
  void report(const ranks::Request& request) const {
    if (!world().memory(request.creator->rank).reachableHandles().contains(request.handle)) complainOf(request);
  }

  void complainOf(const ranks::Request& request) const {
    const Call& later = *request.overwriter;
    const Call& earlier = *request.starter;
    complain({.text = rankName(later.rank) + " overwrites the request of " +
                      (later.site == earlier.site ? "an earlier pass through this call" : callAt(earlier, later.site)) +
                      ", which is still active",
              .parties = {later.party(), earlier.party("this operation is never completed")},
              .endsRun = false,
              .isLocal = true});
  }

  std::unordered_set<const ranks::Request*> searched_;
  int searches_ = 0;
};

const Registration registration{Rule{
    .id = RuleId::OverwrittenRequest,
    .family = Family::Request,
    .what = "A request variable that is reused while its operation is active, with no copy kept.",
    .why = "The first operation can no longer be waited for, so nothing says when its buffer is free or filled.",
    .example = "MPI_Irecv(&a, 1, MPI_INT, left, 0, MPI_COMM_WORLD, &request);\n"
               "MPI_Irecv(&b, 1, MPI_INT, right, 0, MPI_COMM_WORLD, &request);\n"
               "MPI_Wait(&request, MPI_STATUS_IGNORE);",
    .remedy = "Use an array of requests with MPI_Waitall, or wait before reusing the variable.",
    .check = findRepeatedSlots,
    .monitor = monitorOf<OverwrittenRequest>,
    .basis = ranks::Basis::Rank,
    .fixes = {useRequestArray, waitBeforeUse},
}};

}  // namespace
}  // namespace mpils::rules
