// Flang parses "cooked" text: lower case, a statement a line, without comments, with macros and includes expanded.
// This leads from there back to the bytes that the user wrote.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/frontend/fortran/parser/sources.h"
#include "flang/Parser/provenance.h"

namespace mpils::flang {

namespace fp = Fortran::parser;

struct Extent {
  uint32_t begin = 0;
  uint32_t end = 0;
  bool isForeign = false;  ///< It lies inside a macro or an included file, and this is where that is used.
};

/// A place in a file, after the places of the include lines that lead to it. Compares in reading order.
struct Trail {
  std::vector<uint32_t> offsets;
  std::vector<const Source*> files;

  bool precedes(const Trail& other) const { return offsets < other.offsets; }
};

class Origins {
 public:
  Origins(const Sources& sources, const fp::AllSources& all, const fp::CookedSource& cooked);

  std::string_view cooked() const { return text_; }
  Trail trail(fp::Provenance provenance) const;
  Trail trail(const char* at) const;
  /// Of its first character.
  Trail trail(std::string_view text) const { return trail(std::to_address(text.begin())); }
  /// Empty if the text doesn't come from `home` or from what that includes.
  std::optional<Extent> extent(std::string_view text, const Source& home) const;

 private:
  struct Point {
    const Source* file = nullptr;
    uint32_t offset = 0;
    fp::Provenance provenance;
    bool isMacro = false;
  };

  Point point(fp::Provenance provenance) const;
  Point point(const char* at) const;
  Point includer(const Point& point) const;
  std::optional<Extent> character(const char* at, int outwards, const Source& home) const;
  uint32_t macroEnd(const Point& use, const char* at) const;

  const Sources& sources_;
  const fp::AllSources& all_;
  const fp::CookedSource& cooked_;
  std::string_view text_;
  mutable std::unordered_map<const fp::SourceFile*, const Source*> files_;
};

}  // namespace mpils::flang
