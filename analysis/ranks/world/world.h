// One run: every rank on a fiber of its own, and the MPI library between them.
//
// A run has a phase, a certainty, and whether it has finalized.
//
//   Running ──no rank can move, or a fault may be a symptom──→ Draining
//   Running, Draining ──the ranks finalize, lose their messages or are stopped──→ Explaining
//   Explaining ──it was Running, and nothing is wrong──→ Running
//   Running, Explaining ──a fault ends the run, or there is nothing more to learn──→ Over
//
// While Draining, ranks are forced past what they wait for, only to learn which operations never find a counterpart.
// Monitors hear nothing then, and nothing is judged. While Explaining they hear of the standstills, and are believed
// even in doubt. Over is final.
//
//   Sure ──a guess that ranks may not share──→ Doubtful ──ranks wait in vain──→ MessagesLost
//   Doubtful, MessagesLost ──all ranks meet with nothing pending, and no doubt is lasting──→ Sure
//
// Unless it is Sure, only a fault of one rank by itself is reported; after a lasting doubt, none is.
//
// Exactly one fiber or the scheduler runs at a time. Calls, operations and requests never move or go away.
#pragma once

#include <boost/context/fiber.hpp>
#include <functional>
#include <memory>
#include <stop_token>
#include <unordered_map>

#include "analysis/ranks/machine/process.h"
#include "analysis/ranks/monitor.h"
#include "analysis/ranks/options.h"
#include "analysis/ranks/scenario.h"
#include "analysis/ranks/world/errors.h"
#include "analysis/ranks/world/standstill.h"
#include "analysis/ranks/world/traffic.h"

namespace mpils::ranks {

struct Rank {
  Rank(Host& host, int number) : process(host, number) {}

  Process process;
  Clock clock;
  std::deque<Handle> handles;
  std::vector<Request*> activeRequests;
  std::vector<Hold> holds;
  std::vector<Window*> windows;
  Communicator* self = nullptr;
  const Call* init = nullptr;
  const Call* finalize = nullptr;
  bool hasSession = false;
  std::map<const void*, Handler> errorHandlers;  ///< By communicator or window.
  std::optional<Fault> failure;              ///< Of a call that returned an error, until the rank communicates again.
  std::deque<Operation*> unmatchedSends;     ///< Those addressed to it, oldest first.
  std::deque<Operation*> unmatchedReceives;  ///< Also probes.

  const Call* blockedIn = nullptr;
  std::vector<Operation*> awaited;
  std::function<bool()> mayResume;
  bool isPolling = false;
  bool isForced = false;  ///< Told to go on without what it waits for.
  bool hasExited = false;
  std::optional<Checkpoint> checkpoint;
  bool mayShorten = false;
  uint64_t callCount = 0;
  std::vector<int64_t> madeUpPeers;     ///< Their identities, in order of first use.
  std::vector<uint64_t> latestContact;  ///< By rank: its `callCount` when it last dealt with that rank.
  boost::context::fiber fiber;
  boost::context::fiber scheduler;
};

class World final : public Host {
 public:
  World(const SlicedProgram& program, Outline& outline, const Scenario& scenario, const GivenRun* given,
        std::stop_token stop);
  ~World() override;

  void add(std::unique_ptr<Monitor> monitor, RuleId rule, Basis basis);
  Outcome run();

  const SlicedProgram& program() const override { return program_; }
  bool isOption(const flow::Holder& holder) const override { return scenario_.options.contains(hash_value(holder)); }
  const std::vector<std::string>* givenArguments() const override { return given_ ? &scenario_.arguments : nullptr; }
  std::optional<std::string_view> givenFile(const std::string& name) override;
  bool hasOptions() const override { return !scenario_.options.empty(); }
  MadeUpState* madeUp() override { return madeUp_ ? &*madeUp_ : nullptr; }
  Outline& outline() override { return outline_; }
  Inputs& inputs() override { return inputs_; }
  Shapes& shapes() override { return shapes_; }
  boost::unordered_flat_set<const ir::Stmt*>& overrunLoops() override { return overrunLoops_; }
  Value callMpi(Process& process, ir::Site site, std::vector<Value> arguments) override;
  void accessed(Process& process, const Access& access) override;
  void released(Process& process, ir::Site site, const Object& object) override;
  bool hasFinalized(const Process& process) const override { return ranks_[process.rank()].finalize != nullptr; }
  bool watchesMemoryOf(const Process& process) override;
  bool agreesToShorten(Process& process, const Checkpoint& checkpoint) override;
  bool choose(ir::Site site, const Value& condition, bool preferred, bool isWorthFlipping) override;
  using Host::doubt;
  void doubt(ir::Site site, std::string_view reason, bool isLasting, Lack lack) override;
  void namesRank(int64_t rank) override;
  void spend(Process& process) override;
  [[noreturn]] void reject(ir::Site site) override;

  const Scenario& scenario() const { return scenario_; }
  Outcome& outcome() { return outcome_; }
  TrafficLog& traffic() { return traffic_; }
  int size() const { return scenario_.rankCount; }
  Rank& rank(int number) { return ranks_[number]; }
  Memory& memory(int number) { return ranks_[number].process.memory(); }
  Communicator& everyone() { return communicators_.front(); }

