#include "inference/advisor.h"

#include <cstdlib>
#include <set>

#include <deque>
#include "analysis/base/paths.h"
#include "analysis/ir/lost_code.h"
#include "inference/decoding/listing.h"
#include "inference/encoding/surroundings.h"
#include "inference/model_client.h"
#include "inference/writing/findings.h"

namespace mpils::inference {
namespace {

/// Guesses fill the list up to this length, since the checker may refute some.
constexpr size_t shortestList = 6;
/// The share of a clue's belief that goes to calls which the model doesn't propose in this file.
constexpr float unproposed = 0.1F;

/// Keeps the surroundings of the last few programs, as their files are asked about one after another. Thread-safe.
class Library {
 public:
  std::shared_ptr<const Surroundings> surroundingsOf(const ir::Program& program) {
    constexpr size_t mostKept = 4;
    const std::scoped_lock lock(mutex_);
    if (const auto known = std::ranges::find(kept_, program.units, &Entry::units); known != kept_.end())
      return known->surroundings;
    if (kept_.size() == mostKept) kept_.pop_front();
    return kept_.emplace_back(program.units, std::make_shared<Surroundings>(program, book_)).surroundings;
  }

  size_t drafted() { return book_.drafted(); }

 private:
  struct Entry {
    std::vector<std::shared_ptr<const ir::Unit>> units;
    std::shared_ptr<const Surroundings> surroundings;
  };

  Sketchbook book_;
  std::mutex mutex_;
  std::deque<Entry> kept_;
};

/// The functions of one file that a question is about, with what is needed to write into them.
class File {
 public:
  template <class Predicate>
  File(const ir::Program& program, Name path, Library& library, Predicate&& isWanted) : program_(program) {
    const SourceText* source = program.source(path);
    std::shared_ptr<const Surroundings> surroundings;
    std::set<Location> seen;
    for (const auto& unit : program.units) {
      for (const auto& function : unit->functions) {
        if (!source || function.location.path != path || !seen.insert(function.location).second || !isWanted(*function))
          continue;
        if (!text_) text_.emplace(source->bytes(), function->language);
        if (!surroundings) surroundings = library.surroundingsOf(program);
        functions_.push_back(function);
        sketches.push_back(surroundings->sketchOf(function, *text_));
      }
    }
  }

  /// The same steps and operands as `sketches[index]`. Made only for the few functions that are written into.
  AnchoredSketch& anchored(size_t index) {
    const auto [entry, isNew] = anchored_.try_emplace(index);
    if (isNew) entry->second = sketchAlone(functions_[index], nullptr);
    return entry->second;
  }

  Writer writer(size_t index) { return {program_, text_->scan(), anchored(index)}; }

  std::vector<Sketch> sketches;

