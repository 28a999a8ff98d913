#include "inference/train/trials.h"

#include <csignal>
#include <format>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "inference/decoding/placing.h"
#include "inference/network/weights.h"
#include "inference/train/scoring.h"
#include "measure/profile/system.h"

namespace mpils::inference {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

constexpr size_t listed = 3;
constexpr const char* secondsForRun = "10";

/// Takes the call out with its lines, unless other code shares them. Returns the line on which it stood.
int deleteCall(std::string& text, const WrittenCall& call) {
  if (call.end > text.size()) throw FileError("the sources have changed since the corpus was made");
  size_t begin = call.begin, end = call.end;
  const size_t before = text.find_last_not_of(" \t", begin - 1), after = text.find_first_not_of(" \t\r", end);
  if (before < begin && text[before] == '\n' && after < text.size() && text[after] == '\n') {
    begin = before + 1;
    end = after + 1;
  }
  text.erase(begin, end - begin);
  return 1 + static_cast<int>(std::ranges::count(std::string_view(text).substr(0, begin), '\n'));
}

/// A temporary folder in which commands run.
class Bench {
 public:
  explicit Bench(const TrialOptions& options) : options_(options), folder_(fs::temp_directory_path()) {
    fs::create_directory(path(""));
  }

  fs::path path(const std::string& name) const { return fs::path(folder_.path()) / "work" / name; }

  /// Its output, if it succeeded or `mayFail`.
  std::optional<std::string> run(Words words, bool mayFail = false, bool usesModel = true) const {
    const std::string output = folder_.path() + "/output";
    const profile::Outcome outcome =
        profile::runCommand({std::move(words),
                             {{"MPILS_WEIGHTS", usesModel ? fs::absolute(options_.weights) : path("no weights")},
                              {"MPIR_CVAR_CH4_PROGRESS_THROTTLE", "1"},
                              {"MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT", "1"}},
                             path(""),
                             output});
    if (outcome.signal == SIGINT || outcome.signal == SIGTERM) throw FileError("interrupted");
    return outcome.succeeded() || mayFail ? std::optional(profile::readFile(output)) : std::nullopt;
  }

  /// One list of the JSON that `mpils` prints. Its complaints may come before that.
  Json ask(const std::string& command, const std::string& file, const char* key, bool usesModel = true) const {
    const std::string output =
        run({siblingPath("mpils"), command, "./" + file, "--format", "json"}, true, usesModel).value_or("");
    const size_t begin = output.find("{\n"), end = output.rfind('}');
    const Json answer = begin < end ? Json::parse(output.substr(begin, end + 1 - begin), nullptr, false) : Json();
    return answer.is_object() ? answer.value(key, Json::array()) : Json::array();
  }

  /// The rule of each finding that is no hint, and whether the checker made it.
  std::multiset<std::pair<std::string, bool>> alarms(const std::string& file) const {
    std::multiset<std::pair<std::string, bool>> found;
    for (const Json& report : ask("check", file, "files")) {
      for (const Json& finding : report.at("diagnostics")) {
        if (finding.at("severity") != "hint") found.emplace(finding.at("rule"), finding.at("origin") != "model");
      }
    }
    return found;
  }

  bool compiles(const std::string& file) const {
    const Language language = languageOf(file).value_or(Language::C);
    if (isFortran(language))
      return run({"mpifort", "-w", "-fallow-argument-mismatch", file, "-o", "program"}).has_value();
    return run({language == Language::C ? "mpicc" : "mpicxx", "-w", file, "-o", "program", "-lm"}).has_value();
  }

  /// Ranks print in any order, so the lines are sorted. Empty if it fails or hangs.
  std::optional<std::multiset<std::string>> printed() const {
    const auto output = run({"timeout", "-k", "2", secondsForRun, "prlimit", "--fsize=50000000", "mpiexec", "-n",
                             std::to_string(options_.ranks), "./program"});
    if (!output) return std::nullopt;
    std::multiset<std::string> lines;
    std::istringstream stream(*output);
    for (std::string line; std::getline(stream, line);) lines.insert(line);
    return lines;
  }

