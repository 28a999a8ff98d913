#include "analysis/workspace/index.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/base/paths.h"

namespace mpils::workspace {
namespace {

using Posting = std::pair<Word, uint32_t>;

auto postingsOf(const std::vector<Posting>& postings, Word word) {
  return std::ranges::equal_range(postings, word, {}, &Posting::first);
}

Word wordOfFileName(Name path) { return wordOf(std::string_view(path.str()).substr(path.str().rfind('/') + 1)); }

}  // namespace

Index::Index(std::span<const Name> paths, const Files& files, const Index* earlier) {
  for (const Name path : paths) {
    const Text text = files.read(path).text;
    if (!text) continue;
    const Entry* old = earlier ? earlier->find(path) : nullptr;
    const Language language = languageOf(path.str()).value_or(Language::FortranFree);
    const auto skim =
        old && sameText(old->text, text) ? old->skim : std::make_shared<Skim>(skimOf(text->bytes(), language));
    const auto position = static_cast<uint32_t>(entries_.size());
    entries_.push_back({path, text, skim});
    positions_.emplace(path, position);
    for (const Word word : skim->uses) users_.emplace_back(word, position);
    if (!isSourceFile(path.str())) continue;
    for (const Word word : skim->defines) definers_.emplace_back(word, position);
    for (const Word word : skim->variables) definers_.emplace_back(word, position);
  }
  std::ranges::sort(definers_);
  std::ranges::sort(users_);
}

const Index::Entry* Index::find(Name path) const {
  const auto found = positions_.find(path);
  return found == positions_.end() ? nullptr : &entries_[found->second];
}

bool Index::hasMain(Name path) const {
  const Entry* entry = find(path);
  return entry && entry->skim->hasMain;
}

std::vector<Name> Index::definersOf(Word word, bool isModule) const {
  std::vector<Name> paths;
  for (const auto& [same, position] : postingsOf(definers_, word)) {
    if (isModule || !entries_[position].skim->hasMain) paths.push_back(entries_[position].path);
  }
  return paths;
}

std::vector<Name> Index::mentioningMpi() const {
  std::vector<Name> paths;
  for (const Entry& entry : entries_) {
    if (entry.skim->mentionsMpi) paths.push_back(entry.path);
  }
  return paths;
}

bool Index::hasNearerDefiner(Word word, Name user, Name definer) const {
  const int distance = folderDistance(user, definer);
  return std::ranges::any_of(postingsOf(definers_, word), [&](const Posting& posting) {
    const Entry& other = entries_[posting.second];
    return !other.skim->hasMain && folderDistance(user, other.path) < distance;
  });
}

std::vector<Name> Index::withUsers(std::span<const Name> paths) const {
  std::vector<Name> result(paths.begin(), paths.end());
  std::unordered_set<Name> seen(paths.begin(), paths.end());
  const auto addUsers = [&](Word word, Name definer) {
    for (const auto& [same, position] : postingsOf(users_, word)) {
      const Name user = entries_[position].path;
      if (seen.contains(user) || hasNearerDefiner(word, user, definer)) continue;
      seen.insert(user);
      result.push_back(user);
    }
  };
  for (size_t next = 0; next < result.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
    const Name path = result[next];
    addUsers(wordOfFileName(path), path);
    const Entry* entry = find(path);
    if (!entry || entry->skim->hasMain || !isSourceFile(path.str())) continue;
    for (const Word word : entry->skim->defines) addUsers(word, path);
  }
  return result;
}

}  // namespace mpils::workspace
