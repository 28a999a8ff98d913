// What the handlers share: the client's abilities and its open documents. Only the transport's thread touches it.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "analysis/ide/snapshot.h"
#include "protocol/positions.h"

namespace mpils::lsp {

struct Client {
  protocol::Encoding encoding = protocol::Encoding::Utf16;
  bool readsMarkdown = false;
  bool takesVersionedEdits = false;
  bool showsDisabledActions = false;
  bool showsProgress = false;
  bool watchesFiles = false;
  bool pullsDiagnostics = false;
  bool refreshesDiagnostics = false;
  bool refreshesInlayHints = false;
  bool escapesNonAscii = true;  ///< In URIs, as far as its own have shown.
  // The user's settings in the editor.
  bool wantsModel = true;
  bool wantsInlayHints = false;
};

struct Document {
  std::string uri;  ///< As the client spells it.
  int64_t version = 0;
  Text text;

  /// The last analysis that has ended, which may be of an older text.
  Text analysedText;
  std::shared_ptr<const ide::Snapshot> snapshot;  ///< Null before the first, and after a failure.
  ide::FileReport report;                         ///< With the model's findings, once they have come.
  /// The requests that wait for the analysis of the current text.
  std::vector<std::function<void()>> postponed;

  bool isAnalysed() const { return analysedText == text; }
};

struct State {
  Client client;
  std::map<Name, Document> documents;

  std::string uriOf(Name path) const;
  /// The open document that `params` names, or null. Throws if it names none at all.
  std::pair<Name, Document*> documentOf(const nlohmann::json& params);
};

/// Empty for a URI that is not a local file's.
Name pathOfUri(const std::string& uri);

/// Turns the locations of one snapshot into LSP's terms. It takes what it needs of the state, so it suits any thread.
class Converter {
 public:
  Converter(const State& state, std::shared_ptr<const Files> files);

  protocol::Range rangeOf(const Location& location);
  nlohmann::json locationOf(const Location& location);
  nlohmann::json diagnosticOf(const Finding& finding);
  nlohmann::json workspaceEditOf(std::span<const Edit> edits);
  /// Whether the file's text is still the snapshot's.
  bool isCurrent(Name path) const;

 private:
  State state_;
  std::shared_ptr<const Files> files_;
  std::map<Name, protocol::Lines> lines_;
};

}  // namespace mpils::lsp
