#include "analysis/ranks/world/chapters.h"
#include "analysis/rules/matching/fixes.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

bool exceeds(const Buffer& sent, const Buffer& room) {
  const bool isGuessed = ((sent.count.taints | room.count.taints) & ranks::taint::guessed) != 0;
  // A fixed capacity is an unspoken limit on the input.
  const bool isLimit = !sent.isDefinite() && room.isDefinite();
  if (isGuessed || isLimit || !sent.bytes() || !room.bytes() || *sent.bytes() <= *room.bytes()) return false;
  // Where the types differ too, that is the cause.
  return !ranks::findClash(*sent.type, sent.count.bits, *room.type, room.count.bits);
}

std::string describe(const Buffer& buffer) { return ranks::describeData(*buffer.type, buffer.count.bits); }

class MessageTruncation : public ranks::Monitor {
 public:
  void onMatch(const ranks::Operation& send, const ranks::Operation& receive) override {
    if (!exceeds(*send.buffer, *receive.buffer)) return;
    complain({.text = rankName(receive.rank()) + " has room for " + describe(*receive.buffer) + ", but " +
                      rankName(send.rank()) + " sends " + describe(*send.buffer) + " on " +
                      lineOf(send.call->site, receive.call->site),
              .parties = {receive.party(), send.party(rankName(send.rank()) + " sends here")},
              .send = &send});
  }

  void onCall(const Call& call) override {
    if (!call.routine.has(Role::TargetType)) return;
    const Buffer target = ranks::targetOf(world(), call);
    call.forEachBuffer([&](const Buffer& origin) {
      const Buffer& from = origin.isWritten ? target : origin;
      const Buffer& to = origin.isWritten ? origin : target;
      if (exceeds(from, to))
        complain(
            {rankName(call.rank) + " transfers " + describe(from) + " into room for " + describe(to), {call.party()}});
    });
  }
};

const Registration registration{Rule{
    .id = RuleId::MessageTruncation,
    .family = Family::Matching,
    .what =
        "A message that is longer than the receive allows, or a one-sided transfer whose two ends differ in length.",
    .why = "MPI aborts the program, or data is lost.",
    .example = "if (rank == 0) MPI_Send(a, 8, MPI_INT, 1, 7, MPI_COMM_WORLD);\n"
               "if (rank == 1) MPI_Recv(a, 4, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
    .remedy = "Receive at least as many elements as are sent.",
    .monitor = monitorOf<MessageTruncation>,
    .basis = ranks::Basis::Exchange,
    .fixes = {agreeOnCount, restoreLostCall},
}};

}  // namespace
}  // namespace mpils::rules
