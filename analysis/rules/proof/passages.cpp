#include "analysis/rules/proof/passages.h"

#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/rules/proof/threads.h"
#include "analysis/rules/proof/vocabulary.h"

namespace mpils::rules {
namespace {

using edit::closerOf;
using edit::Directives;
using edit::Presence;
using edit::Token;

bool isFollowedBy(const std::vector<Token>& tokens, size_t index, std::string_view text) {
  return index + 1 < tokens.size() && tokens[index + 1].text == text;
}

/// ASSIGN 10 TO NEXT, or the label of an alternate return.
bool jumpsUnseen(const std::vector<Token>& tokens, size_t index) {
  if (index == 0 || index + 1 == tokens.size() || !std::isdigit(uint8_t(tokens[index + 1].text[0]))) return false;
  const std::string_view before = tokens[index - 1].text;
  return (tokens[index].text == "*" && (before == "(" || before == ",")) || lowerCase(tokens[index].text) == "assign";
}

/// The last token of the handler whose `catch` is at `index`.
size_t endOfHandler(const std::vector<Token>& tokens, size_t index) {
  const size_t header = isFollowedBy(tokens, index, "(") ? closerOf(tokens, index + 1) : index;
  return isFollowedBy(tokens, header, "{") ? closerOf(tokens, header + 1) : header;
}

/// Whether a handler only reports the error, and then surely ends the program or passes the exception on.
bool givesUp(std::span<const Token> handler, bool isInMain) {
  bool ends = false;
  int depth = 0;
  for (size_t index = 1; index < handler.size(); ++index) {
    const std::string_view word = handler[index].text, before = handler[index - 1].text;
    depth += (word == "{") - (word == "}");
    const mpi::Routine* routine = handler[index].isWord() ? mpi::findRoutine(word) : nullptr;
    const bool aborts = routine && routine->operation == mpi::Operation::Abort;
    if (routine && routine->isCollective && routine->operation != mpi::Operation::Finalize) return false;
    if (depth != 1 || (before != ";" && before != "{" && before != "}" && before != "::")) continue;
    ends |= aborts || word == "exit" || word == "abort" || word == "terminate" || word == "throw" ||
            (word == "return" && isInMain);
  }
  return ends;
}

class Finder {
 public:
  Finder(const ir::Program& program, const Builds& builds, const ir::Function& function, const Directives& file)
      : program_(program), builds_(builds), function_(function), file_(file), own_(program.locate(function)) {}

  std::vector<UnreadPassage> run() && {
    for (const edit::Branch& branch : file_.branches()) {
      if (branch.begin < own_.end && own_.begin < branch.end && builds_.presenceOf(branch) == Presence::Sometimes)
        addBranch(branch);
    }
    if (builds_.isWeak(function_.displayName.str())) add(UnreadPassage::Kind::Hidden, own_.begin, own_.end);
    for (const edit::Hook& hook : file_.hooks()) {
      if (hook.word == "cleanup" && own_.contains(hook.offset)) addHidden();
    }
    for (const ThreadRegion& region : threadRegionsIn(program_, function_)) addThreads(region);
    const std::vector<Token> tokens = file_.tokens(own_.begin, own_.end);
    for (size_t index = 0; index < tokens.size(); ++index) {
      const Token& token = tokens[index];
      if (file_.isFortran() && jumpsUnseen(tokens, index)) addHidden();
      if (!token.isWord()) continue;
      const bool isCode = file_.scan().at(token.offset) == edit::ByteClass::Code;
      if (lowerCase(token.text) == "include") addInclude(token);
      if (!isCode) continue;
      if (token.text == "_Pragma" || builds_.instructsCompiler(token.text)) addPragma(token);
      if (builds_.varies(token.text)) addMacro(tokens, index);
      if (token.text == "try" && function_.language == Language::Cxx) addTry(tokens, index);
      if (token.text.ends_with("setjmp"))
        add(UnreadPassage::Kind::Handler, token.offset, own_.end).reading.mayJump = true;
    }
    return std::move(passages_);
  }

 private:
  UnreadPassage& add(UnreadPassage::Kind kind, uint32_t begin, uint32_t end, bool areStatements = false) {
    const std::vector<Token> tokens = file_.tokens(std::max(begin, own_.begin), std::min(end, own_.end));
    return passages_.emplace_back(kind, Location{own_.path, begin, end},
                                  read(builds_, tokens, file_.isFortran(), areStatements));
  }

  void addHidden() {
    Reading& reading =
        add(UnreadPassage::Kind::Hidden, program_.locate(function_, function_.bodySpan).begin, own_.end).reading;
    reading.mayJump = reading.takesAddresses = true;
  }

  void addBranch(const edit::Branch& branch) {
    const bool isInside = own_.begin < branch.begin && branch.end <= own_.end;
    UnreadPassage& passage = add(UnreadPassage::Kind::Branch, branch.begin, branch.end, true);
    passage.reading.isWhole &= isInside;
    passage.isInactive = isInside;
    ir::forEachStmt(function_.body, [&](const ir::Stmt& stmt) {
      passage.isInactive &= !passage.extent.contains(program_.locate(function_, stmt.span).begin);
    });
  }

