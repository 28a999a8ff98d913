#include "analysis/parallelize/build.h"

namespace mpils::parallelize {

BuildFile::BuildFile(Name path, std::shared_ptr<const SourceText> text, Language language)
    : path(path),
      text(std::move(text)),
      language(language),
      scan(this->text->bytes(), language,
           language == Language::FortranFixed && edit::usesWideFixedForm(this->text->bytes())),
      directives(edit::directiveLinesOf(scan, language)) {}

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
  const edit::Scan scan(text, Language::C, false);
  std::vector<std::string> words;
  for (const size_t start : scan.words(0, text.size())) words.emplace_back(scan.wordAt(start));
  return words;
}

}  // namespace mpils::parallelize
