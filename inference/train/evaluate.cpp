#include "inference/train/evaluate.h"

#include <ctime>
#include <format>
#include <map>

#include "inference/decoding/placing.h"
#include "inference/train/damage.h"

namespace mpils::inference {
namespace {

constexpr std::array restoringThresholds = {0.15F, 0.2F, 0.25F, 0.3F, 0.35F, 0.4F, 0.5F};
constexpr std::array alarmThresholds = {0.5F, 0.7F, 0.8F, 0.9F, 0.95F, 0.97F, 0.99F};
constexpr size_t listed = 3;
constexpr int leastForOwnRow = 25;

const char* languageOf(const Sketch& sketch) { return sketch.isFortran ? "Fortran" : "C, C++"; }

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

bool isCommunication(const Call& call) { return communicates(mpi::routine(call.routine)); }

struct Tally {
  int hits = 0, claimed = 0, actual = 0;

  double f1() const { return ratio(2 * hits, claimed + actual); }
};

bool isNear(const std::vector<int>& lines, int gap, int other) {
  return std::abs(lines[gap] - lines[other]) <= nearLines;
}

/// Returns, for each proposal, whether it named a missing call near its place. Each missing call counts once.
std::vector<bool> match(const Damage& damage, const std::vector<Proposal>& proposals) {
  const std::vector<int> lines = linesOf(damage.sketch);
  std::vector<Damage::Missing> left = damage.missing;
  std::vector<bool> hits;
  for (const Proposal& proposal : proposals) {
    const auto found = std::ranges::find_if(left, [&](const Damage::Missing& missing) {
      return missing.call.routine == proposal.call.routine && isNear(lines, missing.gap, proposal.gap);
    });
    hits.push_back(found != left.end());
    if (hits.back()) left.erase(found);
  }
  return hits;
}

struct RestoringScore {
  Tally all, communication;

