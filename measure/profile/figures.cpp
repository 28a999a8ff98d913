#include "measure/profile/figures.h"

#include <cmath>
#include <format>
#include <initializer_list>

namespace mpils::profile {
namespace {

/// Three digits of `value`, in the first unit that needs no more. Each unit is 1,000 of the one before.
std::string inUnits(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  return (value >= 999.5 ? formatCount(value) : std::format("{:.3g}", value)) + " " + std::string(*unit);
}

}  // namespace

std::string formatCount(double count) {
  std::string digits = std::format("{:.0f}", std::abs(count));
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return count <= -0.5 ? "-" + digits : digits;
}

std::string formatBytes(double bytes) { return inUnits(std::round(bytes), {"B", "kB", "MB", "GB", "TB", "PB"}); }

std::string formatSeconds(double seconds) {
  const double nanoseconds = std::round(seconds * 1e9);
  return nanoseconds == 0 ? "0 s" : inUnits(nanoseconds, {"ns", "µs", "ms", "s"});
}

std::string formatShare(double share) {
  const double percent = 100 * share;
  if (percent <= 0) return "0%";
  if (percent < 0.1) return "<0.1%";
  return std::format("{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string counted(double count, std::string_view noun) {
  return formatCount(count) + " " + std::string(noun) + (std::round(count) == 1 ? "" : "s");
}

}  // namespace mpils::profile
