#include <fcntl.h>

#include "server/cli/commands.h"
#include "server/lsp/log.h"
#include "server/lsp/session.h"

namespace mpils::cli {

ExitStatus serve(workspace::Options options, int socket) {
  options.isInteractive = true;
  // The background leaves a core to the file being typed in.
  options.jobs = std::max(options.jobs, 2U) - 1;
  protocol::Transport transport(socket, fcntl(socket, F_DUPFD_CLOEXEC, 0));
  protocol::Endpoint endpoint(transport, [](const std::string& complaint) { lsp::logWarning(complaint); });
  lsp::Session session(endpoint, options);
  // LSP asks for status 1 if the client leaves without a shutdown.
  return endpoint.run() ? Clean : Findings;
}

}  // namespace mpils::cli
