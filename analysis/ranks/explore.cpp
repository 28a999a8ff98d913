#include "analysis/ranks/explore.h"

#include <algorithm>
#include <deque>
#include <set>

#include "analysis/ir/walk.h"
#include "analysis/ranks/world/reasons.h"
#include "analysis/ranks/world/world.h"

namespace mpils::ranks {
namespace {

using Ending = Outcome::Ending;

constexpr uint64_t stepsPerRank = 2'500'000;
/// The first rank counts always run. Later ones, and the variations on a run, only while these budgets last.
constexpr uint64_t stepsForRankCounts = 16'000'000;
constexpr uint64_t stepsForVariations = 4'000'000;
constexpr int mostRepairs = 16;
constexpr size_t mostInputVariations = 16;
constexpr size_t mostWildcardVariations = 24;
constexpr size_t rankCountsWithVariations = 2;

struct Run {
  Scenario scenario;
  Outcome outcome;
  std::vector<Witnesses> repairs;     ///< Inputs that might get past the guard that refused this run.
  std::vector<Witnesses> variations;  ///< Inputs that take some other branch the other way.
};

/// Ending without any communication is how programs print their usage.
bool wasRefused(const Outcome& outcome) {
  return outcome.ending == Ending::Rejected || (outcome.ending == Ending::Finished && !outcome.hasCommunicated);
}

class Explorer {
 public:
  Explorer(const ir::Program& program, const Options& options, std::span<const MonitorMaker> monitors)
      : program_(program), options_(options), monitors_(monitors), outline_(program) {}

  Report run(FirstFaults onFirstFaults) {
    if (!outline_.of(*program_.entry).communicates) return {};
    std::deque<int> counts(options_.rankCounts.begin(), options_.rankCounts.end());
    if (counts.empty()) counts = {2, 4, 3, 1, 5, 8};
    std::deque<int> lastResorts;
    if (options_.rankCounts.empty()) lastResorts = {6, 9, 7, 12, 16, 10};
    std::set<int> tried;
    while (!options_.stop.stop_requested() && (!counts.empty() || (viable_ == 0 && !lastResorts.empty()))) {
      auto& source = counts.empty() ? lastResorts : counts;
      const int count = source.front();
      source.pop_front();
      if (!tried.insert(count).second) continue;
      if (options_.rankCounts.empty() && steps_ > stepsForRankCounts) {
        note("larger rank counts were left out, as the runs are long");
        break;
      }
      const int named = exploreRankCount(count);
      if (onFirstFaults && !report_.faults.empty()) std::exchange(onFirstFaults, {})(report_.faults);
      if (named >= count && options_.rankCounts.empty()) counts.push_back(named + 1);
    }
    if (viable_ == 0) note(refusal_ + " with every rank count and input that was tried");
    blameRankCount();
    explainEarlyEnd();
    std::ranges::sort(report_.finishedRankCounts);
    return std::move(report_);
  }

 private:
  Run perform(Scenario scenario, bool wantsVariations = false) {
    Run run{std::move(scenario)};
    traffic_.beginRun(run.scenario.rankCount);
    World world(program_, outline_, traffic_, run.scenario, options_.stop);
    for (const MonitorMaker& monitor : monitors_) world.add(monitor.make(), monitor.rule);
    run.outcome = world.run();
    steps_ += run.outcome.steps;
    hasComputedPeers_ |= run.outcome.hasComputedPeers;
    const auto& branches = world.inputs().branches();
    const bool isRefused = wasRefused(run.outcome);
    constexpr size_t latestBranches = 3;
    for (size_t index = branches.size(); index-- > 0;) {
      const bool repairs = isRefused && index + latestBranches >= branches.size();
      if (!repairs && (!wantsVariations || branches[index].isGuard || isRefused)) continue;
      if (auto witnesses = world.inputs().flip(index))
        (repairs ? run.repairs : run.variations).push_back(std::move(*witnesses));
    }
    std::ranges::reverse(run.variations);
    std::erase_if(run.repairs,
                  [&](const Witnesses& each) { return !triedWitnesses_.emplace(run.scenario.rankCount, each).second; });
    return run;
  }

