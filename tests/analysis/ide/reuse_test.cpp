// Whatever is taken over from earlier work, in memory or on disk, must be what a fresh start would give.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <random>

#include "analysis/frontend/fortran/parsed.h"
#include "analysis/ide/driver.h"
#include "analysis/ide/stored_reports.h"
#include "analysis/ir/dump.h"
#include "tests/support/checked.h"
#include "tests/support/generated.h"
#include "tests/support/random_edit.h"

namespace mpils::ide {
namespace {

namespace fs = std::filesystem;
using test::Scratch;

ide::Request requestFor(const Scratch& scratch, const std::string& name) {
  return {.targets = {.root = {Name(scratch.folder()), true}, .files = {Name(scratch.path(name))}}};
}

void requireSame(const ide::Snapshot& reused, const ide::Snapshot& fresh, Name path) {
  const ir::Unit& left = *reused.sources.find(path)->unit;
  const ir::Unit& right = *fresh.sources.find(path)->unit;
  REQUIRE(ir::dump(left) == ir::dump(right));
  REQUIRE(std::ranges::equal(left.functions, right.functions, [](auto& one, auto& other) { return *one == *other; }));
  REQUIRE(left.globals == right.globals);
  REQUIRE(reused.report(path)->findings == fresh.report(path)->findings);
  REQUIRE(reused.report(path)->notes == fresh.report(path)->notes);
}

const std::string oldFortran = R"(      PROGRAM OLD
      INCLUDE 'mpif.h'
      INCLUDE 'ranks.inc'
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      CALL GIVE(3)
      CALL TAKE(3)
      CALL MPI_FINALIZE(IERR)
      END
      SUBROUTINE GIVE(ITAG)
      INCLUDE 'mpif.h'
      INCLUDE 'ranks.inc'
      SAVE N
      DATA N /1/
      N = N + 1
      IF (ME .NE. 0) RETURN
      CALL MPI_SSEND(N, 1, MPI_INTEGER, 1, ITAG, MPI_COMM_WORLD, IERR)
      ENTRY IDLE
      N = N + 2
      END
      SUBROUTINE TAKE(ITAG)
      INCLUDE 'mpif.h'
      INCLUDE 'ranks.inc'
      INTEGER ISTAT(MPI_STATUS_SIZE)
#ifdef NEVER
      CALL MPI_BARRIER(MPI_COMM_WORLD, IERR)
#endif
      IF (ME .EQ. 1) CALL MPI_RECV(N, 1, MPI_INTEGER, 0, ITAG,
     &    MPI_COMM_WORLD, ISTAT, IERR)
      END
)";

TEST_CASE("After any sequence of edits, the IR and the findings are those of a fresh start") {
  const auto [name, original] = GENERATE(table<std::string, std::string>({
      {"ring.c", test::ringProgram(Language::C, 3, 2)},
      {"ring.cpp", test::ringProgram(Language::Cxx, 3, 2)},
      {"ring.f90", test::ringProgram(Language::FortranFree, 3, 2)},
      {"ring.f", test::ringProgram(Language::FortranFixed, 3, 2)},
      {"old.F", oldFortran},
  }));
  const Scratch scratch({{name, ""}, {"ranks.inc", "      COMMON /RANKS/ ME\n"}});
  const Name path(scratch.path(name));
  ide::Driver editing({.isInteractive = true});
  ide::Driver starting({});
  ide::Request request = requestFor(scratch, name);
  Text sound = std::make_shared<SourceText>(original);
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (int step = 0; step < 30; ++step) {
    const Text text = step == 0 ? sound : std::make_shared<SourceText>(test::edited(*sound, random));
    request.buffers[path] = text;
    request.earlier = editing.analyse(request);
    INFO(text->bytes());
    // A flag that changes each time keeps this driver from reusing anything.
    scratch.write("mpils.toml", "flags = ['-DSTEP=" + std::to_string(step) + "']");
    requireSame(*request.earlier, *starting.analyse({request.targets, request.buffers}), path);
    fs::remove(scratch.path("mpils.toml"));
    // People mend a syntax error before they go on.
    if (request.earlier->sources.find(path)->unit->errorCount == 0) sound = text;
  }
}

TEST_CASE("An edit inside one function leaves those before it the same objects") {
  const auto [name, language, tag] = GENERATE(table<std::string, Language, std::string_view>({
      {"ring.c", Language::C, test::markedTag},
      {"ring.f90", Language::FortranFree, test::markedFortranTag},
      {"ring.f", Language::FortranFixed, test::markedFortranTag},
  }));
  const Scratch scratch({{name, ""}});
  const Name path(scratch.path(name));
  std::string text = test::ringProgram(language, 3, 2);
  ide::Driver driver({.isInteractive = true});
  ide::Request request = requestFor(scratch, name);
  request.buffers[path] = std::make_shared<SourceText>(text);
  request.earlier = driver.analyse(request);
  request.buffers[path] = std::make_shared<SourceText>(text.replace(text.find(tag), tag.size(), "9"));
  const auto later = driver.analyse(request);

  const workspace::Source& before = *request.earlier->sources.find(path);
  const workspace::Source& after = *later->sources.find(path);
  CHECK(before.unit->functions.at(0) == after.unit->functions.at(0));
  CHECK(later->report(path)->findings.at(0).rule == RuleId::TagMismatch);
  if (!isFortran(language)) return;
  const auto revision = [](const workspace::Source& source, size_t index) {
    return source.parsed->fortran->scopes.at(0).children.at(index).revision.number;
  };
  CHECK(revision(before, 1) != revision(after, 1));
  CHECK(revision(before, 2) == revision(after, 2));
}

std::vector<fs::path> entriesIn(const Scratch& cache) {
  std::vector<fs::path> entries;
  for (const auto& entry : fs::directory_iterator(cache.folder())) {
    if (entry.path().extension() == ".entry") entries.push_back(entry);
  }
  return entries;
}

TEST_CASE("A damaged cache entry counts as absent, and is written anew") {
  const Scratch folder;
  const Cache cache(folder.folder());
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 50; ++trial) {
    cache.write("key", std::string("value"));
    REQUIRE(cache.read<std::string>("key") == "value");
    const fs::path entry = entriesIn(folder).at(0);
    std::string bytes = test::readFile(entry);
    const size_t at = random() % bytes.size();
    trial % 2 == 0 ? bytes.resize(at) : void(++bytes[at]);
    folder.write(entry.filename(), bytes);
    REQUIRE(!cache.read<std::string>("key"));
  }
  CHECK(!cache.read<std::string>("another key"));
}

