// Places in files and changes to them, in bytes. Lines and columns exist only where people read them.
#pragma once

#include <cstdint>
#include <string>

#include "analysis/base/name.h"

namespace mpils {

enum class Language : uint8_t { C, Cxx, FortranFree, FortranFixed };

constexpr bool isFortran(Language language) {
  return language == Language::FortranFree || language == Language::FortranFixed;
}

struct Location {
  Name path;  ///< Absolute and normalised.
  uint32_t begin = 0;
  uint32_t end = 0;  ///< Exclusive.

  bool contains(uint32_t offset) const { return begin <= offset && offset < end; }
  friend auto operator<=>(const Location&, const Location&) = default;
};

struct Edit {
  Location where;
  std::string text;

  friend bool operator==(const Edit&, const Edit&) = default;
};

}  // namespace mpils
