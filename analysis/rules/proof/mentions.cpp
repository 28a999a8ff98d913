#include "analysis/rules/proof/mentions.h"

#include <algorithm>

#include "analysis/rules/proof/vocabulary.h"

namespace mpils::rules {
namespace {

using edit::Token;
using Use = Mention::Use;

bool isAmong(std::string_view text, std::initializer_list<std::string_view> options) {
  return std::ranges::find(options, text) != options.end();
}

/// Without the preprocessor's lines, of which only an #include leaves a word.
std::vector<Token> withoutPreprocessorLines(std::span<const Token> tokens) {
  std::vector<Token> kept;
  bool isSkipping = false;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    if (token.startsLine) {
      isSkipping = token.text == "#" && index + 1 < tokens.size() && tokens[index + 1].text != "define";
    }
    if (!isSkipping || token.text == "include") kept.push_back(token);
  }
  return kept;
}

bool areWholeInC(const std::vector<Token>& tokens) {
  int depth = 0;
  for (const Token& token : tokens) {
    depth += isAmong(token.text, {"{", "("}) - isAmong(token.text, {"}", ")"});
    if (depth < 0 || (depth == 0 && isAmong(token.text, {"case", "default", ":"}))) return false;
  }
  return depth == 0 && (tokens.empty() || (tokens.front().text != "else" && isAmong(tokens.back().text, {";", "}"})));
}

bool areWholeInFortran(const std::vector<Token>& tokens) {
  int depth = 0;
  std::string first;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const std::string word = lowerCase(tokens[index].text);
    const bool startsStatement = tokens[index].startsLine || isAmong(tokens[index - 1].text, {";", ":"});
    if (startsStatement) first = word;
    const bool isLabelledDo = index + 1 < tokens.size() && std::isdigit(uint8_t(tokens[index + 1].text[0]));
    const bool opens = (word == "then" && !first.starts_with("else")) ||
                       (startsStatement && isAmong(word, {"do", "select", "block", "associate"}) && !isLabelledDo);
    const bool closes = startsStatement && isAmong(word, {"end", "endif", "enddo", "endselect", "endblock"});
    depth += opens - closes;
    if (depth < 0 || (depth == 0 && startsStatement && isAmong(word, {"else", "elseif", "case"}))) return false;
  }
  return depth == 0;
}

class Reader {
 public:
  Reader(const Builds& builds, bool isFortran) : builds_(builds), isFortran_(isFortran) {}

  Reading take() && { return std::move(reading_); }

  /// Returns whether it only prints.
  bool add(const std::vector<Token>& tokens, std::span<const std::string_view> parameters = {}) {
    bool onlyPrints = true;
    size_t printsFrom = tokens.size();
    for (size_t index = 0; index < tokens.size(); ++index) {
      const Token& token = tokens[index];
      if (token.text == ";" || (isFortran_ && token.startsLine)) printsFrom = tokens.size();
      reading_.takesAddresses |= takesAddress(token);
      if (!token.isWord()) continue;
      reading_.mayJump |= isJump(token.text, isFortran_);
      if (startsOutput(token.text, isFortran_)) printsFrom = firstPrinted(tokens, index);
      if (isInertWord(token.text, isFortran_)) continue;
      Mention mention = mentionAt(tokens, index, index >= printsFrom);
      const bool isParameter = std::ranges::count(parameters, token.text) > 0 || token.text == "__VA_ARGS__";
      if (!isParameter && !builds_.definitionsOf(token.text).empty()) {
        const bool macroOnlyPrints = expand(token.text);
        if (mention.isCalled) printsFrom = macroOnlyPrints ? std::min(printsFrom, index) : tokens.size();
        onlyPrints &= macroOnlyPrints;
        continue;
      }
      onlyPrints &= mention.use == Use::Printed && !mention.isCalled;
      if (!isParameter) reading_.mentions.push_back(std::move(mention));
    }
    return onlyPrints;
  }

