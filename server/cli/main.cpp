// The command line of mpils.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <future>
#include <iostream>
#include <thread>

#include "analysis/base/cache.h"
#include "analysis/base/worker/fork.h"
#include "analysis/base/worker/memory.h"
#include "analysis/base/worker/stack.h"
#include "analysis/ide/dump.h"
#include "analysis/workspace/settings.h"
#include "server/cli/commands.h"
#include "server/cli/parallelize.h"
#include "server/cli/profile.h"
#include "server/cli/scaling.h"
#include "server/lsp/relay.h"

namespace {

using namespace mpils;
using namespace mpils::cli;

constexpr std::string_view flagsFooter = "Compiler flags, such as -I and -D, may follow after --.";

void addProjectOptions(CLI::App& command, workspace::Options& options) {
  command.add_option("--ranks", options.rankCounts, "Rank counts to try, such as 2,3,4")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, workspace::maxRankCount));
  command.add_option("-p,--build-dir", options.buildFolder, "The folder that holds compile_commands.json")
      ->check(CLI::ExistingPath);
  command.add_flag_callback(
      "--no-cache", [&options] { options.cacheFolder.clear(); }, "Neither read nor write the disk cache");
  command.footer(std::string(flagsFooter));
}

CLI::App* addCheck(CLI::App& app, CheckArguments& arguments, workspace::Options& options) {
  CLI::App* command = app.add_subcommand("check", "Find faults and needless communication in files or folders");
  command->add_option("PATH", arguments.paths, "Source files or folders")->required();
  command->add_option("--format", arguments.format)->check(CLI::IsMember({"text", "json", "sarif", "github"}));
  addProjectOptions(*command, options);
  command->add_option("-j,--jobs", options.jobs, "Files and programs to work on at once")->check(CLI::Range(1, 1024));
  command->add_flag("--fix", arguments.fix, "Apply the safe fixes");
  command->add_flag("--unsafe-fixes", arguments.unsafeFixes, "Apply the first fix of every other finding as well");
  command->add_flag("--diff", arguments.diff, "Print the fixes as a patch, and change no file");
  command->add_flag("--no-fixes", arguments.noFixes, "List no fixes, which saves verifying them")
      ->excludes("--fix", "--unsafe-fixes", "--diff");
  command->add_flag("--no-model", arguments.noModel, "Leave out the model's suspicions");
  command->add_flag("--strict", arguments.strict, "Exit with 1 if a file was only partly analysed");
  command->add_flag("--force-exclude", arguments.forceExclude, "Skip what mpils.toml excludes, even if it is named");
  return command;
}

CLI::App* addSuggest(CLI::App& app, SuggestArguments& arguments, workspace::Options& options) {
  CLI::App* command = app.add_subcommand("suggest", "List the MPI calls that a file seems to lack");
  command->add_option("FILE", arguments.path)->required();
  command->add_option("--format", arguments.format)->check(CLI::IsMember({"text", "json"}));
  command->add_flag("--apply", arguments.apply, "Insert them");
  addProjectOptions(*command, options);
  return command;
}

CLI::App* addParallelize(CLI::App& app, ParallelizeArguments& arguments, workspace::Options& options) {
  CLI::App* command = app.add_subcommand("parallelize", "Turn a serial C or Fortran program into an MPI program");
  command->add_option("FILE", arguments.path, "The file with the main program; it is not changed")->required();
  command->add_option("-o,--output", arguments.output, "The file to write; by default standard output");
  addProjectOptions(*command, options);
  return command;
}

