// The server's log. It goes to standard error, as standard output carries the protocol.
#pragma once

#include <string_view>

namespace mpils::lsp {

/// MPILS_LOG chooses the level: debug, info (the default), warn or off.
void logDebug(std::string_view message);
void logInfo(std::string_view message);
void logWarning(std::string_view message);

}  // namespace mpils::lsp
