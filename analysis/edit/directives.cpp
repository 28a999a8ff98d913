#include "analysis/edit/directives.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "analysis/edit/directive_lines.h"

namespace mpils::edit {
namespace {

Term termOf(std::string_view keyword, std::span<const Token> tokens) {
  if (keyword.ends_with("def"))
    return {"defined(" + std::string(tokens.empty() ? "" : tokens[0].text) + ")", !keyword.ends_with("ndef")};
  std::string test;
  for (size_t index = 0; index < tokens.size(); ++index) {
    const bool isBare = index > 0 && tokens[index - 1].text == "defined" && tokens[index].isWord();
    test += isBare ? "(" + std::string(tokens[index].text) + ")" : std::string(tokens[index].text);
  }
  const bool negatesAll = test.starts_with('!') && std::all_of(test.begin() + 1, test.end(), [](char letter) {
                            return isWordCharacter(letter) || letter == '(' || letter == ')';
                          });
  return {negatesAll ? test.substr(1) : test, !negatesAll};
}

/// In lower case and outside parentheses.
std::vector<std::string> wordsOf(const Directive& line) {
  std::vector<std::string> words{line.name};
  const Scan scan(line.rest, Language::C, false);
  int depth = 0;
  for (const Token& token : tokensOf(scan, 0, line.rest.size(), false)) {
    depth += (token.text == "(") - (token.text == ")");
    if (depth == 0 && token.isWord()) words.push_back(lowerCase(token.text));
  }
  return words;
}

bool declaresConstant(std::string_view word, bool isFortran) {
  return isFortran ? boost::iequals(word, "parameter") || boost::iequals(word, "enumerator")
                   : word == "const" || word == "constexpr" || word == "enum";
}

bool startsFortranStatement(const Scan& scan, const Token& before, const Token& token) {
  if (!token.startsLine ||
      scan.text().substr(before.end(), token.offset - before.end()).find('&') != std::string_view::npos)
    return false;
  return scan.at(scan.lineStart(token.offset) + fixedFormIndent - 1) != ByteClass::Margin;
}

std::vector<Macro> constantsIn(const Directives& file) {
  const std::vector<Token> tokens = file.tokens(0, file.scan().text().size());
  std::vector<Macro> constants;
  bool isConstant = false;
  std::optional<Macro> open;
  for (size_t index = 1; index < tokens.size(); ++index) {
    const Token &token = tokens[index], &before = tokens[index - 1];
    const bool endsStatement =
        file.isFortran() ? startsFortranStatement(file.scan(), before, token) : token.text == ";" || token.text == "}";
    const bool defines = isConstant && token.text == "=" && before.isWord();
    if (open && (endsStatement || defines)) {
      open->end = defines ? before.offset : token.offset;
      constants.push_back(*std::exchange(open, std::nullopt));
    }
    if (defines) open = {before.text, token.end()};
    isConstant = !endsStatement && (isConstant || declaresConstant(before.text, file.isFortran()));
  }
  return constants;
}

}  // namespace

Presence presenceOf(const Conditions& needed, const Conditions& given) {
  Presence presence = Presence::Always;
  for (const Term& term : needed) {
    const bool isLiteral = term.test == "0" || term.test == "1";
    if (isLiteral ? term.holds != (term.test == "1") : given.contains({term.test, !term.holds})) return Presence::Never;
    if (!isLiteral && !given.contains(term)) presence = Presence::Sometimes;
  }
  return presence;
}

std::string spell(const Conditions& conditions) {
  constexpr std::string_view defined = "defined(";
  const auto isOneMacro = [&](const Term& term) {
    return term.test.starts_with(defined) && term.test.find(')') == term.test.size() - 1;
  };
  if (conditions.size() == 1 && isOneMacro(*conditions.begin())) {
    const Term& term = *conditions.begin();
    return (term.holds ? "#ifdef " : "#ifndef ") +
           term.test.substr(defined.size(), term.test.size() - defined.size() - 1);
  }
  std::string line;
  for (const Term& term : conditions) {
    const bool isPlain =
        isOneMacro(term) || std::ranges::all_of(term.test, isWordCharacter) || (conditions.size() == 1 && term.holds);
    line += (line.empty() ? "#if " : " && ") + std::string(term.holds ? "" : "!") +
            (isPlain ? term.test : "(" + term.test + ")");
  }
  return line;
}

class Directives::Reader {
 public:
  explicit Reader(Directives& file) : file_(file), scan_(file.scan_) {}

  void run(Language language) {
    std::vector<ThreadLine>& threads = file_.threadLines_;
    const std::vector<Directive> lines = directiveLinesOf(scan_, language);
    for (const Directive& line : std::span(lines).subspan(hasIncludeGuard(lines) ? 1 : 0)) {
      if (line.isForThreads()) {
        threads.push_back({line.begin, line.end, wordsOf(line)});
      } else if (!line.isStatement()) {
        preprocessorLine(file_.tokens(line.begin, line.end), line.begin, line.end);
      } else if (!threads.empty() && threads.back().words.empty() && !scan_.hasCode(threads.back().end, line.begin)) {
        threads.back().end = line.end;
      } else {
        threads.push_back({line.begin, line.end});
      }
    }
  }

