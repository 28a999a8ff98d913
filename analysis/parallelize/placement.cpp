// Finds the statements that exchanges and splits go before. Each candidate is tried: it stays only if the need is then
// met on every path.
#include <algorithm>

#include "analysis/edit/datatype.h"
#include "analysis/edit/editor.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/plan.h"
#include "analysis/parallelize/syntax.h"
#include "analysis/parallelize/updates.h"

namespace mpils::parallelize {
namespace {

/// Whether a kernel in `spot` writes the array before the need, or the array is made there.
bool changesWithin(const Plan& plan, SpotId spot, const Need& need) {
  const Trace& trace = plan.trace;
  for (NodeId id = 0; id < (trace.spots[spot].isLoop ? trace.nodes.size() : need.node); ++id) {
    const Node& node = trace.nodes[id];
    const bool writes =
        node.kernel != none && trace.kernels[node.kernel].writtenRowBytes.contains(need.transfer.object);
    if (writes && plan.isWithin(node.spot, spot)) return true;
  }
  return false;
}

/// Best first: outside the loops and calls that leave the array alone, but inside a condition that guards the read.
std::vector<SpotId> anchorsFor(const Plan& plan, const Need& need) {
  const std::vector<Spot>& spots = plan.trace.spots;
  std::vector<SpotId> chain{plan.trace.nodes[need.node].spot};
  size_t best = 0;
  bool isConditional = false;
  for (SpotId outer = spots[chain.back()].parent; outer != none; outer = spots[outer].parent) {
    const Spot& inner = spots[chain.back()];
    const bool isSameText = inner.frame == spots[outer].frame && inner.stmt->span == spots[outer].stmt->span;
    if (!isSameText && changesWithin(plan, outer, need)) break;
    const ir::StmtKind kind = spots[outer].stmt->kind;
    const bool isCall = inner.frame != spots[outer].frame;
    isConditional = !spots[outer].isLoop &&
                    (isConditional || (!isCall && (kind == ir::StmtKind::If || kind == ir::StmtKind::Switch)));
    if (spots[outer].isLoop || (isCall && !isConditional) || (isSameText && best + 1 == chain.size()))
      best = chain.size();
    chain.push_back(outer);
  }
  std::reverse(chain.begin(), chain.begin() + best + 1);
  return chain;
}

std::optional<std::vector<std::string>> sizesOf(const Names& names, const NamedArray& array, const Layout& layout,
                                                const Transfer& transfer) {
  std::vector<std::optional<std::string>> texts{names.length(array, layout.rowBytes), names.number(layout.first),
                                                names.lastRow(array, layout.rowBytes, layout.first, *layout.last)};
  if (transfer.kind == Transfer::Kind::Rows)
    texts.insert(texts.end(), {names.number(transfer.from), names.number(transfer.to)});
  std::vector<std::string> sizes;
  for (const auto& text : texts) {
    if (!text) return std::nullopt;
    sizes.push_back(*text);
  }
  return sizes;
}

/// An exchange of what `text` names, if the same call is right whichever way the statement is reached.
std::optional<Exchange> exchangeAt(const Plan& plan, SpotId spot, const Need& need, const std::string& text) {
  const Layout& wanted = plan.parts.layouts.at(need.transfer.object);
  Exchange exchange{{&plan.functionOf(spot), plan.trace.spots[spot].stmt}, need, wanted.split};
  const bool isFortran = mpils::isFortran(plan.entry.language);
  for (const NodeId entry : plan.entriesOf(*exchange.anchor.stmt)) {
    const Names& names = plan.namesAt(entry);
    const auto isMeant = [&](const NamedArray& array) {
      return array.text == text && plan.parts.layouts.contains(array.object);
    };
    const auto array = std::ranges::find_if(names.arrays(), isMeant);
    if (array == names.arrays().end()) return std::nullopt;
    const Layout& layout = plan.parts.layouts.at(array->object);
    if (layout.split != wanted.split || !layout.last || (isFortran && array->isReadOnly)) return std::nullopt;
    Transfer transfer = need.transfer;
    transfer.object = array->object;
    if (transfer.kind == Transfer::Kind::Rows && !transfer.from.constant() &&
        plan.trace.symbols.number(*wanted.last - transfer.from)) {
      transfer.from = transfer.from + *layout.last - *wanted.last;
      transfer.to = transfer.to + *layout.last - *wanted.last;
    }
    const auto sizes = sizesOf(names, *array, layout, transfer);
    if (!sizes || (!exchange.sizes.empty() && exchange.sizes != *sizes)) return std::nullopt;
    exchange.sizes = *sizes;
    exchange.array = *array;
    exchange.transfers.emplace(entry, std::move(transfer));
  }
  const ir::Type element = ir::innermostElement(exchange.array.type);
  const ir::Record* record =
      element->kind == ir::TypeKind::Record ? plan.facts.program().record(element->name) : nullptr;
  const bool canSend =
      record ? record->overriders.empty() && !holdsPointers(plan.facts.program(), element)
             : element->kind != ir::TypeKind::Character && edit::predefinedDatatypeFor(element, plan.entry.language);
  // An address means nothing on another rank.
  const bool holdsAddresses =
      !isFortran && holdsPointers(plan.facts.program(), exchange.array.isTable ? exchange.array.type->element->element
                                                                               : exchange.array.type->element);
  return (isFortran ? canSend : !holdsAddresses) ? std::optional(exchange) : std::nullopt;
}

/// What the statement's function calls the array, with the names that the statement uses first.
std::vector<std::string> spellingsOf(const Plan& plan, SpotId spot, const Need& need) {
  const std::string_view read = ir::textOf(plan.facts.program(), *need.site.function, need.site.expr->span);
  const std::string_view statement =
      ir::textOf(plan.facts.program(), plan.functionOf(spot), plan.trace.spots[spot].stmt->span);
  std::multimap<int, std::string> byStrangeness;
  for (const NodeId entry : plan.trace.spots[spot].entries) {
    for (const NamedArray& array : plan.namesAt(entry).arrays()) {
      if (array.object != need.transfer.object) continue;
      const std::string& mark = array.selector.empty() ? array.text : array.selector;
      const bool isRead = array.selector.empty() ? read.starts_with(mark) : read.find(mark) != read.npos;
      const bool isPassed = &plan.functionOf(spot) != need.site.function && statement.find(mark) != statement.npos;
      byStrangeness.emplace(isPassed ? 0 : isRead ? 1 : array.selector.empty() ? 2 : 3, array.text);
    }
  }
  std::vector<std::string> texts;
  for (const auto& [strangeness, text] : byStrangeness) {
    if (std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
  }
  return texts;
}

bool satisfy(Plan& plan, const Need& need, const Need& offer) {
  for (const SpotId spot : anchorsFor(plan, need)) {
    if (!plan.canCommunicateAt(spot)) continue;
    for (const std::string& text : spellingsOf(plan, spot, need)) {
      auto exchange = exchangeAt(plan, spot, offer, text);
      if (!exchange) continue;
      plan.exchanges.push_back(std::move(*exchange));
      if (validityOf(plan).meets(need)) return true;
      plan.exchanges.pop_back();
    }
  }
  return false;
}

bool meetsAll(const Plan& plan) {
  const Validity validity = validityOf(plan);
  return std::ranges::all_of(plan.needs, [&](const Need& need) { return validity.meets(need); });
}

bool coversUses(const Plan& plan, SplitId split, const ir::Stmt& anchor) {
  std::vector<NodeId> waiting;
  for (const uint32_t kernel : plan.parts.splits[split].kernels) waiting.push_back(plan.trace.kernels[kernel].node);
  for (const Exchange& exchange : plan.exchanges) {
    for (const auto& [node, transfer] : exchange.transfers) {
      if (exchange.split == split) waiting.push_back(node);
    }
  }
  std::vector<bool> isSeen(plan.trace.nodes.size());
  for (const NodeId entry : plan.entriesOf(anchor)) isSeen[entry] = true;
  while (!waiting.empty()) {
    const NodeId node = waiting.back();
    waiting.pop_back();
    if (isSeen[node]) continue;
    isSeen[node] = true;
    const std::vector<NodeId>& predecessors = plan.trace.nodes[node].predecessors;
    if (predecessors.empty()) return false;
    waiting.insert(waiting.end(), predecessors.begin(), predecessors.end());
  }
  return true;
}

/// Cuts the range of `model` before the statement. The cuts may not move while an array is spread by them.
std::optional<SplitCall> splitAt(const Plan& plan, const Validity& validity, SplitId split, SpotId spot,
                                 const ir::Stmt& model) {
  const Symbols& symbols = plan.trace.symbols;
  SplitCall call{{&plan.functionOf(spot), plan.trace.spots[spot].stmt}, split};
  std::optional<std::pair<Poly, Poly>> range;
  bool moves = false, findsSpread = false;
  for (const NodeId entry : plan.entriesOf(*call.anchor.stmt)) {
    bool isNamed = false;
    for (const uint32_t id : plan.parts.splits[split].kernels) {
      const Kernel& kernel = plan.trace.kernels[id];
      if (isNamed || kernel.stmt != &model || plan.parts.mappings[id].scale != 1) continue;
      const std::pair bounds(kernel.first + plan.parts.mappings[id].shift, kernel.last + plan.parts.mappings[id].shift);
      const auto first = plan.namesAt(entry).number(bounds.first), last = plan.namesAt(entry).number(bounds.second);
      if (!first || !last || (range && (*first != call.first || *last != call.last))) continue;
      moves |= (range && range != bounds) || symbols.depthOf(bounds.first) > 0 || symbols.depthOf(bounds.second) > 0;
      std::tie(range, call.first, call.last, isNamed) = std::tuple(bounds, *first, *last, true);
    }
    if (!isNamed) return std::nullopt;
    for (const auto& [object, holding] : validity.before(entry))
      findsSpread |= plan.parts.layouts.at(object).split == split;
  }
  // A ring needs exactly the range of each call.
  const auto differs = [&](uint32_t id) {
    const Kernel& kernel = plan.trace.kernels[id];
    return kernel.stmt == plan.parts.splits[split].ring &&
           !symbols.equal(kernel.last + plan.parts.mappings[id].shift, range->second);
  };
  if (!range || (moves ? findsSpread : std::ranges::any_of(plan.parts.splits[split].kernels, differs)))
    return std::nullopt;
  return call;
}

std::optional<SplitCall> sharedSplit(const Plan& plan, const Validity& validity, SplitId id) {
  const Split& split = plan.parts.splits[id];
  std::vector<SpotId> chain;
  for (SpotId spot = plan.trace.nodes[plan.trace.kernels[std::ranges::min(split.kernels)].node].spot; spot != none;
       spot = plan.trace.spots[spot].parent) {
    if (plan.canCommunicateAt(spot) && coversUses(plan, id, *plan.trace.spots[spot].stmt))
      chain.insert(chain.begin(), spot);
  }
  // The first loop may be skipped, so the statements before it are candidates too.
  const SpotId top = plan.trace.nodes[plan.trace.kernels[std::ranges::min(split.kernels)].node].spot;
  for (SpotId spot = top; chain.empty() && spot-- > 0;) {
    if (!plan.trace.spots[spot].entries.empty() && plan.canCommunicateAt(spot) &&
        coversUses(plan, id, *plan.trace.spots[spot].stmt))
      chain.push_back(spot);
  }
  for (const uint32_t kernel : split.kernels) {
    const ir::Stmt* model = plan.trace.kernels[kernel].stmt;
    if (split.ring && model != split.ring) continue;
    for (const SpotId spot : chain) {
      if (auto call = splitAt(plan, validity, id, spot, *model)) return call;
    }
  }
  return std::nullopt;
}

/// A loop that leaves no array spread cuts its own range, as it is written.
std::optional<SplitCall> ownSplit(const Plan& plan, SplitId id) {
  const Kernel& kernel = plan.trace.kernels[plan.parts.splits[id].kernels.front()];
  const SpotId spot = plan.trace.nodes[plan.entryOf(kernel)].spot;
  const ir::CountedLoop& counted = kernel.counted;
  if (kernel.form != Kernel::Form::Loop || !plan.canCommunicateAt(spot) || hasEffects(*counted.first) ||
      hasEffects(*counted.limit))
    return std::nullopt;
  edit::Editor editor(plan.facts.program(), *kernel.function);
  SplitCall call{{kernel.function, plan.trace.spots[spot].stmt},
                 id,
                 editor.text(*counted.first),
                 editor.shifted(*counted.limit, counted.limitOffset)};
  if (counted.stride < 0) std::swap(call.first, call.last);
  const bool isPlain =
      !editor.isFortran() || (counted.first->type->size == 4 && counted.limit->type->size == 4) || plan.isWide;
  return editor.hasFailed() || !isPlain ? std::nullopt : std::optional(call);
}

}  // namespace

Obstacles placeExchanges(Plan& plan) {
  plan.needs = needsOf(plan.trace, plan.parts);
  std::optional<Validity> validity(validityOf(plan));
  for (const Need& need : plan.needs) {
    if (validity->meets(need)) continue;
    const Need whole{need.node, {Transfer::Kind::Gather, need.transfer.object}, need.site};
    if (!satisfy(plan, need, need) && (need.transfer.kind == Transfer::Kind::Gather || !satisfy(plan, need, whole))) {
      Obstacles writers;
      for (const ir::Stmt* writer : validity->before(need.node).at(need.transfer.object).writers)
        writers[writer] = {.reason = plan.words.says(need.site, "reads") +
                                     ", and there is no place to send what this loop writes before that"};
      return writers;
    }
    validity.emplace(validityOf(plan));
  }
  for (size_t index = plan.exchanges.size(); index-- > 0;) {
    Exchange spare = std::move(plan.exchanges[index]);
    plan.exchanges.erase(plan.exchanges.begin() + index);
    if (!meetsAll(plan)) plan.exchanges.insert(plan.exchanges.begin() + index, std::move(spare));
  }
  for (const Exchange& exchange : plan.exchanges) {
    int64_t& thickness = plan.parts.splits[exchange.split].thickness;
    thickness = std::max({thickness, exchange.need.transfer.below, exchange.need.transfer.above});
  }
  return {};
}

Obstacles placeSplits(Plan& plan) {
  const Validity validity = validityOf(plan);
  Obstacles homeless;
  for (SplitId id = 0; id < plan.parts.splits.size(); ++id) {
    const Split& split = plan.parts.splits[id];
    auto call = split.hasArrays ? std::nullopt : ownSplit(plan, id);
    if (!call) call = sharedSplit(plan, validity, id);
    if (call)
      plan.splitCalls.push_back(std::move(*call));
    else
      homeless[plan.trace.kernels[std::ranges::min(split.kernels)].stmt] = {
          .reason = "there is no place before it where the range to divide is known"};
  }
  return homeless;
}

}  // namespace mpils::parallelize
