#include "analysis/parallelize/parallelize.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <random>
#include <sstream>

#include "analysis/base/paths.h"
#include "analysis/parallelize/words.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::parallelize {
namespace {

using Catch::Matchers::ContainsSubstring;
using std::to_string;

struct Converted {
  Converted(const std::string& name, const std::string& source) : name(name), source(source) {
    const test::Checked checked(name, source);
    const auto loop = checked.cursors().empty() ? std::nullopt : std::optional(checked.cursors()[0].begin);
    const Outcome outcome = distribute(
        checked.analysis().context().facts,
        {{{checked.path(name), std::make_shared<SourceText>(checked.files()[0].text), *languageOf(name)}}}, loop);
    refusal = joined(outcome.refusals, "\n");
    notes = joined(outcome.notes, "\n");
    for (const Remark& remark : outcome.loops) loops += remark.text + "\n";
    if (refusal.empty()) text = applyEdits(checked.files()[0].text, outcome.edits).value();
  }

  std::string name, source, text, refusal, notes, loops;
};

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// The first word that differs by more than rounding.
std::string difference(const std::string& expected, const std::string& actual) {
  std::istringstream left(expected), right(actual);
  for (std::string one, other; left >> one;) {
    if (!(right >> other)) return "missing " + one;
    const double a = std::strtod(one.c_str(), nullptr), b = std::strtod(other.c_str(), nullptr);
    const bool isClose = one.find('.') != one.npos && a != 0 && std::abs(a - b) <= 1e-9 * std::abs(a);
    if (one != other && !isClose) return one + " became " + other;
  }
  std::string surplus;
  return right >> surplus ? "surplus " + surplus : "";
}

struct Run {
  int ranks;
  std::vector<std::string> arguments;
};

void checkRuns(const Converted& converted, const std::vector<Run>& runs) {
  REQUIRE(converted.refusal == "");
  const test::Checked result(converted.name, converted.text);
  for (const Finding& finding : result.findings()) {
    INFO(finding.message);
    CHECK(finding.severity > Severity::Warning);
  }
  const test::MpiProgram serial({{converted.name, converted.source}}), parallel({{converted.name, converted.text}});
  for (const auto& [ranks, arguments] : runs) {
    CAPTURE(ranks, arguments);
    const std::string expected = serial.run(1, 60, arguments).output;
    REQUIRE_FALSE(expected.empty());
    CHECK(difference(expected, parallel.run(ranks, 60, arguments).output) == "");
  }
}

TEST_CASE("programs in many styles print the same on several ranks, and send only what they need") {
  struct Case {
    std::string name;
    size_t distributed, halos, gathers;
  };
  const auto [name, distributed, halos, gathers] = GENERATE(values<Case>({
      {"jacobi_helpers.c", 2, 1, 0},
      {"wave_levels.c", 5, 1, 0},
      {"particles.c", 3, 0, 2},
      {"conjugate_gradient.c", 5, 0, 1},
      {"static_grid.c", 4, 1, 0},
      {"grid_record.c", 4, 1, 1},
      {"levels.c", 3, 1, 0},
      {"array_syntax.f90", 8, 2, 2},
      {"relax_fixed.f", 4, 1, 0},
      {"ring_pointers.f90", 4, 1, 1},
      {"records.f90", 4, 0, 1},
      {"components.f90", 5, 1, 1},
  }));
  const Converted converted(name, test::readFile("tests/analysis/parallelize/programs/" + name));
  CAPTURE(name, converted.loops);
  CHECK(occurrences(converted.loops, "distributed:") == distributed);
  CHECK(occurrences(converted.loops, "halo exchange") == halos);
  CHECK(occurrences(converted.loops, "MPI_Allgatherv") == gathers);
  checkRuns(converted, {{3, {}}});
}

/// A function that sweeps a random stencil over integers, so that any wrong element shows in its checksum.
class Stencil {
 public:
  Stencil(std::mt19937& random, bool isFortran, std::string name)
      : random_(random), isFortran_(isFortran), name_(std::move(name)) {}

