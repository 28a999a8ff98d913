#include <map>
#include <ostream>

#include "analysis/base/finding_names.h"
#include "analysis/base/paths.h"
#include "protocol/json.h"
#include "protocol/uri.h"
#include "server/reports/formats.h"

namespace mpils::reports {
namespace {

using protocol::Json;

Json messageOf(std::string_view text) { return {{"text", text}}; }

Json artifactOf(Name path, const std::string& root) {
  const CheckoutPath shown = checkoutPathOf(path);
  if (shown.root != root || shown.relative.starts_with('/')) return {{"uri", protocol::uriOf(path.str())}};
  return {{"uri", protocol::percentEncoded(shown.relative)}, {"uriBaseId", "SRCROOT"}};
}

Json regionOf(const Files& files, const Location& location) {
  const auto [begin, end] = rangeOf(files, location);
  return {{"startLine", begin.line}, {"startColumn", begin.column}, {"endLine", end.line}, {"endColumn", end.column}};
}

Json locationOf(const Files& files, const Location& location, const std::string& root) {
  return {{"physicalLocation",
           {{"artifactLocation", artifactOf(location.path, root)}, {"region", regionOf(files, location)}}}};
}

Json fixOf(const Files& files, const Fix& fix, const std::string& root) {
  std::map<Name, Json> replacements;
  for (const Edit& edit : fix.edits) {
    replacements[edit.where.path].push_back(
        {{"deletedRegion", regionOf(files, edit.where)}, {"insertedContent", messageOf(edit.text)}});
  }
  Json changes = Json::array();
  for (auto& [path, list] : replacements)
    changes.push_back({{"artifactLocation", artifactOf(path, root)}, {"replacements", std::move(list)}});
  return {{"description", messageOf(fix.title)}, {"artifactChanges", std::move(changes)}};
}

Json resultOf(const Files& files, const Finding& finding, const std::string& root) {
  Json result{{"ruleId", nameOf(finding.rule)},
              {"level", isAlarm(finding) ? nameOf(finding.severity) : "note"},
              {"message", messageOf(finding.message)},
              {"locations", Json::array({locationOf(files, finding.location, root)})}};
  for (int id = 0; const Related& related : finding.related) {
    Json location = locationOf(files, related.location, root);
    location["id"] = id++;
    location["message"] = messageOf(related.message);
    result["relatedLocations"].push_back(std::move(location));
  }
  for (const Fix& fix : finding.fixes) result["fixes"].push_back(fixOf(files, fix, root));
  return result;
}

Json toolDescription() {
  Json descriptors = Json::array();
  for (const rules::Rule& rule : rules::allRules()) {
    descriptors.push_back({{"id", nameOf(rule.id)},
                           {"shortDescription", messageOf(rule.what)},
                           {"fullDescription", messageOf(rule.why)},
                           {"help", messageOf(rule.remedy)},
                           {"properties", {{"tags", Json::array({nameOf(rule.family)})}}}});
  }
  return {{"driver", {{"name", "mpils"}, {"version", MPILS_VERSION}, {"rules", std::move(descriptors)}}}};
}

}  // namespace

void writeSarif(std::ostream& out, std::span<const CheckedFile> files) {
  const std::string root = files.empty() ? normalisedPath(".").str() : checkoutPathOf(files.front().report.path).root;
  Json results = Json::array();
  Json notifications = Json::array();
  bool hasSucceeded = true;
  for (const auto& [report, sources] : files) {
    for (const Finding& finding : report.findings) results.push_back(resultOf(*sources, finding, root));
    const bool hasFailed = report.status == ide::Status::Failed;
    hasSucceeded &= !hasFailed;
    for (const std::string& note : report.notes) {
      const Json location{{"physicalLocation", {{"artifactLocation", artifactOf(report.path, root)}}}};
      notifications.push_back({{"level", hasFailed ? "error" : "note"},
                               {"message", messageOf(note)},
                               {"locations", Json::array({location})}});
    }
  }
  const std::string rootUri = protocol::uriOf(root.ends_with('/') ? root : root + '/');
  const Json invocation{{"executionSuccessful", hasSucceeded},
                        {"toolExecutionNotifications", std::move(notifications)}};
  const Json run{{"tool", toolDescription()},
                 {"columnKind", "unicodeCodePoints"},
                 {"originalUriBaseIds", {{"SRCROOT", {{"uri", rootUri}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", std::move(results)}};
  out << protocol::serialise({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                              {"version", "2.1.0"},
                              {"runs", Json::array({run})}},
                             2)
      << '\n';
}

}  // namespace mpils::reports
