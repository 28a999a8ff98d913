// The simulated MPI library, one source file for each chapter of the standard.
//
// It does its best with wrong and unknown arguments and reports nothing: finding faults is the monitors' job.
#pragma once

#include "analysis/ranks/world/world.h"

namespace mpils::ranks {

// decode.cpp
/// Fills in the call's communicator, window and buffers.
void decode(World& world, Call& call);
/// The memory of the target that a one-sided call accesses; without an exact address if that is unknown.
Buffer targetOf(World& world, const Call& call);
/// The rank in the world that a peer argument names: anyRank, noRank for none or an invalid one, empty if unknown.
std::optional<int> peerOf(const Call& call, mpi::Role role);

// environment.cpp
Value perform(World& world, const Call& call);

// point_to_point.cpp
void performPointToPoint(World& world, const Call& call);
std::vector<Operation*> startMessages(World& world, const Call& call);
bool tagsAgree(const Value& left, const Value& right);
bool canMatch(const Operation& send, const Operation& receive);
/// Lets one wildcard receive take a message, now that no more can come. False if none could.
bool matchWildcard(World& world);
void abandon(World& world, Operation& operation);
void cancel(World& world, Operation& operation);
void writeStatus(World& world, const Call& call, const Operation* operation, int64_t element);

// requests.cpp
void performRequestCall(World& world, const Call& call);
/// Stores a request for a nonblocking call's operations, or an inactive one for a persistent call.
Request& issueRequest(World& world, const Call& call, std::vector<Operation*> parts);
/// Tells the monitors that the call reads and writes its buffers.
void accessBuffers(World& world, const Call& call);
void holdBuffers(World& world, const Call& call, const Request* request);
void releaseHolds(World& world, int rank, const std::function<bool(const Hold&)>& isReleased);

// collectives.cpp
/// Any call that all members make together, blocking or not.
void performCollective(World& world, const Call& call, Communicator* channel);
Operation& join(World& world, const Call& call, Communicator* channel);
void finishGathering(World& world, Gathering& gathering);

// collective_data.cpp
void moveData(World& world, const Gathering& gathering);
/// `into` combined with `from` by a predefined operator, element by element.
Contents reduce(const Contents& into, const Contents& from, const Buffer& buffer, const Value& op);

// communicators.cpp
void performCommunicatorCall(World& world, const Call& call);
/// False if the gathering has to wait for another.
bool createCommunicators(World& world, Gathering& gathering);
void giveCommunicator(World& world, const Call& call, Communicator* comm);

// groups.cpp
void performGroupCall(World& world, const Call& call);
void giveGroup(World& world, const Call& call, std::optional<std::vector<int>> group);

// topologies.cpp
void performTopologyCall(World& world, const Call& call);
void createTopology(World& world, const Gathering& gathering);

// type_constructors.cpp
void performDatatypeCall(World& world, const Call& call);

// windows.cpp
void performWindowCall(World& world, const Call& call);
void concludeWindowGathering(World& world, const Gathering& gathering);

// remote_access.cpp
void performRemoteAccess(World& world, const Call& call);
void accessOwnWindows(World& world, int rank, const Access& access);
/// Marks the unfinished accesses that `isCompleted` picks as complete, as of now on `rank`.
void completeAccesses(World& world, Window::Member& target, int rank,
                      const std::function<bool(const WindowAccess&)>& isCompleted);

}  // namespace mpils::ranks
