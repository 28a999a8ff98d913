#include "analysis/ranks/explore.h"

#include <algorithm>
#include <deque>
#include <set>

#include "analysis/ir/walk.h"
#include "analysis/ranks/function_runs.h"
#include "analysis/ranks/monitor.h"
#include "analysis/ranks/publish.h"
#include "analysis/ranks/references.h"
#include "analysis/ranks/world/reasons.h"

namespace mpils::ranks {
namespace {

using Ending = Outcome::Ending;

/// The first rank counts always run. Later ones, and the variations on a run, only while these budgets last.
constexpr uint64_t stepsForRankCounts = 16'000'000;
constexpr uint64_t stepsForVariations = 500'000;
constexpr uint64_t stepsForWildcards = 4'000'000;
/// Past these steps, the counts from this one up run only if more ranks have led to more calls so far.
constexpr uint64_t stepsOfShortRuns = 400'000;
constexpr int firstLargeCount = 5;
constexpr int mostRepairs = 16;
constexpr size_t mostInputVariations = 16;
constexpr size_t mostWildcardVariations = 24;
constexpr size_t rankCountsWithVariations = 2;

/// A run, with the part of its outcome that exploring may change.
struct Attempt {
  const Scenario& scenario() const { return run->scenario; }
  const Outcome& outcome() const { return run->outcome; }

  std::shared_ptr<const Run> run;
  std::vector<Fault> faults;
  std::vector<Witnesses> repairs;     ///< Inputs that might get past the guard that refused this run.
  std::vector<Witnesses> variations;  ///< Inputs that take some other branch the other way.
};

/// Ending without any communication is how programs print their usage.
bool wasRefused(const Outcome& outcome) {
  return outcome.ending == Ending::Rejected || (outcome.ending == Ending::Finished && !outcome.hasCommunicated);
}

/// Such a program is edited in no time whatever it runs, so it gets the costlier runs too.
bool isSmall(const SlicedProgram& program) {
  constexpr size_t mostNodes = 3000;
  size_t nodes = 0;
  for (const auto& slice : program.slices()) nodes += slice->origins.size();
  return nodes <= mostNodes;
}

struct Stopped {};

class Explorer {
 public:
  Explorer(const SlicedProgram& program, const Options& options, std::span<const MonitorMaker> monitors)
      : program_(program), options_(options), runner_(program, options, monitors) {}

  Report run() {
    if (!program_.traitsOf(*program_.code().entry).communicates) return {};
    if (options_.givenRuns.empty()) exploreRankCounts(options_.rankCounts);
    for (size_t index = 0; index < options_.givenRuns.size(); ++index) {
      givenRun_ = index;
      const std::optional<int> count = options_.givenRuns[index].rankCount;
      exploreRankCounts(count ? std::vector{*count} : options_.rankCounts);
    }
    if (viable_ == 0) note(refusal_ + " with every rank count and input that was tried");
    blameRankCount();
    explainEarlyEnd();
    std::ranges::sort(report_.finishedRankCounts);
    return publish(program_, std::move(report_), runs_);
  }

 private:
  void exploreRankCounts(const std::vector<int>& given) {
    givenCounts_ = given;
    counts_.assign(given.begin(), given.end());
    if (counts_.empty()) counts_ = {2, 4, 3, 1, 5, 8};
    std::deque<int> lastResorts;
    if (given.empty()) lastResorts = {6, 9, 7, 12, 16, 10};
    std::set<int> tried;
    while (!options_.stop.stop_requested() && (!counts_.empty() || (viable_ == 0 && !lastResorts.empty()))) {
      auto& source = counts_.empty() ? lastResorts : counts_;
      const int count = source.front();
      source.pop_front();
      if (isFutile(count, steps_) || !tried.insert(count).second) continue;
      if (givenCounts_.empty() && steps_ > stepsForRankCounts) {
        note("larger rank counts were left out, as the runs are long");
        break;
      }
      if (tried.size() == 1) announce({}, 0);
      report_.triedRankCounts.push_back(count);
      const int named = exploreRankCount(count);
      highestNamed_ = std::max(highestNamed_, named);
      if (named >= count && givenCounts_.empty()) counts_.push_back(named + 1);
    }
  }

