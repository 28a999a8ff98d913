#include "analysis/rules/data/halo_findings.h"

#include <algorithm>

#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using fields::HaloFault;
using Kind = HaloFault::Kind;

std::string arrayOf(const Context& context, const HaloFault& fault) {
  const ir::Site read = fault.ghost->read->site;
  return nameOf(context.program, *read.function, *read.expr);
}

ir::Site placeOf(const fields::Trace& trace, const HaloFault& fault) {
  if (fault.kind == Kind::Missing || fault.kind == Kind::Once) return fault.ghost->read->site;
  return fault.kind == Kind::TooEarly || fault.kind == Kind::OtherFilled
             ? fields::siteBeside(trace, *fault.culprit, *fault.ghost->sweep)
             : fault.culprit->site;
}

std::string describeMissing(const Context& context, const HaloFinding& finding) {
  const fields::Trace& trace = fields::traceOf(context.facts);
  const HaloFault& fault = finding.first();
  const std::string ends = !finding.lacks(true)    ? "the lower end"
                           : !finding.lacks(false) ? "the upper end"
                                                   : "both ends";
  const std::string text =
      "At " + ends + " of a rank's block this reads ghost cells of '" + arrayOf(context, fault) + "', which ";
  const auto lineOfSite = [&](ir::Site site) { return lineOf(context, context.program.locate(site), finding.site); };
  uint32_t loop = fault.ghost->edge.event->repetition;
  while (trace.repetitions[loop].outer != 0) loop = trace.repetitions[loop].outer;
  const std::string culprit = loop == 0 ? "the program" : "the loop on " + lineOfSite(trace.repetitions[loop].test);
  const std::string exchange =
      fault.culprit ? lineOfSite(fields::siteBeside(trace, *fault.culprit, *fault.ghost->sweep)) : "";
  if (fault.kind == Kind::Once) return text + exchange + " exchanges once, before " + culprit + " changes the field";
  return text + culprit + " never exchanges with the neighbouring rank" +
         (fault.culprit ? ": " + exchange + " fills only those at the other end" : "");
}

std::string describe(const Context& context, const HaloFinding& finding) {
  const HaloFault& fault = finding.first();
  const auto lineOfSite = [&](ir::Site site) { return lineOf(context, context.program.locate(site), finding.site); };
  const std::string array = "'" + arrayOf(context, fault) + "'";
  const std::string stencil = "the stencil on " + lineOfSite(fault.ghost->read->site);
  switch (fault.kind) {
    case Kind::Missing:
    case Kind::Once: return describeMissing(context, finding);
    case Kind::TooEarly:
      return "The ghost cells that this fills are stale when " + stencil + " reads them from " + array + ": " +
             lineOfSite(fault.ghost->edge.event->site) + " has computed new values since. Is it given the wrong array?";
    case Kind::OtherFilled:
      return "This fills ghost cells that nothing reads, while those of " + array + ", which " + stencil +
             " reads, are never exchanged";
    case Kind::TooNarrow: {
      const int64_t depth =
          std::ranges::max(finding.faults, {}, [](auto* each) { return each->ghost->depth; })->ghost->depth;
      return "This fills too few layers of ghost cells: " + stencil + " reads " + std::to_string(depth) +
             " beyond a rank's block of " + array;
    }
    case Kind::TooShort:
      return "This fills only part of the edge of ghost cells that " + stencil + " reads from " + array;
    case Kind::NoCorners:
      return "This leaves out the corners of the ghost cells, which " + stencil + " reads from " + array;
    case Kind::IntoInterior:
      return "This message overwrites cells of " + array +
             " that the rank computes itself, and not the ghost cells beside them, which " + stencil + " reads";
    case Kind::Swapped:
      return "The ghost cells of " + array + " are swapped: this fills those at the " +
             (fault.ghost->outward < 0 ? "lower" : "upper") + " end from the rank that borders on the other end";
    case Kind::NotPacked:
      return "The edge of " + array + " is left out of this buffer, though its ghost cells are unpacked from it for " +
             stencil;
    case Kind::GhostsSent:
      return "This sends ghost cells of " + array + ", not the edge that the rank computes, so " + stencil +
             " never sees a neighbour's values";
    case Kind::OtherSent:
      return "This sends the edge of another array than " + array + ", whose ghost cells it fills for " + stencil;
  }
  return {};
}

}  // namespace

bool HaloFinding::lacks(bool isAbove) const {
  return std::ranges::any_of(faults, [&](const HaloFault* fault) { return (fault->ghost->outward > 0) == isAbove; });
}

std::vector<HaloFinding> haloFindings(const Context& context) {
  std::vector<HaloFinding> findings;
  for (const HaloFault& fault : fields::haloFaultsOf(context.facts)) {
    const ir::Site site = placeOf(fields::traceOf(context.facts), fault);
    const auto known = std::ranges::find_if(findings, [&](const HaloFinding& each) {
      return each.site == site || arrayOf(context, each.first()) == arrayOf(context, fault);
    });
    const bool isMissing = fault.kind == Kind::Missing || fault.kind == Kind::Once;
    const HaloFinding finding{isMissing ? RuleId::MissingHaloExchange : RuleId::WrongHaloExchange, site, {&fault}};
    if (known == findings.end()) {
      findings.push_back(finding);
    } else if (known->first().kind == fault.kind) {
      known->faults.push_back(&fault);
    } else if (known->first().kind < fault.kind && fault.kind != Kind::TooShort && fault.kind != Kind::NoCorners) {
      // What is wrong with a message explains the ghosts that stay stale.
      *known = finding;
    }
  }
  return findings;
}

std::optional<HaloFinding> haloFindingAt(const Context& context, ir::Site site) {
  for (HaloFinding& finding : haloFindings(context)) {
    if (finding.site == site) return std::move(finding);
  }
  return std::nullopt;
}

void reportHalos(const Context& context, RuleId rule, std::vector<Detection>& found) {
  for (const HaloFinding& finding : haloFindings(context)) {
    if (finding.rule != rule) continue;
    Detection& detection = report(found, finding.site, Severity::Warning, describe(context, finding));
    const fields::Ghost& ghost = *finding.first().ghost;
    const bool isAtRead = finding.site == ghost.read->site;
    detection.finding.related.push_back(
        {context.program.locate(isAtRead ? ghost.edge.event->site : ghost.read->site),
         isAtRead ? "the neighbour's values change here" : "the ghost cells are read here"});
  }
}

}  // namespace mpils::rules
