// The faults of halos as findings: one for each cause, placed where it can be mended.
#pragma once

#include "analysis/fields/halo_faults.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

struct HaloFinding {
  RuleId rule{};
  ir::Site site;
  std::vector<const fields::HaloFault*> faults;  ///< Of one kind.

  const fields::HaloFault& first() const { return *faults.front(); }
  bool lacks(bool isAbove) const;
};

std::vector<HaloFinding> haloFindings(const Context& context);
/// The one behind a detection.
std::optional<HaloFinding> haloFindingAt(const Context& context, ir::Site site);
void reportHalos(const Context& context, RuleId rule, std::vector<Detection>& found);

}  // namespace mpils::rules
