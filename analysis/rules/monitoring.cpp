#include "analysis/rules/monitoring.h"

namespace mpils::rules {

bool shareBytes(const Buffer& left, const Buffer& right) {
  const auto first = left.ranges(), second = right.ranges();
  return first && second && left.bytes() != 0 && right.bytes() != 0 && ranks::overlap(*first, *second);
}

std::string envelopeOf(const ranks::Operation& operation) {
  std::string text = operation.kind == ranks::Operation::Kind::Send ? "to " : "from ";
  text += operation.peer == ranks::anyRank ? "any rank" : rankName(operation.peer);
  if (ranks::means(operation.tag, mpi::Meaning::AnyTag)) return text + " with any tag";
  return operation.tag.isInteger() ? text + " with tag " + std::to_string(operation.tag.bits) : text;
}

std::string nameOf(const ranks::Object& object) {
  return object.name.empty() ? "the buffer" : "`" + object.name.str() + "`";
}

std::string nameOf(mpi::HandleKind kind) {
  using enum mpi::HandleKind;
  switch (kind) {
    case Comm: return "communicator";
    case Datatype: return "datatype";
    case Op: return "operator";
    case Request: return "request";
    case Group: return "group";
    case Window: return "window";
    default: return "handle";
  }
}

std::string StandstillMonitor::whereIs(const ranks::Position& position, ir::Site reader) const {
  if (!position.call) return rankName(position.rank) + " has ended";
  const bool isFinalizing = position.call->operation() == mpi::Operation::Finalize;
  return rankName(position.rank) + (isFinalizing ? " has reached " : " is in ") + callAt(*position.call, reader);
}

std::vector<ranks::Party> StandstillMonitor::partiesOf(const Standstill& standstill) {
  std::vector parties{standstill.blamed->party()};
  if (standstill.peers.empty() && standstill.other) {
    const bool isSend = standstill.other->kind == ranks::Operation::Kind::Send;
    parties.push_back(
        standstill.other->party(rankName(standstill.other->rank()) + (isSend ? " sends here" : " receives here")));
  }
  for (const ranks::Position& peer : standstill.peers) {
    const bool isFinalizing = peer.call && peer.call->operation() == mpi::Operation::Finalize;
    std::string note = rankName(peer.rank) + (isFinalizing ? " is finalizing here" : " waits here");
    if (!peer.awaited.empty() && peer.awaited.front()->call == peer.call) {
      parties.push_back(peer.awaited.front()->party(std::move(note)));
    } else {
      parties.push_back(peer.call ? peer.call->party(std::move(note)) : ranks::Party{.rank = peer.rank});
    }
  }
  return parties;
}

std::string StandstillMonitor::describeMismatch(const Standstill& standstill) const {
  const ranks::Operation& receive = *standstill.blamed;
  const ranks::Operation& send = *standstill.other;
  return rankName(receive.rank()) + " waits for a message " + envelopeOf(receive) + ", but " + rankName(send.rank()) +
         " sends " + envelopeOf(send) + " on " + lineOf(send.call->site, receive.call->site);
}

}  // namespace mpils::rules
