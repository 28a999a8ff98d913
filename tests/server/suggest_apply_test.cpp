#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "tests/inference/programs.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Applied {
  explicit Applied(const SourceFile& file) {
    const Scratch scratch({file});
    outcome = run({siblingPath("mpils"), "suggest", file.name, "--apply"}, scratch.folder());
    result = {file.name, readFile(scratch.path(file.name))};
    CHECK(outcome.status == 0);
  }

  Outcome outcome;
  SourceFile result;
};

SourceFile replaced(SourceFile file, const std::string& part, const std::string& by = "") {
  file.text.replace(file.text.find(part), part.size(), by);
  return file;
}

SourceFile bare(const SourceFile& file) {
  return withoutCalls(file, [](int) { return true; });
}

TEST_CASE("--apply restores a program that lost its calls, with the header or module that they need") {
  const SourceFile file =
      GENERATE(bare(seriesInC), bare(seriesInFortran), replaced(bare(seriesInC), "#include <mpi.h>\n"),
               replaced(replaced(bare(seriesInFortran), "  use mpi\n"), ", ierr"),
               replaced(bare(seriesInC), "int rank, size,", "int rank = -1, size = -1,"),
               replaced(bare(seriesInC), "#include <mpi.h>\n#include <stdio.h>\n",
                        "#include <stdio.h>\n#ifdef _OPENMP\n#include <omp.h>\n#endif\n"));
  const Applied applied(file);
  CAPTURE(applied.result.text, applied.outcome.errors);
  CHECK(MpiProgram({applied.result}).run(3).output == "total 249750.0\n");
}

TEST_CASE("--apply takes a variable that a callee fills and then reads for set") {
  const SourceFile filled = replaced(bare(seriesInFortran), "  local_sum = 0\n", "  call clear(local_sum)\n");
  const Applied applied(
      {filled.name, filled.text + "subroutine clear(x)\n  real(8) :: x\n  x = 1\n  x = x - 1\nend\n"});
  CAPTURE(applied.result.text, applied.outcome.errors);
  CHECK(MpiProgram({applied.result}).run(3).output == "total 249750.0\n");
}

TEST_CASE("--apply inserts one lost call once, and nothing else") {
  const SourceFile whole = GENERATE(seriesInC, seriesInFortran);
  const int lost = GENERATE(1, 3, 4);
  const Applied applied(withoutCalls(whole, [&](int call) { return call == lost; }));
  CAPTURE(lost, applied.result.text);
  CHECK_THAT(applied.outcome.errors, ContainsSubstring("inserted 1 call "));
  CHECK(MpiProgram({applied.result}).run(3).output == "total 249750.0\n");
}

TEST_CASE("--apply leaves a correct program alone, whatever the model would add") {
  const SourceFile file = GENERATE(
      seriesInC, seriesInFortran, haloInC,
      SourceFile{"hello.c", cProgram(R"(printf("before %d\n", rank); printf("after %d\n", rank);)")},
      SourceFile{"unfilled.c", cProgram("char data[64];\nMPI_Bcast(data, 64, MPI_CHAR, 0, MPI_COMM_WORLD);")},
      replaced(replaced(bare(seriesInC), "int rank, size,", "int rank = 0, size = 1,"), "total;", "total = 0;"));
  const Applied applied(file);
  CHECK(applied.result.text == file.text);
  CHECK_THAT(applied.outcome.errors, ContainsSubstring("is unchanged"));
}

TEST_CASE("--apply points a serial program to parallelize, also one that has a fault of its own") {
  const SourceFile file = GENERATE(
      SourceFile{"sum.c",
                 "#include <stdio.h>\nint main(int argc, char **argv) {\n  int size, sum = 0;\n"
                 "  for (int i = 0; i < size; i++) sum += i;\n  printf(\"%d\\n\", sum);\n  return 0;\n}\n"},
      SourceFile{"sum.f90", "program p\n  k = 0\n  do i = 1, 9\n    k = k + i\n  end do\n  print *, k\nend\n"});
  const Applied applied(file);
  CHECK(applied.result.text == file.text);
  CHECK_THAT(applied.outcome.errors, ContainsSubstring("seems to be serial") && ContainsSubstring("mpils parallelize"));
}

TEST_CASE("--apply keeps a program that builds without MPI so") {
  const Applied applied({"optional.c",
                         "#ifdef USE_MPI\n#include <mpi.h>\n#endif\nint main(void) {\n#ifdef USE_MPI\n"
                         "  MPI_Init(0, 0);\n#endif\n  return 0;\n}\n"});
  CHECK_THAT(applied.result.text, ContainsSubstring("#ifdef USE_MPI\n  MPI_Finalize();\n#endif\n"));
}

TEST_CASE("--apply writes nothing that would not compile or check clean") {
  using Case = std::pair<SourceFile, std::string>;
  const auto [file, reason] = GENERATE(
      Case(replaced(bare(seriesInC), "0.5 * i", "0.5 * undeclared"), "the file has errors"),
      Case(replaced(replaced(bare(seriesInC), "0.5 * i", "0.5 * i * weights[i % 4]"), "total;", "total, weights[4];"),
           "`weights` would still be read unset"));
  const Applied applied(file);
  CHECK(applied.result.text == file.text);
  CHECK_THAT(applied.outcome.errors, ContainsSubstring(reason));
}

}  // namespace
}  // namespace mpils::test