 private:
  const TrialOptions& options_;
  profile::TemporaryFolder folder_;
};

struct Deletions {
  int deleted = 0;
  std::array<int, 2> noticed{}, restored{};  ///< By the checker alone, and with the model.
};

void tryDeletion(Deletions& score, const Bench& bench, const Entry& entry, const WrittenCall& call) {
  const std::string path = bench.path(entry.path), original = profile::readFile(path);
  const auto before = bench.alarms(entry.path);
  std::string text = original;
  const int line = deleteCall(text, call);
  profile::writeFile(path, text);

  std::vector<std::pair<std::string, bool>> added;
  std::ranges::set_difference(bench.alarms(entry.path), before, std::back_inserter(added));
  ++score.deleted;
  score.noticed[0] += std::ranges::any_of(added, [](const auto& alarm) { return alarm.second; });
  score.noticed[1] += !added.empty();
  for (const bool usesModel : {false, true}) {
    const Json list = bench.ask("suggest", entry.path, "suggestions", usesModel);
    score.restored[usesModel] += std::any_of(
        list.begin(), list.begin() + static_cast<int>(std::min(listed, list.size())), [&](const Json& each) {
          return each.at("function") == std::string(mpi::routine(entry.sketch.steps[call.step].call->routine).name) &&
                 std::abs(each.at("line").get<int>() - line) <= nearLines;
        });
  }
  profile::writeFile(path, original);
}

template <class T>
void shuffle(std::vector<T>& items, Random& random) {
  for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[random.below(left)]);
}

struct Programs {
  int tried = 0, compiled = 0, ended = 0, same = 0;
};

/// Returns false if the original is no fit subject: it needs other files or input, or its output varies.
bool tryProgram(std::array<Programs, 2>& scores, const fs::path& source, const Entry& entry,
                const TrialOptions& options) {
  const Bench bench(options);
  const std::string file = "main" + source.extension().string();
  std::string text = profile::readFile(source);
  profile::writeFile(bench.path(file), text);
  const auto expected = bench.compiles(file) ? bench.printed() : std::nullopt;
  if (!expected || expected->empty() || bench.printed() != expected) return false;

  for (auto call = entry.calls.rbegin(); call != entry.calls.rend(); ++call) deleteCall(text, *call);
  profile::writeFile(bench.path(file), text);
  bench.run({siblingPath("mpils"), "suggest", file, "--apply"});
  const bool compiles = bench.compiles(file);
  const auto printed = compiles ? bench.printed() : std::nullopt;
  Random unused(0);
  Programs& score = scores[!sampleCalls(entry.sketch, movesData, 1, unused).empty()];
  score = {score.tried + 1, score.compiled + compiles, score.ended + printed.has_value(),
           score.same + (printed == expected)};
  return true;
}

}  // namespace

void tryDeletions(const Corpus& corpus, const TrialOptions& options, std::ostream& out) {
  std::map<uint32_t, std::vector<std::pair<const Entry*, WrittenCall>>> sites;
  for (const Entry& entry : corpus.entries) {
    for (const WrittenCall& call : entry.calls) {
      if (movesData(mpi::routine(entry.sketch.steps[call.step].call->routine)))
        sites[entry.repository].emplace_back(&entry, call);
    }
  }
  std::map<std::string_view, Deletions> scores;
  Random random(0);
  for (auto& [repository, calls] : sites) {
    const Bench bench(options);
    fs::copy(options.sources / corpus.repositories[repository].name, bench.path(""),
             fs::copy_options::recursive | fs::copy_options::skip_symlinks);
    shuffle(calls, random);
    calls.resize(std::min<size_t>(calls.size(), options.deletions));
    for (const auto& [entry, call] : calls)
      tryDeletion(scores[entry->sketch.isFortran ? "Fortran" : "C, C++"], bench, *entry, call);
  }
  out << "One call that moves data deleted from a file. By the checker alone, and with the model:\n";
  for (const auto& [language, score] : scores) {
    out << std::format("{}: {} deleted; noticed {} and {}; among the first three suggestions {} and {}\n", language,
                       score.deleted, score.noticed[0], score.noticed[1], score.restored[0], score.restored[1]);
  }
}

void tryPrograms(const Corpus& corpus, const TrialOptions& options, std::ostream& out) {
  std::vector<const Entry*> mains;
  for (const Entry& entry : corpus.entries) {
    const auto calls =
        std::ranges::count_if(entry.sketch.steps, [](const Step& step) { return step.call.has_value(); });
    if (stripProgram(entry.sketch) && calls == std::ssize(entry.calls)) mains.push_back(&entry);
  }
  Random random(0);
  shuffle(mains, random);
  std::array<Programs, 2> scores;
  int left = options.programs, unfit = 0;
  for (auto entry = mains.begin(); entry != mains.end() && left > 0; ++entry) {
    const fs::path source = options.sources / corpus.repositories[(*entry)->repository].name / (*entry)->path;
    tryProgram(scores, source, **entry, options) ? --left : ++unfit;
  }
  out << std::format("Programs restored and run on {} ranks ({} others don't run alone or vary):\n", options.ranks,
                     unfit);
  for (const bool moves : {true, false}) {
    const Programs& score = scores[moves];
    out << std::format("{} whose main moves {}: {} compile, {} end, {} print the same\n", score.tried,
                       moves ? "data" : "no data", score.compiled, score.ended, score.same);
  }
}

}  // namespace mpils::inference