  void addThreads(const ThreadRegion& region) {
    std::vector<Token> tokens = file_.tokens(region.extent.begin, region.extent.end);
    // A statement starts after its sentinel, and a pragma's clauses name variables as code does.
    for (size_t index = 0; index + 2 < tokens.size(); ++index) {
      if (tokens[index + 1].text == "$") tokens[index + 2].startsLine = true;
    }
    std::erase_if(tokens, [&](const Token& token) {
      return region.isStatement && token.offset == file_.scan().lineStart(token.offset) && token.isWord();
    });
    std::erase_if(tokens, [](const Token& token) { return token.text == "#"; });
    Reading reading = read(builds_, tokens, file_.isFortran(), region.isStatement);
    reading.takesAddresses |= region.outlivesItsText;
    // No jump may leave a structured block.
    reading.mayJump &= region.isStatement;
    passages_.push_back({region.isStatement ? UnreadPassage::Kind::Branch : UnreadPassage::Kind::Threads, region.extent,
                         std::move(reading)});
  }

  /// Its text is in a string, so what it governs isn't known.
  void addPragma(const Token& token) {
    add(UnreadPassage::Kind::Threads, token.offset, own_.end).reading.takesAddresses = true;
  }

  void addMacro(const std::vector<Token>& tokens, size_t index) {
    const size_t last = isFollowedBy(tokens, index, "(") ? closerOf(tokens, index + 1) : index;
    add(UnreadPassage::Kind::Macro, tokens[index].offset, tokens[last].end());
  }

  void addTry(const std::vector<Token>& tokens, size_t index) {
    size_t last = isFollowedBy(tokens, index, "{") ? closerOf(tokens, index + 1) : tokens.size() - 1;
    bool goesOn = last == tokens.size() - 1;
    while (isFollowedBy(tokens, last, "catch")) {
      const size_t first = last + 1;
      last = endOfHandler(tokens, first);
      goesOn |= !givesUp(std::span(tokens).subspan(first, last + 1 - first), function_.isMain);
    }
    if (goesOn) add(UnreadPassage::Kind::Handler, tokens[index].offset, tokens[last].end());
  }

  /// Statements from another file stand at the line that includes them, and so do that file's directives.
  void addInclude(const Token& token) {
    if (token.offset < program_.locate(function_, function_.bodySpan).begin) return;
    const uint32_t end = file_.scan().lineEnd(token.offset);
    const std::string_view line = file_.scan().text().substr(token.offset, end - token.offset);
    for (const auto& [path, other] : builds_.files()) {
      const bool isNamed = line.find(path.str().substr(path.str().rfind('/') + 1)) != std::string_view::npos;
      if (!isNamed || (other->branches().empty() && other->threadLines().empty())) continue;
      Reading reading = read(builds_, other->tokens(0, other->scan().text().size()), file_.isFortran(), false);
      passages_.push_back({UnreadPassage::Kind::Branch, {own_.path, token.offset, end}, std::move(reading)});
    }
  }

  const ir::Program& program_;
  const Builds& builds_;
  const ir::Function& function_;
  const Directives& file_;
  const Location& own_;
  std::vector<UnreadPassage> passages_;
};

}  // namespace

std::vector<UnreadPassage> passagesIn(const ir::Program& program, const Builds& builds, const ir::Function& function) {
  const auto file = program.locate(function).end > 0 ? directivesOf(program, function) : nullptr;
  return file ? Finder(program, builds, function, *file).run() : std::vector<UnreadPassage>();
}

std::vector<std::string> namesInUnreadFunctions(const ir::Program& program, const Builds& builds) {
  std::set<Location> functions;
  for (const auto& unit : program.units) {
    for (const auto& function : unit->functions) functions.insert(function.location);
  }
  const auto isInFunction = [&](Name path, uint32_t offset) {
    const auto next = functions.upper_bound({path, offset, UINT32_MAX});
    return next != functions.begin() && std::prev(next)->path == path && std::prev(next)->contains(offset);
  };
  std::vector<std::string> names;
  for (const auto& [path, file] : builds.files()) {
    for (const edit::Branch& branch : file->branches()) {
      if (builds.presenceOf(branch) != Presence::Sometimes || isInFunction(path, branch.begin)) continue;
      std::vector<Token> used;
      int depth = 0;
      std::string before;
      for (const Token& token : file->tokens(branch.begin, branch.end)) {
        depth += (token.text == "{") - (token.text == "}");
        const bool isDefinition = file->isFortran() ? before == "subroutine" || before == "function" : depth <= 0;
        if (!isDefinition && !isInFunction(path, token.offset)) used.push_back(token);
        before = lowerCase(token.text);
      }
      for (Mention& mention : read(builds, used, file->isFortran(), false).mentions)
        names.push_back(std::move(mention.name));
    }
  }
  return names;
}

}  // namespace mpils::rules
