// The program's own routines around MPI's, which hover and navigation look through.
#pragma once

#include "analysis/flow/facts.h"

namespace mpils::features {

struct WrappedCall {
  ir::Site call;
  std::vector<ir::Site> path;  ///< The calls that lead to it, outermost first.
};

/// The calls that move data or synchronise, a few levels down from `call`. Nearest first.
std::vector<WrappedCall> callsWrappedBy(const flow::Facts& facts, ir::Site call);
/// What the outermost caller that names it passes for an argument of the wrapped call.
ir::Site argumentAsPassed(const WrappedCall& wrapped, const ir::Expr& argument);
/// The calls of the wrapper that hands its buffer to an MPI call. Empty if the buffer is that function's own.
std::span<const ir::Site> callsOfWrapperAround(const flow::Facts& facts, ir::Site call);
/// The name of the routine in a call's text.
ir::Span calleeSpanOf(const ir::Program& program, ir::Site call);

}  // namespace mpils::features
