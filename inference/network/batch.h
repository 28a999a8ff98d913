// Windows and questions as the flat arrays that become tensors. It keeps LibTorch's slow headers away from this work.
#pragma once

#include <unordered_map>

#include "inference/encoding/example.h"
#include "inference/network/weights.h"

namespace mpils::inference {

using Indices = std::vector<int64_t>;

/// Bags of rows of the embedding table.
struct RowBags {
  Indices rows;
  Indices starts;
};

class Vocabulary {
 public:
  explicit Vocabulary(const Weights& weights);

  /// Appends a bag, without the tokens that it doesn't know.
  void append(RowBags& bags, std::span<const Token> tokens) const;
  /// The routine's number among those that can be suggested, or -1.
  int classOf(mpi::RoutineId routine) const { return routine < classes_.size() ? classes_[routine] : -1; }
  int classCount() const { return classCount_; }

 private:
  std::unordered_map<Token, int32_t> rows_;
  std::vector<int> classes_;
  int classCount_ = 0;
};

/// Windows padded to one length. A position's number is its window's times `length`, plus its own.
struct WindowBatch {
  WindowBatch(const Vocabulary& vocabulary, std::span<const Window* const> all);

  int64_t windows = 0;
  int64_t length = 0;
  RowBags steps, operands, mentions;
  Indices mentionPositions, mentionOperands;
  Indices firstOperands;               ///< Of each window.
  std::vector<float> positionWeights;  ///< Scales the sum of a position's mentions.
  std::vector<float> operandWeights;   ///< Averages the positions that mention an operand.
  std::vector<float> relations;        ///< By window, row, column and Relation.
  std::vector<float> padding;          ///< Added to the attention paid to each position.
};

struct QuestionBatch {
  void add(const Vocabulary& vocabulary, const Question& question, int64_t firstPosition, int64_t firstOperand);
  /// For each candidate, its place in a table with a row for each question and `widest` columns.
  Indices cells() const;

  RowBags questions, evidence;
  Indices positions;
  Indices candidateQuestions, candidateOperands;
  int64_t widest = 0;
};

/// The right answers, laid out as the heads' outputs are.
struct Targets {
  Targets(const Vocabulary& vocabulary, std::span<const Example> examples, const WindowBatch& batch);

  Indices gapPositions;
  std::vector<float> atLeast;  ///< By gap, routine and repeat.
  Indices orderCells;          ///< Of the gaps by routines, those whose order is known.
  std::vector<float> orders;
  Indices callPositions, verdicts;
  QuestionBatch questions;
  Indices answers;

 private:
  void addGap(const Vocabulary& vocabulary, const Example::Gap& gap);
};

}  // namespace mpils::inference
