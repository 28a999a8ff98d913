#include "analysis/ide/proposals.h"

#include <algorithm>
#include "analysis/base/hash.h"
#include "analysis/ide/reports.h"
#include "analysis/store/culprit.h"

namespace mpils::ide {

namespace {

bool overlap(const Location& left, const Location& right) {
  return left.path == right.path && left.begin < right.end && right.begin < left.end;
}

bool disturbs(const Proposal& one, const Proposal& other) {
  return std::ranges::any_of(one.fix.edits, [&](const Edit& edit) {
    // Two fixes that need the same declaration must not both add it.
    const auto clashes = [&](const Edit& theirs) { return theirs == edit || overlap(edit.where, theirs.where); };
    return std::ranges::any_of(other.fix.edits, clashes) ||
           std::ranges::any_of(other.grounds, [&](const Location& ground) { return overlap(edit.where, ground); });
  });
}

}  // namespace

std::vector<Proposal> Proposer::proposalsFor(const Finding& finding) {
  std::vector<Proposal> proposals;
  for (const auto& analysis : snapshot_.analyses) {
    const rules::Detection* detection = findDetection(*analysis, finding);
    if (!detection) continue;
    rules::Prover& prover = provers_.try_emplace(analysis.get(), analysis->context()).first->second;
    const uint64_t code = detection->site ? detection->site.function->contents.hash : 0;
    worker::attempt({mix(code, static_cast<uint64_t>(finding.rule)), Name("a fix of " + nameOf(finding.rule))}, [&] {
      for (Fix& fix : prover.fixesOf(*detection)) {
        std::vector<Location> grounds = prover.groundsOf(*detection, fix);
        proposals.push_back({&finding, std::move(fix), std::move(grounds)});
      }
    });
    break;
  }
  return proposals;
}

std::vector<Proposal> Proposer::attempt(const Finding& finding) {
  try {
    return proposalsFor(finding);
  } catch (const std::exception&) {
    return {};
  }
}

bool Batch::add(const Proposal& proposal) {
  const bool fits = std::ranges::none_of(members_, [&](const Proposal* member) {
    return member->finding == proposal.finding || disturbs(*member, proposal) || disturbs(proposal, *member);
  });
  if (fits) members_.push_back(&proposal);
  return fits;
}

std::vector<Edit> editsOf(std::span<const Proposal* const> proposals) {
  std::vector<Edit> edits;
  for (const Proposal* proposal : proposals) std::ranges::copy(proposal->fix.edits, std::back_inserter(edits));
  return edits;
}

}  // namespace mpils::ide
