// The network's input: a stretch of a sketch, one position a step. Training and serving both come through here.
#pragma once

#include <vector>

#include "inference/encoding/lineage.h"

namespace mpils::inference {

constexpr int windowSteps = 112;

/// How two positions relate, as bits. Attention learns a bias for each.
enum Relation : uint32_t {
  FirstDistance = 1 << 0,  ///< Eleven bits: itself, then five distances in each direction.
  SharesVariable = 1 << 11,
  WritesWhatItReads = 1 << 12,
  ReadsWhatItWrites = 1 << 13,
  SameBody = 1 << 14,
  Encloses = 1 << 15,
  IsEnclosed = 1 << 16,
  OtherIsCall = 1 << 17,
  OtherIsEntry = 1 << 18,
  SameOutline = 1 << 19,
};
constexpr int relationCount = 20;

/// Position 0 sums up the function; position p is step `first + p - 1`.
struct Window {
  int first = 1;
  Bags steps;
  Bags operands;
  std::vector<OperandId> operandIds;
  Bags mentions;
  std::vector<int32_t> mentionPositions;
  std::vector<int32_t> mentionOperands;  ///< Indices of `operands`.
  std::vector<uint32_t> relations;       ///< Row by row, a row for each position that attends.

  int size() const { return static_cast<int>(steps.size()); }
  int stepAt(int position) const { return first + position - 1; }
  int positionOf(int step) const { return step - first + 1; }
  bool holds(int step) const { return step >= first && positionOf(step) < size(); }
};

/// The window that starts at step `first`, or as near to it as lets it be full. Questions about arguments need
/// `withCandidates`, which adds operands that its steps don't mention.
Window encodeWindow(const Lineage& lineage, int first, bool withCandidates);

}  // namespace mpils::inference
