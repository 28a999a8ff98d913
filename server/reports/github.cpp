#include <ostream>

#include "protocol/encoding.h"
#include "server/reports/formats.h"

namespace mpils::reports {
namespace {

/// A message needs only its percent signs escaped, as `printable` leaves no line break.
std::string escaped(std::string_view text, bool isProperty) {
  std::string result;
  for (const char letter : protocol::printable(text)) {
    if (letter == '%') {
      result += "%25";
    } else if (isProperty && (letter == ':' || letter == ',')) {
      result += letter == ':' ? "%3A" : "%2C";
    } else {
      result += letter;
    }
  }
  return result;
}

std::string_view levelOf(Severity severity) {
  return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "notice";
}

}  // namespace

void writeGithub(std::ostream& out, std::span<const CheckedFile> files) {
  for (const auto& [report, sources] : files) {
    const std::string path = escaped(checkoutPathOf(report.path).relative, true);
    for (const Finding& finding : report.findings) {
      const auto [begin, end] = rangeOf(*sources, finding.location);
      out << "::" << levelOf(finding.severity) << " title=mpils (" << nameOf(finding.rule) << "),file=" << path
          << ",line=" << begin.line << ",endLine=" << end.line;
      // GitHub drops an annotation that has columns and several lines.
      if (begin.line == end.line) out << ",col=" << begin.column << ",endColumn=" << end.column;
      out << "::" << escaped(finding.message, false) << '\n';
    }
    for (const std::string& note : report.notes) {
      out << (report.status == ide::Status::Failed ? "::error" : "::notice") << " title=mpils ("
          << nameOf(report.status) << "),file=" << path << "::" << escaped(note, false) << '\n';
    }
  }
}

}  // namespace mpils::reports