 private:
  bool takesAddress(const Token& token) const {
    if (!isFortran_) return token.text == "&";
    return isAmong(lowerCase(token.text), {"=>", "loc", "c_loc", "equivalence", "common", "pointer", "volatile"});
  }

  /// A Fortran WRITE may change what its control list names.
  size_t firstPrinted(const std::vector<Token>& tokens, size_t index) const {
    const bool hasControlList = isFortran_ && index + 1 < tokens.size() && tokens[index + 1].text == "(";
    return hasControlList ? edit::closerOf(tokens, index + 1) : index;
  }

  Mention mentionAt(const std::vector<Token>& tokens, size_t index, bool isInOutput) const {
    const std::string_view before = index > 0 ? tokens[index - 1].text : "";
    const std::string_view after = index + 1 < tokens.size() ? tokens[index + 1].text : "";
    Mention mention{.name = isFortran_ ? lowerCase(tokens[index].text) : std::string(tokens[index].text),
                    .isMember = isFortran_ ? before == "%" : before == "." || before == "->",
                    .isCalled = after == "(" || (isFortran_ && lowerCase(before) == "call"),
                    .isSubscripted = after == "["};
    if (isAmong(before, {"&", "++", "--"})) return mention;
    const bool computes = isFortran_ ? isAmong(after, {"==", "/=", "<", ">", "<=", ">=", "+", "-", "*", "/"}) ||
                                           (after.size() > 2 && after.starts_with('.'))
                                     : isAmong(after, {"==", "!=", "<", ">", "<=", ">=", "+", "-", "*", "/", "%", "]"});
    if (computes) mention.use = Use::Operand;
    if (isInOutput && !changesAnything(tokens, index)) mention.use = Use::Printed;
    return mention;
  }

  /// Whether the rest of the statement assigns.
  bool changesAnything(const std::vector<Token>& tokens, size_t index) const {
    for (++index; index < tokens.size() && tokens[index].text != ";"; ++index) {
      const std::string_view text = tokens[index].text;
      if (isFortran_ && tokens[index].startsLine) break;
      if (isAmong(text, {"=", "++", "--", "+=", "-=", "*=", "|=", "&=", "^=", "%="}) || (text == "/=" && !isFortran_))
        return true;
    }
    return false;
  }

  bool expand(std::string_view macro) {
    const auto [known, isNew] = expanded_.try_emplace(macro, false);
    if (!isNew) return known->second;
    bool onlyPrints = true;
    for (const Builds::Definition& definition : builds_.definitionsOf(macro)) {
      const std::vector<Token> body = definition.file->tokens(definition.macro->begin, definition.macro->end);
      const auto count = [&](std::string_view text) { return std::ranges::count(body, text, &Token::text); };
      // `#define ROOT_ONLY if (rank == 0)` governs whatever follows its use.
      const bool governsMore = !isFortran_ && !body.empty() && isAmong(body.front().text, {"if", "for", "while"}) &&
                               body.size() > 1 && edit::closerOf(body, 1) + 1 == body.size();
      reading_.isWhole &= count("{") == count("}") && !governsMore;
      onlyPrints &= add(body, definition.macro->parameters);
    }
    return known->second = onlyPrints;
  }

  const Builds& builds_;
  bool isFortran_;
  Reading reading_;
  std::map<std::string_view, bool> expanded_;
};

}  // namespace

Reading read(const Builds& builds, std::span<const Token> tokens, bool isFortran, bool areStatements) {
  std::vector<Token> code = withoutPreprocessorLines(tokens);
  if (!code.empty()) code.front().startsLine = true;
  Reader reader(builds, isFortran);
  reader.add(code);
  Reading reading = std::move(reader).take();
  if (areStatements) reading.isWhole &= isFortran ? areWholeInFortran(code) : areWholeInC(code);
  return reading;
}

}  // namespace mpils::rules
