#include "analysis/fields/ghosts.h"

#include <algorithm>
#include <map>
#include <set>

namespace mpils::fields {
namespace {

constexpr int64_t widestStencil = 8;

class Finder {
 public:
  explicit Finder(const Trace& trace) : trace_(trace) {
    for (const Event& event : trace.events) {
      if (event.isRepeated && event.isStore()) repeated_.emplace(event.site.expr, lineageOf(event.section.array));
      if (event.kind != Event::Kind::Compute && event.kind != Event::Kind::Fold) continue;
      for (const Read& read : event.reads) {
        if (read.section.isVague) continue;
        for (const ir::Poly::Term& term : read.section.steps.terms()) {
          const Axis*& known = directions_[lineageOf(read.section.array)][std::abs(term.coefficient)];
          if (!known) known = &trace.axes[term.factors[0]];
        }
      }
    }
  }

  void scan(const Event& sweep, std::vector<Ghost>& found) const {
    std::vector<const Read*> rest;
    for (const Read& read : sweep.reads) {
      if (!read.section.isVague && !trace_.arrays[read.section.array].isLost) rest.push_back(&read);
    }
    while (rest.size() > 1) {
      const Section& first = rest.front()->section;
      const auto stencil = std::ranges::stable_partition(rest, [&](const Read* read) {
        return read->section.array != first.array || read->section.steps != first.steps;
      });
      if (std::ranges::any_of(stencil, [&](const Read* read) { return read->section.start != first.start; })) {
        const Point middle = middleOf(trace_, first.steps);
        for (const Point& point : samplesOf(trace_, first.steps)) {
          const auto ends =
              std::ranges::count_if(point, [&](auto& each) { return std::ranges::count(middle, each) == 0; });
          probe(sweep, stencil, point, ends <= 1, found);
        }
      }
      rest.erase(stencil.begin(), stencil.end());
    }
  }

 private:
  struct Sample {
    const Read* read = nullptr;
    Cell cell;
    Origin origin;
  };

  uint64_t lineageOf(ArrayId array) const { return trace_.arrays[array].lineage; }

  bool isRepeated(const Event& event) const {
    return repeated_.contains({event.site.expr, lineageOf(event.section.array)});
  }

  /// Whether the rank keeps that cell up to date by itself, as it does the one that `owned` made.
  bool isKeptUp(const Origin& cell, const Origin& owned) const {
    if (!cell.event || cell.isMessage()) return false;
    return cell.event >= owned.event || isRepeated(*cell.event) || (cell.isOwned() && !isRepeated(*owned.event));
  }

  /// The stride that leads from `inner` to `outer` in a few steps, with its axis. The longest stride wins.
  std::optional<std::pair<int64_t, const Axis*>> directionOf(Cell inner, Cell outer, const ir::Poly& steps) const {
    const int64_t distance = outer.offset - inner.offset;
    const auto directions = directions_.find(lineageOf(inner.array));
    if (distance == 0 || directions == directions_.end()) return std::nullopt;
    for (auto [stride, axis] : directions->second) {
      if (stride > std::abs(distance)) continue;
      const auto own = std::ranges::find(steps.terms(), stride,
                                         [](const ir::Poly::Term& term) { return std::abs(term.coefficient); });
      if (own != steps.terms().end()) axis = &trace_.axes[own->factors[0]];
      // Off the sweep's own axes, two cells may as well be two components of one.
      if (own == steps.terms().end() && !axis->isShare) return std::nullopt;
      const int64_t count = std::abs(distance) / stride;
      if (distance % stride != 0 || count > std::min(widestStencil, axis->count)) return std::nullopt;
      return std::pair(distance < 0 ? -stride : stride, axis);
    }
    return std::nullopt;
  }

  std::optional<Ghost> asGhost(const Event& sweep, const Sample& sample, std::span<const Sample> all) const {
    std::optional<Ghost> best;
    for (const Sample& partner : all) {
      if (!partner.origin.isOwned() || isKeptUp(sample.origin, partner.origin)) continue;
      const auto direction = directionOf(partner.cell, sample.cell, sample.read->section.steps);
      if (!direction) continue;
      Ghost ghost{&sweep, sample.read, sample.cell, sample.origin, direction->first, 1, {}, direction->second};
      for (;; ++ghost.depth) {
        ghost.edge = originOf(trace_, ghost.edgeCell(), sample.read->time);
        if (ghost.edgeCell() == partner.cell || (ghost.edge.isOwned() && isKeptUp(ghost.edge, partner.origin))) break;
      }
      if (!ghost.edge.isOwned() || isKeptUp(sample.origin, ghost.edge)) continue;
      if (!best || ghost.depth < best->depth) best = ghost;
    }
    return best;
  }

  void probe(const Event& sweep, std::span<const Read* const> stencil, const Point& point, bool isCentral,
             std::vector<Ghost>& found) const {
    std::vector<Sample> samples;
    for (const Read* read : stencil) {
      const Cell cell{read->section.array, read->section.at(point)};
      if (cell.offset < 0) return;
      if (std::ranges::count(samples, cell, &Sample::cell) == 0)
        samples.push_back({read, cell, originOf(trace_, cell, read->time)});
    }
    const size_t first = found.size();
    std::vector<const Sample*> others;
    for (const Sample& sample : samples) {
      std::optional<Ghost> ghost = sample.read->isCertain ? asGhost(sweep, sample, samples) : std::nullopt;
      if (ghost) ghost->isCentral = isCentral;
      if (ghost) found.push_back(*ghost);
      if (!ghost && sample.read->isCertain) others.push_back(&sample);
    }
    // A corner has no owned cell in line with it, but ghosts in two directions.
    const std::vector<Ghost> sides(found.begin() + first, found.end());
    for (const Sample* corner : others) {
      std::set<int64_t> directions;
      std::optional<Ghost> beside;
      for (const Ghost& side : sides) {
        const auto direction = directionOf(side.cell, corner->cell, corner->read->section.steps);
        if (!direction || !side.isFresh() || isKeptUp(corner->origin, side.edge)) continue;
        directions.insert(direction->first);
        // The later of the two exchanges could carry the corner along.
        if (!beside || side.origin.event > beside->origin.event) beside = side;
      }
      if (directions.size() < 2) continue;
      beside->read = corner->read;
      beside->cell = corner->cell;
      beside->origin = corner->origin;
      beside->isCorner = true;
      beside->isCentral = false;
      found.push_back(*beside);
    }
  }

  const Trace& trace_;
  std::set<std::pair<const ir::Expr*, uint64_t>> repeated_;
  std::map<uint64_t, std::map<int64_t, const Axis*, std::greater<>>> directions_;  ///< By lineage and stride.
};

}  // namespace

bool Ghosts::isDivided(const Axis& axis, int64_t stride) const {
  return axis.isShare || std::ranges::any_of(all, [&](const Ghost& ghost) {
           return ghost.isFresh() && !ghost.isCorner && std::abs(ghost.outward) == std::abs(stride) &&
                  std::abs(ghost.axis->count - axis.count) <= 2;
         });
}

Ghosts ghostsIn(const Trace& trace) {
  Ghosts ghosts;
  if (!trace.isWhole) return ghosts;
  const Finder finder(trace);
  for (const Event& event : trace.events) {
    if (event.kind == Event::Kind::Compute || event.kind == Event::Kind::Fold) finder.scan(event, ghosts.all);
  }
  return ghosts;
}

const Ghosts& ghostsOf(const flow::Facts& facts) {
  return facts.derived(+[](const flow::Facts& given) { return ghostsIn(traceOf(given)); });
}

}  // namespace mpils::fields
