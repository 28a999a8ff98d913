#include "analysis/frontend/fortran/excerpt.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <utility>

#include "analysis/frontend/fortran/form.h"
#include "analysis/frontend/guards.h"

namespace mpils::fortran {
namespace {

bool has(std::string_view text, char character) { return text.find(character) != std::string_view::npos; }

/// The outermost procedures that are written in the file itself, in order. An ENTRY shares its procedure's place.
void collectProcedures(const std::vector<Scope>& scopes, Name path, std::vector<Location>& places) {
  for (const Scope& scope : scopes) {
    if (isModule(scope)) collectProcedures(scope.children, path, places);
    if (isProcedure(scope) && scope.location.path == path && (places.empty() || places.back() != scope.location))
      places.push_back(scope.location);
  }
}

void takeProceduresAt(const Location& place, std::vector<Scope>& scopes, std::vector<Scope>& taken) {
  for (Scope& scope : scopes) {
    if (isModule(scope)) takeProceduresAt(place, scope.children, taken);
    if (isProcedure(scope) && scope.location == place) taken.push_back(std::move(scope));
  }
}

Location wholeLines(const SourceText& text, const Location& place) {
  return {place.path, text.lineStart(text.lineOf(place.begin)), text.lineStart(text.lineOf(place.end) + 1)};
}

bool changesOnlyStatements(const SourceText& text, const Location& changed) {
  const Location lines = wholeLines(text, changed);
  const std::string_view code = text.slice(lines.begin, lines.end);
  return !has(code, '#') && !boost::icontains(code, "include");
}

/// Whether the rest of the file reads the same without the procedure's lines.
bool canBeOmitted(const EarlierParse& earlier, const Location& procedure) {
  const Location lines = wholeLines(earlier.text, procedure);
  const std::string_view code = earlier.text.slice(lines.begin, lines.end);
  return earlier.text.slice(lines.begin, procedure.begin).find_first_not_of(" \t") == std::string_view::npos &&
         !has(earlier.text.slice(procedure.end, lines.end), ';') && !has(code, '#') &&
         !(earlier.includesDirectives && boost::icontains(code, "include"));
}

bool isReadIn(const ParsedFile& file, const Form& form) {
  return (file.language == Language::FortranFixed) == form.isFixed && file.columns == form.columns;
}

std::vector<std::string> guardsIn(std::string_view text) {
  return has(text, '#') ? frontend::outlineOf(text, true).guards : std::vector<std::string>();
}

}  // namespace

std::optional<Excerpt> Excerpt::of(const EarlierParse& earlier, const frontend::ParseRequest& whole,
                                   const SourceText& text) {
  const Name path = whole.path;
  const Change change = changeBetween(earlier.text.bytes(), text.bytes());
  std::vector<Location> procedures;
  collectProcedures(earlier.file.scopes, path, procedures);
  const auto edited = std::ranges::find_if(
      procedures, [&](const Location& each) { return each.begin < change.begin && change.end < each.end; });
  if (edited == procedures.end() || !changesOnlyStatements(earlier.text, {path, change.begin, change.end}) ||
      !changesOnlyStatements(text, {path, change.begin, static_cast<uint32_t>(change.end + change.growth)}) ||
      !isReadIn(earlier.file, plausibleForms(whole, text).front())) {
    return std::nullopt;
  }

  Excerpt excerpt(earlier.file, change, *edited);
  frontend::ParseRequest& request = excerpt.request_ = whole;
  request.text.clear();
  // The worker's memory of the whole file is worth more than one of the excerpt.
  request.isOpen = false;
  uint32_t copied = 0;
  for (const Location& procedure : procedures) {
    if (procedure == *edited || !canBeOmitted(earlier, procedure)) continue;
    const Location lines = change.moved(wholeLines(earlier.text, procedure));
    if (lines.begin < copied) return std::nullopt;
    request.text += text.slice(copied, lines.begin);
    copied = lines.end;
    if (procedure < *edited) excerpt.omittedBytes_ += lines.end - lines.begin;
  }
  request.text += text.slice(copied, text.bytes().size());
  request.language = earlier.file.language;
  if (request.language == Language::FortranFixed)
    request.flags.push_back("-ffixed-line-length-" + std::to_string(earlier.file.columns));

  // Which macros are guessed depends on the MPI calls that they guard.
  const std::vector<std::string> guards = guardsIn(request.text);
  if (guards != guardsIn(text.bytes()) || guards != guardsIn(earlier.text.bytes())) return std::nullopt;
  return excerpt;
}

std::optional<ParsedFile> Excerpt::graft(ParsedFile parsed) const {
  if (parsed.errorCount > 0 || parsed.language != earlier_->language || parsed.columns != earlier_->columns)
    return std::nullopt;
  const Name path = edited_.path;
  const Location inExcerpt = shifted(change_.moved(edited_), -omittedBytes_);
  std::vector<Scope> replacements;
  takeProceduresAt(inExcerpt, parsed.scopes, replacements);
  if (replacements.empty()) return std::nullopt;
  for (Scope& scope : replacements) shift(scope, path, omittedBytes_);
  numberProcedures(replacements);

  ParsedFile file = *earlier_;
  replaceEdited(file.scopes, replacements);
  const auto isIn = [&](const Location& procedure, const ir::LostCall& call) {
    return call.location.path == path && procedure.contains(call.location.begin);
  };
  std::erase_if(file.lostCalls, [&](const ir::LostCall& call) { return isIn(edited_, call); });
  for (ir::LostCall& call : file.lostCalls) {
    if (call.location.path == path) call.location = change_.moved(call.location);
  }
  for (const ir::LostCall& call : parsed.lostCalls) {
    if (isIn(inExcerpt, call))
      file.lostCalls.push_back({call.routine, call.reason, shifted(call.location, omittedBytes_)});
  }
  return file;
}

void Excerpt::replaceEdited(std::vector<Scope>& scopes, std::vector<Scope>& replacements) const {
  std::vector<Scope> result;
  for (Scope& scope : scopes) {
    const Location place = scope.location;
    if (isProcedure(scope) && place == edited_) {
      std::ranges::move(std::exchange(replacements, {}), std::back_inserter(result));
      continue;
    }
    if (place.path == edited_.path && place.begin >= change_.end) {
      shift(scope, place.path, change_.growth);
    } else if (place.path == edited_.path && place.end > change_.end) {
      scope.location = change_.moved(place);
      replaceEdited(scope.children, replacements);
    }
    result.push_back(std::move(scope));
  }
  scopes = std::move(result);
}

}  // namespace mpils::fortran