  Run performAccepted(const Scenario& first, bool wantsVariations) {
    Run run = perform(first, wantsVariations);
    std::vector<Witnesses> untried;
    for (int attempt = 0; attempt < mostRepairs && steps_ < stepsForRankCounts; ++attempt) {
      if (!wasRefused(run.outcome)) break;
      untried.insert(untried.end(), run.repairs.rbegin(), run.repairs.rend());
      if (untried.empty()) break;
      Scenario scenario = first;
      scenario.witnesses = std::move(untried.back());
      untried.pop_back();
      Run next = perform(std::move(scenario), wantsVariations);
      if (next.outcome.ending == Ending::Rejected && run.outcome.ending == Ending::Finished) {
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
    // Inputs that have got past the guards once are likely to again.
    Run base = performAccepted({.rankCount = count,
                                .isRankCountGiven = !options_.rankCounts.empty(),
                                .witnesses = acceptedWitnesses_,
                                .stepsPerRank = stepsPerRank},
                               wantsVariations);
    const int named = base.outcome.highestNamedRank;
    if (count > 1) noteEnding(base);
    if (base.outcome.ending == Ending::Rejected && !base.outcome.notes.empty()) refusal_ = base.outcome.notes.back();
    if (isTooFew(base) ||
        (base.outcome.ending == Ending::Rejected && base.outcome.faults.empty() && !base.outcome.hasCommunicated))
      return named;
    if (!wasRefused(base.outcome)) acceptedWitnesses_ = base.scenario.witnesses;
    const bool hasWorked = base.outcome.hasCommunicated || base.outcome.ending == Ending::Faulted;
    if (base.outcome.ending != Ending::Rejected && (hasWorked || viable_ == 0)) ++viable_;
    if (base.outcome.ending == Ending::Finished && hasWorked) report_.finishedRankCounts.push_back(count);
    if (base.outcome.ending != Ending::Rejected && (count > 1 || options_.rankCounts.size() == 1)) {
      for (const std::string& each : base.outcome.notes) note(each);
    }
    exploreWildcards(base);
    accept(base);
    if (!wantsVariations || base.outcome.ending != Ending::Finished) return named;

    std::vector<Scenario> variations;
    for (const Witnesses& witnesses : base.variations) variations.emplace_back(base.scenario).witnesses = witnesses;
    for (const ir::Expr* condition : base.outcome.flippableConditions)
      variations.emplace_back(base.scenario).flippedCondition = condition;
    if (variations.size() > mostInputVariations) variations.resize(mostInputVariations);
    for (const Scenario& scenario : variations) {
      if (!canVary(base)) break;
      Run run = perform(scenario);
      variationSteps_ += run.outcome.steps;
      // An unusual input may be one that the program isn't meant for, so only what ends the run counts.
      if (run.outcome.ending != Ending::Faulted || isTooFew(run)) continue;
      run.outcome.faults.erase(run.outcome.faults.begin(), run.outcome.faults.end() - 1);
      accept(run);
    }
    return named;
  }

  /// Keeps the account of the run that got furthest.
  void noteEnding(const Run& run) {
    const Outcome& outcome = run.outcome;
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
          reasonAt(program_, outcome.decidingTest, reason) + remedy + ", or give its options defaults that pass";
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

  bool canVary(const Run& base) const {
    return !fatal_ && variationSteps_ + base.outcome.steps < stepsForVariations && !options_.stop.stop_requested();
  }

  /// Tries other senders for contested wildcards. If only some orders fail, the race is to blame.
  void exploreWildcards(Run& base) {
    if (!base.outcome.hasWildcards) return;
    std::optional<Run> failing;
    bool hasPassed = false;
    std::deque<Scenario> queue;
    const auto consider = [&](const Run& run) {
      if (run.outcome.ending == Ending::Faulted && !failing) failing = run;
      hasPassed |= run.outcome.ending == Ending::Finished;
      if (!run.scenario.buffersSends) return;
      Scenario next = run.scenario;
      const auto& contests = run.outcome.contests;
      for (size_t index = next.wildcardChoices.size(); index < contests.size() && queue.size() < mostWildcardVariations;
           ++index) {
        next.wildcardChoices.push_back(0);
        for (size_t choice = 0; choice < contests[index].candidates; ++choice) {
          next.wildcardChoices.back() = choice;
          if (choice != contests[index].choice) queue.push_back(next);
        }
        next.wildcardChoices.back() = contests[index].choice;
      }
    };
    // Buffered sends allow every match that unbuffered ones do, so the search goes on from those runs only.
    for (const bool prefersLatest : {false, true}) {
      Scenario& buffered = queue.emplace_back(base.scenario);
      buffered.buffersSends = true;
      buffered.prefersLatestSender = prefersLatest;
    }
    consider(base);
    for (size_t runs = 0; runs < mostWildcardVariations && !queue.empty() && !(failing && hasPassed) && canVary(base);
         ++runs) {
      const Run run = perform(queue.front());
      queue.pop_front();
      variationSteps_ += run.outcome.steps;
      consider(run);
    }
    if (!failing || !hasPassed || failing->outcome.contests.empty()) return;
    Fault& fault = failing->outcome.faults.back();
    const auto& contests = failing->outcome.contests;
    const auto own = std::ranges::find(contests.rbegin(), contests.rend(), fault.parties.front().site,
                                       [](const Contest& each) { return each.receive.site; });
    const Party& receive = own != contests.rend() ? own->receive : contests.back().receive;
    const std::string where =
        ir::describeLine(program_, fault.parties.front().site.location(), receive.site.function->location.path);
    const size_t detail = fault.message.find(", ") + 2;
    fault.message = fault.message.substr(0, detail) + "it matters which sender this wildcard receive takes: if " +
                    rankName(receive.rank) + " gets the message of " + rankName(*receive.peer) + " first, then at " +
                    where + ", " + fault.message.substr(detail);
    fault.rule = RuleId::WildcardRace;
    fault.isCertain = false;
    fault.parties.insert(fault.parties.begin(), receive);
    base.outcome = std::move(failing->outcome);
  }

  /// Whether the run failed only because ranks that the program counts on don't exist.
  static bool isTooFew(const Run& run) {
    const Outcome& outcome = run.outcome;
    if (outcome.ending == Ending::TooFewRanks) return true;
    if (outcome.ending != Ending::Faulted || run.scenario.isRankCountGiven) return false;
    const Party& blamed = outcome.faults.back().parties.front();
    // Alone, a rank can only be wrong about messages to itself.
    return run.scenario.rankCount == 1 ? outcome.faults.back().rule != RuleId::Deadlock || blamed.peer != 0
                                       : outcome.highestNamedRank >= run.scenario.rankCount;
  }

  void accept(const Run& run) {
    for (const Fault& fault : run.outcome.faults) {
      const bool isFatal = run.outcome.ending == Ending::Faulted && &fault == &run.outcome.faults.back();
      // A ring that is meant for several ranks makes a lone rank send to itself, which every MPI buffers if it is
      // small.
      const bool isLoneRing =
          fault.rankCount == 1 && !run.scenario.isRankCountGiven && !isFatal && fault.rule == RuleId::Deadlock;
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
    const Location& function = fault.parties.front().site.function->location;
    return std::ranges::any_of(program_.lostCalls, [&](const ir::LostCall& lost) {
      return lost.reason == ir::LostCall::Reason::ParseError && lost.location.path == function.path &&
             function.contains(lost.location.begin);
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
    const bool involvesOthers =
        std::ranges::any_of(report_.transfers, [](const Transfer& each) { return each.from >= 2 || each.to >= 2; });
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

  const ir::Program& program_;
  const Options& options_;
  std::span<const MonitorMaker> monitors_;
  Outline outline_;
  Report report_;
  Traffic traffic_{report_};
  std::set<std::pair<int, Witnesses>> triedWitnesses_;
  std::map<int, Fault> failures_;  ///< The first that ended a run, by rank count.
  std::optional<size_t> fatal_;
  bool hasComputedPeers_ = false;
  std::string refusal_ = "the program stops itself";
  Witnesses acceptedWitnesses_;
  size_t viable_ = 0;
  int furthest_ = 0;
  uint64_t steps_ = 0;
  uint64_t variationSteps_ = 0;
};

}  // namespace

bool isIncidental(const Party& party) {
  const mpi::Routine* routine = party.site ? ir::routineOf(*party.site.expr) : nullptr;
  return !party.site || (routine && routine->operation == mpi::Operation::Finalize);
}

Report explore(const ir::Program& program, const Options& options, std::span<const MonitorMaker> monitors,
               FirstFaults onFirstFaults) {
  return program.entry ? Explorer(program, options, monitors).run(std::move(onFirstFaults)) : Report();
}

}  // namespace mpils::ranks
