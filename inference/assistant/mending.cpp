#include "inference/assistant/mending.h"

#include <algorithm>
#include <set>

#include "analysis/base/finding_names.h"
#include "analysis/edit/imports.h"
#include "analysis/edit/prologue.h"
#include "analysis/frontend/guards.h"
#include "analysis/ide/features/distribution.h"
#include "inference/assistant/unset.h"

namespace mpils::model {
namespace {

using inference::Purpose;
using Snapshot = std::shared_ptr<const ide::Snapshot>;

/// Without any other sign of MPI, an unset variable must look this much like a rank.
constexpr double plainlyRank = 0.8;
/// Mending one fault may uncover the next.
constexpr int maxFixes = 16;

bool callsMpi(const ide::Snapshot& snapshot, Name path) {
  const flow::Facts* facts = features::factsFor(snapshot, path);
  return facts && !(facts->mpiCalls().empty() && facts->program().lostCalls.empty());
}

std::vector<UnsetValue> unsetNumbersIn(const flow::Facts& facts, Name path) {
  std::vector<UnsetValue> values = unsetValuesIn(facts, path);
  std::erase_if(values, [](const UnsetValue& value) { return value.kind != UnsetValue::Kind::Number; });
  return values;
}

/// The outlines of the file and of the headers that it reads.
std::vector<frontend::Outline> outlinesOf(const ide::Snapshot& snapshot, const ir::Unit& unit) {
  std::vector<Name> paths = unit.includes;
  paths.push_back(unit.path);
  std::vector<frontend::Outline> outlines;
  for (const Name path : paths) {
    if (const Text text = snapshot.files->read(path).text)
      outlines.push_back(frontend::outlineOf(text->bytes(), isFortran(unit.language)));
  }
  return outlines;
}

/// One text of the file, with what is wrong with it.
struct Version {
  Snapshot snapshot;
  /// Without their lines, which edits move.
  std::multiset<std::string> faults;
  /// Values that a correct program may well have, but that show which calls a program without any has lost.
  std::multiset<std::string> gaps;
  bool hasBlank = false;

  bool isNoWorseThan(const Version& other) const {
    return std::ranges::includes(other.faults, faults) && std::ranges::includes(other.gaps, gaps);
  }
};

class Mender {
 public:
  Mender(ide::Driver& driver, const Snapshot& snapshot, Name path)
      : driver_(driver), path_(path), isBare_(!callsMpi(*snapshot, path)), original_(examine(snapshot)) {}

  Mending run(const AskModel& ask) const {
    if (unitOf(original_).errorCount > 0)
      return {.reason = "the file has errors or lacks a header, so no result can be shown to compile"};
    if (original_.faults.empty() && !original_.hasBlank)
      return {.reason = "the checker finds no fault that a call would mend"};
    const Version start = edited(original_, imports());
    std::optional<Version> guessed;
    ask(*start.snapshot, [&](const inference::Restoration& proposed) { guessed = withNeededCalls(start, proposed); });
    Version result = withCheckerCalls(guessed.value_or(start));
    if (!result.faults.empty() && guessed && !isBare_) result = withCheckerCalls(start);
    if (!result.faults.empty()) return {.reason = "with the calls inserted, " + *result.faults.begin()};
    const size_t added = callsIn(result).size() - callsIn(original_).size();
    if (added == 0) return {.reason = "the checker can't show that any of the calls is needed"};
    if (callsInEveryBuild(result) > callsInEveryBuild(original_) && isMpiOptional())
      return {.reason = "the program also builds without MPI, and the calls would lie outside its `#if`"};
    return {result.snapshot->files->read(path_).text, added};
  }

 private:
  const ir::Unit& unitOf(const Version& version) const { return *version.snapshot->sources.find(path_)->unit; }

  std::vector<frontend::Outline::Call> callsIn(const Version& version) const {
    const Text text = version.snapshot->files->read(path_).text;
    return frontend::outlineOf(text->bytes(), isFortran(unitOf(version).language)).mpiCalls;
  }

  size_t callsInEveryBuild(const Version& version) const {
    const parallelize::BuildFile file(path_, version.snapshot->files->read(path_).text, unitOf(version).language);
    return std::ranges::count_if(callsIn(version), [&](const auto& call) { return !file.isConditional(call.begin); });
  }

  bool isMpiOptional() const {
    return std::ranges::any_of(outlinesOf(*original_.snapshot, unitOf(original_)),
                               [](const frontend::Outline& outline) { return !outline.guards.empty(); });
  }

  Version examine(const Snapshot& snapshot) const {
    Version version{snapshot};
    const workspace::Source* source = snapshot->sources.find(path_);
    const flow::Facts* facts = features::factsFor(*snapshot, path_);
    if (!source || !source->unit || source->unit->errorCount > 0) version.faults.emplace("the file would not compile");
    for (const ide::FileReport& report : snapshot->reports) {
      if (report.status == ide::Status::Failed) version.faults.emplace("the program could not be checked");
      for (const Finding& finding : report.findings) {
        if (isAlarm(finding)) version.faults.insert("`mpils check` would report " + nameOf(finding.rule));
      }
    }
    for (const UnsetValue& value : facts ? unsetValuesIn(*facts, path_) : std::vector<UnsetValue>()) {
      using enum UnsetValue::Kind;
      if (value.kind == Number || (value.kind == Data && isBare_))
        version.faults.insert("`" + value.name + "` would still be read unset");
      else if (isBare_)
        version.gaps.insert(value.name);
      version.hasBlank |= isBare_ && value.kind == Blank;
    }
    return version;
  }