 private:
  const ir::Program& program_;
  std::optional<FileText> text_;
  std::vector<ir::PlacedFunction> functions_;
  std::map<size_t, AnchoredSketch> anchored_;
};

struct Candidate {
  size_t function = 0;
  size_t turn = 0;  ///< Its place in the order in which the file's proposals would run.
  Proposal proposal;
  bool isLikely = false;
  bool isCalledFor = false;
};

/// If one call of a kind is known to be missing, the belief in all calls of that kind should add up to about one.
void heed(const Clue& clue, std::vector<Candidate>& candidates) {
  const auto fits = [&](const Candidate& each) { return clue.names(mpi::routine(each.proposal.call.routine)); };
  float total = unproposed;
  for (const Candidate& candidate : candidates) total += fits(candidate) ? candidate.proposal.confidence : 0;
  for (Candidate& candidate : candidates) {
    if (!fits(candidate)) continue;
    candidate.isCalledFor = true;
    candidate.proposal.confidence /= std::min(total, 1.F);
  }
}

std::vector<Candidate> shortlist(const File& file, const std::vector<Reply>& replies, std::span<const Clue> clues) {
  std::vector<Candidate> candidates;
  for (size_t index = 0; index < replies.size(); ++index) {
    for (const Proposal& proposal : replies[index].proposals)
      candidates.push_back({index, candidates.size(), proposal, proposal.confidence >= threshold::likely});
  }
  for (const Clue& clue : clues) heed(clue, candidates);
  const bool fileHasCalls = std::ranges::any_of(file.sketches, hasCalls);
  std::erase_if(candidates, [&](const Candidate& each) {
    return !isWorthListing(each.proposal, file.sketches[each.function].isMain, fileHasCalls);
  });
  std::ranges::stable_sort(candidates, std::greater(), [](const Candidate& each) { return each.proposal.confidence; });
  size_t rank = 0;
  std::erase_if(candidates, [&](const Candidate& each) { return ++rank > shortestList && !each.isLikely; });
  return candidates;
}

std::vector<Edit> insertTogether(File& file, std::vector<Candidate> chosen) {
  std::ranges::sort(chosen, {}, &Candidate::turn);
  std::map<size_t, Writer> writers;
  for (const Candidate& candidate : chosen) {
    if (!writers.contains(candidate.function)) writers.emplace(candidate.function, file.writer(candidate.function));
    writers.at(candidate.function).insert(candidate.proposal);
  }
  std::vector<Edit> edits;
  for (auto& [function, writer] : writers) std::ranges::move(writer.finish(), std::back_inserter(edits));
  std::ranges::stable_sort(edits, {}, &Edit::where);
  return edits;
}

Suggestion suggestionFor(const Candidate& candidate, Writer writer, const SourceText& text) {
  const Proposal& proposal = candidate.proposal;
  Suggestion suggestion{.location = writer.neighbourOf(proposal.gap),
                        .line = text.lineOf(writer.placeOf(proposal.gap)),
                        .function = std::string(mpi::routine(proposal.call.routine).name),
                        .arguments = writer.insert(proposal),
                        .confidence = proposal.confidence,
                        .isLikely = candidate.isLikely,
                        .isCalledFor = candidate.isCalledFor,
                        .edits = writer.finish()};

  const auto holdsCall = [&](const Edit& edit) {
    return lowerCase(edit.text).find(lowerCase(suggestion.function)) != std::string::npos;
  };
  const auto edit = std::ranges::find_if(suggestion.edits, holdsCall);
  if (edit != suggestion.edits.end() && edit->where.begin == text.lineStart(text.lineOf(edit->where.begin)))
    suggestion.line = text.lineOf(edit->where.begin);
  return suggestion;
}

/// The gap in which `offset` lies, once the statement that is being typed there has been taken out.
int openGapAt(const ir::Program& program, AnchoredSketch& function, Sketch& situated, uint32_t offset) {
  const auto at = static_cast<int32_t>(offset - program.locate(*function.function).begin);
  auto& steps = function.sketch.steps;
  for (int index = 1; index < std::ssize(steps); ++index) {
    const StepAnchor& anchor = function.steps[index];
    const ir::Stmt* stmt = anchor.stmt();
    if (!anchor.body ||
        (stmt ? (opensBody(steps[index].kind) ? stmt->span.begin : stmt->span.end) : anchor.bodySpan.end) < at)
      continue;
    if (stmt && stmt->span.begin <= at && !opensBody(steps[index].kind)) {
      situated.steps[index + 1].asides = std::move(situated.steps[index].asides);
      situated.steps.erase(situated.steps.begin() + index);
      steps.erase(steps.begin() + index);
      function.steps.erase(function.steps.begin() + index);
    }
    situated.steps[index].followsGap = true;
    return index;
  }
  return static_cast<int>(steps.size()) - 1;
}

}  // namespace

std::filesystem::path defaultWeights() {
  if (const char* chosen = std::getenv("MPILS_WEIGHTS"); chosen && *chosen) return chosen;
  return std::filesystem::path(siblingPath("../share/mpils/model.weights")).lexically_normal();
}

struct Advisor::State {
  State(std::filesystem::path weights, std::string cacheFolder) : client(std::move(weights), std::move(cacheFolder)) {}

