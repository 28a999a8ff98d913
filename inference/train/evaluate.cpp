#include "inference/train/evaluate.h"

#include <ctime>
#include <format>
#include <map>

#include "inference/decoding/decoder.h"
#include "inference/decoding/disputing.h"
#include "inference/decoding/listing.h"
#include "inference/train/scoring.h"

namespace mpils::inference {
namespace {

constexpr std::array restoringThresholds = {0.2F, 0.25F, 0.3F, 0.35F, 0.4F, 0.5F};
constexpr std::array alarmThresholds = {0.4F, 0.5F, 0.6F, 0.7F, 0.8F, 0.85F, 0.9F, 0.95F};
constexpr size_t listed = 3;
constexpr int leastForOwnRow = 25;

using Counts = std::array<int, alarmThresholds.size()>;

std::string groupOf(const Corpus& corpus, const Entry& entry, const EvaluateOptions& options) {
  if (!options.byFolder) return entry.sketch.isFortran ? "Fortran" : "C, C++";
  const size_t slash = entry.path.find('/');
  return corpus.repositories[entry.repository].name + "/" +
         entry.path.substr(0, slash == std::string::npos ? 0 : slash);
}

int callCount(const Sketch& sketch) {
  return static_cast<int>(std::ranges::count_if(sketch.steps, [](const Step& step) { return step.call.has_value(); }));
}

void countAbove(Counts& counts, float confidence) {
  for (size_t index = 0; index < counts.size(); ++index) counts[index] += confidence >= alarmThresholds[index];
}

void printCounts(std::ostream& out, const std::string& title, const Counts& counts, int whole) {
  out << std::format("  {:<44}", title);
  for (const int count : counts) out << std::format(" {:6.2f}", 100 * ratio(count, whole));
  out << "\n";
}

void printThresholds(std::ostream& out, std::string_view title) {
  out << std::format("{:<46}", title);
  for (const float threshold : alarmThresholds) out << std::format(" {:6.2f}", threshold);
  out << "\n";
}

void printReliability(std::ostream& out, const std::vector<Judgement>& judgements) {
  struct Fifth {
    double count = 0, confidence = 0, right = 0;
  };
  std::array<Fifth, 5> fifths{};
  for (const auto& [confidence, isRight] : judgements) {
    Fifth& fifth = fifths[std::min(static_cast<size_t>(confidence * fifths.size()), fifths.size() - 1)];
    fifth = {fifth.count + 1, fifth.confidence + confidence, fifth.right + isRight};
  }
  double error = 0;
  out << "Mean confidence and share that is right, by fifths:";
  for (const Fifth& fifth : fifths) {
    out << std::format(" {:.2f} {:.2f};", ratio(fifth.confidence, fifth.count), ratio(fifth.right, fifth.count));
    error += std::abs(fifth.confidence - fifth.right);
  }
  out << std::format(" mean difference {:.3f}\n\n", ratio(error, static_cast<double>(judgements.size())));
}

struct Tally {
  int hits = 0, claimed = 0, actual = 0;

  double f1() const { return ratio(2 * hits, claimed + actual); }
};

struct RestoringScore {
  Tally all, communication, boilerplate;
  std::map<std::string_view, Tally> byRoutine;

  std::vector<Tally*> talliesOf(const Call& call) {
    const mpi::Routine& routine = mpi::routine(call.routine);
    std::vector tallies{&all, &byRoutine[routine.name]};
    if (communicates(routine)) tallies.push_back(&communication);
    if (isBoilerplate(routine)) tallies.push_back(&boilerplate);
    return tallies;
  }

  void add(const Damage& damage, std::vector<Proposal> proposals, float least) {
    std::erase_if(proposals, [&](const Proposal& proposal) { return proposal.confidence < least; });
    const std::vector<bool> hits = match(damage, proposals);
    for (const Damage::Missing& missing : damage.missing) {
      for (Tally* tally : talliesOf(missing.call)) ++tally->actual;
    }
    for (size_t index = 0; index < proposals.size(); ++index) {
      for (Tally* tally : talliesOf(proposals[index].call))
        *tally = {tally->hits + hits[index], tally->claimed + 1, tally->actual};
    }
  }