  Version edited(const Version& base, const std::vector<Edit>& edits) const {
    if (edits.empty()) return base;
    const auto changes = applyEdits(*base.snapshot->files, edits);
    if (!changes || changes->size() != 1 || !changes->contains(path_))
      return {base.snapshot, {"the edits would overlap or change another file"}};
    return examine(driver_.analyse({.targets = ide::groupByProject({&path_, 1}).front(),
                                    .buffers = *changes,
                                    .earlier = base.snapshot,
                                    .needsAllDefinitions = true}));
  }

  /// The front ends know MPI without them, and a compiler doesn't.
  std::vector<Edit> imports() const {
    const ir::Unit& unit = unitOf(original_);
    const Text text = original_.snapshot->files->read(path_).text;
    std::vector<Edit> edits;
    if (isFortran(unit.language)) {
      const flow::Facts* facts = features::factsFor(*original_.snapshot, path_);
      if (!facts) return edits;
      const std::vector<UnsetValue> unset = unsetNumbersIn(*facts, path_);
      for (const ir::Function* function : facts->program().functions) {
        const bool getsCalls = function->isMain || std::ranges::count(unset, function, &UnsetValue::function) > 0;
        if (facts->program().locate(*function).path != path_ || function->binding != ir::Binding::None || !getsCalls)
          continue;
        if (const auto use = edit::useModule(facts->program(), *function, "mpi"))
          edits.insert(edits.end(), use->begin(), use->end());
      }
      return edits;
    }
    for (const frontend::Outline& outline : outlinesOf(*original_.snapshot, unit)) {
      if (std::ranges::any_of(outline.includes, frontend::isMpiInclude, &frontend::Outline::Include::spelling))
        return edits;
    }
    const edit::Scan scan(text->bytes(), unit.language, false);
    const auto place = uint32_t(edit::afterIncludes(scan));
    return {{{path_, place, place}, "#include <mpi.h>" + std::string(edit::lineEndingOf(scan))}};
  }

  /// Inserts the calls that pass the checker's trial, and takes out again each that the program is as well off without.
  std::optional<Version> withNeededCalls(const Version& start, const inference::Restoration& proposed) const {
    std::vector<size_t> plan = vet(driver_, *start.snapshot, proposed).plan;
    const auto purposeOf = [&](size_t number) {
      return inference::purposeOf(*mpi::findRoutine(proposed.suggestions[number].function));
    };
    Version best = edited(start, proposed.together(plan));
    const auto tryWithout = [&](std::initializer_list<size_t> numbers) {
      std::vector<size_t> rest = plan;
      if (std::erase_if(rest, [&](size_t number) { return std::ranges::count(numbers, number); }) < numbers.size())
        return;
      Version version = edited(start, proposed.together(rest));
      if (!version.isNoWorseThan(best)) return;
      plan = std::move(rest);
      best = std::move(version);
    };
    const auto isFrame = [&](size_t number) {
      return isBare_ && (purposeOf(number) == Purpose::Init || purposeOf(number) == Purpose::Finalize);
    };
    // The least likely first. A call may be needed only by one that goes later.
    for (size_t before = 0; before != plan.size();) {
      before = plan.size();
      const std::vector<size_t> order(plan.rbegin(), plan.rend());
      for (const size_t number : order) {
        if (!isFrame(number)) tryWithout({number});
      }
      for (const size_t send : order) {
        for (const size_t receive : order) {
          if (purposeOf(send) == Purpose::Send && purposeOf(receive) == Purpose::Receive) tryWithout({send, receive});
        }
      }
    }
    // A program that only names MPI runs rightly as it is, unless it lacks its rank or size.
    const auto isIdentity = [&](size_t number) {
      return purposeOf(number) == Purpose::Rank || purposeOf(number) == Purpose::Size;
    };
    if (plan.empty() || (isBare_ && std::ranges::none_of(plan, isIdentity))) return std::nullopt;
    return best;
  }

  Version withCheckerCalls(Version version) const {
    for (int count = 0; count < maxFixes && !version.faults.empty(); ++count) {
      const std::optional<Fix> fix = firstInsertion(driver_, *version.snapshot, unitOf(version));
      if (!fix) break;
      Version next = edited(version, fix->edits);
      if (next.snapshot == version.snapshot) break;
      version = std::move(next);
    }
    return version;
  }

  ide::Driver& driver_;
  const Name path_;
  const bool isBare_;
  const Version original_;
};

}  // namespace

bool isSerial(const ide::Snapshot& snapshot, Name path, std::span<const Suggestion> suggestions) {
  const flow::Facts* facts = features::factsFor(snapshot, path);
  if (!facts || callsMpi(snapshot, path)) return false;
  if (std::ranges::any_of(outlinesOf(snapshot, *snapshot.sources.find(path)->unit), &frontend::Outline::mentionsMpi))
    return false;
  const std::vector<UnsetValue> unset = unsetNumbersIn(*facts, path);
  return std::ranges::none_of(suggestions, [&](const Suggestion& suggestion) {
    const auto isResult = [&](const UnsetValue& value) {
      const std::string_view result = suggestion.arguments.back();
      return lowerCase(result.substr(result.starts_with('&'))) == lowerCase(value.name);
    };
    return inference::purposeOf(*mpi::findRoutine(suggestion.function)) == Purpose::Rank &&
           suggestion.confidence >= plainlyRank && std::ranges::any_of(unset, isResult);
  });
}

Mending mend(ide::Driver& driver, const std::shared_ptr<const ide::Snapshot>& snapshot, Name path,
             const AskModel& ask) {
  return Mender(driver, snapshot, path).run(ask);
}

}  // namespace mpils::model
