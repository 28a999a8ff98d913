// Sends files to the Clang and Flang workers, and remembers the answers for as long as they hold.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "analysis/base/cache.h"
#include "analysis/ir/unit.h"
#include "analysis/workspace/project.h"

namespace mpils::fortran {
struct ParsedFile;
}

namespace mpils::workspace {

/// One of `unit`, `fortran` and `problem` is set.
struct Parsed {
  std::shared_ptr<const ir::Unit> unit;
  std::shared_ptr<const fortran::ParsedFile> fortran;
  std::string problem;
  std::string restart;                        ///< See Supervisor::takeRestart.
  std::vector<std::pair<Name, Text>> inputs;  ///< The file itself, then those that it included.
  size_t optionsHash = 0;
  uint64_t key = 0;  ///< Of its own text, and the same in every process.

  std::span<const Lookup> lookups() const;
  bool isCurrent(const Files& files) const;
};

class FrontEnds;
/// They follow the project's own.
using ExtraFlags = std::span<const std::string>;

/// Thread-safe.
class Parser {
 public:
  explicit Parser(const Options& options);
  ~Parser();

  /// Null unless a remembered parse still holds.
  std::shared_ptr<const Parsed> recall(Name path, const Project& project, const Files& files, ExtraFlags flags = {});
  std::shared_ptr<const Parsed> parse(Name path, const Project& project, const Files& files, ExtraFlags flags = {});
  /// As `parse`, for text that may never be saved, so it is not remembered.
  std::shared_ptr<const Parsed> tryOut(Name path, const Project& project, const Files& files);
  /// Ends the workers. Parses, running or later, fail.
  void shutDown() { shutdown_.request_stop(); }

 private:
  using Remembered = std::unordered_map<Name, std::shared_ptr<const Parsed>>;

  std::shared_ptr<const Parsed> lookUp(const Remembered& table, Name path);
  std::shared_ptr<const Parsed> produce(Name path, const Project& project, const Files& files, ExtraFlags flags,
                                        bool usesDisk);
  void withIdleFrontEnds(const std::function<void(FrontEnds&)>& work);

  const std::unique_ptr<const Cache> cache_;
  const bool isInteractive_;
  std::stop_source shutdown_;
  std::mutex mutex_;
  std::condition_variable becameIdle_;
  std::unique_ptr<FrontEnds> forEditor_;
  std::vector<std::unique_ptr<FrontEnds>> idle_;
  Remembered parsed_;
  Remembered soundFortran_;  ///< The last parse without errors.
};

}  // namespace mpils::workspace
