// Code actions. A fix is verified when it is first asked for, on a thread of its own, so diagnostics never wait for it.
#pragma once

#include "inference/assistant/assistant.h"
#include "protocol/endpoint.h"
#include "server/lsp/scheduler.h"
#include "server/lsp/state.h"

namespace mpils::lsp {

constexpr std::string_view quickFixKind = "quickfix";
constexpr std::string_view rewriteKind = "refactor.rewrite";
constexpr std::string_view fixAllKind = "source.fixAll.mpils";

class Actions {
 public:
  Actions(protocol::Endpoint& endpoint, State& state, ide::Driver& driver, Scheduler& scheduler,
          model::Assistant& assistant);

 private:
  struct Question;

  void list(const protocol::Json& params, const protocol::Reply& reply);
  void answer(Question& question, const protocol::Reply& reply, const std::stop_token& stop);
  void addQuickFixes(Question& question, protocol::Json& actions, const std::stop_token& stop);
  void addRefactorings(Question& question, protocol::Json& actions, const std::stop_token& stop);
  void forgetUnless(const std::shared_ptr<const ide::Snapshot>& snapshot);
  void addFixAll(Question& question, protocol::Json& actions, const std::stop_token& stop);
  void addDistribution(Question& question, protocol::Json& actions, const std::stop_token& stop);
  std::vector<Fix> fixesOf(const Question& question, const Finding& finding, const std::stop_token& stop);
  std::vector<Fix> modelFixesOf(const Question& question, const Finding& finding, const std::stop_token& stop);

  State& state_;
  ide::Driver& driver_;
  Scheduler& scheduler_;
  model::Assistant& assistant_;
  // Editors ask again at every move of the cursor. Only the queue's thread touches these.
  std::weak_ptr<const ide::Snapshot> verifiedIn_;
  std::map<std::pair<Location, RuleId>, std::vector<Fix>> verified_;
  std::map<Location, std::vector<ide::TriedFix>> refactorings_;
  Queue queue_;
};

}  // namespace mpils::lsp
