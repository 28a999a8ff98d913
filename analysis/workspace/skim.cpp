#include "analysis/workspace/skim.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "analysis/base/lexer.h"
#include "analysis/mpi/plans.h"

namespace mpils::workspace {
namespace {

constexpr size_t npos = std::string_view::npos;

std::string_view takeUntil(std::string_view& text, size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(taken.size());
  return taken;
}

/// What both skimmers collect.
class Skimmer {
 public:
  Skim finish() && {
    for (std::vector<Word>* words : {&skim_.defines, &skim_.variables, &skim_.uses, &own_}) {
      std::ranges::sort(*words);
      words->erase(std::ranges::unique(*words).begin(), words->end());
    }
    std::erase_if(skim_.uses, [&](Word word) { return std::ranges::binary_search(own_, word); });
    skim_.uses.shrink_to_fit();
    return std::move(skim_);
  }

 protected:
  void use(std::string_view word) {
    skim_.mentionsMpi |= word == "MPI" || word.starts_with("MPI_") || word.starts_with("mpi_") ||
                         word.starts_with("PMPI_") || mpi::hasPlanPrefix(word);
    skim_.uses.push_back(wordOf(word));
  }

  void define(std::string_view word, bool isVisible) {
    own_.push_back(wordOf(word));
    if (isVisible) skim_.defines.push_back(own_.back());
  }

  /// `rest` starts with the file's name in quotes or angle brackets.
  void include(std::string_view rest) {
    takeUntil(rest, rest.find_first_not_of(" \t\"'<"));
    const std::string_view path = rest.substr(0, rest.find_first_of("\"'>\n"));
    skim_.uses.push_back(wordOf(path.substr(path.rfind('/') + 1)));
  }

  Skim skim_;

 private:
  std::vector<Word> own_;
};

class CSkimmer : public Skimmer {
 public:
  explicit CSkimmer(std::string_view text) : rest_(text) {
    std::string_view previous;
    for (std::string_view token = next(); !token.empty(); token = next()) {
      if (token == "#") {
        directive();
      } else if (token != "\n") {
        depth_ > 0 ? inBody(token) : atFileScope(token, previous);
        previous = token;
      }
    }
  }

 private:
  struct Declaration {
    bool isStatic = false;
    bool isExtern = false;
    bool isNamespace = false;
    bool hasParameters = false;
    bool inInitialiser = false;
    int parentheses = 0;
  };

  std::string_view next() { return takeToken(rest_, false); }

  void directive() {
    std::string_view token = next();
    const bool isDefinition = token == "define";
    if (token == "include") include(rest_);
    if (token.starts_with("if")) depthsAtIf_.push_back(depth_);
    // Both branches may open the same brace.
    if (token.starts_with("el") && !depthsAtIf_.empty()) depth_ = depthsAtIf_.back();
    if (token == "endif" && !depthsAtIf_.empty()) depthsAtIf_.pop_back();
    for (; !token.empty() && token != "\n"; token = next()) {
      if (isDefinition && isWordCharacter(token[0])) use(token);
    }
  }

  void inBody(std::string_view token) {
    if (token == "{") ++depth_;
    if (token == "}" && --depth_ == 0 && declaration_.hasParameters) declaration_ = {};
    if (isWordCharacter(token[0])) use(token);
  }

  void atFileScope(std::string_view token, std::string_view previous) {
    const bool followsWord = !previous.empty() && isWordCharacter(previous[0]);
    Declaration& current = declaration_;
    if (isWordCharacter(token[0]) && (current.inInitialiser || token.starts_with("MPI_"))) use(token);
    if (token == "(" && followsWord && !current.inInitialiser) noteFunction(previous);
    current.parentheses += token == "(" ? 1 : token == ")" && current.parentheses > 0 ? -1 : 0;
    if (current.parentheses > 0 && token != "{" && token != ";") return;

    current.isStatic |= token == "static" || token == "typedef";
    current.isExtern |= token == "extern";
    current.isNamespace |= token == "namespace";
    if (token == "operator") noteFunction(token);
    const bool endsName = token == "=" || token == ";" || token == "," || token == "[";
    if (endsName && followsWord && !current.isStatic && !current.isExtern && !current.inInitialiser) {
      skim_.variables.push_back(wordOf(previous));
    }
    if (token == "=" || token == ",") current.inInitialiser = token == "=" && !current.hasParameters;
    if (token == "{") openBrace(previous);
    if (token == ";" || token == "}") current = {};
  }

  /// Names outlast a semicolon, as K&R parameters are declared before the body.
  void noteFunction(std::string_view name) {
    if (!declaration_.hasParameters) functionNames_.clear();
    declaration_.hasParameters = true;
    functionNames_.push_back(name);
  }

  void openBrace(std::string_view previous) {
    if (declaration_.isNamespace || (declaration_.isExtern && previous.starts_with('"'))) {
      declaration_ = {};
      return;
    }
    depth_ = 1;
    declaration_.hasParameters |= previous == ";";
    if (!declaration_.hasParameters) return;
    for (const std::string_view name : functionNames_) {
      define(name, !declaration_.isStatic && name != "main");
      skim_.hasMain |= name == "main" && depthsAtIf_.empty();
    }
  }

