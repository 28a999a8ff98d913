#include "analysis/frontend/fortran/parsed.h"

#include <atomic>

#include "analysis/base/change.h"

namespace mpils::fortran {

void shift(Scope& scope, Name path, int64_t distance) {
  if (scope.location.path == path) scope.location = shifted(scope.location, distance);
  for (Scope& child : scope.children) shift(child, path, distance);
  for (Scope& construct : scope.constructs) shift(construct, path, distance);
}

void numberProcedures(std::vector<Scope>& scopes) {
  static std::atomic<uint64_t> latest = 0;
  for (Scope& scope : scopes) {
    if (isProcedure(scope)) scope.revision = {++latest};
    if (isModule(scope)) numberProcedures(scope.children);
  }
}

}  // namespace mpils::fortran
