#include <algorithm>
#include <bit>
#include <boost/algorithm/string/join.hpp>
#include <cmath>
#include <format>
#include <map>

#include "measure/profile/figures.h"
#include "measure/profile/html.h"
#include "measure/profile/reports/report.h"
#include "protocol/encoding.h"

namespace mpils::profiling {
namespace {

using namespace profile;

std::string asText(std::string_view text) { return escapeHtml(protocol::printable(text)); }

std::string element(const std::string& tag, const std::string& html, const std::string& style = "") {
  return "<" + tag + (style.empty() ? "" : " class=\"" + style + "\"") + ">" + html + "</" + tag + ">";
}

std::string box(double x, double y, double width, double height, std::string_view colour, const std::string& tip,
                double opacity = 1) {
  return std::format(
      R"~(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="var(--{})" opacity="{:.2f}">{}</rect>)~", x,
      y, width, height, colour, opacity, tip.empty() ? "" : element("title", asText(tip)));
}

std::string label(double x, double y, std::string_view anchor, const std::string& text) {
  return std::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, asText(text));
}

std::string picture(int width, int height, const std::string& name, const std::string& shapes) {
  return std::format(R"(<svg width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}">{3}</svg>)",
                     width, height, asText(name), shapes);
}

/// Neighbouring ranks share a bar or a cell where there are too many to draw.
struct Groups {
  Groups(uint32_t rankCount, uint32_t most)
      : ranks(rankCount), size((ranks - 1) / most + 1), count((ranks - 1) / size + 1) {}

  uint32_t first(uint32_t group) const { return group * size; }
  uint32_t members(uint32_t group) const { return std::min(size, ranks - first(group)); }
  std::string name(uint32_t group) const {
    const std::string start = std::to_string(first(group));
    return members(group) == 1 ? "rank " + start
                               : "ranks " + start + "–" + std::to_string(first(group) + members(group) - 1);
  }
  bool isLabelled(uint32_t group, uint32_t labels) const {
    return group % std::bit_ceil((count - 1) / labels + 1) == 0;
  }

  uint32_t ranks, size, count;
};

/// 1, 2 or 5 times a power of ten, so that at most five steps reach `top`.
double stepFor(double top) {
  const double power = std::pow(10, std::floor(std::log10(top / 5)));
  for (const double factor : {1, 2, 5}) {
    if (5 * factor * power >= top) return factor * power;
  }
  return 10 * power;
}

std::string timeByRank(const Profile& profile) {
  constexpr int left = 64;
  constexpr int top = 30;
  constexpr int height = 180;
  const Groups groups(profile.ranks, 128);
  const double pitch = std::clamp(1000.0 / groups.count, 1.0, 80.0);
  const double width = std::max(pitch * groups.count, 240.0);
  const double longest = std::max(profile.seconds(), 1e-6);
  const double scale = height / longest;
  std::string shapes = box(left, 4, 12, 12, "compute", "") + label(left + 18, 14, "start", "computing") +
                       box(left + 100, 4, 12, 12, "mpi", "") + label(left + 118, 14, "start", "in MPI");
  for (int step = 0; step <= 5 && step * stepFor(longest) <= longest; ++step) {
    const double y = top + height - step * stepFor(longest) * scale;
    shapes +=
        box(left, y, width, 1, "line", "") + label(left - 8, y + 4, "end", formatSeconds(step * stepFor(longest)));
  }
  for (uint32_t group = 0; group < groups.count; ++group) {
    double all = 0;
    double outside = 0;
    for (const RankTime& time : std::span(profile.times).subspan(groups.first(group), groups.members(group))) {
      all += time.seconds / groups.members(group);
      outside += time.outsideMpi() / groups.members(group);
    }
    const std::string tip =
        groups.name(group) + ": " + formatSeconds(outside) + " computing, " + formatSeconds(all - outside) + " in MPI";
    const double x = left + (group + 0.1) * pitch;
    shapes += box(x, top + height - outside * scale, 0.8 * pitch, outside * scale, "compute", tip);
    shapes += box(x, top + height - all * scale, 0.8 * pitch, (all - outside) * scale, "mpi", tip);
    if (groups.isLabelled(group, 16))
      shapes += label(x + 0.4 * pitch, top + height + 16, "middle", std::to_string(groups.first(group)));
  }
  shapes += label(left - 8, top + height + 16, "end", "rank");
  return "<h2>Time by rank</h2>\n" +
         picture(left + static_cast<int>(width) + 8, top + height + 24, "Time by rank", shapes);
}

