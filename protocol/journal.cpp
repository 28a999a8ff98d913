#include "protocol/journal.h"

#include <utility>
#include "protocol/documents.h"
#include "protocol/endpoint.h"

namespace mpils::protocol {

namespace {

constexpr std::string_view replayId = "mpils-replay";

Json notification(std::string_view method, Json params) {
  return {{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}};
}

}  // namespace

void Journal::noteFromClient(const Json& message) {
  const Json& method = at(message, "/method");
  if (!method.is_string()) return;
  if (const Json& id = at(message, "/id"); id.is_string() || id.is_number()) unanswered_.insert(id);
  try {
    follow(method, message);
  } catch (const std::exception&) {
    // The server refuses a malformed message too.
    return;
  }
}

void Journal::follow(const std::string& method, const Json& message) {
  const Json& params = at(message, "/params");
  if (method == "initialize" && initialize_.is_null() && params.is_object()) {
    encoding_ = chosenEncoding(params);
    initialize_ = message;
  }
  if (initialize_.is_null()) return;
  isShutDown_ |= method == "shutdown";
  if (method == "workspace/didChangeConfiguration" || method == "workspace/didChangeWorkspaceFolders")
    settings_.push_back(message);
  const Json& uri = at(params, "/textDocument/uri");
  if (method == "textDocument/didOpen") documents_[uri] = params.at("textDocument");
  if (method == "textDocument/didClose") documents_.erase(uri);
  if (method != "textDocument/didChange") return;
  Json& document = documents_.at(uri);
  const auto version = params.at("textDocument").at("version").get<int64_t>();
  document["text"] = changed(document.at("text"), params.at("contentChanges"), encoding_);
  document["version"] = version;
}

bool Journal::noteFromServer(const Json& message) {
  const Json& method = at(message, "/method");
  if (method.is_null()) unanswered_.erase(at(message, "/id"));
  if (method == "$/progress") {
    const Json& token = at(message, "/params/token");
    progressTokens_.insert(token);
    if (at(message, "/params/value/kind") == "end") progressTokens_.erase(token);
  }
  return at(message, "/id") != replayId;
}

std::vector<Json> Journal::settle(std::string_view reason) {
  std::vector<Json> messages;
  for (const Json& id : std::exchange(unanswered_, {})) {
    messages.push_back({{"jsonrpc", "2.0"},
                        {"id", id},
                        {"error", {{"code", static_cast<int>(ErrorCode::InternalError)}, {"message", reason}}}});
  }
  for (const Json& token : std::exchange(progressTokens_, {}))
    messages.push_back(notification("$/progress", {{"token", token}, {"value", {{"kind", "end"}}}}));
  constexpr int warning = 2;
  messages.push_back(notification("window/logMessage", {{"type", warning}, {"message", reason}}));
  return messages;
}

std::vector<Json> Journal::replay() const {
  if (initialize_.is_null()) return {};
  std::vector<Json> messages(1, initialize_);
  messages.front()["id"] = replayId;
  messages.insert(messages.end(), settings_.begin(), settings_.end());
  for (const auto& [uri, document] : documents_)
    messages.push_back(notification("textDocument/didOpen", {{"textDocument", document}}));
  if (isShutDown_) messages.push_back({{"jsonrpc", "2.0"}, {"id", replayId}, {"method", "shutdown"}});
  return messages;
}

}  // namespace mpils::protocol
