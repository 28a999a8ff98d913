#include <algorithm>
#include <cmath>
#include <span>

#include "measure/profile/figures.h"
#include "measure/profile/reports/report.h"
#include "measure/scaling/computing.h"
#include "measure/scaling/reports/report.h"
#include "protocol/encoding.h"

namespace mpils::scaling {
namespace {

using profile::counted;
using profile::formatBytes;
using profile::formatCount;
using profile::formatSeconds;
using profile::formatShare;
using profiling::layOut;
using Rows = std::vector<std::vector<std::string>>;

constexpr size_t shownBlocks = 10;
constexpr size_t shownLoops = 5;
constexpr size_t shownSites = 10;
constexpr double barWidth = 30;

std::string listOf(const Axis& axis) {
  std::string text;
  for (const double value : axis.values) text += (text.empty() ? "" : ",") + numberText(value);
  return axis.name + "=" + text;
}

std::string fitOf(const Count& count) {
  return (count.isExact ? "exact" : "±" + formatShare(std::max(count.error, 0.001))) +
         (count.doubt.empty() ? "" : " (!)");
}

std::string nameOf(const Place& place) { return protocol::printable(place.function + " at " + place.text()); }

std::string warningsOf(const std::vector<std::string>& warnings) {
  std::string text;
  for (const std::string& warning : warnings) text += "warning: " + protocol::printable(warning) + "\n";
  return text.empty() ? "" : "\n" + text;
}

std::string sitesOf(const Model& model, std::vector<std::string>& warnings) {
  if (model.sites.empty()) return "No call communicated.\n";
  Rows rows{{"site", "routine", "", "fit", "formula, summed over ranks"}};
  for (const Site& site : model.sites) {
    rows.push_back({site.place.text(), site.place.function, "calls", fitOf(site.calls), site.calls.pretty()});
    if (site.bytes.pretty() != "0") rows.push_back({"", "", "bytes", fitOf(site.bytes), site.bytes.pretty()});
    if (!site.doubt().empty()) warnings.push_back(nameOf(site.place) + ": " + site.doubt());
  }
  return layOut(std::move(rows), 0);
}

std::string blocksOf(const Model& model, std::vector<std::string>& warnings) {
  const Point& largest = std::ranges::max_element(model.timings, {}, &Timing::computeSeconds)->point;
  const Computing computing = computingAt(model, model.machine, model.slowdown, largest);
  std::vector<std::pair<double, const Block*>> blocks;
  for (size_t i = 0; i < model.blocks.size(); ++i) {
    blocks.emplace_back(computing.blockSeconds[i] / computing.seconds(), &model.blocks[i]);
  }
  std::ranges::stable_sort(blocks, std::greater(), &std::pair<double, const Block*>::first);
  Rows rows{{"share", "flops", "loads", "stores", "block", "in", "fit", "passes, summed over ranks"}};
  for (const auto& [share, block] : blocks) {
    if (rows.size() > shownBlocks || share < 0.005) break;
    rows.push_back({formatShare(share), numberText(block->work.flops + block->work.divisions, 2),
                    numberText(block->work.loads, 2), numberText(block->work.stores, 2), block->place.text(),
                    block->place.function, fitOf(block->passes), block->passes.pretty()});
    if (!block->passes.doubt.empty()) {
      warnings.push_back(nameOf(block->place) + ": the formula for passes " + block->passes.doubt);
    }
  }
  const size_t rest = blocks.size() + 1 - rows.size();
  return layOut(std::move(rows), 4) + (rest > 0 ? "and " + counted(rest, "lighter block") + "\n" : "");
}

std::string timingsOf(const Model& model) {
  Rows rows{{"computed for", "model", "run"}};
  for (const Timing& timing : model.timings) {
    Point parameters{{"p", timing.point.at("p")}};
    for (const Axis& axis : model.parameters) parameters[axis.name] = timing.point.at(axis.name);
    rows.push_back({formatSeconds(timing.computeSeconds),
                    formatSeconds(computingAt(model, model.machine, model.slowdown, timing.point).seconds()),
                    settingOf(parameters)});
  }
  return layOut(std::move(rows), 2) + "The program takes " + numberText(model.slowdown.core, 2) +
         " times what the core's rates say and " + numberText(model.slowdown.memory, 2) + " times the memory's, and " +
         numberText(model.slowdown.crowded, 2) + " times that on several ranks.\n";
}

std::string breakdownOf(const Cost& cost) {
  const auto share = [&](double seconds) { return formatShare(seconds / cost.seconds()); };
  Rows loops{{"share", "time", "flops", "loads, stores", "in", "computation"}};
  for (const LoopCost& loop : std::span(cost.loops).first(std::min(shownLoops, cost.loops.size()))) {
    if (loop.seconds < 0.001 * cost.computation) break;
    loops.push_back({share(loop.seconds), formatSeconds(loop.seconds), formatCount(loop.flops),
                     formatCount(loop.accesses), loop.place.function, loop.place.text()});
  }
  Rows sites{{"share", "time", "calls", "sent", "routine", "site", "per rank", "algorithm"}};
  for (const SiteCost& site : std::span(cost.sites).first(std::min(shownSites, cost.sites.size()))) {
    sites.push_back({share(site.seconds), formatSeconds(site.seconds), formatCount(site.calls), formatBytes(site.bytes),
                     site.place.function, site.place.text(), site.growth.empty() ? "constant" : site.growth,
                     std::string(site.algorithm.empty() ? "-" : site.algorithm)});
  }
  std::string text = layOut(std::move(loops), 4);
  if (!cost.sites.empty()) text += "\n" + layOut(std::move(sites), 4);
  if (cost.sites.size() <= shownSites) return text;
  return text + "and " + counted(cost.sites.size() - shownSites, "more site") + " (--format json lists all)\n";
}

std::string curveOf(const Prediction& prediction) {
  const double alone = prediction.curve.front().seconds();
  const double shortest = std::ranges::min_element(prediction.curve, {}, &Cost::seconds)->seconds();
  const double longest = std::ranges::max_element(prediction.curve, {}, &Cost::seconds)->seconds();
  Rows rows{{"ranks", "time", "speed-up", "in MPI", "time, on a logarithmic scale"}};
  for (const Cost& cost : prediction.curve) {
    const double length = 1 + barWidth * std::log(cost.seconds() / shortest) / std::log(1.01 * longest / shortest);
    std::string bar;
    for (int i = 0; i < length; ++i) bar += "█";
    rows.push_back({formatCount(cost.ranks), formatSeconds(cost.seconds()), numberText(alone / cost.seconds(), 3),
                    formatShare(cost.communication / cost.seconds()), bar});
  }
  return layOut(std::move(rows), 4);
}

std::string outlookOf(const Prediction& prediction) {
  std::string text;
  if (const SiteCost* site = prediction.cost.dominantSite())
    text += "The dominant site is " + nameOf(site->place) + ".\n";
  if (!prediction.stop) return text + "Scaling does not stop before " + counted(mostRanks, "rank") + ".\n";
  const Cost& stop = prediction.curve[*prediction.stop];
  text += "Scaling stops at " + counted(stop.ranks, "rank") + ", with " + formatSeconds(stop.seconds()) + ".";
  const Cost& beyond = prediction.curve.back();
  const SiteCost* site = beyond.dominantSite();
  const bool isSite = site != nullptr && site->seconds > beyond.loops.front().seconds;
  return text + " Beyond, " + nameOf(isSite ? site->place : beyond.loops.front().place) + " dominates.\n";
}

}  // namespace

std::string settingOf(const Point& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) text += (text.empty() ? "" : ", ") + name + "=" + numberText(value);
  return text;
}