  bool isFutile(int count, uint64_t steps) const {
    // Options that were fitted to the rank count put the ranks in a row, of which three show all that more would.
    constexpr int shortestRow = 3;
    if (!defaults_.empty() && givenCounts_.empty() && count > shortestRow && workingCounts_ > 0 &&
        steps > stepsOfShortRuns)
      return std::ranges::count(options_.dueCounts, count) == 0;
    // Three ranks have shown what an odd count does, while eight are the first to make a cube.
    const bool mayShowMore =
        (hasGrown_ && count != firstLargeCount) || std::ranges::count(options_.dueCounts, count) > 0;
    return count >= firstLargeCount && givenCounts_.empty() && steps > stepsOfShortRuns && !mayShowMore &&
           workingCounts_ >= 2 && highestNamed_ < firstLargeCount - 1;
  }

  /// Notes whether a further rank count has paired calls that the earlier ones didn't.
  void noteGrowth(const Outcome& outcome) {
    for (const auto& [call, record] : outcome.traffic.calls) {
      if (!record.doubt) continue;
      const bool isNew = madeCalls_.insert(call).second;
      const bool isNewlyJudged = record.isJudged && judgedCalls_.insert(call).second;
      hasGrown_ |= workingCounts_ > 0 && (isNew || isNewlyJudged);
    }
    ++workingCounts_;
  }

  Scenario baseScenario(int count) const {
    // Inputs that have got past the guards once are likely to again.
    return {.rankCount = count,
            .isRankCountGiven = !givenCounts_.empty(),
            .witnesses = acceptedWitnesses_,
            .givenRun = givenRun_,
            .arguments = givenRun_ ? options_.givenRuns[*givenRun_].arguments : std::vector<std::string>(),
            .options = defaults_};
  }

  /// `variations`, then the rank counts that the budget is likely to leave room for.
  void announce(std::vector<Scenario> variations, uint64_t stepsPerRank) {
    uint64_t steps = steps_;
    for (const int count : counts_) {
      if (givenCounts_.empty() && steps > stepsForRankCounts) break;
      if (isFutile(count, steps) || (count >= firstLargeCount && workingCounts_ == 0)) continue;
      variations.push_back(baseScenario(count));
      steps += stepsPerRank * count;
    }
    runner_.expect(std::move(variations));
  }

  Attempt perform(const Scenario& scenario, bool wantsVariations = false) {
    Attempt run{runner_.get(scenario)};
    if (!run.run) throw Stopped();
    runs_.push_back(run.run);
    run.faults = run.outcome().faults;
    steps_ += run.outcome().steps;
    hasComputedPeers_ |= run.outcome().hasComputedPeers;
    const auto& branches = run.run->inputs.branches();
    const bool isRefused = wasRefused(run.outcome());
    constexpr size_t latestBranches = 3;
    size_t takenBranches = 0;
    for (size_t index = branches.size(); index-- > 0;) {
      // Of a series of checks, the one that has failed is among the last whose test held.
      const bool isLatelyTaken =
          branches[index].isTaken && ++takenBranches <= latestBranches && !scenario.options.empty();
      const bool repairs = isRefused && (index + latestBranches >= branches.size() || isLatelyTaken);
      if (!repairs && (!wantsVariations || branches[index].isGuard || isRefused)) continue;
      if (auto witnesses = run.run->inputs.flip(index))
        (repairs ? run.repairs : run.variations).push_back(std::move(*witnesses));
    }
    std::ranges::reverse(run.variations);
    std::erase_if(run.repairs, [&](const Witnesses& each) {
      return !triedWitnesses_.emplace(run.scenario().rankCount, each).second;
    });
    return run;
  }

