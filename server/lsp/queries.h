// Questions about a place in a document. They are answered from the last finished analysis, never after the next one.
#pragma once

#include "inference/assistant/assistant.h"
#include "protocol/endpoint.h"
#include "server/lsp/measurements.h"
#include "server/lsp/scheduler.h"
#include "server/lsp/state.h"

namespace mpils::lsp {

class Queries {
 public:
  Queries(protocol::Endpoint& endpoint, State& state, ide::Driver& driver, Scheduler& scheduler,
          model::Assistant& assistant, Measurements& measurements);

  /// A cursor, carried over to the text that was analysed.
  struct Place;

 private:
  using Answer = protocol::Json (*)(Place&);

  std::optional<Place> placeOf(Name path, const Document& document, size_t cursor) const;
  void ask(Answer answer, const protocol::Json& params, const protocol::Reply& reply);
  void hover(const protocol::Json& params, const protocol::Reply& reply);
  void inlayHints(const protocol::Json& params, const protocol::Reply& reply);
  void signatureHelp(const protocol::Json& params, const protocol::Reply& reply);
  void complete(const protocol::Json& params, const protocol::Reply& reply);

  State& state_;
  ide::Driver& driver_;
  Scheduler& scheduler_;
  model::Assistant& assistant_;
  Measurements& measurements_;
  Queue lookups_;
  Queue completions_;
};

}  // namespace mpils::lsp
