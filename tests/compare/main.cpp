// compare_builds: what a change does to the findings, coverage and speed of mpils on real projects.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>

#include "measure/profile/system.h"
#include "tests/compare/difference.h"

namespace {

using namespace mpils::compare;
namespace fs = std::filesystem;

struct Arguments {
  std::string folder;
  std::vector<std::string> only;
  std::vector<std::string> checkArguments;
  int timeoutSeconds = 600;
};

/// A build to run, or the results that one gave earlier.
struct Side {
  std::string path;
  std::string saveTo;
  Results results;

  bool isBuild() const { return access(path.c_str(), X_OK) == 0 && !path.ends_with(".json"); }
};

std::vector<std::string> projectsIn(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(arguments.folder)) {
    const std::string name = entry.path().filename();
    if (entry.is_directory() && !name.starts_with('.')) names.push_back(name);
  }
  if (names.empty()) throw std::runtime_error(arguments.folder + " has no sub-folder; each project needs one");
  for (const std::string& name : arguments.only) {
    if (std::ranges::count(names, name) == 0) throw std::runtime_error(arguments.folder + " has no project " + name);
  }
  std::ranges::sort(names);
  return arguments.only.empty() ? names : arguments.only;
}

/// Finds out what is wrong with a side before any run has taken its minutes.
void prepare(Side& side, const std::vector<std::string>& projects, const Arguments& arguments) {
  side.results.checkArguments = arguments.checkArguments;
  if (!side.saveTo.empty()) mpils::profile::checkWritable(side.saveTo);
  if (side.isBuild()) return;
  const Results saved = loadResults(side.path);
  if (saved.checkArguments != arguments.checkArguments)
    throw std::runtime_error(side.path + " was saved with other arguments after --");
  for (const std::string& name : projects) {
    if (!saved.projects.contains(name)) throw std::runtime_error(side.path + " has no results for " + name);
    side.results.projects[name] = saved.projects.at(name);
  }
}

Verdict compare(Side& before, Side& after, const Arguments& arguments) {
  const std::vector<std::string> projects = projectsIn(arguments);
  for (Side* side : {&before, &after}) prepare(*side, projects, arguments);
  // The builds take turns, so that a change in the machine's load hits both.
  for (const std::string& name : projects) {
    for (Side* side : {&before, &after}) {
      if (!side->isBuild()) continue;
      std::cerr << "Checking " << name << " with " << side->path << '\n';
      side->results.projects[name] = runCheck(fs::absolute(side->path), fs::path(arguments.folder) / name,
                                              arguments.checkArguments, arguments.timeoutSeconds);
    }
  }
  for (const Side* side : {&before, &after}) {
    if (!side->saveTo.empty()) saveResults(side->saveTo, side->results);
  }
  return printDifference(std::cout, before.results, after.results);
}

int run(int argc, char** argv) {
  char** const end = argv + argc;
  char** const separator = std::find(argv, end, std::string_view("--"));
  Arguments arguments{.checkArguments = {separator == end ? end : separator + 1, end}};
  Side before;
  Side after;

  CLI::App app("Compare what two builds of mpils say about a folder of projects", "./dev compare");
  app.add_option("OLD", before.path, "An mpils program, or saved results")->required()->check(CLI::ExistingFile);
  app.add_option("NEW", after.path, "The same")->required()->check(CLI::ExistingFile);
  app.add_option("FOLDER", arguments.folder, "Each sub-folder is a project")->required()->check(CLI::ExistingDirectory);
  app.add_option("--save-old", before.saveTo, "A .json file to write, which can stand for OLD later");
  app.add_option("--save-new", after.saveTo, "The same for NEW");
  app.add_option("--only", arguments.only, "Projects, such as a,b")->delimiter(',')->allow_extra_args(false);
  app.add_option("--timeout", arguments.timeoutSeconds, "Seconds for one build on one project")
      ->capture_default_str()
      ->check(CLI::PositiveNumber);
  app.footer("Arguments for `mpils check`, such as --no-model, may follow after --.");
  try {
    app.parse(static_cast<int>(separator - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(Verdict::Failed);
  }
  return static_cast<int>(compare(before, after, arguments));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "compare: " << error.what() << '\n';
    return static_cast<int>(Verdict::Failed);
  }
}
