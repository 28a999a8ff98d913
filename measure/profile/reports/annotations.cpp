#include "measure/profile/reports/annotations.h"

#include <algorithm>
#include <unordered_set>

#include "analysis/base/diff.h"
#include "analysis/workspace/exclusions.h"

namespace mpils::profiling {
namespace {

namespace fs = std::filesystem;
using profile::Fingerprint;

bool isSameCode(Fingerprint left, Fingerprint right) {
  std::erase(left, 0);
  std::erase(right, 0);
  return left == right;
}

/// The lines with code that both versions have, as a text to compare, and their numbers.
struct SharedLines {
  SharedLines(const Fingerprint& own, const Fingerprint& other) {
    const std::unordered_set<uint32_t> others(other.begin(), other.end());
    for (uint32_t index = 0; index < own.size(); ++index) {
      if (own[index] == 0 || !others.contains(own[index])) continue;
      numbers.push_back(index + 1);
      text += std::to_string(own[index]) + "\n";
    }
  }

  std::vector<uint32_t> numbers;
  std::string text;
};

class Document {
 public:
  Document(const Shelf& shelf, Name path, const SourceText& text) : shelf_(shelf), path_(path.str()), text_(text) {}

  /// False if `file` says nothing about this document.
  template <class Figures>
  bool add(const std::shared_ptr<const Stored>& file, const std::vector<Figures>& sites,
           Evidence<Figures> Annotation::* slot) {
    std::map<std::string, std::vector<const Figures*>> byPath;
    const std::string name = path_.filename();
    for (const Figures& site : sites) {
      if (site.line != 0 && site.path.ends_with(name) && fs::path(site.path).filename() == name)
        byPath[site.path].push_back(&site);
    }
    int bestLikeness = 0;
    std::string best;
    for (const auto& [path, unused] : byPath) {
      if (const int likeness = likenessOf(*file, path); likeness > bestLikeness)
        std::tie(bestLikeness, best) = std::pair(likeness, path);
    }
    if (best.empty()) return false;
    std::ranges::stable_sort(byPath[best], {}, &Figures::line);
    place(file, sourceOf(*file, best), byPath[best], slot);
    return true;
  }

  std::vector<Annotation> finish() && {
    std::vector<Annotation> annotations;
    for (auto& [key, annotation] : annotations_) annotations.push_back(std::move(annotation));
    return annotations;
  }

 private:
  static const profile::Source* sourceOf(const Stored& file, const std::string& path) {
    const auto found = file.sources().files.find(path);
    return found == file.sources().files.end() ? nullptr : &found->second;
  }

  const Fingerprint& fingerprint() {
    if (fingerprint_.empty()) {
      code_ = profile::codeOf(text_, path_.string());
      fingerprint_ = profile::fingerprintOf(code_);
    }
    return fingerprint_;
  }

  /// How sure it is that `recorded`, which has this document's name, is this document. 0 if it isn't.
  int likenessOf(const Stored& file, const fs::path& recorded) {
    std::error_code ignored;
    const fs::path original =
        (file.sources().directory.empty() ? file.path.parent_path() : fs::path(file.sources().directory)) / recorded;
    if (fs::equivalent(original, path_, ignored)) return 4;
    // The project may have been copied, or the profile fetched from a cluster, but this is not another file of ours.
    const auto holds = [&](Name root) { return isWithin(original.lexically_normal().string(), root.str()); };
    if (fs::exists(original, ignored) && std::ranges::any_of(shelf_.roots, holds)) return 0;
    if (recorded.is_relative() && fs::equivalent(file.path.parent_path() / recorded, path_, ignored)) return 3;
    const profile::Source* source = sourceOf(file, recorded);
    const bool isInLikeFolder = original.lexically_normal().parent_path().filename() == path_.parent_path().filename();
    if (!source) return isInLikeFolder ? 1 : 0;
    if (isSameCode(source->lines, fingerprint())) return 2;
    const size_t withCode = source->lines.size() - std::ranges::count(source->lines, 0U);
    const size_t kept = SharedLines(source->lines, fingerprint()).numbers.size();
    return kept >= withCode * (isInLikeFolder ? 0.5 : 0.9) ? 1 : 0;
  }

