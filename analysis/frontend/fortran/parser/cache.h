// Parsing costs twenty times what prescanning does, so after an edit Flang parses only the procedures that changed.
// The others are blanked out of the prescanned text, between their first and last lines, and taken from here.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "analysis/frontend/fortran/parsed.h"

namespace mpils::flang {

struct KnownProcedure {
  std::string cooked;  ///< Whole lines, without the last line's end.
  std::string written;
  bool lacksMacros = false;
  fortran::Scope scope;
  std::vector<std::shared_ptr<const KnownProcedure>> inner;
};

struct Reuse {
  std::shared_ptr<const KnownProcedure> procedure;
  uint32_t offset = 0;  ///< Where it is written now.
};

/// By where they start in the cooked text.
using Reuses = std::unordered_map<const char*, Reuse>;

/// The procedures of one file's last parse that had no errors.
struct ProcedureCache {
  /// What else they depend on: the source form, and the include lines that were not followed.
  std::string context;
  std::vector<std::shared_ptr<const KnownProcedure>> procedures;

  /// `locate` gives the offset of some cooked text in the file, if that is what is written there.
  using Locate = std::function<std::optional<uint32_t>(std::string_view cooked, std::string_view written)>;
  Reuses find(std::string_view cooked, const Locate& locate) const;
};

void blankInterior(char* start, const KnownProcedure& procedure);
fortran::Scope relocated(const Reuse& reuse);

}  // namespace mpils::flang
