#include "tests/server/editor.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <ranges>
#include <sstream>
#include <utility>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "protocol/uri.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

constexpr int patienceInMilliseconds = 60'000;

size_t findOrThrow(const std::string& text, const std::string& snippet) {
  const size_t at = text.find(snippet);
  if (at == std::string::npos) throw std::runtime_error("no '" + snippet + "' in:\n" + text);
  return at;
}

}  // namespace

Editor::Editor(const Setup& setup) : scratch_(setup.files) {
  std::signal(SIGPIPE, SIG_IGN);
  int input[2];
  int output[2];
  if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0) throw std::runtime_error("no pipes");
  std::vector<std::string> command = setup.environment;
  command.insert(command.end(), setup.server.begin(), setup.server.end());
  if (setup.server.empty()) command.insert(command.end(), {siblingPath("mpils"), "serve", "--stdio"});
  process_ = start(command, scratch_.folder(), input[0], output[1], STDERR_FILENO);
  close(input[0]);
  close(output[1]);
  toServer_ = input[1];
  fromServer_ = output[0];

  const Json answer = request("initialize", {{"processId", setup.processId},
                                             {"rootUri", protocol::uriOf(scratch_.folder())},
                                             {"capabilities", Json::parse(setup.capabilities)},
                                             {"initializationOptions", Json::parse(setup.options)}});
  const std::string encoding = answer.at("result").at("capabilities").value("positionEncoding", "utf-16");
  if (encoding != "utf-16") encoding_ = encoding == "utf-8" ? protocol::Encoding::Utf8 : protocol::Encoding::Utf32;
  notify("initialized", Json::object());
}

Editor::~Editor() {
  close(toServer_);
  close(fromServer_);
  if (process_ != 0) test::waitFor(process_);
}

void Editor::sendBody(std::string_view body) const {
  const std::string frame = protocol::framed(body);
  if (write(toServer_, frame.data(), frame.size()) != std::ssize(frame)) throw std::runtime_error("the server left");
}

void Editor::notify(const std::string& method, const Json& params) const {
  sendBody(Json{{"jsonrpc", "2.0"}, {"method", method}, {"params", params}}.dump());
}

int Editor::send(const std::string& method, const Json& params) {
  sendBody(Json{{"jsonrpc", "2.0"}, {"id", ++lastId_}, {"method", method}, {"params", params}}.dump());
  return lastId_;
}

Json Editor::response(const Json& id) {
  return waitFor([&](const Json& message) { return !message.contains("method") && message.at("id") == id; });
}

Json Editor::waitFor(const Wanted& wanted) {
  while (true) {
    while (const auto body = frames_.next()) {
      const Json& message = received_.emplace_back(Json::parse(*body));
      if (message.contains("method") && message.contains("id")) {
        sendBody(Json{{"jsonrpc", "2.0"}, {"id", message["id"]}, {"result", nullptr}}.dump());
      }
      if (wanted(message)) return message;
    }
    pollfd readable{.fd = fromServer_, .events = POLLIN};
    char chunk[4096];
    const ssize_t size = poll(&readable, 1, patienceInMilliseconds) > 0 ? read(fromServer_, chunk, sizeof chunk) : 0;
    if (size <= 0) throw std::runtime_error("the awaited message never came after " + Json(received_).dump());
    frames_.feed({chunk, static_cast<size_t>(size)});
  }
}

int Editor::exit() {
  notify("exit", nullptr);
  return awaitEnd();
}

int Editor::awaitEnd() {
  pollfd hangUp{.fd = fromServer_};
  if (poll(&hangUp, 1, patienceInMilliseconds) == 0) throw std::runtime_error("the server didn't end");
  return test::waitFor(std::exchange(process_, 0));
}

std::vector<pid_t> Editor::childrenOf(pid_t parent) {
  std::vector<pid_t> found;
  for (const auto& task : std::filesystem::directory_iterator("/proc/" + std::to_string(parent) + "/task")) {
    std::istringstream children(readFile(task.path() / "children"));
    for (pid_t child = 0; children >> child;) found.push_back(child);
  }
  return found;
}

std::string Editor::uri(const std::string& name) const { return protocol::uriOf(scratch_.path(name)); }

void Editor::open(const std::string& name) {
  buffers_[name] = {readFile(scratch_.path(name))};
  notify("textDocument/didOpen",
         {{"textDocument", {{"uri", uri(name)}, {"languageId", "plaintext"}, {"version", 1}, {"text", text(name)}}}});
}

void Editor::edit(const std::string& name, size_t begin, size_t end, const std::string& text) {
  const Json change{{"range", linesOf(name).rangeOf(begin, end)}, {"text", text}};
  Buffer& buffer = buffers_.at(name);
  buffer.text.replace(begin, end - begin, text);
  notify("textDocument/didChange", {{"textDocument", {{"uri", uri(name)}, {"version", ++buffer.version}}},
                                    {"contentChanges", Json::array({change})},
                                    // Without this, clangd waits to see whether more edits come.
                                    {"wantDiagnostics", true}});
}

void Editor::replace(const std::string& name, const std::string& old, const std::string& text) {
  const size_t at = findOrThrow(this->text(name), old);
  edit(name, at, at + old.size(), text);
}

void Editor::apply(const Json& workspaceEdit) {
  for (const auto& [target, edits] : workspaceEdit.at("changes").items()) {
    const std::string name = protocol::pathOf(target)->substr(scratch_.folder().size() + 1);
    for (const Json& each : std::views::reverse(edits)) {
      const auto range = each.at("range").get<protocol::Range>();
      edit(name, linesOf(name).offsetOf(range.start), linesOf(name).offsetOf(range.end), each.at("newText"));
    }
  }
}

Json Editor::diagnostics(const std::string& name, const Wanted& wanted) {
  const int version = buffers_.contains(name) ? buffers_.at(name).version : 0;
  return waitFor([&](const Json& message) {
    if (message.value("method", "") != "textDocument/publishDiagnostics") return false;
    const Json& params = message["params"];
    return params["uri"] == uri(name) && params.value("version", 0) == version &&
           (!wanted || wanted(params["diagnostics"]));
  })["params"]["diagnostics"];
}

Json Editor::ask(const std::string& method, const std::string& name, const std::string& snippet, Json params) {
  const size_t at = findOrThrow(text(name), snippet);
  params["textDocument"]["uri"] = uri(name);
  params["position"] = linesOf(name).positionOf(at);
  params["range"] = linesOf(name).rangeOf(at, at + snippet.size());
  return request("textDocument/" + method, params).at("result");
}

std::string Editor::textAt(const std::string& name, const Json& range) const {
  const auto [start, end] = range.get<protocol::Range>();
  const protocol::Lines lines = linesOf(name);
  return text(name).substr(lines.offsetOf(start), lines.offsetOf(end) - lines.offsetOf(start));
}

}  // namespace mpils::test
