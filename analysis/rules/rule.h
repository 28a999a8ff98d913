// A rule is one file: its documentation, its check and the list of its fixes. It registers itself.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/base/finding.h"
#include "analysis/ir/program.h"
#include "analysis/ranks/report.h"

namespace mpils::flow {
class Facts;
}
namespace mpils::ranks {
class Monitor;
}

namespace mpils::rules {

struct Context {
  const ir::Program& program;
  const flow::Facts& facts;
  const ranks::Report& runs;
};

/// A finding that still points into the IR, which its fixes need.
struct Detection {
  Finding finding;  ///< A check leaves `rule` and `family` empty, and `location` too if it is that of `site`.
  ir::Site site;
  std::vector<ir::Site> partners;
  const ranks::Fault* fault = nullptr;  ///< Set if a rank run showed it.
};

/// Proposes fixes, best first. The driver verifies each before anyone sees it.
using Fixer = std::vector<Fix> (*)(const Context&, const Detection&);

struct Rule {
  RuleId id;
  Family family;
  std::string_view what;
  std::string_view why;
  std::string_view example;  ///< Statements that show the fault.
  std::string_view remedy;   ///< How to mend it, and whether the fix is safe.
  /// Finds it from flow facts and finished runs. What a run has reported at the same call is dropped.
  void (*check)(const Context&, std::vector<Detection>&) = nullptr;
  /// Finds it during a rank run.
  std::unique_ptr<ranks::Monitor> (*monitor)() = nullptr;
  ranks::Basis basis = ranks::Basis::Program;  ///< Of what the monitor finds.
  /// Best first.
  std::array<Fixer, 4> fixes{};
};

/// `const Registration registration{Rule{...}};` at the end of a rule's file.
struct Registration {
  explicit Registration(const Rule& rule);
};

/// Sorted by name.
std::span<const Rule> allRules();
const Rule& ruleOf(RuleId id);
/// What the rule's `check` finds, with `rule`, `family` and `location` filled in.
std::vector<Detection> detect(const Rule& rule, const Context& context);
/// For today's build alone. See Prover.
std::vector<Fix> proposeFixes(const Context& context, const Detection& detection);

}  // namespace mpils::rules
