// Who defines and who uses each word in a project, so that checking one file parses only the files that it needs.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/base/files.h"
#include "analysis/workspace/skim.h"

namespace mpils::workspace {

class Index {
 public:
  /// Keeps the skims of `earlier`, which may be null, for the files that haven't changed.
  Index(std::span<const Name> paths, const Files& files, const Index* earlier);

  /// The sources that may define `word`. A program's main file serves no other program, unless `word` is a module.
  std::vector<Name> definersOf(Word word, bool isModule) const;
  /// `paths`, and the files that use what they define, and so on up to the main programs.
  std::vector<Name> withUsers(std::span<const Name> paths) const;
  std::vector<Name> mentioningMpi() const;
  bool hasMain(Name path) const;

 private:
  struct Entry {
    Name path;
    Text text;
    std::shared_ptr<const Skim> skim;
  };
  /// Sorted pairs of a word and an index into `entries_`.
  using Postings = std::vector<std::pair<Word, uint32_t>>;

  const Entry* find(Name path) const;
  bool hasNearerDefiner(Word word, Name user, Name definer) const;

  std::vector<Entry> entries_;
  std::unordered_map<Name, uint32_t> positions_;
  Postings definers_;
  Postings users_;
};

}  // namespace mpils::workspace
