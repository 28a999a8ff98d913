#include "analysis/edit/imports.h"

#include <algorithm>

#include "analysis/edit/scan.h"

namespace mpils::edit {
namespace {

struct Include {
  std::string_view header;
  size_t line = 0;
};

std::vector<Include> includesBefore(const Scan& scan, size_t end) {
  std::vector<Include> includes;
  for (const size_t word : scan.words(0, end)) {
    if (scan.at(word) != ByteClass::Directive || scan.wordAt(word) != "include") continue;
    const std::string_view rest = scan.text().substr(word, scan.lineEnd(word) - word);
    const size_t open = rest.find_first_of("<\"");
    if (open == std::string_view::npos) continue;
    includes.push_back({rest.substr(open + 1, rest.find_first_of(">\"", open + 1) - open - 1), scan.lineStart(word)});
  }
  return includes;
}

std::vector<Edit> linesAfter(const Scan& scan, Name path, size_t offset, const std::vector<std::string>& lines) {
  const auto next = static_cast<uint32_t>(scan.nextLineStart(offset));
  const std::string ending(scan.text().substr(scan.lineEnd(offset), next - scan.lineEnd(offset)));
  std::string text;
  for (const std::string& line : lines) text += line + ending;
  return lines.empty() ? std::vector<Edit>() : std::vector<Edit>{{{path, next, next}, text}};
}

/// Just after the last code of the statement that holds `offset`, and of any others on its lines.
size_t endOfStatement(const Scan& scan, size_t offset, bool isFixedForm) {
  for (;;) {
    const size_t end = scan.codeEndBefore(scan.lineEnd(offset));
    offset = scan.codeFrom(end);
    const bool goesOn = scan.has(ByteClass::Margin, isFixedForm ? scan.lineStart(offset) : end, offset);
    if (!goesOn || offset >= scan.text().size()) return end;
  }
}

}  // namespace

std::optional<std::vector<Edit>> includeHeaders(const ir::Program& program, const ir::Function& function,
                                                const std::vector<std::string_view>& headers) {
  const SourceText* source = program.source(program.locate(function).path);
  if (!source) return std::nullopt;
  const Scan scan(source->bytes(), function.language, false);
  const std::vector<Include> includes = includesBefore(scan, program.locate(function).begin);
  if (includes.empty()) return std::nullopt;
  const auto mpi = std::ranges::find(includes, "mpi.h", &Include::header);
  const size_t line = mpi == includes.end() ? includes.back().line : mpi->line;
  // A comment that starts on that line may run on.
  if (scan.at(scan.nextLineStart(line)) == ByteClass::Comment &&
      scan.text().substr(scan.nextLineStart(line), 1) != "/") {
    return std::nullopt;
  }
  std::vector<std::string> lines;
  for (const std::string_view header : headers) {
    if (std::ranges::find(includes, header, &Include::header) != includes.end()) continue;
    lines.push_back("#include <" + std::string(header) + ">");
  }
  return linesAfter(scan, program.locate(function).path, line, lines);
}

std::optional<std::vector<Edit>> useModule(const ir::Program& program, const ir::Function& function,
                                           std::string_view module) {
  const SourceText* source = program.source(program.locate(function).path);
  if (!source || function.nameSpan.begin >= function.nameSpan.end) return std::nullopt;
  const bool isFixedForm = function.language == Language::FortranFixed;
  const Scan scan(source->bytes(), function.language, isFixedForm && usesWideFixedForm(source->bytes()));
  const size_t name = program.locate(function, function.nameSpan).begin;
  const size_t end = endOfStatement(scan, name, isFixedForm);
  for (size_t at = name; at < end; ++at) {
    if (scan.at(at) == ByteClass::Code && scan.text()[at] == ';') return std::nullopt;
  }
  const size_t next = scan.codeFrom(end);
  const auto isModule = [&](size_t word) { return lowerCase(scan.wordAt(word)) == module; };
  if (std::ranges::any_of(scan.words(end, program.locate(function, function.bodySpan).begin), isModule))
    return std::vector<Edit>();
  const std::string_view before = scan.text().substr(scan.lineStart(next), next - scan.lineStart(next));
  const std::string indent =
      isFixedForm ? std::string(fixedFormIndent, ' ') : std::string(before.substr(0, before.find_first_not_of(" \t")));
  const std::string use = "use " + std::string(module);
  const bool shouts = scan.wordAt(next) == upperCase(scan.wordAt(next));
  return linesAfter(scan, program.locate(function).path, end - 1, {indent + (shouts ? upperCase(use) : use)});
}

}  // namespace mpils::edit
