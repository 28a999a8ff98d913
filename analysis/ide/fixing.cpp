#include "analysis/ide/fixing.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <set>

#include <deque>
#include "analysis/ide/proposals.h"
#include "analysis/ide/reports.h"

namespace mpils::ide {
namespace {

/// A fix may uncover findings, but not without end.
constexpr size_t roundsPerFinding = 8;

size_t hashOf(const Buffers& buffers) {
  size_t hash = 0;
  for (const auto& [path, text] : buffers) boost::hash_combine(hash, text->bytes());
  return hash;
}

/// The other names that a file has among those that were read: links of either kind.
std::vector<Name> aliasesOf(Name path, const Snapshot& snapshot) {
  const Text text = snapshot.files->read(path).text;
  const auto isAlias = [&](Name other) {
    std::error_code ignored;
    return other != path && sameText(text, snapshot.files->read(other).text) &&
           std::filesystem::equivalent(path.str(), other.str(), ignored);
  };
  std::set<Name> aliases;
  for (const auto& [source, each] : snapshot.sources.all()) {
    for (const auto& [input, unused] : each.parsed->inputs) {
      if (isAlias(input)) aliases.insert(input);
    }
  }
  return {aliases.begin(), aliases.end()};
}

/// Under another name the file may be part of another program, or see other headers.
bool holdsUnderEveryName(Finding finding, const Snapshot& snapshot) {
  return std::ranges::all_of(aliasesOf(finding.location.path, snapshot), [&](Name alias) {
    finding.location.path = alias;
    return std::ranges::all_of(snapshot.analysesAt(finding.location),
                               [&](const rules::Analysis* analysis) { return claims(*analysis, finding); });
  });
}

class Chooser {
 public:
  Chooser(Driver& driver, const std::stop_token& stop, const FixOptions& options, std::set<Name>& spared)
      : driver_(driver), stop_(stop), options_(options), spared_(spared) {}

  /// Faults go first, because mending one changes what is worth improving.
  std::vector<Proposal> next(const Snapshot& snapshot) {
    Proposer proposer(snapshot);
    std::vector<const Finding*> findings;
    for (const FileReport& report : snapshot.reports) {
      for (const Finding& finding : report.findings) findings.push_back(&finding);
    }
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    // A finding without a fix is passed over until the end, when other fixes may have given it one.
    for (const bool isSecondChance : {false, true}) {
      std::vector<const Finding*> passedOver;
      for (const Finding* finding : findings) {
        if (!isSecondChance && unfixed_.contains(keyOf(*finding, snapshot))) {
          passedOver.push_back(finding);
        } else if (const auto fix = fixFor(*finding, proposer, snapshot)) {
          return withCompanions(*fix, findings, proposer, snapshot);
        }
      }
      findings = std::move(passedOver);
    }
    return {};
  }

 private:
  static std::string keyOf(const Finding& finding, const Snapshot& snapshot) {
    const Location& place = finding.location;
    const Text text = snapshot.files->read(place.path).text;
    return nameOf(finding.rule) + place.path.str() + std::string(text ? text->slice(place.begin, place.end) : "");
  }

  bool mayEdit(Name path, const Snapshot& snapshot) const {
    if (!options_.onlyIn.empty()) return path == options_.onlyIn;
    return options_.mayEdit ? options_.mayEdit(path) : !snapshot.project->exclusions().isExcluded(path.str());
  }

  /// Best first.
  std::vector<Proposal> wantedProposals(const Finding& finding, Proposer& proposer, const Snapshot& snapshot) const {
    std::vector<Proposal> proposals = proposer.attempt(finding);
    std::ranges::stable_partition(proposals, [](const Proposal& each) { return each.fix.safe; });
    if (!options_.includeUnsafe) std::erase_if(proposals, [](const Proposal& each) { return !each.fix.safe; });
    if (!proposals.empty() && !holdsUnderEveryName(finding, snapshot)) proposals.clear();
    return proposals;
  }

  /// A file that it edits and may not, or nothing.
  Name barredFileOf(const Fix& fix, const Snapshot& snapshot) const {
    const auto barred =
        std::ranges::find_if(fix.edits, [&](const Edit& edit) { return !mayEdit(edit.where.path, snapshot); });
    return barred == fix.edits.end() ? Name() : barred->where.path;
  }

