#include "analysis/rewrite/directives.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>

namespace mpils::rewrite {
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

bool isThreadSentinel(std::string_view word) { return word == "omp" || word == "acc" || word == "cuf"; }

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

  void run() {
    for (size_t at = 0; at < scan_.text().size(); ++at) {
      if (scan_.at(at) != ByteClass::Directive) continue;
      const size_t begin = at;
      at = endOfLine(at);
      const std::vector<Token> tokens = file_.tokens(begin, at);
      if (scan_.text()[begin] == '#') {
        preprocessorLine(tokens, begin, at);
      } else if (scan_.text().substr(begin + 1).starts_with('$')) {
        sentinelLine(begin, at);
      }
    }
  }

 private:
  struct Group {
    uint32_t begin = 0;
    size_t branch = 0;
    Conditions others;  ///< What a later branch needs, before its own test.
  };

  size_t endOfLine(size_t at) const {
    while (scan_.at(at) != ByteClass::Newline || (at < scan_.text().size() && isEscaped(at))) ++at;
    return at;
  }

  bool isEscaped(size_t newline) const {
    return scan_.text()[newline - 1] == '\\' || scan_.text().substr(0, newline).ends_with("\\\r");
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
    if (keyword == "pragma" && !rest.empty() && isThreadSentinel(rest[0].text)) {
      file_.threadLines_.push_back({begin, end});
      addWords(rest);
    }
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
    const bool isGuard = file_.branches_.size() == 1 && open_.size() == 1 && file_.macros_.empty() &&
                         (tokens.size() == 1 || tokens[1].text == "1") && !scan_.hasCode(0, tokens[0].offset) &&
                         file_.branches_[0].conditions == Conditions{termOf("ifndef", tokens)};
    if (isGuard) {
      file_.branches_.clear();
      open_.clear();
    }
    file_.macros_.push_back(std::move(macro));
  }

  void sentinelLine(uint32_t begin, uint32_t end) {
    const uint32_t start = begin + 2;
    const std::string sentinel = lowerCase(scan_.text().substr(start, 3));
    const bool isStatement = start == end || !std::isalpha(static_cast<unsigned char>(scan_.text()[start]));
    if (!isStatement && !isThreadSentinel(sentinel)) return;
    std::vector<ThreadLine>& lines = file_.threadLines_;
    const size_t mark = start + sentinel.size();
    const bool isMarked = mark < end && std::string_view(" \t0").find(scan_.text()[mark]) == std::string_view::npos;
    const bool continues = !lines.empty() && lines.back().words.empty() == isStatement &&
                           !scan_.hasCode(lines.back().end, begin) && (isStatement || isMarked || isContinued_);
    if (!continues) lines.push_back({begin, end, isStatement ? std::vector<std::string>() : std::vector{sentinel}});
    lines.back().end = end;
    const std::vector<Token> tokens = file_.tokens(isStatement ? end : mark, end);
    addWords(tokens);
    isContinued_ = !tokens.empty() && tokens.back().text == "&";
  }

  void addWords(std::span<const Token> tokens) {
    int depth = 0;
    for (const Token& token : tokens) {
      if (token.text == "!" && depth == 0) return;
      depth += (token.text == "(") - (token.text == ")");
      if (depth == 0 && token.isWord()) file_.threadLines_.back().words.push_back(lowerCase(token.text));
    }
  }

  Directives& file_;
  const Scan& scan_;
  std::vector<Group> open_;
  bool isContinued_ = false;
};

Directives::Directives(std::shared_ptr<const SourceText> source, Language language)
    : source_(std::move(source)),
      isFortran_(mpils::isFortran(language)),
      scan_(source_->bytes(), language, language == Language::FortranFixed && usesWideFixedForm(source_->bytes())) {
  Reader(*this).run();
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

}  // namespace mpils::rewrite
