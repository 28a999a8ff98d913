// Plays an editor against the real `mpils serve`, over its standard input and output.
#pragma once

#include <functional>
#include <map>

#include "protocol/framing.h"
#include "protocol/json.h"
#include "protocol/positions.h"
#include "tests/support/scratch.h"

namespace mpils::test {

using protocol::Json;

class Editor {
 public:
  using Wanted = std::function<bool(const Json&)>;

  struct Setup {
    std::vector<SourceFile> files;
    std::string capabilities = "{}";
    std::string options = R"({"model": false})";
    std::vector<std::string> environment;  ///< "NAME=value"
    std::vector<std::string> server;       ///< The command of another language server to start instead.
    Json processId;
  };

  /// Writes the files, starts the server on their folder, and initialises it.
  explicit Editor(const Setup& setup);
  Editor(const Editor&) = delete;
  ~Editor();

  void sendBody(std::string_view body) const;
  void notify(const std::string& method, const Json& params) const;
  /// Returns the request's id without waiting.
  int send(const std::string& method, const Json& params);
  /// The whole response.
  Json request(const std::string& method, const Json& params) { return response(send(method, params)); }
  Json response(const Json& id);
  /// The next message that is wanted. Throws if the server leaves or stays silent.
  Json waitFor(const Wanted& wanted);
  /// Every message so far.
  const std::vector<Json>& received() const { return received_; }
  /// Sends `exit`, and returns the exit status.
  int exit();
  /// Waits for the server to end by itself, with its input still open, and returns the exit status.
  int awaitEnd();
  pid_t process() const { return process_; }
  static std::vector<pid_t> childrenOf(pid_t parent);
  /// The process that holds the session and analyses.
  pid_t analyser() const { return childrenOf(process_).at(0); }
  /// Those for Clang, Flang and the model.
  std::vector<pid_t> workers() const { return childrenOf(analyser()); }

  void open(const std::string& name);
  /// Changes the first `old` in the buffer, not on disk.
  void replace(const std::string& name, const std::string& old, const std::string& text);
  void apply(const Json& workspaceEdit);
  /// The next diagnostics of the buffer's current version, or of a closed file, that are wanted.
  Json diagnostics(const std::string& name, const Wanted& wanted = {});
  /// The result of a `textDocument/` request at the start of the first `snippet`.
  Json ask(const std::string& method, const std::string& name, const std::string& snippet,
           Json params = Json::object());

  std::string uri(const std::string& name) const;
  const std::string& text(const std::string& name) const { return buffers_.at(name).text; }
  std::string textAt(const std::string& name, const Json& range) const;
  const Scratch& scratch() const { return scratch_; }

 private:
  struct Buffer {
    std::string text;
    int version = 1;
  };

  protocol::Lines linesOf(const std::string& name) const { return {text(name), encoding_}; }
  void edit(const std::string& name, size_t begin, size_t end, const std::string& text);

  Scratch scratch_;
  pid_t process_ = 0;
  int toServer_ = -1;
  int fromServer_ = -1;
  protocol::FrameReader frames_;
  protocol::Encoding encoding_ = protocol::Encoding::Utf16;
  int lastId_ = 0;
  std::vector<Json> received_;
  std::map<std::string, Buffer> buffers_;
};

}  // namespace mpils::test
