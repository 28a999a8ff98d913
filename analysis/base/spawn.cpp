#include "analysis/base/spawn.h"
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstring>
#include <filesystem>
#include <system_error>

namespace mpils {
namespace {

std::vector<std::string> environmentOf(const Launch& launch) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!launch.environment.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : launch.environment) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (size_t index = 0; index < strings.size(); ++index) pointers[index] = const_cast<char*>(strings[index].c_str());
  return pointers;
}

}  // namespace

pid_t spawn(const Launch& launch) {
  std::vector<std::string> arguments = launch.arguments;
  if (!launch.folder.empty()) {
    // The oldest C library that we run on can't change folder in posix_spawn.
    arguments.insert(arguments.begin(),
                     {"/bin/sh", "-c", R"(cd "$0" && exec "$@")", std::filesystem::absolute(launch.folder)});
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] : launch.descriptors) posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  if (!launch.hasInput) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.at(0).c_str(), &actions, nullptr, pointersTo(arguments).data(),
                                 pointersTo(environmentOf(launch)).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "can't start " + launch.arguments[0]);
  return child;
}

int awaitExit(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace mpils
