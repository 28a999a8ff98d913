// Writes users' files so that nothing is lost: not the text on a full disk, and not their owner, mode, ACL, extended
// attributes or other names.
#pragma once

#include <span>
#include <string>

#include "analysis/base/files.h"

namespace mpils {

struct Replacement {
  Name path;
  std::string_view before;  ///< Both as SourceText::bytes.
  std::string_view after;
};

/// Why the file, or the target of the link, can't be replaced. Empty if it can.
std::string obstacleToReplacing(Name path);

/// Replaces all or none. Throws InputError if one can't be written or no longer holds `before`.
void replaceFiles(std::span<const Replacement> replacements);

}  // namespace mpils