  std::optional<Proposal> fixFor(const Finding& finding, Proposer& proposer, const Snapshot& snapshot) {
    std::set<Name> refused;
    for (Proposal& proposal : wantedProposals(finding, proposer, snapshot)) {
      if (!driver_.objectionTo(snapshot, std::array<const Proposal*, 1>{&proposal}, stop_).empty()) continue;
      const Name barred = barredFileOf(proposal.fix, snapshot);
      if (barred.empty()) return std::move(proposal);
      refused.insert(barred);
    }
    spared_.merge(refused);
    unfixed_.insert(keyOf(finding, snapshot));
    return std::nullopt;
  }

  /// Adds the best fixes of the rule's other findings, as far as they pass together. Else each would cost an analysis.
  std::vector<Proposal> withCompanions(const Proposal& first, std::span<const Finding* const> findings,
                                       Proposer& proposer, const Snapshot& snapshot) {
    std::deque<Proposal> candidates;
    Batch batch;
    batch.add(first);
    // Under another name, the same file would be edited twice.
    std::map<Name, bool> isDistinct{{first.fix.edits.front().where.path, true}};
    const auto isInDistinctFile = [&](const Edit& edit) {
      const auto [entry, isNew] = isDistinct.try_emplace(edit.where.path);
      if (isNew) entry->second = aliasesOf(edit.where.path, snapshot).empty();
      return entry->second;
    };
    for (const Finding* finding : findings) {
      if (candidates.size() >= companionsWorthTrying_) break;
      if (finding == first.finding || finding->rule != first.finding->rule ||
          unfixed_.contains(keyOf(*finding, snapshot)))
        continue;
      std::vector<Proposal> proposals = wantedProposals(*finding, proposer, snapshot);
      if (!proposals.empty() && barredFileOf(proposals.front().fix, snapshot).empty() &&
          std::ranges::all_of(proposals.front().fix.edits, isInDistinctFile))
        batch.add(candidates.emplace_back(std::move(proposals.front())));
    }
    std::span<const Proposal* const> members = batch.members();
    while (members.size() > 1 && !driver_.objectionTo(snapshot, members, stop_).empty())
      members = members.first(members.size() / 2);
    constexpr size_t growth = 16;
    if (!candidates.empty()) companionsWorthTrying_ = growth * members.size();
    std::vector<Proposal> chosen;
    for (const Proposal* member : members) chosen.push_back(*member);
    return chosen;
  }

  Driver& driver_;
  const std::stop_token& stop_;
  const FixOptions& options_;
  std::set<Name>& spared_;
  std::set<std::string> unfixed_;
  size_t companionsWorthTrying_ = SIZE_MAX;
};

}  // namespace

Fixed fixAll(Driver& driver, Request request, const FixOptions& options) {
  Fixed fixed{.snapshot = driver.analyse(request)};
  if (!fixed.snapshot) return fixed;
  size_t maxRounds = 0;
  for (const FileReport& report : fixed.snapshot->reports) maxRounds += roundsPerFinding * report.findings.size();

  Chooser chooser(driver, request.stop, options, fixed.spared);
  std::set<size_t> statesSeen{hashOf(request.buffers)};
  while (fixed.snapshot && fixed.count < maxRounds) {
    const std::vector<Proposal> chosen = chooser.next(*fixed.snapshot);
    if (chosen.empty()) break;
    std::vector<Edit> edits;
    for (const Proposal& each : chosen) std::ranges::copy(each.fix.edits, std::back_inserter(edits));
    const Buffers changes = applyEdits(*fixed.snapshot->files, edits).value();
    std::map<Name, Text> recorded;
    for (const auto& [path, text] : changes) {
      Name name = path;
      request.buffers[path] = text;
      for (const Name alias : aliasesOf(path, *fixed.snapshot)) {
        request.buffers[alias] = text;
        if (fixed.changes.contains(alias)) name = alias;
      }
      recorded[name] = text;
    }
    if (!statesSeen.insert(hashOf(request.buffers)).second) break;
    for (const auto& [path, text] : recorded) {
      fixed.changes.try_emplace(path, fixed.snapshot->files->read(path).text).first->second.after = text;
    }
    fixed.count += chosen.size();
    request.earlier = fixed.snapshot;
    fixed.snapshot = driver.analyse(request);
  }
  return fixed;
}

}  // namespace mpils::ide
