// JSON-RPC with LSP's life cycle and cancellation. Whatever arrives, each request gets exactly one response.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "protocol/json.h"
#include "protocol/transport.h"

namespace mpils::protocol {

enum class ErrorCode : int32_t {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  InternalError = -32603,
  ServerNotInitialized = -32002,
  RequestCancelled = -32800,
  ContentModified = -32801,
};

/// The duty to answer one request, from any thread. Only the first answer counts. If the last copy goes without one,
/// as when a newer request supersedes it, the client hears that its content was modified.
class Reply {
 public:
  void operator()(Json result) const;
  void fail(ErrorCode code, std::string_view message) const;
  /// Stopped once the client has cancelled the request.
  std::stop_token cancellation() const;

 private:
  friend class Endpoint;
  struct State;
  std::shared_ptr<State> state_;
};

/// Handlers run on the transport's thread. An exception out of one becomes an error for the client, or a complaint.
class Endpoint {
 public:
  using RequestHandler = std::function<void(const Json& params, const Reply& reply)>;
  using Handler = std::function<void(const Json& params)>;

  Endpoint(Transport& transport, std::function<void(const std::string&)> complain)
      : transport_(transport), complain_(std::move(complain)) {}

  void onRequest(const std::string& method, RequestHandler handler) { requestHandlers_[method] = std::move(handler); }
  void onNotification(const std::string& method, Handler handler) {
    notificationHandlers_[method] = std::move(handler);
  }

  void notify(std::string_view method, Json params);
  /// `onSuccess` gets the result, unless the client answers with an error.
  void request(std::string_view method, Json params, Handler onSuccess = {});
  /// Runs `task` on the transport's thread.
  void post(std::function<void()> task) { transport_.post(std::move(task)); }

  /// Returns whether the client asked for a shutdown before it left.
  bool run();

 private:
  enum class Phase : uint8_t { Starting, Running, ShutDown };

  void receive(std::string_view body);
  void receiveRequest(const std::string& method, const Json& params, const Reply& reply);
  void receiveNotification(const std::string& method, const Json& params);
  void receiveResponse(const Json& message);
  Reply replyTo(Json id);
  void cancel(const Json& id);

  Transport& transport_;
  std::function<void(const std::string&)> complain_;
  Phase phase_ = Phase::Starting;
  std::map<std::string, RequestHandler> requestHandlers_;
  std::map<std::string, Handler> notificationHandlers_;
  std::map<Json, std::weak_ptr<Reply::State>> unanswered_;
  std::map<Json, Handler> awaited_;
  int64_t lastId_ = 0;
};

}  // namespace mpils::protocol
