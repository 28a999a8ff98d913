#include "analysis/frontend/fortran/parser/sources.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "analysis/base/lexer.h"
#include "analysis/base/paths.h"

namespace mpils::flang {
namespace {

constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view nowhere = "/dev/null/unread";
constexpr size_t maxFiles = 500;  // Each holds a descriptor.

struct IncludeLine {
  std::string_view spelling;
  bool isDirective = false;
};

std::string_view afterBlanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

std::optional<IncludeLine> asIncludeLine(std::string_view line) {
  constexpr std::string_view keyword = "include";
  line = afterBlanks(line);
  const bool isDirective = line.starts_with('#');
  if (isDirective) line = afterBlanks(line.substr(1));
  if (line.size() < keyword.size() || !boost::iequals(line.substr(0, keyword.size()), keyword)) return {};
  line = afterBlanks(line.substr(keyword.size()));
  if (line.empty() || (line[0] != '"' && line[0] != '\'' && (line[0] != '<' || !isDirective))) return {};
  const size_t close = line.find(line[0] == '<' ? '>' : line[0], 1);
  if (close == std::string_view::npos) return {};
  return IncludeLine{line.substr(1, close - 1), isDirective};
}

bool isMpiHeader(std::string_view spelling) {
  const std::string name = std::filesystem::path(spelling).filename();
  return boost::iequals(name, "mpif.h") || name == "mpiof.h" || name == "mpif-common.h";
}

/// One byte for each byte, whatever the encoding, so that columns hold.
std::string asAscii(std::string_view line) {
  std::string result(line);
  for (size_t i = 0; i < line.size(); ++i) {
    const auto byte = static_cast<unsigned char>(line[i]);
    if (byte == 0xA0 || line.substr(i).starts_with("\xC2\xA0") || (byte < ' ' && byte != '\t')) {
      result[i] = ' ';
    } else if (byte >= 0x7F) {
      result[i] = '?';
    }
  }
  return result;
}

/// Other compilers skip a line that only continues, whereas Flang ends the statement there.
bool isLoneAmpersand(std::string_view line) {
  line = afterBlanks(line);
  if (!line.starts_with('&')) return false;
  line = afterBlanks(line.substr(1));
  return line.empty() || line.starts_with('!');
}

uint32_t codeStart(const SourceText& text, uint32_t line) {
  const bool hasMark = line == 1 && text.bytes().starts_with(byteOrderMark);
  return hasMark ? byteOrderMark.size() : text.lineStart(line);
}

std::string_view codeLine(const SourceText& text, uint32_t line) {
  const std::string_view whole = text.line(line);
  return line == 1 && whole.starts_with(byteOrderMark) ? whole.substr(byteOrderMark.size()) : whole;
}

}  // namespace

Source::Source(Name path, std::string bytes)
    : path_(path), text_(std::move(bytes)), descriptor_(memfd_create("fortran", MFD_CLOEXEC)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "can't hold " + path.str());
}

Source::~Source() { close(descriptor_); }

std::string Source::copyPath() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

void Source::setCopy(std::string copy) {
  copy_ = std::move(copy);
  copyLineStarts_ = {0};
  for (size_t i = 0; i < copy_.size(); ++i) {
    if (copy_[i] == '\n') copyLineStarts_.push_back(i + 1);
  }
  if (ftruncate(descriptor_, 0) != 0 ||
      pwrite(descriptor_, copy_.data(), copy_.size(), 0) != static_cast<ssize_t>(copy_.size())) {
    throw std::system_error(errno, std::generic_category(), "can't hold " + path_.str());
  }
}

uint32_t Source::originalOffset(size_t offset) const {
  const uint32_t line = std::ranges::upper_bound(copyLineStarts_, offset) - copyLineStarts_.begin();
  if (line > text_.lineCount()) return text_.bytes().size();
  return codeStart(text_, line) + std::min(offset - copyLineStarts_[line - 1], codeLine(text_, line).size());
}

