// Fixes before their trial, and which of them may be tried and applied together.
#pragma once

#include <map>
#include "analysis/ide/snapshot.h"
#include "analysis/rules/proof/proof.h"

namespace mpils::ide {

struct Proposal {
  const Finding* finding = nullptr;
  Fix fix;
  std::vector<Location> grounds;  ///< See Prover::groundsOf.
};

/// For one thread.
class Proposer {
 public:
  explicit Proposer(const Snapshot& snapshot) : snapshot_(snapshot) {}

  /// Best first. Throws if mpils has a bug.
  std::vector<Proposal> proposalsFor(const Finding& finding);
  /// Gives none instead of throwing.
  std::vector<Proposal> attempt(const Finding& finding);

 private:
  const Snapshot& snapshot_;
  std::map<const rules::Analysis*, rules::Prover> provers_;
};

/// Proposals of which none edits what another edits or rests on.
class Batch {
 public:
  /// False if it doesn't fit.
  bool add(const Proposal& proposal);
  const std::vector<const Proposal*>& members() const { return members_; }

 private:
  std::vector<const Proposal*> members_;
};

std::vector<Edit> editsOf(std::span<const Proposal* const> proposals);

}  // namespace mpils::ide
