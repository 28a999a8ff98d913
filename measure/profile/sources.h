// Remembers the code that was measured, without holding it, so that the editor can follow a call that has moved and
// tell when the figures are stale. Profiles and scaling models both carry it.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/base/text.h"

namespace mpils::profile {

/// A hash of each line's code, without its blanks and comments. 0 for a line that has none.
using Fingerprint = std::vector<uint32_t>;

struct Source {
  Fingerprint lines;
  bool isNewerThanProgram = false;  ///< So the program may have been built from other text.

  friend bool operator==(const Source&, const Source&) = default;
};

struct Sources {
  std::string directory;                ///< Where the run started.
  std::map<std::string, Source> files;  ///< By Site::path. A file that could not be read is absent.

  friend bool operator==(const Sources&, const Sources&) = default;
};

struct CodeLine {
  std::string text;        ///< Without blanks and comments; Fortran in lower case.
  bool continues = false;  ///< The statement of the line before.
};
using Code = std::vector<CodeLine>;

/// `path` tells the language.
Code codeOf(const SourceText& text, std::string_view path);
Fingerprint fingerprintOf(const Code& code);

/// Whether the line holds the routine's name, in any binding's spelling.
bool namesRoutine(const CodeLine& line, std::string_view function);
/// Compilers place a call that spans lines at its start or its end. This is the line that names `function`, within the
/// statement at `line`, else `line` itself. Lines count from 1.
uint32_t lineOfCall(const Code& code, uint32_t line, std::string_view function);
/// The last line of the statement at `line`.
uint32_t endOfStatement(const Code& code, uint32_t line);

nlohmann::ordered_json sourcesToJson(const Sources& sources);
/// Throws Error or nlohmann's exceptions.
Sources sourcesFromJson(const nlohmann::ordered_json& json);

}  // namespace mpils::profile