  std::string text() {
    const std::string margin = ends_ == Fixed ? to_string(radius_) : "0";
    std::string sum = element("u");
    for (int term = 0; term < 4; ++term)
      sum += (isFortran_ ? " &\n + " : " + ") + to_string(term + 2) + " * " + element("u", true, term == 0);
    const std::string fill = nest("0", element("u") + " = " + wrapped("i0 * i0 + 7 * i" + to_string(rank_ - 1), "101") +
                                           "; " + element("v") + " = 1");
    const std::string sweep = nest(margin, element("v") + " = " + wrapped(sum, "1009"));
    const std::string swap =
        isFortran_ ? "call move_alloc(u, w); call move_alloc(v, u); call move_alloc(w, v)\n" : "w = u; u = v; v = w;\n";
    const std::string next = pick(2) ? swap : nest(margin, element("u") + " = " + element("v"));
    const std::string total = nest("0", "s = s + (1 + i0) * " + element("u"));
    if (!isFortran_)
      return "static void " + name_ +
             "(int n) {\nint i0, i1, i2, t, s = 0, size = " + joined(std::vector<std::string>(rank_, "n"), " * ") +
             ";\nint *u = calloc(size, sizeof *u), *v = calloc(size, sizeof *v), *w;\n" + fill +
             "for (t = 0; t < 5; t++) {\n" + sweep + next + "}\n" + total + "printf(\"%d\\n\", s);\n}\n";
    const std::string any = joined(std::vector<std::string>(rank_, ":")),
                      bounds = joined(std::vector<std::string>(rank_, "0:n-1"));
    return "subroutine " + name_ + "(n)\ninteger :: n, i0, i1, i2, t, s\ninteger, allocatable, dimension(" + any +
           ") :: u, v, w\nallocate(u(" + bounds + "), v(" + bounds + "))\ns = 0\n" + fill + "do t = 1, 5\n" + sweep +
           next + "end do\n" + total + "print *, s\nend subroutine\n";
  }

 private:
  enum Ends { Fixed, Periodic, Clamped };

  int pick(int count) { return int(random_() % count); }
  std::string wrapped(const std::string& value, const std::string& period) const {
    return isFortran_ ? "modulo(" + value + ", " + period + ")"
                      : "((" + value + ") % " + period + " + " + period + ") % " + period;
  }

  std::string subscript(int dimension, int offset) const {
    std::string index =
        "i" + to_string(dimension) + (offset == 0 ? "" : (offset > 0 ? " + " : " - ") + to_string(std::abs(offset)));
    if (offset == 0 || ends_ == Fixed) return index;
    if (ends_ == Periodic) return wrapped(index, "n");
    if (isFortran_) return offset < 0 ? "max(" + index + ", 0)" : "min(" + index + ", n - 1)";
    return offset < 0 ? index + " < 0 ? 0 : " + index : index + " >= n ? n - 1 : " + index;
  }

  std::string element(const std::string& array, bool isShifted = false, bool isFarthest = false) {
    std::string text;
    for (int dimension = 0; dimension < rank_; ++dimension) {
      const int offset = !isShifted ? 0 : isFarthest ? radius_ * (2 * pick(2) - 1) : pick(2 * radius_ + 1) - radius_;
      const std::string index = subscript(dimension, offset);
      text = dimension == 0 ? index : isFortran_ ? index + ", " + text : "(" + text + ") * n + (" + index + ")";
    }
    return array + (isFortran_ ? "(" + text + ")" : "[" + text + "]");
  }

  std::string nest(const std::string& margin, std::string body) const {
    body += isFortran_ ? "\n" : ";\n";
    for (int dimension = rank_ - 1; dimension >= 0; --dimension) {
      const std::string index = "i" + to_string(dimension);
      body = isFortran_ ? "do " + index + " = " + margin + ", n - 1 - " + margin + "\n" + body + "end do\n"
                        : "for (" + index + " = " + margin + "; " + index + " < n - " + margin + "; " + index +
                              "++) {\n" + body + "}\n";
    }
    return body;
  }

