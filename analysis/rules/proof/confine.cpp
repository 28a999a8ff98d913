#include "analysis/rules/proof/confine.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "analysis/rules/proof/builds.h"

namespace mpils::rules {
namespace {

edit::Conditions without(const edit::Conditions& all, const edit::Conditions& some) {
  edit::Conditions rest;
  std::ranges::set_difference(all, some, std::inserter(rest, rest.end()));
  std::erase_if(rest, [](const edit::Term& term) { return edit::presenceOf({term}, {}) == edit::Presence::Always; });
  return rest;
}

bool needsMpi(std::string_view text) { return boost::icontains(text, "mpi_"); }

}  // namespace

Confinement confine(const ir::Program& program, const ir::Site& call, Fix& fix) {
  const auto file = directivesOf(program, *call.function);
  if (!file || file->branches().empty()) return Confinement::Exact;
  const Location place = program.locate(call);
  const SourceText& text = *program.source(place.path);
  const edit::Conditions& wanted = file->conditionsAt(place.begin);
  Confinement worst = Confinement::Exact;
  for (Edit& edit : fix.edits) {
    if (edit.where.path != place.path) continue;
    const edit::Conditions& present = file->conditionsAt(edit.where.begin);
    const edit::Conditions lacking = without(wanted, present);
    const std::string_view old = text.slice(edit.where.begin, edit.where.end);
    const bool addsLines =
        old.empty() && file->scan().lineStart(edit.where.begin) == edit.where.begin && edit.text.ends_with('\n');
    const bool isWrapped = addsLines && !lacking.empty();
    if (isWrapped) {
      const std::string lineEnd(text.lineEnding());
      edit.text = edit::spell(lacking) + lineEnd + edit.text + "#endif" + lineEnd;
    }
    const bool isExact = (isWrapped || lacking.empty()) && without(present, wanted).empty() &&
                         present == file->conditionsAt(edit.where.end);
    const bool breaksOthers = !isWrapped && !lacking.empty() && needsMpi(edit.text) && !needsMpi(old) &&
                              !needsMpi(text.line(text.lineOf(edit.where.begin)));
    worst = std::max(worst, isExact ? Confinement::Exact : breaksOthers ? Confinement::Broken : Confinement::Uneven);
  }
  return worst;
}

}  // namespace mpils::rules