  std::string describe() const {
    return std::format("{:.3f}, {:.3f}, {:.3f}", all.f1(), communication.f1(), boilerplate.f1());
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

struct DeletionScore {
  int deleted = 0, placed = 0, named = 0, listedFirst = 0;
  int arguments = 0, rightArguments = 0, rightCalls = 0;
  std::map<mpi::RoutineId, int> byRoutine;
  Counts noticed{};

  void addArguments(const Call& written, const Call& predicted) {
    bool isRight = true;
    for (size_t index = 0; index < written.arguments.size(); ++index) {
      if (written.arguments[index] == noOperand) continue;
      ++arguments;
      rightArguments += written.arguments[index] == predicted.arguments[index];
      isRight &= written.arguments[index] == predicted.arguments[index];
    }
    rightCalls += isRight;
  }

  std::string describe() const {
    int commonest = 0;
    for (const auto& [routine, count] : byRoutine) commonest = std::max(commonest, count);
    return std::format("{:7} {:6.3f} {:8.3f} {:12.3f} {:10.3f} {:12.3f} {:9.3f}", deleted, ratio(placed, deleted),
                       ratio(named, deleted), ratio(listedFirst, deleted), ratio(rightArguments, arguments),
                       ratio(rightCalls, named), ratio(commonest, deleted));
  }
};

class Noticing {
 public:
  Noticing(const Corpus& corpus, Ensemble& ensemble, const EvaluateOptions& options)
      : corpus_(corpus), decoder_(ensemble), options_(options) {}

  void run(std::ostream& out) {
    for (const Entry& entry : corpus_.entries) readUntouched(entry);
    Random random(0);
    for (const Entry& entry : corpus_.entries) {
      Group& group = groups_[groupOf(corpus_, entry, options_)];
      for (const int step : sampleCalls(entry.sketch, movesData, options_.deletions, random))
        addJudgements(judgements_, scoreDeletion(group.communication, entry, step), lastProposals_);
      for (const int step : sampleCalls(entry.sketch, isBoilerplate, 1, random))
        scoreDeletion(group.boilerplate, entry, step);
    }
    print(out);
  }

 private:
  struct Group {
    DeletionScore communication, boilerplate;
    int calls = 0;
    Counts alarms{};
  };

  std::vector<Proposal> suspects(const Sketch& sketch, const Reading& survey) const {
    return concernsMpi(sketch) ? decoder_.suspect(sketch, survey, alarmThresholds.front()) : std::vector<Proposal>();
  }

  std::vector<Proposal> listFor(const Sketch& sketch, const Reading& survey) const {
    std::vector<Proposal> proposals = decoder_.place(sketch, survey, threshold::guess);
    std::erase_if(proposals, [&](const Proposal& each) { return !isWorthListing(each, sketch.isMain, true); });
    return proposals;
  }

  void readUntouched(const Entry& entry) {
    Group& group = groups_[groupOf(corpus_, entry, options_)];
    group.calls += callCount(entry.sketch);
    const Reading survey = decoder_.survey(entry.sketch);
    for (const Proposal& proposal : listFor(entry.sketch, survey))
      rivals_[{entry.repository, entry.path}].emplace_back(&entry, proposal.confidence);
    for (const Proposal& proposal : suspects(entry.sketch, survey)) countAbove(group.alarms, proposal.confidence);
  }

  Damage scoreDeletion(DeletionScore& score, const Entry& entry, int step) {
    Damage damage = removeCalls(entry.sketch, {step});
    const Damage::Missing& missing = damage.missing.front();
    const Reading survey = decoder_.survey(damage.sketch);
    std::vector<Proposal>& proposals = lastProposals_ = listFor(damage.sketch, survey);
    std::ranges::stable_sort(proposals, std::greater(), &Proposal::confidence);
    ++score.deleted;
    ++score.byRoutine[missing.call.routine];
    float noticed = 0;
    for (const Proposal& suspect : suspects(damage.sketch, survey)) {
      if (purposeOf(mpi::routine(suspect.call.routine)) == purposeOf(mpi::routine(missing.call.routine)))
        noticed = std::max(noticed, suspect.confidence);
    }
    countAbove(score.noticed, noticed);
    score.placed += !proposals.empty() && isNear(damage, missing, proposals.front().gap);

    const std::vector<bool> hits = match(damage, proposals);
    const auto rank = static_cast<size_t>(std::ranges::find(hits, true) - hits.begin());
    if (rank == hits.size()) return damage;
    const Proposal& hit = proposals[rank];
    const auto outranks = [&](const auto& rival) { return rival.first != &entry && rival.second > hit.confidence; };
    score.listedFirst += rank + std::ranges::count_if(rivals_[{entry.repository, entry.path}], outranks) < listed;
    score.named += rank == 0;
    if (rank == 0) score.addArguments(missing.call, decoder_.complete(damage.sketch, hit.gap, hit.call.routine));
    return damage;
  }

  void print(std::ostream& out) {
    out << "One call deleted. Whether the first suggestion has its place, and its routine too; whether one of the "
           "file's\n"
           "first three has both; the arguments and whole calls that are as written, where the first has both; and "
           "the\n"
           "share of the most frequent routine, which is what always naming it would score if told the place:\n"
        << std::format("{:32}", "") << "deleted  place  routine  first three  arguments  whole calls  frequent\n";
    for (const auto& [name, group] : groups_) {
      out << std::format("{:32}{}\n", name + " moving data", group.communication.describe());
      out << std::format("{:32}{}\n", name + " boilerplate", group.boilerplate.describe());
    }
    printThresholds(out, "Reported unasked, per 100, from confidence");
    for (const auto& [name, group] : groups_) {
      printCounts(out, name + " deletions that move data", group.communication.noticed, group.communication.deleted);
      printCounts(out, std::format("{} {} untouched calls", name, group.calls), group.alarms, group.calls);
    }
    printReliability(out, judgements_);
  }

  const Corpus& corpus_;
  Decoder decoder_;
  const EvaluateOptions& options_;
  std::map<std::string, Group> groups_;
  /// By file, the confidence of each suggestion for its untouched functions.
  std::map<std::pair<uint32_t, std::string>, std::vector<std::pair<const Entry*, float>>> rivals_;
  std::vector<Proposal> lastProposals_;
  std::vector<Judgement> judgements_;
};

}  // namespace

void evaluateRestoring(const Corpus& corpus, Ensemble& ensemble, const EvaluateOptions& options, std::ostream& out) {
  struct Scores {
    int programs = 0;
    RestoringScore baseline;
    std::array<RestoringScore, restoringThresholds.size()> byThreshold;
  };
  Decoder decoder(ensemble);
  std::map<std::string, Scores> groups;
  RestoringScore likely;
  std::vector<Judgement> judgements;
  for (const Entry& entry : corpus.entries) {
    const std::optional<Damage> damage = stripProgram(entry.sketch);
    if (!damage) continue;
    const std::vector<Proposal> proposals = decoder.restore(damage->sketch);
    Scores& scores = groups[groupOf(corpus, entry, options)];
    ++scores.programs;
    scores.baseline.add(*damage, usualCalls(damage->sketch), 0);
    for (size_t index = 0; index < restoringThresholds.size(); ++index)
      scores.byThreshold[index].add(*damage, proposals, restoringThresholds[index]);
    likely.add(*damage, proposals, threshold::likely);
    addJudgements(judgements, *damage, proposals);
  }
  out << "All calls of main deleted. F1 on all calls, on communication and on boilerplate:\n";
  for (const auto& [name, scores] : groups) {
    out << std::format("{}: {} programs; the most frequent calls {}\n", name, scores.programs,
                       scores.baseline.describe());
    for (size_t index = 0; index < restoringThresholds.size(); ++index)
      out << std::format("  at {:.2f}: {}\n", restoringThresholds[index], scores.byThreshold[index].describe());
  }
  out << "Right, suggested and deleted, by routine:\n";
  for (const auto& [name, tally] : likely.byRoutine) {
    if (tally.actual >= leastForOwnRow)
      out << std::format("  {} {}, {}, {}\n", name, tally.hits, tally.claimed, tally.actual);
  }
  printReliability(out, judgements);
}

void evaluateNoticing(const Corpus& corpus, Ensemble& ensemble, const EvaluateOptions& options, std::ostream& out) {
  Noticing(corpus, ensemble, options).run(out);
}

void evaluateDisputeing(const Corpus& corpus, Ensemble& ensemble, std::ostream& out) {
  using Harm = Damage (*)(Sketch, Random&);
  constexpr std::pair<const char*, Harm> harms[] = {
      {"wrong arguments", corruptArgument}, {"unnecessary calls", injectCall}, {"lost overlaps", foldNonblocking}};
  Decoder decoder(ensemble);
  const auto disputesAbout = [&](const Sketch& sketch) {
    return disputeCalls(ensemble, sketch, decoder.survey(sketch), alarmThresholds.front());
  };
  printThresholds(out, "Existing calls disputed, per 100, from");
  Random random(0);
  for (const auto& [name, harm] : harms) {
    Counts noticed{};
    int spoiled = 0;
    for (const Entry& entry : corpus.entries) {
      const Damage damage = harm(entry.sketch, random);
      if (damage.faults.empty()) continue;
      ++spoiled;
      float best = 0;
      for (const Dispute& dispute : disputesAbout(damage.sketch)) {
        if (dispute.verdict == damage.faults[0].verdict &&
            std::ranges::count(damage.faults, dispute.step, &Damage::Fault::step))
          best = std::max(best, dispute.confidence);
      }
      countAbove(noticed, best);
    }
    printCounts(out, std::format("{} {}", spoiled, name), noticed, spoiled);
  }
  Counts alarms{}, hints{};
  int calls = 0;
  for (const Entry& entry : corpus.entries) {
    if (!hasCalls(entry.sketch)) continue;
    calls += callCount(entry.sketch);
    for (const Dispute& dispute : disputesAbout(entry.sketch))
      countAbove(dispute.verdict >= Verdict::WrongBuffer ? alarms : hints, dispute.confidence);
  }
  printCounts(out, std::format("{} untouched calls, for an argument", calls), alarms, calls);
  printCounts(out, std::format("{} untouched calls, with a hint", calls), hints, calls);
  out << "\n";
}

void evaluateSpeed(const Corpus& corpus, Ensemble& ensemble, std::ostream& out) {
  constexpr int repeats = 50;
  const auto longest =
      std::ranges::max_element(corpus.entries, {}, [](const Entry& entry) { return entry.sketch.steps.size(); });
  if (longest == corpus.entries.end()) return;
  size_t positions = 0;
  const std::clock_t start = std::clock();
  for (int repeat = 0; repeat < repeats; ++repeat)
    positions = ensemble.read(encodeWindow(Lineage(longest->sketch), 1 + repeat, true)).verdicts.size();
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  out << std::format("One window of {} positions: {:.1f} CPU ms\n", positions, 1000 * seconds / repeats);
}

}  // namespace mpils::inference