  /// Takes the defaults behind the test that refused a run for inputs. False if there are no new ones.
  bool addDefaultsBehind(const Outcome& outcome) {
    const size_t before = defaults_.size();
    if (givenRun_ || !wasRefused(outcome) || !outcome.decidingTest) return false;
    for (const flow::Holder& option : optionsBehind(program_.facts(), originOf(program_, outcome.decidingTest)))
      defaults_.insert(hash_value(option));
    return defaults_.size() > before;
  }

  Attempt performAccepted(Scenario first, bool wantsVariations) {
    Attempt run = perform(first, wantsVariations);
    if (addDefaultsBehind(run.outcome())) {
      first.options = defaults_;
      run = perform(first, wantsVariations);
    }
    std::vector<Witnesses> untried;
    for (int attempt = 0; attempt < mostRepairs && steps_ < stepsForRankCounts; ++attempt) {
      if (!wasRefused(run.outcome())) break;
      untried.insert(untried.end(), run.repairs.rbegin(), run.repairs.rend());
      if (untried.empty()) break;
      Scenario scenario = first;
      scenario.witnesses = std::move(untried.back());
      untried.pop_back();
      Attempt next = perform(scenario, wantsVariations);
      if (next.outcome().ending == Ending::Rejected && run.outcome().ending == Ending::Finished) {
        run.repairs = std::move(next.repairs);
      } else {
        run = std::move(next);
      }
    }
    return run;
  }

  /// Returns the highest rank that the program names.
  int exploreRankCount(int count) {
    const bool wantsVariations = viable_ < rankCountsWithVariations && count > 1;
    Attempt base = performAccepted(baseScenario(count), wantsVariations);
    const int named = base.outcome().highestNamedRank;
    if (count > 1) noteEnding(base);
    if (base.outcome().ending == Ending::Rejected && !base.outcome().notes.empty())
      refusal_ = base.outcome().notes.back();
    if (isTooFew(base) ||
        (base.outcome().ending == Ending::Rejected && base.faults.empty() && !base.outcome().hasCommunicated))
      return named;
    if (!wasRefused(base.outcome())) acceptedWitnesses_ = base.scenario().witnesses;
    const bool hasWorked = base.outcome().hasCommunicated || base.outcome().ending == Ending::Faulted;
    if (base.outcome().ending != Ending::Rejected && (hasWorked || viable_ == 0)) ++viable_;
    if (base.outcome().ending == Ending::Finished && hasWorked) report_.finishedRankCounts.push_back(count);
    if (base.outcome().ending != Ending::Rejected && (count > 1 || givenCounts_.size() == 1)) {
      for (const std::string& each : base.outcome().notes) note(each);
    }
    if (count > 1 && base.outcome().hasCommunicated && base.outcome().ending != Ending::Rejected)
      noteGrowth(base.outcome());
    exploreWildcards(base);
    accept(base);
    const std::vector<Scenario> variations = wantsVariations ? variationsOf(base) : std::vector<Scenario>();
    const uint64_t affordable =
        (stepsForVariations - std::min(stepsForVariations, variationSteps_)) / (base.outcome().steps + 1);
    announce({variations.begin(), variations.begin() + std::min<ptrdiff_t>(affordable, std::ssize(variations))},
             base.outcome().steps / count);
    for (const Scenario& scenario : variations) {
      if (!canVary(base, variationSteps_, stepsForVariations)) break;
      Attempt run = perform(scenario);
      variationSteps_ += run.outcome().steps;
      // An unusual input may be one that the program isn't meant for, so only what ends the run counts.
      if (run.outcome().ending != Ending::Faulted || isTooFew(run)) continue;
      run.faults.erase(run.faults.begin(), run.faults.end() - 1);
      accept(run);
    }
    return named;
  }

