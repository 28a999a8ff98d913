#include "analysis/frontend/c/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include "analysis/base/paths.h"
#include "analysis/base/text.h"
#include "analysis/frontend/c/mpi_header.h"
#include "analysis/frontend/c/source_map.h"
#include "analysis/mpi/plans.h"

namespace mpils::frontend {
namespace {

namespace vfs = llvm::vfs;
using llvm::StringRef;

/// The exchange library's header stands in for the user's, as mpi.h does.
constexpr StringRef planHeaderPath = "/mpils-supplied/mpils/exchange.h";

/// Larger files are data, and a device would never end.
constexpr uint64_t maxHeaderBytes = 64 << 20;

/// A file under a name of our choosing, which Clang then reports and resolves its neighbours from.
class TextFile : public vfs::File {
 public:
  TextFile(vfs::Status status, std::string text) : status_(std::move(status)), text_(std::move(text)) {}

  llvm::ErrorOr<vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t, bool, bool) override {
    return llvm::MemoryBuffer::getMemBufferCopy(text_, name);
  }
  std::error_code close() override { return {}; }

 private:
  vfs::Status status_;
  std::string text_;
};

bool isStandardHeader(StringRef spelling) {
  return llvm::is_contained({"assert.h", "complex.h", "ctype.h",  "errno.h",    "float.h",   "limits.h", "malloc.h",
                             "math.h",   "omp.h",     "signal.h", "stdarg.h",   "stdbool.h", "stddef.h", "stdint.h",
                             "stdio.h",  "stdlib.h",  "string.h", "sys/time.h", "time.h",    "unistd.h"},
                            spelling);
}

/// Tells an implementation's mpi.h, or a serial stub of it, from a project's own header of that name.
bool definesMpi(StringRef text) {
  return llvm::any_of(llvm::split(text, '\n'), [](StringRef line) {
    line = line.ltrim(" \t#");
    return (line.consume_front("define") && line.ltrim().starts_with("MPI_COMM_WORLD")) ||
           line.starts_with("int MPI_Comm_rank");
  });
}

class RequestFileSystem : public vfs::ProxyFileSystem {
 public:
  RequestFileSystem(const ParseRequest& request, LookupLog& lookups)
      : ProxyFileSystem(vfs::getRealFileSystem()), request_(request), lookups_(lookups) {}

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    const std::string asked = path.str();
    if (const std::optional<Buffer> buffer = substitute(asked)) return statusOf(*buffer, asked);
    if (isMadeUpFolder(asked)) {
      return vfs::Status(asked, {0, llvm::xxh3_64bits(asked)}, {}, 0, 0, 0, llvm::sys::fs::file_type::directory_file,
                         llvm::sys::fs::all_all);
    }
    return ProxyFileSystem::status(asked);
  }

  bool exists(const llvm::Twine& path) override { return bool(status(path)); }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const std::string asked = path.str();
    if (std::optional<Buffer> buffer = substitute(asked)) {
      const vfs::Status status = statusOf(*buffer, asked);
      return std::make_unique<TextFile>(status, std::move(buffer->text));
    }
    if (!isReadable(asked)) return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::openFileForRead(asked);
  }

 private:
  bool isMadeUpFolder(StringRef path) const {
    if (path == StringRef(suppliedFolder) || path == llvm::sys::path::parent_path(planHeaderPath)) return true;
    if (path.starts_with(earlyWorkspaceFolder) || path.starts_with(lateWorkspaceFolder)) {
      // Clang asks for a header's folder before it opens the header.
      return !isHeaderFile(path) && !isSourceFile(path);
    }
    const StringRef main = request_.path.str();
    return main.size() > path.size() && main.starts_with(path) && main[path.size()] == '/' &&
           !llvm::sys::fs::exists(path);
  }

  bool isReadable(StringRef path) {
    const auto status = ProxyFileSystem::status(path);
    return status && status->isRegularFile() && status->getSize() <= maxHeaderBytes;
  }

  std::optional<std::string> read(Name path) {
    if (path == request_.path) return request_.text;
    for (const Buffer& buffer : request_.unsaved) {
      if (buffer.path == path) return buffer.text;
    }
    if (!isReadable(path.str())) return std::nullopt;
    const auto buffer = getUnderlyingFS().getBufferForFile(path.str());
    return buffer ? std::optional((*buffer)->getBuffer().str()) : std::nullopt;
  }

  /// What stands in for a path, unless the disk has the answer.
  std::optional<Buffer> substitute(StringRef asked) {
    const Buffer supplied{Name(mpiHeaderPath), {}};
    const bool isMpi = llvm::sys::path::filename(asked) == "mpi.h";
    if (asked == StringRef(mpiHeaderPath)) return Buffer{supplied.path, mpiHeader().text};
    if (asked == planHeaderPath) return Buffer{Name(planHeaderPath), std::string(mpi::planHeader())};
    if (llvm::any_of(toolchainFolders(), [&](const std::string& folder) { return asked.starts_with(folder); }))
      return std::nullopt;
    StringRef spelling = asked;
    const bool isEarly = spelling.consume_front(earlyWorkspaceFolder);
    const bool isSearch = (isEarly || spelling.consume_front(lateWorkspaceFolder)) && spelling.consume_front("/");
    if (isSearch && isEarly && (isStandardHeader(spelling) || spelling == "mpi.h")) return std::nullopt;
    const Name path = isSearch ? findHeader(request_.headers, spelling, request_.path) : normalisedPath(asked.str());
    if (isSearch ? !path.empty() : !asked.starts_with(suppliedFolder))
      lookups_.record(isSearch ? path : Name(asked), request_);
    const bool isUnsaved =
        path == request_.path ||
        llvm::is_contained(llvm::map_range(request_.unsaved, [](auto& buffer) { return buffer.path; }), path);
    if (!isSearch && !isMpi && !isUnsaved) return std::nullopt;
    std::optional<std::string> text = path.empty() ? std::nullopt : read(path);
    const bool isImplementation = isMpi && text && definesMpi(*text);
    if (isMpi && path != request_.path && (isImplementation || (isSearch && !isEarly && !text)))
      return Buffer{supplied.path, mpiHeader().text};
    if (!text) return std::nullopt;
    return Buffer{path, isHeaderTemplate(path.str()) ? withoutPlaceholders(std::move(*text)) : std::move(*text)};
  }

  /// The time stamp is a hash, so that a preamble notices any change.
  vfs::Status statusOf(const Buffer& buffer, StringRef asked) {
    const auto real = ProxyFileSystem::status(buffer.path.str());
    const llvm::sys::fs::UniqueID identity =
        real ? real->getUniqueID() : llvm::sys::fs::UniqueID(0, llvm::xxh3_64bits(buffer.path.str()));
    const llvm::sys::TimePoint<> stamp(std::chrono::seconds(1 + llvm::xxh3_64bits(buffer.text) % (1U << 30)));
    const bool isUnsavedAlias = normalisedPath(asked.str()) == buffer.path;
    vfs::Status status(isUnsavedAlias ? asked : StringRef(buffer.path.str()), identity, stamp, 0, 0, buffer.text.size(),
                       llvm::sys::fs::file_type::regular_file, llvm::sys::fs::all_read);
    status.ExposesExternalVFSPath = !isUnsavedAlias;
    return status;
  }

  const ParseRequest& request_;
  LookupLog& lookups_;
};

