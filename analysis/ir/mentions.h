// The link names that a definition refers to.
#pragma once

#include <vector>

#include "analysis/base/name.h"

namespace mpils::ir {

struct Function;
struct Global;
struct Record;

/// What a function or a global's initialiser names, each once, in order of appearance.
struct Mentions {
  std::vector<Name> functions;
  std::vector<Name> globals;
  std::vector<Name> records;
  std::vector<Name> constructed;  ///< Records whose overriders may be called from then on.
  bool callsMpi = false;
  bool callsAnything = false;
};

/// An interned function has them in its `contents`.
Mentions mentionsOf(const Function& function);
Mentions mentionsOf(const Global& global);
Mentions mentionsOf(const Record& record);

}  // namespace mpils::ir
