// How a rule watches a run: the world tells it what happens, and it complains.
#pragma once

#include <string>
#include <vector>

#include "analysis/ranks/world/objects.h"

namespace mpils::ranks {

class World;
struct Access;
struct Standstill;

struct Complaint {
  std::string text;  ///< Continues "With 3 ranks, ".
  std::vector<Party> parties;
  bool endsRun = true;  ///< What follows would only show its consequences.
  bool isCertain = true;
  bool isLocal = false;    ///< It holds whatever the other ranks do.
  bool isRefused = false;  ///< See Monitor::refuse.
  /// A mismatch of these two may only be the symptom of a missing call, so the run goes on to find out.
  const Operation* send = nullptr;
};

class Monitor {
 public:
  virtual ~Monitor() = default;

  /// Before the call takes effect.
  virtual void onCall(const Call& /*call*/) {}
  /// Before a send is matched or queued.
  virtual void onSend(const Operation& /*send*/) {}
  virtual void onMatch(const Operation& /*send*/, const Operation& /*receive*/) {}
  /// A rank comes to a collective that another has already reached.
  virtual void onJoin(const Call& /*earlier*/, const Call& /*later*/) {}
  /// Data moves between two calls of a collective.
  virtual void onFlow(const Call& /*from*/, const Buffer& /*sent*/, const Call& /*to*/, const Buffer& /*received*/) {}
  /// The program, or `call` if there is one, touches memory that MPI holds or exposes.
  virtual void onAccess(int /*rank*/, const Access& /*access*/, const Call* /*call*/) {}
  virtual void onRelease(int /*rank*/, ir::Site /*site*/, const Object& /*object*/) {}
  virtual void onWindowAccess(const Window::Member& /*target*/, const WindowAccess& /*access*/) {}
  virtual void onStandstill(const Standstill& /*standstill*/) {}
  /// Every rank has come to its MPI_Finalize, and this is one of those calls.
  virtual void onFinalize(const Call& /*call*/) {}
  /// A rank ends normally without having finalized.
  virtual void onUnfinalizedExit(int /*rank*/, ir::Site /*site*/) {}

  void attach(World& world, RuleId rule) {
    world_ = &world;
    rule_ = rule;
  }

 protected:
  World& world() const { return *world_; }
  void complain(Complaint complaint) const;
  /// For a call that the library would fail. That is no fault if the program handles the failure and goes on.
  void refuse(Complaint complaint) const;
  /// "line 40" or "line 40 of halo.c", for a message that is shown at `reader`.
  std::string lineOf(ir::Site place, ir::Site reader) const;
  /// "MPI_Recv on line 40".
  std::string callAt(const Call& call, ir::Site reader) const;
  /// The argument as it is written, in backticks.
  std::string quoted(const Call& call, size_t index) const;

 private:
  World* world_ = nullptr;
  RuleId rule_{};
};

inline std::string rankName(int64_t rank) { return "rank " + std::to_string(rank); }

}  // namespace mpils::ranks
