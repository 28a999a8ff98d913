// Help with the long argument lists of MPI, from the routine table.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/ide/snapshot.h"

namespace mpils::features {

struct ArgumentHint {
  Location location;
  std::string label;  ///< "recvcount, per rank"
};

std::vector<ArgumentHint> argumentHints(const ide::Snapshot& snapshot, Name path);

struct Signature {
  struct Parameter {
    size_t begin = 0;  ///< In the label.
    size_t end = 0;
    std::string meaning;
  };

  std::string label;
  std::vector<Parameter> parameters;
  size_t active = 0;
};

/// Of the MPI call whose parenthesis is still open at the end of `textBefore`. It is half typed, so there is no IR.
std::optional<Signature> signatureAt(std::string_view textBefore, bool isFortran);

/// The length of the name that is being typed at the end of `textBefore`, if an MPI call could start there.
std::optional<size_t> routinePrefixLength(std::string_view textBefore, bool isFortran);

}  // namespace mpils::features
