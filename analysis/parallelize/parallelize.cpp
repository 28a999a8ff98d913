#include "analysis/parallelize/parallelize.h"

#include <algorithm>

#include "analysis/base/markdown.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/macros.h"
#include "analysis/parallelize/unseen.h"
#include "analysis/parallelize/verdicts.h"
#include "analysis/parallelize/writer.h"

namespace mpils::parallelize {
namespace {

using ir::Stmt;

struct Loop {
  const ir::Function* function = nullptr;
  const Stmt* stmt = nullptr;
};

/// Makes plans until one holds. Each that fails names kernels to leave sequential, so this ends.
class Planner {
 public:
  Planner(const flow::Facts& facts, const Build& build, const ir::Function& entry, const Stmt* chosen = nullptr,
          const OpenMacros& open = {})
      : chosen_(chosen) {
    do {
      plan = std::make_unique<Plan>(facts, build, entry, obstacles, open);
    } while (excludesMore());
    obstacles.insert(plan->trace.obstacles.begin(), plan->trace.obstacles.end());
  }

  std::unique_ptr<Plan> plan;
  Obstacles obstacles;

 private:
  bool exclude(const Obstacles& more) {
    obstacles.insert(more.begin(), more.end());
    return !more.empty();
  }

  bool excludesMore() {
    Obstacles failed;
    for (const Kernel& kernel : plan->trace.kernels) {
      if (const auto found = plan->trace.obstacles.find(kernel.stmt); found != plan->trace.obstacles.end())
        failed.insert(*found);
    }
    if (exclude(failed)) return true;
    plan->parts = decompose(plan->trace, plan->words, !plan->entry.isMain);
    if (exclude(plan->parts.misfits) || exclude(unrelated())) return true;
    if (!plan->entry.isMain) {
      plan->needs = needsOf(plan->trace, plan->parts);
      return false;
    }
    return exclude(placeExchanges(*plan)) || (!chosen_ && exclude(findLosses(*plan))) || exclude(placeSplits(*plan)) ||
           exclude(Writer(*plan).findUnwritable());
  }

  /// The kernels that are neither in the chosen loop nor divided together with one that is.
  Obstacles unrelated() const {
    const Trace& trace = plan->trace;
    const auto isChosen = [&](const Kernel& kernel) {
      for (SpotId spot = trace.nodes[kernel.node].spot; spot != none; spot = trace.spots[spot].parent) {
        if (trace.spots[spot].stmt == chosen_) return true;
      }
      return false;
    };
    std::set<SplitId> splits;
    for (uint32_t id = 0; chosen_ && id < trace.kernels.size(); ++id) {
      if (isChosen(trace.kernels[id]) && plan->parts.mappings[id].split != none)
        splits.insert(plan->parts.mappings[id].split);
    }
    Obstacles others;
    for (uint32_t id = 0; chosen_ && id < trace.kernels.size(); ++id) {
      if (!isChosen(trace.kernels[id]) && !splits.contains(plan->parts.mappings[id].split))
        others[trace.kernels[id].stmt] = {Obstacle::Kind::NoGain, "it was not asked for"};
    }
    return others;
  }

