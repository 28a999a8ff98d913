#include "analysis/ide/features/loops.h"

#include "analysis/ir/walk.h"
#include "analysis/parallelize/parallelize.h"

namespace mpils::features {

std::optional<Hover> hoverOnUnlinkedLoop(const ide::Snapshot& snapshot, Name path, uint32_t offset) {
  const workspace::Source* source = snapshot.sources.find(path);
  if (!source || !source->unit) return std::nullopt;
  bool isNearLoop = false;
  for (const auto& function : source->unit->functions) {
    if (function.location.path != path) continue;
    ir::forEachStmt(function->body, [&](const ir::Stmt& stmt) {
      isNearLoop |= ir::isLoop(stmt) && offset - function.locate(stmt.span).begin < std::string_view("while").size();
    });
  }
  if (!isNearLoop) return std::nullopt;
  ir::Program program = ir::programOf(source->unit);
  program.entry = nullptr;
  program.sources[path] = snapshot.files->read(path).text;
  for (const auto& [other, each] : snapshot.sources.all()) {
    if (!each.unit) continue;
    for (const ir::Global& global : each.unit->globals) program.globals.emplace(global.name, &global);
    for (const ir::Record& record : each.unit->records) program.records.emplace(record.name, &record);
  }
  return parallelize::hoverAt(flow::Facts(program), path, offset);
}

}  // namespace mpils::features
