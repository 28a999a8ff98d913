// What the builtins that share one ir::Builtin still differ in.
#pragma once

#include "analysis/ir/code.h"

namespace mpils::flow {

/// A random number generator. Ranks that don't seed it differently draw the same numbers.
bool isGenerator(const ir::Expr& call);
bool isClock(const ir::Expr& call);
/// Asks for an array's shape or state and doesn't read its elements: SIZE, ALLOCATED, PRESENT.
bool isInquiry(const ir::Expr& call);
/// Whether an Input takes its text from memory: sscanf, an internal read.
bool readsText(const ir::Expr& input);
/// The operator that SUM, MAXVAL and their like fold an array with, else None.
ir::Op foldOf(const ir::Expr& call);

}  // namespace mpils::flow
