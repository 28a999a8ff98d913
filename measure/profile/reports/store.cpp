#include "measure/profile/reports/store.h"

#include <algorithm>
#include <deque>
#include <fstream>

namespace mpils::profiling {
namespace {

namespace fs = std::filesystem;

/// The nearest folders go first, so a home folder as the root costs no more than this.
constexpr size_t maxEntries = 30000;
constexpr size_t openingLength = 200;
constexpr std::chrono::milliseconds unnoticed(3);
constexpr int restPerSearch = 30;

bool isWorthEntering(const fs::directory_entry& folder) {
  std::error_code ignored;
  const std::string name = folder.path().filename();
  return !name.starts_with('.') && name != "node_modules" && name != "CMakeFiles" && !folder.is_symlink(ignored);
}

/// Each folder comes with whether to go below it.
std::set<fs::path> candidatesIn(std::deque<std::pair<fs::path, bool>> folders, const std::stop_token& stop) {
  std::set<fs::path> paths;
  for (size_t entries = 0; !folders.empty() && entries < maxEntries && !stop.stop_requested(); folders.pop_front()) {
    const auto [folder, descends] = folders.front();
    std::error_code problem;
    for (fs::directory_iterator entry(folder, problem), end; entry != end && entries < maxEntries;
         entry.increment(problem)) {
      ++entries;
      if (entry->is_directory(problem)) {
        if (descends && isWorthEntering(*entry)) folders.emplace_back(entry->path(), true);
      } else if (mayBeOurs(entry->path()) && entry->is_regular_file(problem)) {
        paths.insert(entry->path());
      }
    }
  }
  return paths;
}

std::string openingOf(const fs::path& path) {
  std::string text(openingLength, '\0');
  text.resize(std::ifstream(path, std::ios::binary).read(text.data(), openingLength).gcount());
  return text;
}

}  // namespace

bool mayBeOurs(const fs::path& path) {
  const fs::path extension = path.extension();
  return extension.empty() || extension == ".json" || extension == ".model" || extension == ".profile" ||
         extension == ".prof" || extension == ".mpils";
}

void Store::setRoots(std::vector<Name> roots) {
  const std::scoped_lock lock(mutex_);
  roots_ = std::move(roots);
}

void Store::addFolder(const fs::path& folder) {
  const std::scoped_lock lock(mutex_);
  folders_.insert(folder);
}

std::shared_ptr<const Shelf> Store::known() const {
  const std::scoped_lock lock(mutex_);
  return shelf_;
}

bool Store::isSearchWorthWaiting() const {
  const std::scoped_lock lock(mutex_);
  return lastDuration_ < unnoticed;
}

bool Store::isSearchDue() const {
  const std::scoped_lock lock(mutex_);
  return Clock::now() - lastEnd_ > restPerSearch * lastDuration_;
}

std::shared_ptr<const Stored> Store::load(const fs::path& path, fs::file_time_type written) const {
  const std::string opening = openingOf(path);
  const auto says = [&](std::string_view word) {
    return opening.find('"' + std::string(word) + '"') != std::string::npos;
  };
  const bool isMarked = says("kind") && (says(profile::profileKind) || says(scaling::modelKind));
  // Another tool may have written the bare form, or sorted the keys.
  const bool isNamedSo = path.filename().string().find("profile") != std::string::npos;
  if (!opening.starts_with('{') || !(isMarked || isNamedSo)) return nullptr;
  try {
    if (says(scaling::modelKind))
      return std::make_shared<Stored>(path, written, std::nullopt, scaling::readGrowth(path));
    return std::make_shared<Stored>(path, written, profile::readProfile(path));
  } catch (const std::exception& error) {
    if (isMarked) callbacks_.onProblem(error.what());
    return nullptr;
  }
}

void Store::search(const std::stop_token& stop) {
  const std::scoped_lock turn(searching_);
  std::unique_lock lock(mutex_);
  const auto shelf = std::make_shared<Shelf>(Shelf{.roots = roots_});
  std::deque<std::pair<fs::path, bool>> folders;
  for (const fs::path& folder : folders_) folders.emplace_back(folder, false);
  for (const Name root : roots_) folders.emplace_back(root.str(), true);
  lock.unlock();

  Clock::time_point start = Clock::now();
  std::map<fs::path, Seen> seen;
  for (const fs::path& path : candidatesIn(std::move(folders), stop)) {
    if (stop.stop_requested()) return;
    std::error_code ignored;
    const std::pair stamp(fs::last_write_time(path, ignored), fs::file_size(path, ignored));
    Seen& entry = seen[path] = seen_[path];
    if (entry.stamp != stamp) {
      // Reading happens once, so it says nothing about the next search.
      const Clock::time_point before = Clock::now();
      entry = {stamp, load(path, stamp.first)};
      start += Clock::now() - before;
    }
    if (entry.stored) shelf->files.push_back(entry.stored);
  }
  if (stop.stop_requested()) return;
  seen_ = std::move(seen);
  std::ranges::stable_sort(shelf->files, std::greater(), &Stored::written);

  lock.lock();
  lastEnd_ = Clock::now();
  lastDuration_ = lastEnd_ - start;
  const bool hasChanged = shelf->files != shelf_->files;
  if (hasChanged || shelf->roots != shelf_->roots) shelf_ = shelf;
  lock.unlock();
  if (hasChanged) callbacks_.onChange();
}

}  // namespace mpils::profiling
