#include "measure/scaling/gimple.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <map>

#include "measure/scaling/math_functions.h"

namespace mpils::scaling {
namespace {

using Names = std::set<std::string>;
constexpr size_t npos = std::string_view::npos;

/// Stands among a value's roots if an array element went into it.
const std::string fromElement = "<element>";

struct Assignment {
  std::string path;
  uint32_t line = 0;
  std::string target;
  std::string value;
};

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isNameCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; }
bool isTemporary(std::string_view name) { return name.size() > 1 && name[0] == '_' && isDigit(name[1]); }
bool isName(std::string_view text) {
  return !text.empty() && !isDigit(text[0]) && std::ranges::all_of(text, isNameCharacter);
}

/// "sum" for its version sum_12.
std::string variableOf(const std::string& name) {
  const size_t end = name.find_last_not_of("0123456789");
  return end != npos && end > 0 && end + 1 < name.size() && name[end] == '_' ? name.substr(0, end) : name;
}

std::vector<std::string> namesIn(std::string_view text) {
  std::vector<std::string> names;
  for (auto at = text.begin(); (at = std::find_if(at, text.end(), isNameCharacter)) != text.end();) {
    const auto end = std::find_if_not(at, text.end(), isNameCharacter);
    if (!isDigit(*at)) names.emplace_back(at, end);
    at = end;
  }
  return names;
}

/// The sign in "a + b", or 0.
char operatorOf(std::string_view value) {
  const size_t blank = value.find(' ');
  if (blank == npos || std::ranges::count(value, ' ') != 2 || value.find_first_of("([", blank) < value.rfind(' '))
    return 0;
  return std::string_view("+-*/%&|^<>").find(value[blank + 1]) != npos && !value.ends_with('>') ? value[blank + 1]
                                                                                                : '\0';
}

/// Takes the marks "[path:line:column discrim 2] " out of a statement, and keeps the first.
std::optional<Assignment> parseAssignment(std::string_view text) {
  Assignment assignment;
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t end = text[i] == '[' && (i == 0 || text[i - 1] != ']') ? text.find("] ", i) : npos;
    const std::string_view mark = end == npos ? "" : text.substr(i + 1, end - i - 1);
    const size_t column = mark.rfind(':');
    const size_t line = column == npos || column == 0 ? npos : mark.rfind(':', column - 1);
    if (line == npos || !isDigit(mark[line + 1]) || !isDigit(mark.back()) || mark.find(" = ") != npos) {
      plain += text[i];
      continue;
    }
    if (assignment.line == 0) {
      assignment.path = mark.substr(0, line);
      std::from_chars(mark.begin() + line + 1, mark.end(), assignment.line);
    }
    i = end + 1;
  }
  const size_t equals = plain.find(" = ");
  if (assignment.line == 0 || equals == npos || plain.starts_with('#') || !plain.ends_with(';')) return std::nullopt;
  assignment.target = plain.substr(0, equals);
  assignment.value = plain.substr(equals + 3, plain.size() - equals - 4);
  return assignment;
}

struct Type {
  double bytes = 8;
  double parts = 0;  ///< Floating-point numbers: 2 for a complex one.
};

Type typeNamed(std::string_view text) {
  if (text.find_first_of("*&[") != npos) return {};
  const bool isComplex = text.find("complex") != npos;
  const bool isReal = text.starts_with("real(") || text.ends_with("double") || text.ends_with("float");
  Type type{.bytes = text.ends_with("float") || text == "int" || text == "unsigned int" ? 4.0 : 8.0,
            .parts = isComplex ? 2.0
                     : isReal  ? 1.0
                               : 0.0};
  if (const size_t kind = text.find("(kind="); kind != npos)
    std::from_chars(text.begin() + kind + 6, text.end(), type.bytes);
  type.bytes *= isComplex ? 2 : 1;
  return type;
}

using Types = std::map<std::string, Type>;

/// Measures one basic block.
class Meter {
 public:
  Meter(const std::vector<Assignment>& assignments, const Types& types) : assignments_(assignments), types_(types) {
    for (const Assignment& assignment : assignments) {
      const std::vector<std::string> operands = namesIn(assignment.value);
      const char sign = operatorOf(assignment.value);
      const bool steps = (sign == '+' || sign == '-') && typeOf(assignment.target).parts == 0 && !operands.empty() &&
                         !isTemporary(assignment.target) && variableOf(operands[0]) == variableOf(assignment.target);
      if (steps) counters_.insert(operands[0]);
    }
  }

