#include "analysis/rules/data/names_in_scope.h"

#include "analysis/ir/walk.h"

namespace mpils::rules {

using mpi::Role;

std::string commText(const flow::Facts& facts, edit::Editor& editor, const flow::Identity& comm) {
  if (editor.function().binding == ir::Binding::None && editor.isFortran()) editor.fail();
  if (comm.isWorld()) return editor.constant("MPI_COMM_WORLD");
  for (const ir::Site& site : facts.mpiCalls()) {
    const ir::Expr* argument = site.function == &editor.function() ? ir::argumentOf(*site.expr, Role::Comm) : nullptr;
    if (argument && comm.isKnown() && facts.spreadOf(*site.function, *argument).value == comm)
      return editor.text(*argument);
  }
  editor.fail();
  return {};
}

std::string operatorText(edit::Editor& editor, ir::Op reduction) {
  switch (reduction) {
    case ir::Op::Add: return editor.constant("MPI_SUM");
    case ir::Op::Multiply: return editor.constant("MPI_PROD");
    case ir::Op::Max: return editor.constant("MPI_MAX");
    case ir::Op::Min: return editor.constant("MPI_MIN");
    default: editor.fail(); return {};
  }
}

edit::Snippet reduceInPlace(const flow::Facts& facts, edit::Editor& editor, const ir::Expr& place, ir::Op reduction,
                            const flow::Identity& comm) {
  return editor.call(routineFor(mpi::Operation::Allreduce), {{Role::SendBuffer, editor.constant("MPI_IN_PLACE")},
                                                             {Role::RecvBuffer, editor.addressOf(place)},
                                                             {Role::Count, "1"},
                                                             {Role::Datatype, editor.datatypeFor(place.type)},
                                                             {Role::Op, operatorText(editor, reduction)},
                                                             {Role::Comm, commText(facts, editor, comm)}});
}

}  // namespace mpils::rules
