#include "server/lsp/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>

namespace mpils::lsp {
namespace {

void write(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger = [] {
    spdlog::logger made("mpils", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    if (const char* name = std::getenv("MPILS_LOG")) made.set_level(spdlog::level::from_str(name));
    return made;
  }();
  logger.log(level, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace

void logDebug(std::string_view message) { write(spdlog::level::debug, message); }
void logInfo(std::string_view message) { write(spdlog::level::info, message); }
void logWarning(std::string_view message) { write(spdlog::level::warn, message); }

}  // namespace mpils::lsp
