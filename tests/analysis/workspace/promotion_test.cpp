#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/support/checked.h"

namespace mpils::test {
namespace {

std::string broadcast(const std::string& arguments, const std::string& rule = "") {
  return "  call MPI_Bcast(" + arguments + ", 0, MPI_COMM_WORLD, ierr)" + (rule.empty() ? "" : " ! expect: " + rule) +
         "\n";
}

TEST_CASE("Reals that are habitually sent as doubles have 8 bytes, and true faults stay") {
  const bool isAssigned = GENERATE(false, true);
  const std::string module = std::string("module comms\n  use mpi\n  integer :: my_real") +
                             (isAssigned ? "" : " = MPI_DOUBLE_PRECISION") + "\n  real :: a = 1, b = 2\nend module\n";
  const std::string main = fortranProgram(
      "  real :: c(4) = 0, d = 1, e = 1",
      (isAssigned ? "  my_real = MPI_DOUBLE_PRECISION\n" : "") + broadcast("a, 1, my_real") +
          broadcast("b, 1, my_real") + broadcast("c, 4, my_real") +
          broadcast("e, 1, MPI_REAL", "buffer-type-mismatch") + broadcast("d, 2, my_real", "buffer-overflow"),
      "comms");
  // Another program in the folder is built without the flag.
  const std::string plain = fortranProgram("  real :: a = 1", broadcast("a, 1, MPI_REAL"));
  CHECK(Checked({{"comms.f90", module}, {"main.f90", main}, {"plain.f90", plain}}).mismatches() == "");
}

TEST_CASE("One such call is a slip, unless the build names the flag") {
  const auto program = [](const std::string& rule) {
    return SourceFile{"src/main.f90", fortranProgram("  real :: a = 1", broadcast("a, 1, MPI_DOUBLE_PRECISION", rule))};
  };
  const SourceFile makefile{"Makefile", "FFLAGS = -O2 -real-size 64\n"};
  const SourceFile faulty = program("buffer-type-mismatch");
  CHECK(Checked({program(""), makefile}).mismatches() == "");
  CHECK(Checked({faulty, {"Makefile", "# FFLAGS = -r8\n"}}).mismatches() == "");
  CHECK(Checked({faulty, makefile, {"mpils.toml", "flags = ['-r4']"}}).mismatches() == "");
}

TEST_CASE("Reals whose kind is written out don't count against the build's flag") {
  const std::string main = fortranProgram(
      "  real :: a = 1\n  real(4) :: b = 1, c = 1",
      broadcast("a, 1, MPI_DOUBLE_PRECISION") + broadcast("b, 1, MPI_REAL") + broadcast("c, 1, MPI_REAL"));
  CHECK(Checked({{"main.f90", main}, {"Makefile", "FFLAGS = -r8\n"}}).mismatches() == "");
}

TEST_CASE("Flags change the sizes of types") {
  const auto [flags, type, datatype] = GENERATE(table<std::string, std::string, std::string>({
      {"'-s', 'real64'", "real", "MPI_DOUBLE_PRECISION"},
      {"'-r8'", "real(4)", "MPI_REAL"},
      {"'-r8'", "complex", "MPI_DOUBLE_COMPLEX"},
      {"'-freal-4-real-8'", "real(4)", "MPI_DOUBLE_PRECISION"},
      {"'-freal-4-real-8'", "real(kind(1.0))", "MPI_REAL8"},
      {"'-freal-8-real-4'", "double precision", "MPI_REAL"},
      {"'-r16'", "real", "MPI_REAL16"},
      {"'-i8'", "integer", "MPI_INTEGER8"},
      {"'-i8'", "integer", "MPI_INTEGER"},
      {"'-i8'", "integer(4)", "MPI_INTEGER"},
      {"'-i8'", "logical", "MPI_LOGICAL"},
      {"'-finteger-4-integer-8'", "integer(4)", "MPI_INTEGER8"},
      {"'-s', 'default64'", "real", "MPI_REAL"},
  }));
  INFO(flags + " " + type + " " + datatype);
  const std::string main = fortranProgram(
      type + " :: a(2)", broadcast("a, 2, " + datatype) + broadcast("a, 3, " + datatype, "buffer-overflow"));
  CHECK(Checked({{"main.f90", main}, {"mpils.toml", "flags = [" + flags + "]"}}).mismatches() == "");
}

TEST_CASE("With 8-byte integers, a variable that holds MPI_INTEGER suits either size") {
  const std::string main =
      fortranProgram("integer :: a = 1, datatype\ninteger(4) :: b = 1",
                     "datatype = MPI_INTEGER\n" + broadcast("a, 1, datatype") + broadcast("b, 1, datatype"));
  CHECK(Checked({{"main.f90", main}, {"mpils.toml", "flags = ['-i8']"}}).mismatches() == "");
}

}  // namespace
}  // namespace mpils::test
