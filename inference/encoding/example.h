// What the network says about a window, and the same with the right answers, for it to learn from.
#pragma once

#include <array>
#include <vector>

#include "inference/encoding/question.h"

namespace mpils::inference {

/// Of an existing call.
enum class Verdict : uint8_t {
  Fine,
  Unnecessary,
  CouldOverlap,
  WrongBuffer,
  WrongCount,
  WrongPeer,
  WrongTag,
  WrongRoot,
};
constexpr int verdictCount = static_cast<int>(Verdict::WrongRoot) + 1;

/// The verdict that blames a parameter of this role, or Fine if there is none.
constexpr Verdict verdictBlaming(mpi::Role role) {
  using enum mpi::Role;
  if (role == Buffer || role == SendBuffer || role == RecvBuffer) return Verdict::WrongBuffer;
  if (role == Source || role == Destination) return Verdict::WrongPeer;
  if (role == SendTag || role == RecvTag) return Verdict::WrongTag;
  return isCount(role) ? Verdict::WrongCount : role == Root ? Verdict::WrongRoot : Verdict::Fine;
}

/// How many calls of one routine it can ask for in one gap.
constexpr int maxRepeats = 3;

/// Of one routine at one gap.
struct Odds {
  std::array<float, maxRepeats> atLeast{};  ///< That one call is missing, two, three.
  float order = 0;                          ///< Among the calls that the gap lacks: 0 is first, 1 is last.
};

struct Reading {
  std::vector<Odds> odds;                                 ///< For each position, one for each of the weights' routines.
  std::vector<std::array<float, verdictCount>> verdicts;  ///< For each position.
};

struct Example {
  struct Gap {
    int position = 0;
    std::vector<mpi::RoutineId> missing;  ///< In order.
  };
  struct Judged {
    int position = 0;
    Verdict verdict = Verdict::Fine;
  };
  struct Answered {
    Question question;
    int candidate = 0;
  };

  Window window;
  std::vector<Gap> gaps;
  std::vector<Judged> calls;
  std::vector<Answered> arguments;
};

}  // namespace mpils::inference