  const Stmt* chosen_;
};

std::optional<std::string> objectionTo(const flow::Facts& facts, Name path) {
  const ir::Program& program = facts.program();
  if (!program.entry || program.locate(*program.entry).path != path) return "the file has no main program";
  if (program.entry->language == Language::Cxx) return "only C and Fortran are converted";
  if (!isSerial(facts)) return "the program calls MPI already";
  const bool hasErrors =
      std::ranges::any_of(program.units, [&](const auto& unit) { return unit->path == path && unit->errorCount > 0; });
  if (hasErrors || program.entry->hasErrors)
    return "the file has errors, or needs a header or module that was not found";
  return std::nullopt;
}

/// The outermost loop that starts on the line of `offset`, or the last that starts before `offset` there.
std::optional<Loop> loopAt(const ir::Program& program, Name path, uint32_t offset) {
  const SourceText* source = program.source(path);
  std::optional<Loop> found;
  for (const ir::Function* function : program.functions) {
    if (!source || program.locate(*function).path != path || !program.locate(*function).contains(offset)) continue;
    ir::forEachStmt(function->body, [&](const Stmt& stmt) {
      const uint32_t begin = program.locate(*function, stmt.span).begin;
      if (!ir::isLoop(stmt) || stmt.fromMacro || source->lineOf(begin) != source->lineOf(offset)) return;
      if (!found || (begin <= offset && stmt.span != found->stmt->span)) found = {function, &stmt};
    });
  }
  return found;
}

Outcome convert(const flow::Facts& facts, const Build& build, const std::optional<Loop>& loop, const OpenMacros& open) {
  const Planner planner(facts, build, *facts.program().entry, loop ? loop->stmt : nullptr, open);
  const Plan& plan = *planner.plan;
  Outcome outcome{.refusals = plan.trace.refusals, .loops = remarksOn(plan, planner.obstacles)};
  if (loop && plan.trace.kernels.empty())
    outcome.refusals.push_back(verdictOn(plan, planner.obstacles, *loop->function, *loop->stmt).obstacle.reason);
  if (const auto bottleneck =
          loop || !outcome.refusals.empty() ? std::nullopt : findBottleneck(plan, planner.obstacles))
    outcome.refusals.push_back(*bottleneck);
  if (outcome.refusals.empty()) outcome.refusals = findUnseenEffects(plan);
  if (!outcome.refusals.empty()) return outcome;
  Writer writer(plan);
  outcome.edits = writer.write();
  outcome.refusals = writer.refusals();
  outcome.notes = notesOn(plan);
  return outcome;
}

/// Backticks become code spans, and the rest is escaped.
std::string markdownOf(std::string_view text) {
  std::string markdown;
  for (bool isCode = false; !text.empty(); isCode = !isCode) {
    const std::string_view part = text.substr(0, text.find('`'));
    markdown += isCode ? markdown::code(part) : markdown::escape(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return markdown;
}

std::string markdownOf(const Verdict& verdict) {
  using enum Verdict::Kind;
  std::string text;
  if (verdict.kind == Distributed) text = "**Can be distributed**: " + markdownOf(verdict.division) + ".";
  if (verdict.kind == Encloses) text = "**Runs on every rank**, and the work inside it can be distributed.";
  if (verdict.kind == Inside)
    return "**Runs within one rank**: " + markdownOf(verdict.division) + " can be distributed.";
  if (verdict.kind == Sequential) {
    const bool isChoice = verdict.obstacle.kind == Obstacle::Kind::NoGain;
    text = (isChoice ? "**Would not be distributed**: " : "**Cannot be distributed**: ") +
           markdownOf(verdict.obstacle.reason) + ".";
  }
  if (verdict.messages.empty()) return verdict.kind == Sequential ? text : text + "\n\nIt needs no communication.";
  text += "\n\nIt would communicate:\n";
  for (const std::string& message : verdict.messages) text += "\n- " + markdownOf(message);
  return text;
}

}  // namespace

bool isSerial(const flow::Facts& facts) {
  const ir::Program& program = facts.program();
  return facts.mpiCalls().empty() && program.lostCalls.empty() &&
         std::ranges::none_of(program.functions,
                              [](const ir::Function* function) { return function->language == Language::Cxx; });
}

Outcome distribute(const flow::Facts& facts, const Build& build, std::optional<uint32_t> offset) {
  const Name path = build.files.front().path;
  if (const auto objection = objectionTo(facts, path)) return {.refusals = {*objection}};
  std::optional<Loop> loop = offset ? loopAt(facts.program(), path, *offset) : std::nullopt;
  if (offset && !loop) return {.refusals = {"no loop starts there"}};
  OpenMacros open;
  Outcome outcome = convert(facts, build, loop, open);
  if (!outcome.refusals.empty()) return outcome;
  MacroSurvey survey = surveyMacros(build, facts.program());
  if (!survey.refusals.empty()) return {.refusals = std::move(survey.refusals)};
  std::vector<MacroGuard> guards;
  std::vector<std::string> guarded;
  for (MacroGuard& guard : survey.guards) {
    if (guard.mayStayOpen) {
      open.insert(guard.macro);
      Outcome general = convert(facts, build, loop, open);
      if (general.refusals.empty() && general.loops == outcome.loops) {
        outcome = std::move(general);
        continue;
      }
      open.erase(guard.macro);
    }
    guarded.push_back(quoted(guard.macro));
    guards.push_back(std::move(guard));
  }
  if (guards.empty()) return outcome;
  outcome.edits.insert(outcome.edits.begin(), guardsAtTop(build, guards));
  outcome.notes.push_back("The result holds for " + listed(guarded) + " as set now, and won't compile otherwise.");
  return outcome;
}

std::optional<Target> targetAt(const flow::Facts& facts, Name path, uint32_t offset) {
  if (objectionTo(facts, path)) return std::nullopt;
  const ir::Program& program = facts.program();
  if (const auto loop = loopAt(program, path, offset))
    return Target{.loop = program.locate(*loop->function, loop->stmt->span).begin};
  const SourceText& source = *program.source(path);
  const uint32_t line = source.lineOf(offset);
  const bool isOnHeading = line >= source.lineOf(program.locate(*program.entry).begin) &&
                           line <= source.lineOf(program.locate(*program.entry, program.entry->nameSpan).begin);
  return isOnHeading ? std::optional(Target{.isProgram = true}) : std::nullopt;
}

std::optional<Hover> hoverAt(const flow::Facts& facts, Name path, uint32_t offset) {
  const ir::Program& program = facts.program();
  const auto loop = isSerial(facts) ? loopAt(program, path, offset) : std::nullopt;
  if (!loop) return std::nullopt;
  // The heading's variables are left to the editor's other servers.
  Location keyword = program.locate(*loop->function, loop->stmt->span);
  const std::string_view text = program.source(path)->slice(keyword.begin, keyword.end);
  keyword.end = keyword.begin + (std::ranges::find_if_not(text, isWordCharacter) - text.begin());
  if (!keyword.contains(offset)) return std::nullopt;

  const Build build{{{path, program.sources.at(path), loop->function->language}}};
  const Planner planner(facts, build, objectionTo(facts, path) ? *loop->function : *program.entry);
  const Plan& plan = *planner.plan;
  const Verdict verdict = verdictOn(plan, planner.obstacles, *loop->function, *loop->stmt);
  std::string markdown = markdownOf(verdict);
  if (verdict.kind != Verdict::Kind::Sequential && !plan.entry.isMain)
    markdown += "\n\nThis holds if the arrays that the function is given don't overlap.";
  if (!plan.trace.refusals.empty() && plan.trace.refusals.front() != verdict.obstacle.reason)
    markdown += "\n\nThe program as a whole can't be converted: " + markdownOf(plan.trace.refusals.front()) + ".";
  return Hover{std::move(markdown), keyword};
}

}  // namespace mpils::parallelize
