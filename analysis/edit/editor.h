// Builds the edits of one fix in one function, in that function's language, binding and style.
//
// Whatever can't be done safely (text out of a macro, a place where no statement fits, clashing edits) marks the editor
// as failed, and `finish` then returns nothing. So a fixer says what it wants and checks once, at the end:
//
//   Editor editor(program, function);
//   editor.insertBefore(stmt, {editor.call(bcast, {{Role::Buffer, editor.addressOf(n)}, {Role::Count, "1"}, ...})});
//   rules::offer(fixes, editor, "Insert MPI_Bcast", /*safe=*/false);
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/edit/code.h"
#include "analysis/edit/cursor.h"
#include "analysis/ir/program.h"

namespace mpils::edit {

/// Argument texts, as the function's language writes them: `&n` in C is `n` in Fortran.
using Arguments = std::map<mpi::Role, std::string>;

/// A variable to declare.
struct Declaration {
  std::string name;  ///< A wish: it gets a suffix if it is taken.
  /// Arithmetic, Handle or Status; a handle or status is declared as the binding requires.
  ir::Type type;
  std::string extent;  ///< Of an array; empty for a scalar, and `:` for a Fortran allocatable.
  bool isAsynchronous = false;
};

/// Fortran's `ierror`, or null.
const ir::Expr* errorArgumentOf(const ir::Expr& call);

class Editor {
 public:
  Editor(const ir::Program& program, const ir::Function& function);
  Editor(Editor&&) noexcept;
  ~Editor();

  const ir::Function& function() const;
  bool isFortran() const { return mpils::isFortran(function().language); }

  // Text of expressions.

  /// An expression of this function as it is written, on one line and without comments.
  std::string text(const ir::Expr& expr);
  /// Whether `text` would succeed.
  bool canQuote(const ir::Expr& expr) const;
  /// False if a second copy of the statement would define a label or a construct's name again.
  bool canDuplicate(const ir::Stmt& stmt) const;
  /// As `text`, in parentheses unless it can be an operand without them.
  std::string operand(const ir::Expr& expr);
  /// What passes the variable or element `name`, of type `type`, as a buffer or an output: `&n`, `u`, `v.data()`.
  std::string addressOf(const std::string& name, ir::Type type) const;
  std::string addressOf(const ir::Expr& place);
  /// Element `index` of an array that `declare` made, counted from 0 in every language.
  std::string element(const std::string& array, int index) const;
  /// An MPI constant, given in upper case, in the letter case of the file's other constants.
  std::string constant(std::string_view name) const;
  /// A keyword or intrinsic, given in lower case, in the letter case of the file.
  std::string keyword(std::string_view word) const;
  /// A comparison, And or Or: `rank == 0`, `MYID .EQ. 0`.
  std::string compare(const std::string& left, ir::Op op, const std::string& right) const;
  std::string negation(const ir::Expr& condition);
  /// `value` may be a sum; `divisor` must be an operand.
  std::string remainder(const std::string& value, const std::string& divisor) const;
  /// `expr + amount`, with the amount folded into a number that is already there.
  std::string shifted(const ir::Expr& expr, int64_t amount);
  /// The predefined datatype for the elements of a buffer of this type. Fails if there is none.
  std::string datatypeFor(ir::Type type);
  /// The text of each argument of an MPI call of this function that has a role.
  Arguments argumentsOf(const ir::Expr& call);

  // New statements.

  /// A missing Status or Statuses is ignored; roles that the routine lacks are dropped. Fortran's `ierror` is added.
  Snippet call(const mpi::Routine& routine, const Arguments& arguments);
  /// The arguments in the routine's order, without `ierror`.
  Snippet callWith(const mpi::Routine& routine, const std::vector<std::string>& arguments);
  /// The variable `counter` runs from `first` to `last`, both included.
  Snippet loopBetween(const std::string& counter, const std::string& first, const std::string& last, Code body,
                      bool declaresCounter = false) const;
  /// Declares a variable that `user` and the statements after it can see, and returns its name.
  std::string declare(const Declaration& declaration, const ir::Stmt& user);
  /// Adds a statement to the end of a Fortran specification part.
  void specify(const std::string& specification);
  /// A name like `wish` that nothing in the file uses.
  std::string freshName(std::string_view wish);
  /// The variable that the function passes as `ierror`. One is declared if there is none.
  std::string errorVariable();

  // Changes. A bare body gets braces, or THEN and END IF, when it needs them. Insertions at one place keep their order.

  void insertBefore(const ir::Stmt& stmt, const Code& code);
  void insertAfter(const ir::Stmt& stmt, const Code& code);
  /// At the end of a body of this function, which may be empty, but before a closing jump or loop label.
  void append(const Body& body, const Code& code);
  /// Comments and labels stay. An `if` whose bare body this was goes too, if its condition has no effect.
  void remove(const ir::Stmt& stmt);
  void replace(const ir::Stmt& stmt, const Code& code);
  void moveBefore(const ir::Stmt& stmt, const ir::Stmt& target);
  void moveAfter(const ir::Stmt& stmt, const ir::Stmt& target);
  /// Makes a C block of neighbouring statements.
  void enclose(const ir::Stmt& first, const ir::Stmt& last);
  /// Removes the `else` arm of an If, with what it holds.
  void removeOtherwise(const ir::Stmt& branch);
  void replaceExpr(const ir::Expr& expr, const std::string& text);
  void replaceArgument(const ir::Expr& call, mpi::Role role, const std::string& text);
  void appendArgument(const ir::Expr& call, const std::string& text);
  /// Turns a call into one of another routine in place, so that `ierr =` or a checking macro around it stays.
  void replaceCall(const ir::Expr& call, const mpi::Routine& routine, const Arguments& arguments);
  /// Any other change within a line. Fortran lines that grow past the column limit are continued.
  void replaceSpan(ir::Span span, const std::string& text);

  void fail();
  bool hasFailed() const;
  /// In order of position. Empty if anything failed.
  std::optional<std::vector<Edit>> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mpils::edit
