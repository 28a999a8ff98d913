// Accounts for what the text has and the IR lacks, so that silence never stands for having given up.
#pragma once

#include <map>

#include "analysis/frontend/c/lowered.h"
#include "analysis/frontend/guards.h"
#include "analysis/frontend/request.h"

namespace mpils::frontend {

Lowered startUnit(const ParseRequest& request);

/// Keeps only the records that the IR mentions.
void dropUnusedRecords(Lowered& lowered);

/// Adds the lost calls and the notes, and puts everything in an order that doesn't depend on how it was parsed.
ir::Unit finishUnit(Lowered lowered, const std::map<Name, Outline>& outlines);

}  // namespace mpils::frontend
