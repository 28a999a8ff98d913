// The world's bookkeeping: its objects, its doubts, and the faults that monitors bring.
#include "analysis/ranks/world/world.h"

#include <numeric>

#include "analysis/base/assert.h"
#include "analysis/ir/walk.h"
#include "analysis/ranks/references.h"
#include "analysis/ranks/world/chapters.h"
#include "analysis/ranks/world/reasons.h"

namespace mpils::ranks {

World::World(const SlicedProgram& program, Outline& outline, const Scenario& scenario, const GivenRun* given,
             std::stop_token stop)
    : program_(program),
      outline_(outline),
      scenario_(scenario),
      given_(given),
      stop_(std::move(stop)),
      inputs_(scenario.witnesses, scenario.rankCount) {
  if (scenario.start.function) madeUp_.emplace(program, scenario.start, outcome_.contents);
  std::vector<int> all(size());
  std::iota(all.begin(), all.end(), 0);
  newCommunicator(all);
  for (const int number : all) {
    Rank& added = ranks_.emplace_back(*this, number);
    added.self = &newCommunicator({number});
    added.clock.assign(size(), 0);
    added.latestContact.assign(size(), 0);
    added.clock[number] = 1;
  }
}

World::~World() {
  // Unwinding a fiber runs destructors that still refer to the rest.
  for (Rank& each : ranks_) each.fiber = {};
}

void World::add(std::unique_ptr<Monitor> monitor, RuleId rule, Basis basis) {
  if (madeUp_ && basis == Basis::Program) return;
  if (madeUp_) bases_[rule] = basis;
  monitor->attach(*this, rule);
  monitors_.push_back(std::move(monitor));
}

Communicator& World::newCommunicator(std::vector<int> members) {
  Communicator& comm = communicators_.emplace_back();
  comm.nextGathering.resize(members.size());
  comm.members = std::move(members);
  return comm;
}

Operation& World::newOperation(Operation::Kind kind, const Call& call) {
  Operation& operation = operations_.emplace_back();
  operation.kind = kind;
  operation.call = &call;
  if (!windows_.empty()) operation.clock = publishClock(call.rank);
  return operation;
}

Clock World::publishClock(int number) {
  Clock published = rank(number).clock;
  ++rank(number).clock[number];
  return published;
}

Value World::newHandle(Handle handle) {
  auto& handles = rank(handle.creator->rank).handles;
  handles.push_back(std::move(handle));
  return Value::integer(firstCreatedHandle + std::ssize(handles) - 1);
}

Handle* World::find(int number, const Value& value, mpi::HandleKind kind) {
  auto& handles = rank(number).handles;
  if (!mayBeCreatedHandle(value) || value.bits - firstCreatedHandle >= std::ssize(handles)) return nullptr;
  Handle& handle = handles[value.bits - firstCreatedHandle];
  return handle.kind == kind ? &handle : nullptr;
}

Value World::callMpi(Process& process, ir::Site site, std::vector<Value> arguments) {
  const mpi::Routine& routine = *ir::routineOf(*site.expr);
  const size_t given = arguments.size();
  for (size_t index = 0; index < routine.parameters.size(); ++index) {
    if (index >= given) arguments.emplace_back();
    if (index >= given || site.expr->operands[index].kind == ir::ExprKind::Absent)
      arguments[index] = process.fresh(*site.expr, taint::foreign);
  }
  const bool isKept = isStateful(routine);
  Call passing{routine,
               site,
               process.rank(),
               std::move(arguments),
               process.callers(),
               process.controlTaints(),
               process.pastGuessesAndPasses()};
  Call& call = isKept ? calls_.emplace_back(std::move(passing)) : passing;
  traffic_.reach(site);
  if (madeUp_) makeUpArguments(call);
  if (isKept) ++running_->callCount;
  if (isKept && process.isSpeculating()) doubt(site, "it is not known whether this call is made", true);
  call.isSure = isKept && size() > 1 && !isInDoubt() && !isDraining() && !process.latestGuess();
  if (isKept || routine.operation == mpi::Operation::FileAccess) noteWhyOpen(call);
  if (routine.operation == mpi::Operation::Finalize) outcome_.decidingTest = process.enclosingTest();

  decode(*this, call);
  inspected_ = &call;
  if (!process.isSpeculating()) tell(&Monitor::onCall, call);
  const bool hasFailed = !std::exchange(inspected_, nullptr);
  if (isOver()) suspend(*running_);
  const Value code = Value::integer(hasFailed ? mpi::findConstant("MPI_ERR_OTHER")->value : 0);
  const Value result = hasFailed ? code : perform(*this, call);
  if (isOver()) suspend(*running_);
  if (isKept) noteWhyOpen(call);
  if (!hasFailed && (!call.sends.empty() || !call.receives.empty())) rank(call.rank).failure.reset();
  if (!hasFailed) trackHandlers(*this, call);
  if (routine.returnsErrorCode && given > routine.parameters.size())
    process.memory().store(call.arguments[routine.parameters.size()], 4, code);
  return result;
}

void World::noteWhyOpen(const Call& call) {
  if (size() < 2 || madeUp_) return;
  const ir::Site guess = rank(call.rank).process.latestGuess();
  traffic_.leaveOpen(call.site, [&] {
    if (isInDoubt() || !guess) return isInDoubt() ? doubt_ : std::string();
    return reasonAt(program_, guess, "it is not known whether all ranks agree on {}") +
           remedyFor(program_, Lack::Value);
  });
}

std::optional<std::string_view> World::givenFile(const std::string& name) {
  const auto [file, isNew] = outcome_.filesRead.try_emplace(name);
  if (isNew) file->second = given_->read(name);
  return file->second;
}

void World::accessed(Process& process, const Access& access) {
  tell(&Monitor::onAccess, process.rank(), access, nullptr);
  accessOwnWindows(*this, process.rank(), access);
}

bool World::watchesMemoryOf(const Process& process) {
  const Rank& owner = rank(process.rank());
  return !owner.holds.empty() || !owner.windows.empty();
}

void World::released(Process& process, ir::Site site, const Object& object) {
  tell(&Monitor::onRelease, process.rank(), site, object);
}

bool World::choose(ir::Site site, const Value& condition, bool preferred, bool isWorthFlipping) {
  const bool isNegated = (condition.bits & 1) != 0;
  const bool isFlipped = site.expr == scenario_.flippedCondition;
  const auto [choice, isNew] = choices_.emplace(condition.bits & ~int64_t{1}, (preferred != isFlipped) != isNegated);
  const bool outcome = choice->second != isNegated;
  if (!isNew) return outcome;
  if (isFlipped || !scenario_.flippedCondition || !latestChoice_) latestChoice_ = {site, outcome};
  auto& flippable = outcome_.flippableConditions;
  if (isWorthFlipping && !isInDoubt() && std::ranges::find(flippable, site.expr) == flippable.end())
    flippable.push_back(site.expr);
  return outcome;
}

void World::note(ir::Site site, std::string_view reason) {
  constexpr size_t mostNotes = 3;
  if (isDraining() || outcome_.notes.size() >= mostNotes) return;
  std::string text = reasonAt(program_, site, reason);
  if (std::ranges::find(outcome_.notes, text) == outcome_.notes.end()) outcome_.notes.push_back(std::move(text));
}

void World::doubt(ir::Site site, std::string_view reason, bool isLasting, Lack lack) {
  if (!isInDoubt()) {
    note(site, reason);
    doubt_ = reasonAt(program_, site, reason) + remedyFor(program_, lack);
    traffic_.retract();
    certainty_ = Certainty::Doubtful;
  }
  outcome_.wasInDoubt = true;
  isDoubtLasting_ |= isLasting;
}

void World::namesRank(int64_t number) {
  constexpr int64_t highestRunnable = 15;
  if (number <= highestRunnable) outcome_.highestNamedRank = std::max<int64_t>(outcome_.highestNamedRank, number);
}

void World::loseMessages() {
  if (isDraining()) {
    end(Outcome::Ending::GaveUp);
    return;
  }
  explainStalls();
  certainty_ = Certainty::MessagesLost;
  for (Rank& each : ranks_) {
    for (auto* queue : {&each.unmatchedSends, &each.unmatchedReceives}) {
      for (Operation* operation : *queue) abandon(*this, *operation);
      queue->clear();
    }
  }
}

void World::everyoneMet() {
  if (!isInDoubt() || isDoubtLasting_ || openGatherings > 0 || isDraining()) return;
  for (const Rank& each : ranks_) {
    if (!std::ranges::all_of(each.activeRequests, &Request::isUntracked)) return;
  }
  loseMessages();
  certainty_ = Certainty::Sure;
}

std::string World::assumptions(ir::Site reader) const {
  const auto line = [&](ir::Site site) { return lineReference(site, reader); };
  std::vector<std::string> parts;
  for (const Inputs::Input& input : inputs_.all()) {
    if (input.isDefault || (!input.site && input.kind != Inputs::Kind::ArgumentCount)) continue;
    const std::string value = std::to_string(input.value);
    switch (input.kind) {
      case Inputs::Kind::ArgumentCount:
        parts.push_back("the program gets " + std::to_string(input.value - 1) +
                        (input.value == 2 ? " argument" : " arguments"));
        break;
      case Inputs::Kind::Number:
        parts.push_back((input.variable.empty() ? "the input on " : "`" + input.variable + "`, read on ") +
                        line(input.site) + (input.variable.empty() ? " is " : ", is ") + value);
        break;
      case Inputs::Kind::Option: parts.push_back(shortQuoteReference(input.site, "an option") + " is " + value); break;
      case Inputs::Kind::FileStatus: parts.push_back("the file operation on " + line(input.site) + " fails"); break;
    }
  }
  parts.erase(std::ranges::unique(parts).begin(), parts.end());
  constexpr size_t mostNamed = 3;
  if (parts.size() > mostNamed) parts.erase(parts.begin(), parts.end() - mostNamed);
  if (latestChoice_)
    parts.push_back("the condition on " + line(latestChoice_->first) +
                    (latestChoice_->second ? " holds" : " is false"));
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? " (if " : " and ") + part;
  return text.empty() ? text : text + ")";
}

