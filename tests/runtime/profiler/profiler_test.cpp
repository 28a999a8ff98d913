#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <iterator>
#include <random>
#include <set>
#include <sstream>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "measure/profile/figures.h"
#include "measure/profile/profile.h"
#include "measure/profile/reports/report.h"
#include "measure/profile/wrappers.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using profile::Profile;
using profile::Traffic;
using Words = std::vector<std::string>;

const std::string fixtures = "tests/runtime/profiler/fixtures/";

Words wordsOf(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

class Profiled {
 public:
  Profiled(const std::string& name, const std::string& compiler)
      : name_(name), scratch_({{name, readFile(fixtures + name)}}) {
    const Outcome built = run(wordsOf(compiler + " -o app " + name), scratch_.folder());
    if (built.status != 0) throw std::runtime_error(built.errors);
  }

  Outcome mpils(const std::string& arguments) const {
    Words words{"MPIR_CVAR_CH4_PROGRESS_THROTTLE=1", "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=1",
                "MPIEXEC_TIMEOUT=100", siblingPath("mpils"), "profile"};
    for (const std::string& word : wordsOf(arguments)) words.push_back(word);
    return run(words, scratch_.folder());
  }

  Profile profile() const {
    const Outcome outcome = mpils("-- mpiexec -n 3 ./app");
    if (outcome.status != 0) throw std::runtime_error(outcome.output + outcome.errors);
    return profile::readProfile(path("mpils-profile.json"));
  }

  /// "file line routine calls bytes" for each `expect:` in the source.
  std::set<std::string> expected() const {
    std::set<std::string> sites;
    std::istringstream lines(readFile(path(name_)));
    int number = 1;
    for (std::string line; std::getline(lines, line); ++number) {
      const size_t mark = line.find("expect: MPI");
      if (mark != std::string::npos) sites.insert(name_ + " " + std::to_string(number) + line.substr(mark + 7));
    }
    return sites;
  }

  std::string path(const std::string& name) const { return scratch_.path(name); }
  const Scratch& scratch() const { return scratch_; }

 private:
  std::string name_;
  Scratch scratch_;
};

std::set<std::string> sitesOf(const Profile& profile) {
  std::set<std::string> sites;
  for (const profile::Site& site : profile.sites) {
    sites.insert(site.path + " " + std::to_string(site.line) + " " + site.function + " " +
                 std::to_string(site.total.calls) + " " + std::to_string(site.total.bytes));
  }
  return sites;
}

const profile::Site& siteOf(const Profile& profile, const std::string& function) {
  for (const profile::Site& site : profile.sites) {
    if (site.function == function) return site;
  }
  throw std::runtime_error("no site of " + function);
}

Profile randomProfile(std::mt19937_64& random) {
  const auto seconds = [&] { return static_cast<double>(random() % 1000000) / 7e4; };
  const auto text = [&] { return Words{"a.c", "<b>&\"é\\", "x y/日本.f90", "\033[2J"}[random() % 4]; };
  Profile profile{.ranks = static_cast<uint32_t>(random() % 300 + 1), .command = {text(), text()}, .notes = {text()}};
  for (uint32_t rank = 0; rank < profile.ranks; ++rank) {
    profile.times.push_back({seconds(), seconds(), seconds()});
    const Traffic traffic{rank, static_cast<uint32_t>(random() % profile.ranks), random() % 99, random() >> 12};
    (random() % 2 == 0 ? profile.matrix : profile.collectiveMatrix).push_back(traffic);
  }
  for (size_t count = random() % 4; count > 0; --count) {
    profile::Site site{text(), static_cast<uint32_t>(random() % 3), "MPI_Start", text(), "MPI_Send_init"};
    for (uint32_t rank = 0; rank < profile.ranks; ++rank) {
      site.total += site.ranks.emplace_back(random() % 9, random() >> 12, random() % count, random() % 2, 0, seconds());
    }
    profile.sites.push_back(site);
    profile.timers.push_back({text(), random() % 9, seconds(), seconds(), seconds()});
    profile.sources.files[text()] = {{0, static_cast<uint32_t>(random() >> 40)}, random() % 2 == 0};
  }
  return profile;
}

TEST_CASE("the committed wrapper rows are those of the routine table") {
  CHECK(readFile("runtime/profiler/routines.def") == profile::wrapperRows());
}

TEST_CASE("calls, bytes and lines are exact in every language and binding") {
  const std::string fortran = "mpifort -g -ffree-line-length-none -fallow-argument-mismatch ";
  const auto [name, compiler] = GENERATE_COPY(table<std::string, std::string>({
      {"counts.c", "mpicc_abi -g -O0"},
      {"mpi4.c", "mpicc -gdwarf-4 -O1 -no-pie"},
      {"counts.cpp", "mpicxx -g -O0 -pthread"},
      {"throws.cpp", "mpicxx -g -O0"},
      {"counts.F90", fortran + "-O0"},
      {"counts.F90", fortran + "-O2 -DMODULE"},
      {"counts.F90", fortran + "-O2 -DF08"},
      {"unplaced.f90", fortran + "-O0"},
      {"unplaced.f90", fortran + "-O2"},
  }));
  CAPTURE(name, compiler);
  const Profiled program(name, compiler);
  const Profile profile = program.profile();
  CHECK(sitesOf(profile) == program.expected());
  CHECK(profile.notes.empty());
}

TEST_CASE("each rank and each pair of ranks has its own figures, also in optimised code") {
  const Profiled program("counts.c", "mpicc -g -O2");
  const Profile profile = program.profile();
  CHECK(sitesOf(profile) == program.expected());
  CHECK(siteOf(profile, "MPI_Isend").caller == "point_to_point");
  for (uint64_t rank = 0; rank < 3; ++rank) CHECK(siteOf(profile, "MPI_Isend").ranks[rank].bytes == 800 * (rank + 1));
  CHECK(siteOf(profile, "MPI_Get").total.fetched == 144);
  CHECK(siteOf(profile, "MPI_Scan").total.members == 9);
  CHECK(siteOf(profile, "MPI_Startall").starts == "MPI_Send_init");
  // Forwards: Isend, Sendrecv (not from the last rank), Sendrecv_replace, Startall, the first split and Put.
  // Backwards: the second split, and what Get and Fetch_and_op read.
  const uint64_t forwards = 5 + 96 + 1 + 32;
  CHECK(profile.matrix == std::vector<Traffic>{{0, 1, 18, 800 + 64 + forwards},
                                               {0, 2, 3, 53},
                                               {1, 0, 3, 53},
                                               {1, 2, 18, 1600 + 64 + forwards},
                                               {2, 0, 17, 2400 + forwards},
                                               {2, 1, 3, 53}});
  // From rank 2 to 0: Gather, the three Alltoalls, the Scatter between groups and the distributed graph.
  CHECK(profile.collectiveMatrix.at(6) == Traffic{2, 0, 6, 16 + 8 + 4 + 1 + 12 + 20});
}

TEST_CASE("Fortran names its timers, or numbers them") {
  const Profiled fixed("fixed.f", "mpifort -g -O2");
  const Profile named = fixed.profile();
  CHECK(sitesOf(named) == fixed.expected());
  CHECK(named.timers.at(0).name == "solve");
  const Profile numbered = Profiled("counts.F90", "mpifort -g -ffree-line-length-none -DF08").profile();
  CHECK(numbered.timers.at(0).name == "level 3");
  CHECK(numbered.timers.at(0).calls == 3);
}

TEST_CASE("a run has timers and pauses, and one that fails leaves the earlier profile") {
  const Profiled program("control.c", "mpicc -g");
  const Profile profile = program.profile();
  CHECK(sitesOf(profile) == program.expected());
  REQUIRE(profile.timers.size() == 2);
  const profile::Timer& step = profile.timers[profile.timers[0].name == "step" ? 0 : 1];
  CHECK(step.calls == 6);
  CHECK(step.seconds - step.mpiSeconds >= 0.1);
  CHECK(profile.times[1].outsideMpi() >= 0.1);
  CHECK(profile.timers[0].calls + profile.timers[1].calls == 9);
  const std::string json = readFile(program.path("mpils-profile.json"));
  const std::string page = readFile(program.path("mpils-profile.html"));
  CHECK_THAT(page, ContainsSubstring("&lt;b&gt;deep") && ContainsSubstring("<svg") && !ContainsSubstring("<script"));
  CHECK_THAT(
      program.mpils("--show mpils-profile.json --top 1").output,
      ContainsSubstring("3 ranks") && ContainsSubstring("MPI_Barrier  control.c:") && ContainsSubstring("1 more site"));

  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"-- mpiexec -n 3 ./app abort", "did not reach MPI_Finalize"},
           {"-- mpiexec -n 3 ./app crash", "did not reach MPI_Finalize"},
           {"-- mpiexec -n 3 ./app status", "wrote mpils-profile.failed.json"},
           {"-- true", "no call of MPI_Init was seen"},
           {"-- false", "false ended with status 1"},
           {"-- ./absent", "can't start ./absent"},
           {"-o absent/p.json -- ./app", "absent/p.json can't be written"},
           {"--library absent.so -- ./app", "absent.so is missing"},
           {"--show control.c", "control.c is not a profile"},
           {"", "give either a command"}}) {
    CAPTURE(arguments);
    const Outcome outcome = program.mpils(arguments);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, ContainsSubstring(message));
    CHECK(readFile(program.path("mpils-profile.json")) == json);
    CHECK(readFile(program.path("mpils-profile.html")) == page);
  }
  for (const auto& entry : std::filesystem::directory_iterator(program.scratch().folder())) {
    CHECK_FALSE(entry.path().filename().string().starts_with('.'));
  }
}

