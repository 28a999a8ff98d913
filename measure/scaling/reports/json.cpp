#include <nlohmann/json.hpp>

#include "measure/scaling/reports/report.h"

namespace mpils::scaling {
namespace {

using Json = nlohmann::ordered_json;

Json whole(double count) { return count < 0x1p63 ? Json(static_cast<int64_t>(count)) : Json(count); }

Json placeOf(const Place& place) { return {{"path", place.path}, {"line", place.line}, {"function", place.function}}; }

Json siteOf(const SiteCost& site) {
  Json json = placeOf(site.place);
  json["calls"] = whole(site.calls);
  json["bytes"] = whole(site.bytes);
  json["seconds"] = site.rankSeconds;
  json["busiestSeconds"] = site.seconds;
  json["growth"] = site.growth;
  if (!site.algorithm.empty()) json["algorithm"] = site.algorithm;
  return json;
}

Json totalsOf(const Cost& cost) {
  const SiteCost* dominant = cost.dominantSite();
  return {{"ranks", whole(cost.ranks)},
          {"seconds", cost.seconds()},
          {"computationSeconds", cost.computation},
          {"communicationSeconds", cost.communication},
          {"dominantSite", dominant != nullptr ? placeOf(dominant->place) : Json()}};
}

}  // namespace

std::string jsonOf(const Prediction& prediction) {
  Json json{{"version", 1}};
  json.update(totalsOf(prediction.cost));
  json["parameters"] = prediction.parameters;
  json["machine"] = prediction.machine;
  json["scalingStopsAt"] = prediction.stop ? whole(prediction.curve[*prediction.stop].ranks) : Json();
  json["warnings"] = prediction.warnings;
  for (const char* list : {"sites", "loops", "curve"}) json[list] = Json::array();
  for (const SiteCost& site : prediction.cost.sites) json["sites"].push_back(siteOf(site));
  for (const LoopCost& loop : prediction.cost.loops) {
    Json& entry = json["loops"].emplace_back(placeOf(loop.place));
    entry["flops"] = whole(loop.flops);
    entry["accesses"] = whole(loop.accesses);
    entry["busiestSeconds"] = loop.seconds;
  }
  for (const Cost& cost : prediction.curve) json["curve"].push_back(totalsOf(cost));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace mpils::scaling
