// A worker that misbehaves on request, and otherwise answers with its process id.
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "analysis/base/worker/serve.h"

int main() {
  return mpils::worker::serve<std::string>([](const std::string& mood) {
    if (mood == "crash") std::abort();
    if (mood == "hang") pause();
    if (mood == "throw") throw std::runtime_error("not today");
    // What it hoards stays for as long as the worker does.
    static std::vector<std::string> hoard;
    if (mood.starts_with("hoard")) hoard.emplace_back().reserve(size_t{300} << 20);
    while (mood == "devour") hoard.emplace_back().reserve(size_t{10} << 20);
    return getpid();
  });
}
