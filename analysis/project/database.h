// Reads compile_commands.json as data. The compilers that it names are never run.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/source/name.h"

namespace mpils::project {

/// The usable flags of each file's first entry. Throws std::runtime_error with the cause if the file is unusable.
std::unordered_map<Name, std::vector<std::string>> readCompileDatabase(const std::filesystem::path& file);

}  // namespace mpils::project
