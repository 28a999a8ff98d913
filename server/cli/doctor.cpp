#include <boost/algorithm/string/join.hpp>
#include <iomanip>
#include <iostream>
#include <set>
#include <utility>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "analysis/ide/dump.h"
#include "inference/assistant/assistant.h"
#include "measure/scaling/tools.h"
#include "protocol/encoding.h"
#include "server/cli/commands.h"
#include "server/cli/onefile.h"
#include "server/reports/formats.h"

namespace mpils::cli {
namespace {

using Lines = std::vector<std::string>;

void printRow(std::string_view label, const Lines& lines) {
  if (lines.empty()) return printRow(label, {"none"});
  for (const std::string& line : lines) {
    std::cout << std::left << std::setw(14) << std::exchange(label, "") << protocol::printable(line) << '\n';
  }
}

std::string describe(Language language) {
  return std::array{"C", "C++", "Fortran, free form", "Fortran, fixed form"}.at(static_cast<size_t>(language));
}

/// Only looked for: nothing is run.
Lines describeMpi() {
  Lines lines{"built-in table of MPI 4.1, " + reports::counted(mpi::routines().size(), "routine") +
              "; checking needs no installation"};
  scaling::addOwnToolsToPath();
  for (const std::string tool : {"mpicc", "mpifort", "mpiexec"}) {
    const std::string path = scaling::findTool(tool);
    lines.push_back("for `mpils scaling`: " + (path.empty() ? "no " + tool + " on PATH" : path));
  }
  return lines;
}

Lines describeBindings(const workspace::Source* source) {
  constexpr std::array names{"", "mpi.h", "mpif.h", "use mpi", "use mpi_f08"};
  if (!source || !source->unit) return {};
  std::set<std::string> lines;
  for (const auto& function : source->unit->functions) {
    if (function->binding != ir::Binding::None)
      lines.insert(std::string(names.at(static_cast<size_t>(function->binding))) + ", from the built-in table");
  }
  return {lines.begin(), lines.end()};
}

/// Tries each part on a small program that exists only in memory.
bool examineInstallation() {
  printRow("version", {MPILS_VERSION});
  printRow("installed in", {siblingPath("")});
  printRow("MPI", describeMpi());
  ide::Driver driver({});
  bool works = true;
  const auto probe = [&](std::string_view label, const std::string& name, const std::string& text) {
    const Name folder(siblingPath("probe"));
    const Name path(folder.str() + "/" + name);
    auto snapshot =
        driver.analyse({.targets = {{folder}, {path}}, .buffers = {{path, std::make_shared<SourceText>(text)}}});
    const ide::FileReport& report = *snapshot->report(path);
    works &= report.status != ide::Status::Failed;
    printRow(label, report.notes.empty() ? Lines{"works"} : report.notes);
    return snapshot;
  };
  const auto snapshot =
      probe("C and C++", "probe.c",
            "#include <mpi.h>\n#include <stdio.h>\nint main(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n");
  probe("Fortran", "probe.f90", "use mpi_f08\ncall MPI_Init()\ncall MPI_Finalize()\nend\n");
  std::string modelState = works ? "works" : "not tried";
  model::Assistant(driver, [&](const std::string& problem) {
    modelState = problem;
  }).suggest(*snapshot, snapshot->reports.front().path);
  printRow("model", {modelState});
  printRow("weights", {inference::defaultWeights().string()});
  return works;
}

void printFlags(const ide::Snapshot& snapshot, Name path) {
  const workspace::Project& project = *snapshot.project;
  const std::filesystem::path& settingsFolder = project.settings().folder;
  printRow("project", {project.workspace().root().str() + " (" +
                       reports::counted(project.workspace().sources().size(), "source") + ")"});
  printRow("settings", settingsFolder.empty() ? Lines() : Lines{settingsFolder / workspace::settingsFileName});
  const frontend::ParseRequest request = project.workspace().requestFor(path, {});
  const workspace::Source* source = snapshot.sources.find(path);
  printRow("language", {describe(source && source->unit ? source->unit->language : request.language)});
  printRow("flags", {request.flags.empty() ? "none" : boost::join(request.flags, " "),
                     request.flagsAreComplete ? "(from the compile database)"
                                              : "(no compile database lists it, so headers are guessed, and macros "
                                                "come from build files or are guessed)"});
  Lines headers;
  if (source && source->unit)
    std::ranges::transform(source->unit->includes, std::back_inserter(headers), reports::displayPath);
  printRow("headers", headers);
  printRow("MPI binding", describeBindings(source));
}

Lines describePrograms(const ide::Snapshot& snapshot) {
  Lines lines;
  for (const auto& analysis : snapshot.analyses) {
    const rules::Context context = analysis->context();
    const ir::Program& program = context.program;
    std::string line = (program.entry ? reports::displayPath(program.locate(*program.entry).path) : "library code") +
                       ": " + reports::counted(program.functions.size(), "function") + " in " +
                       reports::counted(program.units.size(), "file");
    for (const char* separator = "; ran to its end with ranks: "; const int count : context.runs.finishedRankCounts) {
      line += std::exchange(separator, ", ") + std::to_string(count);
    }
    lines.push_back(line);
  }
  return lines;
}

Lines describeUnchecked(const ide::Snapshot& snapshot, const ide::FileReport& report) {
  Lines lines;
  for (const ide::UncheckedCall& call : report.unchecked)
    lines.push_back("line " + std::to_string(reports::rangeOf(*snapshot.files, call.location).begin.line) + " (" +
                    call.reason + ")");
  return lines;
}

Lines describeRejectedFixes(ide::Driver& driver, const ide::Snapshot& snapshot, Name path) {
  Lines lines;
  for (const Finding& finding : snapshot.report(path)->findings) {
    for (const auto& [fix, objection] : driver.tryFixes(snapshot, finding)) {
      if (objection.empty()) continue;
      lines.push_back("line " + std::to_string(reports::rangeOf(*snapshot.files, finding.location).begin.line) + ": " +
                      fix.title + ": " + objection);
    }
  }
  return lines;
}

bool examineFile(Name path, const workspace::Options& options) {
  ide::Driver driver(options);
  const auto snapshot = analyseOneFile(driver, path);
  const ide::FileReport& report = *snapshot->report(path);
  std::cout << '\n';
  printRow("file", {reports::displayPath(path)});
  printFlags(*snapshot, path);
  printRow("programs", describePrograms(*snapshot));
  printRow("status", {std::string(nameOf(report.status))});
  Lines notes = snapshot->project->workspace().problems();
  notes.insert(notes.end(), report.notes.begin(), report.notes.end());
  printRow("notes", notes);
  printRow("calls", {std::to_string(report.checkedCount()) + " of " + std::to_string(report.callCount) + " checked"});
  printRow("unchecked", describeUnchecked(*snapshot, report));
  printRow("fixes refused", describeRejectedFixes(driver, *snapshot, path));
  return report.status != ide::Status::Failed;
}

}  // namespace

ExitStatus dump(const std::string& path, const std::string& layer, const workspace::Options& options) {
  ide::Driver driver(options);
  std::cout << ide::dump(*analyseOneFile(driver, normalisedPath(path)), layer);
  return Clean;
}

ExitStatus doctor(const std::string& path, const workspace::Options& options) {
  bool works = examineInstallation();
  if (!path.empty()) works &= examineFile(normalisedPath(path), options);
  return works ? Clean : Failure;
}

}  // namespace mpils::cli
