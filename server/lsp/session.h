// One editor's conversation with mpils: its life cycle, its settings and the text of its documents.
#pragma once

#include "protocol/endpoint.h"
#include "server/lsp/actions.h"
#include "server/lsp/publisher.h"
#include "server/lsp/queries.h"

namespace mpils::lsp {

class Session {
 public:
  Session(protocol::Endpoint& endpoint, const workspace::Options& options);
  /// Ends the workers first, so that no thread is left waiting for one.
  ~Session();

 private:
  using Json = protocol::Json;

  void initialize(const Json& params, const protocol::Reply& reply);
  void initialized(const Json& params);
  void configure(const Json& settings);
  void changeFolders(const Json& params);
  void open(const Json& params);
  void change(const Json& params);
  void close(const Json& params);
  std::shared_ptr<const ide::Snapshot> analyse(const ide::Request& request);
  Scheduler::Callbacks schedulerCallbacks();

  protocol::Endpoint& endpoint_;
  const Name startFolder_;
  State state_;
  std::vector<Name> roots_;
  ide::Driver driver_;
  model::Assistant assistant_;
  Measurements measurements_;
  Publisher publisher_;
  Scheduler scheduler_;
  Actions actions_;
  Queries queries_;
};

}  // namespace mpils::lsp
