// The JSON of model files and machine files.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "measure/profile/profile.h"
#include "measure/profile/system.h"
#include "measure/scaling/growth.h"
#include "measure/scaling/model.h"

namespace mpils::scaling {
namespace {

using Json = nlohmann::ordered_json;
using profile::Error;

constexpr int formatVersion = 1;
constexpr std::string_view machineKind = "mpils-machine";

template <class Owner, class Value, size_t size>
using Fields = std::array<std::pair<const char*, Value Owner::*>, size>;

constexpr Fields<Machine, double, 4> machineFields{{{"ranksPerNode", &Machine::ranksPerNode},
                                                    {"latency", &Machine::latency},
                                                    {"bandwidth", &Machine::bandwidth},
                                                    {"freshMemory", &Machine::freshMemory}}};
constexpr Fields<OperationRates, double, 7> rateFields{{{"instructions", &OperationRates::instructions},
                                                        {"flops", &OperationRates::flops},
                                                        {"dependentFlops", &OperationRates::dependentFlops},
                                                        {"divisions", &OperationRates::divisions},
                                                        {"mathCalls", &OperationRates::mathCalls},
                                                        {"loads", &OperationRates::loads},
                                                        {"stores", &OperationRates::stores}}};
constexpr Fields<MemoryRate, double, 3> memoryFields{
    {{"bytes", &MemoryRate::bytes}, {"alone", &MemoryRate::alone}, {"together", &MemoryRate::together}}};
constexpr Fields<Slowdown, double, 3> slowdownFields{
    {{"core", &Slowdown::core}, {"memory", &Slowdown::memory}, {"crowded", &Slowdown::crowded}}};
constexpr Fields<Site, Count, 6> siteFields{{{"calls", &Site::calls},
                                             {"bytes", &Site::bytes},
                                             {"busiestCalls", &Site::busiestCalls},
                                             {"busiestMessages", &Site::busiestMessages},
                                             {"busiestBytes", &Site::busiestBytes},
                                             {"members", &Site::members}}};

template <class Owner, size_t size>
Json numbersToJson(const Owner& owner, const Fields<Owner, double, size>& fields) {
  Json json;
  for (const auto& [name, member] : fields) json[name] = owner.*member;
  return json;
}

template <class Owner, size_t size>
Owner positiveNumbersFrom(const Json& json, const Fields<Owner, double, size>& fields) {
  Owner owner;
  for (const auto& [name, member] : fields) {
    if (!json.contains(name) || !json[name].is_number() || json[name].template get<double>() <= 0) {
      throw Error(std::string("\"") + name + "\" must be a number above 0");
    }
    owner.*member = json[name];
  }
  return owner;
}

const Json& listAt(const Json& json, const char* name) {
  if (!json.contains(name) || !json[name].is_array()) throw Error(std::string("\"") + name + "\" must be a list");
  return json[name];
}

Json machineToJson(const Machine& machine) {
  Json json{{"name", machine.name}};
  json.update(numbersToJson(machine, machineFields));
  json["rates"] = numbersToJson(machine.rates, rateFields);
  for (const MemoryRate& rate : machine.memory) json["memory"].push_back(numbersToJson(rate, memoryFields));
  return json;
}

Machine machineFrom(const Json& json) {
  Machine machine = positiveNumbersFrom(json, machineFields);
  machine.name = json.value("name", "");
  machine.rates = positiveNumbersFrom(json.at("rates"), rateFields);
  for (const Json& rate : listAt(json, "memory")) machine.memory.push_back(positiveNumbersFrom(rate, memoryFields));
  if (machine.memory.empty()) throw Error("\"memory\" is empty");
  std::ranges::sort(machine.memory, {}, &MemoryRate::bytes);
  return machine;
}

Json countToJson(const Count& count) {
  Json json{{"formula", count.formula.text()}};
  if (count.onOneRank) json["onOneRank"] = count.onOneRank->text();
  if (!count.isExact) json["error"] = count.error;
  if (!count.doubt.empty()) json["doubt"] = count.doubt;
  return json;
}

Count countFrom(const Json& json) {
  Count count{.formula = Formula(json.at("formula").get<std::string>()),
              .isExact = !json.contains("error"),
              .error = json.value("error", 0.0),
              .doubt = json.value("doubt", "")};
  if (json.contains("onOneRank")) count.onOneRank = Formula(json["onOneRank"].get<std::string>());
  return count;
}

Json placeToJson(const Place& place) {
  return {{"path", place.path}, {"line", place.line}, {"function", place.function}};
}

Place placeFrom(const Json& json) { return {json.at("path"), json.at("line"), json.at("function")}; }

Json siteToJson(const Site& site) {
  Json json = placeToJson(site.place);
  if (!site.starts.empty()) json["starts"] = site.starts;
  for (const auto& [name, member] : siteFields) json[name] = countToJson(site.*member);
  return json;
}

Site siteFrom(const Json& json) {
  Site site{.place = placeFrom(json), .starts = json.value("starts", "")};
  for (const auto& [name, member] : siteFields) site.*member = countFrom(json.at(name));
  return site;
}

Json blockToJson(const Block& block) {
  Json json = placeToJson(block.place);
  for (const auto& [name, member] : workFields) {
    if (block.work.*member != 0) json[name] = block.work.*member;
  }
  json["passes"] = countToJson(block.passes);
  json["busiestPasses"] = countToJson(block.busiestPasses);
  return json;
}

Block blockFrom(const Json& json) {
  Block block{.place = placeFrom(json),
              .passes = countFrom(json.at("passes")),
              .busiestPasses = countFrom(json.at("busiestPasses"))};
  for (const auto& [name, member] : workFields) block.work.*member = std::max(0.0, json.value(name, 0.0));
  return block;
}

std::vector<double> valuesFrom(const Json& json, const char* name) {
  std::vector<double> values = listAt(json, name);
  if (values.empty()) throw Error(std::string("\"") + name + "\" is empty");
  return values;
}

Model modelFrom(const Json& json) {
  Model model{.ranks = {"p", valuesFrom(json, "ranks")},
              .gridDimensions = json.at("gridDimensions"),
              .counter = json.at("counter"),
              .workingSet = countFrom(json.at("workingSet")),
              .machine = machineFrom(json.at("machine")),
              .slowdown = positiveNumbersFrom(json.at("slowdown"), slowdownFields),
              .warnings = listAt(json, "warnings"),
              .sources = profile::sourcesFromJson(json.at("sources"))};
  if (model.gridDimensions != 2 && model.gridDimensions != 3) throw Error("\"gridDimensions\" must be 2 or 3");
  for (const Json& axis : listAt(json, "parameters")) {
    model.parameters.push_back({axis.at("name"), valuesFrom(axis, "values")});
  }
  for (const Json& site : listAt(json, "sites")) model.sites.push_back(siteFrom(site));
  for (const Json& block : listAt(json, "blocks")) model.blocks.push_back(blockFrom(block));
  for (const Json& timing : listAt(json, "timings")) {
    model.timings.push_back({timing.at("point").get<Point>(), timing.at("computeSeconds")});
    const auto isKnown = [&](const Axis& axis) { return model.timings.back().point.contains(axis.name); };
    if (!isKnown(model.ranks) || !std::ranges::all_of(model.parameters, isKnown))
      throw Error("a timing lacks a variable");
  }
  if (model.timings.empty()) throw Error("\"timings\" is empty");
  return model;
}

/// Each member, and each element of a list, on a line of its own.
std::string fileText(std::string_view kind, const Json& members) {
  const auto line = [](const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); };
  std::string text = "{\"kind\": \"" + std::string(kind) + "\",\n \"version\": " + std::to_string(formatVersion);
  for (const auto& [name, value] : members.items()) {
    text += ",\n \"" + name + "\": ";
    if (!value.is_array() || value.empty() || value[0].is_number()) {
      text += line(value);
      continue;
    }
    for (const Json& element : value) text += (&element == &value[0] ? "[\n  " : ",\n  ") + line(element);
    text += "]";
  }
  return text + "}\n";
}

template <class Value>
Value readStored(const std::string& path, std::string_view kind, const std::string& what, Value (*from)(const Json&)) {
  const Json json = Json::parse(profile::readFile(path), nullptr, false);
  if (!json.is_object() || !json.contains("kind") || json["kind"] != kind) throw Error(path + " is not " + what);
  try {
    if (json.at("version").get<int>() > formatVersion) throw Error("a newer mpils wrote it");
    return from(json);
  } catch (const std::exception& error) {
    throw Error(path + " can't be used: " + error.what());
  }
}

}  // namespace

