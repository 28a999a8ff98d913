#include "analysis/frontend/c/shared_preambles.h"
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/Path.h>
#include "analysis/frontend/c/arguments.h"
#include "analysis/frontend/c/finish.h"
#include "analysis/frontend/c/source_map.h"

namespace mpils::frontend {
namespace {

constexpr size_t mostPreambles = 12;
/// A smaller project is parsed before the standard headers would be compiled.
constexpr size_t fewestHeadersToShare = 8;

std::string commonStandardIncludes() {
  std::string text;
  for (const char* header : {"algorithm", "cctype",     "cmath",   "cstdint",   "cstdio", "cstdlib",       "cstring",
                             "fstream",   "functional", "iomanip", "iostream",  "limits", "list",          "map",
                             "memory",    "set",        "sstream", "stdexcept", "string", "unordered_map", "vector"})
    text += "#include <" + std::string(header) + ">\n";
  return text;
}

/// The #include lines that a text begins with, up to the first quoted one. They are blanked in `text`.
std::string takeFirstIncludes(std::string& text) {
  std::string includes;
  for (size_t at = skipBlanks(text, 0); at < text.size(); at = skipBlanks(text, at)) {
    llvm::StringRef line = llvm::StringRef(text).slice(at, text.find('\n', at));
    if (!line.consume_front("#include")) break;
    line = line.ltrim();
    const bool isQuoted = line.starts_with('"');
    const size_t close = isQuoted || line.starts_with('<') ? line.find(isQuoted ? '"' : '>', 1) : line.npos;
    if (close == line.npos || !line.drop_front(close + 1).trim().empty()) break;
    includes += "#include " + line.take_front(close + 1).str() + "\n";
    std::fill(&text[at], &text[line.data() + close + 1 - text.data()], ' ');
    if (isQuoted) break;
  }
  return includes;
}

}  // namespace

void SharedPreambles::Preamble::build() {
  isBuilt = true;
  lookups = {};
  lowered = startUnit(stub);
  compiled = precompile(stub, *invocationFor(arguments), fileSystemFor(stub, lookups), lowered, &roots);
  if (llvm::any_of(lowered.errors, [&](const ParseError& error) { return error.location.path == stub.path; }))
    compiled.reset();
}

Lowered SharedPreambles::Preamble::lowerOnTop(const ParseRequest& request, const std::string& text,
                                              std::shared_ptr<clang::CompilerInvocation> invocation,
                                              LookupLog& ownLookups) const {
  FileSystem files = fileSystemFor(request, ownLookups);
  compiled.value().OverridePreamble(*invocation, files,
                                    llvm::MemoryBuffer::getMemBuffer(text, request.path.str()).release());
  invocation->getPreprocessorOpts().PrecompiledPreambleBytes = {};
  ownLookups.add(lookups);
  Lowered result = lowered;
  result.unit.path = request.path;
  compile(request, std::move(invocation), std::move(files), result, nullptr, roots);
  return result;
}

std::pair<SharedPreambles::Preamble&, bool> SharedPreambles::find(ParseRequest stub,
                                                                  std::vector<std::string> arguments) {
  const auto known =
      llvm::find_if(preambles_, [&](const Preamble& each) { return each.arguments == arguments && each.stub == stub; });
  const bool isKnown = known != preambles_.end();
  if (isKnown) preambles_.splice(preambles_.begin(), preambles_, known);
  if (!isKnown) preambles_.push_front({std::move(stub), std::move(arguments)});
  if (preambles_.size() > mostPreambles) preambles_.pop_back();
  return {preambles_.front(), isKnown};
}

std::optional<Lowered> SharedPreambles::lower(const ParseRequest& request, const std::vector<std::string>& arguments,
                                              LookupLog& lookups) {
  return request.language == Language::Cxx ? lowerCxx(request, arguments, lookups)
                                           : lowerC(request, arguments, lookups);
}

std::optional<Lowered> SharedPreambles::lowerC(const ParseRequest& request, std::vector<std::string> arguments,
                                               LookupLog& lookups) {
  ParseRequest stub = request;
  std::string rest = request.text;
  stub.text = takeFirstIncludes(rest);
  if (stub.text.empty()) return std::nullopt;
  stub.path = Name(llvm::sys::path::parent_path(request.path.str()).str() + "/.mpils-preamble.c");
  auto invocation = invocationFor(arguments);
  std::ranges::replace(arguments, request.path.str(), stub.path.str());
  const auto [preamble, isKnown] = find(std::move(stub), std::move(arguments));
  if (isKnown && !(preamble.isBuilt && preamble.lookups.holds(request))) preamble.build();
  if (!preamble.compiled || llvm::is_contained(preamble.lowered.unit.includes, request.path)) return std::nullopt;
  // The headers may have undefined some.
  invocation->getPreprocessorOpts().Macros.clear();
  return preamble.lowerOnTop(request, rest, std::move(invocation), lookups);
}

std::optional<Lowered> SharedPreambles::lowerCxx(const ParseRequest& request, const std::vector<std::string>& arguments,
                                                 LookupLog& lookups) {
  if (request.headers.size() < fewestHeadersToShare) return std::nullopt;
  ParseRequest stub{Name("/.mpils-preamble.cpp"), Language::Cxx, commonStandardIncludes()};
  for (const llvm::StringRef word : arguments) {
    if (word.starts_with("-std=") || word.starts_with("-f")) stub.flags.push_back(word.str());
  }
  // Only reserved names configure the standard library.
  for (const llvm::StringRef flag : request.flags) {
    if (flag.starts_with("-D_") || flag.starts_with("-U_")) stub.flags.push_back(flag.str());
  }
  Preamble& preamble = find(stub, compilerArguments(stub, {})).first;
  if (!preamble.isBuilt) preamble.build();
  if (!preamble.compiled) return std::nullopt;
  Lowered result = preamble.lowerOnTop(request, request.text, invocationFor(arguments), lookups);
  if (llvm::any_of(result.errors, [](const ParseError& error) { return error.involvesToolchain; })) return std::nullopt;
  return result;
}

}  // namespace mpils::frontend
