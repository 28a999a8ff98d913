#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "analysis/ide/features/arguments.h"
#include "analysis/ide/features/navigation.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

using Query = std::vector<Location> (*)(const ide::Snapshot&, Name, uint32_t);

/// Asks at `@@`, and compares the lines of the answer with those that say "here".
void checkAnswer(Query query, const SourceFile& file) {
  const Checked checked({file});
  const SourceText text(checked.files().front().text);
  std::vector<uint32_t> expected;
  for (size_t at = 0; (at = text.bytes().find(" here", at + 1)) != std::string::npos;)
    expected.push_back(text.lineOf(at));
  std::vector<uint32_t> found;
  const Location cursor = checked.cursors().at(0);
  for (const Location& place : query(checked.snapshot(), cursor.path, cursor.begin))
    found.push_back(text.lineOf(place.begin));
  INFO(file.text);
  CHECK(found == expected);
}

SourceFile inC(const std::string& body, const std::string& above = "") {
  return {"main.c", cProgram("MPI_Request r[2], q; MPI_Comm c = MPI_COMM_WORLD;\n" + body, above)};
}

TEST_CASE("A request leads to its own waits, and a wait to its own starts") {
  checkAnswer(
      features::partnersAt,
      GENERATE(values<SourceFile>({
          inC("MPI_Ibarrier(c, @@&q);\nMPI_Wait(&q, MPI_STATUS_IGNORE); // here\n"
              "MPI_Ibarrier(c, &q);\nMPI_Wait(&q, MPI_STATUS_IGNORE);"),
          inC("MPI_Ibarrier(c, &q);\nMPI_Wait(&q, MPI_STATUS_IGNORE);\n"
              "MPI_Ibarrier(c, &q); // here\n@@MPI_Wait(&q, MPI_STATUS_IGNORE);"),
          inC("MPI_Ibarrier(c, &r[0]);\nMPI_Ibarrier(c, @@&r[1]);\n"
              "MPI_Wait(&r[0], MPI_STATUS_IGNORE);\nMPI_Wait(&r[1], MPI_STATUS_IGNORE); // here"),
          inC("MPI_Ibarrier(c, &r[0]); // here\nMPI_Ibarrier(c, &r[1]); // here\n@@MPI_Waitall(2, r, "
              "MPI_STATUSES_IGNORE);"),
          inC("MPI_Ibarrier(c, &q);\nfor (int i = 0; i < 3; i++) {\nMPI_Wait(&q, MPI_STATUS_IGNORE); // here\n"
              "MPI_Ibarrier(c, @@&q);\n}\nMPI_Wait(&q, MPI_STATUS_IGNORE); // here"),
          inC("begin(&q); end(&q);\nMPI_Ibarrier(c, r); MPI_Wait(r, MPI_STATUS_IGNORE);",
              "void begin(MPI_Request *p) { MPI_Ibarrier(MPI_COMM_WORLD, @@p); }\n"
              "void end(MPI_Request *p) { MPI_Wait(p, MPI_STATUS_IGNORE); } // here"),
          {"main.f90",
           fortranProgram("integer :: r(2)",
                          "call MPI_Ibarrier(MPI_COMM_WORLD, @@r(1), ierr)\n"
                          "call MPI_Ibarrier(MPI_COMM_WORLD, r(2), ierr)\n"
                          "call MPI_Wait(r(2), MPI_STATUS_IGNORE, ierr)\ncall finish(r(1))") +
               "subroutine finish(q)\nuse mpi\ninteger q\ncall MPI_Wait(q, MPI_STATUS_IGNORE, ierr) ! here\nend\n"},
      })));
}

TEST_CASE("Jumps and highlights go through wrappers") {
  const auto wrappers = [](const std::string& mark) {
    return "void put(int *x) { MPI_Send(x, 1, MPI_INT, 1, 0, MPI_COMM_WORLD); }" + mark +
           "\nvoid get(int *x) { MPI_Recv(x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }" + mark +
           "\nvoid clear(int *x) { *x = 0; }";
  };
  checkAnswer(features::partnersAt,
              inC("int n = 1;\nif (rank == 0) @@put(&n);\nif (rank == 1) get(&n); // here", wrappers(" // here")));
  checkAnswer(
      features::callsSharingVariableAt,
      inC("int @@n;\nclear(&n);\nif (rank == 0) put(&n); // here\nif (rank == 1) get(&n); // here", wrappers("")));
}

TEST_CASE("A variable shows its MPI calls from its declaration and from any use") {
  const std::string calls = "\nMPI_Bcast(&n, 1, MPI_INT, 0, c); // here\nMPI_Bcast(&size, 1, MPI_INT, 0, c);\n";
  checkAnswer(
      features::callsSharingVariableAt,
      GENERATE_COPY(values<SourceFile>({
          inC("int @@n = 1;" + calls),
          inC("int n = 1;" + calls + "printf(\"%d\", @@n);"),
          inC("int @@other = 1;"),
          {"main.f90", fortranProgram("integer :: @@n",
                                      "n = 1\ncall MPI_Bcast(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr) ! here")},
      })));
}

TEST_CASE("Hints say which counts are per rank, and signatures follow the language") {
  const Checked checked({inC("int all[64]; MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, 0, c);")});
  std::string labels;
  for (const auto& hint : features::argumentHints(checked.snapshot(), checked.path("main.c")))
    labels += hint.label + "; ";
  CHECK(labels == "sendbuf; sendcount; recvbuf, root only; recvcount, per rank, root only; root; ");

  const auto signature = features::signatureAt("call mpi_bcast(a(1, 2), &\n n, ", true).value_or(features::Signature());
  CHECK(signature.label == "MPI_Bcast(buffer, count, datatype, root, comm, ierror)");
  CHECK(signature.active == 2);
}

}  // namespace
}  // namespace mpils::test
