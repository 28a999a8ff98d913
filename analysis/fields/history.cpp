#include "analysis/fields/history.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace mpils::fields {

Origin originOf(const Trace& trace, Cell cell, Time before) {
  Origin origin{.cell = cell};
  bool isSomewhere = false;
  for (;;) {
    const Event* writer = nullptr;
    std::optional<Point> point;
    for (const Time time : std::views::reverse(trace.arrays[origin.cell.array].writes)) {
      if (time >= before) continue;
      point = isSomewhere ? Point() : trace.events[time].section.find(origin.cell.offset, trace.axes);
      if (!point) continue;
      writer = &trace.events[time];
      break;
    }
    if (!origin.arrival) origin.arrival = writer;
    // Of a buffer's unknown part, only a message is worth knowing.
    if (isSomewhere && (!writer || writer->kind != Event::Kind::Receive)) return origin;
    origin.event = writer;
    origin.isExact &= !writer || !writer->section.isVague;
    if (!writer || writer->kind != Event::Kind::Copy) return origin;
    const Read& source = writer->reads.front();
    const Origin copied = origin;
    isSomewhere = source.section.isVague || writer->section.isVague;
    const int64_t within =
        source.section.width == writer->section.width ? origin.cell.offset - writer->section.at(*point) : 0;
    origin.cell = {source.section.array, source.section.at(*point) + within};
    origin.isExact &= !isSomewhere;
    before = source.time;
    if (trace.arrays[origin.cell.array].isLost) return copied;
  }
}

std::vector<const Event*> sendsOf(const Trace& trace, Cell cell, Time from, Time until) {
  std::set<Cell> holders{cell};
  std::set<ArrayId> buffers;  // They hold it somewhere.
  std::vector<const Event*> sends;
  const auto find = [&](const Section& section) -> std::optional<std::pair<Point, int64_t>> {
    if (buffers.contains(section.array)) return std::pair(Point(), -1);
    for (const Cell& holder : holders) {
      const auto point = holder.array == section.array ? section.find(holder.offset, trace.axes) : std::nullopt;
      if (point) return std::pair(*point, section.isVague ? -1 : holder.offset - section.at(*point));
    }
    return std::nullopt;
  };
  for (const Event& event : std::span(trace.events).subspan(from, until - from)) {
    if (event.kind == Event::Kind::Send && find(event.section)) sends.push_back(&event);
    if (!event.isStore()) continue;
    std::optional<std::pair<Point, int64_t>> found;
    for (const Read& read : event.reads) found = found ? found : find(read.section);
    // A buffer is used again for the next message.
    if (!event.section.isVague)
      std::erase_if(holders, [&](const Cell& each) {
        return each.array == event.section.array && event.section.find(each.offset, trace.axes);
      });
    if (!found) continue;
    if (event.section.isVague || found->second < 0) {
      buffers.insert(event.section.array);
    } else {
      holders.insert({event.section.array, event.section.at(found->first) + found->second});
    }
  }
  return sends;
}

Point middleOf(const Trace& trace, const ir::Poly& steps) {
  Point point;
  for (const ir::Atom axis : steps.atoms()) point.emplace_back(axis, trace.axes[axis].count / 2);
  return point;
}

std::vector<Point> samplesOf(const Trace& trace, const ir::Poly& steps) {
  constexpr size_t mostAxes = 4;
  std::vector<Point> points{middleOf(trace, steps)};
  for (size_t index = 0; index < std::min(points.front().size(), mostAxes); ++index) {
    const int64_t last = trace.axes[points.front()[index].first].count - 1;
    for (Point point : std::vector(points)) {
      for (const int64_t end : {int64_t{0}, last}) {
        point[index].second = end;
        points.push_back(point);
      }
    }
  }
  return points;
}

ir::Site siteBeside(const Trace& trace, const Event& event, const Event& other) {
  std::set<const ir::Function*> shared{other.site.function};
  for (uint32_t call = other.call; call != 0; call = trace.calls[call].caller)
    shared.insert(trace.calls[call].site.function);
  ir::Site site = event.site;
  for (uint32_t call = event.call; call != 0 && !shared.contains(site.function); call = trace.calls[call].caller)
    site = trace.calls[call].site;
  return site;
}

bool isWithin(const Trace& trace, uint32_t inner, uint32_t outer) {
  while (inner != outer && inner != 0) inner = trace.repetitions[inner].outer;
  return inner == outer;
}

}  // namespace mpils::fields
