#include "analysis/base/cache.h"

#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <format>
#include <fstream>

#include "analysis/base/draft.h"
#include "analysis/base/paths.h"

namespace mpils {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr uintmax_t mostBytes = uintmax_t{1} << 30;
constexpr auto longestUnused = 30 * 24h;
constexpr auto pruningInterval = 1h;
constexpr std::string_view entryExtension = ".entry";

/// The folder is the user's choice and may hold other things.
bool isOwnFile(const fs::path& path) { return path.filename().native().find(entryExtension) == 2 * sizeof(Digest); }

void removeLeastUsed(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::directory_entry>> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::end(at); at.increment(error)) {
    std::error_code ignored;
    if (isOwnFile(at->path())) entries.emplace_back(at->last_write_time(ignored), *at);
  }
  std::ranges::sort(entries, std::greater());
  uintmax_t bytes = 0;
  for (const auto& [used, entry] : entries) {
    const uintmax_t size = entry.file_size(error);
    bytes += error ? 0 : size;
    if (bytes > mostBytes || used < fs::file_time_type::clock::now() - longestUnused) fs::remove(entry, error);
  }
}

}  // namespace

Digest digestOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

std::string stampOf(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "none;";
  return std::format("{} {}.{};", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string defaultCacheFolder() {
  if (const char* chosen = std::getenv("MPILS_CACHE")) return chosen;
  if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches && *caches)
    return std::string(caches) + "/mpils/results";
  const char* home = std::getenv("HOME");
  return home && *home ? std::string(home) + "/.cache/mpils/results" : "";
}

Cache::Cache(std::string folder) : folder_(std::move(folder)) {
  if (!isOn()) return;
  for (const char* program : {"mpils", "mpils-clang", "mpils-flang", "mpils-model"})
    build_ += stampOf(siblingPath(program));
}

std::string Cache::pathOf(std::string_view key) const {
  const Digest digest = digestOf(build_ + std::string(key));
  return std::format("{}/{:016x}{:016x}{}", folder_, digest.high, digest.low, entryExtension);
}

std::optional<std::string> Cache::readBytes(std::string_view key) const {
  if (!isOn()) return std::nullopt;
  const std::string path = pathOf(key);
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error || size < sizeof(Digest) || size > mostBytes) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  Digest checksum;
  std::string bytes(size - sizeof checksum, '\0');
  file.read(bytes.data(), std::ssize(bytes)).read(reinterpret_cast<char*>(&checksum), sizeof checksum);
  if (!file || checksum != digestOf(bytes)) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return bytes;
}

void Cache::writeBytes(std::string_view key, std::string bytes) const {
  std::call_once(isPrepared_, [this] { prepareFolder(); });
  const Digest checksum = digestOf(bytes);
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  // Only its owner may read it, as it holds the user's code.
  Draft draft(pathOf(key), S_IRUSR | S_IWUSR);
  if (draft.write(bytes)) draft.commit();
}

void Cache::prepareFolder() const {
  std::error_code error;
  fs::create_directories(folder_, error);
  const fs::path marker = fs::path(folder_) / "last-pruned";
  const fs::file_time_type pruned = fs::last_write_time(marker, error);
  if (!error && pruned > fs::file_time_type::clock::now() - pruningInterval) return;
  std::ofstream(marker) << '\n';
  removeLeastUsed(folder_);
}

}  // namespace mpils