std::vector<std::string> foldersToSearch(const ParseRequest& request) {
  std::vector<std::string> folders;
  for (StringRef flag : request.flags) {
    if (flag.consume_front("-I") || flag.consume_front("-iquote")) folders.push_back(flag.str());
  }
  folders.emplace_back(earlyWorkspaceFolder);
  return folders;
}

}  // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> fileSystemFor(const ParseRequest& request, LookupLog& lookups) {
  return llvm::makeIntrusiveRefCnt<RequestFileSystem>(request, lookups);
}

std::map<Name, Outline> outlinesOf(const ParseRequest& request, vfs::FileSystem& files, OutlineMemo& memo) {
  std::map<Name, Outline> outlines{{request.path, outlineOf(request.text, false)}};
  std::vector<std::string> folders = foldersToSearch(request);
  folders.insert(folders.begin(), "");
  for (std::vector<Name> pending{request.path}; !pending.empty();) {
    const Name includer = pending.back();
    pending.pop_back();
    folders.front() = llvm::sys::path::parent_path(includer.str());
    for (const Outline::Include& include : outlines[includer].includes) {
      for (const std::string& folder : llvm::drop_begin(folders, include.isAngled ? 1 : 0)) {
        auto file = files.openFileForRead(folder + "/" + include.spelling);
        if (!file) continue;
        const Name path = normalisedPath((*file)->status()->getName().str());
        if (path.str().starts_with(suppliedFolder) || outlines.contains(path)) break;
        if (const auto buffer = (*file)->getBuffer(path.str())) {
          const StringRef text = (*buffer)->getBuffer();
          auto& [hash, outline] = memo[path];
          if (const uint64_t now = llvm::xxh3_64bits(text); now != std::exchange(hash, now))
            outline = outlineOf(SourceText(text.str()).bytes(), false);
          outlines[path] = outline;
          pending.push_back(path);
        }
        break;
      }
    }
  }
  return outlines;
}

std::string withoutPlaceholders(std::string text) {
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find('\n', begin), text.size());
    StringRef line = StringRef(text).slice(begin, end).ltrim();
    const bool isDirective = line.consume_front("#");
    line = line.ltrim();
    bool hasPlaceholder = false;
    bool isQuoted = false;
    for (size_t at = begin; at < end; ++at) {
      isQuoted ^= text[at] == '"';
      if (text[at] != '@' || isQuoted) continue;
      hasPlaceholder = true;
      text[at] = '_';
    }
    // Left undefined, a macro is an unknown value, or takes the guess made for it.
    if (isDirective && (line.starts_with("undef") || line.starts_with("cmakedefine") ||
                        (hasPlaceholder && line.starts_with("define")))) {
      const size_t comment = std::min(text.find("/*", begin), end);
      std::fill(text.begin() + begin, text.begin() + comment, ' ');
    }
    begin = end + 1;
  }
  return text;
}

}  // namespace mpils::frontend