  std::vector<Scenario> variationsOf(const Attempt& base) const {
    std::vector<Scenario> variations;
    if (base.outcome().ending != Ending::Finished || fatal_) return variations;
    for (const Witnesses& witnesses : base.variations) variations.emplace_back(base.scenario()).witnesses = witnesses;
    for (const ir::Expr* condition : base.outcome().flippableConditions)
      variations.emplace_back(base.scenario()).flippedCondition = condition;
    if (variations.size() > mostInputVariations) variations.resize(mostInputVariations);
    return variations;
  }

  /// Keeps the account of the run that got furthest.
  void noteEnding(const Attempt& run) {
    const Outcome& outcome = run.outcome();
    const bool isTooSmall = isTooFew(run);
    const int progress = isTooSmall ? 1 : wasRefused(outcome) ? 2 : outcome.ending != Ending::Finished ? 3 : 4;
    if (progress <= furthest_) return;
    furthest_ = progress;
    const std::string remedy = "; set `ranks` in mpils.toml to a count that it accepts";
    if (isTooSmall) {
      report_.earlyEnd = "the program needs more ranks than were tried" + remedy;
    } else if (wasRefused(outcome)) {
      const std::string_view reason = outcome.decidingTest
                                          ? "with two ranks or more, the program stops itself on the test {}"
                                          : "with two ranks or more, the program ends before it communicates";
      report_.earlyEnd =
          reasonAt(program_, outcome.decidingTest, reason) + remedy + ", or give it arguments that pass in a [[run]]";
    } else if (outcome.ending == Ending::Finished) {
      report_.earlyEnd.clear();
    } else {
      report_.earlyEnd = outcome.whyCutShort.empty() ? "the runs could not go on" + remedyFor(program_, Lack::Model)
                                                     : outcome.whyCutShort;
    }
  }

  void explainEarlyEnd() {
    if (furthest_ == 0) report_.earlyEnd = "only one rank was tried; add a larger count to `ranks`";
    if (!fatal_ || report_.earlyEnd.empty()) return;
    report_.earlyEnd =
        reasonAt(program_, report_.faults[*fatal_].parties.front().site, "the runs end at a fault; mend that first");
  }

  bool canVary(const Attempt& base, uint64_t spent, uint64_t budget) const {
    return !fatal_ && spent + base.outcome().steps < budget && !options_.stop.stop_requested();
  }

  /// Tries other senders for contested wildcards. If only some orders fail, the race is to blame.
  void exploreWildcards(Attempt& base) {
    if (!base.outcome().hasWildcards) return;
    std::optional<Attempt> failing;
    bool hasPassed = false;
    std::deque<Scenario> queue;
    const auto consider = [&](const Attempt& run) {
      if (run.outcome().ending == Ending::Faulted && !failing) failing = run;
      hasPassed |= run.outcome().ending == Ending::Finished;
      if (!run.scenario().buffersSends) return;
      Scenario next = run.scenario();
      const auto& choicePoints = run.outcome().choicePoints;
      for (size_t index = next.wildcardChoices.size();
           index < choicePoints.size() && queue.size() < mostWildcardVariations; ++index) {
        next.wildcardChoices.push_back(0);
        for (size_t choice = 0; choice < choicePoints[index].candidates; ++choice) {
          next.wildcardChoices.back() = choice;
          if (choice != choicePoints[index].choice) queue.push_back(next);
        }
        next.wildcardChoices.back() = choicePoints[index].choice;
      }
    };
    // Buffered sends allow every match that unbuffered ones do, so the search goes on from those runs only.
    for (const bool prefersLatest : {false, true}) {
      Scenario& buffered = queue.emplace_back(base.scenario());
      buffered.buffersSends = true;
      buffered.prefersLatestSender = prefersLatest;
    }
    consider(base);
    for (size_t runs = 0; runs < mostWildcardVariations && !queue.empty() && !(failing && hasPassed) &&
                          canVary(base, wildcardSteps_, isSmall(program_) ? stepsForWildcards : stepsForVariations);
         ++runs) {
      const Attempt run = perform(queue.front());
      queue.pop_front();
      wildcardSteps_ += run.outcome().steps;
      consider(run);
    }
    if (!failing || !hasPassed || failing->outcome().choicePoints.empty()) return;
    Fault& fault = failing->faults.back();
    const auto& choicePoints = failing->outcome().choicePoints;
    const auto own = std::ranges::find(choicePoints.rbegin(), choicePoints.rend(), fault.parties.front().site,
                                       [](const ChoicePoint& each) { return each.receive.site; });
    const Party& receive = own != choicePoints.rend() ? own->receive : choicePoints.back().receive;
    const std::string where = lineReference(fault.parties.front().site, receive.site);
    const size_t detail = fault.message.find(", ") + 2;
    fault.message = fault.message.substr(0, detail) + "it matters which sender this wildcard receive takes: if " +
                    rankName(receive.rank) + " gets the message of " + rankName(*receive.peer) + " first, then at " +
                    where + ", " + fault.message.substr(detail);
    fault.rule = RuleId::WildcardRace;
    fault.isCertain = false;
    fault.parties.insert(fault.parties.begin(), receive);
    failing->variations = std::move(base.variations);
    base = std::move(*failing);
  }

