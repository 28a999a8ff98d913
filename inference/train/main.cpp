// mpils-train: builds a corpus, fits a model to it, and evaluates one.
#include <CLI/CLI.hpp>
#include <iostream>

#include "inference/train/collect.h"
#include "inference/train/evaluate.h"
#include "inference/train/fit.h"

using namespace mpils::inference;

namespace {

constexpr int badInput = 2;

void addCorpusCommand(CLI::App& app) {
  struct Arguments {
    CollectOptions options;
    std::filesystem::path output;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("corpus", "Parse repositories into a corpus");
  command->add_option("folder", given->options.folder, "Holds a folder for each repository")->required();
  command->add_option("-o,--output", given->output, "The corpus to write")->required();
  command->add_option("--list", given->options.list, "A table of the repositories: name or repo, licence, kind");
  command->add_option("--exclude", given->options.exclusions, "A table of files to leave out: repo, path");
  command->add_option("--cache", given->options.cache, "A folder that keeps parsed repositories between runs");
  command->add_option("--grammar", given->options.grammar, "Also draw functions from this grammar");
  command->add_option("--generate", given->options.generatedFunctions, "How many functions to draw");
  command->add_option("--max-files", given->options.maxFiles, "C and Fortran files to take from one repository");
  command->add_option("--max-cxx-files", given->options.maxCxxFiles, "C++ files to take from one repository");
  command->callback([given] { saveCorpus(given->output, collect(given->options, std::cout)); });
}

void addFitCommand(CLI::App& app) {
  struct Arguments {
    FitOptions options;
    std::filesystem::path training, validation;
    int threads = 1;
  };
  const auto given = std::make_shared<Arguments>();
  FitOptions& options = given->options;
  const CLI::Range count(1, 1 << 20), share(0.0, 0.9);
  CLI::App* command = app.add_subcommand("fit", "Train a model, or resume training it");
  command->add_option("training", given->training, "The corpus to learn from")->required();
  command->add_option("validation", given->validation, "The corpus that chooses the best weights")->required();
  command->add_option("-o,--output", options.output, "The weights to write; the checkpoint goes beside them")
      ->required();
  command->add_option("--seed", options.seed);
  command->add_option("--width", options.width)->check(CLI::Range(4, 2048));
  command->add_option("--layers", options.layers)->check(CLI::Range(1, 64));
  command->add_option("--heads", options.heads, "Attention heads, which must divide the width")->check(count);
  command->add_option("--routines", options.routines, "How many routines it can suggest")->check(count);
  command->add_option("--least-repositories", options.leastRepositories, "That must share a token for it to be learnt");
  command->add_option("--rounds", options.rounds)->check(count);
  command->add_option("--examples", options.examplesPerRound, "Examples in a round")->check(count);
  command->add_option("--positions", options.positionsPerStep, "Positions in a batch")->check(count);
  command->add_option("--validation-examples", options.validationExamples)->check(count);
  command->add_option("--checkpoint-every", options.roundsPerCheckpoint, "Rounds between checkpoints")->check(count);
  command->add_option("--stop-after", options.stopAfter, "The round at which to pause")->check(count);
  command->add_option("--rate", options.rate, "The learning rate")->check(share);
  command->add_option("--weight-decay", options.weightDecay)->check(share);
  command->add_option("--dropout", options.dropout)->check(share);
  command->add_option("--noise", options.noise, "The share of names and tokens to hide")->check(share);
  command->add_option("--generated-share", options.generatedShare, "Of the examples")->check(share);
  command->add_option("-j,--threads", given->threads)->check(count);
  command->callback([given] {
    if (given->options.width % given->options.heads) throw CLI::ValidationError("--heads must divide --width");
    useThreads(given->threads);
    fit(loadCorpus(given->training), loadCorpus(given->validation), given->options, std::cout);
  });
}

void addEvaluateCommand(CLI::App& app) {
  struct Arguments {
    std::filesystem::path weights, corpus;
    int deletions = 4;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("evaluate", "Measure a model on a corpus");
  command->add_option("weights", given->weights)->required();
  command->add_option("corpus", given->corpus)->required();
  command->add_option("--deletions", given->deletions, "Calls to delete from each function, one at a time")
      ->check(CLI::NonNegativeNumber);
  command->callback([given] {
    useThreads(1);
    Weights weights = loadWeights(given->weights);
    const Corpus corpus = loadCorpus(given->corpus);
    Network network(weights);
    Decoder decoder(network);
    evaluateRestoring(corpus, decoder, std::cout);
    if (given->deletions > 0) {
      evaluateNoticing(corpus, decoder, given->deletions, std::cout);
      evaluateDoubting(corpus, decoder, std::cout);
    }
    evaluateSpeed(corpus, network, std::cout);
  });
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Trains and evaluates the model of mpils", "mpils-train");
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1);
  addCorpusCommand(app);
  addFitCommand(app);
  addEvaluateCommand(app);
  try {
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) ? badInput : 0;
  } catch (const std::exception& error) {
    std::cerr << "mpils-train: " << error.what() << "\n";
    return badInput;
  }
}
