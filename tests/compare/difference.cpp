#include "tests/compare/difference.h"

#include <algorithm>
#include <format>
#include <optional>
#include <ostream>
#include <set>

namespace mpils::compare {
namespace {

using protocol::Json;
using Lines = std::vector<std::string>;

/// Findings with the same place are one finding, which may have changed its words or its fixes.
struct Place {
  std::string rule;
  std::string path;
  int line = 0;
  int column = 0;

  friend auto operator<=>(const Place&, const Place&) = default;
};

struct Calls {
  int checked = 0;
  int total = 0;

  friend bool operator==(const Calls&, const Calls&) = default;
};

/// Empty for a build that doesn't count them.
using KnownCalls = std::optional<Calls>;

struct File {
  std::string status = "not listed";
  std::string note;
  KnownCalls calls;
};

/// One line of the table, for one build.
struct Figures {
  size_t findings = 0;
  KnownCalls calls;
  double seconds = 0;

  void add(const Figures& other) {
    findings += other.findings;
    seconds += other.seconds;
    if (!other.calls) return;
    const Calls own = calls.value_or(Calls());
    calls = {own.checked + other.calls->checked, own.total + other.calls->total};
  }
};

struct Project {
  std::map<std::string, File> files;
  std::map<Place, std::multiset<std::string>> findings;
  Figures figures;
};

std::string describeFinding(const Json& finding) {
  std::string text = finding.at("severity").get<std::string>() + ": " + finding.at("message").get<std::string>();
  for (const Json& fix : finding.at("fixes"))
    text += std::format(" [{}: {}]", fix.at("safe") ? "safe fix" : "fix", fix.at("title").get<std::string>());
  return text;
}

Project projectOf(const std::string& name, const Run& run) {
  Project project{.figures = {.seconds = run.seconds}};
  for (const Json& entry : run.files) {
    const std::string path = name + "/" + entry.at("path").get<std::string>();
    File& file = project.files[path];
    file.status = entry.at("status");
    if (!entry.at("notes").empty()) file.note = entry["notes"].back();
    if (entry.contains("calls")) file.calls = {entry["calls"].at("checked"), entry["calls"].at("total")};
    for (const Json& finding : entry.at("diagnostics")) {
      const Json& range = finding.at("range");
      project.findings[{finding.at("rule"), path, range.at("line"), range.at("column")}].insert(
          describeFinding(finding));
    }
    project.figures.add({entry["diagnostics"].size(), file.calls});
  }
  return project;
}

std::string describe(const KnownCalls& calls) {
  return calls ? std::format("{}/{}", calls->checked, calls->total) : "?";
}

std::string rowOf(std::string_view name, const Figures& before, const Figures& after) {
  return std::format("{:<20} {:>5} -> {:<5} {:>11} -> {:<11} {:>7.2f} -> {:.2f}", name, before.findings, after.findings,
                     describe(before.calls), describe(after.calls), before.seconds, after.seconds);
}

/// Calls `visit` with each key of either map and its two values, of which a missing one is empty.
template <class Map, class Visit>
void forEachKey(Map before, Map after, Visit visit) {
  for (const auto& [key, value] : after) before[key];
  for (const auto& [key, value] : before) visit(key, value, after[key]);
}

Lines onlyIn(const std::multiset<std::string>& these, const std::multiset<std::string>& others) {
  Lines lines;
  std::ranges::set_difference(these, others, std::back_inserter(lines));
  return lines;
}

struct Counts {
  size_t added = 0;
  size_t removed = 0;
  size_t changed = 0;

  std::string describe() const { return std::format("{} added, {} removed, {} changed", added, removed, changed); }
};

class Difference {
 public:
  void add(const std::string& name, const Run& beforeRun, const Run& afterRun) {
    if (!beforeRun.failure.empty()) failures_.push_back(name + ": the old build " + beforeRun.failure);
    if (!afterRun.failure.empty()) failures_.push_back(name + ": the new build " + afterRun.failure);
    // Half a comparison would list all findings as added or removed, and skew the totals.
    if (!beforeRun.failure.empty() || !afterRun.failure.empty()) return rows_.push_back(name + " FAILED");

    const Project before = projectOf(name, beforeRun);
    const Project after = projectOf(name, afterRun);
    forEachKey(before.findings, after.findings, std::bind_front(&Difference::addPlace, this));
    forEachKey(before.files, after.files, std::bind_front(&Difference::addFile, this));
    rows_.push_back(rowOf(name, before.figures, after.figures));
    before_.add(before.figures);
    after_.add(after.figures);
  }

  void print(std::ostream& out) const {
    const auto section = [&](const std::string& title, const Lines& lines) {
      if (lines.empty()) return;
      out << title << '\n';
      for (const std::string& line : lines) out << "  " << line << '\n';
      out << '\n';
    };
    for (const auto& [name, rule] : rules_) section(name + ": " + rule.counts.describe(), rule.lines);
    section("Statuses", statuses_);
    section("Checked calls", calls_);
    section("Failures", failures_);
    out << std::format("{:<20} {:^14} {:^26} {:^18}\n", "Project", "Findings", "Calls checked", "CPU seconds");
    for (const std::string& row : rows_) out << row << '\n';
    out << rowOf("all", before_, after_) << "\n\n";
    out << std::format("Findings: {}. Statuses: {} changed. Failed runs: {}.\n", counts_.describe(), statuses_.size(),
                       failures_.size());
  }

  Verdict verdict() const {
    if (!failures_.empty()) return Verdict::Failed;
    return rules_.empty() && statuses_.empty() && calls_.empty() ? Verdict::Same : Verdict::Different;
  }

 private:
  struct Rule {
    Counts counts;
    Lines lines;
  };

  void addPlace(const Place& place, const std::multiset<std::string>& before, const std::multiset<std::string>& after) {
    const Lines gone = onlyIn(before, after);
    const Lines come = onlyIn(after, before);
    const std::string where = std::format("{}:{}:{}", place.path, place.line, place.column);
    for (size_t i = 0; i < std::max(gone.size(), come.size()); ++i) {
      Rule& rule = rules_[place.rule];
      const auto note = [&](size_t Counts::* kind, char sign, const std::string& text) {
        ++(rule.counts.*kind);
        ++(counts_.*kind);
        rule.lines.push_back(std::format("{} {} {}", sign, where, text));
      };
      if (i >= gone.size()) {
        note(&Counts::added, '+', come[i]);
      } else if (i >= come.size()) {
        note(&Counts::removed, '-', gone[i]);
      } else {
        note(&Counts::changed, '~', come[i] + "\n      was " + gone[i]);
      }
    }
  }

  void addFile(const std::string& path, const File& before, const File& after) {
    if (before.status != after.status) {
      statuses_.push_back(std::format("{}: {} -> {}{}", path, before.status, after.status,
                                      after.note.empty() ? "" : " (" + after.note + ")"));
    }
    if (before.calls && after.calls && before.calls != after.calls)
      calls_.push_back(std::format("{}: {} -> {}", path, describe(before.calls), describe(after.calls)));
  }

  std::map<std::string, Rule> rules_;
  Counts counts_;
  Lines statuses_;
  Lines calls_;
  Lines failures_;
  Lines rows_;
  Figures before_;
  Figures after_;
};

}  // namespace

Verdict printDifference(std::ostream& out, const Results& before, const Results& after) {
  Difference difference;
  for (const auto& [name, run] : before.projects) difference.add(name, run, after.projects.at(name));
  difference.print(out);
  return difference.verdict();
}

}  // namespace mpils::compare