  void add(const Damage& damage, std::vector<Proposal> proposals, float least) {
    std::erase_if(proposals, [&](const Proposal& proposal) { return proposal.confidence < least; });
    const std::vector<bool> hits = match(damage, proposals);
    for (Tally* tally : {&all, &communication}) {
      const auto counts = [&](const Call& call) { return tally == &all || isCommunication(call); };
      for (const Damage::Missing& missing : damage.missing) tally->actual += counts(missing.call);
      for (size_t index = 0; index < proposals.size(); ++index) {
        tally->claimed += counts(proposals[index].call);
        tally->hits += counts(proposals[index].call) && hits[index];
      }
    }
  }
};

/// The four most frequent calls, at their most frequent places: after the declarations, and before the end.
std::vector<Proposal> usualCalls(const Sketch& sketch) {
  int first = 1, last = static_cast<int>(sketch.steps.size()) - 1;
  while (sketch.steps[first].kind == StepKind::Declaration) ++first;
  if (sketch.steps[last - 1].kind == StepKind::Jump) --last;
  std::vector<Proposal> proposals;
  for (const char* name : {"MPI_Init", "MPI_Comm_rank", "MPI_Comm_size"})
    proposals.push_back({first, {mpi::findRoutine(name)->id}, 1});
  proposals.push_back({last, {mpi::findRoutine("MPI_Finalize")->id}, 1});
  return proposals;
}

struct NoticingScore {
  int deleted = 0, placed = 0, named = 0, listedFirst = 0;
  int arguments = 0, rightArguments = 0, rightCalls = 0;
  int calls = 0;
  std::array<int, alarmThresholds.size()> noticed{}, alarms{};
};

void countAbove(std::array<int, alarmThresholds.size()>& counts, float confidence) {
  for (size_t index = 0; index < counts.size(); ++index) counts[index] += confidence >= alarmThresholds[index];
}

void scoreArguments(NoticingScore& score, const Call& written, const Call& predicted) {
  bool isRight = true;
  for (size_t index = 0; index < written.arguments.size(); ++index) {
    if (written.arguments[index] == noOperand) continue;
    ++score.arguments;
    score.rightArguments += written.arguments[index] == predicted.arguments[index];
    isRight &= written.arguments[index] == predicted.arguments[index];
  }
  score.rightCalls += isRight;
}

/// `rivals` are the confidences of what is suggested in the file's other functions.
void scoreDeletion(NoticingScore& score, const Damage& damage, Decoder& decoder, const std::vector<float>& rivals) {
  const Sketch& sketch = damage.sketch;
  const Damage::Missing& missing = damage.missing.front();
  std::vector<Proposal> proposals = decoder.place(sketch, decoder.survey(sketch), threshold::guess);
  std::ranges::stable_sort(proposals, std::greater(), &Proposal::confidence);
  ++score.deleted;
  if (proposals.empty()) return;

  const std::vector<bool> hits = match(damage, proposals);
  score.placed += isNear(linesOf(sketch), proposals.front().gap, missing.gap);
  const auto rank = static_cast<size_t>(std::ranges::find(hits, true) - hits.begin());
  if (rank == hits.size()) return;
  const Proposal& hit = proposals[rank];
  countAbove(score.noticed, hit.confidence);
  score.listedFirst +=
      rank + std::ranges::count_if(rivals, [&](float other) { return other > hit.confidence; }) < listed;
  if (rank > 0) return;
  ++score.named;
  scoreArguments(score, missing.call, decoder.complete(sketch, hit.gap, hit.call.routine));
}

void report(std::ostream& out, std::string_view language, const NoticingScore& score) {
  out << std::format(
      "{}: {} deleted; the first suggestion has the place {:.3f}, and the routine too {:.3f}; among a file's first {} "
      "{:.3f}\n",
      language, score.deleted, ratio(score.placed, score.deleted), ratio(score.named, score.deleted), listed,
      ratio(score.listedFirst, score.deleted));
  out << std::format("  where both are right: arguments {:.3f}, whole calls {:.3f}\n",
                     ratio(score.rightArguments, score.arguments), ratio(score.rightCalls, score.named));
  for (size_t index = 0; index < alarmThresholds.size(); ++index) {
    out << std::format("  at {:.2f}: noticed {:.3f}, {:.2f} alarms per 100 of {} untouched calls\n",
                       alarmThresholds[index], ratio(score.noticed[index], score.deleted),
                       100 * ratio(score.alarms[index], score.calls), score.calls);
  }
}

int callCount(const Sketch& sketch) {
  return static_cast<int>(std::ranges::count_if(sketch.steps, [](const Step& step) { return step.call.has_value(); }));
}

}  // namespace

void evaluateRestoring(const Corpus& corpus, Decoder& decoder, std::ostream& out) {
  struct Scores {
    int programs = 0;
    RestoringScore baseline;
    std::array<RestoringScore, restoringThresholds.size()> byThreshold;
  };
  std::map<std::string_view, Scores> byLanguage;
  std::array<Tally, 5> byConfidence;
  std::map<std::string_view, Tally> byRoutine;
  for (const Entry& entry : corpus.entries) {
    if (!entry.sketch.isMain || Lineage(entry.sketch).countOf(Purpose::Init) == 0) continue;
    Damage damage = removeAllCalls(entry.sketch, true);
    damage.sketch.isFortran ? isolate(damage.sketch) : makeFragment(damage.sketch);
    const std::vector<Proposal> proposals =
        decoder.place(damage.sketch, decoder.survey(damage.sketch), restoringThresholds.front());
    Scores& scores = byLanguage[languageOf(entry.sketch)];
    ++scores.programs;
    scores.baseline.add(damage, usualCalls(damage.sketch), 0);
    for (size_t index = 0; index < restoringThresholds.size(); ++index)
      scores.byThreshold[index].add(damage, proposals, restoringThresholds[index]);
    const std::vector<bool> hits = match(damage, proposals);
    for (size_t index = 0; index < proposals.size(); ++index) {
      Tally& tally = byConfidence[static_cast<size_t>(proposals[index].confidence * byConfidence.size())];
      ++tally.claimed;
      tally.hits += hits[index];
      Tally& ofRoutine = byRoutine[mpi::routine(proposals[index].call.routine).name];
      ofRoutine.claimed += proposals[index].confidence >= threshold::likely;
      ofRoutine.hits += proposals[index].confidence >= threshold::likely && hits[index];
    }
    for (const Damage::Missing& missing : damage.missing) ++byRoutine[mpi::routine(missing.call.routine).name].actual;
  }
  out << "All calls of main deleted. F1 on all calls, and on communication:\n";
  for (const auto& [language, scores] : byLanguage) {
    out << std::format("{}: {} programs; the most frequent calls {:.3f}, {:.3f}\n", language, scores.programs,
                       scores.baseline.all.f1(), scores.baseline.communication.f1());
    for (size_t index = 0; index < restoringThresholds.size(); ++index) {
      const RestoringScore& score = scores.byThreshold[index];
      out << std::format("  at {:.2f}: {:.3f}, {:.3f}\n", restoringThresholds[index], score.all.f1(),
                         score.communication.f1());
    }
  }
  out << "Right, suggested and deleted, by routine:\n";
  for (const auto& [name, tally] : byRoutine) {
    if (tally.actual >= leastForOwnRow)
      out << std::format("  {} {}, {}, {}\n", name, tally.hits, tally.claimed, tally.actual);
  }
  out << "Share that is right, by fifths of confidence:";
  for (const Tally& tally : byConfidence) out << std::format(" {:.2f}", ratio(tally.hits, tally.claimed));
  out << "\n\n";
}

void evaluateNoticing(const Corpus& corpus, Decoder& decoder, int perFunction, std::ostream& out) {
  std::map<std::string_view, NoticingScore> byLanguage;
  std::map<std::pair<uint32_t, std::string>, std::vector<std::pair<const Entry*, float>>> suggestedByFile;
  for (const Entry& entry : corpus.entries) {
    NoticingScore& score = byLanguage[languageOf(entry.sketch)];
    score.calls += callCount(entry.sketch);
    for (const Proposal& proposal : decoder.place(entry.sketch, decoder.survey(entry.sketch), threshold::guess)) {
      suggestedByFile[{entry.repository, entry.path}].emplace_back(&entry, proposal.confidence);
      if (callCount(entry.sketch)) countAbove(score.alarms, proposal.confidence);
    }
  }
  Random random(0);
  for (const Entry& entry : corpus.entries) {
    std::vector<float> rivals;
    for (const auto& [other, confidence] : suggestedByFile[{entry.repository, entry.path}]) {
      if (other != &entry) rivals.push_back(confidence);
    }
    std::vector<int> steps = removableCalls(entry.sketch);
    std::erase_if(steps, [&](int step) {
      const Call& call = *entry.sketch.steps[step].call;
      return !isCommunication(call) || purposeOf(mpi::routine(call.routine)) == Purpose::Barrier;
    });
    while (std::ssize(steps) > perFunction) steps.erase(steps.begin() + random.below(steps.size()));
    for (const int step : steps)
      scoreDeletion(byLanguage[languageOf(entry.sketch)], removeCalls(entry.sketch, {step}), decoder, rivals);
  }
  out << "One call that moves data deleted:\n";
  for (const auto& [language, score] : byLanguage) report(out, language, score);
  out << "\n";
}

void evaluateDoubting(const Corpus& corpus, Decoder& decoder, std::ostream& out) {
  using Harm = Damage (*)(Sketch, Random&);
  constexpr std::pair<const char*, Harm> harms[] = {
      {"wrong argument", corruptArgument}, {"unnecessary call", injectCall}, {"could overlap", foldNonblocking}};
  const auto doubtsAbout = [&](const Sketch& sketch) {
    return decoder.doubt(sketch, decoder.survey(sketch), alarmThresholds.front());
  };
  const auto print = [&](const std::array<int, alarmThresholds.size()>& counts, int whole, double scale) {
    for (size_t index = 0; index < counts.size(); ++index)
      out << std::format(" {:.2f} at {:.2f};", scale * ratio(counts[index], whole), alarmThresholds[index]);
    out << "\n";
  };
  out << "One existing call spoiled. Share noticed:\n";
  Random random(0);
  for (const auto& [name, harm] : harms) {
    std::array<int, alarmThresholds.size()> noticed{};
    int spoiled = 0;
    for (const Entry& entry : corpus.entries) {
      const Damage damage = harm(entry.sketch, random);
      if (damage.verdict == Verdict::Fine) continue;
      ++spoiled;
      for (const Doubt& doubt : doubtsAbout(damage.sketch)) {
        if (doubt.step == damage.faultyStep && doubt.verdict == damage.verdict) countAbove(noticed, doubt.confidence);
      }
    }
    out << std::format("  {} ({}):", name, spoiled);
    print(noticed, spoiled, 1);
  }
  std::array<int, alarmThresholds.size()> alarms{};
  int calls = 0;
  for (const Entry& entry : corpus.entries) {
    if (callCount(entry.sketch) == 0) continue;
    calls += callCount(entry.sketch);
    for (const Doubt& doubt : doubtsAbout(entry.sketch)) countAbove(alarms, doubt.confidence);
  }
  out << "  alarms per 100 untouched calls:";
  print(alarms, calls, 100);
  out << "\n";
}

void evaluateSpeed(const Corpus& corpus, Network& network, std::ostream& out) {
  constexpr int repeats = 50;
  const auto longest =
      std::ranges::max_element(corpus.entries, {}, [](const Entry& entry) { return entry.sketch.steps.size(); });
  if (longest == corpus.entries.end()) return;
  int positions = 0;
  const std::clock_t start = std::clock();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    positions =
        static_cast<int>(network.read(encodeWindow(Lineage(longest->sketch), 1 + repeat, true)).verdicts.size());
  }
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  out << std::format("One window of {} positions: {:.1f} CPU ms\n", positions, 1000 * seconds / repeats);
}

}  // namespace mpils::inference