TEST_CASE("without debug information the counts stay, with a word on what to do") {
  const Profiled program("control.c", "mpicc");
  program.scratch().write("index.html", "the user's");
  const Outcome outcome = program.mpils("-o index.json -- ./app");
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.errors, ContainsSubstring("app has no debug information") && ContainsSubstring("-g"));
  CHECK_THAT(outcome.output, ContainsSubstring("main in app"));
  CHECK(sitesOf(profile::readProfile(program.path("index.json"))) == std::set<std::string>{"app 0 MPI_Barrier 2 0"});
  CHECK(readFile(program.path("index.html")) == "the user's");
}

TEST_CASE("a program with an unknown MPI runs unharmed") {
  const Profiled program("control.c", "mpicc -c");
  program.scratch().write("other.c", "int MPI_Init(void) { return 0; } int MPI_Barrier(int comm) { return comm + 1; }");
  program.scratch().write("main.c",
                          "int MPI_Init(void), MPI_Barrier(int), puts(const char*);"
                          "int main(void) { MPI_Init(); if (MPI_Barrier(4) == 5) puts(\"ran\"); }");
  REQUIRE(run(wordsOf("gcc -shared -fPIC other.c -o other.so"), program.scratch().folder()).status == 0);
  REQUIRE(run(wordsOf("gcc main.c ./other.so -o app"), program.scratch().folder()).status == 0);
  const Outcome outcome = program.mpils("-- ./app");
  CHECK(outcome.output == "ran\n");
  CHECK_THAT(outcome.errors, ContainsSubstring("--library"));
}

