// Resolves parsed statements, spelling out what Fortran leaves implied.
#pragma once

#include <span>
#include <unordered_set>

#include "analysis/project/fortran/environment.h"

namespace mpils::fortran {

class StatementLowering {
 public:
  explicit StatementLowering(const ParsedFile& file);

  void lowerBody(Environment& environment, std::span<const ir::Stmt> body, std::vector<ir::Stmt>& out);

 private:
  void lowerStatement(Environment& environment, const ir::Stmt& stmt, std::vector<ir::Stmt>& out);
  void lowerAction(Environment& environment, const ir::Stmt& stmt, std::vector<ir::Stmt>& out);
  void lowerConstruct(Environment& environment, const ir::Stmt& stmt, std::vector<ir::Stmt>& out);
  void lowerAssignment(Environment& environment, const ir::Expr& assignment, std::vector<ir::Stmt>& out);

  /// The names in the file's ALLOCATE statements. Assignment is rarely what allocates those.
  std::unordered_set<Name> allocated_;
};

/// RETURN, with a function's result.
ir::Stmt returnStatement(Environment& environment, ir::Span span);

}  // namespace mpils::fortran