std::string textOf(const Model& model) {
  std::string text = "Fitted on " + listOf(model.ranks);
  for (const Axis& axis : model.parameters) text += " and " + listOf(axis);
  text += "; blocks from " + model.counter + ".\n\n";
  std::vector<std::string> warnings = model.warnings;
  text += sitesOf(model, warnings) + "\n";
  text += blocksOf(model, warnings) + "\n" + timingsOf(model);
  return text + warningsOf(warnings);
}

std::string textOf(const Machine& machine) {
  const auto perSecond = [](double bytes) { return formatBytes(bytes) + "/s"; };
  const auto billions = [](double rate) { return numberText(rate / 1e9, 3) + " G/s"; };
  Rows rows{{formatSeconds(machine.latency), "latency"},
            {perSecond(machine.bandwidth), "bandwidth"},
            {billions(machine.rates.instructions), "instructions"},
            {billions(machine.rates.flops), "scalar flops"},
            {billions(machine.rates.dependentFlops), "dependent flops"},
            {billions(machine.rates.divisions), "divisions"},
            {billions(machine.rates.mathCalls), "calls of exp, log, sin and pow"},
            {billions(machine.rates.loads), "loads"},
            {billions(machine.rates.stores), "stores"},
            {perSecond(machine.freshMemory), "first touch of memory"}};
  Rows memory{{"data on a rank", "one rank", "each of " + numberText(machine.ranksPerNode)}};
  for (const MemoryRate& rate : machine.memory) {
    memory.push_back({formatBytes(rate.bytes), perSecond(rate.alone), perSecond(rate.together)});
  }
  return protocol::printable(machine.name) + "\n\n" + layOut(std::move(rows), 1) + "\n" + layOut(std::move(memory), 2);
}

std::string textOf(const Prediction& prediction) {
  const Cost& cost = prediction.cost;
  const std::string setting = settingOf(prediction.parameters);
  return formatSeconds(cost.seconds()) + " on " + counted(cost.ranks, "rank") +
         (setting.empty() ? "" : " with " + setting) + ", at the rates of " + protocol::printable(prediction.machine) +
         ": " + formatSeconds(cost.computation) + " of computation and " + formatSeconds(cost.communication) +
         " of communication.\n" + outlookOf(prediction) + "\n" + breakdownOf(cost) + "\n" + curveOf(prediction) +
         warningsOf(prediction.warnings);
}

}  // namespace mpils::scaling