  std::string_view rest_;
  int depth_ = 0;
  std::vector<int> depthsAtIf_;
  Declaration declaration_;
  std::vector<std::string_view> functionNames_;
};

class FortranSkimmer : public Skimmer {
 public:
  FortranSkimmer(std::string_view source, bool hasFixedExtension) {
    std::string text(source);
    for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    std::vector<std::string_view> lines;
    for (std::string_view rest = text; !rest.empty(); takeUntil(rest, 1))
      lines.push_back(takeUntil(rest, rest.find('\n')));
    const bool isFixed = hasFixedExtension && std::ranges::none_of(lines, startsInLabelField);
    for (const std::string_view line : lines) addLine(line, isFixed);
    endStatement();
  }

 private:
  static bool startsInLabelField(std::string_view line) {
    const size_t first = line.find_first_not_of(' ');
    return first < 5 && line[first] >= 'a' && line[first] <= 'z' && line[0] != 'c' && line[0] != 'd';
  }

  void addLine(std::string_view line, bool isFixed) {
    const size_t first = line.find_first_not_of(" \t\r");
    if (first == npos || line[first] == '!' || (isFixed && (line[0] == 'c' || line[0] == '*'))) return;
    if (isFixed && first == 5 && line.starts_with("     ") && line[first] != '0') {
      line.remove_prefix(6);
    } else if (line[first] == '#') {
      return directive(line.substr(first + 1));
    } else if (!isContinued_) {
      endStatement();
    }
    for (std::string_view token = takeToken(line, true); !token.empty(); token = takeToken(line, true)) {
      isContinued_ = token == "&";
      if (token == ";") {
        endStatement();
      } else if (!isContinued_ && !(tokens_.empty() && std::isdigit(static_cast<unsigned char>(token[0])))) {
        tokens_.push_back(token);
      }
    }
  }

  void directive(std::string_view line) {
    const std::string_view name = takeToken(line, false);
    if (name == "include") include(line);
    if (name.starts_with("if")) depthsAtIf_.push_back(depth_);
    if (name.starts_with("el") && !depthsAtIf_.empty()) {
      endStatement();
      depth_ = depthsAtIf_.back();
    }
    if (name == "endif" && !depthsAtIf_.empty()) depthsAtIf_.pop_back();
  }

  std::string_view token(size_t index) const { return index < tokens_.size() ? tokens_[index] : ""; }
  bool isName(size_t index) const { return !token(index).empty() && isWordCharacter(token(index)[0]); }

  bool endsUnit() const {
    if (!token(0).starts_with("end")) return false;
    const std::string_view kind = token(0) == "end" ? token(1) : token(0).substr(3);
    return kind.empty() || kind == "subroutine" || kind == "function" || kind == "module" || kind == "submodule" ||
           kind == "program" || (kind.starts_with("block") && depth_ == 1 && inBlockData_);
  }

  void beginUnit(std::string_view name) { define(name, depth_++ == 0); }

  void endStatement() {
    if (tokens_.empty()) return;
    if (endsUnit()) {
      skim_.hasMain |= depth_ == 0 && depthsAtIf_.empty();
      depth_ = std::max(depth_ - 1, 0);
      inBlockData_ = false;
    } else if (!beginsUnit()) {
      if (token(0) == "include") include(token(1));
      if (token(0) == "entry" && isName(1)) define(token(1), true);
      for (size_t i = 0; i < tokens_.size(); ++i) {
        if (isName(i)) use(token(i));
      }
    }
    // BIND(C) makes a procedure visible under the name that it gives, or its own.
    if (const auto bind = std::ranges::find(tokens_, "bind"); bind != tokens_.end() && depth_ <= 2) {
      const std::string_view label = token(bind - tokens_.begin() + 6);
      if (label.size() > 2) skim_.defines.push_back(wordOf(label.substr(1, label.size() - 2)));
    }
    tokens_.clear();
  }

  bool beginsUnit() {
    if (token(0) == "program" && isName(1)) {
      skim_.hasMain |= depthsAtIf_.empty();
      ++depth_;
    } else if (token(0) == "module" && tokens_.size() == 2) {
      beginUnit(token(1));
    } else if (token(0) == "submodule" && token(1) == "(") {
      beginUnit(token(2));
    } else if (token(0) == "blockdata" || (token(0) == "block" && token(1) == "data")) {
      beginUnit(blockDataWord);
      inBlockData_ = true;
    } else {
      size_t at = 0;
      while (at < tokens_.size() && !((token(at) == "subroutine" || token(at) == "function") && isName(at + 1))) ++at;
      if (at == tokens_.size()) return false;
      beginUnit(token(at + 1));
    }
    return true;
  }

  std::vector<std::string_view> tokens_;
  bool isContinued_ = false;
  bool inBlockData_ = false;
  int depth_ = 0;
  std::vector<int> depthsAtIf_;
};

}  // namespace

Skim skimOf(std::string_view text, Language language) {
  return isFortran(language) ? FortranSkimmer(text, language == Language::FortranFixed).finish()
                             : CSkimmer(text).finish();
}

}  // namespace mpils::workspace