std::string toJson(const Machine& machine) { return fileText(machineKind, machineToJson(machine)); }

Machine readMachine(const std::string& path) {
  return readStored(path, machineKind, "a machine file from `mpils scaling calibrate`", machineFrom);
}

std::string toJson(const Model& model) {
  Json json{{"ranks", model.ranks.values}};
  for (const char* list : {"parameters", "warnings", "sites", "blocks", "timings"}) json[list] = Json::array();
  for (const Axis& axis : model.parameters)
    json["parameters"].push_back({{"name", axis.name}, {"values", axis.values}});
  json["warnings"] = model.warnings;
  for (const Site& site : model.sites) json["sites"].push_back(siteToJson(site));
  for (const Block& block : model.blocks) json["blocks"].push_back(blockToJson(block));
  for (const Timing& timing : model.timings) {
    json["timings"].push_back({{"point", timing.point}, {"computeSeconds", timing.computeSeconds}});
  }
  json["gridDimensions"] = model.gridDimensions;
  json["counter"] = model.counter;
  json["workingSet"] = countToJson(model.workingSet);
  json["slowdown"] = numbersToJson(model.slowdown, slowdownFields);
  json["machine"] = machineToJson(model.machine);
  json["sources"] = profile::sourcesToJson(model.sources);
  return fileText(modelKind, json);
}

Model readModel(const std::string& path) {
  return readStored(path, modelKind, "a model from `mpils scaling fit`", modelFrom);
}

}  // namespace mpils::scaling
