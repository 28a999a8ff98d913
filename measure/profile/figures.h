// How measured figures are spelled, the same in tables, pages and the editor.
#pragma once

#include <string>
#include <string_view>

namespace mpils::profile {

/// "12,000"
std::string formatCount(double count);
/// "570 MB", in powers of 1,000.
std::string formatBytes(double bytes);
/// "12.5 ms"
std::string formatSeconds(double seconds);
/// "31%", "2.4%" or "<0.1%", from a fraction.
std::string formatShare(double share);
/// "1 call", "12,000 calls"
std::string counted(double count, std::string_view noun);

}  // namespace mpils::profile