TEST_CASE("A cache that can't be written is done without") {
  const Scratch folder({{"file", ""}});
  const Cache cache(folder.path("file/cache"));
  cache.write("key", 1);
  CHECK(!cache.read<int>("key"));
}

TEST_CASE("Stored parses and reports hold until something that they read changes") {
  const std::string send = "  if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD);";
  const Scratch cache;
  const Scratch scratch({{"main.c", test::cProgram(send, "#include \"tag.h\"")}, {"tag.h", "#define TAG 7\n"}});
  const ide::Request request = requestFor(scratch, "main.c");
  workspace::Options options{.cacheFolder = cache.folder()};
  const auto stored = [&] {
    const auto project = ide::Driver(options).projectAt(request.targets.root);
    return ide::StoredReports(options, *project, request.targets, "").load(Files(std::make_shared<Disk>(), {}));
  };
  const auto message = [&](bool mayParse) {
    ide::Driver driver(options);
    if (!mayParse) driver.shutDown();
    const auto snapshot = driver.analyse(request);
    ide::StoredReports(options, *snapshot->project, request.targets, "").store(*snapshot, snapshot->reports);
    const ide::FileReport& report = snapshot->reports.at(0);
    return report.status == ide::Status::Failed ? "failed" : report.findings.at(0).message;
  };

  const std::string first = message(true);
  CHECK(message(false) == first);
  CHECK(stored().value().at(0).findings.at(0).message == first);
  SECTION("a header") { scratch.write("tag.h", "#define TAG 8\n"); }
  SECTION("a new header") { scratch.write("other.h", ""); }
  SECTION("the settings") { scratch.write("mpils.toml", "flags = ['-DX']"); }
  SECTION("the flags") { options.flags = {"-DX"}; }
  SECTION("the compile database") {
    scratch.write("compile_commands.json",
                  R"([{"directory": ")" + scratch.folder() + R"(", "file": "main.c", "command": "cc -DX main.c"}])");
  }
  CHECK(!stored());
  CHECK(message(false) == "failed");
}

}  // namespace
}  // namespace mpils::ide
