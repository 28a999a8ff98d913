// Flang reads only files, and looks for includes only where it is told to. So each text that it will need is copied to
// a file in memory, with its include lines pointing at other such copies. Lines and columns stay as they were.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "analysis/base/text.h"
#include "analysis/frontend/lookup_log.h"
#include "analysis/frontend/request.h"

namespace mpils::flang {

/// An include line that Flang can't follow, and so reports if it is active.
struct UnreadInclude {
  uint32_t line = 0;
  std::string spelling;
  bool isMpi = false;  ///< mpif.h, which the tables supply.
};

class Source {
 public:
  Source(Name path, std::string bytes);
  Source(const Source&) = delete;
  ~Source();

  Name path() const { return path_; }
  const SourceText& text() const { return text_; }
  /// Where Flang finds the copy.
  std::string copyPath() const;
  const std::string& copy() const { return copy_; }
  void setCopy(std::string copy);
  /// Turns an offset in the copy into one in the text.
  uint32_t originalOffset(size_t offset) const;

  std::vector<UnreadInclude> unread;

 private:
  Name path_;
  SourceText text_;
  int descriptor_ = -1;
  std::string copy_;
  std::vector<uint32_t> copyLineStarts_;
};

class Sources {
 public:
  explicit Sources(const frontend::ParseRequest& request);

  Source& main() { return files_.front(); }
  const Source& main() const { return files_.front(); }
  const std::deque<Source>& files() const { return files_; }
  const std::vector<std::string>& searchFolders() const { return searchFolders_; }
  const frontend::LookupLog& lookups() const { return lookups_; }

 private:
  void prepare(Source& source);
  std::string redirect(Source& source, uint32_t line, std::string_view spelling, bool isDirective);
  Name locate(std::string_view spelling, Name includer);
  void watchIncludesNamedByMacros();
  std::optional<std::string> read(Name path) const;

  const frontend::ParseRequest& request_;
  std::vector<std::string> searchFolders_;
  std::deque<Source> files_;
  std::vector<Name> inProgress_;
  frontend::LookupLog lookups_;
};

}  // namespace mpils::flang
