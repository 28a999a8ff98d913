// What the rules that watch rank runs share.
#pragma once

#include <memory>
#include <string>

#include "analysis/ranks/monitor.h"
#include "analysis/ranks/world/standstill.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

using ranks::Buffer;
using ranks::Call;
using ranks::rankName;
using ranks::Standstill;
using ranks::Value;

template <class Watcher>
std::unique_ptr<ranks::Monitor> monitorOf() {
  return std::make_unique<Watcher>();
}

/// Whether the value is known, and follows from the program alone rather than from a guess or a stand-in for an input.
inline bool isDefinite(const Value& value) {
  return value.isInteger() && (value.taints & (ranks::taint::assumed | ranks::taint::guessed)) == 0;
}

/// Of two buffers in one object. False where their bytes are not known.
bool shareBytes(const Buffer& left, const Buffer& right);

/// "from rank 2 with tag 7", "to rank 0 with any tag".
std::string envelopeOf(const ranks::Operation& operation);
/// "`u`", or "the buffer" for memory without a name.
std::string nameOf(const ranks::Object& object);
std::string nameOf(mpi::HandleKind kind);

/// A monitor for one cause of ranks getting stuck.
class StandstillMonitor : public ranks::Monitor {
 protected:
  /// "rank 1 is in MPI_Barrier on line 12", "rank 1 has reached MPI_Finalize on line 30".
  std::string whereIs(const ranks::Position& position, ir::Site reader) const;
  /// The blamed call, then the other side of a mismatch, then where the peers stand.
  static std::vector<ranks::Party> partiesOf(const Standstill& standstill);
  /// "rank 1 waits for a message from rank 0 with tag 2, but rank 0 sends to rank 1 with tag 3 on line 9".
  std::string describeMismatch(const Standstill& standstill) const;
};

}  // namespace mpils::rules