  template <class Figures>
  void place(const std::shared_ptr<const Stored>& file, const profile::Source* source,
             const std::vector<const Figures*>& sites, Evidence<Figures> Annotation::* slot) {
    const Fingerprint& old = source ? source->lines : fingerprint();
    const bool hasChanged = !isSameCode(old, fingerprint()) || (source && source->isNewerThanProgram);
    const auto whereabouts = followLines(old, fingerprint());
    for (const Figures* site : sites) {
      if (site->line > whereabouts.size()) continue;
      const auto isFree = [&](uint32_t line) {
        const auto found = annotations_.find({line, site->function});
        return found == annotations_.end() || !(found->second.*slot).figures;
      };
      const auto names = [&](uint32_t line) { return profile::namesRoutine(code_[line - 1], site->function); };
      const auto [first, end] = whereabouts[site->line - 1];
      // An unchanged line need not name the routine: a macro may.
      const bool isUnchanged = end == first + 1 && fingerprint_[first - 1] == old[site->line - 1];
      uint32_t line = first;
      while (!isUnchanged && line < end && !(names(line) && isFree(line))) ++line;
      if (line == end) continue;
      Annotation& annotation = annotations_[{line, site->function}];
      annotation.line = line;
      annotation.lastLine = profile::endOfStatement(code_, line);
      annotation.function = site->function;
      annotation.*slot = {file, site, hasChanged || (!source && !names(line))};
    }
  }

  const Shelf& shelf_;
  const fs::path path_;
  const SourceText& text_;
  profile::Code code_;
  Fingerprint fingerprint_;
  std::map<std::pair<uint32_t, std::string>, Annotation> annotations_;
};

/// Old and new numbers of the lines that stayed, in order.
std::vector<std::pair<uint32_t, uint32_t>> keptLines(const Fingerprint& old, const Fingerprint& now) {
  const SharedLines before(old, now);
  const SharedLines after(now, old);
  const SourceText beforeText(before.text);
  std::vector<std::pair<uint32_t, uint32_t>> kept;
  size_t oldIndex = 0;
  size_t newIndex = 0;
  const auto keepUntil = [&](size_t end) {
    while (oldIndex < end) kept.emplace_back(before.numbers[oldIndex++], after.numbers[newIndex++]);
  };
  for (const Edit& edit : lineEdits({}, beforeText, SourceText(after.text))) {
    const auto linesUpTo = [&](uint32_t offset) {
      return offset == before.text.size() ? before.numbers.size() : beforeText.lineOf(offset) - 1;
    };
    keepUntil(linesUpTo(edit.where.begin));
    oldIndex = linesUpTo(edit.where.end);
    newIndex += std::ranges::count(edit.text, '\n');
  }
  keepUntil(before.numbers.size());
  return kept;
}

}  // namespace

std::vector<std::pair<uint32_t, uint32_t>> followLines(const Fingerprint& old, const Fingerprint& now) {
  auto kept = keptLines(old, now);
  kept.emplace_back(old.size() + 1, now.size() + 1);
  std::vector<std::pair<uint32_t, uint32_t>> whereabouts;
  uint32_t gapStart = 1;
  for (const auto& [from, to] : kept) {
    whereabouts.resize(from - 1, {gapStart, to});
    whereabouts.emplace_back(to, to + 1);
    gapStart = to + 1;
  }
  whereabouts.pop_back();
  return whereabouts;
}

std::vector<Annotation> annotate(const Shelf& shelf, Name path, const SourceText& text) {
  Document document(shelf, path, text);
  for (const auto& file : shelf.files) {
    if (file->profile && document.add(file, file->profile->sites, &Annotation::measured)) break;
  }
  for (const auto& file : shelf.files) {
    if (document.add(file, file->model.sites, &Annotation::modelled)) break;
  }
  return std::move(document).finish();
}

}  // namespace mpils::profiling
