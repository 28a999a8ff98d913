#include "analysis/base/lexer.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

namespace mpils {
namespace {

using Tokens = std::vector<std::string_view>;

Tokens tokensIn(std::string_view text, bool isFortran) {
  Tokens tokens;
  for (std::string_view token = takeToken(text, isFortran); !token.empty(); token = takeToken(text, isFortran))
    tokens.push_back(token);
  return tokens;
}

TEST_CASE("Comments and literals end where their language says") {
  CHECK(tokensIn("a /* b */ \"c\\\"\" \\\n d // e\n!f", false) == Tokens{"a", "\"c\\\"\"", "d", "\n", "!", "f"});
  CHECK(tokensIn("a // 'b\\' ! c\nd", true) == Tokens{"a", "/", "/", "'b\\'", "\n", "d"});
  CHECK(groupEnd("f(a[1], ')') + 1", 1, true) == 12);
  CHECK(fortranNamesIn("10call f('g', x1) ! h") == Tokens{"call", "f", "x1"});
  CHECK(endsInString("print *, 'it''s &"));
  CHECK_FALSE(endsInString("print *, 'done' ! isn't"));
}

TEST_CASE("Any bytes are taken to their end, in order") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::string_view alphabet("\"'\\/*!\n\r R(a)1\0\xff", 16);
  for (int round = 0; round < 2000; ++round) {
    std::string text(random() % 24, ' ');
    for (char& letter : text) letter = alphabet[random() % alphabet.size()];
    const char* position = text.data();
    for (const std::string_view token : tokensIn(text, round % 2 == 0)) {
      REQUIRE(token.data() >= position);
      position = token.data() + token.size();
    }
    REQUIRE(position <= text.data() + text.size());
  }
}

}  // namespace
}  // namespace mpils
