#include "inference/train/fit.h"

#include <ctime>
#include <format>

#include "analysis/base/codec.h"
#include "inference/network/network.h"
#include "inference/train/sampler.h"

namespace mpils::inference {
namespace {

constexpr std::string_view checkpointTitle = "mpils checkpoint";
constexpr double warmUpSteps = 150;
/// The share of the run, at its end, over which the rate falls. Until then a run can be lengthened.
constexpr double coolingShare = 0.4;
/// The weights that are judged and saved are a running average over about this many rounds.
constexpr int averagedRounds = 12;

struct Checkpoint {
  uint64_t seed = 0;
  int round = 0;
  double bestLoss = 1e30;
  Weights weights;
  Weights average;
  Moments moments;
};

std::filesystem::path checkpointPath(const FitOptions& options) { return options.output.string() + ".checkpoint"; }

Checkpoint resume(const FitOptions& options) {
  const std::filesystem::path path = checkpointPath(options);
  auto state = mpils::decode<Checkpoint>(readSealed(path, checkpointTitle));
  const Weights& weights = state.weights;
  if (state.seed != options.seed || weights.width != options.width || weights.layers != options.layers ||
      weights.heads != options.heads) {
    throw FileError(path.string() + " belongs to a run with another seed or size: delete it, or choose another output");
  }
  return state;
}

std::vector<float> meanOfAncestors(const Weights& fresh, const FitOptions& options) {
  std::vector<float> mean(fresh.values.size());
  for (const std::filesystem::path& path : options.ancestors) {
    const Weights ancestor = loadModel(path).networks.front();
    if (ancestor.width != fresh.width || ancestor.layers != fresh.layers || ancestor.heads != fresh.heads)
      throw FileError(path.string() + " holds a network of another size");
    const std::vector<float> values = inheritedValues(fresh, ancestor);
    for (size_t index = 0; index < mean.size(); ++index)
      mean[index] += values[index] / static_cast<float>(options.ancestors.size());
  }
  return mean;
}

Checkpoint start(const Sampler& sampler, const FitOptions& options) {
  Checkpoint state{.seed = options.seed, .weights = {options.width, options.layers, options.heads}};
  sampler.chooseVocabulary(state.weights, options.leastRepositories, options.routines);
  if (state.weights.routines.empty()) throw FileError("the training corpus has no MPI call to learn from");
  const Network initialiser(state.weights, options.seed);
  if (!options.ancestors.empty()) state.weights.values = meanOfAncestors(state.weights, options);
  state.average = state.weights;
  return state;
}

double rateAt(const FitOptions& options, const Checkpoint& state) {
  const double warmth = std::min(1.0, static_cast<double>(state.moments.steps + 1) / warmUpSteps);
  const double left = 1 - static_cast<double>(state.round) / options.rounds;
  return options.rate * warmth * std::min(1.0, left / coolingShare);
}

void updateAverage(Checkpoint& state) {
  const float share = 1.F / static_cast<float>(std::min(1 + state.round / 4, averagedRounds));
  for (size_t index = 0; index < state.weights.values.size(); ++index) {
    state.average.values[index] += share * (state.weights.values[index] - state.average.values[index]);
  }
}

std::string describe(const Losses& losses) {
  const auto windows = static_cast<double>(losses.windows);
  return std::format("gaps {:.3f}, calls {:.3f}, arguments {:.3f}", losses.gaps / windows, losses.verdicts / windows,
                     losses.arguments / static_cast<double>(std::max<int64_t>(losses.questions, 1)));
}

}  // namespace

void fit(const Corpus& training, const Corpus& validation, const FitOptions& options, std::ostream& progress) {
  if (training.entries.empty() || validation.entries.empty()) throw FileError("a corpus has no functions");
  const Sampler sampler(training, options.sampling);
  const auto heldOut = Sampler(validation, {.isAlone = options.sampling.isAlone})
                           .drawBatches(0, options.validationExamples, options.positionsPerStep);
  Checkpoint state = std::filesystem::exists(checkpointPath(options)) ? resume(options) : start(sampler, options);
  Network network(state.weights), averaged(state.average);
  progress << std::format("{} parameters, {} tokens; starting at round {}", state.weights.values.size(),
                          state.weights.vocabulary.size(), state.round)
           << '\n'
           << std::flush;

  Losses recent;
  const int last = options.stopAfter ? std::min(options.stopAfter, options.rounds) : options.rounds;
  while (state.round < last) {
    for (const auto& batch : sampler.drawBatches(identify("round", options.seed, state.round), options.examplesPerRound,
                                                 options.positionsPerStep)) {
      const Lesson lesson{rateAt(options, state), options.weightDecay, options.dropout,
                          identify("step", options.seed, state.moments.steps)};
      recent += network.learn(batch, lesson, state.moments);
    }
    updateAverage(state);
    ++state.round;
    const bool isJudged = state.round % options.roundsPerCheckpoint == 0 || state.round == options.rounds;
    if (isJudged) {
      Losses losses;
      for (const auto& batch : heldOut) losses += averaged.measure(batch);
      const double loss = (losses.gaps + losses.verdicts + losses.arguments / 4) / static_cast<double>(losses.windows);
      saveModel(options.output.string() + ".latest", {{state.average}});
      if (loss < state.bestLoss) saveModel(options.output, {{state.average}});
      progress << std::format("round {}/{}, {} CPU s | training: {} | validation: {}{}", state.round, options.rounds,
                              std::clock() / CLOCKS_PER_SEC, describe(recent), describe(losses),
                              loss < state.bestLoss ? " (saved)" : "")
               << '\n'
               << std::flush;
      state.bestLoss = std::min(state.bestLoss, loss);
      recent = {};
    }
    if (isJudged || state.round == last) writeSealed(checkpointPath(options), checkpointTitle, mpils::encode(state));
  }
}

}  // namespace mpils::inference
