#include "measure/scaling/model.h"

#include <algorithm>

#include "measure/scaling/growth.h"

namespace mpils::scaling {

double Count::at(const Point& point) const {
  const double value = (onOneRank && point.at("p") == 1 ? *onOneRank : formula).at(point);
  return value > 0 ? value : 0;
}

std::string Count::pretty() const {
  return formula.pretty() + (onOneRank ? " (" + onOneRank->pretty() + " on one rank)" : "");
}

double busiestShare(const Count& busiest, const Count& total, const Point& point) {
  const double all = total.at(point);
  return std::clamp(busiest.at(point), all / point.at("p"), all);
}

std::string Place::text() const {
  if (path.empty()) return "(anywhere)";
  return line == 0 ? path : path + ":" + std::to_string(line);
}

std::string Site::doubt() const {
  if (!calls.doubt.empty()) return "the formula for calls " + calls.doubt;
  return bytes.doubt.empty() ? "" : "the formula for bytes " + bytes.doubt;
}

std::string Model::growthOf(const Site& site) const {
  std::vector<std::string> names;
  for (const Axis& parameter : parameters) names.push_back(parameter.name);
  const Count& count = site.busiestBytes.formula.text() == "0" ? site.busiestCalls : site.busiestBytes;
  return orderOfGrowth(count.formula, names, gridDimensions);
}

Growth readGrowth(const std::string& modelPath) {
  const Model model = readModel(modelPath);
  Growth growth{.sources = model.sources};
  for (const Site& site : model.sites) {
    growth.sites.push_back({site.place.path, site.place.line, site.place.function, model.growthOf(site),
                            site.calls.pretty(), site.bytes.pretty(), site.doubt()});
  }
  return growth;
}

}  // namespace mpils::scaling