  /// Whether the run failed only because ranks that the program counts on don't exist.
  static bool isTooFew(const Attempt& run) {
    const Outcome& outcome = run.outcome();
    if (outcome.ending == Ending::TooFewRanks) return true;
    if (outcome.ending != Ending::Faulted || run.scenario().isRankCountGiven) return false;
    const Party& blamed = outcome.faults.back().parties.front();
    // Alone, a rank can only be wrong about messages to itself.
    return run.scenario().rankCount == 1 ? outcome.faults.back().rule != RuleId::Deadlock || blamed.peer != 0
                                         : outcome.highestNamedRank >= run.scenario().rankCount;
  }

  void accept(const Attempt& run) {
    for (const Fault& fault : run.faults) {
      const bool isFatal = run.outcome().ending == Ending::Faulted && &fault == &run.faults.back();
      // A ring that is meant for several ranks makes a lone rank send to itself, which every MPI buffers if it is
      // small.
      const bool isLoneRing =
          fault.rankCount == 1 && !run.scenario().isRankCountGiven && !isFatal && fault.rule == RuleId::Deadlock;
      if (isLoneRing || isInBrokenCode(fault)) continue;
      if (isFatal) failures_.emplace(fault.rankCount, fault);
      // Other rank counts show the same fault from other sides, so only the first that ends a run is kept.
      if ((isFatal && fatal_) ||
          std::ranges::any_of(report_.faults, [&](const Fault& known) { return shareCause(known, fault); }))
        continue;
      if (isFatal) fatal_ = report_.faults.size();
      report_.faults.push_back(fault);
    }
  }

  /// A call that could not be parsed may have set or completed anything in its function.
  bool isInBrokenCode(const Fault& fault) const {
    return std::ranges::any_of(program_.lostCalls(), [&](const LostCall& lost) {
      return lost.isBroken && lost.owner == fault.parties.front().site.function;
    });
  }

  static bool shareCause(const Fault& left, const Fault& right) {
    return std::ranges::any_of(left.parties, [&](const Party& party) {
      return !isIncidental(party) && std::ranges::find(right.parties, party.site, &Party::site) != right.parties.end();
    });
  }

  /// Recognises a program that is right for two ranks, and gives the others no part.
  void blameRankCount() {
    if (!fatal_ || !failures_.contains(3) || !failures_.contains(4) ||
        std::ranges::count(report_.finishedRankCounts, 2) == 0)
      return;
    const bool involvesOthers = std::ranges::any_of(runs_, [](const auto& run) {
      return std::ranges::any_of(run->outcome.traffic.transfers,
                                 [](const Transfer& each) { return each.from >= 2 || each.to >= 2; });
    });
    const Fault& smallest = failures_.at(3);
    const Party& blamed = smallest.parties.front();
    const bool addressesFirstTwo = !hasComputedPeers_ && blamed.peer && blamed.rank >= 2;
    if (involvesOthers || !(addressesFirstTwo || smallest.rule == RuleId::InvalidRank)) return;
    Fault& fault = report_.faults[*fatal_] = smallest;
    fault.rule = RuleId::UnguardedRankCount;
    fault.isCertain = false;
    fault.message = "The program works with exactly 2 ranks and doesn't check for that. " + fault.message;
  }

