#include "analysis/edit/directives.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

namespace mpils::edit {
namespace {

edit::Directives directivesIn(const std::string& text, Language language = Language::C) {
  return {std::make_shared<SourceText>(text), language};
}

TEST_CASE("Each place knows the conditions that it needs") {
  const std::string text =
      "#ifndef GUARD_H\n#define GUARD_H\na\n#if defined A\nb\n# ifndef B\nc\n# endif\n"
      "#elif N > \\\n 2 /* many */\nd\n#else\ne\n#endif\nf\n#endif\n";
  const edit::Directives file = directivesIn(text);
  const auto at = [&](const std::string& line) {
    return edit::spell(file.conditionsAt(text.find("\n" + line + "\n") + 1));
  };
  CHECK(at("a") == "");
  CHECK(at("b") == "#ifdef A");
  CHECK(at("c") == "#if defined(A) && !defined(B)");
  CHECK(at("d") == "#if (N>2) && !defined(A)");
  CHECK(at("e") == "#if !(N>2) && !defined(A)");
  CHECK(at("f") == "");
}

TEST_CASE("Directives for threads are read with their continuations") {
  const edit::Directives free =
      directivesIn("!$omp parallel private(a, &\n!$omp b) &\n!$omp do\nx = 1\n!$ y = 2\n", Language::FortranFree);
  REQUIRE(free.threadLines().size() == 2);
  CHECK(free.threadLines()[0].words == std::vector<std::string>{"omp", "parallel", "private", "do"});
  CHECK(free.threadLines()[1].words.empty());
  const edit::Directives fixed =
      directivesIn("C$OMP SINGLE\nC$OMP& NOWAIT\nC$OMP BARRIER\nC$Id: 1$\n", Language::FortranFixed);
  REQUIRE(fixed.threadLines().size() == 2);
  CHECK(fixed.threadLines()[0].words == std::vector<std::string>{"omp", "single", "nowait"});
}

TEST_CASE("A default is no include guard") {
  CHECK(directivesIn("#ifndef N\n#define N 1\n#endif\nint a[N];\n", Language::C).branches().size() == 1);
  CHECK(directivesIn("#ifndef N\n#define N 1\nint a;\n#endif\n", Language::C).branches().empty());
}

TEST_CASE("Any text gives branches and lines that lie within it") {
  const std::vector<std::string> pieces{
      "#if ",  "#ifdef ", "#ifndef ", "#elif ", "#else", "#endif", "#define ", "#pragma omp ", "!$omp ", "!$",
      "c$acc", "A",       "(",        ")",      "!",     "&",      "\\",       "\n",           "\n",     "\r\n",
      "/*",    "*/",      "\"",       " ",      "#",     "."};
  std::mt19937 random(7);
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (size_t count = random() % 30; count > 0; --count) text += pieces[random() % pieces.size()];
    const edit::Directives file = directivesIn(text, Language(round % 4));
    INFO(text);
    for (const edit::Branch& branch : file.branches())
      REQUIRE((branch.begin <= branch.end && branch.end <= text.size()));
    for (const edit::Macro& macro : file.macros()) REQUIRE((macro.begin <= macro.end && macro.end <= text.size()));
    for (const edit::ThreadLine& line : file.threadLines()) REQUIRE((line.begin < line.end && line.end <= text.size()));
    for (const edit::Token& token : file.tokens(0, text.size()))
      REQUIRE(text.substr(token.offset).starts_with(token.text));
  }
}

}  // namespace
}  // namespace mpils::edit
