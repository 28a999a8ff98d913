#include "analysis/ide/run_options.h"

#include "analysis/base/paths.h"

namespace mpils::ide {

ranks::Options runOptionsOf(const Snapshot& snapshot, const ir::Program& program, std::stop_token stop) {
  ranks::Options options{.rankCounts = snapshot.project->settings().rankCounts, .stop = std::move(stop)};
  if (!program.entry) return options;
  const Name main = program.locate(*program.entry).path;
  const workspace::Settings& settings = snapshot.project->settings().nearestTo(main);
  for (const workspace::RunSettings& run : settings.runs) {
    if (!run.program.empty() && withoutLinks(run.program) != withoutLinks(main.str())) continue;
    // The program names its files, and it is no more trusted than the settings are.
    const auto read = [run, root = withoutLinks(settings.folder), files = snapshot.files](const std::string& name) {
      const std::filesystem::path path = name.empty() ? run.standardInput : run.folder / name;
      const bool isAllowed = !path.empty() && isWithin(withoutLinks(path).native(), root.native());
      const Text text = isAllowed ? files->read(normalisedPath(path)).text : nullptr;
      return text ? std::optional<std::string_view>(text->bytes()) : std::nullopt;
    };
    options.givenRuns.push_back({run.rankCount, run.arguments, read});
  }
  return options;
}

}  // namespace mpils::ide
