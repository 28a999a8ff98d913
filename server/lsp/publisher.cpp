#include "server/lsp/publisher.h"

#include <utility>

#include "server/lsp/log.h"

namespace mpils::lsp {
namespace {

using protocol::Json;

/// The model is asked only in a pause, so that it takes no core from the checker while the user types.
constexpr std::chrono::milliseconds typingPause(200);
constexpr int warningMessage = 2;
constexpr int informationSeverity = 3;

}  // namespace

Publisher::Publisher(protocol::Endpoint& endpoint, State& state, model::Assistant& assistant,
                     const Measurements& measurements)
    : endpoint_(endpoint), state_(state), assistant_(assistant), measurements_(measurements) {
  endpoint.onRequest("textDocument/diagnostic", std::bind_front(&Publisher::pull, this));
}

void Publisher::accept(const Result& result) {
  const auto found = state_.documents.find(result.path);
  if (found == state_.documents.end() || found->second.text != result.text) return;
  Document& document = found->second;
  const bool isRepeat = document.isAnalysed();
  // Findings stay on show while the files that changed on disk are parsed again.
  if (isRepeat && result.snapshot && result.snapshot->isPending) return;

  document.analysedText = result.text;
  // Freeing a large snapshot takes longer than a hover may wait.
  modelQueue_.submit({}, [older = std::exchange(document.snapshot, result.snapshot)](const std::stop_token&) {});
  if (result.snapshot) {
    document.report = *result.snapshot->report(result.path);
    for (const std::string& problem : result.snapshot->project->workspace().problems()) warnOnce(problem);
  } else {
    document.report = {result.path, ide::Status::Failed, {result.failure}};
    warnOnce(result.failure);
  }
  publish(result.path, document);
  publishClosedFiles();
  Json unchecked = Json::array();
  if (result.snapshot) {
    Converter converter(state_, result.snapshot->files);
    for (const ide::UncheckedCall& call : document.report.unchecked)
      unchecked.push_back({{"range", converter.rangeOf(call.location)}, {"reason", call.reason}});
  }
  endpoint_.notify("$/mpils/status",
                   {{"uri", document.uri},
                    {"version", document.version},
                    {"status", nameOf(document.report.status)},
                    {"notes", document.report.notes},
                    {"calls", {{"total", document.report.callCount}, {"checked", document.report.checkedCount()}}},
                    {"unchecked", std::move(unchecked)}});
  if (state_.client.wantsInlayHints && state_.client.refreshesInlayHints)
    endpoint_.request("workspace/inlayHint/refresh", {});
  askModel(result.path, document);
  for (const auto& request : std::exchange(document.postponed, {})) request();
}

void Publisher::republish() {
  for (const auto& [path, document] : state_.documents) {
    if (document.isAnalysed()) publish(path, document);
  }
  publishClosedFiles();
}

void Publisher::closed(Name path, const Document& document) {
  modelQueue_.cancel(path.str());
  pulls_.erase(path);
  for (const auto& request : document.postponed) request();
  if (!state_.client.pullsDiagnostics) {
    endpoint_.notify("textDocument/publishDiagnostics",
                     {{"uri", document.uri}, {"version", document.version}, {"diagnostics", Json::array()}});
  }
  publishClosedFiles();
}

void Publisher::warnOnce(const std::string& message) {
  if (!warnings_.insert(message).second) return;
  logWarning(message);
  endpoint_.notify("window/showMessage", {{"type", warningMessage}, {"message", "mpils: " + message}});
}

Json Publisher::diagnosticsOf(const Document& document) const {
  Json diagnostics = Json::array();
  if (document.report.status == ide::Status::Failed) {
    diagnostics.push_back({{"range", protocol::Range()},
                           {"severity", informationSeverity},
                           {"source", "mpils"},
                           {"code", "not-analysed"},
                           {"message", "Not analysed: " + document.report.notes.back()}});
  }
  if (!document.snapshot) return diagnostics;
  Converter converter(state_, document.snapshot->files);
  for (const Finding& finding : document.report.findings) diagnostics.push_back(converter.diagnosticOf(finding));
  measurements_.rankHints(document.report.path, document.analysedText, diagnostics);
  return diagnostics;
}

void Publisher::publish(Name path, const Document& document) {
  const Json diagnostics = diagnosticsOf(document);
  const auto [first, last] = pulls_.equal_range(path);
  for (auto waiting = first; waiting != last; ++waiting) waiting->second({{"kind", "full"}, {"items", diagnostics}});
  const bool wasPulled = pulls_.erase(path) > 0;
  if (!state_.client.pullsDiagnostics) {
    endpoint_.notify("textDocument/publishDiagnostics",
                     {{"uri", document.uri}, {"version", document.version}, {"diagnostics", diagnostics}});
  } else if (!wasPulled && state_.client.refreshesDiagnostics) {
    endpoint_.request("workspace/diagnostic/refresh", {});
  }
}

void Publisher::pull(const Json& params, const protocol::Reply& reply) {
  const auto [path, document] = state_.documentOf(params);
  if (document && !document->isAnalysed()) {
    pulls_.emplace(path, reply);
  } else {
    reply({{"kind", "full"}, {"items", document ? diagnosticsOf(*document) : Json::array()}});
  }
}

void Publisher::publishClosedFiles() {
  std::map<Name, Json> current;
  std::map<Name, Text> texts;
  for (const auto& [path, document] : state_.documents) {
    if (!document.snapshot) continue;
    for (const ide::FileReport& report : document.snapshot->reports) {
      if (state_.documents.contains(report.path)) continue;
      Converter converter(state_, document.snapshot->files);
      texts[report.path] = document.snapshot->files->read(report.path).text;
      Json& diagnostics = current[report.path];
      for (const Finding& finding : report.findings) {
        Json diagnostic = converter.diagnosticOf(finding);
        if (std::count(diagnostics.begin(), diagnostics.end(), diagnostic) == 0)
          diagnostics.push_back(std::move(diagnostic));
      }
    }
  }
  for (auto& [path, diagnostics] : current) measurements_.rankHints(path, texts[path], diagnostics);
  const auto send = [&](Name path, const Json& diagnostics) {
    endpoint_.notify("textDocument/publishDiagnostics", {{"uri", state_.uriOf(path)}, {"diagnostics", diagnostics}});
  };
  for (const auto& [path, diagnostics] : closedFiles_) {
    const bool isTakenOver = state_.documents.contains(path) && !state_.client.pullsDiagnostics;
    if (!current.contains(path) && !isTakenOver) send(path, Json::array());
  }
  for (const auto& [path, diagnostics] : current) {
    if (diagnostics != closedFiles_[path]) send(path, diagnostics);
  }
  closedFiles_ = std::move(current);
}

void Publisher::askModel(Name path, const Document& document) {
  if (!state_.client.wantsModel || !document.snapshot || document.snapshot->isPending)
    return modelQueue_.cancel(path.str());
  modelQueue_.submit(path.str(), [this, path, snapshot = document.snapshot](const std::stop_token& stop) {
    if (!sleepFor(typingPause, stop)) return;
    ide::FileReport report = *snapshot->report(path);
    if (!assistant_.review(*snapshot, report, stop)) return;
    endpoint_.post([this, path, snapshot, report] {
      const auto found = state_.documents.find(path);
      if (found == state_.documents.end() || found->second.snapshot != snapshot || !found->second.isAnalysed()) return;
      found->second.report = report;
      publish(path, found->second);
    });
  });
}

void Publisher::sendProgress(Json value) {
  endpoint_.notify("$/progress",
                   {{"token", "mpils-index-" + std::to_string(progressToken_)}, {"value", std::move(value)}});
}

void Publisher::indexProgress(size_t done, size_t total) {
  if (indexing_ == Indexing::Shown) {
    // The total grows as parsed files lead to others, so a percentage would go backwards.
    sendProgress({{"kind", "report"}, {"message", std::to_string(done) + "/" + std::to_string(total) + " files"}});
  } else if (indexing_ == Indexing::Idle && state_.client.showsProgress) {
    indexing_ = Indexing::Announced;
    const Json params{{"token", "mpils-index-" + std::to_string(++progressToken_)}};
    endpoint_.request("window/workDoneProgress/create", params, [this, token = progressToken_](const Json&) {
      if (token != progressToken_) return;
      sendProgress({{"kind", "begin"}, {"title", "Indexing"}});
      const bool hasEnded = std::exchange(indexing_, Indexing::Shown) == Indexing::Idle;
      if (hasEnded) indexEnd();
    });
  }
}

void Publisher::indexEnd() {
  if (std::exchange(indexing_, Indexing::Idle) == Indexing::Shown) sendProgress({{"kind", "end"}});
}

}  // namespace mpils::lsp
