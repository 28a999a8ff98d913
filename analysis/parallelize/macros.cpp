#include "analysis/parallelize/macros.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "analysis/edit/prologue.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/words.h"

namespace mpils::parallelize {
namespace {

using Lines = std::vector<std::string>;

enum class Literal : uint8_t { Integer, Real, String, Word, Other };

Literal literalOf(const std::string& value) {
  if (value.size() >= 2 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0]) return Literal::String;
  if (identifiersIn(value) == Lines{value}) return Literal::Word;
  if (value.find_first_of("0123456789") == value.npos) return Literal::Other;
  const auto isMadeOf = [&](const std::string& letters) {
    return value.find_first_not_of("0123456789+-*/() " + letters) == value.npos;
  };
  if (isMadeOf("<>uUlL") && identifiersIn(value).empty()) return Literal::Integer;
  return isMadeOf(".eEdDfFlL") && value.find_first_of("eEdDfFlL") != 0 ? Literal::Real : Literal::Other;
}

/// Whether a compiler's own macro is defined, if mpils and every compiler for Linux agree on that.
std::optional<bool> isPredefined(const std::string& macro, Language language) {
  for (const std::string_view foreign : {"__APPLE__", "__MACH__", "__CYGWIN__", "__MINGW32__", "__CUDACC__"}) {
    if (macro == foreign) return false;
  }
  for (const std::string_view native : {"__linux__", "__unix__", "__GNUC__", "__STDC__", "linux", "unix"}) {
    if (macro == native && !isFortran(language)) return true;
  }
  return std::nullopt;
}

bool isCompilersOwn(const std::string& macro) {
  return macro.starts_with("__") || macro == "_OPENMP" || macro == "_OPENACC";
}

bool opens(const Directive& directive) { return directive.name.starts_with("if"); }
bool tests(const Directive& directive) { return opens(directive) || directive.name.starts_with("elif"); }

std::string subjectOf(const Directive& directive) {
  return {directive.rest.begin(), std::ranges::find_if_not(directive.rest, isWordCharacter)};
}

std::string valueOf(const Directive& definition) {
  return boost::trim_copy(definition.rest.substr(subjectOf(definition).size()));
}

/// `#ifndef X` and `#define X` are the first two of `rest`.
bool definesIfMissing(std::span<const Directive> rest) {
  if (rest.size() < 3 || rest[1].name != "define") return false;
  const std::string macro = subjectOf(rest[1]);
  return rest[0].name == "ifndef" ? subjectOf(rest[0]) == macro
                                  : rest[0].name == "if" && rest[0].rest.starts_with('!') &&
                                        identifiersIn(rest[0].rest) == Lines{"defined", macro};
}

struct Macro {
  std::string place;                    ///< Of the first line that lets a build's choice matter, if there is one.
  std::optional<std::string> fallback;  ///< The value that the text gives it if the build doesn't.
  bool choosesCode = false;
  bool isFixed = false;  ///< The text sets it before any test, whatever the build says.
  bool isInOtherMacro = false;
  std::vector<Location> uses;  ///< In code.
};

class Surveyor {
 public:
  Surveyor(const Build& build, const ir::Program& program)
      : build_(build), given_(build.givenMacros()), language_(build.files.front().language) {
    for (const ir::Function* function : program.functions) {
      ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
        if (expr.fromMacro || (expr.kind == ir::ExprKind::Integer && !expr.name.empty()))
          expressions_.insert(program.locate(*function, expr.span));
      });
    }
    for (const BuildFile& file : build.files) noteUses(file);
    for (const BuildFile& file : build.files) noteConditions(file);
  }

  MacroSurvey run() && {
    // The system's header tests it.
    if (given_.contains("NDEBUG") && !macros_["assert"].uses.empty()) macros_["NDEBUG"].choosesCode = true;
    for (const auto& [name, macro] : macros_) {
      const bool isUsed = !macro.uses.empty() || macro.isInOtherMacro;
      const bool isOpen = given_.contains(name) || macro.fallback;
      if (!macro.isFixed && name != "__cplusplus" && (macro.choosesCode || (isUsed && isOpen))) judge(name, macro);
    }
    return std::move(survey_);
  }

 private:
  void noteUses(const BuildFile& file) {
    for (const size_t start : file.scan.words(0, file.scan.text().size())) {
      const std::string word(file.scan.wordAt(start));
      if (file.scan.isCode(start))
        macros_[word].uses.push_back({file.path, uint32_t(start), uint32_t(start + word.size())});
    }
    for (const Directive& directive : file.directives) {
      if (directive.name != "define" && directive.name != "include") continue;
      if (directive.name == "include" && !isWordCharacter(directive.rest[0])) continue;
      for (const std::string& word : identifiersIn(directive.name == "define" ? valueOf(directive) : directive.rest))
        macros_[word].isInOtherMacro = true;
    }
    for (const Directive& directive : file.directives) {
      if (tests(directive)) std::ranges::for_each(identifiersIn(directive.rest), [&](auto& word) { ++tests_[word]; });
    }
  }

  /// Whether the program may be another with the directive than without.
  bool matters(const Directive& directive) {
    if (directive.name == "include") {
      const std::string header = "/" + directive.rest.substr(1, directive.rest.find('>') - 1);
      return !directive.rest.starts_with('<') ||
             std::ranges::any_of(build_.files, [&](auto& file) { return file.path.str().ends_with(header); });
    }
    if (directive.name != "define" && directive.name != "undef") return false;
    const std::string name = subjectOf(directive);
    return !macros_[name].uses.empty() || macros_[name].isInOtherMacro || tests_[name] > 1;
  }

  void noteConditions(const BuildFile& file) {
    struct Conditional {
      std::vector<const Directive*> tests;
      bool matters = false;
      bool isIncludeGuard = false;
    };
    std::vector<Conditional> open;
    for (std::span rest(file.directives); !rest.empty(); rest = rest.subspan(1)) {
      const Directive& directive = rest.front();
      const bool isDefault = definesIfMissing(rest);
      if (isDefault && rest[2].name == "endif" && !file.scan.hasCode(directive.begin, rest[2].begin)) {
        Macro& macro = macros_[subjectOf(rest[1])];
        // Which of several values holds is up to the conditions around them.
        macro.choosesCode |= macro.fallback.has_value() || tests_[subjectOf(rest[1])] > 1;
        macro.fallback = valueOf(rest[1]);
        if (macro.place.empty()) macro.place = build_.line(file, directive.begin);
        for (Conditional& outer : open) outer.matters |= matters(rest[1]);
        rest = rest.subspan(2);
        continue;
      }
      if (opens(directive))
        open.push_back({.isIncludeGuard = isDefault && &file != build_.files.data() && open.empty() &&
                                          !file.scan.hasCode(0, directive.begin) && !matters(rest[1])});
      if (tests(directive) && !open.empty()) open.back().tests.push_back(&directive);
      for (Conditional& outer : open) outer.matters |= matters(directive);
      if ((directive.name == "define" || directive.name == "undef") &&
          std::ranges::all_of(open, &Conditional::isIncludeGuard)) {
        Macro& macro = macros_[subjectOf(directive)];
        macro.isFixed |= !macro.fallback && !macro.choosesCode;
      }
      if (directive.name != "endif" || open.empty()) continue;
      const Conditional closed = std::move(open.back());
      open.pop_back();
      if (!closed.isIncludeGuard && (closed.matters || file.scan.hasCode(closed.tests.front()->begin, directive.begin)))
        std::ranges::for_each(closed.tests, [&](const Directive* test) { noteChoice(file, *test); });
    }
  }

  void noteChoice(const BuildFile& file, const Directive& test) {
    for (const std::string& word : identifiersIn(test.rest)) {
      if (word == "defined") continue;
      macros_[word].choosesCode = true;
      if (macros_[word].place.empty()) macros_[word].place = build_.line(file, test.begin);
    }
  }

  /// No size, type, constant or other macro was worked out from it.
  bool isOnlyInStatements(const Macro& macro) const {
    return !macro.choosesCode && !macro.isInOtherMacro &&
           std::ranges::all_of(macro.uses, [&](const Location& use) { return expressions_.contains(use); });
  }

  void judge(const std::string& name, const Macro& macro) {
    const auto given = given_.find(name);
    const bool isGiven = given != given_.end();
    const std::string value = isGiven ? given->second : macro.fallback.value_or("");
    const Literal literal = literalOf(value);
    // Of a real number, proofs only ask whether it is zero.
    const bool isIdle = literal == Literal::String ||
                        (literal == Literal::Real && value.find_first_of("123456789") < value.find_first_of("eEdD"));
    if (isIdle && (isOnlyInStatements(macro) || (name.starts_with("M_") && !isGiven))) return;

    const auto refuse = [&](const std::string& why) {
      survey_.refusals.push_back((macro.place.empty() ? "the program" : macro.place) + " depends on the macro " +
                                 parallelize::quoted(name) + ", " + why);
    };
    const std::optional<bool> isNative = isGiven ? std::nullopt : isPredefined(name, language_);
    if (!isGiven && !isNative && isCompilersOwn(name))
      return refuse("which the compiler sets, so the code that it will see can't be told");
    if (!isGiven && build_.guessedMacros.contains(name))
      return refuse("which seems to switch MPI on: give -U" + name + " or -D" + name + " after `--`");
    if (!isPreprocessed()) return refuse("which this file can't test, because it is not preprocessed");

    const auto stopIf = [&](const std::string& condition, const std::string& state) {
      return Lines{"#if " + condition,
                   "#error \"This file was converted " + state +
                       ", and may be wrong otherwise. Run mpils parallelize on the serial program with your flags.\"",
                   "#endif"};
    };
    const std::string defined = "defined(" + name + ")", asGiven = "with " + name + "=" + value;
    MacroGuard guard{name};
    if (literal == Literal::Integer && (isGiven || !macro.choosesCode)) {
      const bool mayBeMissing = macro.fallback == value && !macro.choosesCode;
      guard.lines = stopIf((mayBeMissing ? defined + " && " : "!" + defined + " || ") + "(" + name +
                               " + 0) != " + (std::ranges::all_of(value, isWordCharacter) ? value : "(" + value + ")"),
                           asGiven);
      guard.mayStayOpen = isOnlyInStatements(macro);
    } else if (!isGiven) {
      guard.lines = isNative == true ? stopIf("!" + defined, "with " + name) : stopIf(defined, "without -D" + name);
    } else if (value.empty() || (literal == Literal::String && !macro.isInOtherMacro)) {
      guard.lines = stopIf("!" + defined, "with -D" + name);
    } else if (literal == Literal::Word && !given_.contains(value)) {
      // The preprocessor compares only numbers, so the word stands for one meanwhile.
      guard.lines = stopIf(name + " != 271828", asGiven);
      guard.lines.insert(guard.lines.begin(), "#define " + value + " 271828");
      guard.lines.push_back("#undef " + value);
    } else {
      return refuse("whose value the result can't test: define it in the file, not with -D");
    }
    survey_.guards.push_back(std::move(guard));
  }

  bool isPreprocessed() const {
    const BuildFile& file = build_.files.front();
    const std::string extension = file.path.str().substr(file.path.str().rfind('.'));
    return !isFortran(language_) || extension.starts_with(".F") || extension == ".fpp" ||
           std::ranges::count(build_.flags, "-cpp") > 0 || std::ranges::any_of(file.directives, [](auto& directive) {
             return opens(directive) || directive.name == "define" || directive.name == "include";
           });
  }

  const Build& build_;
  const std::map<std::string, std::string> given_;
  const Language language_;
  std::map<std::string, Macro> macros_;  ///< Every word of the text, whether or not it is one.
  std::map<std::string, int> tests_;     ///< How many conditions name it.
  std::set<Location> expressions_;       ///< The uses of macros that are whole expressions of the IR.
  MacroSurvey survey_;
};

}  // namespace

MacroSurvey surveyMacros(const Build& build, const ir::Program& program) { return Surveyor(build, program).run(); }

Edit guardsAtTop(const Build& build, std::span<const MacroGuard> guards) {
  const edit::Scan& scan = build.files.front().scan;
  const std::string lineEnding(edit::lineEndingOf(scan));
  const auto top = uint32_t(edit::topOfFile(scan));
  Edit edit{{build.files.front().path, top, top}};
  for (const MacroGuard& guard : guards) edit.text += joined(guard.lines, lineEnding) + lineEnding;
  return edit;
}

}  // namespace mpils::parallelize
