#include "inference/advisor.h"

#include <xxhash.h>

#include <cstdlib>
#include <set>

#include "analysis/ir/walk.h"
#include "analysis/worker/supervisor.h"
#include "inference/network/weights.h"
#include "inference/writing/findings.h"

namespace mpils::inference {
namespace {

constexpr size_t maxRemembered = 20000;
/// Guesses fill the list up to this length.
constexpr size_t shortestList = 3;

std::filesystem::path defaultWeights() {
  if (const char* chosen = std::getenv("MPILS_WEIGHTS"); chosen && *chosen) return chosen;
  return std::filesystem::path(worker::siblingPath("../share/mpils/model.weights")).lexically_normal();
}

bool callsMpi(const ir::Function& function) {
  bool found = false;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) { found |= expr.kind == ir::ExprKind::MpiCall; });
  return found;
}

/// A function that has nothing to do with MPI isn't worth an inference on every keystroke.
bool concernsMpi(const ir::Function& function) {
  const auto isOfMpi = [](const ir::Variable& variable) {
    const ir::TypeKind kind = ir::innermostElement(variable.type)->kind;
    return kind == ir::TypeKind::Handle || kind == ir::TypeKind::Status;
  };
  return callsMpi(function) || std::ranges::any_of(function.locals, isOfMpi);
}

/// Code that was lost may hold the very call that seems to be missing.
bool isWhole(const ir::Program& program, const ir::Function& function) {
  return !function.hasErrors && std::ranges::none_of(program.lostCalls, [&](const ir::LostCall& lost) {
    return lost.location.path == function.location.path && function.location.contains(lost.location.begin);
  });
}

/// The functions of one file that a question is about, with what is needed to write into them.
class File {
 public:
  template <class Predicate>
  File(const ir::Program& program, Name path, Predicate&& isWanted) : program_(program), text(program.source(path)) {
    std::optional<Surroundings> surroundings;
    std::set<Location> seen;
    for (const auto& unit : program.units) {
      for (const auto& function : unit->functions) {
        if (!text || function->location.path != path || !seen.insert(function->location).second || !isWanted(*function))
          continue;
        if (!surroundings) surroundings.emplace(program);
        functions.push_back(sketchOf(program, *surroundings, *function));
      }
    }
  }

  std::vector<Request> requests(Task task) const {
    std::vector<Request> result;
    result.reserve(functions.size());
    for (const AnchoredSketch& function : functions) result.push_back({task, function.sketch});
    return result;
  }

  Writer writer(size_t index) {
    const Language language = functions[index].function->language;
    if (!scan_)
      scan_.emplace(text->bytes(), language,
                    language == Language::FortranFixed && rewrite::usesWideFixedForm(text->bytes()));
    return {program_, *scan_, functions[index]};
  }

 private:
  const ir::Program& program_;
  std::optional<rewrite::Scan> scan_;

 public:
  const SourceText* text;
  std::vector<AnchoredSketch> functions;
};

Suggestion suggestionFor(const Proposal& proposal, Writer writer, const SourceText& text) {
  Suggestion suggestion{.location = writer.neighbourOf(proposal.gap),
                        .line = text.lineOf(writer.placeOf(proposal.gap)),
                        .function = std::string(mpi::routine(proposal.call.routine).name),
                        .arguments = writer.insert(proposal),
                        .confidence = proposal.confidence,
                        .isLikely = proposal.confidence >= threshold::likely,
                        .edits = writer.finish()};

  const auto holdsCall = [&](const Edit& edit) {
    return rewrite::lowerCase(edit.text).find(rewrite::lowerCase(suggestion.function)) != std::string::npos;
  };
  const auto edit = std::ranges::find_if(suggestion.edits, holdsCall);
  if (edit != suggestion.edits.end() && edit->where.begin == text.lineStart(text.lineOf(edit->where.begin)))
    suggestion.line = text.lineOf(edit->where.begin);
  return suggestion;
}

/// The gap in which `offset` lies, once the statement that is being typed there has been taken out.
int openGapAt(AnchoredSketch& function, uint32_t offset) {
  const auto at = static_cast<int32_t>(offset - function.function->location.begin);
  auto& steps = function.sketch.steps;
  for (int index = 1; index < std::ssize(steps); ++index) {
    const StepAnchor& anchor = function.steps[index];
    const ir::Stmt* stmt = anchor.stmt();
    if (!anchor.body ||
        (stmt ? (opensBody(steps[index].kind) ? stmt->span.begin : stmt->span.end) : anchor.bodySpan.end) < at)
      continue;
    if (stmt && stmt->span.begin <= at && !opensBody(steps[index].kind)) {
      steps.erase(steps.begin() + index);
      function.steps.erase(function.steps.begin() + index);
    }
    steps[index].followsGap = true;
    return index;
  }
  return static_cast<int>(steps.size()) - 1;
}

}  // namespace

