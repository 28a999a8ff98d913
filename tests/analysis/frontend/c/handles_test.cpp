// Code that is valid with the handles of only one family of MPIs is analysed like any other.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/support/checked.h"

namespace mpils::test {
namespace {

/// Only a run that has followed `comm` finds this.
const std::string faultOnComm = R"(
  if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, 7, comm);  // expect: missing-receive
)";

void checkWhole(const Checked& checked) {
  CHECK(checked.notes() == "");
  CHECK(checked.mismatches() == "");
}

TEST_CASE("The idioms of pointer handles and of integer handles parse in C and C++") {
  const std::string name = GENERATE("main.c", "main.cpp");
  const std::string idiom = GENERATE(
      "MPI_Comm comm = NULL; if (comm == NULL) comm = MPI_COMM_WORLD;",
      "MPI_Comm comm = 0; if (!comm) comm = MPI_COMM_WORLD; if (comm) size++;",
      "void* p = (void*)MPI_COMM_WORLD; MPI_Comm comm = (MPI_Comm)p;",
      "void* p = MPI_COMM_WORLD; MPI_Comm comm = MPI_COMM_WORLD; if (comm != p) comm = MPI_COMM_SELF;",
      "int number = MPI_COMM_WORLD; MPI_Comm comm = number;",
      "MPI_Comm comm = MPI_COMM_SELF; MPI_Op op = MPI_SUM; switch (op) { case MPI_SUM: comm = MPI_COMM_WORLD; }",
      "MPI_Comm comm = MPI_COMM_WORLD; char** none = MPI_ARGV_NULL; MPI_Pcontrol(1, \"solve\"); MPI_Pcontrol(0);");
  CAPTURE(name, idiom);
  checkWhole(Checked(name, cProgram(idiom + faultOnComm)));
}

TEST_CASE("C++ may treat a handle as a pointer") {
  const std::string above = R"(#include <vector>
typedef MPI_Comm Team;
struct Grid { Grid() : comm(nullptr) {} MPI_Comm comm; MPI_Datatype row = nullptr; };
static MPI_Comm orWorld(MPI_Comm given = nullptr) { return given ? given : MPI_COMM_WORLD; }
static MPI_Comm fromContext(void* context) { return (MPI_Comm)(size_t)context; }
)";
  const std::string idiom =
      GENERATE("MPI_Comm comm = nullptr; if (comm == nullptr) comm = MPI_COMM_WORLD;", "MPI_Comm comm = orWorld();",
               "Grid grid; if (nullptr == grid.comm) grid.comm = MPI_COMM_WORLD; auto comm = grid.comm;",
               "Team comm = static_cast<Team>(static_cast<void*>(MPI_COMM_WORLD));",
               "Team comm = reinterpret_cast<Team>(reinterpret_cast<void*>(MPI_COMM_WORLD));",
               "MPI_Comm comm = size < 0 ? nullptr : MPI_COMM_WORLD;", "MPI_Comm comm = fromContext(MPI_COMM_WORLD);",
               "std::vector<MPI_Comm> all(2, nullptr); all.push_back(MPI_COMM_WORLD); MPI_Comm comm = all[2];");
  CAPTURE(idiom);
  checkWhole(Checked("main.cpp", cProgram(idiom + faultOnComm, above)));
}

TEST_CASE("Each hint of pointer handles is enough by itself") {
  const std::string idiom = GENERATE("keep(comm);", "keep(MPI_COMM_SELF);", "use(nullptr);",
                                     "std::vector<MPI_Request> all; all.push_back(nullptr);",
                                     "MPI_File file = nullptr; switch (comm) { case MPI_COMM_SELF: size++; }");
  CAPTURE(idiom);
  checkWhole(Checked("main.cpp", cProgram("MPI_Comm comm = MPI_COMM_WORLD;" + idiom + faultOnComm,
                                          "#include <vector>\nvoid keep(void*) {}\nvoid use(MPI_Comm) {}")));
}

TEST_CASE("Files that need different handles share their functions and records") {
  const std::string header = R"(#include <mpi.h>
#include <vector>
struct Grid { MPI_Comm comm; int tag; };
template <class T> struct Box { T value; };
void prepare(Grid& grid, const MPI_Comm& parent, MPI_Comm* copy, const MPI_Comm* const* unused, Box<MPI_Comm> box,
             const std::vector<MPI_Request>* requests, MPI_Comm (*make)(MPI_Op), MPI_Comm (*rows)[2]);
)";
  const std::string library = R"(#include "grid.h"
void prepare(Grid& grid, const MPI_Comm& parent, MPI_Comm* copy, const MPI_Comm* const*, Box<MPI_Comm> box,
             const std::vector<MPI_Request>*, MPI_Comm (*)(MPI_Op), MPI_Comm (*)[2]) {
  grid.comm = parent != nullptr ? parent : box.value;
  grid.tag = 8;
  *copy = grid.comm;
}
)";
  const std::string body = R"(
  Grid grid;
  MPI_Comm copy;
  prepare(grid, MPI_COMM_WORLD, &copy, 0, {MPI_COMM_SELF}, 0, 0, 0);
  if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, grid.tag, grid.comm);  // expect: missing-receive
)";
  const Checked checked(
      {{"main.cpp", cProgram(body, "#include \"grid.h\"")}, {"grid.h", header}, {"grid.cpp", library}});
  checkWhole(checked);
  CHECK_THAT(checked.finding("missing-receive").message, Catch::Matchers::ContainsSubstring("tag 8"));
}

TEST_CASE("What no MPI would compile is still an error") {
  CHECK_THAT(Checked("main.cpp", cProgram("int tag = nullptr; MPI_Barrier(MPI_COMM_WORLD);")).notes(),
             Catch::Matchers::ContainsSubstring("1 compile error"));
}

TEST_CASE("MPI_Pcontrol takes a name in Fortran too") {
  checkWhole(Checked("main.f90", fortranProgram("", "call MPI_Pcontrol(1, 'solve')\ncall MPI_Pcontrol(0)", "mpif.h")));
}

}  // namespace
}  // namespace mpils::test