Fault World::phrase(RuleId rule, Complaint complaint) const {
  const std::string assumed = madeUp_ ? " (in a run of `" + scenario_.start.function->displayName.str() + "` by itself)"
                                      : assumptions(complaint.parties.front().site);
  const std::string scene = "With " + std::to_string(size()) + (size() == 1 ? " rank, " : " ranks, ");
  const bool isCertain = complaint.isCertain && assumed.empty() && outcome_.notes.empty();
  return {rule, isCertain, size(), scene + complaint.text + assumed, std::move(complaint.parties)};
}

void World::record(RuleId rule, Complaint complaint) {
  if (madeUp_ && bases_.at(rule) != Basis::Exchange) return recordMadeUp(rule, std::move(complaint));
  if (complaint.isRefused && inspected_ && handlesFailure(*this, *inspected_)) {
    if (!isInDoubt()) running_->failure = phrase(rule, std::move(complaint));
    if (canJudge(*inspected_)) traffic().judge(inspected_->site);
    inspected_ = nullptr;
    return;
  }
  if (complaint.isRefused && !inspected_) return;
  const bool isRunning = phase_ == Phase::Running;
  if (isInDoubt() && isRunning && (!complaint.isLocal || isDoubtLasting_)) {
    if (complaint.endsRun) doubt({}, {}, !complaint.send);
    return;
  }
  const Operation* send = complaint.send;
  const bool endsRun = complaint.endsRun;
  Fault fault = phrase(rule, std::move(complaint));
  if (endsRun && isRunning && (send || !history_.stalls.empty())) {
    suspectedFault_ = std::move(fault);
    history_.mismatchedSend = send;
    enter(Phase::Draining);
    return;
  }
  const auto isSamePlace = [&](const Fault& other) { return other.parties.front().site == fault.parties.front().site; };
  if (endsRun || std::ranges::none_of(outcome_.faults, isSamePlace)) outcome_.faults.push_back(std::move(fault));
  if (endsRun) {
    enter(Phase::Over);
    outcome_.ending = Outcome::Ending::Faulted;
  }
}

