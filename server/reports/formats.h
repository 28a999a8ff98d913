// The four forms of `mpils check`'s output, and what they share.
#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include "analysis/ide/snapshot.h"

namespace mpils::reports {

struct CheckedFile {
  ide::FileReport report;
  std::shared_ptr<const Files> files;  ///< The text that its locations count in. Null if there are none.
};

void writeText(std::ostream& out, std::span<const CheckedFile> files, bool useColour);
void writeJson(std::ostream& out, std::span<const CheckedFile> files);
void writeSarif(std::ostream& out, std::span<const CheckedFile> files);
void writeGithub(std::ostream& out, std::span<const CheckedFile> files);

struct Range {
  LineColumn begin;
  LineColumn end;
};

Range rangeOf(const Files& files, const Location& location);
/// Relative to the current folder if it lies below it.
std::string displayPath(Name path);
/// A path as code hosts want it, whichever folder the command runs in.
struct CheckoutPath {
  std::string root;      ///< Of the file's repository, else the current folder.
  std::string relative;  ///< Absolute if it lies in neither.
};
CheckoutPath checkoutPathOf(Name path);
/// "1 fix", "2 fixes". The plural defaults to an added s.
std::string counted(size_t count, std::string_view singular, std::string_view plural = {});

}  // namespace mpils::reports
