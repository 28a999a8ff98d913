// mpils-train: builds a corpus, fits a model to it, and evaluates one.
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "analysis/base/cache.h"
#include "inference/train/calibrate.h"
#include "inference/train/collect.h"
#include "inference/train/evaluate.h"
#include "inference/train/fit.h"
#include "inference/train/trials.h"
#include "measure/profile/system.h"

using namespace mpils::inference;

namespace {

constexpr int badInput = 2;

#ifndef MPILS_TRAIN_ALONE
void saveWithCredits(const std::filesystem::path& path, const Corpus& corpus) {
  saveCorpus(path, corpus);
  mpils::profile::writeFile(path.string() + ".tsv", creditsOf(corpus));
}

void addCorpusCommand(CLI::App& app) {
  struct Arguments {
    CollectOptions options;
    std::filesystem::path output, validation;
    double share = 0.1;
  };
  const auto given = std::make_shared<Arguments>();
  given->options.parseCache = mpils::defaultCacheFolder();
  CLI::App* command = app.add_subcommand("corpus", "Parse repositories into a corpus");
  command->add_option("folder", given->options.folder, "Holds a folder for each repository, and receives the clones")
      ->required();
  command->add_option("-o,--output", given->output, "The corpus to write; its origins and licences go beside it")
      ->required();
  command->add_option("--list", given->options.list,
                      "A table of the repositories: name or repo, url, commit, licence, kind");
  command->add_option("--host", given->options.host, "Clone the table's repositories from below this URL");
  command->add_option("--urls", given->options.urls, "A list of git URLs to clone, each perhaps with a commit");
  command->add_option("--search", given->options.search.term,
                      "Clone what GitHub finds for this word; uses $GITHUB_TOKEN");
  command->add_option("--api", given->options.search.api, "Where to search");
  command->add_option("--max-repositories", given->options.search.most, "To take from the search");
  command->add_option("--validation", given->validation, "Move some of the repositories into this corpus");
  command->add_option("--validation-share", given->share)->check(CLI::Range(0.0, 1.0));
  command->add_option("--exclude", given->options.exclusions, "A table of files to leave out: repo, path");
  command->add_option("--unlike", given->options.heldOut, "Corpora whose functions to leave out, with their copies");
  command->add_option("--cache", given->options.cache, "A folder that keeps parsed repositories between runs");
  command->add_option("--grammar", given->options.grammar, "Also draw functions from this grammar");
  command->add_option("--generate", given->options.generatedFunctions, "How many functions to draw");
  command->add_option("--max-files", given->options.maxFiles, "C and Fortran files to take from one repository");
  command->add_option("--max-cxx-files", given->options.maxCxxFiles, "C++ files to take from one repository");
  command->callback([given] {
    mpils::profile::checkWritable(given->output);
    if (const char* token = std::getenv("GITHUB_TOKEN")) given->options.search.token = token;
    Corpus corpus = collect(given->options, std::cout);
    if (!given->validation.empty()) saveWithCredits(given->validation, splitOff(corpus, given->share));
    saveWithCredits(given->output, corpus);
  });
}
#endif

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
  command->add_option("--from", options.ancestors, "Start from the mean of these weights");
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
  command->add_option("--noise", options.sampling.noise, "The share of names and tokens to hide")->check(share);
  command->add_option("--generated-share", options.sampling.generatedShare, "Of the examples")->check(share);
  command->add_flag("--alone", options.sampling.isAlone, "Encode only the code, without comments and other functions");
  command->add_option("-j,--threads", given->threads)->check(count);
  command->callback([given] {
    if (given->options.width % given->options.heads) throw CLI::ValidationError("--heads must divide --width");
    useThreads(given->threads);
    // Each step frees and allocates the same large tensors, which must not go back to the system in between.
    constexpr int keptBytes = 1 << 30;
    mallopt(M_MMAP_THRESHOLD, keptBytes / 32);
    mallopt(M_TRIM_THRESHOLD, keptBytes);
    fit(loadCorpus(given->training), loadCorpus(given->validation), given->options, std::cout);
  });
}

void addCalibrateCommand(CLI::App& app) {
  struct Arguments {
    std::vector<std::filesystem::path> weights;
    std::filesystem::path corpus, output;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("calibrate", "Join fitted networks into one model, and calibrate it");
  command->add_option("validation", given->corpus, "A corpus that they were not trained on")->required();
  command->add_option("weights", given->weights)->required();
  command->add_option("-o,--output", given->output, "The weights to write")->required();
  command->callback([given] {
    useThreads(1);
    Model model;
    for (const auto& path : given->weights)
      std::ranges::copy(loadModel(path).networks, std::back_inserter(model.networks));
    calibrate(model, loadCorpus(given->corpus));
    saveModel(given->output, model);
  });
}

void addEvaluateCommand(CLI::App& app) {
  struct Arguments {
    std::filesystem::path corpus;
    EvaluateOptions options;
    TrialOptions trials;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("evaluate", "Measure a model on a corpus");
  command->add_option("weights", given->trials.weights)->required();
  command->add_option("corpus", given->corpus)->required();
  command->add_option("--deletions", given->options.deletions, "Calls to delete from each function, one at a time")
      ->check(CLI::NonNegativeNumber);
  command->add_flag("--by-folder", given->options.byFolder,
                    "Report each top folder of each repository, not each language");
#ifndef MPILS_TRAIN_ALONE
  CLI::Option* sources =
      command->add_option("--sources", given->trials.sources,
                          "The corpus's folder: also run mpils on copies of its files, with and without the model");
  sources->check(CLI::ExistingDirectory);
  command->add_option("--trials", given->trials.deletions, "Calls to delete from each repository's files")
      ->needs(sources)
      ->check(CLI::NonNegativeNumber);
  command
      ->add_option("--run", given->trials.programs, "Programs to restore, compile and run. This runs the corpus's code")
      ->needs(sources)
      ->check(CLI::NonNegativeNumber);
  command->add_option("--ranks", given->trials.ranks, "To run them on")->check(CLI::PositiveNumber);
#endif
  command->callback([given] {
    useThreads(1);
    Ensemble ensemble(loadModel(given->trials.weights));
    const Corpus corpus = loadCorpus(given->corpus);
    evaluateRestoring(corpus, ensemble, given->options, std::cout);
    if (given->options.deletions > 0) {
      evaluateNoticing(corpus, ensemble, given->options, std::cout);
      evaluateDisputeing(corpus, ensemble, std::cout);
    }
    evaluateSpeed(corpus, ensemble, std::cout);
#ifndef MPILS_TRAIN_ALONE
    if (!given->trials.sources.empty() && given->trials.deletions > 0) tryDeletions(corpus, given->trials, std::cout);
    if (given->trials.programs > 0) tryPrograms(corpus, given->trials, std::cout);
#endif
  });
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Trains and evaluates the model of mpils", "mpils-train");
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1);
#ifndef MPILS_TRAIN_ALONE
  addCorpusCommand(app);
#endif
  addFitCommand(app);
  addCalibrateCommand(app);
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