CLI::App* addProfile(CLI::App& app, ProfileArguments& arguments) {
  CLI::App* command = app.add_subcommand("profile", "Measure calls, bytes and time at each MPI call of a run");
  command->add_option("-o,--output", arguments.output, "The profile to write, as JSON")->capture_default_str();
  command->add_option("--html", arguments.page, "The page to write; by default beside the profile");
  command->add_option("--top", arguments.top, "Call sites to list; 0 for all")
      ->capture_default_str()
      ->check(CLI::NonNegativeNumber);
  command->add_option("--format", arguments.format)->check(CLI::IsMember({"text", "json"}));
  command->add_option("--library", arguments.library, "A profiler library built for another MPI");
  command->add_option("--show", arguments.earlier, "Print an earlier profile, and run nothing")
      ->excludes("--output", "--library");
  command->add_flag("--wrapper-rows", arguments.printsWrapperRows)->group("");
  command->footer("The command follows after --, as in: mpils profile -- mpiexec -n 4 ./app");
  return command;
}

void addScalingFit(CLI::App& command, ScalingArguments& arguments) {
  command.add_option("SOURCE", arguments.sources, "The program's sources, in any order");
  command.add_option("-o,--output", arguments.output, "The model to write")->required();
  command.add_option("--ranks", arguments.rankCounts, "Rank counts to run; by default 1,2,3,4,5")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, maxScalingRanks));
  command.add_option("--param", arguments.parameters, "A parameter and its values, such as n=100,200,400")
      ->allow_extra_args(false);
  command.add_option("--flags", arguments.flags, "Flags for compiling and linking the sources, after -O2 -g");
  command.add_option("--build", arguments.build, "A shell command that rebuilds the whole program")
      ->excludes("SOURCE", "--flags");
  command.add_option("--program", arguments.program, "What --build makes, if not the last that it links")
      ->needs("--build");
  command.add_option("--prepare", arguments.prepare, "A shell command to run before each run, to write its input");
  command.add_option("--stdin", arguments.input, "A file for the program's standard input");
  command.add_option("--grid", arguments.gridDimensions, "Dimensions of the process grid")->check(CLI::Range(2, 3));
  command.add_option("--machine", arguments.machine, "This machine's file, which saves measuring it again");
  command.add_option("--library", arguments.library, "A profiler library built for another MPI");
  command.footer("The program's arguments follow after --. There and in the options, {n} stands for the value of n.");
}

void addScalingPredict(CLI::App& command, ScalingArguments& arguments) {
  command.add_option("MODEL", arguments.model)->required();
  command.add_option("--ranks", arguments.ranks)->required()->check(CLI::Range(1, maxScalingRanks));
  command.add_option("--param", arguments.parameters, "A parameter's value, such as n=4000")->allow_extra_args(false);
  command.add_option("--machine", arguments.machine, "A machine's file; by default, the machine of the fit");
  command.add_option("--format", arguments.format)->check(CLI::IsMember({"text", "json"}));
  command.add_option("--plot", arguments.plot, "An SVG file to write, of time against ranks");
}

CLI::App* addScaling(CLI::App& app, ScalingArguments& arguments) {
  CLI::App* command = app.add_subcommand("scaling", "Predict runs on many ranks from a few small ones");
  command->require_subcommand(1);
  CLI::App* fit = command->add_subcommand("fit", "Build and run a program, and fit formulas to what it counts");
  addScalingFit(*fit, arguments);
  addScalingPredict(*command->add_subcommand("predict", "Give a model's time and its breakdown"), arguments);
  command->add_subcommand("show", "Print a model's formulas")->add_option("MODEL", arguments.model)->required();
  CLI::App* calibrate = command->add_subcommand("calibrate", "Measure this machine's latency, bandwidth and rates");
  calibrate->add_option("-o,--output", arguments.output, "The machine file to write")->required();
  calibrate->add_option("--ranks", arguments.ranks, "By default one for each core, up to 8")
      ->check(CLI::Range(2, maxScalingRanks));
  for (CLI::App* runner : {fit, calibrate}) {
    runner->add_option("--launcher", arguments.launcher, "What starts {p} ranks; by default 'mpiexec -n {p}'");
  }
  return command;
}

int reportingFailures(const std::function<int()>& command) {
  try {
    const int status = command();
    if (std::cout.flush()) return status;
    std::cerr << "mpils: the output could not be written\n";
  } catch (const std::bad_alloc&) {
    std::cerr << "mpils: " << worker::describeLackOfMemory(SIZE_MAX) << '\n';
  } catch (const std::exception& error) {
    std::cerr << "mpils: " << error.what() << '\n';
  }
  return Failure;
}