std::string heatMap(const std::vector<Traffic>& matrix, uint32_t ranks, const std::string& name) {
  if (matrix.empty()) return "";
  constexpr int left = 64;
  constexpr int top = 40;
  constexpr int side = 384;
  const Groups groups(ranks, 64);
  const double pitch = static_cast<double>(side) / groups.count;
  const double gap = groups.count <= 32 ? 1 : 0;
  std::map<std::pair<uint32_t, uint32_t>, Traffic> cells;
  double most = 1;
  for (const Traffic& traffic : matrix) {
    Traffic& cell = cells[{traffic.from / groups.size, traffic.to / groups.size}];
    cell.messages += traffic.messages;
    most = std::max<double>(most, cell.bytes += traffic.bytes);
  }
  const auto shade = [](double part) { return 0.15 + 0.85 * part; };
  std::string shapes = box(left, top, side, side, "line", "", 0.3) + label(left + side / 2.0, 14, "middle", "to rank") +
                       label(left - 8, top - 8, "end", "from");
  for (const auto& [place, cell] : cells) {
    const auto [row, column] = place;
    const std::string tip = groups.name(row) + " to " + groups.name(column) + ": " + counted(cell.messages, "message") +
                            ", " + formatBytes(cell.bytes);
    shapes +=
        box(left + column * pitch, top + row * pitch, pitch - gap, pitch - gap, "mpi", tip, shade(cell.bytes / most));
  }
  for (uint32_t group = 0; group < groups.count; ++group) {
    if (!groups.isLabelled(group, 8)) continue;
    shapes += label(left + (group + 0.5) * pitch, top - 8, "middle", std::to_string(groups.first(group)));
    shapes += label(left - 8, top + (group + 0.5) * pitch + 4, "end", std::to_string(groups.first(group)));
  }
  constexpr int keySteps = 8;
  for (int step = 0; step < keySteps; ++step) {
    shapes += box(left + 96 + 24 * step, top + side + 12, 24, 12, "mpi", "", shade(step / (keySteps - 1.0)));
  }
  shapes += label(left + 90, top + side + 22, "end", "0 B") +
            label(left + 102 + 24 * keySteps, top + side + 22, "start", formatBytes(most));
  return element("figure", element("figcaption", name) + picture(left + side + 8, top + side + 32, name, shapes));
}

std::string shareBar(double share, double largest, std::string_view colour) {
  constexpr int width = 110;
  return picture(width, 10, formatShare(share), box(0, 0, largest > 0 ? width * share / largest : 0, 10, colour, ""));
}

std::string cells(const std::string& tag, const std::vector<std::string>& texts, const std::string& style = "") {
  std::string html;
  for (const std::string& text : texts) html += element(tag, asText(text), style);
  return html;
}

std::string table(const std::vector<std::string>& names, const std::vector<std::string>& figures,
                  const std::string& rows) {
  const std::string head = element("tr", cells("th", names) + "<th></th>" + cells("th", figures, "number"));
  return element("div", element("table", element("thead", head) + element("tbody", rows)), "wide");
}

std::string siteTable(const Profile& profile) {
  if (profile.sites.empty()) return "<p>No call communicated.</p>";
  const double largest = profile.shareOf(profile.sites[0].total.seconds);
  std::string rows;
  for (const Site& site : profile.sites) {
    const double share = profile.shareOf(site.total.seconds);
    const uint32_t slowest = slowestRankAt(site);
    const std::string most =
        site.ranks.empty() ? "" : formatSeconds(site.ranks[slowest].seconds) + " on " + std::to_string(slowest);
    rows += element("tr", cells("td", {placeOf(site), site.caller, site.function}) +
                              element("td", shareBar(share, largest, "mpi")) +
                              cells("td",
                                    {formatShare(share), formatSeconds(site.total.seconds), most,
                                     formatCount(site.total.calls), formatBytes(site.total.bytes)},
                                    "number")) +
            "\n";
  }
  return "<h2>Call sites</h2>\n<p class=\"quiet\">Summed over all ranks. Time includes waiting for others.</p>\n" +
         table({"Site", "In", "Routine"}, {"Share", "Time", "Most on a rank", "Calls", "Sent"}, rows);
}

std::string timerTable(const Profile& profile) {
  std::string rows;
  for (const Timer& timer : profile.timers) {
    const double share = profile.shareOf(timer.seconds);
    rows += element("tr", cells("td", {timer.name}) + element("td", shareBar(share, 1, "compute")) +
                              cells("td",
                                    {formatShare(share), formatSeconds(timer.seconds), formatSeconds(timer.maxSeconds),
                                     formatCount(timer.calls), formatSeconds(timer.mpiSeconds)},
                                    "number")) +
            "\n";
  }
  return "<h2>Timers</h2>\n" + table({"Timer"}, {"Share", "Time", "Most on a rank", "Calls", "In MPI"}, rows);
}

std::string headline(const Profile& profile) {
  Tally all;
  for (const Site& site : profile.sites) all += site.total;
  const std::pair<const char*, std::string> figures[] = {
      {"Ranks", formatCount(profile.ranks)},
      {"Run time", formatSeconds(profile.seconds())},
      {"In communication", formatShare(profile.communicationShare())},
      {"Load imbalance", formatShare(profile.imbalance())},
      {"MPI calls", formatCount(all.calls)},
      {"Sent", formatBytes(all.bytes)}};
  std::string html;
  for (const auto& [name, value] : figures) html += element("div", element("dt", name) + element("dd", asText(value)));
  return element("dl", html);
}

}  // namespace

std::string pageOf(const Profile& profile) {
  const std::string command = protocol::printable(boost::join(profile.command, " "));
  std::vector<std::string> parts{"<h1>MPI profile</h1>", element("p", element("code", asText(command)), "quiet"),
                                 headline(profile)};
  for (const std::string& note : profile.notes) parts.push_back(element("p", asText(note), "note"));
  if (const std::string caution = cautionAbout(profile); !caution.empty())
    parts.push_back(element("p", asText(caution), "note"));
  if (!profile.times.empty()) parts.push_back(timeByRank(profile));
  const std::string maps =
      heatMap(profile.matrix, profile.ranks, "Point-to-point and one-sided") +
      heatMap(profile.collectiveMatrix, profile.ranks, "All-to-all, gather, scatter and neighbourhood collectives");
  if (!maps.empty()) parts.push_back("<h2>Bytes from rank to rank</h2>\n" + element("div", maps, "row"));
  if (!profile.timers.empty()) parts.push_back(timerTable(profile));
  parts.push_back(siteTable(profile));
  return htmlPage("MPI profile: " + command, boost::join(parts, "\n") + "\n");
}

}  // namespace mpils::profiling