 private:
  struct Group {
    uint32_t begin = 0;
    size_t branch = 0;
    Conditions others;  ///< What a later branch needs, before its own test.
  };

  /// A default has the same three lines, but they don't enclose the file.
  bool hasIncludeGuard(const std::vector<Directive>& lines) const {
    if (lines.size() < 3 || !lines[0].name.starts_with("if") || lines[1].name != "define" ||
        scan_.hasCode(0, lines[1].begin) || scan_.hasCode(lines.back().end, scan_.text().size()) ||
        (lines.size() == 3 && !scan_.hasCode(0, scan_.text().size())))
      return false;
    const std::vector<Token> test = file_.tokens(lines[0].begin, lines[0].end),
                             macro = file_.tokens(lines[1].begin, lines[1].end);
    if (test.size() < 3 || macro.size() < 3 ||
        termOf(test[1].text, std::span(test).subspan(2)) != termOf("ifndef", std::span(macro).subspan(2)))
      return false;
    int depth = 0;
    return std::all_of(lines.begin(), lines.end() - 1, [&](const Directive& line) {
      depth += line.name.starts_with("if") - (line.name == "endif");
      return depth > 1 || (depth == 1 && !line.name.starts_with("el"));
    });
  }

  void preprocessorLine(const std::vector<Token>& tokens, uint32_t begin, uint32_t end) {
    if (tokens.size() < 2) return;
    const std::string_view keyword = tokens[1].text;
    const std::span rest = std::span(tokens).subspan(2);
    if (keyword.starts_with("if")) {
      open_.push_back({begin, 0, open_.empty() ? Conditions() : file_.branches_[open_.back().branch].conditions});
    } else if (!open_.empty() && (keyword.starts_with("el") || keyword == "endif")) {
      file_.branches_[open_.back().branch].end = scan_.lineStart(begin);
    }
    if (keyword == "endif" && !open_.empty()) open_.pop_back();
    if ((keyword.starts_with("if") || keyword.starts_with("el")) && !open_.empty()) openBranch(keyword, rest, end);
    if (keyword == "define" && !rest.empty()) define(rest, end);
  }

  void openBranch(std::string_view keyword, std::span<const Token> test, uint32_t lineEnd) {
    Group& group = open_.back();
    Conditions conditions = group.others;
    if (keyword != "else") {
      const Term term = termOf(keyword, test);
      conditions.insert(term);
      group.others.insert({term.test, !term.holds});
    }
    group.branch = file_.branches_.size();
    file_.branches_.push_back(
        {uint32_t(scan_.nextLineStart(lineEnd)), uint32_t(scan_.text().size()), group.begin, std::move(conditions)});
  }

  void define(std::span<const Token> tokens, uint32_t end) {
    Macro macro{tokens[0].text, tokens[0].end(), end};
    const bool takesArguments = tokens.size() > 1 && tokens[1].text == "(" && tokens[1].offset == macro.begin;
    for (size_t index = 1; takesArguments && index < tokens.size() && tokens[index - 1].text != ")"; ++index) {
      if (tokens[index].isWord()) macro.parameters.push_back(tokens[index].text);
      macro.begin = tokens[index].end();
    }
    file_.macros_.push_back(std::move(macro));
  }

  Directives& file_;
  const Scan& scan_;
  std::vector<Group> open_;
};

Directives::Directives(std::shared_ptr<const SourceText> source, Language language)
    : source_(std::move(source)),
      isFortran_(mpils::isFortran(language)),
      scan_(source_->bytes(), language, language == Language::FortranFixed && usesWideFixedForm(source_->bytes())) {
  Reader(*this).run(language);
}

const std::vector<Macro>& Directives::constants() const {
  std::call_once(hasConstants_, [this] { constants_ = constantsIn(*this); });
  return constants_;
}

const std::vector<Hook>& Directives::hooks() const {
  std::call_once(hasHooks_, [this] { hooks_ = hooksIn(scan_, isFortran_); });
  return hooks_;
}

const Conditions& Directives::conditionsAt(uint32_t offset) const {
  static const Conditions none;
  auto branch = std::ranges::upper_bound(branches_, offset, {}, &Branch::begin);
  while (branch != branches_.begin()) {
    if (offset <= (--branch)->end) return branch->conditions;
  }
  return none;
}

std::shared_ptr<const Directives> directivesOf(const std::shared_ptr<const SourceText>& source, Language language) {
  struct Entry {
    std::weak_ptr<const SourceText> owner;
    std::shared_ptr<const Directives> directives;
  };
  static std::mutex mutex;
  static std::map<std::pair<const SourceText*, Language>, Entry> known;
  const std::scoped_lock lock(mutex);
  const std::pair key(source.get(), language);
  if (const auto found = known.find(key); found != known.end()) return found->second.directives;
  std::erase_if(known, [](const auto& each) { return each.second.owner.use_count() == 1; });
  return known.emplace(key, Entry{source, std::make_shared<Directives>(source, language)}).first->second.directives;
}

}  // namespace mpils::edit
