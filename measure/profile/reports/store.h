// The profiles and scaling models that lie in a workspace. They may have any name, so they are known by how they begin.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>

#include "measure/profile/profile.h"
#include "measure/scaling/growth.h"

namespace mpils::profiling {

/// A profile, or else a model.
struct Stored {
  std::filesystem::path path;
  std::filesystem::file_time_type written;
  std::optional<profile::Profile> profile;
  scaling::Growth model;

  const profile::Sources& sources() const { return profile ? profile->sources : model.sources; }
};

struct Shelf {
  std::vector<std::shared_ptr<const Stored>> files;  ///< The newest first.
  std::vector<Name> roots;
};

/// Whether a file of this name could be a profile or a scaling model.
bool mayBeOurs(const std::filesystem::path& path);

/// Thread-safe.
class Store {
 public:
  /// Both are called from within `search`.
  struct Callbacks {
    std::function<void()> onChange;
    std::function<void(const std::string&)> onProblem;
  };

  explicit Store(Callbacks callbacks) : callbacks_(std::move(callbacks)) {}

  void setRoots(std::vector<Name> roots);
  /// Searched too, but not below.
  void addFolder(const std::filesystem::path& folder);

  /// What the last search found. It never waits.
  std::shared_ptr<const Shelf> known() const;
  void search(const std::stop_token& stop);
  /// Whether a question should wait for a search: the first one, or where it takes no noticeable time.
  bool isSearchWorthWaiting() const;
  /// Whether one would keep searching to a small part of the time.
  bool isSearchDue() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Seen {
    std::pair<std::filesystem::file_time_type, uintmax_t> stamp;
    std::shared_ptr<const Stored> stored;  ///< Null for any other file.
  };

  std::shared_ptr<const Stored> load(const std::filesystem::path& path, std::filesystem::file_time_type written) const;

  const Callbacks callbacks_;
  std::mutex searching_;
  std::map<std::filesystem::path, Seen> seen_;

  mutable std::mutex mutex_;
  std::vector<Name> roots_;
  std::set<std::filesystem::path> folders_;
  std::shared_ptr<const Shelf> shelf_ = std::make_shared<Shelf>();
  Clock::duration lastDuration_{};
  Clock::time_point lastEnd_;
};

}  // namespace mpils::profiling
