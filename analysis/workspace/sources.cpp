#include "analysis/workspace/sources.h"

#include <algorithm>

#include "analysis/base/worker/guard.h"
#include "analysis/workspace/fragments.h"
#include "analysis/workspace/link.h"

namespace mpils::workspace {

const Source* Sources::find(Name path) const {
  const auto found = sources_.find(path);
  return found == sources_.end() ? nullptr : &found->second;
}

bool Sources::reads(Name path) const {
  return std::ranges::any_of(sources_, [&](const auto& entry) {
    return std::ranges::count(entry.second.parsed->inputs, path, &std::pair<Name, Text>::first) > 0;
  });
}

void Sources::resolve(const Settings& settings) {
  std::vector<std::shared_ptr<const fortran::ParsedFile>> fortranFiles;
  for (const auto& [path, source] : sources_) {
    if (source.parsed->fortran) fortranFiles.push_back(source.parsed->fortran);
  }
  std::vector<std::shared_ptr<const ir::Unit>> fortranUnits;
  worker::runGuarded([&] { fortranUnits = resolver_.resolve(fortranFiles); });
  auto nextFortranUnit = fortranUnits.begin();
  for (auto& [path, source] : sources_) {
    const auto& resolved = source.parsed->fortran ? *nextFortranUnit++ : source.parsed->unit;
    if (resolved == source.resolved) continue;
    source.resolved = resolved;
    source.unit = resolved ? expandWrappers(resolved, settings.wrappers) : nullptr;
    source.symbols = resolved ? std::make_shared<Symbols>(symbolsOf(*source.unit)) : nullptr;
  }
}

std::vector<ir::Program> Sources::link(const Project& project, const Files& files) const {
  std::vector<std::shared_ptr<const ir::Unit>> units;
  for (const auto& [path, source] : sources_) {
    if (source.unit && !isFragment(*this, path) && !isLooseFortran(*source.unit)) units.push_back(source.unit);
  }
  return workspace::link(units, {.isInDatabase = [&](Name path) { return project.workspace().isInDatabase(path); },
                                 .readSource = [&](Name path) { return files.read(path).text; }});
}

}  // namespace mpils::workspace
