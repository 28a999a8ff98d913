#include "analysis/frontend/fortran/parser/cache.h"

#include <algorithm>

namespace mpils::flang {
namespace {

using Index = std::unordered_multimap<std::string_view, std::shared_ptr<const KnownProcedure>>;

std::string_view firstLine(std::string_view text) { return text.substr(0, text.find('\n')); }

void addToIndex(const std::vector<std::shared_ptr<const KnownProcedure>>& procedures, Index& index) {
  for (const auto& procedure : procedures) {
    index.emplace(firstLine(procedure->cooked), procedure);
    addToIndex(procedure->inner, index);
  }
}

}  // namespace

Reuses ProcedureCache::find(std::string_view cooked, const Locate& locate) const {
  Index index;
  addToIndex(procedures, index);
  Reuses reuses;
  while (!cooked.empty()) {
    cooked.remove_prefix(std::min(cooked.find_first_not_of(" \n"), cooked.size()));
    size_t length = firstLine(cooked).size();
    for (auto [entry, end] = index.equal_range(firstLine(cooked)); entry != end; ++entry) {
      const KnownProcedure& known = *entry->second;
      if (!cooked.starts_with(known.cooked) || !cooked.substr(known.cooked.size()).starts_with('\n')) continue;
      const auto offset = locate(cooked.substr(0, known.cooked.size()), known.written);
      if (!offset) continue;
      reuses[cooked.data()] = {entry->second, *offset};
      length = known.cooked.size();
      break;
    }
    cooked.remove_prefix(length);
  }
  return reuses;
}

void blankInterior(char* start, const KnownProcedure& procedure) {
  std::fill(start + procedure.cooked.find('\n'), start + procedure.cooked.rfind('\n'), ' ');
}

fortran::Scope relocated(const Reuse& reuse) {
  fortran::Scope scope = reuse.procedure->scope;
  fortran::shift(scope, scope.location.path, int64_t{reuse.offset} - scope.location.begin);
  return scope;
}

}  // namespace mpils::flang
