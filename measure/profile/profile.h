// What one run did at each MPI call site, and the JSON file that keeps it. docs/profiling.md defines each figure.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "measure/profile/sources.h"

namespace mpils::profile {

/// A run, a file or a command that can't be used. The text is for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Tally {
  uint64_t calls = 0;
  uint64_t bytes = 0;     ///< In the send buffers. Those of a persistent request count where it is started.
  uint64_t fetched = 0;   ///< Bytes that one-sided calls read from their targets.
  uint64_t messages = 0;  ///< Sends, one-sided transfers and blocks for neighbours, leaving out MPI_PROC_NULL.
  uint64_t members = 0;   ///< The size of the communicator, summed over the collective operations.
  double seconds = 0;

  Tally& operator+=(const Tally& other);
  friend bool operator==(const Tally&, const Tally&) = default;
};

struct Site {
  std::string path;          ///< Absolute, or relative to Sources::directory. The binary's, if `line` is 0.
  uint32_t line = 0;         ///< 0 without debug information.
  std::string function;      ///< "MPI_Allreduce"; mpi::findRoutine knows it.
  std::string caller;        ///< The procedure that holds the call. May be empty.
  std::string starts;        ///< At MPI_Start: the routine that made the requests, such as "MPI_Allreduce_init".
  Tally total;               ///< Over all ranks.
  std::vector<Tally> ranks;  ///< Empty in a file that lists only totals.

  friend bool operator==(const Site&, const Site&) = default;
};

struct RankTime {
  double seconds = 0;  ///< From the end of MPI_Init to the start of MPI_Finalize, less the pauses.
  double mpiSeconds = 0;
  double cpuSeconds = 0;  ///< Of all its threads. Less than `seconds` if it had to wait for a core.

  double outsideMpi() const { return seconds > mpiSeconds ? seconds - mpiSeconds : 0; }
  friend bool operator==(const RankTime&, const RankTime&) = default;
};

/// One cell of a rank-to-rank matrix, in ranks of MPI_COMM_WORLD.
struct Traffic {
  uint32_t from = 0;
  uint32_t to = 0;
  uint64_t messages = 0;
  uint64_t bytes = 0;

  friend bool operator==(const Traffic&, const Traffic&) = default;
};

/// A stretch that the program marked with MPI_Pcontrol, summed over ranks.
struct Timer {
  std::string name;
  uint64_t calls = 0;
  double seconds = 0;
  double mpiSeconds = 0;
  double maxSeconds = 0;  ///< On one rank.

  friend bool operator==(const Timer&, const Timer&) = default;
};

struct Profile {
  uint32_t ranks = 0;
  std::vector<std::string> command;
  std::vector<RankTime> times;            ///< By rank.
  std::vector<Site> sites;                ///< The costliest first.
  std::vector<Traffic> matrix;            ///< Point-to-point and one-sided.
  std::vector<Traffic> collectiveMatrix;  ///< Collectives that have a block for each pair of ranks.
  std::vector<Timer> timers;
  Sources sources;
  std::vector<std::string> notes;  ///< What the user should know, such as missing debug information.

  /// Of the slowest rank.
  double seconds() const;
  /// `seconds`, summed over ranks, as a part of the time of all ranks.
  double shareOf(double seconds) const;
  double communicationShare() const;
  /// How much longer than the mean the busiest rank works outside MPI: 0.25 for a quarter.
  double imbalance() const;

  friend bool operator==(const Profile&, const Profile&) = default;
};

/// The value of "kind", the file's first key, by which the editor tells a profile from other JSON.
constexpr std::string_view profileKind = "mpils-profile";

std::string toJson(const Profile& profile);
/// Throws Error.
Profile fromJson(std::string_view text);
/// Throws Error, which names the file.
Profile readProfile(const std::string& path);

}  // namespace mpils::profile
