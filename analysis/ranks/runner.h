// Makes single runs, or finds them in the store. A run is a function of its scenario, of the program's environment and
// of the slices that it entered, so it holds for every program that agrees on those.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>

#include "analysis/ranks/options.h"
#include "analysis/ranks/scenario.h"
#include "analysis/ranks/slice/sliced_program.h"

namespace mpils::ranks {

class Monitor;
class Outline;

struct MonitorMaker {
  RuleId rule{};
  Basis basis = Basis::Program;
  std::function<std::unique_ptr<Monitor>()> make;
};

struct Run {
  Scenario scenario;
  Outcome outcome;
  Inputs inputs;
  uint64_t surroundings = 0;  ///< Of its slices, if it is a function's.
  /// These own what the sites point to. The units hold the initialisers of globals.
  std::vector<std::shared_ptr<const ir::Function>> slices;
  std::vector<std::shared_ptr<const ir::Unit>> units;
};

class Runner {
 public:
  Runner(const SlicedProgram& program, const Options& options, std::span<const MonitorMaker> monitors);
  ~Runner();

  /// Null if it was stopped.
  std::shared_ptr<const Run> get(const Scenario& scenario);
  /// Says what is likely to be asked for, in that order. A spare thread starts from the far end.
  void expect(std::vector<Scenario> scenarios);

 private:
  std::shared_ptr<const Run> recall(const Scenario& scenario, Outline& outline, const std::stop_token& stop) const;
  std::shared_ptr<const Run> perform(const Scenario& scenario, Outline& outline, const std::stop_token& stop) const;
  const GivenRun* givenRunOf(const Scenario& scenario) const {
    return scenario.givenRun ? &options_.givenRuns.at(*scenario.givenRun) : nullptr;
  }
  uint64_t surroundingsOf(const Run& run) const;
  void workAhead();

  const SlicedProgram& program_;
  const Options& options_;
  std::span<const MonitorMaker> monitors_;
  std::unique_ptr<Outline> outline_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Scenario> expected_;
  std::optional<Scenario> ahead_;  ///< What the spare thread is running.
  std::stop_source stopAhead_;
  std::vector<std::shared_ptr<const Run>> ready_;
  bool isClosing_ = false;
  std::jthread spare_;
};

}  // namespace mpils::ranks
