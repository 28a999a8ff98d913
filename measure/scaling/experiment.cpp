#include "measure/scaling/experiment.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "analysis/base/paths.h"
#include "analysis/workspace/flags.h"
#include "measure/profile/figures.h"
#include "measure/profile/record.h"
#include "measure/scaling/fitting.h"

namespace mpils::scaling {
namespace {

namespace fs = std::filesystem;
using profile::Error;

constexpr size_t mostRuns = 2000;
constexpr int timedRepeats = 2;
constexpr size_t timedSizes = 3;

/// The part of the run for which the rank had a core.
double runningShare(const profile::RankTime& time) {
  return time.cpuSeconds > 0 ? std::min(1.0, time.cpuSeconds / time.seconds) : 1;
}

/// Of the slowest rank, less the time for which it had to give up its core.
double computeSecondsOf(const profile::Profile& profile) {
  double longest = 0;
  for (const profile::RankTime& time : profile.times) {
    longest = std::max(longest, time.outsideMpi() * runningShare(time));
  }
  return longest;
}

Words textsOf(const Experiment& experiment) {
  Words texts = experiment.arguments;
  texts.insert(texts.end(), {experiment.flags, experiment.buildCommand, experiment.program, experiment.prepareCommand,
                             experiment.inputFile});
  return texts;
}

class Session {
 public:
  Session(const Experiment& experiment, const std::function<void(const std::string&)>& announce)
      : experiment_(experiment), announce_(announce), launcher_(experiment.launcher), scratch_(scratchParent()) {}

  Observations run() {
    const std::vector<Point> points = pointsOf(experiment_.axes(), experiment_.gridDimensions);
    for (const Point& point : points) {
      build(point);
      announce_("run " + std::to_string(observations_.runs.size() + 1) + " of " + std::to_string(points.size()) + ": " +
                describe(point));
      prepare(point);
      observations_.runs.push_back(count(point));
      if (isTimed(point)) time(point);
    }
    // What slows a shared machine lasts for seconds, so the timed runs get a second chance.
    announce_("timing");
    for (const Point& point : points) {
      if (!isTimed(point) || built_ != buildKey(point)) continue;
      prepare(point);
      time(point);
    }
    keepTimings();
    return std::move(observations_);
  }

 private:
  std::string output() const { return scratch_.path() + "/output"; }

  std::string freshFolder(const std::string& name) const {
    const std::string folder = scratch_.path() + "/" + name;
    fs::remove_all(folder);
    fs::create_directory(folder);
    return folder;
  }

  std::string describe(const Point& point) const {
    std::string text = profile::counted(point.at("p"), "rank");
    for (const Axis& axis : experiment_.parameters) text += ", " + axis.name + "=" + numberText(point.at(axis.name));
    return text;
  }

  void prepare(const Point& point) const {
    if (experiment_.prepareCommand.empty()) return;
    require({{"/bin/sh", "-c", substitute(experiment_.prepareCommand, point)}}, output(), "the --prepare command");
  }

  std::string buildKey(const Point& point) const {
    return substitute(experiment_.buildCommand + experiment_.flags, point);
  }

  /// Again only if the point changes how.
  void build(const Point& point) {
    const std::string command = substitute(experiment_.buildCommand, point);
    const std::string flags = substitute(experiment_.flags, point);
    if (built_ == buildKey(point)) return;
    announce_("building");
    const std::string folder = freshFolder("plain");
    recipe_ = command.empty() ? buildFromSources(experiment_.sources, workspace::splitCommand(flags), folder)
                              : buildByCommand(command, substitute(experiment_.program, point), folder);
    counting_ = buildCountingProgram(recipe_, scratch_.path() + "/counting");
    observations_.counter = counting_.counter;
    if (!built_) warnAboutBuild();
    built_ = buildKey(point);
  }

  void warnAboutBuild() {
    if (const size_t count = recipe_.unseen.size(); count > 0) {
      observations_.warnings.push_back("the computation in " + fs::path(recipe_.unseen[0]).filename().string() +
                                       (count > 1 ? " and " + std::to_string(count - 1) + " more" : "") +
                                       " is not counted: only what the build compiles anew and links statically is");
    }
    const auto usesThreads = [](const Compilation& step) { return std::ranges::count(step.flags, "-fopenmp") > 0; };
    if (std::ranges::any_of(recipe_.compilations, usesThreads)) {
      observations_.warnings.emplace_back("the model is for one thread a rank, though the build uses OpenMP");
    }
  }

  profile::Profile launch(const std::string& program, const Point& point, const std::string& countsFolder) const {
    Words words = substitute(experiment_.arguments, point);
    words.insert(words.begin(), program);
    profile::Command command = launcher_.command(static_cast<int>(point.at("p")), words);
    if (const std::string input = substitute(experiment_.inputFile, point); !input.empty()) {
      if (!fs::exists(input)) throw Error("there is no " + input + " for standard input");
      command.arguments.insert(command.arguments.begin(), {"/bin/sh", "-c", R"(exec "$@" <"$0")", input});
    }
    if (!countsFolder.empty()) command.environment["MPILS_COUNTS"] = countsFolder;
    command.outputFile = output();
    try {
      profile::Recording recording = profile::record({command, scratch_.path(), experiment_.profilerLibrary});
      if (!recording.outcome.succeeded()) throw Error("it " + recording.outcome.describe());
      if (recording.profile.ranks != point.at("p")) {
        throw Error("it had " + profile::counted(recording.profile.ranks, "rank") +
                    "; is the launcher of another MPI?");
      }
      return std::move(recording.profile);
    } catch (const Error& error) {
      throw Error("the run with " + describe(point) + " failed: " + error.what() + excerptOf(output()));
    }
  }

