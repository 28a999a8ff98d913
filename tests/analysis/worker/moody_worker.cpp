// A worker that misbehaves on request, and otherwise answers with its process id.
#include <unistd.h>

#include <cstdlib>

#include "analysis/worker/serve.h"

int main() {
  return mpils::worker::serve<std::string>([](const std::string& mood) {
    if (mood == "crash") std::abort();
    if (mood == "hang") pause();
    if (mood == "throw") throw std::runtime_error("not today");
    return getpid();
  });
}
