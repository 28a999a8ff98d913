#include "inference/network/batch.h"

#include <cmath>

namespace mpils::inference {
namespace {

constexpr float ignored = -1e4F;

void appendAll(const Vocabulary& vocabulary, RowBags& to, const Bags& from) {
  for (size_t index = 0; index < from.size(); ++index) vocabulary.append(to, from[index]);
}

void spreadRelations(const Window& window, int64_t length, float* out) {
  const int size = window.size();
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column) {
      float* cell = out + (row * length + column) * relationCount;
      for (uint32_t bits = window.relations[row * size + column]; bits; bits &= bits - 1)
        cell[std::countr_zero(bits)] = 1;
    }
  }
}

}  // namespace

Vocabulary::Vocabulary(const Weights& weights) : classes_(mpi::routines().size(), -1) {
  for (size_t row = 0; row < weights.vocabulary.size(); ++row) rows_.emplace(weights.vocabulary[row], row);
  for (const mpi::RoutineId routine : weights.routines) classes_[routine] = classCount_++;
}

void Vocabulary::append(RowBags& bags, std::span<const Token> tokens) const {
  bags.starts.push_back(std::ssize(bags.rows));
  for (const Token token : tokens) {
    if (const auto found = rows_.find(token); found != rows_.end()) bags.rows.push_back(found->second);
  }
}

WindowBatch::WindowBatch(const Vocabulary& vocabulary, std::span<const Window* const> all) : windows(std::ssize(all)) {
  for (const Window* window : all) length = std::max<int64_t>(length, window->size());
  relations.resize(windows * length * length * relationCount);
  positionWeights.resize(windows * length);
  padding.assign(windows * length, ignored);
  for (int64_t index = 0; index < windows; ++index) {
    const Window& window = *all[index];
    firstOperands.push_back(std::ssize(operands.starts));
    appendAll(vocabulary, steps, window.steps);
    steps.starts.resize((index + 1) * length, std::ssize(steps.rows));
    appendAll(vocabulary, operands, window.operands);
    appendAll(vocabulary, mentions, window.mentions);
    operandWeights.resize(operands.starts.size());
    for (size_t mention = 0; mention < window.mentions.size(); ++mention) {
      ++positionWeights[mentionPositions.emplace_back(index * length + window.mentionPositions[mention])];
      ++operandWeights[mentionOperands.emplace_back(firstOperands.back() + window.mentionOperands[mention])];
    }
    std::fill_n(padding.begin() + index * length, window.size(), 0);
    spreadRelations(window, length, relations.data() + index * length * length * relationCount);
  }
  for (float& count : positionWeights) count = 1 / std::sqrt(std::max(count, 1.F));
  for (float& count : operandWeights) count = 1 / std::max(count, 1.F);
}

void QuestionBatch::add(const Vocabulary& vocabulary, const Question& question, int64_t firstPosition,
                        int64_t firstOperand) {
  for (const int32_t candidate : question.candidates) {
    candidateQuestions.push_back(std::ssize(positions));
    candidateOperands.push_back(firstOperand + candidate);
  }
  positions.push_back(firstPosition + question.position);
  vocabulary.append(questions, question.tokens);
  appendAll(vocabulary, evidence, question.evidence);
  widest = std::max<int64_t>(widest, std::ssize(question.candidates));
}

Indices QuestionBatch::cells() const {
  Indices result;
  for (size_t index = 0; index < candidateQuestions.size(); ++index) {
    const bool isFirst = index == 0 || candidateQuestions[index - 1] != candidateQuestions[index];
    result.push_back(isFirst ? candidateQuestions[index] * widest : result.back() + 1);
  }
  return result;
}

Targets::Targets(const Vocabulary& vocabulary, std::span<const Example> examples, const WindowBatch& batch) {
  for (int64_t index = 0; index < batch.windows; ++index) {
    const Example& example = examples[index];
    const int64_t first = index * batch.length;
    for (const Example::Gap& gap : example.gaps) {
      addGap(vocabulary, gap);
      gapPositions.push_back(first + gap.position);
    }
    for (const Example::Judged& call : example.calls) {
      callPositions.push_back(first + call.position);
      verdicts.push_back(static_cast<int64_t>(call.verdict));
    }
    for (const Example::Answered& argument : example.arguments) {
      questions.add(vocabulary, argument.question, first, batch.firstOperands[index]);
      answers.push_back(argument.candidate);
    }
  }
}

void Targets::addGap(const Vocabulary& vocabulary, const Example::Gap& gap) {
  const int64_t firstCell = std::ssize(gapPositions) * vocabulary.classCount();
  atLeast.resize((firstCell + vocabulary.classCount()) * maxRepeats);
  for (size_t place = 0; place < gap.missing.size(); ++place) {
    const int routine = vocabulary.classOf(gap.missing[place]);
    const auto repeat =
        std::count(gap.missing.begin(), gap.missing.begin() + static_cast<int>(place), gap.missing[place]);
    if (routine < 0 || repeat >= maxRepeats) continue;
    atLeast[(firstCell + routine) * maxRepeats + repeat] = 1;
    if (repeat > 0 || gap.missing.size() == 1) continue;
    orderCells.push_back(firstCell + routine);
    orders.push_back(static_cast<float>(place) / static_cast<float>(gap.missing.size() - 1));
  }
}

}  // namespace mpils::inference
