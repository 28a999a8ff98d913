#include "analysis/frontend/guards.h"

#include <algorithm>
#include <set>
#include <utility>

#include <cctype>
#include "analysis/base/lexer.h"
#include "analysis/mpi/plans.h"

namespace mpils::frontend {
namespace {

using Words = std::vector<std::string>;

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Words wordsOf(std::string_view macro) {
  Words words(1);
  for (const char c : upperCase(macro)) c == '_' ? void(words.emplace_back()) : words.back().push_back(c);
  std::erase(words, "");
  return words;
}

bool isNegative(const Words& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    return isAmong(
        word, {"NO",     "NOT",   "NON",   "DONT",  "WITHOUT", "DISABLE", "DISABLED", "STUB", "STUBS", "FAKE", "DUMMY",
               "SERIAL", "NOMPI", "DEBUG", "AWARE", "CUDA",    "GPU",     "THREAD",   "OPEN", "LAM",   "SGI",  "HP"});
  });
}

/// FOO_MPI, DM_PARALLEL: believed only where they guard MPI code.
bool mayBeMpiSwitch(std::string_view macro) {
  const Words words = wordsOf(macro);
  return !words.empty() && !isNegative(words) && isAmong(words.back(), {"MPI", "PARALLEL", "DISTRIBUTED"});
}

/// An #if with its #elif and #else branches.
struct Conditional {
  struct Branch {
    Words needs;  ///< Macros whose definition would help to select it.
    bool needsOnlyOne = false;
    bool usesMpi = false;
    bool startsMpi = false;  ///< Includes MPI's header or calls Init.
  };
  std::vector<Branch> branches;
  Words negated;  ///< What `#else` needs.
};

class Scanner {
 public:
  Scanner(std::string_view text, bool isFortran) : text_(text), isFortran_(isFortran) {}

  Outline scan() && {
    for (bool isLineStart = true; !rest_.empty();) {
      const std::string_view token = next();
      if (token == "#" && isLineStart) {
        directive();
        continue;
      }
      isLineStart = token == "\n";
      if (token.size() >= 3) word(token);
      if (!token.empty()) previous_ = token;
    }
    while (!open_.empty()) close();
    outline_.guards.assign(guards_.begin(), guards_.end());
    return std::move(outline_);
  }

 private:
  bool ahead(std::string_view start) const { return rest_.starts_with(start); }
  size_t offset() const { return text_.size() - rest_.size(); }
  void skipBlanks() { skipGap(rest_, isFortran_ && !isInDirective_); }

  std::string_view next() {
    const bool isFirstColumn = offset() == 0 || text_[offset() - 1] == '\n';
    if (isFortran_ && isFirstColumn && (ahead("c ") || ahead("C ") || ahead("*")))
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    return takeToken(rest_, isFortran_ && !isInDirective_);
  }

  void word(std::string_view token) {
    if (isFortran_) {
      const std::string upper = upperCase(token);
      const bool isUse = upperCase(previous_) == "USE" && isAmong(upper, {"MPI", "MPI_F08"});
      if (isUse || upper.find("MPIF.H") == 1) return noteMpi(true);
      if (!upper.starts_with("MPI_") && !mpi::hasPlanPrefix(token)) return;
    } else if (!token.starts_with("MPI_") && !token.starts_with("PMPI_") && !mpi::hasPlanPrefix(token)) {
      if (token == "MPI" && ahead("::")) outline_.usesCxxBindings = outline_.mentionsMpi = true;
      return;
    }
    const auto end = static_cast<uint32_t>(offset());
    const mpi::Routine* routine = mpi::findRoutine(token);
    skipBlanks();
    const bool isDeclared = isAmong(previous_, {"int", "void", "double"});
    const bool isCall = routine && (isFortran_ || (ahead("(") && token.ends_with(routine->name) && !isDeclared));
    if (isCall && !isInDirective_) outline_.mpiCalls.push_back({routine->id, end - uint32_t(token.size()), end});
    noteMpi(isCall && routine->operation == mpi::Operation::Init);
  }

  void noteMpi(bool starts) {
    outline_.mentionsMpi = true;
    for (Conditional& conditional : open_) {
      conditional.branches.back().usesMpi = true;
      conditional.branches.back().startsMpi |= starts;
    }
  }

  void directive() {
    isInDirective_ = true;
    std::vector<std::string_view> tokens;
    for (std::string_view token = next(); !token.empty() && token != "\n"; token = next()) {
      tokens.push_back(token);
      if (tokens.size() > 2 && tokens.front() == "define" && token.size() >= 3) word(token);
    }
    isInDirective_ = false;
    if (tokens.empty()) return;
    const std::string_view kind = tokens.front();
    if (kind == "include" && tokens.size() > 1) include(tokens);
    if (kind == "define" && tokens.size() == 2 && tokens[1] == justNegated_) guards_.erase(justNegated_);
    justNegated_ = kind == "ifndef" && tokens.size() == 2 ? tokens[1] : "";
    if (isAmong(kind, {"if", "ifdef", "ifndef"})) open_.emplace_back();
    if (open_.empty()) return;
    if (kind.starts_with("if") || kind.starts_with("elif")) condition(tokens);
    if (kind == "else") open_.back().branches.push_back({.needs = open_.back().negated});
    if (kind == "endif") close();
  }

