// Tells the client what was found: the checker's findings at once, the model's when they come, and how far the
// analysis got.
#pragma once

#include <set>

#include "inference/assistant/assistant.h"
#include "protocol/endpoint.h"
#include "server/lsp/measurements.h"
#include "server/lsp/scheduler.h"
#include "server/lsp/state.h"

namespace mpils::lsp {

/// Used on the transport's thread.
class Publisher {
 public:
  Publisher(protocol::Endpoint& endpoint, State& state, model::Assistant& assistant, const Measurements& measurements);

  void accept(const Result& result);
  /// The findings are the same, but their measured costs may not be.
  void republish();
  /// The document has just been removed from the state.
  void closed(Name path, const Document& document);
  /// Shows a message, unless it has been shown before.
  void warnOnce(const std::string& message);

  void indexProgress(size_t done, size_t total);
  void indexEnd();

 private:
  enum class Indexing : uint8_t { Idle, Announced, Shown };

  protocol::Json diagnosticsOf(const Document& document) const;
  void publish(Name path, const Document& document);
  void publishClosedFiles();
  void askModel(Name path, const Document& document);
  void pull(const protocol::Json& params, const protocol::Reply& reply);
  void sendProgress(protocol::Json value);

  protocol::Endpoint& endpoint_;
  State& state_;
  model::Assistant& assistant_;
  const Measurements& measurements_;
  std::map<Name, protocol::Json> closedFiles_;  ///< What was last published for each.
  std::multimap<Name, protocol::Reply> pulls_;  ///< They wait for the analysis of the current text.
  std::set<std::string> warnings_;
  Indexing indexing_ = Indexing::Idle;
  int progressToken_ = 0;
  Queue modelQueue_;
};

}  // namespace mpils::lsp
