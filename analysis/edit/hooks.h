// Declarations that make code run where the text has no call of it.
#pragma once

#include <string>
#include <vector>

#include "analysis/edit/scan.h"

namespace mpils::edit {

struct Hook {
  enum class Kind : uint8_t {
    Final,
    DefinedIo,
    Attribute,  ///< `constructor`, `destructor` or `cleanup`.
    Weak,       ///< The linker may put another definition in its place.
  };

  Kind kind = Kind::Final;
  size_t offset = 0;  ///< Of its word.
  std::string word;
};

std::vector<Hook> hooksIn(const Scan& scan, bool isFortran);

}  // namespace mpils::edit
