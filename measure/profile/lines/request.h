// What mpils asks mpils-lines, the worker that reads debug information, so that mpils itself links no LLVM.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace mpils::profile::lines {

struct Call {
  std::string binary;
  uint64_t offset = 0;   ///< Of the last byte of the call instruction, as the binary was linked.
  std::string function;  ///< The MPI routine that was reached from there.

  friend auto operator<=>(const Call&, const Call&) = default;
};

struct Place {
  std::string path;
  uint32_t line = 0;  ///< 0 if it is unknown.
  std::string caller;
  // The stretch of machine code that has this line: where it starts, and the lines on either side, or 0.
  uint64_t stretch = 0;
  uint32_t lineBefore = 0;
  uint32_t lineAfter = 0;
};

struct Request {
  std::vector<Call> calls;
};

struct Response {
  std::vector<Place> places;                                   ///< One for each call.
  std::map<std::string, std::vector<uint32_t>> linesWithCode;  ///< Sorted, for each of their Fortran files.
};

}  // namespace mpils::profile::lines
