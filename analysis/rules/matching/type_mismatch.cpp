#include "analysis/ranks/world/chapters.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

std::optional<ranks::ElementClash> clashOf(const Buffer& sent, const Buffer& received) {
  if (((sent.type->taints | received.type->taints) & ranks::taint::guessed) != 0) return std::nullopt;
  return ranks::findClash(*sent.type, sent.count.asInteger().value_or(0), *received.type,
                          received.count.asInteger().value_or(0));
}

class TypeMismatch : public ranks::Monitor {
 public:
  void onMatch(const ranks::Operation& send, const ranks::Operation& receive) override {
    const auto clash = clashOf(*send.buffer, *receive.buffer);
    if (!clash) return;
    complain({.text = rankName(receive.rank()) + " receives as " + std::string(clash->expected->name) + " what " +
                      rankName(send.rank()) + " sends as " + std::string(clash->sent->name) + " on " +
                      lineOf(send.call->site, receive.call->site),
              .parties = {receive.party(), send.party(rankName(send.rank()) + " sends here")},
              .send = &send});
  }

  void onCall(const Call& call) override {
    if (!call.routine.has(Role::TargetType)) return;
    const Buffer target = ranks::targetOf(world(), call);
    call.forEachBuffer([&](const Buffer& origin) {
      const auto clash = clashOf(origin, target);
      if (!clash) return;
      complain({rankName(call.rank) + " describes the data as " + std::string(clash->sent->name) +
                    " at the origin and as " + std::string(clash->expected->name) + " at the target",
                {call.party()}});
    });
  }
};

const Registration registration{Rule{
    .id = RuleId::TypeMismatch,
    .family = Family::Matching,
    .what = "A message, or a one-sided transfer, whose elements have other types at its two ends.",
    .why = "MPI copies the bytes without converting them, so the receiver reads garbage.",
    .example = "if (rank == 0) MPI_Send(&x, 1, MPI_FLOAT, 1, 7, MPI_COMM_WORLD);\n"
               "if (rank == 1) MPI_Recv(&n, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
    .remedy = "Give both ends the same sequence of basic datatypes.",
    .monitor = monitorOf<TypeMismatch>,
    .basis = ranks::Basis::Exchange,
    .fixes = {agreeOnDatatype, restoreLostCall},
}};

}  // namespace
}  // namespace mpils::rules
