// Turns Clang's locations, which run through macro expansions, into the bytes of files that a person wrote.
#pragma once

#include <clang/Basic/LangOptions.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/DenseMap.h>

#include "analysis/frontend/request.h"
#include "analysis/mpi/constant.h"

namespace mpils::frontend {

enum class Origin : uint8_t {
  Project,
  Toolchain,  ///< The C and C++ libraries, which never call MPI.
  Library,    ///< Other system headers.
  MpiHeader,
};

class SourceMap {
 public:
  SourceMap(const clang::SourceManager& sources, const clang::LangOptions& language, const ParseRequest& request)
      : sources_(sources), language_(language), request_(request) {}

  Origin originOf(clang::FileID file) { return fileOf(file).origin; }
  Origin originOf(clang::SourceLocation at) { return originOf(sources_.getFileID(sources_.getFileLoc(at))); }
  Name pathOf(clang::FileID file) { return fileOf(file).path; }

  /// A token out of a macro's body covers the macro's whole use; one out of an argument stays where it is written.
  Location locate(clang::SourceLocation token);
  Location locate(clang::SourceRange range);
  /// As locate, but in the file `path`, following #include lines upward. Without a path if it isn't reached.
  Location locateIn(Name path, clang::SourceLocation token);
  bool isFromMacroBody(clang::SourceLocation token) const;
  /// Whether the range is all that some text expands to.
  bool isWholeExpansion(clang::SourceRange range) const;
  /// The whole text of the file that `locate` gives.
  llvm::StringRef textAround(clang::SourceLocation token) const;
  /// The constant whose literal this is, or null.
  const mpi::Constant* constantAt(clang::SourceLocation literal);
  bool isSpelledInMpiHeader(clang::SourceLocation token);
  /// As the value of __LINE__ is.
  bool isMadeByPreprocessor(clang::SourceLocation token) const {
    return token.isMacroID() && sources_.isWrittenInScratchSpace(sources_.getSpellingLoc(token));
  }

 private:
  struct File {
    Name path;
    Origin origin = Origin::Toolchain;
  };

  File fileOf(clang::FileID file);
  File classify(clang::FileID file) const;

  const clang::SourceManager& sources_;
  const clang::LangOptions& language_;
  const ParseRequest& request_;
  llvm::DenseMap<clang::FileID, File> files_;
};

/// The folders of the compiler's, the C library's and the C++ library's headers, in the order of the search.
const std::vector<std::string>& toolchainFolders();

/// The offset of the first byte from `offset` on that is no space or comment.
size_t skipBlanks(llvm::StringRef text, size_t offset);

}  // namespace mpils::frontend
