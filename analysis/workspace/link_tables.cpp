#include "analysis/workspace/link_tables.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::workspace {

LinkTables::LinkTables(std::span<const std::shared_ptr<const ir::Unit>> unsorted)
    : units(unsorted.begin(), unsorted.end()) {
  std::erase(units, nullptr);
  std::ranges::stable_sort(units, {}, &ir::Unit::path);
  hasMain.resize(units.size());
  for (size_t index = 0; index < units.size(); ++index) {
    for (const auto& function : units[index]->functions) {
      if (function->isMain) hasMain[index] = true;
      // The C front end leaves stubs out itself, and there `mpi_init` is an ordinary name.
      const bool isStub = isFortran(function->language) && mpi::findRoutine(function->displayName.str());
      if (!isStub) functions[function->name].push_back({index, &function});
    }
    for (const ir::Global& global : units[index]->globals) globals[global.name].push_back({index, &global});
    for (const ir::Record& record : units[index]->records) {
      std::vector<Definition<ir::Record>>& known = records[record.name];
      if (!known.empty() && known.front().entity->fields != record.fields) disputedRecords.insert(record.name);
      known.push_back({index, &record});
    }
  }
}

std::unordered_set<Name> LinkTables::namesReachingMpi() const {
  std::unordered_map<Name, std::vector<Name>> callers;
  std::vector<Name> pending;
  for (const auto& [name, definitions] : functions) {
    for (const auto& [unit, function] : definitions) {
      if (function != definitions.front().entity && function->location == definitions.front().entity->location)
        continue;
      const ir::Mentions& mentions = (*function)->contents.mentions;
      if (mentions.callsMpi) pending.push_back(name);
      for (const Name callee : mentions.functions) callers[callee].push_back(name);
    }
  }
  for (const auto& [name, definitions] : records) {
    for (const ir::Overrider& each : definitions.front().entity->overriders)
      callers[each.function].push_back(each.method);
  }
  std::unordered_set<Name> reaching;
  while (!pending.empty()) {
    const Name name = pending.back();
    pending.pop_back();
    if (reaching.insert(name).second) pending.insert(pending.end(), callers[name].begin(), callers[name].end());
  }
  return reaching;
}

}  // namespace mpils::workspace