  std::mt19937& random_;
  bool isFortran_;
  std::string name_;
  int rank_ = 1 + pick(3);
  int radius_ = 1 + pick(3);
  Ends ends_ = Ends(pick(3));
};

TEST_CASE("generated stencils give exactly the serial result, also with more ranks than rows") {
  const bool isFortran = GENERATE(false, true);
  const char* chosenSeed = std::getenv("MPILS_TEST_SEED");
  const unsigned seed = chosenSeed ? std::stoi(chosenSeed) : 2;
  constexpr size_t count = 12;
  std::mt19937 random(seed + isFortran);
  std::string functions, calls;
  for (size_t index = 0; index < count; ++index) {
    const std::string name = "stencil" + to_string(index);
    functions += Stencil(random, isFortran, name).text();
    calls += isFortran ? "call " + name + "(n)\n" : name + "(n);\n";
  }
  const Converted converted(isFortran ? "stencils.f90" : "stencils.c",
                            isFortran
                                ? functions +
                                      "program stencils\ninteger :: n\ncharacter(8) :: word\ncall "
                                      "get_command_argument(1, word)\nread(word, *) n\n" +
                                      calls + "end program\n"
                                : "#include <stdio.h>\n#include <stdlib.h>\n" + functions +
                                      "int main(int argc, char **argv) {\nint n = atoi(argv[1]);\n" + calls + "}\n");
  CAPTURE(seed, isFortran, converted.loops);
  CHECK(occurrences(converted.loops, "stays sequential") == 0);
  CHECK(occurrences(converted.loops, "halo exchange") == count);
  CHECK(occurrences(converted.loops, "MPI_Allgatherv") + occurrences(converted.loops, "MPI_Bcast") == 0);
  checkRuns(converted, {{2, {"13"}}, {3, {"10"}}, {4, {"13"}}, {4, {"7"}}, {4, {"2"}}});
}

std::string inMain(const std::string& body, const std::string& above = "") {
  return "#include <stdio.h>\n#include <stdlib.h>\n" + above +
         "\nint main(int argc, char **argv) {\nint i, k = 0, n = atoi(argv[1]), *to = calloc(n, 4);\n" +
         "double s = 0, *u = calloc(n, 8), *v = calloc(n, 8);\n" + body +
         "\nprintf(\"%d %g %g %g\", k, s, u[0], v[0]);\n}\n";
}

TEST_CASE("what can't be proved is refused with its reason") {
  using Case = std::pair<std::string, std::string>;
  const auto [body, reason] = GENERATE(values<Case>({
      {"for (i = 1; i < n; i++) u[i] = u[i-1] + 1;", "line 7 reads `u[i-1]`, which the previous iteration wrote"},
      {"for (i = 0; i < n - 1; i++) u[i] = u[i + 1];", "reads `u[i + 1]`, which a later iteration overwrites"},
      {"for (i = 0; i < n; i++) { s = 0.5 * s + u[i]; }", "reads `s`, which the previous iteration wrote"},
      {"for (i = 0; i < n; i++) { s += u[i]; v[i] = s; }", "reads `s`, which the previous iteration wrote"},
      {"for (i = 0; i < n; i++) k += u[i];", "reads `k`, which the previous iteration wrote"},
      {"for (i = 0; i < n; i++) u[to[i]] = v[i];", "two iterations may write one element"},
      {"for (i = 0; i < n; i++) u[i] = rand();", "draws from `rand`"},
      {"for (i = 0; i < n; i++) u[i] = mystery(i);", "calls `mystery`, whose code is not at hand"},
      {"for (i = 0; i < n; i++) u[i] = draw();", "reads `state`, which the previous iteration wrote"},
      {"v = u; for (i = 1; i < n; i++) v[i] = u[i - 1];", "which the previous iteration wrote"},
      {"v = u + 1; for (i = 0; i < n - 1; i++) v[i] = u[i];", "which the previous iteration wrote"},
      {"if (argc > 2) v = u; for (i = 1; i < n; i++) v[i] = u[i - 1];", "which the previous iteration wrote"},
      {"for (i = 0; i < n; i++) if (u[i] > 1) k = i;", "reads `k`, which only the last iteration to write it knows"},
      {"for (i = 0; i < n; i++) u[i] = 1; k = i;", "reads `i`, which only the last iteration"},
      {"for (i = 0; i < n; i++) { if (v[i] > 0) break; u[i] = 1; }", "it may end early"},
      {"for (i = 0; i < n; i++) { u[i] = 1; i += to[i]; }", "its body changes the counter"},
      {"for (i = 0; i < n / 4; i++) for (int j = 0; j < 6; j++) u[3 * i + j] = i;", "not shown to stay in one row"},
      {"for (i = 0; i < n; i++) u[i] = 1; printf(\"%d\", k++);", "`k++` in it changes what all ranks need"},
  }));
  CAPTURE(body);
  const Converted converted(
      "main.c",
      inMain(body, "double mystery(int); unsigned state; double draw(void) { return state = 5 * state + 1; }"));
  CHECK_THAT(converted.refusal, ContainsSubstring(reason));
  CHECK(converted.text.empty());
}

TEST_CASE("the result keeps the author's text, explains each exchange, and says what changes") {
  const Converted converted(
      "main.c",
      inMain("for (i = 0; i < n; i++) u[i] = i;\n// smooth\nfor (i = 1; i < n; i++)  s += u[i] * u[i-1]; /* kept */"));
  CHECK_THAT(converted.text, ContainsSubstring("/* u: u[i-1] reaches 1 element into the previous block */\n"
                                               "exchange_halo(u, sizeof u[0], 0, n - 1, rows, 1, 0);\n// smooth\n"));
  CHECK_THAT(converted.text, ContainsSubstring("s += u[i] * u[i-1]; /* kept */\n"));
  CHECK_THAT(converted.notes, ContainsSubstring("may round differently") && ContainsSubstring("allocated whole"));
}

TEST_CASE("a byte order mark and the line ends are kept") {
  const std::string name = GENERATE("levels.c", "relax_fixed.f");
  std::string source = name.ends_with(".c") ? "\xEF\xBB\xBF" : "";
  for (const char letter : test::readFile("tests/analysis/parallelize/programs/" + name))
    source += letter == '\n' ? "\r\n" : std::string(1, letter);
  const Converted converted(name, source);
  CHECK(converted.text.starts_with(source.substr(0, 3)));
  CHECK(occurrences(converted.text, "\n") == occurrences(converted.text, "\r\n"));
  CHECK(occurrences(converted.text, "\r") == occurrences(converted.text, "\r\n"));
  CHECK(converted.text.find("<stdio.h>") <= converted.text.find("<mpi.h>"));
}

TEST_CASE("a chosen loop takes along only the loops that share its arrays") {
  const Converted converted(
      "main.c",
      inMain(
          "@@for (i = 0; i < n; i++) u[i] = i;\nfor (i = 0; i < n; i++) s += u[i];\nfor (i = 0; i < n; i++) k += i;"));
  CHECK(occurrences(converted.loops, "distributed:") == 2);
  CHECK_THAT(converted.text, ContainsSubstring("for (i = 0; i < n; i++) k += i;"));
}

TEST_CASE("the hover says whether a loop can be distributed and what it would communicate") {
  const auto hovers = [](const std::string& name, const std::string& source) {
    const test::Checked checked(name, source);
    std::vector<std::string> texts;
    for (const Location& cursor : checked.cursors())
      texts.push_back(
          hoverAt(checked.analysis().context().facts, cursor.path, cursor.begin).value_or(Hover{}).markdown);
    return texts;
  };
  const auto texts =
      hovers("main.c",
             inMain("@@for (int t = 0; t < n; t++) {\n@@for (i = 1; i < @@n; i++) v[i] = u[i - 1] + u[i];\n"
                    "@@for (i = 0; i < n; i++) u[i] = v[i];\n}\n@@for (i = 1; i < n; i++) u[i] += u[i - 1] * u[i];"));
  CHECK_THAT(texts[0], ContainsSubstring("Runs on every rank") && ContainsSubstring("halo exchange of `u`"));
  CHECK_THAT(texts[1], ContainsSubstring("Can be distributed") && ContainsSubstring("halo exchange of `u`"));
  CHECK(texts[2].empty());
  CHECK_THAT(texts[3], ContainsSubstring("needs no communication"));
  CHECK_THAT(texts[4], ContainsSubstring("Cannot be distributed") && ContainsSubstring("previous iteration wrote"));

  CHECK(hovers("mpi.c", test::cProgram("int a[9];\n@@for (int i = 0; i < 9; i++) a[i] = rank;"))[0].empty());
}

}  // namespace
}  // namespace mpils::parallelize
