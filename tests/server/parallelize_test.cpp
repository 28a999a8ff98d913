#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "tests/server/editor.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;

const std::string squares = R"(#include <stdio.h>
int main(void) {
  int n = 0;
  long sum = 0, u[100] = {0};
  if (scanf("%d", &n) != 1) n = 50;
  for (int i = 0; i < n; i++) sum += i * i;
  for (int k = 1; k < 9; k++) u[k] = u[k - 1] + 1;
  printf("%ld %ld\n", sum, u[8]);
  return 0;
}
)";

Outcome parallelize(const Scratch& scratch, std::vector<std::string> words) {
  words.insert(words.begin(), {siblingPath("mpils"), "parallelize"});
  return run(words, scratch.folder());
}

TEST_CASE("parallelize writes a new file, and never the input") {
  const Scratch scratch({{"squares.c", squares}});
  std::filesystem::create_symlink("squares.c", scratch.path("link.c"));
  const Outcome overwrite = parallelize(scratch, {"squares.c", "-o", "link.c"});
  CHECK(overwrite.status == 2);
  CHECK_THAT(overwrite.errors, ContainsSubstring("never overwritten"));

  const Outcome written = parallelize(scratch, {"squares.c", "-o", "new.c"});
  CHECK(written.status == 0);
  CHECK_THAT(written.errors, ContainsSubstring("squares.c:6: distributed: `MPI_Allreduce` of `sum`") &&
                                 ContainsSubstring("squares.c:7: stays sequential"));
  CHECK(readFile(scratch.path("new.c")) == parallelize(scratch, {"squares.c"}).output);
  CHECK(readFile(scratch.path("squares.c")) == squares);

  const Outcome again = parallelize(scratch, {"new.c", "-o", "newer.c"});
  CHECK(again.status == 1);
  CHECK_THAT(again.errors, ContainsSubstring("calls MPI already"));
  CHECK_FALSE(std::filesystem::exists(scratch.path("newer.c")));
}

TEST_CASE("A serial program is distributed from its heading or from a loop") {
  const std::string place = GENERATE("main", "for (int i");
  Editor editor({{{"squares.c", squares}}});
  editor.open("squares.c");
  editor.diagnostics("squares.c");
  CHECK_THAT(editor.ask("hover", "squares.c", "for (int i").dump(), ContainsSubstring("Can be distributed"));
  CHECK(editor.ask("codeAction", "squares.c", "for (int k").empty());

  const Json action = editor.ask("codeAction", "squares.c", place).at(0);
  CHECK(action["title"] == "Distribute with MPI");
  editor.apply(action["edit"]);
  for (const Json& finding : editor.diagnostics("squares.c")) CHECK(finding["severity"] > 2);
  CHECK(MpiProgram({{"squares.c", editor.text("squares.c")}}).run(3).output == "40425 8\n");
}

TEST_CASE("A loop in a file without a main program has a hover too") {
  Editor editor({{{"sweep.f90",
                   "subroutine sweep(u, v, n, s)\nreal u(n), v(n)\ndo i = 2, n\nv(i) = u(i-1) + u(i)\ns = s + "
                   "v(i)\nend do\nend\n"}}});
  editor.open("sweep.f90");
  editor.diagnostics("sweep.f90");
  CHECK_THAT(editor.ask("hover", "sweep.f90", "do i").dump(),
             ContainsSubstring("halo exchange") && ContainsSubstring("MPI_Allreduce") && ContainsSubstring("overlap"));
}

}  // namespace
}  // namespace mpils::test
