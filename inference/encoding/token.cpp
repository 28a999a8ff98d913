#include "inference/encoding/token.h"

#include <cctype>
#include <string>

namespace mpils::inference {
namespace {

constexpr size_t maxWords = 10;
constexpr size_t maxTriples = 10;
constexpr size_t stemLength = 5;

/// Lower-case runs of letters, split at capitals too. A format's `%d` and an escape's letter are no words.
std::vector<std::string> wordsOf(std::string_view text) {
  std::vector<std::string> words;
  unsigned char previous = ' ';
  bool isOpen = false;
  for (const unsigned char letter : text) {
    if (!std::isalpha(letter) || previous == '%' || previous == '\\') {
      isOpen = false;
    } else {
      if (!isOpen || (std::isupper(letter) && std::islower(previous))) {
        if (words.size() == maxWords) break;
        words.emplace_back();
      }
      isOpen = true;
      words.back() += static_cast<char>(std::tolower(letter));
    }
    previous = letter;
  }
  return words;
}

}  // namespace

void addNamePieces(Tokens& tokens, std::string_view name) {
  const std::vector<std::string> words = wordsOf(name);
  std::string joined = "^";
  for (const std::string& word : words) {
    tokens.push_back(token("name word", word));
    joined += word;
  }
  joined += '$';
  if (words.size() > 1) tokens.push_back(token("name word", joined.substr(1, joined.size() - 2)));
  const size_t triples = joined.size() - 2;
  for (size_t start = 0; start < triples; ++start) {
    const bool isNearAnEnd = start < maxTriples / 2 || start + maxTriples / 2 >= triples;
    if (isNearAnEnd && triples > 1) tokens.push_back(token("name triple", std::string_view(joined).substr(start, 3)));
  }
}

void addWords(Tokens& tokens, Topic topic, std::string_view text) {
  for (const std::string& word : wordsOf(text)) {
    if (word.size() > 1) tokens.push_back(token(topic, std::string_view(word).substr(0, stemLength)));
  }
}

}  // namespace mpils::inference
