#include "analysis/ranks/runner.h"

#include <algorithm>

#include "analysis/ranks/world/world.h"
#include "analysis/store/culprit.h"
#include "analysis/store/memo.h"

namespace mpils::ranks {
namespace {

uint64_t hashOf(const Scenario& scenario) {
  uint64_t hash = mix(scenario.rankCount, scenario.buffersSends, identityOfNode(scenario.flippedCondition));
  hash = mix(hash, identityOfNode(scenario.start.target), static_cast<uint64_t>(scenario.start.neighbours));
  for (const auto& [key, value] : scenario.witnesses) hash = mix(hash, key, value);
  for (const size_t choice : scenario.wildcardChoices) hash = mix(hash, choice);
  return hash;
}

}  // namespace

Runner::Runner(const SlicedProgram& program, const Options& options, std::span<const MonitorMaker> monitors)
    : program_(program), options_(options), monitors_(monitors), outline_(std::make_unique<Outline>(program)) {}

Runner::~Runner() {
  const std::scoped_lock lock(mutex_);
  isClosing_ = true;
  stopAhead_.request_stop();
  changed_.notify_all();
}

std::shared_ptr<const Run> Runner::get(const Scenario& scenario) {
  {
    std::unique_lock lock(mutex_);
    std::erase(expected_, scenario);
    const std::stop_callback relay(options_.stop, [source = stopAhead_]() mutable { source.request_stop(); });
    changed_.wait(lock, [&] { return ahead_ != scenario; });
  }
  return recall(scenario, *outline_, options_.stop);
}

void Runner::expect(std::vector<Scenario> scenarios) {
  if (!options_.hasSpareThread || options_.hasOwnMonitors) return;
  const std::scoped_lock lock(mutex_);
  if (ahead_ && std::erase(scenarios, *ahead_) == 0) stopAhead_.request_stop();
  expected_ = std::move(scenarios);
  if (!spare_.joinable()) spare_ = std::jthread([this] { workAhead(); });
  changed_.notify_all();
}

void Runner::workAhead() {
  Outline outline(program_);
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return isClosing_ || !expected_.empty(); });
    if (isClosing_) return;
    ahead_ = std::move(expected_.back());
    expected_.pop_back();
    stopAhead_ = {};
    const std::stop_token stop = stopAhead_.get_token();
    lock.unlock();
    std::shared_ptr<const Run> run;
    try {
      run = recall(*ahead_, outline, stop);
    } catch (const std::exception&) {
      // Whoever needs this run meets the failure again, and reports it.
      run = nullptr;
    }
    lock.lock();
    ready_.push_back(std::move(run));
    ahead_.reset();
    changed_.notify_all();
  }
}

uint64_t Runner::surroundingsOf(const Run& run) const {
  uint64_t hash = 0;
  if (!run.scenario.start.function) return hash;
  for (const auto& slice : run.slices) hash += program_.surroundingsOf(*slice);
  return hash;
}

std::shared_ptr<const Run> Runner::recall(const Scenario& scenario, Outline& outline,
                                          const std::stop_token& stop) const {
  if (options_.hasOwnMonitors) return perform(scenario, outline, stop);
  const auto holds = [&](const Run& run) {
    return run.scenario == scenario &&
           std::ranges::all_of(run.slices, [&](const auto& slice) { return program_.has(*slice); }) &&
           std::ranges::all_of(run.outcome.filesRead,
                               [&](auto& file) { return givenRunOf(scenario)->read(file.first) == file.second; }) &&
           run.surroundings == surroundingsOf(run) && std::ranges::all_of(run.outcome.contents, [&](auto& each) {
             return contentOf(program_.facts(), each.first) == each.second;
           });
  };
  const ir::Function* start = scenario.start.function;
  return store::memoOf<std::pair<uint64_t, uint64_t>, Run>(store::Work::Run)
      .get({start ? identityOfNode(start) : program_.environmentHash(), hashOf(scenario)}, holds,
           [&] { return perform(scenario, outline, stop); });
}

std::shared_ptr<const Run> Runner::perform(const Scenario& scenario, Outline& outline,
                                           const std::stop_token& stop) const {
  const worker::Suspect program(store::culpritOf(program_.original()));
  const Slice& entry =
      *program_.sliceBehind(scenario.start.function ? *scenario.start.function : *program_.code().entry);
  const worker::Suspect function(store::culpritOf(*entry.original));
  World world(program_, outline, scenario, givenRunOf(scenario), stop);
  for (const MonitorMaker& monitor : monitors_) world.add(monitor.make(), monitor.rule, monitor.basis);
  Outcome outcome = world.run();
  if (stop.stop_requested()) return nullptr;
  auto run = std::make_shared<Run>(scenario, std::move(outcome), std::move(world.inputs()));
  run->slices.push_back(entry.code);
  for (const ir::Function* function : run->outcome.entered)
    run->slices.push_back(program_.sliceBehind(*function)->code);
  run->surroundings = surroundingsOf(*run);
  run->units = program_.original().units;
  return run;
}

}  // namespace mpils::ranks
