#include <array>
#include <iomanip>
#include <ostream>

#include "analysis/base/finding_names.h"
#include "protocol/encoding.h"
#include "server/reports/formats.h"

namespace mpils::reports {
namespace {

constexpr uint32_t maxExcerptLines = 4;
constexpr uint32_t maxExcerptBytes = 400;
constexpr int gutterWidth = 6;

constexpr std::string_view bold = "1";
constexpr std::string_view faint = "2";
constexpr std::string_view green = "32";
constexpr std::array<std::string_view, 4> severityColours{"1;31", "1;33", "1;34", "1;36"};

/// One `mark` for each character of `text`. Tabs stay, so that the marks line up in any terminal.
std::string beneath(std::string_view text, char mark) {
  std::string marks;
  for (const char byte : protocol::printable(text)) {
    if ((byte & 0xC0) != 0x80) marks += byte == '\t' ? '\t' : mark;
  }
  return marks;
}

class TextWriter {
 public:
  TextWriter(std::ostream& out, bool useColour) : out_(out), useColour_(useColour) {}

  void write(const CheckedFile& file) {
    const ide::FileReport& report = file.report;
    ++statusCounts_.at(static_cast<size_t>(report.status));
    callCount_ += report.callCount;
    checkedCount_ += report.checkedCount();
    for (const Finding& finding : report.findings) write(finding, *file.files);
    if (report.status == ide::Status::Failed) return;
    for (const std::string& note : report.notes) {
      const std::string label = report.status == ide::Status::Partial ? ": partial: " : ": note: ";
      out_ << painted(faint, protocol::printable(displayPath(report.path) + label + note)) << '\n';
    }
  }

  void summarise() {
    std::string found;
    for (size_t severity = 0; severity < severityCounts_.size(); ++severity) {
      if (severityCounts_[severity] == 0) continue;
      constexpr std::array nouns{"error", "warning", "suspicion", "hint"};
      found += (found.empty() ? "" : ", ") + counted(severityCounts_[severity], nouns.at(severity));
    }
    const auto [complete, partial, failed] = statusCounts_;
    if (complete + partial == 0) return;
    out_ << (found.empty() ? "No findings" : found) << " in " << counted(complete + partial, "file");
    if (partial > 0) out_ << " (" << partial << " only partly analysed)";
    if (failed > 0) out_ << "; " << counted(failed, "file") << " failed";
    out_ << '.';
    if (callCount_ > 0) out_ << ' ' << checkedCount_ << " of " << counted(callCount_, "call") << " checked.";
    out_ << '\n';
  }

 private:
  std::string painted(std::string_view colour, const std::string& text) const {
    return useColour_ ? "\033[" + std::string(colour) + "m" + text + "\033[0m" : text;
  }

  void write(const Finding& finding, const Files& files) {
    const auto severity = static_cast<size_t>(finding.severity);
    ++severityCounts_.at(severity);
    const std::string label = std::string(nameOf(finding.severity)) + "[" + nameOf(finding.rule) + "]";
    writePlace(finding.location, label, finding.message, severityColours.at(severity), files);
    for (const Related& related : finding.related) writePlace(related.location, "note", related.message, faint, files);
    for (const Fix& fix : finding.fixes) {
      out_ << painted(green, fix.safe ? "  safe fix: " : "  fix: ") << protocol::printable(fix.title) << '\n';
    }
    out_ << '\n';
  }

  void writePlace(const Location& place, const std::string& label, const std::string& message, std::string_view colour,
                  const Files& files) {
    const LineColumn start = rangeOf(files, place).begin;
    const std::string position = ":" + std::to_string(start.line) + ":" + std::to_string(start.column) + ": ";
    out_ << painted(bold, protocol::printable(displayPath(place.path)) + position) << painted(colour, label) << ": "
         << protocol::printable(message) << '\n';
    if (const Text text = files.read(place.path).text) writeExcerpt(*text, place, colour);
  }

  void writeExcerpt(const SourceText& text, const Location& place, std::string_view colour) {
    const uint32_t first = text.lineOf(place.begin);
    const uint32_t last = text.lineOf(std::max(place.end, place.begin + 1) - 1);
    for (uint32_t number = first; number <= std::min(last, first + maxExcerptLines - 1); ++number) {
      const std::string_view line = text.line(number).substr(0, maxExcerptBytes);
      const uint32_t start = text.lineStart(number);
      const size_t from =
          std::min<size_t>(number == first ? place.begin - start : line.find_first_not_of(" \t"), line.size());
      const std::string marks = beneath(line.substr(from, place.end - start - from), '^');
      out_ << std::setw(gutterWidth) << number << " | " << protocol::printable(line) << '\n'
           << std::setw(gutterWidth) << "" << " | " << beneath(line.substr(0, from), ' ')
           << painted(colour, marks.empty() && number == first ? "^" : marks) << '\n';
    }
  }

  std::ostream& out_;
  bool useColour_;
  std::array<size_t, 4> severityCounts_{};
  std::array<size_t, 3> statusCounts_{};
  size_t callCount_ = 0;
  size_t checkedCount_ = 0;
};

}  // namespace

void writeText(std::ostream& out, std::span<const CheckedFile> files, bool useColour) {
  TextWriter writer(out, useColour);
  for (const CheckedFile& file : files) writer.write(file);
  writer.summarise();
}

}  // namespace mpils::reports
