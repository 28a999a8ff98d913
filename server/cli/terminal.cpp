#include "server/cli/terminal.h"

#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "protocol/encoding.h"
#include "server/reports/formats.h"

namespace mpils::cli {
namespace {

bool isTerminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && kind && std::string_view(kind) != "dumb";
}

}  // namespace

bool wantsColour() {
  const char* refusal = std::getenv("NO_COLOR");
  return isTerminal(STDOUT_FILENO) && (!refusal || *refusal == '\0');
}

void complain(const std::string& problem) { std::cerr << "mpils: " + protocol::printable(problem) + '\n'; }

workspace::Progress terminalProgress() {
  if (!isTerminal(STDERR_FILENO)) return {};
  return [](std::string_view activity, size_t done, size_t total) {
    std::cerr << "\r\033[K";
    if (done < total) std::cerr << activity << ' ' << done << '/' << total;
  };
}

}  // namespace mpils::cli
