// The functions that the model learns from, or is judged on, with where each came from.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "inference/encoding/sketch.h"

namespace mpils::inference {

/// The name and kind of the repository that holds generated functions.
constexpr std::string_view generatedKind = "generated";

struct Repository {
  std::string name;
  std::string licence;
  std::string kind;  ///< As its list says: "course", "app", "tests".
};

struct Entry {
  uint32_t repository = 0;
  std::string path;  ///< Within the repository.
  Sketch sketch;
};

struct Corpus {
  std::vector<Repository> repositories;
  std::vector<Entry> entries;
};

/// Both throw FileError.
void saveCorpus(const std::filesystem::path& path, const Corpus& corpus);
Corpus loadCorpus(const std::filesystem::path& path);

/// Removes each function that is nearly the same as another with at least its MPI calls: copies, and exercises whose
/// solution is there too. Returns how many went.
size_t removeNearDuplicates(std::vector<Entry>& entries);

}  // namespace mpils::inference