int supervised(const std::function<int()>& command) {
  return worker::runSupervised([&] { return reportingFailures(command); });
}

int run(int argc, char** argv) {
  char** const end = argv + argc;
  char** const separator = std::find(argv, end, std::string_view("--"));
  workspace::Options options{.flags = {separator == end ? end : separator + 1, end},
                             .jobs = std::clamp(std::thread::hardware_concurrency(), 1U, 8U),
                             .cacheFolder = defaultCacheFolder()};

  CLI::App app("A language server and checker for MPI programs in C, C++ and Fortran", "mpils");
  app.set_version_flag("--version", "mpils " MPILS_VERSION);
  app.require_subcommand(0, 1);
  CheckArguments checkArguments;
  const CLI::App* checkCommand = addCheck(app, checkArguments, options);
  SuggestArguments suggestArguments;
  const CLI::App* suggestCommand = addSuggest(app, suggestArguments, options);
  ParallelizeArguments parallelizeArguments;
  const CLI::App* parallelizeCommand = addParallelize(app, parallelizeArguments, options);
  ProfileArguments profileArguments{.command = options.flags};
  const CLI::App* profileCommand = addProfile(app, profileArguments);
  ScalingArguments scalingArguments{.programArguments = options.flags};
  const CLI::App* scalingCommand = addScaling(app, scalingArguments);
  CLI::App* serveCommand = app.add_subcommand("serve", "Run the language server on standard input and output");
  serveCommand->add_flag("--stdio", "The only transport; accepted because editors pass it");
  addProjectOptions(*serveCommand, options);
  std::string subject;
  CLI::App* explainCommand = app.add_subcommand("explain", "Describe a rule, or list them all");
  const CLI::Option* ruleOption = explainCommand->add_option("RULE", subject);
  const CLI::Option* markdown =
      explainCommand->add_flag("--markdown", "Print the reference of all rules")->excludes(ruleOption->get_name());
  CLI::App* doctorCommand =
      app.add_subcommand("doctor", "Show the flags, headers and model in use, and what wasn't analysed");
  CLI::Option* patient = doctorCommand->add_option("FILE", subject);
  std::string layer;
  doctorCommand->add_option("--dump", layer, "Print what one layer of the analysis makes of the file's programs")
      ->check(CLI::IsMember(std::vector<std::string>(ide::dumpedLayers.begin(), ide::dumpedLayers.end())))
      ->needs(patient);
  addProjectOptions(*doctorCommand, options);

  try {
    app.parse(static_cast<int>(separator - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Clean : Failure;
  }
  options.jobs = worker::jobsWithinLimit(options.jobs);
  checkArguments.options = suggestArguments.options = options;
  if (*checkCommand) return supervised([&] { return check(checkArguments); });
  if (*suggestCommand) return supervised([&] { return suggest(suggestArguments); });
  parallelizeArguments.options = options;
  if (*parallelizeCommand) return supervised([&] { return parallelizeFile(parallelizeArguments); });
  if (*profileCommand) return profileRun(profileArguments);
  if (*scalingCommand) return scalingRun(scalingCommand->get_subcommands().front()->get_name(), scalingArguments);
  if (*serveCommand)
    return lsp::Relay([&](int socket) { return reportingFailures([&] { return serve(options, socket); }); }).run();
  if (*doctorCommand)
    return supervised([&] { return layer.empty() ? doctor(subject, options) : dump(subject, layer, options); });
  if (*explainCommand) return *markdown ? printRuleReference() : explain(subject);
  std::cerr << app.help();
  return Failure;
}

}  // namespace

int main(int argc, char** argv) {
  return reportingFailures([&] {
    worker::fitAllocatorToLimit();
    worker::useLargeStacks();
    return std::async(std::launch::async, run, argc, argv).get();
  });
}
