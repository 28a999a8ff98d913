#include "server/cli/scaling.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <iostream>

#include "analysis/base/lexer.h"
#include "analysis/base/paths.h"
#include "measure/scaling/calibration.h"
#include "measure/scaling/modelling.h"
#include "measure/scaling/reports/report.h"
#include "server/cli/terminal.h"

namespace mpils::cli {
namespace {

using namespace scaling;
using profile::Error;

static_assert(maxScalingRanks <= mostRanks);

std::vector<double> distinct(std::vector<double> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

Axis parseParameter(const std::string& text) {
  Axis axis{text.substr(0, text.find('='))};
  if (axis.name == text || axis.name.empty() || std::isdigit(static_cast<unsigned char>(text[0])) != 0 ||
      !std::ranges::all_of(axis.name, isWordCharacter)) {
    throw Error("--param " + text + " is not of the form NAME=VALUE, as in n=100");
  }
  if (pointAt({}, 1, 2).contains(axis.name)) {
    throw Error("--param " + text + ": p, px, py and pz stand for the ranks; choose another name");
  }
  for (size_t start = axis.name.size() + 1; start <= text.size();) {
    const std::string word = text.substr(start, text.find(',', start) - start);
    double value = 0;
    const auto [end, problem] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (problem != std::errc() || *end != '\0' || !std::isfinite(value) || value < 0) {
      throw Error("--param " + text + ": '" + word + "' is not a number of 0 or more");
    }
    axis.values.push_back(value);
    start += word.size() + 1;
  }
  axis.values = distinct(axis.values);
  return axis;
}

std::vector<Axis> parseParameters(const std::vector<std::string>& texts) {
  std::vector<Axis> axes;
  for (const std::string& text : texts) {
    Axis axis = parseParameter(text);
    if (std::ranges::count(axes, axis.name, &Axis::name) > 0) throw Error("--param " + axis.name + " is given twice");
    axes.push_back(std::move(axis));
  }
  return axes;
}

/// Finds out before the work that its result can't be saved, or would replace something that matters.
void checkOutput(const std::string& output, const std::vector<std::string>& inputs) {
  profile::checkWritable(output);
  if (languageOf(output)) throw Error(output + " is named like a source; choose another name for the output");
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(output, input, ignored)) throw Error("the output would replace " + input);
  }
}

Machine measureMachine(const Launcher& launcher, int ranks) {
  complain("measuring this machine on " + std::to_string(ranks) + " ranks");
  if (!launcher.hasCoresFor(ranks)) complain("there are fewer cores than ranks, so latency and bandwidth will be poor");
  return calibrate(launcher, ranks);
}

void runFit(const ScalingArguments& arguments) {
  const Experiment experiment{.sources = arguments.sources,
                              .flags = arguments.flags,
                              .buildCommand = arguments.build,
                              .program = arguments.program,
                              .prepareCommand = arguments.prepare,
                              .inputFile = arguments.input,
                              .arguments = arguments.programArguments,
                              .launcher = arguments.launcher,
                              .profilerLibrary = arguments.library,
                              .ranks = {"p", distinct({arguments.rankCounts.begin(), arguments.rankCounts.end()})},
                              .parameters = parseParameters(arguments.parameters),
                              .gridDimensions = arguments.gridDimensions};
  checkExperiment(experiment);
  checkOutput(arguments.output, {arguments.machine, arguments.program, arguments.input});
  addOwnToolsToPath();
  const Launcher launcher(arguments.launcher);
  std::optional<Machine> machine;
  if (arguments.machine.empty()) {
    mpiCompiler(Language::C);
  } else {
    machine = readMachine(arguments.machine);
  }

  const Observations observations = observe(experiment, complain);
  if (!machine) machine = measureMachine(launcher, usualCalibrationRanks());
  const Model model = modelOf(experiment, observations, *machine);
  profile::writeFile(arguments.output, toJson(model));
  std::cout << textOf(model) << std::flush;
  complain("wrote " + arguments.output);
}

void runShow(const ScalingArguments& arguments) { std::cout << textOf(readModel(arguments.model)); }

void runCalibrate(const ScalingArguments& arguments) {
  checkOutput(arguments.output, {});
  addOwnToolsToPath();
  const Machine machine =
      measureMachine(Launcher(arguments.launcher), arguments.ranks > 0 ? arguments.ranks : usualCalibrationRanks());
  profile::writeFile(arguments.output, toJson(machine));
  std::cout << textOf(machine) << std::flush;
  complain("wrote " + arguments.output);
}

void runPredict(const ScalingArguments& arguments) {
  Point parameters;
  for (const Axis& axis : parseParameters(arguments.parameters)) {
    if (axis.values.size() > 1) throw Error("a prediction takes one value of " + axis.name);
    parameters[axis.name] = axis.values[0];
  }
  const Model model = readModel(arguments.model);
  const Machine machine = arguments.machine.empty() ? model.machine : readMachine(arguments.machine);
  const Prediction prediction = predict(model, machine, arguments.ranks, parameters);
  if (!arguments.plot.empty()) {
    checkOutput(arguments.plot, {arguments.model, arguments.machine});
    profile::writeFile(arguments.plot, plotOf(prediction));
  }
  std::cout << (arguments.format == "json" ? jsonOf(prediction) : textOf(prediction));
}

}  // namespace

ExitStatus scalingRun(const std::string& action, const ScalingArguments& arguments) {
  if (action == "fit") runFit(arguments);
  if (action == "predict") runPredict(arguments);
  if (action == "show") runShow(arguments);
  if (action == "calibrate") runCalibrate(arguments);
  return Clean;
}

}  // namespace mpils::cli
