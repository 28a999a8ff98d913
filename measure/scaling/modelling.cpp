#include "measure/scaling/modelling.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "measure/profile/figures.h"
#include "measure/scaling/computing.h"
#include "measure/scaling/fitting.h"

namespace mpils::scaling {
namespace {

namespace fs = std::filesystem;

/// A block is hot if it takes this much of any run. The bar is low, since what grows with the ranks is small on few.
constexpr double hotShare = 1e-5;
constexpr size_t mostBlocks = 150;
/// Up to these ratios of the busiest rank to the mean, ranks share evenly but for remainders and the domain's edges.
constexpr double evenWork = 1.25;
constexpr double evenTraffic = 2.01;

/// One count in every run.
struct Series {
  Column total;
  Column busiest;

  void add(size_t run, size_t runs, double ofOneRank) {
    total.resize(runs);
    busiest.resize(runs);
    total[run] += ofOneRank;
    busiest[run] = std::max(busiest[run], ofOneRank);
  }
};

struct SiteSeries {
  Series calls;
  Series bytes;
  Series messages;
  Series moved;
  Series members;
};

std::string shownPath(const std::string& path) {
  if (path.empty()) return path;
  std::error_code ignored;
  const fs::path whole = fs::weakly_canonical(path, ignored);
  const fs::path relative = whole.lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? whole : relative;
}

class Modeller {
 public:
  Modeller(const Experiment& experiment, const std::vector<Observation>& runs)
      : runs_(runs), fitter_(experiment.axes(), experiment.gridDimensions) {}

  std::vector<Site> sites() {
    std::vector<Site> sites;
    for (auto& [key, series] : siteSeries()) {
      Site site{.place = key.first, .starts = key.second};
      site.calls = fitter_.fit(series.calls.total, Scope::AllRanks);
      site.bytes = fitter_.fit(series.bytes.total, Scope::AllRanks, site.calls.formula);
      site.busiestCalls = busiest(series.calls, evenTraffic);
      site.busiestMessages = busiest(series.messages, evenTraffic);
      site.busiestBytes = busiest(series.moved, evenTraffic, site.calls.formula);
      Column& members = series.members.total;
      for (size_t run = 0; run < members.size(); ++run) members[run] /= std::max(1.0, series.calls.total[run]);
      site.members = fitter_.fit(members, Scope::AllRanks);
      sites.push_back(std::move(site));
    }
    return sites;
  }

  std::vector<Block> blocks(const OperationRates& rates) {
    std::map<BlockKey, Series> series;
    Column seconds(runs_.size());
    for (size_t run = 0; run < runs_.size(); ++run) {
      for (const RankCounts& rank : runs_[run].ranks) {
        for (const auto& [key, passes] : rank.passes) {
          series[key].add(run, runs_.size(), passes);
          seconds[run] += passes * coreSeconds(key.second, rates);
        }
      }
    }
    std::vector<std::pair<double, BlockKey>> hot;
    for (const auto& [key, passes] : series) {
      double share = 0;
      for (size_t run = 0; run < runs_.size(); ++run) {
        share = std::max(share, passes.total[run] * coreSeconds(key.second, rates) / seconds[run]);
      }
      if (share >= hotShare) hot.emplace_back(share, key);
    }
    std::ranges::sort(hot, std::greater());
    hot.resize(std::min(hot.size(), mostBlocks));
    std::vector<Block> blocks;
    for (const auto& [share, key] : hot) {
      blocks.push_back(
          {key.first, key.second, fitter_.fit(series[key].total, Scope::AllRanks), busiest(series[key], evenWork)});
      blocks.back().place.path = shownPath(key.first.path);
    }
    return blocks;
  }

  /// The lower median, since a root often holds arrays that only the start and the end touch.
  Count workingSet() {
    Column bytes;
    for (const Observation& run : runs_) {
      Column sizes;
      for (const RankCounts& rank : run.ranks) sizes.push_back(rank.workingSet);
      std::ranges::sort(sizes);
      bytes.push_back(sizes[(sizes.size() - 1) / 2]);
    }
    return fitter_.fitTrend(bytes);
  }

