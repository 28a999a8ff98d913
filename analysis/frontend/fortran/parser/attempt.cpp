#include "analysis/frontend/fortran/parser/attempt.h"

#include <algorithm>

#include "analysis/frontend/fortran/parser/lost.h"
#include "analysis/frontend/lookup_log.h"

namespace mpils::flang {
namespace {

/// Each is one more parse.
constexpr int maxRepairTrials = 8;
/// Errors are slow to parse, and so many in a long file mean that it is being read in the wrong form.
constexpr size_t hopelessErrors = 2000;

/// Marks the innermost procedure around an error, which Flang may have got past without losing a statement.
bool markDamaged(std::vector<Scope>& scopes, const Trail& error) {
  for (Scope& scope : scopes) {
    for (size_t i = 0; i < error.files.size(); ++i) {
      const Location& place = scope.location;
      if (error.files[i]->path() != place.path || error.offsets[i] < place.begin || error.offsets[i] > place.end)
        continue;
      if (!markDamaged(scope.children, error)) scope.hasErrors = true;
      return true;
    }
  }
  return false;
}

}  // namespace

Attempt::Attempt(const Sources& sources, fp::Options options, Form form) : sources_(sources), form_(form) {
  options.isFixedForm = form.isFixed;
  options.fixedFormColumns = form.columns;
  if (!parsing_.Prescan(sources.main().copyPath(), std::move(options))) {
    throw std::runtime_error("Flang could not read " + sources.main().path().str());
  }
  origins_.emplace(sources, all_, parsing_.cooked());
  pristine_ = origins_->cooked();
  for (size_t at = 0; at < pristine_.size(); at += line(lineStarts_.size() - 1).size() + 1) lineStarts_.push_back(at);
  outcome_.file.path = sources.main().path();
  outcome_.file.language = form.isFixed ? Language::FortranFixed : Language::FortranFree;
  outcome_.file.columns = form.columns;
  outcome_.cache.context = form.isFixed ? std::to_string(form.columns) : "free";
}

/// As it is now in Flang's copy.
std::string_view Attempt::line(size_t number) const {
  const size_t begin = lineStarts_[number];
  return origins_->cooked().substr(begin, pristine_.find('\n', begin) - begin);
}

void Attempt::note(std::string text) {
  std::vector<std::string>& notes = outcome_.file.notes;
  if (std::ranges::find(notes, text) == notes.end()) notes.push_back(std::move(text));
}

/// One without a place is put at the end of the file.
Attempt::Error Attempt::errorAt(Trail trail, std::string text) const {
  if (trail.files.empty()) trail = {{static_cast<uint32_t>(sources_.main().text().bytes().size())}, {&sources_.main()}};
  return {std::move(trail), std::move(text)};
}

/// Flang's complaints about include lines become Gaps instead.
std::vector<Attempt::Error> Attempt::takeErrors() {
  std::vector<Error> errors;
  for (const fp::Message& message : parsing_.messages().messages()) {
    if (!message.IsFatal()) continue;
    const auto range = message.GetProvenanceRange(cookedSources_);
    Error error = errorAt(range ? origins_->trail(range->start()) : Trail{}, message.ToString());
    const Source& source = *error.trail.files.back();
    const auto include =
        std::ranges::find(source.unread, source.text().lineOf(error.trail.offsets.back()), &UnreadInclude::line);
    if (include != source.unread.end() && error.text.find("/dev/null/") != std::string::npos) {
      if (!include->isMpi)
        note("the include file '" + include->spelling +
             "' was not found: " + std::string(frontend::missingIncludeRemedy));
      outcome_.cache.context += '\n' + include->spelling;
      gaps_.push_back({std::move(error.trail), include->isMpi});
    } else if (!error.text.starts_with("#error")) {
      errors.push_back(std::move(error));
    }
  }
  parsing_.messages().clear();
  std::ranges::stable_sort(errors, &Trail::precedes, &Error::trail);
  return errors;
}

void Attempt::findReuses(const ProcedureCache& cache) {
  if (cache.context != outcome_.cache.context) return;
  reuses_ = cache.find(origins_->cooked(), [&](std::string_view cooked, std::string_view written) {
    const auto extent = origins_->extent(cooked, sources_.main());
    const bool isSame =
        extent && !extent->isForeign && sources_.main().text().slice(extent->begin, extent->end) == written;
    return isSame ? std::optional(extent->begin) : std::nullopt;
  });
}

Attempt::Parse Attempt::parse(const std::vector<Repair>& repairs, Reuses reuses) {
  for (const Repair& repair : repairs) {
    const char* at = line(repair.line).data();
    std::erase_if(reuses, [&](const auto& reuse) {
      return reuse.first <= at && at < reuse.first + reuse.second.procedure->cooked.size();
    });
  }
  // Flang has no way to parse part of a text. Editing its copy in place keeps every character's origin.
  char* cooked = const_cast<char*>(origins_->cooked().data());
  std::ranges::copy(pristine_, cooked);
  for (const auto& [start, reuse] : reuses) blankInterior(const_cast<char*>(start), *reuse.procedure);
  for (const Repair& repair : repairs) {
    char* start = cooked + lineStarts_[repair.line];
    std::fill_n(start, repair.erases ? line(repair.line).size() : 1, repair.erases ? ' ' : '?');
  }
  Parse result;
  if (pristine_.find_first_not_of(" \n") == std::string::npos) return result;
  parsing_.Parse(llvm::nulls());
  result.errors = takeErrors();
  Reader reader(*origins_, sources_.main(), gaps_, reuses, pristine_);
  if (parsing_.parseTree()) result.scopes = reader.read(*parsing_.parseTree());
  result.findings = std::move(reader.findings);
  // An error nearby may keep one of them from being read as a procedure.
  if (result.findings.reused != reuses.size()) return parse(repairs, {});
  result.reuses = std::move(reuses);
  return result;
}

/// The first error that cost more than its own line. Flang ends a procedure at a stray END IF, for example.
std::optional<size_t> Attempt::firstUnexplainedLine(const Parse& parse) const {
  const char* cooked = origins_->cooked().data();
  for (const Error& error : parse.errors) {
    const auto after = std::ranges::partition_point(
        lineStarts_, [&](size_t start) { return !error.trail.precedes(origins_->trail(cooked + start)); });
    const size_t number = std::max<size_t>(after - lineStarts_.begin(), 1) - 1;
    const std::string_view text = line(number);
    const auto isHere = [&](const char* lost) { return text.data() <= lost && lost <= text.data() + text.size(); };
    if (!text.empty() && std::ranges::none_of(parse.findings.lostLines, isHere)) return number;
  }
  return {};
}

std::vector<Attempt::Repair> Attempt::repairsNear(size_t number) const {
  std::vector<Repair> repairs = {{number, false}, {number, true}};
  if (number > 0) repairs.push_back({number - 1});
  // A definition without its END swallows what follows it.
  while (number-- > 0) {
    const std::string_view text = std::string_view(pristine_).substr(lineStarts_[number], line(number).size());
    if (text.starts_with("end")) break;
    const bool opensType = text.starts_with("type") && text.find('(') == std::string_view::npos;
    if (opensType || text.starts_with("interface")) repairs.insert(repairs.begin(), {number});
  }
  return repairs;
}

Attempt::Parse Attempt::repaired(Parse damaged) {
  std::vector<Repair> repairs;
  std::vector<Error> causes;
  int trials = damaged.errors.size() < hopelessErrors ? 0 : maxRepairTrials;
  for (bool hasImproved = true; hasImproved && damaged.errors.size() > 1;) {
    hasImproved = false;
    const auto suspect = firstUnexplainedLine(damaged);
    if (!suspect) break;
    for (const Repair repair : repairsNear(*suspect)) {
      if (hasImproved || trials++ >= maxRepairTrials) break;
      repairs.push_back(repair);
      Parse trial = parse(repairs, reuses_);
      hasImproved = trial.errors.size() < damaged.errors.size();
      if (!hasImproved) {
        repairs.pop_back();
        continue;
      }
      damaged = std::move(trial);
      causes.push_back(errorAt(origins_->trail(line(repair.line)), "misplaced or incomplete statement"));
    }
  }
  damaged.errors.insert(damaged.errors.begin(), causes.begin(), causes.end());
  return damaged;
}

void Attempt::report(const std::vector<Error>& errors) {
  outcome_.file.errorCount = errors.size();
  if (errors.empty()) return;
  const Error& first = *std::ranges::min_element(errors, &Trail::precedes, &Error::trail);
  const Source& source = *first.trail.files.back();
  const std::string where = &source == &sources_.main() ? "" : " of " + source.path().str();
  note("syntax error on line " + std::to_string(source.text().lineOf(first.trail.offsets.back())) + where + ": " +
       first.text);
}

void Attempt::findLostCalls(const Parse& parse) {
  std::vector<Location> active;
  const char* reusedEnd = origins_->cooked().data();
  for (size_t number = 0; number < lineStarts_.size(); ++number) {
    const std::string_view text = line(number);
    const auto reuse = parse.reuses.find(text.data() + std::min(text.find_first_not_of(' '), text.size()));
    if (reuse != parse.reuses.end()) reusedEnd = reuse->first + reuse->second.procedure->cooked.size();
    if (text.find("mpi") == std::string_view::npos) continue;
    for (const CallInText& call : mpiCallsIn(text)) {
      const Trail trail = origins_->trail(call.name);
      if (trail.files.empty()) continue;
      const uint32_t begin = trail.offsets.back();
      active.push_back({trail.files.back()->path(), begin, begin + static_cast<uint32_t>(call.name.size())});
      if (text.data() < reusedEnd || parse.findings.appliedNames.contains(call.name.data() + call.name.size()))
        continue;
      outcome_.file.lostCalls.push_back({call.routine, ir::LostCall::Reason::ParseError, active.back()});
    }
  }
  for (const Source& source : sources_.files()) {
    std::ranges::copy(inactiveCalls(source, form_.isFixed, active), std::back_inserter(outcome_.file.lostCalls));
  }
}

Outcome Attempt::run(const ProcedureCache& cache) && {
  std::vector<Error> errors = takeErrors();
  findReuses(cache);
  Parse result = repaired(parse({}, reuses_));
  std::ranges::move(result.errors, std::back_inserter(errors));
  report(errors);
  for (const Error& error : errors) markDamaged(result.scopes, error.trail);
  std::ranges::copy(pristine_, const_cast<char*>(origins_->cooked().data()));
  findLostCalls(result);
  outcome_.file.scopes = std::move(result.scopes);
  outcome_.cache.procedures = std::move(result.findings.procedures);
  outcome_.reusedProcedures = result.findings.reused;
  return std::move(outcome_);
}

}  // namespace mpils::flang
