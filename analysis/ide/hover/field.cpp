// The hover of a distributed field: how it is split, where its ghost cells come from, and whether they are fresh.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/base/markdown.h"
#include "analysis/edit/editor.h"
#include "analysis/fields/ghosts.h"
#include "analysis/ide/hover/parts.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/stencil.h"

namespace mpils::hover {
namespace {

using fields::Ghost;
using fields::Trace;

std::string joined(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : &part == &parts.back() ? " and " : ", ") + part;
  return text;
}

void addOnce(std::vector<std::string>& parts, std::string part) {
  if (!part.empty() && std::ranges::count(parts, part) == 0) parts.push_back(std::move(part));
}

/// How many of the stencil's axes have a shorter stride than the ghost's.
size_t levelOf(const Ghost& ghost) {
  return std::ranges::count_if(ghost.read->section.steps.terms(),
                               [&](auto& term) { return std::abs(term.coefficient) < std::abs(ghost.outward); });
}

std::string nounFor(const Ghost& ghost) {
  const size_t dimensions = ghost.read->section.steps.terms().size();
  if (dimensions != 2) return dimensions < 2 ? "cells" : "planes";
  return (levelOf(ghost) == 0) == isFortran(ghost.read->site.function->language) ? "rows" : "columns";
}

/// The ghost's subscript, as the stencil's function would write it. Empty if its sweep is not that plain.
std::string subscriptOf(const rules::Context& context, const Ghost& ghost) {
  const ir::Site read = ghost.read->site;
  const fields::Axis& axis = *ghost.axis;
  if (read.expr->kind != ir::ExprKind::Index) return "";
  edit::Editor editor(context.program, *read.function);
  std::string text;
  size_t sections = 0;
  for (const ir::Expr* subscript : rules::subscriptsOf(*read.expr)) {
    if (subscript->kind == ir::ExprKind::Section && sections++ == levelOf(ghost)) {
      const ir::Expr& bound = subscript->operands[ghost.outward < 0 ? 0 : 1];
      if (bound.kind != ir::ExprKind::Absent) text = editor.text(bound);
    }
    const auto shift = axis.counter && axis.first && axis.function == read.function
                           ? rules::shiftOf(*subscript, *axis.counter)
                           : std::nullopt;
    if (shift)
      text = ghost.outward < 0 ? editor.shifted(*axis.first, *shift)
                               : editor.shifted(*axis.limit, axis.limitOffset + *shift);
  }
  return text.empty() || editor.hasFailed() ? "" : markdown::code(text);
}

std::string describePeers(const Trace& trace, const std::set<int64_t>& peers) {
  if (trace.rankCount != 3 || peers.empty()) return "the neighbouring ranks";
  if (peers == std::set<int64_t>{trace.rank - 1, trace.rank + 1}) return "ranks ±1";
  if (peers.size() > 1 || std::abs(*peers.begin() - trace.rank) != 1) return "the neighbouring ranks";
  return *peers.begin() < trace.rank ? "the rank before" : "the rank after";
}

std::string describeDirection(const rules::Context& context, const Trace& trace, std::span<const Ghost* const> ghosts,
                              ir::Site reader) {
  std::vector<std::string> subscripts, lines;
  std::set<int64_t> peers;
  const bool isExchanged = std::ranges::any_of(ghosts, [](const Ghost* ghost) { return ghost->origin.isMessage(); });
  for (const Ghost* ghost : ghosts) {
    if (isExchanged && !ghost->origin.isMessage()) continue;
    // Further in, a wide stencil reads the same ghosts with other subscripts.
    if (ghost->sweep->site == ghosts.front()->sweep->site) addOnce(subscripts, subscriptOf(context, *ghost));
    if (isExchanged) addOnce(lines, lineOf(context, ghost->origin.event->site, reader));
    if (isExchanged && ghost->origin.isExact && ghost->origin.event->peer) peers.insert(*ghost->origin.event->peer);
  }
  const std::string subject =
      "ghost " + nounFor(*ghosts.front()) + (subscripts.empty() ? "" : " " + joined(subscripts));
  return subject +
         (isExchanged ? " come from " + describePeers(trace, peers) + " on " + joined(lines) : " are never exchanged");
}

}  // namespace

std::string describeField(const rules::Context& context, ir::Site place) {
  if (fields::ghostsOf(context.facts).all.empty()) return "";
  const Trace trace = fields::traceInteriorRank(context.facts, place.expr);
  if (trace.sightings.empty()) return "";
  const auto [array, time] = trace.sightings.back();
  const fields::Ghosts ghosts = fields::ghostsIn(trace);
  std::map<int64_t, std::vector<const Ghost*>, std::greater<>> byStride;
  std::optional<const fields::Event*> staleSince;
  for (const Ghost& ghost : ghosts.all) {
    if (!ghost.isCentral || trace.arrays[ghost.cell.array].lineage != trace.arrays[array].lineage) continue;
    if (!ghosts.isDivided(*ghost.axis, ghost.outward)) continue;
    byStride[std::abs(ghost.outward)].push_back(&ghost);
    if (!ghost.origin.isMessage()) continue;
    const fields::Origin value = fields::originOf(trace, {array, ghost.cell.offset}, time);
    const fields::Origin edge = fields::originOf(trace, {array, ghost.edgeCell().offset}, time);
    const bool isStale = edge.arrival && (!value.isMessage() || value.event < edge.event);
    if (isStale || !staleSince) staleSince = isStale ? edge.arrival : nullptr;
  }
  if (byStride.empty()) return "";
  const std::string noun = nounFor(*byStride.begin()->second.front());
  std::string text = byStride.size() > 1 ? "**split in " + std::to_string(byStride.size()) + " dimensions**"
                     : noun == "cells"   ? "**split into blocks**"
                                         : "**split by " + noun + "**";
  for (auto& [stride, sides] : byStride) {
    std::ranges::stable_sort(sides, {}, [](const Ghost* ghost) { return ghost->cell.offset; });
    text += "; " + describeDirection(context, trace, sides, place);
  }
  if (!staleSince) return text;
  return text + (*staleSince ? ", and are **stale** here since " + lineOf(context, (*staleSince)->site, place)
                             : ", and are **fresh** here");
}

}  // namespace mpils::hover