TEST_CASE("a profiler that was built for one MPI leaves a program of another unharmed") {
  const Scratch build;
  for (const std::string& step :
       {"cmake -S runtime -G Ninja -DMPILS_FORTRAN=OFF -DCMAKE_BUILD_TYPE=None -B " + build.folder(),
        "cmake --build " + build.folder() + " --target mpils_profiler"}) {
    REQUIRE(run(wordsOf(step)).status == 0);
  }
  const std::string arguments = "--library " + build.path("profiler/libmpils_profiler.so") + " -- mpiexec -n 3 ./app";
  const Profiled own("counts.c", "mpicc -g");
  REQUIRE(own.mpils(arguments).status == 0);
  CHECK(sitesOf(profile::readProfile(own.path("mpils-profile.json"))) == own.expected());

  const Profiled other("counts.c", "mpicc_abi -g");
  CHECK_THAT(other.mpils(arguments).errors, ContainsSubstring("not one that this profiler knows"));
}

TEST_CASE("a profile survives its file, and its text stays text") {
  std::mt19937_64 random(9);
  for (int round = 0; round < 12; ++round) {
    const Profile profile = randomProfile(random);
    const std::string json = profile::toJson(profile);
    CHECK(profile::fromJson(json) == profile);
    CHECK_THROWS_AS(profile::fromJson(json.substr(0, random() % (json.size() - 2))), profile::Error);
    const std::string page = profiling::pageOf(profile);
    for (const char* unwanted : {"<b>", "\033", "nan", "inf"}) CHECK(page.find(unwanted) == std::string::npos);
    CHECK(profiling::tableOf(profile, 0).find('\033') == std::string::npos);
  }
}

TEST_CASE("profiles of format 1 open, and later ones are refused by name") {
  const Profile stored = profile::readProfile(fixtures + "profile-1.json");
  CHECK(sitesOf(stored) == std::set<std::string>{"fixed.f 9 MPI_Allreduce 15 600"});
  CHECK(stored.sites[0].ranks.at(2).bytes == 200);
  CHECK(stored.timers.at(0).name == "solve");
  CHECK(stored.sources.files.at("fixed.f").lines ==
        profile::fingerprintOf(profile::codeOf(SourceText(readFile(fixtures + "fixed.f")), "fixed.f")));
  CHECK_THROWS_WITH(profile::fromJson(R"({"version": 2})"), ContainsSubstring("later mpils"));
}

TEST_CASE("shares and imbalance follow from the ranks' times") {
  const Profile profile{.ranks = 2, .times = {{4, 1}, {4, 3}}};
  CHECK(profile.communicationShare() == 0.5);
  CHECK(profile.imbalance() == 0.5);
  CHECK(profile.shareOf(2) == 0.25);
  CHECK(profiling::cautionAbout({.ranks = 1, .times = {{4, 1, 4}}}).empty());
  CHECK_THAT(profiling::cautionAbout({.ranks = 1, .times = {{4, 1, 1}}}), ContainsSubstring("25% of the time"));
  CHECK(profile::counted(12000, "call") == "12,000 calls");
  CHECK(profile::formatBytes(570e6) == "570 MB");
  CHECK(profile::formatBytes(999999) == "1 MB");
  CHECK(profile::formatSeconds(0.01254) == "12.5 ms");
  CHECK(profile::formatSeconds(7200) == "7,200 s");
  CHECK(profile::formatShare(0.0999) == "10%");
  CHECK(profile::formatShare(1e-5) == "<0.1%");
}

}  // namespace
}  // namespace mpils::test
