#include "analysis/frontend/fortran/parser/parse.h"

#include <algorithm>

#include "analysis/frontend/fortran/kinds.h"
#include "analysis/frontend/fortran/parser/attempt.h"
#include "analysis/frontend/guards.h"

namespace mpils::flang {
namespace {

using frontend::ParseRequest;

constexpr size_t maxCachedFiles = 16;

fp::Options optionsFor(const ParseRequest& request, const Sources& sources) {
  using Fortran::common::LanguageFeature;
  fp::Options options;
  options.features.Enable(LanguageFeature::XOROperator);
  options.features.Enable(LanguageFeature::OldStyleParameter, false);
  const auto mentions = [&](std::string_view text) { return request.text.find(text) != std::string::npos; };
  options.features.Enable(LanguageFeature::CUDA, mentions("<<<") || mentions("attributes(") || mentions("use cudafor"));
  options.searchDirectories = sources.searchFolders();
  options.searchDirectories.push_back(fp::DirectoryName(request.path.str()));
  options.predefinitions = {{"__linux__", "1"}, {"__x86_64__", "1"}};
  for (const Source& source : sources.files()) {
    if (request.flagsAreComplete || source.copy().find('#') == std::string::npos) continue;
    for (std::string& guard : frontend::outlineOf(source.text().bytes(), true).guards) {
      options.predefinitions.emplace_back(std::move(guard), "1");
    }
  }
  for (const std::string& flag : request.flags) {
    if (flag.starts_with("-U")) options.predefinitions.emplace_back(flag.substr(2), std::nullopt);
    if (!flag.starts_with("-D")) continue;
    const size_t equals = std::min(flag.find('='), flag.size());
    std::erase_if(options.predefinitions, [&](const auto& macro) { return macro.first == flag.substr(2, equals - 2); });
    options.predefinitions.emplace_back(flag.substr(2, equals - 2),
                                        equals < flag.size() ? flag.substr(equals + 1) : "1");
  }
  return options;
}

}  // namespace

fortran::ParsedFile Parser::parse(const ParseRequest& request) {
  const Sources sources(request);
  const fp::Options options = optionsFor(request, sources);
  const auto known = std::ranges::find(caches_, request.path, [](const auto& entry) { return entry.first; });
  const ProcedureCache none;
  std::optional<Outcome> best;
  for (const Form form : fortran::plausibleForms(request, sources.main().text())) {
    Outcome outcome = Attempt(sources, options, form).run(known == caches_.end() ? none : known->second);
    if (!best || outcome.file.errorCount < best->file.errorCount) best = std::move(outcome);
    if (best->file.errorCount == 0) break;
  }
  reusedProcedures_ = best->reusedProcedures;
  if (request.isOpen && best->file.errorCount == 0) {
    if (known != caches_.end()) caches_.erase(known);
    caches_.emplace_front(request.path, std::move(best->cache));
    if (caches_.size() > maxCachedFiles) caches_.pop_back();
  }
  fortran::ParsedFile& file = best->file;
  for (const Source& source : sources.files()) {
    if (&source != &sources.main()) file.includes.push_back(source.path());
  }
  file.lookups = sources.lookups().besides(file.includes);
  file.kinds = fortran::kindsFor(request);
  return std::move(file);
}

}  // namespace mpils::flang
