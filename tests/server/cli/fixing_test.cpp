#include <algorithm>

#include "tests/server/cli/command.h"

namespace mpils::test {
namespace {

const std::string library =
    "#include <mpi.h>\nvoid share(double *x) { MPI_Bcast(x, 1, MPI_INT, 0, MPI_COMM_WORLD); }\n";

bool isFixed(const Scratch& scratch, const std::string& name) {
  return readFile(scratch.path(name)).find("MPI_DOUBLE") != std::string::npos;
}

TEST_CASE("Fixes edit only what was given, and list it") {
  const Scratch scratch(
      {{"app/main.c", cProgram("double x = 1;\nshare(&x);", "void share(double *);")}, {"lib/share.c", library}});
  for (const char* path : {"app/main.c", "app"}) {
    CHECK(check(scratch.folder(), {path, "--unsafe-fixes", "--diff"}).output == "");
    const Outcome outcome = check(scratch.folder(), {path, "--unsafe-fixes"});
    CHECK(outcome.status == 1);
    CHECK(outcome.errors == "mpils: not fixing lib/share.c, which lies outside the paths that were given\n");
    CHECK(readFile(scratch.path("lib/share.c")) == library);
  }
  CHECK(check(scratch.folder(), {"app", "lib", "--unsafe-fixes"}).errors == "Changed lib/share.c.\nApplied 1 fix.\n");
  CHECK(isFixed(scratch, "lib/share.c"));
}

TEST_CASE("Excluded and ignored files are never edited") {
  const std::string user = cProgram("double x = 1;\nshare(&x);", "#include \"share.h\"");
  const Scratch scratch({{"mpils.toml", "exclude = ['old', 'vendor']"},
                         {".gitignore", "made\n"},
                         {"old/main.c", wrongType},
                         {"a/main.c", user},
                         {"a/vendor/mpils.toml", ""},
                         {"a/vendor/share.h", library},
                         {"b/main.c", user},
                         {"b/made/share.h", library},
                         {"sub/mpils.toml", "exclude = ['kept.c']"},
                         {"sub/kept.c", wrongType},
                         {"sub/main.c", wrongType}});
  fs::create_symlink("old/main.c", scratch.path("link.c"));
  check(scratch.folder(), {".", "old/main.c", "--unsafe-fixes"});
  for (const char* name : {"old/main.c", "a/vendor/share.h", "b/made/share.h", "sub/kept.c"}) {
    INFO(name);
    CHECK_FALSE(isFixed(scratch, name));
  }
  CHECK(isFixed(scratch, "sub/main.c"));
}

TEST_CASE("A link in a folder gives no leave to edit its target elsewhere") {
  const Scratch scratch({{"other/main.c", wrongType}, {"mine/notes", ""}});
  fs::create_symlink("../other/main.c", scratch.path("mine/main.c"));
  CHECK(check(scratch.folder(), {"mine", "--unsafe-fixes"}).status == 1);
  CHECK_FALSE(isFixed(scratch, "other/main.c"));
}

TEST_CASE("A file with several names is fixed once") {
  const Scratch scratch({{"main.c", wrongType}});
  fs::create_symlink("main.c", scratch.path("soft.c"));
  fs::create_hard_link(scratch.path("main.c"), scratch.path("hard.c"));
  const Outcome outcome = check(scratch.folder(), {".", "--unsafe-fixes"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.errors, ContainsSubstring("Applied 1 fix."));
  CHECK(isFixed(scratch, "main.c"));
  CHECK(fs::is_symlink(scratch.path("soft.c")));
  CHECK(fs::hard_link_count(scratch.path("hard.c")) == 2);
}

TEST_CASE("A read-only file keeps its finding, and the others are fixed") {
  const Scratch scratch({{"a.c", wrongType}, {"b.c", wrongType}});
  fs::permissions(scratch.path("a.c"), fs::perms(0444));
  const Outcome outcome = check(scratch.folder(), {".", "--unsafe-fixes"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors,
             ContainsSubstring("not fixing a.c, which is read-only") && ContainsSubstring("Changed b.c"));
  CHECK_THAT(outcome.output, ContainsSubstring("a.c:11:3: error[buffer-type-mismatch]"));
  CHECK(readFile(scratch.path("a.c")) == wrongType);
  CHECK(isFixed(scratch, "b.c"));
}

TEST_CASE("Lines that end in a lone CR give the same findings, and stay so") {
  const std::string name = GENERATE("missing_receive.c", "missing_receive.f90", "needless_broadcast.f");
  const auto withCr = [](std::string text) {
    std::ranges::replace(text, '\n', '\r');
    return text;
  };
  const std::string original = readFile("examples/" + name);
  const Scratch lf({{name, original}});
  const Scratch cr({{name, withCr(original)}});
  const Json expected = reportsOf(lf.folder(), {".", "--no-fixes"}).at(name);
  CHECK_FALSE(rulesOf(expected).empty());
  CHECK(reportsOf(cr.folder(), {".", "--no-fixes"}).at(name) == expected);
  CHECK_THAT(reportsOf(cr.folder(), {"."}).at(name).dump(), !ContainsSubstring("\\n"));

  check(lf.folder(), {".", "--unsafe-fixes"});
  check(cr.folder(), {".", "--unsafe-fixes"});
  CHECK(readFile(lf.path(name)) != original);
  CHECK(readFile(cr.path(name)) == withCr(readFile(lf.path(name))));
}

}  // namespace
}  // namespace mpils::test
