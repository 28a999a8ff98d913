// A parse depends on more than the text of the files that it includes: on each place where a file was looked for in
// vain, and on the libraries' headers, which are too many to compare. Their stamps tell when it must be redone.
#pragma once

#include <cstdint>

#include "analysis/base/name.h"

namespace mpils {

/// Changes when a file is written or replaced. What a folder holds doesn't count.
enum class Stamp : uint64_t { Absent, Folder };

Stamp stampAt(Name path);

struct Lookup {
  Name path;  ///< As it was asked for: `..` after a link can't be taken out.
  Stamp stamp = Stamp::Absent;

  /// `now` is the path's stamp today. An unsaved buffer counts as a file that has appeared.
  bool holds(Stamp now, bool isUnsaved) const { return now == stamp && !(isUnsaved && stamp == Stamp::Absent); }
  friend bool operator==(const Lookup&, const Lookup&) = default;
};

}  // namespace mpils