  void note(const std::string& text) {
    constexpr size_t mostNotes = 4;
    auto& notes = report_.notes;
    if (notes.size() < mostNotes && std::ranges::find(notes, text) == notes.end()) notes.push_back(text);
  }

  const SlicedProgram& program_;
  const Options& options_;
  Runner runner_;
  std::optional<size_t> givenRun_;
  std::vector<int> givenCounts_;
  std::deque<int> counts_;  ///< Those yet to be tried.
  std::vector<std::shared_ptr<const Run>> runs_;
  Report report_;
  std::set<std::pair<int, Witnesses>> triedWitnesses_;
  std::map<int, Fault> failures_;  ///< The first that ended a run, by rank count.
  std::optional<size_t> fatal_;
  bool hasComputedPeers_ = false;
  std::string refusal_ = "the program stops itself";
  Witnesses acceptedWitnesses_;
  std::set<size_t> defaults_;  ///< See Scenario::options.
  size_t viable_ = 0;
  size_t workingCounts_ = 0;  ///< Of two ranks or more.
  std::set<const ir::Expr*> madeCalls_, judgedCalls_;
  bool hasGrown_ = false;
  int highestNamed_ = 0;
  int furthest_ = 0;
  uint64_t steps_ = 0;
  uint64_t variationSteps_ = 0, wildcardSteps_ = 0;
};

/// The real numbers that were cut out may be what decides a message, as where particles leave a cell.
void retryWithFormulas(const SlicedProgram& program, const Options& options, std::span<const MonitorMaker> monitors,
                       Report& report) {
  if (!report.faults.empty() || report.notes.empty() || options.hasOwnMonitors || !isSmall(program)) return;
  const SlicedProgram whole(program.facts(), Formulas::Computed);
  const auto codeOf = [](const std::shared_ptr<const Slice>& slice) { return slice->code.get(); };
  const auto cut = program.slices(), computed = whole.slices();
  if (std::ranges::is_permutation(cut, computed, {}, codeOf, codeOf)) return;
  Report second = Explorer(whole, options, monitors).run();
  std::ranges::copy(computed, std::back_inserter(second.kept));
  std::ranges::move(report.kept, std::back_inserter(second.kept));
  report = std::move(second);
}

}  // namespace

bool isIncidental(const Party& party) {
  const mpi::Routine* routine = party.site ? ir::routineOf(*party.site.expr) : nullptr;
  return !party.site || (routine && routine->operation == mpi::Operation::Finalize);
}

Report explore(const flow::Facts& facts, const Options& options, std::span<const MonitorMaker> monitors) {
  if (!facts.program().entry && facts.mpiCalls().empty()) return {};
  try {
    const SlicedProgram program(facts);
    Report report = program.code().entry ? Explorer(program, options, monitors).run() : Report();
    if (program.code().entry) retryWithFormulas(program, options, monitors, report);
    // Runs that end with nothing in doubt know better than a made-up state.
    const bool isExhaustive = !report.finishedRankCounts.empty() && report.notes.empty();
    if (!options.hasOwnMonitors) runFunctions(facts, program, options, monitors, report);
    if (isExhaustive)
      std::erase_if(report.functionFaults,
                    [&](const Fault& fault) { return report.reached.contains(fault.parties.front().site.expr); });
    for (auto& slice : program.slices()) report.kept.push_back(std::move(slice));
    return report;
  } catch (const Stopped&) {
    return {};
  }
}

}  // namespace mpils::ranks
