#include "analysis/frontend/c/source_map.h"

#include <clang/Basic/CharInfo.h>
#include <clang/Lex/Lexer.h>
#include <dlfcn.h>
#include <llvm/ADT/StringExtras.h>

#include "analysis/base/paths.h"
#include "analysis/frontend/c/mpi_header.h"

namespace mpils::frontend {

const std::vector<std::string>& toolchainFolders() {
  static const std::vector<std::string> folders = [] {
    Dl_info library{.dli_fname = ""};
    // Any address inside Clang's library tells where it was loaded from.
    dladdr(clang::tok::getTokenName(clang::tok::eof), &library);
    const auto prefix = std::filesystem::path(library.dli_fname).parent_path() / "..";
    std::vector<std::string> result;
    for (const llvm::StringRef folder : llvm::split(MPILS_TOOLCHAIN_FOLDERS, ':'))
      result.push_back(normalisedPath(prefix / folder.str()).str());
    return result;
  }();
  return folders;
}

size_t skipBlanks(llvm::StringRef text, size_t offset) {
  while (offset < text.size()) {
    const llvm::StringRef rest = text.drop_front(offset);
    if (clang::isWhitespace(rest.front())) {
      ++offset;
    } else if (rest.starts_with("//")) {
      offset = text.find('\n', offset);
    } else if (rest.starts_with("/*")) {
      offset = std::min(text.find("*/", offset + 2), text.size()) + 2;
    } else {
      return offset;
    }
  }
  return text.size();
}

SourceMap::File SourceMap::fileOf(clang::FileID file) {
  if (file.isInvalid()) return {};
  const auto found = files_.find(file);
  return found != files_.end() ? found->second : files_[file] = classify(file);
}

SourceMap::File SourceMap::classify(clang::FileID file) const {
  const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
  if (!entry) return {};
  const Name path = normalisedPath(entry->getName().str());
  if (path == mpiHeaderPath) return {path, Origin::MpiHeader};
  if (path.str().starts_with(suppliedFolder)) return {path, Origin::Toolchain};
  if (llvm::any_of(toolchainFolders(), [&](const std::string& folder) { return path.str().starts_with(folder); })) {
    return {path, Origin::Toolchain};
  }
  const bool isSystem = sources_.isInSystemHeader(sources_.getLocForStartOfFile(file));
  return {path, isSystem && !llvm::is_contained(request_.headers, path) ? Origin::Library : Origin::Project};
}

Location SourceMap::locate(clang::SourceLocation token) {
  if (token.isInvalid()) return {};
  clang::SourceLocation last = token;
  while (last.isMacroID()) {
    last = sources_.isMacroArgExpansion(last) ? sources_.getImmediateSpellingLoc(last)
                                              : sources_.getImmediateExpansionRange(last).getEnd();
  }
  const auto [file, begin] = sources_.getDecomposedLoc(sources_.getFileLoc(token));
  const auto [lastFile, lastBegin] = sources_.getDecomposedLoc(last);
  const uint32_t end = lastBegin + clang::Lexer::MeasureTokenLength(last, sources_, language_);
  return {pathOf(file), begin, lastFile == file ? std::max(begin, end) : begin};
}

Location SourceMap::locate(clang::SourceRange range) {
  const Location first = locate(range.getBegin());
  const Location last = locateIn(first.path, range.getEnd());
  if (last.path.empty()) return first;
  return {first.path, std::min(first.begin, last.begin), std::max(first.end, last.end)};
}

Location SourceMap::locateIn(Name path, clang::SourceLocation token) {
  for (; token.isValid(); token = sources_.getIncludeLoc(sources_.getFileID(sources_.getFileLoc(token)))) {
    if (const Location place = locate(token); place.path == path) return place;
  }
  return {};
}

bool SourceMap::isFromMacroBody(clang::SourceLocation token) const {
  return token.isMacroID() && sources_.getFileLoc(token) != sources_.getSpellingLoc(token);
}

bool SourceMap::isWholeExpansion(clang::SourceRange range) const {
  return clang::Lexer::makeFileCharRange(clang::CharSourceRange::getTokenRange(range), sources_, language_).isValid();
}

llvm::StringRef SourceMap::textAround(clang::SourceLocation token) const {
  if (token.isInvalid()) return {};
  return sources_.getBufferDataOrNone(sources_.getFileID(sources_.getFileLoc(token))).value_or("");
}

bool SourceMap::isSpelledInMpiHeader(clang::SourceLocation token) {
  return token.isMacroID() && originOf(sources_.getSpellingLoc(token)) == Origin::MpiHeader;
}

const mpi::Constant* SourceMap::constantAt(clang::SourceLocation literal) {
  if (!isSpelledInMpiHeader(literal)) return nullptr;
  const auto found = mpiHeader().constantAt.find(sources_.getDecomposedSpellingLoc(literal).second);
  return found == mpiHeader().constantAt.end() ? nullptr : &mpi::constant(found->second);
}

}  // namespace mpils::frontend