  const Names& counters() const { return counters_; }

  void measure(GimpleBlock& block) {
    for (const Assignment& assignment : assignments_) {
      const Work before = block.work;
      add(assignment, block.work);
      block.lines.insert(assignment.line);
      if (block.work != before && block.place.line == 0)
        block.place = {assignment.path, assignment.line, block.place.function};
    }
    Work& work = block.work;
    work.instructions += 1 + work.flops + work.divisions + work.mathCalls + work.loads + work.stores;
  }

 private:
  struct Element {
    std::string array;
    Names indexRoots;
  };

  Type typeOf(const std::string& name) const {
    auto found = types_.find(name);
    if (found == types_.end()) found = types_.find(variableOf(name));
    return found == types_.end() ? Type{} : found->second;
  }

  /// The names from outside the block that `text` is computed from.
  Names rootsOf(std::string_view text) const {
    Names roots;
    for (const std::string& name : namesIn(text)) {
      const auto known = roots_.find(name);
      if (known == roots_.end()) {
        roots.insert(name);
      } else {
        roots.insert(known->second.begin(), known->second.end());
      }
    }
    return roots;
  }

  /// Follows a reference back to its array, collecting what varies in the address: subscripts, and offsets of pointers.
  void trace(std::string reference, Element& element, bool isOutermost) const {
    const auto addIndex = [&](std::string_view index) {
      if (isOutermost) element.indexRoots.merge(rootsOf(index));
    };
    if (operatorOf(reference) == '+') {
      addIndex(reference.substr(reference.rfind(' ')));
      reference.resize(reference.find(' '));
    }
    for (size_t open = 0; (open = reference.find('[', open)) != npos; ++open) {
      const std::string index = reference.substr(open + 1, reference.find(']', open) - open - 1);
      if (!isName(index)) continue;
      addIndex(index);
      reference.erase(open + 1, index.size());
    }
    for (const std::string& name : namesIn(reference)) {
      const auto definition = definitions_.find(name);
      if (definition == definitions_.end()) {
        element.array += name + " ";
      } else {
        trace(definition->second, element, isOutermost && operatorOf(definition->second) == '+');
      }
    }
  }

  std::optional<Element> elementOf(const std::string& text) const {
    const bool isReference = text.starts_with('*') || text.find('[') != npos || text.find("->") != npos;
    if (!isReference || text.starts_with('&') || text.find(" (") != npos || operatorOf(text) != 0) return std::nullopt;
    Element element;
    trace(text, element, true);
    return element.indexRoots.empty() ? std::nullopt : std::optional(element);
  }

  void addAccess(const Element& element, bool isStore, Type type, Work& work) {
    const bool advances = counters_.empty() || std::ranges::any_of(counters_, [&](const std::string& counter) {
                            return element.indexRoots.contains(counter);
                          });
    if (!advances) {
      // It is kept in a register throughout the loop, and if it is written it is most likely a sum.
      if (isStore && type.parts > 0) work.dependentFlops = 1;
      return;
    }
    (isStore ? work.stores : work.loads) += 1;
    if (element.indexRoots.contains(fromElement)) return;
    if (read_.insert(element.array).second) work.streamedBytes += type.bytes;
    if (isStore && written_.insert(element.array).second) work.streamedBytes += type.bytes;
  }

  void addArithmetic(const Assignment& assignment, Work& work) const {
    const char sign = operatorOf(assignment.value);
    const double parts = typeOf(assignment.target).parts;
    if (const size_t open = assignment.value.find(" ("); open != npos && sign == 0) {
      std::string_view callee = std::string_view(assignment.value).substr(0, open);
      if (callee.starts_with("__builtin_")) callee.remove_prefix(callee.find('_', 2) + 1);
      work.divisions += mathFunctionOf(callee) == MathFunction::Root ? 1 : 0;
      work.mathCalls += mathFunctionOf(callee) == MathFunction::Transcendental ? 1 : 0;
    } else if (sign != 0 && parts > 0) {
      (sign == '/' ? work.divisions : work.flops) += sign == '*' && parts == 2 ? 6 : parts;
    } else if (sign != 0 && !isTemporary(assignment.target) && assignment.target.find('.') == npos) {
      work.instructions += 1;
    }
  }