  Communicator& newCommunicator(std::vector<int> members);
  Operation& newOperation(Operation::Kind kind, const Call& call);
  Request& newRequest() { return requests_.emplace_back(); }
  Window& newWindow() { return windows_.emplace_back(); }
  const Datatype& keep(Datatype type) { return datatypes_.emplace_back(std::move(type)); }
  Value newHandle(Handle handle);
  /// Null unless `value` is a handle of that kind which this rank created, freed or not.
  Handle* find(int rank, const Value& value, mpi::HandleKind kind);
  /// Creations in which only some ranks meet, by a key that those ranks agree on.
  std::unordered_map<uint64_t, Communicator*> rendezvous;
  std::unordered_map<uint64_t, Gathering*> intercommHalves;

  /// Suspends the calling rank until `isReady`. False if it was forced on without.
  bool await(const Call& call, std::vector<Operation*> operations, std::function<bool()> isReady);
  bool await(const Call& call, std::vector<Operation*> operations);
  /// As `await`, but gives up once no other rank can move.
  bool poll(const Call& call, std::vector<Operation*> operations, std::function<bool()> isReady);
  void noteProgress() { fruitlessPolls_ = 0; }
  void noteContact(int number, int other) { rank(number).latestContact[other] = rank(number).callCount; }
  /// A copy of the rank's clock for others to merge; its own later steps are not in it.
  Clock publishClock(int rank);

  /// Whether a fault of the call would be reported, so that finding none means something.
  bool canJudge(const Call& call) const { return call.isSure && !isInDoubt() && !isDraining(); }

  /// Gives up matching messages until the ranks next meet with nothing pending.
  void loseMessages();
  bool areMessagesLost() const { return certainty_ == Certainty::MessagesLost; }
  void everyoneMet();
  int openGatherings = 0;

  void record(RuleId rule, Complaint complaint);
  void end(Outcome::Ending ending);
  template <class... Parameters, class... Arguments>
  void tell(void (Monitor::*event)(Parameters...), Arguments&&... arguments) {
    for (const auto& monitor : monitors_) {
      if (isOver() || isDraining()) return;
      ((*monitor).*event)(arguments...);
    }
  }

 private:
  enum class Phase : uint8_t { Running, Draining, Explaining, Over };
  enum class Certainty : uint8_t { Sure, Doubtful, MessagesLost };

  bool isOver() const { return phase_ == Phase::Over; }
  bool isDraining() const { return phase_ == Phase::Draining; }
  bool isInDoubt() const { return certainty_ != Certainty::Sure; }
  void enter(Phase phase);
  void start(Rank& rank);
  void finish(Rank& rank, const Process::Ending& ending);
  void suspend(Rank& rank);
  bool runReadyRanks();
  bool unblock();
  bool settleCheckpoints();
  bool releasePollers();
  bool bufferBlockedSends();
  bool forceBlockedRanks();
  void finalizeTogether();
  void explainStalls();
  // made_up_calls.cpp
  void makeUpArguments(Call& call);
  Value madeUpPeer(const Call& call, mpi::Role role);
  void recordMadeUp(RuleId rule, Complaint complaint);

  void noteWhyOpen(const Call& call);
  void stopItself(Rank& rank, ir::Site site);
  void note(ir::Site site, std::string_view reason);
  Fault phrase(RuleId rule, Complaint complaint) const;
  std::string assumptions(ir::Site reader) const;

  const SlicedProgram& program_;
  Outline& outline_;
  const Scenario& scenario_;
  const GivenRun* given_;
  std::stop_token stop_;
  Inputs inputs_;
  Shapes shapes_;
  boost::unordered_flat_set<const ir::Stmt*> overrunLoops_;
  std::vector<std::unique_ptr<Monitor>> monitors_;
  Outcome outcome_;
  std::optional<MadeUpState> madeUp_;
  std::map<RuleId, Basis> bases_;
  TrafficLog traffic_{outcome_.traffic, scenario_.rankCount};

  std::deque<Call> calls_;
  std::deque<Operation> operations_;
  std::deque<Request> requests_;
  std::deque<Communicator> communicators_;
  std::deque<Window> windows_;
  std::deque<Datatype> datatypes_;
  std::deque<Rank> ranks_;
  Rank* running_ = nullptr;
  const Call* inspected_ = nullptr;  ///< The call that the monitors are looking at, unless one has made it fail.
  std::string doubt_;                ///< Why the run is in doubt, with the remedy.

  std::unordered_map<int64_t, bool> choices_;
  std::optional<std::pair<ir::Site, bool>> latestChoice_;
  StallHistory history_;
  std::optional<Fault> suspectedFault_;
  size_t pendingAtCheckpoint_ = 0;
  int fruitlessPolls_ = 0;
  Phase phase_ = Phase::Running;
  Certainty certainty_ = Certainty::Sure;
  bool isDoubtLasting_ = false;
  bool hasFinalized_ = false;
};

}  // namespace mpils::ranks
