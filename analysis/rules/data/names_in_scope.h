// What a call that is to be inserted can use: the function's own names for communicators and ranks.
#pragma once

#include <string>

#include "analysis/edit/editor.h"
#include "analysis/flow/facts.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {

/// How the editor's function writes that communicator. Fails the editor if it has no name for it.
std::string commText(const flow::Facts& facts, edit::Editor& editor, const flow::Identity& comm);
/// The predefined operator for a Partial's reduction.
std::string operatorText(edit::Editor& editor, ir::Op reduction);
/// A call that replaces the scalar `place` by its reduction over the ranks.
edit::Snippet reduceInPlace(const flow::Facts& facts, edit::Editor& editor, const ir::Expr& place, ir::Op reduction,
                            const flow::Identity& comm);

}  // namespace mpils::rules
