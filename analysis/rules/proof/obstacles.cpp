#include "analysis/rules/proof/obstacles.h"

#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/flow/spread_algebra.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/lost_code.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using mpi::Operation;
using mpi::Role;

std::string describe(const Context& context, const UnreadPassage& passage, const ir::Site& reader) {
  const std::string line = lineOf(context, passage.extent, reader);
  switch (passage.kind) {
    case UnreadPassage::Kind::Branch: return "the code on " + line + " is not in every build";
    case UnreadPassage::Kind::Macro: return "the macro on " + line + " is not the same in every build";
    case UnreadPassage::Kind::Threads: return "the directive on " + line + " brings in threads or a device";
    case UnreadPassage::Kind::Handler: return "an exception may lead to a handler of the code on " + line;
    case UnreadPassage::Kind::Hidden: return "the code from " + line + " on has a jump or call that isn't followed";
  }
  return {};
}

bool joinsGroups(const mpi::Routine& routine) {
  return routine.operation == Operation::IntercommCreate || routine.operation == Operation::Spawn ||
         (routine.operation == Operation::Other && routine.has(Role::NewComm));
}

template <class Test>
bool hasCall(const Context& context, Test test) {
  return std::ranges::any_of(context.facts.mpiCalls(), [&](auto& call) { return test(*ir::routineOf(*call.expr)); }) ||
         ir::hasLostCall(context.program, test);
}

/// Whether the call is surely not on an inter-communicator, where collectives mean something else.
bool isWithinOneGroup(const View& view, const ir::Site& call) {
  const Context context = view.context();
  const flow::Identity comm = flow::identityOf(context.facts, call, Role::Comm);
  // Between two groups, some rank would have to name MPI_ROOT, and none may work in place.
  if (comm.number() || isConstant(ir::argumentOf(*call.expr, Role::SendBuffer), mpi::Meaning::InPlace)) return true;
  const bool isGrid = std::ranges::any_of(context.facts.mpiCalls(), [&](const ir::Site& other) {
    return ir::routineOf(*other.expr)->category == mpi::Category::Topology && comm == flow::symbolFor(other.expr);
  });
  if (isGrid) return true;
  if (hasCall(context, joinsGroups)) return false;
  return flow::identityOf(context.facts, call, Role::Root).number() >= 0 ||
         (!view.servesOtherPrograms(*call.function) && !callsMissingCode(context.facts));
}

/// A tool may wrap a routine by way of the profiling interface.
bool isRedefined(const ir::Program& program, const mpi::Routine& routine) {
  const std::string name = "P" + std::string(routine.name), upper = upperCase(name), lower = lowerCase(name);
  return std::ranges::any_of(program.sources, [&](const auto& source) {
    const std::string& text = source.second->bytes();
    return text.find(name) != text.npos || text.find(upper) != text.npos || text.find(lower) != text.npos;
  });
}

/// Whether the call has buffers, and all are whole local variables.
bool movesOnlyLocals(const flow::Facts& facts, const ir::Site& call) {
  const auto buffers = ir::routineOf(*call.expr) ? ir::buffersOf(*call.expr) : std::vector<ir::BufferArgument>();
  return !buffers.empty() && std::ranges::all_of(buffers, [&](const ir::BufferArgument& buffer) {
    const flow::Region* region = facts.targetOf(*call.function, *buffer.address);
    return region && region->kind == flow::RegionKind::Local;
  });
}

bool isTouched(const Location& place, const Fix& fix) {
  return std::ranges::any_of(fix.edits, [&](const Edit& edit) {
    return edit.where.path == place.path && edit.where.begin < place.end && place.begin < edit.where.end;
  });
}

}  // namespace

std::string obstacleAt(const View& view, const ir::Site& call) {
  const Context context = view.context();
  const flow::Facts& facts = context.facts;
  const ir::Function& function = *call.function;
  if (function.hasErrors) return "some of the function's code was lost to errors";
  if (const UnreadPassage* passage = view.passageAt(function, context.program.locate(call)))
    return describe(context, *passage, call);
  for (const ir::Expr& argument : call.expr->operands) {
    const flow::Effects& effects = facts.effectsOf(function, argument);
    if (!effects.writes.empty() || effects.does != flow::Behaviour())
      return "evaluating an argument of the call on " + lineOf(context, context.program.locate(call), call) +
             " has effects of its own";
  }
  const flow::Effects& effects = facts.effectsOf(function, *call.expr);
  const mpi::Routine* routine = ir::routineOf(*call.expr);
  if (routine && isRedefined(context.program, *routine)) return "the program has its own " + std::string(routine->name);
  if (view.hasHiddenCalls() && !movesOnlyLocals(facts, call))
    return "a FINAL procedure, defined I/O or an attribute runs code that isn't followed";
  for (const ir::BufferArgument& buffer : routine ? ir::buffersOf(*call.expr) : std::vector<ir::BufferArgument>()) {
    if (facts.isExposed(facts.targetOf(function, *buffer.address)))
      return "`" + nameOf(context.program, function, *buffer.address) + "` may be reached under another name";
  }
  if (!routine && touchesExposed(facts, effects)) return "its data may be reached under another name";
  if (ir::hasLostCall(context.program,
                      [](const mpi::Routine& lost) { return lost.category == mpi::Category::OneSided; }))
    return "another build has windows, whose accesses this call may order";
  if (!effects.does.collective) return {};
  if (!context.program.entry) return "no caller is at hand to show that all ranks make the collective at this call";
  return !routine || isWithinOneGroup(view, call) ? "" : "the communicator may be an inter-communicator";
}

const UnreadPassage* passageAmong(const View& view, const ir::Function& function, const Fix& fix) {
  const Location body = view.context().program.locate(function, function.bodySpan);
  for (const Edit& edit : fix.edits) {
    const bool isDeclaration = edit.where.path == body.path && edit.where.end <= body.begin;
    if (const UnreadPassage* passage = isDeclaration ? nullptr : view.passageAt(function, edit.where)) return passage;
  }
  return nullptr;
}

std::string obstacleTo(const View& view, const ir::Site& call, const Fix& fix) {
  const Context context = view.context();
  if (const UnreadPassage* passage = passageAmong(view, *call.function, fix)) return describe(context, *passage, call);
  for (const ir::Site& other : context.facts.mpiCalls()) {
    if (other.function != call.function || !isTouched(context.program.locate(other), fix)) continue;
    if (std::string obstacle = obstacleAt(view, other); !obstacle.empty()) return obstacle;
  }
  return {};
}

}  // namespace mpils::rules
