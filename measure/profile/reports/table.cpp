#include <algorithm>

#include "measure/profile/figures.h"
#include "measure/profile/reports/report.h"
#include "protocol/encoding.h"

namespace mpils::profiling {
namespace {

using namespace profile;
using Row = std::vector<std::string>;

size_t widthOf(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string summaryOf(const Profile& profile) {
  std::string text = counted(profile.ranks, "rank");
  if (profile.times.empty()) return text + "\n";
  text += ", " + formatSeconds(profile.seconds()) + ", " + formatShare(profile.communicationShare()) +
          " in communication\n";
  if (profile.ranks == 1) return text;
  const auto [idlest, busiest] = std::ranges::minmax_element(profile.times, {}, &RankTime::outsideMpi);
  const auto describe = [&](auto time) {
    return formatSeconds(time->outsideMpi()) + " on rank " + std::to_string(time - profile.times.begin());
  };
  return text + "Load imbalance " + formatShare(profile.imbalance()) + ": computing took from " + describe(idlest) +
         " to " + describe(busiest) + "\n";
}

std::string sitesOf(const Profile& profile, size_t top) {
  if (profile.sites.empty()) return "No call communicated.\n";
  const size_t shown = top == 0 ? profile.sites.size() : std::min(top, profile.sites.size());
  std::vector<Row> rows{{"share", "time", "most on a rank", "calls", "sent", "routine", "site"}};
  for (const Site& site : std::span(profile.sites).first(shown)) {
    rows.push_back({formatShare(profile.shareOf(site.total.seconds)), formatSeconds(site.total.seconds),
                    site.ranks.empty() ? "" : formatSeconds(site.ranks[slowestRankAt(site)].seconds),
                    formatCount(site.total.calls), formatBytes(site.total.bytes), site.function, placeOf(site)});
  }
  std::string table = layOut(std::move(rows), 5);
  if (shown == profile.sites.size()) return table;
  double rest = 0;
  for (const Site& site : std::span(profile.sites).subspan(shown)) rest += site.total.seconds;
  return table + "and " + counted(profile.sites.size() - shown, "more site") + " with " +
         formatShare(profile.shareOf(rest)) + " (--top 0 lists all)\n";
}

std::string timersOf(const Profile& profile) {
  std::vector<Row> rows{{"share", "time", "most on a rank", "calls", "in MPI", "timer"}};
  for (const Timer& timer : profile.timers) {
    rows.push_back({formatShare(profile.shareOf(timer.seconds)), formatSeconds(timer.seconds),
                    formatSeconds(timer.maxSeconds), formatCount(timer.calls), formatSeconds(timer.mpiSeconds),
                    timer.name});
  }
  return layOut(std::move(rows), 5);
}

}  // namespace

std::string layOut(std::vector<Row> rows, size_t numbers) {
  std::vector<size_t> widths(rows[0].size());
  for (Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = protocol::printable(row[column]);
      widths[column] = std::max(widths[column], widthOf(row[column]));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t column = 0; column + 1 < row.size(); ++column) {
      const std::string padding(widths[column] - widthOf(row[column]), ' ');
      text += (column < numbers ? padding + row[column] : row[column] + padding) + "  ";
    }
    text += row.back() + "\n";
  }
  return text;
}

std::string cautionAbout(const Profile& profile) {
  double onCore = 0;
  for (const RankTime& time : profile.times) onCore += time.cpuSeconds;
  const double share = profile.shareOf(onCore);
  if (onCore == 0 || share > 0.75) return "";
  return "The ranks were running for " + formatShare(share) +
         " of the time. If they shared cores, waiting for one shows as communication.";
}

std::string placeOf(const Site& site) {
  if (site.line != 0) return site.path + ":" + std::to_string(site.line);
  return site.caller.empty() ? site.path : site.caller + " in " + site.path;
}

uint32_t slowestRankAt(const Site& site) {
  return std::ranges::max_element(site.ranks, {}, &Tally::seconds) - site.ranks.begin();
}

std::string tableOf(const Profile& profile, size_t top) {
  const std::string caution = cautionAbout(profile);
  std::string text = summaryOf(profile) + caution + (caution.empty() ? "\n" : "\n\n") + sitesOf(profile, top);
  if (!profile.timers.empty()) text += "\n" + timersOf(profile);
  return text;
}

}  // namespace mpils::profiling
