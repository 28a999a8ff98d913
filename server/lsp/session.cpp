#include "server/lsp/session.h"

#include "analysis/base/paths.h"
#include "protocol/documents.h"
#include "server/lsp/file_events.h"
#include "server/lsp/log.h"

namespace mpils::lsp {
namespace {

using protocol::at;
using protocol::Json;

constexpr int incrementalSync = 2;

Client clientOf(const Json& params) {
  const auto can = [&](const char* pointer) { return at(at(params, "/capabilities"), pointer) == true; };
  const Json& formats = at(params, "/capabilities/textDocument/hover/contentFormat");
  // A client that can do both would show each finding twice, and only pushing reaches files that aren't open.
  const bool prefersPull = at(params, "/initializationOptions/pullDiagnostics") == true ||
                           at(params, "/capabilities/textDocument/publishDiagnostics").is_null();
  return {.encoding = protocol::chosenEncoding(params),
          .readsMarkdown = std::count(formats.begin(), formats.end(), Json("markdown")) > 0,
          .takesVersionedEdits = can("/workspace/workspaceEdit/documentChanges"),
          .showsDisabledActions = can("/textDocument/codeAction/disabledSupport"),
          .showsProgress = can("/window/workDoneProgress"),
          .watchesFiles = can("/workspace/didChangeWatchedFiles/dynamicRegistration"),
          .pullsDiagnostics = prefersPull && !at(params, "/capabilities/textDocument/diagnostic").is_null(),
          .refreshesDiagnostics = can("/workspace/diagnostics/refreshSupport"),
          .refreshesInlayHints = can("/workspace/inlayHint/refreshSupport")};
}

Json capabilitiesFor(const Client& client) {
  Json capabilities{{"positionEncoding", protocol::encodingNames.at(static_cast<size_t>(client.encoding))},
                    {"textDocumentSync", {{"openClose", true}, {"change", incrementalSync}, {"save", true}}},
                    {"hoverProvider", true},
                    {"definitionProvider", true},
                    {"referencesProvider", true},
                    {"documentHighlightProvider", true},
                    {"inlayHintProvider", true}};
  capabilities["codeLensProvider"]["resolveProvider"] = false;
  capabilities["codeActionProvider"]["codeActionKinds"] = Json::array({quickFixKind, rewriteKind, fixAllKind});
  capabilities["signatureHelpProvider"]["triggerCharacters"] = Json::array({"(", ","});
  capabilities["completionProvider"]["triggerCharacters"] = Json::array({"_"});
  capabilities["workspace"]["workspaceFolders"] = {{"supported", true}, {"changeNotifications", true}};
  if (client.pullsDiagnostics) {
    capabilities["diagnosticProvider"] = {
        {"identifier", "mpils"}, {"interFileDependencies", true}, {"workspaceDiagnostics", false}};
  }
  return capabilities;
}

void addRoot(std::vector<Name>& roots, const Json& uri) {
  const Name path = uri.is_string() ? pathOfUri(uri.get<std::string>()) : Name();
  if (!path.empty()) roots.push_back(path);
}

bool isAscii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool isAnalysable(Name path) { return languageOf(path.str()) || isHeaderFile(path.str()); }

}  // namespace

Session::Session(protocol::Endpoint& endpoint, const workspace::Options& options)
    : endpoint_(endpoint),
      startFolder_(normalisedPath(".")),
      driver_(options),
      assistant_(
          driver_,
          [this](const std::string& problem) { endpoint_.post([this, problem] { publisher_.warnOnce(problem); }); }),
      measurements_(
          endpoint, state_, [this] { publisher_.republish(); },
          [this](const std::string& problem) { publisher_.warnOnce(problem); }),
      publisher_(endpoint, state_, assistant_, measurements_),
      scheduler_({std::bind_front(&Session::analyse, this), [this] { driver_.refresh(); }}, schedulerCallbacks()),
      actions_(endpoint, state_, driver_, scheduler_, assistant_),
      queries_(endpoint, state_, driver_, scheduler_, assistant_, measurements_) {
  endpoint.onRequest("initialize", std::bind_front(&Session::initialize, this));
  endpoint.onNotification("initialized", std::bind_front(&Session::initialized, this));
  endpoint.onNotification("textDocument/didOpen", std::bind_front(&Session::open, this));
  endpoint.onNotification("textDocument/didChange", std::bind_front(&Session::change, this));
  endpoint.onNotification("textDocument/didClose", std::bind_front(&Session::close, this));
  endpoint.onNotification("workspace/didChangeWorkspaceFolders", std::bind_front(&Session::changeFolders, this));
  endpoint.onNotification("textDocument/didSave", [this](const Json&) {
    scheduler_.refresh();
    measurements_.refresh();
  });
  endpoint.onNotification("workspace/didChangeWatchedFiles", [this](const Json& params) {
    const FileEvents events = judgeFileEvents(params.at("changes"), state_, roots_);
    if (events.concernAnalyses) scheduler_.refresh();
    if (events.concernMeasurements) measurements_.refresh();
  });
  endpoint.onNotification("workspace/didChangeConfiguration", [this](const Json& params) {
    configure(at(params, "/settings/mpils"));
    if (state_.client.refreshesInlayHints) endpoint_.request("workspace/inlayHint/refresh", {});
    scheduler_.refresh();
  });
}

Session::~Session() {
  driver_.shutDown();
  assistant_.shutDown();
}

std::shared_ptr<const ide::Snapshot> Session::analyse(const ide::Request& request) {
  // Paths among the options count from this folder, which may have been deleted and made again.
  std::error_code ignored;
  std::filesystem::current_path(startFolder_.str(), ignored);
  return driver_.analyse(request);
}

Scheduler::Callbacks Session::schedulerCallbacks() {
  return {.onResult = [this](const Result& result) { endpoint_.post([this, result] { publisher_.accept(result); }); },
          .onIndexProgress =
              [this](size_t done, size_t total) {
                endpoint_.post([this, done, total] { publisher_.indexProgress(done, total); });
              },
          .onIndexEnd = [this] { endpoint_.post([this] { publisher_.indexEnd(); }); }};
}

void Session::initialize(const Json& params, const protocol::Reply& reply) {
  if (!params.is_object()) throw std::invalid_argument("initialize needs parameters");
  state_.client = clientOf(params);
  // Eglot escapes such letters itself, but doesn't recognise the file when they come back escaped.
  state_.client.escapesNonAscii = at(params, "/clientInfo/name") != "Eglot";
  measurements_.setLensRefresh(at(params, "/capabilities/workspace/codeLens/refreshSupport") == true);
  configure(at(params, "/initializationOptions"));
  for (const Json& folder : at(params, "/workspaceFolders")) addRoot(roots_, at(folder, "/uri"));
  if (roots_.empty()) addRoot(roots_, at(params, "/rootUri"));
  scheduler_.setRoots(roots_);
  measurements_.setRoots(roots_);
  reply({{"capabilities", capabilitiesFor(state_.client)},
         {"serverInfo", {{"name", "mpils"}, {"version", MPILS_VERSION}}}});
}

void Session::initialized(const Json& /*params*/) {
  if (!state_.client.watchesFiles) return;
  Json watchers = Json::array();
  for (const std::string_view pattern : watchedPatterns()) watchers.push_back({{"globPattern", pattern}});
  const Json registration{{"id", "mpils-files"},
                          {"method", "workspace/didChangeWatchedFiles"},
                          {"registerOptions", {{"watchers", watchers}}}};
  endpoint_.request("client/registerCapability", {{"registrations", Json::array({registration})}});
}

void Session::configure(const Json& settings) {
  measurements_.configure(settings);
  if (const Json& model = at(settings, "/model"); model.is_boolean()) state_.client.wantsModel = model;
  if (const Json& hints = at(settings, "/inlayHints"); hints.is_boolean()) state_.client.wantsInlayHints = hints;
}

void Session::changeFolders(const Json& params) {
  for (const Json& folder : at(params, "/event/removed")) std::erase(roots_, pathOfUri(folder.at("uri")));
  for (const Json& folder : at(params, "/event/added")) addRoot(roots_, folder.at("uri"));
  scheduler_.setRoots(roots_);
  measurements_.setRoots(roots_);
}

void Session::open(const Json& params) {
  const Json& item = params.at("textDocument");
  Document document{.uri = item.at("uri"),
                    .version = item.at("version"),
                    .text = std::make_shared<SourceText>(item.at("text").get<std::string>())};
  const Name path = pathOfUri(document.uri);
  if (!isAnalysable(path))
    return logInfo("leaving alone " + document.uri + ", which is no local C, C++ or Fortran file");
  if (!isAscii(document.uri)) {
    state_.client.escapesNonAscii = false;
  } else if (!isAscii(path.str()) && !state_.client.escapesNonAscii) {
    document.uri = state_.uriOf(path);
  }
  scheduler_.update(path, document.text);
  state_.documents[path] = std::move(document);
  measurements_.opened(path);
}

void Session::change(const Json& params) {
  const auto [path, document] = state_.documentOf(params);
  if (!document) return;
  const auto version = params.at("textDocument").at("version").get<int64_t>();
  std::string text = protocol::changed(document->text->bytes(), params.at("contentChanges"), state_.client.encoding);
  document->version = version;
  document->text = std::make_shared<SourceText>(std::move(text));
  scheduler_.update(path, document->text);
}

void Session::close(const Json& params) {
  const auto closed = state_.documents.extract(state_.documentOf(params).first);
  if (!closed) return;
  scheduler_.close(closed.key());
  publisher_.closed(closed.key(), closed.mapped());
}

}  // namespace mpils::lsp
