// The messages of the rank runs say which collective a construct is, and each of its pieces becomes that call.
#pragma once

#include "analysis/rules/upgrade/construct.h"

namespace mpils::rules {

struct Replaceable {
  ir::Site send;  ///< The first in the text.
  std::vector<const ir::Expr*> calls;
  const mpi::Routine* collective = nullptr;
  std::vector<Fix> fixes;
  const ir::Expr* root = nullptr;  ///< What the collective takes as its root, unless that is a number.

  std::vector<ir::Site> sites() const;
};

/// All of the program's, or those that `call` is part of.
std::vector<Replaceable> findReplaceable(const Context& context, Partners partners, const ir::Expr* call = nullptr);

}  // namespace mpils::rules
