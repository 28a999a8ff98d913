#include "inference/network/weights.h"

#include <xxhash.h>

#include <sys/stat.h>
#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>
#include "analysis/base/draft.h"

namespace mpils::inference {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view weightsTitle = "mpils weights";
constexpr uint32_t maxWidth = 2048;
constexpr uint32_t maxLayers = 64;

std::string titleLine(std::string_view title) {
  return std::string(title) + ", encoding " + std::to_string(encodingVersion) + "\n";
}

template <class Array>
void putArray(std::string& bytes, const Array& array) {
  const uint64_t size = array.size();
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size);
  bytes.append(reinterpret_cast<const char*>(array.data()), size * sizeof array[0]);
}

template <class Array>
bool takeArray(std::string_view& bytes, Array& array) {
  uint64_t size = 0;
  if (bytes.size() < sizeof size) return false;
  std::memcpy(&size, bytes.data(), sizeof size);
  bytes.remove_prefix(sizeof size);
  if (size > bytes.size() / sizeof array[0]) return false;
  array.resize(size);
  std::ranges::copy(bytes.substr(0, size * sizeof array[0]), reinterpret_cast<char*>(array.data()));
  bytes.remove_prefix(size * sizeof array[0]);
  return true;
}

bool isPlausible(const Weights& weights) {
  return weights.heads > 0 && weights.width > 0 && weights.width <= maxWidth && weights.width % weights.heads == 0 &&
         weights.layers <= maxLayers && !weights.routines.empty() && !weights.vocabulary.empty() &&
         !weights.values.empty() &&
         std::ranges::all_of(weights.values, [](float value) { return std::isfinite(value); });
}

Weights takeNetwork(std::string_view& bytes, const std::string& damaged) {
  Weights weights;
  std::vector<uint32_t> sizes;
  std::string names;
  const bool isWhole = takeArray(bytes, sizes) && sizes.size() == 3 && takeArray(bytes, names) &&
                       takeArray(bytes, weights.vocabulary) && takeArray(bytes, weights.values);
  if (!isWhole) throw FileError(damaged + "its parts don't add up");
  weights.width = sizes[0];
  weights.layers = sizes[1];
  weights.heads = sizes[2];
  std::istringstream list(names);
  for (std::string name; list >> name;) {
    const mpi::Routine* routine = mpi::findRoutine(name);
    if (!routine || routine->id >= mpi::routines().size())
      throw FileError(damaged + "it names a routine that MPI lacks");
    weights.routines.push_back(routine->id);
  }
  if (!isPlausible(weights)) throw FileError(damaged + "its sizes or values are impossible");
  return weights;
}

}  // namespace

float Calibration::operator()(float confidence) const {
  return 1 / (1 + std::exp(-offset - slope * std::log(confidence / (1 - confidence))));
}

void writeSealed(const std::filesystem::path& path, std::string_view title, std::string_view content) {
  const uint64_t checksum = XXH3_64bits(content.data(), content.size());
  const std::string bytes =
      titleLine(title).append(content).append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  Draft draft(path, DEFFILEMODE);
  if (!draft.write(bytes) || !draft.commit())
    throw FileError("cannot write " + path.string() + ": " + std::strerror(errno));
}

std::string readSealed(const std::filesystem::path& path, std::string_view title) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (error || !file)
    throw FileError("cannot read " + path.string() + ": " + (error ? error.message() : std::strerror(errno)));

  const std::string expected = titleLine(title);
  std::string heading(expected.size(), '\0');
  file.read(heading.data(), std::ssize(heading));
  if (!heading.starts_with(title)) throw FileError(path.string() + " is not a file of " + std::string(title));
  if (file && heading != expected) throw FileError(path.string() + " was made for another version of mpils");

  uint64_t checksum = 0;
  std::string content(size - std::min(size, expected.size() + sizeof checksum), '\0');
  file.read(content.data(), std::ssize(content)).read(reinterpret_cast<char*>(&checksum), sizeof checksum);
  if (!file || checksum != XXH3_64bits(content.data(), content.size())) {
    throw FileError(path.string() + " is damaged: its checksum is wrong");
  }
  return content;
}

void saveModel(const std::filesystem::path& path, const Model& model) {
  std::string bytes;
  for (const Weights& weights : model.networks) {
    std::string names;
    for (const mpi::RoutineId id : weights.routines) names += std::string(mpi::routine(id).name) + " ";
    putArray(bytes, std::vector{weights.width, weights.layers, weights.heads});
    putArray(bytes, names);
    putArray(bytes, weights.vocabulary);
    putArray(bytes, weights.values);
  }
  putArray(bytes, model.calibrations);
  writeSealed(path, weightsTitle, bytes);
}

Model loadModel(const std::filesystem::path& path) {
  const std::string content = readSealed(path, weightsTitle), damaged = path.string() + " is damaged: ";
  std::string_view bytes = content;
  Model model;
  const size_t calibrations = model.calibrations.size();
  while (model.networks.empty() || bytes.size() > sizeof(uint64_t) + calibrations * sizeof(Calibration))
    model.networks.push_back(takeNetwork(bytes, damaged));
  const auto rises = [](const Calibration& each) { return each.slope > 0 && std::isfinite(each.slope + each.offset); };
  if (!takeArray(bytes, model.calibrations) || model.calibrations.size() != calibrations ||
      !std::ranges::all_of(model.calibrations, rises))
    throw FileError(damaged + "its calibrations are impossible");
  return model;
}

}  // namespace mpils::inference
