#include "server/lsp/measurements.h"

#include <algorithm>
#include <utility>

#include "analysis/base/lexer.h"
#include "analysis/ide/features/calltext.h"
#include "measure/profile/figures.h"
#include "measure/profile/reports/annotations.h"

namespace mpils::lsp {
namespace {

using profiling::Annotation;
using protocol::Json;

constexpr int hintSeverity = 4;

const mpi::Routine* routineAt(std::string_view text, size_t offset) {
  size_t begin = std::min(offset, text.size());
  size_t end = begin;
  while (begin > 0 && isWordCharacter(text[begin - 1])) --begin;
  while (end < text.size() && isWordCharacter(text[end])) ++end;
  return mpi::findRoutine(text.substr(begin, end - begin));
}

Json lensesOf(const std::vector<Annotation>& annotations, const SourceText& text, protocol::Encoding encoding) {
  Json lenses = Json::array();
  if (annotations.empty()) return lenses;
  const protocol::Lines lines(text.bytes(), encoding);
  for (const Annotation& annotation : annotations) {
    const std::string_view line = text.line(annotation.line);
    const size_t start = text.lineStart(annotation.line);
    const bool sharesLine = std::ranges::count(annotations, annotation.line, &Annotation::line) > 1;
    const std::string title = (sharesLine ? annotation.function + ": " : "") + annotation.title();
    lenses.push_back(
        {{"range", lines.rangeOf(start + std::min(line.find_first_not_of(" \t"), line.size()), start + line.size())},
         {"command", {{"title", title}, {"command", ""}}}});
  }
  return lenses;
}

/// Adds the cost to the message, and returns it in seconds. Negative if none of the hint's calls was measured.
double addCost(Json& hint, const std::vector<Annotation>& annotations) {
  const auto range = hint.at("range").get<protocol::Range>();
  const profile::Profile* run = nullptr;
  double seconds = 0;
  bool isStale = false;
  for (const Annotation& annotation : annotations) {
    const uint32_t line = annotation.line - 1;
    if (!annotation.measured.figures || line < range.start.line || line > range.end.line) continue;
    run = &*annotation.measured.file->profile;
    seconds += annotation.measured.figures->total.seconds;
    isStale |= annotation.measured.isStale;
  }
  if (!run) return -1;
  const std::string cost = run->times.empty() ? profile::formatSeconds(seconds)
                                              : profile::formatShare(run->shareOf(seconds)) + " of the run";
  hint["message"] = hint["message"].get<std::string>() + (isStale ? " (stale: " : " (measured: ") + cost + ")";
  return seconds;
}

}  // namespace

Measurements::Measurements(protocol::Endpoint& endpoint, State& state, std::function<void()> onChange,
                           std::function<void(const std::string&)> onProblem)
    : endpoint_(endpoint), state_(state) {
  const auto changed = [this, onChange = std::move(onChange)] {
    refreshLenses();
    onChange();
  };
  store_ = std::make_unique<profiling::Store>(
      profiling::Store::Callbacks{[this, changed] { endpoint_.post(changed); },
                                  [this, onProblem = std::move(onProblem)](const std::string& problem) {
                                    endpoint_.post(std::bind_front(onProblem, problem));
                                  }});
  endpoint.onRequest("textDocument/codeLens", std::bind_front(&Measurements::lenses, this));
}

Measurements::~Measurements() = default;

void Measurements::setRoots(const std::vector<Name>& roots) {
  store_->setRoots(roots);
  if (!state_.documents.empty()) refresh();
}

void Measurements::opened(Name path) {
  store_->addFolder(std::filesystem::path(path.str()).parent_path());
  refresh();
}

void Measurements::refresh() {
  searches_.followUp("search", [this](const std::stop_token& stop) { store_->search(stop); });
}

void Measurements::configure(const Json& settings) {
  if (!settings.contains("codeLens") || !settings["codeLens"].is_boolean()) return;
  const bool wanted = std::exchange(wantsLenses_, settings["codeLens"].get<bool>());
  if (wanted != wantsLenses_ && !state_.documents.empty()) refreshLenses();
}

void Measurements::refreshLenses() {
  if (refreshesLenses_) endpoint_.request("workspace/codeLens/refresh", {});
}

/// Some editors watch no files for us, so their questions have to prompt a search.
void Measurements::catchUp(const std::stop_token& stop) {
  if (store_->isSearchWorthWaiting()) return store_->search(stop);
  searches_.submit({}, [this](const std::stop_token& later) {
    if (store_->isSearchDue()) store_->search(later);
  });
}

void Measurements::lenses(const Json& params, const protocol::Reply& reply) {
  const auto [path, document] = state_.documentOf(params);
  if (!document || !wantsLenses_) return reply(Json::array());
  searches_.submit(
      {}, [this, path, text = document->text, encoding = state_.client.encoding, reply](const std::stop_token& stop) {
        if (reply.cancellation().stop_requested()) return;
        catchUp(stop);
        reply(lensesOf(profiling::annotate(*store_->known(), path, *text), *text, encoding));
      });
}

std::string Measurements::hoverAt(Name path, const SourceText& text, uint32_t offset, bool hasOwnHover,
                                  const std::stop_token& stop) {
  const mpi::Routine* routine = routineAt(text.bytes(), offset);
  if (!routine && hasOwnHover) return "";
  catchUp(stop);
  const uint32_t line = text.lineOf(offset);
  std::string markdown;
  for (const Annotation& annotation : profiling::annotate(*store_->known(), path, text)) {
    const bool isNamed =
        routine && line == annotation.line &&
        (annotation.function == routine->name || annotation.function == std::string(routine->name) + "_c");
    const bool isAround = !routine && line >= annotation.line && line <= annotation.lastLine;
    if (isNamed || isAround) markdown += (markdown.empty() ? "" : "\n\n") + annotation.markdown();
  }
  return markdown;
}

void Measurements::rankHints(Name path, const Text& text, Json& diagnostics) const {
  std::vector<Json*> slots;
  for (Json& diagnostic : diagnostics) {
    if (diagnostic.at("severity") == hintSeverity) slots.push_back(&diagnostic);
  }
  if (slots.empty() || !text) return;
  const std::vector<Annotation> annotations = profiling::annotate(*store_->known(), path, *text);
  std::multimap<double, Json, std::greater<>> hints;
  for (Json* slot : slots) {
    const double cost = addCost(*slot, annotations);
    hints.emplace(cost, std::move(*slot));
  }
  for (auto slot = slots.begin(); auto& [cost, hint] : hints) **slot++ = std::move(hint);
}

}  // namespace mpils::lsp
