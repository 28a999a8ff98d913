#include "analysis/ranks/world/world.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/request/fixes.h"

namespace mpils::rules {
namespace {

class MissingWait : public ranks::Monitor {
 public:
  void onFinalize(const Call& finalize) override {
    for (const ranks::Request* request : world().rank(finalize.rank).activeRequests) {
      if (request->overwriter || world().memory(finalize.rank).hasEscaped(request->handle)) continue;
      const Call& start = *request->starter;
      complain({.text = rankName(start.rank) + " never completes this " + start.name() + " before " +
                        callAt(finalize, start.site),
                .parties = {start.party(), finalize.party("it is still active here")},
                .endsRun = false,
                .isLocal = true});
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::MissingWait,
    .family = Family::Request,
    .what = "A nonblocking operation that is still active at MPI_Finalize.",
    .why = "Its data may never move, and the standard forbids finalizing before it is complete.",
    .example = "MPI_Irecv(&n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, &request);\n"
               "MPI_Finalize();",
    .remedy = "Wait for the request before its buffer is used.",
    .monitor = monitorOf<MissingWait>,
    .fixes = {insertWait, endOwnExchange},
}};

}  // namespace
}  // namespace mpils::rules
