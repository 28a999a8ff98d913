// Reads the files that the ranks of a profiled run leave behind (runtime/profiler/record.h), and adds them up.
#pragma once

#include <map>
#include <string>

#include "measure/profile/lines/request.h"
#include "measure/profile/profile.h"

namespace mpils::profile {

struct Records {
  Profile profile;                    ///< Without sites.
  std::map<lines::Call, Site> sites;  ///< Without their places in the source.
  uint32_t started = 0;               ///< Ranks that came out of MPI_Init.
  std::vector<uint32_t> unfinished;   ///< Those of them that did not reach MPI_Finalize.
  bool hasUnknownLibrary = false;
};

/// Throws Error.
Records readRecords(const std::string& folder);

}  // namespace mpils::profile
