// Where text comes from: an unsaved buffer if there is one, else the disk, read again only when the file has changed.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "analysis/base/lookup.h"
#include "analysis/base/text.h"

namespace mpils {

/// Something that the user must put right. The text names the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

constexpr size_t maxFileSize = size_t{32} << 20;

using Text = std::shared_ptr<const SourceText>;
using Buffers = std::map<Name, Text>;

bool sameText(const Text& left, const Text& right);

struct File {
  Text text;            ///< Null if it can't be used.
  std::string problem;  ///< Why not: "no such file".
};

/// Thread-safe.
class Disk {
 public:
  File read(Name path);

 private:
  std::mutex mutex_;
  std::unordered_map<Name, std::pair<Stamp, File>> files_;
};

/// One consistent view: a file keeps the text that it had when first read, so offsets into it stay valid. Thread-safe.
class Files {
 public:
  Files(std::shared_ptr<Disk> disk, Buffers buffers) : disk_(std::move(disk)), buffers_(std::move(buffers)) {}
  /// As `base`, with `changes` on top.
  Files(const Files& base, Buffers changes);

  File read(Name path) const;
  /// Whether the paths are as they were when looked up. The disk is asked once for each.
  bool holds(std::span<const Lookup> lookups) const;
  const Buffers& buffers() const { return buffers_; }
  /// The files on disk that have been asked for, sorted.
  std::vector<Name> pathsRead() const;

 private:
  std::shared_ptr<Disk> disk_;
  Buffers buffers_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<Name, File> seen_;
  mutable std::unordered_map<Name, Stamp> stamps_;
};

/// The new text of each file that `edits` touch. Empty if they overlap or overrun, or a file can't be read.
std::optional<Buffers> applyEdits(const Files& files, std::span<const Edit> edits);

/// replaceFiles, of replacing.h, for one file.
void replaceFile(Name path, const SourceText& before, std::string_view after);

}  // namespace mpils
