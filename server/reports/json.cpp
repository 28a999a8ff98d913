#include "server/reports/json.h"

#include <ostream>

#include "analysis/base/finding_names.h"
#include "protocol/json.h"
#include "server/reports/formats.h"

namespace mpils::reports {
namespace {

using protocol::Json;

Json rangeToJson(const Files& files, const Location& location) {
  const auto [begin, end] = rangeOf(files, location);
  return {{"line", begin.line}, {"column", begin.column}, {"endLine", end.line}, {"endColumn", end.column}};
}

Json placeToJson(const Files& files, const Location& location, const char* key, const std::string& text) {
  return {{"path", displayPath(location.path)}, {"range", rangeToJson(files, location)}, {key, text}};
}

Json findingToJson(const Files& files, const Finding& finding) {
  Json related = Json::array();
  for (const Related& other : finding.related)
    related.push_back(placeToJson(files, other.location, "message", other.message));
  Json fixes = Json::array();
  for (const Fix& fix : finding.fixes) {
    fixes.push_back({{"title", fix.title}, {"safe", fix.safe}, {"edits", editsToJson(files, fix.edits)}});
  }
  return {{"rule", nameOf(finding.rule)},         {"family", nameOf(finding.family)},
          {"severity", nameOf(finding.severity)}, {"origin", nameOf(finding.origin)},
          {"message", finding.message},           {"range", rangeToJson(files, finding.location)},
          {"related", std::move(related)},        {"fixes", std::move(fixes)}};
}

}  // namespace

Json editsToJson(const Files& files, std::span<const Edit> edits) {
  Json result = Json::array();
  for (const Edit& edit : edits) result.push_back(placeToJson(files, edit.where, "text", edit.text));
  return result;
}

void writeJson(std::ostream& out, std::span<const CheckedFile> files) {
  Json entries = Json::array();
  for (const auto& [report, sources] : files) {
    Json diagnostics = Json::array();
    for (const Finding& finding : report.findings) diagnostics.push_back(findingToJson(*sources, finding));
    Json unchecked = Json::array();
    for (const ide::UncheckedCall& call : report.unchecked)
      unchecked.push_back({{"range", rangeToJson(*sources, call.location)}, {"reason", call.reason}});
    entries.push_back({{"path", displayPath(report.path)},
                       {"status", nameOf(report.status)},
                       {"notes", report.notes},
                       {"calls", {{"total", report.callCount}, {"checked", report.checkedCount()}}},
                       {"unchecked", std::move(unchecked)},
                       {"diagnostics", std::move(diagnostics)}});
  }
  out << protocol::serialise({{"version", 1}, {"files", std::move(entries)}}, 2) << '\n';
}

}  // namespace mpils::reports
