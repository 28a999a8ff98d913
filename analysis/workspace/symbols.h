// What a parsed unit defines and what it refers to, from which follows whether other files are needed.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "analysis/ir/unit.h"

namespace mpils::workspace {

/// An identifier's hash, blind to letter case and trailing underscores, so that C and Fortran agree on it.
using Word = uint64_t;

Word wordOf(std::string_view identifier);
/// The word of the identifier that a definition of this link name spells out.
Word wordOfLinkName(Name linkName);

struct Symbols {
  struct Reference {
    Name name;
    Word word = 0;
  };

  std::vector<Name> defined;
  std::vector<Reference> undefined;
  bool hasMain = false;
  bool hasCommonBlock = false;
};

Symbols symbolsOf(const ir::Unit& unit);

}  // namespace mpils::workspace
