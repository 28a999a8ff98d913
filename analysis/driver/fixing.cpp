#include "analysis/driver/fixing.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <set>

namespace mpils::driver {
namespace {

/// A fix may uncover findings, but not without end.
constexpr size_t roundsPerFinding = 8;

size_t hashOf(const Buffers& buffers) {
  size_t hash = 0;
  for (const auto& [path, text] : buffers) boost::hash_combine(hash, text->bytes());
  return hash;
}

class Chooser {
 public:
  Chooser(Driver& driver, const std::stop_token& stop, const FixOptions& options)
      : driver_(driver), stop_(stop), options_(options) {}

  /// Faults go first, because mending one changes what is worth improving.
  std::optional<Fix> next(const Snapshot& snapshot) {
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
        } else if (auto fix = fixFor(*finding, snapshot)) {
          return fix;
        }
      }
      findings = std::move(passedOver);
    }
    return std::nullopt;
  }

 private:
  static std::string keyOf(const Finding& finding, const Snapshot& snapshot) {
    const Location& place = finding.location;
    const Text text = snapshot.files->read(place.path).text;
    return finding.rule + place.path.str() + std::string(text ? text->slice(place.begin, place.end) : "");
  }

  std::optional<Fix> fixFor(const Finding& finding, const Snapshot& snapshot) {
    std::vector<Fix> fixes = driver_.verifiedFixes(snapshot, finding, stop_);
    std::erase_if(fixes, [&](const Fix& fix) {
      return std::ranges::any_of(fix.edits, [&](const Edit& edit) {
        if (!options_.onlyIn.empty()) return edit.where.path != options_.onlyIn;
        return !snapshot.report(edit.where.path) && snapshot.project->exclusions().isExcluded(edit.where.path.str());
      });
    });
    if (const auto safe = std::ranges::find_if(fixes, &Fix::safe); safe != fixes.end()) return std::move(*safe);
    if (options_.includeUnsafe && !fixes.empty()) return std::move(fixes.front());
    unfixed_.insert(keyOf(finding, snapshot));
    return std::nullopt;
  }

  Driver& driver_;
  const std::stop_token& stop_;
  const FixOptions& options_;
  std::set<std::string> unfixed_;
};

}  // namespace

Fixed fixAll(Driver& driver, Request request, const FixOptions& options) {
  Fixed fixed{.snapshot = driver.analyse(request)};
  if (!fixed.snapshot) return fixed;
  size_t maxRounds = 0;
  for (const FileReport& report : fixed.snapshot->reports) maxRounds += roundsPerFinding * report.findings.size();

  Chooser chooser(driver, request.stop, options);
  std::set<size_t> statesSeen{hashOf(request.buffers)};
  while (fixed.snapshot && fixed.count < maxRounds) {
    const std::optional<Fix> fix = chooser.next(*fixed.snapshot);
    if (!fix) break;
    const Buffers changes = applyEdits(*fixed.snapshot->files, fix->edits).value();
    for (const auto& [path, text] : changes) request.buffers[path] = text;
    if (!statesSeen.insert(hashOf(request.buffers)).second) break;
    for (const auto& [path, text] : changes) {
      fixed.changes.try_emplace(path, fixed.snapshot->files->read(path).text).first->second.after = text;
    }
    ++fixed.count;
    request.earlier = fixed.snapshot;
    fixed.snapshot = driver.analyse(request);
  }
  return fixed;
}

}  // namespace mpils::driver
