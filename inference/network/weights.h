// The trained model as plain numbers, and the file that holds them. Loading one can't run any code.
#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "analysis/mpi/routine.h"
#include "inference/encoding/token.h"

namespace mpils::inference {

/// A file of weights, a corpus or a checkpoint can't be used. The text names the file and the cause.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Weights {
  uint32_t width = 64;
  uint32_t layers = 4;
  uint32_t heads = 4;
  Tokens vocabulary;
  std::vector<mpi::RoutineId> routines;  ///< Those that it can suggest.
  std::vector<float> values;
};

/// The file is little-endian: a title line, then the sizes, the routines' names, the vocabulary and the values.
Weights loadWeights(const std::filesystem::path& path);

/// Replaces the file atomically with a title line, `content` and a checksum.
void writeSealed(const std::filesystem::path& path, std::string_view title, std::string_view content);
/// The content, if the title and the checksum are right.
std::string readSealed(const std::filesystem::path& path, std::string_view title);
void saveWeights(const std::filesystem::path& path, const Weights& weights);

}  // namespace mpils::inference
