// The IR has no parent pointers. A cursor is the way from a function's body down to one statement.
#pragma once

#include <optional>
#include <vector>

#include "analysis/ir/program.h"

namespace mpils::edit {

using Body = std::vector<ir::Stmt>;

class Cursor {
 public:
  struct Step {
    const Body* body = nullptr;
    size_t index = 0;

    const ir::Stmt& stmt() const { return (*body)[index]; }
  };

  static std::optional<Cursor> of(const ir::Function& function, const ir::Stmt& stmt);
  /// The innermost statement that holds the expression.
  static std::optional<Cursor> of(const ir::Site& site);

  const ir::Stmt& stmt() const { return steps_.back().stmt(); }
  const Body& siblings() const { return *steps_.back().body; }
  size_t index() const { return steps_.back().index; }
  /// Outermost first; the last is this statement.
  const std::vector<Step>& steps() const { return steps_; }
  /// Empty at the top level of the function.
  std::optional<Cursor> parent() const;
  std::optional<Cursor> innermostLoop() const;
  bool isInside(const ir::Stmt& ancestor) const;

 private:
  explicit Cursor(std::vector<Step> steps) : steps_(std::move(steps)) {}

  std::vector<Step> steps_;
};

/// The MPI call that is all a statement does, or null. C's `ierr = MPI_Send(...)` and `(void)MPI_Send(...)` count.
const ir::Expr* soleMpiCall(const ir::Stmt& stmt);

/// The C `for` statement is a Block around a While. This is the statement that has the text of `loop`.
const ir::Stmt& writtenLoop(const Cursor& loop);

}  // namespace mpils::edit
