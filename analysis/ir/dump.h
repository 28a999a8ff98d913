// Prints IR compactly, for tests to compare and people to read.
#pragma once

#include <string>

#include "analysis/ir/unit.h"

namespace mpils::ir {

std::string dump(Type type);
/// On one line, much as C would write it. `function` supplies the names of locals.
std::string dump(const Expr& expr, const Function* function = nullptr);
/// One statement a line.
std::string dump(const std::vector<Stmt>& body, const Function* function = nullptr);
std::string dump(const Function& function);
std::string dump(const Unit& unit);

}  // namespace mpils::ir
