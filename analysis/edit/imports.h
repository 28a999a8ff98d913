// The edits that let a function use a library. They lie before all that an Editor makes for that function.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/ir/program.h"

namespace mpils::edit {

// Each gives no edit for what is there already, and nothing at all if there is no safe place.

/// After the file's mpi.h, and so under the same conditions, or else after its last include before the function.
std::optional<std::vector<Edit>> includeHeaders(const ir::Program& program, const ir::Function& function,
                                                const std::vector<std::string_view>& headers);
/// First in the procedure's specification part.
std::optional<std::vector<Edit>> useModule(const ir::Program& program, const ir::Function& function,
                                           std::string_view module);

}  // namespace mpils::edit