  void include(const std::vector<std::string_view>& tokens) {
    const std::string_view whole(tokens[1].begin(), tokens.back().end());
    const bool isAngled = whole.front() == '<';
    if (!isAngled && whole.front() != '"') return;
    const std::string_view spelling = whole.substr(1, whole.find(isAngled ? '>' : '"', 1) - 1);
    outline_.includes.push_back({std::string(spelling), isAngled});
    if (isMpiInclude(spelling)) noteMpi(true);
  }

  void condition(const std::vector<std::string_view>& tokens) {
    Conditional& conditional = open_.back();
    Conditional::Branch& branch = conditional.branches.emplace_back();
    std::vector<bool> groupIsNegated{tokens.front().ends_with("ndef")};
    bool isNegated = false;
    for (size_t i = 1; i < tokens.size(); ++i) {
      const std::string_view token = tokens[i];
      if (token == "!" && (i + 1 == tokens.size() || tokens[i + 1] != "=")) isNegated = !isNegated;
      if (token == "|") branch.needsOnlyOne = true;
      if (token == "(") groupIsNegated.push_back(groupIsNegated.back() != std::exchange(isNegated, false));
      if (token == ")" && groupIsNegated.size() > 1) groupIsNegated.pop_back();
      if (token == "defined" || !isWordCharacter(token[0]) || std::isdigit(token[0])) continue;
      const bool mustBeUndefined = groupIsNegated.back() != std::exchange(isNegated, false);
      (mustBeUndefined ? conditional.negated : branch.needs).emplace_back(token);
      if (isMpiSwitch(token)) guards_.emplace(token);
    }
  }

  /// A macro that chooses between two ways of using MPI is left alone.
  void close() {
    const Conditional conditional = std::move(open_.back());
    open_.pop_back();
    const auto usesMpi = &Conditional::Branch::usesMpi;
    if (std::ranges::count(conditional.branches, true, usesMpi) != 1) return;
    const Conditional::Branch& branch = *std::ranges::find(conditional.branches, true, usesMpi);
    if (std::ranges::any_of(branch.needs, isMpiSwitch)) return;
    for (const std::string& macro : branch.needs) {
      const bool isPlausible = branch.startsMpi && !macro.starts_with('_') && !isNegative(wordsOf(macro));
      if (!isPlausible && !mayBeMpiSwitch(macro)) continue;
      guards_.insert(macro);
      if (branch.needsOnlyOne) return;
    }
  }

  std::string_view text_;
  bool isFortran_;
  std::string_view rest_ = text_;
  bool isInDirective_ = false;
  std::string_view previous_;
  std::string justNegated_;  ///< By the directive before: if it is now defined, it is an include guard.
  std::vector<Conditional> open_;
  std::set<std::string> guards_;
  Outline outline_;
};

}  // namespace

Outline outlineOf(std::string_view text, bool isFortran) { return Scanner(text, isFortran).scan(); }

bool isMacroName(std::string_view word) {
  return !word.empty() && (word[0] < '0' || word[0] > '9') && wordEnd(word, 0) == word.size();
}

bool isMpiSwitch(std::string_view macro) {
  Words words = wordsOf(macro);
  if (words.empty() || isNegative(words)) return false;
  if (isAmong(words.back(), {"USEMPI", "HAVEMPI", "WITHMPI", "DOMPI"})) return true;
  if (words.size() > 2 && words.back() == "H" && words[words.size() - 3] == "HAVE") words.pop_back();
  const bool hasSuffix =
      isAmong(words.back(), {"ON", "ENABLED", "SUPPORT", "BUILD", "PARALLEL", "AVAILABLE", "FOUND", "USE", "OPT"});
  if (hasSuffix) words.pop_back();
  if (words.empty() || words.back() != "MPI") return false;
  return hasSuffix || words.size() == 1 ||
         isAmong(words[words.size() - 2], {"USE", "USES", "USING", "HAVE", "HAS", "WITH", "DO", "ENABLE", "PARALLEL"});
}

bool concernsMpi(std::string_view macro) {
  return isMpiSwitch(macro) || std::ranges::any_of(wordsOf(macro), [](const std::string& word) {
           return word.ends_with("MPI") || isAmong(word, {"SERIAL", "SEQUENTIAL", "SEQ", "PARALLEL", "STUB", "STUBS"});
         });
}

bool isMpiInclude(std::string_view spelling) {
  return isAmong(spelling.substr(spelling.rfind('/') + 1), {"mpi.h", "mpif.h"}) || spelling == "mpils/exchange.h";
}

}  // namespace mpils::frontend
