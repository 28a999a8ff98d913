#include "inference/encoding/surroundings.h"

#include <set>
#include <utility>

#include "inference/encoding/echoes.h"

namespace mpils::inference {
namespace {

/// How many calls deep a wrapper still counts as doing what it wraps.
constexpr int wrapperDepth = 3;
constexpr size_t maxCalleeTokens = 28;

void addEcho(std::vector<Echo>& tally, const Echo& echo, int times) {
  const auto found = std::ranges::find(tally, echo.routine, &Echo::routine);
  (found == tally.end() ? tally.emplace_back(echo.context, echo.routine, 0) : *found).count += times;
}

}  // namespace

Surroundings::Surroundings(const ir::Program& program, Sketchbook& book) : book_(book) {
  for (const auto& unit : program.units) enrol(*unit);
  followWrappers();
  for (const Member* caller : callers_) {
    for (const Echo& echo : caller->digest->echoes) addEcho(echoes_[echo.context], echo, 1);
  }
}

/// Only files with MPI calls say how names are used: a corpus holds no others.
void Surroundings::enrol(const ir::Unit& unit) {
  std::set<Name> filesWithMpi;
  std::vector<std::pair<const Sketchbook::Function*, Member*>> added;
  for (const auto& function : unit.functions) {
    const auto [entry, isNew] = members_.try_emplace(function->name, function.get(), function.location.path);
    if (!isNew) continue;
    Member& member = entry->second;
    member.digest = book_.digestOf(function, false);
    added.emplace_back(&function, &member);
    for (const mpi::RoutineId id : member.digest->routines)
      member.purposes |= 1U << static_cast<int>(purposeOf(mpi::routine(id)));
    if (!member.purposes) continue;
    callers_.push_back(&member);
    filesWithMpi.insert(function.location.path);
  }
  for (const auto& [function, member] : added) {
    if (!filesWithMpi.contains(member->path)) continue;
    member->digest = book_.digestOf(*function, true);
    for (const Digest::Named& named : member->digest->names) usages_[named.name].push_back({member->function, &named});
  }
}

void Surroundings::followWrappers() {
  for (int round = 0; round < wrapperDepth; ++round) {
    std::vector<std::pair<Member*, uint32_t>> reached;
    for (auto& [name, member] : members_) {
      for (const Name callee : member.digest->callees) {
        const auto found = members_.find(callee);
        if (found != members_.end() && found->second.purposes) reached.emplace_back(&member, found->second.purposes);
      }
    }
    for (const auto& [member, purposes] : reached) member->purposes |= purposes;
  }
}

Sketch Surroundings::sketchOf(const Sketchbook::Function& function, FileText& text) const {
  const std::shared_ptr<const Draft> draft = book_.draftOf(function, text);
  Sketch sketch = draft->sketch;
  describeNeighbours(sketch.steps.front(), function);
  for (Step& step : sketch.steps) describeCallees(step);
  for (size_t id = 0; id < draft->names.size(); ++id) describeName(sketch.operands[id], draft->names[id], *function);
  sketch.echoes = echoesFor(sketch, *function);
  return sketch;
}

bool Surroundings::hasMpiBeside(const ir::PlacedFunction& function) const {
  return std::ranges::any_of(callers_, [&](const Member* caller) {
    return caller->path == function.location.path && caller->function->name != function->name;
  });
}

void Surroundings::describeNeighbours(Step& entry, const ir::PlacedFunction& function) const {
  std::set<Token> tokens;
  for (const Member* caller : callers_) {
    if (caller->function->name == function->name) continue;
    const bool isBeside = caller->path == function.location.path;
    for (const mpi::RoutineId id : caller->digest->routines) {
      const mpi::Routine& routine = mpi::routine(id);
      if (isBeside) tokens.insert(token("file does", purposeOf(routine)));
      if (communicates(routine)) tokens.insert(token("others call", routine.name, isBeside));
    }
  }
  entry.calleeTokens.assign(tokens.begin(), tokens.end());
}

void Surroundings::describeCallees(Step& step) const {
  for (const Name name : std::exchange(step.callees, {})) {
    if (step.calleeTokens.size() >= maxCalleeTokens || step.tokens.size() >= maxCalleeTokens) break;
    const auto found = members_.find(name);
    addWords(step.tokens, "callee", (found == members_.end() ? name : found->second.function->displayName).str());
    if (found == members_.end()) continue;
    step.calleeTokens.push_back(token("known callee", found->second.purposes != 0));
    for (size_t purpose = 0; purpose < purposeCount; ++purpose) {
      if (found->second.purposes >> purpose & 1) step.calleeTokens.push_back(token("callee does", purpose));
    }
  }
}

void Surroundings::describeName(Operand& operand, Name name, const ir::Function& function) const {
  const auto found = usages_.find(name);
  if (found == usages_.end()) return;
  for (const auto& [user, named] : found->second) {
    if (user->name == function.name) continue;
    operand.elsewhere.roles |= named->roles;
    if (!operand.isShared()) continue;
    operand.elsewhere.traffic |= named->traffic;
    operand.elsewhere.sentMinusReceived += named->sentMinusReceived;
  }
}

/// Only for the contexts that the sketch has, or would have without one of its calls.
std::vector<Echo> Surroundings::echoesFor(const Sketch& sketch, const ir::Function& function) const {
  const std::vector<Echo> own = echoesOf(sketch);
  std::map<uint32_t, std::vector<Echo>> tallies;
  for (const Echo& echo : own) {
    const auto found = echoes_.find(echo.context);
    if (found != echoes_.end() && (found->second.size() > 1 || found->second.front().routine != noRoutine))
      tallies.insert(*found);
  }
  if (const auto self = members_.find(function.name); self != members_.end()) {
    for (const Echo& echo : self->second.digest->echoes) {
      if (const auto found = tallies.find(echo.context); found != tallies.end()) addEcho(found->second, echo, -1);
    }
  }
  std::vector<Echo> echoes;
  for (const auto& [context, tally] : tallies)
    std::ranges::copy_if(tally, std::back_inserter(echoes), [](const Echo& echo) { return echo.count > 0; });
  std::ranges::stable_partition(echoes, [](const Echo& echo) { return echo.routine != noRoutine; });
  return echoes;
}

}  // namespace mpils::inference
