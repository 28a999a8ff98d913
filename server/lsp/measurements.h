// Profiles and scaling models in the editor: code lenses, their part of a hover, and the order of hints. All of it
// comes from the text alone, so none of it waits for an analysis.
#pragma once

#include "protocol/endpoint.h"
#include "server/lsp/queue.h"
#include "server/lsp/state.h"

namespace mpils::profiling {
class Store;
}

namespace mpils::lsp {

/// Used on the transport's thread, except for `hoverAt`.
class Measurements {
 public:
  /// The callbacks come on the transport's thread.
  Measurements(protocol::Endpoint& endpoint, State& state, std::function<void()> onChange,
               std::function<void(const std::string&)> onProblem);
  ~Measurements();

  void setRoots(const std::vector<Name>& roots);
  void opened(Name path);
  /// A profile or a model may have been written.
  void refresh();
  /// Takes `codeLens` from the user's settings.
  void configure(const protocol::Json& settings);
  void setLensRefresh(bool isSupported) { refreshesLenses_ = isSupported; }

  /// Markdown, or nothing. Where the cursor has a hover of its own, only the routine's name gets more.
  std::string hoverAt(Name path, const SourceText& text, uint32_t offset, bool hasOwnHover,
                      const std::stop_token& stop);
  /// Puts the costliest hints first among the hints, and names their cost, since editors sort by line.
  void rankHints(Name path, const Text& text, protocol::Json& diagnostics) const;

 private:
  void lenses(const protocol::Json& params, const protocol::Reply& reply);
  void catchUp(const std::stop_token& stop);
  void refreshLenses();

  protocol::Endpoint& endpoint_;
  State& state_;
  bool wantsLenses_ = true;
  bool refreshesLenses_ = false;
  std::unique_ptr<profiling::Store> store_;
  Queue searches_;  ///< Lenses queue here too, so they reflect every change that the editor has reported.
};

}  // namespace mpils::lsp
