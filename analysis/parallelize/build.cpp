#include "analysis/parallelize/build.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

namespace mpils::parallelize {
namespace {

using rewrite::ByteClass;

/// Moves the first word of `rest` into `name`.
void takeName(Directive& directive) {
  boost::trim(directive.rest);
  const size_t length = std::ranges::find_if_not(directive.rest, rewrite::isWordCharacter) - directive.rest.begin();
  directive.name = directive.rest.substr(0, length);
  directive.rest = boost::trim_copy(directive.rest.substr(length));
}

/// `text` follows the `#`.
Directive preprocessorLine(Directive directive, std::string text) {
  // Fortran's scan leaves C's comments in.
  for (size_t open = 0; (open = text.find("/*")) != text.npos && text.find('"') > open;)
    text.replace(open, std::min(text.find("*/", open), text.size()) + 2 - open, " ");
  directive.rest = std::move(text);
  takeName(directive);
  Directive pragma = directive;
  takeName(pragma);
  return directive.name == "pragma" && (pragma.name == "omp" || pragma.name == "acc") ? pragma : directive;
}

/// `text` follows the comment mark. A line that continues the last of `list` is added to that.
void addFortranLine(Directive directive, const std::string& text, bool isFixedForm, std::vector<Directive>& list) {
  const std::string lower = rewrite::lowerCase(text.substr(0, text.find('!')));
  const bool isSentinel = lower.starts_with('$') && (lower.size() == 1 || !std::isalpha(uint8_t(lower[1])));
  if (!isSentinel && !lower.starts_with("$omp") && !lower.starts_with("$acc")) return;
  directive.name = isSentinel ? "$" : lower.substr(1, 3);
  std::string rest = lower.substr(isSentinel ? 1 : 4);
  const bool isMarked = isFixedForm && !isSentinel && rest.find_first_not_of(" \t0") == 0;
  directive.rest = boost::trim_copy(rest.substr(isMarked));
  if (!list.empty() && list.back().name == directive.name && (isMarked || list.back().rest.ends_with('&'))) {
    list.back().rest += " " + directive.rest;
    list.back().end = directive.end;
  } else if (!directive.rest.empty()) {
    list.push_back(std::move(directive));
  }
}

std::vector<Directive> directivesOf(const rewrite::Scan& scan, Language language) {
  std::vector<Directive> list;
  for (size_t at = 0; at < scan.text().size(); ++at) {
    if (scan.at(at) != ByteClass::Directive) continue;
    Directive directive{.begin = uint32_t(scan.lineStart(at))};
    const char mark = scan.text()[at];
    std::string text;
    while (scan.at(++at) != ByteClass::Newline) {
      const char letter = scan.text()[at];
      text += scan.at(at) == ByteClass::Comment || letter == '\\' || letter == '\r' || letter == '\n' ? ' ' : letter;
    }
    directive.end = at;
    if (mark == '#')
      list.push_back(preprocessorLine(std::move(directive), std::move(text)));
    else
      addFortranLine(std::move(directive), text, language == Language::FortranFixed, list);
  }
  return list;
}

}  // namespace

BuildFile::BuildFile(Name path, std::shared_ptr<const SourceText> text, Language language)
    : path(path),
      text(std::move(text)),
      language(language),
      scan(this->text->bytes(), language,
           language == Language::FortranFixed && rewrite::usesWideFixedForm(this->text->bytes())),
      directives(directivesOf(scan, language)) {}

bool BuildFile::isConditional(uint32_t offset) const {
  int depth = 0;
  for (const Directive& directive : directives) {
    if (directive.begin < offset) depth += directive.name.starts_with("if") - (directive.name == "endif");
  }
  return depth > 0;
}

std::string Build::line(const BuildFile& file, uint32_t offset) const {
  return "line " + std::to_string(file.text->lineOf(offset)) +
         (&file == files.data() ? "" : " of " + file.path.str().substr(file.path.str().rfind('/') + 1));
}

std::map<std::string, std::string> Build::givenMacros() const {
  std::map<std::string, std::string> macros;
  for (const std::string& flag : flags) {
    if (flag.starts_with("-U")) macros.erase(flag.substr(2));
    if (!flag.starts_with("-D")) continue;
    const size_t equals = flag.find('=');
    macros[flag.substr(2, flag.find_first_of("=(") - 2)] = equals == flag.npos ? "1" : flag.substr(equals + 1);
  }
  return macros;
}

std::vector<std::string> identifiersIn(std::string_view text) {
  const rewrite::Scan scan(text, Language::C, false);
  std::vector<std::string> words;
  for (const size_t start : scan.words(0, text.size())) words.emplace_back(scan.wordAt(start));
  return words;
}

}  // namespace mpils::parallelize
