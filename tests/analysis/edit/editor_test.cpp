// The editor on real IR. `@@` marks the statement that a case edits.
#include "analysis/edit/editor.h"

#include <catch2/catch_test_macros.hpp>
#include <functional>
#include <random>

#include "analysis/edit/scan.h"
#include "analysis/edit/wrap.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"
#include "tests/support/checked.h"

namespace mpils::edit {
namespace {

using Change = std::function<void(edit::Editor&, const ir::Stmt&)>;

std::string edited(const std::string& name, const std::string& text, const Change& change) {
  const test::Checked checked(name, text);
  const ir::Program& program = checked.analysis().context().program;
  for (const ir::Function* function : program.functions) {
    const ir::Stmt* marked = nullptr;
    ir::forEachStmt(function->body, [&](const ir::Stmt& stmt) {
      if (!marked && stmt.kind != ir::StmtKind::Label &&
          program.locate(*function, stmt.span).begin == checked.cursors().at(0).begin)
        marked = &stmt;
    });
    if (!marked) continue;
    edit::Editor editor(program, *function);
    change(editor, *marked);
    const auto edits = editor.finish();
    return edits ? applyEdits(checked.files().front().text, *edits).value_or("overlapping") : "refused";
  }
  return "no statement at the mark";
}

edit::Snippet barrier(edit::Editor& editor) {
  return editor.callWith(rules::routineFor(mpi::Operation::Barrier), {editor.constant("MPI_COMM_WORLD")});
}
void before(edit::Editor& editor, const ir::Stmt& stmt) { editor.insertBefore(stmt, {barrier(editor)}); }
void after(edit::Editor& editor, const ir::Stmt& stmt) { editor.insertAfter(stmt, {barrier(editor)}); }
void remove(edit::Editor& editor, const ir::Stmt& stmt) { editor.remove(stmt); }
void declare(edit::Editor& editor, const ir::Stmt& stmt) {
  editor.declare({"status", ir::scalarType(ir::TypeKind::Status, 20)}, stmt);
}

struct Case {
  const char* what;
  Change change;
  std::string from, to;
};

void checkAll(const std::string& name, const std::string& top, const std::string& bottom,
              const std::vector<Case>& cases) {
  for (const Case& each : cases) {
    INFO(each.what);
    CHECK(edited(name, top + each.from + bottom, each.change) ==
          (each.to == "refused" ? each.to : top + each.to + bottom));
  }
}

TEST_CASE("C edits keep braces, comments and pragmas in order") {
  checkAll("edit.c", "#include <mpi.h>\n#define TWICE(x) x++; x++\nvoid f(int n, double *u) {\n",
           "  MPI_Comm_size(MPI_COMM_WORLD, &n);\n}\n",
           {
               {"a bare body gets braces", after, "  if (n)\n    @@n = 1;\n  else\n    n = 2;\n",
                "  if (n) {\n    n = 1;\n    MPI_Barrier(MPI_COMM_WORLD);\n  } else\n    n = 2;\n"},
               {"a body on the line of its loop", before, "  while (n) @@n--; /* down */\n",
                "  while (n) {\n    MPI_Barrier(MPI_COMM_WORLD);\n    n--; /* down */\n  }\n"},
               {"a comment and a pragma stay with their loop", before,
                "  n = 1;\n  /* clear */\n#pragma omp parallel for\n  @@for (int i = 0; i < n; i++) u[i] = 0;\n",
                "  n = 1;\n  MPI_Barrier(MPI_COMM_WORLD);\n  /* clear */\n#pragma omp parallel for\n  for (int i = 0; "
                "i < n; i++) u[i] = 0;\n"},
               {"a trailing comment outlives its statement", remove, "  @@n = 1;  // one\n", "  // one\n"},
               {"an emptied if goes too", remove, "  if (n > 2) {\n    @@n = 1;\n  }\n", ""},
               {"an if with an effect stays", remove, "  if (n++) @@n = 1;\n", "  if (n++) {}\n"},
               {"an emptied else goes", remove, "  if (n) {\n    n = 0;\n  } else {\n    @@n = 1;\n  }\n",
                "  if (n) {\n    n = 0;\n  }\n"},
               {"beside a macro, not in it", after, "  @@TWICE(n);\n", "  TWICE(n);\n  MPI_Barrier(MPI_COMM_WORLD);\n"},
               {"half a macro can't be removed", remove, "  @@TWICE(n);\n", "refused"},
               {"a taken name gets a suffix", declare, "  int status;\n  n = 0;\n  @@n = 1;\n",
                "  int status;\n  MPI_Status status2;\n  n = 0;\n  n = 1;\n"},
               {"a declaration stays under its user's #if", declare, "  int k;\n#if 1\n  @@n = 1;\n#endif\n",
                "  int k;\n#if 1\n  MPI_Status status;\n  n = 1;\n#endif\n"},
           });
}

TEST_CASE("Edits keep tabs, line ends and spacing") {
  const std::string top = "#include <mpi.h>\r\nvoid f(int n)\r\n{\r\n\tMPI_Comm_size ( MPI_COMM_WORLD,&n );\r\n";
  checkAll("tabs.c", top, "}\r\n",
           {{"", after, "\tif (n)\r\n\t{\r\n\t\t@@n = 1;\r\n\t}\r\n",
             "\tif (n)\r\n\t{\r\n\t\tn = 1;\r\n\t\tMPI_Barrier ( MPI_COMM_WORLD );\r\n\t}\r\n"}});
}

TEST_CASE("Free-form edits follow the binding and the letter case") {
  checkAll("edit.f90", "subroutine f(n)\n  use mpi\n  integer :: n, rc\n",
           "  call mpi_comm_size(mpi_comm_world, n, rc)\nend\n",
           {
               {"a logical IF becomes a block", after, "  if (n > 0) &\n    @@n = 1 ! one\n",
                "  if (n > 0) then\n    n = 1 ! one\n    call mpi_barrier(mpi_comm_world, rc)\n  end if\n"},
               {"a label goes to the new statement", before, "  goto 5\n5 @@n = 1\n",
                "  goto 5\n5 call mpi_barrier(mpi_comm_world, rc)\n  n = 1\n"},
               {"a label outlives its statement", remove, "  goto 5\n5 @@n = 1\n", "  goto 5\n5 continue\n"},
               {"a status is an array", declare, "  @@n = 1\n", "  integer :: status(mpi_status_size)\n  n = 1\n"},
           });
  checkAll("modern.f90", "subroutine f(n)\n  use mpi_f08\n  integer :: n\n",
           "  call MPI_Comm_size(MPI_COMM_WORLD, n)\nend\n",
           {
               {"ierror is left out", after, "  @@n = 1\n", "  n = 1\n  call MPI_Barrier(MPI_COMM_WORLD)\n"},
               {"a status is a type", declare, "  @@n = 1\n", "  type(MPI_Status) :: status\n  n = 1\n"},
           });
}

TEST_CASE("Fixed-form edits respect columns and labelled loops") {
  const std::string top =
      "      SUBROUTINE F(N)\n      INCLUDE 'mpif.h'\n      CALL MPI_COMM_SIZE(MPI_COMM_WORLD,\n     $   N, IERR)\n";
  const std::string call = "      CALL MPI_BCAST(N, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, IERR)";
  const Change widen = [](edit::Editor& editor, const ir::Stmt& stmt) {
    editor.replaceArgument(*edit::soleMpiCall(stmt), mpi::Role::Datatype, "MPI_DOUBLE_PRECISION");
  };
  const Change append = [](edit::Editor& editor, const ir::Stmt& loop) { editor.append(loop.body, {barrier(editor)}); };
  const std::string wrapped =
      "      CALL MPI_BCAST(N, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD,\n     $               IERR)\n";
  checkAll(
      "edit.f", top, "      END\n",
      {
          {"a line that grows is continued", widen, "      @@" + call.substr(6) + "\n", wrapped},
          {"a sequence number never shifts into the code", widen,
           "      @@" + call.substr(6) + std::string(72 - call.size(), ' ') + "SEQ00010\n", wrapped},
          {"the end of a loop is before its CONTINUE", append,
           "      @@DO 10 I = 1, 3\n         N = I\n   10 CONTINUE\n",
           "      DO 10 I = 1, 3\n         N = I\n         CALL MPI_BARRIER(MPI_COMM_WORLD, IERR)\n   10 CONTINUE\n"},
          {"nothing fits after the statement that ends a loop", after, "      DO 10 I = 1, 3\n   10 @@N = I\n",
           "refused"},
      });
}

TEST_CASE("Wrapping keeps the code and meets the limit") {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const std::vector<std::string> pieces{"n", "buffer(i, j + 1)", "'it''s, (here'", "MPI_DOUBLE_PRECISION",
                                        "f(g(a, b), c)"};
  const auto squeezed = [](const edit::Scan& scan) {
    std::string code = scan.flatten(0, scan.text().size()).value_or("broken");
    std::erase(code, ' ');
    return code;
  };
  for (int round = 0; round < 300; ++round) {
    const Language language = round % 2 == 0 ? Language::FortranFixed : Language::FortranFree;
    std::string line = std::string(6 + random() % 20, ' ') + "call work(n";
    for (size_t count = random() % 25; count > 0; --count)
      line += (random() % 2 == 0 ? ", " : ",") + pieces[random() % pieces.size()];
    line += ")\n";
    INFO(line);
    const auto edits = edit::fitToColumnLimit(edit::Scan("", language, false),
                                              {.language = language, .columnLimit = 72}, {{{}, line}});
    REQUIRE(edits);
    const SourceText result(*applyEdits("", *edits));
    for (uint32_t number = 1; number <= result.lineCount(); ++number) CHECK(result.line(number).size() <= 72);
    CHECK(squeezed(edit::Scan(result.bytes(), language, false)) == squeezed(edit::Scan(line, language, true)));
  }
}

}  // namespace
}  // namespace mpils::edit
