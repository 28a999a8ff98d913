#include "protocol/endpoint.h"

#include <atomic>

namespace mpils::protocol {

struct Reply::State {
  State(Transport& transport, Json id) : transport(transport), id(std::move(id)) {}
  State(const State&) = delete;
  ~State() { fail(ErrorCode::ContentModified, "the request was superseded"); }

  void answer(const char* key, Json value) {
    if (isAnswered.test_and_set()) return;
    transport.send(serialise({{"jsonrpc", "2.0"}, {"id", id}, {key, std::move(value)}}));
  }

  void fail(ErrorCode code, std::string_view message) {
    answer("error", {{"code", static_cast<int>(code)}, {"message", message}});
  }

  Transport& transport;
  Json id;
  std::atomic_flag isAnswered;
  std::stop_source cancellation;
};

void Reply::operator()(Json result) const { state_->answer("result", std::move(result)); }

void Reply::fail(ErrorCode code, std::string_view message) const { state_->fail(code, message); }

std::stop_token Reply::cancellation() const { return state_->cancellation.get_token(); }

void Endpoint::notify(std::string_view method, Json params) {
  transport_.send(serialise({{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}}));
}

void Endpoint::request(std::string_view method, Json params, Handler onSuccess) {
  Json message{{"jsonrpc", "2.0"}, {"id", "mpils-" + std::to_string(++lastId_)}, {"method", method}};
  if (!params.is_null()) message["params"] = std::move(params);
  if (onSuccess) awaited_[message["id"]] = std::move(onSuccess);
  transport_.send(serialise(std::move(message)));
}

bool Endpoint::run() {
  transport_.run([this](const std::string& body) {
    try {
      receive(body);
    } catch (const std::exception& error) {
      complain_(std::string("ignored a message: ") + error.what());
    }
  });
  return phase_ == Phase::ShutDown;
}

void Endpoint::receive(std::string_view body) {
  std::optional<Json> message = parseJson(body);
  if (!message) return replyTo(nullptr).fail(ErrorCode::ParseError, "the message is not JSON, or is too large or deep");
  if (!message->is_object()) return replyTo(nullptr).fail(ErrorCode::InvalidRequest, "a message must be an object");
  if (message->contains("result") || message->contains("error")) return receiveResponse(*message);

  const Json& id = (*message)["id"];
  const Json& method = (*message)["method"];
  const bool hasId = id.is_string() || id.is_number();
  if (!method.is_string() || (!hasId && !id.is_null())) {
    return replyTo(hasId ? id : Json())
        .fail(ErrorCode::InvalidRequest, "the method or id is missing or of the wrong type");
  }
  if (hasId) return receiveRequest(method.get<std::string>(), (*message)["params"], replyTo(id));
  receiveNotification(method.get<std::string>(), (*message)["params"]);
}

void Endpoint::receiveRequest(const std::string& method, const Json& params, const Reply& reply) {
  const bool isInitialize = method == "initialize";
  if (phase_ == Phase::Starting && !isInitialize)
    return reply.fail(ErrorCode::ServerNotInitialized, "send initialize first");
  if (phase_ == Phase::Running && isInitialize) return reply.fail(ErrorCode::InvalidRequest, "already initialized");
  if (phase_ == Phase::ShutDown) return reply.fail(ErrorCode::InvalidRequest, "the server has shut down");
  if (method == "shutdown") {
    phase_ = Phase::ShutDown;
    return reply(nullptr);
  }
  const auto handler = requestHandlers_.find(method);
  if (handler == requestHandlers_.end()) return reply.fail(ErrorCode::MethodNotFound, "unknown method " + method);
  try {
    handler->second(params, reply);
    if (isInitialize) phase_ = Phase::Running;
  } catch (const Json::exception& error) {
    reply.fail(ErrorCode::InvalidParams, error.what());
  } catch (const std::invalid_argument& error) {
    reply.fail(ErrorCode::InvalidParams, error.what());
  } catch (const std::exception& error) {
    reply.fail(ErrorCode::InternalError, error.what());
  }
}

void Endpoint::receiveNotification(const std::string& method, const Json& params) {
  if (method == "exit") return transport_.stop();
  if (phase_ != Phase::Running) return;
  if (method == "$/cancelRequest") return cancel(params.at("id"));
  if (const auto handler = notificationHandlers_.find(method); handler != notificationHandlers_.end())
    handler->second(params);
}

void Endpoint::receiveResponse(const Json& message) {
  const auto awaited = awaited_.extract(message.at("id"));
  if (awaited && message.contains("result")) awaited.mapped()(message["result"]);
}

Reply Endpoint::replyTo(Json id) {
  std::erase_if(unanswered_, [](const auto& entry) { return entry.second.expired(); });
  Reply reply;
  reply.state_ = std::make_shared<Reply::State>(transport_, std::move(id));
  unanswered_[reply.state_->id] = reply.state_;
  return reply;
}

void Endpoint::cancel(const Json& id) {
  const auto entry = unanswered_.find(id);
  const auto state = entry == unanswered_.end() ? nullptr : entry->second.lock();
  if (!state) return;
  state->fail(ErrorCode::RequestCancelled, "the request was cancelled");
  state->cancellation.request_stop();
}

}  // namespace mpils::protocol
