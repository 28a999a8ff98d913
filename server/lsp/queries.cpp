#include "server/lsp/queries.h"

#include "analysis/base/paths.h"
#include "analysis/ide/features/arguments.h"
#include "analysis/ide/features/loops.h"
#include "analysis/ide/features/navigation.h"
#include "analysis/ide/hover/hover.h"
#include "analysis/parallelize/parallelize.h"

namespace mpils::lsp {

using protocol::Json;

struct Queries::Place {
  Name path;
  uint32_t offset = 0;
  std::shared_ptr<const ide::Snapshot> snapshot;
  Converter converter;
  bool isCurrent = false;  ///< If not, ranges in this file may be off.
};

namespace {

constexpr int parameterHint = 2;
constexpr int functionItem = 3;

/// Empty if the offset lies in what has changed.
std::optional<uint32_t> offsetInOlder(std::string_view now, std::string_view older, size_t offset) {
  const size_t samePrefix = std::ranges::mismatch(now, older).in1 - now.begin();
  if (offset < samePrefix || now == older) return offset;
  const size_t sameSuffix = std::mismatch(now.rbegin(), now.rend(), older.rbegin(), older.rend()).first - now.rbegin();
  if (now.size() - offset > sameSuffix) return std::nullopt;
  return older.size() - (now.size() - offset);
}

bool isFortranFile(Name path) { return isFortran(languageOf(path.str()).value_or(Language::C)); }

size_t cursorOf(const Json& params, const Document* document, const Client& client) {
  const auto position = params.at("position").get<protocol::Position>();
  return document ? protocol::Lines(document->text->bytes(), client.encoding).offsetOf(position) : 0;
}

/// Drops the escapes and emphasis outside code, for a client that would show them.
std::string plainTextOf(std::string_view markdown) {
  std::string text;
  while (!markdown.empty()) {
    size_t length = 1;
    if (markdown.starts_with("**")) {
      markdown.remove_prefix(2);
      continue;
    }
    if (markdown.starts_with('\\') && markdown.size() > 1) {
      markdown.remove_prefix(1);
    } else if (markdown.starts_with('`')) {
      const std::string_view fence = markdown.substr(0, markdown.find_first_not_of('`'));
      length = std::min(markdown.find(fence, fence.size()), markdown.size() - fence.size()) + fence.size();
    }
    text += markdown.substr(0, length);
    markdown.remove_prefix(length);
  }
  return text;
}

std::optional<Hover> hoverAt(const Queries::Place& place) {
  const auto analyses = place.snapshot->analysesAt({place.path, place.offset, place.offset});
  if (analyses.empty()) return features::hoverOnUnlinkedLoop(*place.snapshot, place.path, place.offset);
  for (const rules::Analysis* analysis : analyses) {
    if (auto found = hover::hoverAt(analysis->context(), place.path, place.offset)) return found;
    if (auto found = parallelize::hoverAt(analysis->context().facts, place.path, place.offset)) return found;
  }
  return std::nullopt;
}

Json hoverOf(const std::string& facts, const std::string& figures, bool readsMarkdown) {
  const std::string markdown = facts + (facts.empty() || figures.empty() ? "" : "\n\n") + figures;
  Json result;
  if (markdown.empty()) return result;
  result["contents"] = {{"kind", readsMarkdown ? "markdown" : "plaintext"},
                        {"value", readsMarkdown ? markdown : plainTextOf(markdown)}};
  return result;
}

Json partnersAt(Queries::Place& place) {
  Json result;
  if (!place.isCurrent) return result;
  for (const Location& other : features::partnersAt(*place.snapshot, place.path, place.offset)) {
    result.push_back(place.converter.locationOf(other));
  }
  return result;
}

Json highlightsAt(Queries::Place& place) {
  Json result;
  if (!place.isCurrent) return result;
  for (const Location& call : features::callsSharingVariableAt(*place.snapshot, place.path, place.offset)) {
    result.push_back(Json::object({{"range", place.converter.rangeOf(call)}}));
  }
  return result;
}

Json itemOf(const inference::Completion& completion, size_t rank, const protocol::Range& range) {
  return {{"label", completion.text.substr(0, completion.text.find_first_of("\r\n"))},
          {"kind", functionItem},
          {"detail", "mpils, " + std::to_string(std::lround(100 * completion.confidence)) + "%"},
          {"sortText", std::string(rank + 1, '0')},
          {"filterText", completion.function},
          {"textEdit", {{"range", range}, {"newText", completion.text}}}};
}

}  // namespace

Queries::Queries(protocol::Endpoint& endpoint, State& state, ide::Driver& driver, Scheduler& scheduler,
                 model::Assistant& assistant, Measurements& measurements)
    : state_(state), driver_(driver), scheduler_(scheduler), assistant_(assistant), measurements_(measurements) {
  const auto on = [&](const std::string& method, Answer answer) {
    endpoint.onRequest("textDocument/" + method, std::bind_front(&Queries::ask, this, answer));
  };
  endpoint.onRequest("textDocument/hover", std::bind_front(&Queries::hover, this));
  on("definition", partnersAt);
  on("references", partnersAt);
  on("documentHighlight", highlightsAt);
  endpoint.onRequest("textDocument/inlayHint", std::bind_front(&Queries::inlayHints, this));
  endpoint.onRequest("textDocument/signatureHelp", std::bind_front(&Queries::signatureHelp, this));
  endpoint.onRequest("textDocument/completion", std::bind_front(&Queries::complete, this));
}

std::optional<Queries::Place> Queries::placeOf(Name path, const Document& document, size_t cursor) const {
  if (!document.snapshot) return std::nullopt;
  const auto offset = offsetInOlder(document.text->bytes(), document.analysedText->bytes(), cursor);
  if (!offset) return std::nullopt;
  return Place{path, *offset, document.snapshot, {state_, document.snapshot->files}, document.isAnalysed()};
}

void Queries::ask(Answer answer, const Json& params, const protocol::Reply& reply) {
  const auto [path, document] = state_.documentOf(params);
  const size_t cursor = cursorOf(params, document, state_.client);
  std::optional<Place> place = document ? placeOf(path, *document, cursor) : std::nullopt;
  if (!place) return reply(nullptr);
  lookups_.submit({}, [answer, place = std::move(*place), reply](const std::stop_token&) mutable {
    if (reply.cancellation().stop_requested()) return;
    reply(answer(place));
  });
}

void Queries::hover(const Json& params, const protocol::Reply& reply) {
  const auto [path, document] = state_.documentOf(params);
  const size_t cursor = cursorOf(params, document, state_.client);
  if (!document) return reply(nullptr);
  lookups_.submit({}, [this, path, text = document->text, cursor, place = placeOf(path, *document, cursor),
                       readsMarkdown = state_.client.readsMarkdown, reply](const std::stop_token& stop) mutable {
    if (reply.cancellation().stop_requested()) return;
    const std::optional<Hover> facts = place ? hoverAt(*place) : std::nullopt;
    const std::string figures = measurements_.hoverAt(path, *text, cursor, facts.has_value(), stop);
    Json result = hoverOf(facts ? facts->markdown : "", figures, readsMarkdown);
    if (facts && place->isCurrent) result["range"] = place->converter.rangeOf(facts->range);
    reply(std::move(result));
  });
}

void Queries::inlayHints(const Json& params, const protocol::Reply& reply) {
  const auto [path, document] = state_.documentOf(params);
  const auto range = params.at("range").get<protocol::Range>();
  if (!state_.client.wantsInlayHints || !document || !document->snapshot) return reply(Json::array());
  // The client keeps the hints that it has, and is told when to ask again.
  if (!document->isAnalysed()) return reply.fail(protocol::ErrorCode::ContentModified, "the text is being analysed");
  Converter converter(state_, document->snapshot->files);
  Json hints = Json::array();
  for (const features::ArgumentHint& hint : features::argumentHints(*document->snapshot, path)) {
    const protocol::Position position = converter.rangeOf(hint.location).start;
    if (position < range.start || range.end < position) continue;
    hints.push_back(
        {{"position", position}, {"label", hint.label + ":"}, {"kind", parameterHint}, {"paddingRight", true}});
  }
  reply(std::move(hints));
}

void Queries::signatureHelp(const Json& params, const protocol::Reply& reply) {
  const auto [path, document] = state_.documentOf(params);
  const size_t cursor = cursorOf(params, document, state_.client);
  const auto signature =
      document ? features::signatureAt(document->text->slice(0, cursor), isFortranFile(path)) : std::nullopt;
  if (!signature) return reply(nullptr);
  Json parameters = Json::array();
  for (const auto& [begin, end, meaning] : signature->parameters) {
    parameters.push_back({{"label", Json::array({begin, end})}, {"documentation", meaning}});
  }
  const Json information{{"label", signature->label}, {"parameters", std::move(parameters)}};
  reply({{"signatures", Json::array({information})}, {"activeSignature", 0}, {"activeParameter", signature->active}});
}

void Queries::complete(const Json& params, const protocol::Reply& reply) {
  const auto [path, document] = state_.documentOf(params);
  const size_t cursor = cursorOf(params, document, state_.client);
  if (!document || !state_.client.wantsModel) return reply(nullptr);
  const auto typed = features::routinePrefixLength(document->text->slice(0, cursor), isFortranFile(path));
  if (!typed) return reply(nullptr);
  const protocol::Range range =
      protocol::Lines(document->text->bytes(), state_.client.encoding).rangeOf(cursor - *typed, cursor);
  completions_.submit("completion",
                      [this, path, text = document->text, cursor, range, reply](const std::stop_token& stop) {
                        std::optional<ide::Request> request = scheduler_.requestFor(path);
                        if (!request || request->buffers.at(path) != text) return;
                        request->onlyParse = true;
                        request->mayWait = false;
                        request->stop = stop;
                        const auto snapshot = driver_.analyse(*request);
                        if (!snapshot) return;
                        Json items = Json::array();
                        for (const auto& completion : assistant_.complete(*snapshot, path, cursor))
                          items.push_back(itemOf(completion, items.size(), range));
                        reply({{"isIncomplete", true}, {"items", std::move(items)}});
                      });
}

}  // namespace mpils::lsp