 private:
  std::map<std::pair<Place, std::string>, SiteSeries> siteSeries() const {
    std::map<std::pair<Place, std::string>, SiteSeries> all;
    for (size_t run = 0; run < runs_.size(); ++run) {
      // The profiler may list a line several times: once for each procedure that it was inlined into.
      std::map<std::pair<Place, std::string>, std::map<size_t, profile::Tally>> tallies;
      for (const profile::Site& site : runs_[run].profile.sites) {
        auto& ranks = tallies[{{site.path, site.line, site.function}, site.starts}];
        for (size_t rank = 0; rank < site.ranks.size(); ++rank) ranks[rank] += site.ranks[rank];
      }
      for (const auto& [key, ranks] : tallies) {
        for (const auto& [rank, tally] : ranks) {
          SiteSeries& series = all[key];
          series.calls.add(run, runs_.size(), tally.calls);
          series.bytes.add(run, runs_.size(), tally.bytes);
          series.messages.add(run, runs_.size(), tally.messages);
          series.moved.add(run, runs_.size(), tally.bytes + tally.fetched);
          series.members.add(run, runs_.size(), tally.members);
        }
      }
    }
    return all;
  }

  /// A maximum over a few ranks is often a ragged function. If the ranks share evenly, their mean is the safer guide.
  Count busiest(const Series& series, double evenRatio, const Formula& related = {}) {
    const Count total = fitter_.fit(series.total, Scope::AllRanks, related);
    Count count = fitter_.fit(series.busiest, Scope::OneRank, total.formula);
    if (count.isExact && count.doubt.empty()) return count;
    for (size_t run = 0; run < runs_.size(); ++run) {
      if (series.busiest[run] > evenRatio * series.total[run] / fitter_.points()[run].at("p")) return count;
    }
    count = total;
    count.formula = Formula("(" + count.formula.text() + ")/p");
    count.isExact = false;
    return count;
  }

  const std::vector<Observation>& runs_;
  Fitter fitter_;
};

bool usesGrid(const Model& model) {
  const auto inCount = [](const Count& count) { return count.formula.uses("px") || count.formula.uses("py"); };
  return std::ranges::any_of(model.sites, [&](const Site& site) { return inCount(site.calls) || inCount(site.bytes); });
}

void warnAboutPoints(Model& model) {
  const size_t rankCounts = model.ranks.values.size();
  if (rankCounts < 4) {
    model.warnings.push_back("too few points: with " + profile::counted(rankCounts, "rank count") +
                             ", many formulas in p fit; use at least 4, such as 1,2,3,4,5");
  }
  for (const Axis& axis : model.parameters) {
    if (axis.values.size() >= 3) continue;
    model.warnings.push_back("too few points: with " + profile::counted(axis.values.size(), "value") + " of " +
                             axis.name + ", its part in the formulas can't be checked; use at least 3");
  }
  if (usesGrid(model) && model.gridDimensions == 2 && model.ranks.values.back() < 8) {
    model.warnings.emplace_back(
        "px and py are the sides of a two-dimensional process grid. Fewer than 8 ranks can't tell it from one of "
        "three dimensions: for that, fit with --grid 3");
  }
}

void warnAboutTimes(Model& model) {
  constexpr double shortRun = 0.01;
  constexpr double oddSlowdown = 6;
  const double longest = std::ranges::max_element(model.timings, {}, &Timing::computeSeconds)->computeSeconds;
  if (longest < shortRun) {
    model.warnings.push_back("the longest run computes for only " + profile::formatSeconds(longest) +
                             ", so predicted times are rough; add a larger problem");
  } else if (model.slowdown.core > oddSlowdown) {
    model.warnings.push_back("the program takes " + numberText(model.slowdown.core, 2) +
                             " times as long as its blocks explain. If that time goes to libraries or files, it need "
                             "not scale as predicted");
  }
}

}  // namespace

Model modelOf(const Experiment& experiment, const Observations& observations, const Machine& machine) {
  Modeller modeller(experiment, observations.runs);
  Model model{.ranks = experiment.ranks,
              .parameters = experiment.parameters,
              .gridDimensions = experiment.gridDimensions,
              .counter = observations.counter,
              .sites = modeller.sites(),
              .blocks = modeller.blocks(machine.rates),
              .workingSet = modeller.workingSet(),
              .machine = machine,
              .timings = observations.timings,
              .warnings = observations.warnings};
  for (const Observation& run : observations.runs) {
    model.sources.directory = run.profile.sources.directory;
    for (const auto& [path, source] : run.profile.sources.files) model.sources.files[path] = source;
  }
  model.slowdown = slowdownOf(model);
  warnAboutPoints(model);
  warnAboutTimes(model);
  return model;
}

}  // namespace mpils::scaling