Sources::Sources(const frontend::ParseRequest& request) : request_(request) {
  for (const std::string& flag : request.flags) {
    for (const std::string_view prefix : {"-I", "-isystem"}) {
      if (flag.starts_with(prefix)) searchFolders_.push_back(flag.substr(prefix.size()));
    }
  }
  prepare(files_.emplace_back(request.path, request.text));
  watchIncludesNamedByMacros();
}

/// Flang follows `#include NAME` by itself. Any string that a macro stands for may be the file.
void Sources::watchIncludesNamedByMacros() {
  std::vector<std::string_view> definitions(request_.flags.begin(), request_.flags.end());
  bool hasSuchInclude = false;
  for (const Source& source : files_) {
    for (uint32_t number = 1; number <= source.text().lineCount(); ++number) {
      const std::string_view line = afterBlanks(source.text().line(number));
      if (!line.starts_with('#')) continue;
      hasSuchInclude |= afterBlanks(line.substr(1)).starts_with("include") && !asIncludeLine(line);
      if (afterBlanks(line.substr(1)).starts_with("define")) definitions.push_back(line);
    }
  }
  for (std::string_view definition : definitions) {
    const size_t open = definition.find_first_of("\"'<");
    if (!hasSuchInclude || open == std::string_view::npos) continue;
    definition.remove_prefix(open + 1);
    locate(definition.substr(0, definition.find_first_of("\"'>")), request_.path);
  }
}

void Sources::prepare(Source& source) {
  inProgress_.push_back(source.path());
  std::string copy;
  for (uint32_t line = 1; line <= source.text().lineCount(); ++line) {
    const std::string_view code = codeLine(source.text(), line);
    const auto include = asIncludeLine(code);
    const bool isSkipped = line > 1 && isLoneAmpersand(code) && !endsInString(source.text().line(line - 1));
    if (!isSkipped) copy += include ? redirect(source, line, include->spelling, include->isDirective) : asAscii(code);
    copy += '\n';
  }
  source.setCopy(std::move(copy));
  inProgress_.pop_back();
}

std::string Sources::redirect(Source& source, uint32_t line, std::string_view spelling, bool isDirective) {
  const bool isMpi = isMpiHeader(spelling);
  const Name path = isMpi ? Name() : locate(spelling, source.path());
  if (std::ranges::find(inProgress_, path) != inProgress_.end()) return {};

  std::string target(nowhere);
  if (const auto known = std::ranges::find(files_, path, &Source::path); known != files_.end()) {
    target = known->copyPath();
  } else if (auto bytes = files_.size() < maxFiles ? read(path) : std::nullopt) {
    Source& included = files_.emplace_back(path, std::move(*bytes));
    prepare(included);
    target = included.copyPath();
  } else {
    source.unread.push_back({line, std::string(spelling), isMpi});
  }
  return (isDirective ? "#include \"" : "      include \"") + target + '"';
}

Name Sources::locate(std::string_view spelling, Name includer) {
  namespace fs = std::filesystem;
  std::vector<fs::path> folders = {fs::path(includer.str()).parent_path(), fs::path(request_.path.str()).parent_path()};
  folders.insert(folders.end(), searchFolders_.begin(), searchFolders_.end());
  for (const fs::path& folder : folders) {
    const Name path = normalisedPath(folder / spelling);
    lookups_.record(path, request_);
    std::error_code ignored;
    if (fs::is_regular_file(path.str(), ignored)) return path;
    if (std::ranges::find(request_.unsaved, path, &frontend::Buffer::path) != request_.unsaved.end()) return path;
  }
  const Name found = findHeader(request_.headers, spelling, includer);
  return isHeaderTemplate(found.str()) ? Name() : found;
}

std::optional<std::string> Sources::read(Name path) const {
  if (path.empty()) return {};
  const auto buffer = std::ranges::find(request_.unsaved, path, &frontend::Buffer::path);
  if (buffer != request_.unsaved.end()) return buffer->text;
  const std::ifstream file(path.str(), std::ios::binary);
  if (!file) return {};
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

}  // namespace mpils::flang
