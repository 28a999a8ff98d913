#include "inference/train/corpus.h"

#include <numeric>
#include <unordered_map>

#include "analysis/base/codec.h"
#include "inference/network/weights.h"

namespace mpils::inference {
namespace {

constexpr std::string_view corpusTitle = "mpils corpus";
constexpr double nearlySame = 0.7;
constexpr int bands = 12;
/// Functions with fewer different steps look alike by chance.
constexpr size_t leastDistinctive = 6;

/// Routines and constants are stored by number, so a corpus holds only with the tables that it was made with.
uint64_t tableFingerprint() {
  uint64_t hash = 0;
  for (const mpi::Routine& routine : mpi::routines()) hash = mix(hash, routine.name);
  for (const mpi::Constant& constant : mpi::constants()) hash = mix(hash, constant.name);
  return hash;
}

struct Print {
  std::vector<uint64_t> shingles;  ///< Of pairs of steps that aren't calls. Sorted, as the routines are.
  std::vector<mpi::RoutineId> routines;
};

Print printOf(const Sketch& sketch) {
  Print print;
  uint64_t previous = 0;
  for (const Step& step : sketch.steps) {
    if (step.call) {
      print.routines.push_back(step.call->routine);
      continue;
    }
    uint64_t hash = identify("step", step.kind, sketch.isFortran);
    for (const Token token : step.tokens) hash = mix(hash, token);
    for (const Mention& mention : step.mentions) {
      for (const Token piece : sketch.operands[mention.operand].name) hash = mix(hash, piece);
    }
    print.shingles.push_back(mix(previous, hash));
    previous = hash;
  }
  std::ranges::sort(print.routines);
  std::ranges::sort(print.shingles);
  print.shingles.erase(std::ranges::unique(print.shingles).begin(), print.shingles.end());
  return print;
}

bool areAlike(const Print& kept, const Print& other) {
  std::vector<uint64_t> shared;
  std::ranges::set_intersection(kept.shingles, other.shingles, std::back_inserter(shared));
  const size_t either = kept.shingles.size() + other.shingles.size() - shared.size();
  return static_cast<double>(shared.size()) >= nearlySame * static_cast<double>(either);
}

bool covers(const Print& kept, const Print& other) {
  return std::ranges::includes(kept.routines, other.routines) && areAlike(kept, other);
}

/// MinHash: similar sets very likely agree in one band or more.
uint64_t bandOf(const Print& print, int band) {
  uint64_t key = band;
  for (const int row : {0, 1}) {
    uint64_t least = UINT64_MAX;
    for (const uint64_t shingle : print.shingles) least = std::min(least, identify("band", band, row, shingle));
    key = mix(key, least);
  }
  return key;
}

}  // namespace

void saveCorpus(const std::filesystem::path& path, const Corpus& corpus) {
  mpils::Encoder encoder;
  encoder.put(tableFingerprint());
  encoder.put(corpus);
  writeSealed(path, corpusTitle, std::move(encoder).take());
}

Corpus loadCorpus(const std::filesystem::path& path) {
  const std::string bytes = readSealed(path, corpusTitle);
  try {
    mpils::Decoder decoder(bytes);
    if (decoder.next<uint64_t>() != tableFingerprint()) throw mpils::DecodeError("other MPI tables");
    auto corpus = decoder.next<Corpus>();
    decoder.expectEnd();
    return corpus;
  } catch (const mpils::DecodeError&) {
    throw FileError(path.string() + " was made for another version of mpils");
  }
}

Corpus splitOff(Corpus& corpus, double share) {
  constexpr uint64_t lots = 1000;
  const auto stays = [&](const Entry& entry) {
    const Repository& repository = corpus.repositories[entry.repository];
    return repository.kind == generatedKind ||
           static_cast<double>(identify("split", repository.name) % lots) >= share * lots;
  };
  const auto moved = std::ranges::stable_partition(corpus.entries, stays);
  Corpus part{corpus.repositories, {std::make_move_iterator(moved.begin()), std::make_move_iterator(moved.end())}};
  corpus.entries.erase(moved.begin(), moved.end());
  removeLookalikes(corpus.entries, part.entries);
  return part;
}

std::string creditsOf(const Corpus& corpus) {
  std::vector<size_t> functions(corpus.repositories.size());
  for (const Entry& entry : corpus.entries) ++functions[entry.repository];
  std::string table = "name\turl\tcommit\tlicence\tkind\tfunctions\n";
  for (size_t index = 0; index < functions.size(); ++index) {
    const Repository& each = corpus.repositories[index];
    if (functions[index] == 0 || each.kind == generatedKind) continue;
    for (const std::string* cell : {&each.name, &each.origin, &each.commit, &each.licence, &each.kind})
      table += *cell + "\t";
    table += std::to_string(functions[index]) + "\n";
  }
  return table;
}

size_t removeLookalikes(std::vector<Entry>& entries, const std::vector<Entry>& others) {
  std::vector<Print> prints;
  std::unordered_multimap<uint64_t, size_t> byBand;
  for (const Entry& other : others) {
    prints.push_back(printOf(other.sketch));
    if (prints.back().shingles.size() < leastDistinctive) continue;
    for (int band = 0; band < bands; ++band) byBand.emplace(bandOf(prints.back(), band), prints.size() - 1);
  }
  return std::erase_if(entries, [&](const Entry& entry) {
    const Print print = printOf(entry.sketch);
    for (int band = 0; band < bands; ++band) {
      const auto [first, last] = byBand.equal_range(bandOf(print, band));
      if (std::any_of(first, last, [&](const auto& match) { return areAlike(prints[match.second], print); }))
        return true;
    }
    return false;
  });
}

size_t removeNearDuplicates(std::vector<Entry>& entries) {
  std::vector<Print> prints;
  prints.reserve(entries.size());
  for (const Entry& entry : entries) prints.push_back(printOf(entry.sketch));
  std::vector<size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return prints[index].routines.size(); });

  std::unordered_map<uint64_t, std::vector<size_t>> keptByBand;
  std::vector<size_t> kept;
  for (const size_t index : order) {
    std::array<uint64_t, bands> keys{};
    for (int band = 0; band < bands; ++band) keys[band] = bandOf(prints[index], band);
    const auto isCovered = [&](uint64_t key) {
      return std::ranges::any_of(keptByBand[key], [&](size_t other) { return covers(prints[other], prints[index]); });
    };
    if (std::ranges::any_of(keys, isCovered)) continue;
    for (const uint64_t key : keys) keptByBand[key].push_back(index);
    kept.push_back(index);
  }
  std::ranges::sort(kept);
  std::vector<Entry> remaining;
  remaining.reserve(kept.size());
  for (const size_t index : kept) remaining.push_back(std::move(entries[index]));
  std::swap(entries, remaining);
  return remaining.size() - entries.size();
}

}  // namespace mpils::inference
