// New code should look like the author's own, so the habits of a file are counted and the commonest wins.
#pragma once

#include <string>

#include "analysis/edit/scan.h"
#include "analysis/ir/unit.h"

namespace mpils::edit {

enum class LetterCase : uint8_t {
  Lower,
  Upper,
  Mixed,  ///< `MPI_Comm_rank`, `Call`.
};

struct Style {
  Language language = Language::C;
  bool isWide = false;  ///< Fixed form with code past column 72.
  std::string lineEnding = "\n";
  std::string indentUnit;
  size_t columnLimit = 0;
  char continuationMark = '&';
  LetterCase keywords = LetterCase::Lower;
  LetterCase variables = LetterCase::Lower;
  LetterCase routines = LetterCase::Mixed;
  LetterCase constants = LetterCase::Upper;
  bool spaceBeforeArguments = false;    ///< `MPI_Send (`.
  bool spaceInsideParentheses = false;  ///< `MPI_Send( buffer`.
  bool spaceAfterComma = true;
  bool braceOnOwnLine = false;
  bool dottedComparisons = false;  ///< `.eq.`.
  bool joinedEnd = false;          ///< `endif`.
  bool doubleColon = true;         ///< `integer :: n`.
};

/// All but the indentation, which may differ between a file's functions.
Style detectFileStyle(const Scan& scan, Language language, bool isWide);
Style withIndentationOf(const ir::PlacedFunction& function, const Scan& scan, Style style);

/// `word` in the given case; Mixed gives it a capital.
std::string inCase(std::string_view word, LetterCase letterCase);

/// What indents the line that holds `offset`, with blanks for a Fortran label or continuation mark.
std::string indentationAt(const Scan& scan, size_t offset, Language language);

}  // namespace mpils::edit