  ModelClient client;
  Library library;
};

Advisor::Advisor(std::filesystem::path weights, std::string cacheFolder)
    : state_(std::make_unique<State>(std::move(weights), std::move(cacheFolder))) {}

Advisor::~Advisor() = default;

std::vector<Finding> Advisor::review(const ir::Program& program, Name path, const std::stop_token& abandon) {
  File file(program, path, state_->library,
            [&](const ir::Function& function) { return ir::isIntact(program, function); });
  std::vector<size_t> asked;
  std::vector<Request> requests;
  for (size_t index = 0; index < file.sketches.size(); ++index) {
    // A function that has nothing to do with MPI isn't worth an inference on every keystroke.
    if (!concernsMpi(file.sketches[index])) continue;
    asked.push_back(index);
    requests.push_back({Task::Review, std::move(file.sketches[index])});
  }
  const std::vector<Reply> replies = state_->client.ask(std::move(requests), abandon);
  std::vector<Finding> findings;
  for (size_t index = 0; index < replies.size(); ++index) {
    for (const Proposal& proposal : replies[index].proposals)
      findings.push_back(findingFor(proposal, file.writer(asked[index])));
    for (const Dispute& dispute : replies[index].disputes)
      findings.push_back(findingFor(dispute, file.anchored(asked[index]), file.writer(asked[index])));
  }
  std::ranges::stable_sort(findings, {}, &Finding::location);
  return findings;
}

Restoration Advisor::suggest(const ir::Program& program, Name path, std::span<const Clue> clues,
                             const std::stop_token& abandon) {
  const auto file = std::make_shared<File>(program, path, state_->library, [](const ir::Function&) { return true; });
  std::vector<Request> requests;
  for (const Sketch& sketch : file->sketches) requests.push_back({Task::Restore, sketch});
  std::vector<Candidate> candidates = shortlist(*file, state_->client.ask(std::move(requests), abandon), clues);
  Restoration restoration;
  for (Candidate& candidate : candidates) {
    Proposal& proposal = candidate.proposal;
    if (!candidate.isLikely) {
      const Request request{Task::Fill, file->sketches[candidate.function], proposal.gap, proposal.call.routine};
      proposal.call = state_->client.ask({request}, abandon).front().proposals.at(0).call;
    }
    restoration.suggestions.push_back(
        suggestionFor(candidate, file->writer(candidate.function), *program.source(path)));
  }
  restoration.together = [file, candidates](const std::vector<size_t>& numbers) {
    std::vector<Candidate> chosen;
    chosen.reserve(numbers.size());
    for (const size_t number : numbers) chosen.push_back(candidates[number]);
    return insertTogether(*file, std::move(chosen));
  };
  return restoration;
}

std::pair<size_t, size_t> Advisor::workDone() const { return {state_->library.drafted(), state_->client.askedCount()}; }

std::vector<Completion> Advisor::complete(const ir::Program& program, Name path, uint32_t offset,
                                          const std::stop_token& abandon) {
  File file(program, path, state_->library,
            [&](const ir::Function& function) { return program.locate(function, function.bodySpan).contains(offset); });
  if (file.sketches.empty()) return {};
  // A function within another comes after it.
  const size_t index = file.sketches.size() - 1;
  const int gap = openGapAt(program, file.anchored(index), file.sketches[index], offset);
  const std::vector<Reply> replies = state_->client.ask({{Task::Complete, file.sketches[index], gap}}, abandon);
  std::vector<Completion> completions;
  for (const Proposal& proposal : replies.front().proposals) {
    completions.push_back({std::string(mpi::routine(proposal.call.routine).name),
                           file.writer(index).typedCall(proposal), proposal.confidence});
  }
  return completions;
}

}  // namespace mpils::inference
