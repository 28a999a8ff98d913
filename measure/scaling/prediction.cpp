#include "measure/scaling/prediction.h"

#include <algorithm>
#include <cmath>

#include "measure/profile/profile.h"
#include "measure/scaling/computing.h"
#include "measure/scaling/network.h"

namespace mpils::scaling {
namespace {

using profile::Error;

constexpr double nearlyShortest = 1.1;
/// A doubt about a loop that takes less of the time is not worth a warning.
constexpr double notableShare = 0.02;

const mpi::Routine* routineOf(const Site& site) {
  return mpi::findRoutine(site.starts.empty() ? site.place.function : site.starts);
}

bool isNeighbourhood(const mpi::Routine& routine) {
  return routine.operation >= mpi::Operation::NeighborAllgather &&
         routine.operation <= mpi::Operation::NeighborAlltoallw;
}

/// A receive doesn't tell its size, so it takes that of the sends that are called about as often.
double messageSizeFor(double receives, const Model& model, const Point& point) {
  double size = 0;
  double leastGap = INFINITY;
  for (const Site& site : model.sites) {
    const double calls = site.calls.at(point);
    if (calls == 0 || site.busiestMessages.at(point) == 0 || std::abs(calls - receives) >= leastGap) continue;
    leastGap = std::abs(calls - receives);
    size = site.bytes.at(point) / calls;
  }
  return size;
}

Price priceOf(const Site& site, const Model& model, const Machine& machine, const Point& point) {
  const mpi::Routine* routine = routineOf(site);
  const double ranks = point.at("p");
  const double calls = site.calls.at(point);
  const double busiestCalls = busiestShare(site.busiestCalls, site.calls, point);
  if (routine == nullptr || calls == 0 || ranks == 1) return {};
  if (routine->isCollective && !isNeighbourhood(*routine)) {
    const double members = std::round(site.members.at(point));
    Price price = collectivePrice(machine, routine->operation, members == 0 ? ranks : std::min(members, ranks),
                                  site.bytes.at(point) / calls);
    price.seconds *= busiestCalls;
    return price;
  }
  if (routine->operation == mpi::Operation::Recv || routine->operation == mpi::Operation::MatchedRecv) {
    // A message is paid for where it is sent, unless many queue up at one rank.
    const double queued = std::max(0.0, busiestCalls - 2 * calls / ranks);
    return {messageSeconds(machine, queued, queued * messageSizeFor(calls, model, point))};
  }
  const bool onlySends = site.bytes.formula.text() != "0";
  return {messageSeconds(machine, site.busiestMessages.at(point),
                         onlySends ? busiestShare(site.busiestBytes, site.bytes, point) : site.busiestBytes.at(point))};
}

std::vector<LoopCost> loopsAt(const Model& model, const Computing& computing, const Point& point) {
  std::map<Place, LoopCost> byPlace;
  for (size_t i = 0; i < model.blocks.size(); ++i) {
    const Block& block = model.blocks[i];
    LoopCost& loop = byPlace.try_emplace(block.place, block.place).first->second;
    const double passes = block.passes.at(point);
    loop.flops += passes * (block.work.flops + block.work.divisions);
    loop.accesses += passes * (block.work.loads + block.work.stores);
    loop.seconds += computing.blockSeconds[i];
  }
  std::vector<LoopCost> loops{
      {.place = {.function = "first touch of memory"}, .seconds = computing.freshMemorySeconds}};
  for (const auto& entry : byPlace) loops.push_back(entry.second);
  std::ranges::stable_sort(loops, std::greater(), &LoopCost::seconds);
  return loops;
}

Cost costAt(const Model& model, const Machine& machine, const Point& point) {
  const Computing computing = computingAt(model, machine, model.slowdown, point);
  Cost cost{.ranks = point.at("p"), .computation = computing.seconds(), .loops = loopsAt(model, computing, point)};
  for (const Site& site : model.sites) {
    const Price price = priceOf(site, model, machine, point);
    const double calls = site.calls.at(point);
    const double callers = calls == 0 ? 0 : calls / busiestShare(site.busiestCalls, site.calls, point);
    cost.sites.push_back({site.place, std::round(calls), std::round(site.bytes.at(point)), price.seconds * callers,
                          price.seconds, price.algorithm, model.growthOf(site)});
    cost.communication += price.seconds;
  }
  std::ranges::stable_sort(cost.sites, std::greater(), &SiteCost::seconds);
  return cost;
}

void complete(Point& parameters, const Model& model) {
  std::string names;
  for (const Axis& axis : model.parameters) names += (names.empty() ? "" : ", ") + axis.name;
  for (const auto& [name, value] : parameters) {
    if (std::ranges::find(model.parameters, name, &Axis::name) != model.parameters.end()) continue;
    throw Error("the model has no parameter " + name + "; it has " + (names.empty() ? "none" : names));
  }
  for (const Axis& axis : model.parameters) {
    if (axis.values.size() == 1) parameters.emplace(axis.name, axis.values[0]);
    if (!parameters.contains(axis.name)) throw Error("the model needs --param " + axis.name + "=VALUE");
  }
}

std::vector<std::string> warningsFor(const Model& model, const Cost& cost, const Point& point) {
  std::vector<std::string> warnings = model.warnings;
  std::vector<Axis> axes = model.parameters;
  axes.push_back(model.ranks);
  for (const Axis& axis : axes) {
    if (axis.values.size() > 1 || axis.values[0] == point.at(axis.name)) continue;
    warnings.push_back("the model was fitted only at " + axis.name + "=" + numberText(axis.values[0]) +
                       ", so this prediction ignores " + axis.name);
  }
  const auto isNotable = [&](const auto& costs, const Place& place) {
    const auto found = std::ranges::find_if(costs, [&](const auto& entry) { return entry.place == place; });
    return found->seconds >= notableShare * cost.seconds();
  };
  const auto add = [&](const Place& place, const std::string& doubt) {
    const std::string start = place.text() + " " + place.function + ": ";
    const auto isSaid = [&](const std::string& warning) { return warning.starts_with(start); };
    if (std::ranges::none_of(warnings, isSaid)) warnings.push_back(start + doubt);
  };
  const auto addBusiest = [&](const Place& place, const Count& count) {
    if (!count.doubt.empty()) add(place, "the formula for the busiest rank, " + count.pretty() + ", " + count.doubt);
  };
  for (const Site& site : model.sites) {
    if (!site.doubt().empty()) add(site.place, site.doubt());
    if (!isNotable(cost.sites, site.place)) continue;
    for (const Count* count : {&site.busiestMessages, &site.busiestBytes}) addBusiest(site.place, *count);
  }
  for (const Block& block : model.blocks) {
    if (!isNotable(cost.loops, block.place)) continue;
    if (!block.passes.doubt.empty()) add(block.place, "the formula for passes " + block.passes.doubt);
    addBusiest(block.place, block.busiestPasses);
  }
  return warnings;
}

}  // namespace

Prediction predict(const Model& model, const Machine& machine, double ranks, Point parameters) {
  complete(parameters, model);
  const Point point = pointAt(parameters, ranks, model.gridDimensions);
  Prediction prediction{parameters, machine.name, costAt(model, machine, point)};
  if (!std::isfinite(prediction.cost.seconds())) throw Error("the model's formulas overflow at these values");
  prediction.warnings = warningsFor(model, prediction.cost, point);

  std::vector<Cost>& curve = prediction.curve;
  for (int count = 1; count <= mostRanks; count *= 2) {
    curve.push_back(costAt(model, machine, pointAt(parameters, count, model.gridDimensions)));
  }
  const double shortest = std::ranges::min_element(curve, {}, &Cost::seconds)->seconds();
  const auto stop =
      std::ranges::find_if(curve, [&](const Cost& cost) { return cost.seconds() <= nearlyShortest * shortest; });
  if (stop + 1 >= curve.end()) return prediction;
  prediction.stop = stop - curve.begin();
  const double last = std::max({8 * stop->ranks, 2 * ranks, 16.0});
  std::erase_if(curve, [&](const Cost& cost) { return cost.ranks > last; });
  return prediction;
}

}  // namespace mpils::scaling
