// How an annotation reads in a lens and in a hover.
#include "analysis/base/markdown.h"
#include "measure/profile/figures.h"
#include "measure/profile/reports/annotations.h"
#include "measure/profile/reports/report.h"

namespace mpils::profiling {
namespace {

using namespace profile;

std::string summaryOf(const Profile& profile, const Site& site) {
  std::string text = counted(site.total.calls, "call");
  if (site.total.bytes > 0) text += ", " + formatBytes(site.total.bytes);
  if (site.total.fetched > 0) text += ", " + formatBytes(site.total.fetched) + " fetched";
  if (profile.times.empty()) return text + ", " + formatSeconds(site.total.seconds);
  return text + ", " + formatShare(profile.shareOf(site.total.seconds)) + " of the run";
}

std::string summaryOf(const scaling::SiteGrowth& site) {
  return (site.growth.empty() ? "constant on each rank" : "grows as " + site.growth) +
         (site.doubt.empty() ? "" : " (poor fit)");
}

template <class Figures>
std::string heading(const std::string& word, const Evidence<Figures>& evidence) {
  return "**" + word + (evidence.isStale ? ", stale" : "") + "** (" +
         markdown::code(evidence.file->path.filename().string()) + "): ";
}

std::string detailsOf(const Evidence<Site>& measured) {
  const Profile& profile = *measured.file->profile;
  const Site& site = *measured.figures;
  std::string text = heading("Measured", measured) + markdown::escape(summaryOf(profile, site)) + ", on " +
                     counted(profile.ranks, "rank") + "\n";
  if (site.total.calls > 0) {
    text += "\n- Each call: " + formatSeconds(site.total.seconds / site.total.calls);
    if (site.total.bytes > 0) text += ", " + formatBytes(static_cast<double>(site.total.bytes) / site.total.calls);
  }
  if (site.ranks.size() > 1) {
    const uint32_t slowest = slowestRankAt(site);
    text += "\n- Each rank: " + formatSeconds(site.total.seconds / profile.ranks) + " on average, and " +
            formatSeconds(site.ranks[slowest].seconds) + " on rank " + std::to_string(slowest);
  }
  return text;
}

std::string detailsOf(const Evidence<scaling::SiteGrowth>& modelled) {
  const scaling::SiteGrowth& site = *modelled.figures;
  std::string text = heading("Model", modelled) + markdown::escape(summaryOf(site)) + "\n";
  text += "\n- Calls on all ranks: " + markdown::escape(site.calls);
  if (!site.bytes.empty() && site.bytes != "0") text += "\n- Bytes on all ranks: " + markdown::escape(site.bytes);
  if (!site.doubt.empty()) text += "\n- Doubt: " + markdown::escape(site.doubt);
  return text;
}

}  // namespace

std::string Annotation::title() const {
  std::string text;
  if (measured.figures)
    text = (measured.isStale ? "stale: " : "") + summaryOf(*measured.file->profile, *measured.figures);
  if (!modelled.figures) return text;
  const bool needsMark = modelled.isStale && !measured.isStale;
  return text + (text.empty() ? "" : "; ") + (needsMark ? "stale: " : "") + summaryOf(*modelled.figures);
}

std::string Annotation::markdown() const {
  std::string text = measured.figures ? detailsOf(measured) : "";
  if (modelled.figures) text += (text.empty() ? "" : "\n\n") + detailsOf(modelled);
  if (measured.isStale || modelled.isStale)
    text += "\n\nThe code of this file has changed since the program was built.";
  return text;
}

}  // namespace mpils::profiling
