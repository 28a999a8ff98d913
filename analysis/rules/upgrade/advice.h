// When a rewrite is worth a hint, and when all ranks can be changed at one place.
#pragma once

#include <functional>

#include "analysis/edit/cursor.h"
#include "analysis/flow/facts.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

/// Visits each body of the functions that make MPI calls.
void forEachBodyWithMpi(const Context& context,
                        const std::function<void(const ir::Function&, const edit::Body&)>& visit);

/// Whether all ranks meet at this very call. The forms of a collective don't match each other, so a collective that
/// some ranks make elsewhere can't be rewritten alone.
bool isMadeByAllHere(const Context& context, const ir::Site& call);

/// The reason to give where `isMadeByAllHere` fails.
constexpr std::string_view notMadeByAllHere =
    "not all ranks surely make the collective at this call, and its forms don't match each other";

/// Whether a collective's result is the same in whatever order the library combines the values.
bool isExactReduction(const ir::Expr& call);

/// A rough count of the operations that a statement runs, with callees. A loop of unknown length counts as long.
int64_t workOf(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt);

/// Whether a variable that `stmt` sets may be read after it.
bool isReadAfter(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt,
                 const flow::Region* variable);

}  // namespace mpils::rules
