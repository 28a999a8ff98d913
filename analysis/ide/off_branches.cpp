#include "analysis/ide/off_branches.h"

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <map>
#include <ranges>

#include "analysis/base/lexer.h"
#include "analysis/base/parallel.h"
#include "analysis/edit/directives.h"
#include "analysis/frontend/guards.h"
#include "analysis/ide/switches.h"
#include "analysis/workspace/fragments.h"

namespace mpils::ide {
namespace {

struct Variant {
  Name path;
  Switches switches;
  std::vector<std::pair<Location, Switches>> calls;
  /// A branch with an alternative may go with other types, which a file or flag that isn't switched would give.
  bool mayChangeTypes = false;
};

/// Whether it has an `#else`, or the same routine takes the same first argument under other conditions.
bool hasAlternative(const edit::Directives& file, const frontend::Outline& outline, const ir::LostCall& call) {
  const std::string_view text = file.scan().text();
  const edit::Conditions& conditions = file.conditionsAt(call.location.begin);
  const auto hasElse = [&](const edit::Branch& branch) {
    return branch.begin <= call.location.begin && call.location.begin < branch.end &&
           std::ranges::count(file.branches(), branch.group, &edit::Branch::group) > 1 &&
           branch.conditions == conditions;
  };
  const auto openingAt = [&](uint32_t begin) {
    std::string opening = lowerCase(text.substr(begin, text.find(',', begin) - begin));
    std::erase_if(opening, [](char letter) { return !isWordCharacter(letter); });
    return opening;
  };
  const auto isTwin = [&](const frontend::Outline::Call& other) {
    return other.routine == call.routine && file.conditionsAt(other.begin) != conditions &&
           openingAt(other.begin) == openingAt(call.location.begin);
  };
  return std::ranges::any_of(file.branches(), hasElse) || std::ranges::any_of(outline.mpiCalls, isTwin);
}

void addCalls(const edit::Directives& file, const std::vector<const ir::LostCall*>& calls,
              const std::vector<std::string>& flags, Variant& variant) {
  const frontend::Outline outline = frontend::outlineOf(file.scan().text(), file.isFortran());
  const auto givesValue = [](const auto& each) { return each.second.find('=') != std::string::npos; };
  for (const ir::LostCall* lost : calls) {
    Switches own = switchesFor(file.conditionsAt(lost->location.begin), flags);
    const auto clashes = [&](const auto& each) {
      return variant.switches.contains(each.first) && variant.switches.at(each.first) != each.second;
    };
    if (own.empty() || std::ranges::any_of(own, clashes)) continue;
    variant.switches.insert(own.begin(), own.end());
    variant.mayChangeTypes =
        variant.mayChangeTypes || std::ranges::any_of(own, givesValue) || hasAlternative(file, outline, *lost);
    variant.calls.emplace_back(lost->location, std::move(own));
  }
}

/// `claimed` are the files that have been switched on already: one includer is enough for a header.
Variant variantOf(const Snapshot& snapshot, const ir::Unit& unit, const std::vector<Name>& targets,
                  std::set<Name>& claimed) {
  Variant variant{unit.path};
  std::map<Name, std::vector<const ir::LostCall*>> byFile;
  for (const ir::LostCall& lost : unit.lostCalls) {
    const Name path = lost.location.path;
    const bool isWanted = std::ranges::binary_search(targets, unit.path) || std::ranges::binary_search(targets, path);
    if (lost.reason == ir::LostCall::Reason::Inactive && isWanted && !claimed.contains(path))
      byFile[path].push_back(&lost);
  }
  if (byFile.empty() || workspace::isFragment(snapshot.sources, unit.path)) return variant;
  for (const auto& [path, calls] : byFile) {
    claimed.insert(path);
    const auto file = edit::directivesOf(snapshot.files->read(path).text, unit.language);
    addCalls(*file, calls, snapshot.project->workspace().requestFor(unit.path, {}).flags, variant);
  }
  return variant;
}

std::vector<std::string> flagsOf(const Switches& switches) {
  const auto flags = std::views::values(switches);
  return {flags.begin(), flags.end()};
}

std::vector<Finding> findingsOf(const Variant& variant, const std::shared_ptr<const ir::Unit>& unit,
                                const Files& files) {
  std::vector<Finding> findings;
  const workspace::LinkOptions options{.readSource = [&](Name path) { return files.read(path).text; }};
  for (const ir::Program& program : workspace::link({&unit, 1}, options)) {
    for (Finding& finding : rules::checkSingleCalls(program)) {
      const auto call = std::ranges::find_if(variant.calls, [&](const auto& each) {
        return finding.location.path == each.first.path && finding.location.contains(each.first.begin);
      });
      const bool restsOnTypes = finding.rule == RuleId::BufferTypeMismatch || finding.rule == RuleId::BufferOverflow;
      if (call == variant.calls.end() || (restsOnTypes && variant.mayChangeTypes)) continue;
      finding.severity = std::max(finding.severity, Severity::Warning);
      finding.message += " (in a build with `" + boost::join(flagsOf(call->second), " ") + "`)";
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace

std::vector<Finding> checkOffBranches(const Snapshot& snapshot, const std::vector<Name>& targets,
                                      workspace::Parser& parser, unsigned jobs, const std::stop_token& stop) {
  std::vector<Variant> variants;
  std::set<Name> claimed;
  for (const auto& [path, source] : snapshot.sources.all()) {
    if (!source.unit) continue;
    Variant variant = variantOf(snapshot, *source.unit, targets, claimed);
    if (!variant.calls.empty()) variants.push_back(std::move(variant));
  }
  std::vector<std::vector<Finding>> found(variants.size());
  forEachIndex(variants.size(), jobs, [&](size_t index) {
    if (stop.stop_requested()) return;
    const Name path = variants[index].path;
    const std::vector<std::string> flags = flagsOf(variants[index].switches);
    auto parsed = parser.recall(path, *snapshot.project, *snapshot.files, flags);
    workspace::Sources sources = snapshot.sources;
    sources.set(path, parsed ? std::move(parsed) : parser.parse(path, *snapshot.project, *snapshot.files, flags));
    sources.resolve(snapshot.project->settings());
    if (const auto& unit = sources.find(path)->unit) found[index] = findingsOf(variants[index], unit, *snapshot.files);
  });
  const auto all = std::views::join(found);
  return {all.begin(), all.end()};
}

}  // namespace mpils::ide
