#include "analysis/workspace/fragments.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::workspace {

bool isFragment(const Sources& sources, Name path) {
  const Source* source = sources.find(path);
  if (!source || !source->unit || source->unit->errorCount == 0) return false;
  return std::ranges::any_of(sources.all(), [&](const auto& other) {
    return other.first != path && other.second.unit && std::ranges::count(other.second.unit->includes, path) > 0 &&
           std::ranges::count(source->unit->includes, other.first) == 0;
  });
}

bool isLooseFortran(const ir::Unit& unit) {
  return isFortran(unit.language) && unit.errorCount > 0 &&
         std::ranges::any_of(unit.functions, [](const auto& function) {
           bool startsMpi = false;
           ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
             startsMpi |= ir::routineOf(expr) && ir::routineOf(expr)->operation == mpi::Operation::Init;
           });
           return function->isMain && function->nameSpan.begin == function->nameSpan.end && !startsMpi;
         });
}

}  // namespace mpils::workspace
