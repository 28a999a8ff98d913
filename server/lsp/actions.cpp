#include "server/lsp/actions.h"

#include <utility>

#include "analysis/base/diff.h"
#include "analysis/base/finding_names.h"
#include "analysis/ide/features/distribution.h"
#include "analysis/ide/fixing.h"
#include "analysis/ide/refactoring.h"
#include "analysis/ide/suppression.h"

namespace mpils::lsp {
namespace {

using protocol::Json;

constexpr int automaticTrigger = 2;

/// Kinds nest: "source" asks for "source.fixAll.mpils" too.
bool asksFor(const Json& only, std::string_view kind) {
  return std::any_of(only.begin(), only.end(), [&](const Json& wanted) {
    const auto prefix = wanted.get<std::string>();
    return kind == prefix || kind.starts_with(prefix + ".");
  });
}

/// Anywhere on a finding's lines is near enough.
bool isNear(const Finding& finding, const SourceText& text, size_t begin, size_t end) {
  const uint32_t last = std::max(finding.location.end, finding.location.begin + 1) - 1;
  return text.lineOf(finding.location.begin) <= text.lineOf(end) && text.lineOf(begin) <= text.lineOf(last);
}

bool namesOurDiagnostic(const Json& params) {
  const Json shown = params.value("/context/diagnostics"_json_pointer, Json());
  return std::any_of(shown.begin(), shown.end(),
                     [](const Json& each) { return each.contains("source") && each["source"] == "mpils"; });
}

/// Verifying a rewrite costs an analysis, which a mere move of the cursor should not.
bool asksToRewrite(const Json& params) {
  const Json only = params.value("/context/only"_json_pointer, Json());
  return only.empty() ? params.value("/context/triggerKind"_json_pointer, Json()) != automaticTrigger
                      : asksFor(only, rewriteKind);
}

Language languageAt(const ide::Snapshot& snapshot, const Location& place) {
  for (const rules::Analysis* analysis : snapshot.analysesAt(place)) {
    for (const ir::Function* function : analysis->program().functions) {
      if (analysis->program().locate(*function).path == place.path) return function->language;
    }
  }
  return snapshot.project->workspace().requestFor(place.path, {}).language;
}

}  // namespace

struct Actions::Question {
  Name path;
  std::shared_ptr<const ide::Snapshot> snapshot;
  std::vector<Finding> findings;
  std::optional<Location> call;  ///< To be refactored.
  State state;
  bool wantsFixAll = false;
  std::optional<parallelize::Target> serialCode;  ///< To be distributed.
};

Actions::Actions(protocol::Endpoint& endpoint, State& state, ide::Driver& driver, Scheduler& scheduler,
                 model::Assistant& assistant)
    : state_(state), driver_(driver), scheduler_(scheduler), assistant_(assistant) {
  endpoint.onRequest("textDocument/codeAction", std::bind_front(&Actions::list, this));
}

void Actions::list(const Json& params, const protocol::Reply& reply) {
  const auto [path, document] = state_.documentOf(params);
  const auto range = params.at("range").get<protocol::Range>();
  if (!document) return reply(Json::array());
  // A finding that is on show from an older text has its fixes only once the analysis has ended.
  if (!document->isAnalysed() && namesOurDiagnostic(params))
    return document->postponed.push_back([this, params, reply] { list(params, reply); });
  const Json only = params.value("/context/only"_json_pointer, Json());

  Question question{.path = path, .snapshot = document->snapshot, .wantsFixAll = asksFor(only, fixAllKind)};
  if (document->isAnalysed() && (only.empty() || asksFor(only, quickFixKind))) {
    const protocol::Lines lines(document->text->bytes(), state_.client.encoding);
    std::ranges::copy_if(document->report.findings, std::back_inserter(question.findings), [&](const Finding& finding) {
      return isNear(finding, *document->text, lines.offsetOf(range.start), lines.offsetOf(range.end));
    });
  }
  if (document->isAnalysed() && document->snapshot && asksToRewrite(params)) {
    const protocol::Lines lines(document->text->bytes(), state_.client.encoding);
    const auto offset = static_cast<uint32_t>(lines.offsetOf(range.start));
    question.call = ide::callAt(*document->snapshot, {path, offset, offset});
    if (const flow::Facts* facts = features::factsFor(*document->snapshot, path))
      question.serialCode = parallelize::targetAt(*facts, path, offset);
  }
  if (question.findings.empty() && !question.call && !question.serialCode && !question.wantsFixAll)
    return reply(Json::array());
  question.state = state_;
  queue_.submit({}, [this, question = std::move(question), reply](const std::stop_token& stop) mutable {
    answer(question, reply, stop);
  });
}

void Actions::answer(Question& question, const protocol::Reply& reply, const std::stop_token& stop) {
  std::stop_source either;
  const std::stop_callback onShutdown(stop, [&] { either.request_stop(); });
  const std::stop_callback onCancel(reply.cancellation(), [&] { either.request_stop(); });
  Json actions = Json::array();
  if (!question.findings.empty()) addQuickFixes(question, actions, either.get_token());
  if (question.call) addRefactorings(question, actions, either.get_token());
  if (question.wantsFixAll) addFixAll(question, actions, either.get_token());
  if (question.serialCode) addDistribution(question, actions, either.get_token());
  reply(std::move(actions));
}

void Actions::addQuickFixes(Question& question, Json& actions, const std::stop_token& stop) {
  Converter converter(question.state, question.snapshot->files);
  const auto add = [&](const Finding& finding, const Fix& fix, bool isPreferred) {
    if (!std::ranges::all_of(fix.edits, [&](const Edit& edit) { return converter.isCurrent(edit.where.path); })) return;
    actions.push_back({{"title", fix.title},
                       {"kind", quickFixKind},
                       {"diagnostics", Json::array({converter.diagnosticOf(finding)})},
                       {"isPreferred", isPreferred},
                       {"edit", converter.workspaceEditOf(fix.edits)}});
  };
  std::ranges::stable_sort(question.findings, {}, &Finding::severity);
  for (const Finding& finding : question.findings) {
    bool isFirst = finding.origin != Origin::Model;
    for (const Fix& fix : fixesOf(question, finding, stop)) add(finding, fix, std::exchange(isFirst, false));
  }
  const Text text = question.snapshot->files->read(question.path).text;
  for (const Finding& finding : question.findings) {
    const auto edit = ide::suppressionFor(finding, *text, languageAt(*question.snapshot, finding.location));
    if (edit) add(finding, {.title = "Ignore " + nameOf(finding.rule) + " here", .edits = {*edit}}, false);
  }
}

void Actions::addRefactorings(Question& question, Json& actions, const std::stop_token& stop) {
  forgetUnless(question.snapshot);
  if (!refactorings_.contains(*question.call)) {
    auto tried = ide::tryRefactorings(driver_, *question.snapshot, *question.call, stop);
    if (stop.stop_requested()) return;
    refactorings_[*question.call] = std::move(tried);
  }
  Converter converter(question.state, question.snapshot->files);
  for (const auto& [fix, objection] : refactorings_[*question.call]) {
    Json action{{"title", fix.title}, {"kind", rewriteKind}};
    if (objection.empty())
      action["edit"] = converter.workspaceEditOf(fix.edits);
    else
      action["disabled"] = {{"reason", objection}};
    const auto isSame = [&](const Json& other) { return other.value("edit", Json()) == action["edit"]; };
    const bool isShown =
        objection.empty() ? converter.isCurrent(question.path) && std::none_of(actions.begin(), actions.end(), isSame)
                          : question.state.client.showsDisabledActions;
    if (isShown) actions.push_back(std::move(action));
  }
}

void Actions::forgetUnless(const std::shared_ptr<const ide::Snapshot>& snapshot) {
  if (verifiedIn_.lock() == snapshot) return;
  verified_.clear();
  refactorings_.clear();
  verifiedIn_ = snapshot;
}

std::vector<Fix> Actions::fixesOf(const Question& question, const Finding& finding, const std::stop_token& stop) {
  forgetUnless(question.snapshot);
  const std::pair key(finding.location, finding.rule);
  if (!verified_.contains(key) && !stop.stop_requested()) {
    std::vector<Fix> fixes = driver_.verifiedFixes(*question.snapshot, finding, stop);
    if (fixes.empty()) fixes = modelFixesOf(question, finding, stop);
    if (!stop.stop_requested()) verified_[key] = std::move(fixes);
  }
  return stop.stop_requested() ? std::vector<Fix>() : verified_[key];
}

/// They come with the model's findings, already verified. But a fault is shown before the model has been asked.
std::vector<Fix> Actions::modelFixesOf(const Question& question, const Finding& finding, const std::stop_token& stop) {
  if (!finding.fixes.empty() || !isAlarm(finding) || !question.state.client.wantsModel) return finding.fixes;
  ide::FileReport report = *question.snapshot->report(question.path);
  assistant_.review(*question.snapshot, report, stop);
  const auto reviewed = std::ranges::find_if(report.findings, [&](const Finding& each) {
    return each.location == finding.location && each.rule == finding.rule;
  });
  return reviewed == report.findings.end() ? std::vector<Fix>() : reviewed->fixes;
}

void Actions::addDistribution(Question& question, Json& actions, const std::stop_token& stop) {
  std::optional<ide::Request> request = scheduler_.requestFor(question.path);
  if (!request || request->buffers.at(question.path) != question.state.documents.at(question.path).text) return;
  request->stop = stop;
  request->earlier = question.snapshot;
  const auto loop = question.serialCode->isProgram ? std::nullopt : std::optional(question.serialCode->loop);
  const auto [outcome, serial, text] = features::distribute(driver_, std::move(*request), question.path, loop);
  if (!text) return;
  const auto edits = lineEdits(question.path, *serial->files->read(question.path).text, *text);
  actions.push_back({{"title", "Distribute with MPI"},
                     {"kind", rewriteKind},
                     {"edit", Converter(question.state, serial->files).workspaceEditOf(edits)}});
}

void Actions::addFixAll(Question& question, Json& actions, const std::stop_token& stop) {
  std::optional<ide::Request> request = scheduler_.requestFor(question.path);
  if (!request || request->buffers.at(question.path) != question.state.documents.at(question.path).text) return;
  request->stop = stop;
  const auto files = std::make_shared<Files>(std::make_shared<Disk>(), request->buffers);
  const ide::Fixed fixed = ide::fixAll(driver_, std::move(*request), {.onlyIn = question.path});
  if (fixed.changes.empty()) return;
  const auto& [before, after] = fixed.changes.at(question.path);
  const Json edit = Converter(question.state, files).workspaceEditOf(lineEdits(question.path, *before, *after));
  actions.push_back({{"title", "Apply all safe mpils fixes"}, {"kind", fixAllKind}, {"edit", edit}});
}

}  // namespace mpils::lsp
