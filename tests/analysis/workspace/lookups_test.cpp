#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "analysis/ide/driver.h"
#include "analysis/ide/stored_reports.h"
#include "tests/support/checked.h"

namespace mpils::ide {
namespace {

using test::Scratch;
using test::SourceFile;

/// The program in project/src is right until `change` is written, and then has a wrong datatype.
struct Case {
  SourceFile main;
  std::vector<SourceFile> others;
  SourceFile change;
};

SourceFile inC(const std::string& top, const std::string& inside = "") {
  return {"project/src/main.c",
          test::cProgram(inside + "\nT x = 1;\nMPI_Bcast(&x, 1, MPI_INT, 0, MPI_COMM_WORLD);", top)};
}

SourceFile inFortran(const std::string& include) {
  return {"project/src/main.F90",
          test::fortranProgram(include, "x = 1\ncall MPI_Bcast(x, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)")};
}

std::vector<Case> cases() {
  const std::string right = "#define T int   \n";
  const std::string wrong = "#define T double\n";
  const std::string optional = "#if __has_include(\"local\")\n" + wrong + "#else\n" + right + "#endif";
  return {
      {inC("#include \"../../common/t.h\""), {}, {"common/t.h", wrong}},
      {inC("#include <t.h>"), {{"system/t.h", right}}, {"system/t.h", wrong}},
      {inC("#include <deep/t.h>"), {{"system/deep/t.h", right}, {"first/deep/u.h", ""}}, {"first/deep/t.h", wrong}},
      {inC("#include \"types\""), {{"first/types", right}}, {"project/src/types", wrong}},
      {inC(optional), {}, {"project/src/local", ""}},
      {inC("", optional), {}, {"project/src/local", ""}},
      {inFortran("include 'SIZE'"), {}, {"project/src/SIZE", "real :: x\n"}},
      {inFortran("include 'SIZE'"), {{"first/SIZE", "integer :: x\n"}}, {"project/src/SIZE", "real :: x\n"}},
      {inFortran("#define NAME \"SIZE\"\n#include NAME"),
       {{"first/SIZE", "integer :: x\n"}},
       {"first/SIZE", "real :: x\n"}},
  };
}

bool hasMismatch(const ide::Snapshot& snapshot) {
  return std::ranges::count(snapshot.reports.at(0).findings, RuleId::BufferTypeMismatch, &Finding::rule) == 1;
}

TEST_CASE("A parse is redone when an include appears or a library's header changes") {
  const Case each = GENERATE(from_range(cases()));
  INFO(each.main.text);
  const Scratch scratch(each.others);
  scratch.write(each.main.name, each.main.text);
  scratch.write("project/mpils.toml", "flags = ['-I../first', '-isystem', '../system']");
  const Name path(scratch.path(each.main.name));
  ide::Request request{.targets = groupByProject({&path, 1}).front()};

  SECTION("on disk") {
    const Scratch cache;
    const workspace::Options options{.cacheFolder = cache.folder()};
    const auto before = ide::Driver(options).analyse(request);
    CHECK_FALSE(hasMismatch(*before));
    const ide::StoredReports stored(options, *before->project, request.targets, "");
    stored.store(*before, before->reports);
    scratch.write("project/src/main.o", "");
    CHECK(stored.load(Files(std::make_shared<Disk>(), {})));

    scratch.write(each.change.name, each.change.text);
    CHECK_FALSE(stored.load(Files(std::make_shared<Disk>(), {})));
    CHECK(hasMismatch(*ide::Driver(options).analyse(request)));
  }

  SECTION("in an editor") {
    ide::Driver driver({.isInteractive = true});
    std::string text = each.main.text;
    request.buffers[path] = std::make_shared<SourceText>(text);
    request.earlier = driver.analyse(request);
    CHECK_FALSE(hasMismatch(*request.earlier));
    CHECK(driver.analyse(request)->sources.find(path)->parsed == request.earlier->sources.find(path)->parsed);

    scratch.write(each.change.name, each.change.text);
    if (GENERATE(false, true))
      request.buffers[path] = std::make_shared<SourceText>(text.insert(text.find("x = 1") + 4, "2"));
    CHECK(hasMismatch(*driver.analyse(request)));
  }
}

}  // namespace
}  // namespace mpils::ide
