// The text of an input file, as the reading routines of C and Fortran take it apart.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace mpils::ranks {

class Deck {
 public:
  explicit Deck(std::string_view text) : text_(text), rest_(text) {}

  /// The next word or quoted string, after any blanks, commas and line ends. Empty at the end.
  std::optional<std::string_view> nextItem();
  /// What is left of the line, with its end.
  std::optional<std::string_view> nextLine();
  /// The values of a namelist's variable: none if it is left out, and nothing if they are in a form that isn't read.
  std::optional<std::vector<std::string_view>> valuesOf(std::string_view name) const;
  void rewind() { rest_ = text_; }

 private:
  std::string_view text_;
  std::string_view rest_;
};

std::optional<int64_t> integerIn(std::string_view item);
/// Also with Fortran's `d` for an exponent.
std::optional<double> realIn(std::string_view item);
std::optional<bool> logicalIn(std::string_view item);
std::string_view withoutQuotes(std::string_view item);

}  // namespace mpils::ranks