void World::end(Outcome::Ending ending) {
  if (isOver()) return;
  explainStalls();
  if (!isOver()) outcome_.ending = ending;
  enter(Phase::Over);
}

void World::enter(Phase phase) {
  MPILS_ASSERT(!isOver() || phase == Phase::Over);
  MPILS_ASSERT(phase != Phase::Running || phase_ == Phase::Explaining);
  phase_ = phase;
}

void World::explainStalls() {
  if (isOver()) return;
  const bool wasDraining = isDraining();
  enter(Phase::Explaining);
  const std::vector<Standstill> standstills = diagnose(*this, history_);
  const bool isExplained = std::ranges::any_of(
      standstills, [](const Standstill& each) { return each.cause != Standstill::Cause::NeedsBuffering; });
  for (const Standstill& standstill : standstills) {
    if (!isExplainedByLostCall(*this, standstill)) {
      tell(&Monitor::onStandstill, standstill);
    } else if (standstill.cause != Standstill::Cause::NeedsBuffering) {
      constexpr std::string_view reason =
          "an MPI call that is inactive or could not be parsed may be this call's counterpart";
      note(standstill.blamed->call->site, reason);
      outcome_.whyCutShort = reasonAt(program_, standstill.blamed->call->site, reason) +
                             "; give the macros and folders of your build as `flags` in mpils.toml";
    }
  }
  if (suspectedFault_ && !isExplained) {
    outcome_.faults.push_back(std::move(*suspectedFault_));
    outcome_.ending = Outcome::Ending::Faulted;
  } else if (!isOver() && (wasDraining || isExplained)) {
    outcome_.ending = Outcome::Ending::GaveUp;
  }
  enter(isOver() || wasDraining || isExplained ? Phase::Over : Phase::Running);
  suspectedFault_.reset();
  history_ = {};
}

}  // namespace mpils::ranks
