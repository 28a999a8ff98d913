#include "analysis/edit/survey.h"

#include <optional>

namespace mpils::edit {

const Survey& surveyFileOf(const ir::Program& program, const ir::Function& function) {
  thread_local std::optional<Survey> last;
  const auto found = program.sources.find(program.locate(function).path);
  const std::shared_ptr<const SourceText> source = found == program.sources.end() ? nullptr : found->second;
  if (last && last->source == source && last->style.language == function.language) return *last;
  const std::string_view text = source ? std::string_view(source->bytes()) : std::string_view();
  const bool isWide = function.language == Language::FortranFixed && usesWideFixedForm(text);
  Scan scan(text, function.language, isWide);
  Style style = detectFileStyle(scan, function.language, isWide);
  return last.emplace(Survey{source, std::move(scan), std::move(style)});
}

}  // namespace mpils::edit