  void add(const Assignment& assignment, Work& work) {
    const std::optional<Element> loaded = elementOf(assignment.value);
    if (loaded) {
      addAccess(*loaded, false, typeOf(assignment.target), work);
    } else {
      addArithmetic(assignment, work);
    }
    if (const auto stored = elementOf(assignment.target)) addAccess(*stored, true, typeOf(assignment.value), work);
    if (!isName(assignment.target)) return;

    Names roots = rootsOf(assignment.value);
    const auto isSameVariable = [&](const std::string& root) {
      return variableOf(root) == variableOf(assignment.target);
    };
    const bool isReal = typeOf(assignment.target).parts > 0 || typeOf(assignment.value).parts > 0;
    if (isReal && work.flops > 0 && !counters_.empty() && std::ranges::any_of(roots, isSameVariable))
      work.dependentFlops = 1;
    if (loaded && std::ranges::any_of(counters_, [&](const std::string& c) { return roots.contains(c); }))
      roots.insert(fromElement);
    // Variables that live in memory have no versions, and are assigned more than once.
    if (!isTemporary(assignment.target) && variableOf(assignment.target) == assignment.target) return;
    roots_[assignment.target] = std::move(roots);
    definitions_[assignment.target] = assignment.value;
  }

  const std::vector<Assignment>& assignments_;
  const Types& types_;
  Names counters_;  ///< Of the loop that this block ends.
  std::map<std::string, Names> roots_;
  std::map<std::string, std::string> definitions_;
  Names read_;
  Names written_;
};

class Reader {
 public:
  explicit Reader(const std::string& folder) : folder_(folder) {}

  void read(std::string_view line) {
    constexpr std::string_view heading = ";; Function ";
    if (line.starts_with(heading)) return startFunction(line.substr(heading.size()));
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    if (line.starts_with("<bb ") || line == "}") {
      finishBlock();
      isInBody_ = true;
    } else if (isInBody_) {
      if (auto assignment = parseAssignment(line)) assignments_.push_back(std::move(*assignment));
    } else if (const size_t blank = line.rfind(' '); blank != npos && line.ends_with(';')) {
      types_[std::string(line.substr(blank + 1, line.size() - blank - 2))] = typeNamed(line.substr(0, blank));
    }
  }

  std::vector<GimpleBlock> blocks;

 private:
  /// "solve (__grid_MOD_solve, funcdef_no=0, …)"
  void startFunction(std::string_view heading) {
    const size_t end = heading.find(", funcdef_no");
    const size_t open = heading.rfind(" (", end);
    function_ = {.place = {.function = std::string(heading.substr(0, open))}};
    if (open != npos) function_.symbol = heading.substr(open + 2, end - open - 2);
    types_.clear();
    starters_.clear();
    isInBody_ = false;
  }

  void finishBlock() {
    GimpleBlock block = function_;
    Meter meter(assignments_, types_);
    meter.measure(block);
    // A block that only starts a loop on its own line would be taken to run as often as the loop.
    for (const std::string& counter : meter.counters()) {
      const auto starter = starters_.find(variableOf(counter));
      if (starter != starters_.end() && block.lines.contains(blocks[starter->second].place.line))
        blocks[starter->second].lines.clear();
    }
    if (block.place.line != 0) {
      if (block.lines.size() == 1 && meter.counters().empty())
        starters_[variableOf(assignments_.back().target)] = blocks.size();
      block.place.path = std::filesystem::path(folder_) / block.place.path;
      blocks.push_back(std::move(block));
    }
    assignments_.clear();
  }

  const std::string& folder_;
  GimpleBlock function_;
  Types types_;
  std::vector<Assignment> assignments_;
  std::map<std::string, size_t> starters_;  ///< Blocks of one line, by the variable that they set last.
  bool isInBody_ = false;
};

}  // namespace

std::vector<GimpleBlock> parseGimple(std::string_view dump, const std::string& folder) {
  Reader reader(folder);
  while (!dump.empty()) {
    const std::string_view line = dump.substr(0, dump.find('\n'));
    reader.read(line);
    dump.remove_prefix(std::min(line.size() + 1, dump.size()));
  }
  return std::move(reader.blocks);
}

}  // namespace mpils::scaling
