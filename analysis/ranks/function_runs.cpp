#include "analysis/ranks/function_runs.h"

#include <algorithm>
#include <set>

#include "analysis/base/parallel.h"
#include "analysis/ir/walk.h"
#include "analysis/ranks/publish.h"
#include "analysis/ranks/references.h"

namespace mpils::ranks {
namespace {

constexpr size_t mostRunsOfFunction = 12;

class FunctionRuns {
 public:
  FunctionRuns(const SlicedProgram& program, const Options& options, std::span<const MonitorMaker> monitors,
               const ir::Function& function)
      : program_(program), monitors_(monitors), runner_(program, options, monitors) {
    scenario_.start.function = &function;
    const ir::Function& original = *program.sliceBehind(function)->original;
    for (uint32_t index = 0; index < function.parameterCount; ++index) {
      const ir::Variable& parameter = function.locals[index];
      const bool isInteger = ir::isInteger(parameter.isReference ? parameter.type->element : parameter.type);
      scenario_.start.parameters.push_back(isInteger ? contentOf(program.facts(), {&original, {}, index}) : Content());
    }
  }

  void explore(std::span<const ir::Expr* const> targets) {
    const Run* first = perform(scenario_);
    if (first) addExchangeFaults(*first);
    for (const ir::Expr* target : targets) {
      const auto hasMadeIt = [&](const auto& run) { return run->outcome.traffic.calls.contains(target); };
      if (runs.size() == mostRunsOfFunction || std::ranges::any_of(runs, hasMadeIt)) continue;
      Scenario steered = scenario_;
      steered.start.target = target;
      perform(steered);
    }
  }

  std::vector<std::shared_ptr<const Run>> runs;
  std::vector<Fault> faults;

 private:
  bool restsOnExchange(const Fault& fault) const {
    return std::ranges::find(monitors_, fault.rule, &MonitorMaker::rule)->basis == Basis::Exchange;
  }

  static bool isPlain(const Outcome& outcome) {
    return !outcome.wasInDoubt && !outcome.hasWildcards && outcome.highestNamedRank < 2;
  }

  const Run* perform(const Scenario& scenario) {
    std::shared_ptr<const Run> run = runner_.get(scenario);
    if (!run) return nullptr;
    std::ranges::remove_copy_if(run->outcome.faults, std::back_inserter(faults),
                                [&](const Fault& fault) { return restsOnExchange(fault); });
    return runs.emplace_back(std::move(run)).get();
  }

  void addExchangeFaults(const Run& ring) {
    const auto fault =
        std::ranges::find_if(ring.outcome.faults, [&](const Fault& each) { return restsOnExchange(each); });
    if (fault == ring.outcome.faults.end() || !isPlain(ring.outcome)) return;
    if (ring.outcome.hasMadeUpPeers) {
      Scenario other = scenario_;
      other.start.neighbours = Neighbours::Line;
      const Run* line = perform(other);
      if (!line || !isPlain(line->outcome) || std::ranges::count(line->outcome.faults, fault->rule, &Fault::rule) == 0)
        return;
    }
    faults.push_back(*fault);
    faults.back().start = program_.sliceBehind(*scenario_.start.function)->original.get();
  }

  const SlicedProgram& program_;
  std::span<const MonitorMaker> monitors_;
  Runner runner_;
  Scenario scenario_;
};

/// The function's calls that no run of the program has made beyond doubt.
std::vector<const ir::Expr*> openCallsOf(const SlicedProgram& program, const ir::Function& function,
                                         const Report& report) {
  std::vector<const ir::Expr*> calls = function.contents.mpiCalls;
  std::erase_if(calls, [&](const ir::Expr* call) {
    const mpi::Routine& routine = *ir::routineOf(*call);
    const ir::Expr* original = originOf(program, {&function, call}).expr;
    const bool needsCounterpart =
        routine.category == mpi::Category::PointToPoint || routine.category == mpi::Category::Collective;
    return !isStateful(routine) || routine.category == mpi::Category::Environment ||
           (needsCounterpart ? report.judged : report.reached).contains(original);
  });
  return calls;
}

/// What follows a fault may be its consequence.
bool isAtFault(const ir::Function& function, const Report& report) {
  return !report.earlyEnd.empty() && std::ranges::any_of(report.faults, [&](const Fault& fault) {
    const Party& blamed = fault.parties.front();
    return blamed.site.function == &function || std::ranges::count(blamed.callers, &function, &ir::Site::function) > 0;
  });
}

/// Whether it begins or ends an exchange that only its caller holds whole.
bool isPartOfExchange(const ir::Function& function) {
  const auto has = [&](auto test) {
    return std::ranges::any_of(function.contents.mpiCalls,
                               [&](const ir::Expr* call) { return test(*ir::routineOf(*call)); });
  };
  const bool sends = has([](const mpi::Routine& routine) { return routine.has(mpi::Role::Destination); });
  const bool receives = has([](const mpi::Routine& routine) { return routine.has(mpi::Role::Source); });
  const bool posts = has([](const mpi::Routine& routine) { return routine.form == mpi::Form::Nonblocking; });
  return sends != receives ||
         posts != has([](const mpi::Routine& routine) { return routine.category == mpi::Category::Request; });
}

}  // namespace

void runFunctions(const flow::Facts& facts, const SlicedProgram& program, const Options& options,
                  std::span<const MonitorMaker> monitors, Report& report) {
  std::map<Name, std::vector<const ir::Expr*>> targets;
  for (const ir::Function* function : program.code().functions) {
    std::vector<const ir::Expr*> open = openCallsOf(program, *function, report);
    if (open.empty() || isAtFault(*program.sliceBehind(*function)->original, report)) continue;
    targets[function->name] = std::move(open);
    if (!isPartOfExchange(*function)) continue;
    for (const ir::Site& call : facts.callersOf(*program.sliceBehind(*function)->original))
      targets[call.function->name];
  }
  const std::vector entries(targets.begin(), targets.end());
  std::vector<std::optional<FunctionRuns>> results(entries.size());
  forEachIndex(entries.size(), options.hasSpareThread ? 2 : 1, [&](size_t index) {
    const ir::Function& function = *program.code().function(entries[index].first);
    if (!function.hasErrors)
      results[index].emplace(program, options, monitors, function).explore(entries[index].second);
  });
  std::set<const ir::Expr*> blamed;
  for (std::optional<FunctionRuns>& result : results) {
    if (!result) continue;
    report.kept.insert(report.kept.end(), result->runs.begin(), result->runs.end());
    for (const Fault& fault : result->faults) {
      if (blamed.insert(fault.parties.front().site.expr).second)
        report.functionFaults.push_back(publish(program, fault));
    }
  }
}

}  // namespace mpils::ranks