  Observation count(const Point& point) const {
    const std::string folder = freshFolder("counts");
    Observation observation{launch(counting_.path, point, folder), readCounts(counting_, folder)};
    if (observation.ranks.size() != observation.profile.ranks) {
      throw Error("in the run with " + describe(point) + ", " + std::to_string(observation.ranks.size()) +
                  " left their block counts. Every rank must exit normally, get MPILS_COUNTS, and see " + folder);
    }
    return observation;
  }

  /// The largest problem and the next smaller ones on the fewest ranks, and the largest on the most that have a core.
  bool isTimed(const Point& point) const {
    const auto isSize = [&](size_t fromTop) {
      return std::ranges::all_of(experiment_.parameters, [&](const Axis& axis) {
        return point.at(axis.name) == axis.values[axis.values.size() - std::min(fromTop + 1, axis.values.size())];
      });
    };
    const std::vector<double>& ranks = experiment_.ranks.values;
    if (point.at("p") == ranks.front()) {
      for (size_t fromTop = 0; fromTop < timedSizes; ++fromTop) {
        if (isSize(fromTop)) return true;
      }
    }
    const auto beyond = std::ranges::find_if(ranks, [&](double count) { return !launcher_.hasCoresFor(count); });
    return beyond != ranks.begin() && point.at("p") == beyond[-1] && isSize(0);
  }

  void time(const Point& point) {
    BestTimes& best = times_[point];
    for (int i = 0; i < timedRepeats; ++i) {
      const profile::Profile run = launch(recipe_.program, point, "");
      const auto wasDisturbed = [](const profile::RankTime& time) { return runningShare(time) < 0.9; };
      double& seconds = run.ranks > 1 && std::ranges::any_of(run.times, wasDisturbed) ? best.disturbed : best.clean;
      seconds = std::min(seconds, computeSecondsOf(run));
    }
  }

  /// Where ranks lost their cores to other work, waiting and computing can't be told apart: that is the last resort.
  void keepTimings() {
    for (const auto& [point, best] : times_) {
      if (std::isfinite(best.clean)) observations_.timings.push_back({point, best.clean});
    }
    if (!observations_.timings.empty()) return;
    for (const auto& [point, best] : times_) observations_.timings.push_back({point, best.disturbed});
    observations_.warnings.emplace_back("the timed ranks had to share their cores, so predicted times are rough");
  }

  struct BestTimes {
    double clean = INFINITY;
    double disturbed = INFINITY;
  };

  const Experiment& experiment_;
  const std::function<void(const std::string&)>& announce_;
  Launcher launcher_;
  profile::TemporaryFolder scratch_;
  std::optional<std::string> built_;
  Recipe recipe_;
  CountingProgram counting_;
  std::map<Point, BestTimes> times_;
  Observations observations_;
};

}  // namespace

std::vector<Axis> Experiment::axes() const {
  std::vector<Axis> all{ranks};
  all.insert(all.end(), parameters.begin(), parameters.end());
  return all;
}

void checkExperiment(const Experiment& experiment) {
  if (experiment.sources.empty() == experiment.buildCommand.empty()) {
    throw Error("give either the program's sources, or its build command with --build");
  }
  for (const std::string& source : experiment.sources) {
    if (!fs::exists(source)) throw Error(source + ": no such file");
    if (!isSourceFile(source)) throw Error(source + " is not a C, C++ or Fortran source");
  }
  const Words texts = textsOf(experiment);
  size_t runs = experiment.ranks.values.size();
  for (const Axis& axis : experiment.parameters) {
    const std::string mark = "{" + axis.name + "}";
    if (std::ranges::none_of(texts, [&](const std::string& text) { return text.find(mark) != std::string::npos; })) {
      throw Error("the program never learns " + axis.name + ": put " + mark +
                  " in its arguments after --, or in --flags, --build, --prepare or --stdin");
    }
    runs *= axis.values.size();
    if (runs > mostRuns) throw Error("these values make more than " + profile::counted(mostRuns, "run"));
  }
  for (const std::string& argument : experiment.arguments) {
    const std::string rest = substitute(argument, pointsOf(experiment.axes(), experiment.gridDimensions).front());
    if (rest.size() > 2 && rest.starts_with('{') && rest.find_first_of("}\",: ") == rest.size() - 1) {
      throw Error("no --param gives a value for " + rest);
    }
  }
}

Observations observe(const Experiment& experiment, const std::function<void(const std::string&)>& announce) {
  return Session(experiment, announce).run();
}

}  // namespace mpils::scaling
