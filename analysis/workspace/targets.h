// What a question is about, and how its asker hears of long work.
#pragma once

#include <functional>
#include <vector>

#include "analysis/workspace/project.h"

namespace mpils::workspace {

/// Paths that lie in one project.
struct Targets {
  Root root;
  std::vector<Name> files;
  std::vector<Name> folders;
};

/// Called from any thread, one call at a time.
using Progress = std::function<void(std::string_view activity, size_t done, size_t total)>;

}  // namespace mpils::workspace
