// Where labels come from: working code is edited, and the model must undo the edit. Untouched code teaches it silence.
#pragma once

#include <random>

#include "inference/encoding/example.h"

namespace mpils::inference {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  /// From 0 up to, and without, `count`.
  int below(size_t count) { return static_cast<int>(engine_() % count); }
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }
  template <class T>
  const T& oneOf(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

struct Damage {
  struct Missing {
    int gap = 0;
    Call call;
    int asides = 0;  ///< Of those in the gap, how many came before it.
  };
  struct Fault {
    int step = 0;
    Verdict verdict = Verdict::Fine;
  };

  Sketch sketch;
  std::vector<Missing> missing;  ///< In order.
  std::vector<Fault> faults;
};

/// The steps of the calls that can be deleted without changing the shape of the code around them.
std::vector<int> removableCalls(const Sketch& sketch);
/// `steps` is sorted.
Damage removeCalls(Sketch sketch, const std::vector<int>& steps);
/// As deleting the lines of all calls leaves it: an `if` without braces takes over the statement after it.
Damage removeAllCalls(Sketch sketch, bool keepsCheckedCalls);
/// Each makes no fault if the function has no call that suits it.
Damage corruptArgument(Sketch sketch, Random& random);
Damage injectCall(Sketch sketch, Random& random);
Damage foldNonblocking(Sketch sketch, Random& random);
/// Whether there is anything to fold.
bool hasOverlap(const Sketch& sketch);

/// Forgets what other functions do.
void isolate(Sketch& sketch);
/// Forgets comments, directives and blank lines.
void dropAsides(Sketch& sketch);
/// Forgets both, and all that is declared outside the function, as in code pasted without its file.
void makeFragment(Sketch& sketch);
/// Turns a function that asks for its rank and then communicates into a main. Leaves any other as it is.
void makeProgram(Sketch& sketch);

}  // namespace mpils::inference
