#include "server/cli/profile.h"

#include <filesystem>
#include <iostream>

#include "measure/profile/html.h"
#include "measure/profile/record.h"
#include "measure/profile/reports/report.h"
#include "measure/profile/wrappers.h"
#include "server/cli/terminal.h"

namespace mpils::cli {
namespace {

namespace fs = std::filesystem;

struct Outputs {
  std::string json;
  std::string page;  ///< May be empty.
};

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool isDevice(const std::string& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

std::string withExtension(fs::path path, const char* extension) { return path.replace_extension(extension); }

Outputs outputsFor(const std::string& output, const std::string& page) {
  if (!page.empty() || isDevice(output)) return {output, page};
  if (output.ends_with(".html")) return {withExtension(output, ".json"), output};
  const std::string beside = withExtension(output, ".html");
  // The user did not name this file, so it may be anything.
  if (!exists(beside) || profile::isOurPage(profile::readFile(beside))) return {output, beside};
  complain(beside + " is not a page of mpils, so it stays; choose another with --html");
  return {output, ""};
}

void show(const profile::Profile& profile, const ProfileArguments& arguments) {
  std::cout << (arguments.format == "json" ? profile::toJson(profile) : profiling::tableOf(profile, arguments.top))
            << std::flush;
  for (const std::string& note : profile.notes) complain(note);
}

void save(const profile::Profile& profile, const Outputs& outputs) {
  profile::writeFile(outputs.json, profile::toJson(profile));
  if (!outputs.page.empty()) profile::writeFile(outputs.page, profiling::pageOf(profile));
}

ExitStatus showEarlier(const ProfileArguments& arguments) {
  const profile::Profile profile = profile::readProfile(arguments.earlier);
  std::error_code ignored;
  if (fs::equivalent(arguments.page, arguments.earlier, ignored))
    throw profile::Error("the page would replace the profile");
  if (!arguments.page.empty()) profile::writeFile(arguments.page, profiling::pageOf(profile));
  show(profile, arguments);
  return Clean;
}

profile::Recording recordFor(const ProfileArguments& arguments, const Outputs& outputs) {
  const std::string folder = isDevice(outputs.json) ? "" : fs::path(outputs.json).parent_path();
  try {
    return profile::record({{arguments.command}, folder, arguments.library});
  } catch (const profile::Error& error) {
    complain(error.what());
    throw profile::Error(exists(outputs.json) ? outputs.json + " is left as it was" : "no profile was written");
  }
}

}  // namespace

ExitStatus profileRun(const ProfileArguments& arguments) {
  if (arguments.printsWrapperRows) {
    std::cout << profile::wrapperRows();
    return Clean;
  }
  if (arguments.command.empty() == arguments.earlier.empty()) {
    throw profile::Error("give either a command after --, as in: mpils profile -- mpiexec -n 4 ./app, or --show FILE");
  }
  if (!arguments.earlier.empty()) return showEarlier(arguments);

  Outputs outputs = outputsFor(arguments.output, arguments.page);
  if (outputs.json == outputs.page) throw profile::Error("the page would replace the profile");
  profile::checkWritable(outputs.json);
  if (!outputs.page.empty()) profile::checkWritable(outputs.page);
  auto [profile, outcome] = recordFor(arguments, outputs);
  if (!outcome.succeeded()) {
    profile.notes.push_back(arguments.command[0] + " " + outcome.describe() +
                            " after every rank had reached MPI_Finalize.");
    // The figures are whole and may have cost hours, but they must not displace those of a good run.
    if (exists(outputs.json) && !isDevice(outputs.json))
      outputs = outputsFor(withExtension(outputs.json, ".failed.json"), "");
  }
  save(profile, outputs);
  if (arguments.format == "text") std::cout << '\n';
  show(profile, arguments);
  complain("wrote " + outputs.json + (outputs.page.empty() ? "" : " and " + outputs.page));
  return outcome.succeeded() ? Clean : Failure;
}

}  // namespace mpils::cli
