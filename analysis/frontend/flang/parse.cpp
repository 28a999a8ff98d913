#include "analysis/frontend/flang/parse.h"

#include <algorithm>

#include "analysis/frontend/flang/form.h"
#include "analysis/frontend/flang/lost.h"
#include "analysis/frontend/flang/reader.h"
#include "analysis/project/guards.h"
#include "flang/Parser/parsing.h"

namespace mpils::flang {
namespace {

using fortran::ParsedFile;
using frontend::ParseRequest;

fp::Options optionsFor(const ParseRequest& request, const Sources& sources) {
  using Fortran::common::LanguageFeature;
  fp::Options options;
  options.features.Enable(LanguageFeature::XOROperator);
  options.features.Enable(LanguageFeature::OldStyleParameter, false);
  options.searchDirectories = sources.searchFolders();
  options.searchDirectories.push_back(fp::DirectoryName(request.path.str()));
  options.predefinitions = {{"__linux__", "1"}, {"__x86_64__", "1"}};
  for (const Source& source : sources.files()) {
    if (request.flagsAreComplete || source.copy().find('#') == std::string::npos) continue;
    for (std::string& guard : project::outlineOf(source.text().bytes(), true).guards) {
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

void addNote(ParsedFile& file, std::string note) {
  if (std::ranges::find(file.notes, note) == file.notes.end()) file.notes.push_back(std::move(note));
}

/// One run of Flang over the file, in one source form.
class Attempt {
 public:
  Attempt(const Sources& sources, fp::Options options, Form form) : sources_(sources), form_(form) {
    options.isFixedForm = form.isFixed;
    options.fixedFormColumns = form.columns;
    if (!parsing_.Prescan(sources.main().copyPath(), std::move(options))) {
      throw std::runtime_error("Flang could not read " + sources.main().path().str());
    }
    origins_.emplace(sources, all_, parsing_.cooked());
    file_.path = sources.main().path();
    file_.language = form.isFixed ? Language::FortranFixed : Language::FortranFree;
    takeMessages();
  }

  ParsedFile run() && {
    if (origins_->cooked().find_first_not_of(" \n") != std::string_view::npos) parsing_.Parse(llvm::nulls());
    takeMessages();
    Reader reader(*origins_, sources_.main(), std::move(gaps_));
    if (parsing_.parseTree()) file_.scopes = reader.read(*parsing_.parseTree());
    findLostCalls(reader);
    return std::move(file_);
  }

 private:
  void takeMessages() {
    for (const fp::Message& message : parsing_.messages().messages()) {
      if (!message.IsFatal()) continue;
      const auto range = message.GetProvenanceRange(cookedSources_);
      Trail trail = range ? origins_->trail(range->start()) : Trail{};
      if (trail.files.empty()) trail = {{0}, {&sources_.main()}};
      takeError(std::move(trail), message.ToString());
    }
    parsing_.messages().clear();
  }

  void takeError(Trail trail, const std::string& text) {
    const Source& source = *trail.files.back();
    const uint32_t line = source.text().lineOf(trail.offsets.back());
    const auto include = std::ranges::find(source.unread, line, &UnreadInclude::line);
    if (include != source.unread.end()) {
      if (!include->isMpi) addNote(file_, "the include file '" + include->spelling + "' was not found");
      gaps_.push_back({std::move(trail), include->isMpi});
    } else if (!text.starts_with("#error") && file_.errorCount++ == 0) {
      const std::string where = &source == &sources_.main() ? "" : " of " + source.path().str();
      addNote(file_, "syntax error on line " + std::to_string(line) + where + ": " + text);
    }
  }

  void findLostCalls(const Reader& reader) {
    std::vector<Location> active;
    for (std::string_view rest = origins_->cooked(); !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (line.find("mpi_") == std::string_view::npos) continue;
      for (const CallInText& call : mpiCallsIn(line)) {
        const Trail trail = origins_->trail(call.name.data());
        if (trail.files.empty()) continue;
        const uint32_t begin = trail.offsets.back();
        active.push_back({trail.files.back()->path(), begin, begin + static_cast<uint32_t>(call.name.size())});
        if (reader.appliedNames().contains(call.name.data() + call.name.size())) continue;
        file_.lostCalls.push_back({call.routine, ir::LostCall::Reason::ParseError, active.back()});
      }
    }
    for (const Source& source : sources_.files()) {
      std::ranges::copy(inactiveCalls(source, form_.isFixed, active), std::back_inserter(file_.lostCalls));
    }
  }

  const Sources& sources_;
  Form form_;
  fp::AllSources all_;
  fp::AllCookedSources cookedSources_{all_};
  fp::Parsing parsing_{cookedSources_};
  std::optional<Origins> origins_;
  std::deque<Gap> gaps_;
  ParsedFile file_;
};

}  // namespace

ParsedFile parse(const ParseRequest& request) {
  const Sources sources(request);
  const fp::Options options = optionsFor(request, sources);
  std::optional<ParsedFile> best;
  for (const Form form : plausibleForms(request, sources.main().text())) {
    ParsedFile file = Attempt(sources, options, form).run();
    if (!best || file.errorCount < best->errorCount) best = std::move(file);
    if (best->errorCount == 0) break;
  }
  for (const Source& source : sources.files()) {
    if (&source != &sources.main()) best->includes.push_back(source.path());
  }
  for (const std::string& flag : request.flags) {
    if (flag == "-fdefault-real-8") best->defaultRealSize = 8;
    if (flag == "-fdefault-integer-8") best->defaultIntegerSize = 8;
  }
  return std::move(*best);
}

}  // namespace mpils::flang
