#include "server/lsp/state.h"

#include <filesystem>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "protocol/json.h"
#include "protocol/uri.h"

namespace mpils::lsp {
namespace {

using protocol::Json;

constexpr int unnecessaryTag = 1;

/// The rule reference that was installed with mpils, or nothing.
const std::string& referenceUri() {
  static const std::string uri = [] {
    const Name path = normalisedPath(siblingPath("../share/mpils/rules.md"));
    std::error_code ignored;
    return std::filesystem::exists(path.str(), ignored) ? protocol::uriOf(path.str()) : "";
  }();
  return uri;
}

}  // namespace

Name pathOfUri(const std::string& uri) {
  const auto path = protocol::pathOf(uri);
  return path ? normalisedPath(*path) : Name();
}

std::string State::uriOf(Name path) const {
  const auto open = documents.find(path);
  return open != documents.end() ? open->second.uri : protocol::uriOf(path.str(), client.escapesNonAscii);
}

std::pair<Name, Document*> State::documentOf(const Json& params) {
  const Name path = pathOfUri(params.at("textDocument").at("uri").get<std::string>());
  const auto found = documents.find(path);
  return {path, found == documents.end() ? nullptr : &found->second};
}

Converter::Converter(const State& state, std::shared_ptr<const Files> files)
    : state_{state.client}, files_(std::move(files)) {
  for (const auto& [path, document] : state.documents) {
    state_.documents.emplace(path, Document{document.uri, document.version, document.text});
  }
}

protocol::Range Converter::rangeOf(const Location& location) {
  const Text text = files_->read(location.path).text;
  if (!text) return {};
  return lines_.try_emplace(location.path, text->bytes(), state_.client.encoding)
      .first->second.rangeOf(location.begin, location.end);
}

Json Converter::locationOf(const Location& location) {
  return {{"uri", state_.uriOf(location.path)}, {"range", rangeOf(location)}};
}

Json Converter::diagnosticOf(const Finding& finding) {
  Json diagnostic{{"range", rangeOf(finding.location)},
                  {"severity", static_cast<int>(finding.severity) + 1},
                  {"source", "mpils"},
                  {"code", nameOf(finding.rule)},
                  {"message", finding.message}};
  if (!referenceUri().empty()) {
    diagnostic["codeDescription"]["href"] = referenceUri() + "#" + nameOf(finding.rule);
  }
  if (finding.family == Family::Redundant && finding.origin != Origin::Model)
    diagnostic["tags"].push_back(unnecessaryTag);
  for (const Related& related : finding.related) {
    diagnostic["relatedInformation"].push_back(
        {{"location", locationOf(related.location)}, {"message", related.message}});
  }
  return diagnostic;
}

Json Converter::workspaceEditOf(std::span<const Edit> edits) {
  // Edits at one offset apply in the order given, and LSP wants an insertion before a replacement there.
  std::vector<Edit> ordered(edits.begin(), edits.end());
  std::ranges::stable_sort(ordered, {}, &Edit::where);
  std::map<Name, Json> editsByFile;
  for (const Edit& edit : ordered)
    editsByFile[edit.where.path].push_back({{"range", rangeOf(edit.where)}, {"newText", edit.text}});

  Json result;
  for (auto& [path, fileEdits] : editsByFile) {
    if (!state_.client.takesVersionedEdits) {
      result["changes"][state_.uriOf(path)] = std::move(fileEdits);
      continue;
    }
    const auto open = state_.documents.find(path);
    const Json version = open == state_.documents.end() ? Json() : Json(open->second.version);
    result["documentChanges"].push_back(
        {{"textDocument", {{"uri", state_.uriOf(path)}, {"version", version}}}, {"edits", std::move(fileEdits)}});
  }
  return result;
}

bool Converter::isCurrent(Name path) const {
  const auto open = state_.documents.find(path);
  const Text now = open != state_.documents.end() ? open->second.text : Disk().read(path).text;
  return sameText(now, files_->read(path).text);
}

}  // namespace mpils::lsp
