// A `[[run]]` of mpils.toml drives a run with the user's own arguments and input files.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>

#include "analysis/ranks/machine/deck.h"
#include "tests/support/checked.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Too long a message for `n` above 70, and an error only if `n` is no stand-in.
std::string cReading(const std::string& reading) {
  return cProgram("  int n = 1;\n  static int u[200];\n" + reading + R"(
  if (rank == 0) MPI_Send(u, n, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(u, 70, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
)",
                  "#include <getopt.h>\n#include <string.h>\n");
}

std::string fortranReading(const std::string& reading) {
  return fortranProgram(
      "integer :: n, u(200), unit, dims(2)\nreal :: dt\ncharacter(len=32) :: word\nnamelist /grid/ dt, n, dims",
      "n = 1\nu = 0\n" + reading + R"(
if (rank == 0) call MPI_Send(u, n, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, ierr)
if (rank == 1) call MPI_Recv(u, 70, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
)");
}

struct Way {
  std::string file;
  std::string program;
  std::string run;
  std::string deck;
};

TEST_CASE("A given run reads its arguments and files") {
  const std::string getoptLong = R"(
  static struct option known[] = {{"size", required_argument, 0, 'n'}, {0, 0, 0, 0}};
  for (int c; (c = getopt_long(argc, argv, "vn:", known, 0)) != -1;) if (c == 'n') n = atoi(optarg);)";
  const Way way = GENERATE_COPY(values<Way>({
      {"main.c", cReading("for (int i = 1; i < argc; i++) if (!strcmp(argv[i], \"-n\")) n = atoi(argv[++i]);"),
       R"(args = ["-v", "-n", "77"])"},
      {"main.c", cReading(getoptLong), R"(args = ["-v", "-n", "77"])"},
      {"main.c", cReading(getoptLong), R"(args = ["--size=77"])"},
      {"main.c", cReading("double dt; scanf(\"%lf %d\", &dt, &n);"), R"(stdin = "deck")", "0.5\n77\n"},
      {"main.c", cReading(R"(char line[80], key[20]; FILE *f = fopen("deck", "r"); int value;
  while (fgets(line, 80, f)) if (sscanf(line, "%s %d", key, &value) == 2 && !strcmp(key, "size")) n = value;)"),
       "", "steps 5\r\nsize 77\r\nout 9"},
      {"main.f90", fortranReading("open(newunit=unit, file='deck')\nread(unit, nml=grid)"), "",
       "&GRID ! n = 3\n dims = 2, 1, N = 77, dt = 1d-3 /\n"},
      {"main.f90", fortranReading("open(10, file='deck')\nread(10, *)\nread(10, *) dt\nread(10, *) dims, n"), "",
       "A title\n0.5 time step\n2, 1\n77\n"},
      {"main.f90", fortranReading("call get_command_argument(1, word)\nread(word, *) n"), R"(args = ["77"])"},
  }));
  INFO(way.program);
  const Checked checked({{way.file, way.program},
                         {"in/deck", way.deck},
                         {"mpils.toml", "[[run]]\nranks = 2\nfolder = \"in\"\n" + way.run}});
  REQUIRE(checked.findings().size() == 1);
  const Finding& finding = checked.finding("message-truncation");
  CHECK_THAT(finding.message, ContainsSubstring("77"));
  CHECK(finding.severity == Severity::Error);
}

TEST_CASE("A given run belongs to the program that it names") {
  const std::string program = cReading("if (argc > 1) n = atoi(argv[1]);");
  const Checked checked({{"one.c", program},
                         {"two.c", program},
                         {"mpils.toml", "[[run]]\nprogram = \"two.c\"\nranks = 2\nargs = [\"77\"]"}});
  for (const Finding& finding : checked.findings())
    CHECK((finding.severity == Severity::Error) == (finding.location.path == checked.path("two.c")));
  CHECK_FALSE(checked.findings().empty());
}

TEST_CASE("A given run reads nothing outside its project") {
  const std::string program = cReading("scanf(\"%d\", &n);");
  CHECK_THROWS_WITH(Checked({{"main.c", program}, {"mpils.toml", "[[run]]\nfolder = \"..\""}}),
                    ContainsSubstring("must lie in the folder"));
  CHECK_THROWS_WITH(Checked({{"main.c", program}, {"mpils.toml", "[[run]]\nstdin = \"none\""}}),
                    ContainsSubstring("there is no"));
  const Checked checked({{"inner/main.c", cReading("fscanf(fopen(\"../deck\", \"r\"), \"%d\", &n);")},
                         {"deck", "77"},
                         {"inner/mpils.toml", "[[run]]\nranks = 2"}});
  CHECK(checked.mismatches() == "");
}

TEST_CASE("Any text can be taken apart as a deck") {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
  constexpr std::string_view letters = "n1.=/!(%&'\", \n";
  for (int round = 0; round < 3000; ++round) {
    std::string text(random() % 24, ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    ranks::Deck items(text), lines(text);
    std::string rejoined;
    while (const auto line = lines.nextLine()) rejoined += *line;
    REQUIRE(rejoined == text);
    while (const auto item = items.nextItem()) REQUIRE_FALSE(item->empty());
    for (const std::string_view value : items.valuesOf("n").value_or(std::vector<std::string_view>()))
      REQUIRE(text.find(value) != std::string::npos);
  }
}

}  // namespace
}  // namespace mpils::test
