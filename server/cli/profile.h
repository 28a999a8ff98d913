// `mpils profile`: runs a command under the profiler, or shows an earlier profile again.
#pragma once

#include "server/cli/commands.h"

namespace mpils::cli {

struct ProfileArguments {
  std::vector<std::string> command;
  std::string output = "mpils-profile.json";
  std::string page;     ///< Empty for the output's name with .html.
  std::string library;  ///< Empty for ours.
  std::string earlier;  ///< A profile to show instead of running anything.
  std::string format = "text";
  size_t top = 20;
  bool printsWrapperRows = false;
};

ExitStatus profileRun(const ProfileArguments& arguments);

}  // namespace mpils::cli
