// Runs the network over a function of any length, and turns what it says into whole calls.
#pragma once

#include <unordered_map>

#include "inference/decoding/messages.h"
#include "inference/network/network.h"

namespace mpils::inference {

class Decoder {
 public:
  explicit Decoder(Network& network) : network_(network) {}

  Reply answer(const Request& request);

  /// A row for each step, each taken from a window in which that step is far from the edges.
  Reading survey(const Sketch& sketch);
  std::vector<Proposal> place(const Sketch& sketch, const Reading& survey, float least) const;
  /// The arguments of a call at `gap`.
  Call complete(const Sketch& sketch, int gap, mpi::RoutineId routine);
  std::vector<Doubt> doubt(const Sketch& sketch, const Reading& survey, float least);

  /// How many windows the network has surveyed. The others were remembered.
  size_t windowsInferred() const { return windowsInferred_; }

 private:
  const Reading& read(const Window& window);
  void completeInTurn(Sketch sketch, std::vector<Proposal>& proposals);
  std::vector<Proposal> completionsAt(const Sketch& sketch, const Reading& survey, int gap);
  bool findReplacement(Sketch sketch, Doubt& doubt);

  Network& network_;
  std::unordered_map<uint64_t, Reading> readings_;
  size_t windowsInferred_ = 0;
};

}  // namespace mpils::inference
