// Invariants are checked in every build: a broken one costs one analysis and says where, which beats a wrong finding.
#pragma once

#include <stdexcept>

namespace mpils {

class BrokenInvariant : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace mpils

#define MPILS_ASSERT(condition) \
  ((condition) ? void() : throw ::mpils::BrokenInvariant("`" #condition "` does not hold in " __FILE_NAME__))