struct Advisor::State {
  explicit State(std::filesystem::path path)
      : weights(std::move(path)), worker({.executable = "mpils-model", .arguments = {weights.string()}}) {}

  std::vector<Reply> ask(std::vector<Request> requests, const std::stop_token& abandon) {
    const std::scoped_lock lock(mutex);
    if (replies.size() > maxRemembered) replies.clear();
    std::vector<uint64_t> keys, newKeys;
    std::vector<Request> changed;
    for (Request& request : requests) {
      const std::string bytes = ir::encode(request);
      keys.push_back(XXH3_64bits(bytes.data(), bytes.size()));
      if (replies.contains(keys.back())) continue;
      newKeys.push_back(keys.back());
      changed.push_back(std::move(request));
    }
    std::vector<Reply> answers = infer(changed, abandon);
    for (size_t index = 0; index < answers.size(); ++index) replies[newKeys[index]] = std::move(answers[index]);
    answers.clear();
    for (const uint64_t key : keys) answers.push_back(replies.at(key));
    return answers;
  }

  std::vector<Reply> infer(const std::vector<Request>& requests, const std::stop_token& abandon) {
    if (requests.empty()) return {};
    try {
      // Checked here, so that bad weights don't cost the start of LibTorch.
      if (!hasWeights) hasWeights = !loadWeights(weights).values.empty();
      return worker.call<std::vector<Reply>>(requests, abandon);
    } catch (const FileError& error) {
      throw ModelError(std::string("the model's weights can't be used: ") + error.what());
    } catch (const worker::WorkerError& error) {
      throw ModelError(std::string("the model failed: ") + error.what());
    }
  }

  const std::filesystem::path weights;
  worker::Supervisor worker;
  std::mutex mutex;
  bool hasWeights = false;
  std::unordered_map<uint64_t, Reply> replies;
};

Advisor::Advisor(std::filesystem::path weights)
    : state_(std::make_unique<State>(weights.empty() ? defaultWeights() : std::move(weights))) {}

Advisor::~Advisor() = default;

std::vector<Finding> Advisor::review(const ir::Program& program, Name path, const std::stop_token& abandon) {
  File file(program, path,
            [&](const ir::Function& function) { return concernsMpi(function) && isWhole(program, function); });
  const std::vector<Reply> replies = state_->ask(file.requests(Task::Review), abandon);
  std::vector<Finding> findings;
  for (size_t index = 0; index < replies.size(); ++index) {
    for (const Proposal& proposal : replies[index].proposals)
      findings.push_back(findingFor(proposal, file.writer(index)));
    for (const Doubt& doubt : replies[index].doubts)
      findings.push_back(findingFor(doubt, file.functions[index], file.writer(index)));
  }
  std::ranges::stable_sort(findings, {}, &Finding::location);
  return findings;
}

Restoration Advisor::suggest(const ir::Program& program, Name path, const std::stop_token& abandon) {
  File file(program, path, [](const ir::Function&) { return true; });
  const std::vector<Reply> replies = state_->ask(file.requests(Task::Restore), abandon);
  Restoration restoration;
  std::vector<Suggestion>& suggestions = restoration.suggestions;
  for (size_t index = 0; index < replies.size(); ++index) {
    if (replies[index].proposals.empty()) continue;
    Writer together = file.writer(index);
    for (const Proposal& proposal : replies[index].proposals) {
      const Suggestion& alone = suggestions.emplace_back(suggestionFor(proposal, file.writer(index), *file.text));
      if (alone.isLikely && !alone.edits.empty()) together.insert(proposal);
    }
    std::ranges::move(together.finish(), std::back_inserter(restoration.edits));
  }
  std::ranges::stable_sort(restoration.edits, {}, &Edit::where);
  std::ranges::stable_sort(suggestions, std::greater(), &Suggestion::confidence);
  while (suggestions.size() > shortestList && !suggestions.back().isLikely) suggestions.pop_back();
  return restoration;
}

std::vector<Completion> Advisor::complete(const ir::Program& program, Name path, uint32_t offset,
                                          const std::stop_token& abandon) {
  File file(program, path,
            [&](const ir::Function& function) { return function.locate(function.bodySpan).contains(offset); });
  if (file.functions.empty()) return {};
  // A function within another comes after it.
  const size_t index = file.functions.size() - 1;
  const int gap = openGapAt(file.functions[index], offset);
  const std::vector<Reply> replies = state_->ask({{Task::Complete, file.functions[index].sketch, gap}}, abandon);
  std::vector<Completion> completions;
  for (const Proposal& proposal : replies.front().proposals) {
    completions.push_back({std::string(mpi::routine(proposal.call.routine).name),
                           file.writer(index).typedCall(proposal), proposal.confidence});
  }
  return completions;
}

}  // namespace mpils::inference
